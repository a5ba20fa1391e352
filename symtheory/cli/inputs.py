"""From the options to a graph, candidate groups and a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import symtheory as st
from symtheory._core.checks import require_entries
from symtheory.cli.options import whole_numbers
from symtheory.cli.output import Report


@dataclass(frozen=True)
class GraphOptions:
    path: Path | None
    directed: bool | None
    unweighted: bool
    weight: str | None
    which: str | None
    format: str | None
    tolerance: float | None

    def read(self, report: Report) -> st.Graph | None:
        if self.path is None:
            if any(value not in (None, False) for value in vars(self).values()) or self.directed is False:
                raise ValueError("an option for reading a graph is given, but no graph; add --graph FILE.")
            return None
        weight = False if self.unweighted else self.weight or True
        graph = st.read_graph(self.path, self.directed, weight=weight, which=self.which, format=self.format)
        report.say(f"Read {self.path} ({graph.source}): {graph}.")
        return graph


@dataclass(frozen=True)
class CandidateOptions:
    clusters: Sequence[Path] = field(default=())
    groups: Sequence[str] = field(default=())
    coarsen: bool = False
    levels: str | None = None
    subgroups: str | None = None

    @property
    def specs(self) -> list[str]:
        return [*self.groups, *filter(None, [self.subgroups])]

    def own(self, nodes: Sequence[str], graph: st.Graph | None) -> list[tuple[str, st.Group]]:
        """The groups that were asked for."""
        found = [
            (path.name.removesuffix(".csv"), st.young(st.read_clusters(path, nodes)))
            for path in self.clusters
        ]
        found += [(spec, st.group(spec, len(nodes))) for spec in self.groups]
        if self.coarsen or self.levels:
            if graph is None:
                raise ValueError("--coarsen and --levels find clusters in a graph; add --graph FILE.")
            counts = whole_numbers([self.levels], "--levels") if self.levels else None
            levels = (c for c in st.hierarchy(graph, counts) if 1 < len(c.sizes) < graph.size)
            found += [(f"{len(c.sizes)} clusters", c.cluster_group) for c in levels]
        if self.subgroups:
            lattice = st.SubgroupLattice(st.group(self.subgroups, len(nodes)))
            found += zip(lattice.names, lattice.representatives, strict=True)
        return found

    def candidates(
        self, nodes: Sequence[str], graph: st.Graph | None, tolerance: float | None
    ) -> dict[str, st.Group]:
        """Between the trivial group and S_N: the graph's automorphisms and the groups that were asked for."""
        own = self.own(nodes, graph)
        first, last = [("trivial", st.trivial(len(nodes)))], [(f"S{len(nodes)}", st.symmetric(len(nodes)))]
        if graph is not None:
            return by_strength(
                [*first, ("automorphisms", st.automorphisms(graph, tolerance=tolerance or 0)), *own, *last]
            )
        ends = [(name, G) for name, G in first + last * (not self.subgroups) if all(G != H for _, H in own)]
        return by_strength(ends + own)


def by_strength(named: list[tuple[str, st.Group]]) -> dict[str, st.Group]:
    """The weakest symmetry first. Different groups of one name, such as two files', are numbered."""
    groups: dict[str, st.Group] = {}
    for name, G in sorted(named, key=lambda pair: -st.character_inner_product(pair[1])):
        unique, copy = name, 1
        while unique in groups and groups[unique] != G:
            unique = f"{name} ({(copy := copy + 1)})"
        groups[unique] = G
    return groups


def numbered(count: int) -> list[str]:
    return list(map(str, range(count)))


def problem(
    reading: GraphOptions,
    wanted: CandidateOptions,
    theta_file: Path | None,
    sigmas: tuple[float, float],
    report: Report,
) -> tuple[st.LinearModel, dict[str, st.Projection], list[int]]:
    """The model, the symmetries, and sample sizes that suit them."""
    graph, theta = reading.read(report), None
    nodes: Sequence[str] | None = graph and graph.nodes  # type: ignore[assignment]
    if theta_file is not None:
        theta = st.LinearModel(st.read_theta(theta_file, nodes)).theta
        nodes = nodes or numbered(theta.shape[0])
        if theta.shape not in [(len(nodes), len(nodes)), (len(nodes), 1)]:
            size = len(nodes)
            raise ValueError(
                f"{theta_file} has shape {theta.shape}, but there are {size} nodes; "
                f"give ({size}, {size}) or ({size}, 1)."
            )
        report.say(
            f"Θ is read from {theta_file}" + (": one invariant output." if theta.shape[1] == 1 else ".")
        )
    elif graph is not None:
        theta = graph.diffusion()
        report.say("Θ is the graph's diffusion operator (I + D⁻¹A) / 2; --theta gives another.")
    elif wanted.specs:
        nodes = numbered(max(st.group(spec).degree for spec in wanted.specs))

    if nodes is None:
        report.say(
            "The built-in skeleton of 16 joints, with a Θ that breaks each of its symmetries a little."
        )
        groups = by_strength(
            [*st.skeleton.chain().items(), *wanted.own(st.skeleton.JOINTS, st.skeleton.graph())]
        )
        theta, sizes = st.skeleton.model().theta, list(st.skeleton.SAMPLE_SIZES)
    else:
        groups = wanted.candidates(nodes, graph, reading.tolerance)
        sizes = [len(nodes) + max(10, len(nodes) // 4), 2 * len(nodes) + 20, 4 * len(nodes) + 60]
    if theta is None:
        theta = _nearly_equivariant(st.group(wanted.specs[-1], len(nodes or ())))
        report.say(
            f"Θ is a fixed random map, nearly equivariant under {wanted.specs[-1]}; --theta gives another."
        )
    is_invariant = theta.shape[1] == 1
    symmetries = {
        name: st.Projection(G, st.Representation.trivial(G) if is_invariant else None)
        for name, G in groups.items()
    }
    return st.LinearModel(theta, *sigmas), symmetries, sizes


def _nearly_equivariant(group: st.Group) -> np.ndarray:
    Q = st.Projection(group)
    require_entries(4 * group.degree**2, "a default Θ", "give a sparse one with --theta")
    random = np.random.default_rng(0).standard_normal(Q.shape) / group.degree**0.5
    return np.asarray(Q(random) + 0.1 * Q.complement(random))
