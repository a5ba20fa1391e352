"""A stack of data sets, and least squares on each of them."""

from __future__ import annotations

import numpy as np

from symtheory._core.backends import Backend
from symtheory._core.types import Array


def least_squares(backend: Backend, X: Array, Y: Array, ridge: float = 0, *, has_full_rank: bool) -> Array:
    """The minimum-norm or ridge fit of each Y in a stack to its X."""
    xp, (n, d) = backend.xp, X.shape[1:]
    if not ridge and not has_full_rank:
        return backend.minimum_norm(X, Y)
    if not ridge and n == d:  # the one case in which squaring the condition number would hurt
        return xp.linalg.solve(X, Y)
    gram, right = backend.normal_equations(X, Y) if n >= d else (backend.product(X, X.mT), Y)
    if ridge:
        gram += ridge * xp.eye(min(n, d))
    solution = backend.solve_positive(gram, right)
    return solution if n >= d else backend.product(X.mT, solution)


def as_columns(backend: Backend, maps: Array) -> Array:
    """Reshape a stack (count, d, k) to (dk, count), with one flattened map in each column."""
    return backend.xp.ascontiguousarray(maps.transpose(1, 2, 0)).reshape(-1, len(maps))


class Samples:
    """A stack of data sets: X is (count, n, d) and Y (count, n, k). `has_full_rank` spares a pseudo-inverse."""

    def __init__(self, backend: Backend, X: Array, Y: Array, *, has_full_rank: bool = False) -> None:
        self.backend, self.X, self.Y, self.has_full_rank = backend, X, Y, has_full_rank
        self.rng: np.random.Generator | None = None  # for a random estimator
        self._free_fits: dict[float, Array] = {}

    @classmethod
    def with_plain_fit(cls, backend: Backend, columns: Array) -> Samples:
        """Return data sets of which only the plain fit is known, for an estimator that needs no more."""
        samples = cls(backend, None, None)
        samples._free_fits[0.0] = columns
        return samples

    def free_fit(self, ridge: float) -> Array:
        """The fit with no symmetry, as columns. Every symmetry that asks shares one computation."""
        if ridge not in self._free_fits:
            maps = least_squares(self.backend, self.X, self.Y, ridge, has_full_rank=self.has_full_rank)
            self._free_fits[ridge] = as_columns(self.backend, maps)
        return self._free_fits[ridge]
