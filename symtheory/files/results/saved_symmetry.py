"""A symmetry in a file of its own, with the names of its nodes and channels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from symtheory.columns.alignment import coordinates, on_channels
from symtheory.columns.labels import channel_names, find_nodes
from symtheory.columns.layout import Layout
from symtheory.columns.matching import match, with_channels
from symtheory.columns.names import Nodes, are_named, node_names
from symtheory.files.io import PathLike
from symtheory.files.results.documents import read_document, reporting_damage, write_document
from symtheory.reps import Projection, Symmetry, as_projection
from symtheory.reps.naming import or_trivial, reordered, simplest, with_layouts


def save_symmetry(
    symmetry: Symmetry | None, path: PathLike, nodes: Nodes = None, columns: Sequence[str] | None = None
) -> Path:
    """Write a group, a representation or a projection as JSON, with the names that it has.

    `nodes` gives it other names. A symmetry with channels acts on all the columns, and their labels, `columns`,
    tell which channel is which.
    """
    Q = _named(or_trivial(symmetry, nodes), nodes, columns)
    write_document(path, {"kind": "symmetry", "nodes": _nodes_of(Q), "symmetry": Q._as_dict()})
    return Path(path)


def load_symmetry(path: PathLike, nodes: Nodes = None, columns: Sequence[str] | None = None) -> Symmetry:
    """Read a saved symmetry with its names: a permutation group, a representation, or else a `Projection`.

    Frames are matched to those names. For arrays, give their `nodes` and, if the channels have another order
    too, the labels of their `columns`. The symmetry then acts on them in that order.
    """
    saved = read_document(path, "a saved symmetry")
    with reporting_damage(path, "a saved symmetry"):
        if saved["kind"] != "symmetry":
            raise ValueError(f"it holds a {saved['kind']}; select and tradeoff --search save symmetry_*.json")
        Q = Projection._from_dict(saved["symmetry"])
        if "layouts" not in saved["symmetry"]:  # up to version 0.2.0 the names stood beside the symmetry
            Q = _named(Q, saved["nodes"], saved.get("columns"))
    if nodes is None and columns is None:
        return simplest(Q)
    own = _nodes_of(Q)
    if own is None:
        if nodes is not None:  # by position, which needs nodes whose order is certain
            match(Q.shape[0], nodes, max(1, Q.shape[0] // len(nodes)), str(path))
        return simplest(_named(Q, nodes, columns))
    return _in_order(Q, _layout(Q, nodes or own, columns), match(own, nodes or own, 1, str(path)).order)


def _in_order(Q: Projection, table: Layout, nodes: Sequence[int]) -> Symmetry:
    """Return a named symmetry with these of its nodes in turn, and its channels in the order of a table's."""
    inputs, outputs = Q.phi._layout, Q.psi._layout
    assert inputs is not None
    on_channels(table, inputs, "columns")  # it refuses names that agree only in part
    places = []
    for phi, layout in [(Q.phi, inputs), (Q.psi, outputs)]:
        if layout is None:
            places.append(tuple(range(phi.dimension)))
            continue
        moved = layout.take(nodes) if len(layout.nodes) == len(nodes) else layout
        if not are_named(moved.channels) and len(moved.channels) == len(inputs.channels):
            moved = replace(moved, channels=inputs.channels)  # outputs without names follow the inputs
        places.append(coordinates(with_channels(moved, table.channels), layout))
    Q = reordered(Q, *places)
    Q = Q._with_layouts(*(phi._layout and phi._layout.sorted() for phi in (Q.phi, Q.psi)))
    return with_layouts(Q, Layout.on(table.nodes))


def _nodes_of(Q: Projection) -> tuple[str, ...] | None:
    layout = Q.phi._layout
    return layout.nodes if layout and are_named(layout.nodes) else None


def _named(Q: Projection, nodes: Nodes, columns: Sequence[str] | None) -> Projection:
    nodes = nodes or _nodes_of(Q)
    return Q if nodes is None else as_projection(with_layouts(Q, _layout(Q, nodes, columns)))


def _layout(Q: Projection, nodes: Sequence[str], columns: Sequence[str] | None) -> Layout:
    """Return the layout that has these nodes, and the channels of the columns if the symmetry acts on them all."""
    names = node_names(nodes)
    labels = list(map(str, columns if columns is not None else ()))
    grid = find_nodes(labels, names) if len(labels) == Q.shape[0] > len(names) else None
    if grid is None:
        return Layout.on(names)
    return Layout(names, channel_names(labels, names, grid), tuple(range(len(labels))))
