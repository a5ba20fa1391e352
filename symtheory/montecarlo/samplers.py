"""Batches of trials. Neither sampler knows a closed form: they are its independent check."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from symtheory._core.backends import Backend
from symtheory._core.checks import require_entries
from symtheory._core.types import Array, Floats
from symtheory.estimators.samples import Samples, as_columns
from symtheory.montecarlo.inputs import Gaussian, InputLaw
from symtheory.theory.model import LinearModel

_TINY_DATA = 6  # up to these sizes, vector operations across trials beat one BLAS call for each
_TINY_TRIANGLE = 28


@dataclass(frozen=True)
class Trials:
    """The data of each trial, if they were drawn, and W − Θ for its plain fit, as columns."""

    samples: Samples
    plain_errors: Array


def square_root(covariance: Floats) -> Floats:
    """R with Rᵀ R = covariance, so that z @ R has that covariance."""
    values, vectors = np.linalg.eigh(covariance)
    return np.asarray(np.sqrt(np.maximum(values, 0))[:, None] * vectors.T)


def direct_entries(model: LinearModel, n: int) -> int:
    """The random numbers of one direct trial, if they fit in memory."""
    entries = n * sum(model.shape)
    require_entries(
        4 * entries, f"a batch of trials with n = {n:,}", "use sampler='wishart', or tradeoff alone"
    )
    return entries


class Direct:
    """Draw X and Y, and fit."""

    def __init__(self, model: LinearModel, n: int, law: InputLaw, backend: Backend) -> None:
        self.n, (self.d, self.k), self.law, self.backend = n, model.shape, law, backend
        self.entries = direct_entries(model, n)
        self._theta = backend.array(model.dense_theta)
        self._input_scale = _scale(model.sigma_x, model.input_covariance, backend)
        self._noise_scale = _scale(model.sigma_noise, model.noise_covariance, backend)

    def __call__(self, rng: Any, trials: int) -> Trials:
        backend = self.backend
        tiny = max(self.d, self.k) <= _TINY_DATA and self.n <= 100 and self.law.has_independent_entries
        X = backend.stack(partial(self.law.draw, backend, rng), trials, (self.n, self.d), tiny=tiny)
        X = _scaled(backend, X, self._input_scale)
        Y = _scaled(
            backend,
            backend.stack(rng.standard_normal, trials, (self.n, self.k), tiny=tiny),
            self._noise_scale,
        )
        Y += backend.product(X, self._theta)
        samples = Samples(backend, X, Y, has_full_rank=self.law.is_continuous)
        return Trials(samples, samples.free_fit(0.0) - self._theta.reshape(-1, 1))


class Wishart:
    """Draw W − Θ = (σ/σ_x) L⁻ᵀ Z from Bartlett's triangle L, at a cost that does not depend on n."""

    def __init__(self, model: LinearModel, n: int, law: InputLaw, backend: Backend) -> None:
        (self.d, self.k), self.n, self.backend = model.shape, n, backend
        if n < self.d or law != Gaussian():
            raise ValueError(
                f"sampler 'wishart' needs Gaussian inputs and n ≥ d = {self.d}, but got {law} inputs "
                f"and n = {n}; use sampler='direct'."
            )
        self.entries = self.d * self.k + self.d * (self.d + 1) // 2
        require_entries(2 * self.entries, f"a batch of trials with {self.d:,} inputs", "use fewer nodes")
        self._noise_scale = _scale(model.sigma_noise / model.sigma_x, model.noise_covariance, backend)
        covariance = model.input_covariance
        self._unmixing = (
            None if covariance is None else backend.array(np.linalg.inv(square_root(covariance)).T)
        )
        self._above = tuple(map(backend.array, np.triu_indices(self.d, 1)))
        self._diagonal = backend.array(np.arange(self.d))
        self._freedom = backend.array(float(n) - np.arange(self.d))

    def __call__(self, rng: Any, trials: int) -> Trials:
        backend, d = self.backend, self.d
        stack = partial(backend.stack, trials=trials, tiny=d <= _TINY_TRIANGLE)
        upper = stack(backend.xp.zeros, shape=(d, d))
        upper[:, self._above[0], self._above[1]] = stack(rng.standard_normal, shape=(d * (d - 1) // 2,))
        upper[:, self._diagonal, self._diagonal] = backend.xp.sqrt(
            rng.chisquare(self._freedom[:, None], (d, trials))
        ).T
        noise = _scaled(backend, stack(rng.standard_normal, shape=(d, self.k)), self._noise_scale)
        error = backend.solve_upper(upper, noise)
        if self._unmixing is not None:
            error = backend.product(error.transpose(0, 2, 1), self._unmixing).transpose(0, 2, 1)
        return Trials(Samples(backend, None, None), as_columns(backend, error))


SAMPLERS: dict[str, type[Direct | Wishart]] = {"direct": Direct, "wishart": Wishart}


def _scale(sigma: float, covariance: Floats | None, backend: Backend) -> Array:
    return float(sigma) if covariance is None else backend.array(sigma * square_root(covariance))


def _scaled(backend: Backend, white: Array, scale: Array) -> Array:
    if not isinstance(scale, float):
        return backend.product(white, scale)
    if scale != 1:
        white *= scale
    return white
