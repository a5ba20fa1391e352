"""Where columns meet nodes: for X, Y, Θ and clusters, from files and from DataFrames.

Names decide where there are names, and names that do not match are an error. Position decides only where
the nodes' order is certain. Anything else is refused.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from symtheory._core.types import Floats, Ints
from symtheory.columns.labels import layout, namings
from symtheory.columns.names import (
    Unnamed,
    Unordered,
    folded,
    is_counting,
    is_numbered,
    serial_numbers,
    some,
    unnamed,
    without_common_ends,
)

Columns: TypeAlias = Sequence[str] | int
"""The columns' labels, or their number if they have none."""

Nodes: TypeAlias = Sequence[str] | None
"""The nodes' names in order, or None to take them from the columns."""

_LIST_THE_NODES = "list the nodes in the columns' order (--nodes FILE, or nodes= in read_graph)"


@dataclass(frozen=True)
class Matching:
    """How a table's columns belong to nodes. The fields are plain data, so `Matching(**fields)` rebuilds it."""

    nodes: Sequence[str]
    order: Sequence[int]
    """The table's columns, node by node, with each node's channels side by side."""
    labels: Sequence[str] | None
    """The columns' labels in the table's own order."""
    how: str

    @property
    def columns(self) -> list[str] | None:
        """The labels, node by node."""
        return None if self.labels is None else [self.labels[index] for index in self.order]

    @property
    def reorders(self) -> bool:
        return list(self.order) != sorted(self.order)

    def apply(self, values: Floats) -> Floats:
        """Columns in the table's order, put node by node."""
        return values[..., list(self.order)] if self.reorders else values

    def restore(self, values: Floats) -> Floats:
        """Columns that go node by node, such as predictions, put in the table's order."""
        return values[..., np.argsort(self.order)] if self.reorders else values

    def again(self, columns: Columns, what: str = "X") -> Matching:
        """Match a later table that should have the same columns, perhaps in another order."""
        channels = len(self.order) // len(self.nodes)
        if self.labels is None:
            return match(columns, self.nodes, channels, what)
        if isinstance(columns, int) or (is_counting(columns) and not set(columns) & set(self.labels)):
            if _width(columns) != len(self.order):
                raise ValueError(
                    f"{what} has {_width(columns)} columns, but the model takes {len(self.order)}."
                )
            if self.reorders:
                raise ValueError(
                    f"{what} has no column names, and the model's columns were matched by name; "
                    f"head them {some(self.labels)}."
                )
            return Matching(self.nodes, self.order, None, "by position")
        places: dict[str, list[int]] = {}
        spelling = str if set(columns) == set(self.labels) else folded
        for index, label in enumerate(columns):
            places.setdefault(spelling(label), []).append(index)
        moved = []
        for label in self.labels:
            if not places.get(spelling(label)):
                raise ValueError(f"{what} lacks the column {label!r}, with which the model was fitted.")
            moved.append(places[spelling(label)].pop(0))
        if len(columns) > len(moved):
            others = [columns[index] for unused in places.values() for index in unused]
            raise ValueError(f"{what} has columns that the model was not fitted with: {some(others)}.")
        return Matching(self.nodes, tuple(moved[index] for index in self.order), tuple(columns), "by name")

    def __str__(self) -> str:
        return f"matched {self.how}" + (", and reordered" if self.reorders else "")


def columns_of(table: Any) -> Columns:
    """A DataFrame's labels (a MultiIndex joined by "_"), or the number of columns of anything else."""
    if not hasattr(table, "columns"):
        return int(np.prod(np.shape(table)[1:]))
    return ["_".join(map(str, x)) if isinstance(x, tuple) else str(x) for x in table.columns]


def match(columns: Columns, nodes: Nodes, channels: int = 1, what: str = "X") -> Matching:
    """Give each node its `channels` columns. `what` names the table in messages.

    >>> match(["b_lag0", "a_lag0", "b_lag1", "a_lag1"], ["a", "b"], channels=2).columns
    ['a_lag0', 'a_lag1', 'b_lag0', 'b_lag1']
    """
    return _match(columns, nodes, channels, what, None)


