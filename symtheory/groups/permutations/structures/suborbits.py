"""Groups of modest order on many points, with no array that is quadratic in the number of points.

The orbitals that start at a point are the orbits of its stabiliser, its *suborbits*. So each pair is
carried along a Schreier tree until its first point is the root of its orbit, and then looked up.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.checks import require_entries
from symtheory._core.types import Ints
from symtheory.groups.permutations.action import Action
from symtheory.groups.permutations.structures.schreier_sims import Chain, scrambled
from symtheory.groups.permutations.structures.structure import Structure

_REMEDY = "work on a smaller or coarsened graph"


class SchreierTree:
    """A Schreier tree of the roots' orbits: `steps[step_of[x]]` takes the point x one step closer to its root.

    The steps are random elements. Each about doubles the points that are reached, so there are few.
    """

    def __init__(self, degree: int, roots: Ints, generators: Iterable[Ints]) -> None:
        self.roots = roots
        self.generators: list[Ints] = []
        self.steps: list[Ints] = []
        self.step_of = np.full(degree, -1)
        self.is_reached = np.zeros(degree, dtype=bool)
        self.is_reached[roots] = True
        self.extend(generators)

    def extend(self, generators: Iterable[Ints]) -> None:
        self.generators.extend(generators)
        elements = chain(self.generators, scrambled(self.generators))
        while any((self.is_reached[s] != self.is_reached).any() for s in self.generators):
            g = next(elements)
            if (is_new := self.is_reached[g] & ~self.is_reached).any():
                self.step_of[is_new] = len(self.steps)
                self.is_reached |= is_new
                self.steps.append(g)
                require_entries(len(self.steps) * len(g), "a Schreier tree of this group", _REMEDY)

    def returned(self, g: Ints, point: int) -> Ints:
        """g, followed by the element that takes `point` back to its root."""
        while (index := self.step_of[point]) >= 0:
            g, point = self.steps[index][g], self.steps[index][point]
        return g

    def carried(self, rows: Ints, columns: Ints) -> Ints:
        """Where each column goes when its row is taken back to its root."""
        rows, columns = rows.copy(), columns.copy()
        for index, step in reversed(list(enumerate(self.steps))):
            due = np.flatnonzero(self.step_of[rows] == index)
            rows[due], columns[due] = step[rows[due]], step[columns[due]]
        return columns


class TreeChain:
    """A stabiliser chain of Schreier trees. Random elements fill it until it has the known order."""

    def __init__(self, generators: Ints, order: int, first: int) -> None:
        degree = generators.shape[1]
        self._identity = np.arange(degree)
        self.levels = [SchreierTree(degree, np.array([first]), generators)]
        elements = scrambled(generators)
        while math.prod(int(level.is_reached.sum()) for level in self.levels) < order:
            g, depth = self._sifted(next(elements))
            if (is_moved := g != self._identity).any():
                if depth == len(self.levels):
                    self.levels.append(SchreierTree(degree, is_moved.argmax(keepdims=True), []))
                for level in self.levels[1 : depth + 1]:
                    level.extend([g])
                steps = sum(len(level.steps) for level in self.levels)
                require_entries(steps * degree, "the stabiliser chain of this group", _REMEDY)

    def _sifted(self, g: Ints) -> tuple[Ints, int]:
        """Sift g, and return its residue with the level that stopped it."""
        for depth, level in enumerate(self.levels):
            image = g[level.roots[0]]
            if not level.is_reached[image]:
                return g, depth
            g = level.returned(g, image)
        return g, len(self.levels)

    @property
    def stabiliser(self) -> Action:
        """The elements that fix the first point."""
        return Action.of(len(self._identity), self.levels[1].generators if len(self.levels) > 1 else [])

    def __contains__(self, g: Ints) -> bool:
        return np.array_equal(self._sifted(g)[0], self._identity)

    def random(self, rng: np.random.Generator) -> Ints:
        g: Ints = self._identity.copy()
        for level in self.levels:
            g = level.returned(g, int(rng.choice(np.flatnonzero(level.is_reached))))
        return g


@dataclass(frozen=True, eq=False)
class ShortBase(Structure):
    """A group with a short base: fixing a few points fixes all, as for a grid, a torus, a prism or a cube."""

    known_order: int | None = None
    stabiliser: Callable[[int], Action] | None = None
    """A quicker way to the elements that fix a point, if there is one."""

    @cached_property
    def order(self) -> int:
        return self.known_order or Chain(self.action.dense()).order

    def _chain_at(self, point: int) -> TreeChain:
        return TreeChain(self.action.dense(), self.order, point)

    @cached_property
    def _chain(self) -> TreeChain:
        return self._chain_at(int(self.action.orbit_sizes.argmax()))

    @cached_property
    def _suborbits(self) -> tuple[Ints, list[Action], Ints]:
        """A root in each orbit, some stabilisers, and which of them each root has.

        A stabiliser that fixes a point of another orbit of the same size is that point's stabiliser too. So
        one is computed for each conjugacy class, however many orbits there are.
        """
        action, stabiliser = self.action, self.stabiliser or (lambda point: self._chain_at(point).stabiliser)
        roots, orbit, sizes = action.orbit_roots.copy(), action.orbit_labels, np.bincount(action.orbit_labels)
        stabilisers = [action, Action(action.degree, ())]
        stabiliser_of = np.select([sizes == 1, sizes == min(self.order, action.degree + 1)], [0, 1], -1)
        while len(waiting := np.flatnonzero(stabiliser_of < 0)):
            require_entries(len(stabilisers) * action.degree, "listing the suborbits", _REMEDY)
            found = stabiliser(int(roots[waiting[0]]))
            is_alike = (stabiliser_of < 0) & (sizes == sizes[waiting[0]])
            fixed = np.flatnonzero((found.orbit_sizes == 1) & is_alike[orbit])
            roots[orbit[fixed]], stabiliser_of[orbit[fixed]] = fixed, len(stabilisers)
            stabilisers.append(found)
        return roots, stabilisers, stabiliser_of

    @cached_property
    def _tree(self) -> SchreierTree:
        return SchreierTree(self.action.degree, self._suborbits[0], self.action.dense())

    def _weighted_rank(self, weights: Ints) -> int:
        roots, stabilisers, stabiliser_of = self._suborbits
        totals = np.array([weights[H.orbit_roots].sum() for H in stabilisers])
        return int(weights[roots] @ totals[stabiliser_of])

    def __contains__(self, g: Ints) -> bool:
        return g in self._chain

    def random(self, rng: np.random.Generator) -> Ints:
        return self._chain.random(rng)

    def orbitals_at(self, rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
        _, stabilisers, stabiliser_of = self._suborbits
        orbit = self.action.orbit_labels[rows].astype(np.intp)
        places = stabiliser_of[orbit], self._tree.carried(rows, columns)
        suborbit = np.array([H.orbit_labels for H in stabilisers])[places]
        sizes = np.array([H.orbit_sizes for H in stabilisers])[places]
        return orbit * self.action.degree + suborbit, self.action.orbit_sizes[rows] * sizes
