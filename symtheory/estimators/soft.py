"""Soft symmetry."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from symtheory._core.backends import Backend
from symtheory._core.types import Array, Scalar
from symtheory.estimators.estimator import Estimator
from symtheory.estimators.kernelised import takes_kernel
from symtheory.estimators.penalties import check_penalties, require_no_ridge, with_penalties
from symtheory.estimators.projected import (
    ProjectedFold,
    ProjectedPath,
    ProjectedSolver,
    completed_freely,
    weakened,
)
from symtheory.kernels import Kernel
from symtheory.least_squares.completion import MissingCells
from symtheory.least_squares.fit import Fit, Sum
from symtheory.least_squares.problem import Problem
from symtheory.least_squares.solver import FreeSolver, Solver
from symtheory.least_squares.stacks import Samples
from symtheory.reps import Projection
from symtheory.theory import equivalent, risks, sphere
from symtheory.theory.model import scale
from symtheory.theory.prediction import Prediction
from symtheory.theory.sphere import PolynomialTarget
from symtheory.theory.target import Target

_BLENDS = np.linspace(0, 1, 5)  # the values of t along the path


@takes_kernel
@dataclass(frozen=True, repr=False)
class Soft(Estimator):
    """Q(W) + t (W − Q(W)): the projected fit at t = 0, and the free one at t = 1. W may have a ridge."""

    is_equivariant = False

    t: Scalar
    ridge: float = 0.0
    kernel: Kernel | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        t = scale(self.t, "t", may_be_zero=True)
        if not getattr(t, "free_symbols", None) and t > 1:
            raise ValueError(f"t is {t}; it must lie between 0 and 1.")
        object.__setattr__(self, "t", t)
        check_penalties(self)

    @property
    def _shares(self) -> tuple[float, float]:
        return 1, float(self.t)

    @classmethod
    def _of_share(cls, share: float, ridge: float, kernel: Kernel) -> Soft:
        return cls(share, ridge, kernel=kernel)

    def solver(self, Q: Projection, backend: Backend) -> Solver:
        free = FreeSolver(self.ridge)
        if Q.rank == math.prod(Q.shape) or self.t == 1:
            return free
        projected = ProjectedSolver(Q, self.ridge, backend)
        return _Blend(projected, free, float(self.t)) if self.t else projected

    @property
    def _needs_data(self) -> bool:
        return self.ridge > 0

    def _solve(self, problem: Problem, rng: np.random.Generator | None = None) -> Fit:
        """Blend the projected and the free fit, and likewise the allowed intercept and the free one."""
        data, t = problem.training, float(self.t)
        path = ProjectedPath(problem.constraint, *data.free.spectra)
        projected, free = path.linear(self.ridge), path.free_linear(self.ridge)

        linear = Sum(projected, free, (1 - t, t))
        intercept = (1 - t) * problem.intercept(projected) + t * data.intercept(free)
        return Fit(linear, intercept, partial(data.free.degrees_of_freedom, self.ridge))

    def _completed(
        self, problem: Problem, missing: MissingCells, rng: np.random.Generator | None = None
    ) -> Problem:
        return completed_freely(problem, missing, self.ridge, float(self.t))

    @classmethod
    def tuned(cls, problem: Problem, ridge: float | None = None) -> Soft:
        folds = ProjectedFold.all_of(problem)
        if ridge is None:
            ridge = weakened(problem, lambda ridge: _best_blend(folds, ridge)[1])
        return cls(_best_blend(folds, ridge)[0], ridge)

    @classmethod
    def path(cls, problem: Problem) -> list[Estimator]:
        return [cls(float(t), ridge) for t in _BLENDS for ridge in problem.training.free.coarse_penalties]

    def _scaled(self, factor: float) -> Soft:
        return replace(self, ridge=self.ridge * factor)

    def risk(self, target: Target, n: Scalar, few_samples: bool = False) -> Prediction:
        require_no_ridge(self.ridge)
        return risks.projected(target, n, few_samples, t=self.t)

    def _approximate_risk(self, target: Target, n: float) -> Prediction:
        return equivalent.projected_risk(target, n, self.ridge, float(self.t))

    def _spherical_risk(self, target: PolynomialTarget, n: float) -> Prediction:
        return sphere.projected_risk(target, n, self.kernel, self.ridge, t=float(self.t))

    def _tail(self, target: Target, n: int) -> float:
        if self.ridge:
            return math.inf
        return risks.plain_tail(target, n) if self.t else super()._tail(target, n)

    def __str__(self) -> str:
        t = f"{self.t:g}" if isinstance(self.t, float) else self.t
        return with_penalties(f"{self.name}, t = {t}", self)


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
