"""The time axis of a series: rows in time order and at equal steps, with empty rows in its holes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from symtheory._core.types import Floats
from symtheory.columns.names import some
from symtheory.learning.series.dates import are_times, times_of, without_arrow

_DAY, _MONTH = 86400, 86400 * 365.25 / 12
_UNITS = {"week": 7 * _DAY, "day": _DAY, "hour": 3600, "minute": 60}
_JITTER = 1 / 3  # the share of a step by which a row may be early or late
_ALIKE = 0.1  # steps that differ by a smaller share are the same, as are February and March
_MOST_HOLIDAYS = 2  # in a row; a longer absence is a hole
_SPARSEST = 10  # times on the axis for each row
_SPARSEST_NUMBERS = 1.5  # numbers that spell a date, such as 210628, seem to have more holes than that
_OPTION = re.compile(r"--([a-z-]+)(?: FILE| (?!and |from ))?")
_AS_THEY_STAND = "or take the rows as equal steps by leaving the times out with --drop"

STEP_KINDS = ("number", "time", "month", "working day")
NO_AXIS = "It has no time axis, so its rows are taken as equal steps, the oldest first."


class Step(NamedTuple):
    """The time from one row to the next: in seconds for dates, and else in the times' own numbers."""

    size: float
    kind: str
    """One of `STEP_KINDS`."""

    @staticmethod
    def of(times: pd.Index) -> Step:
        """Return the usual step of some distinct times in order."""
        steps = _steps(times)
        usual = float(np.quantile(steps, 0.5, method="lower"))
        if not isinstance(times, pd.DatetimeIndex):
            return Step(float(steps[np.abs(steps - usual) <= _JITTER * usual].mean()), "number")
        months = round(usual / _MONTH)
        follows_months = np.any(steps % usual) or times.day.nunique() == 1  # unlike exactly four weeks
        if months and abs(usual - months * _MONTH) <= 3 * _DAY and follows_months:
            return Step(months * _MONTH, "month")
        has_weekend = (np.diff(times.day_of_week) < 0).any()
        if abs(usual / _DAY - 1) < _ALIKE and has_weekend and times.day_of_week.max() < 5:
            return Step(_DAY, "working day")
        return Step(usual, "time")

    def between(self, times: pd.Index) -> Floats:
        """Return the number of steps from each time to the next."""
        if self.kind != "working day":
            return _steps(times) / self.size
        days = times.tz_localize(None).to_numpy("datetime64[D]")  # a local Monday may be a Sunday in UTC
        counts = np.busday_count(days[:-1], days[1:]) * np.is_busday(days[1:])
        return np.asarray(np.where(counts <= 1 + _MOST_HOLIDAYS, np.sign(counts), counts), np.float64)

    def after(self, time: Any, count: int) -> Any:
        """Return the time that is `count` steps later. Holidays are not foreseen."""
        if self.kind == "month":
            months = count * round(self.size / _MONTH)
            return time + (pd.offsets.MonthEnd(months) if time.is_month_end else pd.DateOffset(months=months))
        if self.kind == "working day":
            return time + pd.offsets.BDay(count)
        return time + (count * self.size if self.kind == "number" else pd.Timedelta(count * self.size, "s"))

    def __str__(self) -> str:
        if self.kind == "number":
            return f"{self.size:.4g}"
        units = _UNITS if self.kind == "time" else {self.kind: _MONTH if self.kind == "month" else _DAY}
        unit = next((unit for unit, size in units.items() if self.size % size == 0), "second")
        count = self.size / units.get(unit, 1)
        return f"{count:g} {unit}{'s' * (count != 1)}"


@dataclass(frozen=True)
class Axis:
    """What the output and a saved result tell of a time axis. `absent` counts the times that had no row."""

    first: str
    last: str
    step: Step
    absent: int
    was_sorted: bool
    columns: Sequence[str] = ()
    date_format: str | None = None

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"step": str(self.step)}

    def __str__(self) -> str:
        form = f", read as {self.date_format}" if self.date_format else ""
        sentences = [
            f"Its time axis is {some(self.columns, 6)}{form}: {self.first} to {self.last} in steps of {self.step}."
        ]
        if self.was_sorted:
            sentences.append("The rows were put in time order.")
        if self.absent:
            sentences.append(f"Times without a row count as missing: {self.absent:,}.")
        return " ".join(sentences)


def on_axis(series: pd.DataFrame, fitted: Step | None = None) -> tuple[pd.DataFrame, Axis | None]:
    """Return a frame that is indexed by times with one row for each step, which must be a model's `fitted` one."""
    if series.index.hasnans:
        raise ValueError("a row has no time; give it one, or remove it")
    if series.index.has_duplicates:
        raise ValueError(
            f"the time {shown(series.index[series.index.duplicated()][0])} is repeated. If a row holds one node, "
            "give --node-column and --value-column; if the time is split over columns, list them all with --time; "
            "or else remove the repeats"
        )
    times = series.index.sort_values()
    if (step := _step(times, fitted)) is None:
        return series, None
    holes = [step.after(times[row], count) for row, steps in _holes(times, step) for count in range(1, steps)]
    axis = Axis(shown(times[0]), shown(times[-1]), step, len(holes), not series.index.is_monotonic_increasing)
    times = times.append(pd.Index(holes, name=times.name)).sort_values() if holes else times
    return series.reindex(times), axis


