"""The relaxed fit: approximately equivariant least squares. It is derived in docs/theory.md."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from symtheory._core.backends import Backend
from symtheory._core.types import Array, Scalar
from symtheory.estimators.engines.engine import Engine, LinearEngine
from symtheory.estimators.engines.projected import ProjectedEngine
from symtheory.estimators.engines.soft import SoftEngine
from symtheory.estimators.engines.tied import TiedEngine, TiedSolver
from symtheory.least_squares.completion import EXACT, MissingCells, firm_ridge, hat_of, tied_hat
from symtheory.least_squares.fit import Fit
from symtheory.least_squares.problem import Problem
from symtheory.least_squares.solver import FreeSolver, Solver
from symtheory.least_squares.stacks import Samples, as_columns, least_squares
from symtheory.least_squares.two_paths import TwoPaths, TwoPathsFold
from symtheory.reps import Projection, no_symmetry
from symtheory.theory import equivalent
from symtheory.theory.linear_target import LinearTarget
from symtheory.theory.prediction import NoClosedForm, Prediction
from symtheory.theory.sphere import Mixture
from symtheory.theory.target import Target

_STEP = 3  # the ratio between two penalties of the free path that are tried; chosen, not fitted


@dataclass(frozen=True)
class RelaxedEngine(LinearEngine):
    name = "relaxed"

    stiffness: float
    ridge: float = 0.0

    @classmethod
    def _of_paths(cls, tied_ridge: float, free_ridge: float) -> Self:
        """Return the fit of an equivariant map plus a free one, with these two ridges."""
        share = free_ridge / (tied_ridge + free_ridge)
        return cls(free_ridge * share, tied_ridge * share)

    def solver(self, Q: Projection, backend: Backend) -> Solver:
        if self.stiffness == math.inf:
            return TiedEngine(self.ridge).solver(Q, backend)
        if not self.stiffness or Q.rank == math.prod(Q.shape):
            return FreeSolver(self.ridge)
        tied_ridge, free_ridge = _path_ridges(self.stiffness, self.ridge)
        if not Q.rank:
            return FreeSolver(free_ridge)
        return RelaxedSolver(TiedSolver(Q, tied_ridge, backend), free_ridge)

    def solve(self, problem: Problem, rng: np.random.Generator | None = None) -> Fit:
        if not self.stiffness:
            problem = problem.unconstrained
        if self.stiffness == math.inf or problem.constraint.is_unconstrained:
            return TiedEngine(self.ridge).solve(problem)
        paths = TwoPaths(problem, problem.training.free.spectra[0])
        return paths.fit(*_path_ridges(self.stiffness, self.ridge), self.stiffness)

    def completed(
        self, problem: Problem, missing: MissingCells, rng: np.random.Generator | None = None
    ) -> Problem:
        if not self.stiffness:
            return problem.with_targets(missing.for_tied(problem.unconstrained, self.ridge).training.Y)
        if self.stiffness == math.inf or problem.constraint.is_unconstrained:
            return missing.for_tied(problem, self.ridge)
        hat = hat_of(problem, self.solve, self.ridge + self.stiffness)
        # The stiffness settles all but the equivariant part, and the tied fit tells sooner whether that is settled.
        is_settled = self.stiffness > firm_ridge(problem) >= self.ridge and missing.if_unique(
            problem, tied_hat(problem, self.ridge)
        )
        if found := missing.for_least_squares(problem, hat, self.stiffness if is_settled else self.ridge):
            return found
        # A slight ridge settles what the measured targets leave open, and the fit itself then mends the rest.
        firm = RelaxedEngine(self.stiffness, max(self.ridge, firm_ridge(problem)))
        start = missing.by_gradients(problem, hat_of(problem, firm.solve), EXACT / 1000) or problem
        return missing.by_gradients(start, hat) or start

    @property
    def pools_outputs(self) -> bool:
        return self.stiffness > 0

    @classmethod
    def tuned(cls, problem: Problem, ridge: float | None) -> Self:
        """Search the free path's penalty; for each, one decomposition gives the errors of all the tied path's."""
        tied, free = problem.tied, problem.training.free
        tied_end = cls(math.inf, TiedEngine.tuned(problem, ridge).ridge)
        if problem.constraint.is_unconstrained or not tied.splits:
            return tied_end
        folds = TwoPathsFold.all_of(problem)

        @cache
        def best_at(free_ridge: float) -> tuple[float, Self]:
            if ridge is None:
                errors = np.sum([fold.errors(free_ridge, tied.penalties) for fold in folds], axis=0)
                return min(errors), cls._of_paths(tied.choose(errors), free_ridge)
            stiffness = free_ridge  # under a given ridge the search is over this instead
            tied_ridge, free_ridge = _path_ridges(stiffness, ridge)
            error = sum(fold.errors(free_ridge, np.array([tied_ridge]))[0] for fold in folds)
            return error, cls(stiffness, ridge)

        # A free path on top of the finished tied fit is cheap for every penalty, and shows where to start.
        corrections = np.sum(
            [fold.correction_errors(tied_end.ridge, free.penalties) for fold in folds], axis=0
        )
        start = min(free.choose(corrections), free.eigenvalue_range[1])
        position = free.downhill(lambda free_ridge: best_at(free_ridge)[0], start, _STEP, tied.margin)
        if position == start:
            position = free.downhill(lambda free_ridge: best_at(free_ridge)[0], start, 1 / _STEP, tied.margin)

        free_end = cls(0, free.best if ridge is None else ridge)
        tied_error = tied.error(tied_end.ridge) + sum(fold.unreached_error for fold in folds)
        choices = [(tied_error, tied_end), best_at(position), (free.error(free_end.ridge), free_end)]
        least = min(error for error, _ in choices)
        return next(choice for error, choice in choices if error <= least + tied.margin * abs(least))

    @classmethod
    def path(cls, problem: Problem) -> list[Self]:
        tied, free = problem.tied, problem.training.free
        tied_end = [cls(math.inf, ridge) for ridge in tied.penalties]
        if problem.constraint.is_unconstrained:
            return tied_end
        return tied_end + [cls._of_paths(a, b) for b in free.coarse_penalties for a in tied.coarse_penalties]

    def _end(self, target: LinearTarget) -> tuple[Engine, LinearTarget] | None:
        """Return the simpler fit that this one equals, if there is one."""
        if self.stiffness == math.inf or target.Q.rank == math.prod(target.Q.shape):
            return TiedEngine(self.ridge), target
        if not self.stiffness:
            return ProjectedEngine(self.ridge), LinearTarget(target.model, no_symmetry(*target.Q.shape))
        return None

    def exact_risk(self, target: LinearTarget, n: Scalar, few_samples: bool) -> Prediction:
        if end := self._end(target):
            return end[0].exact_risk(end[1], n, few_samples)
        raise NoClosedForm("the relaxed fit has none at a finite size")

    def approximate_risk(self, target: LinearTarget, n: float) -> Prediction:
        return equivalent.penalised_risk(target, n, self.ridge, self.stiffness)

    @property
    def mixture(self) -> Mixture:
        if 0 < self.stiffness < math.inf and not self.ridge:
            raise NoClosedForm("for a PolynomialModel, the relaxed fit has one only with a ridge")
        return Mixture(None, self.ridge, self.share, self.share)

    @property
    def share(self) -> float:
        """How far the fit's kernel lies from the tied one's toward the free one's."""
        return self.ridge / (self.ridge + self.stiffness) if self.stiffness else 1

    def limit(self, target: Target) -> Prediction:
        return (TiedEngine() if self.stiffness == math.inf else SoftEngine(1)).limit(target)

    def tail(self, target: LinearTarget, n: int) -> float:
        """Return the tied fit's order, since only the equivariant weights can be without a penalty."""
        engine, target = self._end(target) or (TiedEngine(self.ridge), target)
        return engine.tail(target, n)


