"""What is known about a group beyond its generators.

Each kind of structure answers the same questions exactly: order, rank, membership, a uniform element
and the orbital of a pair. Only `Generic` and `Followers` need arrays that are quadratic in the number of points.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from symtheory._core.checks import require_digits
from symtheory._core.types import Ints
from symtheory.groups.permutations.action import Action, cells
from symtheory.groups.permutations.chain import Chain
from symtheory.groups.permutations.orbitals import orbitals


@dataclass(frozen=True, eq=False)
class Structure(ABC):
    action: Action

    @property
    @abstractmethod
    def order(self) -> int: ...

    @property
    @abstractmethod
    def rank(self) -> int:
        """The number of orbits on ordered pairs of points."""

    @abstractmethod
    def __contains__(self, g: Ints) -> bool: ...

    @abstractmethod
    def random(self, rng: np.random.Generator) -> Ints: ...

    def orbitals_at(self, rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
        """For some pairs of points: numbers that are equal just within an orbital, and the orbitals' sizes."""
        labels = orbitals(self.action, self.action)
        return labels[rows, columns].astype(np.intp), np.bincount(labels.ravel())[labels[rows, columns]]


@dataclass(frozen=True, eq=False)
class Generic(Structure):
    """Nothing is known, except perhaps the order."""

    known_order: int | None = None

    @cached_property
    def chain(self) -> Chain:
        return Chain(self.action.dense(), self.known_order)

    @property
    def order(self) -> int:
        return self.known_order or self.chain.order

    @cached_property
    def rank(self) -> int:
        return int(orbitals(self.action, self.action).max()) + 1

    def __contains__(self, g: Ints) -> bool:
        return g in self.chain

    def random(self, rng: np.random.Generator) -> Ints:
        return self.chain.random(rng)


