"""What the order of the rows means: nothing, that they were sorted, or that they are a series."""

import math

import numpy as np
from scipy import fft

from symtheory._core.types import Floats, Ints
from symtheory.groups.permutations.action import numbered, runs
from symtheory.learning.dataset import Dataset
from symtheory.learning.series.suspects import is_counter
from symtheory.least_squares.completion import measured_means

# These were set on the kinds of rows in experiments/calibration.py, with 60 rows on 4 nodes, and on real tables.
WEAK = 0.1  # a correlation that leaks too little to matter
_STRONG = 0.5  # a correlation that counts however few rows it comes from
WIDEST = 1 / 5  # of the rows: a wider gap would leave the folds far fewer than the final fit has
_DEVIATIONS = 3.5  # by Hoeffding's inequality, independent rows pass this at most once in 200 times
_RUN, _MOST_RUNS = 100, 10  # so many runs of rows, from all over the data, show whether neighbours are alike
_COLUMNS, _ENTRIES = 32, 2**16  # at most so many columns, and so many of their entries, show stacked series
_CONSTANT = 1e-13  # times its mean: what rounding leaves of a constant column
_GLANCE = 16  # the first rows clear most data: no column has a tie there, or goes one way
_CATEGORIES = 5  # an input with no more values than this is a category
_FEWEST_SORTED = 5  # with fewer rows off its usual value, a column may be in order by chance


def _some_runs(rows: Ints) -> Ints:
    """Return runs of rows from the first to the last, which are enough to tell what the order means."""
    if len(rows) <= _RUN * _MOST_RUNS:
        return rows
    starts = np.linspace(0, len(rows) - _RUN, _MOST_RUNS, dtype=np.intp)
    return rows[runs(starts, np.full(_MOST_RUNS, _RUN))]


