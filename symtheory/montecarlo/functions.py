"""Trials of a fit that is no matrix, or of a target that is none. Their errors are measured at fresh inputs."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from symtheory._core.backends import Backend
from symtheory._core.types import Array, Floats
from symtheory.estimators.engines.engine import Engine, LinearEngine
from symtheory.estimators.engines.kernel import KernelEngine
from symtheory.kernels.stacked import StackedFits
from symtheory.least_squares.fit import predictor_of
from symtheory.least_squares.solver import Solver
from symtheory.least_squares.stacks import Samples
from symtheory.montecarlo.samplers import Sampler, direct_entries
from symtheory.montecarlo.scores import Fitting, Scores
from symtheory.reps import Projection
from symtheory.reps.functions import evaluate
from symtheory.theory.inputs import InputLaw, Scaled, scale_of, scaled
from symtheory.theory.known_model import Model

TEST_ROWS = 100
"""Each trial has so many of its own, so the error bars include their sampling."""

CHUNK_TRIALS = 10
"""Of fits that are made one data set at a time."""

_FEWEST_TRIALS, _MOST_TRIALS = 30, 2000
_WORK = 1.2e9  # in values of a kernel, which take up to half a minute of one core
_WORK_OF_A_CALL = 3e4


Predictions = Callable[[Samples, Array], Any]
"""From a stack of data sets and some rows for each, to the predictions of each of some fits."""


class WithTestRows(Sampler):
    """Draw n rows with noise, and then the test rows without."""

    def __init__(
        self, model: Model, n: int, law: InputLaw, test: Scaled, backend: Backend, entries: int
    ) -> None:
        self.entries = entries + direct_entries(model, n + TEST_ROWS)
        self._model, self._n, self._law, self._backend = model, n, law.on(backend), backend
        self._test_law = test.law.on(backend)
        self._test_scale = scale_of(test.sigma, test.covariance, backend)

    def __call__(self, rng: Any, trials: int) -> Samples:
        backend, d = self._backend, self._model.shape[0]
        X, Y = self._model.draw_stack(self._law, backend, rng, trials, self._n)
        rows = scaled(backend, self._test_law.draw(backend, rng, (trials, TEST_ROWS, d)), self._test_scale)
        truth = self._model.mean_on(backend)(rows.reshape(-1, d)).reshape(trials, TEST_ROWS, -1)
        return Samples(backend, *(backend.xp.concatenate(parts, axis=1) for parts in ([X, rows], [Y, truth])))


class FunctionScorer:
    """Fits each data set under each symmetry, and under none. A pair has one trial from each half of a batch.

    `entries` counts the numbers that a trial's fits hold. `is_quick` says that none is made one data set at a time.
    """

    def __init__(self, fits: Sequence[Fitting], n: int, backend: Backend) -> None:
        self.offsets = [Scores(0.0, 0.0, 0.0, 0.0)] * (len(fits) - 1)
        self._places = [0 if Q.acts_trivially else index for index, (Q, _) in enumerate(fits)]
        self._parts: list[tuple[list[int], Predictions]] = []
        alone, self.entries, self.is_quick, stacked = fits[0][1].entries(n), 0, True, {}
        for index in dict.fromkeys(self._places):
            Q, engine = fits[index]
            if isinstance(engine, KernelEngine) and (mixed := engine.stacked(Q, n)):
                stacked[index], kernel = mixed, engine.kernel
                self.entries += mixed.entries(n) // 3 + TEST_ROWS * Q.shape[1]
            elif isinstance(engine, LinearEngine):
                self._parts.append(([index], partial(_by_matrices, engine.solver(Q, backend))))
                self.entries += (Q.shape[0] + TEST_ROWS) * Q.shape[1]
            elif backend.is_host:
                self._parts.append(([index], partial(_one_by_one, Q, engine)))
                self.entries, self.is_quick = max(self.entries, alone), False
            else:
                raise ValueError(
                    f"under this symmetry and with n = {n:,}, the {engine.name} fit is made one data set at a time, "
                    "on the CPU; use backend 'cpu'."
                )
        if stacked:
            self._parts.append((list(stacked), StackedFits(kernel, list(stacked.values()), backend)))

    def __call__(self, samples: Samples) -> Scores[Array]:
        """Return the scores. The risks are followed by all their differences, whose errors tell what is tied."""
        xp, trials = samples.backend.xp, len(samples.X)
        pairs, rows, truth = trials // 2, samples.X[:, -TEST_ROWS:], samples.Y[:, -TEST_ROWS:]
        alone, paired = slice(trials - pairs), slice(trials - pairs, trials)
        first = self._predictions(samples, alone, rows[alone])
        # The second of a pair also predicts at the first's rows, where their distance shows the variance.
        second = self._predictions(samples, paired, xp.concatenate([rows[paired], rows[:pairs]], axis=1))
        errors = first - truth[alone], second[:, :, :TEST_ROWS] - truth[paired]
        risk = xp.concatenate(list(map(_mean_squares, errors)), axis=1)
        variance = _mean_squares(second[1:, :, TEST_ROWS:] - first[1:, :pairs]) / 2
        bias = (risk[1:, :pairs] + risk[1:, paired]) / 2 - variance
        differences = (risk[1:, None] - risk[1:]).reshape(-1, trials)
        return Scores(risk[0] - risk[1:], xp.concatenate([risk[1:], differences]), bias, variance)

    def _predictions(self, samples: Samples, trials: slice, rows: Array) -> Array:
        X, Y = samples.X[trials, :-TEST_ROWS], samples.Y[trials, :-TEST_ROWS]
        if not len(X):
            return samples.backend.xp.empty((len(self._places), *rows.shape[:2], Y.shape[2]))
        training, found = Samples(samples.backend, X, Y), {}
        training.rng = samples.rng
        for indices, predict in self._parts:
            values = predict(training, rows)
            found.update({index: values[place] for place, index in enumerate(indices)})
        return samples.backend.xp.stack([found[place] for place in self._places])


def _mean_squares(errors: Array) -> Array:
    return (errors * errors).sum(axis=(2, 3)) / TEST_ROWS


def _by_matrices(solver: Solver, samples: Samples, rows: Array) -> list[Array]:
    return [rows @ solver.columns_of(solver(samples)).T.reshape(len(rows), rows.shape[2], -1)]


def _one_by_one(Q: Projection, engine: Engine, samples: Samples, rows: Floats) -> list[Floats]:
    values = []
    for X, Y, own in zip(samples.X, samples.Y, rows, strict=True):
        fit = engine.fit(Q, X.copy(), Y.copy(), samples.rng)
        function = predictor_of(fit) or np.asarray(fit).__rmatmul__
        values.append(evaluate(function, own, Q.shape[1], f"the {engine.name} fit"))
    return [np.array(values)]


def affordable_fits(fits: Mapping[int, Sequence[Fitting]]) -> int:
    """Return the trials of up to half a minute. No clock is read, so that a seed means the same on every machine."""
    work = sum(_WORK_OF_A_CALL + engine.work(Q, n, TEST_ROWS) for n in fits for Q, engine in fits[n][1:])
    return int(float(f"{min(_MOST_TRIALS, max(_FEWEST_TRIALS, _WORK / work)):.1g}"))
