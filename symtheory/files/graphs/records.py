"""Edges as a file lists them, and the rules, the same for every format, by which they become a graph."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from symtheory._core.checks import real_array
from symtheory._core.types import Floats, Ints
from symtheory.columns.names import Unordered, folded, is_counting, is_numbered, node_names
from symtheory.files.delimited import is_number, keyword
from symtheory.files.io import PathLike
from symtheory.graphs.graph import Graph, best_names
from symtheory.graphs.rounding import are_close

_STRENGTHS = ("weight", "weights", "value", "w", "count", "strength", "sign")
# Alone or with a unit, as in "Distance (km)".
_DISTANCE = re.compile(r"(?i)(costs?|distances?|dist|length|travel[\W_]?time|km|miles)([\W_]+[a-z]+\W*)?")
ROW_LABELS = {
    "", "unnamed0", "index", "id", "row", "frame", "step", "sample", "t", "ts", "time", "times", "timestamp",
    "timestep", "unixts", "unixtime", "date", "datetime", "year", "month", "week", "day", "hour",
}  # fmt: skip
"""The titles of columns that number or date an edge."""
_NO_WEIGHT = ROW_LABELS | {"key", "label", "name", "type", "networkxkey", "suid"}
_NAMES_AND_PLACES = {"id", "name", "label", "x", "y", "z"}

T = TypeVar("T")


@dataclass(frozen=True)
class Request:
    """What a format's reader is asked for."""

    path: PathLike
    weight: str | bool = True
    which: int | str | None = None

    def chosen(self, graphs: Sequence[T], what: str = "graphs") -> T:
        """The graph that was asked for, or the only one."""
        if not graphs:
            raise ValueError("it holds no graph")
        if self.which is None and len(graphs) == 1:
            return graphs[0]
        if str(self.which) not in map(str, range(len(graphs))):
            raise ValueError(
                f"it holds {len(graphs)} {what}; say which one, from 0 to {len(graphs) - 1} (--which)"
            )
        return graphs[int(str(self.which))]

    def refuse_node_weights(self) -> None:
        if self.weight is not False:
            raise ValueError(
                "its vertices have weights, which are not read; ignore all weights (--unweighted)"
            )


@dataclass(frozen=True)
class Records:
    """A graph as its file lists it. Edge i joins the nodes at the positions `sources[i]` and `targets[i]`."""

    nodes: Sequence[str]
    sources: Sequence[int] | Ints
    targets: Sequence[int] | Ints
    attributes: Mapping[str, Any] = field(default_factory=dict)
    """A value or None for each edge, by title."""
    directed: bool | Sequence[bool] = False
    """Whether the file declares its edges to be directed: for all of them, or for each."""
    may_mirror: bool = False
    """Whether an undirected edge may be listed once from each end. Otherwise those are two parallel edges."""
    declared_size: int | None = None
    unused: Sequence[str] = ()
    """What else the file says of the nodes, such as a partition. It may tell apart nodes that the edges do not."""

    def require_sure_nodes(self) -> None:
        """Refuse an edge list whose nodes are uncertain: it lacks those without edges, and a typing error adds one."""
        if self.declared_size not in (None, len(self.nodes)):
            raise ValueError(
                f"it declares {self.declared_size:,} nodes, but its edges join {len(self.nodes):,}; "
                "if some have no edge, list them all (--nodes FILE)"
            )
        spellings: dict[str, str] = {}
        for node in self.nodes if self.may_mirror else ():
            if len(node) > 1 and not node.isdecimal() and spellings.setdefault(folded(node), node) != node:
                raise ValueError(
                    f"{spellings[folded(node)]!r} and {node!r} may be one node; spell them alike or, "
                    "if they are two, list all nodes (--nodes FILE)"
                )

    def graph(self, directed: bool | None, name: str | None, *, merges: bool, distances: bool) -> Graph:
        """Build the graph, with the attribute `name` as its weights. With `merges`, parallel edges count as one."""
        sources: Ints = np.asarray(self.sources, dtype=np.intp)
        targets: Ints = np.asarray(self.targets, dtype=np.intp)
        weights = None if name is None else self._weights(name)
        is_arc = np.broadcast_to(self.directed, sources.shape)
        if is_arc.any():  # among arcs, an undirected edge runs both ways
            both = np.flatnonzero(~is_arc & (sources != targets))
            weights = None if weights is None else np.append(weights, weights[both])
            sources, targets = np.append(sources, targets[both]), np.append(targets, sources[both])
        is_directed = bool(directed or np.any(self.directed))
        if not is_directed and not self.may_mirror:
            sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
        if distances and weights is not None:
            sources, targets, weights = _shortest(sources, targets, weights, len(self.nodes))
        arcs = Graph.from_edges(self.nodes, sources, targets, weights, directed=True)
        if is_directed and directed is not False:
            return arcs
        if directed is None and not merges:
            _require_equal_directions(arcs)
        return arcs.undirected()

    def _weights(self, name: str) -> Floats:
        values = self.attributes[name]
        if isinstance(values, list) and None in values:
            if keyword(name) not in _STRENGTHS:
                raise ValueError(f"edge {values.index(None) + 1} has no {name!r}; give every edge one")
            values = [1 if value is None else value for value in values]
        return real_array(values, f"the edges' {name!r}")


