"""The best formula that an estimator has."""

from symtheory._core.types import Scalar
from symtheory.estimators import Estimator
from symtheory.theory.prediction import NoClosedForm, Prediction
from symtheory.theory.target import Target


def formula(
    estimator: Estimator, target: Target, n: Scalar, approximate: bool, few_samples: bool = False
) -> Prediction:
    """The exact one wherever it exists, and otherwise the approximate one, if that is allowed."""
    try:
        return estimator.risk(target, n, few_samples)
    except NoClosedForm as error:
        if not approximate:
            raise NoClosedForm(error.reason, "try approximate=True, or use simulate") from None
    if getattr(n, "free_symbols", None):
        raise NoClosedForm("the approximation needs a number for n")
    if target.model.is_exact:
        target = Target(target.model.numeric(), target.Q)
    return estimator.approximate_risk(target, float(n))
