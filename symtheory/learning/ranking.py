"""From the errors of each fold to a ranked table."""

from __future__ import annotations

import numpy as np
import pandas as pd

from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Mask

_TIE = 2  # standard errors


def ranked(candidates: pd.DataFrame, errors: Floats, weights: Floats, are_free: Mask) -> pd.DataFrame:
    """`errors` has a row for each of the `candidates` and a column for each fold, of these total weights.

    On equal risk the smaller `dimension` comes first, and then the earlier candidate. But those that
    `are_free` of any symmetry precede all: a fit that errs just as they do has let go of its symmetry.
    """
    risk, stderr = mean_and_stderr(errors, weights)
    levels = np.unique(risk)
    levels = levels[np.diff(levels, prepend=-np.inf) > ROUNDING * levels]
    order = np.lexsort((candidates.dimension, ~are_free, np.searchsorted(levels, risk, side="right")))
    excess, excess_stderr = mean_and_stderr(errors - errors[order[0]], weights)
    is_tie = excess <= _TIE * excess_stderr + ROUNDING * risk
    is_tie[order[0]] = False
    table = candidates.assign(
        risk=risk, stderr=stderr, excess=excess, excess_stderr=excess_stderr, is_tie=is_tie
    )
    return table.iloc[order].reset_index(drop=True)


def mean_and_stderr(errors: Floats, weights: Floats) -> tuple[Floats, Floats]:
    mean = np.average(errors, axis=1, weights=weights)
    if len(weights) == 1:
        return mean, np.full(len(mean), np.nan)
    spread = np.average((errors - mean[:, None]) ** 2, axis=1, weights=weights)
    return mean, np.sqrt(spread / (len(weights) - 1))
