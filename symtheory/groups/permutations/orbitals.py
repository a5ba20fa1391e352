"""Orbitals: the orbits of a group on pairs of points, found from its generators alone."""

from collections.abc import Iterator

import numpy as np

from symtheory._core.checks import require_entries
from symtheory._core.types import Ints
from symtheory.groups.permutations.action import Action, components, joined

_PIECE = 1 << 14  # pairs compared at a time; small enough to stay in the cache


def orbitals(rows: Action, columns: Action) -> Ints:
    """Label each pair (row, column) with its orbit, numbered in order of first appearance.

    Spreading one row of labels over its orbit already joins most pairs that belong together. The
    generators then only have to merge the labels of that row, so no graph on all pairs is built.
    """
    require_entries(
        rows.degree * columns.degree,
        f"labelling the {rows.degree:,} x {columns.degree:,} pairs of nodes",
        "work on a smaller or coarsened graph",
    )
    labels = _spread(rows, columns)
    merged: Ints = np.arange(rows.orbit_count * columns.degree, dtype=np.int32)
    sources: list[Ints] = []
    targets: list[Ints] = []
    waiting = 0
    for before, after in _linked_labels(labels, rows, columns):
        before, after = merged.take(before), merged.take(after)
        differ = before != after
        if count := int(np.count_nonzero(differ)):
            sources.append(before[differ])
            targets.append(after[differ])
            waiting += count
        if waiting >= len(merged):  # enough links to pay for a pass over all labels
            merged = _merge(merged, sources, targets)
            sources, targets, waiting = [], [], 0
    return _merge(merged, sources, targets).take(labels)


def _merge(merged: Ints, sources: list[Ints], targets: list[Ints]) -> Ints:
    return components(int(merged.max()) + 1, joined(sources), joined(targets)).astype(np.int32).take(merged)


def _spread(rows: Action, columns: Action) -> Ints:
    """Give the first row of each orbit fresh labels, and carry them along a spanning tree."""
    width = columns.degree
    labels = np.empty((rows.degree, width), dtype=np.int32)
    arrows, reached = rows.arrows(), [False] * rows.degree
    for root, orbit in enumerate(rows.orbit_labels.tolist()):
        if reached[root]:
            continue
        labels[root], reached[root] = np.arange(orbit * width, (orbit + 1) * width), True
        queue = [root]
        for row in queue:
            for generator, image in arrows[row].items():
                if not reached[image]:
                    move = columns.moves[generator]
                    labels[image], reached[image] = labels[row], True
                    labels[image][move.images] = labels[row][move.support]
                    queue.append(image)
    return labels


def _linked_labels(labels: Ints, rows: Action, columns: Action) -> Iterator[tuple[Ints, Ints]]:
    """The labels of the pairs that a generator moves, beside those of their images."""
    for left, right in zip(rows.moves, columns.moves, strict=True):
        column_images = right.dense(columns.degree)
        step = max(1, _PIECE // columns.degree)
        for start in range(0, len(left.support), step):
            piece = slice(start, start + step)
            yield labels[left.support[piece]], labels[left.images[piece]].take(column_images, axis=1)
        if len(right.support) and len(left.support) < rows.degree:
            # The rows of an orbit are copies of each other only along the tree, so all must be compared.
            still = np.delete(np.arange(rows.degree), left.support)
            yield labels.take(right.support, axis=1)[still], labels.take(right.images, axis=1)[still]
