"""The theory's view of a data set: each symmetry's bias, when the choice would change, and an F-test."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from symtheory._core.checks import real_array
from symtheory._core.types import Floats
from symtheory.estimators.blocks import TiedBlocks
from symtheory.learning.data import node_projection
from symtheory.reps import Projection, Symmetry
from symtheory.theory.formulas import TWISTS
from symtheory.theory.target import trace_on_range

_COLUMNS = ["bias", "variance", "crossover", "f_statistic", "p_value"]
_CLEARLY = 1e-4  # the level at which a hypothesis counts as broken


@dataclass(frozen=True)
class Diagnosis:
    """Estimates for the projected estimator, summed over the outputs; NaN where `notes` say why.

    In `table`, `bias` is unbiased and so may be negative, `variance` holds at this n, and `crossover` is
    the n at which the row and `choice` have equal risk. `next_choice` takes over at `next_n`.
    """

    table: pd.DataFrame
    choice: str | None = None
    next_choice: str | None = None
    next_n: float = math.nan
    notes: tuple[str, ...] = ()


def diagnose(X: Any, Y: Any, symmetries: Mapping[str, Symmetry], *, fit_intercept: bool = True) -> Diagnosis:
    """Estimate what the closed forms need from the plain fit.

    It needs a linear model, independent rows, n > d + 1 and inputs of full rank. The inputs and the noise
    may be correlated, except that the F-test of "Θ is equivariant" needs white Gaussian noise. What the
    data clearly contradict is left out, with a note.
    """
    X, Y = real_array(X, "X"), real_array(Y, "Y")
    if X.ndim != 2 or Y.ndim not in (1, 2) or len(X) != len(Y):
        raise ValueError(f"X has shape {X.shape} and Y {Y.shape}; pass the same samples as the rows of both.")
    Y = Y.reshape(len(Y), -1)
    projections = {name: node_projection(s, (X.shape[1], Y.shape[1]), 1, 1) for name, s in symmetries.items()}
    table = pd.DataFrame(math.nan, pd.Index(list(projections), name="group"), _COLUMNS)
    if len(X) <= X.shape[1] + 1 + fit_intercept:
        return Diagnosis(
            table, notes=(f"the theory needs more than {X.shape[1] + 1 + fit_intercept} samples",)
        )
    fit = _PlainFit(X, Y, fit_intercept)
    if reason := fit.broken_hypothesis():
        return Diagnosis(table, notes=(reason,))
    is_white = fit.has_white_noise()
    for name, Q in projections.items():
        blocks = TiedBlocks.of(Q)
        table.loc[name, ["bias", "variance"]] = fit.bias_and_variance(Q, blocks)
        if is_white:
            table.loc[name, ["f_statistic", "p_value"]] = fit.f_test(Q, blocks)
    notes = () if is_white else ("no F-test: the noise is correlated or unequal across the outputs",)

    bias, peak = table.bias.clip(lower=0), X.shape[1] + 1 + fit_intercept
    choice = (bias + table.variance).idxmin()
    ratio = (len(X) - peak) * (table.variance - table.variance[choice]) / (bias[choice] - bias)
    table["crossover"] = (peak + ratio.where(ratio > 0, math.inf)).mask(table.index == choice)
    later = table.crossover[(bias < bias[choice]) & (table.crossover < math.inf)]
    if later.empty:
        return Diagnosis(table, choice, None, math.inf, notes)
    return Diagnosis(table, choice, later.idxmin(), float(later.min()), notes)


class _PlainFit:
    def __init__(self, X: Floats, Y: Floats, fit_intercept: bool) -> None:
        self.X: Floats = X - X.mean(axis=0) * fit_intercept
        self.Y: Floats = Y - Y.mean(axis=0) * fit_intercept
        self.n, self.d, self.k = len(X) - fit_intercept, X.shape[1], Y.shape[1]
        self.W, _, self.rank, _ = np.linalg.lstsq(self.X, self.Y, rcond=1e-6)
        self.residuals = self.Y - self.X @ self.W
        self.noise = self.residuals.T @ self.residuals / (self.n - self.d)
        self.gram = self.X.T @ self.X

    def broken_hypothesis(self) -> str:
        if self.rank < self.d:
            return "the theory needs inputs of full rank, and these are collinear"
        if (self.residuals**2).sum() <= 1e-24 * (self.Y**2).sum():
            return "the fit is exact, so there is no noise to trade the bias against"
        # Under independence the fit itself links neighbouring residuals, by a known amount.
        basis = np.linalg.qr(self.X)[0]
        expected = -((basis[1:] * basis[:-1]).sum() + len(self.X) - self.n) * self.noise.trace()
        linked = (self.residuals[1:] * self.residuals[:-1]).sum(axis=1)
        spread = math.sqrt(max((linked**2).sum(), len(self.X) * (self.noise**2).sum()))
        if abs(linked.sum() - expected) > -special.ndtri(_CLEARLY / 2) * spread:
            return "the theory needs independent samples, and neighbouring rows have correlated residuals"
        return ""

    def has_white_noise(self) -> bool:
        """John's test of sphericity, in the form of Ledoit and Wolf (2002) that holds for many outputs."""
        k = self.k
        statistic = (self.n - self.d) * k / 2 * (k * (self.noise**2).sum() / self.noise.trace() ** 2 - 1)
        return k == 1 or bool(special.chdtrc(k * (k + 1) / 2 - 1, statistic) > _CLEARLY)

    def bias_and_variance(self, Q: Projection, kinds: list[TiedBlocks]) -> tuple[float, float]:
        """Both are unbiased: see "From data" in docs/theory.md."""
        n, d = self.n, self.d
        rest, identity = Q.complement(self.W), np.eye(d)
        kept = trace_on_range(Q, Projection(Q.phi)(self.gram) @ np.linalg.inv(self.gram), self.noise)
        inflation = d * self.noise.trace() - 2 * trace_on_range(Q, identity, self.noise) + kept
        bias = 0.0 if Q.rank == d * self.k else (((self.X @ rest) ** 2).sum() - inflation) / n
        overlap = 0.0
        for blocks in kinds:
            (D, e, m, _), outputs = blocks.kind, blocks.outputs.reshape(self.k, -1)
            overlap += e * m * (e * m + TWISTS[e]) / D**2 * (outputs * (self.noise @ outputs)).sum()
        return float(bias), float(kept + overlap / (n - d - 1)) / n

    def f_test(self, Q: Projection, kinds: list[TiedBlocks]) -> tuple[float, float]:
        """The tied fit against the plain one. Given X the law is exactly F, whatever X's own law is."""
        removed, left = self.d * self.k - Q.rank, self.k * (self.n - self.d)
        if not removed:
            return math.nan, math.nan
        tied = sum(
            (b.map_of(np.linalg.pinv(A) @ B) for b in kinds for A, B in [b.equations(self.X, self.Y)]),
            0 * self.W,
        )
        statistic = ((self.X @ (self.W - tied)) ** 2).sum() / removed / (self.noise.trace() / self.k)
        return float(statistic), float(special.fdtrc(removed, left, statistic))
