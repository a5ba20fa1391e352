"""What the estimators with a ridge share."""

import math

from symtheory.theory.model import scale
from symtheory.theory.prediction import NoClosedForm


def as_penalty(value: float, name: str = "ridge") -> float:
    if isinstance(value, float) and 0 <= value < math.inf:
        return float(value)  # of the size of the data's squares, which may be past a model's limits
    return float(scale(value, name, may_be_zero=True))


def require_no_ridge(ridge: float) -> None:
    if ridge:
        raise NoClosedForm("ridge has none at a finite size")


def with_ridge(label: str, ridge: float) -> str:
    return f"{label}, ridge {ridge:g}" if ridge else label
