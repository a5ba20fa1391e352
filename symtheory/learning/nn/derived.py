"""Representations that follow from another one's matrices."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.types import Floats, Ints, Sparse
from symtheory.groups.compact_group import Element
from symtheory.groups.permutations.permutation_group import permutation_matrix
from symtheory.reps import Representation
from symtheory.reps.facts import algebra_matrices, generator_matrices, matrix_at
from symtheory.reps.matrices import numeric
from symtheory.reps.rules.rule import Rule


@dataclass(frozen=True, eq=False)
class Derived(Rule):
    source: Representation

    def at(self, g: Element) -> Sparse:
        return self.image(sparse.csc_array(matrix_at(self.source, g)))

    @cached_property
    def generator_matrices(self) -> tuple[Sparse, ...]:
        return tuple(map(self.image, generators_of(self.source)))

    @abstractmethod
    def image(self, matrix: Sparse) -> Sparse:
        """Return an element's matrix in this representation, from its matrix in the source."""


@dataclass(frozen=True, eq=False)
class OnOrbit(Derived):
    """The permutations of an orbit (points, coordinates, columns) of frames."""

    orbit: Floats

    @property
    def dimension(self) -> int:
        return len(self.orbit)

    def image(self, matrix: Sparse) -> Sparse:
        moved = np.array([matrix @ frame for frame in self.orbit])
        return permutation_matrix(np.tensordot(moved, self.orbit, axes=([1, 2], [1, 2])).argmax(axis=1))


class OnSignedPoints(Derived):
    """The permutations of e₀, −e₀, e₁, −e₁, ..., for a source of signed permutations."""

    @property
    def dimension(self) -> int:
        return 2 * self.source.dimension

    def image(self, matrix: Sparse) -> Sparse:
        places = abs(matrix).argmax(axis=0)
        is_negated = matrix.sum(axis=0) < 0
        images = np.column_stack([2 * places + is_negated, 2 * places + ~is_negated])
        return permutation_matrix(images.ravel())


@dataclass(frozen=True, eq=False)
class OnLengths(Derived):
    """The permutations of the vectors that the source moves as wholes. `vectors` labels their coordinates."""

    vectors: Ints

    @property
    def dimension(self) -> int:
        return int(self.vectors.max()) + 1

    def image(self, matrix: Sparse) -> Sparse:
        firsts = np.unique(self.vectors, return_index=True)[1]
        return permutation_matrix(self.vectors[abs(matrix[:, firsts]).argmax(axis=0)])


@dataclass(frozen=True, eq=False)
class OnProducts(Derived):
    """A part of a tensor power. Each row of `factors` lists the coordinates of one product."""

    factors: Ints

    @property
    def dimension(self) -> int:
        return len(self.factors)

    def image(self, matrix: Sparse) -> Sparse:
        return sparse.csc_array(math.prod(self._by_factor(matrix)))

    @cached_property
    def algebra_matrices(self) -> tuple[Sparse, ...]:
        """The derivatives by Leibniz's rule, in which the algebra acts on one factor at a time."""
        still = self._by_factor(sparse.eye_array(self.source.dimension, format="csc"))
        derivatives = []
        for matrix in algebra_matrices(self.source):
            moved = self._by_factor(matrix)
            terms = (math.prod([*still[:i], moved[i], *still[i + 1 :]]) for i in range(len(moved)))
            derivatives.append(sparse.csc_array(sum(terms)))
        return tuple(derivatives)

    def _by_factor(self, matrix: Sparse) -> list[Sparse]:
        return [sparse.csc_array(matrix)[:, column][column] for column in self.factors.T]


def generators_of(phi: Representation) -> list[Sparse]:
    return [sparse.csc_array(matrix) for matrix in generator_matrices(phi)]


def matrices_of(phi: Representation) -> list[Sparse]:
    """Return the matrices with which a linear map must commute to be equivariant."""
    return [*generators_of(phi), *map(numeric, algebra_matrices(phi))]
