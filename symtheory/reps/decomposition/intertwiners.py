"""The equations of equivariance for a small dense block, solved without writing out their matrix.

For a generating element they are φ(g) W = W ψ(g), and for the algebra a W = W a′: one form for both.
"""

import numpy as np

from symtheory._core.checks import TooLargeError, require_entries
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats
from symtheory.groups.compact_group import Precision
from symtheory.reps.decomposition.splitting import (
    ATTEMPTS,
    PROBES,
    Copies,
    imaginary_units,
    isometries,
    split,
)

_MOST_OPERATIONS = 1e12
_FEWEST_STEPS = 30  # with time for fewer, it is refused before it starts
_MOST_STEPS = 50_000
_FOUND = 1e-2  # a solution's share of three Gaussian maps is below this once in a million times
_POLISHED = 3e-14  # bases that are this good cannot get much better
_EPSILON = float(np.finfo(float).eps)


class AmbiguousRankError(ValueError):
    """Some maps are too nearly equivariant to say whether they are."""

    def __init__(self, miss: float, precision: Precision) -> None:
        super().__init__(
            f"the rank depends on the tolerance: some maps miss equivariance by about {miss:.1g}, which is more "
            f"than rounding ({precision.noise:.1g}) and less than a clear difference. Give the entries and angles "
            "to full precision, pass a very small rotation as a generator of the algebra, or decide with the "
            "tolerance= of Projection.from_matrices."
        )


def nearest_solutions(
    maps: Floats, left: Floats, right: Floats, precision: Precision
) -> tuple[Floats, Floats]:
    """Project a stack of maps onto the W with left[i] W = W right[i], and return them with their residuals.

    This is the method of conjugate gradients for least squares. It takes one step for each distinct
    singular value, and these are few: for a Lie algebra they are the values of the Casimir operator.
    It stops when all that is left of the misses lies along singular values below `precision.signal`.
    """
    left, right = left[:, None], right[:, None]
    require_entries(len(left) * maps.size, "these equations of equivariance", "use smaller matrices")
    operations = 4 * len(left) * maps.size * sum(maps.shape[1:])
    steps = min(_MOST_STEPS, int(_MOST_OPERATIONS / max(1, operations)))
    if steps < _FEWEST_STEPS:
        raise _too_slow(maps)
    W, floor = maps.copy(), _EPSILON * np.linalg.norm(maps)
    misses = left @ W - W @ right
    direction, previous = np.zeros_like(W), 1.0
    for _ in range(steps):
        gradient = (left.mT @ misses - misses @ right.mT).sum(axis=0)
        slope, miss = np.vdot(gradient, gradient), np.linalg.norm(misses)
        if miss <= floor or slope**0.5 <= precision.signal * miss:
            return W, misses
        direction, previous = gradient + slope / previous * direction, slope
        change = left @ direction - direction @ right
        step = slope / np.vdot(change, change)
        W -= step * direction
        misses -= step * change
    raise _too_slow(maps)


def _too_slow(maps: Floats) -> TooLargeError:
    return TooLargeError(
        f"the equivariant maps of these {maps.shape[1]} x {maps.shape[2]} matrices take too long to find; "
        "build the representation from smaller ones, with +, tensor and outer."
    )


def _random_solutions(
    left: Floats, right: Floats, precision: Precision, rng: np.random.Generator
) -> tuple[Floats, float]:
    """Return random equivariant maps, and their largest residual."""
    maps = rng.standard_normal((PROBES, left.shape[1], right.shape[1]))
    W, misses = nearest_solutions(maps, left, right, precision)
    miss, length = float(np.linalg.norm(misses)), float(np.linalg.norm(W))
    if miss > precision.noise * length + ROUNDING * np.linalg.norm(maps) and length > _FOUND:
        raise AmbiguousRankError(miss / length, precision)
    return W, float(np.abs(misses).max(initial=0))


def intertwiner(left: Floats, right: Floats, precision: Precision) -> Floats | None:
    """For two irreducibles: an orthogonal T with left[i] T = T right[i], or None if they are not equivalent."""
    W, _ = _random_solutions(left, right, precision, np.random.default_rng(0))
    lengths = np.linalg.norm(W, axis=(1, 2))
    return isometries(W[lengths.argmax()]) if lengths.max() > _FOUND else None


def split_block(matrices: Floats, precision: Precision) -> list[Copies]:
    """The components of the representation that a stack of matrices generates."""
    rng = np.random.default_rng(0)  # it picks the bases; the components are the same for every draw
    least_miss = precision.signal
    for _ in range(ATTEMPTS):
        found = split(*_random_solutions(matrices, matrices, precision, rng), rng)
        if found is not None:
            if (miss := _miss(found, matrices)) > _POLISHED:
                found = _polished(found, matrices, precision)
                miss = _miss(found, matrices)
            if miss <= precision.noise:
                return found
            least_miss = min(least_miss, miss)
    raise AmbiguousRankError(least_miss, precision)


def _miss(found: list[Copies], matrices: Floats) -> float:
    """How far the matrices are from equal blocks in the new basis, and those from commuting with the units."""
    U = np.hstack([copies.columns for copies in found])
    misses = [matrices @ U - U @ _block_form(found, matrices)]
    for copies in found:
        own, units = _on_first_copy(copies, matrices)[:, None], copies.imaginary_units
        misses.append(own @ units - units @ own)
    return max(float(np.abs(miss).max(initial=0)) for miss in misses)


def _on_first_copy(copies: Copies, matrices: Floats) -> Floats:
    return np.asarray(copies.basis[:, 0].T @ matrices @ copies.basis[:, 0])


def _block_form(found: list[Copies], matrices: Floats) -> Floats:
    """Return the matrices as they should be in the new basis: those of each first copy, along the diagonal."""
    form, start = np.zeros_like(matrices), 0
    for copies in found:
        _, count, size = copies.basis.shape
        own = slice(start, start := start + count * size)
        form[:, own, own] = np.kron(np.eye(count), _on_first_copy(copies, matrices))
    return form


def _polished(found: list[Copies], matrices: Floats, precision: Precision) -> list[Copies]:
    """Refine the bases. Close eigenvalues leave an error in them, but only its square in an irreducible's matrices.

    So the change of basis is projected onto the maps that are equivariant to those.
    """
    U = np.hstack([copies.columns for copies in found])
    U = isometries(nearest_solutions(U[None], matrices, _block_form(found, matrices), precision)[0][0])
    polished, start = [], 0
    for copies in found:
        own = slice(start, start := start + copies.columns.shape[1])
        copies = Copies(U[:, own].reshape(copies.basis.shape), copies.imaginary_units)
        if len(copies.imaginary_units):
            irreducible = _on_first_copy(copies, matrices)
            units, _ = nearest_solutions(copies.imaginary_units, irreducible, irreducible, precision)
            copies = Copies(copies.basis, imaginary_units(units, weakest=_FOUND))
        polished.append(copies)
    return polished
