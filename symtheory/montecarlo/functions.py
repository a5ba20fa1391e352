"""Trials of a fit that is no matrix, or of a target that is none. Their errors are measured at fresh inputs."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from symtheory._core.backends import Backend
from symtheory._core.checks import whole_number
from symtheory._core.types import Floats
from symtheory.estimators import Estimator
from symtheory.estimators.estimator import call_fit
from symtheory.kernels.expansion import require_pair
from symtheory.kernels.gram import require_rows
from symtheory.least_squares.fit import predictor_of
from symtheory.least_squares.stacks import Samples
from symtheory.montecarlo.inputs import InputLaw
from symtheory.montecarlo.samplers import Sampler, direct_entries, scale_of, scaled
from symtheory.montecarlo.scores import Scores
from symtheory.reps import Projection, no_symmetry
from symtheory.theory.known_model import Model
from symtheory.theory.model import LinearModel

TEST_ROWS = 100
"""Each trial has so many of its own, so the error bars include their sampling."""

CHUNK_TRIALS = 10

_FEWEST_TRIALS, _MOST_TRIALS = 30, 2000
_WORK = 1.2e9  # in values of a kernel, which take about half a minute of one core
_WORK_OF_A_CALL = 3e4


def needs_test_rows(model: Model, estimator: Estimator) -> bool:
    return not isinstance(model, LinearModel) or getattr(estimator, "kernel", None) is not None


class WithTestRows(Sampler):
    """Draw n rows with noise, and then the test rows without."""

    def __init__(self, model: Any, n: int, law: InputLaw, backend: Backend, estimator: Estimator) -> None:
        squares = 1 if getattr(estimator, "kernel", None) else 0
        require_rows(n, squares)
        self.entries = direct_entries(model, n + TEST_ROWS) + squares * n**2
        self._model, self._n, self._law, self._backend = model, n, law, backend
        law._second_moment(model.shape[0])  # this refuses a law that does not suit the model
        self._input_scale, self._noise_scale = 1.0, model.sigma_noise
        if isinstance(model, LinearModel):
            self._input_scale = scale_of(model.sigma_x, model.input_covariance, backend)
            self._noise_scale = scale_of(model.sigma_noise, model.noise_covariance, backend)

    def __call__(self, rng: Any, trials: int) -> Samples:
        model, (d, k) = self._model, self._model.shape
        X = self._law._draw(self._backend, rng, (trials, self._n + TEST_ROWS, d))
        X = scaled(self._backend, X, self._input_scale)
        noise = scaled(self._backend, rng.standard_normal((trials, self._n, k)), self._noise_scale)
        rows = X.reshape(-1, d)
        values = rows @ model._dense_theta if isinstance(model, LinearModel) else model(rows)
        Y = values.reshape(trials, -1, k)
        Y[:, : self._n] += noise
        return Samples(self._backend, X, Y)


class FunctionScorer:
    """Fits each data set under each symmetry, and under none. Two trials make a pair."""

    def __init__(self, projections: Sequence[Projection], estimator: Estimator) -> None:
        self._estimator = estimator
        self._projections = [
            no_symmetry(*projections[0].shape),
            *(None if Q._acts_trivially else Q for Q in projections),
        ]
        self.offsets = [Scores(0.0, 0.0, 0.0, 0.0)] * len(projections)

    def __call__(self, samples: Samples) -> Scores[Floats]:
        found = [self._scores(Q, samples) for Q in self._projections[:1]]
        found += [found[0] if Q is None else self._scores(Q, samples) for Q in self._projections[1:]]
        risk, variance = (np.array(each[1:]) for each in zip(*found, strict=True))
        pairs = 2 * variance.shape[1]
        return Scores(
            found[0][0] - risk, risk, (risk[:, :pairs:2] + risk[:, 1:pairs:2]) / 2 - variance, variance
        )

    def _scores(self, Q: Any, samples: Samples) -> tuple[list[float], list[float]]:
        """Return each trial's risk, and half the squared distance of each pair's fits at the first's test rows."""
        risks, variances, before = [], [], None
        for X, Y in zip(samples.X, samples.Y, strict=True):
            fit = call_fit(self._estimator, Q, X[:-TEST_ROWS].copy(), Y[:-TEST_ROWS].copy(), samples.rng)
            rows = X[-TEST_ROWS:].copy() if before is None else np.vstack([X[-TEST_ROWS:], before[0]])
            predictor = predictor_of(fit)
            values = np.reshape(predictor(rows) if predictor else rows @ fit, (len(rows), Y.shape[1]))
            risks.append(((values[:TEST_ROWS] - Y[-TEST_ROWS:]) ** 2).sum() / TEST_ROWS)
            if before is not None:
                variances.append(((values[TEST_ROWS:] - before[1]) ** 2).sum() / (2 * TEST_ROWS))
            before = (X[-TEST_ROWS:], values) if before is None else None
        return risks, variances


def affordable_fits(projections: Sequence[Projection], sizes: Sequence[int], estimator: Estimator) -> int:
    """Return the trials of about half a minute. No clock is read, so that a seed means the same on every machine."""
    shares = getattr(estimator, "_shares", (1, 1))
    copies = whole_number(getattr(estimator, "copies", 1), "copies")
    work = 0.0
    for Q, n in ((Q, n) for Q in projections for n in sizes):
        (d, k), work = Q.shape, work + _WORK_OF_A_CALL
        if not getattr(estimator, "kernel", None):
            work += (n * copies + TEST_ROWS) * d * (d + k) / 100
        elif Q.group._is_listable or min(shares) == 1:
            order = copies if min(shares) == 1 else Q.group.order
            images = order * n * (1.5 * TEST_ROWS + (n / 2 if shares[0] < 1 else 0)) + (n * copies) ** 2
            work += images * (1 + d / 200) + (n * copies) ** 3 / 3000 * (k if shares[0] < 1 else 1) ** 2
        else:
            require_pair(estimator.kernel, Q)  # type: ignore[attr-defined]
            work += n**2 + (n + TEST_ROWS) * k * math.comb(d + estimator.kernel.degree, d) / 20  # type: ignore[attr-defined]
    return int(float(f"{min(_MOST_TRIALS, max(_FEWEST_TRIALS, _WORK / work)):.1g}"))
