"""One data set under one symmetry, and the fit that comes of it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.types import Floats, Ints, Mask
from symtheory.least_squares.blocks import stacked
from symtheory.least_squares.constraint import Constraint
from symtheory.least_squares.fit import Fit
from symtheory.least_squares.ridge import Regressions
from symtheory.least_squares.training_set import Linear, TrainingSet
from symtheory.reps import no_symmetry

_PER_ENTRY = 500  # operations of a matrix product that take as long as bringing one number to its block


@dataclass(frozen=True)
class Problem:
    """A training set together with the constraint that one symmetry puts on its fit."""

    training: TrainingSet
    constraint: Constraint
    parent: Problem | None = None
    """The same problem with other targets. Its decompositions serve here too."""

    @cached_property
    def tied(self) -> Regressions:
        """The fit among the equivariant maps."""
        data = self.training
        if self.constraint.is_unconstrained:
            return data.free
        if self.parent is not None:
            return self.parent.tied.with_targets(self.constraint.targets(data.Y))
        equations = partial(self.constraint.equations, data.X, data.Y, with_intercept=data.has_intercept)
        stand_in = self._reduced.tied if self._reduced else None
        return Regressions(equations, data.weights, data.splits, data.rounding, stand_in=stand_in)

    @property
    def reduced(self) -> Problem:
        """A problem with fewer rows that gives every linear fit the same errors, or else this one."""
        return self._reduced or self

    @cached_property
    def _reduced(self) -> Problem | None:
        # Reduced rows keep the sum of the errors, and not its split between reached outputs and the others.
        if self.training.reduced is None or not self.constraint.reaches_all_outputs:
            return None
        return Problem(self.training.reduced, self.constraint)

    @staticmethod
    def without_symmetry(data: TrainingSet) -> Problem:
        nothing = no_symmetry(data.X.shape[1], data.Y.shape[1])
        return Problem(data, Constraint(nothing, intercept="free" if data.has_intercept else "none"))

    @property
    def unconstrained(self) -> Problem:
        return Problem.without_symmetry(self.training)

    def with_targets(self, Y: Floats) -> Problem:
        return Problem(self.training.with_targets(Y), self.constraint, self.parent or self)

    def of_outputs(self, outputs: Mask) -> Problem:
        """The same rows with all other outputs set to 0, so that those add nothing to any error."""
        return self.with_targets(self.training.Y * outputs)

    def smoothed(self, ridge: float, Y: Floats) -> Floats:
        """Return the tied fit's predictions for these rows, had they the targets Y. No weights are formed."""
        data, constraint = self.training, self.constraint
        roots = np.sqrt(data.weights)[:, None]
        is_weighted = (roots != 1).any()
        mean = data.weights @ Y / data.weights.sum() * data.has_intercept
        Y, is_free = Y * roots if is_weighted else Y, constraint.is_unconstrained
        parts = [Y[None, :, None]] if is_free else [each.outputs.coordinates(Y) for each in constraint.blocks]
        parts = [
            (stacked(part).mT @ U * spectrum.shrinkages(ridge)[:, None] @ U.mT).mT.reshape(part.shape)
            for part, (spectrum, U) in zip(parts, self.tied.bases(), strict=True)
        ]
        fitted = parts[0][0, :, 0] if is_free else constraint.outputs(parts, len(Y))
        if is_weighted:
            fitted /= np.where(roots > 0, roots, 1)
        fitted += constraint.absorbed_output(mean)
        return np.asarray(fitted)

    def intercept(self, linear: Linear, rows: Ints | slice = slice(None)) -> Floats:
        """The best allowed intercept for a map."""
        return self.constraint.absorbed_output(self.training.intercept(linear, rows))

    def fitted(self, linear: Linear, freedom: Callable[[], float] | None = None) -> Fit:
        """Return a linear map together with its best allowed intercept."""
        return Fit(linear, self.intercept(linear), freedom)


def repays_reducing(constraint: Constraint, n: int) -> bool:
    """Compare the operations of a tied fit. A large group's regressions are so narrow that the n rows are quicker."""
    if constraint.is_unconstrained:
        return True
    (d, k) = constraint.whole.shape
    sides = [(each.inputs.shape, each.outputs.shape) for each in constraint.blocks]
    products = sum(math.prod(inputs) * (inputs[2] + outputs[2]) for inputs, outputs in sides)
    return bool(2 * d * (d + k) * (n + 8 * d) < n * (_PER_ENTRY * (d + k) + 12 * products))
