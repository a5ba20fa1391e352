"""The one way in for data. Arrays, frames, files and series all become a `Dataset`, which needs no later check."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array

from symtheory._core.caching import cached_property
from symtheory._core.checks import real_array, whole_number
from symtheory._core.types import Floats, Ints, Mask
from symtheory.columns.alignment import Layouts, align
from symtheory.columns.frames import labels_of, row_labels_of, values_of
from symtheory.columns.layout import Layout
from symtheory.columns.names import Nodes, as_names
from symtheory.learning.missing import mean_square
from symtheory.learning.rows import dates_of, require_paired, time_order
from symtheory.learning.series.window import Window
from symtheory.least_squares.row_sums import RowSums

_LARGEST = 1e60  # the search for a penalty takes fourth powers


@dataclass(frozen=True, eq=False)
class Dataset:
    """Samples as the rows of X and Y, in time order if they have dates.

    `decide` settles how the rows relate, and puts them in an order in which runs of `units` are honest folds.
    The columns stay as they came, and two layouts say what they are.
    The layouts of files have been matched to nodes already. Those of frames and arrays are matched by `bind`.
    """

    X: Floats
    Y: Floats
    """NaN marks a target that was not measured."""
    layouts: Layouts
    weights: Floats
    """A row without any measured target has none."""
    times: Ints
    """The rows' positions in the whole data set, before any shuffle. Copies have the same, and are neighbours."""
    places: Ints
    """Their positions in the tables that were given."""
    groups: Ints | None = None
    """Rows with one label stay in one fold."""
    dates: Ints | None = None
    """The ranks of the rows' dates, if they have any."""
    is_series: bool = False
    gap: int = 0
    """Training rows within so many steps of a held-out row are dropped."""
    is_gap_measured: bool = False
    is_interleaved: bool = False
    """Whether sorting by date has interleaved the series of a panel."""
    scales: Floats | float = 1.0
    """Errors that are divided by these count the output channels alike. Their squares have the mean 1."""
    cv: Any = None
    """The folds that choose penalties, in any form that `splits` takes."""
    window: Window | None = None
    """How the samples were cut from a series, if they were."""
    source: Mapping[str, Any] = field(default_factory=dict)
    """What a saved result tells of where the data came from."""
    account: Mapping[str, Any] = field(default_factory=dict)
    """What it tells of their time axis, their missing values, and how the rows relate."""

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
        outputs = _of_safe_magnitude(finite_table(y, "y", may_be_missing=True), "y")
        if len(inputs) != len(outputs):
            raise ValueError(
                f"X has shape {inputs.shape} and y {outputs.shape}; pass the same samples as the rows of both."
            )
        outputs, count = outputs.reshape(len(outputs), -1), len(inputs)
        layouts = (
            Layout.of(labels_of(X) or inputs.shape[1], whole_number(in_channels, "in_channels")),
            Layout.of(labels_of(y) or outputs.shape[1], whole_number(out_channels, "out_channels")),
        )
        weights = row_weights(sample_weight, count) * ~np.isnan(outputs).all(axis=1)
        if not weights.any():
            raise ValueError("y is NaN in every row that has weight, so there is nothing to learn from.")
        require_paired(X=X, y=y, sample_weight=sample_weight, groups=groups)
        account: dict[str, Any] = {"time": None, "missing": missing_counts(outputs, layouts[1]), "notes": []}
        rows, numbers = np.arange(count), _group_numbers(groups, count)
        data = Dataset(inputs, outputs, layouts, weights, rows, rows, numbers, account=account)
        return data.sorted_by(dates_of(X=X, y=y))

    @staticmethod
    def of_series(series: Floats, layout: Layout, window: Window) -> Dataset:
        """Cut a series into samples. The inputs go node by node, and the outputs keep the series' columns."""
        if (is_empty := np.isnan(series).all(axis=0)).any():
            raise ValueError(
                f"the series has no value at all for {layout.title(is_empty.argmax())!r}; leave that column out."
            )
        Y = window.targets(series)
        X = window.inputs(layout.apply(series[: -window.horizon]))
        return replace(Dataset.of(X, Y), layouts=(layout.lagged(window.lags), layout), window=window)

    def sorted_by(self, dates: pd.Index | None) -> Dataset:
        """Return the rows in the order of their dates, so that folds, gaps and held-out rows are stretches of time."""
        if dates is None:
            return self
        dated = replace(self, dates=pd.factorize(dates, sort=True)[0])
        if (order := time_order(dates, self.groups)) is None:
            return dated
        is_interleaved = self.groups is None and np.median(np.abs(np.diff(order))) > 1
        return replace(dated.reordered(order), is_interleaved=bool(is_interleaved), times=self.times)

    def reordered(self, order: Ints) -> Dataset:
        """Return all the rows in another order, with their groups numbered anew."""
        columns = self._of_rows(order)
        if self.groups is not None:
            columns["groups"] = pd.factorize(columns["groups"])[0]
        return replace(self, **columns)

    def _of_rows(self, rows: Ints) -> dict[str, Any]:
        names = "X", "Y", "weights", "times", "places", "groups", "dates"
        return {name: column[rows] for name in names if (column := getattr(self, name)) is not None}

    @property
    def stride(self) -> int:
        """The rows for each date of an interleaved panel. A gap that the user asks for counts its dates."""
        if self.dates is None or not self.is_interleaved:
            return 1
        return int(np.bincount(self.dates[self.is_original]).max())

    @cached_property
    def is_original(self) -> Mask:
        """Whether a row is no copy of the one before it."""
        return np.asarray(np.diff(self.times, prepend=-1) != 0)

    @cached_property
    def units(self) -> Ints:
        """A number that each row shares with those that no split may part from it: its group, or its copies."""
        return self.is_original.cumsum() - 1 if self.groups is None else self.groups

    def distinct(self) -> Dataset:
        """Return the rows that have weight, with one of each set of copies.

        A series keeps the first. Otherwise it is drawn, since the first in a sorted table may always be turned alike.
        """
        if self.is_original.all():
            return self.with_weight()
        starts = np.flatnonzero(self.is_original)
        drawn = np.random.default_rng(0).integers(starts, [*starts[1:], len(self.X)])
        return self.take(starts if self.is_series else drawn).with_weight()

    @property
    def is_reordered(self) -> bool:
        return bool((np.diff(self.places) < 0).any())

    @property
    def shape(self) -> tuple[int, int]:
        """(d, k): the numbers of inputs and of outputs."""
        return self.X.shape[1], self.Y.shape[1]

    @property
    def channels(self) -> tuple[int, int]:
        return len(self.layouts[0].channels), len(self.layouts[1].channels)

    @cached_property
    def is_missing(self) -> Mask:
        return np.isnan(self.Y)

    @cached_property
    def is_complete(self) -> bool:
        """Whether each row that has weight has all its targets."""
        return not self.is_missing[self.weights > 0].any()

    def held_out_targets(self, kept: Ints, held: Ints) -> Floats:
        """Return the targets of the rows `held`, less the outputs that a fit to the rows `kept` has never seen."""
        if self.is_complete:
            return self.Y[held]
        return np.where(self.is_missing[kept].all(axis=0), np.nan, self.Y[held])

    def mean_squares(self, errors: Floats, weights: Floats | None = None) -> Floats:
        """Return the mean square of some rows' errors twice: in the data's units, and over the `scales`."""
        own = mean_square(errors, weights)
        return np.array([own, own if self.channels[1] == 1 else mean_square(errors / self.scales, weights)])

    def with_weight(self) -> Dataset:
        """Return the rows that have weight."""
        return self if self.weights.all() else self.take(np.flatnonzero(self.weights))

    def with_folds(self, **settings: Any) -> Dataset:
        """Return the same rows with other settings, such as `cv` or `gap`."""
        changed = replace(self, **settings)
        vars(changed).update(row_sums=self.row_sums)
        return changed

    def take(self, rows: Ints) -> Dataset:
        """Return some of the rows. Folds that the user gave were for all of them, and are dropped."""
        taken = replace(self, **self._of_rows(rows), cv=None, is_gap_measured=False)
        if self.row_sums:
            vars(taken).update(row_sums=(self.row_sums[0], self.row_sums[1][rows]))
        return taken

    @cached_property
    def row_sums(self) -> tuple[RowSums, Ints] | None:
        """The sums of the data set that these rows come from, and their places there, if it is long and complete."""
        is_suited = len(self.X) > 2 * self.shape[0] + 4 and not self.is_missing.any()
        return (RowSums(self.X, self.Y, self.weights), np.arange(len(self.X))) if is_suited else None

    def matched(self, nodes: Nodes = None) -> Layouts:
        """Return the layouts with the nodes in the order of these names, or else in the order of X."""
        if nodes is None:
            return align(self.layouts)
        count = len(nodes)
        inputs, outputs = (Layout.on(as_names(nodes), max(1, width // count)) for width in self.shape)
        return align(self.layouts, (inputs, outputs if self.shape[1] % count == 0 else None))


def missing_counts(values: Floats, layout: Layout) -> dict[str, Any]:
    """Return how many of a table's values are missing, in all and in each column that lacks any."""
    counts = np.isnan(values).sum(axis=0)
    columns = {layout.title(column): int(counts[column]) for column in np.flatnonzero(counts)}
    return {"count": int(counts.sum()), "of": values.size, "columns": columns}


def finite_table(table: Any, name: str, *, may_be_missing: bool = False) -> Floats:
    """Return a table's entries as floats. Targets and series `may_be_missing`, as NaN or masked, and may be flat."""
    entries = values_of(table)
    kinds = np.ravel(getattr(entries, "dtypes", getattr(entries, "dtype", ())))
    if any(kind == np.object_ for kind in kinds):
        entries = np.where(pd.isna(entries), np.nan, entries)  # pandas' NA is no float
    try:
        values: Floats = check_array(
            entries, dtype=np.float64, ensure_all_finite=False, ensure_2d=not may_be_missing, allow_nd=True
        )
    except np.exceptions.DTypePromotionError:
        raise ValueError(f"{name} has a column of dates or times; make it the index, by set_index.") from None
    except ValueError as error:
        if "could not convert" not in str(error):
            raise
        remedy = "; to predict classes, use EquivariantClassifier" * (name == "y")
        raise ValueError(
            f"{name}: {error}; code labels as numbers, such as ±1 or by pd.get_dummies{remedy}."
        ) from None
    if values.ndim > 2:
        raise ValueError(
            f"{name} has shape {values.shape}; pass a row for each sample, with a node's channels side by side."
        )
    is_bad = (np.isinf(values) if may_be_missing else ~np.isfinite(values)).reshape(len(values), -1)
    if not is_bad.any():
        return values
    row, column = np.argwhere(is_bad)[0].tolist()
    place = f"row {row}, column {column}"
    if labels := labels_of(table):
        index = f"index {table.index[row]!r}, " if row_labels_of(table) else ""
        place += f" ({index}name {labels[column]!r})"
    if np.isinf(values.reshape(is_bad.shape)[row, column]):
        raise ValueError(f"{name} contains infinity at {place}, counting from 0; fill or drop it.")
    raise ValueError(
        f"{name} contains NaN at {place}, counting from 0, and that column lacks {is_bad[:, column].sum():,} of its "
        f"{len(values):,} values. Only targets may be missing: fill or drop these, or cut a series with windows()."
    )


def _of_safe_magnitude(values: Floats, name: str) -> Floats:
    largest = max(np.fmax.reduce(values, axis=None), -np.fmin.reduce(values, axis=None))
    if largest > 0 and not 1 / _LARGEST < largest < _LARGEST:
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
