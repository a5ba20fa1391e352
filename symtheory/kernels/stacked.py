"""Kernel fits to a whole stack of data sets, under several small groups, on any backend.

Each group's mean is a weighted sum over the elements of all the groups, so they share the kernel's values.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from symtheory._core.backends import Backend
from symtheory._core.types import Array, Floats, Ints
from symtheory.kernels.functions import Kernel, can_be_saved
from symtheory.kernels.gram import ROUNDING, TILE, WEAKEST, require_precision
from symtheory.kernels.listed import BlockWeights, combination
from symtheory.least_squares.stacks import Samples
from symtheory.reps import Projection
from symtheory.reps.elements import ElementMatrices, output_components

_MOST_ENTRIES = 2**24  # that one fit may hold; a larger one has little overhead alone


class Mixed(NamedTuple):
    """A fit that solves with the kernel (1 − s) K_G + s k I for s = `fitted_share`, and predicts with s = `share`."""

    Q: Projection
    ridge: float
    fitted_share: float
    share: float

    @property
    def bases(self) -> list[Floats]:
        """For each block, the outputs' (k, copies, D) basis. A free fit has one block, which serves every output."""
        if self.fitted_share == 1:
            return [np.eye(self.Q.shape[1])[..., None]]
        return [part.basis for part in output_components(self.Q)]

    def entries(self, n: int) -> int:
        """Count the numbers in its blocks, and in the images of the rows."""
        blocks = sum((n * basis.shape[2]) ** 2 for basis in self.bases)
        return blocks + int(self.Q.group.order) * n * sum(self.Q.shape)

    def can_stack(self, kernel: Kernel, n: int) -> bool:
        is_small = self.Q.group.is_listable and self.Q.group.order * max(self.Q.shape) ** 2 <= _MOST_ENTRIES
        return can_be_saved(kernel) and is_small and self.entries(n) <= _MOST_ENTRIES


