"""Block systems: the partitions of the points that a group preserves, each given by labels."""

from collections.abc import Iterable

import numpy as np

from symtheory._core.types import Ints
from symtheory.groups.permutations.action import Action, cells
from symtheory.groups.permutations.structures.structure import Generic, Structure


def finest_blocks(action: Action, together: Iterable[Ints]) -> Ints:
    """The finest block system that keeps each given set in one block."""
    arrows, parent = action.arrows(), list(range(action.degree))

    def root(point: int) -> int:
        while parent[point] != point:
            parent[point] = parent[parent[point]]
            point = parent[point]
        return point

    pairs = [(int(points[0]), other) for points in together for other in points[1:].tolist()]
    for a, b in pairs:
        if root(a) != root(b):
            parent[root(a)] = root(b)
            moving = arrows[a].keys() | arrows[b].keys()
            pairs.extend((arrows[a].get(s, a), arrows[b].get(s, b)) for s in moving)
    return np.unique([root(point) for point in range(action.degree)], return_inverse=True)[1]


def block_systems(transitive: Structure) -> list[Ints]:
    """The block systems that one pair of points spans, the finest first. All minimal ones are among them."""
    points = np.arange(transitive.action.degree)
    orbitals = transitive.orbitals_at(np.zeros_like(points), points)[0]
    systems = {}
    for other in set(np.unique(orbitals, return_index=True)[1].tolist()) - {0}:
        labels = finest_blocks(transitive.action, [np.array([0, other])])
        if labels.any():
            systems[(labels == labels[0]).tobytes()] = labels
    return sorted(systems.values(), key=lambda labels: -labels.max())


def block_chain(transitive: Action) -> list[Ints]:
    """Ever coarser block systems, with none in between."""
    systems = block_systems(Generic(transitive))
    if not systems:
        return []
    finest = systems[0]
    return [finest, *(labels[finest] for labels in block_chain(transitive.on_blocks(finest)))]


def action_within_block(transitive: Action, labels: Ints) -> Action:
    """How the elements that keep the first block move its points, by Schreier's lemma."""
    generators, first = transitive.dense(), cells(labels)[0]
    place = np.full(transitive.degree, -1)  # where in the first block each point came from
    place[first] = np.arange(len(first))
    blocks, within = [first], {}
    for block in blocks:
        for images in generators[:, block]:
            if place[images[0]] < 0:
                place[images] = place[block]
                blocks.append(images)
            within[place[images].tobytes()] = place[images]
    return Action.of(len(first), within.values())
