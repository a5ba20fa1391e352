"""An estimator as the user asked for it: a name whose penalties come from the data, or an object."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from symtheory._core.checks import one_of
from symtheory._core.types import Seed
from symtheory.estimators.built_in import (
    Augmented,
    Averaged,
    Projected,
    Relaxed,
    Shared,
    Soft,
    Tied,
    as_penalty,
    engine_for,
    with_kernel,
)
from symtheory.estimators.engines.kernel_tuning import tuned_kernel
from symtheory.estimators.engines.shared_tuning import tuned_shared
from symtheory.estimators.estimator import Estimator, changes_the_fit, estimator_class, own_methods
from symtheory.kernels.expansion import require_gram
from symtheory.kernels.functions import USUAL, Kernel
from symtheory.kernels.orbits import orbits_of
from symtheory.kernels.wrapped import as_kernel
from symtheory.least_squares.completion import MissingCells
from symtheory.least_squares.constraint import Constraint
from symtheory.least_squares.problem import Problem

_LEAST_SQUARES = Tied, Projected, Soft, Relaxed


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
            if issubclass(estimator_class(estimator), Shared):
                kernel = "matern" if kernel is None else kernel
            elif not issubclass(estimator_class(estimator), _LEAST_SQUARES) and kernel is not None:
                raise ValueError(
                    f"only tied, projected, relaxed, soft and shared take kernel= by name; "
                    f"pass an object for {estimator!r}."
                )
        elif not isinstance(estimator, Estimator):
            example = f"Shared({estimator!r})" if hasattr(estimator, "predict") else "Tied(1)"
            raise TypeError(
                f"estimator is {estimator!r}; pass a name such as 'tied', or an object such as {example}."
            )
        elif fixed is not None:
            raise ValueError(
                f"{estimator!r} is used as given, so ridge={ridge} cannot apply; put the ridge in the estimator, "
                f"or pass its name, {estimator.name!r}."
            )
        elif kernel is not None:
            by_name = (
                f", or pass its name, {estimator.name!r}" if isinstance(estimator, _LEAST_SQUARES) else ""
            )
            raise ValueError(
                f"{estimator!r} is used as given, so kernel={kernel!r} cannot apply; "
                f"put a kernel in the estimator{by_name}."
            )
        return Recipe(estimator, fixed, np.random.default_rng(rng), as_kernel(kernel, may_be_tuned=True))

    @property
    def _class(self) -> type[Estimator]:
        return estimator_class(self.estimator) if isinstance(self.estimator, str) else type(self.estimator)

    @property
    def _kernel(self) -> Kernel | str | None:
        """The kernel or its name, wherever it was given."""
        is_built_in = isinstance(
            self.estimator, Tied | Projected | Soft | Relaxed | Averaged | Augmented | Shared
        )
        return vars(self.estimator)["kernel"] if is_built_in else self.kernel

    @property
    def is_linear(self) -> bool:
        """False if it is known beforehand that the fit is no matrix."""
        return self._kernel is None and not issubclass(self._class, Shared)

    @property
    def is_automatic(self) -> bool:
        """Whether the user gave no number, which would be in the data's own units."""
        return isinstance(self.estimator, str) and self.ridge is None and not isinstance(self.kernel, Kernel)

    @property
    def is_equivariant(self) -> bool:
        return (self._class if isinstance(self.estimator, str) else self.estimator).is_equivariant

    @property
    def is_least_squares(self) -> bool:
        """Whether it is one of the package's four linear fits."""
        return issubclass(self._class, _LEAST_SQUARES) and not changes_the_fit(self._class) and self.is_linear

    @property
    def is_tied(self) -> bool:
        return issubclass(self._class, Tied) and not changes_the_fit(self._class)

    @property
    def tied(self) -> Recipe:
        """The tied fit with the same ridge and kernel, as far as they were given."""
        return Recipe("tied", self.ridge, kernel=self._kernel)

    @property
    def uses_folds(self) -> bool:
        """Whether the data choose the ridge, a kernel's length, or how far the fit may stray from the symmetry."""
        if isinstance(self.estimator, str) and issubclass(self._class, Shared):
            return True
        is_tunable = any("tuned" in vars(each) for each in self._class.__mro__ if each is not Estimator)
        if not (isinstance(self.estimator, str) and is_tunable):
            return False
        return self.ridge is None or not self.is_equivariant or isinstance(self.kernel, str)

    def require_fit(self, constraint: Constraint, n: int) -> None:
        """Refuse a symmetry or a number of rows that the kernel cannot take, before any work is done."""
        if issubclass(self._class, Shared):
            orbits_of(constraint.whole)
        elif (kernel := self._kernel) and issubclass(self._class, _LEAST_SQUARES):
            needs_blocks = self.uses_folds or issubclass(self._class, Tied | Relaxed)
            require_gram(
                USUAL[kernel] if isinstance(kernel, str) else kernel, constraint.whole, n, needs_blocks
            )

    def chosen(self, problem: Problem, missing: MissingCells | None) -> Estimator:
        """Return the estimator, with whatever was not given chosen on the problem's folds."""
        if not isinstance(self.estimator, str):
            return self.estimator
        cls, data = self._class, problem.training
        is_missing = missing.is_missing if missing else np.broadcast_to(False, data.Y.shape)
        if self.kernel is not None and issubclass(cls, Shared):
            return with_kernel(cls, *tuned_shared(problem, is_missing, self.kernel, self.ridge))
        if self.kernel is not None:
            found = tuned_kernel(
                lambda *parameters: engine_for(with_kernel(cls, *parameters)),
                not cls.is_equivariant,
                problem,
                is_missing,
                self.kernel,
                self.ridge,
            )
            return with_kernel(cls, *found)
        if not (self.uses_folds and data.splits and changes_the_fit(cls)) or "tuned" in own_methods(cls):
            return cls.tuned(problem, self.ridge)
        # The `tuned` that it inherits would judge its parent's fit.
        path = cls.path(problem)
        if self.ridge is not None:
            path = [replace(each, ridge=self.ridge) for each in path]  # type: ignore[type-var]

        def error(estimator: Estimator) -> float:
            engine = engine_for(estimator)
            return sum(engine.held_out_error(problem, is_missing, data.weights, each) for each in data.splits)

        return min(path, key=error)

    def path(self, problem: Problem) -> list[Estimator]:
        return self._class.path(problem)

    def __str__(self) -> str:
        return str(self.estimator)
