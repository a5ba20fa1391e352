"""The relaxed fit of one data set, as an equivariant path A beside a free one, for every pair of penalties.

Rotated by X's left singular vectors, the rows become one for each singular value σ. The free path, with the
ridge μ, fits the share σ² / (σ² + μ) of what A leaves of such a row. So A is a tied fit in which the row has
the weight μ / (σ² + μ). The part of the means that the intercept may not take up is one more row.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from symtheory._core.types import Floats, Ints
from symtheory.least_squares.blocks import stacked
from symtheory.least_squares.fit import Fit, LowRank, SumOfMaps
from symtheory.least_squares.problem import Problem
from symtheory.least_squares.ridge import Regressions, Split
from symtheory.least_squares.spectrum import Spectrum, gains, path_errors


class TwoPaths:
    def __init__(self, problem: Problem, free: Spectrum, rows: Ints | slice = slice(None)) -> None:
        data, constraint = problem.training, problem.constraint
        self.problem, self._directions = problem, free.directions[0]
        self._mean_x, mean_y = data.centre(rows)
        self.absorbed_x = constraint.absorbed_input(self._mean_x)
        self.absorbed_y = constraint.absorbed_output(mean_y)
        root = math.sqrt(data.weights[rows].sum())
        self.X = np.vstack([(self._directions * free.singular).T, root * (self._mean_x - self.absorbed_x)])
        self.Y = np.vstack([free.targets[0], root * (mean_y - self.absorbed_y)])
        # The free path's intercept is the weight of a constant input, as large as all the others together.
        size = float(np.linalg.norm(free.singular)) or root
        self.singular, self._constant = np.append(free.singular, size), size / root
        self._equations = constraint.equations(self.X, self.Y)

    def features(self, X: Floats) -> Floats:
        """The free path's inputs."""
        return np.column_stack([(X - self._mean_x) @ self._directions, np.full(len(X), self._constant)])

    def tied(self, free_ridges: float | Floats) -> Regressions:
        weights = free_ridges / (self.singular**2 + free_ridges)
        rounding = self.problem.training.rounding * math.sqrt(weights.min())
        return Regressions(self._equations.copy, weights, (), rounding)

    def fit(self, tied_ridge: float, free_ridge: float, stiffness: float) -> Fit:
        # An intercept has no ridge, so only the stiffness holds it back.
        free_ridges = np.append(np.full(len(self.singular) - 1, free_ridge), stiffness)
        tied = self.tied(free_ridges)
        equivariant = self.problem.constraint.linear([part.weights(tied_ridge) for part in tied.spectra])
        free = gains(self.singular, free_ridges)[:, None] * (self.Y - equivariant(self.X))

        linear = SumOfMaps(equivariant, LowRank(self._directions, free[:-1]))
        origin = np.zeros((1, len(self._mean_x)))
        intercept = self.absorbed_y - equivariant(self.absorbed_x[None]) + self.features(origin) @ free
        return Fit(linear, intercept[0], lambda: self._freedom(tied, tied_ridge))

    def _freedom(self, tied: Regressions, ridge: float) -> float:
        """tr S², for the hat matrix S = (1 − h) + √h ZZᵀ √h. The rows weigh h, and ZZᵀ is the tied path's."""
        h = tied.weights
        free_shares = np.append(1 - h[:-1], 0)
        total = self.Y.shape[1] * (free_shares**2).sum()
        for part, spectrum in zip(tied.equations, tied.spectra, strict=True):
            scales = np.sqrt(gains(spectrum.singular, ridge) * gains(spectrum.singular, 0))
            root_h_Z = stacked(part.inputs * h[:, None, None]) @ (spectrum.directions * scales[:, None])
            crossed = np.repeat(free_shares, part.inputs.shape[2]) @ (root_h_Z**2).sum(axis=(0, 2))
            total += part.targets.shape[3] * (2 * crossed + ((root_h_Z.mT @ root_h_Z) ** 2).sum())
        return float(total)


class TwoPathsFold:
    """The held-out errors of one fold."""

    def __init__(self, problem: Problem, split: Split, free: Spectrum, tied: Sequence[Spectrum]) -> None:
        data, held = problem.training, split.held
        self._paths = paths = TwoPaths(problem, free, split.kept)
        self._constraint, self._tied = problem.constraint, tied
        roots = np.sqrt(data.weights[held])[:, None]
        self._X = roots * (data.X[held] - paths.absorbed_x)
        self._Y = roots * (data.Y[held] - paths.absorbed_y)
        self._features = roots * paths.features(data.X[held])

    @staticmethod
    def all_of(problem: Problem) -> list[TwoPathsFold]:
        problem = problem.reduced
        free = problem.training.free
        folds = zip(free.splits, free.fold_spectra, problem.tied.fold_spectra, strict=True)
        return [TwoPathsFold(problem, split, spectra[0], tied) for split, spectra, tied in folds]

    @property
    def unreached_error(self) -> float:
        """The tied fit's error on the outputs that no equivariant map reaches, which its blocks leave out."""
        return float((self._constraint.unreached(self._Y) ** 2).sum())

    def errors(self, free_ridge: float, tied_ridges: Floats) -> Floats:
        """Return the error for each tied ridge: that of a tied fit on the rows less the free path's prediction."""
        paths = self._paths
        hat = self._features * gains(paths.singular, free_ridge)
        X, Y = self._X - hat @ paths.X, self._Y - hat @ paths.Y
        errors = np.full(len(tied_ridges), (self._constraint.unreached(Y) ** 2).sum())
        spectra = paths.tied(free_ridge).spectra
        for part, spectrum in zip(self._constraint.equations(X, Y), spectra, strict=True):
            errors += spectrum.errors(stacked(part.inputs), stacked(part.targets), tied_ridges)
        return errors

    def correction_errors(self, tied_ridge: float, free_ridges: Floats) -> Floats:
        """The errors if A stays the tied fit, and the free path only corrects it."""
        paths = self._paths
        A = self._constraint.linear([part.weights(tied_ridge) for part in self._tied])
        held, kept = self._Y - A(self._X), paths.Y - A(paths.X)
        return path_errors(self._features[None], held[None], paths.singular[None], kept[None], free_ridges)
