"""The Gram matrix of a kernel with a symmetry, K_G(x, x′) = mean over g of k(x, φ(g) x′) ψ(g), and its regressions.

Every fit uses the mixture (1 − share) K_G + share k I: the tied fit has the share 0, and the free one 1.
"""

import copy
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from symtheory._core.backends.blas import product
from symtheory._core.caching import cached_property
from symtheory._core.checks import TooLargeError
from symtheory._core.types import Floats, Ints
from symtheory.kernels.functions import Kernel, Polynomial
from symtheory.least_squares.constraint import Intercept
from symtheory.reps import Projection

MAX_ENTRIES = 2**28
"""Of a Gram matrix, all its blocks together. They take 2 GB."""

TILE = 1 << 16
"""The kernel's values that are computed at a time, so that they stay in the cache."""

WEAKEST = 1e-12
"""Times the trace of a Gram matrix: with a weaker ridge, rounding would spoil Cholesky's method."""

_MOST_RUNS = 4
ROUNDING = 1e-15
"""Times that trace: what rounding leaves of an eigenvalue 0."""

Inverse = Callable[[Floats], Floats]
"""The map from a table of targets to the coefficients of their fit."""


@dataclass(frozen=True)
class Regression:
    """The rows that are fitted, with the roots of their weights, and how."""

    rows: Ints
    roots: Floats
    ridge: float
    share: float
    intercept: Intercept


@dataclass(frozen=True, eq=False)
class Gram(ABC):
    """K_G among the rows X. Each part is computed once, for all folds and penalties."""

    kernel: Kernel
    Q: Projection
    X: Floats

    @abstractmethod
    def at(self, X: Floats, coefficients: Floats) -> Floats:
        """Return Σ K_G(x, xᵢ) αᵢ at other rows x."""

    @abstractmethod
    def _tied_at_rows(self, coefficients: Floats) -> Floats:
        """Return the same at its own rows."""

    @abstractmethod
    def _inverse(self, regression: Regression) -> Inverse:
        """Solve a regression whose share is below 1. Targets come times the roots, and coefficients go without them."""

    def after(self, previous: "Gram | None" = None) -> "Gram":
        """Take over whatever another kernel's Gram matrix for the same rows has computed that serves here too."""
        return self

    def released(self) -> "Gram":
        """Return the same without its n x n matrices, for a fit to keep."""
        kept = copy.copy(self)
        for name in ("plain", "_blocks", "_by_degree", "_root"):
            vars(kept).pop(name, None)
        return kept

    @cached_property
    def plain(self) -> Floats:
        """k among the rows."""
        require_rows(len(self.X), 1)
        matrix = np.empty((len(self.X),) * 2)
        for tile in tiles(len(self.X), len(self.X)):
            matrix[tile] = self.kernel.matrix(self.X[tile], self.X)
        return matrix

    @cached_property
    def _diagonal(self) -> Floats:
        return _checked_diagonal(self.kernel, self.X)

    def trace(self, regression: Regression) -> float:
        return float(regression.roots**2 @ self._diagonal[regression.rows])

    def at_rows(self, coefficients: Floats, share: float) -> Floats:
        """Return a fit's values at all the rows."""
        tied = (1 - share) * self._tied_at_rows(coefficients) if share < 1 else 0
        return np.asarray(tied + (share * product(self.plain, coefficients) if share else 0))

    def inverse(self, regression: Regression) -> Inverse:
        """Return the solver of a regression. Its tables have all the rows, and those not fitted get zeros."""
        rows, roots, trace = regression.rows, regression.roots[:, None], self.trace(regression)
        if isinstance(self.kernel, Polynomial) and regression.ridge < WEAKEST * trace:
            _require_like_degrees(self.kernel, self.X[rows])
        if regression.share < 1:
            solve = self._inverse(regression)
        else:
            matrix = submatrix(self.plain[:, None, :, None], rows)
            solve = block_inverse(matrix, regression, trace, is_centred=regression.intercept != "none")

        def coefficients(Y: Floats) -> Floats:
            found = np.zeros(Y.shape)
            found[rows] = roots * solve(roots * Y[rows])
            return found

        return coefficients


def require_precision(kernel: Kernel, X: Floats, ridge: float) -> None:
    """Refuse rows on which a fit with this ridge would overflow, or lose a polynomial's degrees."""
    if ridge < WEAKEST * _checked_diagonal(kernel, X).sum() and isinstance(kernel, Polynomial):
        _require_like_degrees(kernel, X)


