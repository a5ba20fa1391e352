"""The conjugate of a group that fits some weights best."""

import numpy as np

from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Ints
from symtheory.groups import Group, cyclic, dihedral, direct_product, symmetric, wreath_product
from symtheory.search.matcher import start_count
from symtheory.search.sharing import Sharing

_MOST_SWEEPS = 25
_BLOCK_SIZES = (2, 3, 4, 5, 6, 8, 12, 16, 24, 32)


def realigned(weights: Floats, sharing: Sharing) -> Sharing:
    """Conjugate the group by swaps of two nodes, for as long as that lowers ‖W − QW‖²."""
    lost, rounding = sharing.lost(weights), ROUNDING * float((weights**2).sum())
    for _ in range(_MOST_SWEEPS):
        gains = exchange_gains(weights, sharing.averaged(weights))
        pairs = _disjoint_pairs(gains, rounding)
        # Exchanges disturb each other a little, but the best one alone is sure to gain.
        while len(pairs):
            nodes = np.arange(len(weights))
            nodes[pairs] = pairs[:, ::-1]
            moved = sharing.placed(nodes)
            if (moved_lost := moved.lost(weights)) < lost:
                sharing, lost = moved, moved_lost
                break
            pairs = pairs[: len(pairs) // 2]
        else:
            break
    return sharing


def exchange_gains(weights: Floats, fitted: Floats) -> Floats:
    """Return how much ⟨weights, fitted⟩ grows if nodes i and j change places in one of the two."""
    both = np.tensordot(weights, fitted, ([1, 2], [1, 2])) + np.tensordot(weights, fitted, ([0, 2], [0, 2]))
    return np.asarray((_contrast(weights) * _contrast(fitted)).sum(axis=2) - _contrast(both))


def _contrast(matrix: Floats) -> Floats:
    """M[i, i] + M[j, j] − M[i, j] − M[j, i]."""
    nodes = np.arange(len(matrix))
    own = matrix[nodes, nodes]
    return np.asarray(own[:, None] + own - matrix - matrix.swapaxes(0, 1))


def _disjoint_pairs(gains: Floats, least: float) -> Ints:
    """Return the pairs of nodes that are each other's best partner, by falling gain."""
    nodes, partners = np.arange(len(gains)), gains.argmax(axis=1)
    best = gains[nodes, partners]
    chosen = np.flatnonzero((partners[partners] == nodes) & (nodes < partners) & (best > least))
    chosen = chosen[np.argsort(-best[chosen])]
    return np.column_stack([chosen, partners[chosen]])


def along_a_path(weights: Floats) -> list[Sharing]:
    """Return rings, and equal blocks that may be exchanged, laid along a path through the strongest weights.

    Where most weights are about 0, these share them all at once. Single permutations rarely lead there.
    """
    size = len(weights)
    if size < 4:
        return []
    path = _strong_path(weights)
    blocks = (_equal_blocks(size, block) for block in _BLOCK_SIZES if 2 * block <= size)
    laid = [Sharing.of(G).placed(path) for G in (cyclic(size), dihedral(size), *blocks)]
    laid.sort(key=lambda sharing: sharing.lost(weights) / (size**2 - sharing.rank))
    return [realigned(weights, sharing) for sharing in laid[: start_count(weights)]]


def _equal_blocks(size: int, block: int) -> Group:
    count, rest = divmod(size, block)
    G = wreath_product(symmetric(block), symmetric(count))
    return direct_product(G, symmetric(rest)) if rest else G


def _strong_path(weights: Floats) -> Ints:
    """Return a short tour of the nodes, where two are near if the weights between them stand out."""
    size = len(weights)
    outstanding = ((weights - np.median(weights, axis=(0, 1))) ** 2).sum(axis=2)
    nearness = np.sqrt(outstanding + outstanding.T)
    path, is_open = [0], np.arange(size) > 0
    while is_open.any():
        path.append(int(np.where(is_open, nearness[path[-1]], -1).argmax()))
        is_open[path[-1]] = False
    tour = np.array(path)
    for _ in range(size):  # reverse the stretch whose two new links gain the most
        following = np.roll(tour, -1)
        links = nearness[tour, following]
        gains = nearness[tour][:, tour] + nearness[following][:, following] - links[:, None] - links
        first, last = divmod(int(np.triu(gains, 2).argmax()), size)
        if first == last or gains[first, last] <= ROUNDING * links.max():
            break
        tour[first + 1 : last + 1] = tour[last:first:-1]
    return tour
