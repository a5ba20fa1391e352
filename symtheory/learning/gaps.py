"""The gap: how many rows are left out on each side of a fold, since they share their noise with its rows."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
from scipy import fft

from symtheory._core.checks import whole_number
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Ints
from symtheory.learning.dataset import Dataset
from symtheory.learning.missing import deviations
from symtheory.learning.recipe import Recipe
from symtheory.learning.trainer import Candidate, Trainer
from symtheory.least_squares.problem import Problem

_WEAK = 0.1  # a correlation that leaks too little to matter
_DEVIATIONS = 3.5  # by Hoeffding's inequality, independent rows pass this at most once in 200 times
_RUN, _MOST_RUNS = 100, 10  # so many runs of rows, from all over the data, show whether neighbours are alike
_WIDEST = 1 / 5  # a larger share of the rows would leave the folds far fewer than the final fit has


def given_gap(gap: Any) -> int | None:
    """Return the number of rows that the user asked for, or None for "auto"."""
    if isinstance(gap, str):
        if gap != "auto":
            raise ValueError(f"gap is {gap!r}; pass a whole number of rows, or 'auto'.")
        return None
    return whole_number(gap, "gap", minimum=0)


def with_gap(data: Dataset, gap: Any, candidates: Collection[Candidate]) -> Dataset:
    """Return the data with the gap that was asked for or, for "auto", that the candidates' residuals call for."""
    if (count := given_gap(gap)) is not None:
        return data.with_folds(gap=count)
    return data.with_folds(gap=_measured_gap(data, candidates), is_gap_measured=True)


def _measured_gap(data: Dataset, candidates: Collection[Candidate]) -> int:
    """Return the distance at which the residuals are no longer correlated, or 0 if the rows are independent.

    The residuals are those of the best candidate's tied fit, and are held out: a fit absorbs much of the
    correlation in its own rows. Independent rows need no fit.
    """
    used = np.flatnonzero(data.weights)
    runs = np.array_split(used, math.ceil(len(used) / _RUN))
    tested = np.concatenate(runs[:: math.ceil(len(runs) / _MOST_RUNS)])
    if not any(_is_dependent(_standardised(values[tested])) for values in (data.X, data.Y)):
        return 0
    if data.groups is not None and not _are_one_series(np.hstack([data.X, data.Y])[used], data.groups[used]):
        return 0
    if _are_only_sorted(data.X[tested], data.Y[tested]):
        return 0
    step = int(np.median(np.diff(used)))  # rows of no weight count in a gap too
    widest = math.floor(_WIDEST * len(used))

    def held_out(candidate: Candidate, gap: int) -> Floats:
        return _held_out_residuals(
            Trainer(data.with_folds(gap=gap, cv=None), candidate, Recipe("tied")).problem
        )

    best = next(iter(candidates))
    if len(candidates) > 1:  # without a gap, the one that leaks the most would look the best
        best = min(candidates, key=lambda candidate: (held_out(candidate, step * widest) ** 2).sum())
    residuals = _standardised(held_out(best, 0))
    if not _is_dependent(residuals):
        return 0
    # Two lags in a row must be weak, since the correlations of an oscillation pass through 0.
    is_weak = np.abs(_autocorrelations(residuals)) < _WEAK
    lag = np.flatnonzero(is_weak[:-1] & is_weak[1:]).min(initial=widest)
    # Centring takes the slowest part out of a short series, which makes its correlations end too soon.
    return step * min(widest, round(lag / (1 - 2 * lag / len(used))))


def _held_out_residuals(problem: Problem) -> Floats:
    """Return the tied fit's residuals in the order of the rows, each from the fold that holds it out."""
    data, constraint, tied = problem.training, problem.constraint, problem.tied
    residuals = [np.empty((0, data.Y.shape[1]))]
    for (kept, held), spectra in zip(tied.splits, tied.fold_spectra, strict=True):
        mean_x, mean_y = data.centre(kept)
        # Each node's own level is taken out. An invariant intercept would leave it, to pass for correlation.
        X, Y = data.X[held] - mean_x, data.Y[held] - mean_y
        if constraint.is_unconstrained:
            predicted = spectra[0].linear(tied.best)(X)
        else:
            predicted = constraint.linear([spectrum.weights(tied.best) for spectrum in spectra])(X)
        is_noise = np.abs(Y - predicted) > ROUNDING * np.abs(data.Y[held])
        residuals.append((Y - predicted) * is_noise)
    return np.concatenate(residuals)


def _standardised(values: Floats) -> Floats:
    """Return the columns that vary, centred, and scaled so that their squared lengths have a mean of 1.

    The risk is mostly that of the largest columns, yet the smallest are fitted too. So half of the total
    goes by a column's size, and half in equal parts. A missing value counts as the mean.
    """
    varies = np.fmax.reduce(values, initial=-np.inf) > np.fmin.reduce(values, initial=np.inf)
    centred = deviations(values.compress(varies, axis=1))
    squares = np.einsum("ij,ij->j", centred, centred)
    centred *= np.sqrt((1 / squares + len(squares) / (squares.sum() or 1)) / 2)
    return centred


def _is_dependent(columns: Floats) -> bool:
    """Test whether rows that are one or two apart are correlated, with no assumption on their tails."""
    n, k = columns.shape
    for lag in (1, 2):
        products = np.einsum("ij,ij->i", columns[lag:], columns[:-lag])
        products += k / max(1, n * (n - 1))  # centring alone makes the rows a little unlike each other
        if abs(products.sum()) > max(_WEAK * k, _DEVIATIONS * float(np.linalg.norm(products))):
            return True
    return False


def _autocorrelations(columns: Floats) -> Floats:
    """Return the columns' mean autocorrelation at each lag from 0."""
    size = fft.next_fast_len(2 * len(columns), real=True)
    power = (np.abs(fft.rfft(columns, size, axis=0)) ** 2).mean(axis=1)
    return np.asarray(fft.irfft(power, size)[: len(columns)])


def _are_only_sorted(X: Floats, Y: Floats) -> bool:
    """Test whether independent rows were sorted by a target, which gives them a trend and nothing more.

    Neighbouring differences of independent rows have the correlation −1/2, and those of a running total about 0.
    """
    steps = np.diff(Y, axis=0)
    if not ((steps >= 0).all(axis=0) ^ (steps <= 0).all(axis=0)).any():
        return False
    differences = _standardised(np.diff(X, axis=0))
    return bool((differences[1:] * differences[:-1]).sum() < -differences.shape[1] / 3)


def _are_one_series(values: Floats, groups: Ints) -> bool:
    """Test whether the groups are stretches of one series, such as days, and not separate recordings."""
    steps = np.diff(groups)
    if not steps.any():
        return True
    if (steps < 0).any():
        return False
    columns = _standardised(values)
    products = np.einsum("ij,ij->i", columns[1:], columns[:-1])
    across_borders, anywhere = products[steps > 0].mean(), products.mean()
    return bool(abs(across_borders - anywhere) < abs(across_borders))
