"""The readers of data: one file of samples, a series, a pair of tables, and new rows for a model."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from symtheory.columns.layout import Layout, Matched
from symtheory.columns.matching import match, match_again, match_pair
from symtheory.columns.names import LIST_THE_NODES, Nodes, folded
from symtheory.files.data_file import DataFile
from symtheory.files.headers import SAY_WHICH
from symtheory.files.io import PathLike, about
from symtheory.files.shapes import LONG
from symtheory.files.sheets import Reading
from symtheory.learning.rows import are_misaligned, dates_in
from symtheory.learning.series.axis import speaking_python
from symtheory.learning.series.dates import times_of
from symtheory.learning.series.window import Window

_AS_IT_IS = Reading()
_ROWS_COMPARED = 50
_LABEL_WIDTH = 20  # labels are padded, so that 9 sorts before 10


def read_series(
    path: PathLike,
    time: str | Sequence[str] | None = None,
    node_column: str | Sequence[str] | None = None,
    value_column: str | Sequence[str] | None = None,
    missing: float | str | Sequence[float | str] | None = None,
    encoding: str = "utf-8",
    *,
    drop: str | Sequence[str] | None = None,
    date_format: str | None = None,
    nodes: Nodes = None,
    header: bool | None = None,
) -> pd.DataFrame:
    """Read a series as the commands do: a column for each node, and a row for each step in time, the oldest first.

    The index holds the times, or counts the rows if there are none. What is missing is NaN, and so are the rows
    in a hole of the time axis. The arguments are the commands' options, and are needed only where an error asks
    for one; `nodes` lists the columns that are measurements for certain.
    """
    reading = Reading.of(
        time=time, node_column=node_column, value_column=value_column, missing=missing, drop=drop,
        date_format=date_format, encoding=encoding, header=header,
    )  # fmt: skip
    with speaking_python():
        file = DataFile.read(path, reading, nodes, 1, Window(1))
    if "none" in map(folded, reading.missing):
        file.frame.attrs["missing"] = "none"  # so that `windows` does not ask again
    return file.frame.set_axis(file.layout.labels or range(file.layout.width), axis=1)


def read_samples(
    path: PathLike,
    nodes: Nodes = None,
    channels: int = 1,
    reading: Reading = _AS_IT_IS,
    window: Window | None = None,
) -> DataFile:
    """One file of samples or, with a `window`, one series. It has `channels` columns for each node."""
    file = DataFile.read(path, reading, nodes, channels, window)
    return _matched(file, match(file.columns, nodes, channels, file.path), nodes)


def read_pair(
    x_path: PathLike,
    y_path: PathLike,
    nodes: Nodes = None,
    channels: tuple[int, int] = (1, 1),
    reading: Reading = _AS_IT_IS,
) -> tuple[DataFile, DataFile]:
    """Inputs and outputs on the same nodes, row for row. Each may lack a column that an option names."""
    x = DataFile.read(x_path, reading, nodes, channels[0], optional=reading.columns)
    names = nodes or list(dict.fromkeys(x.layout.labels or ()))
    y = DataFile.read(y_path, reading, names, channels[1], optional=set(reading.columns) - set(x.unfound))
    x, y = _row_for_row(x, y)
    x_labels, y_labels = _row_labels(x, reading), _row_labels(y, reading)
    if any(are_misaligned(ours, theirs) for ours in x_labels for theirs in y_labels):
        raise ValueError(
            f"{x_path} and {y_path} label the same rows in different orders; keep the rows that both have, "
            "and sort both by their labels."
        )
    if reading.header is None and _begin_with_one_header(x, y):
        raise ValueError(
            f"{x_path} and {y_path} begin with the same numbers, which may be column names or a sample; {SAY_WHICH}."
        )
    inputs, outputs = match_pair(x.columns, y.columns, nodes, channels, (x.path, y.path))
    return _complete(_matched(x, inputs, nodes)), _matched(y, outputs, nodes)


def read_rows(
    path: PathLike,
    fitted: Layout,
    reading: Reading = _AS_IT_IS,
    window: Window | None = None,
    optional: Collection[str] = (),
) -> DataFile:
    """Read new inputs for a model whose own had the layout `fitted`. Columns that it does not use are skipped."""
    names, channels = (fitted.labels, 1) if fitted.labels else (fitted.nodes, len(fitted.channels))
    file = DataFile.read(
        path, reading, names, channels, window, optional=optional, is_closed=bool(fitted.labels)
    )
    file = _matched(file, match_again(fitted, file.columns, file.path), fitted.nodes)
    return file if window else _complete(replace(file, frame=file.frame.dropna(how="all")))


def _matched(file: DataFile, layout: Layout, nodes: Nodes) -> DataFile:
    if nodes and file.sheet.origin.startswith(LONG) and layout.how == Matched.BY_POSITION:
        raise ValueError(
            f"the nodes have no names, and the rows of {file.path} give them no order; {LIST_THE_NODES}."
        )
    return replace(file, layout=layout)


def _complete(file: DataFile) -> DataFile:
    if (is_missing := np.isnan(file.values)).any():
        column = is_missing.sum(axis=0).argmax()
        lines = file.frame.index[is_missing[:, column]]
        raise ValueError(
            f"{file.path}: the input {file.layout.title(column)!r} lacks {len(lines):,} of its {len(is_missing):,} "
            f"values, the first in line {lines[0]}. Only targets and the values of a series may be missing: fill "
            "these, remove their rows, or leave the column out with --drop."
        )
    return file


def _row_for_row(x: DataFile, y: DataFile) -> tuple[DataFile, DataFile]:
    """Drop the empty rows, except those of y that stand beside inputs, since their targets are only missing."""
    x_rows, y_rows = (np.flatnonzero(~np.isnan(file.values).all(axis=1)) for file in (x, y))
    if np.isin(y_rows, x_rows).all() and len(y.frame) > x_rows.max(initial=0):
        y_rows = x_rows
    if len(x_rows) != len(y_rows):
        raise ValueError(
            f"{x.path} has {len(x_rows)} samples and {y.path} has {len(y_rows)}; "
            "give one row of each for every sample, with NaN for a missing target."
        )
    return replace(x, frame=x.frame.iloc[x_rows]), replace(y, frame=y.frame.iloc[y_rows])


def _begin_with_one_header(x: DataFile, y: DataFile) -> bool:
    """Test whether two text files without labels hold the same distinct numbers in their first row, and only there."""
    are_bare_text = all(file.sheet.as_written and not file.sheet.header for file in (x, y))
    if not are_bare_text or x.values.shape != y.values.shape:
        return False
    is_same = (np.sort(x.values[:_ROWS_COMPARED]) == np.sort(y.values[:_ROWS_COMPARED])).all(axis=1)
    are_distinct = len(set(x.values[0])) == x.layout.width > 2
    return are_distinct and len(is_same) > 1 and np.flatnonzero(is_same).tolist() == [0]


def row_dates(file: DataFile, reading: Reading) -> pd.Index | None:
    """Return the times of a table's samples, if it has any. A table that was turned is in time order already."""
    if file.sheet.origin or not (clock := file.sheet.clock(reading.time, reading.date_format)):
        return None
    with about(file.path):
        return dates_in([file.sheet.text(column)[file.frame.index] for column in clock], reading.date_format)


def _row_labels(file: DataFile, reading: Reading) -> list[pd.Index]:
    """Return each column that labels the rows, and the times in a form that does not depend on their spelling."""
    sheet, columns, labels = file.sheet, set(file.skipped), []
    if clock := sheet.clock(reading.time, reading.date_format):
        with suppress(ValueError):  # two tables need no times
            labels.append(times_of(list(map(sheet.text, clock)), reading.date_format)[0])
            columns -= set() if labels[0].hasnans else set(clock)
    return labels + [pd.Index(sheet.text(column).str.rjust(_LABEL_WIDTH)) for column in columns]
