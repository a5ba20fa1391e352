"""The ridge solutions of a stack of regressions for every penalty, from one decomposition."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from symtheory._core.types import Floats
from symtheory.least_squares.fit import LowRank

_RESOLVED = 1e-8  # an eigenvalue of a Gram matrix this far below the largest keeps only eight digits


@dataclass(frozen=True)
class Spectrum:
    """c regressions of B on A = U diag(`singular`) `directions`ᵀ, with `targets` = Uᵀ B.

    The shapes are (c, r), (c, weights, r) and (c, r, outputs). A singular value is 0 where the data lack
    the direction.
    """

    singular: Floats
    directions: Floats
    targets: Floats

    @staticmethod
    def of(A: Floats, B: Floats, rounding: float) -> Spectrum:
        """Decompose A. A singular value up to `rounding` counts as 0, since centring or a change of basis left it.

        The smaller of the two Gram matrices is decomposed, unless that would lose a real direction.
        """
        is_wide = A.shape[1] < A.shape[2]
        tall = A.mT if is_wide else A
        values, vectors = np.linalg.eigh(tall.mT @ tall)
        is_resolved = values > np.maximum(_RESOLVED * values[:, -1:], rounding**2)
        doubtful = int((~is_resolved).sum(axis=1).max())
        if doubtful:
            lengths = np.linalg.norm(tall @ vectors[:, :, :doubtful], axis=1)
            if (lengths[~is_resolved[:, :doubtful]] > rounding).any():
                left, singular, right = np.linalg.svd(A, full_matrices=False)
                return Spectrum(np.where(singular > rounding, singular, 0), right.mT, left.mT @ B)
        singular = np.sqrt(np.where(is_resolved, values, 0))
        normalised = vectors * gains(singular, 0)[:, None]
        if is_wide:
            return Spectrum(singular, A.mT @ normalised, vectors.mT @ B)
        return Spectrum(singular, vectors, normalised.mT @ (A.mT @ B))

    def basis(self, A: Floats) -> Floats:
        """Return U, given the A that was decomposed."""
        return A @ (self.directions * gains(self.singular, 0)[:, None])

    def weights(self, ridge: float) -> Floats:
        """Return the ridge weights, (c, weights, outputs). Without a ridge they are those of least norm."""
        return self.directions @ (gains(self.singular, ridge)[:, :, None] * self.targets)

    def linear(self, ridge: float) -> LowRank:
        """Return the map of a single regression, whose weights with few samples would be the largest array."""
        return LowRank(self.directions[0], gains(self.singular[0], ridge)[:, None] * self.targets[0])

    def errors(self, A: Floats, B: Floats, ridges: Floats) -> Floats:
        """The squared error on other data, for each penalty."""
        return path_errors(A @ self.directions, B, self.singular, self.targets, ridges)

    def shrinkages(self, ridge: float) -> Floats:
        """Return the share of each direction that a ridge fit keeps, σ² / (σ² + λ)."""
        return self.singular * gains(self.singular, ridge)

    def degrees_of_freedom(self, ridge: float, power: int = 2) -> float:
        """Σ (w / (w + λ))^power over the eigenvalues w of the Gram matrices, once for each output."""
        return float((self.shrinkages(ridge) ** power).sum() * self.targets.shape[2])


def gains(singular: Floats, ridge: float | Floats) -> Floats:
    """σ / (σ² + λ), and 0 for σ = 0."""
    return np.asarray(singular / (np.where(singular > 0, singular**2, 1) + ridge))


def path_errors(Z: Floats, B: Floats, singular: Floats, targets: Floats, ridges: Floats) -> Floats:
    """‖B − Z diag(gains) targets‖² for each penalty: a quadratic form in the gains.

    It is expanded about the unpenalised fit or about 0, whichever is closer. Otherwise large offsets or a
    close fit would leave the differences between penalties to rounding.
    """
    unpenalised = gains(singular, 0)
    residuals = B - (Z * unpenalised[:, None]) @ targets
    is_closer = _squares(residuals) < _squares(B)
    residuals[~is_closer] = B[~is_closer]
    origin = np.where(is_closer[:, None], unpenalised, 0)
    steps = gains(singular[:, None], ridges[:, None]) - origin[:, None]
    quadratic = (Z.mT @ Z) * (targets @ targets.mT)
    linear = np.einsum("cir,cir->cr", Z, residuals @ targets.mT)
    changes = np.einsum("cpr,cpr->p", steps @ quadratic - 2 * linear[:, None], steps)
    return np.asarray(_squares(residuals).sum() + changes)


def _squares(stack: Floats) -> Floats:
    return np.asarray(np.einsum("cij,cij->c", stack, stack))
