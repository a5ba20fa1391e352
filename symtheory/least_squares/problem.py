"""One data set under one symmetry, and the fit that comes of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from symtheory._core.types import Floats, Ints, Mask
from symtheory.least_squares.constraint import Constraint
from symtheory.least_squares.fit import Fit
from symtheory.least_squares.ridge import Regressions
from symtheory.least_squares.training_set import Linear, TrainingSet
from symtheory.reps import no_symmetry


@dataclass(frozen=True)
class Problem:
    """A training set together with the constraint that one symmetry puts on its fit."""

    training: TrainingSet
    constraint: Constraint

    @cached_property
    def tied(self) -> Regressions:
        """The fit among the equivariant maps."""
        data = self.training
        if self.constraint.is_unconstrained:
            return data.free
        equations = self.constraint.equations(data.X, data.Y, with_intercept=data.has_intercept)
        return Regressions(equations, data.weights, data.splits, data.rounding)

    @property
    def unconstrained(self) -> Problem:
        """The same data with no symmetry."""
        data = self.training
        nothing = no_symmetry(data.X.shape[1], data.Y.shape[1])
        return replace(
            self, constraint=Constraint(nothing, intercept="free" if data.has_intercept else "none")
        )

    def of_outputs(self, outputs: Mask) -> Problem:
        return replace(self, training=self.training.of_outputs(outputs))

    def intercept(self, linear: Linear, rows: Ints | slice = slice(None)) -> Floats:
        """The best allowed intercept for a map."""
        return self.constraint.absorbed_output(self.training.intercept(linear, rows))

    def fitted(self, linear: Linear, freedom: Callable[[], float] | None = None) -> Fit:
        """Return a linear map together with its best allowed intercept."""
        return Fit(linear, self.intercept(linear), freedom)