def _path_ridges(stiffness: float, ridge: float) -> tuple[float, float]:
    """Return the ridges of the equivariant path and of the free path."""
    free_ridge = ridge + stiffness
    return ridge * (free_ridge / stiffness), free_ridge


@dataclass(frozen=True)
class RelaxedSolver(Solver):
    """The tied fit A of what a free ridge fit leaves, plus the free ridge fit of what A leaves.

    What it leaves of Z has the squared size tr(Zᵀ H Z), with H = μ (XXᵀ + μ)⁻¹. So A is the tied fit of
    R Y on R X for any R with RᵀR = H, and Cholesky's factorisation gives one.
    """

    tied: TiedSolver
    free_ridge: float

    def __call__(self, samples: Samples) -> Array:
        backend, xp, mu = samples.backend, samples.backend.xp, self.free_ridge
        count, n, d = samples.X.shape
        both = xp.ascontiguousarray(xp.concatenate([samples.X, samples.Y], axis=2))
        X = both[:, :, :d]
        if n > d:  # R stacks the residuals on the penalised weights
            fitted = least_squares(backend, X, both, mu, has_full_rank=True)
            left = xp.concatenate([both - X @ fitted, math.sqrt(mu) * fitted], axis=1)
        else:  # R = √μ L⁻¹, where L Lᵀ = XXᵀ + μ
            kernel = X @ X.transpose(0, 2, 1) + mu * xp.eye(n)
            fitted = backend.solve_positive(kernel, both)
            left = math.sqrt(mu) * xp.linalg.cholesky(kernel).transpose(0, 2, 1) @ fitted
        rest = Samples(backend, left[:, :, :d], left[:, :, d:], has_full_rank=samples.has_full_rank)
        A = self.tied.columns_of(self.tied(rest)).T.reshape(count, d, -1)
        free = fitted[:, :, d:] - fitted[:, :, :d] @ A
        return as_columns(backend, A + (free if n > d else X.transpose(0, 2, 1) @ free))
