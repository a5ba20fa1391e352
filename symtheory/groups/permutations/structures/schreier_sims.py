"""Stabiliser chains, by the Schreier-Sims algorithm on whole batches of permutations."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from symtheory._core.checks import require_entries
from symtheory._core.types import Ints
from symtheory.groups.permutations.action import inverse

_BATCH = 1 << 16  # entries sifted at a time
_SHORT_ORBIT = 12


def compose_rows(table: Ints, rows: Ints, right: Ints) -> Ints:
    """Return an array whose row i is the permutation `table[rows[i]]` after `right[i]`."""
    return np.asarray(table.ravel().take(right + (rows * table.shape[1])[:, None]))


def scrambled(generators: Sequence[Ints] | Ints) -> Iterator[Ints]:
    """Endless, roughly uniform elements, by product replacement.

    They only guide searches whose outcome is then certain, so their fixed seed decides running time alone.
    """
    rng = np.random.default_rng(0)
    pool = [generators[i % len(generators)] for i in range(max(10, len(generators)))]
    product, warm_up = pool[0], 6 * len(pool)
    while True:
        for i, shift in zip(*rng.integers([[0], [1]], len(pool), size=(2, 64)).tolist(), strict=True):
            pool[i] = pool[i][pool[(i + shift) % len(pool)]]
            product = product[pool[i]]
            warm_up -= 1
            if warm_up < 0:
                yield product


class Level:
    """The orbit of one base point; `returns[position[x]]` is an element that takes x back to it."""

    def __init__(self, degree: int, point: int) -> None:
        self.point = point
        self.generators: list[Ints] = []
        self.orbit = [point]
        self.position = np.full(degree, -1)
        self.position[point] = 0
        self.returns: Ints = np.arange(degree, dtype=np.int32)[None]
        self._checked: list[int] = []  # per generator, how many of its Schreier generators have sifted

    def extend(self, g: Ints, entries_elsewhere: int) -> None:
        self.generators.append(g)
        self._checked.append(0)
        if (self.position[g[self.orbit]] >= 0).all():
            return
        known, steps = len(self.orbit), []
        for parent, point in enumerate(self.orbit):
            for index, s in enumerate(self.generators):
                if self.position[image := int(s[point])] < 0:
                    self.position[image] = len(self.orbit)
                    self.orbit.append(image)
                    steps.append((parent, index))
        entries = entries_elsewhere + len(self.orbit) * len(g)
        require_entries(entries, f"the stabiliser chain of this group on {len(g):,} nodes", "use fewer nodes")
        self.returns = np.resize(self.returns, (len(self.orbit), len(g)))
        for child, (parent, index) in enumerate(steps, known):
            self.returns[child, self.generators[index]] = self.returns[parent]

    def unchecked(self) -> Iterator[Ints]:
        """Batches of Schreier generators. A batch counts as checked once the next is asked for."""
        degree = len(self.position)
        for index, s in enumerate(self.generators):
            while (start := self._checked[index]) < len(self.orbit):
                points = self.orbit[start : start + max(1, _BATCH // degree)]
                after = self.returns[self.position[s[points]]].take(s, axis=1)
                batch = np.empty_like(after)
                np.put_along_axis(batch, self.returns[start : start + len(points)], after, axis=1)
                yield batch
                self._checked[index] += len(points)


class Chain:
    """A stabiliser chain G = G_0 > G_1 > ... > 1, where each group fixes one more point than the one before.

    With a known `order`, random elements fill the chain until it is reached. Without one, every
    Schreier generator is sifted. Either way the result is certain. The base starts with `base`, and
    goes on with the least points that will do.
    """

    def __init__(self, generators: Ints, order: int | None = None, base: tuple[int, ...] = ()) -> None:
        self.degree = generators.shape[1]
        self.levels = [Level(self.degree, point) for point in base]
        self._identity = np.arange(self.degree, dtype=np.int32)
        for g in generators:
            self._absorb(g[None], 0)
        if order is None:
            self._seed_levels()
            self._complete(len(self.levels) - 1)
            return
        elements = scrambled(generators)
        while self.order < order:
            self._absorb(next(elements)[None], 0)

    @property
    def order(self) -> int:
        return math.prod(len(level.orbit) for level in self.levels)

    def add(self, g: Ints) -> bool:
        """Grow the group by one generator. False if it was a member already."""
        depth = self._absorb(g[None], 0)
        self._complete(depth)
        return depth >= 0

    def _seed_levels(self) -> None:
        """Start each level with a few random elements, which generate what would take many Schreier generators."""
        for depth, level in enumerate(self.levels):
            if len(level.generators) > 1 and len(level.orbit) > _SHORT_ORBIT:
                for g in islice(scrambled(level.generators), 2):
                    self._absorb(level.returns[level.position[g[level.point]]][g][None], depth + 1)

    def _complete(self, depth: int) -> None:
        """Sift the Schreier generators of every level from `depth` up; the levels below are complete."""
        while depth >= 0:
            for batch in self.levels[depth].unchecked():
                if (deepest := self._absorb(batch, depth + 1)) >= 0:
                    depth = deepest
                    break
            else:
                depth -= 1

    def __contains__(self, g: Ints) -> bool:
        return self._remainder(g[None], 0) is None

    def random(self, rng: np.random.Generator) -> Ints:
        g: Ints = np.arange(self.degree)
        for level in self.levels:
            g = level.returns[rng.integers(len(level.orbit))][g]
        return g

    def _remainder(self, batch: Ints, start: int) -> tuple[Ints, int] | None:
        """Sift a batch. Return a non-member's residue with the level that stopped it, or None if all belong."""
        for depth, level in enumerate(self.levels[start:], start):
            positions = level.position[batch[:, level.point]]
            if positions.min() < 0:
                return batch[positions.argmin()], depth
            if positions.any():
                batch = compose_rows(level.returns, positions, batch)
        moves = (batch != self._identity).any(axis=1)
        return (batch[moves.argmax()], len(self.levels)) if moves.any() else None

    def _absorb(self, batch: Ints, start: int) -> int:
        """Make one non-member a generator from level `start` down. Return the last level that changed, or -1."""
        if (remainder := self._remainder(batch, start)) is None:
            return -1
        g, depth = remainder[0].copy(), remainder[1]
        if depth == len(self.levels):
            self.levels.append(Level(self.degree, int((g != self._identity).argmax())))
        entries = sum(level.returns.size for level in self.levels)
        for level in self.levels[start : depth + 1]:
            entries -= level.returns.size
            level.extend(g, entries)
            entries += level.returns.size
        return depth

    def elements(self) -> Ints:
        """Every element, one a row, the identity first."""
        listed: Ints = self._identity[None].copy()
        for level in reversed(self.levels):
            transversal = np.array([inverse(back) for back in level.returns])
            listed = transversal[:, listed].reshape(-1, self.degree)
        return listed
