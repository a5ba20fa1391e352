"""Giving a symmetry the names of its nodes and channels, and listing its coordinates in another order."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Sparse
from symtheory.columns.alignment import coordinates, on_channels
from symtheory.columns.layout import Layout, has_names
from symtheory.columns.matching import match, with_channels
from symtheory.columns.names import are_named, in_order, node_names
from symtheory.groups import Group, trivial
from symtheory.groups.permutations.families import with_names
from symtheory.reps import matrices
from symtheory.reps.projection.projection import Projection, Symmetry, as_projection
from symtheory.reps.projection.saving import renamed
from symtheory.reps.representation import Representation
from symtheory.reps.rules.rule import Trivial


def with_layouts(symmetry: Symmetry | None, inputs: Layout, outputs: Layout | None = None) -> Symmetry:
    """Return the symmetry with the names of tables whose nodes and channels are in its own order.

    Without `outputs`, those are named as the inputs if they belong to the nodes. The result is a group or a
    representation if that says all, and None becomes the trivial group.
    """
    Q = as_projection(trivial(len(inputs.nodes)) if symmetry is None else symmetry)
    # A symmetry that acts on each lag of a series has the channels of its outputs.
    phi = _named(Q.phi, outputs if outputs and inputs.lags > 1 and Q.shape[0] < inputs.width else inputs)
    psi = Q.psi
    if outputs is not None and outputs.width > 1:
        psi = _named(psi, outputs if psi != phi or len(outputs.nodes) > 1 else inputs)
    elif psi == phi:
        psi = phi
    elif _is_on_the_nodes(Q, len(inputs.nodes)):
        psi = _named(psi, Layout.on(inputs.nodes))
    return simplest(Projection(phi, psi))


def named_like(symmetry: Symmetry, inputs: Layout, outputs: Layout) -> Symmetry:
    """Return `with_layouts`, except that a projection stays one."""
    named = with_layouts(symmetry, inputs, outputs)
    return as_projection(named) if isinstance(symmetry, Projection) else named


def simplest(Q: Projection) -> Symmetry:
    """Return a group or a representation that stands for a projection and keeps its names, if there is one."""
    names = [
        layout and (layout.nodes, layout.channels[1:] and layout.channels)
        for layout in (Q.phi._layout, Q.psi._layout)
    ]
    if Q.phi != Q.psi or names[0] != names[1]:
        return Q
    return Q.group if Q.is_natural and Q.nodes == Q.group.nodes else Q.phi


def _named(phi: Representation, table: Layout) -> Representation:
    count, own = len(table.nodes), phi._layout
    if phi.is_natural and isinstance(phi.group, Group) and phi.dimension == count:
        return Representation(phi.group.named(table.nodes)) if are_named(table.nodes) else phi
    if own is None or len(own.nodes) != count:
        if phi.dimension % count:
            raise ValueError(
                f"the symmetry acts on {phi.dimension} inputs, which do not split into {count} nodes."
            )
        own = Layout.on(table.nodes, phi.dimension // count)
    names_channels = are_named(table.channels) and len(table.channels) == len(own.channels) > 1
    nodes = table.nodes if are_named(table.nodes) else own.nodes
    layout = Layout(nodes, table.channels if names_channels else own.channels, own.order)
    return Representation._of(phi._rule.with_layout(layout)) if has_names(layout) else phi


def _is_on_the_nodes(Q: Projection, count: int) -> bool:
    """Test whether the outputs belong to the inputs' nodes. That their number fits proves nothing."""
    if Q.psi._layout is not None:
        return len(Q.psi._layout.nodes) == count or (Q.psi.is_natural and Q.shape[1] % count == 0)
    if Q.shape[0] % count or Q.shape[1] % count:
        return False
    sides = [list(map(matrices.numeric, each._rule.all_matrices)) for each in (Q.phi, Q.psi)]

    def moves(matrix: Sparse) -> set[tuple[int, int]]:
        rows, columns = (index // (matrix.shape[0] // count) for index in matrix.nonzero())
        return set(zip(rows[rows != columns].tolist(), columns[rows != columns].tolist(), strict=True))

    def treats_nodes_alike(matrix: Sparse) -> bool:
        size = matrix.shape[0] // count
        return bool(abs(matrix - sparse.block_diag([matrix[:size, :size]] * count)).max() <= ROUNDING)

    if list(map(moves, sides[0])) != list(map(moves, sides[1])):
        return False
    return not all(map(treats_nodes_alike, sides[0]))


def reordered(Q: Projection, inputs: Sequence[int], outputs: Sequence[int]) -> Projection:
    """Return the same symmetry, with its input `inputs[i]` and its output `outputs[i]` in place i."""
    if list(inputs) == sorted(inputs) and list(outputs) == sorted(outputs):
        return Q
    is_square = Q.is_natural and list(inputs) == list(outputs)
    if isinstance(Q.group, Group) and Q.phi.is_natural and (is_square or isinstance(Q.psi._rule, Trivial)):
        place = np.argsort(inputs)
        G = Group([place[np.array(g)[list(inputs)]] for g in Q.group.generators], len(inputs))
        G = with_names(G, Q.group.nodes and in_order(Q.group.nodes, inputs))
        moved = Projection(G, None if is_square else Representation.trivial(G, Q.shape[1]))
    else:
        phi, psi = Q.phi._rule, Q.psi._rule
        generators = _permuted(phi.generator_matrices, inputs), _permuted(psi.generator_matrices, outputs)
        algebra = _permuted(phi.algebra_matrices, inputs), _permuted(psi.algebra_matrices, outputs)
        pairs = list(zip(*generators, strict=True)), list(zip(*algebra, strict=True))
        moved = Projection.from_matrices(*pairs) if any(pairs) else Q
    return laid_out(moved, _moved(Q.phi._layout, inputs), _moved(Q.psi._layout, outputs))


def laid_out(Q: Projection, inputs: Layout | None, outputs: Layout | None) -> Projection:
    """Return a projection with two layouts, which both list their nodes in the order of the inputs' columns."""
    if inputs is not None:
        nodes = np.argsort(inputs.grid.min(axis=1))
        inputs = inputs.take(nodes)
        outputs = outputs.take(nodes) if outputs and len(outputs.nodes) == len(nodes) else outputs
    return renamed(Q, inputs, outputs)


def in_order_of(Q: Projection, order: Sequence[int], table: Layout | None, names: Sequence[str]) -> Symmetry:
    """Return a named symmetry with its nodes listed in this order, and on the columns of a table if there is one."""
    inputs, outputs = Q.phi._layout, Q.psi._layout or Layout.of(Q.shape[1], Q.shape[1])
    assert inputs is not None
    if table and len(outputs.channels) == len(inputs.channels) and not are_named(outputs.channels):
        # The outputs have followed the inputs' channels, and must not lose track of them when those move.
        outputs = replace(outputs, channels=inputs.channels)
        Q = renamed(Q, inputs, outputs)
    places = []
    for layout in (inputs, outputs):
        moved = layout.take(order) if len(layout.nodes) == len(order) else layout
        if table and moved.shape == table.shape:
            on_channels(table, moved, "columns")  # it refuses names that agree only in part
            places.append(coordinates(with_channels(moved, table.channels), table))
        else:
            places.append(coordinates(moved, layout))
    Q = reordered(Q, *places)
    Q = renamed(Q, *(phi._layout and phi._layout.sorted() for phi in (Q.phi, Q.psi)))
    return with_layouts(Q, Layout.on(node_names(names)))


def _permuted(images: Sequence[Any], order: Sequence[int]) -> list[Any]:
    return [image[list(order), :][:, list(order)] for image in images]


def _moved(layout: Layout | None, order: Sequence[int]) -> Layout | None:
    return layout and replace(layout, order=tuple(np.argsort(order)[list(layout.order)].tolist()))


def projection_on(
    symmetry: Symmetry | None, nodes: Sequence[object] | None, theta: Any = None, channels: int = 1
) -> Projection:
    """Return a symmetry's projection on these nodes. None is the trivial group on them, or on those of a map.

    If they are the symmetry's own names in another order, it is put in that order.
    """
    if symmetry is not None:
        Q = as_projection(symmetry)
        names = () if nodes is None else tuple(map(str, nodes))
        if Q.nodes is None or names == Q.nodes or sorted(names) != sorted(Q.nodes):
            return Q
        return as_projection(in_order_of(Q, match(Q.nodes, names).order, None, names))
    if nodes is None and theta is None:
        raise ValueError(
            "symmetry is None, and nothing tells the number of nodes; pass nodes=, or trivial(N)."
        )
    return Projection(trivial(np.shape(theta)[0] // channels if nodes is None else len(nodes)))
