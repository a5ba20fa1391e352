"""The shared fit with a kernel: ridge regression on the features of each orbit's landmarks."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from symtheory._core.backends.blas import one_blas_thread
from symtheory._core.caching import cached_on_owner
from symtheory._core.types import Floats, Ints
from symtheory.estimators.engines.shared import SharedEngine, Task, free_means, tasks
from symtheory.kernels.expansion import Expansion
from symtheory.kernels.functions import RBF, Kernel
from symtheory.kernels.gram import Regression, block_inverse
from symtheory.kernels.orbits import orbits_of
from symtheory.kernels.shared import BATCH, Landmarks, SharedGram
from symtheory.least_squares.constraint import invariant_part
from symtheory.least_squares.fit import Fit
from symtheory.least_squares.outliers import without_outliers
from symtheory.least_squares.problem import Problem
from symtheory.reps import Projection

LANDMARKS = 800

_CANDIDATES = 8  # for each landmark
_WORK_OF_AN_ORBIT = 3e4


@dataclass(frozen=True)
class SharedKernelEngine(SharedEngine):
    kernel: Kernel
    ridge: float
    weight: float
    landmarks: int

    @one_blas_thread()  # it alternates between NumPy's BLAS and SciPy's, whose threads would wait for each other
    def solve(self, problem: Problem, rng: np.random.Generator | None = None) -> Fit:
        data, gram, intercept = problem.training, self.gram(problem), free_means(problem)[1]
        coefficients = np.zeros(data.Y.shape)
        for task in tasks(orbits_of(gram.Q), data.Y - intercept, data.weights):
            if not task.Y.any():
                continue
            landmarks = self.landmarks_of(gram, task)
            tables = (rows_of(landmarks, task[start : start + BATCH]) for start in range(0, len(task), BATCH))
            fit = self.ridge_fit(sum(rows.T @ rows for rows in tables), len(landmarks.U), data.has_intercept)
            samples, places = np.divmod(landmarks.numbers, len(task.columns))
            coefficients[samples[:, None], task.columns[places]] = landmarks.coefficients(fit[:-1])
            intercept[task.columns] += fit[-1]
        origin = _standard(problem.parent or problem)[0]
        return Fit(Expansion(replace(gram), coefficients, 0, origin), intercept, is_linear=False)

    def gram(self, problem: Problem) -> SharedGram:
        """Return the kernel on descriptions whose mean squared norm is 1."""
        _, gram, (whole, own) = _standard(problem.parent or problem)
        angle = math.atan(self.weight) * orbits_of(gram.Q).has_own_inputs
        return gram.using(self.kernel, (math.cos(angle) / whole, math.sin(angle) / own))

    def landmarks_of(self, gram: SharedGram, task: Task) -> Landmarks:
        return Landmarks.among(
            gram, task.orbit, task.numbers[some(len(task), _CANDIDATES * self.landmarks)], self.landmarks
        )

    def ridge_fit(self, moments: Any, p: int, has_intercept: bool) -> Floats:
        """Return the weights of p features and then the intercept, from the sum of products of `rows_of`."""
        means = moments[p] / moments[p, p] * has_intercept
        centred = moments[:p] - np.outer(moments[:p, p], means)
        regression = Regression(np.arange(p), np.ones(p), self.ridge, 0, "none")
        trace = moments.diagonal()[:p].sum()
        solve = block_inverse(centred[:, None, :p, None].copy(), regression, trace, is_centred=False)
        weights = solve(centred[:, p + 1 :])
        return np.vstack([weights, means[p + 1 :] - means[:p] @ weights])

    def work(self, Q: Projection, n: int, test_rows: int, copies: int = 1) -> float:
        cells = np.array([n * len(orbit.nodes) for orbit in orbits_of(Q).each])
        landmarks = np.minimum(cells, self.landmarks)
        values = cells * landmarks * (1 + 1.5 * test_rows / n + landmarks / 300)
        return float((_WORK_OF_AN_ORBIT + values / 2).sum())


def rows_of(landmarks: Landmarks, task: Task) -> Floats:
    """Return each cell's features, a 1 and its targets, times the root of its weight."""
    features = landmarks.features(landmarks.gram.cells(task.orbit, task.numbers))
    rows = np.hstack([features, np.ones((len(task), 1)), task.Y])
    rows *= np.sqrt(task.weights)[:, None]
    return rows


def some(count: int, most: int) -> Ints:
    """Return at most so many of the numbers below `count`, in order, and the same ones in every run."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


@cached_on_owner
def _standard(problem: Problem) -> tuple[Floats, SharedGram, tuple[float, float]]:
    """Return the inputs' origin, the rows measured from it, and the typical sizes of a description's two parts."""
    data, constraint = problem.training, problem.constraint
    weights, orbits = without_outliers(data.X, data.weights), orbits_of(constraint.whole)
    mean = weights @ data.X / weights.sum() * data.has_intercept
    origin = mean if constraint.intercept == "free" else invariant_part(constraint.Q.phi, mean)
    gram, whole = SharedGram(RBF(1), constraint.whole, data.X - origin, (1, 0)), 0.0
    for orbit in orbits.each:
        by_cell = weights.repeat(len(orbit.nodes))
        numbers = np.flatnonzero(by_cell)
        numbers = numbers[some(len(numbers), BATCH)]
        whole += len(orbit.nodes) * float(
            np.average(gram.cells(orbit, numbers).squares, weights=by_cell[numbers])
        )
    own, nodes = weights @ (gram.X**2).sum(axis=1) / weights.sum(), data.Y.shape[1] // orbits.channels[1]
    return origin, gram, (math.sqrt(whole / nodes) or 1.0, math.sqrt(own / nodes) or 1.0)
