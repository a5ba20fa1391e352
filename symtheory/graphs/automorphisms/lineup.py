"""Nodes lined up so that each part of a reduced graph, and each family within it, is one run of places."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.types import Ints, Mask
from symtheory.groups.permutations.action import Move, inverse, runs


@dataclass(frozen=True, eq=False)
class Members:
    """For some places: the family (−1 for none), which of its members, and how many it has (1 for none)."""

    family: Ints
    index: Ints
    count: Ints


@dataclass(frozen=True, eq=False)
class Tier:
    """Families side by side. Family i has `counts[i]` members of `lengths[i]` places, from `starts[i]` on."""

    starts: Ints
    counts: Ints
    lengths: Ints

    def members_at(self, places: Ints) -> Members:
        family = np.searchsorted(self.starts, places, side="right") - 1
        index = (places - self.starts[family]) // self.lengths[family]
        is_inside = (family >= 0) & (index < self.counts[family])
        return Members(
            np.where(is_inside, family, -1),
            np.where(is_inside, index, 0),
            np.where(is_inside, self.counts[family], 1),
        )

    def random(self, size: int, rng: np.random.Generator) -> Ints:
        """A permutation of `size` places that shuffles each family uniformly."""
        family = np.repeat(np.arange(len(self.starts)), self.counts)
        lengths = self.lengths[family]
        starts = self.starts[family] + runs(np.zeros_like(self.counts), self.counts) * lengths
        shuffled = rng.permutation(len(family))
        shuffled = shuffled[np.argsort(family[shuffled], kind="stable")]
        g = np.arange(size)
        g[runs(starts, lengths)] = runs(starts[shuffled], lengths)
        return g


@dataclass(frozen=True, eq=False)
class Lineup:
    """An order of the nodes: `nodes[i]` stands at place i, and part j runs from `part_starts[j]` to the next start.

    A family has two members or more, which may be shuffled as wholes. The families of `levels[k + 1]` lie
    inside members of `levels[k]`, so there are at most log₂ N levels.
    """

    nodes: Ints
    part_starts: Ints
    levels: tuple[Tier, ...]

    @cached_property
    def place_of(self) -> Ints:
        return inverse(self.nodes)

    @cached_property
    def part_of(self) -> Ints:
        """The part of each place."""
        return np.repeat(np.arange(len(self.part_starts) - 1), np.diff(self.part_starts))

    @cached_property
    def is_first(self) -> Mask:
        """Whether a place lies in the first member of each family that holds it."""
        is_first = np.ones(len(self.nodes), dtype=bool)
        for level in self.levels:
            is_first[runs(level.starts + level.lengths, (level.counts - 1) * level.lengths)] = False
        return is_first

    def places_in(self, parts: Ints) -> Ints:
        return runs(self.part_starts[parts], self.part_starts[parts + 1] - self.part_starts[parts])

    def lifted(self, move: Move) -> Move:
        """Lift a permutation of the parts to one of the nodes."""
        return Move(self.nodes[self.places_in(move.support)], self.nodes[self.places_in(move.images)])

    def shuffles(self) -> Iterator[Move]:
        """A swap and a cycle for each family, the innermost first.

        A family inside a later member is a conjugate of one inside the first, and needs none.
        """
        for level in reversed(self.levels):
            families = np.column_stack([level.starts, level.counts, level.lengths])
            for start, count, length in families[self.is_first[level.starts]].tolist():
                members = self.nodes[start : start + count * length].reshape(count, length)
                yield Move(members[:2].ravel(), members[1::-1].ravel())
                if count > 2:
                    yield Move(members.ravel(), np.roll(members, -1, axis=0).ravel())
