"""What is known about a group beyond its generators.

Each kind of structure answers the same questions exactly: order, rank, membership, a uniform element
and the orbital of a pair. Only `Generic` and its subclasses need arrays that are quadratic in the number of points.
"""

import math
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.checks import require_digits
from symtheory._core.types import Ints
from symtheory.groups.permutations.action import Action, cells, numbered
from symtheory.groups.permutations.orbitals import orbitals
from symtheory.groups.permutations.structures.schreier_sims import Chain


@dataclass(frozen=True, eq=False)
class Structure(ABC):
    action: Action

    @property
    @abstractmethod
    def order(self) -> int: ...

    @cached_property
    def rank(self) -> int:
        """The number of orbitals: orbits on ordered pairs of points."""
        return self._weighted_rank(np.ones(self.action.degree, dtype=np.intp))

    def weighted_rank(self, weights: Ints) -> int:
        """Return Σ weights[i] weights[j], over one pair (i, j) of each orbital. Weights are constant on each orbit.

        It is the rank after point i is replaced by `weights[i]` points that move with it.
        """
        if (weights == weights[0]).all():
            return int(weights[0]) ** 2 * self.rank
        return self._weighted_rank(weights)

    @abstractmethod
    def _weighted_rank(self, weights: Ints) -> int: ...

    @abstractmethod
    def __contains__(self, g: Ints) -> bool: ...

    @abstractmethod
    def random(self, rng: np.random.Generator) -> Ints: ...

    @abstractmethod
    def orbitals_at(self, rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
        """For some pairs of points: numbers that are equal just within an orbital, and the orbitals' sizes."""


@dataclass(frozen=True, eq=False)
class Generic(Structure):
    """A group of which nothing is known, except perhaps the order."""

    known_order: int | None = None

    @cached_property
    def chain(self) -> Chain:
        return Chain(self.action.dense(), self.known_order)

    @property
    def order(self) -> int:
        return self.known_order or self.chain.order

    def _weighted_rank(self, weights: Ints) -> int:
        roots = self.action.orbit_roots
        labels = orbitals(self.action, self.action)[roots]
        # The orbitals are numbered in order of first appearance, which is always in the row of a root.
        reached = np.maximum.accumulate(labels.ravel())
        is_first = (np.diff(reached, prepend=-1) > 0).reshape(labels.shape)
        return int(weights[roots] @ np.where(is_first, weights, 0).sum(axis=1))

    def __contains__(self, g: Ints) -> bool:
        return g in self.chain

    def random(self, rng: np.random.Generator) -> Ints:
        return self.chain.random(rng)

    def orbitals_at(self, rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
        labels = orbitals(self.action, self.action)
        numbers = labels[rows, columns].astype(np.intp)
        in_one_row = np.bincount(labels[self.action.orbit_roots].ravel())
        return numbers, in_one_row[numbers] * self.action.orbit_sizes[rows]


@dataclass(frozen=True, eq=False)
class Product(Structure):
    """Independent factors, each on its own points. All other points are fixed."""

    factors: tuple[tuple[Ints, Structure], ...] = ()

    @cached_property
    def order(self) -> int:
        orders, digits = Counter[int](), 0.0
        for _, factor in self.factors:
            orders[factor.order] += 1
            digits += math.log10(factor.order)
            require_digits(digits)  # before more large factors are computed
        return power_product(orders)

    def _weighted_rank(self, weights: Ints) -> int:
        # Across factors, a pair of orbits is one orbital.
        within = sum(_beyond_orbit_pairs(factor, weights[points]) for points, factor in self.factors)
        return _orbit_pair_weight(self.action, weights) + within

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
        owner, name = self._places
        numbers, sizes = _orbit_pairs(self.action, rows, columns)
        _, *by_factor = cells(np.where(owner[rows] == owner[columns], owner[rows] + 1, 0))
        used = self.action.degree**2
        for (_, factor), inside in zip(self.factors, by_factor, strict=False):
            if len(inside):
                local, sizes[inside] = factor.orbitals_at(name[rows[inside]], name[columns[inside]])
                numbers[inside] = used + numbered(local)
                used += len(inside)
        return numbers, sizes


@dataclass(frozen=True, eq=False)
class Faithful(Generic):
    """A group whose action on the points `kept`, the `constituent`, determines where all the others go.

    Column j of `links` holds the orbitals that join each kept point to the j-th other point. No two columns
    are equal, so a permutation of the kept points that keeps orbitals has only one way to move the rest.
    """

    kept: Ints = field(kw_only=True)
    links: Ints = field(kw_only=True)
    constituent: Structure = field(kw_only=True)

    @property
    def order(self) -> int:
        return self.constituent.order

    def _extended(self, on_kept: Ints) -> Ints:
        others = np.delete(np.arange(self.action.degree), self.kept)
        g = np.empty(self.action.degree, dtype=np.intp)
        g[self.kept] = self.kept[on_kept]
        g[others[np.lexsort(self.links)]] = others[np.lexsort(self.links[on_kept])]
        return g

    def __contains__(self, g: Ints) -> bool:
        if not np.array_equal(np.sort(g[self.kept]), self.kept):
            return False
        on_kept = np.searchsorted(self.kept, g[self.kept])
        return on_kept in self.constituent and np.array_equal(g, self._extended(on_kept))

    def random(self, rng: np.random.Generator) -> Ints:
        return self._extended(self.constituent.random(rng))


@dataclass(frozen=True, eq=False)
class Wreath(Structure):
    """A copy of `base` on each run of consecutive points, while `top` moves the runs."""

    base: Structure
    top: Structure

    @cached_property
    def order(self) -> int:
        return power_product({self.base.order: self.top.action.degree}) * self.top.order

    def _weighted_rank(self, weights: Ints) -> int:
        by_run = weights.reshape(self.top.action.degree, -1)
        within = sum(_beyond_orbit_pairs(self.base, run) for run in by_run[self.top.action.orbit_roots])
        return self.top.weighted_rank(by_run[:, self.base.action.orbit_roots].sum(axis=1)) + within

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
        return numbered(within[0], numbered(numbers)), sizes * within[1]


def power_product(powers: dict[int, int]) -> int:
    require_digits(sum(exponent * math.log10(base) for base, exponent in powers.items()))
    return math.prod(base**exponent for base, exponent in powers.items())


def _orbit_pair_weight(action: Action, weights: Ints) -> int:
    """The weighted rank if the two points of a pair moved independently."""
    return int(weights[action.orbit_roots].sum()) ** 2


def _beyond_orbit_pairs(structure: Structure, weights: Ints) -> int:
    return structure.weighted_rank(weights) - _orbit_pair_weight(structure.action, weights)


def _orbit_pairs(action: Action, rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
    """The orbitals if the two points of a pair moved independently."""
    orbit, sizes = action.orbit_labels.astype(np.intp), action.orbit_sizes
    return orbit[rows] * action.degree + orbit[columns], sizes[rows] * sizes[columns]
