"""A group as a direct product of factors on disjoint sets of nodes."""

from collections.abc import Iterable, Iterator

import numpy as np

from symtheory._core.types import Ints
from symtheory.groups.permutations.action import Action, cells, joined
from symtheory.groups.permutations.permutation_group import Group
from symtheory.groups.permutations.structures.recognition import recognise
from symtheory.groups.permutations.structures.structure import Product, Structure

_MOST_ORBITS = 32  # unmixing more would take a thousand orders


def direct_factors(group: Group, *, least_order: int = 1) -> Iterator[tuple[Ints, Group]]:
    """Each nontrivial factor with its nodes.

    Where the generators mix factors, telling them apart costs several orders. That is spent only on
    groups of `least_order` or more.
    """
    is_transitive = group._action.orbit_count == 1
    structure = group._structure if is_transitive else recognise(group._action, group.order)
    parts: Iterable[tuple[Ints, Structure]] = [(np.arange(group.degree), structure)]
    if isinstance(structure, Product) and not is_transitive:
        parts = structure.factors
    for points, part in parts:
        if 1 < part.action.orbit_count <= _MOST_ORBITS and part.order >= least_order:
            for inside in _independent_sets(part.action):
                yield points[inside], _on(part.action, inside)
        elif part.order > 1:
            yield points, Group._trusted(part)


def _on(action: Action, points: Ints) -> Group:
    return Group._trusted(action.restricted(points))


def _independent_sets(action: Action) -> list[Ints]:
    """The least unions of orbits that the group moves independently of all other points.

    The orbits are added one by one. A set that was independent of the other earlier orbits either stays
    so, or joins the new orbit.
    """
    sets: list[Ints] = []
    for orbit in cells(action.orbit_labels):
        seen = joined([*sets, orbit])
        order = _on(action, seen).order
        apart, tied = [], [orbit]
        for points in sets:
            if _on(action, points).order * _on(action, np.setdiff1d(seen, points)).order == order:
                apart.append(points)
            else:
                tied.append(points)
        sets = [*apart, np.sort(joined(tied))]
    return sets
