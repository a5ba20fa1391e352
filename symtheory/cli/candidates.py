"""From the options to nodes, a graph and the symmetries to compare."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import symtheory as st
from symtheory.cli.options import Candidates, GraphReading, whole_numbers
from symtheory.cli.output import Report
from symtheory.columns.names import Unordered, some
from symtheory.files.node_files import matched_clusters, read_nodes
from symtheory.files.results import load_symmetry
from symtheory.groups import CompactGroup
from symtheory.reps import Symmetry, as_projection

Named = tuple[str, Symmetry]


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
    """Either may be missing: a list of nodes needs no graph."""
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


@dataclass(frozen=True)
class Domain:
    """What the symmetries act on: nodes with so many input channels each, and perhaps a graph on them."""

    nodes: Sequence[str]
    graph: st.Graph | None = None
    tolerance: float | None = None
    channels: int = 1
    columns: Sequence[str] | None = None
    """The labels of the inputs, node by node."""

    def group(self, spec: str) -> CompactGroup:
        """It acts on the nodes or, like "S16 outer O(3)", on all their channels."""
        G = st.group(spec)
        if G.degree != len(self.nodes) * self.channels:
            G = st.group(spec, len(self.nodes))
        if isinstance(self.nodes, Unordered) and _depends_on_order(G):
            raise ValueError(
                f"the group {spec!r} counts the nodes, and the graph's file does not fix their order "
                f"({some(self.nodes)}); list them in order with --nodes FILE."
            )
        return G

    def ambient_group(self, spec: str) -> st.Group:
        G = self.group(spec)
        if not isinstance(G, st.Group) or G.degree != len(self.nodes):
            raise ValueError(
                f"--subgroups needs a finite group of the nodes' permutations, and {spec} is none; "
                "name the subgroups that you want with --group."
            )
        return G

    def asked_for(self, wanted: Candidates, report: Report) -> Iterator[Named]:
        for path in wanted.clusters or ():
            yield path.name.removesuffix(".csv"), st.young(read_clusters(path, self.nodes, report))
        for path in wanted.symmetry_files or ():
            yield path.name.removesuffix(".json"), load_symmetry(path, self.nodes, self.columns)
        for spec in wanted.groups or ():
            yield spec, self.group(spec)
        if wanted.coarsen or wanted.levels:
            if self.graph is None:
                raise ValueError("--coarsen and --levels find clusters in a graph; add --graph FILE.")
            counts = whole_numbers([wanted.levels], "--levels") if wanted.levels else None
            for level in st.hierarchy(self.graph, counts):
                if 1 < len(level.sizes) < len(self.nodes):
                    yield f"{len(level.sizes)} clusters", level.cluster_group

    def with_defaults(self, asked: Iterable[Named], *, has_subgroups: bool = False) -> dict[str, Symmetry]:
        """Add the trivial group, a graph's automorphisms, and S_N where the nodes may be interchangeable."""
        asked, size = list(asked), len(self.nodes)
        weakest, strongest = ("trivial", st.trivial(size)), (f"S{size}", st.symmetric(size))
        if self.graph is not None:
            automorphisms = "automorphisms", st.automorphisms(self.graph, tolerance=self.tolerance)
            return by_strength([weakest, automorphisms, *asked, strongest])
        # The coordinates that a rotation turns are no nodes to permute.
        turns_nodes = any(
            isinstance(G, CompactGroup) and not isinstance(G, st.Group) and G.degree == size for _, G in asked
        )
        ends = [weakest] if has_subgroups or turns_nodes else [weakest, strongest]
        return by_strength([*(end for end in ends if all(end[1] != G for _, G in asked)), *asked])


def _depends_on_order(G: CompactGroup) -> bool:
    """Whether it becomes another group when the nodes are renumbered."""
    factors = st.Representation(G).factors
    on_nodes = factors[0].group if factors else G
    return all(on_nodes != family(on_nodes.degree) for family in (st.symmetric, st.trivial, st.alternating))


def by_strength(named: Iterable[Named]) -> dict[str, Symmetry]:
    """The weakest symmetry first. Different symmetries of one name, such as two files', are numbered."""
    symmetries: dict[str, Symmetry] = {}
    for name, symmetry in sorted(named, key=lambda pair: -_share_kept(pair[1])):
        unique, copy = name, 1
        while unique in symmetries and symmetries[unique] != symmetry:
            copy += 1
            unique = f"{name} ({copy})"
        symmetries[unique] = symmetry
    return symmetries


def _share_kept(symmetry: Symmetry) -> float:
    """Of all weights: it is the same with and without channels."""
    Q = as_projection(symmetry)
    return Q.rank / (Q.shape[0] * Q.shape[1])


def generators_by_name(G: st.Group, nodes: Sequence[str]) -> str:
    """In cycles, such as (north south), (east west)."""
    separator = ", " if any(" " in name for name in nodes) else " "
    generators = (
        "".join(f"({separator.join(nodes[node] for node in cycle)})" for cycle in move.cycles())
        for move in G.action.moves
    )
    return ", ".join(generators) or "()"
