"""A product group on an outer product: Q is the Kronecker product of the two factors' projections.

Channels are the case in which the right factor has no symmetry.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.types import Array, Floats, Ints, Sparse
from symtheory.reps.decomposition.alike import Alike
from symtheory.reps.decomposition.components import (
    Component,
    SharedComponent,
    in_each_copy,
    in_standard_order,
    interleaved,
    paired,
)
from symtheory.reps.decomposition.splitting import split_product
from symtheory.reps.projection.method import (
    BasisMaps,
    Device,
    Kernel,
    Method,
    batches,
    finite,
    in_batches,
    require_basis,
)
from symtheory.reps.projection.unconstrained import Unconstrained

_NARROW = 8  # up to this many basis maps, multiplying by them is faster than reordering the stack


class Kronecker(Method):
    def __init__(self, left: Method, right: Method) -> None:
        super().__init__((left.shape[0] * right.shape[0], left.shape[1] * right.shape[1]))
        self._left, self._right = left, right

    @property
    def rank(self) -> int:
        return self._left.rank * self._right.rank

    def _name(self, left: str, right: str) -> str:
        return f"{left} x {right}"

    @cached_property
    def alike(self) -> list[tuple[Alike, Alike]]:
        pairs = list(product(self._left.alike, self._right.alike))
        if any(left[0].bases[1:] and right[0].bases[1:] for left, right in pairs):
            return super().alike  # two irreducibles with imaginary units have a reducible product
        return [(left[0].outer(right[0]), left[1].outer(right[1])) for left, right in pairs]

    @cached_property
    def components(self) -> tuple[SharedComponent, ...]:
        inputs, outputs = [], []
        for left, right in product(self._left.components, self._right.components):
            for piece in split_product(left.on_inputs, right.on_inputs):
                is_trivial = left.is_trivial and right.is_trivial
                name = self._name(left.on_inputs.name, right.on_inputs.name)
                piece = replace(piece, is_trivial=is_trivial, name=name)
                inputs.append(_in_each_pair(piece, left.on_inputs, right.on_inputs))
                outputs.append(_in_each_pair(piece, left.on_outputs, right.on_outputs))
        return tuple(SharedComponent(inputs[index], outputs[index]) for index in in_standard_order(inputs))

    @property
    def basis(self) -> Sparse:
        left, right = self._left.basis, self._right.basis
        require_basis(left.nnz * right.nnz)
        rows = interleaved(*self._left.shape, *self._right.shape)
        return sparse.csr_array(sparse.kron(left, right, format="coo"))[rows]

    def basis_maps(self, exact: bool) -> Iterator[BasisMaps]:
        for left in self._left.basis_maps(exact):
            for right in self._right.basis_maps(exact):
                shape = len(left.values), len(right.values)
                size = max(np.multiply(left.values.shape[1:], right.values.shape[1:]))
                for batch in batches(shape[0] * shape[1], int(size) ** 2):
                    i, j = np.unravel_index(batch, shape)
                    rows = _pairs(left.rows[i], right.rows[j], self._right.shape[0])
                    columns = _pairs(left.columns[i], right.columns[j], self._right.shape[1])
                    values = left.values[i][:, :, None, :, None] * right.values[j][:, None, :, None, :]
                    values = values.reshape(*rows.shape, -1)
                    yield BasisMaps(rows, columns, values, left.squares[i] * right.squares[j])

    def project(self, maps: Floats) -> Floats:
        with np.errstate(invalid="ignore", over="ignore"):
            if self._right_is_narrow:
                finite(maps.sum())  # BLAS may skip an entry that meets a zero of the basis
                return np.asarray(self._through_basis(self._left.project, self._right_basis, maps))
            return np.asarray(self._in_turn(self._left.project, self._right.project, maps))

    def _upload(self, device: Device) -> Kernel:
        if self._right_is_narrow:
            return partial(self._through_basis, self._left.kernel(device), device.array(self._right_basis))
        return partial(self._in_turn, self._left.kernel(device), self._right.kernel(device))

    @property
    def _right_is_narrow(self) -> bool:
        """Whether the right factor has so few basis maps that using them shrinks the work, as for points in space."""
        return 0 < self._right.rank <= min(*self._right.shape, _NARROW)

    @cached_property
    def _right_basis(self) -> Floats:
        return np.reshape(self._right.basis.toarray(), (*self._right.shape, -1))

    def _through_basis(self, on_left: Kernel, basis: Array, maps: Array) -> Array:
        """Project by way of the right factor's basis, with one d x k map for the left factor in each coefficient."""
        (d, k), (a, b, rank) = self._left.shape, basis.shape
        rows = maps.reshape(-1, a, k, b)
        weights = rows[:, 0] @ basis[0]
        for i in range(1, a):
            weights += rows[:, i] @ basis[i]
        kept = on_left(weights.reshape(-1, d * k, rank).swapaxes(1, 2).reshape(-1, d, k))
        by_row = kept.reshape(-1, rank, d * k).swapaxes(1, 2).reshape(-1, 1, k, rank)
        return (by_row @ basis.swapaxes(1, 2)).reshape(maps.shape)

    def _in_turn(self, on_left: Kernel, on_right: Kernel, maps: Array) -> Array:
        (d, k), (a, b) = self._left.shape, self._right.shape
        by_pair = maps.reshape(-1, d, a, k, b).swapaxes(2, 3).reshape(-1, a, b)
        by_entry = on_right(by_pair).reshape(-1, d * k, a * b).swapaxes(1, 2)
        projected = on_left(by_entry.reshape(-1, d, k)).reshape(-1, a * b, d * k).swapaxes(1, 2)
        return projected.reshape(-1, d, k, a, b).swapaxes(2, 3).reshape(maps.shape)


class Channels(Kronecker):
    def __init__(self, method: Method, in_channels: int, out_channels: int) -> None:
        super().__init__(method, Unconstrained((in_channels, out_channels)))

    @property
    def without_channels(self) -> tuple[Method, tuple[int, int]]:
        method, (inputs, outputs) = self._left.without_channels
        return method, (inputs * self._right.shape[0], outputs * self._right.shape[1])

    def _name(self, left: str, right: str) -> str:
        return left

    def project(self, maps: Floats) -> Floats:
        return in_batches(self._project_into, maps)

    def _project_into(self, maps: Floats, out: Floats) -> None:
        """Project the map of each pair of channels by itself."""
        (d, k), (a, b) = self._left.shape, self._right.shape
        by_pair, out_by_pair = (W.reshape(-1, d, a, k, b).transpose(2, 4, 0, 1, 3) for W in (maps, out))
        out_by_pair[...] = self._left.project(by_pair.reshape(-1, d, k)).reshape(by_pair.shape)


def _pairs(left: Ints, right: Ints, size: int) -> Ints:
    return (left[:, :, None] * size + right[:, None, :]).reshape(len(left), -1)


def _in_each_pair(piece: Component, left: Component, right: Component) -> Component:
    pairs = paired(left.embedding, left.dimension, right.embedding, right.dimension)
    return replace(piece, embedding=in_each_copy(pairs, piece.embedding))
