"""Soft symmetry."""

from __future__ import annotations

import math
from dataclasses import dataclass

from symtheory._core.backends import Backend
from symtheory._core.types import Array, Scalar
from symtheory.estimators.base import Estimator
from symtheory.estimators.projected import ProjectedSolver
from symtheory.estimators.samples import Samples
from symtheory.estimators.solver import FreeSolver, Solver
from symtheory.reps import Projection
from symtheory.theory import risks
from symtheory.theory.model import scale
from symtheory.theory.prediction import Prediction
from symtheory.theory.target import Target


@dataclass(frozen=True)
class Soft(Estimator):
    """Q(W) + t (W − Q(W)): the projected fit at t = 0, and the plain one at t = 1."""

    t: Scalar

    def __post_init__(self) -> None:
        t = scale(self.t, "t", may_be_zero=True)
        if not getattr(t, "free_symbols", None) and t > 1:
            raise ValueError(f"t is {t}; it must lie between 0 and 1.")
        object.__setattr__(self, "t", t)

    def solver(self, Q: Projection, backend: Backend) -> Solver:
        if Q.rank == math.prod(Q.shape) or self.t == 1:
            return FreeSolver(0.0)
        projected = ProjectedSolver(Q, 0.0, backend)
        return _Blend(projected, float(self.t)) if self.t else projected

    @property
    def needs_data(self) -> bool:
        return False

    def risk(self, target: Target, n: Scalar, few_samples: bool = False) -> Prediction:
        return risks.projected(target, n, few_samples, t=self.t)

    def tail(self, target: Target, n: int) -> float:
        return risks.plain_tail(target, n) if self.t else super().tail(target, n)

    def __str__(self) -> str:
        return f"soft, t = {self.t:g}" if isinstance(self.t, float) else f"soft, t = {self.t}"


@dataclass(frozen=True)
class _Blend(Solver):
    projected: ProjectedSolver
    t: float

    def __call__(self, samples: Samples) -> Array:
        symmetric = self.projected.columns_of(self.projected(samples))
        return self.t * samples.free_fit(0.0) + (1 - self.t) * symmetric
