"""The graph, and conversion from the libraries' own kinds."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.checks import is_instance, real_array
from symtheory._core.types import Ints, Sparse
from symtheory.columns.frames import labels_of, row_labels_of, values_of
from symtheory.columns.matching import match, positions
from symtheory.columns.names import (
    Unordered,
    are_named,
    are_ordered,
    folded,
    is_counting,
    is_miscounting,
    node_names,
    some,
    unnamed,
    without_zero_fraction,
)
from symtheory.graphs.rounding import SINGLE_ROUNDING, are_close, evened


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A weighted graph. `adjacency[i, j]` is the total weight of the edges from node i to node j.

    Parallel edges add up, and a stored 0 is an edge of weight 0. Get one from `read_graph` or `as_graph`.
    """

    adjacency: Sparse
    nodes: tuple[str, ...]
    directed: bool
    source: str = ""
    """The format that the graph was read from, with remarks on how it was read."""
    distances: bool | None = False
    """Whether the weights are distances or costs, not strengths; None if they look so, but nobody said."""

    @staticmethod
    def from_edges(
        nodes: Sequence[object], sources: Any, targets: Any, weights: Any = None, *, directed: bool
    ) -> Graph:
        """Build a graph whose edge i joins the nodes at the positions `sources[i]` and `targets[i]`."""
        rows, columns = np.asarray(sources, dtype=np.intp), np.asarray(targets, dtype=np.intp)
        values = np.ones(len(rows)) if weights is None else real_array(weights, "the edge weights")
        if not directed:
            between = rows != columns
            rows, columns = np.concatenate([rows, columns[between]]), np.concatenate([columns, rows[between]])
            values = np.concatenate([values, values[between]])
        names = node_names(nodes)
        keys = rows * len(names) + columns
        if weights is None:
            keys.sort()
        else:
            # Sorted by weight too, so that equal sets of parallel edges round to equal sums.
            order = np.lexsort((values, keys))
            keys, values = keys[order], values[order]
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        rows, columns = np.divmod(keys[starts], len(names))
        row_starts = np.concatenate([[0], np.bincount(rows, minlength=len(names)).cumsum()])
        entries = (np.add.reduceat(values, starts), columns, row_starts)
        return Graph(sparse.csr_array(entries, shape=(len(names),) * 2), names, directed)

    @property
    def size(self) -> int:
        return len(self.nodes)

    @property
    def ordered(self) -> bool:
        """Whether the nodes' order is certain, so that unlabelled data can be matched by position."""
        return are_ordered(self.nodes)

    @property
    def loop_count(self) -> int:
        rows, columns = self.ends
        return int(np.count_nonzero(rows == columns))

    @property
    def edge_count(self) -> int:
        """The number of pairs of nodes that are joined, loops included."""
        return int(self.adjacency.nnz if self.directed else (self.adjacency.nnz + self.loop_count) // 2)

    @property
    def weighted(self) -> bool:
        """Whether some edges weigh more than others, beyond rounding."""
        weights = self.adjacency.data
        return bool(len(weights)) and not are_close(weights.min(), weights.max())

    @property
    def ends(self) -> tuple[Ints, Ints]:
        """The row and the column of each entry of `adjacency.data`."""
        rows = np.repeat(np.arange(self.size), np.diff(self.adjacency.indptr))
        return rows, self.adjacency.indices.astype(np.intp)

    def unweighted(self) -> Graph:
        """Return the graph with the weight 1 for every joined pair."""
        ones = self.adjacency.copy()
        ones.data[:] = 1
        return replace(self, adjacency=ones, distances=False)

    def undirected(self) -> Graph:
        """Return the undirected graph. A pair that is joined in both directions keeps the larger weight."""
        rows, columns = self.ends
        keys = np.minimum(rows, columns) * self.size + np.maximum(rows, columns)
        pairs, index = np.unique(keys, return_inverse=True)
        weights = np.full(len(pairs), -np.inf)
        np.maximum.at(weights, index, self.adjacency.data)
        merged = Graph.from_edges(self.nodes, *np.divmod(pairs, self.size), weights, directed=False)
        return replace(self, adjacency=merged.adjacency, directed=False)

    def on(self, nodes: Iterable[object]) -> Graph:
        """The graph on these nodes in this order. Those that it lacks are added, without edges.

        Nodes that are only numbered can be given names: as many, in their order.
        """
        names = tuple(node_names(nodes))
        place = {name: index for index, name in enumerate(names)}
        lacking = [node for node in self.nodes if node not in place]
        is_renaming = is_counting(self.nodes) and (len(lacking) == self.size or is_counting(names))
        if not lacking:
            places = np.array([place[node] for node in self.nodes])
        elif set(map(folded, self.nodes)) <= set(map(folded, names)):
            places = positions(self.nodes, names, "the graph")[0]
        elif len(names) == self.size and (not are_named(self.nodes) or is_renaming):
            places = np.arange(self.size)
        else:
            raise ValueError(f"the list of nodes lacks {some(lacking)}; list every node of the graph.")
        rows, columns = self.ends
        entries = (self.adjacency.data, (places[rows], places[columns]))
        return replace(self, adjacency=sparse.csr_array(entries, shape=(len(names),) * 2), nodes=names)

    def closeness(self) -> Graph:
        """The graph with weights that grow with nearness: itself, unless its weights are distances.

        A distance d becomes s / d, where s is the shortest positive one. An edge of length 0 counts as one of
        s / 2, and a node's distance from itself is dropped.
        """
        if self.distances is None:
            raise ValueError(
                "the graph's weights look like distances, as they obey the triangle inequality; say whether "
                "they are (--distances or --no-distances, or distances= in read_graph)."
            )
        if not self.distances:
            return self
        rows, columns = self.ends
        between = rows != columns
        lengths = evened(self.adjacency.data[between])
        if (lengths < 0).any():
            raise ValueError(
                f"the graph's weights are distances, but one is {lengths.min():g}; if they are strengths, "
                "say so (--no-distances, or distances=False in read_graph)."
            )
        shortest = lengths[lengths > 0].min() if lengths.any() else 1.0
        entries = (shortest / np.maximum(lengths, shortest / 2), (rows[between], columns[between]))
        return replace(self, adjacency=sparse.csr_array(entries, shape=self.adjacency.shape), distances=False)

    def walk(self) -> Sparse:
        """D⁻¹A for the adjacency A of `closeness()`, where D holds each node's total absolute outgoing weight.

        The row of a node with no way out is 0.
        """
        near = self.closeness().adjacency.copy()
        near.data = evened(near.data)
        degrees = abs(near).sum(axis=1)
        near.data /= np.repeat(np.where(degrees > 0, degrees, 1), np.diff(near.indptr))
        return near

    def diffusion(self) -> Sparse:
        """Θ = (I + D⁻¹A) / 2, one step of the lazy random walk. A node with no way out keeps its value."""
        walk = self.walk()
        stays = np.where(abs(walk).sum(axis=1) > 0, 1.0, 2.0)
        return sparse.csr_array(walk + sparse.diags_array(stays)) / 2

    def __str__(self) -> str:
        loops = f" ({self.loop_count:,} loops)" if self.loop_count else ""
        kind = f"{'directed' if self.directed else 'undirected'}, {'weighted' if self.weighted else 'unweighted'}"
        if self.distances and self.weighted:
            kind += " by distance"
        return f"{self.size:,} nodes, {self.edge_count:,} edges{loops}, {kind}"

    def __repr__(self) -> str:
        return f"<Graph: {self}>"


def as_graph(graph: Any, *, distances: bool | None = None) -> Graph:
    """Convert a NetworkX or igraph graph, or an adjacency matrix that is dense, sparse or a frame.

    Weights come from the edge attribute "weight", and are strengths unless `distances` is true. NetworkX
    nodes keep the order of `list(graph)`, unless they are the numbers 0..N-1, which are then their positions.
    Other serial numbers that are out of order, such as 3, 1, 2, could mean either order, so data must name them.
    A matrix is directed if it is not symmetric, beyond rounding.
    """
    if distances is not None:
        return replace(as_graph(graph), distances=distances)
    if isinstance(graph, Graph):
        return graph
    if is_instance(graph, "networkx", "Graph"):
        return _from_networkx(graph)
    if is_instance(graph, "igraph", "Graph"):
        return _from_igraph(graph)
    if isinstance(graph, str) or hasattr(graph, "__fspath__"):
        raise TypeError(f"graph is the text {str(graph)!r}; read a file with read_graph first.")
    if labels := labels_of(graph):
        return from_table(np.asarray(values_of(graph)), row_labels_of(graph), labels)
    return from_matrix(graph)


def _from_networkx(graph: Any) -> Graph:
    nodes = list(range(len(graph))) if set(graph) == set(range(len(graph))) else list(graph)
    names, place = node_names(nodes), {node: index for index, node in enumerate(nodes)}
    names = Unordered(names) if is_miscounting(names) else names
    edges = list(graph.edges(data="weight", default=1))
    ends = [place[u] for u, _, _ in edges], [place[v] for _, v, _ in edges]
    return Graph.from_edges(names, *ends, [w for _, _, w in edges], directed=graph.is_directed())


def _from_igraph(graph: Any) -> Graph:
    titles = [title for title in ("name", "label", "id") if title in graph.vs.attributes()]
    names = best_names(*(graph.vs[title] for title in titles)) or unnamed(graph.vcount())
    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.intp, 2 * graph.ecount()).reshape(-1, 2)
    # igraph has None for an edge without the attribute.
    weights = [1 if w is None else w for w in graph.es["weight"]] if graph.is_weighted() else None
    return Graph.from_edges(names, ends[:, 0], ends[:, 1], weights, directed=graph.is_directed())


