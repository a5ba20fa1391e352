"""The projection Q_G onto the equivariant maps, and their dimension."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.backends import Backend, backend_of
from symtheory._core.caching import cached_property
from symtheory._core.checks import MAX_DEGREE, TooLargeError, is_instance, real_array, require_entries
from symtheory._core.types import Array, Floats, Ints, Sparse
from symtheory.columns.frames import labels_of, values_of
from symtheory.columns.names import are_named
from symtheory.groups import CompactGroup, trivial
from symtheory.reps.counting.means import is_lazy, linear_maps
from symtheory.reps.decomposition.components import Component, SharedComponent
from symtheory.reps.decomposition.permuted import signed_orbitals
from symtheory.reps.matrices import require_size
from symtheory.reps.projection.choice import method_for
from symtheory.reps.projection.kronecker import Channels
from symtheory.reps.projection.method import BasisMaps, Method, sympified
from symtheory.reps.representation import Representation, as_representation, on_same_generators
from symtheory.reps.rules.from_matrices import generated
from symtheory.reps.rules.powers import largest_step
from symtheory.reps.rules.rule import Rule

_SMALL_MAPS = 256  # entries; up to here, finding the maps is about as quick as a sum over the classes
_OVERFLOW = "the sums of W's entries overflow; scale it down."


@dataclass(frozen=True)
class _Labels:
    """The labels of some components, which are all found when the first is asked for."""

    rule: Rule
    components: list[Component]

    @cached_property
    def _labels(self) -> list[str]:
        from symtheory.reps.characters.labels import labels_of

        return labels_of(self.rule, self.components)

    def at(self, index: int) -> str:
        return self._labels[index]


class Projection:
    """Q(W) = mean over g of φ(g) W ψ(g)ᵀ: the orthogonal projection of d x k maps onto the equivariant ones.

    φ acts on the d inputs and ψ, by default φ, on the k outputs. The mean is over the Haar measure, but the
    group is never listed or sampled: for (signed) permutations, Q averages each orbit of index pairs, and
    otherwise it works in a basis of irreducibles. Projections are equal when their representations are.

    >>> from symtheory import group
    >>> Q = Projection(group("S3"))
    >>> Q.rank
    2
    >>> Q([[3, 6, 0], [0, 0, 0], [0, 0, 0]])
    array([[1., 1., 1.],
           [1., 1., 1.],
           [1., 1., 1.]])
    """

    def __init__(
        self, phi: Representation | CompactGroup, psi: Representation | CompactGroup | None = None
    ) -> None:
        self._phi = as_representation(phi, "phi")
        self._psi = on_same_generators(self._phi, psi)

    @classmethod
    def from_matrices(
        cls, generators: Iterable[Any] = (), algebra: Iterable[Any] = (), *, tolerance: float | None = None
    ) -> Projection:
        """The projection for the group that orthogonal `generators` and an antisymmetric `algebra` generate.

        Each entry is a matrix, dense or sparse, or a tuple (on inputs, on outputs). A matrix M moves the
        column x to M x. Entries typed to six digits will do. If some map is then neither equivariant within
        the rounding nor off by 0.001, the rank is in doubt and a `ValueError` says so. A `tolerance`
        settles it: a map W of length 1 counts as equivariant if ‖M W − W M′‖ is below it.

        >>> about_z = [[0, -1, 0], [1, 0, 0], [0, 0, 0]]
        >>> Projection.from_matrices(algebra=[about_z]).rank
        3
        >>> Projection.from_matrices([(np.diag([-1, 1, 1]), [[-1]])]).pattern.T
        array([[1, 0, 0]]...)
        """
        Q = cls(*map(Representation._of, generated(generators, algebra, tolerance)))
        if not Q.permutes:
            Q.rank  # noqa: B018  (a doubtful rank is refused here, and not at some later use)
        return Q

    @cached_property
    def method(self) -> Method:
        """The way that Q is computed, picked on first use."""
        return method_for(self._phi._rule, self._psi._rule)

    @property
    def phi(self) -> Representation:
        return self._phi

    @property
    def psi(self) -> Representation:
        return self._psi

    @property
    def group(self) -> CompactGroup:
        return self._phi.group

    @property
    def nodes(self) -> tuple[str, ...] | None:
        """The nodes' names, if they are known and the inputs go node by node, each with as many columns."""
        layout = self._phi._layout
        return layout.nodes if layout and are_named(layout.nodes) and layout.is_side_by_side else None

    @property
    def shape(self) -> tuple[int, int]:
        """(d, k), the shape of the maps."""
        return self._phi.dimension, self._psi.dimension

    @property
    def is_natural(self) -> bool:
        """Whether both sides are a permutation group's own action on its nodes."""
        return self._phi.is_natural and self._psi.is_natural

    @property
    def permutes(self) -> bool:
        """Whether both sides are signed permutations."""
        return self._phi._rule.permutes and self._psi._rule.permutes

    @property
    def acts_trivially(self) -> bool:
        """Whether no function at all is constrained. Acting by −1 on both sides keeps only the linear maps."""
        return self._phi.acts_trivially and self._psi.acts_trivially

    @cached_property
    def rank(self) -> int:
        """The dimension of the equivariant maps, (χ_ψ|χ_φ)."""
        phi, psi = self._phi._rule, self._psi._rule
        if largest_step(phi) * largest_step(psi) <= _SMALL_MAPS or not (is_lazy(phi) or is_lazy(psi)):
            return self.method.rank
        try:
            return linear_maps(phi, psi)
        except TooLargeError as refusal:
            with suppress(TooLargeError):
                if max(self.shape) <= MAX_DEGREE:
                    return self.method.rank
            raise TooLargeError(f"{refusal.reason}; use a lower degree, or a smaller group.") from None

    @cached_property
    def components(self) -> tuple[SharedComponent, ...]:
        """The irreducibles that φ and ψ share: the blocks of Q's range. They are computed once."""
        require_size(max(self.shape))
        labels = _Labels(self._phi._rule, [part.on_inputs for part in self.method.components])
        shared = []
        for index, part in enumerate(self.method.components):
            inputs = replace(part.on_inputs, labeller=partial(labels.at, index))
            is_square = part.on_outputs is part.on_inputs
            outputs = inputs if is_square else replace(part.on_outputs, labeller=inputs.labeller)
            shared.append(SharedComponent(inputs, outputs))
        return tuple(shared)

    @property
    def basis(self) -> Sparse:
        """A sparse (dk x rank) matrix B with orthonormal columns, so that Q = B Bᵀ on maps flattened by rows."""
        require_dense_maps(self)
        return self.method.basis

    @property
    def pattern(self) -> Ints:
        """The weight sharing: entries with one number are equal, those with its negative opposite, and 0 is 0."""
        if self._phi._rule.points is None or self._psi._rule.points is None:
            raise ValueError(
                "only (signed) permutations share weights entry by entry; look at basis instead."
            )
        labels, signs = signed_orbitals(self._phi._rule.points, self._psi._rule.points)
        return labels + 1 if signs is None else (labels + 1) * signs

    def channels(self, in_channels: int, out_channels: int) -> Projection:
        """The projection with this many numbers at each input and each output. It reuses this one's work."""
        phi = self._phi.channels(in_channels)
        is_square = self._psi is self._phi and in_channels == out_channels
        psi = phi if is_square else self._psi.channels(out_channels)
        if phi is self._phi and psi is self._psi:
            return self
        wider = Projection(phi, psi)
        wider.method = Channels(self.method, in_channels, out_channels)
        return wider

    def __call__(self, W: Any) -> Array:
        """Project a map or a stack of maps (..., d, k): a NumPy, CuPy or PyTorch array, or a SymPy matrix."""
        if is_instance(W, "sympy", "MatrixBase"):
            return type(W)(project_exactly(self, self._checked(np.array(W.tolist(), dtype=object))).tolist())
        if is_instance(W, "torch", "Tensor"):
            from symtheory.reps.projection.tensors import project_tensor

            return project_tensor(self, self._checked(W))
        if not (backend := backend_of(W)).is_host:
            return self._project_on(backend, self._checked(W))
        if not (isinstance(W, np.ndarray) and W.dtype == np.float64):
            if labels_of(W):
                from symtheory.reps.binding import on_frame

                return on_frame(self, W)(real_array(values_of(W), "W"))
            W = real_array(W.toarray() if sparse.issparse(W) else W, "W")
        maps = np.asarray(self._checked(W)).reshape(-1, *self.shape)
        try:
            return self.method.project(maps).reshape(W.shape) if len(maps) else W.copy()
        except FloatingPointError:
            real_array(W, "W")  # names the entry
            raise ValueError(_OVERFLOW) from None

    def _project_on(self, backend: Backend, W: Array) -> Array:
        if W.dtype.kind not in "biuf":
            raise ValueError(f"W has dtype {W.dtype}; pass real numbers.")
        with backend.computing():
            if not backend.is_finite(W):
                real_array(backend.host(W), "W")  # names the entry
            maps = W.astype(np.float64, copy=False).reshape(-1, *self.shape)
            projected = self.method.kernel(backend)(maps) if len(maps) else maps
            if not backend.is_finite(projected):
                raise ValueError(_OVERFLOW)
            return projected.reshape(W.shape)

    def complement(self, W: Any) -> Array:
        """W⊥ = W − Q(W), the part that the symmetry forbids."""
        return W - self(W)

    def as_operator(self) -> Any:
        """Q as a SciPy `LinearOperator` on maps flattened by rows."""
        from scipy.sparse.linalg import LinearOperator

        def project(columns: Floats) -> Floats:
            return np.reshape(self(np.reshape(columns.T, (-1, *self.shape))), columns.T.shape).T

        size = self.shape[0] * self.shape[1]
        return LinearOperator((size, size), project, project, project, np.float64, project)

    def _checked(self, W: Array) -> Array:
        if tuple(W.shape[-2:]) != self.shape:
            d, k = self.shape
            raise ValueError(
                f"W has shape {tuple(W.shape)}, but the group acts on {d} inputs and {k} outputs; "
                f"pass a ({d}, {k}) matrix or a stack of them."
            )
        require_dense_maps(self)
        return W

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name != "method"]  # of use only to those who add one

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Projection):
            return NotImplemented
        return self._phi == other.phi and self._psi == other.psi

    def __hash__(self) -> int:
        return hash((self._phi, self._psi))

    def __repr__(self) -> str:
        sides = [self._phi] if self._psi is self._phi else [self._phi, self._psi]
        return f"Projection({', '.join(map(repr, sides))})"


