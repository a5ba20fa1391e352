"""The representations that hidden layers carry."""

import math

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Ints
from symtheory.groups import Group
from symtheory.groups.permutations.partition import membership
from symtheory.learning.nn.derived import OnOrbit, OnSignedPoints, generators_of
from symtheory.reps import Projection, Representation
from symtheory.reps.facts import algebra_matrices, outer_factors, points_of

MOST_POINTS = 128
"""The largest orbit to lift to. A hidden layer's matrix grows with its square."""

INEXACT = 1e-4
"""A tolerance above the error of matrices typed to six digits, and far below anything drawn at random."""


def only_permutes(phi: Representation) -> bool:
    """Test whether φ only permutes coordinates, so that pointwise nonlinearities keep the symmetry."""
    return (points := points_of(phi)) is not None and not points.signed


def node_by_node(Q: Projection) -> tuple[Representation | None, Projection]:
    """Split points on permuted nodes into the action on the nodes and the maps at one node; else give None and Q.

    Hidden layers that are designed for one node then serve any number of them.
    """
    factors, on_outputs = outer_factors(Q.phi), outer_factors(Q.psi)
    if factors is None or only_permutes(Q.phi) or not only_permutes(factors[0]):
        return None, Q
    nodes, inputs = factors
    if on_outputs is not None and _holds(nodes, on_outputs[0]):
        return nodes, Projection(inputs, on_outputs[1])
    if Q.psi.acts_trivially:
        return nodes, Projection(inputs, Representation.trivial(inputs.group, Q.shape[1]))
    return None, Q


def hidden_space(Q: Projection, *, keeps_places: bool) -> Representation:
    """What a hidden channel carries: permutations where the group can be lifted to them, and else φ itself.

    With `keeps_places` its coordinates follow the order of φ's, as a graph convolution needs.
    """
    phi = Q.phi
    if only_permutes(phi) and only_permutes(Q.psi):
        return phi
    lift = None if keeps_places else _regular(phi)
    if lift is None and (points := points_of(phi)) is not None:
        return Representation(phi.group, OnSignedPoints(phi.group, phi)) if points.signed else phi
    if lift is None and not keeps_places:
        lift = _natural(phi)
    # With enough copies to hold the whole input, a channel is about as wide for every group.
    return phi if lift is None else lift.channels(math.ceil(phi.dimension / lift.dimension))


def _regular(phi: Representation) -> Representation | None:
    """The action on the orbit of a generic frame, if it is small. It contains all that φ can be mapped to."""
    if not (isinstance(phi.group, Group) or phi.group.is_listable):
        return None
    generators = generators_of(phi)
    orbit = np.random.default_rng(0).standard_normal((1, phi.dimension, 3))
    for index in range(MOST_POINTS):
        for matrix in generators:
            image = matrix @ orbit[index]
            if np.abs(orbit - image).max(axis=(1, 2)).min() > INEXACT:
                orbit = np.concatenate([orbit, image[None]])
        if len(orbit) == index + 1:
            return Representation(phi.group, OnOrbit(phi.group, phi, orbit))
        if len(orbit) > MOST_POINTS:
            break
    return None


def _natural(phi: Representation) -> Representation | None:
    """The action on the group's own nodes, if it has every irreducible of φ."""
    if not isinstance(phi.group, Group) or phi.group.degree > max(MOST_POINTS, 2 * phi.dimension):
        return None
    natural = Representation(phi.group)
    return natural if _holds(natural, phi) else None


def _holds(phi: Representation, psi: Representation) -> bool:
    """Whether φ has every irreducible of ψ."""
    return phi == psi or attainable_outputs(Projection(phi, psi)).shape[1] == psi.dimension


def vectors_of(phi: Representation) -> Ints:
    """Label the smallest sets of coordinates that the group only rotates, or moves as wholes onto one another.

    For points in space these are the points. Their lengths are then permuted, which is what a gate needs.
    """
    generators = [abs(matrix) > ROUNDING for matrix in generators_of(phi)]
    together = sum(map(abs, algebra_matrices(phi)), sparse.eye_array(phi.dimension))
    count = phi.dimension + 1
    while True:
        found, labels = connected_components(together, directed=False)
        if found == count:
            return np.asarray(labels)
        count, members = found, membership(labels)
        # Each set is joined to its first coordinate, and so is all that a generator makes of one set.
        images = [*(g @ members for g in generators), *(g.T @ members for g in generators)]
        sets = sparse.csc_array(sparse.hstack([members, *images]))
        firsts = np.repeat(sets.indices[sets.indptr[:-1]], np.diff(sets.indptr))
        together = sparse.coo_array((np.ones(sets.nnz), (firsts, sets.indices)), shape=together.shape)


def attainable_outputs(Q: Projection, known: Floats | None = None) -> Floats:
    """An orthonormal basis of the outputs that equivariant maps can give, together with those `known`."""
    d, k = Q.shape
    basis = np.zeros((k, 0)) if known is None else known
    rng, probes = np.random.default_rng(0), 1
    while Q.rank and basis.shape[1] < k:
        images = Q(rng.standard_normal((probes, d, k))).reshape(-1, k)
        _, sizes, directions = np.linalg.svd(images - images @ basis @ basis.T, full_matrices=False)
        new = directions[sizes > INEXACT * np.linalg.norm(images, axis=1).max()]
        if not len(new):
            break
        basis, probes = np.hstack([basis, new.T]), 2 * probes
    return basis
