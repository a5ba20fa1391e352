"""Reading the files that the options name: the graph, its nodes, clusters and symmetries."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import symtheory as st
from symtheory.cli.options import Candidates, GraphReading, whole_numbers
from symtheory.cli.output import Report
from symtheory.files.node_files import matched_clusters, read_nodes
from symtheory.files.results import load_symmetry
from symtheory.groups.permutations.permutation_group import action_of
from symtheory.studies.candidates import Domain, Named


def read_graph(path: Path, reading: GraphReading, report: Report) -> st.Graph:
    graph = st.read_graph(
        path,
        reading.directed,
        nodes=reading.nodes,
        weight=False if reading.unweighted else reading.weight or True,
        distances=reading.distances,
        which=reading.which,
        format=reading.format,
    )
    report.say(f"Read {path} ({graph.source}): {graph}.")
    return graph


def graph_and_nodes(
    path: Path | None, reading: GraphReading, report: Report
) -> tuple[st.Graph | None, Sequence[str] | None]:
    """Return the graph and the nodes. Either may be None, and a list of nodes needs no graph."""
    if path is not None:
        graph = read_graph(path, reading, report)
        return graph, graph.nodes
    if replace(reading, nodes=None) != GraphReading():
        raise ValueError("an option for reading a graph is given, but no graph; add --graph FILE.")
    return None, None if reading.nodes is None else read_nodes(reading.nodes)


def read_clusters(path: Path, nodes: Sequence[str], report: Report) -> list[str]:
    labels, matched = matched_clusters(path, nodes)
    report.say(f"{path}: {len(set(labels)):,} clusters, {matched}.")
    return labels


def asked_for(domain: Domain, wanted: Candidates, report: Report) -> Iterator[Named]:
    for path in wanted.clusters or ():
        yield path.name.removesuffix(".csv"), st.young(read_clusters(path, domain.nodes, report))
    for path in wanted.symmetry_files or ():
        yield path.name.removesuffix(".json"), load_symmetry(path, domain.nodes)
    for spec in wanted.groups or ():
        yield spec, domain.group(spec)
    if wanted.coarsen or wanted.levels:
        yield from domain.clusterings(whole_numbers([wanted.levels], "--levels") if wanted.levels else None)


def generators_by_name(G: st.Group, nodes: Sequence[str]) -> str:
    """Write the generators as cycles of names, such as (north south), (east west)."""
    separator = ", " if any(" " in name for name in nodes) else " "
    generators = (
        "".join(f"({separator.join(nodes[node] for node in cycle)})" for cycle in move.cycles())
        for move in action_of(G).moves
    )
    return ", ".join(generators) or "()"
