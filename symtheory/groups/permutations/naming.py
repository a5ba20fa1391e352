"""The name of a permutation group, where one can be proved."""

import math
from collections import Counter
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import numpy as np

from symtheory._core.checks import TooLargeError
from symtheory.groups.permutations.action import Action, cells, element_order, numbered, power, prime_factors
from symtheory.groups.permutations.permutation_group import Group, require_group
from symtheory.groups.permutations.structures.block_systems import (
    action_within_block,
    block_chain,
    block_systems,
)
from symtheory.groups.permutations.structures.factors import direct_factors
from symtheory.groups.permutations.structures.recognition import ring_order

_LARGEST_SEARCH = 1024  # nodes; the search for blocks takes quadratic time
_ORBITS_TRIED = 32
_LARGEST_LISTING = 200  # elements, for dihedral groups that do not act as on a ring


def group_name(group: Group) -> str | None:
    """Return a name such as S6, D5, C2 x C2, S3 x S4 or S4 wr S3; None if no such name is certain.

    The name says what the group is up to isomorphism, however its nodes are numbered, and leaves out the
    fixed ones: a mirror is C2, whatever it swaps. The shifts of a torus are grid(4, 6), with the squarest
    sides that give the same shifts.

    >>> from symtheory import group
    >>> group_name(group("(0 3), (1 4 5), (1 4)")), group_name(group("(0 2 4 1 3), (2 3)(4 1)"))
    ('C2 x S3', 'D5')
    """
    try:
        return _text(_factors(require_group(group, "group")))
    except (_Nameless, TooLargeError):
        return None


class _Nameless(Exception):
    """No name is certain."""


class _Factor(NamedTuple):
    order: int
    name: str
    degree: int = 0
    """The number of nodes if the group acts just as its name says in the text notation, and otherwise 0."""


def _factors(group: Group) -> list[_Factor]:
    """Return the named groups whose direct product is this group."""
    if group.order == 1:
        return []
    if group._action.orbit_count > 1:
        return [named for _, factor in direct_factors(group) for named in _of_one_factor(factor)]
    if _is_torus(group) and max(sides := _cyclic_factors(group)) > 2:
        return [_torus(sides)]
    return _of_transitive(group)


def _is_torus(transitive: Group) -> bool:
    is_regular = transitive.order == transitive.degree
    return is_regular and transitive.is_abelian and len(_cyclic_factors(transitive)) > 1


def _torus(sides: list[int]) -> _Factor:
    return _Factor(math.prod(sides), f"grid({', '.join(map(str, sides))})", math.prod(sides))


def _of_one_factor(group: Group) -> list[_Factor]:
    """Name a group by its action on any orbit on which it acts faithfully."""
    if group._action.orbit_count == 1:
        return _factors(group)
    names = []
    for orbit in sorted(cells(group._action.orbit_labels), key=len)[-_ORBITS_TRIED:]:
        on_orbit = Group._trusted(group._action.restricted(orbit))
        if on_orbit.order == group.order:
            with suppress(_Nameless):
                names.append((len(orbit), _of_transitive(on_orbit)))
    if found := min(names)[1] if names else _by_elements(group):
        return found
    raise _Nameless


def _of_transitive(group: Group) -> list[_Factor]:
    n, order = group.degree, group.order
    if n > 3 and order == 2 * n and ring_order(group._action) is not None:
        return [_Factor(order, f"D{n}", n)]
    if order > n and order.bit_length() >= n - 1:  # otherwise n! is not worth computing
        if order == math.factorial(n):
            return [_Factor(order, f"S{n}", n)]
        if 2 * order == math.factorial(n):
            return [_Factor(order, f"A{n}", n)]
    found = _by_elements(group)
    if not found and n <= _LARGEST_SEARCH:
        found = _as_wreath_product(group) or _as_rows_and_columns(group)
    if not found:
        raise _Nameless
    return found


def _by_elements(group: Group) -> list[_Factor] | None:
    """Name an abelian group, or a small one that the orders of its elements determine."""
    if group.is_abelian:
        return [_Factor(side, f"C{side}", side) for side in _cyclic_factors(group)]
    if group.order > _LARGEST_LISTING:
        return None
    orders = Counter(map(element_order, group.elements()))
    name = cyclic_or_dihedral_name(orders) or _BY_ELEMENT_ORDERS.get(tuple(sorted(orders.items())))
    return None if name is None else [_Factor(group.order, name)]


