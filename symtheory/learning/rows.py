"""What the labels of rows tell: whether two tables pair up, and the order of the rows in time."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from symtheory._core.types import Ints
from symtheory.learning.series.dates import are_times, times_of, without_arrow

_TIMES = pd.DatetimeIndex | pd.PeriodIndex | pd.TimedeltaIndex


def are_misaligned(first: pd.Index, second: pd.Index) -> bool:
    """Test whether two tables share most row labels, but in another order. One may well be the other some rows later.

    >>> [are_misaligned(pd.Index([0, 1, 2, 3]), pd.Index(y)) for y in ([1, 2, 3, 4], [0, 2, 1, 3], [0, 1, 3, 4])]
    [False, True, True]
    """
    if first.equals(second):
        return False
    ours, theirs = np.split(pd.factorize(first.append(second), use_na_sentinel=False)[0], [len(first)])
    if first.has_duplicates or second.has_duplicates:
        return not np.array_equal(ours, theirs) and np.array_equal(np.sort(ours), np.sort(theirs))
    # A shared label's code is its row in the first table.
    shifts = (theirs - np.arange(len(second)))[theirs < len(first)]
    if 2 * len(shifts) <= len(first) or not np.ptp(shifts):
        return False
    # In the rows that a splitter picks from a shifted pair, no label meets itself, and both still rise together.
    with suppress(TypeError):  # labels of mixed kinds have no order
        if shifts.all() and len(first) == len(second):
            return not second[first.argsort()].is_monotonic_increasing
    return True


def require_paired(**tables: Any) -> None:
    """Refuse a pandas table whose rows are those of the first one in another order.

    Reindexing it instead would undo a shuffle that is meant, as in scikit-learn's `permutation_test_score`.
    """
    indexes = list(_indexes(tables).items())
    for name, index in indexes[1:]:
        first, labels = indexes[0]
        if len(index) == len(labels) and are_misaligned(labels, index):
            by_label = (
                f"pass {name}.loc[{first}.index]"
                if labels.is_unique and labels.isin(index).all()
                else f"keep the rows that both have, each with a label of its own, and pass {name}.loc[{first}.index]"
            )
            raise ValueError(
                f"{first} and {name} label the same rows in different orders. To pair them by label, {by_label}; "
                f"to pair them by position, pass {name}.to_numpy()."
            )


def dates_of(**tables: Any) -> pd.Index | None:
    """Return the times in the index, or in one of its levels, of the first pandas table that has any."""
    for name, index in _indexes(tables).items():
        for level in (without_arrow(index.get_level_values(i)) for i in range(index.nlevels)):
            if isinstance(level, _TIMES):
                return level
            if level.dtype.kind == "O" and are_times(map(str, level[:9])):
                try:
                    return dates_in([pd.Series(list(map(str, level)))])
                except ValueError:
                    raise ValueError(
                        f"the dates in {name}'s index, such as {level[0]!r}, give the rows two orders in time; "
                        "convert them with pd.to_datetime and their format."
                    ) from None
    return None


def dates_in(columns: list[pd.Series], date_format: str | None = None) -> pd.Index | None:
    """Return the times in some columns of text, or None if most cannot be read or they do not order the rows."""
    dates = times_of(columns, date_format, only_order=True)[0]
    if 2 * dates.notna().sum() <= len(dates):
        return dates_in(columns[:1], date_format) if columns[1:] else None
    lack_days = len(columns) == 1 and ":" in columns[0].iloc[0][:3]
    return None if lack_days and dates.has_duplicates else dates


def time_order(dates: pd.Index, groups: Ints | None) -> Ints | None:
    """Return the rows in time order, or None if they need no sorting. A group stays together, from its first date."""
    if dates.dropna().is_monotonic_increasing:
        return None
    if dates.hasnans:
        raise ValueError(
            f"the rows are not in time order, and row {dates.isna().argmax()}, counting from 0, has no date to be "
            "sorted by. Give it one or remove it; or, if the rows are no series, leave the dates out "
            "(--drop, or reset_index(drop=True))."
        )
    ranks, rows = pd.factorize(dates, sort=True)[0], np.arange(len(dates))
    keys = [-rows if dates.is_monotonic_decreasing else rows, ranks]
    if groups is not None:
        keys += [groups, pd.Series(ranks).groupby(groups).transform("min")]
    return np.lexsort(keys)


def _indexes(tables: dict[str, Any]) -> dict[str, pd.Index]:
    return {name: x.index for name, x in tables.items() if isinstance(x, pd.DataFrame | pd.Series)}
