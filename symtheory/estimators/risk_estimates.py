"""Bias and variance of the unpenalised fits, estimated from one data set. They are derived in docs/data.md.

All need independent rows of equal weight, inputs of full rank, and more samples than the plain fit has weights.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from symtheory._core.types import Floats
from symtheory.estimators.blocks import stacked
from symtheory.estimators.problem import Fit, Problem
from symtheory.estimators.spectrum import gains
from symtheory.reps import Projection
from symtheory.theory.formulas import TWISTS
from symtheory.theory.target import trace_on_range


@dataclass(frozen=True)
class RiskEstimate:
    """Of `fit`, summed over the outputs. At n samples the variance is Σ sizes / (n − poles)."""

    fit: Fit
    bias: float
    sizes: Sequence[float]
    poles: Sequence[float]

    def variance(self, n: float | Floats) -> Floats:
        """For n past all the poles."""
        return np.asarray((self.sizes / np.subtract.outer(n, self.poles)).sum(axis=-1))


def tied_estimate(problem: Problem, fit: Fit) -> RiskEstimate:
    """The training error is too low by the noise that the fit follows, and the risk too high by as much.

    What the symmetry cannot fit is noise to it, so that noise is measured by the fit's own residuals.
    """
    data, constraint, n = problem.training, problem.constraint, len(problem.training.X)
    residuals, rows = data.Y - fit.predict(data.X), np.arange(n)
    followed = _intercept_noise(problem, residuals) * n / (n - 1)
    sizes, poles = [followed], [0.0]
    if constraint.is_void:
        parts = [(1, residuals[None, :, None])]
    else:
        parts = [(blocks.units, blocks.outputs.coordinates(residuals)) for blocks in constraint.blocks]
    for (units, left), part, spectrum in zip(
        parts, problem.tied.equations, problem.tied.spectra, strict=True
    ):
        count, _, size, weights = part.inputs.shape
        samples = n - int(part.have_intercept)
        design = part.weighted(data.weights, rows, rows)[0]
        basis = (design @ spectrum.directions * gains(spectrum.singular, 0)[:, None]).reshape(
            count, n, size, -1
        )
        noise = float((_summed_over_copies(basis) * _summed_over_copies(left)).sum()) / (
            samples - weights / size
        )
        if (
            part.have_intercept
        ):  # the intercept's noise is that of these residuals too, and they are too small
            extra = float((left**2).sum()) * (1 / (samples - weights / size) - 1 / samples)
            sizes[0] += extra
            followed += extra
        followed += noise
        sizes.append(noise * (1 + part.have_intercept / n))
        poles.append(n - samples + (weights - units + 2) / size)
    bias = 0.0 if constraint.is_void else ((residuals**2).sum() + followed) / n - data.plain.noise.trace()
    return RiskEstimate(fit, float(bias), sizes, poles)


def projected_estimate(problem: Problem, fit: Fit) -> RiskEstimate:
    """Given X, the plain fit W has the covariance G⁻¹ ⊗ Ω, whatever X's own law is."""
    data, constraint, Q = problem.training, problem.constraint, problem.constraint.whole
    if constraint.is_void:
        return tied_estimate(problem, fit)
    plain, (n, d) = data.plain, data.X.shape
    noise = plain.noise

    def spread(moment: Floats) -> float:
        """The variance of Q(W) on inputs with this second moment, given X."""
        return float(trace_on_range(Q, Projection(Q.phi)(moment) @ plain.inverse_gram, noise))

    kept = spread(plain.X.T @ plain.X)
    removed = d * noise.trace() - 2 * trace_on_range(Q, np.eye(d), noise) + kept
    bias = (((plain.X @ (plain.W - fit.theta)) ** 2).sum() - removed) / plain.samples
    # G stands for the inputs' covariance, and is not independent of G⁻¹.
    overlap = 0.0
    for blocks in constraint.blocks:
        _, size, weights = blocks.inputs.shape
        share = (blocks.outputs.coordinates(plain.residuals) ** 2).sum() / plain.spare_samples
        overlap += weights * (weights + TWISTS[blocks.units]) / size**2 * share
    variance = (kept + overlap / (plain.spare_samples - 1)) / plain.samples

    residuals = data.Y - fit.predict(data.X)
    offset = residuals.mean(axis=0) if data.has_intercept else 0
    mean_x = data.centre()[0]
    unabsorbed = mean_x - constraint.absorbed_input(mean_x)
    at_the_mean = spread(np.outer(unabsorbed, unabsorbed)) if unabsorbed.any() else 0.0
    intercept_noise = _intercept_noise(problem, residuals - offset) * n / (n - 1)
    if data.has_intercept:
        mean_noise = ((residuals - offset) ** 2).sum() / (n - 1) - intercept_noise
        bias += (offset**2).sum() - mean_noise / n - at_the_mean
    pole = n - plain.spare_samples + 1
    return RiskEstimate(fit, float(bias), [intercept_noise, (variance + at_the_mean) * (n - pole)], [0, pole])


def _intercept_noise(problem: Problem, residuals: Floats) -> float:
    """The residuals' mean square in the directions that the intercept may take."""
    if not problem.training.has_intercept:
        return 0.0
    return float((problem.constraint.absorbed_output(residuals) ** 2).sum()) / len(residuals)


def _summed_over_copies(coordinates: Floats) -> Floats:
    """From (c, n, D, copies) to the (c, D, D) sums of products over the samples and the copies."""
    vectors = stacked(coordinates.transpose(0, 1, 3, 2))
    return vectors.mT @ vectors
