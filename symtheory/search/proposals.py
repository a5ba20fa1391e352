"""Groups that make ‖Θ − QΘ‖² + penalty · (the rank of Q) small, for some penalties."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.types import Floats, Ints
from symtheory.groups import Group, symmetric, trivial, young
from symtheory.groups.permutations.action import Action, Move, cells
from symtheory.groups.permutations.permutation_group import group_of
from symtheory.search.growth import grow
from symtheory.search.merging import improved, merging_path, young_cost
from symtheory.search.placing import along_a_path, realigned
from symtheory.search.sharing import Sharing

MAX_MATCHED_NODES = 400
"""Past this size only clusters are searched: a single match costs N³, and there are hundreds."""

# These were set by hand, on the cases in the tests. No experiment fitted them.
_CHAIN_RATIO = 1.5  # the ratio of the numbers of clusters between two groups of the chain
_OVERSHOOT = 2.0  # a path goes on to this multiple of the penalty, since a costly step can open cheap ones
_SIGNIFICANT = 9.0  # three standard deviations, squared
_KEPT = 3  # proposals for each penalty, for the exact risk to choose from


@dataclass(frozen=True)
class _Scored:
    sharing: Sharing
    lost: float

    def cost(self, penalty: float) -> float:
        return self.lost + penalty * self.sharing.rank


class Proposals:
    """Proposes groups for a penalty per weight. The work that does not depend on the penalty is shared."""

    def __init__(self, theta: Floats, given: Iterable[Group], rng: np.random.Generator) -> None:
        self._theta, self._weights, self._rng = theta, theta[:, :, None], rng
        self._pool = [self._scored(Sharing.of(G)) for G in given]
        self._explored = 0.0  # the penalty up to which the path from the trivial group is known

    @cached_property
    def _path(self) -> list[Ints]:
        singles = np.arange(len(self._theta))
        return [singles, *merging_path(self._theta, singles)]

    def chain(self) -> list[Group]:
        """Return a chain of Young groups from S_N down to the trivial one."""
        links = [self._path[-1]]
        for labels in reversed(self._path[:-1]):
            if labels.max() + 1 >= _CHAIN_RATIO * (links[-1].max() + 1) or labels is self._path[0]:
                links.append(labels)
        return [young(labels) for labels in links]

    def at(self, penalty: float) -> list[Group]:
        """Return the few best groups at this penalty per weight."""
        size = len(self._theta)
        if size <= MAX_MATCHED_NODES and penalty > self._explored:
            self._pool += self._grown(Sharing.of(trivial(size)), penalty)
            self._pool += map(self._scored, along_a_path(self._weights))
            self._explored = penalty
        clusters = self._scored(Sharing.of(young(self._clusters(penalty))))
        pool = self._pool
        pool.append(clusters)
        if size <= MAX_MATCHED_NODES:
            best = self._realigned(_cheapest(pool, penalty)[0].sharing)
            pool += [best, *self._grown(best.sharing, penalty)]
            if best.sharing is not clusters.sharing:
                pool += self._grown(clusters.sharing, penalty)
            pool.append(self._within(_cheapest(pool, penalty)[0], penalty))
            pool.append(self._realigned(_cheapest(pool, penalty)[0].sharing))
        return [found.sharing.group() for found in _cheapest(pool, penalty)[:_KEPT]]

    def _clusters(self, penalty: float) -> Ints:
        def cost(labels: Ints) -> float:
            return young_cost(self._theta, labels, penalty)

        def descended(labels: Ints) -> Ints:
            while True:
                labels = improved(self._theta, labels, penalty)
                merged = min([labels, *merging_path(self._theta, labels)], key=cost)
                if merged is labels:
                    return labels
                labels = merged

        # Merging comes easier than splitting, so a partition that is too fine is a start too.
        best = min(self._path, key=cost)
        finer = min(self._path, key=lambda labels: young_cost(self._theta, labels, penalty / 4))
        orbits = [found.sharing.action.orbit_labels for found in _cheapest(self._pool, penalty)[:1]]
        return min(map(descended, [best, *orbits] if finer is best else [best, finer, *orbits]), key=cost)

    def _within(self, found: _Scored, penalty: float) -> _Scored:
        """Give each orbit its best transitive group. Searched alone, an orbit's structure stands out more.

        Of the m! ways to place a group on m nodes, one fits up to 2 log m! variances of mere noise. Structure
        that explains no more would gain a trifle, and hide the plain cluster.
        """
        noise = found.lost / max(1, self._theta.size - found.sharing.rank)
        moves: list[Move] = []
        for nodes in cells(found.sharing.action.orbit_labels):
            weights, size = self._weights[nodes][:, nodes], len(nodes)
            cluster = Sharing.of(symmetric(size))
            options = [_Scored(cluster, cluster.lost(weights))]
            beyond_chance = options[0].lost - noise * (2 * math.lgamma(size + 1) + _SIGNIFICANT)
            if size < len(self._theta) and options[0].lost > penalty and beyond_chance > 0:
                grown = grow(weights, Sharing.of(trivial(size)), penalty, self._rng)
                for H in (*grown, *along_a_path(weights)):
                    if H.action.orbit_count == 1 and (lost := H.lost(weights)) < beyond_chance:
                        options.append(_Scored(H, lost))
            moves += [move.relabelled(nodes) for move in _cheapest(options, penalty)[0].sharing.action.moves]
        return self._scored(Sharing.of(group_of(Action(len(self._theta), tuple(moves)))))

    def _grown(self, start: Sharing, penalty: float) -> list[_Scored]:
        return [self._scored(step) for step in grow(self._weights, start, _OVERSHOOT * penalty, self._rng)]

    def _realigned(self, sharing: Sharing) -> _Scored:
        return self._scored(realigned(self._weights, sharing))

    def _scored(self, sharing: Sharing) -> _Scored:
        return _Scored(sharing, sharing.lost(self._weights))


def _cheapest(pool: list[_Scored], penalty: float) -> list[_Scored]:
    """Sort groups by their penalised bias, and drop repeats."""
    by_cost = {found.cost(penalty): found for found in reversed(pool)}
    return [by_cost[cost] for cost in sorted(by_cost)]
