"""A model's matrices, where they are DataFrames with the names of nodes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from symtheory._core.checks import is_instance
from symtheory.columns.matching import Nodes, match
from symtheory.columns.names import is_numbered, node_names


def nodes_of(theta: Any) -> tuple[str, ...] | None:
    """The names of its rows or, if those only count, of a square table's columns."""
    axes = _labels(theta)
    named = [labels for labels in axes if len(labels) == len(axes[0]) and not is_numbered(labels)]
    return node_names(named[0]) if named else None


def in_order(table: Any, nodes: Nodes, what: str) -> Any:
    """Each axis that has the nodes' names, put in their order. Other names may be those of other things."""
    axes = _labels(table)
    if not axes or nodes is None:
        return table
    values = table.to_numpy()
    for axis, labels in enumerate(axes):
        if len(labels) == len(nodes) and set(labels) & set(nodes):
            values = np.take(values, match(labels, nodes, what=what).order, axis=axis)
    return values


def _labels(table: Any) -> Sequence[list[str]]:
    is_labelled = is_instance(table, "pandas", "DataFrame") or is_instance(table, "pandas", "Series")
    return [list(map(str, axis)) for axis in table.axes] if is_labelled and table.size else []
