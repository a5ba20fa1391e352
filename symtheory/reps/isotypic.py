"""The real isotypic decomposition, found from the equivariant maps alone.

The eigenspaces of a random symmetric equivariant map are irreducible. By Schur's lemma another random
equivariant map links two of them only if they are copies of each other, and then by a multiple of an
isometry, which aligns their bases. No character table is needed, so the group's order does not matter.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from symtheory._core.checks import require_entries
from symtheory._core.types import Floats
from symtheory.groups import Group
from symtheory.groups.permutations.action import cells
from symtheory.reps.projection import Projection
from symtheory.reps.representation import Representation, as_representation

_TYPES = {1: "real", 2: "complex", 4: "quaternionic"}
_ATTEMPTS = 20


@dataclass(frozen=True, eq=False)
class Component:
    """All the copies of one real irreducible.

    `basis[:, i, :]` is an orthonormal basis of copy i, and the group has the same matrices in each copy.
    `units` holds 1, 2 or 4 orthogonal matrices, the identity first, that span all which commute with those.
    """

    basis: Floats
    units: Floats

    @property
    def dimension(self) -> int:
        return int(self.basis.shape[2])

    @property
    def multiplicity(self) -> int:
        return int(self.basis.shape[1])

    @property
    def type(self) -> str:
        """Whether the commuting matrices form the "real", "complex" or "quaternionic" numbers."""
        return _TYPES[len(self.units)]

    def __repr__(self) -> str:
        return f"<{self.multiplicity} x {self.type} irreducible of dimension {self.dimension}>"


@dataclass(frozen=True, eq=False)
class Decomposition:
    """A representation as a sum of real irreducibles, ordered by dimension, type and multiplicity."""

    components: tuple[Component, ...]

    @property
    def change_of_basis(self) -> Floats:
        """An orthogonal U for which Uᵀ φ(g) U is block diagonal, with each irreducible's copies in a row."""
        return np.hstack([part.basis.reshape(len(part.basis), -1) for part in self.components])

    @property
    def rank(self) -> int:
        """Σ e m²: the dimension of the equivariant maps of the space to itself."""
        return sum(len(part.units) * part.multiplicity**2 for part in self.components)

    def __str__(self) -> str:
        rows = (f"{part.dimension:9}  {part.type:12}  {part.multiplicity:12}" for part in self.components)
        return "\n".join(["dimension  type          multiplicity", *rows])


@dataclass(frozen=True, eq=False)
class SharedComponent:
    """An irreducible that both φ and ψ contain, with the same matrices in all copies on both sides."""

    inputs: Floats
    outputs: Floats
    units: Floats

    @property
    def kind(self) -> tuple[int, int, int, int]:
        """(D, e, m, m′): the dimension, the number of units, and the two multiplicities."""
        return self.units.shape[1], len(self.units), self.inputs.shape[1], self.outputs.shape[1]

    def with_channels(self, in_channels: int, out_channels: int) -> SharedComponent:
        """The same irreducible in `phi.channels(in_channels)` and `psi.channels(out_channels)`."""
        sides = ((self.inputs, in_channels), (self.outputs, out_channels))
        inputs, outputs = (basis if c == 1 else np.kron(basis, np.eye(c)[:, :, None]) for basis, c in sides)
        return SharedComponent(inputs, outputs, self.units)


def decompose(phi: Representation | Group) -> Decomposition:
    """Split a representation into real irreducibles.

    >>> from symtheory import group
    >>> print(decompose(group("S100 x C3")))
    dimension  type          multiplicity
            1  real                     2
            2  complex                  1
           99  real                     1
    """
    Q = Projection(as_representation(phi, "phi"))
    if Q.phi.is_natural and Q.group.is_young:
        return _of_clusters(Q.group)
    rng = np.random.default_rng(0)  # it picks the bases; the components are the same for every draw
    for _ in range(_ATTEMPTS):
        found = _attempt(Q, rng)
        if found is not None and found.rank == Q.rank and _spans_equivariant_maps(found, Q, rng):
            return found
    raise ValueError("the matrices are too inexact to decompose; give their entries to full precision.")


def shared_components(Q: Projection) -> list[SharedComponent]:
    """The blocks of Q's range: each adds e m m′ to its rank."""
    inputs = decompose(Q.phi).components
    if Q.psi is Q.phi:
        return [SharedComponent(part.basis, part.basis, part.units) for part in inputs]
    outputs = decompose(Q.psi)
    starts = np.cumsum([0] + [part.multiplicity * part.dimension for part in outputs.components])
    rng = np.random.default_rng(0)
    for _ in range(_ATTEMPTS):
        link = Q(rng.standard_normal(Q.shape)) @ outputs.change_of_basis
        shared = []
        for part in inputs:
            row = part.basis[:, 0].T @ link
            strengths = np.add.reduceat((row**2).sum(axis=0), starts[:-1])
            if strengths.max() > 1e-8:
                match = int(strengths.argmax())
                links = row[:, starts[match] : starts[match + 1]].reshape(part.dimension, -1, part.dimension)
                copies = outputs.components[match].basis.transpose(1, 0, 2) @ _isometries(
                    links.transpose(1, 2, 0)
                )
                shared.append(SharedComponent(part.basis, copies.transpose(1, 0, 2), part.units))
        if sum(len(s.units) * s.inputs.shape[1] * s.outputs.shape[1] for s in shared) == Q.rank:
            return shared
    raise ValueError("the matrices are too inexact to decompose; give their entries to full precision.")


