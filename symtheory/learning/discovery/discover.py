"""The searches on data, run together."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from symtheory._core.checks import TooLargeError, real_array, whole_number
from symtheory._core.progress import Progress, progress_line
from symtheory._core.types import Floats, Seed
from symtheory.columns.matching import columns_of, match_pair
from symtheory.graphs.automorphisms.automorphism_group import automorphisms
from symtheory.graphs.coarsening.coarsening import hierarchy
from symtheory.graphs.graph import Graph, as_graph, from_matrix
from symtheory.groups import Group, young
from symtheory.groups.permutations.families import with_names
from symtheory.learning.discovery.clusters import Clusterings
from symtheory.learning.discovery.mirrors import mirror_of_moments, mirror_of_weights
from symtheory.learning.discovery.node_data import NodeData
from symtheory.learning.discovery.permutations import best_permutations
from symtheory.reps import Symmetry, as_projection
from symtheory.search.proposals import MAX_MATCHED_NODES

MAX_COLUMNS = 5000
MAX_MATCHED_COLUMNS = 1500
"""Of X and Y together. Past this, or past `MAX_MATCHED_NODES`, only clusters are searched."""

_FEWEST_ROWS = 4
_RESOLUTIONS = (2, 4, 8, 16, 32)
_STEPS = 4  # clusters, permutations, and the two mirrors


@dataclass(frozen=True)
class Discovery:
    """The search that `SymmetrySelector` runs in each fold. It takes arrays whose columns go node by node.

    Each name stands for a method, whatever it finds, so several may hold the same symmetry. A method that
    finds nothing is left out. The nodes of `graph`, and the names `nodes`, go in the columns' order.
    """

    graph: Any = None
    rng: Seed = 0
    fit_intercept: bool | str = True
    nodes: tuple[str, ...] | None = None
    progress: bool | Progress = False
    gap: int | str = "auto"

    def __call__(
        self, X: Floats, Y: Floats, *, groups: Any = None, in_channels: int = 1, out_channels: int = 1
    ) -> dict[str, Symmetry]:
        data = NodeData(*_by_node(X, Y, in_channels, out_channels), groups, self.fit_intercept, self.gap)
        graph = None if self.graph is None else as_graph(self.graph)
        if graph is not None and graph.size != data.size:
            raise ValueError(f"the graph has {graph.size} nodes, but X has columns for {data.size}.")
        found: dict[str, Symmetry] = {}
        if data.size > 1 and len(X) >= _FEWEST_ROWS:
            with progress_line("searches", self.progress) as report:
                for done, step in enumerate(self._steps(data, graph), start=1):
                    found |= step
                    report(done, _STEPS)
        return found

    def _steps(self, data: NodeData, graph: Graph | None) -> Iterator[dict[str, Symmetry]]:
        def named(G: Group) -> Symmetry:
            return data.symmetry(with_names(G, self.nodes))

        rng = np.random.default_rng(self.rng)
        counts = [count for count in _RESOLUTIONS if 2 * count <= data.size]
        levels = [] if graph is None else hierarchy(graph, counts, method="spectral", rng=rng)
        clusterings = Clusterings(data, [level.labels for level in levels])
        clusters = young(clusterings.best())
        found = {"all nodes alike": young([0] * data.size), "found clusters": clusters}
        for count in counts:
            if (labels := clusterings.at(count)) is not None:
                found[f"{count} found clusters"] = young(labels)
        yield {name: named(G) for name, G in found.items()}

        if data.size > MAX_MATCHED_NODES or data.size * sum(data.channels) > MAX_MATCHED_COLUMNS:
            return
        weights = data.weights()
        hints = [] if graph is None else [automorphisms(graph), *(level.group for level in levels)]
        # An invariant output tells only a group's orbits, and those are clusters.
        G = None if data.is_invariant else best_permutations(data, weights, clusters, hints, rng)
        yield {} if G is None else {"found permutations": named(G)}
        mirror = mirror_of_moments(data, rng)
        yield {} if mirror is None else {"found mirror": mirror.symmetry(data, self.nodes)}
        mirror = mirror_of_weights(data, weights, rng)
        yield {} if mirror is None else {"found mirror of the weights": mirror.symmetry(data, self.nodes)}


def discover(
    X: Any,
    Y: Any,
    graph: Any = None,
    in_channels: int = 1,
    out_channels: int = 1,
    rng: Seed = 0,
    *,
    groups: Any = None,
    gap: int | str = "auto",
    fit_intercept: bool | str = True,
    progress: bool | Progress = True,
) -> dict[str, Symmetry]:
    """Symmetries that the map from X to Y may have: clusters at several resolutions, permutations, mirrors.

    They are proposals. Their error on these same rows is too low, since they were fitted to them:
    `SymmetrySelector(discover=True)` repeats the search in each fold, and so ranks them honestly.

    Y has `out_channels` columns for each node, or that many in all for an invariant output. A `graph` is
    only a hint. `groups`, `gap` and `fit_intercept` are those of the fit that is to follow. A mirror that also
    negates or swaps channels is a projection on all the columns. The others are groups on the nodes or, for
    an invariant output, their projections.

    >>> rng = np.random.default_rng(0)
    >>> X, cluster = rng.normal(size=(40, 6)), np.array([0, 1, 0, 1, 1, 0])
    >>> theta = np.array([[1, -1], [0.5, 0]])[cluster][:, cluster]
    >>> discover(X, X @ theta + 0.1 * rng.normal(size=(40, 6)))["found clusters"].orbits
    [[0, 2, 5], [1, 3, 4]]
    """
    channels = whole_number(in_channels, "in_channels"), whole_number(out_channels, "out_channels")
    _require_few_columns(math.prod(getattr(X, "shape", ())[1:]))  # before anything is copied
    inputs, outputs = real_array(X, "X"), real_array(Y, "Y")
    if inputs.ndim != 2 or outputs.ndim not in (1, 2) or len(inputs) != len(outputs):
        raise ValueError(
            f"X has shape {inputs.shape} and Y {outputs.shape}; pass two tables with a row for each sample, "
            "and a node's channels side by side."
        )
    if len(inputs) < _FEWEST_ROWS or inputs.shape[1] < 2 * channels[0]:
        raise ValueError(
            f"X has shape {inputs.shape}; a search needs {_FEWEST_ROWS} rows and 2 nodes, or more."
        )
    outputs = outputs.reshape(len(outputs), -1)
    graph = None if graph is None else as_graph(graph)
    is_invariant = _by_node(inputs, outputs, *channels)[1].shape[1] == 1
    on_x, on_y = match_pair(
        columns_of(X), 1 if is_invariant else columns_of(Y), graph and graph.nodes, channels, ("X", "Y")
    )
    # The nodes keep the order of X's columns, whatever the graph's, so that the result suits X.to_numpy() too.
    order = np.argsort(np.reshape(on_x.order, (-1, channels[0])).min(axis=1))
    nodes = tuple(on_x.nodes[node] for node in order) if on_x.labels is not None else graph and graph.nodes
    inputs = inputs[:, np.reshape(on_x.order, (len(order), -1))[order].ravel()]
    if not is_invariant:
        outputs = outputs[:, np.reshape(on_y.order, (len(order), -1))[order].ravel()]
    hint = graph and from_matrix(graph.closeness().adjacency[order][:, order])
    search = Discovery(hint, rng, fit_intercept, nodes, progress, gap)
    found = search(inputs, outputs, groups=groups, in_channels=channels[0], out_channels=channels[1])
    firsts = {as_projection(symmetry): name for name, symmetry in reversed(found.items())}
    return {name: symmetry for name, symmetry in found.items() if name in firsts.values()}


def _by_node(X: Floats, Y: Floats, in_channels: int, out_channels: int) -> tuple[Floats, Floats]:
    (n, d), k = X.shape, Y.shape[1]
    _require_few_columns(max(d, k))
    if d % in_channels or k not in (out_channels, d // in_channels * out_channels):
        raise ValueError(
            f"X has {d} columns and Y has {k}, which are not the same nodes with in_channels={in_channels} "
            f"and out_channels={out_channels}; give each node's number of columns on both sides."
        )
    return X.reshape(n, -1, in_channels), Y.reshape(n, -1, out_channels)


def _require_few_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise TooLargeError(
            f"the data have {count:,} columns on one side, and the search takes up to {MAX_COLUMNS:,}; "
            "pass the groups of hierarchy(graph) as candidates instead."
        )
