"""Held-out errors on the selector's folds: of the candidates, and of the baselines that they have to beat."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.checks import real_array
from symtheory._core.types import Floats
from symtheory.estimators.recipe import Recipe
from symtheory.learning.dataset import Dataset
from symtheory.learning.trainer import Candidate, Trainer
from symtheory.least_squares.completion import measured_means
from symtheory.least_squares.ridge import Split

_WORTH_REDUCING = 4  # held-out rows are reduced too if that makes them so many times fewer

Baseline = Callable[[Floats], Floats]
"""A forecast that needs no fit. It maps rows of X to rows of y, both node by node in the order of X."""


@dataclass(frozen=True)
class Validation:
    """Held-out mean squared errors per output on some splits.

    Each error is a pair: in the data's own units, and with the output channels scaled alike. An array
    of errors has the shape (2, splits).
    """

    data: Dataset
    splits: Sequence[Split]

    @cached_property
    def _targets(self) -> list[Floats]:
        return [self.data.held_out_targets(*split) for split in self.splits]

    @cached_property
    def weights(self) -> Floats:
        """The weight of each split's measured targets, in rows."""
        by_split = zip(self.splits, self._targets, strict=True)
        return np.array([self.data.weights[held] @ (~np.isnan(Y)).mean(axis=1) for (_, held), Y in by_split])

    def errors(
        self, fold: int, candidates: Iterable[Candidate], recipes: Sequence[Recipe]
    ) -> Iterator[Floats]:
        """Yield the error on the split with this number of each candidate under each recipe."""
        split = self.splits[fold]
        kept, X, few = self.data.take(split.kept), self.data.X[split.held], None
        for candidate in candidates:
            trainer = Trainer(kept, candidate, recipes[0], is_compared=True)
            for recipe in recipes:
                fit, sums = trainer.using(recipe).fit(), self.data.row_sums
                is_long = len(X) > _WORTH_REDUCING * (X.shape[1] + 2)
                if fit.is_linear and sums and is_long and trainer.problem.training.reduced:
                    few = few or sums[0].equivalent(sums[1][split.held])
                    yield self.data.mean_squares(fit.predict(few[0]) - few[1])
                else:
                    yield self._error(fold, fit.predict(X))

    def _error(self, fold: int, predictions: Floats) -> Floats:
        weights = self.data.weights[self.splits[fold].held]
        return self.data.mean_squares(predictions - self._targets[fold], weights)

    @cached_property
    def _means(self) -> list[Floats]:
        Y, weights = self.data.Y, self.data.weights
        return [measured_means(Y, weights * np.bincount(kept, minlength=len(Y))) for kept, _ in self.splits]

    @cached_property
    def of_the_mean(self) -> Floats:
        """The errors of the outputs' training means."""
        return self._of_predictions(self._means)

    def of_the_intercept(self, candidates: Sequence[Candidate]) -> Floats:
        """Return the errors of the intercept that is nearest to those means under each split's candidate."""
        intercepts = np.zeros_like(self._means)
        for intercept, mean, candidate in zip(intercepts, self._means, candidates, strict=True):
            if candidate.constraint.intercept != "none":
                columns = list(candidate.binding.columns[1])
                intercept[columns] = candidate.constraint.absorbed_output(mean[columns])
        return self._of_predictions(intercepts)

    def _of_predictions(self, by_split: Iterable[Floats]) -> Floats:
        return np.array([self._error(fold, predictions) for fold, predictions in enumerate(by_split)]).T

    def of_baseline(self, name: str, baseline: Baseline) -> Floats:
        inputs, outputs = self.data.matched()
        shape, as_given = self.data.Y.shape, np.argsort(self.data.places)
        forecasts = real_array(baseline(inputs.apply(self.data.X)[as_given]), f"the baseline {name!r}")
        forecasts = forecasts[:, None] if forecasts.ndim == 1 else forecasts
        if forecasts.shape != shape:
            raise ValueError(f"the baseline {name!r} gives the shape {forecasts.shape}, but y has {shape}.")
        forecasts = forecasts[np.argsort(as_given)]
        return self._of_predictions(outputs.restore(forecasts[held]) for _, held in self.splits)