Symmetry = Projection | Representation | CompactGroup


def as_projection(symmetry: object, name: str = "symmetry") -> Projection:
    """Return a projection as it is, and for a group or a representation its projection."""
    return symmetry if isinstance(symmetry, Projection) else Projection(as_representation(symmetry, name))


def no_symmetry(d: int, k: int) -> Projection:
    """The identity on d x k maps."""
    nothing = trivial(1)
    return Projection(Representation.trivial(nothing, d), Representation.trivial(nothing, k))


def require_dense_maps(Q: Projection) -> None:
    require_entries(Q.shape[0] * Q.shape[1], "a dense projection", "work on a smaller graph")


def basis_maps(Q: Projection, exact: bool = False) -> Iterator[BasisMaps]:
    """Return an orthogonal basis in batches of small dense blocks: of floats, or of SymPy numbers if `exact`."""
    require_dense_maps(Q)
    return Q.method.basis_maps(exact)


def project_exactly(Q: Projection, W: Array) -> Array:
    """Return Q of one map whose entries are SymPy expressions."""
    import sympy

    projected = sympified(np.zeros(Q.shape))
    for maps in basis_maps(Q, exact=True):
        means = (maps.values * maps.entries_of(W)).sum(axis=(1, 2)) / maps.squares
        places = maps.rows[:, :, None], maps.columns[:, None, :]
        np.add.at(projected, places, maps.values * means[:, None, None])
    return projected if Q.permutes else np.frompyfunc(sympy.expand, 1, 1)(projected)


def character_inner_product(
    phi: Representation | CompactGroup, psi: Representation | CompactGroup | None = None
) -> int:
    """(χ_ψ|χ_φ) = mean over g of χ_ψ(g) χ_φ(g): the dimension of the equivariant maps.

    For permutations it counts the orbits on index pairs. For tensor products and powers it is found from the
    characters alone, so their size does not matter.

    >>> from symtheory import group
    >>> character_inner_product(group("S100 x S107"))
    6
    >>> character_inner_product(Representation(group("S207")).tensor_power(4))
    4140
    """
    return Projection(phi, psi).rank
