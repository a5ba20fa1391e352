"""Any matrices: in a basis of irreducibles, Schur's lemma leaves one number for each pair of copies and unit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.types import Array, Floats, Ints, Sparse
from symtheory.reps.decomposition.components import (
    Component,
    SharedComponent,
    in_each_copy,
    in_standard_order,
)
from symtheory.reps.decomposition.parts import Part, parts_of
from symtheory.reps.projection.method import (
    BasisMaps,
    Device,
    Kernel,
    Method,
    batches,
    factor_on,
    require_basis,
    sympified,
)
from symtheory.reps.rules.rule import Rule

_LARGEST_SOLVED = 400  # entries of a map, up to which the equations of equivariance are solved exactly


@dataclass(frozen=True)
class _LocalBases:
    """c copies that each touch s coordinates: those `places` (c, s), and the `bases` (c, s, D) on them."""

    places: Ints
    bases: Floats


class IsotypicBlocks(Method):
    def __init__(self, phi: Rule, psi: Rule) -> None:
        super().__init__((phi.dimension, psi.dimension))
        self._phi, self._psi = phi, psi

    @cached_property
    def _matches(self) -> dict[Part, tuple[Part, Sparse | None]]:
        """For each part of φ that ψ has too: that part, and the change of basis that aligns it."""
        if self._psi is self._phi:
            return {part: (part, None) for part in parts_of(self._phi)}
        matches: dict[Part, tuple[Part, Sparse | None]] = {}
        for own, other in product(parts_of(self._phi), parts_of(self._psi)):
            if own not in matches and (change := other.irreducible.intertwiner(own.irreducible)) is not None:
                matches[own] = other, change
        return matches

    @property
    def rank(self) -> int:
        return sum(
            (1 + len(own.irreducible.imaginary_units)) * own.multiplicity * other.multiplicity
            for own, (other, _) in self._matches.items()
        )

    @cached_property
    def components(self) -> tuple[SharedComponent, ...]:
        parts = parts_of(self._phi)
        inputs, shared = [part.as_component() for part in parts], []
        for index in in_standard_order(inputs):
            if match := self._matches.get(parts[index]):
                other, change = match
                embedding = other.embedding if change is None else in_each_copy(other.embedding, change)
                shared.append(SharedComponent(inputs[index], replace(inputs[index], embedding=embedding)))
        return tuple(shared)

    @cached_property
    def _local_pairs(self) -> list[tuple[_LocalBases, _LocalBases, Floats]]:
        return [
            (inputs, outputs, part.units)
            for part in self.components
            for inputs, outputs in product(_local_bases(part.on_inputs), _local_bases(part.on_outputs))
        ]

    @property
    def basis(self) -> Sparse:
        require_basis(sum(a.places.size * b.places.size * len(units) for a, b, units in self._local_pairs))
        d, k = self.shape
        rows = [sparse.csr_array((0, d * k))]
        for maps in self.basis_maps(exact=False):
            index, row, column = np.nonzero(maps.values)
            places = maps.rows[index, row] * k + maps.columns[index, column]
            entries = maps.values[index, row, column], (index, places)
            rows.append(sparse.csr_array(entries, shape=(len(maps.values), d * k)))
        return sparse.vstack(rows).T.tocsr()

    def basis_maps(self, exact: bool) -> Iterator[BasisMaps]:
        if exact and self._phi.is_exact and self._psi.is_exact and math.prod(self.shape) <= _LARGEST_SOLVED:
            yield self._exact_basis
            return
        for inputs, outputs, units in self._local_pairs:
            for maps in _maps_between(inputs, outputs, units):
                yield self._in_sympy(maps, units.shape[1]) if exact else maps

    def _in_sympy(self, maps: BasisMaps, D: int) -> BasisMaps:
        """Return the maps in exact numbers. They may stay floats only if the user gave floats."""
        from symtheory.reps.projection.exact import recognised

        if (values := recognised(maps.values * D**0.5)) is not None:
            return replace(maps, values=values, squares=D * maps.squares)
        if self._phi.was_given_floats or self._psi.was_given_floats:
            return replace(maps, values=sympified(maps.values))
        raise ValueError(
            "the equivariant maps of this representation are known only in floats, so the result would not "
            "be exact; pass numbers in floats, n included, or give the representation by matrices of floats."
        )

    @cached_property
    def _exact_basis(self) -> BasisMaps:
        from symtheory.reps.projection.exact import exact_basis

        return exact_basis(self._phi, self._psi)

    def _upload(self, device: Device) -> Kernel:
        if not self.components:
            return _zeros_like
        U = sparse.hstack([part.on_inputs.embedding for part in self.components], format="csc")
        V = sparse.hstack([part.on_outputs.embedding for part in self.components], format="csc")
        to_blocks = factor_on(device, U.T), factor_on(device, V.T)
        from_blocks = factor_on(device, U), factor_on(device, V)
        kinds = [part.kind for part in self.components]
        units = [device.array(p.units.reshape(len(p.units), -1) / p.kind[0] ** 0.5) for p in self.components]

        def project(maps: Array) -> Array:
            coordinates = _between(*to_blocks, maps)
            kept, top, left = _zeros_like(coordinates), 0, 0
            for (D, _, m, m_out), span in zip(kinds, units, strict=True):
                place = slice(None), slice(top, top + m * D), slice(left, left + m_out * D)
                pairs = coordinates[place].reshape(-1, m, D, m_out, D).swapaxes(2, 3).reshape(-1, D * D)
                pairs = (pairs @ span.T @ span).reshape(-1, m, m_out, D, D)
                kept[place] = pairs.swapaxes(2, 3).reshape(-1, m * D, m_out * D)
                top, left = top + m * D, left + m_out * D
            return _between(*from_blocks, kept)

        return project


def _zeros_like(maps: Array) -> Array:
    """Return zeros of the same shape, in a way that every array library knows and PyTorch can differentiate."""
    return maps - maps


def _between(left: Sparse, right: Sparse, maps: Array) -> Array:
    """left W rightᵀ for each W of a stack, with both as left factors."""
    count, d, k = maps.shape
    rows = (right @ maps.reshape(count * d, k).T).reshape(-1, count, d).swapaxes(0, 2)
    return (left @ rows.reshape(d, -1)).reshape(-1, count, rows.shape[2]).swapaxes(0, 1)


def _local_bases(component: Component) -> list[_LocalBases]:
    entries, size, D = component.embedding.tocoo(), component.embedding.shape[0], component.dimension
    copy, column = np.divmod(entries.col.astype(np.intp), D)
    touched, place = np.unique(copy * size + entries.row, return_inverse=True)
    bases = np.zeros((len(touched), D))
    bases[place, column] = entries.data
    copy, row = np.divmod(touched, size)
    counts = np.bincount(copy)[copy]
    return [
        _LocalBases(row[counts == s].reshape(-1, s), bases[counts == s].reshape(-1, s, D))
        for s in np.unique(counts)
    ]


def _maps_between(inputs: _LocalBases, outputs: _LocalBases, units: Floats) -> Iterator[BasisMaps]:
    shape = len(inputs.bases), len(outputs.bases), len(units)
    for batch in batches(math.prod(shape), max(inputs.places.shape[1], outputs.places.shape[1]) ** 2):
        i, j, unit = np.unravel_index(batch, shape)
        values = inputs.bases[i] @ units[unit] @ outputs.bases[j].mT / units.shape[1] ** 0.5
        yield BasisMaps(inputs.places[i], outputs.places[j], values, np.ones(len(batch), dtype=int))
