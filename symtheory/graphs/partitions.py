"""Find clusters: spectral clustering, and a refinement that lowers the coarsening error."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import sparse

from symtheory._core.types import Floats, Ints, Sparse
from symtheory.graphs.cuts import good_cut
from symtheory.groups.permutations.labels import cluster_numbers

_SWEEPS = 30


def membership(labels: Ints) -> Sparse:
    return sparse.csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)))


def block_means(adjacency: Sparse, labels: Ints) -> Floats:
    members, sizes = membership(labels), np.bincount(labels)
    return np.asarray((members.T @ adjacency @ members).toarray() / np.outer(sizes, sizes))


class Partitioner:
    """Partitions of one graph. Each refines `parents`, the labels of a coarser partition."""

    def __init__(self, adjacency: Sparse, dense: Floats, rng: np.random.Generator) -> None:
        self._sparse, self._dense, self._rng = adjacency, dense, rng

    @cached_property
    def _community_vectors(self) -> Floats:
        """Eigenvectors of the normalised graph, leading ones first.

        A little weight between all pairs keeps stray nodes and small components from taking them over.
        """
        weights = np.abs(self._dense + self._dense.T)
        weights = weights + (0.1 * weights.mean() or 1.0)
        scale = weights.sum(axis=1) ** -0.5
        return np.linalg.eigh(scale[:, None] * weights * scale)[1][:, ::-1]

    @cached_property
    def _role_vectors(self) -> Floats:
        """Principal components of the nodes' rows and columns. They see hubs and two-sided graphs too."""
        values, vectors = np.linalg.eigh(self._dense @ self._dense.T + self._dense.T @ self._dense)
        return np.asarray((vectors * np.sqrt(np.maximum(values, 0) / (values[-1] or 1)))[:, ::-1])

    def spectral(self, count: int, parents: Ints) -> Ints:
        points = self._community_vectors[:, :count]
        return self._k_means(points / np.linalg.norm(points, axis=1, keepdims=True), count, parents)

    def refined(self, count: int, parents: Ints) -> Ints:
        """The best by the cut norm among the spectral partition and local optima of the squared error."""
        from_spectrum = self.spectral(count, parents)
        starts = [from_spectrum, self._k_means(self._role_vectors[:, :count], count, parents)]
        candidates = [labels for start in starts for labels in self._descent(start, parents)]
        return cluster_numbers(min(candidates, key=lambda labels: good_cut(self.residual(labels))))

    def residual(self, labels: Ints) -> Floats:
        return np.asarray(self._dense - block_means(self._sparse, labels)[np.ix_(labels, labels)])

    def _k_means(self, points: Floats, count: int, parents: Ints) -> Ints:
        from sklearn.cluster import KMeans

        # Far-apart parents never share a cluster, and the jitter lets equal points be split when they must.
        points = np.hstack(
            [
                points + 1e-3 * self._rng.standard_normal(points.shape) / len(points) ** 0.5,
                1e2 * membership(parents).toarray(),
            ]
        )
        labels = KMeans(count, n_init=4, random_state=int(self._rng.integers(2**31))).fit_predict(points)
        return cluster_numbers(labels * len(parents) + parents)

    def _descent(self, labels: Ints, parents: Ints) -> Iterator[Ints]:
        """The start, the first step and the end of moving nodes to the clusters whose means fit them best."""
        yield labels
        for sweep in range(_SWEEPS):
            if (better := self._improved(labels, parents)) is None:
                break
            labels = better
            if sweep == 0:
                yield labels
        yield labels

    def _improved(self, labels: Ints, parents: Ints) -> Ints | None:
        members, sizes, means = membership(labels), np.bincount(labels), block_means(self._sparse, labels)
        # ‖node's row and column − cluster's‖², less what does not depend on the cluster.
        fit = (self._sparse @ members) @ means.T + (self._sparse.T @ members) @ means
        costs = (means**2 + means.T**2) @ sizes - 2 * fit
        anchors = np.unique(labels, return_index=True)[1]
        costs[parents[:, None] != parents[anchors]] = np.inf
        gains = costs[np.arange(len(labels)), labels] - costs.min(axis=1)
        by_gain = np.argsort(-gains, kind="stable")
        # The member that fits best stays, so that no cluster empties.
        staying = by_gain[::-1][np.unique(labels[by_gain[::-1]], return_index=True)[1]]
        movers = by_gain[(gains[by_gain] > 0) & ~np.isin(by_gain, staying)]
        while len(movers):
            moved = labels.copy()
            moved[movers] = costs[movers].argmin(axis=1)
            if self._explained(moved) > self._explained(labels) * (1 + 1e-12):
                return moved
            movers = movers[: len(movers) // 2]  # the moves interfere with each other
        return None

    def _explained(self, labels: Ints) -> float:
        """‖Ā‖², which is ‖A‖² less the squared error."""
        sizes = np.bincount(labels)
        return float(sizes @ block_means(self._sparse, labels) ** 2 @ sizes)
