"""Missing targets in means, in errors, and in the choice of penalties."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from symtheory._core.types import Floats
from symtheory.least_squares.completion import MissingCells, measured_means, tied_hat
from symtheory.least_squares.problem import Problem

_ROUGH = 1e-2  # the share of its first residual that a pilot's iteration may leave
# These were set by hand, on the cases in the tests. No experiment fitted them.
_MUCH_BETTER = 1.2  # a pilot that divides the risk by less would lead to much the same penalty
_LEAST_RATIO = 1e-4
_MOST_PILOTS = 8
_MOST_LEVERAGE = 0.9


def mean_square(errors: Floats, weights: Floats | None = None) -> float:
    """Return the mean square of the errors that are known, each with its row's weight; NaN if none is."""
    weights, is_known = np.ones(len(errors)) if weights is None else weights, ~np.isnan(errors)
    total = float(weights @ is_known.sum(axis=1))
    return float(weights @ (errors**2).sum(axis=1, where=is_known)) / total if total else math.nan


@dataclass(frozen=True)
class Surrogate:
    """A problem with complete targets, on which penalties for the measured ones are chosen.

    They are a pilot fit's predictions, plus its leave-one-out residuals over the share that was measured. On
    average over which cells are missing, those are the true targets. They spare an exact fit for each fold and
    penalty. With the share p measured and h degrees of freedom for each measured cell, the best penalty times
    p (1 − h) / (1 − p h) shrinks the real fit as much.
    """

    problem: Problem
    factor: float = 1.0
    """It turns a penalty for these targets into one that shrinks the fit to the measured ones as much."""
    risk: float = 0.0
    """The pilot's sum of squared leave-one-out residuals."""

    @staticmethod
    def of(problem: Problem, missing: MissingCells) -> Surrogate:
        """Begin with the means as the pilot, and replace it by the tuned tied fit while that is much better."""
        # Columns count by their measured cells, so that a rarely measured one does not inflate the others' noise.
        share = float(missing.shares @ missing.shares / missing.shares.sum())
        cells = share * np.count_nonzero(missing.weights) * len(missing.shares)
        pilot = np.broadcast_to(measured_means(missing.means, missing.weights), missing.means.shape)
        residuals, risk = _left_out(missing, pilot, 0)
        for _ in range(_MOST_PILOTS):
            targets = np.where(missing.is_missing, pilot, missing.means + (1 / share - 1) * residuals)
            noisy = problem.with_targets(targets)
            leverage = min(noisy.tied.degrees_of_freedom(noisy.tied.best, power=1) / cells, _MOST_LEVERAGE)
            found = Surrogate(noisy, share * (1 - leverage) / (1 - share * leverage), risk)
            ridge = noisy.tied.best * found.factor
            hat = tied_hat(problem, ridge)
            pilot = hat.predict((missing.by_gradients(noisy, hat, _ROUGH) or noisy).training.Y)
            residuals, risk = _left_out(missing, pilot, _leverages(problem, missing, ridge))
            if _MUCH_BETTER * risk >= found.risk:
                break
        return found


def _leverages(problem: Problem, missing: MissingCells, ridge: float) -> Floats:
    """Return for each output the tied fit's degrees of freedom per measured cell.

    A fit to the share p of the rows has those of a fit to all of them with a larger penalty λ′. If these are the
    share f of all cells, then p = f + (1 − f) λ / λ′.
    """
    cells = np.count_nonzero(missing.weights) * len(missing.shares)
    ratios = np.geomspace(_LEAST_RATIO, 1, 25)
    freedom = np.array([problem.tied.degrees_of_freedom(ridge / ratio, power=1) for ratio in ratios]) / cells
    shares = freedom + (1 - freedom) * ratios
    own = problem.constraint.block_means(missing.shares)
    return np.asarray(np.interp(own, shares, freedom / shares)).clip(max=_MOST_LEVERAGE)


def _left_out(missing: MissingCells, predictions: Floats, leverage: float | Floats) -> tuple[Floats, float]:
    """Return the residual that each measured cell would have if it were left out of the fit, and their squares' sum."""
    residuals = (missing.means - predictions) * ~missing.is_missing / (1 - leverage)
    return residuals, float(missing.weights @ np.einsum("ij,ij->i", residuals, residuals))
