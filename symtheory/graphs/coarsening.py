"""Coarsening: make a graph symmetric by averaging it over clusters."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from symtheory._core.checks import one_of, require_entries, whole_number
from symtheory._core.types import Floats, Ints, Seed
from symtheory.graphs.cuts import CutNorm
from symtheory.graphs.graph import Graph, as_graph
from symtheory.graphs.graphons import Graphon, cut_norm, dense_adjacency
from symtheory.graphs.partitions import Partitioner, block_means
from symtheory.graphs.symmetries import automorphisms
from symtheory.groups import Group, young
from symtheory.groups.permutations.action import Action, cells
from symtheory.groups.permutations.clusters import Clusters
from symtheory.groups.permutations.labels import cluster_numbers


@dataclass(frozen=True, eq=False, repr=False)
class Coarsening:
    """A graph with a partition of its nodes; the clusters are numbered in order of first appearance."""

    graph: Graph
    labels: Ints
    tolerance: float | None = None

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels)

    @property
    def clusters(self) -> list[list[str]]:
        """The names of the nodes in each cluster."""
        return [[self.graph.nodes[node] for node in cell] for cell in cells(self.labels)]

    @cached_property
    def coarse(self) -> Floats:
        """The coarse graph: the mean weight between each pair of clusters."""
        require_entries(len(self.sizes) ** 2, "the coarse graph", "use fewer clusters")
        return block_means(self.graph.adjacency, self.labels)

    @property
    def graphon(self) -> Graphon:
        return Graphon(self.coarse, self.sizes)

    @property
    def blow_up(self) -> Floats:
        """Ā: the N x N matrix that is constant on each block, the diagonal included."""
        require_entries(self.graph.size**2, "the blow-up", "use coarse and labels instead")
        return np.asarray(self.coarse[np.ix_(self.labels, self.labels)])

    @property
    def difference(self) -> Floats:
        """A − Ā."""
        return dense_adjacency(self.graph) - self.blow_up

    @cached_property
    def error(self) -> CutNorm:
        """The coarsening error ‖A − Ā‖□, which bounds the cut distance from above."""
        return cut_norm(self.difference)

    @cached_property
    def cluster_group(self) -> Group:
        """All permutations within each cluster."""
        return young(self.labels)

    @cached_property
    def group(self) -> Group:
        """The induced group: `cluster_group`, extended by the coarse graph's automorphisms that keep sizes."""
        tolerance = self.tolerance
        if tolerance is None:  # equal means may be sums of the same weights in another order
            tolerance = 1e-13 * np.abs(self.coarse).max()
        top = automorphisms(self.coarse, tolerance=tolerance, colours=self.sizes)
        members = cells(self.labels)
        swaps = (move.lifted(members) for move in top.action.moves)
        action = Action(self.graph.size, (*self.cluster_group.action.moves, *swaps))
        return Group.trusted(Clusters(action, self.labels, top.structure))

    @property
    def spectral_bound(self) -> float:
        """2 ‖A − Ā‖₂ / N. For f(x) = A x / N and g in `group`, ‖f(gx) − g f(x)‖ is at most this times ‖x‖."""
        return 2 * float(np.linalg.norm(self.difference, 2)) / self.graph.size + self._slack

    @property
    def cut_bound(self) -> float:
        """2 √(8 w ‖A − Ā‖□), where w is the range of A's entries: a bound on `spectral_bound`."""
        return 2 * math.sqrt(8 * np.ptp(dense_adjacency(self.graph)) * self.error.upper) + self._slack

    @property
    def _slack(self) -> float:
        """Under a tolerance the group moves the blow-up's entries by up to twice as much."""
        return 2 * (self.tolerance or 0.0)

    def __repr__(self) -> str:
        return f"<Coarsening of {self.graph.size:,} nodes into {len(self.sizes):,} clusters>"


def coarsen(
    graph: Any,
    clusters: int | Iterable[Hashable],
    *,
    method: str = "refined",
    tolerance: float | None = None,
    rng: Seed = 0,
) -> Coarsening:
    """Average a graph over clusters, given as one label for each node or as a number to find.

    The "spectral" method runs k-means on the normalised graph's eigenvectors. "refined" goes on to move
    nodes so as to lower the coarsening error. Mean weights within `tolerance` count as equal in `group`.

    >>> square = [[0, 1, 0, 1], [1, 0, 1, 0], [0, 1, 0, 1], [1, 0, 1, 0]]
    >>> c = coarsen(square, 2)
    >>> c.labels.tolist(), c.error.upper, c.cluster_group.order, c.group.order
    ([0, 1, 0, 1], 0.0, 4, 8)
    """
    graph = as_graph(graph)
    if not isinstance(clusters, Iterable):
        return hierarchy(graph, [clusters], method=method, tolerance=tolerance, rng=rng)[0]
    labels = cluster_numbers(list(clusters))
    if len(labels) != graph.size:
        raise ValueError(f"clusters has {len(labels)} labels for {graph.size} nodes; give one for each node.")
    return Coarsening(graph, labels, tolerance)


def hierarchy(
    graph: Any,
    counts: Iterable[int] | None = None,
    *,
    method: str = "refined",
    tolerance: float | None = None,
    rng: Seed = 0,
) -> list[Coarsening]:
    """Nested coarsenings, the coarsest first, by default into 1, 2, 4, ... and N clusters.

    Each splits the clusters of the one before, so their `cluster_group`s form a chain from S_N down.
    """
    graph = as_graph(graph)
    one_of(method, "method", ("refined", "spectral"))
    if counts is None:
        counts = [*(2**power for power in range(min(7, graph.size.bit_length() - 1))), graph.size]
    wanted = sorted({whole_number(count, "the number of clusters") for count in counts})
    if wanted and wanted[-1] > graph.size:
        raise ValueError(
            f"{graph.size} nodes cannot fill {wanted[-1]} clusters; ask for at most {graph.size}."
        )
    partitioner = Partitioner(graph.adjacency, dense_adjacency(graph), np.random.default_rng(rng))
    labels: Ints = np.zeros(graph.size, dtype=np.intp)
    levels = []
    for count in wanted:
        if count == graph.size:
            labels = np.arange(count)
        elif count > 1:
            labels = getattr(partitioner, method)(count, labels)
        levels.append(Coarsening(graph, labels, tolerance))
    return levels
