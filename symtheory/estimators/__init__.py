"""The ways to impose a symmetry on least squares, one in each file. W is the plain, minimum-norm fit."""

from symtheory._core.checks import one_of
from symtheory.estimators.base import Estimator
from symtheory.estimators.projected import Projected
from symtheory.estimators.soft import Soft
from symtheory.estimators.tied import Tied

__all__ = ["Estimator", "Projected", "Soft", "Tied", "as_estimator"]


def as_estimator(value: Estimator | str) -> Estimator:
    if isinstance(value, Estimator):
        return value
    if value in ("soft", "ridge"):
        raise ValueError(
            f"estimator {value!r} needs its number; pass Soft(t), Projected(ridge=1) or Tied(ridge=1)."
        )
    return Tied() if one_of(value, "estimator", ("projected", "tied")) == "tied" else Projected()
