"""A symmetry in a file of its own, with the names of its nodes."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from symtheory.files.io import PathLike
from symtheory.files.results.documents import read_document, reporting_damage, write_document
from symtheory.graphs.matching import match
from symtheory.graphs.nodes import node_names
from symtheory.groups.nodes import Unnamed
from symtheory.groups.permutations.permutation_group import require_group
from symtheory.reps import Projection, Symmetry, as_projection
from symtheory.reps.reordering import reordered


def save_symmetry(symmetry: Symmetry, path: PathLike, nodes: Sequence[str] | None = None) -> Path:
    """Write a group, representation or projection as JSON. `nodes` are by default the group's own names.

    A symmetry with channels acts on all the columns, node by node.
    """
    Q = as_projection(symmetry)
    names = Q.nodes if nodes is None else node_names(nodes)
    if names is not None and Q.shape[0] % len(names):
        raise ValueError(
            f"the symmetry acts on {Q.shape[0]} inputs, which do not split into {len(names)} nodes."
        )
    content = {"kind": "symmetry", "nodes": None if isinstance(names, Unnamed) else names}
    write_document(path, content | {"symmetry": Q.as_dict()})
    return Path(path)


def load_symmetry(path: PathLike, nodes: Sequence[str] | None = None) -> Symmetry:
    """Read a saved symmetry: a permutation group, a representation, or else a `Projection`.

    With `nodes`, it is matched to them by name, and acts on them in their order.
    """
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


def read_symmetry(path: PathLike) -> tuple[Projection, tuple[str, ...] | None]:
    """The symmetry as it was saved, and its nodes if they have names."""
    saved = read_document(path, "a saved symmetry")
    with reporting_damage(path, "a saved symmetry"):
        if saved["kind"] != "symmetry":
            raise ValueError(f"it holds a {saved['kind']}; select and tradeoff --search save symmetry_*.json")
        return Projection.from_dict(saved["symmetry"]), saved["nodes"] and node_names(saved["nodes"])