def _shortest(sources: Ints, targets: Ints, lengths: Floats, size: int) -> tuple[Ints, Ints, Floats]:
    """Keep the shortest of parallel edges, since a second road makes no place farther."""
    order = np.argsort(lengths)
    kept = order[np.unique((sources * size + targets)[order], return_index=True)[1]]
    return sources[kept], targets[kept], lengths[kept]


def _require_equal_directions(arcs: Graph) -> None:
    rows, columns = arcs.ends
    weights = arcs.adjacency.data
    _, there, back = np.intersect1d(
        rows * arcs.size + columns, columns * arcs.size + rows, assume_unique=True, return_indices=True
    )
    unequal = np.flatnonzero(~are_close(weights[there], weights[back]))
    if len(unequal):
        edge, reverse = there[unequal[0]], back[unequal[0]]
        raise ValueError(
            f"{arcs.nodes[rows[edge]]!r} to {arcs.nodes[columns[edge]]!r} weighs {weights[edge]:g} in all, and "
            f"the way back {weights[reverse]:g}; keep both (--directed) or the larger (--undirected)"
        )


def is_distance(title: str) -> bool:
    return _DISTANCE.fullmatch(title) is not None


def usual_weight(titles: Sequence[str]) -> str | None:
    by_keyword = {keyword(title): title for title in reversed(titles)}
    usual = [by_keyword[name] for name in _STRENGTHS if name in by_keyword]
    return next(iter(usual + list(filter(is_distance, titles))), None)


def weight_name(attributes: Mapping[str, Any], weight: str | bool) -> str | None:
    """The attribute with the weights: the one asked for, or one with a usual name. No other is guessed."""
    if isinstance(weight, str):
        for title in attributes:
            if keyword(title) == keyword(weight):
                return title
        raise ValueError(
            f"weight is {weight!r}, but the edges have only: {', '.join(attributes) or 'their ends'}"
        )
    if not weight:
        return None
    if name := usual_weight(list(attributes)):
        return name
    for title, values in attributes.items():
        given = {str(value) for value in values} - {"None", ""}
        if keyword(title) not in _NO_WEIGHT and len(given) > 1 and all(map(is_number, given)):
            raise ValueError(f"is {title!r} the weight? Name it (--weight), or ask for none (--unweighted)")
    return None


def unused_attributes(attributes: Mapping[str, Sequence[object]]) -> list[str]:
    """Describe the attributes that differ from node to node, other than names and places in a drawing."""
    varying = (title for title, values in attributes.items() if len(set(map(str, values))) > 1)
    return [f"attribute {title!r}" for title in varying if keyword(title) not in _NAMES_AND_PLACES]


def identified(ids: Sequence[object], *labels: Sequence[object]) -> Sequence[str]:
    """Name the nodes by the first labels that tell them apart, or else by id. Only counted ids fix their order."""
    names = best_names(*labels) or node_names(ids)
    return tuple(names) if is_counting(best_names(ids) or names) else Unordered(names)


def by_number(graph: Graph) -> Graph:
    """Sort the nodes by number if they are called 0, 1, 2, ... or 1, 2, 3, ..."""
    if all(map(str.isdecimal, graph.nodes)):
        names = sorted(graph.nodes, key=int)
        if is_numbered(names) and (names != list(graph.nodes) or not graph.ordered):
            return graph.on(names)
    return graph


def require_count(declared: int | str | None, what: str, *found: int) -> None:
    """Check a count that the file declares. `found` are the ways to count, the plainest first."""
    if declared is not None and int(declared) not in found:
        raise ValueError(
            f"it declares {int(declared):,} {what}, but lists {found[0]:,}; is it cut short or edited?"
        )


def require_edge_count(declared: int | str | None, records: Records) -> None:
    """Check a declared number of edges, which may count the file's lines or the pairs that they join."""
    if declared is not None and int(declared) != len(records.sources):
        pairs = {frozenset(ends) for ends in zip(records.sources, records.targets, strict=True)}
        require_count(declared, "edges", len(records.sources), len(pairs))
