"""CuPy. This is the only module that imports it.

It prefers routines that are batched on CUDA at every size: CuPy's `qr`, `svd` and `solve` loop over
the matrices of a stack, and its `lstsq` takes no stack at all. Least squares still needs `solve` at
n = d, and `pinv` for the few trials of discrete inputs that are singular or nearly so.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from symtheory._core.backends.backend import Backend, BackendError
from symtheory._core.checks import TooLargeError
from symtheory._core.types import Array, Floats, Sparse

_OLDEST_CUPY = (14, 1)
WIDEST_PRODUCT = 1_048_560
"""Past this many dense columns, cuSPARSE silently fills a product with zeros."""

# Both are relative to a Gram matrix's trace. Their product bounds the share of the error that is left after
# each use of the shifted inverse, so three uses leave 1e-12.
_SHIFT = 1e-12
_WORST_CONDITION = 1e8


class Cuda(Backend):
    """CuPy on the device and the stream that are current when the backend is made."""

    is_host = False
    batch_entries = 1 << 25
    chunk_entries = 1 << 29
    chunk_trials = 1_000_000  # a trial is a column of a sparse product
    serial_trials = 1 << 10

    def __init__(self) -> None:
        self.xp, self._extras = _import_cupy()
        self.device, self._stream = self.xp.cuda.Device().id, self.xp.cuda.get_current_stream()

    @property
    def memory(self) -> int:
        return int(self.xp.cuda.Device(self.device).mem_info[1]) // 2

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Cuda, ()  # modules do not pickle; a worker imports its own, and uses its own device

    @contextmanager
    def computing(self) -> Iterator[None]:
        # All three belong to the thread. By default CuPy ignores a failed factorisation, and goes on.
        with self.xp.cuda.Device(self.device), self._stream, self._extras.errstate(linalg="raise"):
            yield

    def require_memory(self, size: int) -> None:
        free = self.xp.cuda.Device(self.device).mem_info[0] + self.xp.get_default_memory_pool().free_bytes()
        if size > free:
            raise TooLargeError(
                f"the simulation needs {size / 2**20:,.0f} MB on CUDA device {self.device}, which has "
                f"{free / 2**20:,.0f} MB free; free some, choose another device, or use backend 'cpu'."
            )

    def array(self, host: Array) -> Array:
        with self.computing():
            return self.xp.asarray(host)

    def host(self, array: Array) -> Floats:
        return np.asarray(self.xp.asnumpy(array))

    def sparse(self, matrix: Sparse) -> Sparse:
        if not matrix.nnz:
            return _SparseOnDevice(matrix.shape[0], None)
        rows = matrix.tocsr()
        parts = (rows.data.astype(np.float64), rows.indices.astype(np.int32), rows.indptr.astype(np.int32))
        with self.computing():
            uploaded = self._extras.scipy.sparse.csr_matrix(tuple(map(self.array, parts)), shape=rows.shape)
        return _SparseOnDevice(matrix.shape[0], uploaded)

    def generator(self, seed: np.random.SeedSequence) -> Any:
        # Philox starts in microseconds. CuPy keeps one 32-bit word of the seed: see `Chunk.seed`.
        return self.xp.random.Generator(self.xp.random.Philox4x3210(seed))

    def solve_positive(self, gram: Array, right: Array) -> Array:
        lower = self.xp.linalg.cholesky(gram)
        halfway = self._extras.scipy.linalg.solve_triangular(lower, right, lower=True)
        return self._extras.scipy.linalg.solve_triangular(lower, halfway, trans="T", lower=True)

    def minimum_norm(self, X: Array, Y: Array) -> Array:
        """Cholesky's method, with a shift so that it cannot fail, and iterative refinement to undo the shift."""
        xp = self.xp
        n, d = X.shape[1:]
        transposed = X.transpose(0, 2, 1)
        gram = transposed @ X if n >= d else X @ transposed
        identity = xp.zeros_like(gram) + xp.eye(min(n, d))
        trace = gram.trace(axis1=1, axis2=2)
        trace = xp.where(trace > 0, trace, 1.0)
        inverse = self.solve_positive(gram + _SHIFT * trace[:, None, None] * identity, identity)
        pseudo_inverse = inverse @ transposed if n >= d else transposed @ inverse
        W = pseudo_inverse @ Y
        for _ in range(2):
            W += pseudo_inverse @ (Y - X @ W)
        conditions = self.host(trace * inverse.trace(axis1=1, axis2=2))
        doubtful = self.array(np.flatnonzero(conditions > _WORST_CONDITION))
        if len(doubtful):
            W[doubtful] = super().minimum_norm(X[doubtful], Y[doubtful])
        return W

    def solve_upper(self, upper: Array, right: Array) -> Array:
        return self._extras.scipy.linalg.solve_triangular(upper, right, lower=False)


class _SparseOnDevice:
    """A left factor that spares cuSPARSE the empty products and the very wide ones."""

    def __init__(self, height: int, matrix: Sparse | None) -> None:
        self._height, self._matrix = height, matrix

    def __matmul__(self, dense: Array) -> Array:
        import cupy

        width = dense.shape[1]
        if self._matrix is None or not width:
            return cupy.zeros((self._height, width))
        if width <= WIDEST_PRODUCT:
            return self._matrix @ dense
        starts = range(0, width, WIDEST_PRODUCT)
        return cupy.concatenate([self._matrix @ dense[:, i : i + WIDEST_PRODUCT] for i in starts], axis=1)


def _import_cupy() -> tuple[Any, Any]:
    remedy = "install symtheory with the extra cuda12 or cuda13, or use 'cpu'"
    try:
        import cupy
        import cupyx

        if tuple(map(int, re.findall(r"\d+", cupy.__version__)[:2])) < _OLDEST_CUPY:
            raise BackendError(
                f"backend 'cuda' needs CuPy 14.1 or later, since {cupy.__version__} can lose part of a "
                f"sparse product; {remedy}."
            )
        if not cupy.cuda.is_available():
            raise BackendError(
                "backend 'cuda' found CuPy but no CUDA device; check the driver, or use 'cpu'."
            )
        import cupyx.scipy.linalg  # it needs cuBLAS, which is worth asking for only with a device
        import cupyx.scipy.sparse
    except ImportError as error:
        cause = str(error).strip().splitlines()[0]
        raise BackendError(
            f"backend 'cuda' needs CuPy with the CUDA libraries ({cause}); {remedy}."
        ) from None
    return cupy, cupyx
