"""The ways to impose a symmetry. An estimator is its parameters, and an engine computes with them."""

from symtheory._core.checks import one_of
from symtheory.estimators.built_in import (
    Augmented,
    Averaged,
    Projected,
    Relaxed,
    Shared,
    Soft,
    Tied,
    engine_for,
)
from symtheory.estimators.estimator import Estimator, estimator_class

__all__ = [
    "Augmented",
    "Averaged",
    "Estimator",
    "Projected",
    "Relaxed",
    "Shared",
    "Soft",
    "Tied",
    "as_estimator",
    "engine_for",
]


def as_estimator(value: Estimator | str) -> Estimator:
    """Return an estimator. A name stands for the one without penalties, since there are no data to choose any."""
    if isinstance(value, Estimator):
        return value
    if value == "shared":
        raise ValueError(
            "estimator 'shared' needs its learner; pass Shared(regressor), or Shared(kernel=, ridge=)."
        )
    if value in ("soft", "relaxed", "ridge"):
        raise ValueError(
            f"estimator {value!r} needs its number; pass Soft(t), Relaxed(stiffness), Projected(ridge=1) "
            "or Tied(ridge=1)."
        )
    return estimator_class(one_of(value, "estimator", ("projected", "tied")))()
