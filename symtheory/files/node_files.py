"""Files about nodes: their list, and their clusters."""

import re
from collections.abc import Sequence

import numpy as np

from symtheory.columns.matching import match, positions
from symtheory.columns.names import node_names, without_zero_fraction
from symtheory.files.delimited import (
    Table,
    is_number,
    is_word,
    keyword,
    parse_table,
    split_lines,
    text_lines,
)
from symtheory.files.io import PathLike, read_text, unescaped, write_csv

# Headers, in the order of preference.
_NODE = (
    "node", "nodes", "nodeid", "name", "vertex", "sensor", "sensorid", "station", "stationid", "joint", "id",
    "index",
)  # fmt: skip
_CLUSTER = (
    "cluster",
    "clusterid",
    "community",
    "modularityclass",
    "group",
    "block",
    "part",
    "class",
    "label",
)


def _headed(table: Table, titles: Sequence[str]) -> int | None:
    header = [keyword(cell) for cell in table.rows[0]]
    return next((header.index(title) for title in titles if title in header), None)


def read_nodes(path: PathLike) -> tuple[str, ...]:
    """Nodes in order: one a line, all in one row, or the column of a table that is headed 'node' or 'name'."""
    text = read_text(path)
    lines = text_lines(text)[0]
    rows = [row for _, row in split_lines(lines, "\t", str(path))]
    is_table = any(mark in re.sub(r'"[^"]*"', "", line).strip() for line in lines for mark in ",;\t")
    if len(rows) > 1 and not is_table:
        names = [row[0] for row in rows]
        is_above_numbers = is_word(names[0]) and len(names) > 2 and all(map(is_number, names[1:]))
        if keyword(names[0]) in _NODE or is_above_numbers:
            del names[0]
    else:
        table = parse_table(text, str(path))
        column = _headed(table, _NODE)
        if len(table.rows) == 1:
            names = table.rows[0]
        elif column is not None:
            names = table.body().column(column)
        else:
            table.fail(0, "which column holds the nodes? Head it 'node'")
    if not all(names):
        raise ValueError(f"{path}: node {names.index('') + 1} of the list has no name.")
    try:
        return node_names(without_zero_fraction(unescaped(name)) for name in names)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def read_clusters(path: PathLike, nodes: Sequence[str]) -> list[str]:
    """The label of each node, from a `node,cluster` table, one cluster a line, or one label a line.

    The file names the nodes or, if their order is certain, gives their positions from 0.
    """
    return matched_clusters(path, nodes)[0]


def matched_clusters(path: PathLike, nodes: Sequence[str]) -> tuple[list[str], str]:
    """The label of each node, and how the file was matched to the nodes."""
    text = read_text(path)
    if clusters := _one_a_line(text, nodes, str(path)):
        places, how = positions([node for cluster in clusters for node in cluster], nodes, str(path))
        labels = np.repeat(np.arange(len(clusters)), list(map(len, clusters)))
        return list(map(str, labels[np.argsort(places)])), f"matched {how}"
    table = parse_table(text, str(path))
    if table.width == 1 or (len(table.rows) == 1 and table.width == len(nodes)):
        return _in_order(table, nodes)
    node, cluster = _headed(table, _NODE), _headed(table, _CLUSTER)
    if node is not None and cluster is not None:
        table = table.body()
    elif table.width > 2:
        table.fail(
            0,
            f"there are {table.width} columns; head two of them 'node' and 'cluster', "
            "or give one cluster a line, with every node once",
        )
    else:
        # A node or a cluster may happen to be called "group", so the number of rows decides.
        has_header = len(table.rows) != len(nodes) and table.rows[0][0] not in nodes
        is_swapped = has_header and (node == 1 or cluster == 0)
        node, cluster = (1, 0) if is_swapped else (0, 1)
        if has_header and not is_number(table.rows[0][0]):
            table = table.body()
    places, how = positions(list(map(unescaped, table.column(node))), nodes, str(path))
    return _assigned(table, places.tolist(), cluster, nodes), f"matched {how}"


def _one_a_line(text: str, nodes: Sequence[str], path: str) -> list[list[str]] | None:
    """Return the clusters if each line is one, and else None. No other form has so few cells, all distinct."""
    lines = text_lines(text)[0]
    for delimiter in ",;\t ":
        clusters = [
            [unescaped(cell) for cell in row if cell] for _, row in split_lines(lines, delimiter, path)
        ]
        cells = [cell for cluster in clusters for cell in cluster]
        if len(cells) == len(set(cells)) == len(nodes) > len(clusters):
            if len(clusters) == 1 and all(map(is_number, cells)):
                raise ValueError(
                    f"{path} may be one cluster of all nodes, or a label for each; "
                    "write it as the columns 'node' and 'cluster'."
                )
            return clusters
    return None


def _in_order(table: Table, nodes: Sequence[str]) -> tuple[list[str], str]:
    labels = [cell for row in table.rows for cell in row]
    is_one_too_many = len(labels) == len(nodes) + 1 and is_word(labels[0])
    if (is_one_too_many or keyword(labels[0]) in _CLUSTER) and labels[0] not in labels[1:]:
        del labels[0]
    if len(labels) != len(nodes):
        raise ValueError(
            f"{table.path} has {len(labels)} labels for {len(nodes)} nodes; give one for each node."
        )
    how = str(match(len(labels), nodes, what=table.path))
    for node, label in zip(nodes, labels, strict=True):
        if _is_missing(label):
            raise ValueError(f"{table.path}: node {node!r} is in no cluster.")
    return list(map(without_zero_fraction, labels)), how


def _is_missing(label: str) -> bool:
    return not label or keyword(label) in ("na", "nan")


def _assigned(table: Table, places: list[int], column: int, nodes: Sequence[str]) -> list[str]:
    labels = [""] * len(nodes)
    for row, (place, cell) in enumerate(zip(places, table.column(column), strict=True)):
        label = without_zero_fraction(cell)
        if _is_missing(label):
            table.fail(row, f"node {nodes[place]!r} is in no cluster")
        if labels[place] not in ("", label):
            table.fail(
                row, f"node {nodes[place]!r} is in two clusters, {labels[place]!r} and {cell!r}; keep one"
            )
        labels[place] = label
    if missing := [index for index, label in enumerate(labels) if not label]:
        more = f", nor are {len(missing) - 1} more" if len(missing) > 1 else ""
        raise ValueError(
            f"{table.path}: node {nodes[missing[0]]!r} (position {missing[0]}) is in no cluster{more}."
        )
    return labels


def write_clusters(path: PathLike, nodes: Sequence[str], labels: Sequence[int] | np.ndarray) -> None:
    write_csv(path, ["node", "cluster"], zip(nodes, np.asarray(labels).tolist(), strict=True))
