"""Batches of trials. Neither sampler knows a closed form: they are its independent check."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Any

import numpy as np

from symtheory._core.backends import Backend
from symtheory._core.checks import require_entries
from symtheory._core.types import Array
from symtheory.least_squares.stacks import Samples, as_columns
from symtheory.theory.inputs import Gaussian, InputLaw, scale_of, scaled, square_root
from symtheory.theory.known_model import Model
from symtheory.theory.model import LinearModel

# Up to these sizes, vector operations across trials beat one BLAS call for each.
_TINY_DATA = 6
_TINY_SAMPLE = 100
_TINY_TRIANGLE = 28


def direct_entries(model: Model, n: int) -> int:
    """Count the random numbers of one direct trial, and refuse a trial that does not fit in memory."""
    entries = n * sum(model.shape)
    require_entries(
        4 * entries, f"a batch of trials with n = {n:,}", "use sampler='wishart', or tradeoff alone"
    )
    return entries


class Sampler(ABC):
    """Draws trials: X and Y with `needs_data`, and otherwise only W − Θ in the place of the plain fit W."""

    entries: int
    """The numbers that one trial holds."""

    @abstractmethod
    def __call__(self, rng: Any, trials: int) -> Samples: ...


class Direct(Sampler):
    """Draw X and Y, and fit."""

    def __init__(
        self, model: LinearModel, n: int, law: InputLaw, backend: Backend, *, needs_data: bool
    ) -> None:
        d, k = model.shape
        self.entries = max(direct_entries(model, n), d * k)
        self._n, self._law, self._backend, self._needs_data = n, law.on(backend), backend, needs_data
        self._is_tiny = max(d, k) <= _TINY_DATA and n <= _TINY_SAMPLE and law.has_independent_entries
        self._theta = backend.array(model.dense_theta)
        self._input_scale, self._noise_scale = model.scales(backend)

    def __call__(self, rng: Any, trials: int) -> Samples:
        backend = self._backend
        d, k = self._theta.shape
        stack = partial(backend.stack, trials=trials, tiny=self._is_tiny)
        X = scaled(
            backend, stack(partial(self._law.draw, backend, rng), shape=(self._n, d)), self._input_scale
        )
        white_noise = stack(rng.standard_normal, shape=(self._n, k))
        if not self._needs_data and self._n > d and self._law.is_continuous:
            return self._as_errors(self._from_normal_equations(X, white_noise))
        Y = scaled(backend, white_noise, self._noise_scale)
        Y += backend.product(X, self._theta)
        samples = Samples(backend, X, Y, has_full_rank=self._law.is_continuous)
        return samples if self._needs_data else self._as_errors(samples.free_fit(0.0))

    def _from_normal_equations(self, X: Array, white_noise: Array) -> Array:
        """Return the plain fits. XᵀY is summed as XᵀX Θ + Xᵀ noise, which spares a product of length n."""
        backend = self._backend
        gram, right = backend.normal_equations(X, white_noise)
        right = scaled(backend, right, self._noise_scale)
        right += backend.product(gram, self._theta)
        return as_columns(backend, backend.solve_positive(gram, right))

    def _as_errors(self, fits: Array) -> Samples:
        fits -= self._theta.reshape(-1, 1)
        return Samples.with_plain_fit(self._backend, fits)


class Wishart(Sampler):
    """Draw W − Θ = (σ/σ_x) L⁻ᵀ Z from Bartlett's triangle L, at a cost that does not depend on n."""

    def __init__(
        self, model: LinearModel, n: int, law: InputLaw, backend: Backend, *, needs_data: bool
    ) -> None:
        d, k = self._shape = model.shape
        if needs_data:
            raise ValueError("sampler 'wishart' draws no data, which this estimator needs; use 'direct'.")
        if n < d or law != Gaussian():
            raise ValueError(
                f"sampler 'wishart' needs Gaussian inputs and n ≥ d = {d}, but got {law} inputs "
                f"and n = {n}; use sampler='direct'."
            )
        self.entries = d * k + d * (d + 1) // 2
        require_entries(2 * self.entries, f"a batch of trials with {d:,} inputs", "use fewer nodes")
        self._backend = backend
        self._noise_scale = scale_of(model.sigma_noise / model.sigma_x, model.noise_covariance, backend)
        self._unmixing = None
        if model.input_covariance is not None:
            self._unmixing = backend.array(np.linalg.inv(square_root(model.input_covariance)).T)
        self._above = tuple(map(backend.array, np.triu_indices(d, 1)))
        self._diagonal = backend.array(np.arange(d))
        self._freedom = backend.array(float(n) - np.arange(d)[:, None])

    def __call__(self, rng: Any, trials: int) -> Samples:
        backend = self._backend
        d, k = self._shape
        stack = partial(backend.stack, trials=trials, tiny=d <= _TINY_TRIANGLE)
        upper = stack(backend.xp.zeros, shape=(d, d))
        upper[:, *self._above] = stack(rng.standard_normal, shape=(d * (d - 1) // 2,))
        upper[:, self._diagonal, self._diagonal] = backend.xp.sqrt(
            rng.chisquare(self._freedom, (d, trials))
        ).T
        noise = scaled(backend, stack(rng.standard_normal, shape=(d, k)), self._noise_scale)
        errors = backend.solve_upper(upper, noise)
        if self._unmixing is not None:
            errors = backend.product(errors.transpose(0, 2, 1), self._unmixing).transpose(0, 2, 1)
        return Samples.with_plain_fit(backend, as_columns(backend, errors))


SAMPLERS: dict[str, type[Direct | Wishart]] = {"direct": Direct, "wishart": Wishart}
