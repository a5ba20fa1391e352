"""The term of order 1/n that the deterministic equivalent leaves out.

For one output it follows from the term ½ log(1 − tr κ² / n) in the mean log-determinant of a real Gram
matrix. An irreducible of higher dimension is treated as one output with more equations.
"""

from dataclasses import dataclass

import numpy as np

from symtheory._core.types import Floats
from symtheory.theory.equivalent.fixed_point import Shrinkage, inner

# Both were fitted to simulations of the kind in experiments/approximation.py.
_LARGEST_RATIO = 0.5  # the cap on the ratio of two terms in 1/n, when it estimates the next term
_FEW_SPARE = 4  # with fewer samples to spare than this, the later terms grow faster than the first shows


@dataclass(frozen=True)
class Correction:
    noise: Floats
    """For each irreducible: the share by which the variance from the noise, and from the bias, is too small."""
    signal: Floats
    """For each irreducible: the rest of the correction to the risk."""
    next_signal: Floats
    """For each irreducible: about the size of the next term of `signal`, which is left out."""
    shift: Floats
    """The correction to the mean error."""
    size: float
    """A measure of the correction's size, which for plain least squares is 1 / |n − d|."""


def correction(kappa: Shrinkage, units: int, mean: Floats) -> Correction:
    """Return the 1/n term. The fit is one problem of up to nD equations, and its free part D problems of n."""
    D = kappa.a.shape[1]
    free_traces = np.array([(kappa.free**power).sum(axis=(1, 2)) for power in (2, 3, 4)])
    traces = free_traces + _tied_traces(kappa)
    # With strongly correlated inputs, a sample's D equations say no more than a few.
    leverage = kappa.leverage
    equations = kappa.n * np.trace(leverage, axis1=1, axis2=2) ** 2 / (leverage**2).sum(axis=(1, 2))
    twist = _twist(kappa) if units > 1 else 1.0
    whole = one_output(equations, traces, weight=twist)
    free = one_output(kappa.n, free_traces / D, weight=1 - twist / D)

    feedback = traces[0] / (equations - traces[0])
    signal, shift = np.zeros(len(mean)), np.zeros_like(mean)
    for terms, shrink in ((whole, kappa), (free, kappa.freely)):
        once = shrink(mean)
        signal += terms.risk[0] * inner(mean, once) + terms.risk[1] * inner(once, once)
        shift += terms.mean[0, :, None, None, None] * once + terms.mean[1, :, None, None, None] * shrink(once)
    # The terms for the signal form a geometric series only where the spectrum ends in a step. On a steep slope
    # their sum would be far too large, so the ratio of the first two serves only to estimate the next.
    shrunk = (1 + feedback) * inner(kappa(mean), kappa(mean))
    ratio = np.divide(signal, shrunk, out=np.zeros_like(signal), where=shrunk > 0).clip(0, _LARGEST_RATIO)
    noise = (whole.noise + free.noise) / feedback
    # Right on a peak the term for the noise passes through 0, while the later ones are at their largest.
    free_feedback = free_traces[0] / (kappa.n * D - free_traces[0])
    size = np.max([np.abs(noise), np.abs(feedback) / (2 * equations), free_feedback / (2 * kappa.n)], axis=0)
    size *= np.maximum(1, _FEW_SPARE / np.abs(equations - traces[0]))
    return Correction(noise, signal, ratio * signal, shift, float(size.max()))


def _twist(kappa: Shrinkage) -> Floats:
    """Return the weight of the term of order 1/n, which for invariant inputs is 1, 0 or −2 by the irreducible's type.

    It compares tr C_ab² with (tr C_ab)², for C_ab = L_aᵀ L_b. A few strong inputs hide a complex structure.
    """
    C = np.einsum("caxi,cbxj->cabij", kappa.tied, kappa.tied, optimize=True)
    swapped, plain = (C * C.mT).sum(axis=(1, 2, 3, 4)), (np.trace(C, axis1=3, axis2=4) ** 2).sum(axis=(1, 2))
    leverage = np.einsum("caaij->cij", C)
    scale = plain * (leverage**2).sum(axis=(1, 2))
    return np.asarray(np.trace(leverage, axis1=1, axis2=2) ** 2 * swapped / np.where(scale > 0, scale, 1))


def _tied_traces(kappa: Shrinkage) -> Floats:
    """tr κ^j − tr F^j = Σ ⟨κ^i L, F^(j−1−i) L⟩ for κ = F + L Lᵀ, and j = 2, 3, 4."""
    powers = [kappa.tied]
    for _ in range(3):
        powers.append(kappa(powers[-1]))
    products = [(power * kappa.tied).sum(axis=1) for power in powers]
    return np.array(
        [sum((products[i] * kappa.free ** (j - 1 - i)).sum(axis=(1, 2)) for i in range(j)) for j in (2, 3, 4)]
    )


@dataclass(frozen=True)
class _Terms:
    """A term for the noise, and the coefficients of κ and κ² in the risk and in the mean."""

    noise: Floats
    risk: Floats
    mean: Floats


def one_output(n: Floats | float, traces: Floats, weight: Floats | float) -> _Terms:
    """Return the terms for one output, from tr κ², tr κ³ and tr κ⁴."""
    p2, p3, p4 = traces
    gap, spread = n - p2, p2 - p3
    g, h = p2 / gap, n / gap
    # How the gap and the spread change as Σ is added to the penalty.
    gap_rate = 2 * (h * p3 - g * p2)
    spread_rate = 3 * (h * p4 - g * p3) - gap_rate
    constant = (spread_rate + spread * g) / gap**2 - 2 * spread * gap_rate / gap**3
    linear = (gap_rate - 2 * spread * h) / gap**2 - 2 * g / gap
    quadratic = 3 * h / gap - h / n  # the equivalent already holds h / n of it
    mean = np.array([-spread / gap**2, 1 / gap])
    return _Terms(weight * constant, weight * np.array([linear, quadratic]), weight * mean)
