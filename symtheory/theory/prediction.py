"""The result of a formula."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from operator import methodcaller
from typing import Any

import numpy as np

from symtheory._core.types import Scalar

_QUANTITIES = ("bias", "variance", "risk", "gain")


class NoClosedForm(ValueError):
    """No formula's hypotheses hold. A simulation still gives the answer."""

    def __init__(
        self, reason: str, remedy: str = "use simulate instead", rough: Prediction | None = None
    ) -> None:
        super().__init__(reason, remedy)
        self.reason, self.remedy = reason, remedy
        self.rough = rough  # the answer that was withheld, which may still guide a search

    def __str__(self) -> str:
        return f"no closed form applies: {self.reason}; {self.remedy}."


@dataclass(frozen=True)
class Prediction:
    """A formula's expected bias, variance and gain, in units of risk above the noise floor.

    `bias` is the squared bias of the symmetric estimator and `variance` the variance that it keeps.
    `gain` is the risk of the same fit without the symmetry, minus its risk; it is NaN if both are
    infinite and their difference has no mean, or if that fit has no formula at this n. With a symbolic n,
    the formulas hold where `condition` does. `subs` and `simplify` work as in SymPy.
    """

    bias: Scalar
    variance: Scalar
    gain: Scalar
    condition: Any = True
    is_approximate: bool = False
    margin: Scalar = field(default=0, kw_only=True)
    """Half the width of a band around `risk` that holds the truth 19 times in 20. It is 0 for an exact formula."""
    ridge: Scalar = field(default=None, kw_only=True)
    """The ridge that "optimal" stood for."""
    risk_condition: Any = field(default=None, kw_only=True)
    """Where all but the gain hold, if that is more than where `condition` does."""
    sigma_noise: Scalar = field(default=None, kw_only=True)
    """The noise that a formula assumes, if no model says it."""
    _domain: Any = field(default=True, kw_only=True, compare=False)
    """What goes without saying until values are substituted, such as that clusters have two nodes or more."""

    @property
    def risk(self) -> Scalar:
        return self.bias + self.variance

    def subs(self, *substitutions: Any) -> Prediction:
        """Put values in place of symbols or their names, given as a dictionary, a list of pairs, or old and new.

        Values for which the formulas do not hold are refused. If only the gain's formula fails, the gain is NaN.
        """
        import sympy

        pairs = dict([substitutions] if len(substitutions) == 2 else substitutions[0])
        by_name = {str(old): new for old, new in pairs.items()}

        def substituted(value: Scalar) -> Scalar:
            named = {symbol: by_name[symbol.name] for symbol in value.free_symbols if symbol.name in by_name}
            others = [(old, new) for old, new in pairs.items() if not isinstance(old, str)]
            return value.subs([*named.items(), *others])

        domain = sympy.sympify(self._domain)
        if substituted(domain) is sympy.false:
            raise ValueError(f"these values give no such family, which needs {_text(domain)}.")
        result = self._mapped(substituted)
        if result.condition is not sympy.false:
            return result
        if result.risk_condition is None or result.risk_condition is sympy.false:
            condition = self.condition if self.risk_condition is None else self.risk_condition
            raise NoClosedForm(
                f"these formulas hold only for {_text(condition)}",
                "call predict with a model and these values",
            )
        return replace(result, gain=sympy.nan, condition=result.risk_condition, risk_condition=None)

    def simplify(self) -> Prediction:
        """Return the same formulas in SymPy's simplest form."""
        simplified = self._mapped(methodcaller("simplify"))
        return replace(simplified, condition=self.condition, risk_condition=self.risk_condition)

    def _mapped(self, function: Callable[[Scalar], Scalar]) -> Prediction:
        """Apply a function to each SymPy value."""
        import sympy

        def mapped(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                return np.array(list(map(mapped, value)))
            result = function(value) if isinstance(value, sympy.Basic) else value
            return True if result is sympy.true else result

        return replace(self, **{name: mapped(value) for name, value in vars(self).items()})

    def _hypotheses(self, show: Callable[[Any], str]) -> list[tuple[str, str]]:
        """Return what the formulas assume, each as some words and an expression."""
        conditions = [("for", self.condition)]
        if self.risk_condition is not None:
            conditions = [("for", self.risk_condition), ("the gain for", self.condition)]
        found = [(words, show(condition)) for words, condition in conditions if condition is not True]
        if self.sigma_noise is not None:
            found.append(("with sigma_noise", f"= {show(self.sigma_noise)}"))
        return found

    def latex(self) -> str:
        """Return the formulas as an `aligned` environment of the package amsmath, for use in mathematics mode."""
        from symtheory.theory.printing import latex

        relation = r"\approx" if self.is_approximate else "="
        lines = [rf"\text{{{name}}} &{relation} {latex(getattr(self, name))}" for name in _QUANTITIES]
        if self.is_approximate:
            lines[2] += rf" \pm {latex(self.margin)}"
        for words, expression in self._hypotheses(latex):
            lines.append(rf"\text{{{words} }} & {expression}".replace("sigma_noise }", r"} \sigma"))
        return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"

    def __repr__(self) -> str:
        shown = [f"{name}={_text(getattr(self, name))}" for name in _QUANTITIES]
        shown += map(" ".join, self._hypotheses(_text))
        if self.ridge is not None:
            shown.append(f"ridge={_text(self.ridge, digits=3)}")
        if self.is_approximate:
            shown.append(f"approximate, margin={_text(self.margin, digits=2)}")
        return f"Prediction({', '.join(shown)})"


def stacked(predictions: Sequence[Prediction]) -> Prediction:
    """Join the predictions for several sample sizes into one of arrays. It is approximate if any of them is."""
    bias, variance, gain = np.array([(p.bias, p.variance, p.gain) for p in predictions]).T
    if any(p.condition is not True for p in predictions):
        raise TypeError("n holds a symbol among several sizes; pass the symbol alone.")
    first, is_approximate = predictions[0], any(p.is_approximate for p in predictions)
    margins = np.array([p.margin for p in predictions], dtype=float)
    ridges = None if first.ridge is None else np.array([p.ridge for p in predictions])
    joined = Prediction(bias, variance, gain, is_approximate=is_approximate, margin=margins, ridge=ridges)
    return replace(joined, sigma_noise=first.sigma_noise)


def _text(value: Scalar, digits: int = 6) -> str:
    if isinstance(value, np.ndarray):
        return f"[{', '.join(_text(each, digits) for each in value)}]"
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    from symtheory.theory.printing import text

    return text(value)
