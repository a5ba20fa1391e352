"""From two tables, or from one series, to a `Dataset`, with remarks on how they were read."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from symtheory._core.types import Floats
from symtheory.columns.names import Nodes, some
from symtheory.files.data_file import DataFile
from symtheory.files.io import PathLike
from symtheory.files.samples import read_pair, read_samples, row_dates
from symtheory.files.sheets import Reading
from symtheory.learning.dataset import Dataset, missing_counts
from symtheory.learning.holdout import hold_out
from symtheory.learning.series.axis import NO_AXIS
from symtheory.learning.series.window import Window, beginnings, first_used


def read_dataset(
    x_path: PathLike,
    targets: PathLike | Window,
    reading: Reading,
    nodes: Nodes = None,
    channels: tuple[int, int] = (1, 1),
    holdout: float | None = None,
    remark: Callable[[str], None] = print,
) -> Dataset:
    """Return the samples. `remark` is told how the files were read, and what the `holdout` leaves of a series.

    The targets are a second file, or the later rows of the first as a `Window` cuts them.
    """
    if isinstance(targets, Window):
        x = y = read_samples(x_path, nodes, targets.channels, reading, targets)
        remark(f"{x}\n{x.axis or NO_AXIS}")
        data = Dataset.of_series(x.values, x.layout, replace(targets, step=x.axis.step if x.axis else None))
        source: dict[str, Any] = {"x": x.path, "horizon": targets.horizon, "lags": targets.lags}
    else:
        x, y = read_pair(x_path, targets, nodes, channels, reading)
        remark(f"{x}\n{y}")
        data = replace(Dataset.of(x.values, y.values), layouts=(x.layout, y.layout))
        dates = row_dates(x, reading)
        data = data.sorted_by(row_dates(y, reading) if dates is None else dates)
        source = {"x": x.path, "y": y.path}
    source["reading"] = asdict(replace(reading, date_format=x.axis.date_format if x.axis else None))
    data = replace(data, source=source | {"holdout": holdout})
    # Which rows of two tables are held out depends on how they relate, and so on the candidates.
    kept, held = hold_out(data, holdout if x is y else None)
    learnt = x.values[: len(x.values) - len(data.X) + len(kept.X)] if x is y else kept.X
    missing = missing_counts(y.values, y.layout)
    notes = [*_missing_notes(missing, is_series=x is y), *_late_notes(x, kept), *_constant_notes(x, learnt)]
    notes += ["The rows were put in time order."] * data.is_reordered
    for note in notes:
        remark(note)
    account = {"time": x.axis and x.axis.as_dict(), "missing": missing, "notes": notes}
    (d, k), purpose = data.shape, "" if holdout else " to learn from"
    if len(held.X):
        purpose = f" to learn from, and {np.count_nonzero(held.weights):,} more held out"
    remark(f"{np.count_nonzero(kept.weights):,} samples of {d:,} inputs and {k:,} outputs{purpose}.")
    return replace(data, account=account)


def _missing_notes(missing: dict[str, Any], *, is_series: bool) -> Iterator[str]:
    if columns := missing["columns"]:
        count, total, most = missing["count"], missing["of"], max(columns, key=columns.get)
        filled = ", and a missing input is the last value before it" if is_series else ""
        yield (
            f"Missing values: {count:,} of {total:,} ({count / total:.1%}), the most in {most!r} ({columns[most]:,}). "
            f"A missing target is left out of the fit and of every error{filled}."
        )


def _late_notes(x: DataFile, kept: Dataset) -> Iterator[str]:
    if kept.window is None:
        return
    first_rows, is_unseen = beginnings(x.values), kept.is_missing.all(axis=0)
    start = first_used(first_rows, len(x.values))
    late, unseen = (
        [x.layout.title(column) for column in np.flatnonzero(each)]
        for each in ((first_rows > start) & ~is_unseen, is_unseen)
    )
    if start > first_rows.min():
        waited = [x.layout.title(column) for column in np.flatnonzero(first_rows == start)]
        yield f"Learning starts {start:,} rows in, at the first value of {some(waited)}."
    if late:
        yield f"Beginning late: {some(late)}. Until then such a node is no target, and as an input it is a constant."
    if unseen:
        yield (
            f"Without any value to learn from: {some(unseen)}. Such a node is kept apart: its forecast "
            "is its last value, and the other forecasts do not use it."
        )


def _constant_notes(x: DataFile, values: Floats) -> Iterator[str]:
    """Remark on constant columns. A stuck sensor is unlike every other node, which counts against symmetry."""
    is_constant = np.fmin.reduce(values) == np.fmax.reduce(values)
    if is_constant.all():
        raise ValueError(f"every column of {x.path} is constant, so there is nothing to learn from.")
    if constant := [x.layout.title(column) for column in np.flatnonzero(is_constant)]:
        verb = "is" if len(constant) == 1 else "are"
        yield f"Note: in {x.path}, {some(constant)} {verb} constant; a faulty sensor is better left out."
