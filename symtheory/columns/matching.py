"""Matching columns to nodes: for X, Y, Θ and clusters, from files and from frames.

Names decide where there are names, and names that do not match are an error. Position decides only where
the nodes' order is certain. Anything else is refused.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import digits

import numpy as np

from symtheory._core.types import Ints
from symtheory.columns.labels import channel_names, find_nodes, grid_of, own_names, shared_names
from symtheory.columns.layout import Columns, Layout, Matched
from symtheory.columns.names import (
    LIST_THE_NODES,
    Nodes,
    are_named,
    are_ordered,
    as_names,
    folded,
    is_counting,
    is_miscounting,
    is_numbered,
    serial_numbers,
    some,
    unnamed,
    without_common_ends,
)


def match(columns: Columns, nodes: Nodes, channels: int = 1, what: str = "X", shared: Nodes = None) -> Layout:
    """Give each node its `channels` columns. `what` names the table in messages.

    Nodes without names take those that the table has `shared` with another, or else those in its own labels.

    >>> match(["b_lag0", "a_lag0", "b_lag1", "a_lag1"], ["a", "b"], channels=2).columns
    ['a_lag0', 'a_lag1', 'b_lag0', 'b_lag1']
    """
    count = _count(columns, nodes, channels, what)
    by_position = Layout.on(as_names(nodes or unnamed(count)), channels)
    if isinstance(columns, int):
        _require_order(nodes, f"{what} names no nodes", "label it with their names")
        return by_position
    labels = tuple(columns)

    def found(names: Sequence[str], grid: Ints, how: Matched) -> Layout:
        order = tuple(grid.ravel().tolist())
        return Layout(as_names(nodes or names), channel_names(labels, names, grid), order, labels, how)

    if nodes is not None:
        if (grid := find_nodes(labels, nodes)) is not None:
            _require_one_reading(labels, nodes, grid, what)
            return found(nodes, grid, Matched.BY_NAME)
        if not is_numbered(nodes):
            if not is_counting(labels) or set(labels) & set(nodes):
                raise _mismatch(labels, nodes, what)
            _require_order(nodes, f"{what} only numbers its columns", "label it with the nodes' names")
            return replace(by_position, labels=labels)
    # The nodes have no names, so they take those in the labels, in the order of their first columns.
    names = shared or own_names(labels, count, what)
    if names is None:
        return replace(by_position, labels=labels)
    if nodes is not None and not is_counting(names):
        if are_named(nodes) and set(names) & set(nodes):
            raise _mismatch(labels, nodes, what)
        core = without_common_ends(names)
        if serial_numbers(core) and not is_counting(core):
            raise _two_readings(labels, what)
    grid = grid_of(labels, names)
    if shared and (np.diff(grid[:, 0]) < 0).any():
        return found(names, grid, Matched.BY_INPUTS)
    return found(names, grid, Matched.BY_HEADER if nodes is None else Matched.BY_POSITION)


def match_pair(
    x: Columns,
    y: Columns,
    nodes: Nodes,
    channels: tuple[int, int] = (1, 1),
    what: tuple[str, str] = ("X", "y"),
) -> tuple[Layout, Layout]:
    """Match inputs and outputs to the same nodes. A single column of outputs belongs to no node.

    If the nodes have no names, the names that the two tables share decide, in the order of x. Channels that
    have the same names in both tables also follow x.
    """
    count = _count(x, nodes, channels[0], what[0])
    if _width(y) == 1 < count:
        return match(x, nodes, channels[0], what[0]), off_the_nodes(y)
    _count(y, nodes or unnamed(count), channels[1], what[1])
    shared = None
    if not isinstance(x, int) and not isinstance(y, int) and (nodes is None or is_numbered(nodes)):
        shared = shared_names(x, y, count, what)
    inputs = match(x, nodes, channels[0], what[0], shared)
    outputs = match(y, nodes, channels[1], what[1], shared)
    for named, other, names in [(inputs, outputs, what), (outputs, inputs, what[::-1])]:
        # The order of the channels matters only to a table that has several too.
        order = named.grid[:, 0] if len(other.channels) == 1 else np.array(named.order)
        if (np.diff(order) < 0).any() and (named.how, other.how) == (Matched.BY_NAME, Matched.BY_POSITION):
            raise half_labelled(*names)
    how = Matched.BY_POSITION if nodes is None and shared is None else outputs.how
    return inputs, with_channels(replace(outputs, nodes=inputs.nodes, how=how), inputs.channels)


def half_labelled(reordered: str, other: str) -> ValueError:
    return ValueError(
        f"{reordered} was reordered by its names, and {other} names no nodes, so it may follow either order; "
        f"label both (in a pipeline, with set_output(transform='pandas')), or {LIST_THE_NODES}."
    )


def off_the_nodes(columns: Columns) -> Layout:
    """Return the layout of outputs that belong to no node. Their labels name their channels."""
    layout = Layout.of(columns, _width(columns))
    return replace(layout, channels=layout.labels or layout.channels, how=Matched.INVARIANT)


def with_channels(layout: Layout, channels: Sequence[str]) -> Layout:
    """List a layout's channels in the order of these names, if it has the same ones."""
    own, wanted = comparable(layout.channels, channels)
    if own == wanted or sorted(own) != sorted(wanted):
        return layout
    # Channels of one name, as in a header that repeats the nodes, keep their order.
    places = np.argsort(own, kind="stable")[np.argsort(np.argsort(wanted, kind="stable"))]
    return layout.take(channels=places)


