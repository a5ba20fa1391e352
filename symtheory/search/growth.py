"""Grow a group, one near-automorphism at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Ints
from symtheory.groups.permutations.action import Move, cells, numbered
from symtheory.search.matcher import MOST_STARTS, Matcher, start_count
from symtheory.search.placing import exchange_gains
from symtheory.search.sharing import Sharing

# These were set by hand, on the cases in the tests. No experiment fitted them.
_MOST_ROUNDS = 12
_PATIENCE = 2  # rounds in a row that may find nothing
_SAME_NOISE = 2.0  # the steps of one true symmetry differ in cost by less than this factor
_ORBITS_MIRRORED = 4

_Start = tuple[list[int], list[int]]
"""Some nodes, and their images."""


@dataclass(frozen=True)
class _Step:
    """A generator g to add. It saves some orbitals, and raises ‖W − QW‖² by `cost` for each."""

    g: Ints
    larger: Sharing
    saved: int
    cost: float


def grow(weights: Floats, start: Sharing, penalty: float, rng: np.random.Generator) -> Iterator[Sharing]:
    """Yield ever larger groups. Each step adds the generator with the least bias for each orbital that it saves.

    For a true symmetry that cost is the noise's variance, however many nodes it moves. So the true ones
    come first, and the hidden group is on the path at any `penalty`, the cost at which the path ends.
    """
    current, lost, failures = start, start.lost(weights), 0
    rounding = ROUNDING**2 * float((weights**2).sum())
    waiting: list[Ints] = []

    def step(g: Ints) -> _Step:
        larger = current.joined(g)
        saved = current.rank - larger.rank
        return _Step(g, larger, saved, (larger.lost(weights) - lost) / saved if saved else math.inf)

    for _ in range(min(_MOST_ROUNDS, start_count(weights) + _PATIENCE)):
        if failures == _PATIENCE or current.rank <= 2:
            return
        proposed = waiting + near_automorphisms(current.averaged(weights), current, rng)
        steps = sorted(map(step, {g.tobytes(): g for g in proposed}.values()), key=lambda step: step.cost)
        waiting = [step.g for step in steps if step.cost < penalty][: start_count(weights)]
        if not waiting:
            failures += 1
            continue
        failures = 0
        # A costlier step waits, since the next round may find a cheap one that it would shut out.
        noise = lost / max(1, current.labels.size - current.rank)
        limit = min(penalty, _SAME_NOISE * max(steps[0].cost, noise, rounding))
        # Large steps go first: a wrong swap within a ring looks cheap only until the ring is known.
        cheap = [step for step in steps if step.cost <= limit]
        for chosen in sorted(cheap, key=lambda step: step.saved * (step.cost - limit)):
            if (taken := step(chosen.g)).cost <= limit:
                current, lost = taken.larger, taken.larger.lost(weights)
                yield current


def near_automorphisms(weights: Floats, known: Sharing, rng: np.random.Generator) -> list[Ints]:
    """Return permutations that nearly preserve weights which `known` preserves, and that start outside that group.

    Twins are nodes that it already swaps. One of them stands for all, so a few large clusters cost little.
    """
    twins = cells(known.twins(rng))
    firsts, sizes = np.array([nodes[0] for nodes in twins]), np.array([len(nodes) for nodes in twins])
    found = _swaps(weights, firsts, known)
    if len(set(sizes)) == len(sizes):
        return found
    lasts = np.array([nodes[-1] for nodes in twins])
    coarse = weights[firsts][:, firsts]
    coarse[np.diag_indices(len(twins))] += weights[firsts, lasts]
    matcher = Matcher(coarse, colours=sizes)
    orbit, labels = known.action.orbit_labels[firsts], known.labels[firsts][:, firsts]
    count = start_count(coarse)
    starts = _across_orbits(matcher, orbit, rng)[:count]
    starts += _within_orbits(matcher, orbit, labels, rng)[: count // 2]
    for sources, images in starts:
        on_twins = matcher.match(sources, images, rng)
        if np.array_equal(sizes[on_twins], sizes):
            found.append(Move.of(on_twins).lifted(twins).dense(len(weights)))
    return found


def _swaps(weights: Floats, nodes: Ints, known: Sharing) -> list[Ints]:
    """Return the transpositions of these nodes that change the weights least, one for each pair of orbits."""
    gains = exchange_gains(weights, weights)[nodes][:, nodes]
    np.fill_diagonal(gains, -np.inf)
    partners, swaps = nodes[gains.argmax(axis=1)], {}
    for i in np.argsort(gains.max(axis=1))[-start_count(weights) :]:
        pair = np.array([nodes[i], partners[i]])
        swaps[frozenset(known.action.orbit_labels[pair].tolist())] = Move.cycle(pair).dense(len(weights))
    return list(swaps.values())


def _across_orbits(matcher: Matcher, orbit: Ints, rng: np.random.Generator) -> list[_Start]:
    """Return starts that send a node of each orbit to a similar one of another orbit; the most alike first."""
    nodes = np.array([rng.choice(members) for members in cells(orbit)])
    # A random factor lets each round try other pairs among those that are about as alike.
    distances = matcher.unlikeness[nodes] * rng.lognormal(sigma=0.7, size=(len(nodes), len(orbit)))
    distances[(orbit[nodes, None] == orbit) | matcher.is_forbidden[nodes]] = np.inf
    partners, least = distances.argmin(axis=1), distances.min(axis=1)
    return [([nodes[i]], [partners[i]]) for i in np.argsort(least) if least[i] < np.inf]


def _within_orbits(matcher: Matcher, orbit: Ints, labels: Ints, rng: np.random.Generator) -> list[_Start]:
    """Return starts that fix a node and swap two that look alike from it, as a ring's reflection does."""
    found = []
    largest = sorted(cells(orbit), key=len, reverse=True)[:_ORBITS_MIRRORED]
    for node in (rng.choice(members) for members in largest if len(members) > 1):
        seen_as = labels[node]
        is_new = (orbit[:, None] == orbit) & (seen_as[:, None] < seen_as)
        is_new[node] = is_new[:, node] = False
        sources, images = is_new.nonzero()
        # One pair of nodes stands for each pair of orbitals.
        firsts = np.unique(numbered(seen_as[sources], seen_as[images]), return_index=True)[1]
        sources, images = sources[firsts], images[firsts]
        distances = matcher.unlikeness_from(node)[sources, images]
        for place, i in enumerate(np.argsort(distances)[:MOST_STARTS]):
            found.append((place, [node, sources[i]], [node, images[i]]))
    return [(sources, images) for _, sources, images in sorted(found, key=lambda start: start[0])]
