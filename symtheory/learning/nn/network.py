"""G-Net: equivariant linear layers, with nonlinearities that keep the symmetry."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from symtheory._core.checks import whole_number
from symtheory._core.types import Seed
from symtheory.groups import CompactGroup
from symtheory.learning.nn.convolution import NeighbourMean, graph_for, require_node_by_node
from symtheory.learning.nn.hidden import Hidden
from symtheory.learning.nn.layers import EquivariantLinear, follow, is_before_format_3, require_shape
from symtheory.learning.nn.monomials import Products
from symtheory.reps import Representation, Symmetry, as_projection


class GNet(nn.Module):
    """A network from (..., d, channels[0]) to (..., k, channels[-1]).

    It is exactly equivariant, unless `graph` or `relaxed` loosens it.

    Parameters
    ----------
    symmetry
        A group or a representation, or a `Projection` of those on the d inputs and the k outputs.
    channels
        The input's, any hidden ones, and the output's.
    graph
        Makes it G-Net (gc): each layer also sees the mean of every node's neighbours, weighted by the edges.
        That network is equivariant under the elements of the group that move the nodes by automorphisms of the
        graph; the rest of the group only shares its weights.
    hidden
        The representation of a hidden channel. Permutations get the `activation` pointwise, and any other a
        `Gate`. By default it is the input's, lifted to permutations where the group is finite.
    degree
        The last layer also sees products of up to so many coordinates of each hidden vector: by default two
        with gates, for inner and cross products, and three where determinants are invariant, as under SO(3).
        Any further products that the output's irreducibles need are added in any case.
    relaxed
        Adds an unconstrained path to each layer. Add a multiple of `penalty()` to the loss.
    rng
        Seeds the weights. Without it they come from PyTorch's generator.

    Examples
    --------
    >>> from symtheory import group
    >>> GNet(group("S3 x S4"), [1, 8, 2], rng=0)(torch.zeros(5, 7, 1)).shape
    torch.Size([5, 7, 2])
    """

    def __init__(
        self,
        symmetry: Symmetry,
        channels: Sequence[int],
        *,
        graph: Any = None,
        activation: Callable[[Tensor], Tensor] = torch.relu,
        hidden: Representation | CompactGroup | None = None,
        degree: int | None = None,
        relaxed: bool = False,
        rng: Seed = None,
    ) -> None:
        super().__init__()
        if len(channels) < 2:
            raise ValueError(
                f"channels is {list(channels)}; give the input's, any hidden ones, and the output's."
            )
        channels = [whole_number(count, f"channels[{i}]") for i, count in enumerate(channels)]
        degree = None if degree is None else whole_number(degree, "degree")
        if not callable(activation) or isinstance(activation, type):
            raise TypeError(
                f"activation is {activation!r}; pass a function such as torch.tanh, or nn.SiLU()."
            )
        Q = as_projection(symmetry)
        rng = None if rng is None else np.random.default_rng(rng)
        self.in_shape = Q.shape[0], channels[0]
        graph = None if graph is None else graph_for(Q, graph)
        self.convolution = None if graph is None else NeighbourMean(graph)

        maps, products = [Q], []
        if len(channels) > 2:
            design = Hidden(Q, hidden, activation, has_graph=graph is not None)
            if graph is not None:
                require_node_by_node(design.everywhere(design.features), graph)
            maps, products = design.maps(len(channels) - 1), design.products(degree)
            activation = design.nonlinearity
            self.node_count, self.parts = design.node_count, design.parts
        self.activation = activation
        self.layers = nn.ModuleList(
            EquivariantLinear(projection, a if graph is None else 2 * a, b, relaxed=relaxed, rng=rng)
            for projection, (a, b) in zip(maps, pairwise(channels), strict=True)
        )
        self.products = nn.ModuleList(Products(*each, channels[-2], channels[-1], rng) for each in products)
        self.register_load_state_dict_post_hook(follow)  # type: ignore[no-untyped-call]

    def forward(self, x: Tensor) -> Tensor:
        require_shape(x, self.in_shape)
        parts = [self.in_shape[0]]
        *inner, last = self.layers
        for layer in inner:
            x = layer(self._with_neighbours(x, parts))
            x = self._activated(x)
            parts = self.parts
        y: Tensor = last(self._with_neighbours(x, parts))
        for products in self.products:
            y = y + products(self._by_node(x))
        return y

    def penalty(self) -> Tensor:
        """The sum of the squared entries of all the free paths: 0 unless the network is relaxed."""
        layers = [part for part in self.modules() if isinstance(part, EquivariantLinear)]
        return torch.stack([layer.penalty() for layer in layers]).sum()

    def _activated(self, x: Tensor) -> Tensor:
        if self.node_count == 1:
            return self.activation(x)
        return self.activation(self._by_node(x)).flatten(-3, -2)

    def _by_node(self, x: Tensor) -> Tensor:
        return torch.unflatten(x, -2, (self.node_count, -1))

    def _with_neighbours(self, x: Tensor, parts: list[int]) -> Tensor:
        if self.convolution is None:
            return x
        means = [self.convolution(part) for part in x.split_with_sizes(parts, dim=-2)]
        # The layers work with the coordinates outermost in memory; joining in that order spares them a copy.
        joined = [x.movedim(-2, 0), torch.cat([mean.movedim(-2, 0) for mean in means])]
        return torch.cat(joined, dim=-1).movedim(0, -2)

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *context: Any) -> None:
        if is_before_format_3(state_dict, f"{prefix}layers.0."):
            # Products that an earlier release did not have add nothing.
            weight = state_dict[f"{prefix}layers.0.weight"]
            for index, products in enumerate(self.products):
                own = f"{prefix}products.{index}."
                if (key := f"{own}linear.weight") not in state_dict:
                    state_dict.update(products.state_dict(prefix=own))
                    state_dict[key] = weight.new_zeros(state_dict[key].shape)
        super()._load_from_state_dict(state_dict, prefix, *context)
