"""G-Net: equivariant linear layers with pointwise nonlinearities."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from symtheory._core.types import Seed
from symtheory.graphs.graph import as_graph
from symtheory.groups import Group
from symtheory.learning.nn.layers import EquivariantLinear
from symtheory.reps import Projection, Representation, as_projection


class GNet(nn.Module):
    """From (..., nodes, channels[0]) to (..., nodes, channels[-1]), equivariantly.

    With a `graph` it is G-Net (gc): each layer also sees the mean of every node's neighbours, weighted by
    the edges. That network is equivariant under the elements of the group that are also automorphisms of
    the graph; the rest of the group only shares its weights.

    >>> from symtheory import group
    >>> GNet(group("S3 x S4"), [1, 8, 2], rng=0)(torch.zeros(5, 7, 1)).shape
    torch.Size([5, 7, 2])
    """

    def __init__(
        self,
        symmetry: Group | Representation | Projection,
        channels: Sequence[int],
        *,
        graph: Any = None,
        activation: Callable[[Tensor], Tensor] = torch.relu,
        rng: Seed = None,
    ) -> None:
        super().__init__()
        if len(channels) < 2:
            raise ValueError(
                f"channels is {list(channels)}; give the input's, any hidden ones, and the output's."
            )
        last, generator = as_projection(symmetry), np.random.default_rng(rng)
        hidden = last if last.psi is last.phi else Projection(last.phi)
        self.activation = activation
        self.convolution = None if graph is None else _NeighbourMean(graph, last.shape[0])
        sides = [hidden] * (len(channels) - 2) + [last]
        self.layers = nn.ModuleList(
            EquivariantLinear(Q, a if graph is None else 2 * a, b, rng=generator)
            for Q, (a, b) in zip(sides, pairwise(channels), strict=True)
        )

    def forward(self, x: Tensor) -> Tensor:
        for depth, layer in enumerate(self.layers):
            x = self.activation(x) if depth else x
            x = layer(x if self.convolution is None else torch.cat([x, self.convolution(x)], dim=-1))
        return x


class _NeighbourMean(nn.Module):
    """D⁻¹ A x, over the edges that leave each node."""

    walk: Tensor

    def __init__(self, graph: Any, nodes: int) -> None:
        super().__init__()
        graph = as_graph(graph)
        if graph.size != nodes:
            raise ValueError(f"the graph has {graph.size} nodes, but the symmetry acts on {nodes}.")
        (rows, columns), degrees = graph.ends, abs(graph.adjacency).sum(axis=1)
        weights = graph.adjacency.data / np.where(degrees > 0, degrees, 1)[rows]
        walk = torch.sparse_coo_tensor(
            torch.as_tensor(np.array([rows, columns])),
            torch.as_tensor(weights),
            (nodes, nodes),
            check_invariants=True,
        )
        self.register_buffer("walk", walk.coalesce(), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        nodes_first = x.movedim(-2, 0)
        if len(nodes_first) != len(self.walk):
            raise ValueError(f"the input has shape {tuple(x.shape)}; pass (..., {len(self.walk)}, channels).")
        means: Tensor = torch.sparse.mm(self.walk.to(x.dtype), nodes_first.reshape(len(nodes_first), -1))
        return means.reshape(nodes_first.shape).movedim(0, -2)
