"""Read a graph from any of the supported files."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from symtheory._core.checks import TooLargeError, one_of
from symtheory.files.delimited import read_table
from symtheory.files.graphs import igraph_formats, line_formats, xml_formats
from symtheory.files.graphs.adjacency import adjacency_graph, array_graph, is_adjacency
from symtheory.files.graphs.edge_lists import edge_records
from symtheory.files.graphs.records import Records, Request, by_number, is_distance, weight_name
from symtheory.files.io import PathLike, read_text, suffix_of
from symtheory.files.matrix_files import ARRAY_SUFFIXES
from symtheory.files.node_files import read_nodes
from symtheory.graphs.graph import Graph


@dataclass(frozen=True)
class Format:
    """A reader, the endings of its files, and a pattern that gives it away in a file of another ending."""

    read: Callable[[Request], Records | Graph]
    suffixes: tuple[str, ...] = ()
    signature: str | None = None


FORMATS = {
    "matrix": Format(array_graph, ARRAY_SUFFIXES, r"^%%MatrixMarket"),
    "graphml": Format(xml_formats.graphml, (".graphml",), r"<graphml\b"),
    "gexf": Format(xml_formats.gexf, (".gexf",), r"<gexf\b"),
    "gml": Format(igraph_formats.gml, (".gml",), r"^graph\s*\["),
    "pajek": Format(igraph_formats.pajek, (".net", ".paj"), r"^\*[Vv]ertices\s+\d"),
    "graph6": Format(line_formats.graph6, (".g6", ".graph6", ".s6"), r"^>>(graph|sparse)6<<"),
    "dimacs": Format(line_formats.dimacs, (".col", ".clq", ".gr", ".dimacs"), r"^p (edge|col|sp|tw) \d+ \d+"),
    "networkx": Format(line_formats.networkx_edge_list, (), r"^\S+ \S+ \{.*\}$"),
}
_TABLES = ("edges", "adjacency")
_UNREAD = {
    **dict.fromkeys([".pkl", ".pickle", ".p", ".gpickle", ".pt"], "loading a pickle can run any code"),
    **dict.fromkeys(
        ".xlsx .xls .ods .json .dot .gv .mat .adjlist .graph .metis .gdf .dl .lgl .tgf .sif".split(),  # noqa: SIM905
        "this format is not supported",
    ),
}
_SIGNATURE_LENGTH = 10_000
# The triangle inequality is tried through this many nodes, with slack for distances printed to two digits.
_PIVOTS, _SLACK = 16, 0.02


def read_graph(
    path: PathLike,
    directed: bool | None = None,
    *,
    nodes: Iterable[object] | PathLike | None = None,
    weight: str | bool = True,
    distances: bool | None = None,
    which: int | str | None = None,
    format: str | None = None,
) -> Graph:
    """Read an edge list, an adjacency table, or a .npy, .npz, .mtx, GraphML, GML, GEXF, Pajek, graph6 or
    DIMACS file. docs/files.md has the rules.

    The graph is directed if the file says so, or is a matrix that is not symmetric; `directed` overrides
    that. `nodes`, a list or a file of one, gives the nodes in the order of the data's columns, those without
    edges included. `weight` names the column or attribute with the weights, or is False to ignore weights and
    parallel edges. They are `distances` if their title is distance, cost, length or the like. `which` picks
    one graph of several. `format` is needed only where the file's ending and shape do not tell.
    """
    if format is not None:
        one_of(format, "format", [*_TABLES, *FORMATS])
    listed = read_nodes(nodes) if isinstance(nodes, str | os.PathLike) else nodes
    request = Request(path, weight, which)
    kind = format or _recognised(path)
    try:
        found = FORMATS[kind].read(request) if kind in FORMATS else _read_table(request, kind)
        if kind not in FORMATS:
            kind = "edge list" if isinstance(found, Records) else "adjacency table"
        graph = _interpreted(found, kind, directed, weight, distances)
        if listed is not None:
            graph = graph.on(listed)
        elif isinstance(found, Records):
            found.require_sure_nodes()
    except Exception as error:  # the libraries' parsers fail in many ways on a damaged file
        if isinstance(error, TooLargeError) or str(error).startswith((str(path), f"cannot read {path}")):
            raise
        reason = f"an element lacks its {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        stop = "" if reason.endswith("?") else "."
        as_kind = f" as {kind}" if kind in FORMATS else ""
        raise ValueError(f"cannot read {path}{as_kind}: {reason}{stop}") from None
    return graph


def _recognised(path: PathLike) -> str:
    suffix = suffix_of(path)
    if suffix in _UNREAD:
        raise ValueError(
            f"cannot read {path}: {_UNREAD[suffix]}; save the graph as CSV, .npz or GraphML, "
            "or say the format if it is one of ours."
        )
    for name, each in FORMATS.items():
        if suffix in each.suffixes:
            return name
    start = read_text(path)[:_SIGNATURE_LENGTH]
    for name, each in FORMATS.items():
        if each.signature and re.search(each.signature, start, re.MULTILINE):
            return name
    return "table"


def _read_table(request: Request, kind: str) -> Records | Graph:
    table = request.chosen([read_table(request.path)])
    if kind == "adjacency" or (kind == "table" and is_adjacency(table)):
        return adjacency_graph(table)
    return edge_records(table, request.weight)


def _interpreted(
    found: Records | Graph, kind: str, directed: bool | None, weight: str | bool, distances: bool | None
) -> Graph:
    name = weight_name(found.attributes if isinstance(found, Records) else {}, weight)
    if distances is None and name is not None and is_distance(name):
        distances = True
    if isinstance(found, Records):
        graph = by_number(found.graph(directed, name, merges=weight is False, distances=bool(distances)))
    elif directed is False:
        graph = found.undirected()
    else:
        graph = replace(found, directed=found.directed or bool(directed))
    source = f"{kind}, weights from {name!r}" if name else kind
    if isinstance(found, Records) and found.unused:
        source += f"; not using the nodes' {', '.join(found.unused)}"
    if weight is False:
        return replace(graph.unweighted(), source=source)
    if distances is None and not _looks_like_distances(graph):
        distances = False
    return replace(graph, source=source, distances=distances)


def _looks_like_distances(graph: Graph) -> bool:
    """Whether all pairs of four or more nodes are joined, by weights that obey the triangle inequality."""
    size = graph.size
    if size < 4 or graph.adjacency.nnz < size * (size - 1) or not graph.weighted:
        return False
    lengths = graph.adjacency.toarray()
    between = lengths[~np.eye(size, dtype=bool)]
    if lengths.diagonal().any() or between.max() == between.min():
        return False
    slack = _SLACK * between.max()
    pivots = range(0, size, max(1, size // _PIVOTS))
    return all((lengths <= lengths[:, [k]] + lengths[[k]] + slack).all() for k in pivots)
