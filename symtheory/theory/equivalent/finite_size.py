"""The term of order 1/n that the deterministic equivalent leaves out.

For one output it follows from the term ½ log(1 − tr κ² / n) in the mean log-determinant of a real Gram
matrix. An irreducible of higher dimension is treated as one output with more equations.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from symtheory._core.types import Floats
from symtheory.theory.equivalent.shrinkage import Shrinkage, inner

_LARGEST_SHARE = 0.5  # of a geometric series that is summed


@dataclass(frozen=True)
class Correction:
    noise: Floats
    """For each irreducible: the share by which the variance from the noise, and from the bias, is too small."""
    signal: Floats
    """For each irreducible: what else the risk lacks."""
    shift: Floats
    """What the mean error lacks."""
    size: float
    """How far all this is from negligible: 1 / |n − d| for plain least squares."""


def correction(kappa: Shrinkage, units: int, mean: Floats) -> Correction:
    """The whole is one problem of up to nD equations over the `units`, and its free part D problems of n."""
    D = kappa.a.shape[1]
    free_traces = np.array([(kappa.free**power).sum(axis=(1, 2)) for power in (2, 3, 4)])
    traces = free_traces + _tied_traces(kappa)
    # With strongly correlated inputs, a sample's D equations say no more than a few.
    leverage = kappa.leverage
    equations = kappa.n * np.trace(leverage, axis1=1, axis2=2) ** 2 / (leverage**2).sum(axis=(1, 2))
    whole = _one_output(equations, traces, weight=2 - units)
    free = _one_output(kappa.n, free_traces / D, weight=1 - (2 - units) / D)

    feedback = traces[0] / (equations - traces[0])
    signal, shift = np.zeros(len(mean)), np.zeros_like(mean)
    for terms, shrink in ((whole, kappa), (free, kappa.freely)):
        once = shrink(mean)
        signal += terms.risk[0] * inner(mean, once) + terms.risk[1] * inner(once, once)
        shift += terms.mean[0, :, None, None, None] * once + terms.mean[1, :, None, None, None] * shrink(once)
    # The risk from a weakly penalised signal has a pole of its own, nearer than the noise's.
    shrunk = (1 + feedback) * inner(kappa(mean), kappa(mean))
    share = np.divide(signal, shrunk, out=np.zeros_like(signal), where=shrunk > 0)
    signal /= 1 - np.clip(share, 0, _LARGEST_SHARE)
    noise = (whole.noise + free.noise) / feedback
    # Right on a peak the term for the noise passes through 0, while the later ones are at their largest.
    free_feedback = free_traces[0] / (kappa.n * D - free_traces[0])
    size = np.max([np.abs(noise), np.abs(feedback) / (2 * equations), free_feedback / (2 * kappa.n)])
    return Correction(noise, signal, shift, float(size))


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


def _one_output(n: Floats | float, traces: Floats, weight: float) -> _Terms:
    """From tr κ², tr κ³ and tr κ⁴."""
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
