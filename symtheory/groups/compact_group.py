"""What any group offers the layers above."""

from __future__ import annotations

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from symtheory._core.checks import real_array
from symtheory._core.types import Floats, Seed, Sparse

Element: TypeAlias = Any
"""An element in its group's own form: a matrix, an array of images, or a pair of elements."""

LARGEST_LISTED = 2000
"""Up to this order, means over a group are taken over all its elements."""

TYPED_DEFECT = 1e-5
"""How far MᵀM may be from the identity: enough for a matrix typed to six digits."""

TYPED_NOISE = 2e-5
"""The largest ‖φ(g) W − W ψ(g)‖ that rounding the matrices to six digits can cause."""


@dataclass(frozen=True)
class Precision:
    """The thresholds on ‖φ(g) W − W ψ(g)‖ that decide whether a map W of length 1 is equivariant.

    Up to `noise` it is the error of the matrices, and W is equivariant. From `signal` on, W is not.
    A value in between would make the rank a matter of opinion, and is refused.
    """

    noise: float = 1e-11
    signal: float = 1e-3


class CompactGroup(ABC):
    """A finite or continuous group of orthogonal `degree` x `degree` matrices.

    A new kind of group implements the abstract members, `algebra` if it is continuous, and `==`.
    Representations, projections, formulas and saved results need no more. The defaults suit a group
    whose elements are its matrices.
    """

    nodes: tuple[str, ...] | None = None
    """The nodes' names, where they are known. Named data are matched to them. They do not count for `==`."""

    @property
    @abstractmethod
    def degree(self) -> int:
        """The size of the defining matrices."""

    @property
    @abstractmethod
    def order(self) -> int | float:
        """The number of elements, or infinity."""

    @property
    @abstractmethod
    def generating_elements(self) -> Sequence[Element]:
        """Elements that generate the group, together with the exponentials of `algebra`."""

    @abstractmethod
    def haar(self, rng: np.random.Generator) -> Element:
        """Draw an element from the Haar measure."""

    @abstractmethod
    def has(self, g: Element) -> bool:
        """Test whether g, which has the form of an element, belongs to the group."""

    @property
    def algebra(self) -> tuple[Sparse, ...]:
        """Antisymmetric matrices that generate the Lie algebra."""
        return ()

    @property
    def identity(self) -> Element:
        return np.eye(self.degree)

    def product(self, g: Element, h: Element) -> Element:
        """Return the product gh, which applies h first."""
        return g @ h

    def matrix(self, g: Element) -> Sparse:
        """The defining matrix of an element."""
        return sparse.csc_array(g)

    def _element_of(self, matrix: Sparse) -> Element:
        """Return the element that has this defining matrix."""
        return matrix.toarray()

    def _determinant(self, g: Element) -> int:
        return int(np.linalg.slogdet(self.matrix(g).toarray())[0])

    def _read(self, value: Any) -> Element:
        """Convert a user's value to the form of an element, without checking that it belongs to the group."""
        g = real_array(value.toarray() if sparse.issparse(value) else value, "the element")
        if g.shape != (self.degree, self.degree):
            raise ValueError(
                f"the element has shape {g.shape}; those of {self!r} are {self.degree} x {self.degree} matrices."
            )
        return g

    @property
    def _mixing_elements(self) -> Sequence[Element]:
        """The generating elements, and further ones that speed up averaging. They depend on the generators alone."""
        return self.generating_elements

    @property
    def _precision(self) -> Precision:
        return Precision()

    @property
    def _has_labels(self) -> bool:
        """Whether `_label` knows names for the irreducibles."""
        return False

    def _label(self, elements: Floats, algebra: Floats) -> str:
        """Name the irreducible that has these matrices for `_mixing_elements` and `algebra`."""
        return ""

    def _has_generators_of(self, other: CompactGroup) -> bool:
        """Test whether both groups have the same generators, so that their representations combine as they are."""
        return self == other

    @property
    def is_listable(self) -> bool:
        """Whether the group has at most 2,000 elements."""
        return self.order <= LARGEST_LISTED

    def elements(self) -> Any:
        """Every element of a small group, the identity first."""
        raise ValueError(f"{self!r} has too many elements to list; use random_element.")

    def random_element(self, *, rng: Seed = None) -> Any:
        """An element drawn from the invariant (Haar) measure."""
        return self.haar(np.random.default_rng(rng))

    def _member(self, value: Any) -> Element:
        """Convert a user's value to an element, and refuse one that is not in the group."""
        g = self._read(value)
        if not self.has(g):
            raise ValueError(f"{reprlib.repr(value)} is not an element of {self!r}.")
        return g

    def __contains__(self, value: Any) -> bool:
        return self.has(self._read(value))


def orthogonality_defect(matrix: Floats | Sparse) -> float:
    """The largest entry of MᵀM − I."""
    return float(abs(matrix.T @ matrix - sparse.eye_array(matrix.shape[0])).max())


def require_compact_group(value: object, name: str) -> CompactGroup:
    if not isinstance(value, CompactGroup):
        raise TypeError(
            f"{name} is {reprlib.repr(value)}; pass a group, such as symtheory.group('S4') or symtheory.SO(3). "
            "If you have only matrices, give them to Projection.from_matrices."
        )
    return value
