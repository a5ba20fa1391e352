"""Real orthogonal representations, and the ways to combine them."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, cast

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.checks import TooLargeError, real_array, require_degree, whole_number
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Scalar, Sparse
from symtheory.columns.layout import Layout, has_names
from symtheory.groups import CompactGroup, Group, direct_product
from symtheory.groups.compact.products import OuterProduct
from symtheory.groups.compact_group import require_compact_group
from symtheory.groups.finite import FiniteGroup, is_finite, require_finite
from symtheory.reps import matrices
from symtheory.reps.decomposition.parts import invariants
from symtheory.reps.rules import primitive
from symtheory.reps.rules.combined import Outer, Sum, Tensor
from symtheory.reps.rules.powers import Exterior, Harmonics, Power, Symmetric, pairs_of, power_of
from symtheory.reps.rules.restriction import restricted
from symtheory.reps.rules.rule import Defining, Rule, Trivial
from symtheory.reps.rules.traces import matrix_traces, traces_at

MAX_TENSOR_POWER = 100


class Representation:
    """A homomorphism φ from a group to real orthogonal matrices.

    Without `images` it is the group's own action: on its nodes, or by its defining matrices. For a
    finite group, `images` may hold an image list or an orthogonal matrix (of floats or of exact SymPy
    entries) for each generator. Images that break a relation of the group are refused.

    Representations are equal when their groups and all their matrices are.

    >>> from symtheory import group
    >>> C4 = group("C4")
    >>> quarter_turn = Representation(C4, [[[0, -1], [1, 0]]])
    >>> quarter_turn.character([2, 3, 0, 1])
    -2
    >>> (Representation(C4).tensor(quarter_turn) + Representation.trivial(C4)).dimension
    9
    """

    _rule: Rule
    """How the matrices arise. Projections and decompositions work on its pieces."""

    def __init__(self, group: CompactGroup, images: Iterable[Any] | Rule | None = None) -> None:
        require_compact_group(group, "group")
        if images is None:
            self._rule = primitive.defining(group)
        else:
            self._rule = images if isinstance(images, Rule) else _given(group, images)

    @classmethod
    def _of(cls, rule: Rule) -> Representation:
        return cls(rule.group, rule)

    @classmethod
    def trivial(cls, group: CompactGroup, dimension: int = 1) -> Representation:
        """Return the representation in which every element acts as the identity. As ψ it asks for invariance."""
        return cls(group, Trivial(group, require_degree(whole_number(dimension, "dimension"))))

    @classmethod
    def sign(cls, group: CompactGroup) -> Representation:
        """The determinant: −1 for the odd permutations of the nodes and for reflections, and else +1."""
        return cls(group, primitive.Sign(group))

    @classmethod
    def regular(cls, group: FiniteGroup) -> Representation:
        """Left multiplication on the elements. Those of a permutation group are the rows of `group.elements()`."""
        return cls(group, primitive.Regular(group, require_finite(group, "group")._permutations.elements()))

    @classmethod
    def irreducible(
        cls, group: CompactGroup, degree: int | str | Sequence[int], parity: int | None = None
    ) -> Representation:
        """A real irreducible: of a finite group by its label, of S_n by a partition, and of rotations by a degree.

        A partition gives Young's orthogonal form. A degree is the frequency m of the harmonics of SO(2) and O(2), or
        the degree l for SO(3) and O(3).

        For O(3), −I acts as `parity`, by default (−1)ˡ: a vector is (1, −1), and a pseudovector (1, +1).
        For O(2), degree 0 with parity −1 is the determinant. Spherical harmonics run from m = −l to l
        about the y axis, as e3nn's do, so that degree 1 is the defining representation.

        >>> from symtheory import O
        >>> Representation.irreducible(O(3), 1) == Representation(O(3))
        True
        >>> from symtheory import symmetric
        >>> [Representation.irreducible(symmetric(5), name).dimension for name in [(3, 2), "6a"]]
        [5, 6]
        """
        from symtheory.reps.characters.building import finite_irreducible

        if not np.iterable(degree):
            return cls(group, primitive.irreducible(require_compact_group(group, "group"), degree, parity))
        if require_compact_group(group, "group").algebra:
            raise ValueError(
                f"{group} is continuous, so give its irreducible's degree as a number, as in "
                "irreducible(O(3), 1, parity=-1) for 'l=1 odd'."
            )
        if parity is not None:
            raise ValueError("parity is for the harmonics of O(2) and O(3); leave it out.")
        return finite_irreducible(require_finite(group, "group"), cast(Sequence[int], degree))

    @property
    def group(self) -> CompactGroup:
        return self._rule.group

    @property
    def dimension(self) -> int:
        """The size of the matrices."""
        return self._rule.dimension

    @property
    def _layout(self) -> Layout | None:
        """Which coordinate is which node and channel, if that is known."""
        return self._rule.layout

    @property
    def is_natural(self) -> bool:
        """Whether this is a permutation group's own action on its nodes."""
        return self._rule.is_natural

    @cached_property
    def acts_trivially(self) -> bool:
        """Whether every element acts as the identity."""
        return bool(self._invariants.shape[1] == self.dimension)

    @property
    def images(self) -> list[Floats]:
        """The matrix of each generator."""
        return [matrices.dense(image) for image in self._rule.generator_matrices]

    def __call__(self, element: Any) -> Floats:
        """The matrix φ(g) of any element of the group."""
        return matrices.dense(self._rule.at(self.group._member(element)))

    def character(self, element: Any) -> Scalar:
        """χ(g) = trace φ(g): an integer for signed permutations, and exact wherever the entries are."""
        trace = traces_at(self.group._member(element), matrix_traces)(self._rule)
        if isinstance(trace, Fraction):
            return int(trace)
        return trace.expand() if matrices.is_exact(trace) else trace

    @cached_property
    def _invariants(self) -> Sparse:
        return invariants(self._rule)

    def invariant_part(self, vectors: Any) -> Floats:
        """The mean of φ(g) v over the group, for a vector or a stack of them (..., dimension)."""
        v = real_array(vectors, "vectors")
        if v.shape[-1:] != (self.dimension,):
            raise ValueError(
                f"vectors has shape {v.shape}; its last axis must have {self.dimension} entries."
            )
        basis, columns = self._invariants, v.reshape(-1, self.dimension).T
        return np.reshape((basis @ (basis.T @ columns)).T, v.shape)

    def __add__(self, other: Representation | CompactGroup) -> Representation:
        """The direct sum: this space's coordinates, then the other's."""
        return Representation._of(Sum.of(self._rule, on_same_generators(self, other)._rule))

    def __radd__(self, other: CompactGroup) -> Representation:
        return as_representation(other, "the left term") + self

    def tensor(self, other: Representation | CompactGroup) -> Representation:
        """The tensor product: coordinate i of this and j of the other is number i * other.dimension + j."""
        return Representation._of(Tensor(self.group, self._rule, on_same_generators(self, other)._rule))

    def tensor_power(self, degree: int) -> Representation:
        """The action on tensors with so many indices, flattened by rows."""
        if whole_number(degree, "degree", minimum=0) > MAX_TENSOR_POWER:
            raise TooLargeError(
                f"degree is {degree:,}, and the limit for a tensor power is {MAX_TENSOR_POWER}."
            )
        if degree == 0:
            return Representation.trivial(self.group)
        return reduce(Representation.tensor, [self] * degree)

    def symmetric_power(self, degree: int) -> Representation:
        """The action on symmetric tensors, or on the homogeneous polynomials of this degree k.

        The coordinates of x ⊗ ... ⊗ x are the monomials x^α √(k! / α!), in the order of
        `itertools.combinations_with_replacement`: for R³ and k = 2 they are xx, √2 xy, √2 xz, yy, √2 yz and zz.

        >>> from symtheory import SO, character_inner_product
        >>> strain = Representation(SO(3)).symmetric_power(2)
        >>> character_inner_product(strain.symmetric_power(2), Representation.trivial(SO(3)))  # Lamé's constants
        2
        """
        return Representation._of(power_of(Symmetric, self._rule, degree))

    def exterior_power(self, degree: int) -> Representation:
        """The action on antisymmetric tensors, whose coordinates are in the order of `itertools.combinations`."""
        return Representation._of(power_of(Exterior, self._rule, degree))

    def harmonics(self, degree: int) -> Representation:
        """The action on the harmonic polynomials of this degree, which are the symmetric tensors without a trace."""
        return Representation._of(power_of(Harmonics, self._rule, degree))

    def pairs(self) -> Representation:
        """The action on unordered pairs of nodes, in the order of `scipy.spatial.distance.pdist`.

        The nodes of a product are those of its left factor, so 16 points in space have 120 pairs.
        """
        return Representation._of(pairs_of(self._rule))

    def outer(self, other: Representation | CompactGroup) -> Representation:
        """The tensor product as a representation of the product of the two groups, which act independently.

        >>> from symtheory import O, Projection, symmetric
        >>> points = Representation(symmetric(16)).outer(O(3))
        >>> points.dimension, Projection(points).rank
        (48, 2)
        """
        right = as_representation(other, "other")
        G, H = self.group, right.group
        both = direct_product(G, H) if isinstance(G, Group) and isinstance(H, Group) else OuterProduct(G, H)
        return Representation._of(Outer(both, self._rule, right._rule))

    def channels(self, count: int) -> Representation:
        """Return the action on `count` numbers at each coordinate, as in `X.reshape(samples, nodes * count)`."""
        if whole_number(count, "count") == 1:
            return self
        return self.tensor(Representation.trivial(self.group, count))

    def restrict(self, subgroup: CompactGroup | Representation) -> Representation:
        """Return the restriction to a subgroup: the same matrices, for its elements alone.

        A representation places its group inside this one by its matrices. Smaller matrices act on the
        first coordinates, so SO(2) in SO(3) turns about the z axis.
        """
        rule = restricted(self._rule, as_representation(subgroup, "subgroup")._rule)
        keeps_names = has_names(self._layout) and not has_names(rule.layout)
        return Representation._of(rule.with_layout(self._layout) if keeps_names else rule)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Representation):
            return NotImplemented
        if self._rule is other._rule:
            return True
        if self.dimension != other.dimension or self.group != other.group:
            return False
        return _are_equal(self._rule, on_same_generators(self, other)._rule)

    def __hash__(self) -> int:
        return hash((self.group, self.dimension))

    def __repr__(self) -> str:
        if isinstance(self._rule, Defining):
            return f"Representation({self.group!r})"
        return f"<Representation of {self.group!r} in {self.dimension} dimensions>"