def match_pair(
    x: Columns,
    y: Columns,
    nodes: Nodes,
    channels: tuple[int, int] = (1, 1),
    what: tuple[str, str] = ("X", "y"),
) -> tuple[Matching, Matching]:
    """Match inputs and outputs to the same nodes. A single column of outputs belongs to no node.

    Where the nodes have no names, those that the two tables share hold them together, in the order of x.
    """
    count = _count(x, nodes, channels[0], what[0])
    if _width(y) == 1 < count:
        labels = None if isinstance(y, int) else tuple(y)
        invariant = Matching(labels or unnamed(1), (0,), labels, "as one invariant output")
        return match(x, nodes, channels[0], what[0]), invariant
    _count(y, nodes or unnamed(count), channels[1], what[1])
    shared = None
    if not isinstance(x, int) and not isinstance(y, int) and (nodes is None or is_numbered(nodes)):
        shared = _shared_names(x, y, count, what)
    inputs = _match(x, nodes, channels[0], what[0], shared)
    outputs = _match(y, nodes, channels[1], what[1], shared)
    for named, other, (first, second) in [(inputs, outputs, what), (outputs, inputs, what[::-1])]:
        # The order of the channels matters only to a table that has several too.
        step = len(named.order) // count if len(other.order) == count else 1
        order = list(named.order[::step])
        if order != sorted(order) and named.how == "by name" and other.how == "by position":
            raise ValueError(
                f"{first} was reordered by its names, and {second} names no nodes, "
                f"so it may follow either order; label both (in a pipeline, with set_output(transform='pandas')), "
                f"or {_LIST_THE_NODES}."
            )
    how = "by position" if nodes is None and shared is None else outputs.how
    return inputs, replace(outputs, nodes=inputs.nodes, how=how)


def require_one_order(nodes_by_name: Mapping[str, Nodes], what: str) -> None:
    """Unlabelled numbers cannot follow two symmetries that have the same nodes in different orders."""
    seen: dict[frozenset[str], tuple[str, tuple[str, ...]]] = {}
    for name, nodes in nodes_by_name.items():
        if nodes is not None:
            first, order = seen.setdefault(frozenset(nodes), (name, tuple(nodes)))
            if order != tuple(nodes):
                raise ValueError(
                    f"{first!r} and {name!r} have the same nodes in different orders, and {what} names none; "
                    f"pass {what} as a DataFrame with the nodes' names."
                )


def positions(labels: Sequence[str], nodes: Sequence[str], what: str) -> tuple[Ints, str]:
    """The node that each label means, and how: by name, or else as a position from 0. Labels may repeat."""
    readings = [
        ("by name", labels, nodes),
        ("by name", list(map(folded, labels)), list(map(folded, nodes))),
        ("by position from 0", list(map(folded, labels)), unnamed(len(nodes))),
    ]
    strangers = []
    for how, spellings, names in readings:
        place = {name: index for index, name in enumerate(names)}
        unknown = [label for label, x in zip(labels, spellings, strict=True) if x not in place]
        if unknown:
            strangers.append(unknown)
        elif len(place) == len(nodes):
            if how != "by name":
                _require_order(nodes, f"{what} gives nodes by position", "use their names")
            return np.array([place[x] for x in spellings], dtype=np.intp), how
    raise ValueError(
        f"{what} names the node {min(strangers, key=len)[0][:40]!r}, which the graph lacks; "
        f"use its names, such as {nodes[0]!r}, or {_LIST_THE_NODES}."
    )


def _match(columns: Columns, nodes: Nodes, channels: int, what: str, shared: Nodes) -> Matching:
    count = _count(columns, nodes, channels, what)
    as_given = tuple(range(count * channels))
    if isinstance(columns, int):
        _require_order(nodes, f"{what} names no nodes", "label it with their names")
        return Matching(nodes or unnamed(count), as_given, None, "by position")
    labels = tuple(columns)
    if nodes is not None:
        if (table := layout(labels, nodes)) is not None:
            _require_one_reading(labels, nodes, table, what)
            return Matching(nodes, tuple(table.ravel().tolist()), labels, "by name")
        if not is_numbered(nodes):
            if not is_counting(labels) or set(labels) & set(nodes):
                raise _mismatch(labels, nodes, what)
            _require_order(nodes, f"{what} only numbers its columns", "label it with the nodes' names")
            return Matching(nodes, as_given, labels, "by position")
    # The nodes have no names, so they take the labels' in the order of their first columns.
    names = shared or _own_names(labels, count, what)
    if names is None:
        return Matching(nodes or unnamed(count), as_given, labels, "by position")
    if nodes is not None and not is_counting(names):
        if not isinstance(nodes, Unnamed) and set(names) & set(nodes):
            raise _mismatch(labels, nodes, what)
        core = without_common_ends(names)
        if serial_numbers(core) and not is_counting(core):
            raise _two_readings(labels, what)
    table = _table(labels, names)
    how = "by the names in the header" if nodes is None else "by position"
    if shared and (table[:, 0] != np.sort(table[:, 0])).any():
        how = "by the inputs' names"
    return Matching(nodes or names, tuple(table.ravel().tolist()), labels, how)


def _width(columns: Columns) -> int:
    return columns if isinstance(columns, int) else len(columns)


def _count(columns: Columns, nodes: Nodes, channels: int, what: str) -> int:
    """The number of nodes, if the columns suit it."""
    width = _width(columns)
    if nodes is None:
        if width % channels:
            raise ValueError(f"{what} has {width} columns, which is no multiple of {channels} channels.")
        return width // channels
    if width == len(nodes) * channels:
        return len(nodes)
    problem = f"{what} has {width} columns, but there are {len(nodes)} nodes"
    if channels > 1:
        problem += f" with {channels} channels each"
    if width % len(nodes) == 0:
        raise ValueError(
            f"{problem}; if each node has {width // len(nodes)} columns, give that as its channels."
        )
    if not isinstance(columns, int) and set(columns) & set(nodes):
        raise _mismatch(columns, nodes, what)
    raise ValueError(f"{problem}. An edge list lacks the nodes without edges: {_LIST_THE_NODES}.")


