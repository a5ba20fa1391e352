"""From the errors of each fold to a ranked table."""

from __future__ import annotations

import numpy as np
import pandas as pd

from symtheory._core.types import Floats

_TIE = 2  # standard errors


def ranked(candidates: pd.DataFrame, errors: Floats, weights: Floats) -> pd.DataFrame:
    """`errors` has a row for each of the `candidates` and a column for each fold, of these total weights.

    On equal risk the smaller `dimension` comes first, and then the earlier candidate.
    """
    risk, stderr = mean_and_stderr(errors, weights)
    order = np.lexsort((candidates.dimension, risk))
    excess, excess_stderr = mean_and_stderr(errors - errors[order[0]], weights)
    is_tie = excess <= _TIE * excess_stderr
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
