"""Times from the text or the numbers that stand for them."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

_LIKE_A_TIME = re.compile(
    r"(?i)\d[-/.]\d\d?[-/.]\d|\d:\d\d|^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])$|^(19|20)\d\d\W?[QWM/-]\d"
    r"|[a-z/][a-z.]*[\s/-](19|20)\d\d$|\d/(19|20)\d\d$|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\W+\d"
    r"|, (19|20)\d\d\b"
)
_CLOCK = re.compile(r"[\sT](\d\d?(?::\d\d.*|\.\d\d\.\d\d))$")
_FORMATS = (
    "%Y/%m/%d", "%Y/%m", "%Y%m%d", "%m/%d/%Y", "%d/%m/%Y", "%m/%Y", "%m/%d/%y", "%d/%m/%y", "%y/%m/%d",
    "%d/%b/%Y", "%b/%d/%Y", "%Y/%b/%d", "%b/%Y", "%Y/%b", "%d/%b/%y", "%b/%d/%y", "%b/%y",
)  # fmt: skip
_DAY = pd.Timedelta(days=1)
_HOURS = 24


def are_times(cells: Iterable[str]) -> bool:
    """Test whether most cells look like dates or times of day, be they readable or not."""
    matches = [bool(_LIKE_A_TIME.search(cell)) for cell in cells if cell]
    return 2 * sum(matches) > len(matches)


def times_of(columns: Sequence[pd.Series], date_format: str | None = None) -> tuple[pd.Index, str | None]:
    """Return the times in some columns of text, the largest unit first, and the format of their dates.

    Numbers stay numbers, unless they spell a date. What cannot be read is missing.
    """
    numbers = [None if are_times(column[:9]) else _numbers(column) for column in columns]
    texts = [column for column, own in zip(columns, numbers, strict=True) if own is None]
    counters = [own for own in numbers if own is not None]
    if texts:
        dates, date_format = _dates(
            texts[0].str.cat(texts[1:], sep=" ") if texts[1:] else texts[0], date_format
        )
    elif count := _calendar_columns(counters):
        spelt = columns[0].str.cat(columns[1:count], sep="/") if count > 1 else columns[0]
        own_format = "%Y%m" if count == 1 else "%y/%m/%d"
        (dates, date_format), counters = _dates(spelt, date_format or own_format), counters[count:]
    else:
        return pd.Index(_counted(counters)), None
    for counter, unit in zip(counters, ("h", "min", "s", "ms"), strict=False):
        is_own_unit = unit == "h" and counter.max() > _HOURS  # such as the 48 periods of a day
        dates += (
            pd.to_timedelta((counter - counter.min()) / _radix(counter), "D")
            if is_own_unit
            else pd.to_timedelta(counter, unit)
        )
    return pd.Index(dates.dt.round("us")), date_format


def _numbers(column: pd.Series) -> pd.Series | None:
    numbers = pd.to_numeric(column.str.replace(",", "."), errors="coerce")
    return numbers if 2 * numbers.count() > len(numbers) else None


def _calendar_columns(counters: Sequence[pd.Series]) -> int:
    """Return how many of the first columns spell a date: as 202106, as year and month, or with the day too."""
    first, tops = counters[0].dropna(), [counter.max() for counter in counters]
    if first.between(180001, 220012).all() and (first % 100).between(1, 12).all() and (first % 1 == 0).all():
        return 1
    if len(tops) > 2 and min(tops[:2]) <= 12 and sorted(tops[:3])[1] <= 31 and counters[2].min() > 0:
        return 3
    return (
        2
        if len(tops) == 2 and first.between(1800, 2200).all() and 4 < tops[1] <= 12 and counters[1].min() > 0
        else 0
    )


def _counted(counters: Sequence[pd.Series]) -> pd.Series:
    """Return one number for counters that run within each other, such as the year and the week."""
    total = counters[0]
    for inner in counters[1:]:
        # Most years have a week or a day fewer than the longest, and that is no hole.
        is_short = (inner.groupby(total).max() == inner.max() - 1) & (inner.max() in (53, 366))
        total = (total - total.min()) * _radix(inner) + inner - total.map(is_short.cumsum() - is_short)
    return total


def _radix(counter: pd.Series) -> float:
    levels = np.unique(counter.dropna())
    return float(np.ptp(levels) + (np.diff(levels).min() if len(levels) > 1 else 1))


def _dates(cells: pd.Series, date_format: str | None) -> tuple[pd.Series, str | None]:
    """Return the dates in UTC, without a zone, and their format unless it is ISO 8601."""
    if re.search(r"00:00:00[+-]", cells.iloc[0]) and cells.str.contains("00:00:00").all():
        cells = cells.str[:10]  # local midnight names a day, which UTC might not
    for name in filter(None, [date_format, "ISO8601"]):
        if _parsed(cells[:1], name).count() and not (found := _parsed(cells, name)).hasnans:
            return found, None if name == "ISO8601" else name
    is_clock = ":" in cells.iloc[0][:3]
    cells = " " + cells if is_clock else cells
    parts = [_CLOCK.split(cell) for cell in cells.tolist()]
    days = pd.Series([part[0] for part in parts], cells.index, object)
    clocks = pd.Series([part[1] if part[1:] else "" for part in parts], cells.index, object)
    hours = clocks.map(_hours(clocks.drop_duplicates()))
    if is_clock:  # times of day alone: a long step back is one past midnight
        seconds = np.unwrap(hours.dt.total_seconds(), period=_DAY.total_seconds())
        return pd.Timestamp(0) + pd.to_timedelta(pd.Series(seconds, cells.index), "s"), None
    name, dates = _one_reading(
        pd.Series({day: _plain(day) for day in days.unique()}), _plain(date_format or "")
    )
    return days.map(dates) + hours, name


def _hours(clocks: pd.Series) -> pd.Series:
    """Return the time since midnight of each distinct clock, such as 3:00 PM, 15.00.00 or 24:00."""
    plain = clocks.str.replace(r"^(\d+)\.(\d+)\.", r"\1:\2:", regex=True).str.replace(
        "^24:", "00:", regex=True
    )
    hours = _parsed("2000-01-01 " + plain, "mixed") - pd.Timestamp("2000")
    return hours.mask(clocks.str.startswith("24:"), hours + _DAY).set_axis(clocks)


def _one_reading(days: pd.Series, preferred: str) -> tuple[str, pd.Series]:
    """Return the format that reads the most days, and its dates. Of two that read all, one must be `preferred`."""
    shapes = {(day.count("/"), any(map(str.isalpha, day))) for day in days[:9]}
    readings = {name: _parsed(days, name) for name in _FORMATS if (name.count("/"), "%b" in name) in shapes}
    most = max((found.count() for found in readings.values()), default=0)
    readings = {name: found for name, found in readings.items() if found.count() == most}
    if preferred in readings or not most:
        return preferred, _parsed(days, preferred or _FORMATS[0])
    spans = {name: found.max() - found.min() for name, found in readings.items()}
    if spans.get("%y/%m/%d", min(spans.values())) > min(spans.values()):
        del readings["%y/%m/%d"]  # it would take the days of a month for years
    (name, dates), *others = readings.items()
    for other, found in others:
        if most == len(days) and (differs := found != dates).any():
            raise ValueError(
                f"the date {differs.idxmax()!r} has two readings; "
                f"settle it with --date-format {name} or --date-format {other}"
            )
    return name, dates


def _plain(day: str) -> str:
    """Spell a date, or its format, with slashes, without a weekday, and with three letters for a month."""
    day = re.sub(r"(?i)\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*", "", day)
    day = re.sub(r"(?i)\W?q([1-4])$", lambda quarter: f"/{3 * int(quarter[1]) - 2}", day)
    return "/".join(word[:3] if word.isalpha() else word for word in re.findall(r"[%\w]+", day))


def _parsed(cells: pd.Series, date_format: str) -> pd.Series:
    dates = pd.to_datetime(cells, format=date_format, errors="coerce", utc=True).dt.tz_localize(None)
    if "%y" in date_format:  # pandas takes 62 for 2062
        dates = dates.mask(dates.dt.year > pd.Timestamp.now().year + 10, dates - pd.DateOffset(years=100))
    return dates
