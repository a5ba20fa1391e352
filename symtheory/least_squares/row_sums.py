"""Many rows reduced once, so that the rows of any fold can be replaced by a few that fit alike."""

import math

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.types import Floats, Ints

_FEWEST_TILE_ROWS = 256
_WORST_CONDITION = 1e6  # sums of products then keep ten digits


def with_moments(mean: Floats, spread: Floats) -> Floats:
    """Return rows, one more than `spread` has, with this mean and the covariance spreadᵀ spread."""
    root = math.sqrt(len(spread) + 1)
    # Reflecting an empty first row onto the constants gives the rows the mean 0, and keeps their products.
    pull = spread.sum(axis=0) / (root - 1)
    return np.asarray((root * np.vstack([pull, spread]) - pull) + mean)


class RowSums:
    """The sums of products of [1 X Y] over tiles of consecutive rows. Each is taken when it is first needed.

    Of the products among the outputs, only the squares matter to a fit.
    """

    def __init__(self, X: Floats, Y: Floats, weights: Floats) -> None:
        self._X, self._Y, self._weights = X, Y, weights
        self._tile = max(_FEWEST_TILE_ROWS, X.shape[1])
        self._tiles: dict[int, tuple[Floats, Floats]] = {}

    @cached_property
    def _origin(self) -> Floats:
        """A typical value. Measured from it, a column keeps its digits, and a constant one is exactly 0."""
        rows = np.flatnonzero(self._weights)
        some = rows[:: math.ceil(len(rows) / 100)]
        return np.asarray(np.median(np.hstack([self._X[some], self._Y[some]]), axis=0))

    def equivalent(self, rows: Ints) -> tuple[Floats, Floats]:
        """Return d + 2 rows on which every affine map has the same mean squared error at each output as on these."""
        d = self._X.shape[1]
        triangle, rest = self._by_cholesky(rows) or self._by_householder(rows)
        residuals = np.append(np.zeros(d), np.sqrt(rest))
        spread = np.vstack([triangle[1:, 1:], residuals]) / triangle[0, 0]
        table = with_moments(self._origin + triangle[0, 1:] / triangle[0, 0], spread)
        return table[:, :d], table[:, d:]

    def _table(self, rows: Ints | slice) -> Floats:
        d, weights = self._X.shape[1], self._weights[rows]
        table = np.ones((len(weights), 1 + len(self._origin)))
        np.subtract(self._X[rows], self._origin[:d], out=table[:, 1 : d + 1])
        np.subtract(self._Y[rows], self._origin[d:], out=table[:, d + 1 :])
        return table if (weights == 1).all() else table * np.sqrt(weights)[:, None]

    def _sums(self, rows: Ints | slice) -> tuple[Floats, Floats]:
        table = self._table(rows)
        return table[:, : self._X.shape[1] + 1].T @ table, np.einsum("ij,ij->j", table, table)

    def _by_cholesky(self, rows: Ints) -> tuple[Floats, Floats] | None:
        """Return the rows of [1 X] in the R factor and each output's squared residual, unless they would be inexact."""
        is_whole = np.bincount(rows // self._tile) == self._tile
        is_whole &= np.bincount(rows).max() == 1
        products, squares = self._sums(rows[~is_whole[rows // self._tile]])
        for tile in np.flatnonzero(is_whole).tolist():
            if tile not in self._tiles:
                self._tiles[tile] = self._sums(slice(tile * self._tile, (tile + 1) * self._tile))
            products += self._tiles[tile][0]
            squares += self._tiles[tile][1]
        inputs = len(products)
        varies = np.flatnonzero(squares[:inputs])
        try:
            lower = np.linalg.cholesky(products[np.ix_(varies, varies)])
        except np.linalg.LinAlgError:
            return None
        inverse, triangle = np.linalg.inv(lower), np.zeros(products.shape)
        triangle[: len(varies), varies] = lower.T
        triangle[: len(varies), inputs:] = inverse @ products[varies, inputs:]
        rest = squares[inputs:] - (triangle[:, inputs:] ** 2).sum(axis=0)
        is_exact = (inverse**2).sum(axis=0) @ squares[varies] <= _WORST_CONDITION
        return (triangle, rest) if is_exact and (_WORST_CONDITION * rest >= squares[inputs:]).all() else None

    def _by_householder(self, rows: Ints) -> tuple[Floats, Floats]:
        """Return the same from the rows themselves, as collinear inputs or an all but exact fit need."""
        inputs, triangle = self._X.shape[1] + 1, np.asarray(np.linalg.qr(self._table(rows), mode="r"))
        return triangle[:inputs], (triangle[inputs:, inputs:] ** 2).sum(axis=0)
