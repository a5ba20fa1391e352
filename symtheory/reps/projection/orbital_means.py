"""(Signed) permutations: Q replaces each entry by the mean of its orbital."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.checks import require_entries
from symtheory._core.types import Array, Floats, Ints, Sparse
from symtheory.groups.permutations.partition import membership, young_rank
from symtheory.reps.decomposition.alike import Alike
from symtheory.reps.decomposition.components import Component, SharedComponent
from symtheory.reps.decomposition.permuted import (
    permuted_alike,
    permuted_components,
    signed_orbitals,
    trivial_part,
)
from symtheory.reps.decomposition.splitting import ATTEMPTS, isometries, orbital_basis
from symtheory.reps.matrices import COUNT_INSTEAD
from symtheory.reps.projection.method import (
    BasisMaps,
    Device,
    Kernel,
    Method,
    batches,
    finite,
    in_batches,
    sympified,
)
from symtheory.reps.rules.rule import Natural, Rule, Trivial, cells_by_size

_LANES = 8  # consecutive additions to one sum wait for each other, so a large orbital gets several sums
_FEW_MAPS = 2
_KEPT_ADDERS = 4  # a stack needs one for its full batches and one for the rest
_MOST_SUMS = 4096  # more would leave the fastest cache
_ABSENT_LINK = 1e-8  # the squared length of what rounding leaves between two different irreducibles


class Orbitals(Method):
    def __init__(self, phi: Rule, psi: Rule) -> None:
        super().__init__((phi.dimension, psi.dimension))
        self._phi, self._psi = phi, psi
        self._adders: dict[int, tuple[Ints, Floats, Sparse]] = {}

    @cached_property
    def _orbitals(self) -> tuple[Ints, Ints | None]:
        require_entries(self.shape[0] * self.shape[1], "labelling the index pairs", COUNT_INSTEAD)
        assert self._phi.points is not None
        assert self._psi.points is not None
        return signed_orbitals(self._phi.points, self._psi.points)

    @cached_property
    def _labels(self) -> Ints:
        return self._orbitals[0].ravel().astype(np.intp)

    @cached_property
    def _sizes(self) -> Floats:
        is_signed = self._orbitals[1] is not None
        return np.bincount(self._labels[self._labels >= 0] if is_signed else self._labels).astype(np.float64)

    @cached_property
    def _spanning(self) -> Sparse:
        return orbital_basis(*self._orbitals)

    @cached_property
    def rank(self) -> int:
        if isinstance(self._phi, Natural) and self._psi.is_natural:
            return self._phi.group._structure.rank
        return int(self._orbitals[0].max()) + 1

    @property
    def basis(self) -> Sparse:
        lengths = sparse.diags_array(self._sizes**-0.5, shape=(len(self._sizes),) * 2)
        return (lengths @ self._spanning).T.tocsr()

    def basis_maps(self, exact: bool) -> Iterator[BasisMaps]:
        spanning, k = self._spanning.tocsr(), self.shape[1]
        first_row, first_column = np.divmod(spanning.indices[spanning.indptr[:-1]], k)
        for rows, row_cell, row_place in _cell_lookups(self._phi):
            for columns, column_cell, column_place in _cell_lookups(self._psi):
                chosen = np.flatnonzero((row_cell[first_row] >= 0) & (column_cell[first_column] >= 0))
                for numbers in batches(len(chosen), max(rows.shape[1], columns.shape[1]) ** 2):
                    batch = chosen[numbers]
                    entries = spanning[batch].tocoo()
                    values = np.zeros((len(batch), rows.shape[1], columns.shape[1]))
                    places = entries.row, row_place[entries.col // k], column_place[entries.col % k]
                    values[places] = entries.data
                    yield BasisMaps(
                        rows[row_cell[first_row[batch]]],
                        columns[column_cell[first_column[batch]]],
                        sympified(values) if exact else values,
                        sympified(self._sizes[batch].astype(int)) if exact else self._sizes[batch],
                    )

    @property
    def _is_square(self) -> bool:
        return self._psi is self._phi or (self._phi.is_natural and self._psi.is_natural)

    @cached_property
    def alike(self) -> list[tuple[Alike, Alike]]:
        if isinstance(self._psi, Trivial):
            return [(trivial_part(self._phi), trivial_part(self._psi))] if self.rank else []
        found = permuted_alike(self._phi) if self._is_square else None
        return super().alike if found is None else [(each, each) for each in found]

    @cached_property
    def components(self) -> tuple[SharedComponent, ...]:
        inputs = permuted_components(self._phi)
        if self._is_square:
            return tuple(SharedComponent(part, part) for part in inputs)
        outputs, rng = permuted_components(self._psi), np.random.default_rng(0)
        for _ in range(ATTEMPTS):
            shared = tuple(_linked(inputs, outputs, self.project(rng.standard_normal((1, *self.shape)))[0]))
            if sum(part.rank for part in shared) == self.rank:
                return shared
        raise ArithmeticError("the decomposition did not converge; please report this group.")

    def _upload(self, device: Device) -> Kernel:
        averager = device.sparse(sparse.csr_array(self._spanning / self._sizes[:, None]))
        spreader = device.sparse(sparse.csr_array(self._spanning.T))

        def project(maps: Array) -> Array:
            return (spreader @ (averager @ maps.reshape(maps.shape[0], -1).T)).T.reshape(maps.shape)

        return project

    def project(self, maps: Floats) -> Floats:
        """Average each orbital. Every entry is in some mean, so checking the means saves a pass over the stack."""
        if self._orbitals[1] is not None:
            return in_batches(self._project_signed, maps)
        if len(maps) > _FEW_MAPS:
            return in_batches(self._project_unsigned, maps)
        # For so few maps the adding matrix would cost more than it saves, and several times their memory.
        means = finite(np.array([np.bincount(self._labels, W.ravel()) for W in maps])) / self._sizes
        return means.take(self._labels, axis=1).reshape(maps.shape)

    def _project_signed(self, maps: Floats, out: Floats) -> None:
        finite(maps)  # an entry that must vanish is in no mean
        means = finite((self._spanning @ maps.reshape(len(maps), -1).T).T) / self._sizes
        out[:] = (means @ self._spanning).reshape(out.shape)

    def _project_unsigned(self, maps: Floats, out: Floats) -> None:
        orbitals, sizes, adder = self._adder(len(maps))
        lanes = (adder @ maps.ravel()).reshape(len(sizes), -1)
        means = finite(lanes @ np.ones(lanes.shape[1])) / sizes
        means.take(orbitals, out=out.reshape(-1), mode="wrap")

    def _adder(self, count: int) -> tuple[Ints, Floats, Sparse]:
        """For `count` maps as one long vector: each entry's orbital, the orbitals' sizes, and a matrix that adds."""
        found = self._adders.get(count)
        if found is None:
            rank = len(self._sizes)
            lanes = _LANES if 2 * rank * _LANES <= min(len(self._labels), _MOST_SUMS) else 1
            orbitals = (self._labels + rank * np.arange(count)[:, None]).ravel()
            sums = (orbitals * lanes + np.arange(len(orbitals)) % lanes).astype(np.int32)
            starts = np.arange(len(sums) + 1, dtype=np.int32)
            adder = sparse.csc_array((np.ones(len(sums)), sums, starts), (count * rank * lanes, len(sums)))
            found = orbitals, np.tile(self._sizes, count), adder
            self._adders = dict([*self._adders.items(), (count, found)][-_KEPT_ADDERS:])
        return found


def _linked(inputs: list[Component], outputs: list[Component], link: Floats) -> Iterator[SharedComponent]:
    """Pair equal irreducibles. A random equivariant map joins them by multiples of isometries that align them."""
    on_outputs = np.hstack([part.coordinates(link).reshape(len(link), -1) for part in outputs])
    starts = np.cumsum([0] + [part.embedding.shape[1] for part in outputs])
    for part in inputs:
        from_first_copy = part.coordinates(on_outputs.T)[:, 0]
        strengths = np.add.reduceat((from_first_copy**2).sum(axis=1), starts[:-1])
        match = int(strengths.argmax())
        if strengths[match] > _ABSENT_LINK:
            D = part.dimension
            links = from_first_copy[starts[match] : starts[match + 1]].reshape(-1, D, D)
            copies = np.arange(len(links) + 1)
            embedding = outputs[match].embedding @ sparse.bsr_array((isometries(links), copies[:-1], copies))
            yield SharedComponent(part, replace(part, embedding=sparse.csc_array(embedding)))


def _cell_lookups(rule: Rule) -> Iterator[tuple[Ints, Ints, Ints]]:
    """For each size of block: the blocks, and each coordinate's block (−1 for other sizes) and place in it."""
    for blocks in cells_by_size(rule.coordinate_blocks):
        block, place = np.full((2, rule.dimension), -1)
        block[blocks], place[blocks] = np.indices(blocks.shape)
        yield blocks, block, place


