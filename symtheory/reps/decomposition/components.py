"""Isotypic components: all the copies of one real irreducible."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.checks import require_entries
from symtheory._core.types import Floats, Ints, Sparse
from symtheory.reps.matrices import is_dense

_TYPES = {0: "real", 1: "complex", 3: "quaternionic"}


@dataclass(frozen=True, eq=False)
class Component:
    """All the copies of one real irreducible, with the same matrices in each copy.

    The sparse `embedding` has `dimension` orthonormal columns for each copy in turn. The identity and
    the 0, 1 or 3 sparse `imaginary_units` span all the matrices that commute with the irreducible's.
    """

    embedding: Sparse
    dimension: int
    imaginary_units: tuple[Sparse, ...] = ()
    is_trivial: bool = False
    name: str = ""
    """What is known without a character: the weights of a classical group, or a letter within a permutation action."""
    labeller: Callable[[], str] | None = None

    @property
    def label(self) -> str:
        """The irreducible's label. It may take a character table, so it is found only on request."""
        return self.labeller() if self.labeller else self.name

    @property
    def multiplicity(self) -> int:
        return int(self.embedding.shape[1] // self.dimension)

    @property
    def type(self) -> str:
        """Whether the commuting matrices form the "real", "complex" or "quaternionic" numbers."""
        return _TYPES[len(self.imaginary_units)]

    @cached_property
    def basis(self) -> Floats:
        """The embedding as a dense array: `basis[:, i, :]` is an orthonormal basis of copy i."""
        require_entries(math.prod(self.embedding.shape), "a dense basis", "use the sparse embedding")
        return np.reshape(self.embedding.toarray(order="C"), (-1, self.multiplicity, self.dimension))

    @cached_property
    def units(self) -> Floats:
        """The identity and the imaginary units, as a dense stack."""
        return np.array([np.eye(self.dimension), *(unit.toarray() for unit in self.imaginary_units)])

    @cached_property
    def _factor(self) -> Floats | Sparse:
        return self.basis.reshape(self.embedding.shape) if is_dense(self.embedding) else self.embedding

    def coordinates(self, X: Floats) -> Floats:
        """Map vectors (..., d) to their coordinates (..., multiplicity, dimension)."""
        flat = X.reshape(-1, X.shape[-1]) @ self._factor
        return np.reshape(flat, (*X.shape[:-1], self.multiplicity, self.dimension))

    def vectors(self, coordinates: Floats) -> Floats:
        """Map coordinates (..., multiplicity, dimension) to vectors (..., d)."""
        size, width = self.embedding.shape
        return np.reshape(coordinates.reshape(-1, width) @ self._factor.T, (*coordinates.shape[:-2], size))

    def __repr__(self) -> str:
        return f"<{self.multiplicity} x {self.type} irreducible {self.label} of dimension {self.dimension}>"


@dataclass(frozen=True, eq=False)
class SharedComponent:
    """An irreducible that both φ and ψ contain, with the same matrices in all copies on both sides.

    It adds e m m′ to the rank: for each copy in φ, copy in ψ and unit, one equivariant map.
    """

    on_inputs: Component
    on_outputs: Component

    @property
    def label(self) -> str:
        return self.on_inputs.label

    @property
    def is_trivial(self) -> bool:
        return self.on_inputs.is_trivial

    @property
    def kind(self) -> tuple[int, int, int, int]:
        """(D, e, m, m′): the dimension, the number of units, and the two multiplicities."""
        part = self.on_inputs
        return part.dimension, 1 + len(part.imaginary_units), part.multiplicity, self.on_outputs.multiplicity

    @property
    def rank(self) -> int:
        return math.prod(self.kind[1:])

    @property
    def inputs(self) -> Floats:
        """The dense (d, m, D) basis."""
        return self.on_inputs.basis

    @property
    def outputs(self) -> Floats:
        """The dense (k, m′, D) basis."""
        return self.on_outputs.basis

    @property
    def units(self) -> Floats:
        """The dense (e, D, D) units."""
        return self.on_inputs.units


def as_sparse(matrix: Floats) -> Sparse:
    """Convert to sparse form, several times faster than SciPy, which counts for thousands of components."""
    height, width = matrix.shape
    places = np.tile(np.arange(height), width), height * np.arange(width + 1)
    result = sparse.csc_array((matrix.T.flatten(), *places), shape=matrix.shape)
    result.eliminate_zeros()
    return result


def interleaved(*shape: int) -> Ints:
    """Return the order that takes a flattened array with the axes (a, b, c, d, ...) to one with (a, c, b, d, ...)."""
    return np.arange(math.prod(shape)).reshape(shape).swapaxes(1, 2).ravel()


def paired(left: Sparse, left_dimension: int, right: Sparse, right_dimension: int) -> Sparse:
    """The Kronecker product of two embeddings, with its columns ordered by the pair of copies."""
    require_entries(left.nnz * right.nnz, "the change of basis", "use a smaller representation")
    left_copies, right_copies = left.shape[1] // left_dimension, right.shape[1] // right_dimension
    order = interleaved(left_copies, left_dimension, right_copies, right_dimension)
    # Through COO, since the default block format would store the zeros of a half-full right factor.
    return sparse.csc_array(sparse.kron(left, right, format="coo"))[:, order]


def in_each_copy(embedding: Sparse, change: Sparse) -> Sparse:
    """Multiply the basis of every copy by one matrix."""
    copies = embedding.shape[1] // change.shape[0]
    blocks = sparse.kron(sparse.eye_array(copies), change, format="csc")
    return sparse.csc_array(embedding @ blocks)


def orthonormal_copies(copies: Sparse, dimension: int) -> Floats:
    """Return an embedding that spans the projections of some copies of an irreducible, by Gram-Schmidt on whole copies.

    The product of two copies' bases commutes with the irreducible, so each step keeps its matrices.
    """
    require_entries(math.prod(copies.shape), "the change of basis", "use a smaller representation")
    rest, found = copies.toarray(), [np.empty((copies.shape[0], 0))]
    # The squares add up to the number of copies that are left.
    while (squares := (rest**2).sum(axis=0).reshape(-1, dimension).mean(axis=1)).sum() > 1 / 2:
        start = dimension * int((squares > squares.max() / 2).argmax())
        found.append(rest[:, start : start + dimension] / squares[start // dimension] ** 0.5)
        rest -= found[-1] @ (found[-1].T @ rest)
    return np.hstack(found)


def in_standard_order(components: Sequence[Component]) -> list[int]:
    """Return the components' indices in the order of dimension, type, weights and multiplicity."""

    def position(index: int) -> tuple[Any, ...]:
        part = components[index]
        numbers = [float(number) for number in re.findall(r"(?<==)[0-9.]+", part.name)]
        return part.dimension, len(part.imaginary_units), numbers, "odd" in part.name, part.multiplicity

    return sorted(range(len(components)), key=position)
