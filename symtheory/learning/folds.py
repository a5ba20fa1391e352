"""The folds of a data set, with a gap around each."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import KFold, TimeSeriesSplit, check_cv

from symtheory._core.checks import whole_number
from symtheory._core.types import Ints
from symtheory.learning.dataset import Dataset
from symtheory.least_squares.ridge import Split

_LEAST_KEPT = 1 / 3  # of the rows outside a fold, this share must lie beyond the gap; set by hand


def splits(data: Dataset, cv: Any, *, may_narrow: bool = False) -> list[Split]:
    """Return the splits of a scikit-learn splitter or a list; or at most `cv` runs of contiguous rows or groups.

    The data set has its rows in an order that suits such runs.
    A gap that leaves too few rows is refused. With `may_narrow` it is narrowed instead: folds that only
    choose a penalty report no risk, and a penalty must be chosen however few the rows are.
    """
    is_given = not isinstance(cv, Integral)
    pairs = _given(data, cv) if is_given else _runs(data, whole_number(cv, "cv", 2))
    rows = np.arange(len(data.X))
    weighted = [Split(*(rows[part][data.weights[part] > 0] for part in pair)) for pair in pairs]
    usable = [split for split in weighted if len(split.kept) and len(split.held)]
    if not usable and is_given:
        raise ValueError(
            "cv gives no split with distinct rows on both sides. Copies go to the side of their first row; "
            "and a generator is used up after one fit, so pass a list."
        )
    if not data.gap or (is_given and data.is_gap_measured and _take_no_gap(data, usable)):
        return usable
    return [_with_gap(data, split, may_narrow) for split in usable]


def touch(data: Dataset, folds: Iterable[Split]) -> bool:
    """Test whether any split trains on the next neighbour of a held-out row."""
    return any(_distances(data, split).min() <= 1 for split in folds)


def _take_no_gap(data: Dataset, folds: list[Split]) -> bool:
    """Test whether the user's splits have a gap of their own, or are so interleaved that they can get none."""
    return not touch(data, folds) or any(data.gap > _widest_gap(_distances(data, split)) for split in folds)


def _with_gap(data: Dataset, split: Split, may_narrow: bool) -> Split:
    distances = _distances(data, split)
    widest = _widest_gap(distances)
    if data.gap > widest and not may_narrow:
        raise ValueError(
            f"a gap of {data.gap:,} rows on each side of a fold leaves too few of the {len(data.X):,} samples "
            "to train on; give more rows, more folds, or a smaller gap."
        )
    return Split(split.kept[distances > min(data.gap, widest)], split.held)


def _given(data: Dataset, cv: Any) -> Iterable[Iterable[Ints]]:
    """Return the user's splits. They refer to the rows as those were given, or in time order if they only cut runs.

    A copy goes to the side of its original.
    """
    if not data.is_reordered and data.is_original.all():
        return list(check_cv(cv).split(data.X, data.Y, data.groups))
    by_time = data.dates is not None and isinstance(cv, KFold | TimeSeriesSplit)
    rows = np.argsort(data.times if by_time else data.places, kind="stable")
    pairs = check_cv(cv).split(data.X[rows], data.Y[rows], None if data.groups is None else data.groups[rows])
    each = np.arange(len(rows))
    originals = np.maximum.accumulate(each * data.is_original)
    return [
        [each.repeat(np.bincount(rows[part], minlength=len(rows))[originals]) for part in pair]
        for pair in pairs
    ]


def _runs(data: Dataset, count: int) -> Iterable[tuple[Ints, Ints]]:
    rows = np.flatnonzero(data.weights)
    # A fold of the selector may leave a single group to choose the penalties on.
    labels = (data.units if np.ptp(data.units[rows]) else data.is_original.cumsum())[rows]
    present = np.flatnonzero(np.bincount(labels))
    for run in np.array_split(present, min(count, len(present))):
        is_held = (labels >= run[0]) & (labels <= run[-1])
        yield rows[~is_held], rows[is_held]


def _distances(data: Dataset, split: Split) -> Ints:
    return distances_to(data.times[split.held], data.times[split.kept])


def _widest_gap(distances: Ints) -> int:
    return int(np.quantile(distances, 1 - _LEAST_KEPT, method="lower")) - 1


def distances_to(held: Ints, times: Ints) -> Ints:
    """Return the distance from each of the `times` to the nearest time in `held`."""
    held = np.sort(held)
    after = np.searchsorted(held, times).clip(max=len(held) - 1)
    return np.asarray(np.minimum(np.abs(held[after] - times), np.abs(held[after - 1] - times)))
