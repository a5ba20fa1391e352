"""k-means within the clusters of a coarser partition, which no library's version can be held to."""

import numpy as np

from symtheory._core.types import Floats, Ints
from symtheory.groups.permutations.partition import membership

_STARTS = 4
_TRIALS = 4  # points drawn for each new centre, of which the best is kept
_SWEEPS = 50


def k_means(points: Floats, count: int, parents: Ints, rng: np.random.Generator) -> Ints:
    """Label exactly `count` clusters of distinct points, each within one of the clusters `parents`."""
    runs = (_lloyd(points, _seeded(points, count, parents, rng), parents) for _ in range(_STARTS))
    return min(runs, key=lambda labels: np.square(points - _centres(points, labels)[labels]).sum())


def _centres(points: Floats, labels: Ints) -> Floats:
    return np.asarray(membership(labels).T @ points / np.bincount(labels)[:, None])


def _distances(points: Floats, parents: Ints, centres: Floats, centre_parents: Ints) -> Floats:
    """Return the squared distances of points to centres, with infinity for a centre of another parent."""
    squares = np.einsum("ij,ij->i", points, points)[:, None] + np.square(centres).sum(axis=1)
    distances = np.maximum(squares - 2 * points @ centres.T, np.finfo(np.float64).tiny)
    return np.where(parents[:, None] == centre_parents, distances, np.inf)


def _seeded(points: Floats, count: int, parents: Ints, rng: np.random.Generator) -> Ints:
    """Greedy k-means++, from a random point of each parent: far points are the likeliest new centres."""
    shuffled = rng.permutation(len(points))
    seeds = shuffled[np.unique(parents[shuffled], return_index=True)[1]]
    labels, nearest = parents.copy(), np.square(points - points[seeds][parents]).sum(axis=1)
    for label in range(len(seeds), count):
        trials = rng.choice(len(points), _TRIALS, p=nearest / nearest.sum())
        distances = _distances(points, parents, points[trials], parents[trials])
        distances[trials, range(_TRIALS)] = 0
        best = distances[:, np.minimum(distances, nearest[:, None]).sum(axis=0).argmin()]
        labels[best < nearest] = label
        nearest = np.minimum(nearest, best)
    return labels


def _lloyd(points: Floats, labels: Ints, parents: Ints) -> Ints:
    """Move each point to the nearest centre, until none moves or a cluster would be left empty."""
    centre_parents = parents[np.unique(labels, return_index=True)[1]]
    for _ in range(_SWEEPS):
        moved = _distances(points, parents, _centres(points, labels), centre_parents).argmin(axis=1)
        if np.array_equal(moved, labels) or len(np.unique(moved)) < len(centre_parents):
            break
        labels = moved
    return labels