def comparable(first: Sequence[str], second: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return two lists of channels in the spelling in which they share the most names; none if one is unnamed.

    So x, y and z are the same channels as X, Y and Z, as vx_next, vy_next and vz_next, and as x1, y1 and z1.
    """
    if not are_named(first) or not are_named(second):
        return [], []
    a, b = list(map(folded, first)), list(map(folded, second))
    spellings = [(list(first), list(second)), (a, b)]
    spellings += [(without_common_ends(a, keep), without_common_ends(b, keep)) for keep in (digits, "")]
    return max(spellings, key=lambda pair: len(set(pair[0]) & set(pair[1])))


def match_again(fitted: Layout, columns: Columns, what: str = "X") -> Layout:
    """Match a later table that should have the columns of a fitted one, perhaps in another order."""
    is_labelled = not isinstance(columns, int) and (
        not is_counting(columns) or bool(set(columns) & set(fitted.labels or fitted.nodes))
    )
    if isinstance(columns, int) or not is_labelled or (fitted.labels is None and fitted.spare):
        if _width(columns) != fitted.width:
            raise ValueError(f"{what} has {_width(columns)} columns, but the model takes {fitted.width}.")
        if fitted.labels is not None and fitted.reorders:
            raise ValueError(
                f"{what} has no column names, and the model's columns were matched by name; "
                f"head them {some(fitted.labels)}."
            )
        return replace(fitted, labels=None, how=Matched.BY_POSITION)
    if fitted.labels is None:
        return with_channels(match(columns, fitted.nodes, len(fitted.channels), what), fitted.channels)
    places = places_of(fitted.labels, columns, what)
    order = tuple(places[index] for index in fitted.order)
    return replace(fitted, order=order, labels=tuple(columns), how=Matched.BY_NAME)


def places_of(fitted: Sequence[str], labels: Sequence[str], what: str) -> list[int]:
    """Return where each label of a fitted table stands in a later one, which must have no others."""
    spelling = str if set(labels) == set(fitted) else folded
    unused: dict[str, list[int]] = {}
    for index, label in enumerate(labels):
        unused.setdefault(spelling(label), []).append(index)
    places = []
    for label in fitted:
        if not unused.get(spelling(label)):
            raise ValueError(f"{what} lacks the column {label!r}, with which the model was fitted.")
        places.append(unused[spelling(label)].pop(0))
    if others := [labels[index] for indices in unused.values() for index in indices]:
        raise ValueError(f"{what} has columns that the model was not fitted with: {some(others)}.")
    return places


def require_one_order(nodes_by_name: Mapping[str, Nodes], what: str) -> None:
    """Refuse unlabelled numbers if two symmetries list the same nodes in different orders."""
    seen: dict[frozenset[str], tuple[str, tuple[str, ...]]] = {}
    for name, nodes in nodes_by_name.items():
        if nodes is not None:
            first, order = seen.setdefault(frozenset(nodes), (name, tuple(nodes)))
            if order != tuple(nodes):
                raise ValueError(
                    f"{first!r} and {name!r} have the same nodes in different orders, and {what} names none; "
                    f"pass {what} as a DataFrame with the nodes' names."
                )


def require_plain_numbering(nodes: Nodes, what: str) -> None:
    """Refuse unlabelled numbers for nodes such as 3, 1, 2, whose order is an accident."""
    if nodes is not None and not are_ordered(nodes) and is_miscounting(nodes):
        raise ValueError(
            f"{what} names no nodes, and the graph has them out of numerical order ({some(nodes)}), so it may follow "
            "either order. Name them, in a frame or as a model's nodes=, or fix theirs with as_graph(graph).on(nodes)."
        )


def positions(labels: Sequence[str], nodes: Sequence[str], what: str) -> tuple[Ints, str]:
    """Return the node that each label means, and how: by name, or else as a position from 0. Labels may repeat."""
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
        f"use its names, such as {nodes[0]!r}, or {LIST_THE_NODES}."
    )


def _width(columns: Columns) -> int:
    return columns if isinstance(columns, int) else len(columns)


def _count(columns: Columns, nodes: Nodes, channels: int, what: str) -> int:
    """Return the number of nodes, or refuse columns that do not divide among them."""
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
    raise ValueError(f"{problem}. An edge list lacks the nodes without edges: {LIST_THE_NODES}.")


def _require_order(nodes: Nodes, problem: str, remedy: str) -> None:
    if nodes is not None and not are_ordered(nodes):
        raise ValueError(
            f"{problem}, and the graph does not fix the order of its nodes ({some(nodes)}); "
            f"{remedy}, or {LIST_THE_NODES}."
        )


def _require_one_reading(labels: Sequence[str], nodes: Sequence[str], grid: Ints, what: str) -> None:
    """Refuse labels whose numbers, as in s2 or a_2, may count columns or channels instead of naming nodes."""
    if not all(map(str.isdecimal, nodes)) or all(label[:1].isdecimal() for label in labels):
        return
    is_shuffled = (np.diff(grid[:, 0]) < 0).any()
    has_no_numbers = not are_named(nodes) or (is_counting(labels) and are_ordered(nodes))
    may_be_channels = len(grid) == grid.shape[1] and (np.diff(grid.ravel()) < 0).any()
    if (is_shuffled and has_no_numbers) or may_be_channels:
        raise _two_readings(labels, what)


def _two_readings(labels: Sequence[str], what: str) -> ValueError:
    return ValueError(
        f"the numbers in {what}'s labels ({some(labels)}) may or may not be the nodes'; start each label "
        f"with its node's own number, or {LIST_THE_NODES}."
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
        f"graph's names; to add nodes without edges, {LIST_THE_NODES}."
    )
