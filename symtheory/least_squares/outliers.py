"""Rows that lie far beyond all the others."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from symtheory._core.types import Floats, Mask

_TYPICAL_ROWS = 25  # so many show where the middle is


def distances_from_middle(rows: Floats) -> Floats:
    """Return each row's distance from the columns' medians, over the values that it has."""
    some = np.sort(rows[:: math.ceil(len(rows) / _TYPICAL_ROWS)], axis=0)
    middle = some[len(some) // 2]  # NaN for a column that is mostly missing, which then does not count
    distances = cdist(rows, middle[None])[:, 0]
    incomplete = np.isnan(distances)
    distances[incomplete] = np.sqrt(np.nansum((rows[incomplete] - middle) ** 2, axis=1))
    return np.asarray(distances)


def are_beyond_the_tail(distances: Floats, least: float = 2) -> Mask:
    """Return which distances are too large even for a heavy tail, and at `least` so many times the 95% quantile.

    A power law through the median and the 95% quantile passes this fence in one data set of twenty.
    """
    median, high = np.sort(distances)[[(len(distances) - 1) // 2, (len(distances) - 1) * 19 // 20]]
    if not median:
        return np.zeros(len(distances), dtype=bool)
    return np.asarray(distances > high * max(least, (high / median) ** math.log10(len(distances))))


def without_outliers(rows: Floats, weights: Floats) -> Floats:
    """Return the weights, with 0 for the rows beyond the tail of those that have weight."""
    used, typical = np.flatnonzero(weights), weights.copy()
    typical[used[are_beyond_the_tail(distances_from_middle(rows)[used])]] = 0
    return typical
