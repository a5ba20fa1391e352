"""Weyl's integration formula for the classical groups, as a finite sum.

A character and the density of the eigenvalues are trigonometric polynomials in the eigenvalues' angles. Their mean over
an even grid of angles is exact, once the grid is finer than their highest frequency. The density vanishes where two
angles agree, and nothing depends on their order, so the sum runs over sets of different angles.
"""

import math
from collections import Counter
from functools import cache
from itertools import combinations

import numpy as np

from symtheory._core.checks import TooLargeError
from symtheory._core.types import Array, Ints
from symtheory.groups.compact.classical import SO, SU, O, U
from symtheory.reps import matrices
from symtheory.reps.counting.quadrature import Primitive, Quadrature, degree_of, require_few
from symtheory.reps.counting.residues import Residues
from symtheory.reps.rules.powers import primitives
from symtheory.reps.rules.primitive import Sign
from symtheory.reps.rules.rule import Defining, Rule


def top_frequency(rule: Rule) -> int:
    """Return a bound on the frequencies in a character of a classical group."""
    return degree_of(rule, lambda each: 1 if isinstance(each, Defining) else max(_frequencies(each, 1))[0])


def _frequencies(rule: Rule, determinant: int) -> Counter[tuple[int, int]]:
    """Count the pairs (m, s) for which s exp(imθ) is an eigenvalue, in the half of O(2) or O(3) with a determinant."""
    G = rule.group
    if not isinstance(G, SO | O) or G.n not in (2, 3):
        raise TooLargeError(f"the character of this representation of {G} is not known")
    reflection = matrices.dense(rule.at(np.diag([1.0] * (G.n - 1) + [determinant])))
    # The reflections of the plane are all conjugate. That of space commutes with the rotations about z.
    turning = 0 if (G.n, determinant) == (2, -1) else rule.algebra_matrices[0].toarray()
    values = np.linalg.eigvalsh(1j * turning + reflection / 4).tolist()
    return Counter((round(value), round(4 * (value - round(value)))) for value in values)


def _sets(count: int, size: int) -> Ints:
    sets = list(combinations(range(count), size))
    return np.array(sets, dtype=np.intp).reshape(len(sets), size)


class Orthogonal(Quadrature):
    """SO(n) and O(n). The eigenvalues of an element are pairs exp(±iθ), and perhaps a 1, a −1 or both."""

    def __init__(self, group: SO | O, rule: Rule, most: int) -> None:
        degree, n = top_frequency(rule), group.n
        if all(isinstance(each, Defining | Sign) for each in primitives(rule)):
            n = min(n, degree + 1)  # the invariants of tensors with fewer indices than n do not depend on n
        self.level = (degree + n - 1) | 1
        rotations, reflections = ([1], [-1]) if n % 2 else ([], [1, -1])
        parts = [rotations, reflections] if isinstance(group, O) else [rotations]
        self._parts = [(real, (n - len(real)) // 2) for real in parts]
        self.size = sum(math.comb(self.level // 2 + 1, pairs) for _, pairs in self._parts)
        require_few(self.size, most)

    def evaluate(self, residues: Residues) -> tuple[Array, Primitive]:
        weights, traces = zip(*(self._part(*part, residues) for part in self._parts), strict=True)
        shares = residues.shares(np.concatenate(weights))
        return shares, lambda rule, k: np.concatenate([trace(rule, k) for trace in traces])

    def _part(self, real: list[int], pairs: int, residues: Residues) -> tuple[Array, Primitive]:
        angles, cosines = _sets(self.level // 2 + 1, pairs), residues.cosines(self.level)
        x = cosines[angles.T]
        density = 2 ** np.count_nonzero(angles, axis=1).astype(object)  # θ stands for −θ too
        factors = [(a - b) ** 2 for a, b in combinations(x, 2)] + [2 - value * a for value in real for a in x]
        for factor in factors:
            density = density * factor % residues.modulus
        frequencies, ones = cache(_frequencies), np.ones(len(angles), dtype=object)

        def trace(rule: Rule, k: int) -> Array:
            if isinstance(rule, Sign):
                return ones * math.prod(real) ** k
            if isinstance(rule, Defining):
                of_real = sum(value**k for value in real)
                return cosines[k % self.level * angles % self.level].sum(axis=1) + of_real
            angle = k % self.level * angles.sum(axis=1)
            terms = frequencies(rule, math.prod(real)).items()
            twice = sum(count * s**k * cosines[m * angle % self.level] for (m, s), count in terms)
            return twice * pow(2, -1, residues.modulus)

        return residues.shares(density), trace


class Unitary(Quadrature):
    """U(n) and SU(n), on R²ⁿ. A mean over SU(n) is the sum of those over U(n) with each power of the determinant."""

    def __init__(self, group: U | SU, rule: Rule, most: int) -> None:
        degree = top_frequency(rule)
        self._determinants = degree // group.n if isinstance(group, SU) else 0
        # An invariant of U(n) pairs each index with a conjugate one, so n counts only up to half the degree.
        self._n = group.n if self._determinants else min(group.n, max(1, degree // 2))
        self.level = self._n + degree + self._determinants
        self.size = math.comb(self.level, self._n)
        require_few(self.size, most)

    def evaluate(self, residues: Residues) -> tuple[Array, Primitive]:
        angles, cosines = _sets(self.level, self._n), residues.cosines(self.level)
        ones, total = np.ones(self.size, dtype=object), angles.sum(axis=1)
        density = sum((cosines[j * total % self.level] for j in range(1, self._determinants + 1)), ones)
        for a, b in combinations(angles.T, 2):
            density = density * (2 - cosines)[b - a] % residues.modulus

        def trace(rule: Rule, k: int) -> Array:
            return (
                ones if isinstance(rule, Sign) else cosines[k % self.level * angles % self.level].sum(axis=1)
            )

        return residues.shares(density), trace
