"""Weights that differ only by rounding."""

import numpy as np

from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Mask

SINGLE_ROUNDING = 4 * float(np.finfo(np.float32).eps)
"""The rounding of float32. It is only a few last bits, since more would merge weights that do differ."""


def are_close(a: Floats, b: Floats, tolerance: float = ROUNDING) -> Mask:
    """Compare each pair at its own size, so that small weights stay apart. Whole numbers are compared exactly."""
    are_whole = (a == np.rint(a)) & (b == np.rint(b)) & (np.abs(a) < 2**53)
    return np.asarray((a == b) | (~are_whole & (np.abs(a - b) <= tolerance * np.abs(a))))


def evened(weights: Floats, tolerance: float = ROUNDING) -> Floats:
    """The weights, with each run of close ones replaced by its smallest."""
    distinct, index = np.unique(weights, return_inverse=True)
    starts = np.ones(len(distinct), dtype=bool)
    starts[1:] = ~are_close(distinct[:-1], distinct[1:], tolerance)
    return np.asarray(distinct[starts][np.cumsum(starts) - 1][index])
