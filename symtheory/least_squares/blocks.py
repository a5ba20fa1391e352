"""Least squares among the equivariant maps, split into one small regression for each irreducible."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from symtheory._core.backends import Backend
from symtheory._core.types import Array, Sparse
from symtheory.reps import Projection
from symtheory.reps.decomposition.components import Component, SharedComponent

_DENSE_FROM = 0.05  # the share of nonzero entries from which a dense product is the faster one


@dataclass(frozen=True)
class Side:
    """The coordinates of inputs or of outputs in c irreducibles of dimension D, with some copies of each."""

    analysis: Array | Sparse
    """The matrix from the values at the nodes to the coordinates, for one channel."""
    synthesis: Array | Sparse
    """The transpose of `analysis`."""
    shape: tuple[int, int, int]
    """(c, D, copies), where each channel counts as further copies."""
    channels: int

    @staticmethod
    def of(matrix: Sparse, count: int, size: int, channels: int) -> Side:
        """Build a side from a basis whose columns go irreducible by irreducible, and in each copy by copy."""
        order = np.arange(matrix.shape[1]).reshape(count, -1, size).transpose(0, 2, 1)
        synthesis = sparse.csc_array(matrix)[:, order.ravel()]
        shape = (count, size, order.shape[2] * channels)
        if synthesis.nnz >= _DENSE_FROM * math.prod(synthesis.shape):
            dense = synthesis.toarray()
            return Side(dense.T, dense, shape, channels)
        return Side(synthesis.T, synthesis.tocsr(), shape, channels)

    def on(self, backend: Backend) -> Side:
        upload = backend.sparse if sparse.issparse(self.analysis) else backend.array
        return replace(self, analysis=upload(self.analysis), synthesis=upload(self.synthesis))

    def coordinates(self, rows: Array) -> Array:
        """Map rows (n, columns) to coordinates (c, n, D, copies)."""
        by_node = rows.T.reshape(-1, self.channels * len(rows))
        return (self.analysis @ by_node).reshape(*self.shape, len(rows)).transpose(0, 3, 1, 2)

    def equations(self, data: Array) -> Array:
        """Map (data sets, n, columns) to an nD x copies matrix for each irreducible and data set."""
        count, n, width = data.shape
        irreducibles, size, copies = self.shape
        coordinates = self.coordinates(data.reshape(-1, width)).reshape(irreducibles, count, n, size, copies)
        # The samples are adjacent in memory, and the copy is quickest if they stay so.
        return coordinates.transpose(0, 1, 4, 3, 2).reshape(-1, copies, size * n).transpose(0, 2, 1)

    def rows(self, coordinates: Array) -> Array:
        """The transpose of `coordinates`. For outputs it is also the inverse, within these irreducibles."""
        count = coordinates.shape[1]
        by_coordinate = coordinates.transpose(0, 2, 3, 1).reshape(-1, self.channels * count)
        return (self.synthesis @ by_coordinate).reshape(-1, count).T


@dataclass(frozen=True)
class Blocks:
    """c irreducibles of one kind. A sample gives each of them D equations in e·m x m′ weights.

    D is their dimension, m and m′ are their multiplicities in the inputs and the outputs, and e is 1, 2 or 4 for
    the real, complex or quaternionic type.

    The weights are orthonormal coordinates of the equivariant maps, so a penalty on the weights is the
    same penalty on the map.
    """

    inputs: Side
    outputs: Side
    units: int
    """e: 1, 2 or 4 for the real, complex or quaternionic type."""
    is_trivial: bool

    def on(self, backend: Backend) -> Blocks:
        return replace(self, inputs=self.inputs.on(backend), outputs=self.outputs.on(backend))

    @property
    def weight_shape(self) -> tuple[int, int, int]:
        """The shape of the weights: (c, e m, m′)."""
        return self.inputs.shape[0], self.inputs.shape[2], self.outputs.shape[2]

    def predict(self, X: Array, weights: Array) -> Array:
        """X @ W, where W is the map with these weights."""
        outputs = stacked(self.inputs.coordinates(X)) @ weights
        return self.outputs.rows(outputs.reshape(len(weights), len(X), -1, weights.shape[2]))


def blocks_of(Q: Projection, in_channels: int = 1, out_channels: int = 1) -> list[Blocks]:
    by_kind: dict[tuple[tuple[int, int, int, int], bool], list[SharedComponent]] = {}
    for part in Q.components:
        by_kind.setdefault((part.kind, part.is_trivial), []).append(part)
    blocks = []
    for ((size, units, _, _), is_trivial), parts in by_kind.items():
        features = sparse.hstack([_features(part.on_inputs) for part in parts]) / math.sqrt(size)
        targets = sparse.hstack([part.on_outputs.embedding for part in parts])
        inputs = Side.of(features, len(parts), size, in_channels)
        outputs = Side.of(targets, len(parts), size, out_channels)
        blocks.append(Blocks(inputs, outputs, units, is_trivial))
    return blocks


def stacked(coordinates: Array) -> Array:
    """Reshape (c, n, D, copies) to c matrices with a row for each equation."""
    return coordinates.reshape(len(coordinates), -1, coordinates.shape[3])


def _features(component: Component) -> Sparse:
    """Return each copy's basis and its images under the imaginary units, since a weight may rotate a copy too."""
    units: Sequence[Sparse] = component.imaginary_units
    if not units:
        return component.embedding
    copies = sparse.eye_array(component.multiplicity)
    multiples = [component.embedding @ sparse.kron(copies, unit) for unit in units]
    return sparse.hstack([component.embedding, *multiples])
