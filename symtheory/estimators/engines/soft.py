"""Soft symmetry, Q(W) + t (W − Q(W))."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from symtheory._core.backends import Backend
from symtheory._core.types import Array, Scalar
from symtheory.estimators.engines.engine import LinearEngine, require_no_ridge
from symtheory.estimators.engines.projected import (
    ProjectedFold,
    ProjectedPath,
    ProjectedSolver,
    completed_freely,
    weakened,
)
from symtheory.least_squares.completion import MissingCells
from symtheory.least_squares.fit import Fit, SumOfMaps
from symtheory.least_squares.problem import Problem
from symtheory.least_squares.solver import FreeSolver, Solver
from symtheory.least_squares.stacks import Samples
from symtheory.reps import Projection
from symtheory.theory import equivalent, limits, risks
from symtheory.theory.linear_target import LinearTarget
from symtheory.theory.prediction import Prediction
from symtheory.theory.sphere import Mixture
from symtheory.theory.target import Target

_BLENDS = np.linspace(0, 1, 5)  # the values of t along the path


@dataclass(frozen=True)
class SoftEngine(LinearEngine):
    name = "soft"

    t: Scalar
    ridge: float = 0.0

    def solver(self, Q: Projection, backend: Backend) -> Solver:
        free = FreeSolver(self.ridge)
        if Q.rank == math.prod(Q.shape) or self.t == 1:
            return free
        projected = ProjectedSolver(Q, self.ridge, backend)
        return _Blend(projected, free, float(self.t)) if self.t else projected

    @property
    def needs_data(self) -> bool:
        return self.ridge > 0

    def solve(self, problem: Problem, rng: np.random.Generator | None = None) -> Fit:
        """Blend the projected and the free fit, and likewise the allowed intercept and the free one."""
        data, t = problem.training, float(self.t)
        path = ProjectedPath(problem.constraint, *data.free.spectra)
        projected, free = path.linear(self.ridge), path.free_linear(self.ridge)

        linear = SumOfMaps(projected, free, (1 - t, t))
        intercept = (1 - t) * problem.intercept(projected) + t * data.intercept(free)
        return Fit(linear, intercept, partial(data.free.degrees_of_freedom, self.ridge))

    def completed(
        self, problem: Problem, missing: MissingCells, rng: np.random.Generator | None = None
    ) -> Problem:
        return completed_freely(problem, missing, self.ridge, float(self.t))

    @property
    def pools_outputs(self) -> bool:
        return not self.t

    @classmethod
    def tuned(cls, problem: Problem, ridge: float | None) -> Self:
        folds = ProjectedFold.all_of(problem)
        if ridge is None:
            ridge = weakened(problem, lambda ridge: _best_blend(folds, ridge)[1])
        return cls(_best_blend(folds, ridge)[0], ridge)

    @classmethod
    def path(cls, problem: Problem) -> list[Self]:
        return [cls(float(t), ridge) for t in _BLENDS for ridge in problem.training.free.coarse_penalties]

    def exact_risk(self, target: LinearTarget, n: Scalar, few_samples: bool) -> Prediction:
        require_no_ridge(self.ridge)
        return risks.projected(target, n, few_samples, t=self.t)

    def approximate_risk(self, target: LinearTarget, n: float) -> Prediction:
        return equivalent.projected_risk(target, n, self.ridge, float(self.t))

    @property
    def mixture(self) -> Mixture:
        return Mixture(None, self.ridge, 1, float(self.t))

    def limit(self, target: Target) -> Prediction:
        if isinstance(target, LinearTarget):  # t may be a symbol
            return limits.of_bias(target, (1 - target.number(self.t)) ** 2 * target.lost)
        return super().limit(target)

    def tail(self, target: LinearTarget, n: int) -> float:
        if self.ridge:
            return math.inf
        return risks.plain_tail(target, n) if self.t else super().tail(target, n)


@dataclass(frozen=True)
class _Blend(Solver):
    projected: ProjectedSolver
    free: FreeSolver
    t: float

    def __call__(self, samples: Samples) -> Array:
        symmetric = self.projected.columns_of(self.projected(samples))
        return self.t * self.free(samples) + (1 - self.t) * symmetric


def _best_blend(folds: Sequence[ProjectedFold], ridge: float) -> tuple[float, float]:
    """The t of least held-out error, which is a parabola in t, and that error."""
    residuals = np.concatenate([[], *(fold.residuals(ridge).ravel() for fold in folds)])
    change = residuals - np.concatenate([[], *(fold.free_residuals(ridge).ravel() for fold in folds)])
    t = float(np.clip(residuals @ change / (change @ change), 0, 1)) if change.any() else 0.0
    return t, float(((residuals - t * change) ** 2).sum())
