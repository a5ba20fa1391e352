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
_WIDEST = 0.4  # the largest margin, as a share of the risk; past it the fitted weights miss too often
_CUT, _CUT_OF_VARIANCE = 0.005, 0.02  # the shares by which cutting off degrees may change risk and variance
_FAR_OFF = (
    "the approximation may be far off here: there are about as many equations as harmonics to learn, "
    "or too few for the heavy tails of those harmonics"
)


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
    errors = table.errors(n, fit)
    limit = limits.on_sphere(target, fit, table.values[: target.model.degree + 1] > 0)
    bias = errors.bias + float(TO_BIAS @ errors.doubts)
    variance = errors.variance + float(TO_VARIANCE @ errors.doubts)
    least = min(OF_RISK * errors.risk, OF_EXCESS * abs(errors.risk - limit.risk)) + ROUNDING * errors.risk
    margin = least + float(MARGIN @ errors.doubts)
    found = Prediction(bias, variance, math.nan, is_approximate=True, margin=margin)
    if not margin <= _WIDEST * found.risk:
        raise NoClosedForm(_FAR_OFF, rough=found)
    return found


@cached_on_owner
def enough_degrees(target: PolynomialTarget, n: float, fit: Mixture) -> int:
    """Return a degree past which the harmonics of K_G do not matter to this fit, and can still be written out."""
    table = ByDegree.of(target, fit.kernel)
    whole, highest = table.errors(n, fit), highest_degree(target.Q)

    def is_enough(degree: int) -> bool:
        cut = table.up_to(degree).errors(n, fit)
        keeps_variance = abs(cut.variance - whole.variance) <= _CUT_OF_VARIANCE * whole.variance
        return keeps_variance and abs(cut.risk - whole.risk) <= _CUT * whole.risk

    for degree in range(1, highest + 1):
        # It takes one degree more if it can, since the formula understates what heavy tails add.
        if is_enough(degree) and is_enough(more := min(degree + 1, highest)):
            return more
    raise NoClosedForm(
        "under so large a group a kernel is fitted by its harmonics, and this fit needs too many to write out",
        "use a stronger ridge, fewer samples or the polynomial kernel",
    )
