"""Times from the text or the numbers that stand for them."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

_YEAR, _MONTH = r"(19|20)\d\d", r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_LIKE_A_TIME = re.compile(
    "|".join([
        r"\d[-/._]\d\d?[-/._]\d|\d:\d\d",  # 28.06.21, 18:00
        rf"^{_YEAR}(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-4])([0-5]\d){{0,2}})?$",  # 20210628, 2021062818
        rf"^{_YEAR}(\W?[QWM/-]\d|\W{_MONTH})",  # 2021Q2, 2021-06, 2021 JUN
        rf"([a-z]\.?[\s/-]|\d/|, ){_YEAR}(\s|$)|\b{_MONTH}\W+\d|\d{_MONTH}\d",  # June 2021, Jun-21, 28Jun21
    ]),
    re.IGNORECASE,
)  # fmt: skip
_CLOCK = re.compile(r"[\sT](\d\d?(?::\d\d.*|\.\d\d\.\d\d))$")
_ZONE = re.compile(r"([\sT]\d\d?:[\d:.]+ ?)(?:Z|[+-]\d\d).*")  # a time of day, and its offset from UTC
_FORMATS = (
    "%Y/%m/%d", "%Y/%m", "%Y%m%d", "%G/%V/w%u", "%m/%d/%Y", "%d/%m/%Y", "%m/%Y", "%m/%d/%y", "%d/%m/%y", "%y/%m/%d",
    "%d/%b/%Y", "%b/%d/%Y", "%Y/%b/%d", "%b/%Y", "%Y/%b", "%d/%b/%y", "%b/%d/%y", "%b/%y",
)  # fmt: skip
_DAY = pd.Timedelta(days=1)
_HOURS = 24


def without_arrow(index: pd.Index) -> pd.Index:
    """Return the index as pandas has it without Arrow, whose dates and durations come as a plain `Index`."""
    if index.dtype.kind in "Mm":
        return pd.DatetimeIndex(index) if index.dtype.kind == "M" else pd.TimedeltaIndex(index)
    return index.astype(object) if index.dtype.kind == "U" else index


def are_times(cells: Iterable[str], date_format: str | None = None) -> bool:
    """Test whether most cells look like dates or times of day, be they readable or not, or have the `date_format`."""
    cells = list(filter(None, cells))
    if 2 * sum(bool(_LIKE_A_TIME.search(cell)) for cell in cells) > len(cells):
        return True
    return bool(date_format and 2 * _parsed(pd.Series(cells, dtype=object), date_format).count() > len(cells))


def times_of(
    columns: Sequence[pd.Series], date_format: str | None = None, *, only_order: bool = False
) -> tuple[pd.Index, str | None]:
    """Return the times in some columns of text, the largest unit first, and the format of their dates.

    Numbers stay numbers, unless they spell a date. What cannot be read is missing. Dates with two readings are
    refused; if `only_order` matters, that is only when neither has the rows in order and the two sort them differently.
    """
    numbers = [None if are_times(cells[:9], date_format) else _numbers(cells) for cells in columns]
    texts = [cells for cells, own in zip(columns, numbers, strict=True) if own is None]
    counters = [own for own in numbers if own is not None]
    if texts and not are_times(texts[0][:9], date_format):  # only a part of the date, such as a month's name
        texts, counters = list(columns), []
    if len(columns) == len(counters) == 1 and counters[0].between(180001, 220053).all():
        year, part = np.divmod(counters[0], 100)
        counters = [year, part] if part.between(1, 53).all() else counters
        columns = [each.astype(int).astype(str) for each in counters] if counters[1:] else columns
    if count := 0 if texts else _calendar_columns(counters):
        texts, counters, date_format = list(columns[:count]), counters[count:], date_format or "%y/%m/%d"
    if not texts:
        return pd.Index(_counted(counters)), None
    cells = texts[0].str.cat(texts[1:], sep=" ") if texts[1:] else texts[0]
    dates, date_format = _dates(cells, date_format, only_order)
    for counter, unit in zip(counters, ("h", "min", "s", "ms"), strict=False):
        if unit == "h" and counter.max() > _HOURS:  # such as the 48 periods of a day
            counter = (counter - counter.min()) / _radix(counter) * _HOURS
        dates += pd.to_timedelta(counter, unit)
    return pd.Index(dates.dt.round("us")), date_format


def _numbers(column: pd.Series) -> pd.Series | None:
    numbers = pd.to_numeric(column.str.replace(",", "."), errors="coerce")
    return numbers if 2 * numbers.count() > len(numbers) else None


def _calendar_columns(counters: Sequence[pd.Series]) -> int:
    """Return how many of the first columns spell a date: a year and a month, or a day too."""
    tops = [counter.max() for counter in counters]
    if len(tops) > 2 and min(tops[:2]) <= 12 and sorted(tops[:3])[1] <= 31 and counters[2].min() > 0:
        return 3
    has_months = len(tops) == 2 and 1800 <= tops[0] <= 2200 and 4 < tops[1] <= 12 and counters[1].min() > 0
    return 2 if has_months else 0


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


def _dates(cells: pd.Series, date_format: str | None, only_order: bool) -> tuple[pd.Series, str | None]:
    """Return the dates without a zone, in UTC if a day has several, and their format unless it is ISO 8601."""
    if cells.iloc[0].isdecimal() and len(cells.iloc[0]) in (10, 12, 14):
        date_format = date_format or "%Y%m%d%H%M%S"[: len(cells.iloc[0]) - 2]
    if _ZONE.search(cells.iloc[0]) and cells.replace(_ZONE, "", regex=True).nunique() == cells.nunique():
        cells = cells.replace(_ZONE, r"\1+00:00", regex=True)  # each names a local day, which UTC might not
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
    spellings = pd.Series({day: _plain(day) for day in days.unique()})
    name, dates = _one_reading(spellings, _plain(date_format or ""), only_order)
    return days.map(dates) + hours, name


def _hours(clocks: pd.Series) -> pd.Series:
    """Return the time since midnight of each distinct clock, such as 3:00 PM, 15.00.00 or 24:00."""
    with_colons = clocks.str.replace(r"^(\d+)\.(\d+)\.", r"\1:\2:", regex=True)
    plain = with_colons.str.replace("^24:", "00:", regex=True)
    hours = _parsed("2000-01-01 " + plain, "mixed") - pd.Timestamp("2000")
    return hours.mask(clocks.str.startswith("24:"), hours + _DAY).set_axis(clocks)


def _one_reading(days: pd.Series, preferred: str, only_order: bool) -> tuple[str, pd.Series]:
    """Return the format that reads the most days, and its dates. Of two that read all, one must be `preferred`."""
    shapes = {(day.count("/"), any(map(str.isalpha, day))) for day in days[:9]}
    formats = [name for name in _FORMATS if (name.count("/"), "%b" in name or "w" in name) in shapes]
    readings = {name: _parsed(days, name) for name in formats}
    most = max((found.count() for found in readings.values()), default=0)
    readings = {name: found for name, found in readings.items() if found.count() == most}
    if preferred in readings or not most:
        return preferred, _parsed(days, preferred or _FORMATS[0])
    spans = {name: found.max() - found.min() for name, found in readings.items()}
    if spans.get("%y/%m/%d", min(spans.values())) > min(spans.values()):
        del readings["%y/%m/%d"]  # it would take the days of a month for years
    if only_order:
        readings = {name: x for name, x in readings.items() if x.is_monotonic_increasing} or readings
    (name, dates), *others = readings.items()
    for other, found in others:
        differs = found.rank() != dates.rank() if only_order else found != dates
        if most == len(days) and differs.any():
            raise ValueError(
                f"the date {differs.idxmax()!r} has two readings; "
                f"settle it with --date-format {name} or --date-format {other}"
            )
    return name, dates


def _plain(day: str) -> str:
    """Spell a date, or its format, as numbers and months of three letters between slashes."""
    day = re.sub(r"(?i)\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*", "", day)
    if quarter := re.search(r"(?i)q([1-4])(?!\d)|\b([1-4])q", day):
        day = f"{day.replace(quarter[0], '')}/{3 * int(quarter[1] or quarter[2]) - 2}"
    words = [word[:3] if word.isalpha() else word for word in re.findall(r"%\w|\d+|[A-Za-z]{3,}", day)]
    return "/".join(words) + "/w1" * bool(re.search(r"\dW\d|\WW\d", day))  # a week is its Monday


def _parsed(cells: pd.Series, date_format: str) -> pd.Series:
    if re.search("%[UVW]", date_format) and not re.search("%[uwaA]", date_format):  # a week is its Monday
        cells, date_format = cells + " 1", f"{date_format} %u"
    try:
        dates = pd.to_datetime(cells, format=date_format, errors="coerce", utc=True).dt.tz_localize(None)
    except (re.error, ValueError):
        raise ValueError(f"{date_format!r} is no format of a date; give one such as %d/%m/%Y") from None
    if "%y" in date_format and not dates.hasnans:
        # pandas takes 62 for 2062. The rows' order shows the century, if they have one, and else today's date does.
        years = np.unwrap(dates.dt.year, period=100)
        has_order = len(set(np.sign(np.diff(years))) - {0}) < 2
        years = years if has_order else dates.dt.year.to_numpy()
        excess = (years.max() if has_order else years) - (pd.Timestamp.now().year + 10)
        centuries = (dates.dt.year - years) // 100 + np.ceil(excess / 100)
        dates = dates.mask(centuries > 0, dates - pd.DateOffset(years=100))
    return dates
