"""The same symmetry on the same nodes, in another order."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.types import Ints
from symtheory.groups import Group
from symtheory.reps.projection import Projection


def node_by_node(width: int, order: Sequence[int]) -> Ints:
    """The columns of the nodes in `order`. An invariant output belongs to no node, and stays."""
    columns = np.arange(width)
    return columns if width % len(order) else columns.reshape(len(order), -1)[list(order)].ravel()


def reordered(Q: Projection, order: Sequence[int]) -> Projection:
    """The same symmetry, with the node `order[i]` in place i."""
    if Q.is_natural and isinstance(Q.group, Group) and Q.group.degree == len(order):
        place = np.argsort(order)
        return Projection(Group([place[np.array(g)[list(order)]] for g in Q.group.generators], len(order)))

    def moved(matrix: Any) -> Any:
        columns = node_by_node(matrix.shape[0], order)
        return sparse.csr_array(matrix, dtype=float)[columns][:, columns]

    def pairs(on_inputs: Sequence[Any], on_outputs: Sequence[Any]) -> list[tuple[Any, Any]]:
        return list(zip(map(moved, on_inputs), map(moved, on_outputs), strict=True))

    generators = pairs(Q.phi.generator_matrices, Q.psi.generator_matrices)
    algebra = pairs(Q.phi.algebra_matrices, Q.psi.algebra_matrices)
    return Projection.from_matrices(generators, algebra) if generators or algebra else Q
