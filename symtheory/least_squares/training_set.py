"""A data set to be fitted, with the decompositions that every symmetry and estimator can share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.types import Floats, Ints
from symtheory.groups.permutations.action import joined
from symtheory.least_squares.ridge import Equations, Pieces, Regressions, Split
from symtheory.least_squares.row_sums import with_moments
from symtheory.least_squares.spectrum import gains

Linear = Callable[[Floats], Floats]
"""X ↦ X @ W, for a map W that need not be written out."""

_ROUNDING = 1e-13  # the relative error that centring or a change of basis can leave in the inputs
_WORTH_REDUCING, _MANY_ROWS = 2, 1000  # rows are reduced if they are so many, and get so many times fewer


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
    equivalent_rows: Callable[[Ints], tuple[Floats, Floats]] | None = None
    """A function from some rows to the X and Y of d + 2 rows of equal weight that fit alike. None keeps all rows."""

    def with_targets(self, Y: Floats) -> TrainingSet:
        return replace(self, Y=Y, parent=self.parent or self, equivalent_rows=None)

    @cached_property
    def reduced(self) -> TrainingSet | None:
        """Far fewer rows that give every linear map the same error on both sides of every split, if there are such."""
        few, equivalent_rows = self.X.shape[1] + 2, self.equivalent_rows
        if equivalent_rows is None or len(self.X) < max(_MANY_ROWS, _WORTH_REDUCING * few):
            return None
        pieces = Pieces.of(self.splits, len(self.X))
        with_weight = [rows[self.weights[rows] > 0] for rows in pieces.rows]
        sizes = np.minimum(list(map(len, with_weight)), few)
        if _WORTH_REDUCING * sizes.sum() > len(self.X):
            return None
        parts = [
            (*equivalent_rows(rows), np.full(few, self.weights[rows].sum() / few))
            if len(rows) > few
            else (self.X[rows], self.Y[rows], self.weights[rows])
            for rows in with_weight
        ]
        places = np.split(np.arange(sizes.sum()), np.cumsum(sizes)[:-1])
        splits = [
            Split(*(joined(places[piece] for piece in pieces.within(side)) for side in split))
            for split in self.splits
        ]
        X, Y, weights = map(np.concatenate, zip(*parts, strict=True))
        return TrainingSet(X, Y, weights, splits, self.has_intercept)

    @cached_property
    def rounding(self) -> float:
        if same := self.parent or self.reduced:
            return same.rounding
        return _ROUNDING * float(np.sqrt(self.weights @ np.einsum("ij,ij->i", self.X, self.X)))

    @cached_property
    def free(self) -> Regressions:
        """The fit with no symmetry."""
        if self.parent is not None:
            return self.parent.free.with_targets([self.Y[None, :, None]])
        equations = [Equations(self.X[None, :, None], self.Y[None, :, None], self.has_intercept)]
        stand_in = self.reduced.free if self.reduced else None
        return Regressions(equations.copy, self.weights, self.splits, self.rounding, stand_in=stand_in)

    @cached_property
    def plain(self) -> PlainFit:
        return PlainFit(self)

    def centre(self, rows: Ints | slice = slice(None)) -> tuple[Floats, Floats]:
        """The means of the inputs and of the outputs; zeros if there is no intercept to take them up."""
        if not self.has_intercept:
            return np.zeros(self.X.shape[1]), np.zeros(self.Y.shape[1])
        if isinstance(rows, slice) and (reduced := self.reduced):
            return reduced.centre()
        counts = np.bincount(np.arange(len(self.X))[rows], minlength=len(self.X))
        shares = self.weights * counts / (self.weights @ counts)
        return shares @ self.X, shares @ self.Y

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
    def compact(self) -> TrainingSet:
        """For rows of equal weight: fewer, if that pays, with the same means of all products, the outputs' too."""
        data, (n, d) = self.training, self.X.shape
        if not (data.has_intercept and data.reduced) or n < _WORTH_REDUCING * (d + data.Y.shape[1]):
            return data
        spectrum, total = data.free.spectra[0], data.weights.sum()
        inputs = (spectrum.directions[0] * spectrum.singular).T
        explained = np.hstack([inputs, spectrum.targets[0]]) / total**0.5
        noise = self.noise * (self.spare_samples / n)
        units = np.sqrt(noise.diagonal())
        values, vectors = np.linalg.eigh(noise / np.maximum(np.outer(units, units), np.finfo(float).tiny))
        unexplained = np.pad(np.sqrt(values.clip(0))[:, None] * vectors.T * units, ((0, 0), (d, 0)))
        table = with_moments(np.concatenate(data.centre()), np.vstack([explained, unexplained]))
        return TrainingSet(table[:, :d], table[:, d:], np.full(len(table), total / len(table)), (), True)

    @cached_property
    def inverse_gram(self) -> Floats:
        spectrum = self.training.free.spectra[0]
        root = spectrum.directions[0] * gains(spectrum.singular[0], 0)
        return np.asarray(root @ root.T)
