"""What the estimators with a ridge share."""

from dataclasses import dataclass

from symtheory.estimators.base import Estimator
from symtheory.theory.model import scale
from symtheory.theory.prediction import NoClosedForm


@dataclass(frozen=True)
class Penalised(Estimator):
    ridge: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "ridge", float(scale(self.ridge, "ridge", may_be_zero=True)))

    def _require_no_ridge(self) -> None:
        if self.ridge:
            raise NoClosedForm("ridge has none at a finite size")

    def __str__(self) -> str:
        return f"{self.name}, ridge {self.ridge:g}" if self.ridge else self.name
