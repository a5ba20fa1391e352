"""The equivariant linear layer."""

import hashlib
import math
import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from symtheory._core.checks import require_entries, whole_number
from symtheory._core.types import Seed
from symtheory.groups import Group
from symtheory.groups.permutations.partition import membership
from symtheory.groups.permutations.permutation_group import action_of
from symtheory.groups.permutations.structures.grids import grid_of
from symtheory.learning.nn.by_irreducible import IsotypicMixing
from symtheory.learning.nn.by_orbital import (
    ClusterMixing,
    LoneMixing,
    NoMixing,
    OrbitalMixing,
    PointMixing,
    ShiftMixing,
)
from symtheory.learning.nn.constants import FixedMatrix, WithConstants, wide
from symtheory.learning.nn.spaces import INEXACT, only_permutes
from symtheory.reps import Projection, Representation, Symmetry, as_projection
from symtheory.reps.facts import outer_factors, points_of

Mixing = ClusterMixing | LoneMixing | OrbitalMixing | ShiftMixing | NoMixing | PointMixing | IsotypicMixing

# A checkpoint's format follows the symmetry's checksum, which format 2 saved alone, and 1 not at all.
_FORMAT = 3
_CHECKSUM = 16  # bytes
_NO_RECORD = (
    "these weights have no entry `symmetry`, so they are read as a checkpoint of version 0.1.0, and their "
    "symmetry is not checked. If they are of this version, load `network.state_dict() | weights` instead."
)
_LARGE_GRID = 128  # nodes; from here on a convolution is quicker through the FFT
_LARGEST_POINT = 256  # entries of a map at one node; past this, writing it out costs more than it saves


