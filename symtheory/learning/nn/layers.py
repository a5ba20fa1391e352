"""The equivariant linear layer."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from symtheory._core.checks import require_entries, whole_number
from symtheory._core.types import Ints, Seed
from symtheory.reps import Projection, Symmetry, as_projection


class EquivariantLinear(nn.Module):
    """The general equivariant affine map from (..., nodes, in_channels) to (..., nodes, out_channels).

    It has one weight for each orbital and pair of channels, and one bias for each orbit and channel. A
    `Projection` of two permutation actions gives different nodes on the two sides. For all permutations
    within M clusters, a sample and channel pair costs O(N + M²); for other groups, O(N²).

    An orbital's weight acts on the mean of its inputs, and the orbitals between different nodes share a
    unit of variance, so that one learning rate suits every group.
    """

    orbit: Tensor

    def __init__(
        self,
        symmetry: Symmetry,
        in_channels: int = 1,
        out_channels: int = 1,
        *,
        bias: bool = True,
        rng: Seed = None,
    ) -> None:
        super().__init__()
        Q, generator = as_projection(symmetry), np.random.default_rng(rng)
        points = Q.psi.points
        if points is None or points.signed or Q.phi.points is None or Q.phi.points.signed:
            raise ValueError(
                "G-Net needs actions that permute the nodes; a pointwise nonlinearity breaks the others."
            )
        self.in_shape = Q.shape[0], whole_number(in_channels, "in_channels")
        self.out_shape = Q.shape[1], whole_number(out_channels, "out_channels")
        require_entries(
            Q.rank * in_channels * out_channels, "this layer", "use fewer channels or a larger group"
        )
        is_clustered = Q.phi.is_natural and Q.psi.is_natural and Q.group.is_young
        self.mixing = (
            _ClusterMixing(points.action.orbit_labels)
            if is_clustered
            else _OrbitalMixing(Q, in_channels * out_channels)
        )
        weights = generator.standard_normal((Q.rank, in_channels, out_channels)) / (2 * in_channels) ** 0.5
        self.weight = nn.Parameter(torch.as_tensor(weights, dtype=torch.get_default_dtype()))
        self.bias = nn.Parameter(torch.zeros(points.action.orbit_count, out_channels)) if bias else None
        _keep(self, orbit=points.action.orbit_labels)

    def forward(self, x: Tensor) -> Tensor:
        if tuple(x.shape[-2:]) != self.in_shape:
            raise ValueError(
                f"the input has shape {tuple(x.shape)}; "
                f"pass (..., {self.in_shape[0]}, {self.in_shape[1]}): nodes, then channels."
            )
        y: Tensor = self.mixing(x.reshape(-1, *self.in_shape), self.weight).reshape(
            *x.shape[:-2], *self.out_shape
        )
        return y if self.bias is None else y + self.bias.index_select(0, self.orbit)

    def extra_repr(self) -> str:
        return f"{self.in_shape} -> {self.out_shape}, orbitals={len(self.weight)}"


class _ClusterMixing(nn.Module):
    """Each node gets a multiple of itself and of every cluster's mean.

    The first M weights are the nodes' own. The rest link the means; a lone node is its own mean.
    """

    cluster: Tensor
    sizes: Tensor
    links: Tensor

    def __init__(self, labels: Ints) -> None:
        super().__init__()
        sizes = np.bincount(labels)
        _keep(self, cluster=labels, sizes=sizes, links=np.flatnonzero(~np.diag(sizes == 1)))

    def forward(self, x: Tensor, weight: Tensor) -> Tensor:
        count, (_, in_channels, out_channels) = len(self.sizes), weight.shape
        own, between = weight[:count], weight[count:]
        if len(self.links) < count**2:
            between = weight.new_zeros(count**2, in_channels, out_channels).index_copy(0, self.links, between)
        nodes_first = x.transpose(0, 1)
        means = (
            x.new_zeros(count, len(x), in_channels).index_add(0, self.cluster, nodes_first)
            / self.sizes[:, None, None]
        )
        shared = torch.einsum(
            "abi,acio->cbo", means / count**0.5, between.reshape(count, count, in_channels, out_channels)
        )
        return torch.baddbmm(
            shared.index_select(0, self.cluster), nodes_first, own.index_select(0, self.cluster)
        ).transpose(0, 1)


class _OrbitalMixing(nn.Module):
    orbital: Tensor
    dilution: Tensor

    def __init__(self, Q: Projection, channel_pairs: int) -> None:
        super().__init__()
        require_entries(Q.shape[0] * Q.shape[1] * channel_pairs, "this layer's matrix", "use fewer channels")
        labels = Q.pattern - 1
        inputs, rivals = np.ones(Q.rank, dtype=np.intp), np.ones(Q.rank, dtype=np.intp)
        for column in labels.T:
            present, counts = np.unique(column, return_counts=True)
            inputs[present], rivals[present] = counts, len(present)
        if Q.psi is Q.phi:
            rivals[labels.diagonal()] = 1
        _keep(self, orbital=labels, dilution=inputs**2 * rivals)  # squared, so that no cast can round it

    def forward(self, x: Tensor, weight: Tensor) -> Tensor:
        scaled = weight / self.dilution.to(weight.dtype).sqrt()[:, None, None]
        matrix = scaled.index_select(0, self.orbital.ravel()).reshape(*self.orbital.shape, *weight.shape[1:])
        return torch.einsum("bni,nmio->bmo", x, matrix)


def _keep(module: nn.Module, **indices: Ints) -> None:
    """Integer buffers follow the module to its device. They come from the group, so they are not saved."""
    for name, values in indices.items():
        module.register_buffer(name, torch.as_tensor(np.array(values, dtype=np.int64)), persistent=False)
