"""Ridge regression in isotypic blocks, with the penalty chosen on folds of contiguous rows.

Neighbouring rows of a time series are nearly equal, so leaving out single rows would favour too little.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from symtheory._core.types import Floats, Ints, Mask

_FOLDS = 5
_PENALTIES = np.geomspace(1e-12, 1e2, 85)  # relative to the sum of squares of the inputs


@dataclass(frozen=True)
class Problem:
    """c regressions: `inputs` is (c, n, D, p) and `targets` (c, n, D, q), for n samples of D equations.

    Those that `have_intercept` have D = 1. A singular value below `rounding` counts as 0: it is what
    centring or the change of basis leaves of inputs that do not vary.
    """

    inputs: Floats
    targets: Floats
    have_intercept: Mask
    rounding: float

    def equations(self, rows: Ints | slice, centred_on: Ints | slice) -> tuple[Floats, Floats]:
        def part(data: Floats) -> Floats:
            chosen = data[:, rows]
            if self.have_intercept.any():
                chosen = (
                    chosen
                    - data[:, centred_on].mean(axis=1, keepdims=True)
                    * self.have_intercept[:, None, None, None]
                )
            return chosen.reshape(len(data), -1, data.shape[3])

        return part(self.inputs), part(self.targets)

    def solve(self, ridge: float) -> Floats:
        """The weights (c, p, q); without a ridge, those of least norm."""
        A, B = self.equations(slice(None), slice(None))
        if ridge:
            return Path(A, B, self.rounding).weights(ridge)
        left, values, right = np.linalg.svd(A, full_matrices=False)
        return np.asarray(
            right.mT @ (left.mT @ B / np.where(values > self.rounding, values, np.inf)[:, :, None])
        )


class Path:
    """The ridge solutions for every penalty, from one eigendecomposition."""

    def __init__(self, A: Floats, B: Floats, rounding: float) -> None:
        self.values, self.vectors = np.linalg.eigh(A.mT @ A)
        # Along a direction that the data lack there is only rounding, which a tiny ridge would blow up.
        is_real = self.values > np.maximum(1e-14 * self.values[:, -1:], rounding**2)
        self.values = np.maximum(self.values, 0)
        self.pulls = self.vectors.mT @ (A.mT @ B) * is_real[:, :, None]

    def weights(self, ridge: float) -> Floats:
        return np.asarray(self.vectors @ (self.pulls / (self.values + ridge)[:, :, None]))

    def errors(self, A: Floats, B: Floats, ridges: Floats) -> Floats:
        """The squared error on other data for each penalty, which is a quadratic form in the shrinkages."""
        Z, shrinkages = A @ self.vectors, 1 / (self.values[:, None] + ridges[:, None])
        quadratic, linear = (Z.mT @ Z) * (self.pulls @ self.pulls.mT), (Z * (B @ self.pulls.mT)).sum(axis=1)
        return np.asarray(
            ((shrinkages @ quadratic - 2 * linear[:, None]) * shrinkages).sum(axis=(0, 2)) + (B**2).sum()
        )


@dataclass(frozen=True)
class Search:
    """Cross-validation of one penalty for all the problems."""

    problems: Sequence[Problem]

    @cached_property
    def folds(self) -> list[tuple[Ints, Ints]]:
        rows = np.arange(self.problems[0].inputs.shape[1])
        return [
            (np.setdiff1d(rows, held), held)
            for held in np.array_split(rows, min(_FOLDS, len(rows)))
            if len(held) < len(rows)
        ]

    @cached_property
    def paths(self) -> list[list[Path]]:
        return [
            [Path(*problem.equations(kept, kept), problem.rounding) for problem in self.problems]
            for kept, _ in self.folds
        ]

    @cached_property
    def ridges(self) -> Floats:
        scale = sum((problem.equations(slice(None), slice(None))[0] ** 2).sum() for problem in self.problems)
        return np.asarray(_PENALTIES * (scale or 1.0))

    def best(self) -> float:
        """The largest penalty that is about as good as the best one.

        With fewer samples than weights the error hardly changes as the penalty goes to 0, but the few
        extra samples of the final fit can put it on the peak at n = d.
        """
        errors = np.zeros(len(self.ridges))
        for (kept, held), paths in zip(self.folds, self.paths, strict=True):
            for problem, path in zip(self.problems, paths, strict=True):
                errors += path.errors(*problem.equations(held, kept), self.ridges)
        return float(
            self.ridges[np.flatnonzero(errors <= errors.min() + self._margin * abs(errors.min()))[-1]]
        )

    @property
    def _margin(self) -> float:
        return 0.3 / int(self.problems[0].inputs.shape[1])

    def lowered(self, error: Callable[[Floats, Ints, Ints], float]) -> float:
        """For a fit that is projected afterwards, and so needs less: go down from `best` while that helps.

        `error` takes the first problem's weights, and the kept and the held rows.
        """

        def total(ridge: float) -> float:
            pairs = zip(self.folds, self.paths, strict=True)
            return sum(error(paths[0].weights(ridge)[0], kept, held) for (kept, held), paths in pairs)

        ridge = self.best()
        least = total(ridge)
        while ridge / 4 >= self.ridges[0] and (lower := total(ridge / 4)) * (1 + self._margin) < least:
            ridge, least = ridge / 4, lower
        return ridge
