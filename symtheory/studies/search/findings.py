"""A found symmetry in words."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from symtheory._core.types import Ints
from symtheory.groups import Group
from symtheory.groups.permutations.naming import group_name
from symtheory.reps import Projection, Representation, Symmetry, as_projection
from symtheory.studies.search.arrangement import arranged_orbits, node_action


@dataclass(frozen=True)
class Stability:
    """Of `folds` searches on parts of the rows, `same` found this very symmetry.

    `agreement` is the mean adjusted Rand index between their weight sharing and this one: 1 if the same
    weights are equal, and about 0 for an unrelated symmetry or for none.
    """

    folds: int
    same: int
    agreement: float

    def __str__(self) -> str:
        exactly = f"the same in {self.same} of {self.folds} folds"
        return exactly if self.same == self.folds else f"{exactly}, agreement {self.agreement:.2f} of 1"


@dataclass(frozen=True)
class Finding:
    """What a symmetry does to the nodes. Print it.

    `orbits` are the sets of nodes that it moves among each other, a ring's in their order round it, and
    `kind` says what they are: "cluster", "pair" or "orbit". `channels` says what else a mirror does.
    """

    name: str
    dimension: int
    kind: str
    orbits: tuple[tuple[str, ...], ...]
    fixed: tuple[str, ...]
    channels: tuple[str, ...]
    stability: Stability | None

    def lines(self) -> list[str]:
        lines = [f"{self.name}, with {self.dimension:,} free weights"]
        if self.kind == "pair" and self.orbits:
            lines.append("swaps: " + ", ".join(" <-> ".join(pair) for pair in self.orbits))
        else:
            lines += [f"{self.kind} {i}: {', '.join(orbit)}" for i, orbit in enumerate(self.orbits, 1)]
        if self.orbits and self.fixed:
            lines.append(f"{'alone' if self.kind == 'cluster' else 'fixed'}: {', '.join(self.fixed)}")
        lines += self.channels
        if self.stability:
            lines.append(f"stability: {self.stability}")
        return lines

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        return "\n  ".join(self.lines())


def describe(
    symmetry: Symmetry,
    nodes: Sequence[object] | None = None,
    *,
    folds: Iterable[Symmetry | None] = (),
    channels: tuple[int, int] = (1, 1),
) -> Finding:
    """The name of a permutation group or of a mirror, and its clusters, pairs or orbits by node name.

    `nodes` are by default the group's own names, or else numbers. `channels` are those of the inputs and
    of the outputs. `folds` holds what the same search found on parts of the data.

    >>> from symtheory import group
    >>> describe(group("(0 3)(1 2)", degree=5), ["LHand", "LFoot", "RFoot", "RHand", "Head"])
    mirror, with 13 free weights
      swaps: LHand <-> RHand, LFoot <-> RFoot
      fixed: Head
    """
    Q = as_projection(symmetry)
    G, names = node_action(Q, nodes, channels[0])
    orbits = [tuple(names[node] for node in orbit) for orbit in arranged_orbits(G)]
    is_on_nodes = Q.shape[0] == len(names)
    changes = (*_channel_changes(Q.phi, G, "input"), *_channel_changes(Q.psi, G, "output"))
    if Q.group.order == 2 and (changes or not G.is_young):
        name, kind = "mirror", "pair"
    elif G.is_young:
        name, kind = _young_name([len(orbit) for orbit in orbits]), "cluster"
    else:
        name, kind = group_name(G) or _by_order(G.order), "orbit"
    folds = list(folds)
    return Finding(
        name,
        Q.rank * math.prod(channels) if is_on_nodes and Q.shape[1] in (1, len(names)) else Q.rank,
        kind,
        tuple(orbit for orbit in orbits if len(orbit) > 1),
        tuple(orbit[0] for orbit in orbits if len(orbit) == 1),
        changes,
        _stability(Q, folds) if folds else None,
    )


def _young_name(sizes: list[int]) -> str:
    if max(sizes) == 1:
        return "no symmetry"
    return f"S{sizes[0]}" if len(sizes) == 1 else f"{len(sizes)} clusters"


def _by_order(order: int) -> str:
    size = f"{order:,}" if order < 10**12 else f"about 10^{math.log10(order):.0f}"
    return f"a group of order {size}"


def _channel_changes(phi: Representation, G: Group, side: str) -> list[str]:
    """What a mirror does to each node's channels. Channels count from 0."""
    if phi.is_natural or phi.acts_trivially or phi.group.order != 2:
        return []
    count = phi.dimension // G.degree if phi.dimension % G.degree == 0 else phi.dimension
    mirror = max(phi.images, key=lambda image: -image.trace())
    turn = mirror[:, :count].reshape(-1, count, count).sum(axis=0)
    changes = []
    for image, channel in np.argwhere(np.tril(turn)).tolist():
        is_negated = turn[image, channel] < 0
        if image != channel:
            changes.append(
                f"swaps {'and negates ' if is_negated else ''}{side} channels {channel} and {image}"
            )
        elif is_negated:
            changes.append(f"negates {side} channel {channel}")
    return changes


def _stability(Q: Projection, folds: list[Symmetry | None]) -> Stability:
    from sklearn.metrics import adjusted_rand_score

    def sharing(projection: Projection) -> Ints:
        return np.abs(projection.pattern).ravel()

    found = [as_projection(symmetry) for symmetry in folds if symmetry is not None]
    others = [other for other in found if other != Q]
    same = len(found) - len(others)
    partly = sum(
        adjusted_rand_score(sharing(Q), sharing(other)) for other in others if other.shape == Q.shape
    )
    return Stability(len(folds), same, (same + partly) / len(folds))
