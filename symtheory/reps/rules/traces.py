"""Characters without the matrices of sums, products and powers.

The character of each is a polynomial in the traces of g, g², ... in the rules that it is made of.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from operator import mul
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.types import Scalar
from symtheory.groups.compact_group import Element
from symtheory.groups.permutations.action import power
from symtheory.groups.permutations.cycles.cycle_index import cycle_type
from symtheory.reps import matrices
from symtheory.reps.cyclotomic import Terms
from symtheory.reps.rules.combined import Outer, Sum, Tensor
from symtheory.reps.rules.powers import Exterior, Harmonics, Pairs, Symmetric
from symtheory.reps.rules.rule import Rule, Trivial
from symtheory.reps.rules.specht import Specht


class Traces:
    """χ(gᵏ) for any rule, from that of each primitive one.

    The values are numbers for one element g, or arrays for several. With a `modulus` they are residues.
    """

    def __init__(self, primitive: Callable[[Rule, int], Any], modulus: int | None = None) -> None:
        self._primitive, self._modulus = primitive, modulus
        self._known: dict[tuple[Rule, int], Any] = {}

    def __call__(self, rule: Rule, k: int = 1) -> Any:
        if (rule, k) not in self._known:
            self._known[rule, k] = self._scaled(self._trace(rule, k), 1)
        return self._known[rule, k]

    def _trace(self, rule: Rule, k: int) -> Any:
        match rule:
            case Trivial():
                return rule.dimension
            case Sum():
                return sum(self(summand, k) for summand in rule.summands)
            case Tensor():
                return self(rule.left, k) * self(rule.right, k)
            case Symmetric():
                return self.symmetric_powers(rule.base, rule.degree, k)[-1]
            case Harmonics():
                powers = self.symmetric_powers(rule.base, rule.degree, k)
                return powers[-1] + powers[-3] * -1
            case Pairs():  # the monomials of degree 2, without the squares
                return self.symmetric_powers(rule.base, 2, k)[-1] + self(rule.base, k) * -1
            case Exterior():
                return self._determinant(rule.base, rule.degree, k)[-1] * (-1) ** rule.degree
        return self._primitive(rule, k)

    def _determinant(self, rule: Rule, degree: int, k: int) -> list[Any]:
        """Return the coefficients of det(I − t φ(gᵏ)) up to a degree, by Newton's identities."""
        traces = [self(rule, j * k) for j in range(1, degree + 1)]
        coefficients = [1]
        for j in range(1, degree + 1):
            coefficients.append(self._scaled(sum(map(mul, traces, reversed(coefficients))), Fraction(-1, j)))
        return coefficients

    def symmetric_powers(self, rule: Rule, degree: int, k: int = 1) -> list[Any]:
        """Return the traces on the symmetric powers up to a degree: the coefficients of 1 / det(I − t φ(gᵏ))."""
        determinant = self._determinant(rule, min(degree, rule.dimension), k)[1:]
        powers = [1]
        for _ in range(degree):
            powers.append(self._scaled(sum(map(mul, determinant, reversed(powers))), -1))
        return powers

    def _scaled(self, value: Any, factor: Fraction | int) -> Any:
        if self._modulus is None:
            return value if factor == 1 else value * factor
        if factor != 1:
            value = value * (factor.numerator * pow(factor.denominator, -1, self._modulus))
        return value % self._modulus


def traces_at(g: Element, of_powers: Callable[[Rule, Element], Callable[[int], Any]]) -> Traces:
    """Return the traces at one element. `of_powers(rule, g)` gives those of a primitive rule, as a function of k."""

    @cache
    def powers(rule: Rule) -> Callable[[int], Any]:
        if not isinstance(rule, Outer):
            return of_powers(rule, g)
        left, right = (traces_at(factor, of_powers) for factor in rule.factors_of(g))
        return lambda k: left(rule.left, k) * right(rule.right, k)

    return Traces(lambda rule, k: powers(rule)(k))


def matrix_traces(rule: Rule, g: Element) -> Callable[[int], Scalar]:
    """Return k ↦ χ(gᵏ) in the arithmetic of the rule's entries."""
    if isinstance(rule, Specht):
        return lambda k: rule.character(cycle_type(power(g, k)))
    matrix = rule.at(g)
    if rule.permutes and (points := matrices.signed_points(matrix)) is not None:
        # Each coordinate that is kept counts 1 and each that is negated −1, once for e_i and once for −e_i.
        own = np.arange(len(points))
        negated = np.roll(own, rule.dimension)
        return lambda k: int(np.sum((moved := power(points, k)) == own) - np.sum(moved == negated)) // 2
    if matrices.is_exact(matrix):
        return lambda k: (matrix**k).trace()
    return lambda k: float(sparse.linalg.matrix_power(matrix, k).trace())


def exact_traces(g: Element, order: int, number: Callable[[Terms], Any]) -> Traces:
    """Return the traces at an element with g^order = 1, as what `number` makes of a sum of roots of unity.

    The eigenvalues are such roots, so they are exact even where the matrices hold floats.
    """

    def of_powers(rule: Rule, g: Element) -> Callable[[int], Any]:
        if isinstance(rule, Specht) or rule.permutes:
            return matrix_traces(rule, g)
        turns = np.angle(np.linalg.eigvals(matrices.dense(rule.at(g)))) * order / (2 * np.pi)
        if np.abs(turns - turns.round()).max() > 1 / 4:
            raise ValueError(
                "the matrices are too coarsely rounded to tell their eigenvalues; give more digits."
            )
        counts = Counter(map(round, turns.tolist()))
        return lambda k: number((Fraction(turn * k % order, order), count) for turn, count in counts.items())

    return traces_at(g, of_powers)
