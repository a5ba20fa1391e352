"""The tied fit: least squares among the equivariant maps."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from symtheory._core.backends import Backend
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Array, Scalar
from symtheory.estimators.engines.engine import LinearEngine, require_no_ridge
from symtheory.estimators.engines.projected import ProjectedEngine
from symtheory.least_squares.blocks import blocks_of, stacked
from symtheory.least_squares.completion import MissingCells
from symtheory.least_squares.fit import Fit
from symtheory.least_squares.problem import Problem
from symtheory.least_squares.risk_estimates import RiskEstimate, tied_estimate
from symtheory.least_squares.solver import Solver
from symtheory.least_squares.stacks import Samples, as_columns, least_squares
from symtheory.reps import Projection
from symtheory.theory import equivalent, risks
from symtheory.theory.linear_target import LinearTarget
from symtheory.theory.prediction import Prediction
from symtheory.theory.sphere import Mixture


@dataclass(frozen=True)
class TiedEngine(LinearEngine):
    name = "tied"

    ridge: float = 0.0

    def solver(self, Q: Projection, backend: Backend) -> Solver:
        if _is_all_or_nothing(Q):
            return ProjectedEngine(self.ridge).solver(Q, backend)
        return TiedSolver(Q, self.ridge, backend)

    def solve(self, problem: Problem, rng: np.random.Generator | None = None) -> Fit:
        if problem.constraint.is_unconstrained:
            return ProjectedEngine(self.ridge).solve(problem)
        linear = problem.constraint.linear([part.weights(self.ridge) for part in problem.tied.spectra])
        return problem.fitted(linear, partial(problem.tied.degrees_of_freedom, self.ridge))

    def completed(
        self, problem: Problem, missing: MissingCells, rng: np.random.Generator | None = None
    ) -> Problem:
        return missing.for_tied(problem, self.ridge)

    @classmethod
    def tuned(cls, problem: Problem, ridge: float | None) -> Self:
        return cls(problem.tied.best if ridge is None else ridge)

    @classmethod
    def path(cls, problem: Problem) -> list[Self]:
        return [cls(ridge) for ridge in problem.tied.penalties]

    def exact_risk(self, target: LinearTarget, n: Scalar, few_samples: bool) -> Prediction:
        require_no_ridge(self.ridge)
        if _is_all_or_nothing(target.Q):
            return risks.projected(target, n, few_samples)
        return risks.tied(target, n, few_samples)

    def approximate_risk(self, target: LinearTarget, n: float) -> Prediction:
        return equivalent.penalised_risk(target, n, self.ridge)

    @property
    def mixture(self) -> Mixture:
        return Mixture(None, self.ridge, 0, 0)

    def tail(self, target: LinearTarget, n: int) -> float:
        if self.ridge or _is_all_or_nothing(target.Q):
            return ProjectedEngine(self.ridge).tail(target, n)
        return risks.tied_tail(target, n)

    def estimated_risk(self, problem: Problem) -> RiskEstimate:
        return tied_estimate(problem, TiedEngine().solve(problem))


def _is_all_or_nothing(Q: Projection) -> bool:
    """Test whether Q keeps every map or only zero, in which case the tied fit is the projected one."""
    return Q.rank in (0, math.prod(Q.shape))


class TiedSolver(Solver):
    """Solves the regressions of the irreducible blocks, for a stack of data sets at once."""

    def __init__(self, Q: Projection, ridge: float, backend: Backend) -> None:
        self._ridge, self._backend, self._shape = ridge, backend, Q.shape
        self._blocks = [blocks.on(backend) for blocks in blocks_of(Q)]
        identity = backend.xp.eye(Q.shape[0])
        self._bases = [stacked(blocks.inputs.coordinates(identity))[:, None] for blocks in self._blocks]

    def __call__(self, samples: Samples) -> Array:
        backend = self._backend
        X, Y = backend.xp.ascontiguousarray(samples.X), backend.xp.ascontiguousarray(samples.Y)
        weights = []
        for blocks in self._blocks:
            design, targets = blocks.inputs.equations(X), blocks.outputs.equations(Y)
            if not samples.has_full_rank:
                # Discrete inputs can miss a block entirely, and a pseudo-inverse would then fit the rounding.
                design = design * (design * design > ROUNDING**2 * (X * X).mean())
            fitted = least_squares(backend, design, targets, self._ridge, has_full_rank=samples.has_full_rank)
            weights.append(fitted.reshape(blocks.weight_shape[0], len(X), -1))
        return self._joined(weights)

    def weights_of(self, columns: Array) -> Array:
        count, rows = columns.shape[1], columns.T.reshape(-1, self._shape[1])
        weights = []
        for blocks, basis in zip(self._blocks, self._bases, strict=True):
            outputs = blocks.outputs.coordinates(rows).reshape(len(basis), count, basis.shape[2], -1)
            weights.append((basis.transpose(0, 1, 3, 2) @ outputs).reshape(len(basis), count, -1))
        return self._joined(weights)

    def columns_of(self, weights: Array) -> Array:
        count = weights.shape[1]
        by_output, start = self._backend.xp.zeros((self._shape[1], count * self._shape[0])), 0
        for blocks, basis in zip(self._blocks, self._bases, strict=True):
            stop = start + math.prod(blocks.weight_shape)
            part = weights[start:stop].reshape(*blocks.weight_shape, count).transpose(0, 3, 1, 2)
            outputs = (basis @ part).reshape(len(basis), -1, *blocks.outputs.shape[1:])
            blocks.outputs.add_rows(by_output, outputs)
            start = stop
        return as_columns(self._backend, by_output.T.reshape(count, *self._shape))

    def _joined(self, weights: list[Array]) -> Array:
        """Join a (c, data sets, weights) array for each kind of block into a column for each data set."""
        columns = [part.transpose(0, 2, 1).reshape(-1, part.shape[1]) for part in weights]
        return self._backend.xp.concatenate(columns)
