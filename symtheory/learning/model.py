"""A fitted map, with all that it takes to apply it to new rows."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from symtheory._core.types import Floats
from symtheory.columns.alignment import Layouts
from symtheory.columns.frames import as_pandas, labels_of
from symtheory.columns.layout import Layout, Matched
from symtheory.columns.matching import match, match_again
from symtheory.columns.names import Nodes, are_named, node_names
from symtheory.learning.dataset import finite_table
from symtheory.learning.kernel_map import KernelMap
from symtheory.learning.series.axis import in_time_order
from symtheory.learning.series.suspects import without_codes
from symtheory.learning.series.window import Window, beginnings


@dataclass(frozen=True, eq=False)
class FittedModel:
    """Y ≈ X @ theta + intercept, or a kernel fit plus the intercept, with the columns of X and of Y node by node.

    `inputs` and `outputs` are the layouts of the tables that it was fitted to. With a `window`, both were one series.
    """

    map: Floats | KernelMap
    intercept: Floats
    inputs: Layout
    outputs: Layout
    window: Window | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The options with which a command read its files."""

    def __post_init__(self) -> None:
        columns, nodes, window = self.inputs.width, len(self.nodes), self.window
        d, k = columns * (window.lags if window else 1), self.outputs.width
        if self.map.shape != (d, k) or self.intercept.shape != (k,):
            raise ValueError(
                f"theta has shape {self.map.shape} and intercept {self.intercept.shape}, but its tables have "
                f"{d} inputs and {k} outputs"
            )
        if window and not nodes * window.channels == columns == k:
            raise ValueError(f"its {d} inputs and {k} outputs do not fit its {nodes} nodes")

    @property
    def theta(self) -> Floats:
        if isinstance(self.map, KernelMap):
            raise AttributeError("this model is a kernel fit, which has no theta; use predict.")
        return self.map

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
        count = len(outputs.channels)
        endings = [f"_{channel}" for channel in range(count)] if count > 1 else [""]
        names = [node + ending for node in self.nodes for ending in endings]
        return list(outputs.restore(np.array(names)).tolist())

    def predict(self, X: Any) -> Floats:
        """Return the outputs, in the order of `output_names`. A frame's columns are matched by name.

        For a series, each row that has all its lags gives the forecast for `window.horizon` steps later. A frame
        with dates is put in time order first, and a missing value is the last one before it.
        """
        if self.window and (frame := as_pandas(X)) is not None:
            X = in_time_order(frame, "X", self.window.step)
        values = finite_table(X, "X", may_be_missing=self.window is not None)
        if values.ndim != 2:
            raise ValueError(f"X has shape {values.shape}; pass a row for each sample.")
        values = without_codes(values, self.reading.get("missing", ())) if self.window else values
        return self.predict_table(values, match_again(self.inputs, labels_of(X) or values.shape[1]))

    def predict_table(self, values: Floats, layout: Layout) -> Floats:
        """Return the outputs for a table that has been matched to the model's inputs."""
        X = layout.apply(values)
        if self.window:
            X = self.window.inputs(X)[self._first_row(values, layout, self.window) :]
        return self.outputs.restore((self.map(X) if callable(self.map) else X @ self.map) + self.intercept)

    def _first_row(self, series: Floats, layout: Layout, window: Window) -> int:
        """Return the row by which every column that the model uses has begun."""
        is_used = np.ones(self.map.shape[0], dtype=bool) if callable(self.map) else self.map.any(axis=1)
        is_used = is_used.reshape(-1, window.lags, window.channels).any(axis=1).ravel()
        first_rows = beginnings(series) * layout.restore(is_used)
        if (first := int(first_rows.max())) > len(series) - window.lags:
            raise ValueError(
                f"{layout.title(first_rows.argmax())!r} has no value in the first {first:,} of the {len(series):,} "
                "rows, and a forecast needs one; give earlier rows too, or fit again without that column."
            )
        return first

    def theta_on(self, nodes: Nodes, what: str) -> tuple[Floats, Layouts, Layout]:
        """Return Θ with its nodes in this order, the layouts of its two sides, and how the nodes were matched."""
        if callable(self.map):
            raise ValueError(f"{what} holds a kernel fit, which has no Θ; fit again without a kernel.")
        found = match(self.nodes if are_named(self.nodes) else len(self.nodes), nodes, 1, what)
        sides, places = [], []
        for side in self.inputs.lagged(self.window.lags) if self.window else self.inputs, self.outputs:
            how = side.how or Matched.BY_POSITION
            side = replace(side, order=tuple(range(side.width)), labels=None, how=how)
            is_on_nodes = len(side.nodes) == len(self.nodes)
            places.append(side.take(found.order).order if is_on_nodes else side.order)
            sides.append(replace(side, nodes=found.nodes) if is_on_nodes else side)
        return self.theta[np.ix_(*places)], (sides[0], sides[1]), found

    def save(self, path: str | os.PathLike[str]) -> Path:
        from symtheory.files.models import save_model

        return save_model(self, path)
