"""Graphs in delimited text: edge lists (CSV, SNAP, KONECT) and adjacency tables."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from symtheory._core.checks import require_degree
from symtheory.files.graphs.records import Records, weight_name
from symtheory.files.matrices import has_matching_labels, node_order, square_table
from symtheory.files.tables import Table, is_number, keyword
from symtheory.graphs.graph import Graph, from_matrix

_ENDS = [
    ("source", "target"), ("from", "to"), ("src", "dst"), ("src", "dest"), ("source", "destination"),
    ("origin", "destination"), ("node1", "node2"), ("nodea", "nodeb"), ("id1", "id2"), ("tail", "head"),
    ("fromnodeid", "tonodeid"), ("sourceid", "targetid"), ("parent", "child"), ("start", "end"),
]  # fmt: skip
_NO_WEIGHT = {"", "unnamed0", "id", "index", "key", "time", "timestamp", "date", "year", "label", "type"}


def _end_columns(header: Sequence[str]) -> tuple[int, int] | None:
    words = [keyword(cell) for cell in header]
    return next(((words.index(a), words.index(b)) for a, b in _ENDS if a in words and b in words), None)


def is_adjacency(table: Table) -> bool:
    """Tell a matrix from an edge list. Only with two or three columns can a table be both."""
    height, width, first = len(table.rows), table.width, table.rows[0]
    if _end_columns(first) or _konect(table) or _declared_direction(table) is not None:
        return False
    has_row_names = height == width and not first[0] and not any(map(is_number, table.column(0)))
    is_labelled = has_row_names or (not is_number(first[0]) and has_matching_labels(table))
    if is_labelled and all(map(is_number, table.rows[-1][1:])):
        return True
    if width > 3 or width == 1:
        return abs(height - width) <= 1 or all(map(is_number, first + table.rows[-1]))
    cells = table.rows[-width:]
    has_header = height == width + 1 and not any(map(is_number, first))
    if not (height == width or has_header) or not all(is_number(cell) for row in cells for cell in row):
        return False
    ends = [tuple(row[:2]) for row in cells]
    values = (table.body() if has_header else table).numbers(range(width))
    is_simple = not values.diagonal().any() and (values == values.T).all()
    if (
        is_simple
        or np.isin(values, (0, 1)).all()
        or not all(a.isdecimal() and b.isdecimal() for a, b in ends)
    ):
        return True
    if width == 3 and (not values[:, 2].all() or len(set(ends)) < 3):
        return True
    if (
        width == 2
        and values.diagonal().any()
        and values[0, 0] != values[0, 1]
        and values[1, 0] != values[1, 1]
    ):
        return False  # two plain edges; a weighted graph on two nodes with a loop is far-fetched
    raise ValueError(
        f"{table.path} may be a {width} x {width} adjacency matrix or a list of {width} edges; head an edge "
        "list 'source,target,weight', or say the format ('adjacency' or 'edges')."
    )


def adjacency_graph(table: Table) -> Graph:
    found = square_table(table)
    nodes = found.columns or found.rows
    if (
        found.rows
        and found.columns
        and set(found.rows) != set(found.columns)
        and not found.rows[0].isdecimal()
    ):
        nodes = found.rows
    rows, columns = (node_order(labels, nodes, table.path) for labels in (found.rows, found.columns))
    return from_matrix(found.values[rows][:, columns], nodes)


def _konect(table: Table) -> re.Match[str] | None:
    return re.match(r"%\s*(sym|asym|bip)\b", table.remarks[0]) if table.remarks else None


def _declared_direction(table: Table) -> bool | None:
    if konect := _konect(table):
        return konect[1] == "asym"
    declarations = (re.match(r"[#%]\s*(un)?directed\b", remark, re.IGNORECASE) for remark in table.remarks)
    return next((not match[1] for match in declarations if match), None)


def edge_records(table: Table, weight: str | bool) -> Records:
    if table.width < 2:
        table.fail(0, "an edge needs two nodes, with a comma, a semicolon, a tab or a space between them")
    header = table.rows[0] if _has_header(table) else None
    body = table.body() if header else table
    first, second = (header and _end_columns(header)) or (
        (1, 2) if header and not header[0] and table.width > 2 else (0, 1)
    )
    if header and weight_name([header[second]], True) and len(header[second]) > 1:
        table.fail(0, f"the second column is {header[second]!r}, where the edge's other node must stand")
    sources, targets = body.column(first), body.column(second)
    if "" in sources or "" in targets:
        body.fail((sources if "" in sources else targets).index(""), "an end of this edge is missing")
    others = [index for index in range(table.width) if index not in (first, second)]
    if header is None and len(others) > 1 and not _konect(table) and weight is not False:
        table.fail(0, f"there are {table.width} columns and no header; add one, such as source,target,weight")
    columns = (
        {header[index]: index for index in others} if header else dict(zip(["weight"], others, strict=False))
    )
    name = weight_name(list(columns), weight)
    if name is None and weight is True:
        for title, index in columns.items():
            if keyword(title) not in _NO_WEIGHT and all(map(is_number, body.column(index))):
                table.fail(
                    0, f"is the column {title!r} the weight? Name it as the weight, or ask for no weights"
                )
    nodes = _nodes(table, sources, targets)
    if (konect := _konect(table)) and konect[1] == "bip":  # each side counts from 1
        sources, targets = [f"left {s}" for s in sources], [f"right {t}" for t in targets]
        nodes = [
            f"{side} {node}"
            for side, ends in (("left", first), ("right", second))
            for node in _sorted(body.column(ends))
        ]
    place = {node: index for index, node in enumerate(nodes)}
    return Records(
        nodes,
        [place[node] for node in sources],
        [place[node] for node in targets],
        {} if name is None else {name: body.numbers([columns[name]])[:, 0]},
        _directions(body, columns) or bool(_declared_direction(table)),
    )


def _has_header(table: Table) -> bool:
    first, rest = table.rows[0], table.rows[1:]
    if _end_columns(first):
        return True
    numeric = [index for index in range(table.width) if rest and all(is_number(row[index]) for row in rest)]
    if numeric:
        return all(not is_number(first[index]) for index in numeric)
    degrees = Counter(node for row in table.rows for node in row[:2])
    lone = [row for row in table.rows if degrees[row[0]] == degrees[row[1]] == 1]
    if len(rest) > 1 and lone == [first]:
        table.fail(
            0, f"{first[0]!r} and {first[1]!r} may be a header or an edge; head the list 'source,target'"
        )
    return False


def _directions(body: Table, columns: dict[str, int]) -> list[bool]:
    """Gephi's Type column."""
    for title, index in columns.items():
        kinds = [keyword(cell) for cell in body.column(index)] if keyword(title) == "type" else []
        if kinds and set(kinds) <= {"directed", "undirected"}:
            return [kind == "directed" for kind in kinds]
    return []


def _nodes(table: Table, sources: list[str], targets: list[str]) -> list[str]:
    names = [node for edge in zip(sources, targets, strict=True) for node in edge]
    # KONECT's second line counts the nodes, those without edges too.
    if _konect(table) and (sizes := re.fullmatch(r"%\s*\d+\s+(\d+)\s+\1", "".join(table.remarks[1:2]))):
        names += map(str, range(1, require_degree(int(sizes[1])) + 1))
    return _sorted(names)


def _sorted(names: list[str]) -> list[str]:
    """Numbered nodes go by number, named ones by first appearance."""
    distinct = list(dict.fromkeys(names))
    return (
        sorted(distinct, key=float)
        if all(is_number(name) and "," not in name for name in distinct)
        else distinct
    )
