"""A graph as its automorphisms see it: nodes and arcs with whole numbers as colours."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.types import Ints, Mask, Sparse
from symtheory.graphs.graph import Graph
from symtheory.graphs.rounding import weight_classes
from symtheory.groups.permutations.action import components, inverse, numbered

_ROUNDS = 12  # rounds of colour refinement; a long path would need half its length, and gains nothing


@dataclass(frozen=True, eq=False)
class ColouredGraph:
    """A graph with colours. Arc i leads from `rows[i]` to `columns[i]`, and has the colour `arcs[i]`, from 1 up.

    The rows are in order, and there are no loops. An undirected edge is two arcs.
    """

    colours: Ints
    rows: Ints
    columns: Ints
    arcs: Ints
    directed: bool

    @staticmethod
    def of(graph: Graph, tolerance: float | None, colours: Ints | None = None) -> ColouredGraph:
        """Colour a graph: equal weights get equal colours, and a loop becomes part of its node's colour."""
        rows, columns = graph.ends
        arcs = weight_classes(graph.adjacency.data, tolerance)
        is_loop = rows == columns
        loops = np.zeros(graph.size, dtype=np.intp)
        loops[rows[is_loop]] = arcs[is_loop]
        own = loops if colours is None else numbered(colours, loops)
        return ColouredGraph(own, rows, columns, arcs, graph.directed).with_arcs(~is_loop & (arcs > 0))

    @property
    def size(self) -> int:
        return len(self.colours)

    @cached_property
    def degrees(self) -> Ints:
        """The number of arcs that leave each node."""
        return np.bincount(self.rows, minlength=self.size)

    def matrix(self, entries: Ints) -> Sparse:
        """Return the sparse matrix that has one of these entries for each arc."""
        starts = np.concatenate([[0], np.cumsum(self.degrees)])
        return sparse.csr_array((entries, self.columns, starts), shape=(self.size, self.size))

    def with_arcs(self, kept: Mask) -> ColouredGraph:
        if kept.all():
            return self
        return replace(self, rows=self.rows[kept], columns=self.columns[kept], arcs=self.arcs[kept])

    def on(self, nodes: Ints) -> ColouredGraph:
        """The same arcs on some nodes, which include all their ends, numbered in the order given."""
        names = np.empty(self.size, dtype=np.intp)
        names[nodes] = np.arange(len(nodes))
        rows, columns = names[self.rows], names[self.columns]
        order = np.argsort(rows * len(nodes) + columns, kind="stable")
        return ColouredGraph(
            self.colours[nodes], rows[order], columns[order], self.arcs[order], self.directed
        )

    def refined(self) -> ColouredGraph:
        """Colour each node by its surroundings, in a way that does not depend on the numbering.

        The colours are checksums. If two collide, they only tell less.
        """
        arcs = self.matrix(checksums(np.arange(self.arcs.max(initial=0) + 1))[self.arcs])
        sums, count = checksums(self.colours), 0
        for _ in range(_ROUNDS):
            before, count = count, int(np.count_nonzero(np.diff(np.sort(sums)))) + 1
            if count in (before, self.size):
                break
            around = checksums(sums) + arcs @ sums
            sums = checksums(checksums(around) + arcs.T @ sums if self.directed else around)
        # Paired with the given colours, so that not even a collision can merge those.
        return replace(self, colours=numbered(sums, self.colours) if self.colours.any() else numbered(sums))

    def pruned(self) -> ColouredGraph:
        """A graph with the same automorphisms, refined and with fewer arcs.

        Arcs of one colour that join all nodes of one colour to all of another tell nothing. Those of a
        fixed node are such, so that what hangs on it falls apart into components.
        """
        graph = self.refined()
        sizes = np.bincount(graph.colours)[graph.colours]
        is_alike = sizes > 1
        graph = graph.with_arcs(is_alike[graph.rows] | is_alike[graph.columns])
        rows, columns, colours = graph.rows, graph.columns, graph.colours
        partners = sizes[columns] - (colours[rows] == colours[columns])
        likely = np.flatnonzero(graph.degrees[rows] >= partners)
        kinds = numbered(colours[rows[likely]], colours[columns[likely]], graph.arcs[likely])
        tells = np.ones(len(rows), dtype=bool)
        tells[likely] = np.bincount(kinds)[kinds] < sizes[rows[likely]] * partners[likely]
        return graph.with_arcs(tells)

    @property
    def is_involved(self) -> Mask:
        """Whether each node has an arc, or shares its colour. The others are fixed, and fix nothing."""
        is_involved = np.bincount(self.colours)[self.colours] > 1
        is_involved[self.rows] = is_involved[self.columns] = True
        return is_involved

    def components(self, among: Mask) -> Iterator[tuple[Ints, ColouredGraph]]:
        """Each connected component that has a node `among` these, with its nodes."""
        labels = components(self.size, self.rows, self.columns)
        by_node, node_starts = _sorted_by(labels, self.size)
        by_arc, arc_starts = _sorted_by(labels[self.rows], self.size)
        names = inverse(by_node) - node_starts[labels]
        for label in np.unique(labels[among]).tolist():
            nodes = by_node[node_starts[label] : node_starts[label + 1]]
            arcs = by_arc[arc_starts[label] : arc_starts[label + 1]]
            ends = names[self.rows[arcs]], names[self.columns[arcs]]
            yield nodes, ColouredGraph(self.colours[nodes], *ends, self.arcs[arcs], self.directed)

    @property
    def content(self) -> tuple[bytes, ...]:
        """Return a key that is equal just for equal graphs, if the arcs are sorted as `on` leaves them."""
        return tuple(array.tobytes() for array in (self.colours, self.rows, self.columns, self.arcs))


def _sorted_by(labels: Ints, count: int) -> tuple[Ints, Ints]:
    """The indices in the order of their labels, and where each of `count` labels starts."""
    starts = np.concatenate([[0], np.cumsum(np.bincount(labels, minlength=count))])
    return np.argsort(labels, kind="stable"), starts


def checksums(numbers: Ints) -> Ints:
    """Scatter whole numbers over 64 bits, so that different sums of them hardly ever agree."""
    words = numbers.astype(np.uint64) + np.uint64(1)
    for _ in range(2):
        words *= np.uint64(0x9E3779B97F4A7C15)
        words ^= words >> np.uint64(29)
    return words
