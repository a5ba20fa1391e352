"""An orthogonal basis of the equivariant maps, found without listing the group.

A basis is a sparse matrix with one flattened d x k map in each row. The rows are not normalised, so that
those of a (signed) permutation representation hold only ±1 and stay exact.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from symtheory._core.checks import require_entries
from symtheory._core.types import Floats, Ints, Sparse
from symtheory.groups.permutations.action import cells, components, joined
from symtheory.groups.permutations.orbitals import orbitals
from symtheory.reps import matrices
from symtheory.reps.representation import Points, Representation

_SPARE_PROBES = 8
_HALVINGS = 128


def signed_orbitals(phi: Points, psi: Points) -> tuple[Ints, Ints | None]:
    """Each entry's orbital and, for signed permutations, its sign there.

    An entry that some element takes to its own negative must vanish: it has the label −1 and the sign 0.
    """
    labels = orbitals(phi.action, psi.action)
    if not (phi.signed or psi.signed):
        return labels, None
    d, k = len(labels) >> phi.signed, labels.shape[1] >> psi.signed
    plus, minus = labels[:d, :k], labels[d:, :k] if phi.signed else labels[:d, k:]
    if phi.signed and psi.signed:
        plus, minus = np.minimum(plus, labels[d:, k:]), np.minimum(minus, labels[:d, k:])
    signs, least = np.sign(minus - plus), np.minimum(plus, minus)
    alive = np.bincount(least[signs != 0], minlength=labels.max() + 1) > 0
    return np.where(signs != 0, (np.cumsum(alive, dtype=np.int32) - 1)[least], -1), signs


def orbital_basis(labels: Ints, signs: Ints | None) -> Sparse:
    """One row for each orbital. Column-major storage takes the labels as they are, with no sorting."""
    flat, shape = labels.ravel(), (int(labels.max()) + 1, labels.size)
    if signs is None:
        return sparse.csc_array(
            (np.ones(len(flat)), flat, np.arange(len(flat) + 1, dtype=np.int32)), shape=shape
        )
    alive = flat >= 0
    starts = np.concatenate([[0], np.cumsum(alive)])
    return sparse.csc_array((signs.ravel()[alive].astype(np.float64), flat[alive], starts), shape=shape)


def coordinate_blocks(phi: Representation) -> Ints:
    """Label the smallest sets of coordinates that every φ(g) keeps among themselves."""
    if phi.points is not None and not phi.points.signed:
        return phi.points.action.orbit_labels
    links = [matrices.numeric(image).nonzero() for image in phi.generator_matrices]
    return components(phi.dimension, joined(rows for rows, _ in links), joined(cols for _, cols in links))


def cells_by_size(labels: Ints) -> list[Ints]:
    """The cells of a partition, those of one size stacked in one array."""
    by_size: dict[int, list[Ints]] = {}
    for cell in cells(labels):
        by_size.setdefault(len(cell), []).append(cell)
    return [np.array(same) for same in by_size.values()]


def probed_basis(phi: Representation, psi: Representation) -> Sparse:
    """For general matrices: average random maps over the group, and keep what is left in each block."""
    d, k = phi.dimension, psi.dimension
    pending = [
        (rows[:, None, :, None] * k + columns[None, :, None, :]).reshape(len(rows) * len(columns), -1)
        for rows in cells_by_size(coordinate_blocks(phi))
        for columns in cells_by_size(coordinate_blocks(psi))
    ]
    rng = np.random.default_rng(0)  # the span does not depend on it
    probes, found = np.empty((0, d * k)), []
    while pending:
        count = max(len(probes), 3 * _SPARE_PROBES)
        what = f"finding the equivariant maps of these {d} x {k} matrices"
        require_entries((len(probes) + count) * d * k, what, "use signed permutations, or fewer dimensions")
        probes = np.vstack(
            [probes, _averaged(rng.standard_normal((count, d, k)), phi, psi, rng).reshape(count, -1)]
        )
        unfinished = []
        for entries in pending:
            _, lengths, directions = np.linalg.svd(probes[:, entries].transpose(1, 0, 2), full_matrices=False)
            # With spare probes, a direction in the range comes out with a length near 1 or more.
            kept = lengths > 1e-3
            if kept.sum(axis=1).max() + _SPARE_PROBES > len(probes):
                unfinished.append(entries)
                continue
            places = entries[kept.nonzero()[0]]
            starts = np.arange(len(places) + 1) * entries.shape[1]
            found.append(
                sparse.csr_array((directions[kept].ravel(), places.ravel(), starts), (len(places), d * k))
            )
        pending = unfinished
    return sparse.vstack(found, format="csc")


def _averaged(maps: Floats, phi: Representation, psi: Representation, rng: np.random.Generator) -> Floats:
    """Q applied to a stack of maps, to rounding error.

    The mean of W and g·W keeps Q(W), and for a uniform g it halves the expected square of the rest.
    """
    group = phi.group

    def pairs(elements: Ints | list[Ints]) -> Iterator[tuple[Floats, Floats]]:
        for g in elements:
            left = matrices.dense(phi.matrix_at(g))
            yield left, left if psi is phi else matrices.dense(psi.matrix_at(g))

    if group.order <= _HALVINGS:
        return np.asarray(sum(left @ maps @ right.T for left, right in pairs(group.elements())) / group.order)
    for _ in range(4):
        for left, right in pairs([group.structure.random(rng) for _ in range(_HALVINGS)]):
            maps = (maps + left @ maps @ right.T) / 2
        moved = (left @ maps @ right.T - maps for left, right in zip(phi.images, psi.images, strict=True))
        if max(np.abs(change).max() for change in moved) < 10 * matrices.TOLERANCE:
            return maps
    raise ValueError(
        "the matrices obey the group's relations too loosely; give their entries to full precision."
    )
