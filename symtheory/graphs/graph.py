"""The graph, and conversion from the libraries' own kinds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.checks import is_instance, real_array, require_degree
from symtheory._core.types import Ints, Sparse


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """`adjacency[i, j]` is the total weight of the edges from node i to node j.

    Parallel edges add up, and a stored 0 is an edge of weight 0. Get one from `read_graph` or `as_graph`.
    """

    adjacency: Sparse
    nodes: tuple[str, ...]
    directed: bool
    source: str = ""
    """What it was read from, and how."""

    @staticmethod
    def from_edges(
        nodes: Sequence[object], sources: Any, targets: Any, weights: Any = None, *, directed: bool
    ) -> Graph:
        """Edge i joins the nodes at the positions `sources[i]` and `targets[i]`."""
        rows, columns = np.asarray(sources, dtype=np.intp), np.asarray(targets, dtype=np.intp)
        values = np.ones(len(rows)) if weights is None else real_array(weights, "the edge weights")
        if not directed:
            between = rows != columns
            rows, columns = np.concatenate([rows, columns[between]]), np.concatenate([columns, rows[between]])
            values = np.concatenate([values, values[between]])
        # Sorted by weight too, so that equal sets of parallel edges round to equal sums.
        keys = rows * len(names := node_names(nodes)) + columns
        order = np.argsort(keys) if weights is None else np.lexsort((values, keys))
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        totals, first = np.add.reduceat(values[order], starts), order[starts]
        return Graph(
            sparse.csr_array((totals, (rows[first], columns[first])), shape=(len(names),) * 2),
            names,
            directed,
        )

    @property
    def size(self) -> int:
        return len(self.nodes)

    @property
    def loop_count(self) -> int:
        rows, columns = self.ends
        return int(np.count_nonzero(rows == columns))

    @property
    def edge_count(self) -> int:
        """Pairs of nodes that are joined, loops included."""
        return int(self.adjacency.nnz if self.directed else (self.adjacency.nnz + self.loop_count) // 2)

    @property
    def weighted(self) -> bool:
        """Whether some edges weigh more than others."""
        return len(np.unique(self.adjacency.data)) > 1

    @property
    def ends(self) -> tuple[Ints, Ints]:
        """The row and the column of each entry of `adjacency.data`."""
        rows = np.repeat(np.arange(self.size), np.diff(self.adjacency.indptr))
        return rows, self.adjacency.indices.astype(np.intp)

    def unweighted(self) -> Graph:
        """Every joined pair gets the weight 1."""
        ones = self.adjacency.copy()
        ones.data[:] = 1
        return replace(self, adjacency=ones)

    def undirected(self) -> Graph:
        """A pair that is joined in both directions keeps the larger weight."""
        rows, columns = self.ends
        pairs, index = np.unique(
            np.minimum(rows, columns) * self.size + np.maximum(rows, columns), return_inverse=True
        )
        weights = np.full(len(pairs), -np.inf)
        np.maximum.at(weights, index, self.adjacency.data)
        return replace(
            Graph.from_edges(self.nodes, *np.divmod(pairs, self.size), weights, directed=False),
            source=self.source,
        )

    def diffusion(self) -> Sparse:
        """Θ = (I + D⁻¹A) / 2, one step of the lazy random walk. D holds each node's total outgoing |weight|.

        A node with no way out keeps its value.
        """
        degrees = abs(self.adjacency).sum(axis=1)
        walk = sparse.diags_array(1 / np.where(degrees > 0, degrees, 1)) @ self.adjacency
        return sparse.csr_array(walk + sparse.diags_array(np.where(degrees > 0, 1.0, 2.0))) / 2

    def __str__(self) -> str:
        loops = f" ({self.loop_count:,} loops)" if self.loop_count else ""
        kind = f"{'directed' if self.directed else 'undirected'}, {'weighted' if self.weighted else 'unweighted'}"
        return f"{self.size:,} nodes, {self.edge_count:,} edges{loops}, {kind}"

    def __repr__(self) -> str:
        return f"<Graph: {self}>"


def node_names(nodes: Iterable[object]) -> tuple[str, ...]:
    names = tuple(map(str, nodes))
    if not require_degree(len(names)):
        raise ValueError("the graph has no nodes.")
    if len(set(names)) < len(names):
        raise ValueError(
            f"two nodes are called {Counter(names).most_common(1)[0][0]!r}; give each its own name."
        )
    return names


def as_graph(graph: Any) -> Graph:
    """From a NetworkX or igraph graph, or an adjacency matrix: dense, sparse or a DataFrame.

    Weights come from the edge attribute "weight". NetworkX nodes keep their order, unless they are the
    numbers 0..N-1, which are then their positions. A matrix is directed if it is not symmetric.
    """
    if isinstance(graph, Graph):
        return graph
    if is_instance(graph, "networkx", "Graph"):
        nodes = list(range(len(graph))) if set(graph) == set(range(len(graph))) else list(graph)
        place = {node: index for index, node in enumerate(nodes)}
        edges = list(graph.edges(data="weight", default=1))
        ends = [place[u] for u, _, _ in edges], [place[v] for _, v, _ in edges]
        return Graph.from_edges(nodes, *ends, [w for _, _, w in edges], directed=graph.is_directed())
    if is_instance(graph, "igraph", "Graph"):
        from symtheory.files.graphs.igraph_formats import records_of

        found = records_of(graph)
        return Graph.from_edges(
            found.nodes,
            found.sources,
            found.targets,
            found.attributes.get("weight"),
            directed=graph.is_directed(),
        )
    if is_instance(graph, "pandas", "DataFrame"):
        same_labels = set(graph.index) == set(graph.columns)
        return from_matrix((graph.loc[graph.columns] if same_labels else graph).to_numpy(), graph.columns)
    if isinstance(graph, str) or hasattr(graph, "__fspath__"):
        raise TypeError(f"graph is the text {str(graph)!r}; read a file with read_graph first.")
    return from_matrix(graph)


def from_matrix(matrix: Any, nodes: Iterable[object] | None = None) -> Graph:
    if not sparse.issparse(matrix):
        matrix = real_array(matrix, "the adjacency matrix")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"the adjacency matrix has shape {matrix.shape}; it must be square.")
    names = node_names(range(require_degree(matrix.shape[0])) if nodes is None else nodes)
    adjacency = sparse.csr_array(matrix, copy=True)
    adjacency.data = real_array(adjacency.data, "the adjacency matrix's entries")
    adjacency.sum_duplicates()
    adjacency.eliminate_zeros()
    return Graph(adjacency, names, directed=bool((adjacency != adjacency.T).nnz))
