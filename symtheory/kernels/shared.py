"""A kernel between what two nodes of an orbit see, with landmarks in place of all the rows.

A node's description has two parts. One is the inputs' projection on the vectors that its stabiliser fixes: their
invariant part, which is common to all nodes, and a local rest. The other is the node's own channels.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from symtheory._core.backends.blas import product
from symtheory._core.caching import cached_property
from symtheory._core.types import Array, Floats, Ints
from symtheory.kernels.functions import Kernel
from symtheory.kernels.gram import WEAKEST, tiles
from symtheory.kernels.orbits import Orbit, orbits_of
from symtheory.reps import Projection

BATCH = 4096
"""The cells that are described at a time."""

_COMMON_TILES = 64  # the products of the common parts are held for so many at a time, which take 32 MB


@dataclass(frozen=True, eq=False)
class Cells:
    """Some nodes of one orbit in some samples: the local parts of their descriptions, and the wholes' squares."""

    samples: Ints
    local: Floats
    squares: Floats

    def __getitem__(self, rows: Ints | slice) -> Cells:
        return Cells(self.samples[rows], self.local[rows], self.squares[rows])


@dataclass(frozen=True, eq=False)
class SharedGram:
    """The kernel among the cells of the rows X. The `factors` scale the projection and the node's own channels."""

    kernel: Kernel
    Q: Projection
    X: Floats
    factors: tuple[float, float]

    @cached_property
    def _parts(self) -> tuple[Floats, Floats, Floats]:
        """The invariant coordinates of each row, and tables of the rest and of the whole."""
        orbits, (n, d) = orbits_of(self.Q), self.X.shape
        by_channel = self.X.reshape(n, -1, orbits.channels[0]).mT.reshape(-1, d // orbits.channels[0])
        common = by_channel @ orbits.invariants
        rest = (by_channel - common @ orbits.invariants.T).reshape(n, orbits.channels[0], -1).mT
        return common.reshape(n, -1), orbits.table(rest), orbits.table(self.X)

    def using(self, kernel: Kernel, factors: tuple[float, float]) -> SharedGram:
        other = SharedGram(kernel, self.Q, self.X, factors)
        vars(other).update(_parts=self._parts)
        return other

    def cells(self, orbit: Orbit, numbers: Ints) -> Cells:
        """Describe the cells with these numbers, which count an orbit's nodes sample by sample."""
        (samples, places), (_, rest, whole) = np.divmod(numbers, len(orbit.nodes)), self._parts
        local = orbit.local.sums(rest, samples, places) * (
            self.factors[0] / orbit.local.sizes[:, None] ** 0.5
        )
        own = whole[:, samples, orbit.nodes[places]].T if self.factors[1] else np.zeros((len(samples), 1))
        local = np.hstack([local.reshape(len(samples), -1), self.factors[1] * own])
        return Cells(samples, local, self._common_squares[samples] + np.einsum("ij,ij->i", local, local))

    @cached_property
    def _common_squares(self) -> Floats:
        return np.asarray(self.factors[0] ** 2 * (self._parts[0] ** 2).sum(axis=1))

    def matrix(self, first: Cells, second: Cells) -> Floats:
        """Return k between two sets of its own cells."""
        (rows, row_of), (columns, column_of) = (
            np.unique(x.samples, return_inverse=True) for x in (first, second)
        )
        common = self._common(self._parts[0][rows], columns).take(column_of, axis=1)
        matrix = np.empty((len(row_of), len(column_of)))
        for tile in tiles(*matrix.shape):
            matrix[tile] = self._values(first[tile], second, common[row_of[tile]])
        return matrix

    def _common(self, coordinates: Floats, rows: Ints) -> Floats:
        """Return the inner products of some invariant coordinates with those of its own rows."""
        if not coordinates.shape[1]:
            return np.zeros((len(coordinates), len(rows)))
        return product(coordinates, self.factors[0] ** 2 * self._parts[0][rows].T)

    def _values(self, first: Cells, second: Cells, common: Floats) -> Array:
        common += product(first.local, second.local.T)
        return self.kernel.of_products(common, first.squares[:, None], second.squares)

    def at(self, X: Floats, coefficients: Floats) -> Floats:
        """Return Σ k(cell, landmark) α at the cells of other rows. The landmarks are the cells whose α is not 0."""
        orbits, values = orbits_of(self.Q), np.zeros((len(X), self.Q.shape[1]))
        used = np.flatnonzero(coefficients.any(axis=1))
        for tile in tiles(len(X), 1 + max(len(used), X.shape[1]) // _COMMON_TILES) if len(used) else []:
            new = SharedGram(self.kernel, self.Q, X[tile], self.factors)
            common = self._common(new._parts[0], used)  # it serves every orbit
            for orbit in orbits.each:
                columns = orbits.columns(orbit)
                alpha = coefficients[:, columns].reshape(-1, columns.shape[1])
                if len(chosen := np.flatnonzero(alpha.any(axis=1))):
                    landmarks = self.cells(orbit, chosen)
                    own = common.take(used.searchsorted(landmarks.samples), axis=1)
                    found = self._combination(new, orbit, landmarks, own, alpha[chosen])
                    values[tile, columns] = found.reshape(-1, *columns.shape)
        return values

    def _combination(
        self, new: SharedGram, orbit: Orbit, landmarks: Cells, common: Floats, alpha: Floats
    ) -> Floats:
        values = np.empty((len(new.X) * len(orbit.nodes), alpha.shape[1]))
        for start in range(0, len(values), BATCH):
            batch = new.cells(orbit, np.arange(start, min(start + BATCH, len(values))))
            for tile in tiles(len(batch.samples), len(alpha)):
                some = batch[tile]
                values[start:][tile] = product(self._values(some, landmarks, common[some.samples]), alpha)
        return values


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Nyström's features: an orthonormal basis of the functions k(·, landmark), whose Gram matrix is UᵀU."""

    gram: SharedGram
    numbers: Ints
    cells: Cells
    U: Floats

    @staticmethod
    def among(gram: SharedGram, orbit: Orbit, numbers: Ints, most: int) -> Landmarks:
        """Draw at most so many of some cells, and keep those that the others do not span.

        A far cell has few neighbours to stand for it, so its chance is larger.
        """
        cells = gram.cells(orbit, numbers)
        keys = np.random.default_rng(0).exponential(size=len(numbers)) / (1 + cells.squares)
        drawn = np.sort(keys.argsort()[:most])
        numbers, cells = numbers[drawn], cells[drawn]
        K = gram.matrix(cells, cells)
        U, pivots, rank, _ = lapack.dpstrf(K.T, WEAKEST * np.median(K.diagonal()), overwrite_a=True)
        kept = pivots[:rank] - 1
        return Landmarks(gram, numbers[kept], cells[kept], np.asfortranarray(U[:rank, :rank]))

    def features(self, cells: Cells) -> Floats:
        K = self.gram.matrix(cells, self.cells)
        return np.asarray(blas.dtrsm(1, self.U, K.T, trans_a=True, overwrite_b=True).T)

    def coefficients(self, weights: Floats) -> Floats:
        """Return the α of the function that has these weights on the features."""
        return np.asarray(blas.dtrsm(1, self.U, weights))
