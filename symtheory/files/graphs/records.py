"""Edges as a file lists them, before it is decided what graph they mean."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from symtheory._core.checks import real_array
from symtheory._core.types import Ints
from symtheory.files.tables import keyword
from symtheory.graphs.graph import Graph

WEIGHT_NAMES = ("weight", "weights", "value", "w", "count", "strength", "cost", "distance", "length", "sign")


@dataclass(frozen=True)
class Records:
    """`directed` is what the file declares: for all edges, or for each."""

    nodes: Sequence[object]
    sources: Sequence[int] | Ints
    targets: Sequence[int] | Ints
    attributes: Mapping[str, Any] = field(default_factory=dict)
    directed: bool | Sequence[bool] = False

    def graph(self, directed: bool | None, weight: str | bool) -> Graph:
        sources, targets = np.asarray(self.sources, dtype=np.intp), np.asarray(self.targets, dtype=np.intp)
        name = weight_name(list(self.attributes), weight)
        weights = None if name is None else real_array(self.attributes[name], f"the edges' {name!r}")
        is_arc = np.broadcast_to(self.directed, sources.shape)
        if directed is False and is_arc.any():
            return self.graph(True, weight).undirected()
        if directed or np.any(self.directed):
            # Asked for a direction, a file that declares none is read from source to target.
            both = np.flatnonzero(~is_arc & (sources != targets) & is_arc.any())
            weights = None if weights is None else np.concatenate([weights, weights[both]])
            ends = np.concatenate([sources, targets[both]]), np.concatenate([targets, sources[both]])
            return Graph.from_edges(self.nodes, *ends, weights, directed=True)
        arcs = Graph.from_edges(self.nodes, sources, targets, weights, directed=True)
        # Lists often give an edge once from each end. It is one edge, not two parallel ones.
        if not arcs.weighted or weights is None or not (arcs.adjacency != arcs.adjacency.T).nnz:
            return arcs.undirected()
        return Graph.from_edges(self.nodes, sources, targets, weights, directed=False)


def weight_name(names: Sequence[str], weight: str | bool) -> str | None:
    """The column or attribute that holds the weights: the one asked for, or one with a usual name."""
    by_keyword = {keyword(name): name for name in reversed(names)}
    if not isinstance(weight, str):
        return next((by_keyword[name] for name in WEIGHT_NAMES if weight and name in by_keyword), None)
    if keyword(weight) not in by_keyword:
        raise ValueError(
            f"weight is {weight!r}, but the edges have only: {', '.join(names) or 'their ends'}."
        )
    return by_keyword[keyword(weight)]


def best_names(*candidates: Sequence[object] | None) -> Sequence[object]:
    """The first list of names that tells all nodes apart, or else the last."""
    *given, numbers = candidates
    usable = (names for names in given if names is not None and all(n not in (None, "") for n in names))
    return next((names for names in usable if len(set(map(str, names))) == len(names)), numbers or ())
