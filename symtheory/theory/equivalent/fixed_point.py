"""The fixed point of the deterministic equivalent.

With C = n Σ ⊗ A and the penalty Λ, the fit's mean is Θ shrunk by κ = C^½ (C + Λ)⁻¹ C^½, and A solves
A + τ(κ) / n = I, where τ is the trace over the inputs. All arrays here lie along A's eigenvectors.
"""

import numpy as np

from symtheory._core.types import Floats
from symtheory.theory.equivalent.copies import OutputCopy
from symtheory.theory.prediction import NoClosedForm

_SETTLED = 1e-10  # the residual of the fixed point, and of its linear equations
_MOST_STEPS = 200


class Shrinkage:
    """κ for a trial value of T = A⁻¹ − I. It is `free` on the diagonal, plus L Lᵀ for the maps L in `tied`."""

    def __init__(self, part: OutputCopy, n: float, ridge: float, stiffness: float, T: Floats) -> None:
        self.n = n
        values, self.axes = np.linalg.eigh(T)
        self.a = 1 / (1 + np.maximum(values, 0))
        self.curvature = n * part.spectrum[:, None] * self.a[:, None]
        ratio = self.curvature / (ridge + stiffness)
        self.free = ratio / (1 + ratio)
        # Woodbury's identity, in a form that holds for an infinite stiffness too.
        weighted = self.aligned(part.equivariant) * np.sqrt(self.curvature / (1 + ratio))[:, None]
        count, rank = weighted.shape[:2]
        penalty = np.sqrt(ridge * (1 + ridge / stiffness)) if rank else 0.0
        padding = np.broadcast_to(penalty * np.eye(rank), (count, rank, rank))
        orthonormal = np.linalg.qr(np.concatenate([_flat(weighted), padding], axis=2).mT)[0].mT
        maps = orthonormal[:, :, : self.free[0].size].reshape(weighted.shape)
        self.tied = maps / np.sqrt(1 + ratio)[:, None]

    def aligned(self, maps: Floats) -> Floats:
        return np.asarray(maps @ self.axes[:, None])

    def __call__(self, maps: Floats) -> Floats:
        """κ applied to maps (c, any number, d, D)."""
        return self.freely(maps) + self._mixed(_flat(maps) @ _flat(self.tied).mT)

    def freely(self, maps: Floats) -> Floats:
        """Apply the free part of κ alone."""
        return np.asarray(self.free[:, None] * maps)

    def _mixed(self, coefficients: Floats) -> Floats:
        return (coefficients @ _flat(self.tied)).reshape(*coefficients.shape[:2], *self.free.shape[1:])

    @property
    def leverage(self) -> Floats:
        """τ(κ) / n."""
        return (diagonal(self.free.sum(axis=1)) + over_inputs(self.tied, self.tied)) / self.n

    def partners(self, Y: Floats) -> Floats:
        """The maps P for which κ (I ⊗ Y) κ is its free part plus (P Lᵀ + L Pᵀ) / 2."""
        moved = self.tied @ Y[:, None]
        return 2 * self.freely(moved) + self._mixed(_flat(moved) @ _flat(self.tied).mT)

    def feedback(self, Y: Floats) -> Floats:
        """J(Y) = τ(κ (I ⊗ Y) κ) / n: the error that an error Y in the outputs causes in turn."""
        cross = over_inputs(self.partners(Y), self.tied)
        return np.asarray((self.free.mT @ self.free * Y + (cross + cross.mT) / 2) / self.n)

    def amplified(self, Y: Floats) -> Floats:
        """(1 − J)⁻¹ Y, by conjugate gradients."""
        from scipy.sparse.linalg import LinearOperator, cg

        def apply(vector: Floats) -> Floats:
            return vector - self.feedback(vector.reshape(Y.shape)).ravel()

        sizes = np.linalg.norm(Y, axis=(1, 2), keepdims=True)
        sizes[sizes == 0] = 1
        operator = LinearOperator((Y.size, Y.size), apply, dtype=float)
        return np.asarray(cg(operator, (Y / sizes).ravel(), rtol=_SETTLED)[0].reshape(Y.shape) * sizes)


def settled(part: OutputCopy, n: float, ridge: float, stiffness: float) -> Shrinkage:
    """Solve for the fixed point by Newton's method. The map is concave and increasing, so overshooting is harmless."""
    T: Floats = np.zeros_like(part.noise)
    identity = T + np.eye(T.shape[1])
    for _ in range(_MOST_STEPS):
        kappa = Shrinkage(part, n, ridge, stiffness, T)
        leverage, a = kappa.leverage, kappa.a
        residual = leverage + diagonal(a) - identity
        if np.abs(residual).max() < _SETTLED:
            return kappa
        scaled: Floats
        if np.linalg.eigvalsh(kappa.feedback(identity)).max() < 1:
            scaled = diagonal(1 - a) + kappa.amplified(residual)
        else:  # so far below the solution that Newton's step would point away from it
            scaled = 4 * leverage
        frame = kappa.axes / np.sqrt(a)[:, None]
        T = frame @ scaled @ frame.mT
    raise NoClosedForm("the approximation does not settle at this n")


def over_inputs(left: Floats, right: Floats) -> Floats:
    """Σ leftᵀ right over each irreducible's maps: from (c, any number, d, D) to (c, D, D)."""
    count, rank, d, D = left.shape
    return left.reshape(count, rank * d, D).mT @ right.reshape(count, rank * d, D)


def inner(left: Floats, right: Floats) -> Floats:
    """One inner product for each irreducible."""
    return np.asarray((left * right).sum(axis=(1, 2, 3)))


def diagonal(values: Floats) -> Floats:
    return values[:, :, None] * np.eye(values.shape[1])


def _flat(maps: Floats) -> Floats:
    count, rank, d, D = maps.shape
    return maps.reshape(count, rank, d * D)
