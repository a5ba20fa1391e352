"""Find the grid that a group shifts, or the ring that it turns and mirrors, however the points are numbered."""

from dataclasses import dataclass

import numpy as np

from symtheory._core.types import Ints
from symtheory.groups.permutations.action import Action, inverse
from symtheory.groups.permutations.structures.recognition import ring_order


@dataclass(frozen=True, eq=False)
class Grid:
    """The group is all cyclic shifts of the array `points` and, if it `is_mirrored`, the reversal of its one axis."""

    points: Ints
    is_mirrored: bool


def grid_of(action: Action) -> Grid | None:
    if action.orbit_count > 1 or action.degree < 2:
        return None
    if all(len(move.support) in (0, action.degree) for move in action.moves) and action.is_abelian:
        return Grid(_shifted_points(action), is_mirrored=False)
    ring = ring_order(action)
    return None if ring is None else Grid(ring, is_mirrored=True)


def _shifted_points(action: Action) -> Ints:
    """Reach all points from point 0 with one generator after another, and then untwist the axes that those give."""
    reached, places, relations = np.array(0), np.full(action.degree, -1), list[list[int]]()
    places[0] = 0
    for g in action.dense():
        layers = [reached]
        while places[(layer := g[layers[-1]]).flat[0]] < 0:
            layers.append(layer)
        if layers[1:]:
            # So many steps of g lead back to a point that the earlier generators reach.
            back = np.unravel_index(places[layer.flat[0]], reached.shape)
            relations = [*([*row, 0] for row in relations), [*(-int(i) for i in back), len(layers)]]
            reached = np.stack(layers, axis=-1)
            places[reached.ravel()] = np.arange(reached.size)
    sides, change = _diagonalised(relations)
    coordinates = (change % sides).astype(np.intp).T @ np.indices(reached.shape).reshape(len(sides), -1)
    places = np.ravel_multi_index(tuple(coordinates), tuple(sides), mode="wrap")
    return np.squeeze(reached.ravel()[inverse(places)].reshape(tuple(sides)))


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
