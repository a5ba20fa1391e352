"""Which weights count as equal."""

from __future__ import annotations

import math

import numpy as np

from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Ints

_SINGLE_ROUNDING = 8 * float(np.finfo(np.float32).eps)  # a few steps of arithmetic in float32
_LONGEST_CHAIN = 10  # tolerances; weights that creep further, step by step, are not one weight rounded
_LARGEST_COUNT = 2.0**53  # from here on every float is a whole number


def weight_classes(weights: Floats, tolerance: float | None) -> Ints:
    """Number the distinct weights from 1, in increasing order.

    With no tolerance, weights are equal if they differ by rounding. A tolerance is absolute, and the
    weights within it of zero get the number 0.
    """
    if tolerance is None:
        return rounded_classes(weights, rounding_of(weights))
    if not 0 <= tolerance < math.inf:
        raise ValueError(f"tolerance is {tolerance}; it must be finite and 0 or more.")
    if tolerance == 0:
        return rounded_classes(weights, 0.0)
    values, index = np.unique(np.append(weights, 0.0), return_inverse=True)
    classes = np.cumsum(np.diff(values, prepend=-np.inf) > tolerance)
    lowest = values[np.searchsorted(classes, classes)]
    if (spread := values - lowest).max() > 2 * tolerance:
        raise ValueError(
            f"tolerance {tolerance:g} chains together all weights from {lowest[spread.argmax()]:g} to "
            f"{values[spread.argmax()]:g}, so it is unclear which are equal; choose a smaller one."
        )
    return np.where(classes == classes[index[-1]], 0, classes)[index[:-1]]


def rounding_of(weights: Floats) -> float:
    """The relative error that these weights may carry: none in counts, and more if they were float32."""
    largest = np.abs(weights).max(initial=0)
    if largest < _LARGEST_COUNT and (weights == np.rint(weights)).all():
        return 0.0
    is_single = largest <= np.finfo(np.float32).max and (weights == weights.astype(np.float32)).all()
    return _SINGLE_ROUNDING if is_single else ROUNDING


def rounded_classes(weights: Floats, rounding: float) -> Ints:
    """Each weight is judged by its own size, so that small ones stay apart beside large ones."""
    if not len(weights) or weights.min() == weights.max():
        return np.ones(len(weights), dtype=np.intp)
    values, index = np.unique(weights, return_inverse=True)
    allowed = rounding * np.abs(values)
    is_new = np.diff(values, prepend=-np.inf) >= allowed
    chains = np.cumsum(is_new) - 1
    is_too_far = values - values[is_new][chains] > _LONGEST_CHAIN * allowed
    return np.cumsum(is_new | np.isin(chains, chains[is_too_far]))[index]
