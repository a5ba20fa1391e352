"""The automorphism group of a graph."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from symtheory._core.checks import MAX_ENTRIES
from symtheory._core.types import Ints, Sparse
from symtheory.graphs.graph import as_graph
from symtheory.graphs.reduction import Reduction, refined_colours
from symtheory.graphs.weights import weight_classes
from symtheory.groups import Group
from symtheory.groups.permutations.action import Action, Move, cells, joined
from symtheory.groups.permutations.clusters import shuffle_count
from symtheory.groups.permutations.families import with_names
from symtheory.groups.permutations.labels import Clustering, as_partition
from symtheory.groups.permutations.orbitals import orbitals
from symtheory.groups.permutations.recognition import recognise
from symtheory.groups.permutations.structure import Structure

if TYPE_CHECKING:
    from symtheory.graphs.bliss import ColouredGraph


def automorphisms(graph: Any, *, tolerance: float | None = None, colours: Clustering | None = None) -> Group:
    """The permutations of the nodes that keep every edge with its direction and weight, loops included.

    `graph` is anything that `as_graph` takes. Weights that differ by rounding are equal. Given a
    `tolerance`, so are those within it of each other, and those within it of 0 are absent; 0 compares
    exactly. With `colours`, in any form that `young` takes, nodes keep their colour too.

    >>> automorphisms([[0, 2, 0, 1], [2, 0, 1, 0], [0, 1, 0, 2], [1, 0, 2, 0]]).order
    4
    """
    graph = as_graph(graph)
    given = (
        np.zeros(graph.size, dtype=np.intp) if colours is None else as_partition(colours, graph.nodes).numbers
    )
    (rows, columns), arcs = graph.ends, weight_classes(graph.adjacency.data, tolerance)
    loops = np.zeros(graph.size, dtype=np.intp)
    loops[rows[rows == columns]] = arcs[rows == columns]
    between = (rows != columns) & (arcs > 0)
    rows, columns, arcs = rows[between], columns[between], arcs[between]
    node_colours = refined_colours(given * (loops.max() + 1) + loops, rows, columns, arcs)
    # A node with a colour of its own is fixed, so the edges among such nodes cannot matter.
    may_move = np.bincount(node_colours)[node_colours] > 1
    matter = may_move[rows] | may_move[columns]
    rows, columns, arcs = rows[matter], columns[matter], arcs[matter]
    pattern = sparse.csr_array((arcs, (rows, columns)), shape=graph.adjacency.shape)
    structure = _symmetries(
        Reduction(node_colours, rows, columns, arcs), pattern, node_colours, graph.directed
    )
    return with_names(Group.trusted(structure), graph.nodes)


@dataclass(frozen=True, eq=False)
class _Core:
    """What is left after the reduction. Part i stands for the nodes `nodes[i]`, on which the families
    below it have `orbits[i]` orbits."""

    graph: ColouredGraph
    action: Action
    order: int
    nodes: list[Ints]
    orbits: Ints

    def lifted(self, move: Move) -> Move:
        return move.lifted(self.nodes)

    def extra_orbitals(self) -> int:
        """How many more orbitals there are than if each pair of the core's orbits were a single one."""
        moved = np.unique(joined(move.support for move in self.action.moves))
        if not len(moved):
            return 0
        if len(moved) ** 2 <= MAX_ENTRIES // 4:
            on_moved, weights = self.action.restricted(moved), self.orbits[moved]
            firsts = [orbit[0] for orbit in cells(on_moved.orbit_labels)]
            rows, columns = np.divmod(
                np.unique(orbitals(on_moved, on_moved)[firsts], return_index=True)[1], len(moved)
            )
            return int(weights[firsts][rows] @ weights[columns]) - int(weights[firsts].sum()) ** 2

        # Too many pairs to label: the orbitals that start at a point are the orbits of its stabiliser.
        def weight(action: Action) -> int:
            return int(self.orbits[np.unique(action.orbit_labels, return_index=True)[1]].sum())

        whole, total = weight(self.action), 0
        for orbit in cells(self.action.orbit_labels):
            if len(orbit) > 1:
                is_regular = len(orbit) == self.order
                split = (
                    int(self.orbits.sum())
                    if is_regular
                    else weight(self.graph.generators(self.order, int(orbit[0])))
                )
                total += int(self.orbits[orbit[0]]) * (split - whole)
        return total


