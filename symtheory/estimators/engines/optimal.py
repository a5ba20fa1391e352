"""The ridge of least predicted risk, which is another for each symmetry and each n."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from symtheory._core.caching import cached_on_owner
from symtheory._core.types import Floats, Scalar
from symtheory.estimators.engines.engine import NOT_WITH_A_RIDGE, Engine
from symtheory.reps import Projection, no_symmetry
from symtheory.theory.inputs import InputLaw
from symtheory.theory.known_model import Model
from symtheory.theory.linear_target import LinearTarget
from symtheory.theory.prediction import NoClosedForm, Prediction
from symtheory.theory.sphere import PolynomialTarget
from symtheory.theory.target import Target

if TYPE_CHECKING:
    from symtheory.estimators.estimator import Estimator

# The risk may have several valleys, so the search starts from these powers of ten times the Gram matrix's trace.
_POWERS, _PRECISION = np.arange(-10.0, 5.0), 0.005
_STILL_FALLING = 1.02  # for half the ridge; set by hand


@dataclass(frozen=True)
class Optimal(Engine):
    estimator: Estimator
    choose: Callable[[Any], Engine]
    """Gives the engine of an estimator that has a number for its ridge."""

    @property
    def name(self) -> str:
        return self.estimator.name

    def _with(self, ridge: float) -> Engine:
        return self.choose(replace(self.estimator, ridge=ridge))  # type: ignore[type-var]

    def fit(self, Q: Projection, X: Floats, Y: Floats, rng: np.random.Generator | None = None) -> Any:
        raise ValueError(
            "the optimal ridge needs a known model, and a fit that has a formula; pass a number or, to choose one "
            f"from data, estimator={self.name!r}."
        )

    @property
    def is_linear(self) -> bool:
        return self._with(1.0).is_linear

    def at(self, target: Target, n: int, law: InputLaw) -> Engine:
        try:
            if law != target.model.inputs:
                raise NoClosedForm(f"the formula is for {target.model.inputs} inputs")
            return self._with(_best_ridge(target, self, n)).at(target, n, law)
        except NoClosedForm as refusal:
            raise NoClosedForm(refusal.reason, "the optimal ridge needs one, so pass a number") from None

    def exact_risk(self, target: LinearTarget, n: Scalar, few_samples: bool) -> Prediction:
        raise NoClosedForm(NOT_WITH_A_RIDGE)

    def approximate_risk(self, target: Any, n: float) -> Prediction:
        """The gain is over the fit without the symmetry, at the ridge that is best for that fit."""
        found, free = self.predicted(target, n, _best_ridge(target, self, n)), _free(target.model)
        try:
            baseline = (
                found if target.Q.acts_trivially else self.predicted(free, n, _best_ridge(free, self, n))
            )
        except NoClosedForm:
            return replace(found, gain=math.nan)
        return replace(found, gain=baseline.risk - found.risk)

    def spherical_risk(self, target: PolynomialTarget, n: float) -> Prediction:
        return self.approximate_risk(target, n)

    def limit(self, target: Target) -> Prediction:
        return replace(self._with(1.0).limit(target), ridge=math.nan)

    def predicted(self, target: Any, n: float, ridge: float) -> Prediction:
        engine = self._with(ridge)
        formula = engine.approximate_risk if target.has_exact_formulas and ridge else engine.risk
        try:
            return replace(formula(target, n), ridge=ridge)
        except NoClosedForm as refusal:
            refusal.rough = refusal.rough and replace(refusal.rough, ridge=ridge)
            raise


@lru_cache(maxsize=4)
def _free(model: Model) -> Target:
    return Target(model, no_symmetry(*model.shape))


@cached_on_owner
def _best_ridge(target: Target, engine: Optimal, n: float) -> float:
    """A formula that is too rough to report still shows the ridge better than the edge of its trusted range would."""
    from scipy.optimize import minimize_scalar

    X, kernel = target.model.draw(16, rng=0)[0], vars(engine.estimator)["kernel"]
    trace, refusals = n * float(np.mean(kernel.diagonal(X) if kernel else (X**2).sum(axis=1))), []

    @cache
    def risk(power: float) -> float:
        try:
            return float(engine.predicted(target, n, trace * 10**power).risk)
        except NoClosedForm as refusal:
            refusals.append(refusal)
            return refusal.rough.risk if refusal.rough else math.inf

    if risk(start := min(_POWERS[::-1], key=risk)) == math.inf:
        raise refusals[-1]
    bounded = minimize_scalar(
        lambda power: min(risk(power), 2 * risk(start)),
        bounds=(start - 1, start + 1),
        options={"xatol": _PRECISION},
    )
    best = min(start, bounded.x, key=risk)
    # The fit without a ridge has an exact formula, even near a peak.
    if target.has_exact_formulas and risk(-math.inf) <= risk(best):
        return 0.0
    if risk(best - 0.05) == math.inf and risk(best + 0.3) > _STILL_FALLING * risk(best):
        raise NoClosedForm(f"the best ridge may lie where {refusals[-1].reason}")
    return float(trace * 10**best)
