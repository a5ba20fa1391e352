"""The one place where a symmetry becomes a projection on the columns of data, or of a known Θ."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats
from symtheory.columns.alignment import Layouts, align, coordinates
from symtheory.columns.frames import labels_of, row_labels_of
from symtheory.columns.labels import find_nodes, grid_of, namings
from symtheory.columns.layout import Layout, has_names
from symtheory.columns.matching import comparable
from symtheory.columns.names import AsTheyStand, are_named, is_counting, some, unnamed
from symtheory.groups import trivial
from symtheory.reps import matrices
from symtheory.reps.naming import laid_out, reordered
from symtheory.reps.projection.projection import Projection, as_projection
from symtheory.reps.representation import Representation

_OPTIONS = "in_channels", "out_channels"


class WrongWidth(ValueError):
    """A table has another number of columns than the symmetry acts on."""


@dataclass(frozen=True, eq=False)
class Binding:
    """A symmetry on the columns of two tables.

    `Q.channels(*channels)` acts on `X[:, columns[0]]` and `Y[:, columns[1]]`. The tables' `layouts` list their
    nodes and channels in the symmetry's order.
    """

    Q: Projection
    channels: tuple[int, int]
    layouts: Layouts
    columns: tuple[tuple[int, ...], tuple[int, ...]]

    @property
    def projection(self) -> Projection:
        """The projection of maps between the two tables as they stand."""
        if self.channels == (1, 1):
            Q = reordered(self.Q, *(np.argsort(order).tolist() for order in self.columns))
            # What has moved takes the tables' names, so that it stays in place if it is bound to them again.
            return Q if Q is self.Q else laid_out(Q, *map(_with_names, (Q.phi, Q.psi), self.layouts))
        sides = zip(self.columns, self.channels, strict=True)
        by_node = [np.reshape(order, (-1, count)) // count for order, count in sides]
        if all((nodes == nodes[:, :1]).all() for nodes in by_node):  # moving whole nodes keeps Q small
            Q = reordered(self.Q, *(np.argsort(nodes[:, 0]).tolist() for nodes in by_node))
            return Q.channels(*self.channels)
        Q = self.Q.channels(*self.channels)
        return reordered(Q, *(np.argsort(order).tolist() for order in self.columns))


def _with_names(phi: Representation, table: Layout) -> Layout | None:
    """Return a table's layout without its labels or, if it has no names, that of φ."""
    return Layout(table.nodes, table.channels, table.order) if has_names(table) else phi._layout


