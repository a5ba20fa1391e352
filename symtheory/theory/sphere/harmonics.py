"""A kernel's eigenvalues on the sphere, and how many of the harmonics of each degree are equivariant."""

import math
from dataclasses import dataclass
from functools import lru_cache
from operator import mul
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_on_owner
from symtheory._core.checks import TooLargeError
from symtheory._core.types import Floats
from symtheory.groups import Group
from symtheory.groups.permutations.permutation_group import action_of
from symtheory.reps import Projection, Representation
from symtheory.reps.elements import ElementMatrices, output_components
from symtheory.reps.facts import polynomial_ranks
from symtheory.reps.polynomial_basis import PolynomialBasis, highest_degree, one_channel
from symtheory.theory.prediction import NoClosedForm
from symtheory.theory.sphere.target import has_clusters

_ANGLES = 4096
_MOST_DEGREES = 80
_MOST_COUNTED = 14  # degrees, for a group that is neither listed nor one of clusters
_MOST_HARMONICS = 1e16  # of one degree; past that, rounding would pass for their eigenvalue
_ROUNDING, _COARSEST = 1e-14, 1e-5


@dataclass(frozen=True, eq=False)
class Eigenvalues:
    """The eigenvalue `values[j]` holds on the `sizes[j]` harmonics of degree j. They leave a `rest` of the trace."""

    values: Floats
    sizes: Floats
    rest: float

    def up_to(self, count: int) -> "Eigenvalues":
        rest = self.rest + float(self.values[count:] @ self.sizes[count:])
        return Eigenvalues(self.values[:count], self.sizes[:count], rest)


@lru_cache(maxsize=16)
def eigenvalues(kernel: Any, d: int, fewest: int = 0) -> Eigenvalues:
    """Integrate k against Legendre's polynomials in d dimensions. None stands for the linear kernel x·x′.

    The midpoint rule in the angle converges fast even where k has a cusp, as the weight vanishes there.
    """
    angles = (np.arange(_ANGLES) + 0.5) * math.pi / _ANGLES
    cosines, weights = np.append(np.cos(angles), 1), np.append(np.sin(angles) ** (d - 2), 0)
    k = d * cosines if kernel is None else kernel.on_sphere(cosines, d)
    sizes = [math.comb(d + j - 1, j) - math.comb(max(0, d + j - 3), d - 1) for j in range(_MOST_DEGREES)]
    counts = np.array([size for size in sizes if size <= _MOST_HARMONICS], dtype=float)
    values = np.array([weights @ (k * each) / weights.sum() for each in _legendre(d, cosines, len(counts))])
    # No true eigenvalue is negative, so those that are show how coarsely a user's kernel rounds.
    rounding = max(_ROUNDING, -4 * (values * np.sqrt(counts)).min() / k[-1])
    if not rounding < _COARSEST:
        raise NoClosedForm(f"the {kernel} is not positive semidefinite on the sphere", "use another")
    values[values < rounding * k[-1] / np.sqrt(counts)] = 0
    rest = k[-1] - values @ counts
    found = Eigenvalues(values, counts, rest if rest > 1e4 * _ROUNDING * k[-1] else 0.0)
    return found if found.rest else found.up_to(max(fewest, np.flatnonzero(values)[-1] + 1))


def _legendre(d: int, t: Any, count: int) -> list[Any]:
    """Return the first `count` of Legendre's polynomials in d dimensions, at an array or a polynomial t."""
    found = [1 + 0 * t, t]
    for j in range(1, count - 1):
        found.append(((2 * j + d - 2) * t * found[j] - j * found[j - 1]) / (j + d - 2))
    return found[:count]


@lru_cache(maxsize=16)
def as_powers(kernel: Any, d: int, degree: int) -> tuple[float, ...]:
    """Return the coefficients of (x·x′)^j in the kernel's harmonics up to this degree. Some are negative."""
    spectrum, t = eigenvalues(kernel, d).up_to(degree + 1), np.polynomial.Polynomial([0, 1 / d])
    traces = spectrum.values * spectrum.sizes
    total = sum(map(mul, traces, _legendre(d, t, len(traces))), 0 * t)
    return tuple(map(float, total.coef))


