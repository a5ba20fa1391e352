"""The one way in for data. Arrays, frames, files and series all become a `Dataset`, which needs no later check."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array

from symtheory._core.checks import real_array, whole_number
from symtheory._core.types import Floats, Ints
from symtheory.columns.alignment import Layouts, align
from symtheory.columns.frames import labels_of, row_labels_of, values_of
from symtheory.columns.layout import Layout
from symtheory.columns.names import Nodes, as_names
from symtheory.learning.window import Window

_LARGEST = 1e60  # the search for a penalty takes fourth powers


@dataclass(frozen=True, eq=False)
class Dataset:
    """Samples as the rows of X and Y. The columns stay as they came, and two layouts say what they are.

    The layouts of files have been matched to nodes already. Those of frames and arrays are matched by `bind`.
    """

    X: Floats
    Y: Floats
    layouts: Layouts
    weights: Floats
    times: Ints
    """The rows' positions in the whole data set."""
    groups: Ints | None = None
    """Rows with one label stay in one fold."""
    gap: int = 0
    """Training rows within so many steps of a held-out row are dropped."""
    is_gap_measured: bool = False
    cv: Any = None
    """The folds that choose penalties, in any form that `splits` takes."""
    window: Window | None = None
    """How the samples were cut from a series, if they were."""
    source: Mapping[str, Any] = field(default_factory=dict)
    """What a saved result tells of where the data came from."""
    cache: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)
    """A place for decompositions of these rows, which all symmetries share."""

    @staticmethod
    def of(
        X: Any,
        y: Any,
        in_channels: int = 1,
        out_channels: int = 1,
        *,
        groups: Any = None,
        sample_weight: Any = None,
    ) -> Dataset:
        """Check a user's arrays or frames, which have `in_channels` and `out_channels` columns for each node."""
        if y is None:
            raise ValueError("the fit requires y to be passed, but the target y is None.")
        inputs = _of_safe_magnitude(finite_table(X, "X"), "X")
        outputs = _of_safe_magnitude(finite_table(y, "y", may_be_flat=True), "y")
        if len(inputs) != len(outputs):
            raise ValueError(
                f"X has shape {inputs.shape} and y {outputs.shape}; pass the same samples as the rows of both."
            )
        outputs, count = outputs.reshape(len(outputs), -1), len(inputs)
        layouts = (
            Layout.of(labels_of(X) or inputs.shape[1], whole_number(in_channels, "in_channels")),
            Layout.of(labels_of(y) or outputs.shape[1], whole_number(out_channels, "out_channels")),
        )
        weights = row_weights(sample_weight, count)
        return Dataset(inputs, outputs, layouts, weights, np.arange(count), _group_numbers(groups, count))

    @staticmethod
    def of_series(series: Floats, layout: Layout, window: Window) -> Dataset:
        """Cut a series into samples. The inputs go node by node, and the outputs keep the series' columns."""
        X, Y = window.inputs(layout.apply(window.past(series))), series[window.first_target :]
        return replace(Dataset.of(X, Y), layouts=(layout.lagged(window.lags), layout), window=window)

    @property
    def shape(self) -> tuple[int, int]:
        """(d, k): the numbers of inputs and of outputs."""
        return self.X.shape[1], self.Y.shape[1]

    @property
    def channels(self) -> tuple[int, int]:
        return len(self.layouts[0].channels), len(self.layouts[1].channels)

    def take(self, rows: Ints) -> Dataset:
        """Return some of the rows. Folds that the user gave were for all of them, and are dropped."""
        columns: dict[str, Any] = {name: getattr(self, name)[rows] for name in ("X", "Y", "weights", "times")}
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, **columns, groups=groups, cv=None, is_gap_measured=False)

    def matched(self, nodes: Nodes = None) -> Layouts:
        """Return the layouts with the nodes in the order of these names, or else in the order of X."""
        if nodes is None:
            return align(self.layouts)
        count = len(nodes)
        inputs, outputs = (Layout.on(as_names(nodes), max(1, width // count)) for width in self.shape)
        return align(self.layouts, (inputs, outputs if self.shape[1] % count == 0 else None))


def finite_table(table: Any, name: str, *, may_be_flat: bool = False) -> Floats:
    """Return a table's entries as floats, or say where one is missing."""
    values: Floats = check_array(
        values_of(table), dtype=np.float64, ensure_all_finite=False, ensure_2d=not may_be_flat, allow_nd=True
    )
    if values.ndim > 2:
        raise ValueError(
            f"{name} has shape {values.shape}; pass a row for each sample, with a node's channels side by side."
        )
    if np.isfinite(values).all():
        return values
    row, *column = np.argwhere(~np.isfinite(values))[0].tolist()
    place = f"row {row}" + "".join(f", column {index}" for index in column)
    if labels := labels_of(table):
        index = f"index {table.index[row]!r}, " if row_labels_of(table) else ""
        place += f" ({index}name {labels[column[0]]!r})"
    found = "NaN" if np.isnan(values[row, *column]) else "infinity"
    raise ValueError(f"{name} contains {found} at {place}, counting from 0; fill or drop the missing values.")


def _of_safe_magnitude(values: Floats, name: str) -> Floats:
    largest = max(values.max(), -values.min())
    if largest and not 1 / _LARGEST < largest < _LARGEST:
        raise ValueError(f"{name}'s largest entry is {largest:.3g}; rescale it to between 1e-60 and 1e60.")
    return values


def row_weights(sample_weight: Any, count: int) -> Floats:
    if sample_weight is None:
        return np.ones(count)
    weights = real_array(np.asarray(sample_weight), "sample_weight")
    if weights.ndim == 0:
        weights = np.full(count, weights)
    if weights.shape != (count,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}; pass one number for each of the {count} rows."
        )
    if (weights < 0).any() or not weights.any():
        raise ValueError("sample_weight must not be negative, and not all of its weights may be zero.")
    return weights


def _group_numbers(groups: Any, count: int) -> Ints | None:
    """Each row's group, numbered in the order of first appearance."""
    if groups is None:
        return None
    labels = np.asarray(groups)
    if labels.shape != (count,):
        raise ValueError(f"groups has shape {labels.shape}; pass one label for each of the {count} rows.")
    numbers: Ints = pd.factorize(labels)[0]
    if (numbers < 0).any():
        raise ValueError(
            f"groups has no label at row {numbers.argmin()}, counting from 0; give every row one."
        )
    return numbers
