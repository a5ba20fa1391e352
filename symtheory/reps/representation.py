"""Real orthogonal representations, and the ways to combine them."""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from symtheory._core.checks import require_degree, whole_number
from symtheory._core.types import Floats, Ints, Scalar
from symtheory.groups import Group
from symtheory.groups.permutations.action import Action, image_list, is_odd
from symtheory.groups.permutations.permutation_group import require_group
from symtheory.reps import matrices
from symtheory.reps.homomorphism import PointHomomorphism
from symtheory.reps.matrices import Matrix
from symtheory.reps.relations import MatrixHomomorphism


@dataclass(frozen=True)
class Points:
    """A representation that permutes the basis vectors or, if `signed`, these and then their negatives."""

    action: Action
    signed: bool


class Representation:
    """A homomorphism φ from a group to real orthogonal matrices.

    `images` holds, for each generator of the group, an image list or an orthogonal matrix (of floats
    or of exact SymPy entries). Images that break a relation of the group are refused. Without `images`
    it is the group's own action on the nodes.

    >>> from symtheory import group
    >>> C4 = group("C4")
    >>> quarter_turn = Representation(C4, [[[0, -1], [1, 0]]])
    >>> quarter_turn.character([2, 3, 0, 1])
    -2
    >>> (Representation(C4).tensor(quarter_turn) + Representation.trivial(C4)).dimension
    9
    """

    _group: Group
    _dimension: int
    matrix_at: Callable[[Ints], Matrix]

    def __init__(self, group: Group, images: Iterable[Any] | None = None) -> None:
        self._group = require_group(group, "group")
        if images is None:
            self._dimension, self.matrix_at = group.degree, matrices.permutation_matrix
            self.points = Points(group.action, signed=False)
            return
        self.generator_matrices = tuple(
            matrices.read_image(image, f"images[{i}]") for i, image in enumerate(images)
        )
        if len(self.generator_matrices) != len(group.action.moves):
            raise ValueError(
                f"there are {len(self.generator_matrices)} images, but the group has {len(group.action.moves)} "
                "generators; give one image for each entry of group.generators."
            )
        sizes = [image.shape[0] for image in self.generator_matrices]
        if not sizes:
            raise ValueError("no images tell the dimension; use Representation.trivial(group, dimension).")
        if len(set(sizes)) > 1:
            raise ValueError(f"images have the sizes {reprlib.repr(sizes)}; all must have the same size.")
        self._dimension = sizes[0]
        if self.points is None:
            self.matrix_at = MatrixHomomorphism(group, self.generator_matrices)
        else:
            self.matrix_at = PointHomomorphism(group, self.points.action, self.points.signed)

    @classmethod
    def _of(
        cls,
        group: Group,
        dimension: int,
        at: Callable[[Ints], Matrix],
        images: Iterable[Matrix] | None = None,
    ) -> Representation:
        """A map that is a homomorphism by construction."""
        phi = cls.__new__(cls)
        phi._group, phi._dimension, phi.matrix_at = (
            require_group(group, "group"),
            require_degree(dimension),
            at,
        )
        if images is not None:
            phi.generator_matrices = tuple(images)
        return phi

    @classmethod
    def trivial(cls, group: Group, dimension: int = 1) -> Representation:
        """Every element acts as the identity. As the output ψ, it asks for an invariant map."""
        identity = matrices.permutation_matrix(
            np.arange(require_degree(whole_number(dimension, "dimension")))
        )
        count = len(require_group(group, "group").action.moves)
        return cls._of(group, dimension, partial(_constant, identity), [identity] * count)

    @classmethod
    def sign(cls, group: Group) -> Representation:
        """+1 for the even permutations of the nodes and −1 for the odd ones."""
        return cls._of(group, 1, _sign)

    @classmethod
    def regular(cls, group: Group) -> Representation:
        """Left multiplication on the rows of `group.elements()`."""
        return cls._of(group, group.order, partial(_left_multiplication, group.elements()))

    @property
    def group(self) -> Group:
        return self._group

    @property
    def dimension(self) -> int:
        """The size of the matrices."""
        return self._dimension

    @cached_property
    def generator_matrices(self) -> tuple[Matrix, ...]:
        return tuple(self.matrix_at(move.dense(self.group.degree)) for move in self.group.action.moves)

    @cached_property
    def points(self) -> Points | None:
        moved = [
            points
            for image in self.generator_matrices
            if (points := matrices.signed_points(image)) is not None
        ]
        if len(moved) < len(self.generator_matrices):
            return None
        signed = any((points[: self.dimension] >= self.dimension).any() for points in moved)
        size = self.dimension * (1 + signed)
        return Points(Action.of(size, (points[:size] for points in moved)), signed)

    @property
    def is_natural(self) -> bool:
        """Whether this is the group's own action on its nodes."""
        return self.matrix_at is matrices.permutation_matrix

    @property
    def is_exact(self) -> bool:
        """Whether every entry is known exactly, with no float that stands for an irrational."""
        return self.points is not None or all(map(matrices.is_known_exactly, self.generator_matrices))

    @property
    def images(self) -> list[Floats]:
        """The matrix of each generator."""
        return [matrices.dense(image) for image in self.generator_matrices]

    def __call__(self, element: Any) -> Floats:
        """The matrix φ(g) of any element of the group."""
        return matrices.dense(self.matrix_at(self._member(element)))

    def character(self, element: Any) -> Scalar:
        """χ(g) = trace φ(g): an integer for signed permutations, and exact wherever the entries are."""
        trace = self.matrix_at(self._member(element)).trace()
        return round(trace) if self.points is not None else trace

    def _member(self, element: Any) -> Ints:
        if element not in self.group:
            raise ValueError(f"{reprlib.repr(element)} is not an element of {self.group!r}.")
        return image_list(element, "element")

    def __add__(self, other: Representation | Group) -> Representation:
        """The direct sum: this space's coordinates, then the other's."""
        other = on_same_generators(self, other)
        return self._combined(other, self.dimension + other.dimension, matrices.block_diagonal)

    def tensor(self, other: Representation | Group) -> Representation:
        """The tensor product: coordinate i of this and j of the other is number i * other.dimension + j."""
        other = on_same_generators(self, other)
        return self._combined(other, require_degree(self.dimension * other.dimension), matrices.kronecker)

    def channels(self, count: int) -> Representation:
        """`count` numbers at each coordinate, side by side, as in `X.reshape(samples, nodes * count)`."""
        return (
            self
            if count == 1
            else self.tensor(Representation.trivial(self.group, whole_number(count, "count")))
        )

    def restrict(self, subgroup: Group) -> Representation:
        """The same matrices for the elements of a subgroup."""
        if not require_group(subgroup, "subgroup") <= self.group:
            raise ValueError(f"{subgroup!r} is not a subgroup of {self.group!r}.")
        if self.is_natural:
            return Representation(subgroup)
        return Representation._of(subgroup, self.dimension, self.matrix_at)

    def _combined(self, other: Representation, dimension: int, join: Callable[..., Matrix]) -> Representation:
        at = partial(_joined, join, self.matrix_at, other.matrix_at)
        return Representation._of(
            self.group, dimension, at, map(join, self.generator_matrices, other.generator_matrices)
        )

    def __repr__(self) -> str:
        if self.is_natural:
            return f"Representation({self.group!r})"
        return f"<Representation of {self.group!r} in {self.dimension} dimensions>"


