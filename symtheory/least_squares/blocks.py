"""Least squares among the equivariant maps, split into one small regression for each irreducible."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.backends import Backend
from symtheory._core.types import Array, Floats, Sparse
from symtheory.reps import Projection
from symtheory.reps.decomposition.alike import Alike, Transform
from symtheory.reps.matrices import require_size

_DENSE_FROM = 0.05  # the share of nonzero entries from which a dense product is the faster one
_FEW_NODES = 256  # up to here it is faster than the FFT too
_BATCH, _FEWEST_ROWS = 1 << 19, 16


@dataclass(frozen=True)
class Side:
    """The coordinates of inputs or of outputs in c irreducibles of dimension D, with some copies of each."""

    analysis: Array | Sparse | Transform
    """The matrix from the values at the nodes to the coordinates, for one channel."""
    synthesis: Array | Sparse | Transform
    """The transpose of `analysis`, without the rows of zeros if `nodes` lists the others."""
    nodes: Array | slice
    shape: tuple[int, int, int]
    """(c, D, copies), where each channel counts as further copies."""
    channels: int

    @staticmethod
    def of(alike: Alike, bases: Sequence[Sparse], channels: int) -> Side:
        """Build a side in which each of some bases of these irreducibles counts as further copies."""
        count, size = alike.count, alike.dimension
        order = np.arange(len(bases) * bases[0].shape[1]).reshape(len(bases), count, -1, size)
        matrix = sparse.hstack(bases, format="csc") if bases[1:] else sparse.csc_array(bases[0])
        matrix = matrix[:, order.transpose(1, 3, 0, 2).ravel()]
        shape = count, size, len(bases) * alike.multiplicity * channels
        if alike.waves and alike.waves.left.shape[0] > _FEW_NODES:
            transform = alike.at_nodes(matrix)
            return Side(transform.T, transform, slice(None), shape, channels)
        if alike.waves or matrix.nnz >= _DENSE_FROM * math.prod(matrix.shape):
            dense = alike.waves @ matrix.toarray() if alike.waves else matrix.toarray()
            return Side(dense.T, dense, slice(None), shape, channels)
        nodes = np.unique(matrix.indices)
        if 2 * len(nodes) > matrix.shape[0]:
            return Side(matrix.T, matrix.tocsr(), slice(None), shape, channels)
        return Side(matrix.T, matrix.tocsr()[nodes], nodes, shape, channels)

    def on(self, backend: Backend) -> Side:
        def uploaded(part: Any) -> Any:
            if isinstance(part, np.ndarray):
                return backend.array(part)
            return part.on(backend) if isinstance(part, Transform) else backend.sparse(part)

        nodes = self.nodes if isinstance(self.nodes, slice) else uploaded(self.nodes)
        analysis, synthesis = uploaded(self.analysis), uploaded(self.synthesis)
        return replace(self, analysis=analysis, synthesis=synthesis, nodes=nodes)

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

    def add_rows(self, columns: Array, coordinates: Array) -> None:
        """Add the rows that have these coordinates to the columns of a contiguous table.

        That is the transpose of `coordinates`. For outputs it is also the inverse, within these irreducibles.
        """
        width = self.channels * coordinates.shape[1]
        by_coordinate = coordinates.transpose(0, 2, 3, 1).reshape(-1, width)
        columns.reshape(-1, width)[self.nodes] += self.synthesis @ by_coordinate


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


@dataclass(frozen=True, eq=False)
class EquivariantMap:
    """X ↦ X @ W, for the map to so many `outputs` that has these weights in its blocks."""

    blocks: Sequence[Blocks]
    weights: Sequence[Floats]
    outputs: int

    def __call__(self, X: Floats) -> Floats:
        parts = [np.empty((self.outputs, 0))]
        for _, rows in _batches(X):
            parts.append(np.zeros((self.outputs, len(rows))))
            for blocks, weights in zip(self.blocks, self.weights, strict=True):
                design = stacked(blocks.inputs.coordinates(rows))
                values = design * weights if weights.shape[1] == 1 else design @ weights
                shape = len(weights), len(rows), -1, weights.shape[2]
                blocks.outputs.add_rows(parts[-1], values.reshape(shape))
        return np.hstack(parts).T


def blocks_of(Q: Projection, in_channels: int = 1, out_channels: int = 1) -> list[Blocks]:
    require_size(max(Q.shape))
    method, (more_in, more_out) = Q.method.without_channels
    blocks = []
    for inputs, outputs in method.alike:
        # A weight may turn a copy too, so its images under the imaginary units are further inputs.
        features = [basis / math.sqrt(inputs.dimension) for basis in inputs.bases]
        on_inputs = Side.of(inputs, features, in_channels * more_in)
        on_outputs = Side.of(outputs, outputs.bases[:1], out_channels * more_out)
        blocks.append(Blocks(on_inputs, on_outputs, len(features), inputs.is_trivial))
    return blocks


def coordinates_of(table: Floats, sides: Sequence[Side]) -> list[Floats]:
    """Return the coordinates of a table's rows on each side, as contiguous arrays."""
    found: list[Floats] = [np.empty((side.shape[0], len(table), *side.shape[1:])) for side in sides]
    for place, rows in _batches(table):
        for side, coordinates in zip(sides, found, strict=True):
            coordinates[:, place] = side.coordinates(rows)
    return found


def _batches(table: Floats) -> Iterator[tuple[slice, Floats]]:
    """Yield a few rows at a time, so that they stay in the cache, and in column order, as the sides read them."""
    step = max(_FEWEST_ROWS, _BATCH // table.shape[1])
    for start in range(0, len(table), step):
        yield slice(start, start + step), np.asfortranarray(table[start : start + step])


def stacked(coordinates: Array) -> Array:
    """Reshape (c, n, D, copies) to c matrices with a row for each equation."""
    return coordinates.reshape(len(coordinates), -1, coordinates.shape[3])
