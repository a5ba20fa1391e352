"""The ways to give each element of a group its matrix. A `Representation` wraps one rule.

A rule remembers how it was built, so that a projection can work on the pieces.
"""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.types import Ints, Sparse
from symtheory.columns.layout import Layout
from symtheory.columns.names import unnamed
from symtheory.groups.compact.matrix_group import MatrixGroup
from symtheory.groups.compact_group import CompactGroup, Element
from symtheory.groups.permutations.action import Action, cells, components, joined
from symtheory.groups.permutations.permutation_group import Group
from symtheory.reps import matrices
from symtheory.reps.matrices import Matrix


@dataclass(frozen=True)
class Points:
    """A representation that permutes the basis vectors or, if `signed`, these and then their negatives."""

    action: Action
    signed: bool

    @property
    def dimension(self) -> int:
        return self.action.degree // 2 if self.signed else self.action.degree


@dataclass(frozen=True, eq=False)
class Rule(ABC):
    """One way to build a representation.

    A new one is a frozen dataclass that defines `dimension` and `at`, and `algebra_matrices` if a continuous
    group may act through it. It is saved as its `kind` and its fields, which may be numbers, arrays, rules or
    representations.
    """

    group: CompactGroup
    kind: ClassVar[str]
    kinds: ClassVar[dict[str, type[Rule]]] = {}

    def __init_subclass__(cls, kind: str | None = None) -> None:
        cls.kind = kind or cls.__name__.lower()
        Rule.kinds[cls.kind] = cls

    @property
    @abstractmethod
    def dimension(self) -> int: ...

    @abstractmethod
    def at(self, g: Element) -> Matrix: ...

    @cached_property
    def generator_matrices(self) -> tuple[Matrix, ...]:
        return tuple(map(self.at, self.group.generating_elements))

    @cached_property
    def algebra_matrices(self) -> tuple[Sparse, ...]:
        """The derivative along each generator of the group's algebra. By default the rule is locally constant."""
        return (sparse.csc_array((self.dimension, self.dimension)),) * len(self.group.algebra)

    @property
    def all_matrices(self) -> tuple[Matrix, ...]:
        """Those of the generators, and then those of the algebra. A map that commutes with them is equivariant."""
        return self.generator_matrices + self.algebra_matrices

    @property
    def coordinate_blocks(self) -> Ints:
        """Label the smallest sets of coordinates that the group keeps among themselves."""
        if self.points is not None and not self.points.signed:
            return self.points.action.orbit_labels
        links = [matrices.numeric(matrix).nonzero() for matrix in self.all_matrices]
        sources, targets = joined(rows for rows, _ in links), joined(columns for _, columns in links)
        return components(self.dimension, sources, targets)

    @property
    def pieces(self) -> tuple[Rule, ...]:
        """The rules from which this one is built. Working on them spares writing out large matrices."""
        return ()

    @cached_property
    def permutes(self) -> bool:
        """Whether all matrices are signed permutations."""
        if self.pieces:
            return all(piece.permutes for piece in self.pieces)
        if any(a.count_nonzero() for a in self.algebra_matrices):
            return False
        return all(matrices.signed_points(image) is not None for image in self.generator_matrices)

    @cached_property
    def points(self) -> Points | None:
        if not self.permutes:
            return None
        moved = [points for m in self.generator_matrices if (points := matrices.signed_points(m)) is not None]
        signed = any((points[: self.dimension] >= self.dimension).any() for points in moved)
        size = 2 * self.dimension if signed else self.dimension
        return Points(Action.of(size, (points[:size] for points in moved)), signed)

    @cached_property
    def is_exact(self) -> bool:
        if self.pieces:
            return all(piece.is_exact for piece in self.pieces)
        return self.permutes or all(map(matrices.is_known_exactly, self.all_matrices))

    @property
    def was_given_floats(self) -> bool:
        """Whether the user gave a matrix in floats. If not, a result must be exact even where our matrices are not."""
        if self.pieces:
            return any(piece.was_given_floats for piece in self.pieces)
        return not self.is_exact and (not isinstance(self.group, MatrixGroup) or self.group._was_given_floats)

    @property
    def is_natural(self) -> bool:
        """Whether this is a permutation group's own action on its nodes."""
        return False

    @cached_property
    def layout(self) -> Layout | None:
        """Which coordinate is which node and channel, if the way that the rule was built tells."""
        return None

    def with_layout(self, layout: Layout | None) -> Rule:
        """Return the same rule with other names for its coordinates."""
        named = copy.copy(self)
        vars(named)["layout"] = layout
        return named

    @property
    def factor_sizes(self) -> tuple[int, ...]:
        """The dimensions of the factors of a tensor product, the slowest index first."""
        return (self.dimension,)

    @property
    def is_saved_by_images(self) -> bool:
        """Whether a file holds the rule's matrices, and so opens without its class. That takes a permutation group."""
        return isinstance(self.group, Group) and not self.pieces


class Defining(Rule):
    """The group's own matrices."""

    @property
    def dimension(self) -> int:
        return self.group.degree

    def at(self, g: Element) -> Matrix:
        return self.group.matrix(g)

    @cached_property
    def generator_matrices(self) -> tuple[Matrix, ...]:
        if isinstance(self.group, MatrixGroup) and self.group._exact is not None:
            return tuple(self.group._exact)
        return tuple(map(self.at, self.group.generating_elements))

    @cached_property
    def algebra_matrices(self) -> tuple[Sparse, ...]:
        return self.group.algebra


@dataclass(frozen=True, eq=False)
class Natural(Defining):
    """A permutation group on its nodes. No matrix is needed to work with it."""

    group: Group
    permutes = True
    is_natural = True

    @cached_property
    def points(self) -> Points:
        return Points(self.group._action, signed=False)

    @cached_property
    def layout(self) -> Layout:
        return Layout.on(self.group.nodes or unnamed(self.group.degree))


@dataclass(frozen=True, eq=False)
class Trivial(Rule):
    is_saved_by_images = False
    size: int

    @property
    def dimension(self) -> int:
        return self.size

    def at(self, g: Element) -> Matrix:
        return sparse.eye_array(self.size, format="csc")

    @cached_property
    def layout(self) -> Layout | None:
        return Layout.of(1) if self.size == 1 else None

    @cached_property
    def generator_matrices(self) -> tuple[Matrix, ...]:
        return (self.at(self.group.identity),) * len(self.group.generating_elements)


def cells_by_size(labels: Ints) -> list[Ints]:
    """Return the cells of a partition, with all those of one size stacked in one array."""
    by_size: dict[int, list[Ints]] = {}
    for cell in cells(labels):
        by_size.setdefault(len(cell), []).append(cell)
    return [np.array(same) for same in by_size.values()]
