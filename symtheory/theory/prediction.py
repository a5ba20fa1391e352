"""The result of a closed form."""

import math
from dataclasses import dataclass
from typing import Any

from symtheory._core.types import Scalar


class NoClosedForm(ValueError):
    """No formula's hypotheses hold. A simulation still gives the answer."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"no closed form applies: {reason}; use simulate instead.")
        self.reason = reason


@dataclass(frozen=True)
class Prediction:
    """Expected values, in units of risk above the noise floor.

    `bias` is the squared bias of the symmetric estimator and `variance` the variance that it keeps.
    `gain` is the risk of plain least squares minus its risk; it is NaN only if both are infinite and
    their difference has no mean. With a symbolic n, the formulas hold where `condition` does.
    """

    bias: Scalar
    variance: Scalar
    gain: Scalar
    condition: Any = True

    @property
    def risk(self) -> Scalar:
        return self.bias + self.variance

    def latex(self) -> str:
        """An `aligned` environment, for use in mathematics mode."""
        lines = [rf"\text{{{name}}} &= {_latex(getattr(self, name))}" for name in _QUANTITIES]
        if self.condition is not True:
            lines.append(rf"\text{{for }} & {_latex(self.condition)}")
        return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"

    def __repr__(self) -> str:
        values = {name: getattr(self, name) for name in _QUANTITIES}
        shown = [f"{name}={v:.6g}" if isinstance(v, float) else f"{name}={v}" for name, v in values.items()]
        return f"Prediction({', '.join(shown)}{'' if self.condition is True else f', for {self.condition}'})"


_QUANTITIES = ("bias", "variance", "risk", "gain")


def _latex(value: Scalar) -> str:
    import sympy

    return str(
        sympy.latex(
            sympy.Float(value, 6) if isinstance(value, float) and math.isfinite(value) else sympy.S(value)
        )
    )
