"""Permutations that nearly carry one array of weights onto another."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from symtheory._core.caching import cached_property
from symtheory._core.types import Floats, Ints

# These were set by hand, on the cases in the tests. No experiment fitted them.
# 4 (noise / spread)², for a noise of 9%, 17% and 35% of the weights' spread.
_TEMPERATURES = (0.03, 0.12, 0.5)
_SURE = 1.02  # a match is taken at once if all its alternatives together are 50 times less likely
_NEGLIGIBLE = -30.0  # as an exponent; far smaller ones underflow, which is slow
_FORBIDDEN = 1e4  # far above any sum of standardised weights, yet float32 keeps the rest
_MOST_SWEEPS = 5
MOST_STARTS, _FEWEST_STARTS = 24, 4
_ROUND_WORK = 150_000  # weights matched in a round of starts


def start_count(weights: Floats) -> int:
    """Return the number of starts that a search can afford in one round."""
    return min(MOST_STARTS, max(_FEWEST_STARTS, _ROUND_WORK // weights.size))


class Matcher:
    """Looks for g with `source[i, j]` ≈ `target[g[i], g[j]]`. Both are (N, N, L), and by default the same.

    Nodes of different `colours` are matched only as a last resort.
    """

    def __init__(self, source: Floats, target: Floats | None = None, *, colours: Ints | None = None) -> None:
        self.size = len(source)
        colours = np.zeros(self.size, dtype=np.intp) if colours is None else colours
        self.is_forbidden = colours[:, None] != colours
        between = source[~np.eye(self.size, dtype=bool)]
        centre = between.mean(axis=0)
        spread = float(np.sqrt(between.var(axis=0).mean()) or source.std() or 1.0)
        self._source = _Links((source - centre) / spread)
        self._target = self._source if target is None else _Links((target - centre) / spread)

    @cached_property
    def unlikeness(self) -> Floats:
        """How much nodes i and j differ in what no permutation changes: own weight, sorted row and column."""
        distances = cdist(self._source.profiles, self._target.profiles, "sqeuclidean")
        # A node shares its noise with itself, which would pull every match toward the identity.
        nearest_other = np.where(np.eye(self.size, dtype=bool), np.inf, distances).min(axis=1)
        np.fill_diagonal(distances, np.maximum(distances.diagonal(), nearest_other))
        return np.asarray(distances + _FORBIDDEN * self.is_forbidden, dtype=np.float32)

    def unlikeness_from(self, node: int) -> Floats:
        """Return `unlikeness` under the condition that `node` is fixed."""
        views = self._source.links[:, node], self._target.links[:, node]
        return np.asarray(self.unlikeness + cdist(*views, "sqeuclidean"))

    def match(self, sources: Sequence[int], images: Sequence[int], rng: np.random.Generator) -> Ints:
        """A permutation that starts from `sources[i]` → `images[i]`."""
        return self._settled(self._extended(sources, images, float(rng.choice(_TEMPERATURES))))

    def _extended(self, sources: Sequence[int], images: Sequence[int], temperature: float) -> Ints:
        """Match the nodes by their weights to those matched so far, the least ambiguous first.

        Where a symmetry leaves a choice, such as the way round a ring, one node makes it for the others.
        """
        g = np.empty(self.size, dtype=np.intp)
        rows, columns, costs = np.arange(self.size), np.arange(self.size), self.unlikeness
        new_rows, new_columns = np.array(sources), np.array(images)
        while True:
            matched, taken = rows[new_rows], columns[new_columns]
            g[matched] = taken
            if len(matched) == len(rows):
                return g
            open_rows, open_columns = _without(len(rows), new_rows), _without(len(rows), new_columns)
            rows, columns = rows[open_rows], columns[open_columns]
            wanted = self._source.links[rows[:, None], matched].reshape(len(rows), -1)
            offered = self._target.links[columns[:, None], taken].reshape(len(rows), -1)
            costs = costs[open_rows][:, open_columns]
            costs += (offered**2).sum(axis=1) - 2 * wanted @ offered.T
            costs -= costs.min(axis=1, keepdims=True)
            best = costs.argmin(axis=1)
            ambiguities = np.exp(np.maximum(costs / -temperature, _NEGLIGIBLE)).sum(axis=1)
            is_sure = ambiguities < _SURE
            is_sure &= np.bincount(best[is_sure], minlength=len(rows))[best] == 1
            new_rows = np.flatnonzero(is_sure) if is_sure.any() else ambiguities.argmin(keepdims=True)
            new_columns = best[new_rows]

    def _settled(self, g: Ints) -> Ints:
        """Match all nodes afresh, each by its weights to all the others, for as long as that helps."""
        source, target = self._source, self._target
        wanted, own = source.links.reshape(self.size, -1), source.own @ target.own.T
        own -= _FORBIDDEN * self.is_forbidden
        best, most = g, -np.inf
        for _ in range(_MOST_SWEEPS):
            shared = wanted @ target.links[:, g].reshape(self.size, -1).T
            agreement = (shared / 2 + own)[np.arange(self.size), g].sum()
            if agreement <= most:
                break
            best, most = g, agreement
            g = linear_sum_assignment(shared + own, maximize=True)[1]
        return best


class _Links:
    """`links[i, j]` holds the weights from i to j and back, and `own[i]` those from i to itself."""

    def __init__(self, weights: Floats) -> None:
        nodes = np.arange(len(weights))
        self.own = weights[nodes, nodes]
        self.links = np.concatenate([weights, weights.transpose(1, 0, 2)], axis=2, dtype=np.float32)
        self.links[nodes, nodes] = 0
        # Sorted weights count for one pair in all: their noise would drown the first few matches.
        ranked = np.sort(self.links, axis=1).reshape(len(nodes), -1) / np.sqrt(len(nodes))
        self.profiles = np.hstack([self.own, ranked])


def _without(count: int, places: Ints) -> Ints:
    is_left = np.ones(count, dtype=bool)
    is_left[places] = False
    return is_left.nonzero()[0]
