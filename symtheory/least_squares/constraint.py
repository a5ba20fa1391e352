"""What a symmetry asks of an affine map."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.types import Floats, Ints, Mask
from symtheory.least_squares.blocks import Blocks, EquivariantMap, blocks_of, coordinates_of
from symtheory.least_squares.ridge import Equations
from symtheory.least_squares.training_set import Linear
from symtheory.reps import Projection, Representation
from symtheory.reps.facts import coordinate_blocks

Intercept = Literal["none", "invariant", "free"]


@dataclass(frozen=True, eq=False)
class Constraint:
    """What a symmetry asks of an affine map. `Q` is for one channel, and its blocks serve every data set."""

    Q: Projection
    in_channels: int = 1
    out_channels: int = 1
    intercept: Intercept = "none"

    @property
    def dimension(self) -> int:
        return self.Q.rank * self.in_channels * self.out_channels

    @cached_property
    def is_unconstrained(self) -> bool:
        """Whether every affine map is allowed. A group that acts by −1 on both sides still forbids an intercept."""
        keeps_all_maps = self.Q.rank == self.Q.shape[0] * self.Q.shape[1]
        return keeps_all_maps and (self.intercept != "invariant" or self.Q.psi.acts_trivially)

    @cached_property
    def whole(self) -> Projection:
        """The projection for all the columns."""
        return self.Q.channels(self.in_channels, self.out_channels)

    @cached_property
    def blocks(self) -> list[Blocks]:
        return blocks_of(self.Q, self.in_channels, self.out_channels)

    @cached_property
    def output_blocks(self) -> Ints:
        """A label for each output column. Those with one label are tied together, and the others are not."""
        by_node = coordinate_blocks(self.Q.psi)
        return (by_node[:, None] * self.out_channels + np.arange(self.out_channels)).ravel()

    def block_means(self, by_output: Floats | Mask) -> Floats:
        """Return for each output the mean over those that are tied to it."""
        blocks = self.output_blocks
        return np.asarray((np.bincount(blocks, by_output) / np.bincount(blocks))[blocks])

    def equations(self, X: Floats, Y: Floats, *, with_intercept: bool = False) -> list[Equations]:
        """Return the regressions of each block. An invariant intercept belongs to the trivial irreducible alone."""
        inputs = coordinates_of(X, [blocks.inputs for blocks in self.blocks])
        return [
            Equations(design, targets, with_intercept and (blocks.is_trivial or self.intercept == "free"))
            for blocks, design, targets in zip(self.blocks, inputs, self.targets(Y), strict=True)
        ]

    def targets(self, Y: Floats) -> list[Floats]:
        return coordinates_of(Y, [blocks.outputs for blocks in self.blocks])

    def outputs(self, targets: Sequence[Floats], count: int) -> Floats:
        """The rows, so many as `count`, that have these coordinates in the blocks."""
        columns = np.zeros((self._width, count))
        for blocks, coordinates in zip(self.blocks, targets, strict=True):
            blocks.outputs.add_rows(columns, coordinates)
        return columns.T

    def linear(self, weights: Sequence[Floats]) -> Linear:
        """The equivariant map with these weights in its blocks."""
        return EquivariantMap(self.blocks, weights, self._width)

    @property
    def _width(self) -> int:
        return self.Q.shape[1] * self.out_channels

    @cached_property
    def reaches_all_outputs(self) -> bool:
        if self.is_unconstrained:
            return True
        return sum(math.prod(each.outputs.shape) for each in self.blocks) == self._width

    def unreached(self, Y: Floats) -> Floats:
        """The part of the outputs in irreducibles that the inputs lack, which no equivariant map can fit."""
        if self.reaches_all_outputs:
            return np.zeros((len(Y), 0))
        return Y - self.outputs(self.targets(Y), len(Y))

    def absorbed_input(self, mean: Floats) -> Floats:
        """The part of a constant input whose effect the intercept can take up."""
        return self._absorbed(self.Q.phi, mean)

    def absorbed_output(self, mean: Floats) -> Floats:
        """The nearest intercept that is allowed."""
        return self._absorbed(self.Q.psi, mean)

    def _absorbed(self, phi: Representation, vector: Floats) -> Floats:
        must_be_invariant = self.intercept == "invariant" and not self.is_unconstrained
        return invariant_part(phi, vector) if must_be_invariant else vector


def invariant_part(phi: Representation, vectors: Floats) -> Floats:
    """The group average of vectors (..., columns) that may have channels."""
    by_channel = vectors.reshape(*vectors.shape[:-1], phi.dimension, -1).mT
    return np.reshape(phi.invariant_part(by_channel).mT, vectors.shape)
