"""Real irreducibles by their matrices, and whether two are the same."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Sparse
from symtheory.groups.compact_group import CompactGroup
from symtheory.reps.decomposition.components import Component
from symtheory.reps.decomposition.intertwiners import intertwiner


@dataclass(frozen=True, eq=False)
class Irreducible:
    """A real irreducible. Its matrices are written out only if it must be compared or multiplied."""

    group: CompactGroup
    dimension: int
    imaginary_units: tuple[Sparse, ...]
    write: Callable[[], Floats]
    name: str = ""
    """The irreducible's label in the permutation representation that it came from, if any."""

    @cached_property
    def matrices(self) -> Floats:
        """The matrices of the group's `_mixing_elements`, and then those of its algebra over `algebra_scales`."""
        return self.write()

    @cached_property
    def _count(self) -> int:
        return len(self.matrices) - len(self.group.algebra)

    @property
    def elements(self) -> Floats:
        return self.matrices[: self._count]

    @property
    def algebra(self) -> Floats:
        return self.matrices[self._count :]

    @cached_property
    def traces(self) -> Floats:
        """The traces of each matrix and of its square. Equivalent irreducibles share them."""
        squares = (self.matrices * self.matrices.mT).sum(axis=(1, 2))
        traces: Floats = np.concatenate([self.matrices.trace(axis1=1, axis2=2), squares])
        return traces / self.dimension

    @property
    def is_trivial(self) -> bool:
        return self.dimension == 1 and bool((self.elements > 0).all())  # a line is only kept or negated

    @property
    def label(self) -> str:
        if not self.group._has_labels:
            return ""
        return self.group._label(self.elements, self.algebra * algebra_scales(self.group))

    def intertwiner(self, other: Irreducible) -> Sparse | None:
        """The change of basis that gives this one the other's matrices, if they are equivalent."""
        if (self.dimension, len(self.imaginary_units)) != (other.dimension, len(other.imaginary_units)):
            return None
        precision = self.group._precision
        if self is other or np.abs(self.matrices - other.matrices).max(initial=0) <= ROUNDING:
            return sparse.eye_array(self.dimension, format="csc")
        if not np.allclose(self.traces, other.traces, 10 * precision.signal, 10 * precision.signal):
            return None
        change = intertwiner(self.matrices, other.matrices, precision)
        return None if change is None else sparse.csc_array(change)

    def alone(self) -> Component:
        return Component(sparse.eye_array(self.dimension, format="csc"), self.dimension, self.imaginary_units)


@dataclass(frozen=True, eq=False, kw_only=True)
class ProductIrreducible(Irreducible):
    """The product of an irreducible of each factor. It is compared through them, with far smaller matrices."""

    left: Irreducible
    right: Irreducible

    @property
    def is_trivial(self) -> bool:
        return self.left.is_trivial and self.right.is_trivial

    @property
    def label(self) -> str:
        names = (factor.label or factor.name or str(factor.dimension) for factor in (self.left, self.right))
        return " x ".join(names)

    def intertwiner(self, other: Irreducible) -> Sparse | None:
        if not isinstance(other, ProductIrreducible):
            return super().intertwiner(other)
        right = self.right.intertwiner(other.right)
        left = None if right is None else self.left.intertwiner(other.left)
        return None if left is None else sparse.kron(left, right, format="csc")


def algebra_scales(group: CompactGroup) -> Floats:
    """Return the scales by which the algebra is divided, since its own mean nothing and tolerances are absolute."""
    return np.reshape([abs(a).max() for a in group.algebra], (-1, 1, 1))
