"""The product of two groups of any kind. Its elements are pairs."""

import reprlib
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.checks import require_degree
from symtheory._core.types import Floats, Sparse
from symtheory.groups.compact_group import CompactGroup, Element, Precision
from symtheory.groups.permutations.permutation_group import Group
from symtheory.groups.points.point_group import PointGroup


@dataclass(frozen=True, repr=False)
class ProductGroup(CompactGroup):
    """G x H. The generators of G come first. The two subclasses differ in their defining matrices."""

    left: CompactGroup
    right: CompactGroup

    def __post_init__(self) -> None:
        require_degree(self.degree)

    @abstractmethod
    def _joined(self, left: Sparse, right: Sparse) -> Sparse: ...

    @property
    def order(self) -> int | float:
        orders = self.left.order, self.right.order
        return np.inf if np.inf in orders else orders[0] * orders[1]

    @property
    def is_listable(self) -> bool:
        return self.left.is_listable and self.right.is_listable and super().is_listable

    def elements(self) -> Any:
        return list(product(self.left.elements(), self.right.elements()))

    @property
    def identity(self) -> Element:
        return self.left.identity, self.right.identity

    @property
    def generating_elements(self) -> list[Element]:
        return self._pairs(self.left.generating_elements, self.right.generating_elements)

    @property
    def _mixing_elements(self) -> list[Element]:
        return self._pairs(self.left._mixing_elements, self.right._mixing_elements)

    def _pairs(self, left: Sequence[Element], right: Sequence[Element]) -> list[Element]:
        left_identity, right_identity = self.identity
        return [(g, right_identity) for g in left] + [(left_identity, h) for h in right]

    def haar(self, rng: np.random.Generator) -> Element:
        return self.left.haar(rng), self.right.haar(rng)

    def product(self, g: Element, h: Element) -> Element:
        return self.left.product(g[0], h[0]), self.right.product(g[1], h[1])

    def has(self, g: Element) -> bool:
        return self.left.has(g[0]) and self.right.has(g[1])

    def _read(self, value: Any) -> Element:
        if not isinstance(value, tuple | list) or len(value) != 2:
            raise ValueError(f"the element is {reprlib.repr(value)}; those of {self!r} are pairs (g, h).")
        return self.left._read(value[0]), self.right._read(value[1])

    def matrix(self, g: Element) -> Sparse:
        return self._joined(self.left.matrix(g[0]), self.right.matrix(g[1]))

    @cached_property
    def _precision(self) -> Precision:
        return max(self.left._precision, self.right._precision, key=lambda precision: precision.noise)

    @property
    def _has_labels(self) -> bool:
        return self.left._has_labels or self.right._has_labels

    def _label(self, elements: Floats, algebra: Floats) -> str:
        count, generators = len(self.left._mixing_elements), len(self.left.algebra)
        left = self.left._label(elements[:count], algebra[:generators]) if self.left._has_labels else ""
        right = self.right._label(elements[count:], algebra[generators:]) if self.right._has_labels else ""
        return f"{left} x {right}"

    def _has_generators_of(self, other: CompactGroup) -> bool:
        if not isinstance(other, type(self)):
            return False
        return self.left._has_generators_of(other.left) and self.right._has_generators_of(other.right)

    def __repr__(self) -> str:
        return f"group({str(self)!r})"


class SideBySide(ProductGroup):
    """The product in which each factor acts on its own coordinates, as in "SO(2) x 1"."""

    @property
    def degree(self) -> int:
        return self.left.degree + self.right.degree

    def _joined(self, left: Sparse, right: Sparse) -> Sparse:
        return sparse.block_diag([left, right], format="csc")

    @cached_property
    def algebra(self) -> tuple[Sparse, ...]:
        left_zero, right_zero = (sparse.csc_array((G.degree, G.degree)) for G in (self.left, self.right))
        return (
            *(self._joined(a, right_zero) for a in self.left.algebra),
            *(self._joined(left_zero, a) for a in self.right.algebra),
        )

    def _element_of(self, matrix: Sparse) -> Element:
        size = self.left.degree
        return self.left._element_of(matrix[:size, :size]), self.right._element_of(matrix[size:, size:])

    def __str__(self) -> str:
        return f"{_factor_text(self.left)} x {_factor_text(self.right)}"


class OuterProduct(ProductGroup):
    """The product in which the left factor moves the nodes and the right acts at each, as in "S16 outer O(3)"."""

    @property
    def degree(self) -> int:
        return self.left.degree * self.right.degree

    def _joined(self, left: Sparse, right: Sparse) -> Sparse:
        return sparse.kron(left, right, format="csc")

    @cached_property
    def algebra(self) -> tuple[Sparse, ...]:
        left_one, right_one = (sparse.eye_array(G.degree) for G in (self.left, self.right))
        return (
            *(self._joined(a, right_one) for a in self.left.algebra),
            *(self._joined(left_one, a) for a in self.right.algebra),
        )

    def _element_of(self, matrix: Sparse) -> Element:
        raise ValueError(
            f"a matrix does not tell a pair in {self!r}; restrict the two factors, then use outer."
        )

    def _determinant(self, g: Element) -> int:
        left, right = self.left._determinant(g[0]), self.right._determinant(g[1])
        return int(left**self.right.degree * right**self.left.degree)

    def __str__(self) -> str:
        return f"{_factor_text(self.left)} outer {_factor_text(self.right)}"


def _factor_text(G: CompactGroup) -> str:
    """Return a factor's notation, with the fixed nodes at the end written out, since cycles do not show them."""
    if isinstance(G, PointGroup):
        return f"point({G})"
    text = G._full_text if isinstance(G, Group) else str(G)
    return f"({text})" if " " in text else text
