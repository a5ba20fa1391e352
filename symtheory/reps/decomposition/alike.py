"""Irreducibles of one kind side by side, and the transform that takes values at the nodes to their coordinates."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from symtheory._core.backends import Backend, get_backend
from symtheory._core.checks import require_entries
from symtheory._core.types import Array, Floats, Sparse
from symtheory.reps.decomposition.components import Component, as_sparse, interleaved, paired
from symtheory.reps.matrices import fastest_form


@dataclass(frozen=True, eq=False)
class Transform:
    """The matrix `left` H `right`, where H takes each run of rows as a grid with these sides to its waves.

    H is Hartley's transform: the real part of Fourier's less the imaginary one. It is orthogonal and symmetric,
    and the waves of the frequencies k and −k span a plane that every shift of the grid only turns.
    """

    left: Sparse
    sides: tuple[int, ...]
    right: Sparse
    backend: Backend = field(default_factory=lambda: get_backend("cpu"))

    @property
    def T(self) -> Transform:
        return replace(self, left=self.right.T.tocsr(), right=self.left.T.tocsr())

    def on(self, backend: Backend) -> Transform:
        return Transform(backend.sparse(self.left), self.sides, backend.sparse(self.right), backend)

    def __matmul__(self, columns: Array) -> Array:
        values = self.right @ columns
        grids = values.reshape(len(values) // math.prod(self.sides), *self.sides, values.shape[1])
        spectrum = self.backend.fourier(grids, tuple(range(1, 1 + len(self.sides))))
        return self.left @ (spectrum.real - spectrum.imag).reshape(values.shape)


@dataclass(frozen=True, eq=False)
class Alike:
    """`count` irreducibles of one dimension and type, with as many copies of each.

    The first of the `bases` has orthonormal columns, which go by irreducible, then by copy, then by coordinate.
    The others are its images under the imaginary units. With `waves`, their rows are the columns of that transform,
    and otherwise they are the nodes.
    """

    bases: tuple[Sparse, ...]
    count: int
    dimension: int
    is_trivial: bool = False
    waves: Transform | None = None

    @property
    def multiplicity(self) -> int:
        return int(self.bases[0].shape[1] // (self.count * self.dimension))

    @property
    def kind(self) -> tuple[int, int, int]:
        """(D, e, m): the dimension, the number of units, and the multiplicity."""
        return self.dimension, len(self.bases), self.multiplicity

    @staticmethod
    def of(components: Sequence[Component]) -> Alike:
        """Put components of one kind side by side."""
        first, bases = components[0], [sparse.hstack([part.embedding for part in components], format="csc")]
        for units in zip(*(part.imaginary_units for part in components), strict=True):
            each_copy = [unit for unit in units for _ in range(first.multiplicity)]
            bases.append(bases[0] @ sparse.block_diag(each_copy, format="csc"))
        return Alike(tuple(bases), len(components), first.dimension, first.is_trivial)

    def at_nodes(self, basis: Sparse) -> Array | Sparse | Transform:
        """Return one of the bases, or some of their columns, as a matrix whose rows are the nodes."""
        return fastest_form(basis) if self.waves is None else replace(self.waves, right=basis.tocsr())

    def written_out(self) -> Alike:
        """Return the same without a transform."""
        if self.waves is None:
            return self
        require_entries(
            max(self.waves.left.shape) * self.bases[0].shape[1], "the change of basis", "use fewer nodes"
        )
        embedding = as_sparse(self.waves @ self.bases[0].toarray())
        images = (embedding @ (self.bases[0].T @ basis) for basis in self.bases[1:])
        return replace(self, bases=(embedding, *images), waves=None)

    def outer(self, other: Alike) -> Alike:
        """Return the products with another group's irreducibles. One of the two kinds must be of real type."""
        other = other.written_out()
        pairs = [(basis, other.bases[0]) for basis in self.bases]
        pairs += [(self.bases[0], basis) for basis in other.bases[1:]]
        dimension = self.dimension * other.dimension
        order = interleaved(self.count, self.multiplicity, other.count, other.multiplicity, dimension)
        bases = [paired(left, self.dimension, right, other.dimension)[:, order] for left, right in pairs]
        waves = self.waves
        if waves:  # each of the other's coordinates gets grids of its own
            size = other.bases[0].shape[0]
            rows = np.arange(bases[0].shape[0]).reshape(-1, size).T.ravel()
            to_nodes = sparse.kron(waves.left, sparse.eye_array(size), format="csc")[:, rows].tocsr()
            waves = Transform(to_nodes, waves.sides, sparse.eye_array(len(rows), format="csr"))
            bases = [basis[rows] for basis in bases]
        is_trivial = self.is_trivial and other.is_trivial
        return Alike(tuple(bases), self.count * other.count, dimension, is_trivial, waves)

    def units(self) -> Floats:
        """Return each irreducible's imaginary units, in the shape (count, e − 1, D, D)."""
        D, units = self.dimension, np.zeros((self.count, len(self.bases) - 1, self.dimension, self.dimension))
        first_copies = np.arange(self.bases[0].shape[1]).reshape(self.count, -1)[:, :D].ravel()
        for index, basis in enumerate(self.bases[1:]):
            entries = (self.bases[0][:, first_copies].T @ basis[:, first_copies]).tocoo()
            inside = entries.row // D == entries.col // D
            rows, columns = entries.row[inside], entries.col[inside]
            units[rows // D, index, rows % D, columns % D] = entries.data[inside]
        return units

    def components(self) -> Iterator[Component]:
        embedding = replace(self, bases=self.bases[:1]).written_out().bases[0]
        width = self.multiplicity * self.dimension
        for index, units in enumerate(self.units()):
            own = embedding[:, index * width : (index + 1) * width] if self.count > 1 else embedding
            yield Component(own, self.dimension, tuple(map(as_sparse, units)), self.is_trivial)


def merged(found: Iterable[Alike]) -> list[Alike]:
    """Join all those of one kind that share their transform, or have none."""
    by_kind = defaultdict(list)
    for alike in found:
        by_kind[alike.kind, alike.is_trivial, alike.waves].append(alike)
    return [_side_by_side(same) if same[1:] else same[0] for same in by_kind.values()]


def _side_by_side(same: Sequence[Alike]) -> Alike:
    bases = zip(*(alike.bases for alike in same), strict=True)
    joined = tuple(sparse.hstack(each, format="csc") for each in bases)
    return replace(same[0], bases=joined, count=sum(alike.count for alike in same))
