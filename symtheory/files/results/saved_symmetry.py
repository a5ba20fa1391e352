"""A symmetry in a file of its own, with the names of its nodes."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from symtheory.columns.matching import Nodes, match
from symtheory.columns.names import Unnamed, node_names, some
from symtheory.files.io import PathLike
from symtheory.files.results.documents import read_document, reporting_damage, write_document
from symtheory.groups.permutations.permutation_group import require_group
from symtheory.reps import Projection, Symmetry, as_projection
from symtheory.reps.reordering import reordered


def save_symmetry(
    symmetry: Symmetry, path: PathLike, nodes: Nodes = None, columns: Sequence[str] | None = None
) -> Path:
    """Write a group, representation or projection as JSON. `nodes` are by default the group's own names.

    A symmetry with channels acts on all the columns, node by node. Their labels, `columns`, tell which
    channel is which.
    """
    Q = as_projection(symmetry)
    names = Q.nodes if nodes is None else node_names(nodes)
    if names is not None and Q.shape[0] % len(names):
        raise ValueError(
            f"the symmetry acts on {Q.shape[0]} inputs, which do not split into {len(names)} nodes."
        )
    content: dict[str, Any] = {"kind": "symmetry", "nodes": None if isinstance(names, Unnamed) else names}
    if columns is not None and names is not None and len(names) < len(columns) == Q.shape[0]:
        content["columns"] = list(columns)
    write_document(path, content | {"symmetry": Q.as_dict()})
    return Path(path)


def load_symmetry(path: PathLike, nodes: Nodes = None, columns: Sequence[str] | None = None) -> Symmetry:
    """Read a saved symmetry: a permutation group, a representation, or else a `Projection`.

    With `nodes`, it is matched to them by name, and acts on them in their order. With the labels of the
    data's `columns`, node by node, it is refused if they have their channels in another order.
    """
    if columns is not None and nodes is not None:
        _require_same_channels(path, columns, len(columns) // len(nodes))
    Q, saved_nodes = read_symmetry(path)
    if nodes is not None:
        channels = 1 if saved_nodes else max(1, Q.shape[0] // len(nodes))
        matching = match(saved_nodes or Q.shape[0], nodes, channels, str(path))
        if matching.reorders:
            Q = reordered(Q, matching.order)
    if not Q.is_natural:
        return Q.phi if Q.phi == Q.psi else Q
    G, names = require_group(Q.group, "symmetry"), saved_nodes if nodes is None else nodes
    return G.named(names) if names is not None and len(names) == G.degree else G


def _require_same_channels(path: PathLike, columns: Sequence[str], channels: int) -> None:
    saved = read_document(path, "a saved symmetry").get("columns") or []
    channel_of = {label: place % channels for place, label in enumerate(saved)}
    are_distinct = len(channel_of) == len(columns)
    if are_distinct and any(
        channel_of.get(x, place % channels) != place % channels for place, x in enumerate(columns)
    ):
        raise ValueError(
            f"{path} acts on channels in the order {some(saved[:channels], channels)}, and the data have "
            f"{some(columns[:channels], channels)}; put each node's columns in that order."
        )


def read_symmetry(path: PathLike) -> tuple[Projection, tuple[str, ...] | None]:
    """The symmetry as it was saved, and its nodes if they have names."""
    saved = read_document(path, "a saved symmetry")
    with reporting_damage(path, "a saved symmetry"):
        if saved["kind"] != "symmetry":
            raise ValueError(f"it holds a {saved['kind']}; select and tradeoff --search save symmetry_*.json")
        return Projection.from_dict(saved["symmetry"]), saved["nodes"] and node_names(saved["nodes"])
