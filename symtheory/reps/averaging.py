"""Q on stacks of NumPy matrices. For permutations it replaces each entry by the mean of its orbital."""

from __future__ import annotations

from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import sparse

from symtheory._core.checks import available_cores
from symtheory._core.types import Floats, Ints, Sparse

_BATCH = 1 << 17  # entries handled at a time
_LANES = 8
_THREADED = 1 << 22  # from this many entries on, a stack is shared among the cores


class Averaging(ABC):
    """Subclasses project one batch of matrices, and tell whether all their means were finite."""

    def __init__(self, size: int) -> None:
        self.size, self.step = size, max(1, _BATCH // size)

    @abstractmethod
    def _project(self, maps: Floats, out: Floats) -> bool: ...

    def __call__(self, maps: Floats) -> Floats | None:
        """None if an entry is not finite. Seeing that from the means saves a pass over the stack."""
        out = np.empty(maps.shape)

        def run(starts: range) -> bool:
            with np.errstate(invalid="ignore"):
                return all(self._project(maps[i : i + self.step], out[i : i + self.step]) for i in starts)

        starts = range(0, len(maps), self.step)
        threads = min(available_cores(), len(starts), 1 + maps.size // _THREADED)
        if threads <= 1:
            return out if run(starts) else None
        with ThreadPoolExecutor(threads) as pool:
            shares = [
                starts[len(starts) * i // threads : len(starts) * (i + 1) // threads] for i in range(threads)
            ]
            return out if all(pool.map(run, shares)) else None


class OrbitalMeans(Averaging):
    def __init__(self, labels: Ints) -> None:
        super().__init__(labels.size)
        self._labels, self._count = labels.ravel().astype(np.intp), int(labels.max()) + 1
        # Consecutive additions to one sum wait for each other, so a large orbital gets several sums.
        self._lanes = _LANES if self._count * 2 * _LANES <= min(self.size, 4096) else 1
        self._sizes = np.bincount(self._labels)
        self._batches: dict[int, tuple[Ints, Floats, Sparse]] = {}

    def _batch(self, count: int) -> tuple[Ints, Floats, Sparse]:
        """For `count` maps as one long vector: each entry's orbital, the orbitals' sizes, and a matrix that adds."""
        if count not in self._batches:
            orbitals = (self._labels + self._count * np.arange(count)[:, None]).ravel()
            sums = (orbitals * self._lanes + np.arange(len(orbitals)) % self._lanes).astype(np.int32)
            starts, shape = (
                np.arange(len(sums) + 1, dtype=np.int32),
                (count * self._count * self._lanes, len(sums)),
            )
            self._batches[count] = (
                orbitals,
                np.tile(1.0 * self._sizes, count),
                sparse.csc_array((np.ones(len(sums)), sums, starts), shape),
            )
        return self._batches[count]

    def _project(self, maps: Floats, out: Floats) -> bool:
        orbitals, sizes, adder = self._batch(len(maps))
        means = (adder @ maps.ravel()).reshape(-1, self._lanes) @ np.ones(self._lanes) / sizes
        means.take(orbitals, out=out.reshape(-1), mode="wrap")
        return bool(np.isfinite(means).all())

    def __call__(self, maps: Floats) -> Floats | None:
        if len(maps) > max(2, self.step):
            return super().__call__(maps)
        # For so few maps the adding matrix would cost more than it saves, and several times their memory.
        means = (
            np.reshape([np.bincount(self._labels, W.ravel()) for W in maps], (-1, self._count)) / self._sizes
        )
        return means.take(self._labels, axis=1).reshape(maps.shape) if np.isfinite(means).all() else None


class ClusterMeans(Averaging):
    """For all permutations within clusters the orbitals are blocks, so whole rows are added and copied."""

    def __init__(self, labels: Ints) -> None:
        super().__init__(len(labels) ** 2)
        self._labels, self._sizes = labels, np.bincount(labels)
        self._pairs = np.maximum(1, np.outer(self._sizes, self._sizes) - np.diag(self._sizes))
        self._adders: dict[int, Sparse] = {}

    def _adder(self, count: int) -> Sparse:
        """It adds up each cluster's rows, in `count` matrices below each other."""
        if count not in self._adders:
            rows = (self._labels + len(self._sizes) * np.arange(count)[:, None]).ravel()
            self._adders[count] = sparse.csc_array((np.ones(len(rows)), rows, np.arange(len(rows) + 1)))
        return self._adders[count]

    def _project(self, maps: Floats, out: Floats) -> bool:
        labels, (count, N, _), M = self._labels, maps.shape, len(self._sizes)
        rows = self._adder(count) @ maps.reshape(-1, N)
        blocks = (self._adder(1) @ rows.T).T.reshape(count, M, M)
        diagonals = (self._adder(count) @ maps.diagonal(0, 1, 2).ravel()).reshape(count, M)
        blocks[:, np.arange(M), np.arange(M)] -= diagonals
        (blocks / self._pairs).take(labels, axis=2).take(labels, axis=1, out=out, mode="wrap")
        out[:, np.arange(N), np.arange(N)] = (diagonals / self._sizes)[:, labels]
        return bool(np.isfinite(blocks).all())


class BasisMeans(Averaging):
    """For signs and general matrices: coordinates in an orthogonal basis, and back."""

    def __init__(self, spanning: Sparse, squares: Floats) -> None:
        super().__init__(spanning.shape[1])
        self._spanning, self._squares = spanning, squares

    def _project(self, maps: Floats, out: Floats) -> bool:
        means = (self._spanning @ maps.reshape(len(maps), -1).T).T / self._squares
        out[:] = (means @ self._spanning).reshape(out.shape)
        return bool(np.isfinite(maps).all())  # an entry that must vanish is in no mean