def as_representation(value: object, name: str) -> Representation:
    """A group stands for its action on the nodes."""
    if isinstance(value, Group):
        return Representation(value)
    if not isinstance(value, Representation):
        raise TypeError(f"{name} is {reprlib.repr(value)}; pass a Representation or a Group.")
    return value


def on_same_generators(phi: Representation, other: object) -> Representation:
    """`other`, with images for the very generators that phi has; None stands for phi itself."""
    psi = phi if other is None else as_representation(other, "psi")
    if psi.group is phi.group:
        return psi
    if psi.group != phi.group:
        raise ValueError(
            f"the representations belong to different groups, {phi.group!r} and {psi.group!r}; "
            "build both from one group, with Representation(group, images) or restrict."
        )
    return psi.restrict(phi.group)


def _constant(matrix: Matrix, g: Ints) -> Matrix:
    return matrix


def _sign(g: Ints) -> Matrix:
    return matrices.from_signed_points(np.array([1, 0] if is_odd(g) else [0, 1]))


def _left_multiplication(elements: Ints, g: Ints) -> Matrix:
    images = np.empty(len(elements), dtype=np.intp)
    images[np.lexsort(g[elements].T)] = np.lexsort(elements.T)
    return matrices.permutation_matrix(images)


def _joined(
    join: Callable[..., Matrix], a: Callable[..., Matrix], b: Callable[..., Matrix], g: Ints
) -> Matrix:
    return join(a(g), b(g))
