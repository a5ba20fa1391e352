"""The approximate risk of a kernel fit on the sphere, and where it is refused."""

import math
from dataclasses import replace

from symtheory._core.caching import cached_on_owner
from symtheory._core.tolerances import ROUNDING
from symtheory.reps.polynomial_basis import highest_degree
from symtheory.theory import limits
from symtheory.theory.prediction import NoClosedForm, Prediction
from symtheory.theory.sphere.by_degree import ByDegree, Mixture
from symtheory.theory.sphere.doubts import MARGIN, OF_EXCESS, OF_RISK, TO_BIAS, TO_VARIANCE
from symtheory.theory.sphere.target import PolynomialTarget

_FEWEST_INPUTS = 5  # with three or four, a twentieth of the simulated risks were over 12% off
_WIDEST = 0.4  # the largest margin, as a share of the risk, at which the fitted weights still held
_CUT = 0.005  # the share of the risk by which cutting off the higher degrees may change it


def kernel_risk(target: PolynomialTarget, n: float, fit: Mixture) -> Prediction:
    if target.model.shape[0] < _FEWEST_INPUTS:
        raise NoClosedForm(f"the approximation needs {_FEWEST_INPUTS} inputs or more")
    free = Mixture(fit.kernel, fit.ridge, 1, 1)
    found = _with_margin(target, n, free if target.Q.acts_trivially else fit)
    try:
        baseline = _with_margin(target, n, free).risk
    except NoClosedForm:
        return found
    gain = baseline - found.risk
    return replace(found, gain=0.0 if abs(gain) < 1e-12 * baseline else gain)


def _with_margin(target: PolynomialTarget, n: float, fit: Mixture) -> Prediction:
    table = ByDegree.of(target, fit.kernel)
    errors, limit = (
        table.errors(n, fit),
        limits.on_sphere(target, fit, table.values[: target.model.degree + 1] > 0),
    )
    bias, variance = (
        errors.bias + float(TO_BIAS @ errors.doubts),
        errors.variance + float(TO_VARIANCE @ errors.doubts),
    )
    margin = min(OF_RISK * errors.risk, OF_EXCESS * abs(errors.risk - limit.risk)) + float(
        MARGIN @ errors.doubts
    )
    margin += ROUNDING * errors.risk
    if not margin <= _WIDEST * (bias + variance):
        raise NoClosedForm(
            "the approximation may be far off here: there are about as many equations as harmonics to learn, "
            "or too few for the heavy tails of those harmonics"
        )
    return Prediction(bias, variance, math.nan, is_approximate=True, margin=margin)


@cached_on_owner
def enough_degrees(target: PolynomialTarget, n: float, fit: Mixture) -> int:
    """Return a degree past which the harmonics of K_G do not matter to this fit, and can still be written out."""
    table = ByDegree.of(target, fit.kernel)
    whole, is_enough = table.errors(n, fit).risk, False
    for degree in range(1, highest_degree(target.Q) + 1):
        was_enough, is_enough = (
            is_enough,
            abs(table.up_to(degree).errors(n, fit).risk - whole) <= _CUT * whole,
        )
        if was_enough and is_enough:  # one degree more, since the formula understates the use of heavy tails
            break
    if is_enough:
        return degree
    raise NoClosedForm(
        "under so large a group a kernel is fitted by its harmonics, and this fit needs too many to write out",
        "use a stronger ridge, fewer samples or the polynomial kernel",
    )
