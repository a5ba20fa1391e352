"""What a row of closed forms claims about its simulation, in a form that does not depend on Θ's scale."""

import math
import sys
from contextlib import suppress
from dataclasses import replace

import numpy as np

from symtheory._core.tolerances import RANK, ROUNDING
from symtheory.estimators import Estimator, engine_for
from symtheory.estimators.formula import formula
from symtheory.montecarlo.run import Outcome
from symtheory.montecarlo.statistics import Estimate
from symtheory.reps import no_symmetry
from symtheory.studies.risk_curves import Row
from symtheory.studies.verdicts import Claim
from symtheory.theory.linear_target import LinearTarget
from symtheory.theory.model import LinearModel
from symtheory.theory.prediction import NoClosedForm
from symtheory.theory.target import Target

_SOLVE_ROUNDING = 4 * sys.float_info.epsilon  # a linear solve's error, per unit of its condition number
_TRIALS_BESIDE_A_MARGIN = 100  # the margin also absorbs some error in the error bar; set by hand


def comparisons(
    row: Row, outcome: Outcome, target: Target, estimator: Estimator, *, is_gaussian: bool
) -> dict[str, Claim]:
    """The tests of the gain and of the risk, each without the offset that is the same in every trial."""
    if row.is_approximate:
        tolerance = row.margin + _rounding(row.risk, target.kept + target.lost, RANK)
        claim = Claim(row.risk, outcome.estimates.risk, tolerance=tolerance, trusted=_TRIALS_BESIDE_A_MARGIN)
        return {"risk": claim}
    if not isinstance(target, LinearTarget):
        return {"risk": Claim(row.risk, outcome.estimates.risk, tolerance=ROUNDING * abs(row.risk))}
    if row.is_conjectured:  # the whole risk is then taken as the bias
        row = replace(row, bias=row.risk, variance=0.0)
    signal = target.kept + target.lost
    gain, bias = _without_offsets(row, outcome, target, estimator)
    gain_variance = risk_variance = None
    if is_gaussian:
        with suppress(NoClosedForm):
            gain_variance, risk_variance = engine_for(estimator).trial_variances(target, row.n)
    # Where the trials do not vary, nothing but rounding separates them from the formula.
    is_constant = target.model.sigma_noise == 0 and row.variance == 0
    precision = _SOLVE_ROUNDING * _typical_condition(target.model, row.n)
    rounding = _rounding(bias, signal, max(precision, RANK) if is_constant else precision)

    def comparison(predicted: float, simulated: Estimate, variance: float | None) -> Claim:
        tolerance = ROUNDING * abs(predicted) + (rounding if is_constant else 0.0)
        return Claim(predicted, simulated, variance, tolerance, rounding)

    tests = {
        "gain": comparison(gain, outcome.varying.gain, gain_variance),
        "risk": comparison(bias + row.variance, outcome.varying.risk, risk_variance),
    }
    if row.is_conjectured or (math.isnan(row.gain) and row.risk < math.inf):
        return {"risk": tests["risk"]}
    # What holds by construction tests nothing, and must not turn a row into a pass.
    if row.gain == 0 and outcome.varying.gain.stderr == 0:
        del tests["gain"]
    elif not row.dimension and not row.variance:
        del tests["risk"]
    return tests


def _without_offsets(
    row: Row, outcome: Outcome, target: LinearTarget, estimator: Estimator
) -> tuple[float, float]:
    """The predicted gain and bias, less the simulation's offsets.

    A large offset cancels all their digits. The bias that is left is then 0, and the gain is taken from
    the two risks; but only if each is the same up to that rounding.
    """
    gain = row.gain - outcome.offsets.gain
    bias = row.bias - outcome.offsets.bias
    if not outcome.offsets.bias:
        return gain, bias
    rounding = _rounding(outcome.offsets.bias, target.kept + target.lost, ROUNDING)
    if abs(bias) <= rounding:
        bias = 0.0
    if rounding > outcome.varying.gain.stderr and math.isfinite(gain):
        baseline = Target(target.model, no_symmetry(*target.model.shape))
        plain = formula(estimator, baseline, row.n, approximate=False)
        difference = float(plain.risk) - (bias + row.variance)
        if abs(difference - gain) <= rounding:
            gain = difference
    return gain, bias


def _rounding(bias: float, signal: float, precision: float) -> float:
    """Return how far a squared bias can move if a map of squared norm `signal` has this relative error."""
    error = precision * math.sqrt(signal)
    return error * (2 * math.sqrt(abs(bias)) + error)


def _typical_condition(model: LinearModel, n: int) -> float:
    """Estimate the condition of XᵀX or XXᵀ. A white X has singular values from about |√n − √d| to √n + √d."""
    d = model.shape[0]
    least = max(abs(math.sqrt(n) - math.sqrt(d)), 1 / math.sqrt(d))
    white = ((math.sqrt(n) + math.sqrt(d)) / least) ** 2
    return white if model.input_covariance is None else white * float(np.linalg.cond(model.input_covariance))
