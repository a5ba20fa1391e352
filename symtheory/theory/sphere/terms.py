"""Homogeneous polynomial maps, as lists of their terms."""

from __future__ import annotations

import math
import reprlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.backends import Backend
from symtheory._core.caching import cached_property
from symtheory._core.checks import TooLargeError
from symtheory._core.types import Array, Floats, Ints, Sparse
from symtheory.groups.permutations.action import numbered

MAX_TERMS = 5_000_000
MAX_DEGREE = 12

Monomials = dict[tuple[int, ...], float]
"""A polynomial: the coefficient of each sorted tuple of variables."""


@dataclass(frozen=True, eq=False)
class Terms:
    """A map of one degree. Its monomials are the distinct, sorted rows of `variables`."""

    variables: Ints
    coefficients: Sparse
    """A row for each monomial, and a column for each output."""

    @staticmethod
    def of(variables: Ints, coefficients: Sparse) -> Terms:
        """Gather monomials that may repeat."""
        which = numbered(np.zeros(len(variables), dtype=np.intp), *variables.T)
        first, places = np.unique(which, return_index=True)[1], (which, np.arange(len(which)))
        sums = sparse.csr_array((np.ones(len(which)), places), (len(first), len(which)))
        return Terms(variables[first], sparse.csr_array(sums @ coefficients))

    @staticmethod
    def sum(parts: Sequence[Terms]) -> Terms:
        variables = np.vstack([each.variables for each in parts])
        return Terms.of(variables, sparse.vstack([each.coefficients for each in parts]))

    @property
    def degree(self) -> int:
        return int(self.variables.shape[1])

    def __mul__(self, factor: float) -> Terms:
        return Terms(self.variables, self.coefficients * factor)

    def on(self, backend: Backend) -> Callable[[Array], Array]:
        """Return the map of a backend's arrays that have a column for each sample."""
        xp, factors = backend.xp, list(map(backend.array, self.variables.T))
        weights = backend.sparse(sparse.csr_array(self.coefficients.T))
        step = max(1, backend.batch_entries // max(1, len(self.variables)))

        def some(X: Array) -> Array:
            monomials = xp.ones((len(self.variables), X.shape[1]))
            for variables in factors:
                monomials *= X[variables]
            return weights @ monomials

        return lambda X: xp.concatenate(
            [some(X[:, i : i + step]) for i in range(0, max(1, X.shape[1]), step)], axis=1
        )

    @cached_property
    def laplacian(self) -> Terms:
        """∂²/∂x² takes x^a to a (a − 1) x^(a−2), which is twice for each pair of its factors."""
        lowered = []
        for a, b in combinations(range(self.degree), 2):
            rows = np.flatnonzero(self.variables[:, a] == self.variables[:, b])
            others = np.delete(self.variables[rows], [a, b], axis=1)
            lowered.append(Terms(others, 2 * self.coefficients[rows]))
        return Terms.sum(lowered)

    @cached_property
    def factorials(self) -> Floats:
        """α! for each monomial x^α, which is its squared norm in Fischer's inner product."""
        repeats = np.tril(self.variables[:, :, None] == self.variables[:, None]).sum(axis=2)  # 1, 2, ..., α
        return np.asarray(repeats.prod(axis=1), dtype=float)

    def places(self, d: int) -> Ints:
        """Return each monomial's place in the symmetric power, by counting those that come after it."""
        j, later = self.degree, np.zeros(len(self.variables), dtype=np.int64)
        for position, column in enumerate(self.variables.T):
            later += np.array([math.comb(d - v + j - position - 2, j - position) for v in range(d)])[column]
        return math.comb(d + j - 1, j) - 1 - later


def by_degree(polynomials: Sequence[Monomials]) -> tuple[Terms, ...]:
    """Return the parts of each degree from 0 of the map that has these outputs."""
    found: dict[int, list[tuple[tuple[int, ...], int, float]]] = defaultdict(list)
    for output, polynomial in enumerate(polynomials):
        for monomial, coefficient in polynomial.items():
            if coefficient:
                found[len(monomial)].append((monomial, output, coefficient))
    parts = []
    for j in range(max(found, default=0) + 1):
        monomials, outputs, coefficients = zip(*found[j] or [((0,) * j, 0, 0.0)], strict=True)
        shape = len(outputs), len(polynomials)
        table = sparse.csr_array((coefficients, (range(len(outputs)), outputs)), shape)
        parts.append(Terms.of(np.array(monomials, dtype=np.int64), table))
    return tuple(parts)


def expanded(expressions: Sequence[Any], variables: Sequence[Any]) -> list[Monomials]:
    """Multiply out SymPy expressions. SymPy's own polynomials would give each term an exponent of every variable."""
    index = {symbol: place for place, symbol in enumerate(variables)}

    @cache
    def expand(expression: Any) -> Monomials:
        if expression in index:
            return {(index[expression],): 1.0}
        if expression.is_number and expression.is_real:
            return {(): float(expression)}
        if expression.is_Add:
            total: Monomials = defaultdict(float)
            for term in expression.args:
                for monomial, coefficient in expand(term).items():
                    total[monomial] += coefficient
            return total
        if expression.is_Mul:
            return reduce(_product, sorted(map(expand, expression.args), key=len))
        if expression.is_Pow and expression.exp.is_Integer and expression.exp > 0:
            return reduce(_product, [expand(expression.base)] * min(int(expression.exp), MAX_DEGREE + 1))
        reason = "is not among the variables" if expression.is_Symbol else "is no real polynomial"
        raise ValueError(
            f"polynomials holds {reprlib.repr(expression)}, which {reason}; give numbers as coefficients."
        )

    found, count = [], 0
    for expression in expressions:
        found.append(expand(expression))
        _require_few(count := count + len(found[-1]))
    return found


def _product(left: Monomials, right: Monomials) -> Monomials:
    _require_few(len(left) * len(right) // MAX_DEGREE)
    if max(map(len, left)) + max(map(len, right)) > MAX_DEGREE:
        raise TooLargeError(f"a polynomial's degree is past the limit of {MAX_DEGREE}.")
    product: Monomials = defaultdict(float)
    for first, a in left.items():
        for second, b in right.items():
            product[tuple(sorted(first + second))] += a * b
    return product


def _require_few(terms: int) -> None:
    if terms > MAX_TERMS:
        raise TooLargeError(
            f"multiplied out, the polynomials have over {MAX_TERMS:,} terms, which is the limit."
        )
