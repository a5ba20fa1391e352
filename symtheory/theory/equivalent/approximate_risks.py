"""Bias and variance from the fixed point."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from symtheory._core.checks import require_entries
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats
from symtheory.reps import Projection
from symtheory.theory import risks
from symtheory.theory.equivalent.copies import OutputCopy, input_spectrum, noise_matrix, split
from symtheory.theory.equivalent.finite_size import correction
from symtheory.theory.equivalent.fixed_point import Shrinkage, diagonal, inner, over_inputs, settled
from symtheory.theory.linear_target import LinearTarget, swapped_trace_on_range, trace_on_range
from symtheory.theory.model import LinearModel
from symtheory.theory.prediction import NoClosedForm, Prediction

_NO_RIDGE = 1e-11  # a ridge this far below the least curvature stands for the minimum-norm fit
# These limits were fitted to simulations of the kind in experiments/approximation.py.
_LARGEST_CORRECTION = 0.21  # plain least squares has 0.2 at |n − d| = 5; past it, the next order matters
_LARGEST_SIGNAL_CORRECTION = 0.35  # a share of the risk; past it, a few strong inputs make their own peak
_LARGEST_OMISSION = 0.025  # the largest share of the risk that the formula is estimated to leave out
_FULL_MISMATCH = 0.2  # past this mismatch, simulations show that the borrowed term can be wholly wrong

# The margin is a share of the risk, plus multiples of the term of order 1/n, of that over n, of what Q's borrowed
# term may miss, and of the variance over n and over n². These were fitted to 1,300 simulations of that kind.
_OF_RISK, _OF_CORRECTION, _OF_NEXT_ORDER = 0.01, 0.25, 1.5
_OF_MISMATCH, _OF_PROJECTED, _OF_FEW_ROWS = 2, 0.3, 0.8


@dataclass(frozen=True)
class _CopyErrors:
    """The errors of one output copy. `mean` is Σ^½ (E W − Θ) along A's eigenvectors; the rest is by irreducible."""

    kappa: Shrinkage
    mean: Floats
    corrected_mean: Floats
    variance: Floats
    corrected_variance: Floats
    omitted: float
    """An estimate of the next term, of order 1/n², for all the irreducibles together."""
    margin: float
    """The part of the margin that is due to the term of order 1/n."""


def penalised_risk(target: LinearTarget, n: float, ridge: float, stiffness: float = math.inf) -> Prediction:
    """Predict the risk of the fit that minimises ‖Y − XW‖² + ridge ‖W‖² + stiffness ‖W − QW‖²; by default the tied."""
    model = _suited(target)
    if stiffness == 0 or target.keeps_every_map:
        return projected_risk(target, n, ridge, t=1)
    bias = variance = 0.0
    parts = split(model, target.Q.components)
    if stiffness == math.inf:  # outputs that no equivariant map reaches are fitted by zero
        bias = sum(_size(part, part.theta) for part in parts if not part.equivariant.size)
        parts = [part for part in parts if part.equivariant.size]
    fits = [fit_part(part, n, _floored(ridge, model, n), stiffness) for part in parts]
    bias += sum(float((fit.corrected_mean**2).sum()) for fit in fits)
    variance += sum(float(fit.corrected_variance.sum()) for fit in fits)
    _require_small(sum(fit.omitted for fit in fits), bias + variance)
    exact = target.lost if stiffness == math.inf and model.input_covariance is None else 0
    margin = sum(fit.margin for fit in fits)
    return _prediction(n, bias, variance, _plain_risk(target, n, ridge), margin, exact)


def projected_risk(target: LinearTarget, n: float, ridge: float, t: float = 0) -> Prediction:
    """Predict the risk of Q(W) + t (W − Q(W)), where W is the ridge fit with no symmetry."""
    model, Q = _suited(target), target.Q
    fit, (spectrum, axes) = _plain_fit(model, n, ridge), input_spectrum(model)
    bias, variance = float((fit.corrected_mean**2).sum()), float(fit.corrected_variance.sum())
    if t == 1 or target.keeps_every_map:
        return _prediction(n, bias, variance, bias + variance, fit.margin)
    plain_risk, to_inputs = bias + variance, axes / np.sqrt(spectrum)
    error, corrected_error = (mean[0, :, :, 0].T for mean in (fit.mean, fit.corrected_mean))
    mean = model.dense_theta + to_inputs @ corrected_error
    bias = target.size(t * mean + (1 - t) * Q(mean) - model.dense_theta)

    # W's covariance is P ⊗ N, plus V[a, j] V[b, i] / n between its entries (a, i) and (b, j).
    kappa = fit.kappa.free[0]
    P, shrunk = (to_inputs * kappa.T**2) @ to_inputs.T / n, kappa * error
    N = (noise_matrix(model) + error.T @ error + shrunk.T @ shrunk / n) / (1 - (kappa**2).sum() / n)
    V, covariance = to_inputs @ shrunk, (axes * spectrum) @ axes.T
    metric = (1 - t) ** 2 * Projection(Q.phi)(covariance) + 2 * t * (1 - t) * covariance
    kept = trace_on_range(Q, metric @ P, N) + swapped_trace_on_range(Q, metric @ V, V) / n
    borrowed = 0.0
    if variance:
        growth = variance / float(fit.variance.sum())
        variance = t**2 * variance + growth * float(kept)
        # The plain fit's term of order 1/n stands in for this one's, which holds if both vary in the same directions.
        mismatch = _mismatch(kappa[:, 0], np.diag(to_inputs.T @ metric @ to_inputs))
        borrowed = min(1, mismatch / _FULL_MISMATCH) * abs(growth - 1) * float(kept)
        _require_small(borrowed, bias + variance)
    inherited = fit.margin * min(1, (bias + variance) / plain_risk) if plain_risk else 0.0
    margin = inherited + _OF_MISMATCH * borrowed + _OF_PROJECTED * variance / n
    return _prediction(n, bias, variance, plain_risk, margin, (1 - t) ** 2 * target.lost)


