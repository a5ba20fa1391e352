"""Whether data meet the theory's hypotheses. Each check gives the reason why not, or nothing."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Ints
from symtheory.least_squares.training_set import PlainFit

# These were set by hand, on the cases in the tests. No experiment fitted them.
_CLEARLY = 1e-4  # the level at which a hypothesis counts as broken
_DEVIATIONS = -special.ndtri(_CLEARLY / 2)
_WRONG_BY = 1.25  # a variance that is off by a smaller factor is still a fair estimate
_COLLINEAR = 1e-6  # a relative singular value: the Gram matrix's inverse would keep under four digits


def too_few_samples(plain: PlainFit) -> str:
    if plain.spare_samples > 1:
        return ""
    return f"the theory needs more than {len(plain.X) - plain.spare_samples + 1} samples"


def broken_hypothesis(plain: PlainFit, groups: Ints | None, labels: Sequence[str]) -> str:
    data = plain.training
    if np.ptp(data.weights) > 0:
        return "the theory needs rows of equal weight"
    lengths, sizes = (np.sqrt(np.einsum("ij,ij->j", X, X)) for X in (plain.X, data.X))
    constant = np.flatnonzero(lengths <= ROUNDING * sizes)
    if len(constant):
        others = f", like {len(constant) - 1} more" if len(constant) > 1 else ""
        return f"the theory needs inputs that vary, and column {labels[constant[0]]} of X is constant{others}"
    rows = data.reduced or data
    scaled = np.sqrt(rows.weights / data.weights[0])[:, None] * (rows.X - rows.centre()[0]) / lengths
    _, singular, directions = np.linalg.svd(scaled, full_matrices=False)
    if singular[-1] < _COLLINEAR * singular[0]:
        return "the theory needs inputs of full rank, and these are collinear"
    if np.linalg.norm(plain.residuals) <= ROUNDING * np.linalg.norm(data.Y):
        return "the fit is exact, so there is no noise to trade the bias against"
    basis = plain.X @ (directions.T / np.outer(lengths, singular))
    return _dependence(plain, basis, groups) or _heavy_tails(plain, basis)


def _dependence(plain: PlainFit, basis: Floats, groups: Ints | None) -> str:
    """Check for correlated residuals in neighbouring rows. `basis` is an orthonormal basis of the inputs' columns."""
    order = slice(None) if groups is None else np.argsort(groups, kind="stable")
    basis, residuals = basis[order], plain.residuals[order]
    # Under independence the fit itself links neighbouring residuals, by a known amount.
    expected = -(np.vdot(basis[1:], basis[:-1]) + len(basis) - plain.samples) * plain.noise.trace()
    linked = np.vecdot(residuals[1:], residuals[:-1])
    spread = math.sqrt(max((linked**2).sum(), len(basis) * (plain.noise**2).sum()))
    if abs(linked.sum() - expected) > _DEVIATIONS * spread:
        which = "neighbouring rows" if groups is None else "the rows of a group"
        correlation = (linked.sum() - expected) / (len(basis) * plain.noise.trace())
        return (
            f"the theory needs independent samples, and {which} have correlated residuals ({correlation:.2f})"
        )
    return ""


def _heavy_tails(plain: PlainFit, basis: Floats) -> str:
    """Check the leave-one-out variance against that for Gaussian inputs and homoscedastic noise."""
    (n, d), spare = basis.shape, plain.spare_samples
    leverages = np.vecdot(basis, basis) + (n - plain.samples) / n
    if leverages.max() > 1 - _COLLINEAR:
        return "the theory needs near-Gaussian inputs, and one row alone decides a weight"
    seen = (np.vecdot(plain.residuals, plain.residuals) * leverages / (1 - leverages) ** 2).mean()
    ratio = seen / (plain.noise.trace() * (n - spare) / (spare - 1))
    # About the standard deviation of log(ratio) where the hypotheses hold: from single rows, and from the peak.
    spread = 2 / math.sqrt(d * spare) + 2 * math.sqrt(n / d) / spare
    if abs(math.log(ratio)) <= max(math.log(_WRONG_BY), _DEVIATIONS * spread):
        return ""
    return (
        "the theory needs near-Gaussian inputs and noise of one size in all rows, and here the plain fit "
        f"has {ratio:.2g} times the variance that those would give"
    )


def has_white_noise(plain: PlainFit) -> bool:
    """John's test of sphericity, in the form of Ledoit and Wolf (2002) that holds for many outputs."""
    noise, k = plain.noise, len(plain.noise)
    statistic = plain.spare_samples * k / 2 * (k * (noise**2).sum() / noise.trace() ** 2 - 1)
    return k == 1 or bool(special.chdtrc(k * (k + 1) / 2 - 1, statistic) > _CLEARLY)
