"""The ways to impose a symmetry on least squares, one in each file. W is the plain, minimum-norm fit."""

from symtheory._core.checks import one_of
from symtheory.estimators.augmented import Augmented
from symtheory.estimators.averaged import Averaged
from symtheory.estimators.estimator import Estimator, estimator_class
from symtheory.estimators.projected import Projected
from symtheory.estimators.relaxed import Relaxed
from symtheory.estimators.soft import Soft
from symtheory.estimators.tied import Tied

__all__ = ["Augmented", "Averaged", "Estimator", "Projected", "Relaxed", "Soft", "Tied", "as_estimator"]


def as_estimator(value: Estimator | str) -> Estimator:
    """Return an estimator. A name stands for the one without penalties, since there are no data to choose any."""
    if isinstance(value, Estimator):
        return value
    if value in ("soft", "relaxed", "ridge"):
        raise ValueError(
            f"estimator {value!r} needs its number; pass Soft(t), Relaxed(stiffness), Projected(ridge=1) "
            "or Tied(ridge=1)."
        )
    return estimator_class(one_of(value, "estimator", ("projected", "tied")))()
