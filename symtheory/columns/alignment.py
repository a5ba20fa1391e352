"""Putting the nodes and channels of two tables in the order of a symmetry's names."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np

from symtheory.columns.labels import find_nodes
from symtheory.columns.layout import Columns, Layout, Matched
from symtheory.columns.matching import (
    comparable,
    half_labelled,
    match,
    match_pair,
    off_the_nodes,
    require_plain_numbering,
    with_channels,
)
from symtheory.columns.names import AsTheyStand, Nodes, are_named, some, unnamed

Layouts: TypeAlias = tuple[Layout, Layout]
"""The layouts of the inputs and of the outputs."""

Wanted: TypeAlias = tuple[Layout | None, Layout | None]
"""A symmetry's layouts. A side has none if nothing tells which of its coordinates belong to a node."""


def align(tables: Layouts, wanted: Wanted = (None, None), what: tuple[str, str] = ("X", "y")) -> Layouts:
    """Return the tables' layouts with their nodes and channels listed in the symmetry's order.

    Where the symmetry has no names, the inputs keep their own order, and the outputs follow them.
    """
    if not tables[0].is_matched:
        inputs, outputs = _read_labels(tables, wanted, what)
    else:
        inputs, outputs = (on_nodes(table, wanted[0], name) for table, name in zip(tables, what, strict=True))
    moved = on_channels(inputs, wanted[0], what[0])
    if wanted[1] is not None and isinstance(wanted[1].channels, AsTheyStand):
        return moved, outputs.take(channels=np.argsort(outputs.grid.min(axis=0)))
    followed = on_channels(with_channels(outputs, moved.channels), wanted[1], what[1])
    if inputs.shape == outputs.shape:
        if moved != inputs and not are_named(outputs.channels):
            raise half_labelled(*what)
        if followed != outputs and not are_named(inputs.channels):
            raise half_labelled(*what[::-1])
    return moved, followed


def coordinates(table: Layout, wanted: Layout | None) -> tuple[int, ...]:
    """Return the column of an aligned table that each of the symmetry's coordinates stands for."""
    if wanted is None or wanted.shape != table.shape or not wanted.reorders:
        return table.order
    return tuple(wanted.restore(np.array(table.order)).tolist())


def on_nodes(table: Layout, wanted: Layout | None, what: str) -> Layout:
    """List the nodes of a table that is matched already in the order of a symmetry's names."""
    if wanted is None or not are_named(wanted.nodes):
        return table
    if table.nodes == wanted.nodes or table.how == Matched.INVARIANT:
        return table
    names = table.nodes if are_named(table.nodes) else len(table.nodes)
    return table.take(match(names, tuple(wanted.nodes), what=what).order)


def on_channels(table: Layout, wanted: Layout | None, what: str) -> Layout:
    """List a table's channels in the order of a symmetry's. With wholly other names they go by position."""
    if wanted is None or len(wanted.channels) != len(table.channels):
        return table
    table = with_channels(table, wanted.channels)
    own, names = comparable(table.channels, wanted.channels)
    if any(name != other and name in own for name, other in zip(names, own, strict=True) if name):
        raise ValueError(
            f"the symmetry acts on the channels {some(wanted.channels, 8)}, and {what} has "
            f"{some(table.channels, 8)}; name them alike, or put each node's columns in that order."
        )
    return table


def _read_labels(tables: Layouts, wanted: Wanted, what: tuple[str, str]) -> Layouts:
    """Match two tables to the symmetry's nodes or, if those have no names, to each other."""
    inputs, outputs = map(_by_position, tables, wanted)
    if inputs.labels is None:
        require_plain_numbering(inputs.nodes, what[0])
    if inputs.labels is None and outputs.labels is None:
        return inputs, outputs
    nodes = inputs.nodes if are_named(inputs.nodes) else None
    if nodes and (inputs.labels is None or outputs.labels is None):
        nodes = tuple(nodes)  # an array follows the nodes' order, however they came by it
    x, y = _node_columns(inputs, nodes), _node_columns(outputs, nodes)
    channels = len(inputs.channels), len(outputs.channels)

    is_paired = len(inputs.nodes) == len(outputs.nodes)
    if wanted[1] is None and (nodes or channels[0] != len(tables[0].channels) or not is_paired):
        # Only the outputs' labels can tell that they belong to the nodes.
        names = match(_labels(inputs, x), nodes, channels[0], what[0]).nodes
        grid = find_nodes(outputs.labels, names) if outputs.labels and are_named(names) else None
        is_paired, y = grid is not None, list(range(outputs.width))
        channels = channels[0], 1 if grid is None else grid.shape[1]

    if not is_paired:
        found = match(_labels(inputs, x), nodes, channels[0], what[0])
        return _among_all(found, inputs, x), off_the_nodes(outputs.labels or outputs.width)
    if inputs.labels is None and not inputs.is_side_by_side:
        # Such an array was put together for this symmetry, so it cannot be in the order of y.
        return inputs, _among_all(match(_labels(outputs, y), nodes, channels[1], what[1]), outputs, y)
    pair = match_pair(_labels(inputs, x), _labels(outputs, y), nodes, channels, what)
    return _among_all(pair[0], inputs, x), _among_all(pair[1], outputs, y)


def _by_position(table: Layout, wanted: Layout | None) -> Layout:
    """Return the layout that a table has if its columns are the symmetry's coordinates as they stand."""
    # A group without names may permute all the columns, and then only the table knows its nodes.
    if wanted is not None and (are_named(wanted.nodes) or wanted.reorders or len(table.channels) == 1):
        table = replace(wanted, channels=unnamed(len(wanted.channels)), labels=table.labels)
    return replace(table, how=Matched.BY_POSITION)


def _node_columns(table: Layout, nodes: Nodes) -> list[int]:
    """Return the columns that belong to nodes: by their labels if those tell, and else by position."""
    can_search = table.spare and table.labels and nodes
    grid = find_nodes(table.labels or (), nodes or (), len(table.spare)) if can_search else None
    return sorted((table.grid if grid is None else grid).ravel().tolist())


def _labels(table: Layout, columns: list[int]) -> Columns:
    return len(columns) if table.labels is None else [table.labels[column] for column in columns]


def _among_all(found: Layout, table: Layout, columns: list[int]) -> Layout:
    """Extend the layout of some columns to the whole table. If they named no nodes, keep the positional order."""
    if not are_named(found.channels) and found.shape == table.shape:
        return replace(table, nodes=found.nodes)
    spare = sorted(set(range(table.width)) - set(columns))
    return replace(found, order=(*(columns[index] for index in found.order), *spare), labels=table.labels)
