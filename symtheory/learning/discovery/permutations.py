"""Permutation groups from data: near-automorphisms of a free fit, judged by their own tied fits."""

import math
from collections.abc import Iterable

import numpy as np

from symtheory._core.types import Floats
from symtheory.groups import Group, trivial
from symtheory.learning.discovery.node_data import NodeData
from symtheory.search.growth import grow
from symtheory.search.placing import along_a_path, realigned
from symtheory.search.sharing import Sharing

_JUDGED = 4
_MOST_REPAIRS = 4


def best_permutations(
    data: NodeData, weights: Floats, clusters: Group, hints: Iterable[Group], rng: np.random.Generator
) -> Group | None:
    """The best group that is more than clusters, if it describes the data more briefly than no symmetry."""
    layers, nothing = _layers(weights), trivial(data.size)
    pool = [*grow(layers, Sharing.of(nothing), math.inf, rng), *map(Sharing.of, hints)]
    pool += along_a_path(layers)
    if len(clusters.orbits) > 1:
        pool += grow(_layers(data.weights(clusters)), Sharing.of(clusters), math.inf, rng)
    finalists = [realigned(layers, sharing).group() for sharing in _finalists(pool, layers)]
    lengths = {G: data.judge(G) for G in dict.fromkeys(finalists)}
    if not lengths:
        return None
    best = min(lengths, key=lengths.__getitem__)
    for _ in range(_MOST_REPAIRS):
        repaired = realigned(_layers(data.stepped(best)), Sharing.of(best)).group()
        if repaired == best or lengths.setdefault(repaired, data.judge(repaired)) >= lengths[best]:
            break
        best = repaired
    return best if lengths[best] < data.judge(nothing) else None


def _layers(weights: Floats) -> Floats:
    return weights.reshape(*weights.shape[:2], -1)


def _finalists(pool: list[Sharing], layers: Floats) -> list[Sharing]:
    """Return the groups that are best at some penalty per weight, since the free fit's noise is not known.

    Those that stay the best over the widest ranges of penalties stand out the most.
    """
    pool = [sharing for sharing in pool if not sharing.is_young]
    if not pool:
        return []
    lost, ranks = np.array([[sharing.lost(layers), sharing.rank] for sharing in pool]).T
    removed = len(layers) ** 2 - ranks
    noise = (lost / removed).min()
    penalties = noise * np.geomspace(1.5, 12, 2 * _JUDGED)
    winners = (lost + penalties[:, None] * ranks).argmin(axis=1)
    return [pool[index] for index in list(dict.fromkeys(winners.tolist()))[:_JUDGED]]
