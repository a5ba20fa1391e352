"""From the files of select and curves to samples, the rows held out, and the symmetries to compare."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from symtheory._core.checks import one_of
from symtheory._core.types import Floats
from symtheory.cli.candidates import Domain, graph_and_nodes
from symtheory.cli.options import Candidates, DataFiles, Fitting, GraphReading
from symtheory.cli.output import Report
from symtheory.cli.times import check_times
from symtheory.columns.matching import Matching
from symtheory.columns.names import some
from symtheory.files.samples import Data, read_pair, read_samples
from symtheory.learning.series import Window

_INTERCEPTS = {"invariant": True, "free": "free", "none": False}
_FEWEST_SAMPLES = 2  # one to fit, and one to validate on


@dataclass(frozen=True)
class Dataset:
    """Columns go node by node. No choice may see `held_X` and `held_Y`, which may be empty."""

    X: Floats
    Y: Floats
    held_X: Floats
    held_Y: Floats
    domain: Domain
    out_channels: int
    inputs: Matching
    outputs: Matching
    window: Window | None


def read_dataset(files: DataFiles, wanted: Candidates, reading: GraphReading, report: Report) -> Dataset:
    window = _window(files)
    graph, nodes = graph_and_nodes(wanted.graph, reading, report)
    if window is None:
        assert files.y_file is not None
        inputs, outputs = read_pair(
            files.x_file, files.y_file, nodes, (files.in_channels, files.out_channels)
        )
        report.say(f"{inputs}\n{outputs}")
        X, Y = inputs.values, outputs.values
        in_channels, out_channels = files.in_channels, files.out_channels
    else:
        inputs = outputs = read_samples(files.x_file, nodes, window.channels)
        report.say(str(inputs))
        check_times(inputs, report)
        X, Y = window.samples(inputs.values)
        in_channels, out_channels = window.channels * window.lags, window.channels
    # A series' held-out rows are the last samples' targets, so no training sample contains one.
    # Nor may a training target lie after the moment at which the first of them is forecast.
    first_held = len(X) - _held_out_rows(files.holdout, len(inputs.values))
    kept = first_held - (window.horizon - 1 if window and files.holdout else 0)
    if kept < _FEWEST_SAMPLES:
        raise ValueError(
            f"there are too few rows: they leave {max(kept, 0)} to learn from, and cross-validation needs at least "
            f"{_FEWEST_SAMPLES} samples; give more rows, or a smaller --holdout, --horizon or --lags."
        )
    held_out = f", and {len(X) - first_held:,} more held out" if files.holdout else ""
    report.say(
        f"{kept:,} samples of {X.shape[1]:,} inputs and {Y.shape[1]:,} outputs to learn from{held_out}."
    )
    _remark_on_constants(inputs, len(inputs.values) - len(X) + kept, report)
    columns = inputs.matching.columns if window is None or window.lags == 1 else None
    domain = Domain(inputs.matching.nodes, graph, reading.tolerance, in_channels, columns)
    return Dataset(
        X[:kept],
        Y[:kept],
        X[first_held:],
        Y[first_held:],
        domain,
        out_channels,
        inputs.matching,
        outputs.matching,
        window,
    )


def fit_settings(fitting: Fitting, data: Dataset) -> dict[str, Any]:
    """The arguments that the selector and the learning curves share."""
    return {
        "gap": _gap(fitting.gap, data.window),
        "ridge": "auto" if fitting.ridge is None else fitting.ridge,
        "fit_intercept": _INTERCEPTS[one_of(fitting.intercept, "--intercept", _INTERCEPTS)],
        "in_channels": data.domain.channels,
        "out_channels": data.out_channels,
        "rng": fitting.seed,
    }


def _gap(text: str | None, window: Window | None) -> int | str:
    if text is None:
        return "auto" if window is None else window.gap
    if text != "auto" and not text.isdecimal():
        raise ValueError(f"--gap is {text!r}; give a whole number of rows, or auto.")
    return int(text) if text.isdecimal() else text


def show_gap(gap: int, fitting: Fitting, data: Dataset, report: Report) -> None:
    if _gap(fitting.gap, data.window) == "auto":
        reason = "since the residuals stay correlated that far" if gap else "since the rows look independent"
    else:
        reason = "as --gap asks" if fitting.gap else "since closer windows share rows of the series"
    size = "No gap" if not gap else "A gap of 1 row" if gap == 1 else f"A gap of {gap:,} rows"
    report.say(f"{size} was left on each side of a fold, {reason}.")


def _window(files: DataFiles) -> Window | None:
    if files.y_file is not None:
        if files.horizon or files.lags:
            raise ValueError("--horizon and --lags are for one series; drop them, or Y_FILE.")
        return None
    if files.horizon is None:
        raise ValueError("give the targets as Y_FILE, or --horizon H to predict a series H rows ahead.")
    if files.out_channels not in (1, files.in_channels):
        raise ValueError(
            "a series predicts its own columns; give their number for each node as --in-channels."
        )
    return Window(files.horizon, files.lags or 1, files.in_channels)


def _remark_on_constants(inputs: Data, rows: int, report: Report) -> None:
    """A stuck sensor does not stop the fit, but it is unlike every other node, which counts against symmetry."""
    names = inputs.matching.columns or [f"column {place + 1}" for place in inputs.matching.order]
    constant = [names[column] for column in np.flatnonzero(np.ptp(inputs.values[:rows], axis=0) == 0)]
    if len(constant) == len(names):
        raise ValueError(f"every column of {inputs.path} is constant, so there is nothing to learn from.")
    if constant:
        report.say(
            f"Note: in {inputs.path}, {some(constant)} {'is' if len(constant) == 1 else 'are'} constant; "
            "a faulty sensor is better left out."
        )


def _held_out_rows(fraction: float | None, rows: int) -> int:
    if fraction is None:
        return 0
    if not 0 < fraction < 1:
        raise ValueError(f"--holdout is {fraction:g}; give a fraction between 0 and 1, such as 0.25.")
    if not round(fraction * rows):
        raise ValueError(f"--holdout {fraction:g} of {rows:,} rows is no row at all; give a larger fraction.")
    return round(fraction * rows)
