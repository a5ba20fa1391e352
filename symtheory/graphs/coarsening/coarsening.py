"""Coarsening: make a graph symmetric by averaging it over clusters."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.checks import one_of, require_entries, whole_number
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Ints, Seed
from symtheory.graphs.automorphisms.automorphism_group import automorphisms
from symtheory.graphs.automorphisms.connected import canonical_order
from symtheory.graphs.coarsening.clustering import Partitioner, block_means
from symtheory.graphs.graph import Graph, as_graph
from symtheory.graphs.graphons.cuts import CutNorm
from symtheory.graphs.graphons.graphon import Graphon, cut_norm, dense_adjacency
from symtheory.groups import Group, young
from symtheory.groups.permutations.action import Action, cells, inverse, read_only
from symtheory.groups.permutations.families import with_names
from symtheory.groups.permutations.partition import Clustering, as_partition, cluster_numbers
from symtheory.groups.permutations.permutation_group import action_of, group_of, structure_of
from symtheory.groups.permutations.structures.shuffles import Clusters


@dataclass(frozen=True, eq=False, repr=False)
class Coarsening:
    """A graph with a partition of its nodes; the clusters are numbered in order of first appearance.

    `graph` is the given graph's `closeness()`: distances have become weights that grow with nearness.
    """

    graph: Graph
    labels: Ints
    tolerance: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", read_only(np.array(self.labels)))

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
        adjacency = self.graph.adjacency
        means = block_means(adjacency, self.labels)
        if (adjacency.data < 0).any():  # weights that cancel leave a trace of rounding
            means[np.abs(means) <= ROUNDING * block_means(abs(adjacency), self.labels)] = 0
        return read_only(means)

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
        # The search for a large cut is a heuristic, so it works on nodes in their canonical order.
        difference, order = self.difference, canonical_order(self.graph)
        norm = cut_norm(difference[np.ix_(order, order)])
        rows, columns = (tuple(sorted(order[list(side)].tolist())) for side in (norm.rows, norm.columns))
        return CutNorm(norm.lower, norm.upper, rows, columns)

    @cached_property
    def cluster_group(self) -> Group:
        """All permutations within each cluster."""
        return with_names(young(self.labels), self.graph.nodes)

    @cached_property
    def group(self) -> Group:
        """The induced group: `cluster_group`, extended by the coarse graph's automorphisms that keep sizes."""
        top = automorphisms(self.coarse, tolerance=self.tolerance, colours=self.sizes)
        members = cells(self.labels)
        swaps = (move.lifted(members) for move in action_of(top).moves)
        action = Action(self.graph.size, (*action_of(self.cluster_group).moves, *swaps))
        return with_names(group_of(Clusters(action, self.labels, structure_of(top))), self.graph.nodes)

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
        """What a tolerance adds to the bounds: the group may move the blow-up's entries by twice as much."""
        return 2 * (self.tolerance or 0.0)

    def __repr__(self) -> str:
        return f"<Coarsening of {self.graph.size:,} nodes into {len(self.sizes):,} clusters>"


def coarsen(
    graph: Any,
    clusters: int | Clustering,
    *,
    method: str = "refined",
    tolerance: float | None = None,
    rng: Seed = 0,
) -> Coarsening:
    """Average a graph over clusters, given in any form that `young` takes, or as a number to find.

    The "spectral" method runs k-means on the normalised graph's eigenvectors. "refined" goes on to move
    nodes so as to lower the coarsening error. In `group`, mean weights count as equal if they differ by
    rounding, or by `tolerance` if one is given.

    >>> square = [[0, 1, 0, 1], [1, 0, 1, 0], [0, 1, 0, 1], [1, 0, 1, 0]]
    >>> c = coarsen(square, 2)
    >>> c.labels.tolist(), c.error.upper, c.cluster_group.order, c.group.order
    ([0, 1, 0, 1], 0.0, 4, 8)
    """
    if not isinstance(clusters, Iterable):
        return hierarchy(graph, [clusters], method=method, tolerance=tolerance, rng=rng)[0]
    graph = as_graph(graph).closeness()
    return Coarsening(graph, as_partition(clusters, graph.nodes).numbers, tolerance)


def hierarchy(
    graph: Any,
    counts: Iterable[int] | None = None,
    *,
    method: str = "refined",
    tolerance: float | None = None,
    rng: Seed = 0,
) -> list[Coarsening]:
    """Nested coarsenings, the coarsest first, by default into each power of two and into N clusters.

    Each splits the clusters of the one before, so their cluster groups form a chain from S_N down.
    Numbering the nodes in another way gives the same clusters, up to an automorphism of the graph.
    """
    graph = as_graph(graph).closeness()
    one_of(method, "method", ("refined", "spectral"))
    if counts is None:
        counts = [*(2**power for power in range(min(7, graph.size.bit_length() - 1))), graph.size]
    wanted = sorted({whole_number(count, "the number of clusters") for count in counts})
    if wanted and wanted[-1] > graph.size:
        raise ValueError(
            f"{graph.size} nodes cannot fill {wanted[-1]} clusters; ask for at most {graph.size}."
        )
    found = _nested_labels(graph, [count for count in wanted if 1 < count < graph.size], method, rng)
    ends = {1: np.zeros(graph.size, dtype=np.intp), graph.size: np.arange(graph.size)}
    return [Coarsening(graph, (found | ends)[count], tolerance) for count in wanted]


def _nested_labels(graph: Graph, counts: list[int], method: str, rng: Seed) -> dict[int, Ints]:
    if not counts:
        return {}
    require_entries(graph.size**2, f"finding clusters among {graph.size:,} nodes", "give the clusters")
    order = canonical_order(graph)
    adjacency = graph.adjacency[order][:, order]
    adjacency.sort_indices()  # so that sums round alike
    partitioner = Partitioner(adjacency, counts[-1], np.random.default_rng(rng))
    split = partitioner.refined if method == "refined" else partitioner.spectral
    labels: Ints = np.zeros(graph.size, dtype=np.intp)
    found = {}
    for count in counts:
        labels = split(count, labels)
        found[count] = cluster_numbers(labels[inverse(order)])
    return found
