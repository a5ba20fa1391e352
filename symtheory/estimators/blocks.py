"""Least squares among the equivariant maps, split into one small problem for each irreducible."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from symtheory._core.types import Array, Floats
from symtheory.reps.isotypic import SharedComponent, shared_components
from symtheory.reps.projection import Projection


@dataclass(frozen=True)
class TiedBlocks:
    """c irreducibles of one kind (D, e, m, m′), stacked.

    `inputs` is (d, c, D, e m) and `outputs` is (k, c, D, m′). A sample gives each irreducible D
    equations in e m x m′ weights, which are orthonormal coordinates of the equivariant maps.
    So a penalty on the weights is the same penalty on the map.
    """

    kind: tuple[int, int, int, int]
    inputs: Array
    outputs: Array

    @staticmethod
    def of(Q: Projection, in_channels: int = 1, out_channels: int = 1) -> list[TiedBlocks]:
        by_kind: dict[tuple[int, int, int, int], list[SharedComponent]] = {}
        for shared in shared_components(Q):
            component = shared.with_channels(in_channels, out_channels)
            by_kind.setdefault(component.kind, []).append(component)
        return [
            TiedBlocks(
                kind,
                np.stack([_features(part) for part in parts], axis=1),
                np.stack([part.outputs.transpose(0, 2, 1) for part in parts], axis=1),
            )
            for kind, parts in by_kind.items()
        ]

    def equations(self, X: Array, Y: Array) -> tuple[Array, Array]:
        """From (..., n, d) and (..., n, k) to a stack of designs (nD x e m) and of targets (nD x m′)."""
        return _stacked(X, self.inputs), _stacked(Y, self.outputs)

    @property
    def weight_shape(self) -> tuple[int, int, int]:
        """(c, e m, m′)."""
        return self.inputs.shape[1], self.inputs.shape[3], self.outputs.shape[3]

    def weights_of(self, maps: Array) -> Array:
        """From maps (t, d, k) to the coordinates (t, c, e m, m′) of their projections."""
        k, count, _, copies = self.outputs.shape
        moved = (maps @ self.outputs.reshape(k, -1)).reshape(*maps.shape[:2], *self.outputs.shape[1:])
        by_irreducible = moved.transpose(0, 2, 1, 3, 4).reshape(len(maps), count, -1, copies)
        return _by_irreducible(self.inputs).transpose(0, 2, 1) @ by_irreducible

    def map_of(self, weights: Array) -> Array:
        """From coordinates (..., c, e m, m′) to maps (..., d, k)."""
        d, count, size, _ = self.inputs.shape
        mixed = (_by_irreducible(self.inputs) @ weights).reshape(-1, count, d, size * weights.shape[-1])
        W = (
            mixed.transpose(0, 2, 1, 3).reshape(len(mixed) * d, -1)
            @ self.outputs.reshape(len(self.outputs), -1).T
        )
        return W.reshape(*weights.shape[:-3], d, -1)


def _features(part: SharedComponent) -> Floats:
    size = part.units.shape[1]
    turned = part.inputs[:, None] @ part.units / size**0.5
    return np.reshape(turned.transpose(0, 3, 2, 1), (len(part.inputs), size, -1))


def _by_irreducible(basis: Array) -> Array:
    return basis.transpose(1, 0, 2, 3).reshape(basis.shape[1], -1, basis.shape[3])


def _stacked(data: Array, basis: Array) -> Array:
    width, count, size, copies = basis.shape
    n = data.shape[-2]
    coordinates = (data.reshape(-1, width) @ basis.reshape(width, -1)).reshape(-1, n, count, size, copies)
    return coordinates.transpose(0, 2, 1, 3, 4).reshape(-1, n * size, copies)
