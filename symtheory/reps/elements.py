"""Rows under many elements at once: all those of a small group, or random ones of any group."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_on_owner, cached_property
from symtheory._core.types import Floats, Sparse
from symtheory.groups.compact_group import Element
from symtheory.reps import matrices
from symtheory.reps.decomposition.components import Component
from symtheory.reps.projection.projection import Projection
from symtheory.reps.representation import Representation
from symtheory.reps.rules.rule import Defining, Trivial

_SMALL = 32  # up to this size, dense matrices are the faster ones


@dataclass(frozen=True, eq=False)
class Stack:
    """The matrices of some elements, one below the other."""

    matrix: Floats | Sparse

    @staticmethod
    def of(phi: Representation, elements: Iterable[Element]) -> "Stack":
        whole = sparse.vstack([matrices.numeric(phi._rule.at(g)).tocsr() for g in elements], format="csr")
        return Stack(whole.toarray() if phi.dimension <= _SMALL else whole)

    def __len__(self) -> int:
        return int(self.matrix.shape[0] // self.matrix.shape[1])

    def __getitem__(self, elements: slice) -> "Stack":
        size = self.matrix.shape[1]
        return Stack(self.matrix[elements.start * size : elements.stop * size])

    @property
    def dense(self) -> Floats:
        """The matrices as (elements, rows, columns)."""
        return self.images(np.eye(self.matrix.shape[1])).mT

    def images(self, rows: Floats) -> Floats:
        """Return every element's image of every row, as (elements, rows, columns)."""
        return np.reshape(self.matrix @ rows.T, (len(self), *rows.T.shape)).mT


@dataclass(frozen=True, eq=False)
class ElementMatrices:
    """The matrices of all the elements of a small group, on the inputs and on the outputs."""

    Q: Projection

    @staticmethod
    @cached_on_owner
    def of(Q: Projection) -> "ElementMatrices":
        return ElementMatrices(Q)

    @cached_property
    def inputs(self) -> Stack:
        return Stack.of(self.Q.phi, self.Q.group.elements())

    @cached_property
    def outputs(self) -> Stack:
        return self.inputs if self.Q.psi is self.Q.phi else Stack.of(self.Q.psi, self.Q.group.elements())

    @cached_property
    def irreducibles(self) -> list[Floats]:
        """For each of `output_components`, its (order, D, D) matrices."""
        bases = [part.embedding[:, : part.dimension].toarray() for part in output_components(self.Q)]
        return [(self.outputs.images(basis.T) @ basis).mT for basis in bases]


@cached_on_owner
def output_components(Q: Projection) -> list[Component]:
    return [part.on_inputs for part in Projection(Q.psi).components]


def random_images(Q: Projection, X: Floats, Y: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Move each of a stack of inputs (count, n, d), with its outputs (count, n, k), by a Haar element of its own."""
    if Q.group.is_listable and max(Q.shape) <= _SMALL:
        listed = ElementMatrices.of(Q)
        chosen = rng.integers(len(listed.inputs), size=len(X))
        phi, psi = (
            side.matrix.reshape(-1, size, size)[chosen]
            for side, size in zip((listed.inputs, listed.outputs), Q.shape, strict=True)
        )
        return X @ phi.mT, Y @ psi.mT
    elements = [Q.group.haar(rng) for _ in X]
    return _moved(Q.phi, elements, X), _moved(Q.psi, elements, Y)


def _moved(phi: Representation, elements: list[Element], stack: Floats) -> Floats:
    if phi.is_natural:
        return np.take_along_axis(stack, np.argsort(elements)[:, None], axis=2)
    if isinstance(phi._rule, Trivial):
        return stack.copy()
    if isinstance(phi._rule, Defining) and isinstance(elements[0], np.ndarray):
        # Such elements are their own matrices.
        return np.asarray(stack @ np.array(elements).mT)
    pairs = zip(elements, stack, strict=True)
    return np.array([rows @ matrices.numeric(phi._rule.at(g)).T for g, rows in pairs])