class EquivariantLinear(WithConstants):
    """The general equivariant affine map from (..., d, in_channels) to (..., k, out_channels).

    The symmetry acts on the last axis but one: a group on its nodes, a representation on its coordinates,
    and a `Projection` on d inputs and k outputs. `weight` has a matrix of channels for each dimension of the
    equivariant maps, and `bias` a row for each invariant vector of the outputs. A node's links to the others
    act on their mean, so that a small group does not learn faster than a large one. Without `rng` the
    weights come from PyTorch's generator.

    A `relaxed` layer adds an unconstrained affine map, which starts at 0 and which `penalty()` measures.

    A checkpoint records the symmetry, and one of another symmetry is refused.
    """

    records = ("symmetry",)

    def __init__(
        self,
        symmetry: Symmetry,
        in_channels: int = 1,
        out_channels: int = 1,
        *,
        bias: bool = True,
        relaxed: bool = False,
        rng: Seed = None,
    ) -> None:
        super().__init__()
        Q = as_projection(symmetry)
        self.in_shape = Q.shape[0], whole_number(in_channels, "in_channels")
        self.out_shape = Q.shape[1], whole_number(out_channels, "out_channels")
        pairs = in_channels * out_channels
        require_entries(Q.rank * pairs, "this layer", "use fewer channels or a larger group")
        if relaxed:
            require_entries(Q.shape[0] * Q.shape[1] * pairs, "the free path", "use fewer channels")
        self.mixing = _mixing(Q, pairs)
        self.weight = nn.Parameter(torch.empty(Q.rank, in_channels, out_channels))
        # On nodes, weights start by Glorot's rule. Elsewhere its small start would shut gates and slow the learning.
        self.channel_sum = in_channels + (out_channels if Q.is_natural else in_channels)
        self.invariants = _invariant_vectors(Q.psi) if bias else None
        self.bias = None
        if self.invariants is not None:
            self.bias = nn.Parameter(torch.empty(self.invariants.matrix.shape[1], out_channels))
        self.free = FreePath(self.in_shape, self.out_shape, bias) if relaxed else None
        self.fingerprint = fingerprint([*self.mixing.layout, _has_bias(Q.psi)])
        self.register_load_state_dict_post_hook(follow)  # type: ignore[no-untyped-call]
        self.reset_parameters(rng)

    @torch.no_grad()
    def reset_parameters(self, rng: Seed = None) -> None:
        if rng is None:
            self.weight.normal_()
        else:
            self.weight.copy_(torch.from_numpy(np.random.default_rng(rng).standard_normal(self.weight.shape)))
        self.weight.div_(self.channel_sum**0.5)
        for name, parameter in self.named_parameters():
            if name.startswith(("bias", "free.")):
                parameter.zero_()

    def forward(self, x: Tensor) -> Tensor:
        require_shape(x, self.in_shape)
        samples = x.reshape(-1, *self.in_shape)
        y: Tensor = self.mixing(samples.transpose(0, 1), self.weight).transpose(0, 1)
        if self.invariants is not None:
            y = y + self.invariants(self.bias).to(y.dtype)
        if self.free is not None:
            y = y + self.free(samples)
        return y.reshape(*x.shape[:-2], *self.out_shape)

    def penalty(self) -> Tensor:
        """The sum of the squared entries of the free path's matrix and bias: 0 unless the layer is relaxed."""
        return self.weight.new_zeros(()) if self.free is None else self.free.penalty()

    def extra_repr(self) -> str:
        return f"{self.in_shape} -> {self.out_shape}, rank={len(self.weight)}"

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        record = [*self.fingerprint, _FORMAT]
        destination[f"{prefix}symmetry"] = torch.tensor(record, device="cpu")

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *context: Any) -> None:
        is_earlier = is_before_format_3(state_dict, prefix)
        saved = state_dict.pop(f"{prefix}symmetry", None)
        if saved is not None and saved[:_CHECKSUM].round().tolist() != self.fingerprint:
            raise _another_symmetry(prefix)
        # Parametrisations and pruning save a weight under other names.
        if any(key.startswith((f"{prefix}weight", f"{prefix}parametrizations.weight")) for key in state_dict):
            if saved is not None and len(saved) == _CHECKSUM and not is_earlier:
                raise RuntimeError(f"{prefix}weight is from 0.2.0; save it there with no parametrisation.")
            for name, part in list(self.named_modules()):
                if isinstance(part, IsotypicMixing) and not part.take_bases(state_dict, f"{prefix}{name}."):
                    raise _another_symmetry(prefix)
        if is_earlier and state_dict[f"{prefix}weight"].shape == self.weight.shape:
            self._rescale(state_dict, prefix)
            if saved is None:
                warnings.warn(_NO_RECORD, stacklevel=2)
        state_dict[f"{prefix}symmetry"] = self.symmetry
        super()._load_from_state_dict(state_dict, prefix, *context)

    def _rescale(self, state_dict: dict[str, Any], prefix: str) -> None:
        """Before format 3, links were divided by the square root of their number, and not by the number."""
        factors = {"weight": self.mixing.fan_in[:, None, None], "free.weight": np.array(self.in_shape[0])}
        for name, fan_in in factors.items():
            if (weight := state_dict.get(prefix + name)) is not None:
                roots = torch.tensor(np.sqrt(fan_in), dtype=wide(weight.dtype), device=weight.device)
                state_dict[prefix + name] = (weight * roots).to(weight.dtype)


class FreePath(nn.Module):
    """An unconstrained affine map. Its matrix is `weight` / d, so that it learns at the links' rate."""

    def __init__(self, in_shape: tuple[int, int], out_shape: tuple[int, int], bias: bool) -> None:
        super().__init__()
        self.scale, self.out_shape = 1 / in_shape[0], out_shape
        self.weight = nn.Parameter(torch.zeros(out_shape[0] * out_shape[1], in_shape[0] * in_shape[1]))
        self.bias = nn.Parameter(torch.zeros(len(self.weight))) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        y = nn.functional.linear(x.flatten(1) * self.scale, self.weight, self.bias)
        return y.reshape(len(x), *self.out_shape)

    def penalty(self) -> Tensor:
        weights = self.weight.flatten().to(wide(self.weight.dtype))
        total: Tensor = self.scale**2 * (weights * weights).sum()
        return total if self.bias is None else total + self.bias.to(total.dtype).square().sum()


