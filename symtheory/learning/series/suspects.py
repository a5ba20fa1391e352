"""Numbers that may be no measurements: a column that counts like a clock, and a code for what is missing."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd

from symtheory._core.types import Floats
from symtheory.columns.names import folded

_SCREENED = 200  # the rows that clear most columns at a glance
_FEWEST_STEPS = 4  # fewer measurements may rise evenly by chance
_FEWEST_ROWS = 16  # likewise for small counts that seem to start over
_MOSTLY = 0.7  # a count of quarters, or of working days in a month, takes its usual step this often
_JITTER = 0.02
_CLEARLY = 5  # times the others' range
_VARIED = 10  # so many distinct values show their range


def clocks(values: Floats) -> list[int]:
    """Return the columns that count: they go one way in equal steps at an even pace, and may start over.

    Fractions count only at an edge of the table. Among other columns they are measurements that were interpolated.
    """
    steps = np.diff(values[:_SCREENED], axis=0)
    ups, downs = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    goes_one_way = np.minimum(ups, downs) <= (1 - _MOSTLY) * (ups + downs)
    counting = [column for column in np.flatnonzero(goes_one_way).tolist() if _counts(values[:, column])]
    measured = set(range(len(ups))).difference(counting)
    inner = range(min(measured, default=0), max(measured, default=0))
    return [column for column in counting if column not in inner or not (values[:, column] % 1 > 0).any()]


def _counts(column: Floats) -> bool:
    column = column[~np.isnan(column)]
    changes = np.flatnonzero(np.diff(column))
    steps, runs = np.diff(column)[changes], np.diff([-1, *changes, len(column) - 1])
    if not len(steps) or len(column) <= (_FEWEST_STEPS if is_counter(column) else _FEWEST_ROWS):
        return False
    if len(steps) < 3:  # so few changes suit only a year or a month
        return bool(column.min() > 0 and set(steps) in ({1}, {-1}))
    ratios = steps / np.quantile(steps, 0.5, method="lower")
    # Rounding gives a clock two steps, as in 0.03, 0.07, 0.10, and keeps it within their difference of a line.
    drift = np.abs(column - np.linspace(column[0], column[-1], len(column))).max()
    has_two_steps = (np.minimum(ratios - ratios.min(), ratios.max() - ratios) <= _JITTER).all()
    if has_two_steps and np.diff(column).min() > 0 and drift <= np.ptp(steps):
        return True
    starts_over = np.abs(steps) > np.ptp(column) / 2
    is_even = runs[runs <= 2 * np.median(runs)].sum() >= _MOSTLY * len(column)
    has_one_step = (np.abs(ratios - 1) <= _JITTER).mean() >= _MOSTLY
    return bool(is_even and has_one_step and starts_over[ratios < 0].all())


def is_counter(column: Floats) -> bool:
    """Test whether a column rises in every row, and mostly by the same step."""
    steps = np.diff(column[~np.isnan(column)])
    return bool(
        len(steps) and steps.min() > 0 and (np.abs(steps / np.median(steps) - 1) <= _JITTER).mean() >= _MOSTLY
    )


def labels_rows(values: Floats) -> bool:
    """Test whether the first column is unlike all others as uneven times or shuffled row numbers are."""
    head = values[:_SCREENED]
    if len(head) <= _FEWEST_ROWS or head.shape[1] < 2:
        return False
    steps, is_whole = np.diff(head, axis=0), np.asarray((np.nan_to_num(head) % 1 == 0).all(axis=0))
    goes_one_way = np.asarray(~((steps > 0).any(axis=0) & (steps < 0).any(axis=0)))
    is_alone = (goes_one_way[0] and not goes_one_way[1:].any()) or (is_whole[0] and not is_whole[1:].any())
    return bool(is_alone and len(np.unique(head[:, 0])) == len(head))


def without_codes(values: Floats, given: Sequence[str]) -> Floats:
    """Return the values with NaN for the `given` codes, which they may have held in single precision."""
    for code in pd.to_numeric(pd.Series(given), "coerce").dropna():
        values = np.where(np.isclose(values, code, rtol=2e-7, atol=0), np.nan, values)
    return values


def refuse_codes(values: Floats, given: Sequence[str], titles: Sequence[str], name: str) -> None:
    if "none" not in map(folded, given) and (found := next(_codes(values), None)):
        code, earlier = f"{found[0]:.15g}", "".join(f"{code}," for code in given)
        raise ValueError(
            f"{name}: {code} is in {(values == found[0]).sum():,} of the cells, far from all other values of "
            f"{titles[found[1]]!r}. If it means that nothing was measured, give --missing {earlier}{code}; if it "
            f"is a measurement, --missing {earlier}none."
        )


def _codes(values: Floats) -> Iterator[tuple[float, int]]:
    """Yield, with its column, each repeated value that lies further from all others than they do from each other.

    Nines, as in −9999, count even once, and even as a column's only value.
    """
    lows, highs, head = np.fmin.reduce(values), np.fmax.reduce(values), values[:_SCREENED]
    middles, levels = (lows + highs) / 2, cache(lambda: np.unique(values))
    for ends, is_near in (lows, (head > lows) & (head < middles)), (highs, (head < highs) & (head > middles)):
        suspects = np.flatnonzero(~is_near.any(axis=0) & ~np.isnan(ends))
        for end in np.unique(ends[suspects]).tolist():
            is_nines = re.fullmatch(r"-?999+(\.9+)?", f"{end:.15g}")
            columns = [x for x in suspects[ends[suspects] == end].tolist() if is_nines or lows[x] < highs[x]]
            if is_nines or (values[:, columns] == end).sum() > 1:
                yield from ((end, column) for column in _far_columns(end, columns, values, levels()))


def _far_columns(value: float, columns: list[int], values: Floats, levels: Floats) -> Iterator[int]:
    """Yield the columns in which a value stands apart. If another column comes near it, it must do so all the more."""
    others = levels[(levels != value) & ~np.isnan(levels)]
    nearest = np.abs(others - value).min(initial=np.inf)
    for column in columns:
        own = np.unique(values[:, column])
        own = own[(own != value) & ~np.isnan(own)]
        if len(own) < _VARIED:  # so few values do not show their range, and the whole table's stands in
            is_far = len(others) > 1 and nearest > _CLEARLY * np.ptp(others)
        elif 2 * nearest > (distance := np.abs(own - value).min()):
            is_far = distance > np.ptp(own)
        else:
            is_far = distance > _CLEARLY * np.ptp(own) and (values[:, column] == value).sum() > 1
        if is_far:
            yield column
