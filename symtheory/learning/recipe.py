"""An estimator as the user asked for it: a name whose penalties come from the data, or an object."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from symtheory._core.checks import one_of
from symtheory._core.types import Seed
from symtheory.estimators import Estimator, Projected, Relaxed, Soft, Tied
from symtheory.estimators.estimator import estimator_class, is_tunable
from symtheory.estimators.kernel_tuning import tuned_with_kernel
from symtheory.estimators.penalties import as_penalty
from symtheory.kernels.expansion import require_gram
from symtheory.kernels.functions import USUAL, Kernel, as_kernel
from symtheory.least_squares.completion import MissingCells
from symtheory.least_squares.constraint import Constraint
from symtheory.least_squares.problem import Problem


@dataclass(frozen=True)
class Recipe:
    """An estimator with its ridge, which is None if the data are to choose it. A random one draws from `rng`."""

    estimator: Estimator | str
    ridge: float | None = None
    rng: np.random.Generator | None = None
    kernel: Kernel | str | None = None

    @staticmethod
    def of(estimator: Any, ridge: Any = "auto", rng: Seed = 0, kernel: Any = None) -> Recipe:
        if isinstance(ridge, str):
            one_of(ridge, "ridge", ["auto"])
        fixed = None if isinstance(ridge, str) else as_penalty(ridge)
        if isinstance(estimator, str):
            if not hasattr(estimator_class(estimator), "_of_share") and kernel is not None:
                raise ValueError(
                    f"only tied, projected, relaxed and soft take kernel= by name; pass an object for {estimator!r}."
                )
        elif not isinstance(estimator, Estimator):
            raise TypeError(
                f"estimator is {estimator!r}; pass a name such as 'tied', or an object such as Tied(1)."
            )
        elif fixed is not None:
            raise ValueError(
                f"{estimator!r} is used as given, so ridge={ridge} cannot apply; put the ridge in the estimator, "
                f"or pass its name, {estimator.name!r}."
            )
        elif kernel is not None:
            by_name = f", or pass its name, {estimator.name!r}" if hasattr(estimator, "_of_share") else ""
            raise ValueError(
                f"{estimator!r} is used as given, so kernel={kernel!r} cannot apply; "
                f"put a kernel in the estimator{by_name}."
            )
        return Recipe(estimator, fixed, np.random.default_rng(rng), as_kernel(kernel, may_be_name=True))

    @property
    def any_kernel(self) -> Kernel | str | None:
        """The kernel or its name, wherever it was given."""
        return getattr(self.estimator, "kernel", self.kernel)

    @property
    def is_automatic(self) -> bool:
        """Whether the user gave no number, which would be in the data's own units."""
        return isinstance(self.estimator, str) and self.ridge is None and not isinstance(self.kernel, Kernel)

    @property
    def _kind(self) -> Estimator | type[Estimator]:
        """The estimator or, for a name, its class."""
        return estimator_class(self.estimator) if isinstance(self.estimator, str) else self.estimator

    @property
    def is_equivariant(self) -> bool:
        return self._kind.is_equivariant

    @property
    def is_least_squares(self) -> bool:
        """Whether it is one of the package's four linear fits."""
        kind = estimator_class(self.estimator) if isinstance(self.estimator, str) else type(self.estimator)
        return kind in (Tied, Projected, Soft, Relaxed) and not self.any_kernel

    @property
    def uses_folds(self) -> bool:
        """Whether the data choose the ridge, a kernel's length, or how far the fit may stray from the symmetry."""
        if not isinstance(self.estimator, str) or not is_tunable(estimator_class(self.estimator)):
            return False
        return self.ridge is None or not self.is_equivariant or isinstance(self.kernel, str)

    def require_fit(self, constraint: Constraint, n: int) -> None:
        """Refuse a symmetry or a number of rows that the kernel cannot take, before any work is done."""
        if (kernel := self.any_kernel) and hasattr(self._kind, "_of_share"):
            needs_blocks = self.uses_folds or self._kind.name in ("tied", "relaxed")
            require_gram(
                USUAL[kernel] if isinstance(kernel, str) else kernel, constraint.whole, n, needs_blocks
            )

    def chosen(self, problem: Problem, missing: MissingCells | None) -> Estimator:
        if isinstance(self.estimator, str) and self.kernel is not None:
            is_missing = missing.is_missing if missing else np.zeros(problem.training.Y.shape, dtype=bool)
            return tuned_with_kernel(
                estimator_class(self.estimator), problem, is_missing, self.kernel, self.ridge
            )
        if isinstance(self.estimator, str):
            return estimator_class(self.estimator).tuned(problem, self.ridge)
        return self.estimator

    def __str__(self) -> str:
        return str(self.estimator)
