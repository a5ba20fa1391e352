"""Structures of groups that shift a ring or a torus."""

from dataclasses import dataclass

import numpy as np

from symtheory._core.types import Ints
from symtheory.groups.permutations.action import Action, power
from symtheory.groups.permutations.structures.structure import Structure


@dataclass(frozen=True, eq=False)
class Shifts(Structure):
    """A transitive abelian group. It has one element for each point, and is its own centraliser."""

    @property
    def order(self) -> int:
        return self.action.degree

    def _weighted_rank(self, weights: Ints) -> int:
        return int(weights[0]) ** 2 * self.action.degree

    def __contains__(self, g: Ints) -> bool:
        return all(np.array_equal(g[s], s[g]) for s in self.action.dense())

    def random(self, rng: np.random.Generator) -> Ints:
        g: Ints = np.arange(self.action.degree)
        for generator in self.action.dense():
            g = power(generator, int(rng.integers(self.order)))[g]
        return g

    def orbitals_at(self, rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
        """Shift each pair until its row is 0, with one generator at a time."""
        degree, moves = self.action.degree, self.action.moves
        for last in reversed(range(len(moves))):
            cosets = Action(degree, moves[:last]).orbit_labels
            shift = moves[last].dense(degree)
            steps = _steps_home(shift, cosets)[cosets[rows]]
            while steps.any():  # by repeated squaring
                steps, is_odd = np.divmod(steps, 2)
                rows = np.where(is_odd, shift[rows], rows)
                columns = np.where(is_odd, shift[columns], columns)
                shift = shift[shift]
        return columns, np.full(len(rows), degree)


@dataclass(frozen=True, eq=False)
class Ring(Structure):
    """The maps i → a ± i modulo the number of points, which is three or more."""

    @property
    def order(self) -> int:
        return 2 * self.action.degree

    def _weighted_rank(self, weights: Ints) -> int:
        return int(weights[0]) ** 2 * (self.action.degree // 2 + 1)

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


def _steps_home(shift: Ints, cosets: Ints) -> Ints:
    """How many shifts take each coset to that of point 0."""
    trail, successor, coset = [0], shift.tolist(), cosets.tolist()
    while coset[successor[trail[-1]]] != 0:
        trail.append(successor[trail[-1]])
    steps = np.zeros(len(shift), dtype=np.intp)
    steps[cosets[trail]] = -np.arange(len(trail)) % len(trail)
    return steps