def bind(
    symmetry: object,
    inputs: Layout,
    outputs: Layout,
    what: tuple[str, str] = ("X", "y"),
    name: str = "symmetry",
) -> Binding:
    """Widen a symmetry to the channels or the lags of two tables, and match its nodes and channels to theirs.

    It may act on the nodes, or on all the columns. None imposes nothing, and for a group or a representation
    a single output is invariant. `what` and `name` are for messages.

    >>> from symtheory import group
    >>> swap = group("S2 x 1").named("abc")
    >>> bound = bind(swap, Layout.of(["c_x", "c_y", "a_x", "a_y", "b_x", "b_y"], channels=2), Layout.of(1))
    >>> bound.columns[0], bound.projection.shape, bound.projection.rank
    ((2, 3, 4, 5, 0, 1), (6, 1), 4)
    """
    tables, shape = (inputs, outputs), (inputs.width, outputs.width)
    Q = _nothing(inputs, outputs, what) if symmetry is None else as_projection(symmetry, name)
    has_one_output = outputs.width == 1 == len(outputs.channels)
    if has_one_output and Q.shape[1] > 1 and not isinstance(symmetry, Projection):
        Q = Projection(Q.phi, Representation.trivial(Q.group))
    if inputs.lags > 1 and Q.shape == (inputs.width // inputs.lags, outputs.width):
        return _on_each_lag(Q, inputs, outputs)

    channels = len(inputs.channels), len(outputs.channels)
    if Q.shape == shape and not inputs.spare and not outputs.spare:
        channels = 1, 1
    for table, size, count, side, option in zip(tables, Q.shape, channels, what, _OPTIONS, strict=True):
        require_width(side, table.width, size, option, count)
    wanted = _widened(Q.phi, channels[0]), _widened(Q.psi, channels[1])

    if len(inputs.channels) == 1 == len(outputs.channels) and Q.rank == math.prod(Q.shape):
        with suppress(ValueError):  # any order gives the same fit, so names that do not match do no harm
            tables = align(tables, what=what)
        return Binding(Q, channels, tables, (tables[0].order, tables[1].order))
    aligned = align(tables, wanted, what)
    if channels == (1, 1):
        for phi, given, found, side in zip((Q.phi, Q.psi), tables, aligned, what, strict=True):
            _require_same_nodes(phi, given, found, side)
        _require_one_channel_order(Q, *aligned, what)
    columns = coordinates(aligned[0], wanted[0]), coordinates(aligned[1], wanted[1])
    return Binding(Q, channels, aligned, columns)


def _nothing(inputs: Layout, outputs: Layout, what: tuple[str, str]) -> Projection:
    """Return the projection that imposes nothing on the nodes of two tables."""
    for table, side, option in zip((inputs, outputs), what, _OPTIONS, strict=True):
        if table.width % len(table.channels) and not table.is_matched:
            raise ValueError(
                f"{side} has {table.width} columns, which is no multiple of {option}={len(table.channels)}."
            )
    G, count = trivial(max(1, len(inputs.nodes))), max(1, len(outputs.nodes))
    return Projection(G, None if count == G.degree else Representation.trivial(G, count))


def _widened(phi: Representation, channels: int) -> Layout | None:
    return phi._layout if phi._layout is None or channels == 1 else phi._layout.times(unnamed(channels))


def _on_each_lag(Q: Projection, inputs: Layout, series: Layout) -> Binding:
    """Bind a symmetry of one row of a series. The lags then are channels, on which it does not act."""
    lags, count = inputs.lags, len(series.channels)
    newest_row = replace(series, order=tuple(inputs.grid[:, :count].ravel().tolist()), labels=None)
    newest = bind(Q, newest_row, series)
    columns = np.array(newest.columns[0])[:, None] + count * np.arange(lags)
    layouts = inputs.take(newest.layouts[0].grid[:, 0] // len(inputs.channels)), newest.layouts[1]
    return Binding(Q, (lags, 1), layouts, (tuple(columns.ravel().tolist()), newest.columns[1]))


def require_width(name: str, width: int, nodes: int, option: str, channels: int) -> None:
    if width == nodes * channels:
        return
    message = (
        f"{name} has {width} columns, but the symmetry acts on {nodes} nodes and {option} is {channels}."
    )
    if width % nodes == 0:
        message += f" If each has {width // nodes} values side by side, pass {option}={width // nodes}."
    on_pairs = {math.comb(nodes, 2) * channels: "pairs()", nodes**2 * channels: "tensor_power(2)"}
    if nodes > 2 and width in on_pairs:
        message += f" If they belong to pairs of nodes, let Representation(G).{on_pairs[width]} act on them."
    raise WrongWidth(message)


def _require_same_nodes(phi: Representation, given: Layout, found: Layout, what: str) -> None:
    """Refuse a symmetry of all the columns that was built for another way to group them into nodes."""
    if phi._layout is not None and phi._layout.shape == found.shape and are_named(found.channels):
        return  # the labels have placed every column
    sizes = phi._rule.factor_sizes
    slow = [math.prod(sizes[:cut]) for cut in range(1, len(sizes))]
    fast = [phi.dimension // size for size in slow]
    if len(given.channels) > 1:
        counts = [len(given.channels)]
    else:
        counts = [count for count in slow if given.labels and _have_channels(given.labels, count)]
    is_reordered = len(given.channels) > 1 and phi._layout and phi._layout.reorders
    for count in counts:
        cuts_a_factor = any(count % size and size % count for size in fast)
        is_transposed = count not in fast and (count in slow or cuts_a_factor)
        if count < phi.dimension and (is_transposed or is_reordered):
            raise ValueError(
                f"{what} has {phi.dimension // count} nodes with {count} channels side by side, but the symmetry "
                "was built for another order of the columns; put the nodes first, as in nodes.outer(rotation). "
                f"If it leaves them in place, take Representation(trivial({phi.dimension // count})) for them."
            )


def _have_channels(labels: Sequence[str], count: int) -> bool:
    """Test whether labels go node by node with `count` channels each, as a_x, a_y, b_x, b_y do with two."""
    grids = (grid_of(labels, names) for names in namings(labels, len(labels) // count))
    return count > 1 and any((np.diff(grid.ravel()) > 0).all() for grid in grids)


def _require_one_channel_order(Q: Projection, inputs: Layout, outputs: Layout, what: tuple[str, str]) -> None:
    """Refuse tables that list the channels that they share, such as x and y of x, y, z, in different orders."""
    own = Q.psi._layout
    if own is not None and (are_named(own.channels) or isinstance(own.channels, AsTheyStand)):
        return
    if _have_one_order(inputs, outputs):
        inputs, outputs = inputs.sorted(), outputs.sorted()
        # A ψ that treats the channels otherwise than φ may have been built for the outputs' own order.
        if _have_one_order(inputs, outputs) or _treat_channels_alike(Q, len(inputs.channels)):
            return
    raise ValueError(
        f"{what[0]} has the channels {some(inputs.channels, 8)} and {what[1]} has {some(outputs.channels, 8)}, "
        "and the symmetry acts on them by position; put those that they share in one order, and build or "
        "find the symmetry for that order."
    )


def _have_one_order(inputs: Layout, outputs: Layout) -> bool:
    x, y = comparable(inputs.channels, outputs.channels)
    return [name for name in x if name and name in y] == [name for name in y if name and name in x]


def _treat_channels_alike(Q: Projection, count: int) -> bool:
    """Test whether φ and ψ do the same to a node's `count` channels, wherever they move that node."""

    def on_channels(phi: Representation) -> list[Floats]:
        images = map(matrices.numeric, phi._rule.all_matrices)
        return [matrices.on_channels(image, count) for image in images]

    if Q.phi == Q.psi:
        return True
    are_whole_nodes = not np.remainder(Q.shape, count).any()
    return are_whole_nodes and np.allclose(on_channels(Q.phi), on_channels(Q.psi), atol=ROUNDING)


def on_frame(Q: Projection, W: Any) -> Projection:
    """Return a projection for the rows and columns of a labelled map or vector. For an array it is Q itself."""
    if not has_names(Q.phi._layout):
        return Q
    (d, k), rows, columns = Q.shape, row_labels_of(W), labels_of(W)
    rows = None if rows is None or is_counting(rows) else rows
    if rows and np.shape(W) in [(d,), (d, 1)]:
        order = np.argsort(input_columns(Q, rows, "W")).tolist()
        return reordered(Q, order, order if Q.phi == Q.psi else range(k))
    if columns is None or np.shape(W) != Q.shape:
        return Q
    rows = rows or (columns if d == k else None)
    return bind(Q, Layout.of(rows or d), Layout.of(columns), ("W", "the header of W")).projection


def with_named_channels(Q: Projection, inputs: Layout, outputs: Layout) -> Layouts:
    """A bare array of another size is more likely a mistake, but labels that name the nodes show their channels."""

    def shown(side: Layout, nodes: Sequence[str]) -> Layout:
        if side.labels and find_nodes(side.labels, nodes) is not None:
            return Layout.of(side.labels, side.width // len(nodes))
        return side

    if inputs.labels and (nodes := Q.nodes) and Q.shape[0] == len(nodes) < inputs.width:
        return shown(inputs, nodes), shown(outputs, nodes)
    return inputs, outputs


def input_columns(Q: Projection, labels: Sequence[str], name: str) -> tuple[int, ...]:
    """Return the column of a labelled table that each of a symmetry's inputs stands for."""
    return bind(Q.phi, Layout.of(labels), Layout.of(1), (name, "y")).columns[0]


def require_own_order(Q: Projection, X: Any, name: str) -> None:
    """Refuse a frame in another order than the symmetry's, since a function gets its entries without the labels."""
    if has_names(Q.phi._layout) and (labels := labels_of(X)):
        order = input_columns(Q, labels, name)
        if list(order) != sorted(order):
            wanted = some([labels[column] for column in order])
            raise ValueError(
                f"{name} has its columns in another order than the symmetry; pass them as {wanted}."
            )
