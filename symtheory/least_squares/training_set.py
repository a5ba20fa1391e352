"""A data set to be fitted, with the decompositions that every symmetry and estimator can share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from symtheory._core.types import Floats, Ints
from symtheory.least_squares.ridge import Equations, Regressions, Split
from symtheory.least_squares.spectrum import gains

Linear = Callable[[Floats], Floats]
"""X ↦ X @ W, for a map W that need not be written out."""

_ROUNDING = 1e-13  # the relative error that centring or a change of basis can leave in the inputs


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The rows to fit, and the folds that choose penalties."""

    X: Floats
    Y: Floats
    weights: Floats
    splits: Sequence[Split]
    has_intercept: bool
    parent: TrainingSet | None = None
    """The same rows with other targets. Its decompositions serve here too."""

    def with_targets(self, Y: Floats) -> TrainingSet:
        return replace(self, Y=Y, parent=self.parent or self)

    @cached_property
    def rounding(self) -> float:
        if self.parent is not None:
            return self.parent.rounding
        return _ROUNDING * float(np.sqrt(self.weights @ np.einsum("ij,ij->i", self.X, self.X)))

    @cached_property
    def free(self) -> Regressions:
        """The fit with no symmetry."""
        if self.parent is not None:
            return self.parent.free.with_targets([self.Y[None, :, None]])
        equations = Equations(self.X[None, :, None], self.Y[None, :, None], self.has_intercept)
        return Regressions([equations], self.weights, self.splits, self.rounding)

    @cached_property
    def plain(self) -> PlainFit:
        return PlainFit(self)

    def centre(self, rows: Ints | slice = slice(None)) -> tuple[Floats, Floats]:
        """The means of the inputs and of the outputs; zeros if there is no intercept to take them up."""
        if not self.has_intercept:
            return np.zeros(self.X.shape[1]), np.zeros(self.Y.shape[1])
        shares = self.weights[rows] / self.weights[rows].sum()
        return shares @ self.X[rows], shares @ self.Y[rows]

    def intercept(self, linear: Linear, rows: Ints | slice = slice(None)) -> Floats:
        """The best intercept for a map, whatever the symmetry allows."""
        mean_x, mean_y = self.centre(rows)
        return np.asarray(mean_y - linear(mean_x[None])[0])


@dataclass(frozen=True)
class PlainFit:
    """Least squares with no symmetry and no penalty, and with a free intercept if there is one."""

    training: TrainingSet

    @cached_property
    def X(self) -> Floats:
        return self.training.X - self.training.centre()[0]

    @cached_property
    def W(self) -> Floats:
        return np.asarray(self.training.free.spectra[0].weights(0)[0])

    @cached_property
    def residuals(self) -> Floats:
        return self.training.Y - self.training.centre()[1] - self.X @ self.W

    @property
    def samples(self) -> int:
        """The number of samples, less one if there is an intercept."""
        return len(self.X) - int(self.training.has_intercept)

    @property
    def spare_samples(self) -> int:
        return self.samples - int(self.X.shape[1])

    @cached_property
    def noise(self) -> Floats:
        """The unbiased estimate of the noise's covariance."""
        return self.residuals.T @ self.residuals / self.spare_samples

    @cached_property
    def inverse_gram(self) -> Floats:
        spectrum = self.training.free.spectra[0]
        root = spectrum.directions[0] * gains(spectrum.singular[0], 0)
        return np.asarray(root @ root.T)