class StackedFits:
    def __init__(self, kernel: Kernel, fits: Sequence[Mixed], backend: Backend) -> None:
        self._kernel, self._backend, d = kernel, backend, fits[0].Q.shape[0]
        elements, places = _distinct(
            [np.eye(d)[None], *(ElementMatrices.of(fit.Q).inputs.dense for fit in fits)]
        )

        def mixed(matrices: Floats, own: Ints, share: float) -> Floats:
            weights = np.zeros((len(elements), *matrices.shape[1:]))
            np.add.at(weights, own, (1 - share) * matrices / len(own))
            weights[places[0]] += share * np.eye(matrices.shape[1])
            return weights

        # Projected fits with one ridge all solve the same free regression.
        self._keys = [fit.ridge if fit.fitted_share == 1 else fit for fit in fits]
        self._regressions: dict[float | Mixed, tuple[float, list[Array]]] = {}
        self._outputs, weights = [], []
        for key, fit, own in zip(self._keys, fits, places[1:], strict=True):
            psi = ElementMatrices.of(fit.Q).outputs.dense
            self._outputs.append(self._as_factor(mixed(psi, own, fit.share)))
            if key not in self._regressions:
                self._regressions[key] = fit.ridge, list(map(backend.array, fit.bases))
                matrices = (
                    [np.zeros((1, 1, 1))] if fit.fitted_share == 1 else ElementMatrices.of(fit.Q).irreducibles
                )
                weights += [mixed(rho, own, fit.fitted_share) for rho in matrices]
        is_fitted = np.any([each.any(axis=(1, 2)) for each in weights], axis=0)
        self._weights = BlockWeights.of([each[is_fitted] for each in weights], backend)
        self._fitted_inputs, self._inputs = self._as_factor(elements[is_fitted]), self._as_factor(elements)

    def _as_factor(self, matrices: Floats) -> Array:
        """Return the factor with which `_images` applies all these matrices."""
        return self._backend.array(matrices.swapaxes(0, 1).reshape(-1, matrices.shape[2]))

    def __call__(self, samples: Samples, rows: Array) -> Array:
        """Fit each data set, and return its predictions at its own `rows`, as (fits, data sets, rows, outputs)."""
        xp, X = self._backend.xp, samples.X
        alphas, centres = self._coefficients(X, samples.Y), _images(self._inputs, X)
        by_fit = [_images(psi, alphas[key]).mT for psi, key in zip(self._outputs, self._keys, strict=True)]
        moved, runs = xp.concatenate(by_fit, axis=1).mT, self._runs(len(X), centres.shape[1] * rows.shape[1])
        values = [combination(self._kernel, rows[run], centres[run], moved[run]) for run in runs]
        return xp.concatenate(values).reshape(*rows.shape[:2], len(by_fit), -1).transpose(2, 0, 1, 3)

    def _runs(self, count: int, values: int) -> list[slice]:
        """Cut the stack into runs of data sets, each of which needs so many values of the kernel."""
        step = self._backend.tile_entries // min(values, TILE)
        return [slice(start, start + step) for start in range(0, count, step)]

    def _coefficients(self, X: Array, Y: Array) -> dict[float | Mixed, Array]:
        kernel, (count, n, k), images = self._kernel, Y.shape, partial(_images, self._fitted_inputs)
        weakest = min(ridge for ridge, _ in self._regressions.values())
        require_precision(kernel, self._backend.host(X[0]), weakest)
        runs = self._runs(count, self._weights.table.shape[1] * n**2)
        blocks = zip(*(self._weights.blocks(kernel, images, X[run]) for run in runs), strict=True)
        traces, alphas = kernel.diagonal(X).sum(axis=1)[:, None], dict.fromkeys(self._regressions, 0)
        for key, (ridge, bases) in self._regressions.items():
            for basis in bases:
                (_, copies, D), embedding = basis.shape, basis.reshape(k, -1)
                block = self._backend.xp.concatenate(next(blocks)).reshape(count, n * D, n * D)
                coordinates = (Y.reshape(-1, k) @ embedding).reshape(count, n, copies, D)
                solved = self._solved(block, coordinates.mT.reshape(count, n * D, copies), ridge, traces)
                coordinates = solved.reshape(count, n, D, copies).mT
                alphas[key] += (coordinates.reshape(count * n, -1) @ embedding.T).reshape(Y.shape)
        return alphas

    def _solved(self, blocks: Array, targets: Array, ridge: float, traces: Array) -> Array:
        """Solve a stack as `block_inverse` solves one block."""
        xp, size = self._backend.xp, blocks.shape[1]
        blocks.reshape(len(blocks), -1)[:, :: size + 1] += ridge
        if ridge >= WEAKEST * self._backend.host(traces).max():
            with suppress(np.linalg.LinAlgError):
                return self._backend.solve_positive(blocks, targets)
        values, vectors = xp.linalg.eigh(blocks)
        is_kept = values - ridge > xp.maximum(ROUNDING * traces, 2 * (ridge - values[:, :1]))
        return vectors @ ((is_kept / xp.where(is_kept, values, 1.0))[..., None] * (vectors.mT @ targets))


def _images(factor: Array, rows: Array) -> Array:
    """Return a stack's images, element by element. In memory they are columns, which suits so few coordinates."""
    return (factor @ rows.mT).reshape(len(rows), rows.shape[2], -1).mT


def _distinct(lists: list[Floats]) -> tuple[Floats, list[Ints]]:
    """Return the distinct matrices of several lists, and the places of each list's among them."""
    matrices = np.concatenate(lists)
    keys = [matrix.tobytes() for matrix in matrices.round(12) + 0]
    _, first, places = np.unique(np.array(keys, dtype=object), return_index=True, return_inverse=True)
    return matrices[first], np.split(places, np.cumsum(list(map(len, lists)))[:-1])
