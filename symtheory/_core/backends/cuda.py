"""CuPy. This is the only module that imports it.

It prefers routines that are batched on CUDA at every size: CuPy's `qr`, `svd` and `solve` loop over
the matrices of a stack, and its `lstsq` takes no stack at all. Least squares still needs `solve` at n = d.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from symtheory._core.backends.backend import Backend, BackendError
from symtheory._core.checks import TooLargeError
from symtheory._core.tolerances import RANK
from symtheory._core.types import Array, Floats, Sparse

_OLDEST_CUPY = (14, 1)
WIDEST_PRODUCT = 1_048_560
"""Past this many dense columns, cuSPARSE silently fills a product with zeros."""

_WORST_OVERLAP = 1e-4  # it bounds the share of the error that each step of refinement leaves


class Cuda(Backend):
    """CuPy on the device and the stream that are current when the backend is made."""

    is_host = False
    batch_entries = 1 << 25
    chunk_entries = 1 << 29
    chunk_trials = 1_000_000  # a trial is a column of a sparse product
    tile_entries = 1 << 24
    memory = 1 << 31

    def __init__(self) -> None:
        self.xp, self._extras = _import_cupy()
        self.device, self._stream = self.xp.cuda.Device().id, self.xp.cuda.get_current_stream()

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

    def normal_equations(self, X: Array, Y: Array) -> tuple[Array, Array]:
        transposed = self.xp.ascontiguousarray(X.mT)  # or else each product would copy it
        return transposed @ X, transposed @ Y

    def column_products(self, left: Array, right: Array) -> Array:
        return self.xp.ones(len(left)) @ (left * right)  # CuPy is slow to sum a few long columns

    def _at_any_rank(self, A: Array) -> Array:
        """Return about A⁺ at any rank. The result checks itself, so an iteration may fail to converge."""
        xp = self.xp
        with self._extras.errstate(linalg="ignore"):
            V = xp.linalg.eigh(A.mT @ A)[1]
        U = A @ V
        singular = xp.sqrt((U * U).sum(axis=1))[:, None]  # the eigenvalues would have half as many digits
        is_kept = singular > RANK * singular.max(axis=2)[:, None]
        reciprocals = is_kept / xp.where(is_kept, singular, 1.0)
        U *= reciprocals
        P, null = (V * reciprocals) @ U.mT, V * ~is_kept
        null -= P @ (A @ null)
        P -= null @ (null.mT @ P)
        overlap = xp.abs(U.mT @ U - xp.eye(A.shape[2]) * is_kept).sum(axis=1).max(axis=1)
        return self._mended(P, A, overlap <= _WORST_OVERLAP, self._by_lapack)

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
        cupy.cuda.Device().mem_info  # noqa: B018  (the first call that fails in a forked process)
        import cupyx.scipy.linalg  # it needs cuBLAS, which is worth asking for only with a device
        import cupyx.scipy.sparse
    except ImportError as error:
        cause = str(error).strip().splitlines()[0]
        raise BackendError(
            f"backend 'cuda' needs CuPy with the CUDA libraries ({cause}); {remedy}."
        ) from None
    except RuntimeError as error:
        raise BackendError(
            f"backend 'cuda' could not start the device ({error}). A process cannot use one if it was forked "
            "after its parent did; give a process pool mp_context=multiprocessing.get_context('spawn')."
        ) from None
    return cupy, cupyx
