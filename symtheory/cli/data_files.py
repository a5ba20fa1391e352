"""The options that select and curves share, as arguments of the library."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from symtheory._core.checks import one_of
from symtheory.cli.options import Candidates, DataFiles, DataReading, Fitting, GraphReading
from symtheory.cli.output import Report
from symtheory.cli.reading import graph_and_nodes
from symtheory.files.datasets import read_dataset
from symtheory.files.sheets import Reading
from symtheory.kernels.functions import USUAL
from symtheory.learning.dataset import Dataset
from symtheory.learning.relation import ROWS
from symtheory.learning.series.window import Window
from symtheory.studies.candidates import Domain

_INTERCEPTS = {"invariant": True, "free": "free", "none": False}


def read_data(
    files: DataFiles, table: DataReading, wanted: Candidates, reading: GraphReading, report: Report
) -> tuple[Dataset, Domain]:
    """Return the samples, and what the symmetries act on."""
    options = Reading.of(**vars(table))
    if options.node_column and files.in_channels == files.out_channels == 1:
        count = len(options.value_column) or 1  # each column of values is a channel
        files = replace(files, in_channels=count, out_channels=count)
    targets = _targets(files)
    graph, nodes = graph_and_nodes(wanted.graph, reading, report)
    channels = files.in_channels, files.out_channels
    data = read_dataset(files.x_file, targets, options, nodes, channels, files.holdout, report.say)
    return data, Domain(data.layouts[0], graph, reading.tolerance)


def fit_settings(fitting: Fitting, data: Dataset) -> dict[str, Any]:
    """The arguments that the selector and the learning curves share."""
    return {
        "rows": one_of(fitting.rows, "--rows", ROWS),
        "holdout": data.source["holdout"],
        "gap": _gap(fitting.gap, data.window),
        "ridge": "auto" if fitting.ridge is None else fitting.ridge,
        "kernel": fitting.kernel and one_of(fitting.kernel, "--kernel", USUAL),
        "fit_intercept": _INTERCEPTS[one_of(fitting.intercept, "--intercept", _INTERCEPTS)],
        "rng": fitting.seed,
    }


def with_kernel(domain: Domain, fitting: Fitting, estimators: list[str], report: Report) -> Domain:
    if not fitting.kernel or estimators == ["shared"]:
        return domain
    return domain.for_kernel(USUAL[one_of(fitting.kernel, "--kernel", USUAL)], report.say)


def _gap(text: str | None, window: Window | None) -> int | str:
    if text is None:
        return "auto" if window is None else window.gap
    if text != "auto" and not text.isdecimal():
        raise ValueError(f"--gap is {text!r}; give a whole number of rows, or auto.")
    return int(text) if text.isdecimal() else text


def _targets(files: DataFiles) -> Path | Window:
    if files.y_file is not None:
        if files.horizon or files.lags:
            raise ValueError("--horizon and --lags are for one series; drop them, or Y_FILE.")
        return files.y_file
    if files.horizon is None:
        raise ValueError("give the targets as Y_FILE, or --horizon H to predict a series H rows ahead.")
    if files.out_channels not in (1, files.in_channels):
        raise ValueError(
            "a series predicts its own columns; give their number for each node as --in-channels."
        )
    return Window(files.horizon, files.lags or 1, files.in_channels)