def as_representation(value: object, name: str) -> Representation:
    """Return a representation as it is, and for a group its own action."""
    if isinstance(value, CompactGroup):
        return Representation(value)
    if hasattr(value, "phi"):
        raise TypeError(f"{name} is a Projection; pass one of its representations, phi or psi.")
    if isinstance(value, str):
        raise TypeError(f"{name} is the text {reprlib.repr(value)}; make a group of it with symtheory.group.")
    if isinstance(value, list | tuple | dict) and any(
        isinstance(each, Representation | CompactGroup)
        for each in (value.values() if isinstance(value, dict) else value)
    ):
        raise TypeError(
            f"{name} holds several symmetries; pass one, or compare them with tradeoff or verify."
        )
    if not isinstance(value, Representation):
        raise TypeError(
            f"{name} is {reprlib.repr(value)}; pass a Representation or a Group. "
            "If you have only matrices, give them to Projection.from_matrices."
        )
    return value


def on_same_generators(phi: Representation, other: object) -> Representation:
    """Return `other` with images for the very generators that phi has. None stands for phi itself."""
    psi = phi if other is None else as_representation(other, "psi")
    if psi.group._has_generators_of(phi.group):
        return psi
    if psi.group != phi.group:
        other = "another setting of it" if repr(phi.group) == repr(psi.group) else repr(psi.group)
        raise ValueError(
            f"the representations belong to different groups, {phi.group!r} and {other}; "
            "build both from one group, with Representation(group, images) or restrict."
        )
    return psi.restrict(phi.group)


