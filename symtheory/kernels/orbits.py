"""What each output sees of the inputs: their sums over the orbitals that reach it.

Those are the linear invariants of the output's stabiliser, and they line up along its orbit. So any function of
them, used for all the nodes of an orbit, is equivariant.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from symtheory._core.caching import cached_on_owner
from symtheory._core.types import Floats, Ints, Sparse
from symtheory.groups.permutations.action import cells
from symtheory.kernels.gram import tiles
from symtheory.reps import Projection
from symtheory.reps.decomposition.permuted import invariant_vectors
from symtheory.reps.facts import coordinate_blocks, on_nodes, points_of


@dataclass(frozen=True, eq=False)
class Sources:
    """Some orbitals that reach an orbit. Row j of `inputs` lists their inputs for its node j, one after another.

    The negatives of the N inputs have the numbers from N on.
    """

    inputs: Ints
    sizes: Ints

    @staticmethod
    def of(pattern: Ints) -> Sources:
        """Read them from the rows of a weight-sharing pattern, one for each node of the orbit."""
        counts = np.bincount(abs(pattern[0]))
        order = abs(pattern).argsort(axis=1, kind="stable")[:, counts[0] :]
        is_negated = np.take_along_axis(pattern, order, axis=1) < 0
        return Sources(order + pattern.shape[1] * is_negated, counts[1:][counts[1:] > 0])

    def sums(self, table: Floats, samples: Ints, places: Ints) -> Floats:
        """Return (cells, orbitals, channels). A cell is a sample and the place of a node in the orbit."""
        channels, _, width = table.shape
        sums = np.empty((channels, len(samples), len(self.sizes)))
        flat, starts = table.reshape(channels, -1), self.sizes.cumsum() - self.sizes
        for tile in tiles(len(samples), channels * self.inputs.shape[1]) if len(starts) else []:
            values = flat.take(width * samples[tile, None] + self.inputs[places[tile]], axis=1)
            sums[:, tile] = np.add.reduceat(values, starts, axis=2) if self.sizes.max() > 1 else values
        return sums.transpose(1, 2, 0)


@dataclass(frozen=True, eq=False)
class Orbit:
    """Some output nodes that the group permutes, and the orbitals that reach them."""

    nodes: Ints
    orbitals: Sources
    local: Sources
    """Those that differ from node to node."""


@dataclass(frozen=True, eq=False)
class Orbits:
    """The orbits of a symmetry's outputs, whose nodes have these numbers of input and output channels."""

    each: list[Orbit]
    channels: tuple[int, int]
    input_orbits: Ints
    invariants: Sparse
    """An orthonormal basis of the invariant inputs, for one channel."""
    is_signed: bool
    has_own_inputs: bool
    """Whether the inputs and the outputs are on the same nodes."""

    def table(self, X: Floats) -> Floats:
        """Return some rows as (channels, samples, nodes), for `Sources.sums`."""
        table = X.reshape(len(X), len(self.input_orbits), self.channels[0]).transpose(2, 0, 1)
        return np.concatenate([table, -table], axis=2) if self.is_signed else np.ascontiguousarray(table)

    def summable(self, X: Floats) -> Floats:
        """Round some rows in their last digits, so that an orbital's sum is exact and has no order.

        A tree may split between two values that differ only by rounding, and would then tell a row from its image.
        """
        by_node = X.reshape(len(X), len(self.input_orbits), self.channels[0])
        sizes = np.bincount(self.input_orbits)
        largest = np.maximum.reduceat(
            abs(by_node[:, self.input_orbits.argsort()]), sizes.cumsum() - sizes, axis=1
        )
        shifts = 53 - np.frexp(largest * sizes[:, None])[1][:, self.input_orbits]
        return np.reshape(np.ldexp(np.ldexp(by_node, shifts).round(), -shifts), X.shape)

    def columns(self, orbit: Orbit) -> Ints:
        """Return an orbit's output columns, as (nodes, channels)."""
        return np.asarray(orbit.nodes[:, None] * self.channels[1] + np.arange(self.channels[1]))


@cached_on_owner
def orbits_of(Q: Projection) -> Orbits:
    (phi, in_channels), (psi, out_channels) = on_nodes(Q.phi), on_nodes(Q.psi)
    inputs, outputs = points_of(phi), points_of(psi)
    if inputs is None or outputs is None or outputs.signed:
        side, fault = ("inputs", "turns") if inputs is None else ("outputs", "turns or negates")
        raise ValueError(
            f"the shared fit needs a group that permutes the {side}, and this one {fault} them; use the tied fit, "
            "with a kernel for a nonlinear map."
        )
    if not Q.rank:
        raise ValueError(
            "the shared fit sees only linear invariants, and this group's signs leave none; use the tied fit with a "
            "kernel."
        )
    pattern, orbits = Projection(phi, psi).pattern.T, []
    for nodes in cells(coordinate_blocks(psi)):
        own = pattern[nodes]
        orbits.append(Orbit(nodes, Sources.of(own), Sources.of(own * (own != own[0]).any(axis=0))))
    channels, invariants = (in_channels, out_channels), invariant_vectors(inputs)
    return Orbits(orbits, channels, coordinate_blocks(phi), invariants, inputs.signed, phi == psi)
