"""Pólya's cycle index: the mean over a group of Π a_k^(c_k), for an element with c_k cycles of length k.

It multiplies over a direct product and composes over a wreath product, so it follows a group's structure. In the
variables a_k − 1, its terms up to a weight hold all means of polynomials in the c_k up to that weight, where c_k has
the weight k. Those terms are few, however large the group.
"""

import math
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, reduce, singledispatch
from operator import mul

import numpy as np

from symtheory._core.checks import TooLargeError
from symtheory._core.types import Array, Ints
from symtheory.groups.permutations.action import Action, cycle_leaders, element_order, power
from symtheory.groups.permutations.cycles.census import census
from symtheory.groups.permutations.cycles.polynomial import (
    CyclePolynomial,
    combination,
    exponents,
    product_of,
)
from symtheory.groups.permutations.structures.recognition import recognise
from symtheory.groups.permutations.structures.shifts import Ring, Shifts
from symtheory.groups.permutations.structures.shuffles import Clusters, EvenClusters, Shuffles
from symtheory.groups.permutations.structures.structure import Generic, Product, Structure, Wreath

CycleType = dict[int, int]
"""The number of cycles of each length."""

MAX_WEIGHT = 22
"""The largest weight for a group with too many cycle types to write out."""

_MODEST_ORDER = 10**7  # such a group has few cycle types


def cycle_type(g: Ints) -> CycleType:
    return Counter(filter(None, np.bincount(cycle_leaders(g)).tolist()))


