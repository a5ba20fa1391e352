"""Mirrors from data: swaps of nodes that may also negate or swap each node's channels."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import permutations, product

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial.distance import cdist

from symtheory._core.types import Floats, Ints
from symtheory.groups import Group, symmetric
from symtheory.learning.discovery.node_data import NodeData
from symtheory.reps import Projection, Representation, Symmetry
from symtheory.search.matcher import Matcher, start_count

# These were set by hand, on the cases in the tests. No experiment fitted them.
_MAPS_MATCHED = 6
_MOST_SWAPPED_CHANNELS, _MOST_SIGNED_CHANNELS = 4, 6
_LEAST_AFFECTED = 1 / 3  # a mirror moves or negates this share of the entries; smaller swaps are clusters
_WORST = 1.0  # the largest relative squared change that a mirror may cause; an unrelated swap has 2
_SIGNIFICANT = 9.0  # three standard errors, squared


@dataclass(frozen=True)
class Mirror:
    """A swap of the nodes, together with signed permutation matrices that act on each node's channels."""

    swap: Ints
    on_inputs: Floats
    on_outputs: Floats

    def symmetry(self, data: NodeData) -> Symmetry:
        """Return a group if the mirror only moves nodes, and otherwise a projection on all the columns."""
        moves_nodes = (self.swap != np.arange(data.size)).any()
        G = Group([self.swap]) if moves_nodes else symmetric(2)
        if self.on_inputs.trace() + self.on_outputs.trace() == sum(data.channels):
            return data.symmetry(G)
        on_nodes = Representation(G) if moves_nodes else Representation.trivial(G, data.size)
        inputs, outputs = Representation(G, [self.on_inputs]), Representation(G, [self.on_outputs])
        return Projection(on_nodes.tensor(inputs), outputs if data.is_invariant else on_nodes.tensor(outputs))

    def signed(self, inputs: Floats, outputs: Floats) -> Mirror:
        """Choose the overall sign by the means. Negating all channels preserves every linear map and second moment.

        Where they do not, the mirror that negates less is the simpler one.
        """
        evidence = 0.0
        for values, change in ((inputs, self.on_inputs), (outputs, self.on_outputs)):
            mean, variance = values.mean(axis=0), values.var(axis=0).mean() / len(values)
            image = (mean[self.swap] if len(mean) > 1 else mean) @ change
            agreement = float((mean * image).sum())
            if agreement**2 > _SIGNIFICANT * 2 * mean.size * variance**2:
                evidence += agreement / (variance or abs(agreement))
        sign = -1 if (evidence or self.on_inputs.trace() + self.on_outputs.trace()) < 0 else 1
        return Mirror(self.swap, sign * self.on_inputs, sign * self.on_outputs)


@dataclass(frozen=True)
class _ChannelMap:
    """A map of the channels. It makes `signs[l]` times layer `sources[l]` the new layer l of each pair of nodes."""

    on_inputs: Floats
    on_outputs: Floats
    sources: Ints
    signs: Floats
    least_change: float


def mirror_of_moments(data: NodeData, rng: np.random.Generator) -> Mirror | None:
    """Return the mirror that best preserves the second moments of (X, Y). It needs inputs that are symmetric."""
    sides = [side / (np.sqrt((side**2).mean()) or 1.0) for side in (data.X, data.Y)]
    at_each_node = [np.broadcast_to(side, (*data.X.shape[:2], side.shape[2])) for side in sides]
    both = np.concatenate(at_each_node, axis=2)
    # The square root has the same symmetries, and is less ruled by what neighbouring nodes have in common.
    _, values, axes = np.linalg.svd(both.reshape(len(both), -1), full_matrices=False)
    root = (axes.T * values) @ axes
    moments = root.reshape(2 * both.shape[1:]).transpose(0, 2, 1, 3)
    mirror = _best(moments, data.channels, rng)
    return mirror and mirror.signed(data.X, data.Y)


def mirror_of_weights(data: NodeData, weights: Floats, rng: np.random.Generator) -> Mirror | None:
    """Return the mirror that best preserves a free fit. It needs enough rows for that, but no symmetric inputs."""
    mirror = _best(np.broadcast_to(weights, (data.size, data.size, *data.channels)), data.channels, rng)
    offsets = data.Y - np.tensordot(data.X, weights, ([1, 2], [0, 2]))
    return mirror and mirror.signed(np.zeros_like(data.X), offsets)


