"""The projected fit, Q(W)."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Self

import numpy as np

from symtheory._core.backends import Backend
from symtheory._core.types import Array, Floats, Scalar
from symtheory.estimators.engines.engine import LinearEngine, require_no_ridge
from symtheory.least_squares.blocks import stacked
from symtheory.least_squares.completion import MissingCells, hat_of
from symtheory.least_squares.constraint import Constraint
from symtheory.least_squares.fit import Fit
from symtheory.least_squares.problem import Problem
from symtheory.least_squares.ridge import Split
from symtheory.least_squares.risk_estimates import RiskEstimate, projected_estimate
from symtheory.least_squares.solver import FreeSolver, Solver
from symtheory.least_squares.spectrum import Spectrum, gains
from symtheory.least_squares.stacks import Samples
from symtheory.least_squares.training_set import Linear
from symtheory.reps import Projection
from symtheory.theory import equivalent, risks
from symtheory.theory.linear_target import LinearTarget
from symtheory.theory.prediction import Prediction
from symtheory.theory.sphere import Mixture

_STEP = 4  # the ratio between two penalties that are tried; chosen, not fitted


@dataclass(frozen=True)
class ProjectedEngine(LinearEngine):
    name = "projected"

    ridge: float = 0.0

    def solver(self, Q: Projection, backend: Backend) -> Solver:
        if Q.rank == math.prod(Q.shape):
            return FreeSolver(self.ridge)
        return ProjectedSolver(Q, self.ridge, backend)

    @property
    def needs_data(self) -> bool:
        return self.ridge > 0

    def solve(self, problem: Problem, rng: np.random.Generator | None = None) -> Fit:
        free = problem.training.free
        linear = ProjectedPath(problem.constraint, *free.spectra).linear(self.ridge)
        return problem.fitted(linear, partial(free.degrees_of_freedom, self.ridge))

    def completed(
        self, problem: Problem, missing: MissingCells, rng: np.random.Generator | None = None
    ) -> Problem:
        return completed_freely(problem, missing, self.ridge)

    @classmethod
    def tuned(cls, problem: Problem, ridge: float | None) -> Self:
        if ridge is not None:
            return cls(ridge)
        if problem.constraint.is_unconstrained:
            return cls(problem.training.free.best)
        folds = ProjectedFold.all_of(problem)
        return cls(weakened(problem, lambda ridge: sum((fold.residuals(ridge) ** 2).sum() for fold in folds)))

    @classmethod
    def path(cls, problem: Problem) -> list[Self]:
        return [cls(ridge) for ridge in problem.training.free.penalties]

    def exact_risk(self, target: LinearTarget, n: Scalar, few_samples: bool) -> Prediction:
        require_no_ridge(self.ridge)
        return risks.projected(target, n, few_samples)

    def approximate_risk(self, target: LinearTarget, n: float) -> Prediction:
        return equivalent.projected_risk(target, n, self.ridge)

    @property
    def mixture(self) -> Mixture:
        return Mixture(None, self.ridge, 1, 0)

    def trial_variances(self, target: LinearTarget, n: Scalar) -> tuple[Scalar, Scalar]:
        require_no_ridge(self.ridge)
        return risks.trial_variances(target, n)

    def tail(self, target: LinearTarget, n: int) -> float:
        return math.inf if self.ridge else super().tail(target, n)

    def estimated_risk(self, problem: Problem) -> RiskEstimate:
        return projected_estimate(problem, ProjectedEngine().solve(problem))


class ProjectedSolver(Solver):
    """Projects the free fit. The weights are the coordinates in `Q.basis`."""

    def __init__(self, Q: Projection, ridge: float, backend: Backend) -> None:
        basis = Q.basis
        self._ridge = ridge
        self._analysis = backend.sparse(basis.T.tocsr())
        self._synthesis = backend.sparse(basis)

    def __call__(self, samples: Samples) -> Array:
        return self.weights_of(samples.free_fit(self._ridge))

    def weights_of(self, columns: Array) -> Array:
        return self._analysis @ columns

    def columns_of(self, weights: Array) -> Array:
        return self._synthesis @ weights


class ProjectedPath:
    """Q of the free fit, for every ridge. That fit is a sum of maps of rank one, and each is projected alone."""

    def __init__(self, constraint: Constraint, free: Spectrum) -> None:
        self._constraint, self._free = constraint, free
        self._terms = (
            [] if constraint.is_unconstrained else constraint.equations(free.directions[0].T, free.targets[0])
        )

    def free_linear(self, ridge: float) -> Linear:
        return self._free.linear(ridge)

    def linear(self, ridge: float) -> Linear:
        if self._constraint.is_unconstrained:
            return self.free_linear(ridge)
        factors = gains(self._free.singular[0], ridge)[:, None, None]
        weights = [stacked(term.inputs * factors).mT @ stacked(term.targets) for term in self._terms]
        return self._constraint.linear(weights)


@dataclass(frozen=True)
class ProjectedFold:
    """The held-out residuals of one fold, each times the root of its row's weight."""

    problem: Problem
    split: Split
    path: ProjectedPath

    @staticmethod
    def all_of(problem: Problem) -> list[ProjectedFold]:
        problem = problem.reduced
        free = problem.training.free
        return [
            ProjectedFold(problem, split, ProjectedPath(problem.constraint, *spectra))
            for split, spectra in zip(free.splits, free.fold_spectra, strict=True)
        ]

    def residuals(self, ridge: float) -> Floats:
        linear = self.path.linear(ridge)
        return self._residuals(linear, self.problem.intercept(linear, self.split.kept))

    def free_residuals(self, ridge: float) -> Floats:
        linear = self.path.free_linear(ridge)
        return self._residuals(linear, self.problem.training.intercept(linear, self.split.kept))

    def _residuals(self, linear: Linear, intercept: Floats) -> Floats:
        data, held = self.problem.training, self.split.held
        return np.sqrt(data.weights[held])[:, None] * (data.Y[held] - linear(data.X[held]) - intercept)


def weakened(problem: Problem, error: Callable[[float], float]) -> float:
    """Lower the free fit's penalty for as long as that helps. A fit that is projected afterwards needs less."""
    free, error = problem.training.free, cache(error)
    # Past the largest eigenvalue the error is too flat to show the way.
    lowered = free.downhill(error, min(free.best, free.eigenvalue_range[1]), 1 / _STEP, free.margin)
    return min(free.best, lowered, key=error)


def completed_freely(problem: Problem, missing: MissingCells, ridge: float, t: float = 0) -> Problem:
    """Complete the targets for Q(W) + t (W − Q(W)), so that W is the free fit to the measured cells.

    That says nothing of an output that was never measured, which is left out by taking Q(W)'s own predictions.
    """
    solve = ProjectedEngine(ridge).solve
    problem = problem.with_targets(missing.for_tied(problem.unconstrained, ridge).training.Y)
    if not missing.shares.all():
        never = MissingCells(problem.training.Y, missing.is_missing & (missing.shares == 0), missing.weights)
        problem = never.by_repetition(problem, hat_of(problem, solve)) or problem
    return missing.with_best_intercept(problem, solve(problem), 1 - t)
