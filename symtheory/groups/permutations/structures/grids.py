"""Find the grid that a group shifts, however its points are numbered: a ring, a torus, a prism or the like."""

from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from symtheory._core.checks import MAX_ENTRIES
from symtheory._core.types import Ints
from symtheory.groups.permutations.action import Action, inverse, power
from symtheory.groups.permutations.structures.schreier_sims import scrambled

_ELEMENTS_TRIED = 300  # one in 48 of a cubic lattice's symmetries is a shift
_POWERS = 1, 2, 3  # such a power of another symmetry is often one


@dataclass(frozen=True, eq=False)
class Grid:
    """The group is all cyclic shifts of the array `points`, and linear maps of its indices, such as mirrors.

    Each of the `maps` that generate those has the image of a step along each axis as a column.
    """

    points: Ints
    maps: list[Ints]

    def orbits(self, *, of_waves: bool = False) -> Ints:
        """Label the orbits of the linear maps on the flat indices, taken as steps or as frequencies."""
        sides = np.array(self.points.shape)
        indices = np.indices(self.points.shape).reshape(len(sides), -1)
        maps = [M.T * sides[:, None] // sides for M in self.maps] if of_waves else self.maps
        images = (np.ravel_multi_index(tuple(M @ indices), self.points.shape, mode="wrap") for M in maps)
        return Action.of(self.points.size, images).orbit_labels


def grid_of(action: Action) -> Grid | None:
    """Return the grid, if a search finds shifts that the group normalises. They may exist and not be found."""
    if action.orbit_count > 1 or not 1 < action.degree <= MAX_ENTRIES // max(1, len(action.moves)):
        return None
    generators = action.dense()
    if not (shifts := _shifts(generators)):
        return None
    points = _shifted_points(shifts)
    places, steps = inverse(points.ravel()), np.array(points.strides) // points.itemsize
    maps = []
    for g in generators:
        images = np.array(np.unravel_index(places[g[points.flat[[0, *steps]]]], points.shape))
        maps.append((images[:, 1:] - images[:, :1]) % np.array(points.shape)[:, None])
    return Grid(points, maps)


def _shifts(generators: Ints) -> list[Ints]:
    """Collect elements that commute with each other and with all their conjugates, until they reach every point.

    They then generate a group that is its own centraliser, so it holds those conjugates and is normal.
    """
    degree, shifts, known = generators.shape[1], list[Ints](), list[Ints]()
    inverses, orbit = list(map(inverse, generators)), Action(degree, ()).orbit_labels
    for g in islice(chain(generators, scrambled(generators)), min(_ELEMENTS_TRIED, degree)):
        for t in (power(g, exponent) for exponent in _POWERS):
            if orbit[t[0]] == 0 or (t == np.arange(degree)).any() or not _commutes(t, known):
                continue
            conjugates = [h[t[undo]] for h, undo in zip(generators, inverses, strict=True)]
            if all(_commutes(s, conjugates) for s in (t, *shifts)):
                shifts.append(t)
                known += [t, *conjugates]
                if not (orbit := Action.of(degree, shifts).orbit_labels).any():
                    return shifts
    return []


def _commutes(g: Ints, others: list[Ints]) -> bool:
    return all(g[h[0]] == h[g[0]] and np.array_equal(g[h], h[g]) for h in others)


def _shifted_points(shifts: list[Ints]) -> Ints:
    """Reach all points from point 0 with one shift after another, and then untwist the axes that those give."""
    reached, places, relations = np.array(0), np.full(len(shifts[0]), -1), list[list[int]]()
    places[0] = 0
    for g in shifts:
        layers = [reached]
        while places[(layer := g[layers[-1]]).flat[0]] < 0:
            layers.append(layer)
        # So many steps of g lead back to a point that the earlier shifts reach.
        back = np.unravel_index(places[layer.flat[0]], reached.shape)
        relations = [*([*row, 0] for row in relations), [*(-int(i) for i in back), len(layers)]]
        reached = np.stack(layers, axis=-1)
        places[reached.ravel()] = np.arange(reached.size)
    sides, change = _diagonalised(relations)
    coordinates = (change % sides).astype(np.intp).T @ np.indices(reached.shape).reshape(len(sides), -1)
    places = np.ravel_multi_index(tuple(coordinates), tuple(sides), mode="wrap")
    return np.reshape(reached.ravel()[inverse(places)], tuple(sides[sides > 1]))


def _diagonalised(relations: list[list[int]]) -> tuple[Ints, Ints]:
    """Return the diagonal of U R V, and V, for some U and V that are invertible over the whole numbers."""
    size = len(relations)
    M = np.array([*relations, *np.eye(size, dtype=int).tolist()], dtype=object)
    for i in range(size):
        while M[i, i + 1 :].any() or M[i + 1 : size, i].any():
            row, column = min(np.argwhere(M[i:size, i:]) + i, key=lambda place: abs(M[*place]))
            M[[i, row]] = M[[row, i]]
            M[:, [i, column]] = M[:, [column, i]]
            M[i + 1 : size] -= np.outer(M[i + 1 : size, i] // M[i, i], M[i])
            M[:, i + 1 :] -= np.outer(M[:, i], M[i, i + 1 :] // M[i, i])
    return abs(M.diagonal()), M[size:]
