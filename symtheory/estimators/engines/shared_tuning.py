"""The choice of a shared kernel's length, ridge and weight. One choice serves all orbits."""

import math
from functools import lru_cache

import numpy as np

from symtheory._core.backends.blas import one_blas_thread
from symtheory._core.types import Floats, Mask
from symtheory.estimators.engines.kernel_tuning import LENGTHS, SHORTEST_PRODUCT, descent
from symtheory.estimators.engines.shared import Task, free_means, tasks
from symtheory.estimators.engines.shared_kernel import LANDMARKS, SharedKernelEngine, rows_of, some
from symtheory.kernels.functions import USUAL, Kernel
from symtheory.kernels.orbits import orbits_of
from symtheory.least_squares.outliers import without_outliers
from symtheory.least_squares.problem import Problem
from symtheory.least_squares.ridge import Pieces

_WEIGHTS = 2, 0, 0.5, 1, 4, 8, 32  # the search starts from the first
# The search fits a sample of the orbits and their cells, with fewer landmarks if those are many. These sizes keep
# it to a few seconds.
_MOST_CELLS, _MOST_TASKS, _FEWEST_LANDMARKS = 20_000, 64, 256


@one_blas_thread()
def tuned_shared(
    problem: Problem, is_missing: Mask, kernel: Kernel | str, ridge: float | None
) -> tuple[Kernel, float, float]:
    """Return the kernel, ridge and weight that do best on the folds, which hold whole samples."""
    problem = problem.with_targets(np.where(is_missing, np.nan, problem.training.Y))
    data, orbits = problem.training, orbits_of(problem.constraint.whole)
    every = list(tasks(orbits, data.Y - free_means(problem)[1], without_outliers(data.X, data.weights)))
    varying = [task for task in every if np.ptp(task.Y, axis=0).any()]
    # Sets of outputs that are tuned apart, each with zeros for the others' targets, divide the time among them.
    share = sum(map(len, varying)) / max(1, sum(map(len, every)))
    judges = _sample(varying, math.ceil(share * _MOST_TASKS), share * _MOST_CELLS)
    cells, total = sum(map(len, judges)) or 1, sum(task.weights.sum() for task in judges) or 1
    most = min(LANDMARKS, round(_FEWEST_LANDMARKS * math.sqrt(share * _MOST_CELLS / cells)))
    pieces = Pieces.of(data.splits, len(data.X))
    splits = [(pieces.within(kept), pieces.within(held)) for kept, held in data.splits]

    @lru_cache(maxsize=1)
    def by_piece(kernel: Kernel, weight: float) -> list[tuple[list[Floats], list[Floats]]]:
        """Return each task's rows in the pieces that the folds consist of, and their sums of products."""
        engine, found = SharedKernelEngine(kernel, 0, weight, most), []
        gram = engine.gram(problem)
        for task in judges:
            rows, labels = rows_of(engine.landmarks_of(gram, task), task), pieces.labels[task.samples]
            parts = [rows[labels == piece] for piece in range(len(pieces.rows))]
            found.append((parts, [part.T @ part for part in parts]))
        return found

    def error(kernel: Kernel, ridge: float, weight: float, _: int) -> float:
        """Return the error on all the folds, which share their sums and so count as one."""
        engine, squares = SharedKernelEngine(kernel, ridge, weight, most), 0.0
        for task, (parts, moments) in zip(judges, by_piece(kernel, weight), strict=True):
            k = task.Y.shape[1]
            for kept, held in splits:
                if any(len(parts[piece]) for piece in kept):
                    summed = sum(moments[piece] for piece in kept)
                    fit = engine.ridge_fit(summed, parts[0].shape[1] - k - 1, data.has_intercept)
                    squares += sum(
                        ((parts[piece] @ np.vstack([fit, -np.eye(k)])) ** 2).sum() for piece in held
                    )
        return squares

    usual = USUAL[kernel] if isinstance(kernel, str) else kernel
    shortest = LENGTHS.start if usual.is_stationary else SHORTEST_PRODUCT
    return descent(
        error,
        1 if splits and judges else 0,
        usual,
        range(shortest, LENGTHS.stop) if isinstance(kernel, str) else range(1),
        lambda own: total * float(own.diagonal(np.ones((1, 1)))[0]),
        ridge,
        _WEIGHTS if orbits.has_own_inputs else (0,),
        cells,
    )


def _sample(every: list[Task], most_tasks: int, most_cells: float) -> list[Task]:
    """Draw some of the tasks, each with a chance that goes by its size, and keep a share of their cells."""
    keys = np.random.default_rng(0).exponential(size=len(every)) / list(map(len, every))
    drawn = [every[index] for index in keys.argsort()[:most_tasks]]
    drawn = drawn[: np.cumsum(list(map(len, drawn))).searchsorted(most_cells) + 1]
    cells = sum(map(len, drawn))
    return [task[some(len(task), math.ceil(len(task) * most_cells / cells))] for task in drawn]
