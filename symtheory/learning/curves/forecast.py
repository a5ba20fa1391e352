"""The risk past the data. A ridge fit's mean depends on n only through its effective degrees of freedom."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from symtheory._core.types import Floats
from symtheory.estimators import Estimator
from symtheory.estimators.built_in import with_scaled_penalties
from symtheory.learning.curves.measuring import FoldRisks, risk_and_variance, sizes_of
from symtheory.learning.curves.pairs import Fold
from symtheory.learning.dataset import Dataset
from symtheory.learning.trainer import Trainer

# These were set by hand, on the cases in the tests. No experiment fitted them.
FARTHEST = 8
"""Forecasts go up to so many times the rows; experiments/forecasts.py measures their error that far."""

# The degrees of freedom, as a share of the rows, past which a fit says little of larger ones.
_SATURATED = 0.8
_MARGIN = 0.6  # the part of a forecast change that may be wrong
_DEVIATIONS = 4
_DISTINCT = 0.15  # the share by which the degrees of freedom of two penalties must differ to try both
_FACTORS = np.geomspace(1, 1e-3, 25)  # multiples of a given penalty, which weighs less as n grows


@dataclass(frozen=True)
class PenaltyPath:
    """The floor, the variance and the degrees of freedom of fits to `m` rows, for a range of penalties."""

    m: int
    floor: Floats
    variance: Floats
    freedom: Floats
    is_tuned: bool

    @staticmethod
    def of(whole: Trainer, folds: list[Fold]) -> list[PenaltyPath]:
        """Return the path in the data's units, and with the channels scaled alike."""
        m, rows, recipe = min(fold.half for fold in folds), whole.data, whole.recipe
        # The fits get complete targets, and are judged by the measured ones.
        whole = Trainer(whole.completed, whole.candidate, recipe)
        trainer = whole.on(folds[0].pool[:m])
        if recipe.is_automatic:
            path = _distinct(trainer, m)
        else:
            path = [with_scaled_penalties(trainer.estimator, factor) for factor in _FACTORS]
        by_fold = []
        for fold in folds:
            trainers, found = [whole.on(part) for part in fold.pairs(m)[0]], []
            X, Y = rows.X[fold.held], rows.Y[fold.held]
            for estimator in path:
                first, second = (trainer.fit(estimator) for trainer in trainers)
                risk, variance = risk_and_variance(first.predict(X) - Y, second.predict(X) - Y, rows)
                found.append((risk, variance, np.full(2, first.degrees_of_freedom)))
            by_fold.append(found)
        risk, variance, freedom = np.average(by_fold, axis=0, weights=sizes_of(folds)).transpose(1, 2, 0)
        # In theory variance / risk is freedom / m, and near saturation the sample's own count is too high.
        implied = m * np.divide(variance, risk, out=np.zeros_like(risk), where=risk > 0)
        is_telling = np.maximum(freedom, implied) < _SATURATED * m
        freedom = np.where(is_telling, np.minimum(freedom, implied), np.nan)
        parts = zip(risk - variance, variance, freedom, strict=True)
        return [PenaltyPath(m, *each, recipe.is_automatic) for each in parts]

    def at(self, n: int) -> tuple[float, float]:
        """Return the floor and the variance with n rows, or NaN if the path does not extend that far."""
        thinning = (self.m - self.freedom) / (n - self.freedom)
        variance = self.variance * thinning
        if np.isnan(variance).all():
            return math.nan, math.nan
        if self.is_tuned:
            best = np.nanargmin(self.floor + variance)
            return self.floor[best], variance[best]
        # A given penalty acts on n rows as `thinning` times it does on m.
        seen = ~np.isnan(thinning)
        mismatch = np.log(thinning / _FACTORS)[seen]
        parts = [np.interp(0, mismatch, part[seen], right=np.nan) for part in (self.floor, variance)]
        return float(parts[0]), float(parts[1])

    def forecast(self, n: int, anchor: FoldRisks, anchor_n: int) -> FoldRisks:
        """Forecast the risk at n. The path gives the curve's shape, and the risk measured at `anchor_n` its level."""
        (floor, variance), at_anchor = self.at(n), sum(self.at(anchor_n))
        if math.isnan(floor + at_anchor):
            note = "no forecast: these rows are too few for so weak a penalty, or for this fit"
            return FoldRisks.missing(note)
        if not at_anchor or not floor + variance:
            return FoldRisks(anchor.fold_risks, 0.0, is_forecast=True)
        ratio = (floor + variance) / at_anchor
        margin = _MARGIN * abs(math.log(ratio))
        variance_share = variance / (floor + variance)
        return FoldRisks(anchor.fold_risks * ratio, variance_share, is_forecast=True, margin=margin)


def _distinct(trainer: Trainer, m: int) -> list[Estimator]:
    """The path without the penalties that make much the same fit as the one before."""
    kept, previous = list[Estimator](), math.inf
    for estimator in trainer.path():
        freedom = trainer.fit(estimator).degrees_of_freedom
        is_alike = math.isclose(freedom, previous, rel_tol=_DISTINCT, abs_tol=_DISTINCT / m)
        if not kept or (freedom < _SATURATED * m and (previous >= _SATURATED * m or not is_alike)):
            kept.append(estimator)
            previous = freedom
    return kept


def is_unevenly_measured(data: Dataset) -> bool:
    """Whether an output is measured far more often in one half of the rows. More rows are then not more of the same."""
    first, second = ((~half).sum(axis=0) for half in np.array_split(data.is_missing, 2))
    by_chance = _DEVIATIONS * np.sqrt(first + second)
    return bool((np.abs(first - second) > np.maximum(by_chance, (first + second) / 3)).any())
