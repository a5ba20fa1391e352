"""The engine of a fit that a user has written."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from symtheory._core.backends import Backend
from symtheory._core.types import Floats
from symtheory.estimators.engines.engine import Engine
from symtheory.least_squares.fit import predictor_of
from symtheory.least_squares.solver import Solver
from symtheory.reps import Projection

if TYPE_CHECKING:
    from symtheory.estimators.estimator import Estimator

UNKNOWN_WORK = 4e6  # a guess of a tenth of a second, since the fit may train a network


@dataclass(frozen=True)
class Custom(Engine):
    """Calls an estimator's `fit`, and its `solver` if it has one for that fit."""

    estimator: Estimator
    has_solver: bool = False
    parent: Engine | None = None
    """That of the built-in estimator which it subclasses. It is asked only how large a fit is."""

    @property
    def name(self) -> str:
        return self.estimator.name

    def fit(self, Q: Projection, X: Floats, Y: Floats, rng: np.random.Generator | None = None) -> Any:
        options = {"rng": rng} if _takes_rng(type(self.estimator).fit) else {}
        return self.estimator.fit(Q, X, Y, **options)

    def solver(self, Q: Projection, backend: Backend) -> Solver:
        return self.estimator.solver(Q, backend) if self.has_solver else super().solver(Q, backend)

    @property
    def is_linear(self) -> bool:
        return self.parent is None or self.parent.is_linear

    def gives_matrices(
        self, projections: Iterable[Projection], draw: Callable[[], tuple[Floats, Floats]]
    ) -> bool:
        fits = (self.fit(Q, *draw(), np.random.default_rng(0)) for Q in projections)
        return self.has_solver or not any(map(predictor_of, fits))

    def entries(self, n: int) -> int:
        return self.parent.entries(n) if self.parent else 0

    def work(self, Q: Projection, n: int, test_rows: int, copies: int = 1) -> float:
        return self.parent.work(Q, n, test_rows, copies) if self.parent else UNKNOWN_WORK


@lru_cache(maxsize=64)
def _takes_rng(fit: Callable[..., Any]) -> bool:
    return "rng" in inspect.signature(fit).parameters
