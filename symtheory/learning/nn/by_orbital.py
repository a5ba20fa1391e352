"""How a layer applies its weights when the group permutes coordinates, perhaps with signs.

Each module takes x (inputs, samples, in_channels) and a weight (rank, in_channels, out_channels), and gives
(outputs, samples, out_channels). Its `layout` is whole numbers that fix what each weight means. The order
and the scale of the weights are part of the checkpoint format.

Where a group acts on its own nodes, a node's links to the others are averaged, and `fan_in` says for each
weight how many share its average. Adam moves every weight equally far, so links that were scaled like a
random sum, by 1 / √fan_in, would outrun the node's own weight on correlated inputs and fit their noise.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from symtheory._core.checks import MAX_ENTRIES, require_entries
from symtheory._core.types import Ints
from symtheory.groups.permutations.action import inverse, numbered
from symtheory.groups.permutations.structures.grids import Grid
from symtheory.learning.nn.constants import WithConstants, wide
from symtheory.reps import Projection


class ClusterMixing(WithConstants):
    """Gives each node a multiple of itself and of every cluster's mean.

    The first M weights are the nodes' own. The rest link the means; a lone node is its own mean.
    """

    cluster: Tensor
    scales: Tensor
    links: Tensor

    def __init__(self, labels: Ints) -> None:
        super().__init__()
        sizes = np.bincount(labels)
        self.layout = [labels]
        links = np.flatnonzero(~np.diag(sizes == 1))
        self.fan_in = np.repeat([1, len(sizes)], [len(sizes), len(links)])
        self.keep(cluster=labels, scales=1 / (sizes * len(sizes)), links=links)

    def forward(self, x: Tensor, weight: Tensor) -> Tensor:
        count, channels = len(self.scales), weight.shape[1:]
        own, between = weight.split_with_sizes([count, len(self.links)])
        if len(self.links) < count**2:
            between = weight.new_zeros(count**2, *channels).index_copy(0, self.links, between)
        terms = x.to(wide(x.dtype))
        sums = terms.new_zeros(count, *x.shape[1:]).index_add(0, self.cluster, terms)
        means = (sums * self.scales[:, None, None]).to(x.dtype)
        shared = _times_matrix(means, between.reshape(count, count, *channels)).contiguous()
        return torch.baddbmm(shared.index_select(0, self.cluster), x, own.index_select(0, self.cluster))


class LoneMixing(WithConstants):
    """`ClusterMixing` where every node is alone, which leaves nothing to average or to look up."""

    def __init__(self, nodes: int) -> None:
        super().__init__()
        self.layout = [np.arange(nodes)]
        self.fan_in = np.repeat([1, nodes], [nodes, nodes**2 - nodes])

    def forward(self, x: Tensor, weight: Tensor) -> Tensor:
        nodes, channels = len(x), weight.shape[1:]
        own, between = weight.split_with_sizes([nodes, nodes**2 - nodes])
        own = own * nodes
        # Read by rows, a square matrix has N entries between one diagonal entry and the next.
        runs = torch.cat([own[:-1, None], between.reshape(nodes - 1, nodes, *channels)], dim=1)
        matrix = torch.cat([runs.flatten(0, 1), own[-1:]])
        return _times_matrix(x / nodes, matrix.reshape(nodes, nodes, *channels))


class OrbitalMixing(WithConstants):
    """One weight for each orbital, which acts on the mean of the orbital's inputs.

    Between other coordinates than the nodes, the orbitals that reach an output share a unit of variance instead.
    """

    orbital: Tensor
    scales: Tensor

    def __init__(self, Q: Projection, channel_pairs: int) -> None:
        super().__init__()
        require_entries(Q.shape[0] * Q.shape[1] * channel_pairs, "this layer's matrix", "use fewer channels")
        pattern = Q.pattern
        numbers = np.abs(pattern)  # 0 marks the entries that must vanish
        inputs, orbitals_at_output = np.ones((2, Q.rank + 1))
        for column in numbers.T:
            present, counts = np.unique(column[column > 0], return_counts=True)
            inputs[present] = counts
            orbitals_at_output[present] = len(present)
        if Q.psi is Q.phi:
            orbitals_at_output[numbers.diagonal()] = 1
        self.layout = [pattern, orbitals_at_output]
        fan_in = orbitals_at_output if Q.is_natural and Q.psi is Q.phi else np.ones(Q.rank + 1)
        self.fan_in = fan_in[1:]
        scales = np.sign(pattern) / (inputs * (orbitals_at_output * fan_in) ** 0.5)[numbers]
        self.keep(orbital=np.maximum(numbers - 1, 0).ravel(), scales=scales[:, :, None, None])

    def forward(self, x: Tensor, weight: Tensor) -> Tensor:
        matrix = torch.unflatten(weight.index_select(0, self.orbital), 0, self.scales.shape[:2])
        return _times_matrix(x, (matrix * self.scales).to(weight.dtype))


class ShiftMixing(WithConstants):
    """`OrbitalMixing` for a group that shifts a grid, where it is a convolution."""

    points: Tensor
    places: Tensor
    orbital: Tensor
    scales: Tensor

    def __init__(self, Q: Projection, grid: Grid) -> None:
        super().__init__()
        self.sides, points = grid.points.shape, grid.points.ravel()
        places, size = inverse(points), len(points)
        # Orbitals are numbered as they first appear in the row of node 0.
        steps = np.subtract(np.unravel_index(places, self.sides), np.unravel_index(places[:1], self.sides))
        step = np.ravel_multi_index(tuple(steps), self.sides, mode="wrap")
        kind = grid.orbits()[step]
        numbers = numbered(np.unique(kind, return_index=True)[1][kind])
        orbitals_at_output = np.full(Q.rank + 1, float(Q.rank))
        orbitals_at_output[: 1 + (Q.psi is Q.phi)] = 1
        self.layout = [Q.pattern if size**2 <= MAX_ENTRIES else numbers, orbitals_at_output]
        self.fan_in = orbitals_at_output[1:] if Q.psi is Q.phi else np.ones(Q.rank)
        scales = 1 / (np.bincount(numbers) * (orbitals_at_output[1:] * self.fan_in) ** 0.5)
        orbital = numbers[inverse(step)]
        self.keep(points=points, places=places, orbital=orbital, scales=scales[orbital, None, None])

    def forward(self, x: Tensor, weight: Tensor) -> Tensor:
        axes = tuple(range(len(self.sides)))
        nothing = x[:, :0] @ weight[0]  # it has the type that autocast gives
        if not x.shape[1]:
            return nothing  # the FFT takes no empty batch
        kernel = weight.index_select(0, self.orbital) * self.scales
        on_grid = x.index_select(0, self.points).to(kernel.dtype)
        signal, response = (
            torch.fft.rfftn(torch.unflatten(z, 0, self.sides), dim=axes) for z in (on_grid, kernel)
        )
        y: Tensor = torch.fft.irfftn(signal @ response, self.sides, axes)
        return y.flatten(0, axes[-1]).index_select(0, self.places).to(nothing.dtype)


class PointMixing(nn.Module):
    """The mixing for an outer product: `nodes` mixes the nodes, and takes the coordinates at each as channels.

    Its weights are then equivariant maps of one node's coordinates, which `mixing` spans.
    """

    def __init__(self, nodes: ClusterMixing | LoneMixing, mixing: Any, local: Projection) -> None:
        super().__init__()
        self.nodes, self.mixing = nodes, mixing
        self.inputs, self.rank = local.shape[0], local.rank
        self.layout = [*nodes.layout, *mixing.layout]
        self.fan_in = np.kron(nodes.fan_in, mixing.fan_in)

    def forward(self, x: Tensor, weight: Tensor) -> Tensor:
        units, weights = (torch.eye(n, dtype=x.dtype, device=x.device) for n in (self.inputs, self.rank))
        maps = self.mixing(units[:, :, None], weights[:, None, :])
        matrices = torch.einsum("nrio,bar->naibo", torch.unflatten(weight, 0, (-1, self.rank)), maps)
        by_node = torch.unflatten(x, 0, (len(x) // self.inputs, self.inputs)).transpose(1, 2).flatten(2)
        y: Tensor = self.nodes(by_node, matrices.flatten(3).flatten(1, 2))
        return torch.unflatten(y, 2, matrices.shape[3:]).transpose(1, 2).flatten(0, 1)


class NoMixing(WithConstants):
    """The mixing where only the zero map is equivariant."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.outputs = outputs
        self.layout = [np.array([outputs])]
        self.fan_in = np.ones(0)

    def forward(self, x: Tensor, weight: Tensor) -> Tensor:
        # An empty sum, unlike plain zeros, keeps the weight in the graph, as DistributedDataParallel needs.
        return (x[:1] @ weight.sum(dim=0)).expand(self.outputs, -1, -1)


def _times_matrix(x: Tensor, matrix: Tensor) -> Tensor:
    """Apply a matrix of the shape (inputs, outputs, in_channels, out_channels)."""
    y = x.transpose(0, 1).flatten(1) @ matrix.transpose(1, 2).flatten(2).flatten(0, 1)
    return torch.unflatten(y, 1, (matrix.shape[1], matrix.shape[3])).transpose(0, 1)
