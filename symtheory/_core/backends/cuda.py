"""CuPy. This is the only module that imports it.

It prefers routines that are batched on CUDA at every size: CuPy's `qr`, `svd` and `solve` loop over
the matrices of a stack, and its `lstsq` takes no stack at all. Least squares still needs `solve` at
n = d and `pinv` for discrete inputs.
"""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from symtheory._core.backends.base import Backend, BackendError
from symtheory._core.types import Array, Floats, Sparse


class Cuda(Backend):
    batch_entries = 1 << 25
    chunk_entries = 1 << 29
    chunk_trials = 1 << 21

    def __init__(self) -> None:
        try:
            import cupy
            import cupyx

            if not cupy.cuda.is_available():
                raise BackendError(
                    "backend 'cuda' found CuPy but no CUDA device; check the driver, or use 'cpu'."
                )
            import cupyx.scipy.linalg  # it needs cuBLAS, which is worth asking for only with a device
            import cupyx.scipy.sparse
        except ImportError as error:
            raise BackendError(
                f"backend 'cuda' needs CuPy with the CUDA libraries ({str(error).strip().splitlines()[0]}); "
                "install symtheory with the extra cuda12 or cuda13, or use 'cpu'."
            ) from None
        self.xp, self._extras = cupy, cupyx

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Cuda, ()  # modules do not pickle; a worker imports its own

    def host(self, array: Array) -> Floats:
        return np.asarray(self.xp.asnumpy(array))

    def sparse(self, matrix: Sparse) -> Sparse:
        rows = matrix.tocsr()
        parts = (rows.data, rows.indices.astype(np.int32), rows.indptr.astype(np.int32))
        return self._extras.scipy.sparse.csr_matrix(tuple(map(self.array, parts)), shape=rows.shape)

    def generator(self, seed: np.random.SeedSequence) -> Any:
        # Philox starts in microseconds. CuPy keeps one 32-bit word of the seed: see `Chunk.seed`.
        return self.xp.random.Generator(self.xp.random.Philox4x3210(seed))

    def computing(self) -> AbstractContextManager[object]:
        # By default CuPy ignores a failed factorisation and goes on with invalid numbers.
        context: AbstractContextManager[object] = self._extras.errstate(linalg="raise")
        return context

    def solve_positive(self, gram: Array, right: Array) -> Array:
        lower = self.xp.linalg.cholesky(gram)
        halfway = self._extras.scipy.linalg.solve_triangular(lower, right, lower=True)
        return self._extras.scipy.linalg.solve_triangular(lower, halfway, trans="T", lower=True)

    def solve_upper(self, upper: Array, right: Array) -> Array:
        return self._extras.scipy.linalg.solve_triangular(upper, right, lower=False)
