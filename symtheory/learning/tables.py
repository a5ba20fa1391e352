"""How the columns of X and y meet a symmetry: DataFrames by name, and arrays by position."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from symtheory._core.types import Floats
from symtheory.columns.matching import Nodes, columns_of, match, match_pair, require_one_order
from symtheory.learning.data import as_constraint
from symtheory.least_squares.constraint import Constraint
from symtheory.reps import Projection


@dataclass(frozen=True)
class ColumnOrder:
    """The columns of X and of y, node by node."""

    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    nodes: Nodes = field(default=None, compare=False)

    @property
    def reorders(self) -> bool:
        return any(list(order) != sorted(order) for order in (self.inputs, self.outputs))

    def restored(self, theta: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """An affine map in node order, for the columns as they were given."""
        if not self.reorders:
            return theta, intercept
        rows, columns = np.argsort(self.inputs), np.argsort(self.outputs)
        return theta[np.ix_(rows, columns)], intercept[columns]


@dataclass(frozen=True)
class Matched:
    """A symmetry, and the order of the columns on which it acts."""

    constraint: Constraint
    order: ColumnOrder

    def asks_the_same_as(self, other: Matched) -> bool:
        if self.constraint.is_void or other.constraint.is_void:
            return self.constraint.is_void and other.constraint.is_void
        return self.order == other.order and self.constraint.Q == other.constraint.Q


@dataclass(frozen=True)
class Tables:
    """X and y as the user gave them, with (d, k) columns."""

    X: Any
    y: Any
    shape: tuple[int, int]
    channels: tuple[int, int]
    fit_intercept: Any

    def matched(self, symmetry: Any) -> Matched:
        constraint = as_constraint(symmetry, self.shape, self.channels, self.fit_intercept)
        if constraint.is_void and self.channels == (1, 1):  # any order gives the same fit
            return Matched(constraint, self._as_given)
        nodes = constraint.Q.nodes
        if nodes is None:
            return Matched(constraint, self.order(None))
        # A symmetry of all the columns knows how many each node has. Other outputs have no channels on nodes.
        outputs_have_nodes = Projection(constraint.Q.psi).nodes is not None
        channels = self.shape[0] // len(nodes), self.shape[1] // len(nodes) if outputs_have_nodes else 0
        return Matched(constraint, replace(self, channels=channels).order(nodes))

    def all_matched(self, symmetries: Mapping[str, Any]) -> dict[str, Matched]:
        matched = {}
        for name, symmetry in symmetries.items():
            try:
                matched[name] = self.matched(symmetry)
            except ValueError as reason:
                raise type(reason)(f"for the symmetry {name!r}: {reason}") from None
        if not _is_labelled(self.X):
            require_one_order(
                {
                    name: each.constraint.Q.nodes
                    for name, each in matched.items()
                    if not each.constraint.is_void
                },
                "X",
            )
        return matched

    def order(self, nodes: Nodes) -> ColumnOrder:
        """That of these nodes; or if they have no names, that of X."""
        (d, k), (in_channels, out_channels) = self.shape, self.channels
        is_labelled = _is_labelled(self.X), _is_labelled(self.y)
        if d * out_channels == k * in_channels and any(is_labelled):
            if nodes is not None and not all(
                is_labelled
            ):  # an array follows the nodes' order, whatever made it
                nodes = tuple(nodes)
            x, y = match_pair(columns_of(self.X), columns_of(self.y), nodes, self.channels)
            return ColumnOrder(tuple(x.order), tuple(y.order), x.nodes if is_labelled[0] else None)
        if is_labelled[0]:
            x = match(columns_of(self.X), nodes, in_channels, "X")
            return replace(self._as_given, inputs=tuple(x.order), nodes=x.nodes)
        return self._as_given

    @property
    def _as_given(self) -> ColumnOrder:
        return ColumnOrder(tuple(range(self.shape[0])), tuple(range(self.shape[1])))

    def input_names(self, order: ColumnOrder) -> list[str]:
        """For messages."""
        return [
            repr(self.X.columns[i]) if _is_labelled(self.X) else f"{i} (counting from 0)"
            for i in order.inputs
        ]


def _is_labelled(table: Any) -> bool:
    return hasattr(table, "columns")
