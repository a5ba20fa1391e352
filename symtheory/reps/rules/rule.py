"""The ways to give each element of a group its matrix. A `Representation` wraps one rule.

A rule remembers how it was built, so that a projection can work on the pieces.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.checks import require_degree
from symtheory._core.types import Ints, Sparse
from symtheory.groups.compact.matrix_group import MatrixGroup
from symtheory.groups.compact.products import ProductGroup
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
    group: CompactGroup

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
    def pieces(self) -> tuple[Rule, ...]:
        """The rules that this one joins. Asking them spares writing out large matrices."""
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
        return self.permutes or all(
            map(matrices.is_known_exactly, self.generator_matrices + self.algebra_matrices)
        )

    @property
    def was_given_floats(self) -> bool:
        """Whether the user gave a matrix in floats. If not, a result must be exact even where our matrices are not."""
        if self.pieces:
            return any(piece.was_given_floats for piece in self.pieces)
        return not self.is_exact and not (
            isinstance(self.group, MatrixGroup) and self.group.exact is not None
        )

    @property
    def is_natural(self) -> bool:
        """Whether this is a permutation group's own action on its nodes."""
        return False

    @property
    def nodes(self) -> tuple[str, ...] | None:
        """The names of the nodes, if the coordinates go node by node."""
        return None

    @cached_property
    def results(self) -> dict[str, Any]:
        """A place for costly results that depend on this rule alone."""
        return {}


class Defining(Rule):
    """The group's own matrices."""

    @property
    def dimension(self) -> int:
        return self.group.degree

    def at(self, g: Element) -> Matrix:
        return self.group.matrix(g)

    @cached_property
    def generator_matrices(self) -> tuple[Matrix, ...]:
        if isinstance(self.group, MatrixGroup) and self.group.exact is not None:
            return tuple(self.group.exact)
        return tuple(map(self.at, self.group.generating_elements))

    @cached_property
    def algebra_matrices(self) -> tuple[Sparse, ...]:
        return self.group.algebra


@dataclass(frozen=True, eq=False)
class Natural(Defining):
    """A permutation group on its nodes. No matrix is needed to work with it."""

    group: Group

    @cached_property
    def permutes(self) -> bool:
        return True

    @cached_property
    def points(self) -> Points:
        return Points(self.group.action, signed=False)

    @property
    def is_natural(self) -> bool:
        return True

    @property
    def nodes(self) -> tuple[str, ...] | None:
        return self.group.nodes


@dataclass(frozen=True, eq=False)
class Trivial(Rule):
    size: int

    @property
    def dimension(self) -> int:
        return self.size

    def at(self, g: Element) -> Matrix:
        return sparse.eye_array(self.size, format="csc")

    @cached_property
    def generator_matrices(self) -> tuple[Matrix, ...]:
        return (self.at(self.group.identity),) * len(self.group.generating_elements)


@dataclass(frozen=True, eq=False)
class Sum(Rule):
    summands: tuple[Rule, ...]

    def __post_init__(self) -> None:
        require_degree(self.dimension)

    @staticmethod
    def of(*rules: Rule) -> Sum:
        """Flat, so that a sum of thousands nests no deeper than one of two."""
        summands = (rule.summands if isinstance(rule, Sum) else (rule,) for rule in rules)
        return Sum(rules[0].group, tuple(chain.from_iterable(summands)))

    @property
    def pieces(self) -> tuple[Rule, ...]:
        return self.summands

    @cached_property
    def dimension(self) -> int:
        return sum(rule.dimension for rule in self.summands)

    def at(self, g: Element) -> Matrix:
        return matrices.block_diagonal(*(rule.at(g) for rule in self.summands))

    @cached_property
    def generator_matrices(self) -> tuple[Matrix, ...]:
        return tuple(map(matrices.block_diagonal, *(rule.generator_matrices for rule in self.summands)))

    @cached_property
    def algebra_matrices(self) -> tuple[Sparse, ...]:
        return tuple(map(matrices.block_diagonal, *(rule.algebra_matrices for rule in self.summands)))


@dataclass(frozen=True, eq=False)
class Paired(Rule):
    """Its coordinates are pairs, with the right one running fastest."""

    left: Rule
    right: Rule

    def __post_init__(self) -> None:
        require_degree(self.dimension)

    @property
    def pieces(self) -> tuple[Rule, ...]:
        return self.left, self.right

    @property
    def dimension(self) -> int:
        return self.left.dimension * self.right.dimension

    @property
    def nodes(self) -> tuple[str, ...] | None:
        return self.left.nodes

    def _on_left(self, matrix: Matrix) -> Matrix:
        return matrices.kronecker(matrix, sparse.eye_array(self.right.dimension, format="csc"))

    def _on_right(self, matrix: Matrix) -> Matrix:
        return matrices.kronecker(sparse.eye_array(self.left.dimension, format="csc"), matrix)


class Tensor(Paired):
    """One group acts on both factors at once."""

    def at(self, g: Element) -> Matrix:
        return matrices.kronecker(self.left.at(g), self.right.at(g))

    @cached_property
    def generator_matrices(self) -> tuple[Matrix, ...]:
        return tuple(map(matrices.kronecker, self.left.generator_matrices, self.right.generator_matrices))

    @cached_property
    def algebra_matrices(self) -> tuple[Sparse, ...]:
        pairs = zip(self.left.algebra_matrices, self.right.algebra_matrices, strict=True)
        return tuple(self._on_left(a) + self._on_right(b) for a, b in pairs)


class Outer(Paired):
    """Each factor has its own group, and `group` is their product."""

    def at(self, g: Element) -> Matrix:
        if not isinstance(self.group, ProductGroup):  # two permutation groups, side by side
            size = self.left.group.degree
            g = g[:size], g[size:] - size
        return matrices.kronecker(self.left.at(g[0]), self.right.at(g[1]))

    @cached_property
    def generator_matrices(self) -> tuple[Matrix, ...]:
        return self._each(self.left.generator_matrices, self.right.generator_matrices)

    @cached_property
    def algebra_matrices(self) -> tuple[Sparse, ...]:
        return self._each(self.left.algebra_matrices, self.right.algebra_matrices)

    def _each(self, left: tuple[Matrix, ...], right: tuple[Matrix, ...]) -> tuple[Matrix, ...]:
        return (*map(self._on_left, left), *map(self._on_right, right))


def without_channels(rule: Rule) -> tuple[Rule, int]:
    """A rule as some channels of another."""
    if isinstance(rule, Tensor) and isinstance(rule.right, Trivial):
        inner, count = without_channels(rule.left)
        return inner, count * rule.right.dimension
    return rule, 1


def coordinate_blocks(rule: Rule) -> Ints:
    """Label the smallest sets of coordinates that the group keeps among themselves."""
    if rule.points is not None and not rule.points.signed:
        return rule.points.action.orbit_labels
    links = [matrices.numeric(matrix).nonzero() for matrix in rule.generator_matrices + rule.algebra_matrices]
    return components(rule.dimension, joined(rows for rows, _ in links), joined(cols for _, cols in links))


def cells_by_size(labels: Ints) -> list[Ints]:
    """The cells of a partition, those of one size stacked in one array."""
    by_size: dict[int, list[Ints]] = {}
    for cell in cells(labels):
        by_size.setdefault(len(cell), []).append(cell)
    return [np.array(same) for same in by_size.values()]
