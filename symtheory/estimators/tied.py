"""The tied fit."""

from __future__ import annotations

import math
from dataclasses import dataclass

from symtheory._core.backends import Backend
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Array, Scalar
from symtheory.estimators.blocks import TiedBlocks
from symtheory.estimators.penalised import Penalised
from symtheory.estimators.projected import Projected
from symtheory.estimators.samples import Samples, as_columns, least_squares
from symtheory.estimators.solver import Solver
from symtheory.reps import Projection
from symtheory.theory import risks
from symtheory.theory.prediction import Prediction
from symtheory.theory.target import Target


@dataclass(frozen=True)
class Tied(Penalised):
    """Least squares among the equivariant maps, with the penalty `ridge` ‖W‖²: what weight sharing trains."""

    def solver(self, Q: Projection, backend: Backend) -> Solver:
        if _is_all_or_nothing(Q):
            return Projected(self.ridge).solver(Q, backend)
        return TiedSolver(Q, self.ridge, backend)

    def risk(self, target: Target, n: Scalar, few_samples: bool = False) -> Prediction:
        self._require_no_ridge()
        if _is_all_or_nothing(target.Q):
            return risks.projected(target, n, few_samples)
        return risks.tied(target, n, few_samples)

    def tail(self, target: Target, n: int) -> float:
        if self.ridge or _is_all_or_nothing(target.Q):
            return Projected(self.ridge).tail(target, n)
        return risks.tied_tail(target, n)


def _is_all_or_nothing(Q: Projection) -> bool:
    """If Q keeps every map or only zero, the tied fit is the projected one."""
    return Q.rank in (0, math.prod(Q.shape))


class TiedSolver(Solver):
    """One small regression for each irreducible."""

    def __init__(self, Q: Projection, ridge: float, backend: Backend) -> None:
        self._ridge, self._backend, self._shape = ridge, backend, Q.shape
        self._kinds = [
            TiedBlocks(blocks.kind, backend.array(blocks.inputs), backend.array(blocks.outputs))
            for blocks in TiedBlocks.of(Q)
        ]

    def __call__(self, samples: Samples) -> Array:
        backend = self._backend
        X, Y = backend.xp.ascontiguousarray(samples.X), backend.xp.ascontiguousarray(samples.Y)
        weights = []
        for blocks in self._kinds:
            design, targets = blocks.equations(X, Y)
            if not samples.has_full_rank:
                # Discrete inputs can miss a block entirely, and a pseudo-inverse would then fit the rounding.
                design = design * (design * design > ROUNDING**2 * (X * X).mean())
            fitted = least_squares(backend, design, targets, self._ridge, has_full_rank=samples.has_full_rank)
            weights.append(fitted.reshape(len(X), -1))
        return backend.xp.concatenate(weights, axis=1).T

    def weights_of(self, columns: Array) -> Array:
        maps = columns.T.reshape(-1, *self._shape)
        weights = [blocks.weights_of(maps).reshape(len(maps), -1) for blocks in self._kinds]
        return self._backend.xp.concatenate(weights, axis=1).T

    def columns_of(self, weights: Array) -> Array:
        maps, start = 0, 0
        for blocks in self._kinds:
            stop = start + math.prod(blocks.weight_shape)
            maps = maps + blocks.map_of(weights[start:stop].T.reshape(-1, *blocks.weight_shape))
            start = stop
        return as_columns(self._backend, maps)
