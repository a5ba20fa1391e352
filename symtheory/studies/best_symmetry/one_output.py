"""The groups worth comparing for one invariant output. Its risk depends only on a group's orbits."""

from collections.abc import Iterator

import numpy as np

from symtheory._core.types import Floats
from symtheory.groups import Group, young


def all_partitions(size: int) -> Iterator[Group]:
    """Yield the group of every partition of a few nodes."""
    partitions = [[0]]
    for _ in range(size - 1):
        partitions = [[*labels, label] for labels in partitions for label in range(max(labels) + 2)]
    return map(young, partitions)


def closest_partitions(weights: Floats) -> Iterator[Group]:
    """Yield, for each number of clusters, the partition that makes ‖Θ − QΘ‖² least for a vector Θ.

    Its clusters are runs of the sorted weights, so Fisher's dynamic programme (1958) finds it.
    """
    order, ends = np.argsort(weights), np.arange(len(weights) + 1)
    sums = np.append(0, np.cumsum(weights[order] - weights.mean()))
    lengths = ends - ends[:, None]
    # What one cluster from place i up to place j keeps of ‖Θ‖².
    kept = np.where(lengths > 0, (sums - sums[:, None]) ** 2 / np.maximum(lengths, 1), -np.inf)
    most, last_starts = np.where(ends == 0, 0.0, -np.inf), []
    for _ in weights:
        totals = most[:, None] + kept
        most = totals.max(axis=0)
        last_starts.append(totals.argmax(axis=0))
        labels, end = np.empty(len(weights), dtype=np.intp), len(weights)
        for label, starts in enumerate(reversed(last_starts)):
            labels[order[starts[end] : end]], end = label, starts[end]
        yield young(labels)
