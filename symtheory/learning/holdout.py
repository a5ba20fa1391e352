"""The last rows of a data set, which are kept from every choice and then judge the winner."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from symtheory._core.types import Floats
from symtheory.learning.dataset import Dataset
from symtheory.learning.missing import mean_square
from symtheory.learning.selection import LAST_VALUE

_FEWEST_SAMPLES = 2  # one to fit, and one to validate on


def hold_out(data: Dataset, fraction: float | None) -> tuple[Dataset, Dataset]:
    """Return the samples to learn from, and the last units that make up `fraction` of the rows, if any."""
    count, window, option = len(data.X), data.window, "--holdout" if data.source else "holdout"
    # A series' held-out rows are the last samples' targets, so no training sample contains one.
    # Nor may a training target lie after the moment at which the first of them is forecast.
    held_count = _row_count(fraction, count + (window.first_target if window else 0), option)
    first_held = np.sort(data.units)[max(count - held_count, 0)] if held_count else count
    is_kept = data.units < first_held - (window.horizon - 1 if window and fraction else 0)
    if (usable := np.count_nonzero(data.weights[is_kept])) < _FEWEST_SAMPLES and (fraction or data.source):
        options = [option] * bool(fraction) + ["--horizon", "--lags"] * bool(window)
        remedy = f", or a smaller {' or '.join(options)}" if options else ""
        raise ValueError(
            f"there are too few rows: they leave {usable} to learn from, and cross-validation needs at least "
            f"{_FEWEST_SAMPLES} samples; give more rows{remedy}."
        )
    held = data.take(np.flatnonzero(data.units >= first_held))
    return data.take(np.flatnonzero(is_kept)) if fraction else data, held


def _row_count(fraction: float | None, rows: int, option: str) -> int:
    if fraction is None:
        return 0
    if not isinstance(fraction, Real) or not 0 < fraction < 1:
        raise ValueError(f"{option} is {fraction!r}; give a fraction between 0 and 1, such as 0.25.")
    if not round(fraction * rows):
        raise ValueError(f"{option} {fraction:g} of {rows:,} rows is no row at all; give a larger fraction.")
    return round(fraction * rows)


def held_out_errors(predict: Callable[[Floats], Floats], held: Dataset, gap: int) -> dict[str, Any] | None:
    """Return a fit's error on the held-out rows, and for a series that of the last value; None if none judges.

    A series has left its gap before those rows. For two tables the gap is known only after the fit, so the first
    held-out rows go unscored instead.
    """
    is_scored = (held.weights > 0) & (held.times >= held.times.min() + (0 if held.window else gap))
    X, Y, weights = held.X[is_scored], held.Y[is_scored], held.weights[is_scored]
    if not len(X):
        return None
    forecasts = {"risk": predict(X).reshape(Y.shape)}
    if held.window:
        forecasts[LAST_VALUE] = held.layouts[1].restore(held.window.last_values(X))
    is_judged = ~np.isnan(forecasts["risk"] - Y)
    errors = {
        name: mean_square(np.where(is_judged, values - Y, np.nan), weights)
        for name, values in forecasts.items()
    }
    return {"rows": int(is_judged.any(axis=1).sum())} | errors if is_judged.any() else None
