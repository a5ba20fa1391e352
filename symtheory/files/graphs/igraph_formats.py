"""The formats that igraph reads."""

from __future__ import annotations

import tempfile
import warnings
from itertools import chain
from pathlib import Path
from typing import Any

import igraph
import numpy as np

from symtheory.files.graphs.records import Records, best_names


def records_of(graph: Any) -> Records:
    def names(attribute: str) -> list[object] | None:
        if attribute not in graph.vs.attributes():
            return None
        return [int(x) if isinstance(x, float) and x.is_integer() else x for x in graph.vs[attribute]]

    def values(attribute: str) -> list[object]:
        """An edge without the attribute, for which igraph has None, counts 1."""
        return [1 if x is None else x for x in graph.es[attribute]]

    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.intp).reshape(-1, 2)
    nodes = best_names(names("name"), names("label"), names("id"), range(graph.vcount()))
    attributes = {name: values(name) for name in graph.es.attributes()}
    return Records(nodes, ends[:, 0], ends[:, 1], attributes, graph.is_directed())


def parse(text: str, file_format: str) -> Records:
    """Read "gml" or "pajek". igraph reads only real files, and marks a missing number as NaN."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about drawing attributes that it skips
        path = Path(folder, "graph")
        path.write_text(text + "\n", encoding="utf-8")
        try:
            graph = igraph.Graph.Read(str(path), format=file_format)
        except igraph.InternalError as error:
            raise ValueError(str(error).split(": ", 1)[-1].split(" -- ")[0]) from None
    for name in graph.es.attributes():
        graph.es[name] = [None if x != x else x for x in graph.es[name]]
    return records_of(graph)
