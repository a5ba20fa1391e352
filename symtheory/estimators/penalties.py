"""What the estimators with a ridge share."""

from symtheory.theory.model import scale
from symtheory.theory.prediction import NoClosedForm


def as_penalty(value: float, name: str = "ridge") -> float:
    return float(scale(value, name, may_be_zero=True))


def require_no_ridge(ridge: float) -> None:
    if ridge:
        raise NoClosedForm("ridge has none at a finite size")


def with_ridge(label: str, ridge: float) -> str:
    return f"{label}, ridge {ridge:g}" if ridge else label
