"""Edge lists in delimited text: plain, CSV, SNAP and KONECT."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from symtheory._core.checks import require_degree
from symtheory.columns.names import Unordered, is_counting, is_numbered
from symtheory.files.delimited import Table, is_number, is_word, keyword
from symtheory.files.graphs.edge_columns import end_columns, end_pairs, header_and_body, is_unix_time
from symtheory.files.graphs.records import Records, require_count, require_edge_count, weight_name

_KONECT = re.compile(r"%\s*(sym|asym|bip)\b\s*(\w*)")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_DIRECTION = re.compile(r"[#%]\s*(un)?directed\b", re.IGNORECASE)


def declares_edges(table: Table) -> bool:
    return any(_KONECT.match(remark) or _DIRECTION.match(remark) for remark in table.remarks)


def listed_nodes(names: Sequence[str]) -> Sequence[str]:
    """Order the nodes by number, or else by first appearance. Only numbers without gaps make that order certain."""
    nodes = list(dict.fromkeys(names))
    if all(is_number(name) and "," not in name and "−" not in name for name in nodes):
        nodes.sort(key=Decimal)
    return tuple(nodes) if is_counting(nodes) else Unordered(nodes)


def edge_records(table: Table, weight: str | bool) -> Records:
    if table.width < 2:
        table.fail(0, "an edge needs two nodes, with a comma, a semicolon, a tab or a space between them")
    if konect := _KONECT.match("".join(table.remarks[:1])):
        return _konect_records(table, konect[1], konect[2])
    header, body = header_and_body(table)
    first, second = end_columns(header, table, body) if header else (0, 1)
    header = header or _unstated_header(table, weight)
    sources, targets = _ends(body, first, second)
    nodes = listed_nodes([node for edge in zip(sources, targets, strict=True) for node in edge])
    others = {title: index for index, title in enumerate(header) if index not in (first, second)}
    for a, b, _ in end_pairs(header):
        if {a, b}.isdisjoint({first, second}):  # the same ends again, by id
            nodes = _ordered_by_id(sources + targets, body.column(a) + body.column(b)) or nodes
            others = {title: index for title, index in others.items() if index not in (a, b)}
    counts = " ".join(table.remarks)
    size, edges = (re.search(rf"(?i)\b{what}:\s*(\d[\d,]*)", counts) for what in ("nodes", "edges"))
    declared_size = require_degree(int(size[1].replace(",", ""))) if size else None
    name = weight_name({title: body.column(index) for title, index in others.items()}, weight)
    records = _records(_filled(nodes, declared_size), sources, targets)
    require_edge_count(edges[1].replace(",", "") if edges else None, records)
    return replace(
        records,
        attributes={} if name is None else {name: body.numbers([others[name]])[:, 0]},
        directed=_directions(body, others, table.remarks),
        may_mirror=True,
        declared_size=declared_size,
    )


def _records(nodes: Sequence[str], sources: list[str], targets: list[str]) -> Records:
    place = {node: index for index, node in enumerate(nodes)}
    return Records(nodes, [place[node] for node in sources], [place[node] for node in targets])


def _unstated_header(table: Table, weight: str | bool) -> list[str]:
    """Return the titles of a list without a header: source, target, weight and time."""
    size, edges = table.rows[0][:2]
    ends = {node for row in table.rows[1:] for node in row[:2]}
    if table.width == 2 and edges == str(len(table.rows) - 1) and size == str(len(ends)):
        table.fail(
            0, "this may be an edge, or count the nodes and edges; remove it, or put 'source,target' above"
        )
    if weight is False:
        return ["source", "target"]
    if table.width > 4 or (table.width == 4 and not is_unix_time(table.column(3))):
        table.fail(0, f"there are {table.width} columns and no header; add one, such as source,target,weight")
    if table.width > 2 and weight is True and is_unix_time(table.column(2)):
        table.fail(0, "column 3 may hold weights or times; head it, or ask for no weights (--unweighted)")
    return ["source", "target", "weight", "time"][: table.width]


def _ends(body: Table, first: int, second: int) -> tuple[list[str], list[str]]:
    sources, targets = body.column(first), body.column(second)
    names = {*sources, *targets}
    are_numbers = not any(map(is_word, names))
    missing = {name for name in names if not name or _SPREADSHEET_ERROR.fullmatch(name)}
    if are_numbers:
        missing |= {name for name in names if not is_number(name)}
    for row, edge in enumerate(zip(sources, targets, strict=True)):
        if not missing.isdisjoint(edge):
            body.fail(row, "an end of this edge is missing")
    if not are_numbers:
        return sources, targets
    # 2.0 and 2.000e+00 are node 2: programs write ids as floats beside weights or gaps.
    whole = {name: name for name in names}
    for name in names:
        if not name.isdecimal() and re.fullmatch(r"[0-9]+([.,][0-9]*)?([eE]\+[0-9]{1,2})?", name):
            value = Decimal(name.replace(",", "."))
            whole[name] = str(int(value)) if value == int(value) else name
    return [whole[node] for node in sources], [whole[node] for node in targets]


def _ordered_by_id(names: list[str], ids: list[str]) -> Sequence[str] | None:
    pairs = set(zip(ids, names, strict=True))
    if len(pairs) != len(set(names)) or not all(map(str.isdecimal, ids)):
        return None
    numbers, nodes = zip(*sorted(pairs, key=lambda pair: int(pair[0])), strict=True)
    return nodes if is_numbered(numbers) else None


def _filled(nodes: Sequence[str], size: int | None) -> Sequence[str]:
    """Add the declared nodes without edges, where it is clear whether the numbers start from 0 or from 1."""
    if size is None or size <= len(nodes):
        return nodes
    fitting = [tuple(map(str, range(first, first + size))) for first in (0, 1)]
    fitting = [numbers for numbers in fitting if set(nodes) <= set(numbers)]
    return fitting[0] if len(fitting) == 1 else nodes


def _directions(body: Table, columns: dict[str, int], remarks: Sequence[str]) -> bool | list[bool]:
    """Return whether the edges are directed, from Gephi's Type column or else from a comment."""
    for title, index in columns.items():
        if keyword(title) == "type":
            kinds = [keyword(cell) for cell in body.column(index)]
            if set(kinds) <= {"directed", "undirected"}:
                return [kind == "directed" for kind in kinds]
    return next((not found[1] for remark in remarks if (found := _DIRECTION.match(remark))), False)


