"""The automorphism group of a graph."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.types import Array, Ints, Sparse
from symtheory.graphs.automorphisms.coloured import ColouredGraph
from symtheory.graphs.automorphisms.connected import component_symmetries
from symtheory.graphs.automorphisms.lineup import Lineup
from symtheory.graphs.automorphisms.reduction import reduced
from symtheory.graphs.graph import as_graph
from symtheory.groups import Group
from symtheory.groups.permutations.action import Action, joined, numbered
from symtheory.groups.permutations.cycles.cycle_index import cycle_index, shuffled
from symtheory.groups.permutations.cycles.polynomial import CyclePolynomial, product_of
from symtheory.groups.permutations.families import with_names
from symtheory.groups.permutations.partition import Clustering, as_partition
from symtheory.groups.permutations.permutation_group import group_of
from symtheory.groups.permutations.structures.shuffles import factorial_product
from symtheory.groups.permutations.structures.structure import Structure
from symtheory.reps.decomposition.alike import Alike
from symtheory.reps.decomposition.structured import Spread, deviations, irreducibles


def automorphisms(graph: Any, *, tolerance: float | None = None, colours: Clustering | None = None) -> Group:
    """The permutations of the nodes that keep every edge with its direction and weight, loops included.

    `graph` is anything that `as_graph` takes. Weights that differ by rounding are equal. Given a
    `tolerance`, so are those within it of each other, and those within it of 0 are absent; 0 compares
    exactly. With `colours`, in any form that `young` takes, nodes keep their colour too.

    >>> automorphisms([[0, 2, 0, 1], [2, 0, 1, 0], [0, 1, 0, 2], [1, 0, 2, 0]]).order
    4
    """
    graph = as_graph(graph)
    given = None if colours is None else as_partition(colours, graph.nodes).numbers
    coloured = ColouredGraph.of(graph, tolerance, given).pruned()
    lineup, core = reduced(coloured)
    on_parts = component_symmetries(core)
    action = Action(graph.size, (*map(lineup.lifted, on_parts.action.moves), *lineup.shuffles()))
    return with_names(group_of(GraphSymmetries(action, coloured, lineup, on_parts)), graph.nodes)


@dataclass(frozen=True, eq=False)
class GraphSymmetries(Structure):
    """All shuffles within the families of `lineup`, while `on_parts` moves its parts as wholes."""

    graph: ColouredGraph
    lineup: Lineup
    on_parts: Structure

    @cached_property
    def order(self) -> int:
        return self.on_parts.order * factorial_product(joined(level.counts for level in self.lineup.levels))

    def _weighted_rank(self, weights: Ints) -> int:
        """Count the parts' orbitals and, for each orbit of families, the pairs in different members."""
        lineup, roots = self.lineup, self.on_parts.action.orbit_roots
        # Each orbit within a part, or within a first member, has one place that is in first members only.
        totals = np.concatenate([[0], np.cumsum(weights[lineup.nodes] * lineup.is_first)])
        rank = self.on_parts.weighted_rank(np.diff(totals[lineup.part_starts]))
        for level in lineup.levels:
            is_root = lineup.is_first[level.starts] & np.isin(lineup.part_of[level.starts], roots)
            member_totals = (totals[level.starts + level.lengths] - totals[level.starts])[is_root]
            rank += int(member_totals @ member_totals)
        return rank

    @cached_property
    def _arcs(self) -> Sparse:
        return self.graph.matrix(self.graph.arcs)

    def __contains__(self, g: Ints) -> bool:
        keeps_colours = np.array_equal(self.graph.colours[g], self.graph.colours)
        return keeps_colours and not (self._arcs[g][:, g] != self._arcs).nnz

    def random(self, rng: np.random.Generator) -> Ints:
        lineup = self.lineup
        places = lineup.places_in(self.on_parts.random(rng))
        for level in lineup.levels:
            places = level.random(len(places), rng)[places]
        return lineup.nodes[places[lineup.place_of]]

    def orbitals_at(self, rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
        """Number the orbitals.

        Two nodes move together down to the last member that holds both, and independently below.
        """
        lineup, orbit = self.lineup, self.action.orbit_labels
        first, second = lineup.place_of[rows], lineup.place_of[columns]
        numbers, sizes = self.on_parts.orbitals_at(lineup.part_of[first], lineup.part_of[second])
        are_together = lineup.part_of[first] == lineup.part_of[second]
        shared_levels = np.zeros(len(rows), dtype=np.intp)
        for level in lineup.levels:
            one, other = level.members_at(first), level.members_at(second)
            are_siblings = are_together & (one.family == other.family) & (one.family >= 0)
            are_together = are_siblings & (one.index == other.index)
            shared_levels += are_together
            sizes = sizes * one.count * np.where(are_together, 1, other.count - are_siblings)
        return numbered(numbers, orbit[rows], orbit[columns], shared_levels), sizes


@irreducibles.register
def _irreducibles(structure: GraphSymmetries, spread: Spread) -> Iterator[Alike]:
    """Yield the deviations within each family, and then the irreducibles of the parts' means."""
    lineup, orbit = structure.lineup, structure.action.orbit_labels
    for level in lineup.levels:
        members = level.members_at(lineup.place_of)
        orbit_of_family = orbit[lineup.nodes[level.starts[members.family]]]
        yield from deviations(spread, members.family, orbit_of_family, members.index, members.count)
    yield from irreducibles(structure.on_parts, spread.through(lineup.part_of[lineup.place_of]))


@cycle_index.register
def _cycle_index(structure: GraphSymmetries, values: Array) -> CyclePolynomial:
    """Gather each family into its first place, the innermost first, and then each part."""
    lineup, on_parts = structure.lineup, structure.on_parts.action
    by_place = values[lineup.nodes].tolist()
    gathered = cache(lambda run: product_of(filter(None, run)))  # equal members then share their work
    for level in reversed(lineup.levels):
        for start, count, length in np.column_stack([level.starts, level.counts, level.lengths]).tolist():
            member = gathered(tuple(by_place[start : start + length]))
            by_place[start : start + count * length] = [None] * (count * length)
            by_place[start] = shuffled(count, member)
    runs = lineup.part_starts[on_parts.orbit_roots], lineup.part_starts[on_parts.orbit_roots + 1]
    by_orbit = np.array([gathered(tuple(by_place[start:stop])) for start, stop in zip(*runs, strict=True)])
    return cycle_index(structure.on_parts, by_orbit[on_parts.orbit_labels])
