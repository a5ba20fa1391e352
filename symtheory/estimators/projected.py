"""The projected fit."""

from __future__ import annotations

import math
from dataclasses import dataclass

from symtheory._core.backends import Backend
from symtheory._core.types import Array, Scalar
from symtheory.estimators.penalised import Penalised
from symtheory.estimators.samples import Samples
from symtheory.estimators.solver import FreeSolver, Solver
from symtheory.reps import Projection
from symtheory.theory import risks
from symtheory.theory.prediction import Prediction
from symtheory.theory.target import Target


@dataclass(frozen=True)
class Projected(Penalised):
    """Q(W): fit freely, with the penalty `ridge` ‖W‖², and then project. The theorem is about this one."""

    def solver(self, Q: Projection, backend: Backend) -> Solver:
        if Q.rank == math.prod(Q.shape):
            return FreeSolver(self.ridge)
        return ProjectedSolver(Q, self.ridge, backend)

    @property
    def needs_data(self) -> bool:
        return self.ridge > 0

    def risk(self, target: Target, n: Scalar, few_samples: bool = False) -> Prediction:
        self._require_no_ridge()
        return risks.projected(target, n, few_samples)

    def trial_variances(self, target: Target, n: Scalar) -> tuple[Scalar, Scalar]:
        self._require_no_ridge()
        return risks.trial_variances(target, n)

    def tail(self, target: Target, n: int) -> float:
        return math.inf if self.ridge else super().tail(target, n)


class ProjectedSolver(Solver):
    """Its weights are the coordinates in `Q.basis`."""

    def __init__(self, Q: Projection, ridge: float, backend: Backend) -> None:
        self._ridge, self._backend, self._size = ridge, backend, math.prod(Q.shape)
        basis = Q.basis
        # CUDA's sparse products are not relied on for a matrix with no rows.
        self._analysis = backend.sparse(basis.T.tocsr()) if Q.rank else None
        self._synthesis = backend.sparse(basis) if Q.rank else None

    def __call__(self, samples: Samples) -> Array:
        return self.weights_of(samples.free_fit(self._ridge))

    def weights_of(self, columns: Array) -> Array:
        if self._analysis is None:
            return self._backend.xp.zeros((0, columns.shape[1]))
        return self._analysis @ columns

    def columns_of(self, weights: Array) -> Array:
        if self._synthesis is None:
            return self._backend.xp.zeros((self._size, weights.shape[1]))
        return self._synthesis @ weights
