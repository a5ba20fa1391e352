"""The layout of a table or of a representation: which column is which node and channel."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from symtheory._core.types import Ints
from symtheory.columns.names import are_named, in_order, unnamed

Columns: TypeAlias = Sequence[str] | int
"""A table's column labels, or the number of its columns if they have none."""


class Matched(StrEnum):
    """How a table's columns were assigned to nodes. The values are printed, and saved with a model."""

    BY_NAME = "by name"
    BY_POSITION = "by position"
    BY_HEADER = "by the names in the header"
    BY_INPUTS = "by the inputs' names"
    INVARIANT = "as one invariant output"


@dataclass(frozen=True)
class Layout:
    """Column `grid[i, j]` holds channel j of node i.

    An output that belongs to no node, such as a centroid, is a single node with all the columns as its
    channels. Names that are only positions are `Unnamed`.

    >>> layout = Layout(("a", "b"), ("x", "y"), order=(0, 2, 1, 3))
    >>> layout.grid.tolist(), layout.apply(np.array(["a_x", "b_x", "a_y", "b_y"])).tolist()
    ([[0, 2], [1, 3]], ['a_x', 'a_y', 'b_x', 'b_y'])
    """

    nodes: tuple[str, ...]
    channels: tuple[str, ...]
    order: tuple[int, ...]
    """The columns, node by node, and after them any spare ones that belong to no node."""
    labels: tuple[str, ...] | None = None
    """The labels of the columns, in the table's own order."""
    how: str | None = None
    """How the columns were assigned to nodes, as one of `Matched`. It is None until they have been."""
    lags: int = 1
    """For the inputs of a series: the channels are so many copies of the series' own, the newest first."""

    @staticmethod
    def of(columns: Columns, channels: int = 1) -> Layout:
        """Return the layout of a table as it stands, with `channels` columns side by side for each node."""
        width, labels = (columns, None) if isinstance(columns, int) else (len(columns), tuple(columns))
        return Layout(unnamed(width // channels), unnamed(channels), tuple(range(width)), labels)

    @staticmethod
    def on(nodes: tuple[str, ...], channels: int = 1) -> Layout:
        """Return the layout of columns that are known to go node by node."""
        return Layout(nodes, unnamed(channels), tuple(range(len(nodes) * channels)), how=Matched.BY_POSITION)

    @property
    def is_matched(self) -> bool:
        """Whether the nodes are known: a file's are once it is read, and a frame's once it is bound."""
        return self.how is not None

    @property
    def width(self) -> int:
        return len(self.order)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.nodes), len(self.channels)

    @property
    def grid(self) -> Ints:
        return np.array(self.order[: len(self.nodes) * len(self.channels)], dtype=np.intp).reshape(self.shape)

    @property
    def spare(self) -> tuple[int, ...]:
        return self.order[len(self.nodes) * len(self.channels) :]

    @property
    def columns(self) -> list[str] | None:
        """The labels, node by node."""
        return None if self.labels is None else [self.labels[index] for index in self.order]

    def title(self, column: int | np.integer[Any]) -> str:
        """Return a column's label or, if it has none, its number from 1."""
        return self.labels[column] if self.labels else f"column {column + 1}"

    @property
    def reorders(self) -> bool:
        """Whether the table's own order is another than node by node."""
        return list(self.order) != sorted(self.order)

    @property
    def is_side_by_side(self) -> bool:
        return not self.reorders and not self.spare

    def apply(self, values: NDArray[Any]) -> NDArray[Any]:
        """Put a table's columns node by node."""
        return values[..., list(self.order)] if self.reorders else values

    def restore(self, values: NDArray[Any]) -> NDArray[Any]:
        """Put columns that go node by node, such as predictions, in the table's order."""
        return values[..., np.argsort(self.order)] if self.reorders else values

    def take(
        self, nodes: Sequence[int] | Ints | None = None, channels: Sequence[int] | Ints | None = None
    ) -> Layout:
        """Return the layout of the same table, with its nodes or its channels listed in another order."""
        rows = range(len(self.nodes)) if nodes is None else nodes
        columns = range(len(self.channels)) if channels is None else channels
        order = (*self.grid[list(rows)][:, list(columns)].ravel().tolist(), *self.spare)
        return replace(
            self, nodes=in_order(self.nodes, rows), channels=in_order(self.channels, columns), order=order
        )

    def sorted(self) -> Layout:
        """Return the same layout with the nodes and the channels listed as they first appear in the table."""
        return self.take(np.argsort(self.grid.min(axis=1)), np.argsort(self.grid.min(axis=0)))

    def times(self, factor: tuple[str, ...]) -> Layout:
        """Return the layout of a tensor product with a space whose coordinates have the names `factor`."""
        count = len(factor)
        order = np.array(self.order)[:, None] * count + np.arange(count)
        channels = factor if len(self.channels) == 1 else unnamed(len(self.channels) * count)
        return Layout(self.nodes, self.channels if count == 1 else channels, tuple(order.ravel().tolist()))

    def lagged(self, lags: int) -> Layout:
        """Return the layout of the inputs that `Window` makes of a series with this one."""
        names = tuple(f"{name}_lag{lag}".lstrip("_") for lag in range(lags) for name in self.channels)
        channels = names if lags > 1 else self.channels
        return Layout(self.nodes, channels, tuple(range(self.width * lags)), how=self.how, lags=lags)

    def as_dict(self) -> dict[str, Any]:
        """Return what a saved symmetry holds of a layout. Names that are only positions become their number."""
        names = {"nodes": self.nodes, "channels": self.channels}
        saved = {key: list(each) if are_named(each) else len(each) for key, each in names.items()}
        return saved | {"order": list(self.order)}

    @staticmethod
    def from_dict(saved: dict[str, Any]) -> Layout:
        nodes, channels = (
            unnamed(each) if isinstance(each, int) else tuple(map(str, each))
            for each in (saved["nodes"], saved["channels"])
        )
        order, labels = tuple(saved["order"]), saved.get("labels")
        is_whole = sorted(order) == list(range(len(order))) and (labels is None or len(labels) == len(order))
        if not is_whole or not 0 < len(nodes) * len(channels) <= len(order):
            raise ValueError("its layout does not give each column one place")
        return Layout(nodes, channels, order, labels and tuple(labels), saved.get("how"))

    def __str__(self) -> str:
        return f"matched {self.how}" + (", and reordered" if self.reorders else "")


def concatenated(parts: Sequence[Layout | int]) -> Layout | None:
    """Return the layout of a direct sum, from that of each summand or, if it has none, its width.

    The summands on the nodes add channels, and the others add spare columns. It is None if no summand is on nodes.
    """
    on_nodes = [part for part in parts if isinstance(part, Layout)]
    if not on_nodes:
        return None
    first = max(on_nodes, key=lambda part: len(part.nodes))
    grids, channels, spare, start = [], list[str](), list[int](), 0
    for part in parts:
        width = part if isinstance(part, int) else part.width
        if isinstance(part, Layout) and len(part.nodes) == len(first.nodes):
            grids.append(start + part.grid)
            channels += part.channels if are_named(part.channels) else [""] * len(part.channels)
            spare += [start + column for column in part.spare]
        else:
            spare += range(start, start + width)
        start += width
    names = tuple(channels) if any(channels) else unnamed(len(channels))
    return Layout(first.nodes, names, (*np.hstack(grids).ravel().tolist(), *spare))


def has_names(layout: Layout | None) -> bool:
    return layout is not None and (are_named(layout.nodes) or are_named(layout.channels))
