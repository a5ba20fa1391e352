"""How a layer applies its weights for any representation: irreducible by irreducible."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from symtheory._core.types import Sparse
from symtheory.learning.nn.constants import FixedMatrix, WithConstants
from symtheory.learning.nn.derived import matrices_of
from symtheory.learning.nn.spaces import INEXACT
from symtheory.reps import Projection
from symtheory.reps.decomposition.alike import Alike

_SIDES = ("analysis", "synthesis")


class IrreducibleBlock(NamedTuple):
    """Some irreducibles of one dimension, each with so many copies coming in and going out."""

    irreducibles: int
    dimension: int
    inputs: int
    outputs: int

    @property
    def rank(self) -> int:
        return self.irreducibles * self.inputs * self.outputs


class IsotypicMixing(WithConstants):
    """Change to the irreducibles' coordinates, mix the copies of each, and change back (Schur's lemma).

    The shapes are those of `sharing`. A copy of a complex or quaternionic irreducible comes in once for each
    unit, multiplied by it.

    The bases are not unique, and another machine's LAPACK may choose others. So they are saved with the
    weights, and loading takes them over once it has seen that they give equivariant maps.
    """

    records = "analysis_places", "analysis_values", "synthesis_places", "synthesis_values"

    def __init__(self, Q: Projection) -> None:
        super().__init__()
        by_shape = defaultdict(list)
        for part in Q.components:
            dimension, units, inputs, outputs = part.kind
            by_shape[dimension, units * inputs, outputs].append(part)
        self.blocks, analysis, synthesis = [], [], []
        for shape, parts in sorted(by_shape.items()):
            block = IrreducibleBlock(len(parts), *shape)
            self.blocks.append(block)
            for part in parts:
                bases = Alike.of([part.on_inputs]).bases
                analysis.append(_coordinates(bases, block.dimension) / block.inputs**0.5)
                synthesis.append(_coordinates([part.on_outputs.embedding], block.dimension))
        self.layout = [np.array(Q.shape), np.array(self.blocks)]
        self.fan_in = np.ones(Q.rank)
        # With both scales the outputs have, on average, the variance of the inputs.
        reached = sparse.vstack(synthesis).T
        self.analysis = FixedMatrix(sparse.vstack(analysis))
        self.synthesis = FixedMatrix(reached * (reached.shape[0] / reached.shape[1]) ** 0.5)
        self.symmetries = list(zip(matrices_of(Q.phi), matrices_of(Q.psi), strict=True))

    def forward(self, x: Tensor, weight: Tensor) -> Tensor:
        y: Tensor = self.synthesis(self._mixed(self.analysis(x), weight))
        return y

    def _mixed(self, coordinates: Tensor, weight: Tensor) -> Tensor:
        samples = coordinates.shape[1]
        _, in_channels, out_channels = weight.shape
        pieces = coordinates.split_with_sizes([b.irreducibles * b.dimension * b.inputs for b in self.blocks])
        weights = weight.split_with_sizes([b.rank for b in self.blocks])
        mixed = []
        for (count, dimension, inputs, outputs), z, w in zip(self.blocks, pieces, weights, strict=True):
            z = z.reshape(count * dimension, inputs, samples, in_channels).transpose(1, 2)
            w = w.reshape(count, inputs, outputs, in_channels, out_channels).transpose(2, 3)
            y = torch.bmm(
                z.reshape(count, dimension * samples, inputs * in_channels),
                w.reshape(count, inputs * in_channels, outputs * out_channels),
            )
            y = y.reshape(count * dimension, samples, outputs, out_channels).transpose(1, 2)
            mixed.append(y.flatten(0, 1))
        return torch.cat(mixed)

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        for side in _SIDES:
            matrix, dtype = getattr(self, side).matrix, getattr(self, side).dtype  # some devices lack float64
            places = np.array([matrix.row, matrix.col], dtype=np.int64)
            destination[f"{prefix}{side}_places"] = torch.from_numpy(places)
            destination[f"{prefix}{side}_values"] = torch.tensor(matrix.data, dtype=dtype, device="cpu")

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *context: Any) -> None:
        """Load nothing, since the layer has called `take_bases` already, before any weight could change."""

    def take_bases(self, state_dict: dict[str, Any], prefix: str) -> bool:
        """Use a checkpoint's bases, unless they are missing or do not keep the symmetry."""
        saved, is_same, rounding = {}, True, 0.0
        for side in _SIDES:
            places, values = (state_dict.get(f"{prefix}{side}_{part}") for part in ("places", "values"))
            if places is None or values is None:
                return False
            own, rounding = getattr(self, side).matrix, torch.finfo(values.dtype).eps
            entries = values.cpu().double().numpy(), tuple(places.cpu().long().numpy())
            matrix = sparse.coo_array(entries, own.shape)
            is_same &= abs(matrix - own).max() <= rounding * abs(own).max()
            with torch.device("cpu"):
                saved[side] = FixedMatrix(matrix).double()
        if self._equivariance_error(**saved) > max(INEXACT, 10 * rounding):
            return False
        if not is_same:  # otherwise its own are as good, or better if the checkpoint was rounded
            self.analysis, self.synthesis = saved["analysis"], saved["synthesis"]
        return True

    def _equivariance_error(self, analysis: FixedMatrix, synthesis: FixedMatrix) -> float:
        """Measure how far the layer is from equivariant for random weights and inputs, relative to the outputs."""
        rng = np.random.default_rng(0)
        weight = torch.from_numpy(rng.standard_normal((sum(block.rank for block in self.blocks), 1, 1)))
        x = rng.standard_normal((analysis.matrix.shape[1], 4))

        def image(inputs: np.ndarray) -> np.ndarray:
            coordinates = analysis(torch.from_numpy(inputs)[:, :, None])
            return np.asarray(synthesis(self._mixed(coordinates, weight))[:, :, 0].numpy())

        y = image(x)
        errors = [np.linalg.norm(image(before @ x) - after @ y) for before, after in self.symmetries]
        return float(max(errors, default=0) / np.linalg.norm(y))


def _coordinates(bases: Sequence[Sparse], dimension: int) -> Sparse:
    """The rows that read the copies in each basis: coordinate 0 of them all, then 1, ..."""
    rows = sparse.hstack(bases).T.tocsr()
    return rows[np.arange(rows.shape[0]).reshape(-1, dimension).T.ravel()]
