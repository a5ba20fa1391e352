"""The searches on data, run together."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from symtheory._core.checks import TooLargeError
from symtheory._core.progress import Progress, progress_line
from symtheory._core.types import Seed
from symtheory.columns.alignment import Layouts
from symtheory.columns.matching import match
from symtheory.columns.names import are_named, is_numbered
from symtheory.graphs.automorphisms.automorphism_group import automorphisms
from symtheory.graphs.coarsening.coarsening import hierarchy
from symtheory.graphs.graph import Graph, as_graph
from symtheory.groups import young
from symtheory.learning.dataset import Dataset
from symtheory.learning.discovery.clusters import Clusterings
from symtheory.learning.discovery.mirrors import mirror_of_moments, mirror_of_weights
from symtheory.learning.discovery.node_data import NodeData
from symtheory.learning.discovery.permutations import best_permutations
from symtheory.learning.relation import decide
from symtheory.learning.trainer import Candidate, completed
from symtheory.reps import Symmetry, as_projection
from symtheory.reps.naming import named_like
from symtheory.search.proposals import MAX_MATCHED_NODES

MAX_COLUMNS = 5000
MAX_MATCHED_COLUMNS = 1500
"""The most columns of X and Y together. Past this, or past `MAX_MATCHED_NODES`, only clusters are searched."""

_FEWEST_ROWS = 4
_RESOLUTIONS = (2, 4, 8, 16, 32)
_STEPS = 4  # clusters, permutations, and the two mirrors


@dataclass(frozen=True)
class Discovery:
    """The search that `SymmetrySelector` runs in each fold. What it finds carries the data's names.

    Each name stands for a method, whatever it finds, so several may hold the same symmetry. A method that
    finds nothing is left out.
    """

    graph: Graph | None = None
    rng: Seed = 0
    fit_intercept: bool | str = True
    progress: bool | Progress = False

    def __call__(self, dataset: Dataset) -> dict[str, Symmetry]:
        _require_few_columns(max(dataset.shape))
        (d, k), (in_channels, out_channels) = dataset.shape, dataset.channels
        if d % in_channels or k not in (out_channels, d // in_channels * out_channels):
            raise ValueError(
                f"X has {d} columns and Y has {k}, which are not the same nodes with in_channels={in_channels} "
                f"and out_channels={out_channels}; give each node's number of columns on both sides."
            )
        (inputs, outputs), graph = self._matched(dataset)
        dataset = completed(dataset)
        X = inputs.apply(dataset.X).reshape(len(dataset.X), -1, in_channels)
        Y = outputs.apply(dataset.Y).reshape(len(dataset.Y), -1, out_channels)
        data, found = NodeData(X, Y, dataset, self.fit_intercept), dict[str, Symmetry]()
        if data.size > 1 and len(X) >= _FEWEST_ROWS:
            with progress_line("searches", self.progress) as report:
                for done, step in enumerate(self._steps(data, graph), start=1):
                    found |= step
                    report(done, _STEPS)
        return {name: named_like(symmetry, inputs, outputs) for name, symmetry in found.items()}

    def _matched(self, data: Dataset) -> tuple[Layouts, Graph | None]:
        """Return the data's layouts, and the graph with its nodes in their order."""
        graph, count = self.graph, len(data.layouts[0].nodes)
        names_nodes = graph is not None and graph.size == count and not is_numbered(graph.nodes)
        inputs, outputs = data.matched(graph.nodes if graph and names_nodes else None)
        if not data.layouts[0].is_matched:
            # The nodes keep the order of X's columns, so that what is found suits X.to_numpy() too.
            order = np.argsort(inputs.grid.min(axis=1))
            if names_nodes:
                inputs = inputs.take(order)
                inputs = replace(inputs, nodes=tuple(inputs.nodes))
            outputs = outputs.take(order) if len(outputs.nodes) == count else outputs
        if graph is not None and are_named(inputs.nodes) and graph.nodes != inputs.nodes:
            graph = graph.on(inputs.nodes)
        if graph is not None and graph.size != count:
            raise ValueError(f"the graph has {graph.size} nodes, but X has columns for {count}.")
        return (inputs, outputs), graph

    def _steps(self, data: NodeData, graph: Graph | None) -> Iterator[dict[str, Symmetry]]:
        rng = np.random.default_rng(self.rng)
        counts = [count for count in _RESOLUTIONS if 2 * count <= data.size]
        levels = [] if graph is None else hierarchy(graph, counts, method="spectral", rng=rng)
        clusterings = Clusterings(data, [level.labels for level in levels])
        clusters = young(clusterings.best())
        found = {"all nodes alike": young([0] * data.size), "found clusters": clusters}
        for count in counts:
            if (labels := clusterings.at(count)) is not None:
                found[f"{count} found clusters"] = young(labels)
        yield {name: data.symmetry(G) for name, G in found.items()}

        if data.size > MAX_MATCHED_NODES or data.size * sum(data.channels) > MAX_MATCHED_COLUMNS:
            return
        weights = data.weights()
        hints = [] if graph is None else [automorphisms(graph), *(level.group for level in levels)]
        # An invariant output tells only a group's orbits, and those are clusters.
        G = None if data.is_invariant else best_permutations(data, weights, clusters, hints, rng)
        yield {} if G is None else {"found permutations": data.symmetry(G)}
        mirror = mirror_of_moments(data, rng)
        yield {} if mirror is None else {"found mirror": mirror.symmetry(data)}
        mirror = mirror_of_weights(data, weights, rng)
        yield {} if mirror is None else {"found mirror of the weights": mirror.symmetry(data)}


