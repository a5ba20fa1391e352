"""The approximate risk of a kernel fit on the sphere. It is derived in docs/theory.md."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from symtheory._core.types import Floats
from symtheory.reps.elements import output_components
from symtheory.theory.equivalent.finite_size import one_output
from symtheory.theory.prediction import NoClosedForm, Prediction
from symtheory.theory.sphere.harmonics import eigenvalues, equivariant_harmonics
from symtheory.theory.sphere.target import PolynomialTarget

_FEWEST_INPUTS = 5  # with three or four, a twentieth of the risks were over 12% off
# Past these shares of the risk, the simulations of experiments/kernel_risk.py showed errors of over a tenth.
_LARGEST_CORRECTION = 0.1
_HEAVIEST_TAILS = 0.03
_LARGEST_CUT = 0.01  # the part of γ that the degrees which are cut off may hold

_NEAR_A_PEAK = "the approximation fails where there are about as many equations as harmonics to learn"


@dataclass(frozen=True)
class Learned:
    """A ridge regression. It learns the share L of each feature, and turns noise into variance by a `factor`."""

    shares: Floats
    gamma: float
    correction: float
    """The part of the factor that is of order 1/n."""

    @property
    def factor(self) -> float:
        return self.gamma / (1 - self.gamma) + self.correction

    @staticmethod
    def of(
        values: Floats, counts: Floats, ridge: float, rest: float, equations: float, least: float
    ) -> "Learned":
        """There are `counts` features with these eigenvalues. Those of the `rest`, below `least`, act as more ridge."""
        from scipy.optimize import brentq

        def shares(kappa: float) -> Floats:
            return np.asarray(values / np.where(values > 0, values + kappa, 1))

        def excess(log: float) -> float:
            return float(counts @ shares(math.exp(log)) + (ridge + rest) / math.exp(log) - equations)

        kappa, high = 0.0, math.log(2 * (counts @ values + ridge + rest) / equations + 1e-200)
        if excess(high - 200) > 0:
            kappa = math.exp(brentq(excess, high - 200, high))
        L = shares(kappa)
        traces = np.array([counts @ L**power for power in (2, 3, 4)])
        if rest and rest * least > _LARGEST_CUT * equations * kappa * (least + kappa):
            raise NoClosedForm("the fit learns harmonics of higher degrees than can be counted")
        if traces[0] > equations * (1 - 1e-9):
            raise NoClosedForm(_NEAR_A_PEAK)
        return Learned(L, float(traces[0] / equations), float(one_output(equations, traces, 1).noise))


class ByDegree:
    """A kernel and a target, with a column for each degree and a row for each irreducible of the outputs."""

    def __init__(self, target: PolynomialTarget, kernel: Any) -> None:
        if target.model.shape[0] < _FEWEST_INPUTS:
            raise NoClosedForm(f"the approximation needs {_FEWEST_INPUTS} inputs or more")
        spectrum = eigenvalues(kernel, target.model.shape[0])
        P = equivariant_harmonics(target.Q, len(spectrum.values))
        spectrum, count = spectrum.up_to(P.shape[1]), max(P.shape[1], target.model.degree + 1)
        self.rest = spectrum.rest
        self.least = min(spectrum.values[-2:].max(), spectrum.rest / spectrum.sizes[-1])
        self.rests = spectrum.rest * (P / spectrum.sizes)[:, -2:].mean(axis=1)
        tables = np.array([spectrum.values, spectrum.sizes]), P, *target.norms
        (self.values, self.sizes), self.P, self.kept, self.lost = (
            np.pad(table, [(0, 0), (0, count - table.shape[1])]) for table in tables
        )
        parts = output_components(target.Q)
        self.D = np.array([part.dimension for part in parts])
        self.noise = target.model.sigma_noise**2 * self.D * [part.multiplicity for part in parts]

    def projected(self, n: float, ridge: float, t: float, copies: float) -> tuple[float, float]:
        """Return bias and variance of Qf + t (f − Qf) for the free fit f, with Q a mean over `copies` elements."""
        free = Learned.of(self.values, self.sizes, ridge, self.rest, n, self.least)
        L = free.shares
        noise = self.noise + (self.kept + self.lost) @ (1 - L) ** 2
        # By Schur's lemma, Q keeps the share P / (D N) of the variance in each degree.
        shares = self.P @ L**2 / (self.D * (self.sizes @ L**2))
        spread = t**2 + 1 / copies
        bias = (self.kept @ (1 - L) ** 2 + self.lost @ (1 - t * L) ** 2).sum()
        variance = noise @ (shares + spread * (1 - shares)) * free.factor
        other = (self.lost @ L**2).sum() / copies
        _require_small(
            abs(free.correction / free.factor) * variance,
            _LARGEST_CORRECTION * (bias + variance + other),
            _NEAR_A_PEAK,
        )
        return float(bias), float(variance + other)

    def relaxed(self, n: float, ridge: float, share: float) -> tuple[float, float]:
        """Return the same for (1 − share) K_G + share k I, which scales the other harmonics' eigenvalues by `share`."""
        bias = variance = correction = tails = 0.0
        values, degrees = np.append(self.values, share * self.values), np.arange(len(self.values))
        for D, P, rest, noise, kept, lost in zip(
            self.D, self.P, self.rests, self.noise, self.kept, self.lost, strict=True
        ):
            counts, rest = np.append(P, D * self.sizes - P), share * D * self.rest + (1 - share) * rest
            fit = Learned.of(values, counts, D * ridge, rest, n * D, self.least)
            missed = np.append(kept, lost) @ (1 - fit.shares) ** 2
            bias, variance = bias + missed, variance + (own := (missed + noise) * fit.factor)
            correction += (missed + noise) * abs(fit.correction)
            # The formula takes features for Gaussian, which the few equivariant ones of a high degree are not.
            # The 8 and the 6 are not derived: they were fitted to the simulations of experiments/kernel_risk.py.
            scarcity = (P > 0) * (1 - P / (D * np.maximum(self.sizes, 1))) ** 8 / np.sqrt(np.maximum(P, 1))
            kurtosis = scarcity * (3.0 ** np.minimum(degrees, 6) - 1)
            tails += own / (1 - fit.gamma) * kurtosis @ np.subtract(*np.split(fit.shares, 2)) ** 2 / n
        _require_small(correction, _LARGEST_CORRECTION * (bias + variance), _NEAR_A_PEAK)
        reason = (
            "with so few samples, the heavy tails of a few equivariant polynomials spoil the approximation"
        )
        _require_small(tails, _HEAVIEST_TAILS * (bias + variance), reason)
        return float(bias), float(variance)

    def prediction(self, n: float, ridge: float, bias: float, variance: float) -> Prediction:
        try:
            free = sum(self.projected(n, ridge, 1, math.inf))
        except NoClosedForm:
            free = math.nan
        gain = free - bias - variance
        return Prediction(bias, variance, 0.0 if abs(gain) < 1e-12 * free else gain, is_approximate=True)


def projected_risk(
    target: PolynomialTarget, n: float, kernel: Any, ridge: float, t: float = 0, copies: float = math.inf
) -> Prediction:
    harmonics = ByDegree(target, kernel)
    return harmonics.prediction(n, ridge, *harmonics.projected(n, ridge, t, copies))


def tied_risk(target: PolynomialTarget, n: float, kernel: Any, ridge: float, share: float = 0) -> Prediction:
    """Predict the risk with the kernel (1 − share) K_G + share k I."""
    if share == 1 or target.Q.acts_trivially:
        return projected_risk(target, n, kernel, ridge, t=1)
    harmonics = ByDegree(target, kernel)
    return harmonics.prediction(n, ridge, *harmonics.relaxed(n, ridge, share))


def _require_small(size: float, limit: float, reason: str) -> None:
    if size > limit:
        raise NoClosedForm(reason)
