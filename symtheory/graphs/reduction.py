"""Shrink a graph without losing its automorphisms.

Hanging trees fold into their roots and twins merge, until neither is left. Each remaining *part* stands
for a list of the graph's nodes, and two parts of one colour have lists that match place by place. So
the graph's group is the remaining graph's, extended by all shuffles within each *family* of merged parts.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from symtheory._core.types import Ints

Link = tuple[int, int]
"""The colours of the arcs to a neighbour and from it; 0 stands for none."""

_ROUNDS = 6


def refined_colours(colours: Ints, rows: Ints, columns: Ints, arcs: Ints) -> Ints:
    """Colour each node by its surroundings. Nodes of different colours cannot be swapped.

    The colours are checksums. If two collide, they only tell less.
    """
    sums, arc_sums = _mixed(colours.astype(np.uint64)), _mixed(arcs.astype(np.uint64))
    for _ in range(_ROUNDS):
        if np.count_nonzero(np.diff(np.sort(sums)) == 0) < len(sums) // 1000:
            break  # what few nodes are still alike costs less to reduce than another round
        around = _mixed(sums)
        np.add.at(around, rows, _mixed(sums[columns] + arc_sums))
        np.add.at(around, columns, _mixed(sums[rows] ^ arc_sums))
        sums = around
    # Paired with the given colours, so that not even a collision can merge those.
    return np.unique(
        np.unique(sums, return_inverse=True)[1] * (colours.max() + 1) + colours, return_inverse=True
    )[1]


def _mixed(words: Ints) -> Ints:
    words = (words ^ (words >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
    return words ^ (words >> np.uint64(29))


class Reduction:
    """Parts 0..N-1 start as the nodes. Merged twins become a new part, which has no node of its own."""

    def __init__(self, colours: Ints, rows: Ints, columns: Ints, arcs: Ints) -> None:
        self._node_count = len(colours)
        is_involved = (
            np.bincount(colours)[colours] > 1
        )  # a node of its own colour and without arcs plays no part
        is_involved[rows] = is_involved[columns] = True
        involved = np.flatnonzero(is_involved)
        self.colours: list[int] = colours.tolist()
        self.families: dict[int, list[list[int]]] = defaultdict(list)
        self.links: dict[int, dict[int, Link]] = {node: {} for node in involved.tolist()}
        self._palette: dict[Hashable, int] = {}
        for source, target, colour in zip(rows.tolist(), columns.tolist(), arcs.tolist(), strict=True):
            back = self.links[source].get(target, (0, 0))[1]
            self.links[source][target], self.links[target][source] = (colour, back), (back, colour)
        self._fold_trees()
        while self._merge_twins():
            self._fold_trees()

    def _colour(self, description: Hashable) -> int:
        return self._palette.setdefault(description, self._node_count + len(self._palette))

    def _fold_trees(self) -> None:
        """All leaves go at once in each round, so that the outcome does not depend on the numbering."""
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
                colours[parent] = self._colour(
                    (colours[parent], *((kind, len(by_kind[kind])) for kind in kinds))
                )
                for kind in kinds:
                    for leaf in by_kind[kind]:
                        del links[leaf], links[parent][leaf]
            leaves = [parent for parent in hanging if len(links[parent]) == 1]
            # A leaf's only neighbour may have just become a leaf too; both ends must then be weighed.
            leaves = list(dict.fromkeys(leaves + [o for p in leaves for o in links[p] if len(links[o]) == 1]))

    def _merge_twins(self) -> bool:
        links, colours = self.links, self.colours
        by_colour = defaultdict(list)
        for part in links:
            by_colour[colours[part]].append(part)
        twins: dict[tuple[int, Link | None, Hashable], list[int]] = defaultdict(list)
        for part in (part for parts in by_colour.values() if len(parts) > 1 for part in parts):
            near = frozenset(links[part].items())
            twins[colours[part], None, near].append(part)
            for link in {
                link for other, link in near if colours[other] == colours[part] and link[0] == link[1]
            }:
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

    def layout(self) -> tuple[Ints, list[int], list[int], list[int]]:
        """The nodes in depth-first order; each part's start and length there; and the parts in that order."""
        nodes: list[int] = []
        starts, lengths, visited = [0] * len(self.colours), [0] * len(self.colours), []
        stack = list(reversed(self.links))
        while stack:
            visited.append(part := stack.pop())
            starts[part] = len(nodes)
            if part < self._node_count:
                nodes.append(part)
            stack += [
                member for family in reversed(self.families.get(part, ())) for member in reversed(family)
            ]
        for part in reversed(visited):
            inside = sum(len(family) * lengths[family[0]] for family in self.families.get(part, ()))
            lengths[part] = (part < self._node_count) + inside
        return np.array(nodes, dtype=np.intp), starts, lengths, visited