def _konect_records(table: Table, structure: str, weights: str) -> Records:
    """Read a KONECT list. Its first comment gives the kind of graph, and a second may count edges and nodes."""
    if weights == "dynamic":
        raise ValueError("it is dynamic: its removed edges are not read; save the graph at one time")
    sources, targets = _ends(table, 0, 1)
    values = table.numbers([2])[:, 0] if table.width > 2 else None
    left, right = list(listed_nodes(sources)), list(listed_nodes(targets))
    nodes = listed_nodes(sources + targets)
    if counts := re.fullmatch(r"%\s*(\d+)\s+(\d+)\s+(\d+)", "".join(table.remarks[1:2])):
        total = len(sources) if values is None else int(values.sum())
        require_count(counts[1], "edges", len(sources), total)
        sizes = [require_degree(int(size)) for size in counts.groups()[1:]]
        if structure != "bip":
            sizes = [max(sizes)] * 2
        left, right = (list(map(str, range(1, size + 1))) for size in sizes)
        if strangers := (set(sources) - set(left)) | (set(targets) - set(right)):
            raise ValueError(f"node {min(strangers)} is not among those that it declares, which count from 1")
        nodes = tuple(left)
    if structure == "bip":
        sides = [f"left {node}" for node in left] + [f"right {node}" for node in right]
        nodes = tuple(sides) if is_numbered(left) and is_numbered(right) else Unordered(sides)
        sources, targets = [f"left {node}" for node in sources], [f"right {node}" for node in targets]
    return replace(
        _records(nodes, sources, targets),
        attributes={} if values is None else {"weight": values},
        directed=structure == "asym",
        may_mirror=weights != "positive" and not weights.startswith("multi"),
    )