def _checked_diagonal(kernel: Kernel, X: Floats) -> Floats:
    with np.errstate(over="ignore"):
        diagonal: Floats = kernel.diagonal(X)
    if not diagonal.max() < 1e150:
        raise ValueError(f"the {kernel} overflows on these inputs; give it a length of their size.")
    return diagonal


def _require_like_degrees(kernel: Polynomial, X: Floats) -> None:
    """Refuse inputs so large or so small that rounding would drown the lowest degree or the highest."""
    size = math.sqrt(np.mean(X**2))
    if size and abs(2 * kernel.degree * math.log(size / kernel.length)) > -math.log(WEAKEST):
        raise ValueError(
            f"the inputs have the size {size:.3g}, at which the {kernel} loses some of its degrees to rounding; "
            f"pass length={size:.3g}, or the name 'polynomial'."
        )


def submatrix(block: Floats, rows: Ints) -> Floats:
    """Copy an (n, D, n, D) block's part for some sorted rows. A fold is mostly two runs of rows, which copy fastest."""
    runs = np.split(np.arange(len(rows)), np.flatnonzero(np.diff(rows) > 1) + 1)
    if len(runs) > _MOST_RUNS:
        return block.take(rows, axis=0).take(rows, axis=2)
    places = [(slice(run[0], run[-1] + 1), slice(rows[run[0]], rows[run[-1]] + 1)) for run in runs]
    part = np.empty((len(rows), block.shape[1]) * 2, block.dtype)
    for (to_rows, from_rows), (to_columns, from_columns) in itertools.product(places, repeat=2):
        part[to_rows, :, to_columns] = block[from_rows, :, from_columns]
    return part


def block_inverse(block: Floats, regression: Regression, trace: float, *, is_centred: bool) -> Inverse:
    """Factorise an (n, D, n, D) block in place, and return its solver for (nD, copies) tables.

    Centring leaves the constants to an intercept, which has no penalty.
    """
    (n, D), roots, ridge = block.shape[:2], regression.roots, regression.ridge
    if (roots != 1).any():
        block *= roots[:, None, None, None]
        block *= roots[:, None]
    unit = roots / np.linalg.norm(roots)

    def centred(table: Floats) -> Floats:
        by_row = table.reshape(n, -1)
        return (by_row - np.outer(unit, unit @ by_row)).reshape(table.shape) if is_centred else table

    matrix = block.reshape(n * D, n * D)
    if is_centred:
        constants = np.kron(unit[:, None], np.eye(D))
        pulls = product(matrix, constants)
        pulls -= constants @ (constants.T @ pulls) / 2
        left, right = np.hstack([constants, pulls]), np.hstack([pulls, constants])
        for tile in tiles(n * D, n * D):
            matrix[tile] -= product(left[tile], right.conj().T)
    if ridge >= WEAKEST * trace:
        diagonal = matrix.diagonal().copy()
        np.fill_diagonal(matrix, diagonal + ridge)
        potrf, trtrs = linalg.get_lapack_funcs(("potrf", "trtrs"), (matrix,))
        lower, has_failed = potrf(matrix.T, lower=True, overwrite_a=True, clean=False)

        def solve(Y: Floats) -> Floats:  # the transpose of a complex block is its conjugate
            half = trtrs(lower, centred(Y).conj(), lower=True)[0]
            return centred(trtrs(lower, half, lower=True, trans=2)[0].conj())

        if not has_failed:
            return solve
        np.fill_diagonal(
            matrix, diagonal
        )  # a kernel with a cusp keeps only half the digits between equal rows
    values, vectors = linalg.eigh(matrix.T, lower=False, overwrite_a=True, check_finite=False)
    kept = values > max(ROUNDING * trace, -2 * values[0])
    gains = np.divide(1, values + ridge, out=np.zeros(n * D), where=kept)[:, None]
    return lambda Y: centred(vectors.conj() @ (gains * (vectors.T @ centred(Y))))


def require_rows(n: int, squares: int) -> None:
    """Refuse a Gram matrix whose blocks have more than the limit of entries, for the sum of D² over them."""
    if n**2 * squares > MAX_ENTRIES:
        most = math.isqrt(MAX_ENTRIES // squares)
        raise TooLargeError(
            f"a kernel fit to {n:,} rows needs a Gram matrix of {n**2 * squares * 8 / 2**30:,.1f} GB; "
            f"here the limit is {most:,} rows, so fit a sample of them, or fit without a kernel."
        )


def tiles(count: int, width: int, least: int = 8) -> list[slice]:
    """Cut some rows of so many entries into runs of about `TILE` entries, and at least `least` rows."""
    step = max(least, TILE // width)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]