def cyclic_or_dihedral_name(orders: Counter[int]) -> str | None:
    """Name a group from its number of elements of each order. The dihedral ones of orders 4 and 6 have other names."""
    order, half = orders.total(), orders.total() // 2
    if order in orders:
        return f"C{order}" if order > 1 else "1"
    # A cyclic subgroup of index 2, with only involutions outside it.
    if half > 2 and half in orders and orders[2] == half + 1 - half % 2:
        return "S3" if half == 3 else f"D{half}"
    return None


# No other group has these numbers of elements of each order.
_BY_ELEMENT_ORDERS = {
    ((1, 1), (2, 1), (4, 6)): "Q8",
    ((1, 1), (2, 3), (3, 8)): "A4",
    ((1, 1), (2, 9), (3, 8), (4, 6)): "S4",
    ((1, 1), (2, 15), (3, 20), (5, 24)): "A5",
    ((1, 1), (2, 25), (3, 20), (4, 30), (5, 24), (6, 20)): "S5",
}


def _cyclic_factors(abelian: Group) -> list[int]:
    """Return the orders of the fewest cyclic factors of an abelian group, as near to each other as is easy."""
    if any(element_order(g) == abelian.order for g in abelian._action.dense()):
        return [abelian.order]
    generators, powers = abelian._action.dense(), []
    primes = {prime for g in generators for prime in prime_factors(element_order(g))}
    for prime in primes:
        # Each time that all elements are raised to the power p, each cyclic p-factor left shrinks by p.
        raised, order, sizes = generators, abelian.order, Counter[int]()
        while order % prime == 0:
            raised = np.array([power(g, prime) for g in raised])
            smaller = Group._trusted(Action.of(abelian.degree, raised)).order
            sizes.update(range(round(math.log(order // smaller, prime))))
            order = smaller
        powers.append([prime**exponent for exponent in sizes.values()])
    sides = [1] * max(map(len, powers))
    for of_one_prime in sorted(powers, reverse=True):
        for place, factor in enumerate(of_one_prime):
            sides[place] *= factor
        sides.sort()
    return sides


def _as_wreath_product(group: Group) -> list[_Factor] | None:
    """Name a wreath product. A group lies in that of its actions within and on its blocks, so the order decides."""
    for labels in reversed(block_chain(group._action)):
        base = Group._trusted(action_within_block(group._action, labels))
        top = Group._trusted(group._action.on_blocks(labels))
        if base.order**top.degree * top.order == group.order:
            within = _factors(base)
            between = [_torus(_cyclic_factors(top))] if _is_torus(top) else _factors(top)
            # The top must act as its name says, which gives the number of copies.
            if [factor.degree for factor in between] == [top.degree]:
                is_as_named = [factor.degree for factor in within] == [base.degree]
                base_name = within[0].name if len(within) == 1 else f"({_text(within)})"
                name = f"{base_name} wr {between[0].name}"
                return [_Factor(group.order, name, group.degree if is_as_named else 0)]
    return None


def _as_rows_and_columns(group: Group) -> list[_Factor] | None:
    """Name a product in which one factor moves the rows of a grid, and another its columns."""
    names = []
    for rows, columns in combinations(block_systems(group._structure), 2):
        if (rows.max() + 1) * (columns.max() + 1) == group.degree == numbered(rows, columns).max() + 1:
            one, other = (Group._trusted(group._action.on_blocks(labels)) for labels in (rows, columns))
            if one.order * other.order == group.order:
                with suppress(_Nameless):
                    names.append(sorted(_factors(one) + _factors(other)))
    return min(names, default=None)


def _text(factors: list[_Factor]) -> str:
    """Join the factors' names, the smallest first. Three equal factors or more are written as a power."""
    parts = []
    for (_, name), count in sorted(Counter((factor.order, factor.name) for factor in factors).items()):
        if count > 2:
            parts.append(f"({name})^{count}" if " wr " in name else f"{name}^{count}")
        else:
            parts += [name] * count
    return " x ".join(parts) or "1"
