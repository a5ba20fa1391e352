"""Rules that are not built from others: given images, signs, harmonics, and blocks of the defining matrices."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.checks import TooLargeError, whole_number
from symtheory._core.types import Floats, Ints, Sparse
from symtheory.columns.layout import Layout, concatenated
from symtheory.groups import SO, CompactGroup, Group, O
from symtheory.groups.compact.matrix_group import MatrixGroup
from symtheory.groups.compact.products import OuterProduct
from symtheory.groups.compact_group import Element
from symtheory.groups.finite import FiniteGroup, is_finite
from symtheory.groups.permutations.permutation_group import permutation_matrix
from symtheory.reps import matrices
from symtheory.reps.matrices import Matrix
from symtheory.reps.rules.combined import Outer
from symtheory.reps.rules.homomorphism import MatrixHomomorphism, PointHomomorphism
from symtheory.reps.rules.rule import Defining, Natural, Rule, Trivial

MAX_SPHERICAL_DEGREE = 200
MAX_FREQUENCY = 1000


def defining(group: CompactGroup) -> Rule:
    """The rule that a group stands for."""
    if isinstance(group, OuterProduct):
        return Outer(group, defining(group.left), defining(group.right))
    return Natural(group) if isinstance(group, Group) else Defining(group)


@dataclass(frozen=True, eq=False)
class Given(Rule):
    """An image for each generator of a finite group. Images that break a relation are refused."""

    is_saved_by_images = True
    group: FiniteGroup
    images: tuple[Matrix, ...]

    def __post_init__(self) -> None:
        self._homomorphism  # noqa: B018  (building it checks the relations)

    @cached_property
    def _homomorphism(self) -> PointHomomorphism | MatrixHomomorphism:
        if self.points is None:
            return MatrixHomomorphism(self.group._permutations, self.images)
        return PointHomomorphism(self.group._permutations, self.points.action, self.points.signed)

    @property
    def dimension(self) -> int:
        return int(self.images[0].shape[0])

    def at(self, g: Element) -> Matrix:
        return self._homomorphism(self.group._permutation_of(g))

    @cached_property
    def generator_matrices(self) -> tuple[Matrix, ...]:
        return self.images

    @cached_property
    def layout(self) -> Layout | None:
        """The layout on the group's named nodes, if each image moves blocks of coordinates as it moves those nodes."""
        count, rest = divmod(self.dimension, self.group.degree)
        if self.group.nodes is None or rest:
            return None
        on_nodes = Layout.on(self.group.nodes)
        entries = [matrices.numeric(image).nonzero() for image in self.images]
        for layout in (Layout.on(self.group.nodes, count), concatenated([on_nodes] * count)):
            assert layout is not None
            node = layout.restore(np.arange(self.dimension) // count)
            moves = zip(self.group.generating_elements, entries, strict=True)
            if all(np.array_equal(g[node[columns]], node[rows]) for g, (rows, columns) in moves):
                return layout
        return None


class Sign(Rule):
    """The determinant of the defining matrix."""

    is_saved_by_images = False
    dimension = 1

    def at(self, g: Element) -> Matrix:
        return sparse.csc_array([[float(self.group._determinant(g))]])


@dataclass(frozen=True, eq=False)
class Regular(Rule):
    """Left multiplication on the rows of `elements`."""

    elements: Ints

    @property
    def dimension(self) -> int:
        return len(self.elements)

    def at(self, g: Element) -> Matrix:
        assert is_finite(self.group)
        g = self.group._permutation_of(g)
        images = np.empty(len(self.elements), dtype=np.intp)
        images[np.lexsort(g[self.elements].T)] = np.lexsort(self.elements.T)
        return permutation_matrix(images)


@dataclass(frozen=True, eq=False)
class CoordinateBlock(Rule, kind="block"):
    """A run of coordinates that the defining matrices keep."""

    is_saved_by_images = False
    start: int
    stop: int

    @property
    def dimension(self) -> int:
        return self.stop - self.start

    def at(self, g: Element) -> Matrix:
        return self._cut(self.group.matrix(g))

    @cached_property
    def algebra_matrices(self) -> tuple[Sparse, ...]:
        return tuple(map(self._cut, self.group.algebra))

    @cached_property
    def generator_matrices(self) -> tuple[Matrix, ...]:
        if isinstance(self.group, MatrixGroup):
            return tuple(map(self._cut, Defining(self.group).generator_matrices))
        return tuple(map(self.at, self.group.generating_elements))

    def _cut(self, matrix: Sparse) -> Sparse:
        return matrix[self.start : self.stop, self.start : self.stop]


class SignedCoordinateBlock(CoordinateBlock, kind="signed block"):
    """A run of nodes that stand for the basis vectors and then their negatives."""

    @property
    def dimension(self) -> int:
        return (self.stop - self.start) // 2

    def at(self, g: Ints) -> Matrix:
        return matrices.from_signed_points(g[self.start : self.stop] - self.start)


@dataclass(frozen=True, eq=False)
class Circular(Rule):
    """The irreducible of SO(2) or O(2) with a frequency m of 1 or more, on (cos mθ, sin mθ)."""

    frequency: int
    dimension = 2

    def at(self, g: Floats) -> Matrix:
        angle = self.frequency * np.arctan2(g[1, 0], g[0, 0])
        rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        return sparse.csc_array(rotation * [1, np.sign(np.linalg.det(g))])

    @cached_property
    def algebra_matrices(self) -> tuple[Sparse, ...]:
        return (self.frequency * self.group.algebra[0],)


@dataclass(frozen=True, eq=False)
class Spherical(Rule):
    """The irreducible of SO(3) or O(3) of some degree, on which −I acts as `parity`."""

    degree: int
    parity: int
    was_given_floats = False

    @property
    def dimension(self) -> int:
        return 2 * self.degree + 1

    @cached_property
    def _about_axes(self) -> Floats:
        """The generators of the rotations about x, y and z, on the real spherical harmonics.

        The harmonics run from m = −l to l with y as the polar axis, so that those of degree 1 are x, y and z.
        """
        degree = self.degree
        m = np.arange(-degree, degree + 1)
        raising = np.diag(np.sqrt(degree * (degree + 1) - m[:-1] * m[1:]), -1)
        momenta = np.array([(raising - raising.T) / 2j, np.diag(m), (raising + raising.T) / 2])

        # Each column writes a real harmonic in the complex ones, with Condon and Shortley's phase.
        own, opposite = np.diag((-1.0) ** m), np.eye(len(m))[::-1]
        cosines, sines = (own + opposite) / 2**0.5, 1j * (opposite - own)[:, ::-1] / 2**0.5
        real = np.where(m > 0, cosines, sines)
        real[degree, degree] = 1
        return np.asarray((real.conj().T @ (-1j * momenta) @ real).real)

    def at(self, g: Floats) -> Matrix:
        from scipy.linalg import expm
        from scipy.spatial.transform import Rotation

        determinant = self.group._determinant(g)
        rotation = expm(np.tensordot(Rotation.from_matrix(determinant * g).as_rotvec(), self._about_axes, 1))
        return matrices.cleaned(rotation if determinant == 1 else self.parity * rotation)

    @cached_property
    def algebra_matrices(self) -> tuple[Sparse, ...]:
        axes = ([a[2, 1], a[0, 2], a[1, 0]] for a in self.group.algebra)
        return tuple(matrices.cleaned(np.tensordot(axis, self._about_axes, 1)) for axis in axes)


def irreducible(group: CompactGroup, degree: int, parity: int | None) -> Rule:
    if not isinstance(group, SO | O) or group.n not in (2, 3):
        remedy = "use decompose on a tensor product"
        if is_finite(group):
            remedy = "pass one of character_table(group).labels"
        raise ValueError(
            f"irreducibles by degree are those of SO(2), O(2), SO(3) and O(3), not of {group}; {remedy}."
        )
    degree = whole_number(degree, "degree", minimum=0)
    if degree > (limit := MAX_SPHERICAL_DEGREE if group.n == 3 else MAX_FREQUENCY):
        raise TooLargeError(f"degree is {degree:,}, and the limit for {group} is {limit:,}.")
    if parity is not None:
        if parity not in (1, -1):
            raise ValueError(f"parity is {parity!r}; pass 1 for even or -1 for odd.")
        if isinstance(group, SO) or (group.n == 2 and degree > 0):
            raise ValueError(f"{group} has only one irreducible of degree {degree}; leave parity out.")
    if degree == 0:
        return Sign(group) if parity == -1 else Trivial(group, 1)
    if group.n == 2:
        return Circular(group, degree)
    return Spherical(group, degree, int(parity or (-1) ** degree))
