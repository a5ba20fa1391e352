"""One data set under one symmetry, and the fit that comes of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from symtheory._core.types import Floats, Ints, Mask
from symtheory.least_squares.constraint import Constraint
from symtheory.least_squares.ridge import Regressions
from symtheory.least_squares.training import Linear, Training
from symtheory.reps import no_symmetry

if TYPE_CHECKING:
    from symtheory.estimators.estimator import Estimator

_BATCH = 1 << 20  # entries of a map that are written out at a time


@dataclass(frozen=True)
class Problem:
    training: Training
    constraint: Constraint

    @cached_property
    def tied(self) -> Regressions:
        """The fit among the equivariant maps."""
        data = self.training
        if self.constraint.is_void:
            return data.free
        equations = self.constraint.equations(data.X, data.Y, with_intercept=data.has_intercept)
        return Regressions(equations, data.weights, data.splits, data.rounding)

    @property
    def unconstrained(self) -> Problem:
        """The same data with no symmetry."""
        data = self.training
        nothing = no_symmetry(data.X.shape[1], data.Y.shape[1])
        return Problem(data, Constraint(nothing, intercept="free" if data.has_intercept else "none"))

    def of_outputs(self, outputs: Mask) -> Problem:
        return Problem(self.training.of_outputs(outputs), self.constraint)

    def intercept(self, linear: Linear, rows: Ints | slice = slice(None)) -> Floats:
        """The best allowed intercept for a map."""
        return self.constraint.absorbed_output(self.training.intercept(linear, rows))

    def fitted(self, estimator: Estimator, linear: Linear, freedom: Callable[[], float]) -> Fit:
        """A map with its best allowed intercept."""
        return Fit(estimator, linear, self.intercept(linear), freedom, self.training.X.shape[1])


@dataclass(frozen=True)
class Fit:
    """The affine map that an estimator found."""

    estimator: Estimator
    linear: Linear
    intercept: Floats
    freedom: Callable[[], float]
    """It counts the effective degrees of freedom of all the outputs together."""
    inputs: int
    by_output: tuple[Estimator, ...] = ()
    """Each output's estimator, if some have another one than `estimator`."""

    @property
    def estimators(self) -> tuple[Estimator, ...]:
        return self.by_output or (self.estimator,) * len(self.intercept)

    def replacing(self, outputs: Mask, other: Fit) -> Fit:
        """Return this fit with some of its outputs taken from another."""
        return replace(
            self,
            linear=lambda X: np.where(outputs, other.linear(X), self.linear(X)),
            intercept=np.where(outputs, other.intercept, self.intercept),
            by_output=tuple(
                other.estimator if is_replaced else own
                for is_replaced, own in zip(outputs, self.estimators, strict=True)
            ),
        )

    def predict(self, X: Floats) -> Floats:
        return self.linear(X) + self.intercept

    @cached_property
    def degrees_of_freedom(self) -> float:
        """The trace of the squared hat matrix for each output, without the intercept."""
        return self.freedom() / len(self.intercept)

    @cached_property
    def theta(self) -> Floats:
        """The d x k map."""
        d, k = self.inputs, len(self.intercept)
        theta, step = np.empty((d, k)), max(1, _BATCH // max(d, k))
        for start in range(0, d, step):
            theta[start : start + step] = self.linear(np.eye(min(step, d - start), d, start))
        return theta
