"""What a symmetry asks of an affine map."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from symtheory._core.types import Floats, Ints, Mask
from symtheory.least_squares.blocks import Blocks, blocks_of
from symtheory.least_squares.ridge import Equations
from symtheory.least_squares.training_set import Linear
from symtheory.reps import Projection, Representation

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
        return keeps_all_maps and (self.intercept != "invariant" or self.Q.psi._acts_trivially)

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
        by_node = self.Q.psi._coordinate_blocks
        return (by_node[:, None] * self.out_channels + np.arange(self.out_channels)).ravel()

    def block_means(self, by_output: Floats | Mask) -> Floats:
        """Return for each output the mean over those that are tied to it."""
        blocks = self.output_blocks
        return np.asarray((np.bincount(blocks, by_output) / np.bincount(blocks))[blocks])

    def equations(self, X: Floats, Y: Floats, *, with_intercept: bool = False) -> list[Equations]:
        """Return the regressions of each block. An invariant intercept belongs to the trivial irreducible alone."""
        return [
            Equations(
                np.ascontiguousarray(blocks.inputs.coordinates(X)),
                targets,
                with_intercept and (blocks.is_trivial or self.intercept == "free"),
            )
            for blocks, targets in zip(self.blocks, self.targets(Y), strict=True)
        ]

    def targets(self, Y: Floats) -> list[Floats]:
        return [np.ascontiguousarray(blocks.outputs.coordinates(Y)) for blocks in self.blocks]

    def linear(self, weights: Sequence[Floats]) -> Linear:
        """The equivariant map with these weights in its blocks."""

        def predict(X: Floats) -> Floats:
            # In column order, as the blocks give them.
            outputs = np.zeros((len(X), self.Q.shape[1] * self.out_channels), order="F")
            for blocks, part in zip(self.blocks, weights, strict=True):
                outputs += blocks.predict(X, part)
            return outputs

        return predict

    def unreached(self, Y: Floats) -> Floats:
        """The part of the outputs in irreducibles that the inputs lack, which no equivariant map can fit."""
        if sum(np.prod(blocks.outputs.shape) for blocks in self.blocks) == Y.shape[1]:
            return np.zeros((len(Y), 0))
        return Y - sum(blocks.outputs.rows(blocks.outputs.coordinates(Y)) for blocks in self.blocks)

    def absorbed_input(self, mean: Floats) -> Floats:
        """The part of a constant input whose effect the intercept can take up."""
        return self._absorbed(self.Q.phi, mean)

    def absorbed_output(self, mean: Floats) -> Floats:
        """The nearest intercept that is allowed."""
        return self._absorbed(self.Q.psi, mean)

    def _absorbed(self, phi: Representation, vector: Floats) -> Floats:
        return (
            invariant_part(phi, vector)
            if self.intercept == "invariant" and not self.is_unconstrained
            else vector
        )


def invariant_part(phi: Representation, vectors: Floats) -> Floats:
    """The group average of vectors (..., columns) that may have channels."""
    by_channel = vectors.reshape(*vectors.shape[:-1], phi.dimension, -1).mT
    return np.reshape(phi.invariant_part(by_channel).mT, vectors.shape)
