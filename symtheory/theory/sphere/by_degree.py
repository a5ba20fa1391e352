"""A kernel fit on the sphere, degree by degree. The formulas are derived in docs/theory.md."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from symtheory._core.caching import cached_on_owner, cached_property
from symtheory._core.types import Floats
from symtheory.reps.elements import output_components
from symtheory.theory.equivalent.finite_size import one_output
from symtheory.theory.prediction import NoClosedForm
from symtheory.theory.sphere.doubts import Doubts
from symtheory.theory.sphere.harmonics import eigenvalues, equivariant_harmonics
from symtheory.theory.sphere.target import PolynomialTarget

_LARGEST_CUT = 0.01  # the part of γ that the degrees which are cut off may hold
_TINY = 1e-300


class Mixture(NamedTuple):
    """A fit that solves with the kernel (1 − s) K_G + s k I for s = `fitted_share`, and predicts with s = `share`.

    No kernel stands for x·x′. With a number of `copies`, so many random elements stand in for the group.
    """

    kernel: Any
    ridge: float
    fitted_share: float
    share: float
    copies: float = math.inf


class GaussianRisk(NamedTuple):
    bias: float
    variance: float
    doubts: Floats
    """The entries of `Doubts`."""

    @property
    def risk(self) -> float:
        return self.bias + self.variance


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
    ) -> Learned:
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
            raise NoClosedForm("the approximation fails with about as many equations as harmonics to learn")
        return Learned(L, float(traces[0] / equations), float(one_output(equations, traces, 1).noise))


@dataclass(frozen=True)
class ByDegree:
    """A kernel and a target. Tables have a column for each degree and a row for each irreducible of the outputs."""

    d: int
    values: Floats
    """The kernel's eigenvalues."""
    sizes: Floats
    """The numbers of harmonics."""
    P: Floats
    """The numbers of equivariant maps from those harmonics to one copy of the irreducible."""
    kept: Floats
    lost: Floats
    D: Floats
    noise: Floats
    rest: float
    """The trace of the kernel in the degrees that are not listed. Its eigenvalues are below `least`."""
    least: float
    rests: Floats
    """The same for K_G."""

    @staticmethod
    @cached_on_owner
    def of(target: PolynomialTarget, kernel: Any, fewest: int = 0) -> ByDegree:
        """Harmonics are counted as far as the kernel has any, or for the `fewest` degrees if that is more."""
        spectrum = eigenvalues(kernel, target.model.shape[0], fewest)
        P = equivariant_harmonics(target.Q, len(spectrum.values))
        spectrum, count = spectrum.up_to(P.shape[1]), max(P.shape[1], target.model.degree + 1)
        tables = np.array([spectrum.values, spectrum.sizes]), P, *target.norms
        (values, sizes), *by_part = (np.pad(each, [(0, 0), (0, count - each.shape[1])]) for each in tables)
        D, copies = np.array([(part.dimension, part.multiplicity) for part in output_components(target.Q)]).T
        least = min(spectrum.values[-2:].max(), spectrum.rest / spectrum.sizes[-1])
        rests = spectrum.rest * (P / spectrum.sizes)[:, -2:].mean(axis=1)
        noise = target.model.sigma_noise**2 * D * copies
        d, (P, kept, lost) = target.model.shape[0], by_part
        return ByDegree(d, values, sizes, P, kept, lost, D, noise, spectrum.rest, least, rests)

    def up_to(self, degree: int) -> ByDegree:
        """Return the same if K_G had no harmonics of higher degrees."""
        has = np.arange(len(self.values)) <= degree
        return replace(
            self,
            P=self.P * has,
            kept=self.kept * has,
            lost=self.lost + self.kept * ~has,
            rests=0 * self.rests,
        )

    def errors(self, n: float, fit: Mixture) -> GaussianRisk:
        if fit.fitted_share < 1:
            return self._relaxed(n, fit.ridge, fit.share)
        return self._projected(n, fit.ridge, fit.share, fit.copies)

    def _projected(self, n: float, ridge: float, t: float, copies: float) -> GaussianRisk:
        """Return the errors of Qf + t (f − Qf) for the free fit f, with Q a mean over `copies` elements."""
        free = Learned.of(self.values, self.sizes, ridge, self.rest, n, self.least)
        rest = self._without_constant(free, self.values, self.sizes[None], ridge, self.rest, n)
        L, spread = np.append(rest.shares[0], free.shares[1:]), t**2 + 1 / copies
        missed, constant = self.kept @ (1 - L) ** 2, (self.kept + self.lost)[:, 0] * (1 - L[0]) ** 2
        noise = self.noise + (self.kept + self.lost)[:, 1:] @ (1 - L[1:]) ** 2
        bias = (missed + self.lost @ (1 - t * L) ** 2).sum()

        def kept_share(learnt: Floats) -> Floats:
            """By Schur's lemma, Q keeps the share P / (D N) of the variance in each degree."""
            return np.asarray(self.P @ learnt / np.maximum(self.D * (self.sizes @ learnt), _TINY))

        shares, others = kept_share(free.shares**2), kept_share(np.append(0, rest.shares[1:] ** 2))
        variance = float(
            noise @ (shares + spread * (1 - shares)) * free.factor
            + constant @ (others + spread * (1 - others)) * rest.factor
        )

        # About half of the doubt in what is learnt is variance, of which Q keeps its share.
        weights = (1 + np.minimum(1, shares + spread * (1 - shares))) / 2
        partly = weights @ (self.kept + min(1, spread) * self.lost) * L * (1 - L) ** 2
        by_degree = self.kept @ ((1 - L) ** 2 * (np.arange(len(L)) + 0.5))
        aligned = (by_degree * shares) @ self._peakedness(self.P * L**2, slice(None)) * free.factor
        doubts = self._doubts(free, self.sizes * L**2, partly, variance, alignment=aligned)
        return GaussianRisk(float(bias), float(variance + (self.lost @ L**2).sum() / copies), doubts)

    def _relaxed(self, n: float, ridge: float, share: float) -> GaussianRisk:
        """Return the same for (1 − share) K_G + share k I, which scales the other harmonics' eigenvalues by `share`."""
        bias, variance, doubts = 0.0, 0.0, np.zeros(len(Doubts._fields))
        values, degrees = np.append(self.values, share * self.values), np.arange(len(self.values))
        for i, (D, P, kept, lost) in enumerate(zip(self.D, self.P, self.kept, self.lost, strict=True)):
            counts = np.array([P, D * self.sizes - P])
            rest = share * D * self.rest + (1 - share) * self.rests[i]
            fit = Learned.of(values, counts.ravel(), D * ridge, rest, n * D, self.least)
            others = self._without_constant(fit, values, counts, D * ridge, rest, n * D)
            L = fit.shares.reshape(2, -1).copy()  # of the equivariant harmonics, and of the others
            L[:, 0] = others.shares.reshape(2, -1)[:, 0]
            missed = np.array([kept, lost]) * (1 - L) ** 2
            own = (missed[:, 1:].sum() + self.noise[i]) * fit.factor + missed[:, 0].sum() * others.factor
            bias, variance = bias + missed.sum(), variance + own

            learnt, rarity, spare = (counts * L**2).sum(axis=0), self._rarity[i], n * (1 - fit.gamma)
            favoured, partly, few = (L[0] - L[1]) ** 2, missed[0] * L[0], np.maximum(P, 1)
            # A polynomial's kurtosis grows about threefold with each degree, and a sum of P of them has less.
            kurtosis = rarity * (3.0 ** np.minimum(degrees, 6) - 1) / np.sqrt(few)
            # Along one direction it grows sixfold, though a harmonic's square is at most N times its mean.
            peaks = rarity**8 * (np.minimum(6.0 ** np.minimum(degrees, 8), self.sizes) - 1) / few**2
            # Without a constant, the first equivariant harmonics are so many coordinates that vanish together.
            first, slack = (P > 0).argmax(), max(1 - (counts * L).sum() / (n * D), 1e-9)
            vanishing = (first > 0) * favoured[first] / (D * few[first]) ** 2
            doubts += self._doubts(
                fit, learnt, (missed * L).sum(axis=0), own,
                heavy_features=own * (rarity * degrees) @ favoured / (D * spare),
                heavy_signal=kurtosis @ partly / spare,
                alignment=missed[0] @ (degrees + 0.5) * fit.factor * self._peakedness(learnt, i),
                peaks=(own + partly.sum()) * peaks @ favoured / n + peaks @ partly / spare,
                mirrors=own * vanishing * (slack**-0.5 - 1),
            )  # fmt: skip
        return GaussianRisk(float(bias), float(variance), doubts)

    def _without_constant(
        self, fit: Learned, values: Floats, counts: Floats, ridge: float, rest: float, equations: float
    ) -> Learned:
        """The constant is no Gaussian feature. Only the others settle what is missed of it, and take that for noise."""
        if not (self.kept[:, 0].any() or self.lost[:, 0].any()):
            return fit
        others = counts * (np.arange(len(self.values)) > 0)
        return Learned.of(values, others.ravel(), ridge, rest, equations, self.least)

    def _doubts(self, fit: Learned, learnt: Floats, partly: Floats, variance: float, **tails: Any) -> Floats:
        """`learnt` is Σ L² in each degree, and `partly` is L times what is missed of the target there."""
        odds = fit.gamma / (1 - fit.gamma)
        degree = learnt @ np.arange(len(learnt)) / max(learnt.sum(), _TINY) / self.d
        doubts = Doubts(
            low_dimension=float(variance * odds * degree**2),
            crowding=partly[1:].sum() * odds * degree,
            constant=partly[0] * odds * degree**0.5,
            finite_size=variance * abs(fit.correction) / max(abs(fit.factor), _TINY),
            **dict.fromkeys(["heavy_features", "heavy_signal", "peaks", "mirrors"], 0) | tails,
        )
        return np.array(doubts)

    @cached_property
    def _rarity(self) -> Floats:
        """The share of each degree's maps that are not equivariant, or 0 if none is equivariant."""
        return np.asarray((self.P > 0) * (1 - self.P / (self.D[:, None] * np.maximum(self.sizes, 1))).clip(0))

    def _peakedness(self, learnt: Floats, rows: int | slice) -> Floats:
        """Return how unevenly over the sphere a fit can follow its data. Many harmonics together even that out."""
        by_degree = self._rarity[rows] * np.arange(len(self.values)) / np.sqrt(np.maximum(self.P[rows], 1))
        return np.asarray((learnt * by_degree).sum(axis=-1) / np.maximum(learnt.sum(axis=-1), _TINY))
