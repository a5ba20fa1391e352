"""The risk and the variance of any fit, from pairs of training sets."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from symtheory._core.backends.blas import in_threads
from symtheory._core.types import Floats, Ints
from symtheory.learning.curves.pairs import Fold
from symtheory.learning.dataset import Dataset

Predictor = Callable[[Ints, Ints], Floats]
"""A function that fits the first set of rows, and returns its errors on the second: NaN for a missing target."""


@dataclass(frozen=True)
class FoldRisks:
    """One symmetry's risks on the folds at one n. `margin` is a forecast's own 95% error, as a share of the risk."""

    fold_risks: Floats
    variance_share: float
    is_forecast: bool = False
    margin: float = 0.0
    note: str = ""

    @staticmethod
    def missing(note: str) -> FoldRisks:
        return FoldRisks(np.array([np.nan]), np.nan, is_forecast=True, note=note)


def risk_and_variance(first: Floats, second: Floats, data: Dataset) -> tuple[Floats, Floats]:
    """Estimate the risk and the variance from the errors of two independent fits on the same rows."""
    return data.mean_squares(np.hypot(first, second)) / 2, data.mean_squares(first - second) / 2


def measured(errors: Predictor, folds: list[Fold], n: int, workers: int, data: Dataset) -> list[FoldRisks]:
    """Return the risks at n, in the data's units and with the channels scaled alike."""

    def on_fold(index: int) -> Iterator[tuple[Floats, bool]]:
        fold, found, overlaps = folds[index], [], False
        for first, second in fold.pairs(n):
            risk, variance = risk_and_variance(errors(first, fold.held), errors(second, fold.held), data)
            # Only the rows in which the sets differ make their fits differ.
            own_share = len(np.setdiff1d(first, second)) / n
            overlaps |= own_share < 1 or (fold.gap > 0 and n > fold.half)
            found.append((risk, np.minimum(variance / own_share, risk)))
        yield np.ma.masked_invalid(found).mean(axis=0).filled(np.nan), overlaps

    by_fold, overlapping = zip(*in_threads(on_fold, len(folds), workers), strict=True)
    overlaps, is_dependent = any(overlapping), data.is_series or data.groups is not None

    def summary(risks: Floats, variances: Floats) -> FoldRisks:
        if np.isnan(risks).any():
            note = "so few rows measure none of the outputs that would judge them"
            return FoldRisks(risks, np.nan, note=note)
        if overlaps and is_dependent:  # then the rows in which the sets differ are unlike the others
            return FoldRisks(risks, np.nan, note="no floor and variance: two training sets would overlap")
        note = "floor and variance are approximate: the training sets overlap" if overlaps else ""
        risk, variance = risks @ sizes_of(folds), variances @ sizes_of(folds)
        return FoldRisks(risks, float(variance / risk) if risk else 0.0, note=note)

    return [summary(*each) for each in np.array(by_fold).T]


def sizes_of(folds: list[Fold]) -> Floats:
    return np.array([fold.size for fold in folds])