@dataclass(frozen=True, eq=False)
class GraphSymmetries(Structure):
    """Each of `families` has one row of nodes for each member, and all shuffles of the rows are symmetries.

    `family_orbitals` is what they add to the rank, beyond one orbital for each pair of orbits.
    """

    pattern: Sparse
    colours: Ints
    families: list[Ints]
    family_orbitals: int
    core: _Core

    @cached_property
    def order(self) -> int:
        sizes = np.array([1, *map(len, self.families)])
        return self.core.order * shuffle_count(np.repeat(np.arange(len(sizes)), sizes))

    @cached_property
    def rank(self) -> int:
        return self.action.orbit_count**2 + self.family_orbitals + self.core.extra_orbitals()

    def __contains__(self, g: Ints) -> bool:
        return (
            np.array_equal(self.colours[g], self.colours) and not (self.pattern[g][:, g] != self.pattern).nnz
        )

    @cached_property
    def _core_structure(self) -> Structure:
        return recognise(self.core.action, self.core.order)

    def random(self, rng: np.random.Generator) -> Ints:
        g = self.core.lifted(Move.of(self._core_structure.random(rng))).dense(self.action.degree)
        for family in self.families:
            g[family] = g[rng.permutation(family)]
        return g

    @cached_property
    def _recognised(self) -> Structure:
        return recognise(self.action, self.order)

    def orbitals_at(self, rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
        return self._recognised.orbitals_at(rows, columns)


def _symmetries(reduction: Reduction, pattern: Sparse, colours: Ints, directed: bool) -> GraphSymmetries:
    from symtheory.graphs.bliss import ColouredGraph

    layout, starts, lengths, parts = reduction.layout()
    families, moves = [], []
    orbits, extra = [0] * len(starts), [0] * len(starts)
    for part in reversed(parts):
        orbits[part] = int(part < len(colours))
        for family in reduction.families.get(part, ()):
            first = family[0]
            orbits[part] += orbits[first]
            # Two members or more add the pairs of nodes in different members.
            extra[part] += extra[first] + (len(family) > 1) * orbits[first] ** 2
            if len(family) > 1:
                families.append(
                    rows := layout[starts[first] :][: len(family) * lengths[first]].reshape(len(family), -1)
                )
                moves.append(Move(rows[:2].ravel(), rows[1::-1].ravel()))
                if len(family) > 2:
                    moves.append(Move(rows.ravel(), np.roll(rows, -1, axis=0).ravel()))

    # A part without neighbours has a colour of its own by now, and so is fixed.
    linked = [part for part, near in reduction.links.items() if near]
    place = {part: index for index, part in enumerate(linked)}
    arcs = [
        (place[part], place[other], colour)
        for part in linked
        for other, (colour, _) in reduction.links[part].items()
        if colour and (directed or part < other)
    ]
    part_colours = np.array([reduction.colours[part] for part in linked], dtype=np.intp)
    graph = ColouredGraph(part_colours, *np.array(arcs, dtype=np.intp).reshape(-1, 3).T, directed=directed)
    order = graph.order()
    action = graph.generators(order) if order > 1 else Action(max(1, len(linked)), ())
    nodes = [layout[starts[part] : starts[part] + lengths[part]] for part in linked]
    core = _Core(graph, action, order, nodes, np.array([orbits[part] for part in linked]))

    firsts = [linked[i] for i in np.unique(action.orbit_labels, return_index=True)[1]] if linked else []
    lone = [part for part, near in reduction.links.items() if not near]
    whole = Action(len(colours), (*map(core.lifted, action.moves), *moves))
    return GraphSymmetries(
        whole, pattern, colours, families[::-1], sum(extra[part] for part in firsts + lone), core
    )
