"""From the errors of each fold to a ranked table, whose winner claims no more than the data show."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from symtheory._core.caching import cached_property
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Mask
from symtheory.estimators.recipe import Recipe
from symtheory.learning.folds import touch
from symtheory.learning.missing import mean_square
from symtheory.learning.selection import MEAN, baseline_label
from symtheory.learning.trainer import Candidate, Trainer
from symtheory.learning.validation import Validation
from symtheory.studies.comparison import beats, mean_and_stderr

# These were set by hand, on the cases in the tests. No experiment fitted them.
_FAR_NEARER = 1 / 9  # a ratio of mean squares, so three times as near
_NEAR_THE_MEAN = 0.9  # a larger share of the mean's risk is hardly better than the mean
_EXACT = 1e-12  # times the mean's risk
_SAME_RISK = 1.02  # the free fit may have so many times the risk of a fit that yields to it


@dataclass(frozen=True)
class Ranking:
    """The candidates' ranking. `errors` has a row for each candidate and recipe, and a column for each split.

    They count the output channels alike, and decide all. `own_errors` are the same in the data's own units.
    `in_folds` holds what a search found in each split, for those candidates that come from one.
    """

    validation: Validation
    candidates: Mapping[str, Candidate]
    in_folds: Mapping[str, Sequence[Candidate]]
    recipes: Sequence[Recipe]
    own_errors: Floats
    errors: Floats

    @cached_property
    def entries(self) -> list[tuple[str, Recipe]]:
        return list(product(self.candidates, self.recipes))

    @cached_property
    def _order(self) -> list[int]:
        constraints = [self.candidates[name].constraint for name, _ in self.entries]
        risk = mean_and_stderr(self.errors, self.validation.weights)[0]
        are_free = np.array([each.is_unconstrained for each in constraints])
        return by_risk(risk, [each.dimension for each in constraints], are_free)

    @cached_property
    def passed_over(self) -> dict[int, str]:
        """The rows of less risk than the winner, each with the reason why it yields. None clearly beats the winner."""
        reasons: dict[int, str] = {}
        for row in self._order:
            if self._beats(self._order[0], self.errors[row]):
                break
            if (reason := self._objection(row)) is None:
                return reasons
            reasons[row] = reason
        return {}

    @property
    def best(self) -> int:
        return self._order[len(self.passed_over)]

    @property
    def table(self) -> pd.DataFrame:
        rows = [
            (name, str(recipe), self.candidates[name].constraint.dimension) for name, recipe in self.entries
        ]
        table = pd.DataFrame(rows, columns=["group", "estimator", "dimension"])
        own = compared(self.own_errors, self.best, self.validation.weights)
        scaled = compared(self.errors, self.best, self.validation.weights)
        table = table.join(own.assign(is_tie=scaled.is_tie))
        if self.validation.data.channels[1] > 1:
            table["scaled_risk"] = scaled.risk
        others = [row for row in self._order if row != self.best]
        return table.iloc[[self.best, *others]].reset_index(drop=True)

    def stability(self, name: str) -> float:
        """Return the share of the splits in which a search found the same as on all rows; NaN for a given symmetry."""
        if name not in self.in_folds:
            return math.nan
        return float(np.mean([self.candidates[name].asks_the_same_as(each) for each in self.in_folds[name]]))

    def unbeaten(self, baselines: Mapping[str, Floats]) -> list[str]:
        """Return the names of the baselines, given with their errors, that the winner does not clearly beat."""
        return [
            name
            for name, errors in baselines.items()
            if not (self._beats_the_mean(self.best) if name == MEAN else self._beats(self.best, errors[1]))
        ]

    def notes(self, unbeaten: Sequence[str]) -> list[str]:
        notes = [
            f"nothing beats {baseline_label(name)} by more than two standard errors" for name in unbeaten
        ]
        data = self.validation.data
        if data.channels[1] > 1:
            notes.append("only the scaled risk counts the output channels alike, and it decides the ranking")
        if data.gap and touch(data, self.validation.splits):
            notes.append(
                f"the risks are too low: rows are alike over {data.gap} steps, and these splits leave no gap"
            )
        for reason in dict.fromkeys(self.passed_over.values()):
            entries = [self.entries[row] for row, own in self.passed_over.items() if own == reason]
            notes.append(f"{reason}: " + ", ".join(f"{name} ({recipe})" for name, recipe in entries))
        return notes

    @cached_property
    def _negligible(self) -> float:
        """The error that the weakest penalty leaves of an exact fit."""
        return _EXACT * float(self.validation.of_the_mean[1].mean())

    def _beats(self, row: int, others: Floats) -> bool:
        """Whether a row's errors are below the `others` by more than a tie."""
        return bool(beats(self.errors[row], others, self.validation.weights, margin=self._negligible))

    def _beats_the_mean(self, row: int) -> bool:
        """Test a row against the mean and against its own intercept, which if invariant is a less noisy mean."""
        name, validation = self.entries[row][0], self.validation
        in_folds = self.in_folds.get(name, [self.candidates[name]] * len(validation.splits))
        constants = validation.of_the_mean, validation.of_the_intercept(in_folds)
        return all(self._beats(row, errors[1]) for errors in constants)

    def _is_like_the_mean(self, row: int) -> bool:
        """Test whether a row is near the mean's error and ties with it.

        With few rows, a tie alone would be too strict.
        """
        is_near = self.errors[row].mean() > _NEAR_THE_MEAN * self.validation.of_the_mean[1].mean()
        return bool(is_near) and not self._beats_the_mean(row)

    def _objection(self, row: int) -> str | None:
        name, recipe = self.entries[row]
        candidate = self.candidates[name]
        if candidate.constraint.is_unconstrained:
            return None
        if name in self.in_folds and self._is_like_the_mean(row):
            return "what a search found yields a tie if it is hardly better than the mean"
        if not recipe.is_equivariant and self.ignores_symmetry(row):
            return "a fit that has let go of its symmetry yields a tie to the free fit"
        return None

    def ignores_symmetry(self, row: int) -> bool:
        """Whether a fit has all but the free fit's risk, and is far nearer to it than to the tied fit."""
        name, recipe = self.entries[row]
        free = next(other for other, each in self.candidates.items() if each.constraint.is_unconstrained)
        both = self.errors[[row, self.entries.index((free, recipe))]]
        risk, free_risk = np.average(both, axis=1, weights=self.validation.weights)
        if free_risk > _SAME_RISK * risk + self._negligible:
            return False
        rows = self.validation.data
        trainer = Trainer(rows, self.candidates[name], recipe, is_compared=True)
        unconstrained = Trainer(rows, self.candidates[free], recipe, is_compared=True)
        fit, *others = (each.fit() for each in (trainer, trainer.using(recipe.tied), unconstrained))
        X, weights = trainer.typical_inputs if fit.is_linear else (rows.X, rows.weights)
        predictions = fit.predict(X)
        differences = (other.predict(X) - predictions for other in others)
        to_tied, to_free = (mean_square(each / rows.scales, weights) for each in differences)
        return to_free < _FAR_NEARER * to_tied


def by_risk(risk: Floats, dimensions: Collection[int], are_free: Mask) -> list[int]:
    """Return the rows in order. On equal risk the smaller dimension comes first, and then the earlier row.

    But the rows that `are_free` of any symmetry precede all: a fit that errs just as they do has let go of its own.
    """
    levels = np.unique(risk)
    levels = levels[np.diff(levels, prepend=-np.inf) > ROUNDING * levels]
    order = np.lexsort((np.array(dimensions), ~are_free, np.searchsorted(levels, risk, side="right")))
    return list(order.tolist())


def compared(errors: Floats, best: int, weights: Floats) -> pd.DataFrame:
    """Return each row's risk and its excess over the row `best`, from its errors on folds of these total weights."""
    risk, stderr = mean_and_stderr(errors, weights)
    excess, excess_stderr = mean_and_stderr(errors - errors[best], weights)
    is_tie = ~beats(errors[best], errors, weights)
    is_tie[best] = False
    columns = {"risk": risk, "stderr": stderr, "excess": excess, "excess_stderr": excess_stderr}
    return pd.DataFrame(columns | {"is_tie": is_tie})
