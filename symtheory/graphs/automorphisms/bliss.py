"""igraph's Bliss algorithm, for the automorphisms and a canonical order of a coloured graph."""

import sys
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.checks import MAX_ENTRIES, require_entries
from symtheory._core.types import Array, Ints
from symtheory.graphs.automorphisms.coloured import ColouredGraph
from symtheory.groups.permutations.action import Action, joined, numbered
from symtheory.groups.permutations.cycles.cycle_index import cycle_index
from symtheory.groups.permutations.cycles.polynomial import CyclePolynomial
from symtheory.groups.permutations.structures.recognition import has_short_base, recognise
from symtheory.groups.permutations.structures.structure import Generic, Structure
from symtheory.groups.permutations.structures.suborbits import ShortBase


class Bliss:
    """A graph for igraph's Bliss. That ignores edge colours, so all but the commonest arcs pass an extra vertex."""

    def __init__(self, graph: ColouredGraph) -> None:
        import igraph

        self._size = graph.size
        if not graph.directed:
            graph = graph.with_arcs(graph.rows < graph.columns)
        rows, columns, kinds = graph.rows, graph.columns, numbered(graph.arcs)
        plain = kinds == np.bincount(kinds, minlength=1).argmax()
        middles = self._size + np.arange(np.count_nonzero(~plain))
        sources = joined([rows[plain], rows[~plain], middles]).tolist()
        targets = joined([columns[plain], middles, columns[~plain]]).tolist()
        edges = zip(sources, targets, strict=True)  # a list of pairs would take several times as long
        self._graph = igraph.Graph(self._size + len(middles), edges, directed=graph.directed)
        # Bliss crashes on colours past 2³¹, so they are renumbered.
        self._colours: list[int] = np.concatenate(
            [numbered(graph.colours), self._size + kinds[~plain]]
        ).tolist()

    def order(self) -> int:
        limit = sys.get_int_max_str_digits()
        sys.set_int_max_str_digits(0)  # igraph passes the count as text
        try:
            return int(self._graph.count_automorphisms(color=self._colours))
        finally:
            sys.set_int_max_str_digits(limit)

    def generators(self, order: int, fixing: int | None = None) -> Action:
        """Generators of the automorphisms, or of those that fix one node. There are `order` at most."""
        count = len(self._colours)
        what = f"writing out the generators of a very symmetric part of this graph ({self._size:,} nodes)"
        require_entries(min(count, order.bit_length() - 1) * count, what, "fix some nodes with colours=")
        colours = self._colours.copy()
        if fixing is not None:
            colours[fixing] = count + self._size
        found = self._graph.automorphism_group(color=colours)
        return Action.of(self._size, (np.array(g[: self._size]) for g in found))

    def canonical_order(self) -> Ints:
        """The nodes in an order in which isomorphic graphs are equal."""
        self._graph.vs["node"] = range(len(self._colours))
        # Versions of igraph differ in which way this permutation goes, but each undoes its own.
        ordered = self._graph.permute_vertices(self._graph.canonical_permutation(color=self._colours))
        vertices: Ints = np.array(ordered.vs["node"])
        return vertices[vertices < self._size]


@dataclass(frozen=True, eq=False)
class Searched(Generic):
    """A large group that Bliss found. Where the pairs are too many to label, Bliss finds the stabilisers too."""

    search: Bliss = field(kw_only=True)

    @cached_property
    def recognised(self) -> Structure:
        return recognise(self.action, self.order)

    @cached_property
    def _pairs(self) -> Structure:
        if self.action.degree**2 <= MAX_ENTRIES // 4:
            return Generic(self.action)
        return ShortBase(self.action, self.order, partial(self.search.generators, self.order))

    def _weighted_rank(self, weights: Ints) -> int:
        return self._pairs.weighted_rank(weights)

    def __contains__(self, g: Ints) -> bool:
        return g in self.recognised

    def random(self, rng: np.random.Generator) -> Ints:
        return self.recognised.random(rng)

    def orbitals_at(self, rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
        return self._pairs.orbitals_at(rows, columns)


@cycle_index.register
def _cycle_index(structure: Searched, values: Array) -> CyclePolynomial:
    return cycle_index(structure.recognised, values)


def searched_symmetries(graph: ColouredGraph) -> Structure:
    search = Bliss(graph)
    order = search.order()
    action = search.generators(order) if order > 1 else Action(graph.size, ())
    if order == 1 or has_short_base(graph.size, order):
        return recognise(action, order)
    return Searched(action, order, search=search)
