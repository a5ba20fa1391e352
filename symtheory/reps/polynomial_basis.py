"""An orthonormal basis of the equivariant polynomial maps of one degree. The group is never listed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from symtheory._core.caching import cached_on_owner
from symtheory._core.checks import TooLargeError
from symtheory._core.types import Floats, Sparse
from symtheory.groups.permutations.action import Action
from symtheory.reps import matrices
from symtheory.reps.decomposition.permuted import signed_orbitals
from symtheory.reps.decomposition.splitting import orbital_basis
from symtheory.reps.projection.projection import Projection
from symtheory.reps.representation import Representation
from symtheory.reps.rules.combined import without_channels
from symtheory.reps.rules.powers import Symmetric
from symtheory.reps.rules.rule import Points, Rule, Trivial

MAX_PAIRS = 2**25
"""Of a monomial and an output."""

_HIGHEST, _MOST_MONOMIALS = 12, 2**16  # so many take about a millisecond for each row
_MOST_SUMS = 4096  # among which the maps are found by a dense eigenproblem
_BROKEN = 1e-7  # a map of length 1 that the generators move by more than the root of this is not equivariant


@dataclass(frozen=True, eq=False)
class PolynomialBasis:
    """Maps from the monomials x^α √(j! / α!) to one channel of the outputs. All `channels` share them."""

    columns: Sparse
    """A column for each map, flattened by rows."""
    channels: int

    @staticmethod
    @cached_on_owner
    def of(Q: Projection, degree: int) -> "PolynomialBasis":
        require_basis(Q, degree)
        psi, channels = one_channel(Q)
        return PolynomialBasis(_basis(Q.phi, degree, psi), channels)

    def project(self, coefficients: Floats) -> Floats:
        """Return Q of a homogeneous map, which has a row for each monomial and a column for each output."""
        by_channel = coefficients.reshape(-1, self.channels)
        return np.reshape(self.columns @ (self.columns.T @ by_channel), coefficients.shape)


def one_channel(Q: Projection) -> tuple[Rule, int]:
    """Split the outputs into one channel's representation and the number of channels."""
    rule, channels = without_channels(Q.psi._rule)
    return (Trivial(rule.group, 1), Q.shape[1]) if isinstance(rule, Trivial) else (rule, channels)


def highest_degree(Q: Projection) -> int:
    """Return the highest degree whose basis is quick to find and to evaluate. Rotations need an eigenproblem."""
    pairs = MAX_PAIRS // (4 if Q.permutes else 64)
    limit = min(_MOST_MONOMIALS, pairs // one_channel(Q)[0].dimension)
    return max(j for j in range(_HIGHEST + 1) if not j or math.comb(Q.shape[0] + j - 1, j) <= limit)


def require_basis(Q: Projection, degree: int) -> None:
    pairs = math.comb(Q.shape[0] + degree - 1, degree) * one_channel(Q)[0].dimension
    if pairs > MAX_PAIRS:
        raise TooLargeError(
            f"polynomial maps of degree {degree} have {pairs:,} coefficients here, and the limit is {MAX_PAIRS:,}; "
            "use a lower degree."
        )


def monomials(X: Floats, degree: int) -> Floats:
    """Return the coordinates of each row's x ⊗ ... ⊗ x in the symmetric power, as the columns of a matrix."""
    d, columns = X.shape[1], np.ascontiguousarray(X.T)
    products, first, repeats = np.ones((1, len(X))), np.array([d - 1]), np.zeros(1)
    for j in range(1, degree + 1):
        # In their order, the monomials that start with v are v times a tail of those of one degree less.
        starts = np.searchsorted(first, np.arange(d))
        counts = [np.where(first[start:] == v, repeats[start:] + 1, 1) for v, start in enumerate(starts)]
        first, repeats = np.repeat(np.arange(d), len(first) - starts), np.concatenate(counts)
        products = np.concatenate(
            [column * products[start:] for column, start in zip(columns, starts, strict=True)]
        )
        products *= np.sqrt(j / repeats)[:, None]
    return products


def _basis(phi: Representation, degree: int, psi: Rule) -> Sparse:
    """Sum over the orbits of the signed permutations in the group, and then solve what the other generators ask."""
    power = phi.symmetric_power(degree)._rule
    if power.permutes and psi.permutes:
        return Projection(Representation._of(power), Representation._of(psi)).basis

    def raised(matrix: Sparse) -> Sparse:
        return Symmetric(phi.group, phi._rule, degree)._of_element(matrix) if degree else sparse.eye_array(1)

    signed, others = list[tuple[Sparse, Sparse]](), list[tuple[Sparse, Sparse]]()
    for on_inputs, on_outputs in _elements(phi._rule, psi):
        is_signed = all(matrices.signed_points(each) is not None for each in (on_inputs, on_outputs))
        (signed if is_signed else others).append((raised(on_inputs), on_outputs))
    sides = (
        _points([pair[side] for pair in signed], rule.dimension) for side, rule in enumerate((power, psi))
    )
    sums = orbital_basis(*signed_orbitals(*sides)).T.tocsr()
    if (count := sums.shape[1]) > _MOST_SUMS:
        return Projection(Representation._of(power), Representation._of(psi)).basis
    sums = sums @ sparse.diags_array(np.bincount(sums.indices, minlength=count) ** -0.5, shape=(count, count))
    defects = np.zeros((count, count))
    for left, right in [*others, *zip(power.algebra_matrices, psi.algebra_matrices, strict=True)]:
        moved = sparse.kron(left, sparse.eye_array(psi.dimension), format="csr") @ sums
        moved -= sparse.kron(sparse.eye_array(power.dimension), right.T, format="csr") @ sums
        defects += (moved.T @ moved).toarray()
    values, vectors = np.linalg.eigh(defects)
    return sums @ matrices.cleaned(vectors[:, values < _BROKEN])


def _elements(phi: Rule, psi: Rule) -> Iterator[tuple[Sparse, Sparse]]:
    """Yield the generators, and each quarter or half turn along the algebra that is a signed permutation."""
    for pair in zip(phi.generator_matrices, psi.generator_matrices, strict=True):
        yield matrices.cleaned(matrices.numeric(pair[0])), matrices.cleaned(matrices.numeric(pair[1]))
    for pair in zip(phi.algebra_matrices, psi.algebra_matrices, strict=True):
        for angle in (math.pi / 2, math.pi):
            turns = [matrices.cleaned(linalg.expm(angle * each.toarray())) for each in pair]
            if all(matrices.signed_points(turn) is not None for turn in turns):
                yield turns[0], turns[1]
                break


def _points(signed: list[Sparse], size: int) -> Points:
    moved = (matrices.signed_points(each) for each in signed)
    return Points(Action.of(2 * size, (points for points in moved if points is not None)), signed=True)
