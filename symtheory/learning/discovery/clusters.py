"""Clusters from data: split them, merge them and move single nodes, while the tied fit's error falls."""

import math
from collections.abc import Iterable, Iterator
from operator import attrgetter

import numpy as np
from scipy.linalg import eigh

from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Ints, Mask
from symtheory.groups.permutations.action import cells
from symtheory.groups.permutations.partition import young_rank
from symtheory.learning.discovery.cluster_fit import ClusterFit, NodeRows
from symtheory.learning.discovery.node_data import NodeData

MAX_CLUSTERS = 40

_TRIED = 2  # of the most promising splits of each kind, and of the merges, this many are fitted
_MOST_SWEEPS = 20
_ERROR = attrgetter("error")


class Clusterings:
    """The best partition that was found for each number of clusters. `hints` are further starts."""

    def __init__(self, data: NodeData, hints: Iterable[Ints]) -> None:
        self._data, series = data, NodeRows.of(data)
        # The regression on the clusters' means needs rows to spare.
        most = min(MAX_CLUSTERS, data.size - 1, len(data.X) // (2 * data.channels[0]))
        self._fits = {1: ClusterFit(series, np.zeros(data.size, dtype=np.intp))}
        for labels in hints:
            if labels.max() < most:
                self._keep([ClusterFit(series, labels)])
        for count in range(1, most):
            self._keep(_splits(self._fits[count]))
        # An early split may cut through a true cluster, whose pieces a later merge can join again.
        for count in range(most, 2, -1):
            self._keep(_merges(self._fits[count]))

    def _keep(self, starts: Iterable[ClusterFit]) -> None:
        fit = _settled(min(starts, key=_ERROR))
        self._fits[fit.count] = min(self._fits.get(fit.count, fit), fit, key=_ERROR)

    def at(self, count: int) -> Ints | None:
        return self._fits[count].labels if count in self._fits else None

    def best(self) -> Ints:
        """Return the partition of least description length, including that of each node's label."""
        data = self._data

        def length(fit: ClusterFit) -> float:
            if data.is_invariant:
                error, rank = fit.error / data.size, fit.count
            else:
                error, rank = fit.error, young_rank(fit.sizes)
            labelling = -2 * float(fit.sizes @ np.log(fit.sizes / data.size))
            return data.description_length(error, rank * math.prod(data.channels)) + labelling

        return min(self._fits.values(), key=length).labels


def _settled(fit: ClusterFit) -> ClusterFit:
    for _ in range(_MOST_SWEEPS):
        target = fit.error - ROUNDING * fit.series.total
        better = next((moved for moved in _moves(fit) if moved.error < target), None)
        if better is None:
            break
        fit = better
    return fit


def _moves(fit: ClusterFit) -> Iterator[ClusterFit]:
    """Yield fits with every node moved that would gain, and then, as moves interact, with only the best few."""
    for costs in (fit.output_costs + fit.input_costs, fit.output_costs):
        least = costs.min(axis=1)
        movers = np.argsort(least)[: np.count_nonzero(least < 0)]
        while len(movers):
            labels = fit.labels.copy()
            labels[movers] = costs[movers].argmin(axis=1)
            if np.bincount(labels, minlength=fit.count).all():
                yield ClusterFit(fit.series, labels)
            movers = movers[: (len(movers) + 1) // 3]


def _splits(fit: ClusterFit) -> Iterator[ClusterFit]:
    """Propose splits along the first principal axis of the nodes' whitened gradients, and of their residuals.

    The residuals also show subclusters that differ only in weights which the present model lacks.
    """
    clusters = [members for members in cells(fit.labels) if len(members) > 1]
    for features in (fit.misfits(), fit.residuals.reshape(len(fit.labels), -1)):
        halves = [(*_halved(features[members]), members) for members in clusters]
        for _, is_leaving, members in sorted(halves, key=lambda half: -half[0])[:_TRIED]:
            labels = fit.labels.copy()
            labels[members[is_leaving]] = fit.count
            yield ClusterFit(fit.series, labels)


def _halved(points: Floats) -> tuple[float, Mask]:
    """Cut across the first principal axis. Return the sum of squares that the best cut explains, and one side."""
    count, points = len(points), points - points.mean(axis=0)
    is_wide = count <= points.shape[1]
    gram = points @ points.T if is_wide else points.T @ points
    value, vector = eigh(gram, subset_by_index=[len(gram) - 1] * 2, check_finite=False)
    scores = vector[:, 0] * math.sqrt(abs(value[0])) if is_wide else points @ vector[:, 0]
    order, below = np.argsort(scores), np.arange(1, count)
    gains = np.cumsum(scores[order])[:-1] ** 2 * count / (below * (count - below))
    return float(gains.max()), np.argsort(order) > gains.argmax()


def _merges(fit: ClusterFit) -> Iterator[ClusterFit]:
    costs = np.zeros((fit.count, fit.count))
    np.add.at(costs, fit.labels, fit.output_costs + fit.input_costs)
    # Ward's rule: the two meet at their weighted mean, and neither has to go the whole way.
    costs *= fit.sizes / (fit.sizes[:, None] + fit.sizes)
    first, second = np.triu_indices(fit.count, 1)
    for pair in np.argsort((costs + costs.T)[first, second])[:_TRIED]:
        merged = np.where(fit.labels == second[pair], first[pair], fit.labels)
        yield ClusterFit(fit.series, np.unique(merged, return_inverse=True)[1])
