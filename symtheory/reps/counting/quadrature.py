"""Rules of quadrature: a few weighted elements, over which a given character has the same mean as over the group."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from functools import cache

import numpy as np

from symtheory._core.checks import TooLargeError
from symtheory._core.types import Array
from symtheory.groups.finite import FiniteGroup
from symtheory.groups.permutations.conjugacy import conjugacy_classes
from symtheory.groups.permutations.cycles.cycle_index import cycle_types, type_of_power
from symtheory.groups.permutations.structures.structure import Structure
from symtheory.reps.counting.residues import Residues
from symtheory.reps.rules.combined import Sum, Tensor
from symtheory.reps.rules.powers import Power, primitives
from symtheory.reps.rules.primitive import Sign
from symtheory.reps.rules.rule import Rule, Trivial
from symtheory.reps.rules.specht import Specht
from symtheory.reps.rules.traces import exact_traces

Primitive = Callable[[Rule, int], Array]
"""χ(gᵏ) for a primitive rule and k, at each element g of a quadrature."""


class Quadrature(ABC):
    size: int
    level: int = 1
    """All weights and traces are sums of roots of unity whose order divides this."""

    @abstractmethod
    def evaluate(self, residues: Residues) -> tuple[Array, Primitive]:
        """Return the weights, which add up to 1, and the traces."""


def require_few(size: int, most: int) -> None:
    if size > most:
        raise TooLargeError(
            f"this count is a sum over {size:,} elements, and at its degree the limit is {most:,}"
        )


def degree_of(rule: Rule, of_primitive: Callable[[Rule], int]) -> int:
    """Return the degree of a rule's character as a polynomial, from those of the primitive ones."""
    degrees = (degree_of(piece, of_primitive) for piece in rule.pieces)
    match rule:
        case Trivial() | Sign():
            return 0
        case Sum():
            return max(degrees)
        case Tensor():
            return sum(degrees)
        case Power():
            return rule.degree * next(degrees)
    return of_primitive(rule)


class ByCycleTypes(Quadrature):
    """For characters that depend on an element's cycles and sign alone."""

    def __init__(self, structure: Structure, rule: Rule, most: int) -> None:
        degree = degree_of(rule, lambda each: each.weight if isinstance(each, Specht) else 1)
        self._elements = [(cycles, 1, share) for cycles, share in cycle_types(structure, degree, most)]
        if any(isinstance(each, Sign) for each in primitives(rule)):
            # The even elements are picked out by (1 + sign) / 2, and the odd ones by (1 − sign) / 2.
            plain = [(cycles, sign, share / 2) for cycles, _, share in self._elements for sign in (1, -1)]
            times_sign = cycle_types(structure, degree, most, times_sign=True)
            signed = [(cycles, sign, sign * share / 2) for cycles, share in times_sign for sign in (1, -1)]
            self._elements = plain + signed
        self.size = len(self._elements)

    def evaluate(self, residues: Residues) -> tuple[Array, Primitive]:
        types, signs, shares = zip(*self._elements, strict=True)
        points = {k: np.zeros(self.size, dtype=int) for k in set().union(*types)}
        for index, cycles in enumerate(types):
            for length, count in cycles.items():
                points[length][index] = length * count

        def trace(rule: Rule, k: int) -> Array:
            if isinstance(rule, Sign):
                return np.array(signs, dtype=object) ** k
            if isinstance(rule, Specht):
                return np.array([rule.character(type_of_power(cycles, k)) for cycles in types], dtype=object)
            # gᵏ fixes the points of the cycles whose length divides k.
            fixed = (counts for length, counts in points.items() if k % length == 0)
            return sum(fixed, np.zeros(self.size, dtype=int)).astype(object)

        return np.array(list(map(residues.fraction, shares)), dtype=object), trace


class ByClasses(Quadrature):
    """For any character of a finite group: one element of each conjugacy class."""

    def __init__(self, group: FiniteGroup) -> None:
        self._classes = conjugacy_classes(group)
        self.size, self.level = len(self._classes), math.lcm(*self._classes.orders)

    def evaluate(self, residues: Residues) -> tuple[Array, Primitive]:
        classes, number = self._classes, cache(residues.number)
        traces = [
            exact_traces(g, order, lambda terms: number(tuple(terms)))
            for g, order in zip(classes._elements, classes.orders, strict=True)
        ]

        def trace(rule: Rule, k: int) -> Array:
            return np.array([residues.fraction(Fraction(each(rule, k))) for each in traces], dtype=object)

        return residues.shares(np.array(classes.sizes, dtype=object)), trace
