"""The formula that answers for an estimator: the user's own, an exact one, or an approximate one."""

import math
from contextlib import suppress
from dataclasses import replace

from symtheory._core.types import Scalar
from symtheory.estimators.built_in import engine_for
from symtheory.estimators.engines.engine import as_number
from symtheory.estimators.estimator import Estimator, changes_the_fit, own_methods
from symtheory.reps import no_symmetry
from symtheory.theory.linear_target import LinearTarget
from symtheory.theory.prediction import NoClosedForm, Prediction
from symtheory.theory.target import Target


def formula(
    estimator: Estimator, target: Target, n: Scalar, approximate: bool, few_samples: bool = False
) -> Prediction:
    """Evaluate an estimator's `risk` where it has one, and otherwise its approximate one for a linear model."""
    is_of_another_fit = changes_the_fit(type(estimator)) and "risk" not in own_methods(type(estimator))
    try:
        found = (engine_for(estimator) if is_of_another_fit else estimator).risk(target, n, few_samples)
        if not isinstance(found, Prediction):
            raise TypeError(f"the risk of {estimator.name} is a {type(found).__name__}; return a Prediction.")
        return _with_gain(found, estimator, target, n) if approximate else found
    except AttributeError as error:
        if isinstance(target, LinearTarget) or not any(error.obj is each for each in (target, target.model)):
            raise
        raise NoClosedForm(
            f"the risk of {estimator.name} uses {error.name}, which this model lacks"
        ) from None
    except NoClosedForm as error:
        if not isinstance(target, LinearTarget):
            raise
        if not approximate:
            if target.model.test_covariance is not None or not engine_for(estimator).is_linear:
                raise  # these have no approximation either
            raise NoClosedForm(error.reason, "try approximate=True, or use simulate") from None
    size = as_number(n)
    if target.model.is_exact:
        target = LinearTarget(target.model.numeric(), target.Q)
    return engine_for(estimator).approximate_risk(target, size)


def _with_gain(found: Prediction, estimator: Estimator, target: Target, n: Scalar) -> Prediction:
    """With fewer samples than inputs, an exact risk may have only an approximate baseline."""
    lacks_gain = isinstance(found.gain, float) and math.isnan(found.gain) and found.risk < math.inf
    if lacks_gain and isinstance(target, LinearTarget) and not found.is_approximate:
        with suppress(NoClosedForm):
            free = LinearTarget(target.model, no_symmetry(*target.Q.shape))
            baseline = engine_for(estimator).approximate_risk(free, as_number(n))
            return replace(found, gain=baseline.risk - found.risk, is_approximate=True)
    return found
