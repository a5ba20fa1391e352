"""Held-out errors on the selector's folds: of the candidates, and of the baselines that they have to beat."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from symtheory._core.checks import real_array
from symtheory._core.types import Floats
from symtheory.estimators.ridge import Split
from symtheory.learning.candidates import Method, trainers_for
from symtheory.learning.rows import Rows
from symtheory.learning.tables import ColumnOrder, Matched

Baseline = Callable[[Floats], Floats]
"""A forecast that needs no fit. It maps rows of X to rows of y, both node by node in the order of X."""


@dataclass(frozen=True)
class Validation:
    """Every error is a mean squared error per output. An array of them has an entry for each split."""

    rows: Rows
    splits: Sequence[Split]

    @property
    def weights(self) -> Floats:
        return np.array([self.rows.weights[split.held].sum() for split in self.splits])

    def errors(
        self, split: Split, candidates: Mapping[str, Matched], methods: Sequence[Method]
    ) -> Iterator[float]:
        """Yield the error on one split of each candidate under each method."""
        kept, held = self.rows.take(split.kept), self.rows.take(split.held)
        for name, trainer in trainers_for(kept, candidates, methods[0]):
            test = held.in_order(candidates[name].order)
            for method in methods:
                yield _error(trainer.using(method).fit().predict(test.X), test.Y, test.weights)

    def of_the_mean(self, candidates: Sequence[Matched] | None = None) -> Floats:
        """Return the errors of the outputs' training means.

        With a candidate for each split, the means are replaced by the nearest intercept that it allows.
        """
        Y, weights, errors = self.rows.Y, self.rows.weights, []
        for fold, (kept, held) in enumerate(self.splits):
            mean = np.average(Y[kept], axis=0, weights=weights[kept])
            if candidates is not None:
                constraint, columns = candidates[fold].constraint, list(candidates[fold].order.outputs)
                has_intercept = constraint.intercept != "none"
                mean[columns] = constraint.absorbed_output(mean[columns]) if has_intercept else 0
            errors.append(_error(mean, Y[held], weights[held]))
        return np.array(errors)

    def of_baseline(self, name: str, baseline: Baseline, order: ColumnOrder) -> Floats:
        rows = self.rows.in_order(order)
        Y, weights = rows.Y, rows.weights
        forecasts = real_array(baseline(rows.X.copy()), f"the baseline {name!r}")
        forecasts = forecasts[:, None] if forecasts.ndim == 1 else forecasts
        if forecasts.shape != Y.shape:
            raise ValueError(f"the baseline {name!r} gives the shape {forecasts.shape}, but y has {Y.shape}.")
        return np.array([_error(forecasts[held], Y[held], weights[held]) for _, held in self.splits])


def _error(predictions: Floats, Y: Floats, weights: Floats) -> float:
    return float(np.average(((predictions - Y) ** 2).mean(axis=1), weights=weights))
