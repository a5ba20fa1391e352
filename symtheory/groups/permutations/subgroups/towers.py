"""Chains of subgroups, for groups that are too large to list all of them."""

from collections.abc import Iterable

import numpy as np

from symtheory._core.checks import whole_number
from symtheory.groups.permutations.action import Action, cells
from symtheory.groups.permutations.families import with_names, young
from symtheory.groups.permutations.partition import Clustering, as_partition, cluster_numbers
from symtheory.groups.permutations.permutation_group import Group, require_group
from symtheory.groups.permutations.structures.schreier_sims import Chain


def stabiliser(group: Group, nodes: Iterable[int]) -> Group:
    """The elements that fix each of these nodes."""
    return stabiliser_chain(group, nodes)[-1]


def stabiliser_chain(group: Group, nodes: Iterable[int] | None = None) -> list[Group]:
    """The group, and its subgroups that fix ever more of `nodes`, by default down to the trivial one.

    >>> from symtheory import group
    >>> [H.order for H in stabiliser_chain(group("S4"))]
    [24, 6, 2, 1]
    """
    degree = require_group(group, "group").degree
    given = range(degree) if nodes is None else nodes
    base = tuple(dict.fromkeys(whole_number(node, "a node", 0) for node in given))
    if base and max(base) >= degree:
        raise ValueError(f"there is no node {max(base)}; the group acts on the nodes 0 to {degree - 1}.")
    found, labels = [group], group._action.orbit_labels.copy()
    if group.is_young:
        for node in base:
            if np.count_nonzero(labels == labels[node]) > 1:
                labels[node] = labels.max() + 1
                found.append(young(labels, group.nodes))
        return found
    levels = Chain(group._action.dense(), group.order, () if nodes is None else base).levels
    for depth, level in enumerate(levels[: len(base)]):
        if len(level.orbit) > 1:
            generators = levels[depth + 1].generators if depth + 1 < len(levels) else []
            fixing = Group._trusted(Action.of(degree, generators), order=found[-1].order // len(level.orbit))
            found.append(with_names(fixing, group.nodes))
    return found


def refinement_chain(labels: Clustering) -> list[Group]:
    """`young(labels)`, and its subgroups as every cluster is halved again and again, in the nodes' order.

    To split clusters as a graph suggests, use `hierarchy`.

    >>> [H.order for H in refinement_chain("aaaabb")]
    [48, 4, 1]
    """
    partition = as_partition(labels)
    numbers = partition.numbers
    found = [young(numbers, partition.nodes)]
    while numbers.max() + 1 < len(numbers):
        halves = 2 * numbers
        for cell in cells(numbers):
            halves[cell[len(cell) // 2 :]] += 1
        numbers = cluster_numbers(halves)
        found.append(young(numbers, partition.nodes))
    return found
