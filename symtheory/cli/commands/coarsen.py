"""The command coarsen."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import symtheory as st
from symtheory.cli.folder import Folder
from symtheory.cli.options import ClusterFiles, GraphReading, Levels, Output, SeedOption, whole_numbers
from symtheory.cli.output import Report, blank_axes, digits, rounded

_NAMED_NODES = 80  # up to this size the clusters are listed by name


def coarsen(
    *,
    file: Annotated[Path, Argument(metavar="FILE", help="A graph file.")],
    levels: Levels = None,
    clusters: ClusterFiles = None,
    method: Annotated[str, Option(metavar="NAME", help="refined or spectral.")] = "refined",
    seed: SeedOption = 0,
    reading: GraphReading,
    output: Output,
    folder: Folder,
) -> None:
    """Find nested clusterings of a graph, and their groups."""
    from symtheory.cli.reading import read_clusters, read_graph
    from symtheory.files.node_files import write_clusters

    report = Report(output.as_json)
    graph = read_graph(file, reading, report)
    given = [
        (path.stem, st.coarsen(graph, read_clusters(path, graph.nodes, report), tolerance=reading.tolerance))
        for path in clusters or ()
    ]
    found = []
    if levels or not given:
        counts = whole_numbers([levels], "--levels") if levels else None
        chain = st.hierarchy(graph, counts, method=method, tolerance=reading.tolerance, rng=seed)
        found = [(f"coarse_{len(level.sizes)}", level) for level in chain]
    named = given + found
    proper = [(name, c) for name, c in named if 1 < len(c.sizes) < graph.size]
    header = ["level", "clusters", "sizes", "coarsening error"]
    header += ["order", "dimension", "with swaps: order", "dimension"]
    report.table(header, [[name, *_cells(c)] for name, c in named], text=("level", "sizes"))
    if graph.size <= _NAMED_NODES:
        for name, c in proper:
            report.text(f"{name}: " + " | ".join(", ".join(cluster) for cluster in c.clusters))
    for name, c in found:
        write_clusters(folder.file(f"{name}.csv"), graph.nodes, c.labels)
    for name, c in proper or named:
        folder.figure(name, partial(_figure, c))
    report.finish({"nodes": graph.size, "levels": [_described(name, c) for name, c in named]}, folder.save())


def _figure(c: st.Coarsening) -> Any:
    return st.plots.plot_coarsening(c, ax=blank_axes(11, 3.4, 3))[0]


def _cells(c: st.Coarsening) -> list[str]:
    sizes = ", ".join(map(str, c.sizes)) if len(c.sizes) <= 4 else f"{c.sizes.min()} to {c.sizes.max()}"
    cells = [f"{len(c.sizes):,}", sizes, str(c.error)]
    for G in (c.cluster_group, c.group):
        cells += [rounded(G.order), f"{st.character_inner_product(G):,}"]
    return cells


def _described(name: str, c: st.Coarsening) -> dict[str, Any]:
    def size(G: st.Group) -> dict[str, Any]:
        return {"order": digits(G.order), "dimension": st.character_inner_product(G)}

    error = {"lower": c.error.lower, "upper": c.error.upper}
    return {
        "name": name,
        "clusters": c.clusters,
        "error": error,
        **size(c.group),
        "cluster_group": size(c.cluster_group),
    }
