"""A model's matrices, where they are frames that name their rows or columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from symtheory.columns.frames import labels_of, row_labels_of, values_of
from symtheory.columns.matching import match
from symtheory.columns.names import Nodes, is_numbered, node_names


def nodes_of(theta: Any) -> tuple[str, ...] | None:
    """Return the names of Θ's rows or, if those only count, of the columns of a square Θ."""
    rows, columns = row_labels_of(theta), labels_of(theta)
    if rows and not is_numbered(rows):
        return node_names(rows)
    return (
        node_names(columns) if columns and len(columns) == len(theta) and not is_numbered(columns) else None
    )


def outputs_of(theta: Any, nodes: Nodes) -> tuple[str, ...] | None:
    """Return the labels of Θ's columns, unless they only count or are the names of the nodes."""
    columns = labels_of(theta)
    return tuple(columns) if columns and not is_numbered(columns) and not _are_of(columns, nodes) else None


def sorted_by(table: Any, nodes: Nodes, what: str) -> Any:
    """Return a table's entries, with each axis that has the names of the nodes put in their order."""
    values = values_of(table)
    for axis, labels in enumerate([row_labels_of(table), labels_of(table)]):
        if labels and _are_of(labels, nodes):
            values = np.take(np.asarray(values), match(labels, nodes, what=what).order, axis=axis)
    return values


def _are_of(labels: Sequence[str], nodes: Nodes) -> bool:
    return nodes is not None and len(labels) == len(nodes) and bool(set(labels) & set(nodes))
