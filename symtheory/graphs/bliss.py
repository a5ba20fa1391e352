"""igraph's Bliss algorithm for the automorphisms of a coloured graph."""

from __future__ import annotations

import math
import sys

import igraph
import numpy as np

from symtheory._core.checks import require_entries
from symtheory._core.types import Ints
from symtheory.groups.permutations.action import Action


class ColouredGraph:
    """Arcs and nodes with integer colours; no loops, and no pair of nodes twice in one direction.

    igraph ignores edge colours, and silently miscounts with parallel edges. So an arc of any but the
    commonest colour passes through an extra vertex of that colour.
    """

    def __init__(
        self, node_colours: Ints, sources: Ints, targets: Ints, arc_colours: Ints, *, directed: bool
    ) -> None:
        self._size = len(node_colours)
        kinds = np.unique(arc_colours, return_inverse=True)[1]
        plain = kinds == np.bincount(kinds, minlength=1).argmax()
        middles = self._size + np.arange(np.count_nonzero(~plain))
        edges = [(sources[plain], targets[plain]), (sources[~plain], middles), (middles, targets[~plain])]
        self._graph = igraph.Graph(self._size + len(middles), np.hstack(edges).T.tolist(), directed=directed)
        # Bliss crashes on colours past 2³¹, so they are renumbered.
        self._colours = np.concatenate(
            [np.unique(node_colours, return_inverse=True)[1], self._size + kinds[~plain]]
        )

    def order(self) -> int:
        limit = sys.get_int_max_str_digits()
        sys.set_int_max_str_digits(0)  # igraph passes the count as text
        try:
            return int(self._graph.count_automorphisms(color=self._colours.tolist()))
        finally:
            sys.set_int_max_str_digits(limit)

    def generators(self, order: int, fixing: int | None = None) -> Action:
        """Generators of the automorphisms, or of those that fix one node. There are `order` at most."""
        count = self._graph.vcount()
        what = f"the generators of the symmetric core of this graph ({self._size:,} nodes)"
        require_entries(min(count, int(math.log2(order))) * count, what, "try each component by itself")
        colours = self._colours.tolist()
        if fixing is not None:
            colours[fixing] = count + self._size
        return Action.of(
            self._size, (np.array(g[: self._size]) for g in self._graph.automorphism_group(color=colours))
        )