def _of_clusters(group: Group) -> Decomposition:
    """The cluster means are copies of the trivial one, and each cluster's deviations are an irreducible."""
    from scipy.linalg import helmert

    require_entries(group.degree**2, "the change of basis", "use fewer nodes")
    clusters = cells(group.action.orbit_labels)
    means, components = np.zeros((group.degree, len(clusters), 1)), []
    for index, cluster in enumerate(clusters):
        means[cluster, index] = len(cluster) ** -0.5
        if len(cluster) > 1:
            deviations = np.zeros((group.degree, 1, len(cluster) - 1))
            deviations[cluster, 0] = helmert(len(cluster)).T
            components.append(Component(deviations, np.eye(len(cluster) - 1)[None]))
    return _in_order([Component(means, np.ones((1, 1, 1))), *components])


def _in_order(components: list[Component]) -> Decomposition:
    return Decomposition(tuple(sorted(components, key=lambda c: (c.dimension, len(c.units), c.multiplicity))))


def _attempt(Q: Projection, rng: np.random.Generator) -> Decomposition | None:
    splitter, linker = Q(rng.standard_normal((2, *Q.shape)))
    values, vectors = np.linalg.eigh(splitter + splitter.T)
    # Rounded matrices split an eigenvalue by about as much as they move an equivariant map.
    blur = 0 if Q.is_exact else max(np.abs(g @ splitter @ g.T - splitter).max() for g in Q.phi.images)
    noise = max(1e-9, 100 * blur)
    starts = np.flatnonzero(np.diff(values, prepend=-np.inf) > noise)
    spaces = [slice(*ends) for ends in pairwise([*starts, len(values)])]
    links = vectors.T @ linker @ vectors
    strengths = np.sqrt(np.add.reduceat(np.add.reduceat(links**2, starts, axis=0), starts, axis=1))
    linked = (strengths + strengths.T > max(1e-5, 10 * noise)) | np.eye(len(starts), dtype=bool)
    leader = linked.argmax(axis=1)
    extra = (
        vectors.T @ Q(rng.standard_normal((6, *Q.shape)))
        if (np.diff([*starts, len(values)]) % 2 == 0).any()
        else None
    )
    components = []
    for first in np.unique(leader):
        copies = [spaces[i] for i in np.flatnonzero(leader == first)]
        if len({space.stop - space.start for space in copies}) > 1:
            return None
        alignments = _isometries(np.array([links[space, copies[0]] for space in copies]))
        basis = np.array([vectors[:, space] for space in copies]) @ alignments
        units: Floats = np.eye(basis.shape[2])[None]
        if extra is not None and basis.shape[2] % 2 == 0:  # an odd dimension is always of real type
            units = _units(alignments[0].T @ extra[:, copies[0]] @ basis[0])
        if len(units) not in _TYPES:
            return None
        components.append(Component(basis.transpose(1, 0, 2), units))
    return _in_order(components)


def _isometries(multiples: Floats) -> Floats:
    """The orthogonal factor of each matrix in a stack."""
    left, _, right = np.linalg.svd(multiples)
    return np.asarray(left @ right)


def _units(endomorphisms: Floats) -> Floats:
    """The identity and the imaginary units, from random equivariant maps of one irreducible."""
    size = endomorphisms.shape[1]
    imaginary = (endomorphisms - endomorphisms.mT).reshape(len(endomorphisms), -1)
    _, lengths, directions = np.linalg.svd(imaginary, full_matrices=False)
    return np.concatenate(
        [np.eye(size)[None], directions[lengths > 1e-3].reshape(-1, size, size) * size**0.5]
    )


def _spans_equivariant_maps(found: Decomposition, Q: Projection, rng: np.random.Generator) -> bool:
    """Whether a random map of the block form is equivariant, which with the right rank proves the form."""
    W = np.zeros(Q.shape)
    for part in found.components:
        weights = rng.standard_normal((part.multiplicity, part.multiplicity, len(part.units)))
        block = np.einsum("iju,uab->iajb", weights, part.units).reshape(part.basis[0].size, -1)
        flat = part.basis.reshape(len(W), -1)
        W += flat @ block @ flat.T
    return bool(np.linalg.norm(Q.complement(W)) <= (1e-9 if Q.phi.points else 1e-5) * np.linalg.norm(W))
