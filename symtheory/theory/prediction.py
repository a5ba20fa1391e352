"""The result of a formula."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from symtheory._core.types import Scalar

_QUANTITIES = ("bias", "variance", "risk", "gain")


class NoClosedForm(ValueError):
    """No formula's hypotheses hold. A simulation still gives the answer."""

    def __init__(self, reason: str, remedy: str = "use simulate instead") -> None:
        super().__init__(reason, remedy)
        self.reason, self.remedy = reason, remedy

    def __str__(self) -> str:
        return f"no closed form applies: {self.reason}; {self.remedy}."


@dataclass(frozen=True)
class Prediction:
    """A formula's expected bias, variance and gain, in units of risk above the noise floor.

    `bias` is the squared bias of the symmetric estimator and `variance` the variance that it keeps.
    `gain` is the risk of the same fit without the symmetry, minus its risk; it is NaN if both are
    infinite and their difference has no mean, or if that fit has no formula at this n. With a symbolic n,
    the formulas hold where `condition` does.
    """

    bias: Scalar
    variance: Scalar
    gain: Scalar
    condition: Any = True
    is_approximate: bool = False

    @staticmethod
    def _stacked(predictions: Sequence[Prediction]) -> Prediction:
        """Join the predictions for several sample sizes into one of arrays. It is approximate if any of them is."""
        bias, variance, gain = np.array([(p.bias, p.variance, p.gain) for p in predictions]).T
        if any(p.condition is not True for p in predictions):
            raise TypeError("n holds a symbol among several sizes; pass the symbol alone.")
        return Prediction(bias, variance, gain, is_approximate=any(p.is_approximate for p in predictions))

    @property
    def risk(self) -> Scalar:
        return self.bias + self.variance

    def latex(self) -> str:
        """Return the formulas as an `aligned` environment, for use in mathematics mode."""
        from symtheory.theory.printing import latex

        relation = r"\approx" if self.is_approximate else "="
        lines = [rf"\text{{{name}}} &{relation} {latex(getattr(self, name))}" for name in _QUANTITIES]
        if self.condition is not True:
            lines.append(rf"\text{{for }} & {latex(self.condition)}")
        return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"

    def __repr__(self) -> str:
        shown = [f"{name}={_text(getattr(self, name))}" for name in _QUANTITIES]
        if self.condition is not True:
            shown.append(f"for {_text(self.condition)}")
        if self.is_approximate:
            shown.append("approximate")
        return f"Prediction({', '.join(shown)})"


def _text(value: Scalar) -> str:
    if isinstance(value, np.ndarray):
        return f"[{', '.join(map(_text, value))}]"
    if isinstance(value, float):
        return f"{value:.6g}"
    from symtheory.theory.printing import text

    return text(value)
