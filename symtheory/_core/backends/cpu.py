"""NumPy, arranged so that threads run in parallel.

LAPACK takes a lock for every matrix and SciPy's triangular solver keeps the GIL. So tiny matrices are
stored with the trials adjacent in memory and solved by vector operations, and large ones by products.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from symtheory._core.backends import ziggurat
from symtheory._core.backends.backend import Backend
from symtheory._core.backends.blas import one_blas_thread
from symtheory._core.types import Array, Floats, Sparse

_LEAF = 24  # triangles up to this size are inverted whole
_SMALL, _FEW_COLUMNS = 64, 8  # one call of LU is quickest up to this size, and then SciPy for so few columns


class Cpu(Backend):
    xp = np
    is_host = True
    batch_entries = 1 << 19
    chunk_entries = 1 << 22
    chunk_trials = 1 << 17
    tile_entries = 1 << 19
    memory = 1 << 30

    def host(self, array: Array) -> Floats:
        return np.asarray(array)

    def sparse(self, matrix: Sparse) -> Sparse:
        return matrix

    def generator(self, seed: np.random.SeedSequence) -> np.random.Generator:
        return ziggurat.Generator(np.random.SFC64(seed))

    @contextmanager
    def computing(self) -> Iterator[None]:
        keep_freed_memory()
        with one_blas_thread():
            yield

    def stack(self, fill: Any, trials: int, shape: tuple[int, ...], *, tiny: bool) -> Array:
        return np.moveaxis(fill((*shape, trials)), -1, 0) if tiny else fill((trials, *shape))

    def product(self, left: Array, right: Array) -> Array:
        if not _trials_adjacent(left):
            return super().product(left, right)
        if right.ndim == 2:
            return (right.T @ left.transpose(1, 2, 0)).transpose(2, 0, 1)
        return np.einsum("ijt,jkt->ikt", left.transpose(1, 2, 0), right.transpose(1, 2, 0)).transpose(2, 0, 1)

    def fourier(self, grids: Array, axes: tuple[int, ...]) -> Array:
        from scipy import fft  # unlike NumPy's, it halves the work for real values

        return fft.fftn(grids, axes=axes, norm="ortho")

    def column_products(self, left: Array, right: Array) -> Array:
        return np.einsum("it,it->t", left, right)

    def solve_positive(self, gram: Array, right: Array) -> Array:
        size = gram.shape[1]
        if _trials_adjacent(gram):
            # Cholesky's factor U overwrites the Gram matrix row by row, and U⁻ᵀ reaches the right side with it.
            rows = np.concatenate([gram.transpose(1, 2, 0), right.transpose(1, 2, 0)], axis=1)
            for i in range(size):
                if i:
                    rows[i, i:] -= np.einsum("jt,jkt->kt", rows[:i, i], rows[:i, i:])
                rows[i, i:] /= np.sqrt(rows[i, i])
            stacked = rows.transpose(2, 0, 1)
            return self.solve_upper(stacked[:, :, :size], stacked[:, :, size:])
        if size <= (_SMALL if 4 * right.shape[2] <= size else _LEAF):
            return np.linalg.solve(gram, right)
        lower, solution = np.linalg.cholesky(gram.mT), right.copy()  # LAPACK's order copies fastest
        if right.shape[2] <= _FEW_COLUMNS:
            from scipy.linalg.lapack import dtrtrs

            for upper, each in zip(lower.mT, solution, strict=True):
                each[:] = dtrtrs(upper, dtrtrs(upper, each, trans=1)[0])[0]
            return solution
        _substitute(lower, solution, is_lower=True)
        _substitute(lower.mT, solution, is_lower=False)
        return solution

    def solve_upper(self, upper: Array, right: Array) -> Array:
        if not _trials_adjacent(upper):
            _substitute(upper, right, is_lower=False)
            return right
        U, Z = upper.transpose(1, 2, 0), right.transpose(1, 2, 0)
        for i in reversed(range(len(U))):
            if i + 1 < len(U):
                Z[i] -= np.einsum("jt,jkt->kt", U[i, i + 1 :], Z[i + 1 :])
            Z[i] /= U[i, i]
        return right


@cache
def keep_freed_memory() -> None:
    """Allocate and free one large block, after which glibc stops returning smaller ones to the system each batch.

    That spares a long loop the page faults of every batch. The block is never touched.
    """
    np.empty(30 << 20, dtype=np.uint8)


def _trials_adjacent(stack: Floats) -> bool:
    return stack.strides[0] == stack.itemsize


def _substitute(triangle: Floats, right: Floats, *, is_lower: bool) -> None:
    """Solve in place, by halves."""
    size = triangle.shape[1]
    if size <= _LEAF:
        right[:] = np.linalg.inv(triangle) @ right
        return
    top, bottom = slice(size // 2), slice(size // 2, size)
    first, second = (top, bottom) if is_lower else (bottom, top)
    _substitute(triangle[:, first, first], right[:, first], is_lower=is_lower)
    right[:, second] -= triangle[:, second, first] @ right[:, first]
    _substitute(triangle[:, second, second], right[:, second], is_lower=is_lower)
