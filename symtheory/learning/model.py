"""A fitted linear map, with all that it takes to apply it to new rows."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from symtheory._core.checks import real_array
from symtheory._core.types import Floats
from symtheory.columns.alignment import Layouts
from symtheory.columns.frames import labels_of, values_of
from symtheory.columns.layout import Layout, Matched
from symtheory.columns.matching import match, match_again
from symtheory.columns.names import Nodes, are_named, node_names
from symtheory.learning.window import Window


@dataclass(frozen=True, eq=False)
class FittedModel:
    """Y ≈ X @ theta + intercept, with the columns of X and of Y node by node.

    `inputs` and `outputs` are the layouts of the tables that it was fitted to. With a `window`, both were one series.
    """

    theta: Floats
    intercept: Floats
    inputs: Layout
    outputs: Layout
    window: Window | None = None

    def __post_init__(self) -> None:
        columns, nodes, window = self.inputs.width, len(self.nodes), self.window
        d, k = columns * (window.lags if window else 1), self.outputs.width
        if self.theta.shape != (d, k) or self.intercept.shape != (k,):
            raise ValueError(
                f"theta has shape {self.theta.shape} and intercept {self.intercept.shape}, but its tables have "
                f"{d} inputs and {k} outputs"
            )
        if window and not nodes * window.channels == columns == k:
            raise ValueError(f"its {d} inputs and {k} outputs do not fit its {nodes} nodes")

    @property
    def nodes(self) -> tuple[str, ...]:
        return node_names(self.inputs.nodes)

    @property
    def output_names(self) -> list[str]:
        """The header of the predictions: the fitted table's own, or else the nodes' names."""
        outputs = self.outputs
        if outputs.labels is not None:
            return list(outputs.labels)
        if len(outputs.nodes) != len(self.nodes) or outputs.spare:
            return ["y"] if outputs.width == 1 else [f"y_{column}" for column in range(outputs.width)]
        endings = (
            [f"_{channel}" for channel in range(len(outputs.channels))] if outputs.channels[1:] else [""]
        )
        return list(
            outputs.restore(np.array([node + ending for node in self.nodes for ending in endings])).tolist()
        )

    def predict(self, X: Any) -> Floats:
        """Return the outputs, in the order of `output_names`. A frame's columns are matched by name.

        For a series, each row that has all its lags gives the forecast for `window.horizon` rows later.
        """
        values = real_array(values_of(X), "X")
        if values.ndim != 2:
            raise ValueError(f"X has shape {values.shape}; pass a row for each sample.")
        return self._predict_table(values, match_again(self.inputs, labels_of(X) or values.shape[1]))

    def _predict_table(self, values: Floats, layout: Layout) -> Floats:
        """Return the outputs for a table that has been matched to the model's inputs."""
        X = layout.apply(values) if self.window is None else self.window.inputs(layout.apply(values))
        return self.outputs.restore(X @ self.theta + self.intercept)

    def _theta_on(self, nodes: Nodes, what: str) -> tuple[Floats, Layouts, Layout]:
        """Return Θ with its nodes in this order, the layouts of its two sides, and how the nodes were matched."""
        found = match(self.nodes if are_named(self.nodes) else len(self.nodes), nodes, 1, what)
        sides, places = [], []
        for side in self.inputs.lagged(self.window.lags) if self.window else self.inputs, self.outputs:
            side = replace(
                side, order=tuple(range(side.width)), labels=None, how=side.how or Matched.BY_POSITION
            )
            is_on_nodes = len(side.nodes) == len(self.nodes)
            places.append(side.take(found.order).order if is_on_nodes else side.order)
            sides.append(replace(side, nodes=found.nodes) if is_on_nodes else side)
        return self.theta[np.ix_(*places)], (sides[0], sides[1]), found

    def save(self, path: str | os.PathLike[str]) -> Path:
        from symtheory.files.models import save_model

        return save_model(self, path)
