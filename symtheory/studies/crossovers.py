"""The sample size at which one symmetry takes over from another."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from symtheory._core.checks import is_instance
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Scalar
from symtheory.estimators import Estimator, Projected, as_estimator
from symtheory.estimators.formula import formula
from symtheory.reps import Projection, Symmetry
from symtheory.studies.risk_curves import RiskCurves
from symtheory.theory.known_model import Model, require_model
from symtheory.theory.linear_target import LinearTarget
from symtheory.theory.model import LinearModel
from symtheory.theory.numbers import to_exact
from symtheory.theory.risks import holds
from symtheory.theory.target import Target

if TYPE_CHECKING:
    from symtheory.studies.family import Family


class Approximate(float):
    """A number that says, wherever it is shown as it is, that it comes from an approximate formula."""

    is_approximate = True

    def __repr__(self) -> str:
        return f"{self:.6g} (approximate)"


def crossover(
    model: Model | Family,
    first: Symmetry | Family | None = None,
    second: Symmetry | None = None,
    estimator: Estimator | str = "projected",
    *,
    approximate: bool = False,
    **family_options: Scalar,
) -> Scalar:
    """The sample size at which two symmetries have equal risk, and past which their ranking stays as it is.

    It is the last of `tradeoff(...).at().crossovers()`, and infinite if there is none. For the projected fit
    it has a closed form if it lies past d + 1, and a model with symbols is taken to be there. Otherwise it is
    found numerically, and `approximate` is as for `predict`. `crossover(family, other, bias=b)` is `Family.crossover`.

    >>> from symtheory import LinearModel, group
    >>> crossover(LinearModel([[1, 0], [0, 2]], sigma_noise=2), group("1 x 1"), group("S2"))
    19.0
    """
    if is_instance(model, "symtheory.studies.family", "Family") and second is None:
        return model.crossover(first, estimator, **family_options)  # type: ignore[union-attr, arg-type]
    if family_options or is_instance(first, "symtheory.studies.family", "Family"):
        raise TypeError(
            "give a model and two symmetries or, for families, no model: crossover(family, other, bias=b)."
        )
    model, estimator = require_model(model), as_estimator(estimator)
    projections = model.projections({"first": first, "second": second})
    if estimator != Projected() or not isinstance(model, LinearModel):
        return _numerically(model, projections, estimator, approximate)
    d, n = model.shape[0], _of_the_theorem(*(LinearTarget(model, Q) for Q in projections.values()))
    if model.has_symbols or d + 2 <= n < math.inf:
        return n
    # The theorem's ranking holds at every size past the peak, but another may hold before it.
    found = _numerically(model, projections, estimator, approximate)
    if found == math.inf and model.is_exact:
        return to_exact(math.inf)
    return n if d + 1 < found < d + 2 else found


def _numerically(
    model: Model, projections: Mapping[str, Projection], estimator: Estimator, approximate: bool
) -> float:
    model = model.numeric()
    curves = RiskCurves({name: Target(model, Q) for name, Q in projections.items()}, estimator, approximate)
    sizes = curves.sweep([model.shape[0]])
    found = curves.crossovers(sizes)
    if found:
        return Approximate(found[-1].n) if found[-1].is_approximate else float(found[-1].n)
    # Having found none means nothing unless the formulas exist, so this may raise NoClosedForm.
    at_the_end = [formula(estimator, target, sizes[-1], approximate) for target in curves.targets.values()]
    return Approximate(math.inf) if any(p.is_approximate for p in at_the_end) else math.inf


def _of_the_theorem(a: LinearTarget, b: LinearTarget) -> Scalar:
    saved, added = a.noise - b.noise, b.lost - a.lost
    has_equal_bias = added.expand() == 0 if a.model.is_exact else abs(added) <= ROUNDING * max(a.lost, b.lost)
    if saved == 0 or has_equal_bias or holds(saved / added < 0):
        return a.number(math.inf)
    n = a.model.shape[0] + 1 + saved / added
    return n.simplify() if a.model.is_exact else n