@dataclass(frozen=True, eq=False)
class Shifts(Structure):
    """Abelian and transitive, so it has one element for each point and is its own centraliser."""

    @property
    def order(self) -> int:
        return self.action.degree

    @property
    def rank(self) -> int:
        return self.action.degree

    def __contains__(self, g: Ints) -> bool:
        return all(np.array_equal(g[s], s[g]) for s in self.action.dense())

    def random(self, rng: np.random.Generator) -> Ints:
        g = np.arange(self.action.degree)
        for square in self.action.dense():
            for bit in reversed(f"{rng.integers(self.order):b}"):
                g, square = square[g] if bit == "1" else g, square[square]
        return g

    def orbitals_at(self, rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
        """Shift each pair until its row is 0, with one generator at a time."""
        degree, moves = self.action.degree, self.action.moves
        for last in reversed(range(len(moves))):
            cosets, square = Action(degree, moves[:last]).orbit_labels, moves[last].dense(degree)
            trail, successor, coset = [0], square.tolist(), cosets.tolist()
            while coset[successor[trail[-1]]]:
                trail.append(successor[trail[-1]])
            steps_home = np.zeros(degree, dtype=np.intp)
            steps_home[cosets[trail]] = -np.arange(len(trail)) % len(trail)
            steps = steps_home[cosets[rows]]
            while steps.any():
                rows, columns = (np.where(steps & 1, square[points], points) for points in (rows, columns))
                steps, square = steps >> 1, square[square]
        return columns, np.full(len(rows), degree)


@dataclass(frozen=True, eq=False)
class Ring(Structure):
    """The maps i → a ± i modulo the number of points, which is three or more."""

    @property
    def order(self) -> int:
        return 2 * self.action.degree

    @property
    def rank(self) -> int:
        return self.action.degree // 2 + 1

    def __contains__(self, g: Ints) -> bool:
        steps = np.diff(g) % len(g)
        return bool((steps == 1).all() or (steps == len(g) - 1).all())

    def random(self, rng: np.random.Generator) -> Ints:
        n = self.action.degree
        return (int(rng.integers(n)) + int(rng.choice([-1, 1])) * np.arange(n)) % n

    def orbitals_at(self, rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
        n = self.action.degree
        distances = np.minimum((rows - columns) % n, (columns - rows) % n)
        return distances, np.where(2 * distances % n, 2 * n, n)


@dataclass(frozen=True, eq=False)
class Product(Structure):
    """Independent factors, each on its own points. All other points are fixed."""

    factors: tuple[tuple[Ints, Structure], ...] = ()

    @cached_property
    def order(self) -> int:
        orders, digits = Counter[int](), 0.0
        for _, factor in self.factors:
            orders[factor.order] += 1
            require_digits(
                digits := digits + math.log10(factor.order)
            )  # before more large factors are computed
        return power_product(orders)

    @cached_property
    def rank(self) -> int:
        # Across factors, a pair of orbits is one orbital.
        within = sum(factor.rank - factor.action.orbit_count**2 for _, factor in self.factors)
        return self.action.orbit_count**2 + within

    @cached_property
    def _places(self) -> tuple[Ints, Ints]:
        """Each point's factor (-1 for none), and its name there."""
        owner, name = np.full((2, self.action.degree), -1)
        for index, (points, _) in enumerate(self.factors):
            owner[points], name[points] = index, np.arange(len(points))
        return owner, name

    def __contains__(self, g: Ints) -> bool:
        owner, name = self._places
        moved = np.flatnonzero(g != np.arange(len(g)))
        if (owner[moved] < 0).any() or (owner[moved] != owner[g[moved]]).any():
            return False
        touched = (self.factors[index] for index in np.unique(owner[moved]))
        return all(name[g[points]] in factor for points, factor in touched)

    def random(self, rng: np.random.Generator) -> Ints:
        g = np.arange(self.action.degree)
        for points, factor in self.factors:
            g[points] = points[factor.random(rng)]
        return g

    def orbitals_at(self, rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
        (owner, name), (numbers, sizes) = self._places, _orbit_pairs(self.action, rows, columns)
        _, *by_factor = cells(np.where(owner[rows] == owner[columns], owner[rows] + 1, 0))
        used = self.action.degree**2
        for (_, factor), inside in zip(self.factors, by_factor, strict=False):
            if len(inside):
                local, sizes[inside] = factor.orbitals_at(name[rows[inside]], name[columns[inside]])
                numbers[inside] = used + np.unique(local, return_inverse=True)[1]
                used += len(inside)
        return numbers, sizes


@dataclass(frozen=True, eq=False)
class Followers(Generic):
    """The action on the points `leaders` decides where all the others go.

    Column j of `views` holds the orbitals that join each leader to the j-th other point. No two columns
    are equal, so a permutation of the leaders that keeps orbitals has only one way to move the rest.
    """

    leaders: Ints = field(kw_only=True)
    views: Ints = field(kw_only=True)
    inner: Structure = field(kw_only=True)

    @property
    def order(self) -> int:
        return self.inner.order

    def _extended(self, on_leaders: Ints) -> Ints:
        others = np.delete(np.arange(self.action.degree), self.leaders)
        g = np.empty(self.action.degree, dtype=np.intp)
        g[self.leaders] = self.leaders[on_leaders]
        g[others[np.lexsort(self.views)]] = others[np.lexsort(self.views[on_leaders])]
        return g

    def __contains__(self, g: Ints) -> bool:
        if not np.array_equal(np.sort(g[self.leaders]), self.leaders):
            return False
        on_leaders = np.searchsorted(self.leaders, g[self.leaders])
        return on_leaders in self.inner and np.array_equal(g, self._extended(on_leaders))

    def random(self, rng: np.random.Generator) -> Ints:
        return self._extended(self.inner.random(rng))


@dataclass(frozen=True, eq=False)
class Wreath(Structure):
    """A copy of `base` on each run of consecutive points, while `top` moves the runs."""

    base: Structure
    top: Structure

    @cached_property
    def order(self) -> int:
        return power_product({self.base.order: self.top.action.degree}) * self.top.order

    @cached_property
    def rank(self) -> int:
        runs = self.top.action.orbit_count
        return runs * self.base.rank + (self.top.rank - runs) * self.base.action.orbit_count**2

    def __contains__(self, g: Ints) -> bool:
        runs, within = np.divmod(g.reshape(self.top.action.degree, -1), self.base.action.degree)
        keeps_runs = bool((runs == runs[:, :1]).all())
        return keeps_runs and runs[:, 0] in self.top and all(row in self.base for row in within)

    def random(self, rng: np.random.Generator) -> Ints:
        size = self.base.action.degree
        return np.concatenate([run * size + self.base.random(rng) for run in self.top.random(rng).tolist()])

    def orbitals_at(self, rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
        runs, places = np.divmod([rows, columns], self.base.action.degree)
        numbers, sizes = self.top.orbitals_at(*runs)
        within = np.where(
            runs[0] == runs[1], self.base.orbitals_at(*places), _orbit_pairs(self.base.action, *places)
        )
        return np.unique([numbers, within[0]], axis=1, return_inverse=True)[1].ravel(), sizes * within[1]


def power_product(powers: dict[int, int]) -> int:
    require_digits(sum(exponent * math.log10(base) for base, exponent in powers.items()))
    return math.prod(base**exponent for base, exponent in powers.items())


def _orbit_pairs(action: Action, rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
    """The orbitals if the two points of a pair move independently."""
    orbit = action.orbit_labels.astype(np.intp)
    sizes = np.bincount(orbit)[orbit]
    return orbit[rows] * action.degree + orbit[columns], sizes[rows] * sizes[columns]