def _best(pairs: Floats, channels: tuple[int, int], rng: np.random.Generator) -> Mirror | None:
    """Return the mirror that best preserves `pairs[i, j]`: a matrix of inputs by outputs, or of all channels."""
    size, best, least = len(pairs), None, _WORST
    nodes, layers = np.arange(size), pairs.reshape(size, size, -1)
    # What all pairs of nodes have in common is kept by any swap, and says nothing for it.
    is_own = np.eye(size, dtype=bool)[:, :, None]
    common = np.where(is_own, layers[nodes, nodes].mean(axis=0), layers[~is_own[:, :, 0]].mean(axis=0))
    for change in _likely_maps(layers, channels):
        if change.least_change >= least * (layers**2).sum():
            break
        mapped = layers[:, :, change.sources] * change.signs
        is_changed = (change.sources != np.arange(len(change.sources))) | (change.signs < 0)
        for swap in _swaps(layers, mapped, rng):
            is_moved = swap != nodes
            is_affected = (is_moved[:, None] | is_moved)[:, :, None] | is_changed
            by_chance = float((np.where(is_changed, layers, layers - common) ** 2)[is_affected].sum())
            if is_affected.mean() >= _LEAST_AFFECTED and by_chance:
                error = float(((layers - mapped[swap][:, swap]) ** 2).sum()) / by_chance
                if error < least:
                    best, least = Mirror(swap, change.on_inputs, change.on_outputs), error
    return best


def _swaps(layers: Floats, mapped: Floats, rng: np.random.Generator) -> Iterator[Ints]:
    nodes, matcher = np.arange(len(layers)), Matcher(layers, mapped)
    yield nodes
    first, second = np.triu_indices(len(layers), 1)
    unlikeness = (matcher.unlikeness + matcher.unlikeness.T)[first, second]
    for pair in np.argsort(unlikeness)[: start_count(layers) // 2]:
        g = matcher.match([first[pair], second[pair]], [second[pair], first[pair]], rng)
        yield np.where(g[g] == nodes, g, nodes)


def _likely_maps(layers: Floats, channels: tuple[int, int]) -> list[_ChannelMap]:
    """Return the most promising maps of the channels. No swap changes a layer's sorted entries, so those rank them."""
    is_own = np.eye(len(layers), dtype=bool)
    plus, minus = (
        np.vstack([np.sort(sign * layers[is_own], axis=0), np.sort(sign * layers[~is_own], axis=0)]).T
        for sign in (1, -1)
    )
    distances = cdist(plus, np.vstack([plus, minus]), "sqeuclidean")
    count, maps = layers.shape[2], []
    for on_inputs, on_outputs in product(*map(_involutions, channels)):
        if on_inputs[0].sum() > 0:  # a map and its negative give the same constraint
            sides = (on_inputs, on_outputs)
            if count != math.prod(channels):
                sides = (block_diag(*sides),) * 2
            left, right = (np.abs(side).argmax(axis=1) for side in sides)
            sources = (left[:, None] * len(right) + right).ravel()
            signs = np.outer(*(side.sum(axis=1) for side in sides)).ravel()
            bound = distances[np.arange(count), sources + count * (signs < 0)].sum()
            maps.append(_ChannelMap(on_inputs, on_outputs, sources, signs, bound))
    return sorted(maps, key=lambda change: change.least_change)[:_MAPS_MATCHED]


@cache
def _involutions(count: int) -> list[Floats]:
    """The signed permutation matrices that are their own inverses; for many channels only the simpler ones."""
    identity = np.eye(count)
    if count > _MOST_SIGNED_CHANNELS:
        flips = [identity, *(identity - 2 * np.diag(row) for row in identity)]
        return [sign * flip for flip in flips for sign in (1, -1)]
    orders = permutations(range(count)) if count <= _MOST_SWAPPED_CHANNELS else [tuple(range(count))]
    maps = (identity[list(order)] * signs for order in orders for signs in product((1, -1), repeat=count))
    return [change for change in maps if np.array_equal(change, change.T)]
