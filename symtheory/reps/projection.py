"""The projection Q_G onto the equivariant maps, and their dimension."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.checks import is_instance, real_array, require_entries
from symtheory._core.types import Array, Floats, Ints, Sparse
from symtheory.groups import Group, trivial
from symtheory.groups.permutations.recognition import shuffles_its_orbits
from symtheory.reps.averaging import Averaging, BasisMeans, ClusterMeans, OrbitalMeans
from symtheory.reps.representation import Representation, as_representation, on_same_generators
from symtheory.reps.spanning import (
    cells_by_size,
    coordinate_blocks,
    orbital_basis,
    probed_basis,
    signed_orbitals,
)

_BATCH = 1 << 20  # entries of basis maps written out at a time


@dataclass(frozen=True)
class BasisMaps:
    """A batch of orthogonal basis maps: map t is `values[t]` on `rows[t]` x `columns[t]`, and 0 elsewhere."""

    rows: Ints
    columns: Ints
    values: Array
    squares: Array

    def entries_of(self, W: Array) -> Array:
        return W[self.rows[:, :, None], self.columns[:, None, :]]


class Projection:
    """Q(W) = mean over g of φ(g) W ψ(g)ᵀ: the orthogonal projection of d x k maps onto the equivariant ones.

    φ acts on the d inputs and ψ, by default φ, on the k outputs. The group is never listed: for (signed)
    permutations, Q averages each orbit of index pairs.

    >>> from symtheory import group
    >>> Q = Projection(group("S3"))
    >>> Q.rank
    2
    >>> Q([[3, 6, 0], [0, 0, 0], [0, 0, 0]])
    array([[1., 1., 1.],
           [1., 1., 1.],
           [1., 1., 1.]])
    """

    def __init__(self, phi: Representation | Group, psi: Representation | Group | None = None) -> None:
        self._phi = as_representation(phi, "phi")
        self._psi = on_same_generators(self._phi, psi)

    @property
    def phi(self) -> Representation:
        return self._phi

    @property
    def psi(self) -> Representation:
        return self._psi

    @property
    def group(self) -> Group:
        return self._phi.group

    @property
    def shape(self) -> tuple[int, int]:
        """(d, k), the shape of the maps."""
        return self._phi.dimension, self._psi.dimension

    @property
    def is_exact(self) -> bool:
        return self._phi.is_exact and self._psi.is_exact

    @cached_property
    def rank(self) -> int:
        """The dimension of the equivariant maps, (χ_ψ|χ_φ)."""
        if self._phi.is_natural and self._psi.is_natural:
            return self.group.structure.rank
        return int(self._spanning.shape[0] if self._orbitals is None else self._orbitals[0].max() + 1)

    @cached_property
    def _orbitals(self) -> tuple[Ints, Ints | None] | None:
        if self._phi.points is None or self._psi.points is None:
            return None
        return signed_orbitals(self._phi.points, self._psi.points)

    @cached_property
    def _spanning(self) -> Sparse:
        return (
            probed_basis(self._phi, self._psi) if self._orbitals is None else orbital_basis(*self._orbitals)
        )

    @cached_property
    def _squares(self) -> Floats:
        """The squared length of each row of `_spanning`."""
        count = self._spanning.shape[0]
        return (
            np.ones(count)
            if self._orbitals is None
            else np.bincount(self._spanning.indices, None, count) * 1.0
        )

    @property
    def basis(self) -> Sparse:
        """A sparse (dk x rank) matrix B with orthonormal columns, so that Q = B Bᵀ on maps flattened by rows."""
        return (
            sparse.diags_array(self._squares**-0.5, shape=(self.rank, self.rank)) @ self._spanning
        ).T.tocsr()

    @property
    def pattern(self) -> Ints:
        """The weight sharing: entries with one number are equal, those with its negative opposite, and 0 is 0."""
        if self._orbitals is None:
            raise ValueError(
                "only (signed) permutations share weights entry by entry; look at basis instead."
            )
        labels, signs = self._orbitals
        return labels + 1 if signs is None else (labels + 1) * signs

    def __call__(self, W: Any) -> Array:
        """Project a map or a stack of maps (..., d, k): a NumPy or CuPy array, or a SymPy matrix."""
        if is_instance(W, "sympy", "MatrixBase"):
            return type(W)(self.project_exactly(self._checked(np.array(W.tolist(), dtype=object))).tolist())
        if is_instance(W, "cupy", "ndarray"):
            return self._project_on_device(self._checked(W))
        if not (isinstance(W, np.ndarray) and W.dtype == np.float64):
            W = real_array(W.toarray() if sparse.issparse(W) else W, "W")
        maps = self._checked(W).reshape(-1, *self.shape)
        if (projected := self._averaging(maps)) is None:
            real_array(W, "W")  # names the entry
            raise ValueError("the sums of W's entries overflow; scale it down.")
        return projected.reshape(W.shape)

    @cached_property
    def _averaging(self) -> Averaging:
        action = self.group.action
        has_large_clusters = (
            self._phi.is_natural and self._psi.is_natural and action.degree >= 8 * action.orbit_count
        )
        if has_large_clusters and shuffles_its_orbits(action):
            return ClusterMeans(action.orbit_labels)
        if self._orbitals is None or self._orbitals[1] is not None:
            return BasisMeans(self._spanning, self._squares)
        return OrbitalMeans(self._orbitals[0])

    def complement(self, W: Any) -> Array:
        """W⊥ = W − Q(W), the part that the symmetry forbids."""
        return W - self(W)

    def as_operator(self) -> Any:
        """Q as a SciPy `LinearOperator` on maps flattened by rows."""
        from scipy.sparse.linalg import LinearOperator

        def project(columns: Floats) -> Floats:
            return np.reshape(self(np.reshape(columns.T, (-1, *self.shape))), columns.T.shape).T

        size = self.shape[0] * self.shape[1]
        return LinearOperator((size, size), project, project, project, np.float64, project)

    def basis_maps(self, exact: bool = False) -> Iterator[BasisMaps]:
        """An orthogonal basis in batches of small dense blocks: of floats, or of SymPy numbers if `exact`."""
        spanning = self._spanning.tocsr()
        table, all_squares = None, _sympified(self._squares.astype(int)) if exact else self._squares
        if exact and self._orbitals is None and self.is_exact:
            table, all_squares = self._exact_basis
            spanning = sparse.csr_array(table.astype(np.float64))
        k = self.shape[1]
        first_row, first_column = np.divmod(spanning.indices[spanning.indptr[:-1]], k)
        for rows, row_cell, row_place in _cell_lookups(self._phi):
            for columns, column_cell, column_place in _cell_lookups(self._psi):
                chosen = np.flatnonzero((row_cell[first_row] >= 0) & (column_cell[first_column] >= 0))
                step = max(1, _BATCH // max(rows.shape[1], columns.shape[1]) ** 2)
                for batch in (chosen[start : start + step] for start in range(0, len(chosen), step)):
                    entries = spanning[batch].tocoo()
                    numbers = entries.data if table is None else table[batch[entries.row], entries.col]
                    values = np.zeros((len(batch), rows.shape[1], columns.shape[1]), dtype=numbers.dtype)
                    values[entries.row, row_place[entries.col // k], column_place[entries.col % k]] = numbers
                    if exact:
                        values = _sympified(values)
                    places = rows[row_cell[first_row[batch]]], columns[column_cell[first_column[batch]]]
                    yield BasisMaps(*places, values, all_squares[batch])

    @cached_property
    def _exact_basis(self) -> tuple[Array, Array]:
        from symtheory.reps.exact import exact_basis

        return exact_basis(self._phi, self._psi)

    def project_exactly(self, W: Array) -> Array:
        import sympy

        projected = _sympified(np.zeros(self.shape))
        for maps in self.basis_maps(exact=True):
            means = (maps.values * maps.entries_of(W)).sum(axis=(1, 2)) / maps.squares
            np.add.at(
                projected,
                (maps.rows[:, :, None], maps.columns[:, None, :]),
                maps.values * means[:, None, None],
            )
        return projected if self._orbitals is not None else np.frompyfunc(sympy.expand, 1, 1)(projected)

    def _project_on_device(self, W: Array) -> Array:
        from symtheory._core.backends.cuda import Cuda

        device = Cuda()
        if W.dtype.kind not in "biuf":
            raise ValueError(f"W has dtype {W.dtype}; pass real numbers.")
        if not self.rank:
            return device.xp.zeros(W.shape)
        flat = W.astype(np.float64, copy=False).reshape(-1, self._spanning.shape[1])
        means = (device.sparse(self._spanning) @ flat.T) / device.array(self._squares)[:, None]
        return (device.sparse(self._spanning.T) @ means).T.reshape(W.shape)

    def _checked(self, W: Array) -> Array:
        if tuple(W.shape[-2:]) != self.shape:
            d, k = self.shape
            raise ValueError(
                f"W has shape {W.shape}, but the group acts on {d} inputs and {k} outputs; "
                f"pass a ({d}, {k}) matrix or a stack of them."
            )
        require_entries(self.shape[0] * self.shape[1], "a dense projection", "work on a smaller graph")
        return W

    def __repr__(self) -> str:
        return (
            f"Projection({self._phi!r})"
            if self._psi is self._phi
            else f"Projection({self._phi!r}, {self._psi!r})"
        )


Symmetry = Projection | Representation | Group


def as_projection(symmetry: object, name: str = "symmetry") -> Projection:
    """A group or a representation stands for its projection."""
    return symmetry if isinstance(symmetry, Projection) else Projection(as_representation(symmetry, name))


def no_symmetry(d: int, k: int) -> Projection:
    """The identity on d x k maps."""
    nothing = trivial(1)
    return Projection(Representation.trivial(nothing, d), Representation.trivial(nothing, k))


def character_inner_product(phi: Representation | Group, psi: Representation | Group | None = None) -> int:
    """(χ_ψ|χ_φ) = mean over g of χ_ψ(g) χ_φ(g): the dimension of the equivariant maps.

    By Burnside's lemma it counts the orbits on index pairs, which is how it is found.

    >>> from symtheory import group
    >>> character_inner_product(group("S100 x S107"))
    6
    """
    return Projection(phi, psi).rank


def _cell_lookups(phi: Representation) -> Iterator[tuple[Ints, Ints, Ints]]:
    """For each size of block: the blocks, and each coordinate's block (−1 for other sizes) and place in it."""
    for blocks in cells_by_size(coordinate_blocks(phi)):
        block, place = np.full((2, phi.dimension), -1)
        block[blocks], place[blocks] = np.indices(blocks.shape)
        yield blocks, block, place


def _sympified(values: Array) -> Array:
    import sympy

    return np.frompyfunc(lambda x: sympy.Integer(x) if x in (-1, 0, 1) else sympy.sympify(x), 1, 1)(values)
