"""A found symmetry in words."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from symtheory._core.types import Floats, Ints
from symtheory.groups import Group
from symtheory.groups.permutations.naming import group_name
from symtheory.groups.permutations.permutation_group import require_group
from symtheory.reps import Projection, Representation, Symmetry, matrices
from symtheory.reps.naming import projection_on
from symtheory.search.arrangement import arranged_orbits, by_pair, node_action


@dataclass(frozen=True)
class Stability:
    """How often a symmetry was found again: `same` of `folds` searches on parts of the rows gave this very one.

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
    """A description of what a symmetry does to the nodes, which is meant to be printed.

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

    @staticmethod
    def from_dict(saved: Mapping[str, Any]) -> Finding:
        return Finding(**{**saved, "stability": saved["stability"] and Stability(**saved["stability"])})

    def __repr__(self) -> str:
        return "\n  ".join(self.lines())


def describe(
    symmetry: Symmetry | None,
    nodes: Sequence[object] | None = None,
    *,
    folds: Iterable[Symmetry | None] = (),
    channels: tuple[int, int] = (1, 1),
    theta: Any = None,
) -> Finding:
    """The name of a permutation group or of a mirror, and its clusters, pairs or orbits by node name.

    `nodes` are by default the group's own names, or else numbers. `channels` are those of the inputs and
    of the outputs. `folds` holds what the same search found on parts of the data. A ring can be listed
    in steps of several lengths: with a map `theta`, the nodes that it joins most strongly are neighbours.

    >>> from symtheory import group
    >>> describe(group("(0 3)(1 2)", degree=5), ["LHand", "LFoot", "RFoot", "RHand", "Head"])
    mirror, with 13 free weights
      swaps: LHand <-> RHand, LFoot <-> RFoot
      fixed: Head
    """
    Q = projection_on(symmetry, nodes, theta, channels[0])
    G, names = node_action(Q, nodes, channels[0])
    weights = None if theta is None else by_pair(theta, len(names), Q.nodes and names)
    orbits = [tuple(names[node] for node in orbit) for orbit in arranged_orbits(G, weights)]
    is_on_nodes = Q.shape[0] == len(names)
    changes = (*_channel_changes(Q.phi, G, "input"), *_channel_changes(Q.psi, G, "output"))
    if Q.group.order == 2 and (changes or not G.is_young):
        name, kind = "mirror", "pair"
    elif G.is_young and not changes:
        name, kind = _young_name([len(orbit) for orbit in orbits]), "cluster"
    else:
        name, kind = _name(require_group(Q.group, "symmetry")), "orbit"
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


def _name(G: Group) -> str:
    size = f"{G.order:,}" if G.order < 10**12 else f"about 10^{math.log10(G.order):.0f}"
    return group_name(G) or f"a group of order {size}"


def _channel_changes(phi: Representation, G: Group, side: str) -> list[str]:
    """Describe what a mirror does to each node's channels, which count from 0."""
    if phi.is_natural or phi.acts_trivially:
        return []
    on_nodes = [np.eye(G.degree)[:, g] for g in G.generators]
    blocks = [_on_channels(image, moved) for image, moved in zip(phi.images, on_nodes, strict=True)]
    blocks = [block for block in blocks if block.trace() < len(block)]
    if not blocks:
        return []
    if phi.group.order != 2:
        return [f"also moves or negates {side} channels"]
    block = blocks[0]
    changes = []
    for image, channel in np.argwhere(np.tril(block)).tolist():
        is_negated = block[image, channel] < 0
        if image != channel:
            verb = "swaps and negates" if is_negated else "swaps"
            changes.append(f"{verb} {side} channels {channel} and {image}")
        elif is_negated:
            changes.append(f"negates {side} channel {channel}")
    return changes


def _on_channels(image: Floats, on_nodes: Floats) -> Floats:
    """Return T with image = on_nodes ⊗ T. If there is none, the columns belong to no node, and T is the image."""
    count = len(image) // len(on_nodes)
    if count * len(on_nodes) == len(image):
        block = matrices.on_channels(image, count)
        if np.array_equal(np.kron(on_nodes, block), image):
            return block
    return image


def _stability(Q: Projection, folds: Sequence[Symmetry | None]) -> Stability:
    from sklearn.metrics import adjusted_rand_score

    def sharing(projection: Projection) -> Ints:
        return np.abs(projection.pattern).ravel()

    found = [projection_on(symmetry, Q.nodes) for symmetry in folds if symmetry is not None]
    others = [other for other in found if other != Q]
    same = len(found) - len(others)
    comparable = (other for other in others if other.shape == Q.shape)
    partly = sum(adjusted_rand_score(sharing(Q), sharing(other)) for other in comparable)
    return Stability(len(folds), same, (same + partly) / len(folds))
