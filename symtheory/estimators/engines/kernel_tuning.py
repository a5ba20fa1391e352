"""The choice of a kernel's length and penalties on the folds. Each candidate is an exact fit to each fold."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from symtheory._core.backends.cpu import keep_freed_memory
from symtheory._core.types import Mask
from symtheory.estimators.engines.engine import Engine
from symtheory.estimators.engines.kernel import origin_of
from symtheory.kernels.functions import Kernel, usual_kernel
from symtheory.kernels.gram import WEAKEST
from symtheory.least_squares.outliers import without_outliers
from symtheory.least_squares.problem import Problem

# A length is the usual one times 2^(a/2), and a ridge is the Gram matrix's trace times 10^(b/2).
LENGTHS = range(-20, 17)
SHORTEST_PRODUCT = -12  # at a shorter length, rounding would drown a cubic's lowest degree
_RIDGES = range(round(2 * math.log10(WEAKEST)) + 1, 3)
_FIRST_RIDGE = 1e-2  # times one row's part of the trace
# The error has plateaus and several valleys, so the descent starts from the best point of a coarse grid.
# At its longest length the fit is nearly linear.
_COARSE_LENGTHS, _COARSE_RIDGES = (0, 5, -5, -10, -15, 12), (2, -6, -14)  # the ridges count from the first
_MANY_ROWS, _FINALISTS = 250, 3
_SHARES = 0, 0.003, 0.01, 0.03, 0.1, 0.3, 0.6, 1
_NEGLIGIBLE = 0.5  # two errors are equal if they differ by this part of one row's
# A weak ridge lets a fit swing wildly outside the data, so each step down must lower the error by this over √n.
# It and the grid were fitted to 250 simulated tasks with 30 to 120 rows and 1 to 6 inputs.
_TAMING = 0.2


def tuned_kernel(
    engine_of: Callable[[Kernel, float, float], Engine],
    has_share: bool,
    problem: Problem,
    is_missing: Mask,
    kernel: Kernel | str,
    ridge: float | None,
) -> tuple[Kernel, float, float]:
    """Return the kernel, ridge and share whose engine does best on the folds. Only what is not given is chosen."""
    keep_freed_memory()
    data = problem.training
    X, n = data.X - origin_of(problem, kernel), np.count_nonzero(data.weights)
    # No fit can reach an outlier from the rest, and its one error would choose the fit that is nearest to constant.
    weights = without_outliers(X, data.weights)
    typical = np.flatnonzero(weights)
    usual: Any = usual_kernel(kernel, X[typical]) if isinstance(kernel, str) else kernel
    lengths = LENGTHS if isinstance(kernel, str) else range(1)
    if isinstance(kernel, str) and not usual.is_stationary:
        # Rounding goes by the size of all the rows, outliers included.
        size = usual_kernel(kernel, X[data.weights > 0]).length / usual.length
        shortest = SHORTEST_PRODUCT + round(2 * math.log2(size))
        lengths = range(shortest, max(shortest + 1, LENGTHS.stop))

    def error(own: Kernel, penalty: float, share: float, fold: int) -> float:
        return engine_of(own, penalty, share).held_out_error(problem, is_missing, weights, data.splits[fold])

    def trace(own: Kernel) -> float:
        return float(weights[typical] @ own.diagonal(X[typical]))

    shares = _SHARES if has_share and not problem.constraint.whole.acts_trivially else (0,)
    return descent(error, len(data.splits), usual, lengths, trace, ridge, shares, int(n))


def descent(
    held_out: Callable[[Kernel, float, float, int], float],
    folds: int,
    usual: Any,
    lengths: range,
    trace: Callable[[Kernel], float],
    ridge: float | None,
    shares: Sequence[float],
    n: int,
) -> tuple[Kernel, float, float]:
    """Return the kernel, ridge and share of least error on n rows, or a first guess if there are no folds.

    `held_out` takes these three and the number of a fold.
    """
    ridges, margin = _RIDGES if ridge is None else range(1), min(_NEGLIGIBLE / n, 0.01)

    def parameters(a: int, b: int, share: float) -> tuple[Kernel, float, float]:
        own = replace(usual, length=usual.length * 2 ** (a / 2)) if a else usual
        return own, trace(own) * 10 ** (b / 2) if ridge is None else ridge, share

    first, share = round(2 * math.log10(_FIRST_RIDGE / n)), shares[0]
    if not folds or len(lengths) == len(ridges) == len(shares) == 1:
        return parameters(0, _nearest(first, ridges), share)

    # Of five folds, two judge the grid and all five the descent. With many rows it is one and two, and all five
    # judge only the last ridge.
    of_grid, of_descent = (3, 1) if n < _MANY_ROWS else (5, 3)

    @cache
    def on_fold(a: int, b: int, share: float, fold: int) -> float:
        return held_out(*parameters(a, b, share), fold)

    def error(a: int, b: int, share: float, every: int = of_descent) -> float:
        squares = sum(on_fold(a, b, share, fold) for fold in range(0, folds, every))
        return squares * math.exp(-_TAMING * b / math.sqrt(n))

    def best_ridge(a: int, b: int, share: float, step: int = 2, every: int = of_descent) -> int:
        return _downhill(lambda b: error(a, b, share, every), _nearest(b, ridges), step, ridges, 0)

    def best_length(a: int, b: int, share: float, step: int) -> tuple[int, int]:
        best = {a: best_ridge(a, b, share)}

        def least_error(other: int) -> float:
            if other not in best:  # along a valley, a longer length has a weaker ridge
                near = min(best, key=lambda each: abs(each - other))
                best[other] = best_ridge(other, best[near] - (other - near), share)
            return error(other, best[other], share)

        a = _downhill(least_error, a, step, lengths, margin)
        return a, best[a]

    grid = [
        (_nearest(a, lengths), _nearest(first + b, ridges)) for a in _COARSE_LENGTHS for b in _COARSE_RIDGES
    ]
    rough = {(a, b): error(a, b, share, of_grid) for a, b in grid}
    finalists = {(a, b): error(a, b, share) for a, b in sorted(rough, key=rough.__getitem__)[:_FINALISTS]}
    a, b = best_length(*min(finalists, key=finalists.__getitem__), share, step=2)
    for _ in shares[1:]:
        errors = np.array([error(a, b, each) for each in shares])
        if error(a, b, share) <= errors.min() * (1 + margin):
            break
        share = shares[int(errors.argmin())]
        a, b = best_length(a, b, share, step=2)
    a, b = best_length(a, b, share, step=1)
    return parameters(a, best_ridge(a, b, share, step=1, every=1), share)


def _nearest(place: int, allowed: range) -> int:
    return min(max(place, allowed[0]), allowed[-1])


def _downhill(error: Callable[[int], float], start: int, step: int, allowed: range, margin: float) -> int:
    """Walk along a grid, upward if that helps and else downward, while the error falls by more than the margin."""
    place = start
    for move in step, -step:
        while place + move in allowed and error(place + move) * (1 + margin) < error(place):
            place += move
        if place != start:
            break
    return place
