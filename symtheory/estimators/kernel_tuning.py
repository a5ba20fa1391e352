"""The choice of a kernel's length and penalties on the folds. Each candidate is an exact fit to each fold."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from symtheory._core.types import Mask
from symtheory.estimators.estimator import Estimator
from symtheory.estimators.kernelised import kernelised, origin_of
from symtheory.kernels.functions import Kernel, usual_kernel
from symtheory.kernels.gram import WEAKEST
from symtheory.least_squares.problem import Problem

# A length is the usual one times 2^(a/2), and a ridge is the Gram matrix's trace times 10^(b/2).
_LENGTHS = range(-20, 17)
_SHORT_LENGTHS = -4, -8, -12, -16
_RIDGES = range(round(2 * math.log10(WEAKEST)) + 1, 3)
_FIRST_RIDGE = 1e-2  # times one row's part of the trace
_DAMPING = 2  # the steps by which a short length starts with a stronger ridge
_SHARES = 0, 0.003, 0.01, 0.03, 0.1, 0.3, 0.6, 1
_NEGLIGIBLE = 0.5  # two errors are equal if they differ by this part of one row's


def tuned_with_kernel(
    cls: Any, problem: Problem, is_missing: Mask, kernel: Kernel | str, ridge: float | None
) -> Estimator:
    """Return the estimator of this class that does best on the folds. Only what is not given is chosen."""
    data = problem.training
    X, weights = (data.X - origin_of(problem))[data.weights > 0], data.weights[data.weights > 0]
    usual: Any = usual_kernel(kernel, X) if isinstance(kernel, str) else kernel
    margin = min(_NEGLIGIBLE / len(X), 0.01)

    def estimator(a: int, b: int, share: float) -> Estimator:
        own = replace(usual, length=usual.length * 2 ** (a / 2))
        penalty = float(weights @ own._diagonal(X)) * 10 ** (b / 2) if ridge is None else ridge
        found: Estimator = cls._of_share(share, penalty, own)
        return found

    @cache
    def error(a: int, b: int, share: float) -> float:
        return kernelised(estimator(a, b, share)).held_out_error(problem, is_missing)

    def best_ridge(a: int, b: int, share: float, step: int = 2) -> int:
        return (
            b
            if ridge is not None
            else _downhill(lambda b: error(a, b, share), b, step, _RIDGES, margin, ties=True)
        )

    def best_length(a: int, b: int, share: float, step: int) -> tuple[int, int]:
        ridges = {a: best_ridge(a, b, share)}

        def least_error(other: int) -> float:
            if other not in ridges:
                ridges[other] = best_ridge(
                    other, ridges[min(ridges, key=lambda near: abs(near - other))], share
                )
            return error(other, ridges[other], share)

        a = _downhill(least_error, a, step, _LENGTHS, margin) if isinstance(kernel, str) else a
        return a, ridges[a]

    first = max(_RIDGES[0], round(2 * math.log10(_FIRST_RIDGE / len(X))))
    if not data.splits or (ridge is not None and cls.is_equivariant and not isinstance(kernel, str)):
        return estimator(0, first, 0)
    (a, b), share = best_length(0, first, 0, step=2), 0.0
    if isinstance(kernel, str) and usual._is_stationary:
        # At a length that is far too long for the target, the error is flat and shows no way down.
        damped = min(_RIDGES[-1], first + _DAMPING)
        short = min(_SHORT_LENGTHS, key=lambda length: error(length, damped, 0))
        if error(short, damped, 0) * (1 + margin) < error(a, b, 0):
            a, b = best_length(short, damped, 0, step=2)
    if not (cls.is_equivariant or problem.constraint.whole._acts_trivially):
        for _ in _SHARES:
            errors = np.array([error(a, b, each) for each in _SHARES])
            if error(a, b, share) <= errors.min() * (1 + margin):
                break
            share = _SHARES[errors.argmin()]
            a, b = best_length(a, b, share, step=2)
    a, b = best_length(a, b, share, step=1)
    return estimator(a, best_ridge(a, b, share, step=1), share)


def _downhill(
    error: Callable[[int], float], start: int, step: int, allowed: range, margin: float, *, ties: bool = False
) -> int:
    """Walk along a grid while the error falls by more than the margin. With `ties`, the last of equals wins."""
    place, least = start, error(start)
    while place + step in allowed and (
        error(place + step) <= least * (1 + margin) if ties else error(place + step) * (1 + margin) < least
    ):
        place += step
        least = min(least, error(place))
    if least * (1 + margin) < error(start):
        return place
    lower = start
    while lower - step in allowed and error(lower - step) * (1 + margin) < error(lower):
        lower -= step
    return lower if lower < start else place
