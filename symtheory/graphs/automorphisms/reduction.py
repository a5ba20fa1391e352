"""Shrink a graph without losing its automorphisms.

Hanging trees fold into their roots and twins merge, until neither is left. Each remaining *part* stands
for a list of the graph's nodes, and two parts of one colour have lists that match place by place. So
the graph's group is the remaining graph's, extended by all shuffles within each *family* of merged parts.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from symtheory.graphs.automorphisms.coloured import ColouredGraph, checksums
from symtheory.graphs.automorphisms.lineup import Lineup, Tier
from symtheory.groups.permutations.action import joined

Link = tuple[int, int]
"""The colours of the arcs to a neighbour and from it; 0 stands for none."""


def reduced(graph: ColouredGraph) -> tuple[Lineup, ColouredGraph]:
    """The parts with their families, and the graph on the parts."""
    if _is_reduced(graph):
        return Lineup(np.arange(graph.size), np.arange(graph.size + 1), ()), graph
    involved, fixed = np.flatnonzero(graph.is_involved), np.flatnonzero(~graph.is_involved)
    reduction = _Reduction(graph.on(involved))
    inner, core = reduction.lineup(), reduction.core()
    # Each fixed node is a part by itself, after the others.
    starts = joined([inner.part_starts, len(involved) + 1 + np.arange(len(fixed))])
    colours = joined([core.colours, core.colours.max() + 1 + np.arange(len(fixed))])
    lineup = Lineup(joined([involved[inner.nodes], fixed]), starts, inner.levels)
    return lineup, replace(core, colours=colours)


def _is_reduced(graph: ColouredGraph) -> bool:
    """Test quickly that there are no leaves and no twins, which spares a lattice the work node by node."""
    links = graph.matrix(np.ones(len(graph.arcs), dtype=bool))
    if graph.directed:
        links = links + links.T
    if (np.diff(links.indptr) == 1).any():
        return False
    # Twins have one colour and the same neighbours, either apart from each other or with each other.
    own = checksums(np.arange(graph.size))
    around = links @ own + checksums(checksums(graph.colours))
    return all(np.diff(np.sort(sums)).all() for sums in (around, around + own))


class _Reduction:
    """A graph as it is being reduced. Parts 0..N-1 are the nodes, and merged twins become a new part."""

    def __init__(self, graph: ColouredGraph) -> None:
        self._graph = graph
        self.colours: list[int] = graph.colours.tolist()
        self.families: dict[int, list[list[int]]] = defaultdict(list)
        self.links: dict[int, dict[int, Link]] = {node: {} for node in range(graph.size)}
        self._palette: dict[Hashable, int] = {}
        self._first_new_colour = max(self.colours) + 1
        arcs = zip(graph.rows.tolist(), graph.columns.tolist(), graph.arcs.tolist(), strict=True)
        for source, target, colour in arcs:
            back = self.links[source].get(target, (0, 0))[1]
            self.links[source][target] = (colour, back)
            self.links[target][source] = (back, colour)
        self._fold_trees()
        while self._merge_twins():
            self._fold_trees()

    def _colour(self, description: Hashable) -> int:
        return self._palette.setdefault(description, self._first_new_colour + len(self._palette))

    def _fold_trees(self) -> None:
        """Fold trees into their roots. All leaves go at once in each round, so the numbering does not matter."""
        links, colours = self.links, self.colours
        leaves = [part for part, near in links.items() if len(near) == 1]
        while leaves:
            hanging: dict[int, dict[tuple[int, Link], list[int]]] = {}
            for leaf in leaves:
                ((parent, link),) = links[leaf].items()
                # Of a lone pair the greater end is the leaf. Equal ends are twins.
                if len(links[parent]) > 1 or (colours[leaf], link) > (colours[parent], link[::-1]):
                    hanging.setdefault(parent, {}).setdefault((colours[leaf], link), []).append(leaf)
            for parent, by_kind in hanging.items():
                kinds = sorted(by_kind)
                self.families[parent] += [by_kind[kind] for kind in kinds]
                counts = tuple((kind, len(by_kind[kind])) for kind in kinds)
                colours[parent] = self._colour((colours[parent], counts))
                for kind in kinds:
                    for leaf in by_kind[kind]:
                        del links[leaf], links[parent][leaf]
            leaves = [parent for parent in hanging if len(links[parent]) == 1]
            # A leaf's only neighbour may have just become a leaf too; both ends must then be weighed.
            other_ends = [other for leaf in leaves for other in links[leaf] if len(links[other]) == 1]
            leaves = list(dict.fromkeys(leaves + other_ends))

    def _merge_twins(self) -> bool:
        links, colours = self.links, self.colours
        by_colour = defaultdict(list)
        for part in links:
            by_colour[colours[part]].append(part)
        twins: dict[tuple[int, Link | None, Hashable], list[int]] = defaultdict(list)
        for part in (part for parts in by_colour.values() if len(parts) > 1 for part in parts):
            near = frozenset(links[part].items())
            twins[colours[part], None, near].append(part)
            # Twins that are joined to each other have equal neighbours once each counts as its own.
            to_alike = {link for other, link in near if colours[other] == colours[part]}
            for link in (link for link in to_alike if link[0] == link[1]):
                twins[colours[part], link, near | {(part, link)}].append(part)
        families = [(colour, link, family) for (colour, link, _), family in twins.items() if len(family) > 1]
        for colour, between, family in families:
            merged, members = len(colours), set(family)
            colours.append(self._colour(("twins", colour, between, len(family))))
            self.families[merged] = [family]
            links[merged] = {other: link for other, link in links[family[0]].items() if other not in members}
            for other, link in links[merged].items():
                links[other][merged] = link[::-1]
                for member in family:
                    del links[other][member]
            for member in family:
                del links[member]
        return bool(families)

    def core(self) -> ColouredGraph:
        """The graph on the remaining parts. Their new colours may show that more arcs tell nothing."""
        place = {part: index for index, part in enumerate(self.links)}
        arcs = [
            (place[part], place[other], colour)
            for part, near in self.links.items()
            for other, (colour, _) in near.items()
            if colour
        ]
        colours = np.array([self.colours[part] for part in self.links], dtype=np.intp)
        rows, columns, arc_colours = np.array(arcs, dtype=np.intp).reshape(-1, 3).T
        return ColouredGraph(colours, rows, columns, arc_colours, self._graph.directed).pruned()

    def lineup(self) -> Lineup:
        """The nodes in depth-first order."""
        nodes: list[int] = []
        starts = [0] * len(self.colours)
        by_depth: dict[int, list[list[int]]] = defaultdict(list)
        stack = [(part, 0) for part in reversed(self.links)]
        while stack:
            part, depth = stack.pop()
            starts[part] = len(nodes)
            if part < self._graph.size:
                nodes.append(part)
            for family in reversed(self.families.get(part, ())):
                if len(family) == 1:
                    stack.append((family[0], depth))
                else:
                    by_depth[depth].append(family)
                    stack += [(member, depth + 1) for member in reversed(family)]
        levels = []
        for depth in range(len(by_depth)):
            runs = sorted((starts[f[0]], len(f), starts[f[1]] - starts[f[0]]) for f in by_depth[depth])
            levels.append(Tier(*np.array(runs, dtype=np.intp).T))
        part_starts = np.array([*(starts[part] for part in self.links), len(nodes)], dtype=np.intp)
        return Lineup(np.array(nodes, dtype=np.intp), part_starts, tuple(levels))
