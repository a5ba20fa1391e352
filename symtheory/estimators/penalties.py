"""What the estimators with a ridge share."""

import math
from typing import Any

from symtheory.kernels.functions import as_kernel
from symtheory.theory.model import scale
from symtheory.theory.prediction import NoClosedForm


def as_penalty(value: float, name: str = "ridge") -> float:
    if isinstance(value, float) and 0 <= value < math.inf:
        return float(value)  # of the size of the data's squares, which may be past a model's limits
    return float(scale(value, name, may_be_zero=True))


def require_no_ridge(ridge: float) -> None:
    if ridge:
        raise NoClosedForm("ridge has none at a finite size")


def check_penalties(estimator: Any) -> None:
    """Check the fields `ridge` and `kernel` of a frozen estimator."""
    object.__setattr__(estimator, "ridge", as_penalty(estimator.ridge))
    as_kernel(estimator.kernel)


def with_penalties(label: str, estimator: Any) -> str:
    parts = label, estimator.ridge and f"ridge {estimator.ridge:g}", estimator.kernel
    return ", ".join(str(part) for part in parts if part)
