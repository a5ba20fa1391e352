"""How a layer applies its weights for any representation: irreducible by irreducible."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from symtheory._core.types import Sparse
from symtheory.learning.nn.constants import FixedMatrix
from symtheory.learning.nn.derived import matrices_of
from symtheory.learning.nn.spaces import INEXACT
from symtheory.reps import Projection
from symtheory.reps.components import Component

_SIDES = ("analysis", "synthesis")


class Block(NamedTuple):
    """`count` irreducibles of one dimension, each with so many copies coming in and going out."""

    dimension: int
    inputs: int
    outputs: int
    count: int  # type: ignore[assignment]


class IsotypicMixing(nn.Module):
    """Change to the irreducibles' coordinates, mix the copies of each, and change back (Schur's lemma).

    The shapes are those of `sharing`. A copy of a complex or quaternionic irreducible comes in once for each
    unit, multiplied by it.

    The bases are not unique, and another machine's LAPACK may choose others. So they are saved with the
    weights, and loading takes them over once it has seen that they give equivariant maps.
    """

    def __init__(self, Q: Projection) -> None:
        super().__init__()
        by_shape = defaultdict(list)
        for part in Q.components:
            dimension, units, inputs, outputs = part.kind
            by_shape[dimension, units * inputs, outputs].append(part)
        self.blocks = [Block(*shape, len(parts)) for shape, parts in sorted(by_shape.items())]
        self.layout = [np.array(Q.shape), np.array(self.blocks)]
        parts = [part for shape in sorted(by_shape) for part in by_shape[shape]]
        analysis = [_coordinates(part.on_inputs, part.on_inputs.imaginary_units) for part in parts]
        synthesis = sparse.vstack([_coordinates(part.on_outputs, []) for part in parts]).T
        # Scaled so that the outputs have, on average, the variance of the inputs.
        self.analysis = FixedMatrix(
            sparse.vstack(
                [rows * (p.kind[0] / rows.shape[0]) ** 0.5 for rows, p in zip(analysis, parts, strict=True)]
            )
        )
        self.synthesis = FixedMatrix(synthesis * (synthesis.shape[0] / synthesis.shape[1]) ** 0.5)
        self.symmetries = list(zip(matrices_of(Q.phi), matrices_of(Q.psi), strict=True))

    def forward(self, x: Tensor, weight: Tensor) -> Tensor:
        samples, (_, in_channels, out_channels) = x.shape[1], weight.shape
        coordinates = self.analysis(x).split([b.count * b.dimension * b.inputs for b in self.blocks])
        weights = weight.split_with_sizes([b.count * b.inputs * b.outputs for b in self.blocks])
        mixed = []
        for (dimension, inputs, outputs, count), z, w in zip(self.blocks, coordinates, weights, strict=True):
            z = z.reshape(count * dimension, inputs, samples, in_channels).transpose(1, 2)
            w = w.reshape(count, inputs, outputs, in_channels, out_channels).transpose(2, 3)
            y = torch.bmm(
                z.reshape(count, dimension * samples, inputs * in_channels),
                w.reshape(count, inputs * in_channels, outputs * out_channels),
            )
            y = y.reshape(count * dimension, samples, outputs, out_channels).transpose(1, 2)
            mixed.append(y.flatten(0, 1))
        result: Tensor = self.synthesis(torch.cat(mixed))
        return result

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        for side in _SIDES:
            matrix = getattr(self, side).matrix
            places = np.array([matrix.row, matrix.col], dtype=np.int64)
            destination[f"{prefix}{side}_places"] = torch.from_numpy(places)
            destination[f"{prefix}{side}_values"] = torch.from_numpy(matrix.data.copy())

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *context: Any) -> None:  # type: ignore[override]
        """The layer has taken the bases out already, before any weight could change."""

    def saved_in(self, state_dict: dict[str, Any], prefix: str) -> IsotypicMixing | None:
        """This mixing with a checkpoint's bases; None if they are missing or do not keep the symmetry."""
        matrices, rounding = {}, 0.0
        for side in _SIDES:
            places, values = (state_dict.get(f"{prefix}{side}_{part}") for part in ("places", "values"))
            if places is None or values is None:
                return None
            rounding = torch.finfo(values.dtype).eps
            entries = values.cpu().double().numpy(), tuple(places.cpu().long().numpy())
            matrices[side] = sparse.coo_array(entries, getattr(self, side).matrix.shape)
        own = {side: getattr(self, side).matrix for side in _SIDES}
        is_same = all(abs(matrices[s] - own[s]).max() <= rounding * abs(own[s]).max() for s in _SIDES)
        with torch.device("cpu"):
            saved = copy.deepcopy(self)
            for side in _SIDES:
                setattr(saved, side, FixedMatrix(matrices[side]).double())
        if saved.equivariance_error() > max(INEXACT, 10 * rounding):
            return None
        return self if is_same else saved

    def equivariance_error(self) -> float:
        """For random weights and inputs, relative to the outputs."""
        rng = np.random.default_rng(0)
        weight = torch.from_numpy(
            rng.standard_normal((sum(b.count * b.inputs * b.outputs for b in self.blocks), 1, 1))
        )
        x = rng.standard_normal((self.analysis.matrix.shape[1], 4))

        def image(inputs: np.ndarray) -> np.ndarray:
            return np.asarray(self(torch.from_numpy(inputs)[:, :, None], weight)[:, :, 0])

        y = image(x)
        errors = [np.linalg.norm(image(before @ x) - after @ y) for before, after in self.symmetries]
        return float(max(errors, default=0) / np.linalg.norm(y))


def _coordinates(component: Component, imaginary_units: Sequence[Sparse]) -> Sparse:
    """The rows that read the copies, and their multiples by each unit: coordinate 0 of them all, then 1, ..."""
    copies = sparse.eye_array(component.multiplicity)
    multiples = [component.embedding @ sparse.kron(copies, unit) for unit in imaginary_units]
    rows = sparse.hstack([component.embedding, *multiples]).T.tocsr()
    return rows[np.arange(rows.shape[0]).reshape(-1, component.dimension).T.ravel()]
