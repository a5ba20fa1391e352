"""graph6, DIMACS, and NetworkX's edge lists with dictionaries."""

import re
from typing import Any

from symtheory._core.checks import require_degree
from symtheory.columns.names import unnamed
from symtheory.files.delimited import parse_table
from symtheory.files.graphs.edge_lists import listed_nodes
from symtheory.files.graphs.records import Records, Request, require_edge_count
from symtheory.files.io import read_text


def graph6(request: Request) -> Records:
    import networkx as nx

    line = request.chosen(read_text(request.path).split()).encode()
    is_sparse = line.startswith((b":", b">>sparse6<<"))
    graph = nx.from_sparse6_bytes(line) if is_sparse else nx.from_graph6_bytes(line)
    edges = list(graph.edges())
    return Records(unnamed(len(graph)), [u for u, _ in edges], [v for _, v in edges])


def networkx_edge_list(request: Request) -> Records:
    """Read lines such as `0 1 {'weight': 2}`, whose dictionaries NetworkX parses as literals."""
    import networkx as nx

    lines = request.chosen([read_text(request.path).splitlines()])
    graph = nx.parse_edgelist(lines, create_using=nx.MultiDiGraph)
    nodes = listed_nodes(list(graph))
    place = {node: index for index, node in enumerate(nodes)}
    edges: list[tuple[str, str, dict[str, Any]]] = list(graph.edges(data=True))
    titles = dict.fromkeys(title for _, _, data in edges for title in data)
    return Records(
        nodes,
        [place[u] for u, _, _ in edges],
        [place[v] for _, v, _ in edges],
        {str(title): [data.get(title) for _, _, data in edges] for title in titles},
        may_mirror=True,
    )


def dimacs(request: Request) -> Records:
    """Read `p edge N M`, then `e u v [weight]`, `a` lines for arcs, or PACE's bare `u v`. igraph reads only flows."""
    text = re.sub(r"(?m)^[ \t]*c.*", "", read_text(request.path))
    problems = list(re.finditer(r"(?m)^[ \t]*p[ \t]+(\S+)[ \t]+(\d+)(?:[ \t]+(\d+))?.*", text))
    if not problems:
        raise ValueError("it has no line such as 'p edge 25 160'")
    problem = request.chosen(problems)
    if problem[1] in ("max", "min") and request.weight is not False:
        raise ValueError("it is a flow problem, whose capacities are not read; ignore them (--unweighted)")
    body = re.split(r"(?m)^[ \t]*p\s", text[problem.end() :])[0]
    body, node_lines = re.subn(r"(?m)^[ \t]*n\s.*", "", body)
    if node_lines:
        request.refuse_node_weights()
    size = require_degree(int(problem[2]))
    nodes = tuple(map(str, range(1, size + 1)))
    records = Records(nodes, [], [])
    if body.strip():
        lines_above = "\n" * text.count("\n", 0, problem.end())  # so that messages give the file's own lines
        edges = re.sub(r"(?m)^[ \t]*(?=\d)", "e ", body)
        records = _dimacs_edges(lines_above + edges, nodes, problem[1], request)
    require_edge_count(problem[3], records)
    return records


def _dimacs_edges(text: str, nodes: tuple[str, ...], problem: str, request: Request) -> Records:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and line.split()[0] not in ("e", "a"):
            raise ValueError(
                f"line {number} starts with {line.split()[0][:20]!r}, a kind of line that is not read"
            )
    table = parse_table(text, str(request.path))
    for row, cells in enumerate(table.rows):
        if len(cells) < 3 or not all(end.isdecimal() and 1 <= int(end) <= len(nodes) for end in cells[1:3]):
            table.fail(row, f"an edge must join two of the nodes 1 to {len(nodes)}")
    if table.width > 4 and request.weight is not False:
        table.fail(
            0, "an edge has several numbers, which are not read; keep one, or ignore them (--unweighted)"
        )
    title = "length" if problem == "sp" else "weight"  # shortest paths
    return Records(
        nodes,
        [int(end) - 1 for end in table.column(1)],
        [int(end) - 1 for end in table.column(2)],
        {title: table.numbers([3])[:, 0]} if table.width > 3 else {},
        [kind == "a" for kind in table.column(0)],
        may_mirror=True,
    )