def _own_names(labels: Sequence[str], count: int, what: str) -> Nodes:
    readings = list(namings(labels, count))
    # With as many channels as nodes the two can always be swapped, so the name that comes first is the node's.
    names = _one_reading(labels, readings[:1] if len(labels) == count**2 else readings, what)
    if names is None and len(set(labels)) < len(labels):
        raise ValueError(
            f"{what} repeats a column's name, but not once for each channel; give the number of channels, "
            "or each column its own name."
        )
    if names is not None and len(labels) == count**2:
        table = layout(labels, names)
        if table is not None and len(set(labels)) == len(labels) and (np.diff(table.ravel()) < 0).any():
            raise ValueError(
                f"{what} has as many channels as nodes, and its header does not tell which are which; "
                "start each label with its node, and put a node's columns side by side."
            )
    return names


def _one_reading(labels: Sequence[str], readings: Sequence[Sequence[str]], what: str) -> Nodes:
    """x_left_hip may be the channel x of left_hip, or the channel hip of x_left."""
    by_grouping = {frozenset(map(frozenset, _table(labels, x).tolist())): x for x in reversed(readings)}
    if len(by_grouping) <= 1:
        return readings[0] if readings else None
    for names in readings:
        if (np.diff(_table(labels, names).ravel()) > 0).all():  # as the columns stand
            return names
    first, second, *_ = by_grouping.values()
    raise ValueError(
        f"the nodes of {what} may be {some(second)}, or {some(first)}; put each node's columns side by side, "
        f"or {_LIST_THE_NODES}."
    )


def _table(labels: Sequence[str], names: Sequence[str]) -> Ints:
    table = layout(labels, names)
    assert table is not None
    return table


def _shared_names(x: Sequence[str], y: Sequence[str], count: int, what: tuple[str, str]) -> Nodes:
    if len(x) == len(y) == count**2:
        _own_names(x, count, what[0])
    readings = chain(namings(y, count), namings(x, count))
    in_both = [names for names in readings if layout(x, names) is not None and layout(y, names) is not None]
    if names := _one_reading(x, in_both, what[0]):
        return tuple(names[index] for index in np.argsort(_table(x, names).min(axis=1)))
    inputs, outputs = (next(namings(labels, count), labels) for labels in (x, y))
    if set(inputs) & set(outputs) and not (is_counting(inputs) and is_counting(outputs)):
        strangers = sorted(set(outputs) - set(inputs)) or outputs
        raise ValueError(
            f"{what[1]} shares some names with {what[0]}, but not {some(strangers)}; "
            "head both with the same nodes."
        )
    return None


def _require_order(nodes: Nodes, problem: str, remedy: str) -> None:
    if isinstance(nodes, Unordered):
        raise ValueError(
            f"{problem}, and the graph's file does not fix the order of its nodes ({some(nodes)}); "
            f"{remedy}, or {_LIST_THE_NODES}."
        )


def _require_one_reading(labels: Sequence[str], nodes: Sequence[str], table: Ints, what: str) -> None:
    """A number within a label, as in s2 or a_2, need not be a node's: it may count columns or channels."""
    if not all(map(str.isdecimal, nodes)) or all(label[:1].isdecimal() for label in labels):
        return
    is_shuffled = (np.diff(table[:, 0]) < 0).any()
    has_no_numbers = isinstance(nodes, Unnamed) or (is_counting(labels) and not isinstance(nodes, Unordered))
    may_be_channels = len(table) == table.shape[1] and (np.diff(table.ravel()) < 0).any()
    if (is_shuffled and has_no_numbers) or may_be_channels:
        raise _two_readings(labels, what)


def _two_readings(labels: Sequence[str], what: str) -> ValueError:
    return ValueError(
        f"the numbers in {what}'s labels ({some(labels)}) may or may not be the nodes'; start each label "
        f"with its node's own number, or {_LIST_THE_NODES}."
    )


def _mismatch(labels: Sequence[str], nodes: Sequence[str], what: str) -> ValueError:
    known, given = set(map(folded, nodes)), set(map(folded, labels))
    strangers = [label for label in labels if folded(label) not in known]
    missing = [node for node in nodes if folded(node) not in given]
    found = []
    if strangers:
        found.append(f"no node is called {some(strangers)}")
    if missing:
        found.append(f"nothing is labelled {some(missing)}")
    return ValueError(
        f"{what} does not match the nodes: {', and '.join(found) or 'a name is repeated'}. Label it with the "
        f"graph's names; to add nodes without edges, {_LIST_THE_NODES}."
    )
