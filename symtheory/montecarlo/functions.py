"""Trials of a fit that is no matrix, or of a target that is none. Their errors are measured at fresh inputs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from symtheory._core.backends import Backend
from symtheory._core.types import Floats
from symtheory.estimators.engines.engine import Engine
from symtheory.least_squares.fit import predictor_of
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

_FEWEST_TRIALS, _MOST_TRIALS = 30, 2000
_WORK = 1.2e9  # in values of a kernel, which take about half a minute of one core
_WORK_OF_A_CALL = 3e4


class WithTestRows(Sampler):
    """Draw n rows with noise, and then the test rows without."""

    def __init__(
        self, model: Model, n: int, law: InputLaw, test: Scaled, backend: Backend, engine: Engine
    ) -> None:
        self.entries = engine.entries(n) + direct_entries(model, n + TEST_ROWS)
        self._model, self._n, self._law, self._backend = model, n, law, backend
        self._test_law, self._test_scale = test.law, scale_of(test.sigma, test.covariance, backend)

    def __call__(self, rng: Any, trials: int) -> Samples:
        backend, d = self._backend, self._model.shape[0]
        X, Y = self._model.draw_stack(self._law, backend, rng, trials, self._n)
        rows = scaled(backend, self._test_law.draw(backend, rng, (trials, TEST_ROWS, d)), self._test_scale)
        truth = self._model.mean(rows.reshape(-1, d)).reshape(trials, TEST_ROWS, -1)
        return Samples(backend, np.hstack([X, rows]), np.hstack([Y, truth]))


class FunctionScorer:
    """Fits each data set under each symmetry, and under none. Two trials make a pair."""

    def __init__(self, fits: Sequence[Fitting]) -> None:
        self._fits = fits
        self.offsets = [Scores(0.0, 0.0, 0.0, 0.0)] * (len(fits) - 1)

    def __call__(self, samples: Samples) -> Scores[Floats]:
        """Return the scores. The risks are followed by all their differences, whose errors tell what is tied."""
        baseline = _scores(*self._fits[0], samples)
        found = [
            baseline if Q.acts_trivially else _scores(Q, engine, samples) for Q, engine in self._fits[1:]
        ]
        risk, variance = map(np.array, zip(*found, strict=True))
        pairs, differences = 2 * variance.shape[1], (risk[:, None] - risk).reshape(-1, risk.shape[1])
        bias = (risk[:, :pairs:2] + risk[:, 1:pairs:2]) / 2 - variance
        return Scores(baseline[0] - risk, np.vstack([risk, differences]), bias, variance)


def _scores(Q: Projection, engine: Engine, samples: Samples) -> tuple[list[float], list[float]]:
    """Return each trial's risk, and half the squared distance of each pair's fits at the first's test rows."""
    risks, variances, before = [], [], None
    for X, Y in zip(samples.X, samples.Y, strict=True):
        fit = engine.fit(Q, X[:-TEST_ROWS].copy(), Y[:-TEST_ROWS].copy(), samples.rng)
        rows = X[-TEST_ROWS:] if before is None else np.vstack([X[-TEST_ROWS:], before[0]])
        values = evaluate(
            predictor_of(fit) or np.asarray(fit).__rmatmul__, rows, Q.shape[1], f"the {engine.name} fit"
        )
        risks.append(((values[:TEST_ROWS] - Y[-TEST_ROWS:]) ** 2).sum() / TEST_ROWS)
        if before is not None:
            variances.append(((values[TEST_ROWS:] - before[1]) ** 2).sum() / (2 * TEST_ROWS))
        before = (X[-TEST_ROWS:], values) if before is None else None
    return risks, variances


def affordable_fits(fits: Mapping[int, Sequence[Fitting]]) -> int:
    """Return the trials of about half a minute. No clock is read, so that a seed means the same on every machine."""
    work = sum(_WORK_OF_A_CALL + engine.work(Q, n, TEST_ROWS) for n in fits for Q, engine in fits[n][1:])
    return int(float(f"{min(_MOST_TRIALS, max(_FEWEST_TRIALS, _WORK / work)):.1g}"))
