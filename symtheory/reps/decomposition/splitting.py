"""Split a space into irreducibles, from three random equivariant maps of it.

The eigenspaces of a random symmetric equivariant map are irreducible. By Schur's lemma another random
equivariant map links two of them only if they are copies of each other, and then by a multiple of an
isometry, which aligns their bases. The third map checks the result. No character table is needed.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from symtheory._core.checks import require_entries
from symtheory._core.types import Floats, Ints, Mask, Sparse
from symtheory.groups.permutations.action import Action, cells, components
from symtheory.groups.permutations.orbitals import orbitals
from symtheory.reps.decomposition.components import Component, as_sparse

PROBES = 3
ATTEMPTS = 20

# The maps have entries of about 1. For exact matrices:
_EQUAL_EIGENVALUES = 1e-9
_ABSENT_LINK = 1e-5  # an eigenvector is off by rounding over the gap, which is at least the above


@dataclass(frozen=True)
class Copies:
    """A component in dense arrays: the (d, m, D) basis, and the (0, 1 or 3, D, D) imaginary units."""

    basis: Floats
    imaginary_units: Floats

    @property
    def columns(self) -> Floats:
        return self.basis.reshape(len(self.basis), -1)

    @property
    def rank(self) -> int:
        return int((1 + len(self.imaginary_units)) * self.basis.shape[1] ** 2)

    def as_component(self) -> Component:
        units = tuple(map(as_sparse, self.imaginary_units))
        return Component(as_sparse(self.columns), self.basis.shape[2], units)


def orbital_basis(labels: Ints, signs: Ints | None) -> Sparse:
    """Return a row of 0 and ±1 for each orbital. Column-major storage takes the labels without sorting them."""
    flat, shape = labels.ravel(), (int(labels.max()) + 1, labels.size)
    if signs is None:
        starts = np.arange(len(flat) + 1, dtype=np.int32)
        return sparse.csc_array((np.ones(len(flat)), flat, starts), shape=shape)
    alive = flat >= 0
    starts = np.concatenate([[0], np.cumsum(alive)])
    return sparse.csc_array((signs.ravel()[alive].astype(np.float64), flat[alive], starts), shape=shape)


def split_exactly(spanning: Floats | Sparse, squares: Ints | int, within: Mask | bool = True) -> list[Copies]:
    """Split a space, given orthogonal rows that span its equivariant maps. Their number proves the result.

    `squares` are their squared lengths. Each copy lies on coordinates that `within` joins, apart from rounding.
    """
    rng = np.random.default_rng(0)  # it picks the bases; the components are the same for every draw
    rank, size = spanning.shape[0], math.isqrt(spanning.shape[1])
    for _ in range(ATTEMPTS):
        probes = rng.standard_normal((PROBES, size, size))
        probes[0] *= within
        for W in probes.reshape(PROBES, -1):
            W[:] = spanning.T @ (spanning @ W / squares)
        found = split(probes, 0, rng)
        if found is not None and sum(copies.rank for copies in found) == rank:
            return found
    raise ArithmeticError("the decomposition did not converge; please report this group.")


def split_by_orbit(action: Action) -> list[Component]:
    """Return the nontrivial components of a permutation action, with each copy on a single orbit."""
    require_entries(action.degree**2, "the change of basis", "use fewer nodes")
    spanning, orbit, found = orbital_basis(orbitals(action, action), None), action.orbit_labels, []
    for copies in split_exactly(spanning, np.bincount(spanning.indices), orbit[:, None] == orbit):
        homes = orbit[np.abs(copies.basis[:, :, 0]).argmax(axis=0)]
        basis = copies.basis * (orbit[:, None] == homes)[:, :, None]
        if abs(basis[:, 0, 0].sum()) < 1 / 2:  # a unit vector on an orbit is constant, or has the sum 0
            found.append(Copies(basis, copies.imaginary_units).as_component())
    return found


def split(probes: Floats, blur: float, rng: np.random.Generator) -> list[Copies] | None:
    """The components, or None after an unlucky draw. The probes are equivariant to within `blur`."""
    splitter, linker, witness = probes
    weakest = max(_ABSENT_LINK, 30 * blur**0.5)
    values, vectors = np.linalg.eigh(splitter + splitter.T)
    starts = np.flatnonzero(np.diff(values, prepend=-np.inf) > max(_EQUAL_EIGENVALUES, 30 * blur))
    spaces = [slice(*ends) for ends in pairwise([*starts, len(values)])]
    links = vectors.T @ linker @ vectors
    strengths = np.add.reduceat(np.add.reduceat(links**2, starts, axis=0), starts, axis=1)

    found = []
    for linked in cells(components(len(spaces), *np.nonzero(strengths > weakest**2))):
        copies = [spaces[i] for i in linked]
        if len({space.stop - space.start for space in copies}) > 1:
            return None
        # LAPACK's basis of an eigenspace differs between machines, and this one does not.
        first = vectors[:, copies[0]]
        alignments = isometries(first.T @ rng.standard_normal(first.shape))[None]
        if len(copies) > 1:
            steps = isometries(np.array([links[space, copies[0]] for space in copies[1:]]))
            alignments = np.concatenate([alignments, steps @ alignments[0]])
        basis = np.array([vectors[:, space] for space in copies]) @ alignments
        is_even = basis.shape[2] % 2 == 0  # an odd dimension is always of real type
        endomorphisms = (
            basis[0].T @ probes[:2] @ basis[0] if is_even else np.zeros((1, *alignments.shape[1:]))
        )
        found.append(Copies(basis.transpose(1, 0, 2), imaginary_units(endomorphisms, weakest)))
    return found if _has_block_form(witness, found, weakest) else None


def isometries(multiples: Floats) -> Floats:
    """The orthogonal factor of a matrix, or of each in a stack."""
    left, _, right = np.linalg.svd(multiples, full_matrices=False)
    return np.asarray(left @ right)


def imaginary_units(endomorphisms: Floats, weakest: float = _ABSENT_LINK) -> Floats:
    """Return the imaginary units (none; i; or i, j and k) from equivariant maps of one irreducible."""
    size = endomorphisms.shape[1]
    candidates = endomorphisms - endomorphisms.mT
    units: list[Floats] = []
    while len(units) < 2:
        lengths = np.linalg.norm(candidates, axis=(1, 2))
        if lengths.max() <= weakest:
            return np.reshape(units, (-1, size, size))
        unit = isometries(candidates[(lengths > lengths.max() / 2).argmax()])
        candidates = candidates - (candidates * unit).sum(axis=(1, 2), keepdims=True) * unit / size
        units.append(unit)
    return np.array([*units, units[0] @ units[1]])


def _has_block_form(W: Floats, found: list[Copies], tolerance: float) -> bool:
    """Whether the components account for a random equivariant map, and so for all."""
    U = np.hstack([copies.columns for copies in found])
    rest, start = U.T @ W @ U, 0
    for copies in found:
        _, count, size = copies.basis.shape
        own = slice(start, start := start + count * size)
        units = np.concatenate([np.eye(size)[None], copies.imaginary_units]).reshape(-1, size**2) / size**0.5
        blocks = rest[own, own].reshape(count, size, count, size).swapaxes(1, 2).reshape(-1, size**2)
        blocks = (blocks - blocks @ units.T @ units).reshape(count, count, size, size)
        rest[own, own] = blocks.swapaxes(1, 2).reshape(count * size, -1)
    return bool(np.abs(rest).max() <= tolerance)


def split_product(left: Component, right: Component) -> list[Component]:
    """The product of an irreducible of G and one of H, as irreducibles of G x H.

    It is irreducible if one of the two is of real type. Otherwise products of their units split it.
    """
    size = left.dimension * right.dimension
    if not (left.imaginary_units and right.imaginary_units):
        left_one, right_one = sparse.eye_array(left.dimension), sparse.eye_array(right.dimension)
        units = [sparse.kron(unit, right_one, "csc") for unit in left.imaginary_units]
        units += [sparse.kron(left_one, unit, "csc") for unit in right.imaginary_units]
        return [Component(sparse.eye_array(size, format="csc"), size, tuple(units))]
    require_entries(16 * size**2, "splitting a product of two complex irreducibles", "use smaller ones")
    span = np.array([np.kron(a, b).ravel() for a in left.units for b in right.units])
    return [copies.as_component() for copies in split_exactly(span, size)]