def _prediction(
    n: float, bias: float, variance: float, baseline: float, margin: float, exact: float = 0
) -> Prediction:
    """Add the least margin. It vanishes as the risk nears the `exact` one at n = ∞, where that is at hand."""
    risk = bias + variance
    margin += _OF_RISK * min(risk, 10 * abs(risk - exact)) + ROUNDING * risk
    margin += _OF_FEW_ROWS * variance / n**2
    return Prediction(bias, variance, baseline - risk, is_approximate=True, margin=margin)


def fit_part(part: OutputCopy, n: float, ridge: float, stiffness: float) -> _CopyErrors:
    kappa = settled(part, n, ridge, stiffness)
    a, root = kappa.a, np.sqrt(kappa.a)[:, None, None]
    truth = kappa.aligned(part.theta) * np.sqrt(part.spectrum)[:, None] * root
    error = kappa(truth) - truth
    mean = error / root

    # The mean error acts as more noise, and so does the variance itself: Y sums that series.
    added = kappa.amplified(kappa.feedback(diagonal(1 / a)))
    Y = diagonal(1 / a) + added
    noise = kappa.axes.mT @ part.noise @ kappa.axes + over_inputs(mean, mean)
    from_noise = (added * np.sqrt(a[:, :, None] * a[:, None]) * noise).sum(axis=(1, 2))
    variance = from_noise + _from_signal(kappa, Y, error)

    extra = correction(kappa, part.units, mean)
    is_large = np.abs(extra.signal) > _LARGEST_SIGNAL_CORRECTION * (inner(mean, mean) + variance)
    if not extra.size <= _LARGEST_CORRECTION or is_large.any():
        raise NoClosedForm("the approximation fails this near a peak of the risk, with so small a penalty")
    # Summed as a geometric series, the correction is exact for an unpenalised fit of white inputs.
    missing = (extra.noise * from_noise + extra.signal) / (1 - extra.noise)
    added_bias = inner(extra.shift, 2 * mean + extra.shift)
    corrected_variance = np.maximum(variance + missing - added_bias, 0)
    omitted = float((extra.next_signal / (1 - extra.noise)).sum())
    size = float(((np.abs(extra.noise * from_noise) + np.abs(extra.signal)) / (1 - extra.noise)).sum())
    margin = (_OF_CORRECTION + _OF_NEXT_ORDER / n) * size
    return _CopyErrors(kappa, mean, mean + extra.shift, variance, corrected_variance, omitted, margin)


def _mismatch(kappa: Floats, metric: Floats) -> float:
    """Return the share by which κ's mean, weighted by the variance, changes when that is measured in another metric."""
    variances = kappa**2
    if not (variances * metric).any():
        return 0.0
    ratio = np.average(kappa, weights=variances * metric) / np.average(kappa, weights=variances)
    return float(abs(ratio - 1))


def _require_small(omitted: float, risk: float) -> None:
    if omitted > _LARGEST_OMISSION * risk:
        raise NoClosedForm(
            "the approximation fails this near a peak, or with so few samples on so steep a spectrum"
        )


def _from_signal(kappa: Shrinkage, Y: Floats, error: Floats) -> Floats:
    """The variance that arises because the residual x @ b of the mean error depends on the input x."""
    shrunk = kappa.freely(error)
    left, right = (
        np.einsum("coai,cmaj->comij", maps, error, optimize=True) for maps in (kappa.partners(Y), kappa.tied)
    )
    swapped = np.einsum("comij,comji->c", left, right)
    return np.asarray((inner(shrunk, shrunk @ Y[:, None]) + swapped) / kappa.n)


@lru_cache(maxsize=4)  # every symmetry at one n compares itself with the same fit
def _plain_fit(model: LinearModel, n: float, ridge: float) -> _CopyErrors:
    (part,) = split(model, [])
    fit = fit_part(part, n, _floored(ridge, model, n), 0.0)
    _require_small(fit.omitted, float((fit.corrected_mean**2).sum() + fit.corrected_variance.sum()))
    return fit


def _plain_risk(target: LinearTarget, n: float, ridge: float) -> float:
    """The baseline of the gain: exact where it can be, and NaN at its own peak."""
    model = target.model
    if not ridge and (model.is_white or n >= model.shape[0] - 1):
        return float(risks.plain(target, n)[0])
    try:
        fit = _plain_fit(model, n, ridge)
    except NoClosedForm:
        return math.nan
    return float((fit.corrected_mean**2).sum() + fit.corrected_variance.sum())


def _floored(ridge: float, model: LinearModel, n: float) -> float:
    """Return a positive ridge. For n > d the fit is unique, so a far smaller one stands for 0."""
    share = _NO_RIDGE if n <= model.shape[0] else _NO_RIDGE**3
    return max(ridge, share * n * float(input_spectrum(model)[0].min()))


def _suited(target: LinearTarget) -> LinearModel:
    risks.require_no_shift(target, "the approximation for a penalty or few samples")
    require_entries(4 * max(target.Q.shape) ** 2, "the approximate risk", "use fewer inputs and outputs")
    return target.model


def _size(part: OutputCopy, maps: Floats) -> float:
    return float((part.spectrum[:, None] * maps**2).sum())
