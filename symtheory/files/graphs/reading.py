"""Read a graph from any of the supported files."""

from __future__ import annotations

import re
from dataclasses import replace

from symtheory._core.checks import one_of
from symtheory.files.graphs import formats
from symtheory.files.graphs.edge_lists import adjacency_graph, edge_records, is_adjacency
from symtheory.files.graphs.records import Records, weight_name
from symtheory.files.io import PathLike, read_text, suffix_of
from symtheory.files.matrices import ARRAY_SUFFIXES, read_array
from symtheory.files.tables import parse_table
from symtheory.graphs.graph import Graph, from_matrix

_READERS = {
    "graphml": formats.graphml,
    "gml": formats.gml,
    "gexf": formats.gexf,
    "pajek": formats.pajek,
    "graph6": formats.graph6,
    "dimacs": formats.dimacs,
    "networkx": formats.networkx_edge_list,
}
_BY_SUFFIX = {
    ".graphml": "graphml", ".gml": "gml", ".gexf": "gexf", ".net": "pajek", ".paj": "pajek", ".g6": "graph6",
    ".graph6": "graph6", ".s6": "graph6", ".col": "dimacs", ".clq": "dimacs", ".gr": "dimacs", ".dimacs": "dimacs",
}  # fmt: skip
_UNREAD = {
    **dict.fromkeys([".pkl", ".pickle", ".p", ".gpickle", ".pt"], "loading a pickle can run any code"),
    **dict.fromkeys([".xlsx", ".xls", ".ods", ".json", ".dot", ".mat"], "this format is not supported"),
}


def read_graph(
    path: PathLike,
    directed: bool | None = None,
    *,
    weight: str | bool = True,
    which: int | str | None = None,
    format: str | None = None,
) -> Graph:
    """Read an edge list, an adjacency table, or a .npy, .npz, .mtx, GraphML, GML, GEXF, Pajek, graph6 or
    DIMACS file. docs/files.md has the rules.

    The graph is directed if the file says so, or is a matrix that is not symmetric; `directed` overrides
    that. `weight` names the column or attribute with the weights, or is False to ignore weights and
    parallel edges. `which` picks one graph of several. `format` is needed only where the file's ending
    and shape do not tell.
    """
    found, kind = _read(path, weight, which, format)
    if isinstance(found, Records):
        try:
            graph = found.graph(directed, weight)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        if name := weight_name(list(found.attributes), weight):
            kind += f", weights from {name!r}"
    else:
        weight_name([], weight)
        graph = (
            found.undirected()
            if directed is False
            else replace(found, directed=found.directed or bool(directed))
        )
    return replace(graph if weight is not False else graph.unweighted(), source=kind)


def _read(
    path: PathLike, weight: str | bool, which: int | str | None, kind: str | None
) -> tuple[Records | Graph, str]:
    suffix = suffix_of(path)
    kind = (
        _BY_SUFFIX.get(suffix) if kind is None else one_of(kind, "format", ["edges", "adjacency", *_READERS])
    )
    if suffix in _UNREAD and kind is None:
        raise ValueError(f"cannot read {path}: {_UNREAD[suffix]}; save the graph as CSV, .npz or GraphML.")
    if suffix in ARRAY_SUFFIXES and kind is None:
        return from_matrix(read_array(path, which)), "matrix"
    if kind not in _READERS:
        text = read_text(path)
        if kind is None and re.search(r"(?m)^\S+ \S+ \{.*\}$", text[:10_000]):
            return _read(path, weight, which, "networkx")
        table = parse_table(text, str(path))
        if kind == "adjacency" or (kind is None and is_adjacency(table)):
            return adjacency_graph(table), "adjacency table"
        return edge_records(table, weight), "edge list"
    try:
        return _READERS[kind](path, which), kind
    except Exception as error:  # the libraries' parsers fail in many ways on a damaged file
        if str(path) in str(error):
            raise
        raise ValueError(f"cannot read {path} as {kind}: {str(error).rstrip('.')}.") from None
