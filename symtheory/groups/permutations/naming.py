"""The name of a permutation group, where one can be proved."""

from __future__ import annotations

import math
from collections import Counter
from itertools import combinations

import numpy as np

from symtheory._core.checks import TooLargeError
from symtheory.groups.permutations.action import Action, cells, element_order, power, prime_factors
from symtheory.groups.permutations.blocks import action_within_block, block_chain, block_systems
from symtheory.groups.permutations.factors import direct_factors
from symtheory.groups.permutations.permutation_group import Group, require_group
from symtheory.groups.permutations.recognition import ring_order

_LARGEST_SEARCH = 1024  # nodes; the search for blocks takes quadratic time
_LARGEST_LISTING = 200  # elements, for dihedral groups that do not act as on a ring


def group_name(group: Group) -> str | None:
    """Such as S6, D5, C2 x C2, S3 x S4 or S4 wr S3; None if no such name is certain.

    The name says what the group is up to isomorphism, however its nodes are numbered, and leaves out the
    fixed ones: a mirror is C2, whatever it swaps. The shifts of a torus are grid(4, 6), with the squarest
    sides that give the same shifts.

    >>> from symtheory import group
    >>> group_name(group("(0 3), (1 4 5), (1 4)")), group_name(group("(0 2 4 1 3), (2 3)(4 1)"))
    ('C2 x S3', 'D5')
    """
    try:
        return _name(require_group(group, "group"))
    except TooLargeError:
        return None


def _name(group: Group) -> str | None:
    if group.order == 1:
        return "1"
    if group.action.orbit_count == 1:
        return _transitive_name(group)
    factors = [factor for _, factor in direct_factors(group)]
    if len(factors) > 1:
        return _product_name(factors)
    (factor,) = factors
    for orbit in sorted(cells(factor.action.orbit_labels), key=len):
        on_orbit = Group.trusted(factor.action.restricted(orbit))
        if on_orbit.order == factor.order and (name := _transitive_name(on_orbit, is_whole=False)):
            return name
    return _abstract_name(factor)


def _transitive_name(group: Group, *, is_whole: bool = True) -> str | None:
    n = group.degree
    if group.order == n and group.is_abelian:
        sides = _cyclic_factors(group)
        is_torus = is_whole and len(sides) > 1 and max(sides) > 2
        return f"grid({', '.join(map(str, sides))})" if is_torus else _joined([f"C{side}" for side in sides])
    if n > 3 and group.order == 2 * n and ring_order(group.action) is not None:
        return f"D{n}"
    if group.structure.rank == 2 and group.order.bit_length() >= n - 1:
        index = math.factorial(n) // group.order
        if index <= 2:
            return f"S{n}" if index == 1 else f"A{n}"
    if name := _abstract_name(group):
        return name
    return _wreath_name(group) or _grid_name(group) if n <= _LARGEST_SEARCH else None


def _abstract_name(group: Group) -> str | None:
    """For abelian groups, and for small ones that the orders of their elements give away."""
    if group.is_abelian:
        return _joined([f"C{side}" for side in _cyclic_factors(group)])
    if group.order > _LARGEST_LISTING:
        return None
    orders = Counter(map(element_order, group.elements()))
    half = group.order // 2
    # A cyclic subgroup of index 2, with only involutions outside it.
    if half in orders and orders[2] == half + 1 - half % 2:
        return "S3" if half == 3 else f"D{half}"
    return _BY_ELEMENT_ORDERS.get(tuple(sorted(orders.items())))


# No other group has these numbers of elements of each order.
_BY_ELEMENT_ORDERS = {
    ((1, 1), (2, 1), (4, 6)): "Q8",
    ((1, 1), (2, 3), (3, 8)): "A4",
    ((1, 1), (2, 9), (3, 8), (4, 6)): "S4",
    ((1, 1), (2, 15), (3, 20), (5, 24)): "A5",
    ((1, 1), (2, 25), (3, 20), (4, 30), (5, 24), (6, 20)): "S5",
}


def _cyclic_factors(abelian: Group) -> list[int]:
    """The orders of the fewest cyclic groups whose product it is, as near to each other as is easy."""
    generators, powers = abelian.action.dense(), []
    primes = {prime for g in generators for prime in prime_factors(element_order(g))}
    for prime in primes:
        # Each time that all elements are raised to the power p, each cyclic p-factor left shrinks by p.
        raised, order, sizes = generators, abelian.order, Counter[int]()
        while order % prime == 0:
            raised = np.array([power(g, prime) for g in raised])
            smaller = Group.trusted(Action.of(abelian.degree, raised)).order
            sizes.update(range(round(math.log(order // smaller, prime))))
            order = smaller
        powers.append([prime**exponent for exponent in sizes.values()])
    sides = [1] * max(map(len, powers))
    for of_one_prime in sorted(powers, reverse=True):
        for place, factor in enumerate(of_one_prime):
            sides[place] *= factor
        sides.sort()
    return sides


def _wreath_name(group: Group) -> str | None:
    """A group with blocks lies in the wreath product of its actions within and on them; the order decides."""
    for labels in reversed(block_chain(group.action)):
        base = Group.trusted(action_within_block(group.action, labels))
        top = Group.trusted(group.action.on_blocks(labels))
        if base.order**top.degree * top.order == group.order:
            names = [_name(base), _name(top)]
            return " wr ".join(_bracketed(name) for name in names if name) if all(names) else None
    return None


def _grid_name(group: Group) -> str | None:
    """One factor moves the rows of a grid, and another its columns."""
    names = set()
    for rows, columns in combinations(block_systems(group.structure), 2):
        width = int(columns.max()) + 1
        if (rows.max() + 1) * width == group.degree == len(np.unique(rows * width + columns)):
            factors = [Group.trusted(group.action.on_blocks(labels)) for labels in (rows, columns)]
            if factors[0].order * factors[1].order == group.order:
                names.add(_product_name(factors))
    return min(filter(None, names), default=None)


def _product_name(factors: list[Group]) -> str | None:
    named = sorted((factor.order, _name(factor) or "") for factor in factors)
    if not all(name for _, name in named):
        return None
    return _joined([name for _, name in named])


def _joined(names: list[str]) -> str:
    """Three equal factors or more are written as a power."""
    parts = []
    for name, count in Counter(names).items():
        parts += [f"{_bracketed(name)}^{count}"] if count > 2 else [name] * count
    return " x ".join(parts)


def _bracketed(name: str) -> str:
    return f"({name})" if any(sign in name for sign in (" x ", " wr ", "^")) else name
