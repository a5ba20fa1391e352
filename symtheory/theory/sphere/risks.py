"""The approximate risk of a kernel fit on the sphere. It is derived in docs/theory.md."""

import math
from dataclasses import dataclass

import numpy as np

from symtheory._core.types import Floats
from symtheory.reps.elements import output_components
from symtheory.theory.prediction import Prediction
from symtheory.theory.sphere.harmonics import eigenvalues, equivariant_harmonics

DEBUG = []


@dataclass(frozen=True)
class Learned:
    """A regression on some features with so many equations: the share L of each that it learns, and γ = Σ L² / equations."""

    shares: Floats
    gamma: float

    @staticmethod
    def of(values: Floats, counts: Floats, ridge: float, equations: float) -> "Learned":
        from scipy.optimize import brentq

        def shares(kappa: float) -> Floats:
            return np.divide(values, values + kappa, out=np.zeros_like(values), where=values > 0)

        kappa = 0.0
        if ridge or counts @ shares(0) > equations:
            high = math.log(2 * (counts @ values + ridge) / equations)
            kappa = math.exp(
                brentq(
                    lambda x: counts @ shares(math.exp(x)) + ridge / math.exp(x) - equations, high - 200, high
                )
            )
        L = shares(kappa)
        DEBUG.append((L, counts, equations))
        return Learned(L, counts @ L**2 / equations)


def _padded(table: Floats, count: int) -> Floats:
    return np.pad(table, [(0, 0), (0, max(0, count - table.shape[1]))])[:, :count]


def _setup(target, kernel):
    spectrum = eigenvalues(kernel, target.model.shape[0])
    P = equivariant_harmonics(target.Q, len(spectrum.values))
    spectrum = spectrum.up_to(P.shape[1])
    kept, lost = target.norms
    count = max(P.shape[1], kept.shape[1])
    rest = spectrum.rest * (P / spectrum.sizes)[:, -2:].mean(axis=1)
    values, sizes = _padded(np.array([spectrum.values, spectrum.sizes]), count)
    return values, sizes, spectrum.rest, _padded(P, count), rest, _padded(kept, count), _padded(lost, count)


def projected_risk(target, n, kernel, ridge, t=0.0, copies=math.inf):
    values, sizes, rest, P, rests, kept, lost = _setup(target, kernel)
    free = Learned.of(values, sizes, ridge + rest, n)
    L, parts = free.shares, output_components(target.Q)
    D, width = np.array([(part.dimension, part.embedding.shape[1]) for part in parts]).T
    missed = (kept + lost) @ (1 - L) ** 2
    C = (missed + width * target.model.sigma_noise**2) / (1 - free.gamma)
    symmetric, whole = C @ (P @ L**2 / D) / n, C.sum() * free.gamma
    bias = (kept @ (1 - L) ** 2 + lost @ (1 - t * L) ** 2).sum()
    variance = symmetric + (t**2 + 1 / copies) * (whole - symmetric) + (lost @ L**2).sum() / copies
    return Prediction(bias, variance, missed.sum() + whole - bias - variance, is_approximate=True)


def tied_risk(target, n, kernel, ridge, stiffness=math.inf):
    values, sizes, rest, P, rests, kept, lost = _setup(target, kernel)
    share = ridge / (ridge + stiffness) if stiffness else 1
    bias = variance = 0.0
    for i, part in enumerate(output_components(target.Q)):
        D = part.dimension
        fit = Learned.of(
            np.r_[values, share * values],
            np.r_[P[i], D * sizes - P[i]],
            D * ridge + share * D * rest + (1 - share) * rests[i],
            n * D,
        )
        missed = np.r_[kept[i], lost[i]] @ (1 - fit.shares) ** 2
        bias += missed
        variance += (
            (missed + part.embedding.shape[1] * target.model.sigma_noise**2) * fit.gamma / (1 - fit.gamma)
        )
    free = projected_risk(target, n, kernel, ridge, t=1)
    return Prediction(bias, variance, free.risk - bias - variance, is_approximate=True)
