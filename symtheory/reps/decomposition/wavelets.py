"""The components of all permutations within clusters, in a sparse basis."""

import numpy as np
from scipy import sparse

from symtheory._core.types import Ints, Sparse
from symtheory.groups.permutations.action import cells
from symtheory.reps.decomposition.components import Component


def cluster_components(labels: Ints) -> list[Component]:
    """Return the components: the clusters' means are trivial, and each cluster's deviations are an irreducible."""
    size, sizes = len(labels), np.bincount(labels)
    means = sparse.csc_array((sizes[labels] ** -0.5, (np.arange(size), labels)))
    wavelets = {count: _haar_wavelets(count) for count in set(sizes.tolist()) - {1}}
    found = [Component(means, 1, is_trivial=True)]
    for cluster in cells(labels):
        if len(cluster) > 1:
            local = wavelets[len(cluster)]
            parts = local.data, cluster[local.indices], local.indptr
            found.append(Component(sparse.csc_array(parts, shape=(size, local.shape[1])), local.shape[1]))
    return found


def _haar_wavelets(size: int) -> Sparse:
    """An orthonormal basis of the vectors with mean 0: each sets one half of an interval against the other."""
    intervals, rows, values = [(0, size)], [], []
    for start, stop in intervals:
        middle = (start + stop) // 2
        left, right = middle - start, stop - middle
        rows.append(np.arange(start, stop))
        values.append(np.repeat([right, -left], [left, right]) / (left * right * (left + right)) ** 0.5)
        intervals += [(a, b) for a, b in ((start, middle), (middle, stop)) if b - a > 1]
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csc_array((np.concatenate(values), np.concatenate(rows), starts), shape=(size, size - 1))
