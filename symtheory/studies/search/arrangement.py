"""An order of the nodes in which a group's structure shows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from symtheory._core.types import Floats, Ints
from symtheory.groups import Group
from symtheory.groups.permutations.action import Action, cells
from symtheory.groups.permutations.orbitals import orbitals
from symtheory.reps import Projection


def node_action(Q: Projection, nodes: Sequence[object] | None, channels: int) -> tuple[Group, list[str]]:
    """How a symmetry of the nodes, or one of all their channels, moves the nodes; and their names."""
    group, points, d = Q.group, Q.phi.points, Q.shape[0]
    if not isinstance(group, Group) or points is None:
        raise ValueError(f"{Q!r} does not permute nodes; use decompose to see what it consists of.")
    if Q.phi.is_natural:
        count = d
    elif nodes is not None:
        count = len(nodes)
    else:
        count = group.degree if group.nodes is not None else d // channels
    names = [str(node) for node in (group.nodes or range(count) if nodes is None else nodes)]
    if len(names) != count or d % count:
        raise ValueError(f"there are {len(names)} node names, but the symmetry acts on {d} inputs.")
    if Q.phi.is_natural:
        return group, names
    # Where a column goes, whatever its sign, and then where its node goes.
    images = (points.action.dense()[:, :d] % d).reshape(-1, count, d // count) // (d // count)
    if (images != images[:, :, :1]).any():
        raise ValueError("the symmetry splits up the channels of a node; give a name for each column.")
    return Group.trusted(Action.of(count, images[:, :, 0])), names


def arranged_orbits(G: Group, closeness: Floats | None = None) -> list[Ints]:
    """The largest orbit first. Within one, a ring goes round, and blocks stay together.

    Where several ways round are alike to the group, the pairs with the largest `closeness` are neighbours.
    """
    orbits = sorted(cells(G.action.orbit_labels), key=len, reverse=True)
    if G.is_young:
        return orbits
    return [orbit if len(orbit) < 3 else orbit[_walk(G, orbit, closeness)] for orbit in orbits]


def _walk(G: Group, orbit: Ints, closeness: Floats | None) -> Ints:
    """Always step along the rarest orbital that leads to a new node: that finishes a block before the next."""
    action = G.action.restricted(orbit)
    labels = orbitals(action, action)
    sizes = np.bincount(labels.ravel())
    strengths = np.zeros(len(sizes))
    if closeness is not None:
        strengths = np.bincount(labels.ravel(), closeness[orbit][:, orbit].ravel()) / sizes
    # An orbital with one or two pairs for each node is a ring, and the longest ring shows the most.
    lengths = np.array([_ring_length(labels == label) for label in range(len(sizes))])
    ranking = np.lexsort((-strengths, -lengths, np.maximum(sizes, 2 * len(orbit))))
    preference = np.argsort(ranking)[labels]
    path, is_open = [0], np.arange(len(orbit)) > 0
    while is_open.any():
        path.append(int(np.where(is_open, preference[path[-1]], len(sizes)).argmin()))
        is_open[path[-1]] = False
    return np.array(path)


def _ring_length(is_linked: Floats) -> int:
    if np.count_nonzero(is_linked[0]) > 2:
        return 0
    is_seen, node = np.zeros(len(is_linked), dtype=bool), 0
    while not is_seen[node]:
        is_seen[node] = True
        node = int((is_linked[node] & ~is_seen).argmax())
    return int(is_seen.sum())