@cached_on_owner
def equivariant_harmonics(Q: Projection, count: int) -> Floats:
    """Count the equivariant maps from H_j to each irreducible of the outputs, for up to `count` degrees."""
    try:
        symmetric = _polynomial_maps(Q, count)
    except TooLargeError as refusal:
        raise NoClosedForm(refusal.reason) from None
    return np.asarray((symmetric - np.pad(symmetric, [(0, 0), (2, 0)])[:, :-2]).round().clip(min=0))


def _polynomial_maps(Q: Projection, count: int) -> Floats:
    """Return the same for the homogeneous polynomials."""
    if Q.group.is_listable:
        return _from_elements(ElementMatrices.of(Q), count)
    if has_clusters(Q):
        return _for_clusters(Q, count)
    parts = output_components(Q)
    if sum(not part.is_trivial for part in parts) > 1:
        if count > _MOST_COUNTED // 2:
            count = min(_MOST_COUNTED // 2, highest_degree(Q) + 1)
        return np.transpose([_from_basis(Q, j) for j in range(count)])
    degree = min(count - 1, _MOST_COUNTED)
    invariants, maps = (
        np.array(polynomial_ranks(Q.phi, psi, degree), float)
        for psi in (Representation.trivial(Q.group), Q.psi)
    )
    maps -= invariants * sum(part.multiplicity for part in parts if part.is_trivial)
    return np.array([invariants if part.is_trivial else maps / part.multiplicity for part in parts])


def _from_elements(listed: ElementMatrices, count: int) -> Floats:
    """Take the mean of the characters' product. Newton's identities give that of Sym^j from the traces of powers."""
    order, d = len(listed.inputs), listed.Q.shape[0]
    entries = sparse.coo_array(listed.inputs.matrix)
    on_diagonal = entries.row, entries.col + entries.row // d * d
    power = step = sparse.csr_array((entries.data, on_diagonal), (order * d,) * 2)
    traces, symmetric = np.zeros((count, order)), np.ones((count, order))
    for j in range(1, count):
        traces[j], power = power.diagonal().reshape(order, d).sum(axis=1), power @ step
        symmetric[j] = (traces[j:0:-1] * symmetric[:j]).sum(axis=0) / j
    characters = np.array([rho.trace(axis1=1, axis2=2) for rho in listed.irreducibles])
    return np.asarray(characters @ symmetric.T / order)


def _for_clusters(Q: Projection, count: int) -> Floats:
    """The power sums up to degree N generate a cluster's invariants, and over them x to x^(N−1) span its maps."""
    assert isinstance(Q.group, Group)
    invariants = np.eye(1, count)[0]
    for size in np.bincount(action_of(Q.group).orbit_labels):
        for degree in range(1, min(size + 1, count)):
            for start in range(degree):
                invariants[start::degree] = invariants[start::degree].cumsum()
    counts = []
    for part in output_components(Q):
        generators = [1] if part.is_trivial else [0] + [1] * part.dimension  # how many of each degree
        counts.append(np.convolve(invariants, generators)[:count])
    return np.array(counts)


def _from_basis(Q: Projection, degree: int) -> list[float]:
    """Add up how much of each basis map lies in each irreducible."""
    basis, (psi, channels) = PolynomialBasis.of(Q, degree).columns.T, one_channel(Q)
    by_output = basis.reshape((-1, psi.dimension)) if basis.shape[0] else np.zeros((1, psi.dimension))
    moments = sparse.kron(by_output.T @ by_output, sparse.eye_array(channels))
    parts = output_components(Q)
    return [(moments @ part.embedding * part.embedding).sum() / part.multiplicity for part in parts]
