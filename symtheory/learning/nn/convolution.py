"""The graph convolution of G-Net (gc)."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from symtheory.columns.names import is_numbered
from symtheory.graphs.graph import Graph, as_graph
from symtheory.learning.nn.constants import FixedMatrix, WithConstants
from symtheory.learning.nn.derived import matrices_of
from symtheory.learning.nn.layers import fingerprint
from symtheory.learning.nn.spaces import INEXACT, only_permutes
from symtheory.reps import Projection, Representation


class NeighbourMean(WithConstants):
    """D⁻¹ A x, over the edges that leave each node. The coordinates of x go node by node."""

    records = ("graph",)

    def __init__(self, graph: Graph) -> None:
        super().__init__()
        walk = graph.walk().sorted_indices()
        self.walk = FixedMatrix(walk)
        # In single precision, the weights do not depend on how another machine rounds their sums.
        self.fingerprint = fingerprint([walk.indptr, walk.indices, walk.data.astype("f4").view("i4")])

    def forward(self, x: Tensor) -> Tensor:
        by_node = torch.unflatten(x.movedim(-2, 0), 0, (self.walk.height, -1))
        means: Tensor = self.walk(by_node)
        return means.flatten(0, 1).movedim(0, -2)

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        destination[f"{prefix}graph"] = torch.tensor(self.fingerprint, device="cpu")

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *context: Any) -> None:
        saved = state_dict.get(f"{prefix}graph")  # up to version 0.3.0 there is none
        if saved is not None and saved.round().tolist() != self.fingerprint:
            raise RuntimeError(
                "the checkpoint belongs to another graph; build the network with the edges and weights that it "
                f"was saved with. To use it on this graph, delete its entry {prefix}graph."
            )


def graph_for(Q: Projection, value: object) -> Graph:
    """The graph, with its nodes in the order of the symmetry's if both have names."""
    graph = as_graph(value)
    if Q.nodes is not None and Q.nodes != graph.nodes:
        are_named = not is_numbered(Q.nodes) and not is_numbered(graph.nodes)
        if are_named or set(Q.nodes) == set(graph.nodes):
            graph = graph.on(Q.nodes)
    require_node_by_node(Q.phi, graph)
    return graph


def require_node_by_node(phi: Representation, graph: Graph) -> None:
    """Refuse a group that does not treat every node's coordinates alike, as averaging over nodes would break it."""
    nodes = graph.size
    if phi.dimension % nodes or (phi.is_natural and phi.dimension != nodes):
        raise ValueError(f"the graph has {nodes} nodes, but the symmetry acts on {phi.dimension}.")
    if phi.dimension == nodes and only_permutes(phi):
        return

    def averaged(x: np.ndarray) -> np.ndarray:
        return np.tile(x.reshape(nodes, -1).mean(axis=0), nodes)

    x = np.random.default_rng(0).standard_normal(phi.dimension)
    errors = (np.abs(matrix @ averaged(x) - averaged(matrix @ x)).max() for matrix in matrices_of(phi))
    if any(error > INEXACT for error in errors):
        raise ValueError(
            f"a graph convolution would break this symmetry, which does not act alike on each of {nodes} nodes' "
            f"{phi.dimension // nodes} coordinates; list them node by node, as nodes.outer(rotation) does."
        )