def discover(
    X: Any,
    Y: Any,
    graph: Any = None,
    in_channels: int = 1,
    out_channels: int = 1,
    rng: Seed = 0,
    *,
    groups: Any = None,
    rows: str = "auto",
    gap: int | str = "auto",
    fit_intercept: bool | str = True,
    progress: bool | Progress = True,
) -> dict[str, Symmetry]:
    """Symmetries that the map from X to Y may have: clusters at several resolutions, permutations, mirrors.

    They are proposals. Their error on these same rows is too low, since they were fitted to them:
    `SymmetrySelector(discover=True)` repeats the search in each fold, and so ranks them honestly.

    Y has `out_channels` columns for each node, or that many in all for an invariant output. A `graph` is
    only a hint. `groups`, `rows`, `gap` and `fit_intercept` are those of the fit that is to follow. A mirror that also
    negates or swaps channels is a projection on all the columns. The others are groups on the nodes or, for
    an invariant output, their projections.

    >>> rng = np.random.default_rng(0)
    >>> X, cluster = rng.normal(size=(40, 6)), np.array([0, 1, 0, 1, 1, 0])
    >>> theta = np.array([[1, -1], [0.5, 0]])[cluster][:, cluster]
    >>> discover(X, X @ theta + 0.1 * rng.normal(size=(40, 6)))["found clusters"].orbits
    [[0, 2, 5], [1, 3, 4]]
    """
    _require_few_columns(math.prod(getattr(X, "shape", ())[1:]))  # before anything is copied
    data = Dataset.of(X, Y, in_channels, out_channels, groups=groups)
    if len(data.X) < _FEWEST_ROWS or len(data.layouts[0].nodes) < 2:
        raise ValueError(
            f"X has shape {data.X.shape}; a search needs {_FEWEST_ROWS} rows and 2 nodes, or more."
        )
    graph = None if graph is None else as_graph(graph)
    if graph is not None and data.layouts[0].labels is None:
        # What is found gets the graph's names, so their order counts.
        match(data.shape[0], graph.nodes, in_channels)
    data = decide(data, [Candidate.of(None, data)], rows, gap)[0]
    found = Discovery(graph, rng, fit_intercept, progress)(data)
    firsts = {as_projection(symmetry): name for name, symmetry in reversed(found.items())}
    return {name: symmetry for name, symmetry in found.items() if name in firsts.values()}


def _require_few_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise TooLargeError(
            f"the data have {count:,} columns on one side, and the search takes up to {MAX_COLUMNS:,}; "
            "pass the groups of hierarchy(graph) as candidates instead."
        )