def are_sorted(data: Dataset, rows: Ints) -> bool:
    """Test whether these rows are in the order of some keys, and the other inputs do not depend on their neighbours.

    A series may have a key too, such as a clock or a running total.
    """
    steps = np.diff(_possible_keys(data.X[rows[:_GLANCE]], data.Y[rows[:_GLANCE]]), axis=0)
    if steps.all() and not (np.abs(np.sign(steps).sum(axis=0)) == len(steps)).any():
        return False
    X, Y = data.X[_some_runs(rows)], data.Y[_some_runs(rows)]
    Y = Y[:, ~np.isnan(Y).any(axis=0)]
    table = _possible_keys(X, Y)
    if not (keys := _keys(table)):
        return False
    others = np.delete(X, [key for key in keys if key < X.shape[1]], axis=1)
    if others.size and is_counter(table[:, keys[0]]):  # beside other inputs that is a clock, and no scan
        return False
    # Within the classes of a target, inputs that are categories are often listed in some order too.
    if 0 <= keys[0] - X.shape[1] < Y.shape[1]:
        others = others[:, np.count_nonzero(np.diff(np.sort(others, axis=0), axis=0), axis=0) >= _CATEGORIES]
    # Over a short stretch of rows within one class, sorting leaves only a slight trend along the key.
    changes = np.diff(table[:, keys], axis=0) != 0
    classes = np.append(0, changes[:, changes.sum(axis=0) ** 2 < len(X)].any(axis=1)).cumsum()
    stretches = numbered(classes, np.arange(len(X)) // math.isqrt(2 * len(X)))
    starts, sizes = np.unique(stretches, return_index=True, return_counts=True)[1:]
    values = np.column_stack([others, table[:, keys[-1]]])
    values -= values[starts][stretches]  # so that what is constant in a stretch leaves no rounding
    values -= (np.add.reduceat(values, starts) / sizes[:, None])[stretches]
    rest, key = values[:, :-1], values[:, -1:]
    return not is_dependent(standardised(rest - key @ np.linalg.lstsq(key, rest)[0]), means=len(starts))


def _possible_keys(X: Floats, Y: Floats) -> Floats:
    """Return all the columns, and each row's sum and squared length on both sides."""
    totals = [total for side in (X, Y) for total in (side.sum(axis=1), np.einsum("ij,ij->i", side, side))]
    return np.column_stack([X, Y, *totals])


def _keys(table: Floats) -> list[int]:
    """Return the columns by which the rows are sorted, each among the rows that tie in the earlier ones."""
    steps, keys = np.diff(table, axis=0), list[int]()
    is_tied, few = np.ones(len(steps), dtype=bool), math.isqrt(len(table))
    while is_tied.any():
        blocks, inner = np.append(0, ~is_tied).cumsum(), steps[is_tied]
        ups, downs = (inner > 0).sum(axis=0), (inner < 0).sum(axis=0)
        changes, is_monotone = ups + downs, (ups == 0) | (downs == 0)
        possible = np.flatnonzero((changes > 0) & (is_monotone | (changes < few * (blocks[-1] + 1))))
        for column in possible[changes[possible].argsort(kind="stable")].tolist():
            codes = np.unique(table[:, column], return_inverse=True)[1]
            # Categories are sorted if each forms one run, whatever numbers they were given.
            has_runs = codes.max() < few and numbered(blocks, codes).max() == blocks[-1] + changes[column]
            if (is_monotone[column] or has_runs) and len(table) - np.bincount(codes).max() >= _FEWEST_SORTED:
                keys.append(column)
                is_tied &= steps[:, column] == 0
                break
        else:
            break
    return keys


def are_a_series(data: Dataset, rows: Ints) -> bool:
    """Test whether neighbours among these rows are alike, other than by belonging to one group."""
    if len(rows) < 2:
        return False
    count, tested = stacked_count(data, rows), _some_runs(rows)
    neighbours_are_alike = (is_dependent(standardised(side[tested])) for side in (data.X, data.Y))
    if count == data.stride == 1 and not any(neighbours_are_alike):
        return False
    return data.groups is None or _are_one_series(np.hstack([data.X, data.Y])[rows], data.groups[rows], count)


def stacked_count(data: Dataset, rows: Ints) -> int:
    """Return how many series are stacked date by date: 1 for a single series, and for independent rows.

    The differences of neighbouring rows lack what all the series share. A season repeats in them too, but
    leaves nothing once each place in the period has lost its own level.
    """
    counts = []
    for values in data.X, data.Y:
        some = values[:, :: math.ceil(values.shape[1] / _COLUMNS)]
        differences = standardised(np.diff(some[rows[: _ENTRIES // some.shape[1]]], axis=0))
        period = _period(differences)
        counts.append(1 if period == 1 else _period(without_levels(differences, period)))
    return max(counts)


def without_levels(columns: Floats, count: int) -> Floats:
    """Return the rows of whole dates, standardised after each of `count` stacked series has lost its mean."""
    length, width = len(columns) // count, columns.shape[1]
    dates = columns[: length * count].reshape(length, count, width)
    changes = dates - dates[0]  # so that what repeats exactly leaves no rounding
    return standardised(np.concatenate(changes - changes.mean(axis=0)))


def _period(differences: Floats) -> int:
    """Return the lag at which the correlation of these differences clearly has a spike, or else 1."""
    lags = math.floor(WIDEST * len(differences))
    if lags < 2 or not differences.any():
        return 1
    correlations = autocorrelations(differences, lags + 2)
    lag = 2 + int(correlations[2:-1].argmax())
    # Differences turn a spike's neighbours negative, and leave those of a smooth wave positive.
    if correlations[lag] < WEAK or correlations[lag - 1] + correlations[lag + 1] > 0:
        return 1
    # The best of so many lags must pass a stricter test than a neighbour.
    threshold = math.sqrt(_DEVIATIONS**2 + 2 * math.log(10 * lags))
    products = _products(differences, lag)
    return lag if products.sum() > threshold * np.linalg.norm(products) else 1


def standardised(values: Floats) -> Floats:
    """Return the columns that vary, centred, and scaled so that their squared lengths have a mean of 1.

    The risk is mostly that of the largest columns, yet the smallest are fitted too. So half of the total
    goes by a column's size, and half in equal parts. A missing value counts as the mean.
    """
    means = measured_means(values, np.ones(len(values)))
    centred = values - means
    if np.isnan(squares := np.einsum("ij,ij->j", centred, centred)).any():
        squares = (np.nan_to_num(centred, copy=False) ** 2).sum(axis=0)
    if not (varies := squares > len(values) * (_CONSTANT * means) ** 2).all():
        centred, squares = centred[:, varies], squares[varies]
    centred *= np.sqrt((1 / squares + len(squares) / (squares.sum() or 1)) / 2)
    return centred


def is_dependent(columns: Floats, count: int = 1, means: int = 1) -> bool:
    """Test whether rows that are one or two dates apart are correlated.

    Each date has `count` rows, and each of those series has lost so many `means`.
    """
    n, k = columns.shape
    for lag in (count, 2 * count):
        # Centring alone makes the rows a little unlike each other.
        products = _products(columns, lag) + k * count * means / max(1, n * (n - count))
        # In a spiky series a few products are most of the sum, and yet chance hardly gives so strong a correlation.
        strong = k * max(_STRONG, _DEVIATIONS / math.sqrt(n))
        by_chance = min(_DEVIATIONS * float(np.linalg.norm(products)), strong)
        if abs(products.sum()) > max(WEAK * k, by_chance):
            return True
    return False


def _products(columns: Floats, lag: int) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", columns[lag:], columns[:-lag]))


def autocorrelations(columns: Floats, lags: int) -> Floats:
    """Return the columns' mean autocorrelation at so many lags from 0."""
    size = fft.next_fast_len(len(columns) + lags, real=True)
    power = (np.abs(fft.rfft(columns, size, axis=0)) ** 2).mean(axis=1)
    return np.asarray(fft.irfft(power, size)[:lags])


def _are_one_series(values: Floats, groups: Ints, count: int) -> bool:
    """Test whether the groups are stretches of one series, such as days, and not separate recordings."""
    steps = np.diff(groups)
    if not steps.any():
        return True
    if (steps < 0).any():
        return False
    products = _products(standardised(values), count)
    across_borders, anywhere = products[groups[count:] > groups[:-count]].mean(), products.mean()
    return bool(abs(across_borders - anywhere) < abs(across_borders))
