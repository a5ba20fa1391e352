"""Graph file formats that declare their own structure, read by NetworkX and igraph."""

from __future__ import annotations

import io
import re
from dataclasses import replace
from typing import Any

from symtheory._core.checks import require_degree
from symtheory.files.graphs.records import Records, best_names
from symtheory.files.io import PathLike, read_bytes, read_text
from symtheory.files.tables import parse_table

Which = int | str | None


def graphml(path: PathLike, which: Which) -> Records:
    import networkx as nx

    reader = nx.readwrite.graphml.GraphMLReader(force_multigraph=True)
    return from_networkx(_chosen(list(reader(path=io.BytesIO(read_bytes(path)))), which))


def gexf(path: PathLike, which: Which) -> Records:
    import networkx as nx

    return from_networkx(nx.read_gexf(io.BytesIO(read_bytes(path))))


def graph6(path: PathLike, which: Which) -> Records:
    import networkx as nx

    line = _chosen(read_text(path).split(), which).encode()
    is_sparse = line.startswith((b":", b">>sparse6<<"))
    return from_networkx(nx.from_sparse6_bytes(line) if is_sparse else nx.from_graph6_bytes(line))


def networkx_edge_list(path: PathLike, which: Which) -> Records:
    """Lines such as `0 1 {'weight': 2}`, whose dictionaries NetworkX reads as literals."""
    import networkx as nx

    graph = nx.parse_edgelist(read_text(path).splitlines(), create_using=nx.MultiDiGraph)
    order = sorted(graph, key=int) if all(node.isdecimal() for node in graph) else None
    return replace(from_networkx(graph, order), directed=False)


def gml(path: PathLike, which: Which) -> Records:
    from symtheory.files.graphs import igraph_formats

    return igraph_formats.parse(read_text(path), "gml")


def pajek(path: PathLike, which: Which) -> Records:
    """igraph gives all edges the direction of the last section, so each section is read by itself."""
    from symtheory.files.graphs import igraph_formats

    text = "\n".join(line for line in read_text(path).splitlines() if line.strip())
    if count := re.search(r"(?im)^\s*\*vertices\s+(\d+)", text):
        require_degree(int(count[1]))
    head, *sections = re.split(r"(?im)^(?=\s*\*(?:arcs|edges|matrix))", text)
    parts = [igraph_formats.parse(head + section.rstrip(), "pajek") for section in sections or [""]]
    nodes = (
        parts[0].nodes if parts[0].nodes != range(len(parts[0].nodes)) else range(1, len(parts[0].nodes) + 1)
    )
    weights = [w for part in parts for w in part.attributes.get("weight", [1] * len(part.sources))]
    return Records(
        nodes,
        [source for part in parts for source in part.sources],
        [target for part in parts for target in part.targets],
        {"weight": weights} if any("weight" in part.attributes for part in parts) else {},
        [bool(part.directed) for part in parts for _ in part.sources],
    )


def dimacs(path: PathLike, which: Which) -> Records:
    """`p edge N M` with `e u v [weight]` lines, or `a` lines for arcs. igraph's reader takes only flows."""
    text = read_text(path)
    problem = re.search(r"(?m)^\s*p\s+\S+\s+(\d+)", text)
    if problem is None:
        raise ValueError("it has no line such as 'p edge 25 160'")
    nodes = range(1, require_degree(int(problem[1])) + 1)
    edge_lines = [line if re.match(r"\s*[ea]\s", line) else "" for line in text.split("\n")]
    if not any(edge_lines):
        return Records(nodes, [], [])
    table = parse_table("\n".join(edge_lines), str(path))
    for row, cells in enumerate(table.rows):
        if len(cells) < 3 or not all(end.isdecimal() and int(end) in nodes for end in cells[1:3]):
            table.fail(row, f"an edge must join two of the nodes 1 to {len(nodes)}")
    sources, targets = ([int(end) - 1 for end in table.column(index)] for index in (1, 2))
    weights = {"weight": table.numbers([3])[:, 0]} if table.width > 3 else {}
    return Records(nodes, sources, targets, weights, [kind == "a" for kind in table.column(0)])


def from_networkx(graph: Any, order: list[Any] | None = None) -> Records:
    nodes = order or list(graph)
    place = {node: index for index, node in enumerate(nodes)}
    edges, defaults = list(graph.edges(data=True)), graph.graph.get("edge_default", {})
    titles = dict.fromkeys([*defaults, *(title for *_, data in edges for title in data)])
    labels = ([graph.nodes[node].get(title) for node in nodes] for title in ("name", "label"))
    return Records(
        best_names(*labels, nodes),
        [place[u] for u, _, _ in edges],
        [place[v] for _, v, _ in edges],
        {title: [data.get(title, defaults.get(title, 1)) for *_, data in edges] for title in titles},
        graph.is_directed(),
    )


def _chosen(graphs: list[Any], which: Which) -> Any:
    if not graphs:
        raise ValueError("it holds no graph")
    if which is None and len(graphs) == 1:
        return graphs[0]
    if str(which) not in map(str, range(len(graphs))):
        raise ValueError(
            f"it holds {len(graphs)} graphs; say which one, from 0 to {len(graphs) - 1} (--which)"
        )
    return graphs[int(str(which))]