def type_of_power(cycles: CycleType, k: int) -> CycleType:
    raised = Counter[int]()
    for length, count in cycles.items():
        raised[length // math.gcd(length, k)] += count * math.gcd(length, k)
    return raised


def cycle_types(
    structure: Structure, weight: int, most: int, *, times_sign: bool = False
) -> list[tuple[CycleType, Fraction]]:
    """Return cycle types and shares, whose weighted sum is the group's mean of any polynomial up to this weight.

    They may be types of fewer points, with shares of either sign. With `times_sign` it is the mean of the polynomial
    times the element's sign. Groups that would need over `most` types are refused.
    """
    degree, is_shifted = structure.action.degree, False
    if not _has_few_types(structure):
        is_one_cluster = isinstance(structure, Shuffles) and not structure.labels.any()
        size = min(degree, weight + 2) if is_one_cluster else degree
        is_shifted = weight <= MAX_WEIGHT and size > weight + 2
        if not is_shifted and _partitions_exceed(size, most):
            raise TooLargeError("the group has too many cycle types at this degree")
    point = CyclePolynomial.fixed_point(max(weight, 1), is_shifted=is_shifted)
    # A permutation's sign is −1 to the number of its cycles and points.
    index = cycle_index(structure, np.full(degree, -point if times_sign else point)).unshifted()
    sign = (-1) ** degree if times_sign else 1
    return [
        (exponents(monomial), Fraction(sign * c, index.denominator)) for monomial, c in index.terms.items()
    ]


def _has_few_types(structure: Structure) -> bool:
    with suppress(TooLargeError):  # an order can have too many digits
        return type(structure) is Generic or structure.order <= _MODEST_ORDER
    return False


def _partitions_exceed(n: int, most: int) -> bool:
    counts = [1] + [0] * min(n, 100)  # 100 has more partitions than any caller allows
    for part in range(1, len(counts)):
        for total in range(part, len(counts)):
            counts[total] += counts[total - part]
    return counts[-1] > most


@singledispatch
def cycle_index(structure: Structure, values: Array) -> CyclePolynomial:
    """Return the mean of a product over cycles, in which one of length k through point i is `values[i]` stretched by k.

    The values are equal within each orbit.
    """
    action, colour_of = structure.action, dict[CyclePolynomial, int]()
    by_orbit = np.array([colour_of.setdefault(value, len(colour_of)) for value in values[action.orbit_roots]])
    palette = list(colour_of)
    terms = (
        (count, reduce(mul, (palette[colour].stretched(k) ** times for colour, k, times in cycles)))
        for cycles, count in census(action, structure.order, by_orbit[action.orbit_labels]).items()
    )
    return combination(terms, structure.order)


@cycle_index.register
def _of_product(structure: Product, values: Array) -> CyclePolynomial:
    is_fixed, factors = np.ones(len(values), dtype=bool), []
    for points, factor in structure.factors:
        factors.append(cycle_index(factor, values[points]))
        is_fixed[points] = False
    return product_of([*factors, *values[is_fixed]])


@cycle_index.register
def _of_wreath(structure: Wreath, values: Array) -> CyclePolynomial:
    top = structure.top.action
    runs = values.reshape(top.degree, -1)[top.orbit_roots]
    by_orbit = np.array([cycle_index(structure.base, run) for run in runs])
    return cycle_index(structure.top, by_orbit[top.orbit_labels])


@cycle_index.register
def _of_clusters(structure: Clusters, values: Array) -> CyclePolynomial:
    _, firsts, sizes = np.unique(structure.labels, return_index=True, return_counts=True)
    return cycle_index(structure.quotient, np.array(list(map(shuffled, sizes.tolist(), values[firsts]))))


@cycle_index.register
def _of_even_clusters(structure: EvenClusters, values: Array) -> CyclePolynomial:
    labels, quotient = structure.labels, structure.quotient
    top = recognise(structure.action.on_blocks(labels))
    _, firsts, sizes = np.unique(labels, return_index=True, return_counts=True)
    if quotient.order == top.order * 2 ** int(np.count_nonzero(sizes > 1)):
        # Each cluster has its odd permutations too.
        return cycle_index(Clusters(structure.action, labels, top), values)
    if quotient.action.orbit_count == np.minimum(sizes, 2)[top.action.orbit_roots].sum():  # none ever has
        return cycle_index(top, np.array(list(map(_evenly_shuffled, sizes.tolist(), values[firsts]))))
    return cycle_index(Generic(structure.action, structure.order), values)


@lru_cache(maxsize=256)
def _evenly_shuffled(n: int, value: CyclePolynomial) -> CyclePolynomial:
    """Return the index of A_n, which is the mean over S_n with the factor 1 + sign."""
    return combination([(1, shuffled(n, value)), ((-1) ** n, shuffled(n, -value))], 1) if n > 1 else value


@cycle_index.register
def _of_ring(structure: Ring, values: Array) -> CyclePolynomial:
    n, value = len(values), values[0]
    rotations = _of_shifts(Shifts(Action.of(n, [np.roll(np.arange(n), 1)])), values)
    flips = (value**fixed * value.stretched(2) ** ((n - fixed) // 2) for fixed in (n % 2, 2 - n % 2))
    return combination([(2, rotations), *((1, flip) for flip in flips)], 4)


def shuffled(n: int, value: CyclePolynomial) -> CyclePolynomial:
    """Return the index of S_n on points with one value."""
    # Up to a weight w, all symmetric groups on w + 2 points or more have the same means, also with the sign.
    return _by_first_cycle(min(n, value.longest + 2), value)


@lru_cache(maxsize=256)
def _by_first_cycle(n: int, value: CyclePolynomial) -> CyclePolynomial:
    """The cycle through the first point is equally likely to have each length."""
    if n < 2:
        return value**n
    terms = ((1, value.stretched(n - rest) * _by_first_cycle(rest, value)) for rest in range(n))
    return combination(terms, n)


@cycle_index.register
def _of_shifts(structure: Shifts, values: Array) -> CyclePolynomial:
    """An element of order k has only cycles of length k."""
    n, generators, value = len(values), structure.action.dense(), values[0]
    divisors = np.arange(1, math.lcm(*map(element_order, generators)) + 1)
    of_order: dict[int, int] = {}
    for k in divisors[divisors[-1] % divisors == 0].tolist():
        # As many elements have gᵏ = 1 as the k-th powers have orbits.
        roots = Action.of(n, (power(g, k) for g in generators)).orbit_count
        of_order[k] = roots - sum(count for order, count in of_order.items() if k % order == 0)
    return combination(((count, value.stretched(k) ** (n // k)) for k, count in of_order.items()), n)
