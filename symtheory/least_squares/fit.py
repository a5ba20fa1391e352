"""A fit: something that predicts."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from symtheory._core.checks import require_entries
from symtheory._core.types import Floats, Mask

_BATCH = 1 << 20  # entries of a map that are written out at a time


@dataclass(frozen=True)
class Fit:
    """The map X ↦ `function`(X) + `intercept`. Even a linear function need never be written out as a matrix."""

    function: Callable[[Floats], Floats]
    intercept: Floats
    freedom: Callable[[], float] | None = None
    """A function that counts the effective degrees of freedom of all the outputs, if they are known."""
    is_linear: bool = True

    def predict(self, X: Floats) -> Floats:
        return self.function(X) + self.intercept

    def replacing(self, outputs: Mask, other: Fit) -> Fit:
        """Return this fit with some of its outputs taken from another."""
        function = partial(_either, outputs, other.function, self.function)
        return replace(self, function=function, intercept=np.where(outputs, other.intercept, self.intercept))

    @property
    def degrees_of_freedom(self) -> float:
        """The trace of the squared hat matrix for each output, without the intercept."""
        return self.freedom() / len(self.intercept) if self.freedom else math.nan

    def matrix(self, d: int) -> Floats:
        """Return the d x k matrix of a linear function of d inputs."""
        k = len(self.intercept)
        require_entries(d * k, "writing out the fitted map", "use predict, which does not need it")
        theta, step = np.empty((d, k)), max(1, _BATCH // max(d, k))
        for start in range(0, d, step):
            theta[start : start + step] = self.function(np.eye(min(step, d - start), d, start))
        return theta


@dataclass(frozen=True, eq=False)
class LowRank:
    """X ↦ X @ `left` @ `right`."""

    left: Floats
    right: Floats

    def __call__(self, X: Floats) -> Floats:
        return X @ self.left @ self.right


@dataclass(frozen=True, eq=False)
class SumOfMaps:
    """The sum of two functions, each times its share."""

    first: Callable[[Floats], Floats]
    second: Callable[[Floats], Floats]
    shares: tuple[float, float] = (1, 1)

    def __call__(self, X: Floats) -> Floats:
        return self.shares[0] * self.first(X) + self.shares[1] * self.second(X)


def _either(
    outputs: Mask, chosen: Callable[[Floats], Floats], other: Callable[[Floats], Floats], X: Floats
) -> Floats:
    return np.where(outputs, chosen(X), other(X))


def predictor_of(fitted: Any) -> Callable[[Floats], Any] | None:
    """Return the function of rows that an estimator's `fit` gave, or None if it gave a matrix."""
    return getattr(fitted, "predict", fitted if callable(fitted) else None)
