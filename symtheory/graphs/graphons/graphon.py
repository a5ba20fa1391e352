"""Step graphons, the cut norm and the cut distance."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.checks import is_instance, real_array, require_entries, whole_number
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Ints, Seed
from symtheory.graphs.automorphisms.connected import canonical_order
from symtheory.graphs.graph import Graph, as_graph
from symtheory.graphs.graphons.cuts import Bounds, CutNorm, good_cut, largest_cut, subsets
from symtheory.groups.permutations.action import read_only

EXACT_RELABELLINGS = 8
_LARGEST_MATCHING = 500


@dataclass(frozen=True, eq=False, init=False)
class Graphon:
    """A step function on the unit square, with `values[i, j]` on step i by step j.

    `values` may be a graph. The steps are equal unless `widths` gives their relative sizes.

    >>> W = Graphon([[1, 0], [0, 1]], widths=[1, 3])
    >>> float(W(0.3, 0.9)), cut_norm(W - Graphon([[0.5]])).lower
    (1.0, 0.28125)
    """

    values: Floats
    widths: Floats

    def __init__(self, values: Any, widths: Any = None) -> None:
        values = dense_adjacency(as_graph(values))
        widths = np.ones(len(values)) if widths is None else real_array(widths, "widths")
        if widths.shape != (len(values),) or (widths <= 0).any():
            raise ValueError(f"widths must be {len(values)} positive numbers, one for each step.")
        object.__setattr__(self, "values", read_only(values))
        object.__setattr__(self, "widths", read_only(widths / widths.sum()))

    def _steps(self, x: Any) -> Ints:
        if ((np.asarray(x) < 0) | (np.asarray(x) > 1)).any():
            raise ValueError("a graphon's arguments lie between 0 and 1.")
        return np.asarray(np.searchsorted(np.cumsum(self.widths)[:-1], x, side="right"))

    def __call__(self, x: Any, y: Any) -> Floats:
        return self.values[self._steps(x), self._steps(y)]

    def __sub__(self, other: Graphon) -> Graphon:
        """The difference, on the steps of both."""
        ends = np.sort(np.concatenate([[0], np.cumsum(self.widths), np.cumsum(other.widths)]))
        ends = ends[np.diff(ends, prepend=-1) > ROUNDING]  # the same end may be rounded in two ways
        middles = (ends[1:] + ends[:-1]) / 2
        return Graphon(self(middles[:, None], middles) - other(middles[:, None], middles), np.diff(ends))

    def sample(self, nodes: int, *, rng: Seed = None) -> Graph:
        """A random simple graph: nodes at uniform points, in order, joined with the graphon's probability."""
        if self.values.min() < 0 or self.values.max() > 1 or not np.array_equal(self.values, self.values.T):
            raise ValueError("only a symmetric graphon with values from 0 to 1 gives probabilities of edges.")
        require_entries(whole_number(nodes, "nodes") ** 2, "this sample", "ask for fewer nodes")
        generator = np.random.default_rng(rng)
        points = np.sort(generator.random(nodes))
        edges = np.triu(generator.random((nodes, nodes)) < self(points[:, None], points), 1)
        return as_graph(edges | edges.T)

    def reordered(self, order: Ints) -> Graphon:
        """The same steps in another order."""
        return Graphon(self.values[np.ix_(order, order)], self.widths[order])

    @property
    def masses(self) -> Floats:
        """The integral over each block."""
        return self.values * np.outer(self.widths, self.widths)


def dense_adjacency(graph: Graph) -> Floats:
    require_entries(graph.size**2, f"a dense matrix of {graph.size:,} nodes", "use a subgraph")
    return np.asarray(graph.adjacency.toarray())


def cut_norm(matrix: Any) -> CutNorm:
    """The largest absolute sum over a block S x T of nodes, divided by N², for a matrix, a graph or a `Graphon`.

    It is exact with up to 24 distinct rows or columns. Beyond that the problem is NP-hard, and the result
    is a certified interval.

    >>> norm = cut_norm([[1, -1], [-1, 3]])
    >>> norm.lower, norm.upper, norm.rows, norm.columns
    (0.75, 0.75, (1,), (1,))
    """
    if isinstance(matrix, Graphon):
        return largest_cut(matrix.masses)
    is_foreign_graph = any(is_instance(matrix, module, "Graph") for module in ("networkx", "igraph"))
    if isinstance(matrix, Graph) or is_foreign_graph or sparse.issparse(matrix):
        matrix = dense_adjacency(as_graph(matrix))
    values = real_array(matrix, "matrix")
    if values.ndim != 2 or not values.size:
        raise ValueError(f"matrix has shape {values.shape}; pass a matrix with at least one entry.")
    require_entries(values.size, "the cut norm of this matrix", "use a smaller one")
    return largest_cut(values / values.size)


