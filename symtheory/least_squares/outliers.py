"""Rows that lie far beyond all the others."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from symtheory._core.types import Floats, Mask

_TYPICAL_ROWS = 101  # so many show where the middle is


def distances_from_middle(rows: Floats) -> Floats:
    """Return each row's distance from the columns' medians, over the values that it has."""
    some = rows[:: math.ceil(len(rows) / _TYPICAL_ROWS)]
    middle = (
        np.ma.median(np.ma.masked_invalid(some), 0).filled(np.nan)
        if np.isnan(some).any()
        else np.median(some, 0)
    )
    distances = cdist(rows, middle[None])[:, 0]
    incomplete = np.isnan(distances)
    distances[incomplete] = np.sqrt(np.nansum((rows[incomplete] - middle) ** 2, axis=1))
    return np.asarray(distances)


def are_beyond_the_tail(distances: Floats) -> Mask:
    """Return which distances are too large even for a heavy tail.

    A power law through the median and the 95% quantile passes this fence in one data set of twenty.
    """
    median, high = np.quantile(distances, [0.5, 0.95], method="lower")
    if not median:
        return np.zeros(len(distances), dtype=bool)
    return np.asarray(distances > high * max(2, (high / median) ** math.log10(len(distances))))


def without_outliers(rows: Floats, weights: Floats) -> Floats:
    """Return the weights, with 0 for the rows beyond the tail of those that have weight."""
    used, typical = np.flatnonzero(weights), weights.copy()
    typical[used[are_beyond_the_tail(distances_from_middle(rows)[used])]] = 0
    return typical
