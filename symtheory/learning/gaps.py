"""The gap: how many rows are left out on each side of a fold, since they share their noise with its rows."""

import math
from collections.abc import Collection

import numpy as np

from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats
from symtheory.estimators.recipe import Recipe
from symtheory.learning.dataset import Dataset
from symtheory.learning.order import (
    WEAK,
    WIDEST,
    autocorrelations,
    is_dependent,
    stacked_count,
    standardised,
    without_levels,
)
from symtheory.learning.trainer import Candidate, Trainer
from symtheory.least_squares.problem import Problem


def measured_gap(data: Dataset, candidates: Collection[Candidate]) -> int:
    """Return the distance at which the residuals of a series are no longer correlated.

    The residuals are those of the best candidate's tied fit, and are held out: a fit absorbs much of the
    correlation in its own rows.
    """
    used = np.flatnonzero(data.weights)
    count = stacked_count(data, used)
    step = int(np.median(np.diff(data.times[used])))  # rows of no weight count in a gap too
    widest = math.floor(WIDEST * len(used))

    def held_out(candidate: Candidate, gap: int) -> Floats:
        trainer = Trainer(data.with_folds(gap=gap, cv=None), candidate, Recipe("tied"))
        return _held_out_residuals(trainer.problem)

    best = next(iter(candidates))
    if len(candidates) > 1:  # without a gap, the one that leaks the most would look the best
        best = min(candidates, key=lambda candidate: (held_out(candidate, step * widest) ** 2).sum())
    residuals = standardised(held_out(best, 0))
    gap = reach(residuals, 1, widest)
    if count > 1:
        gap = max(gap, reach(without_levels(residuals, count), count, widest))
    elif data.stride > 1:
        # The series of a shuffled panel change places from date to date, but their total does not.
        totals = np.add.reduceat(residuals, np.arange(0, len(residuals), data.stride))
        gap = max(gap, data.stride * reach(standardised(totals), 1, widest // data.stride))
    return step * gap


def reach(columns: Floats, count: int, widest: int) -> int:
    """Return the number of rows after which the correlations end, in each of `count` stacked series."""
    if not is_dependent(columns, count):
        return 0
    # Two lags in a row must be weak, since the correlations of an oscillation pass through 0.
    is_weak = np.abs(autocorrelations(columns, len(columns))[::count]) < WEAK
    lag = (count * np.flatnonzero(is_weak[:-1] & is_weak[1:])).min(initial=widest)
    # Centring takes the slowest part out of a short series, which makes its correlations end too soon.
    return int(min(widest, round(lag / (1 - 2 * lag / len(columns)))))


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