def _given(group: CompactGroup, images: Iterable[Any]) -> Rule:
    if not is_finite(group):
        raise TypeError(
            f"images are for the generators of a finite group, and {group} is none; build the "
            "representation with +, tensor and irreducible, or give its matrices to Projection.from_matrices."
        )
    read = tuple(matrices.read_image(image, f"images[{i}]") for i, image in enumerate(images))
    listed = "group.generators" if isinstance(group, Group) else "Representation(group).images"
    if len(read) != len(group.generating_elements):
        raise ValueError(
            f"there are {len(read)} images, but the group has {len(group.generating_elements)} "
            f"generators; give one image for each entry of {listed}."
        )
    sizes = [image.shape[0] for image in read]
    if not sizes:
        raise ValueError("no images tell the dimension; use Representation.trivial(group, dimension).")
    if len(set(sizes)) > 1:
        raise ValueError(f"images have the sizes {reprlib.repr(sizes)}; all must have the same size.")
    return primitive.Given(group, read)


def _are_equal(a: Rule, b: Rule) -> bool:
    """Compare two rules on the same generators. Equal pieces settle it, and otherwise the matrices do."""
    if a.dimension != b.dimension:
        return False
    if a is b or (a.is_natural and b.is_natural):
        return True
    are_alike = type(a) is type(b) and 0 < len(a.pieces) == len(b.pieces)
    are_alike = are_alike and a.pieces[0].group._has_generators_of(b.pieces[0].group)
    if isinstance(a, Power) and isinstance(b, Power) and a.degree != b.degree:
        are_alike = False
    if are_alike and all(map(_are_equal, a.pieces, b.pieces)):
        return True
    pairs = zip(a.all_matrices, b.all_matrices, strict=True)
    return all(abs(matrices.numeric(x) - matrices.numeric(y)).max() <= ROUNDING for x, y in pairs)