class ClusterMeans(Orbitals):
    """All permutations within large clusters: the orbitals are blocks, so whole rows are added and copied."""

    def __init__(self, nodes: Rule, clusters: Ints) -> None:
        super().__init__(nodes, nodes)
        self._clusters = clusters
        self._members = np.bincount(clusters)
        self._row_adders: dict[int, Sparse] = {}

    @property
    def rank(self) -> int:
        return young_rank(self._members)

    @cached_property
    def _pairs(self) -> Floats:
        """The number of entries in each block, off the diagonal."""
        return np.maximum(1.0, np.outer(self._members, self._members) - np.diag(self._members))

    def _row_adder(self, count: int) -> Sparse:
        """Return the matrix that adds up each cluster's rows, in `count` matrices below each other."""
        if count not in self._row_adders:
            rows = (self._clusters + len(self._members) * np.arange(count)[:, None]).ravel()
            self._row_adders[count] = membership(rows).T
        return self._row_adders[count]

    def project(self, maps: Floats) -> Floats:
        return in_batches(self._project_blocks, maps)

    def _project_blocks(self, maps: Floats, out: Floats) -> None:
        count, N, M = len(maps), len(self._clusters), len(self._members)
        rows = self._row_adder(count) @ maps.reshape(-1, N)
        blocks = (self._row_adder(1) @ rows.T).T.reshape(count, M, M)
        diagonals = (self._row_adder(count) @ maps.diagonal(0, 1, 2).ravel()).reshape(count, M)
        blocks[:, np.arange(M), np.arange(M)] -= diagonals
        means = finite(blocks) / self._pairs
        means.take(self._clusters, axis=2).take(self._clusters, axis=1, out=out, mode="wrap")
        out[:, np.arange(N), np.arange(N)] = (diagonals / self._members)[:, self._clusters]

    def _upload(self, device: Device) -> Kernel:
        identity = np.eye(len(self._members))
        membership, within = device.array(identity[self._clusters]), device.array(identity)
        clusters, nodes = device.array(self._clusters), device.array(np.arange(len(self._clusters)))
        members, pairs = device.array(1.0 * self._members), device.array(self._pairs)

        def project(maps: Array) -> Array:
            diagonals = maps[:, nodes, nodes] @ membership
            means = (membership.T @ (maps @ membership) - diagonals[:, None] * within) / pairs
            out = means[:, clusters[:, None], clusters]
            out[:, nodes, nodes] = (diagonals / members)[:, clusters]
            return out

        return project