@dataclass(frozen=True)
class CutDistance(Bounds):
    """Bounds on a cut distance. For graphs of one size, matching node i with `relabelling[i]` gives `upper`."""

    relabelling: tuple[int, ...] | None = field(repr=False)


def cut_distance(first: Any, second: Any) -> CutDistance:
    """The least cut norm of the difference of two graphs, over all relabellings of the nodes.

    It is exact up to 8 nodes. Otherwise the upper end comes from the best matching found, and the lower
    from the degrees. Graphs of different sizes are compared as graphons, whose distance δ□ may also split
    nodes; it is never more than the value over relabellings.
    """
    a, b = (g if isinstance(g, Graphon) else Graphon(g) for g in (first, second))
    size = len(a.values)
    if size != len(b.values) or np.ptp(a.widths) or np.ptp(b.widths):
        lined_up = [(a.reordered(p), b.reordered(q)) for p, q in zip(_orders(a), _orders(b), strict=True)]
        upper = min(cut_norm(x - y).upper for x, y in [(a, b), *lined_up])
        return CutDistance(min(upper, _degree_bound(a, b)), upper, None)
    if size <= EXACT_RELABELLINGS:
        best = _best_relabelling(a.values, b.values)
    else:
        best = min(_matchings(a, b), key=lambda g: good_cut(a.values - b.values[np.ix_(g, g)]))
    upper = cut_norm(a.values - b.values[np.ix_(best, best)]).upper
    lower = upper if size <= EXACT_RELABELLINGS else min(upper, _degree_bound(a, b))
    return CutDistance(lower, upper, tuple(best.tolist()))


def _best_relabelling(A: Floats, B: Floats) -> Ints:
    sets, relabellings = subsets(len(A)), np.array(list(permutations(range(len(A)))))
    norms = []
    for g in np.array_split(relabellings, 1 + len(relabellings) // 256):
        sums = sets @ (A - B[g[:, :, None], g[:, None, :]])
        norms.append((np.abs(sums).sum(axis=2) + np.abs(sums.sum(axis=2))).max(axis=1))
    return np.asarray(relabellings[np.concatenate(norms).argmin()])


def _orders(W: Graphon) -> list[Ints]:
    """The steps by degree, and in the canonical order, which lines up copies of a graph."""
    by_degree = np.argsort((W.values + W.values.T) @ W.widths, kind="stable")
    return [by_degree, canonical_order(as_graph(W.values))]


def _matchings(a: Graphon, b: Graphon) -> list[Ints]:
    matchings: list[Ints] = [np.arange(len(a.values))]
    matchings += [q[np.argsort(p)] for p, q in zip(_orders(a), _orders(b), strict=True)]
    if len(a.values) <= _LARGEST_MATCHING:
        from scipy.optimize import quadratic_assignment

        options = {"maximize": True, "rng": np.random.default_rng(0)}
        matchings.append(quadratic_assignment(a.values, b.values, options=options).col_ind)
    return matchings


def _degree_bound(a: Graphon, b: Graphon) -> float:
    """Return a lower bound from the degrees, which cuts with T = all nodes see. Sorting both makes it least."""
    bounds = []
    for axis in (0, 1):
        steps = []
        for W in (a, b):
            degrees = W.masses.sum(axis=axis) / W.widths
            order = np.argsort(degrees)
            steps.append((np.cumsum(W.widths[order]), degrees[order]))
        ends = np.sort(np.concatenate([[0], steps[0][0], steps[1][0]]))
        middles = (ends[1:] + ends[:-1]) / 2
        first, second = (degrees[np.searchsorted(limits[:-1], middles)] for limits, degrees in steps)
        gaps = (first - second) * np.diff(ends)
        bounds.append(max(gaps[gaps > 0].sum(), -gaps[gaps < 0].sum()))
    margin = ROUNDING * max(np.abs(a.values).max(), np.abs(b.values).max())
    return max(0.0, float(max(bounds)) - margin)
