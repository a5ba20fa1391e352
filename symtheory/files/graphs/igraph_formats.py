"""GML and Pajek, which igraph reads once one graph is cut out of the file."""

import html
import re
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

from symtheory._core.checks import require_degree
from symtheory.files.graphs.records import Records, Request, identified, require_count, unused_attributes
from symtheory.files.io import read_text

_GML_TOKEN = re.compile(r'"[^"]*"|^\s*#.*|\bgraph\s*\[|\[|\]', re.MULTILINE)
# igraph decodes the entities for quotes and ampersands, and leaves the others.
_ENTITY = re.compile(r"&#?\w+;")


def gml(request: Request) -> Records:
    text = _ENTITY.sub(_decoded, read_text(request.path))
    starts, depth = [], 0
    for token in _GML_TOKEN.finditer(text):
        if token[0].startswith("graph"):
            if depth:
                raise ValueError("it has nested graphs, which are not read; save the graph without them")
            starts.append(token.start())
        if token[0].startswith(("graph", "[")):
            depth += 1
        elif token[0] == "]":
            depth -= 1
    graphs = [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]
    return _parsed(request.chosen(graphs), "gml", request, first_id=0)


def _decoded(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]).replace("&", "&amp;").replace('"', "&quot;")


def pajek(request: Request) -> Records:
    """Read a Pajek file. Each network of a project is a graph, and so is each relation of a network."""
    text = "\n".join(line for line in read_text(request.path).splitlines() if line.strip())
    graphs: list[tuple[str, list[str]]] = []
    relations: dict[str, list[str]] = {}
    vertices, is_network, unused = "", True, []
    for section in re.split(r"(?m)^[ \t]*(?=\*)", text)[1:]:
        kind = re.split(r"[^*a-z]", section.lower(), maxsplit=1)[0]
        if kind in ("*network", "*partition", "*vector", "*permutation", "*cluster", "*hierarchy"):
            is_network = kind == "*network"
            if not is_network:
                title = section.partition("\n")[0][len(kind) :].strip()
                unused.append(f"{kind[1:]} {title!r}" if title else kind[1:])
        elif is_network and kind == "*vertices":
            vertices, relations = section, {}
            graphs.append((vertices, []))
        elif is_network and vertices:
            label = re.match(r"\S+?[ \t]*(:[ \t]*\d+).*", section)
            relation = label[1].replace(" ", "") if label else ""
            if relation not in relations:
                if relations:
                    graphs.append((vertices, []))
                relations[relation] = graphs[-1][1]
            relations[relation].append(kind + section[label.end() :] if label else section)
    records = _pajek_network(*request.chosen(graphs, "networks or relations"), request)
    return replace(records, unused=[*records.unused, *unused])


def _pajek_network(vertices: str, sections: list[str], request: Request) -> Records:
    if count := re.match(r"\S+\s+(\d+)", vertices):
        require_degree(int(count[1]))
    # igraph gives all edges the direction of the last section, so each section is read by itself.
    parts = []
    for section in sections or [""]:
        if re.search(r"(?m)^\s*\d+\s*:", section):
            raise ValueError(
                "its edges name their relations, which is not read; give each relation a section"
            )
        part = _parsed(f"{vertices.rstrip()}\n{section}".rstrip(), "pajek", request, first_id=1)
        if declared := re.match(r"\S+[ \t]+(\d+)", section):
            require_count(declared[1], "edges", len(part.sources))
        parts.append(part)
    weights = [w for part in parts for w in part.attributes.get("weight", [None] * len(part.sources))]
    return replace(
        parts[0],
        sources=[source for part in parts for source in part.sources],
        targets=[target for part in parts for target in part.targets],
        attributes={"weight": weights} if any("weight" in part.attributes for part in parts) else {},
        directed=[bool(part.directed) for part in parts for _ in part.sources],
    )


def _parsed(text: str, file_format: str, request: Request, first_id: int) -> Records:
    import igraph

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about drawing attributes that it skips
        path = Path(folder, "graph")  # igraph reads only real files
        path.write_text(text + "\n", encoding="utf-8")
        try:
            graph = igraph.Graph.Read(str(path), format=file_format)
        except igraph.InternalError as error:
            raise ValueError(str(error).split(": ", 1)[-1].split(" -- ")[0]) from None
    # igraph marks a missing number as NaN.
    nodes, edges = (
        {title: [None if x != x else x for x in each[title]] for title in each.attributes()}
        for each in (graph.vs, graph.es)
    )
    if any(nodes.get("isGroup", ())):
        raise ValueError("it has nested nodes, which are not read; save the graph without them")
    if len(set(nodes.get("weight", ()))) > 1:
        request.refuse_node_weights()
    counted = range(first_id, first_id + graph.vcount())
    ids = nodes.get("id", counted) if file_format == "gml" else counted
    labels = [nodes[title] for title in ("name", "label", "id") if title in nodes]
    names, ends = identified(ids, *labels), graph.get_edgelist()
    sources, targets = [u for u, _ in ends], [v for _, v in ends]
    return Records(names, sources, targets, edges, graph.is_directed(), unused=unused_attributes(nodes))