def require_shape(x: Tensor, shape: tuple[int, int]) -> None:
    if not isinstance(x, Tensor):
        raise TypeError(f"the input is of type {type(x).__name__}; pass a tensor, as torch.as_tensor makes.")
    if tuple(x.shape[-2:]) != shape:
        raise ValueError(
            f"the input has shape {tuple(x.shape)}; pass (..., {shape[0]}, {shape[1]}): "
            "the coordinates or nodes, then channels."
        )


def is_before_format_3(state_dict: dict[str, Any], prefix: str) -> bool:
    """Test whether a layer's entries are an earlier release's. Live parameters are this release's."""
    weight, record = state_dict.get(f"{prefix}weight"), state_dict.get(f"{prefix}symmetry")
    if weight is None:
        return False
    return not isinstance(weight, nn.Parameter) if record is None else len(record) == _CHECKSUM


def follow(module: nn.Module, incompatible_keys: object) -> None:
    """Bring all constants to a weight's device and type, which `load_state_dict(assign=True)` may change."""
    for part in module.modules():
        if isinstance(part, WithConstants):
            part.follow(next(module.parameters()))


def _mixing(Q: Projection, channel_pairs: int) -> Mixing:
    if not Q.rank:
        return NoMixing(Q.shape[1])
    if Q.is_natural and (clusters := _clusters(Q.phi)):
        return clusters
    inputs, outputs = outer_factors(Q.phi), outer_factors(Q.psi)
    if inputs and outputs and inputs[0] == outputs[0] and (clusters := _clusters(inputs[0])):
        local = Projection(inputs[1], outputs[1])
        if math.prod(local.shape) <= _LARGEST_POINT:
            return PointMixing(clusters, _mixing(local, local.rank), local)
    is_large = Q.is_natural and Q.shape[0] >= _LARGE_GRID
    if is_large and isinstance(Q.group, Group) and (grid := grid_of(action_of(Q.group))):
        return ShiftMixing(Q, grid)
    return OrbitalMixing(Q, channel_pairs) if Q.permutes else IsotypicMixing(Q)


def _clusters(phi: Representation) -> ClusterMixing | LoneMixing | None:
    if not (phi.is_natural and isinstance(phi.group, Group) and phi.group.is_young):
        return None
    labels = action_of(phi.group).orbit_labels
    return LoneMixing(len(labels)) if labels.max() + 1 == len(labels) else ClusterMixing(labels)


def _invariant_vectors(psi: Representation) -> FixedMatrix | None:
    """A basis that every machine agrees on: the orbits, or the orthogonal factor of fixed vectors' averages."""
    if (points := points_of(psi)) is not None and only_permutes(psi):
        return FixedMatrix(membership(points.action.orbit_labels))
    count = Projection(Representation.trivial(psi.group), psi).rank
    if not count:
        return None
    require_entries(count * psi.dimension, "the bias", "pass bias=False")
    left, _, right = np.linalg.svd(_averages(psi, count), full_matrices=False)
    return FixedMatrix((left @ right).T)


def _averages(psi: Representation, count: int) -> np.ndarray:
    # Unlike a Generator's, RandomState's numbers are promised to stay the same in every NumPy.
    return np.asarray(psi.invariant_part(np.random.RandomState(0).standard_normal((count, psi.dimension))))


def _has_bias(psi: Representation) -> np.ndarray:
    """Which outputs an invariant vector can reach. Two groups may share their maps, and differ in this."""
    return np.asarray(np.abs(_averages(psi, 1)) > INEXACT)


def fingerprint(layout: list[np.ndarray]) -> list[int]:
    """Return a checksum as small numbers, which survive a checkpoint's being cast to half precision or averaged."""
    digest = hashlib.sha256()
    for numbers in layout:
        digest.update(np.array([*numbers.shape], dtype="<i8").tobytes())
        digest.update(numbers.astype("<i8").tobytes())
    return list(digest.digest()[:_CHECKSUM])


def _another_symmetry(prefix: str) -> RuntimeError:
    return RuntimeError(
        f"the checkpoint's {prefix}weight belongs to another symmetry, and would mean something else here; "
        "build the network with the symmetry, and the order of the nodes, that it was saved with."
    )