def best_names(*candidates: Sequence[object]) -> list[str] | None:
    """The first list of names that tells all nodes apart."""
    for candidate in candidates:
        names = ["" if name is None else without_zero_fraction(str(name)) for name in candidate]
        if all(names) and len(set(names)) == len(names):
            return names
    return None


def from_table(matrix: Any, rows: Sequence[str] | None, columns: Sequence[str] | None) -> Graph:
    """Build a graph from a matrix with labels on its rows, its columns, both or neither."""
    nodes = columns or rows
    if rows and columns and len(rows) == len(columns):
        if set(rows) != set(columns) and not is_counting(rows):
            nodes = rows  # the header may have been mangled, as R makes X7 of 7
        by_row, by_column = match(rows, nodes, what="the index"), match(columns, nodes, what="the header")
        matrix = by_column.apply(by_row.apply(matrix.T).T)
    is_bare = not nodes or (nodes[0] == "0" and is_counting(nodes))
    return from_matrix(matrix, None if is_bare else nodes)


def from_matrix(matrix: Any, nodes: Iterable[object] | None = None) -> Graph:
    is_single = getattr(matrix, "dtype", None) == np.float32
    if not sparse.issparse(matrix):
        matrix = real_array(matrix, "the adjacency matrix")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"the adjacency matrix has shape {matrix.shape}; it must be square.")
    names = node_names(unnamed(matrix.shape[0]) if nodes is None else nodes)
    adjacency = sparse.csr_array(matrix, copy=True)
    adjacency.data = real_array(adjacency.data, "the adjacency matrix's entries")
    adjacency.sum_duplicates()
    adjacency.eliminate_zeros()
    if is_single:  # once it is float64, nothing shows how coarsely it was rounded
        adjacency.data = evened(adjacency.data, SINGLE_ROUNDING)
    mirrored = adjacency.T.tocsr()
    same_rows = np.array_equal(adjacency.indptr, mirrored.indptr)
    same_pattern = same_rows and np.array_equal(adjacency.indices, mirrored.indices)
    if not same_pattern or not are_close(adjacency.data, mirrored.data).all():
        return Graph(adjacency, names, directed=True)
    adjacency.data = np.maximum(adjacency.data, mirrored.data)
    return Graph(adjacency, names, directed=False)
