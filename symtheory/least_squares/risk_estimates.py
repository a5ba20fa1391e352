"""Bias and variance of the unpenalised fits, estimated from one data set.

All need independent rows of equal weight, inputs of full rank, and more samples than the plain fit has weights.
Let G = XᵀX, and let Ω be the covariance of the residuals of the plain fit W. For the projected fit,

    bias = ( tr(W⊥ᵀ G W⊥) − tr[(G ⊗ I)(I − Q)(G⁻¹ ⊗ Ω)(I − Q)] ) / n

is unbiased for any law of the inputs. Its variance is the theory's for correlated inputs, with G for Σ. For
Gaussian inputs that is unbiased once the dependence of G and G⁻¹ is allowed for, which adds to the trace
Σ em (em + ν) tr(Ω Π) / (D² (n − d − 1)), where Π projects onto an irreducible's outputs.

For the tied fit, let C be the D x D covariance of its residuals in one irreducible, and Uᵢ sample i's rows of an
orthonormal basis of the design. The fit follows the noise T = Σᵢ tr(Uᵢᵀ C Uᵢ), so to first order in 1/n

    bias = (residual sum of squares + Σ T) / n − tr Ω,        variance = Σ T D / (nD − em + e − 2).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from symtheory._core.types import Floats
from symtheory.least_squares.blocks import stacked
from symtheory.least_squares.fit import Fit
from symtheory.least_squares.problem import Problem
from symtheory.reps import Projection
from symtheory.theory.formulas import TWISTS
from symtheory.theory.linear_target import trace_on_range


@dataclass(frozen=True)
class RiskEstimate:
    """The estimated risk of `fit`, summed over the outputs. At n samples the variance is Σ sizes / (n − poles)."""

    fit: Fit
    bias: float
    sizes: Sequence[float]
    poles: Sequence[float]

    def variance(self, n: float | Floats) -> Floats:
        """Return the variance at sample sizes past all the poles."""
        return np.asarray((self.sizes / np.subtract.outer(n, self.poles)).sum(axis=-1))


def tied_estimate(problem: Problem, fit: Fit) -> RiskEstimate:
    """Estimate the tied fit's risk. The noise that it fits lowers its training error, and raises its risk as much.

    What the symmetry cannot fit is noise to it, so that noise is measured by the fit's own residuals.
    """
    plain, constraint, n = problem.training.plain, problem.constraint, len(problem.training.X)
    if plain.compact is not problem.training:
        problem = Problem(plain.compact, constraint)
    data, rows = problem.training, np.arange(len(problem.training.X))
    residuals = (data.Y - fit.predict(data.X)) * (n / len(rows)) ** 0.5
    if constraint.is_unconstrained:
        by_kind = [(1, residuals[None, :, None])]
    else:
        by_kind = [(blocks.units, blocks.outputs.coordinates(residuals)) for blocks in constraint.blocks]
    by_intercept, by_weights, sizes, poles = _intercept_noise(problem, residuals, n), 0.0, [], []
    for (e, left), part, spectrum in zip(by_kind, problem.tied.equations, problem.tied.spectra, strict=True):
        count, _, D, weights = part.inputs.shape
        samples = n - 1 if part.have_intercept else n
        spare_samples = samples - weights / D
        basis = spectrum.basis(part.rows_of(part.inputs, data.weights, rows, rows))
        overlap = _summed_over_copies(basis.reshape(count, len(rows), D, -1)) * _summed_over_copies(left)
        followed = float(overlap.sum()) / spare_samples
        by_weights += followed
        poles.append(n - samples + (weights - e + 2) / D)
        if part.have_intercept:
            # The weights have made these residuals too small, and their error shows at the inputs' mean too.
            by_intercept += float((left**2).sum()) * (1 / spare_samples - 1 / samples)
            followed *= 1 + 1 / n
        sizes.append(followed)
    bias = ((residuals**2).sum() + by_intercept + by_weights) / n - plain.noise.trace()
    bias = 0.0 if constraint.is_unconstrained else float(bias)
    return RiskEstimate(fit, bias, [by_intercept, *sizes], [0, *poles])


def projected_estimate(problem: Problem, fit: Fit) -> RiskEstimate:
    """Estimate the projected fit's risk. Given X of any law, the plain fit W has the covariance G⁻¹ ⊗ Ω."""
    data, constraint, Q = problem.training, problem.constraint, problem.constraint.whole
    if constraint.is_unconstrained:
        return tied_estimate(problem, fit)
    plain, (n, d) = data.plain, data.X.shape
    on_inputs = Q if Q.psi == Q.phi else Projection(Q.phi)

    def variance_at(moment: Floats) -> float:
        """Return the variance of Q(W) given X, on inputs with this second moment."""
        return float(trace_on_range(Q, on_inputs(moment) @ plain.inverse_gram, plain.noise))

    kept = variance_at(plain.X.T @ plain.X)
    in_range = overlap = 0.0
    for blocks in constraint.blocks:
        _, D, weights = blocks.inputs.shape
        noise = (blocks.outputs.coordinates(plain.residuals) ** 2).sum() / plain.spare_samples
        in_range += weights / D * noise
        overlap += weights * (weights + TWISTS[blocks.units]) / D**2 * noise
    removed = d * plain.noise.trace() - 2 * in_range + kept
    bias = (((plain.X @ (plain.W - fit.matrix(d))) ** 2).sum() - removed) / plain.samples
    # G stands for the inputs' covariance, and is not independent of G⁻¹.
    variance = (kept + overlap / (plain.spare_samples - 1)) / plain.samples
    intercept_noise = 0.0
    if data.has_intercept:
        residuals, mean_x = data.Y - fit.predict(data.X), data.centre()[0]
        offset, unabsorbed = residuals.mean(axis=0), mean_x - constraint.absorbed_input(mean_x)
        at_the_mean = variance_at(np.outer(unabsorbed, unabsorbed))
        intercept_noise = _intercept_noise(problem, residuals - offset, n)
        offset_noise = residuals.var(axis=0, ddof=1).sum() - intercept_noise
        bias += (offset**2).sum() - offset_noise / n - at_the_mean
        variance += at_the_mean
    pole = n - plain.spare_samples + 1
    return RiskEstimate(fit, float(bias), [intercept_noise, variance * (n - pole)], [0, pole])


def _intercept_noise(problem: Problem, residuals: Floats, n: int) -> float:
    """The residuals' variance in the directions that the intercept may take."""
    if not problem.training.has_intercept:
        return 0.0
    return float((problem.constraint.absorbed_output(residuals) ** 2).sum()) / (n - 1)


def _summed_over_copies(coordinates: Floats) -> Floats:
    """Sum the products of coordinates (c, n, D, copies) over the samples and the copies, to give (c, D, D)."""
    vectors = stacked(coordinates.transpose(0, 1, 3, 2))
    return np.asarray(vectors.mT @ vectors)
