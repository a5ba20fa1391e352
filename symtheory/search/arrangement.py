"""An order of the nodes in which a group's structure shows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.checks import real_array
from symtheory._core.types import Floats, Ints
from symtheory.columns.names import Nodes
from symtheory.groups import Group
from symtheory.groups.permutations.action import Action, cells
from symtheory.groups.permutations.orbitals import orbitals
from symtheory.groups.permutations.permutation_group import action_of, group_of
from symtheory.reps import Projection
from symtheory.reps.facts import points_of
from symtheory.theory.model import sorted_by


def node_action(Q: Projection, nodes: Sequence[object] | None, channels: int) -> tuple[Group, list[str]]:
    """Return the permutation group that a symmetry of the nodes, or of their channels too, induces; and their names."""
    group, points, d = Q.group, points_of(Q.phi), Q.shape[0]
    if not isinstance(group, Group) or points is None:
        raise ValueError(f"{Q!r} does not permute nodes; use decompose to see what it consists of.")
    if Q.phi.is_natural and len(Q.nodes or nodes or range(d)) == d:
        count = d
    elif nodes is not None:
        count = len(nodes)
    else:
        count = len(Q.nodes) if Q.nodes else d // channels
    names = [str(node) for node in (Q.nodes or range(count) if nodes is None else nodes)]
    if len(names) != count or d % count:
        raise ValueError(f"there are {len(names)} node names, but the symmetry acts on {d} inputs.")
    if Q.phi.is_natural and count == d:
        return group, names
    # Where a column goes, whatever its sign, and then where its node goes.
    images = (points.action.dense()[:, :d] % d).reshape(-1, count, d // count) // (d // count)
    if (images != images[:, :, :1]).any():
        raise ValueError("the symmetry splits up the channels of a node; give a name for each column.")
    return group_of(Action.of(count, images[:, :, 0])), names


def by_pair(theta: Any, size: int, nodes: Nodes = None) -> Floats:
    """Reshape a d x k map to (N, N, in channels, out channels), or to (N, 1, ...) if its outputs are not nodes."""
    theta = sorted_by(theta, nodes, "theta")  # a frame is put in the order of the nodes, if they have names
    theta = real_array(theta.toarray() if sparse.issparse(theta) else theta, "theta")
    theta = theta.reshape(len(theta), -1)
    if len(theta) % size:
        raise ValueError(f"theta has {len(theta)} rows, but the symmetry acts on {size} nodes.")
    outputs = 1 if theta.shape[1] % size else size
    return np.reshape(theta, (size, len(theta) // size, outputs, -1)).transpose(0, 2, 1, 3)


def arranged_orbits(G: Group, weights: Floats | None = None) -> list[Ints]:
    """Return the orbits, the largest first. Within one, a ring is listed in order and blocks stay together.

    Several ways round may be alike to the group. Then those with the largest `weights`, by pair, are neighbours.
    """
    orbits = sorted(cells(action_of(G).orbit_labels), key=len, reverse=True)
    if G.is_young:
        return orbits
    closeness = np.zeros(()) if weights is None else (weights**2).sum(axis=(2, 3))
    closeness = np.broadcast_to(closeness, (G.degree, G.degree))
    return [orbit if len(orbit) < 3 else orbit[_walk(G, orbit, closeness)] for orbit in orbits]


def _walk(G: Group, orbit: Ints, closeness: Floats) -> Ints:
    """Order an orbit by stepping along the rarest orbital that leads to a new node, which keeps blocks together."""
    action = action_of(G).restricted(orbit)
    labels = orbitals(action, action)
    sizes = np.bincount(labels.ravel())
    strengths = np.bincount(labels.ravel(), closeness[np.ix_(orbit, orbit)].ravel()) / sizes
    # An orbital with one or two pairs for each node is a ring, and the longest ring shows the most.
    lengths = np.array([_ring_length(labels, label) for label in range(len(sizes))])
    ranking = np.lexsort((-strengths, -lengths, np.maximum(sizes, 2 * len(orbit))))
    preference = np.argsort(ranking)[labels]
    path, is_open = [0], np.arange(len(orbit)) > 0
    while is_open.any():
        path.append(int(np.where(is_open, preference[path[-1]], len(sizes)).argmin()))
        is_open[path[-1]] = False
    return np.array(path)


def _ring_length(labels: Ints, label: int) -> int:
    if np.count_nonzero(labels[0] == label) > 2:
        return 0
    is_seen, node = np.zeros(len(labels), dtype=bool), 0
    while not is_seen[node]:
        is_seen[node] = True
        node = int(((labels[node] == label) & ~is_seen).argmax())
    return int(is_seen.sum())
