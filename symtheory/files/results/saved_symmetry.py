"""A symmetry in a file of its own, with the names of its nodes and channels."""

from collections.abc import Sequence
from pathlib import Path

from symtheory.columns.labels import channel_names, find_nodes
from symtheory.columns.layout import Layout
from symtheory.columns.matching import match
from symtheory.columns.names import Nodes, are_named, node_names, some
from symtheory.files.io import PathLike
from symtheory.files.results.documents import read_document, reporting_damage, write_document
from symtheory.files.results.migrations import migrated_symmetry
from symtheory.reps import Projection, Symmetry, as_projection
from symtheory.reps.facts import layout_of
from symtheory.reps.naming import in_order_of, projection_on, simplest, with_layouts
from symtheory.reps.projection.saving import projection_data, read_projection, renamed


def save_symmetry(
    symmetry: Symmetry | None, path: PathLike, nodes: Nodes = None, columns: Sequence[str] | None = None
) -> Path:
    """Write a group, a representation or a projection as JSON, with the names that it has.

    `nodes` gives it names, or puts it in their order if they are its own. A symmetry with channels acts on all the
    columns, and their labels, `columns`, tell which channel is which.
    """
    Q = projection_on(symmetry, nodes)
    if nodes is None and (own := _nodes_of(Q)) and (table := _labelled(Q, own, columns)):
        Q = projection_on(Q, table.nodes)
    Q = _named(Q, nodes, columns)
    if nodes is not None and _nodes_of(Q) not in (None, node_names(nodes)) and are_named(nodes):
        raise ValueError(
            "nodes and columns list the nodes in different orders; give both in the symmetry's own."
        )
    write_document(path, {"kind": "symmetry", "nodes": _nodes_of(Q), "symmetry": projection_data(Q)})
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
        Q = read_projection(saved["symmetry"])
        if "layouts" not in saved["symmetry"]:  # up to version 0.2.0 the names stood beside the symmetry
            Q = migrated_symmetry(_named(Q, saved["nodes"], saved.get("columns")))
    if nodes is None and columns is None:
        return simplest(Q)
    own = _nodes_of(Q)
    if own is None:
        if nodes is not None:  # by position, which needs nodes whose order is certain
            match(Q.shape[0], nodes, max(1, Q.shape[0] // len(nodes)), str(path))
        return simplest(_named(Q, nodes, columns))
    order = match(own, nodes or own, 1, str(path)).order
    if (table := _labelled(Q, own, columns)) is None:
        return in_order_of(Q, order, None, nodes or own)
    return in_order_of(Q, [own.index(node) for node in table.nodes], table, table.nodes)


def _nodes_of(Q: Projection) -> tuple[str, ...] | None:
    layout = layout_of(Q.phi)
    return layout.nodes if layout and are_named(layout.nodes) else None


def _named(Q: Projection, nodes: Nodes, columns: Sequence[str] | None) -> Projection:
    if not (nodes := nodes or _nodes_of(Q)):
        return Q
    table, own = _labelled(Q, nodes, columns), layout_of(Q.phi)
    if table is None:
        return as_projection(with_layouts(Q, Layout.on(node_names(nodes))))
    if own is not None and own.shape == table.shape and own.sorted().order != table.order:
        raise ValueError(
            f"the columns {some(columns or ())} group the coordinates into other nodes "
            "than the symmetry was built for; label them in its own order."
        )
    Q = renamed(Q, table, table if Q.psi == Q.phi else layout_of(Q.psi))
    return as_projection(with_layouts(Q, table))


def _labelled(Q: Projection, nodes: Sequence[str], columns: Sequence[str] | None) -> Layout | None:
    """Return the layout of some labels, if they name these nodes and there is one for each of the symmetry's inputs."""
    names, labels = node_names(nodes), list(map(str, () if columns is None else columns))
    grid = find_nodes(labels, names) if len(labels) == Q.shape[0] else None
    if grid is None:
        return None
    return Layout(tuple(names), channel_names(labels, names, grid), tuple(grid.ravel().tolist())).sorted()
