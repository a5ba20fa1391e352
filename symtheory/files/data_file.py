"""One data file: which of its columns are measurements, and which are times or labels."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np
import pandas as pd

from symtheory._core.types import Floats
from symtheory.columns.layout import Layout
from symtheory.columns.names import Nodes, folded, some
from symtheory.files.delimited import keyword
from symtheory.files.io import PathLike, about, suffix_of
from symtheory.files.matrix_files import ARRAY_SUFFIXES
from symtheory.files.shapes import upright
from symtheory.files.sheets import Reading, Sheet, array_sheet, text_sheet
from symtheory.learning.series import suspects
from symtheory.learning.series.axis import Axis, Step, on_axis
from symtheory.learning.series.dates import times_of
from symtheory.learning.series.window import Window

_SUMMARIES = {"total", "totals", "grandtotal", "sum", "mean", "average"}


@dataclass(frozen=True)
class DataFile:
    """A file's measurements, with NaN for those that are missing. It prints how it was read.

    The columns of `frame` are those of `sheet`. Its index holds the times of a series, and else the file's lines.
    """

    sheet: Sheet
    frame: pd.DataFrame
    layout: Layout
    skipped: Sequence[int]
    unfound: Sequence[str]
    """The columns that an option names, and that the file lacks."""
    axis: Axis | None = None

    @staticmethod
    def read(
        path: PathLike,
        reading: Reading,
        names: Nodes,
        channels: int,
        window: Window | None = None,
        *,
        optional: Collection[str] = (),
        is_closed: bool = False,
    ) -> DataFile:
        """Read samples or, with a `window`, a series. If the nodes' `names` are a closed list, skip other columns.

        The file must have each column that an option names, unless it is `optional`.
        """
        known, width = set(map(folded, names or ())), len(names or ()) * channels
        if suffix_of(path) in ARRAY_SUFFIXES:
            sheet = array_sheet(path, channels)
        else:
            sheet = text_sheet(path, reading, known, channels)
        unfound = [name for name in reading.columns if not sheet.find([name])]
        if lacking := [name for name in unfound if name not in optional]:
            raise ValueError(
                f"{path} has no column {lacking[0]!r}; it has {some(sheet.titles(sheet.frame), 12)}."
            )
        sheet = replace(sheet, frame=sheet.frame.drop(columns=sheet.find(reading.drop)))
        sheet = upright(sheet, reading, is_series=window is not None)
        named = {column for column in sheet.frame if known and folded(sheet.title(column)) in known}
        is_closed &= len(named) == width
        clock = list(sheet.texts) if sheet.origin else sheet.clock(reading.time, reading.date_format)
        if sheet.origin and not window:  # two tables pair by position
            with about(path):
                order = times_of(list(map(sheet.text, clock)), reading.date_format)[0].argsort()
            sheet = replace(sheet, frame=sheet.frame.iloc[order])
        chosen = [] if sheet.origin else sheet.find(reading.value_column)
        columns = chosen or sheet.others(clock, set(sheet.texts if is_closed else sheet.labels) - named)
        if not columns:
            raise ValueError(f"{path} has no column of measurements.")
        if sheet.labels and keyword(last := sheet.text(sheet.labels[0]).iloc[-1]) in _SUMMARIES:
            raise ValueError(
                f"{path}, line {sheet.frame.index[-1]}: the row {last!r} is no sample; remove it."
            )
        frame = pd.DataFrame(sheet.numbers(columns, reading.missing), sheet.frame.index, columns, copy=False)
        if len(columns) not in (1, width) and not chosen and not sheet.origin:
            counters = _counters(
                sheet, frame, named, clock, is_series=bool(window), is_sure=len(columns) > width > 0
            )
            frame, clock = frame.drop(columns=counters), clock or counters[-1:]
        frame, axis = frame[sorted(named)] if is_closed else frame, None
        if window and (clock := clock or _unread_times(sheet)):
            frame, axis = _on_axis(sheet, frame, clock, reading, window.step)
        elif window:  # empty rows within it are missing, and those around it are padding
            frame = frame.loc[frame.first_valid_index() : frame.last_valid_index()].reset_index(drop=True)
        suspects.refuse_codes(np.asarray(frame), reading.missing, sheet.titles(frame), sheet.path)
        layout = Layout.of(sheet.titles(frame) if sheet.header else frame.shape[1])
        return DataFile(sheet, frame, layout, sheet.others(frame, clock if window else ()), unfound, axis)

    @property
    def path(self) -> str:
        return self.sheet.path

    @property
    def values(self) -> Floats:
        return np.asarray(self.frame)

    @property
    def columns(self) -> Sequence[str] | int:
        return self.layout.labels or self.layout.width

    def __str__(self) -> str:
        origin = f", from {self.sheet.origin}" if self.sheet.origin else ""
        skipped = f"; skipped {some(self.sheet.titles(self.skipped), 8)}" if self.skipped else ""
        return f"{self.path}: {self.layout.width:,} columns {self.layout}{origin}{skipped}."


def _counters(
    sheet: Sheet, frame: pd.DataFrame, named: set[int], clock: list[int], *, is_series: bool, is_sure: bool
) -> list[int]:
    """Return the columns that number or time the rows; the last is the best time.

    Unless the nodes' list makes that sure, only the first columns may, and only if they rise evenly.
    """
    values, needs_time = np.asarray(frame), is_series and not clock
    found = {*frame.columns[suspects.clocks(values)], *(x for x in sheet.index if x in frame)}
    first = len(list(takewhile(lambda x: x in found, frame)))  # uneven times may follow the rows' numbers
    if not clock and suspects.labels_rows(values[:, first:]):
        found.add(frame.columns[first])
    counters = sorted(found - named)

    def is_evident(column: int) -> bool:
        own = frame[column].to_numpy()
        is_even = suspects.is_counter(own) and (needs_time or not (own % 1 > 0).any())
        return column in counters and (is_even or column in sheet.index)

    evident = list(takewhile(is_evident, frame.columns))
    doubtful = [column for column in counters if column not in evident]
    if is_sure and not (needs_time and doubtful[1:]):
        doubtful = []
    if needs_time and counters and not doubtful and (frame[counters[-1]].diff() <= 0).any():
        doubtful = counters[-1:]
    if not doubtful:
        return counters
    # The larger units of a calendar may never change. They stand before the others, though the year may come last.
    constant = [x for x in frame if frame[x].nunique() == 1]
    parts = sorted({*doubtful, *(x for x in constant if x < doubtful[-1] or 1800 <= frame[x].max() <= 2200)})
    raise ValueError(
        f"{sheet.path}: the values of {some(sheet.titles(doubtful))} count like a clock or a calendar. Take them as "
        f"the time with --time {sheet.listed(clock + parts)}, or leave them out with --drop {sheet.listed(parts)}; "
        "if they are measurements, list all the nodes with --nodes FILE."
    )


def _unread_times(sheet: Sheet) -> list[int]:
    """Return a series' first column of text if it has digits, unless they only count its rows, as in t0, t1, ...

    It may hold times in a form that was not recognised, and then the rows may be in any order.
    """
    cells = sheet.text(sheet.labels[0]) if sheet.labels else pd.Series([""])
    serials = pd.to_numeric(cells.str.extract(r"^\D*(\d+)\D*$")[0])
    is_serial = not serials.hasnans and serials.is_monotonic_increasing
    return sheet.labels[:1] if cells.str.contains(r"\d").mean() > 1 / 2 and not is_serial else []


def _on_axis(
    sheet: Sheet, frame: pd.DataFrame, clock: list[int], reading: Reading, fitted: Step | None
) -> tuple[pd.DataFrame, Axis | None]:
    """Index the rows by their times. A row that has neither a time nor a value is dropped."""
    cells = sheet.keys(clock)
    if (is_blank := (cells == "").all(axis=1)).any():
        is_used = ~is_blank | frame.notna().any(axis=1)
        cells, frame = cells[is_used], frame[is_used]
    with about(sheet.path):
        times, date_format = times_of([cells[column] for column in clock], reading.date_format)
        if times.hasnans:
            row = cells[times.isna()].iloc[0]
            raise ValueError(
                f"{' '.join(row)[:40]!r} in line {row.name} is no time like the others. Mend or remove it, name the "
                "columns of times with --time, give their form with --date-format, or leave them out with --drop"
            )
        frame, axis = on_axis(frame.set_axis(times.rename(" ".join(sheet.titles(clock)))), fitted)
    return frame, axis and replace(axis, columns=sheet.titles(clock), date_format=date_format)