def _step(times: pd.Index, fitted: Step | None) -> Step | None:
    """Return a model's step if the times have it, or else their own. Dates cannot be compared with numbers."""
    if fitted is None or (fitted.kind == "number") == isinstance(times, pd.DatetimeIndex):
        return Step.of(times) if len(times) > 1 else None
    if len(times) > 1 and abs(np.quantile(fitted.between(times), 0.5, method="lower") - 1) > _ALIKE:
        raise ValueError(
            f"its rows are {Step.of(times)} apart, and the model's were {fitted}; give such rows, {_AS_THEY_STAND}"
        )
    return fitted


def _holes(times: pd.Index, step: Step) -> list[tuple[int, int]]:
    """Return each row that a hole follows, with the number of steps to the next row."""
    exact = step.between(times)
    counts = np.rint(exact)
    # The step is known only roughly, so a long hole need not be a whole number of them.
    if (is_odd := (counts < 1) | (np.abs(exact - counts) > _JITTER + counts / 100)).any():
        row = int(is_odd.argmax())
        raise ValueError(
            f"its times are not regular: the usual step is {step}, but {shown(times[row])} is followed by "
            f"{shown(times[row + 1])}. Resample it, {_AS_THEY_STAND}"
        )
    row = int(counts.argmax()) if len(counts) else 0
    if step.kind == "number" and counts.sum() > _SPARSEST_NUMBERS * len(times):
        raise ValueError(
            f"its times skip many numbers, as from {shown(times[row])} to {shown(times[row + 1])}. "
            f"If they spell dates, give their form with --date-format, {_AS_THEY_STAND}"
        )
    if counts.sum() > _SPARSEST * len(times):
        raise ValueError(
            f"nearly all of its times are absent, the most from {shown(times[row])} to {shown(times[row + 1])}; "
            f"mend that time if it is wrong, keep one recording, {_AS_THEY_STAND}"
        )
    return [(row, int(counts[row])) for row in np.flatnonzero(counts > 1).tolist()]


def in_time_order(series: pd.DataFrame, name: str, fitted: Step | None = None) -> pd.DataFrame:
    """Put a user's frame on its axis, if its index or one of its columns holds dates.

    Durations are sorted. Other numbers must rise, since they may be times as well as labels.
    """
    dated = [label for label, dtype in series.dtypes.items() if dtype.kind == "M"]
    series = series.set_index(dated[0]) if len(dated) == 1 else series
    series = series.set_axis(without_arrow(series.index))
    with speaking_python(name):
        if isinstance(series.index, pd.PeriodIndex):
            series = series.to_timestamp()
        elif series.index.dtype.kind == "O" and are_times(map(str, series.index[:9])):
            series = series.set_axis(times_of([series.index.map(str).to_series()])[0])
        if isinstance(series.index, pd.DatetimeIndex):
            return on_axis(series, fitted)[0]
    if isinstance(series.index, pd.TimedeltaIndex) and series.index.is_unique:
        series = series.sort_index()
    if _may_be_times_out_of_order(series.index):
        raise ValueError(
            f"the index of {name} does not rise. If it holds the times, call sort_index() first; "
            "if the rows are in time order as they stand, the oldest first, call reset_index(drop=True)."
        )
    return series


def _may_be_times_out_of_order(index: pd.Index) -> bool:
    """Test for numbers that do not rise. Row numbers from 0 are no times: sorting or joining frames leaves them so."""
    levels = [pd.to_numeric(without_arrow(index.get_level_values(i)), "coerce") for i in range(index.nlevels)]
    if any(level.isna().all() for level in levels):
        return False
    counts_rows = index.dtype.kind == "i" and index.name is None and index.min() == 0
    return not counts_rows and not pd.MultiIndex.from_arrays(levels).is_monotonic_increasing


@contextmanager
def speaking_python(name: str | None = None) -> Iterator[None]:
    """Turn the options in a message, such as --node-column, into the arguments of `read_series`."""
    try:
        yield
    except ValueError as error:
        text = re.sub(r"--missing (\S*none)\b", r'missing="\1"', str(error))  # which is not None
        text = text.replace("--header", "header=True").replace("--no-header", "header=False")
        text = _OPTION.sub(lambda option: option[1].replace("-", "_") + "=", text)
        text = f"{name}: {text} (the arguments are those of read_series)." if name else text
        raise type(error)(text) from None


def shown(time: Any) -> str:
    if isinstance(time, pd.Timestamp):
        return str(time).removesuffix(" 00:00:00")
    return f"{round(time, 4 if abs(time) > 1 else 12):.15g}"


def _steps(times: pd.Index) -> Floats:
    steps = times[1:] - times[:-1]
    return np.asarray(steps.total_seconds() if isinstance(times, pd.DatetimeIndex) else steps, float)
