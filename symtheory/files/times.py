"""A series is read row by row as equal steps forward in time. Its column of times can show otherwise."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from symtheory.files.samples import DataFile

_GAP = 1.5  # times the usual step: months differ by less, and a missing row by more


def check_times(series: DataFile, remark: Callable[[str], None]) -> None:
    """Refuse times that go back, and remark on gaps. Only numbers and ISO dates count: 01/02/03 is ambiguous."""
    for labels in series.row_labels:
        if len(labels) > 1:
            _check(series.path, pd.Series(labels), remark)


def _check(path: str, cells: pd.Series, remark: Callable[[str], None]) -> None:
    times = pd.to_numeric(cells, errors="coerce")
    if times.isna().any():
        dates = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
        times = (dates - dates.min()).dt.total_seconds()
    if times.isna().any():
        return
    steps = np.diff(times)
    if (steps < 0).any():
        row = int(np.argmax(steps < 0))
        raise ValueError(
            f"{path} goes back in time, from {cells[row]} to {cells[row + 1]}; a series is one "
            "recording with the oldest first. Sort it, or remove that column if the rows are in order."
        )
    usual = np.median(steps)
    gaps = np.flatnonzero(steps > _GAP * usual)
    if usual and gaps.size:
        remark(
            f"Note: {path} has gaps in time ({gaps.size:,}, the first after {cells[gaps[0]]}); "
            "the horizon and the lags count rows."
        )
