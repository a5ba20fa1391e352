"""What a backend provides, with defaults in the calls that NumPy and CuPy share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from symtheory._core.tolerances import RANK
from symtheory._core.types import Array, Floats, Sparse

# Both are relative to a Gram matrix's trace. Their product bounds the share of the error that is left after
# each use of the shifted inverse, so three uses leave 1e-12.
_SHIFT = 1e-12
_WORST_CONDITION = 1e8


class BackendError(ValueError):
    """The backend that was asked for cannot run on this machine."""


class Backend(ABC):
    """An array library on a device. Two are equal if their arrays mix, so one can key what was uploaded to it."""

    xp: Any
    is_host: bool
    device: int | None = None
    batch_entries: int
    """Random numbers drawn at a time."""
    chunk_entries: int
    """Random numbers drawn from one seed, between two reports of progress."""
    chunk_trials: int
    """The most trials in a chunk, which keeps a few numbers for each trial and symmetry."""
    tile_entries: int
    """The values of a kernel that are computed at a time."""
    memory: int
    """The bytes that one worker's batches and scores are cut to fit. A seed's numbers depend on it."""

    @abstractmethod
    def host(self, array: Array) -> Floats: ...

    @abstractmethod
    def sparse(self, matrix: Sparse) -> Sparse:
        """Upload a SciPy matrix, empty or not, for use as the left factor of products with dense matrices."""

    @abstractmethod
    def generator(self, seed: np.random.SeedSequence) -> Any: ...

    @abstractmethod
    def computing(self) -> AbstractContextManager[object]:
        """The settings under which a chunk runs, to be entered in the thread that runs it."""

    @abstractmethod
    def solve_positive(self, gram: Array, right: Array) -> Array:
        """gram⁻¹ right, for a stack of positive definite matrices."""

    @abstractmethod
    def solve_upper(self, upper: Array, right: Array) -> Array:
        """upper⁻¹ right, for a stack of upper triangular matrices. It may overwrite `right`."""

    def minimum_norm(self, X: Array, Y: Array) -> Array:
        """X⁺ Y for a stack of any rank: an approximate pseudo-inverse, whose error iterative refinement undoes."""
        P = self._by_cholesky(X) if X.shape[1] >= X.shape[2] else self._by_cholesky(X.mT).mT
        W = P @ Y
        for _ in range(2):
            W += P @ (Y - X @ W)
        return W

    def _by_cholesky(self, A: Array) -> Array:
        """Return about A⁺ for a stack of tall matrices. A shift keeps the factorisation from failing."""
        xp, gram = self.xp, A.mT @ A
        identity = xp.zeros_like(gram) + xp.eye(A.shape[2])
        trace = gram.trace(axis1=1, axis2=2)
        trace = xp.where(trace > 0, trace, 1.0)
        inverse = self.solve_positive(gram + _SHIFT * trace[:, None, None] * identity, identity)
        is_sure = trace * inverse.trace(axis1=1, axis2=2) <= _WORST_CONDITION
        return self._mended(inverse @ A.mT, A, is_sure, self._at_any_rank)

    def _at_any_rank(self, A: Array) -> Array:
        return self._by_lapack(A)

    def _by_lapack(self, A: Array) -> Array:
        return self.array(np.linalg.pinv(self.host(A), RANK))

    def _mended(self, P: Array, A: Array, is_sure: Array, invert: Callable[[Array], Array]) -> Array:
        doubtful = self.array(np.flatnonzero(np.logical_not(self.host(is_sure))))
        if len(doubtful):
            P[doubtful] = invert(A[doubtful])
        return P

    def require_memory(self, size: int) -> None:  # noqa: B027
        """Refuse to start work that needs more bytes than a device has free."""

    def array(self, host: Array) -> Array:
        return self.xp.asarray(host)

    def is_finite(self, array: Array) -> bool:
        """Test whether every entry is finite. This waits for the device."""
        return bool(self.host(self.xp.isfinite(array).all()))

    def stack(self, fill: Any, trials: int, shape: tuple[int, ...], *, tiny: bool) -> Array:
        """`fill((trials, *shape))`. If the matrices are `tiny`, the backend may choose another memory order."""
        return fill((trials, *shape))

    def product(self, left: Array, right: Array) -> Array:
        """Multiply a stack of matrices by a stack or by one matrix."""
        if right.ndim == 2:  # one large product instead of many small ones
            return (left.reshape(-1, left.shape[-1]) @ right).reshape(*left.shape[:-1], right.shape[1])
        return left @ right

    def fourier(self, grids: Array, axes: tuple[int, ...]) -> Array:
        """The unitary Fourier transform along some axes."""
        return self.xp.fft.fftn(grids, axes=axes, norm="ortho")

    def normal_equations(self, X: Array, Y: Array) -> tuple[Array, Array]:
        """XᵀX and XᵀY for two stacks."""
        return self.product(X.mT, X), self.product(X.mT, Y)

    @abstractmethod
    def column_products(self, left: Array, right: Array) -> Array:
        """The inner product of each column of one matrix with that of another."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Backend) and self.device == other.device

    def __hash__(self) -> int:
        return hash(self.device)
