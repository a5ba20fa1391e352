"""An estimator as the user asked for it: a name whose penalties come from the data, or an object."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from symtheory._core.checks import one_of
from symtheory._core.types import Seed
from symtheory.estimators import Estimator
from symtheory.estimators.estimator import estimator_class, is_tunable
from symtheory.estimators.penalties import as_penalty
from symtheory.least_squares.problem import Problem


@dataclass(frozen=True)
class Recipe:
    """An estimator with its ridge, which is None if the data are to choose it. A random one draws from `rng`."""

    estimator: Estimator | str
    ridge: float | None = None
    rng: np.random.Generator | None = None

    @staticmethod
    def of(estimator: Any, ridge: Any = "auto", rng: Seed = 0) -> Recipe:
        if isinstance(ridge, str):
            one_of(ridge, "ridge", ["auto"])
        fixed = None if isinstance(ridge, str) else as_penalty(ridge)
        if isinstance(estimator, str):
            estimator_class(estimator)
        elif not isinstance(estimator, Estimator):
            raise TypeError(
                f"estimator is {estimator!r}; pass a name such as 'tied', or an object such as Tied(1)."
            )
        elif fixed is not None:
            raise ValueError(
                f"{estimator!r} is used as given, so ridge={ridge} cannot apply; put the ridge in the estimator, "
                f"or pass its name, {estimator.name!r}."
            )
        return Recipe(estimator, fixed, np.random.default_rng(rng))

    @property
    def is_automatic(self) -> bool:
        """Whether the user gave no number, which would be in the data's own units."""
        return isinstance(self.estimator, str) and self.ridge is None

    @property
    def is_equivariant(self) -> bool:
        kind = estimator_class(self.estimator) if isinstance(self.estimator, str) else self.estimator
        return kind.is_equivariant

    @property
    def uses_folds(self) -> bool:
        """Whether the data choose the ridge, or how far the fit may stray from the symmetry."""
        if not isinstance(self.estimator, str) or not is_tunable(estimator_class(self.estimator)):
            return False
        return self.ridge is None or not self.is_equivariant

    def chosen(self, problem: Problem) -> Estimator:
        if isinstance(self.estimator, str):
            return estimator_class(self.estimator).tuned(problem, self.ridge)
        return self.estimator

    def __str__(self) -> str:
        return str(self.estimator)
