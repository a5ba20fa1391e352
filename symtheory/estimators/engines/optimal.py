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
from symtheory.estimators.engines.engine import Engine
from symtheory.reps import Projection, no_symmetry
from symtheory.theory.inputs import InputLaw
from symtheory.theory.known_model import Model
from symtheory.theory.linear_target import LinearTarget
from symtheory.theory.prediction import NoClosedForm, Prediction
from symtheory.theory.sphere import PolynomialTarget
from symtheory.theory.target import Target

if TYPE_CHECKING:
    from symtheory.estimators.estimator import Estimator

_POWERS = np.arange(
    -10.0, 5.0
)  # of ten, times the trace of the Gram matrix. The risk may have several valleys.
_PRECISION = 0.005  # of that power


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
            f"the optimal ridge is found from a known model; to choose one from data, pass estimator={self.name!r}."
        )

    @property
    def is_linear(self) -> bool:
        return self._with(1.0).is_linear

    def at(self, target: Target, n: int, law: InputLaw) -> Engine:
        if law != target.model.inputs:
            raise NoClosedForm(
                f"the optimal ridge is known only for {target.model.inputs} inputs", "pass a number"
            )
        try:
            return self._with(_least_risk(target, self, n).ridge).at(target, n, law)
        except NoClosedForm as refusal:
            raise NoClosedForm(refusal.reason, "the optimal ridge needs one, so pass a number") from None

    def exact_risk(self, target: LinearTarget, n: Scalar, few_samples: bool) -> Prediction:
        raise NoClosedForm("ridge has none at a finite size")

    def approximate_risk(self, target: Any, n: float) -> Prediction:
        """The gain is over the fit without the symmetry, at the ridge that is best for that fit."""
        found = _least_risk(target, self, n)
        try:
            baseline = found if target.Q.acts_trivially else _least_risk(_free(target.model), self, n)
        except NoClosedForm:
            return replace(found, gain=math.nan)
        return replace(found, gain=baseline.risk - found.risk)

    def spherical_risk(self, target: PolynomialTarget, n: float) -> Prediction:
        return self.approximate_risk(target, n)

    def limit(self, target: Target) -> Prediction:
        return replace(self._with(1.0).limit(target), ridge=math.nan)

    def predicted(self, target: Target, n: float, ridge: float) -> Prediction:
        engine = self._with(ridge)
        return (
            engine.approximate_risk(target, n) if isinstance(target, LinearTarget) else engine.risk(target, n)
        )

    def trace(self, model: Any) -> float:
        """Return the mean of k(x, x), to within a small factor."""
        X, kernel = model.draw(16, rng=0)[0], vars(self.estimator)["kernel"]
        return float(np.mean(kernel.diagonal(X)) if kernel else np.mean(X**2) * X.shape[1])


@lru_cache(maxsize=4)
def _free(model: Model) -> Target:
    return Target(model, no_symmetry(*model.shape))


@cached_on_owner
def _least_risk(target: Target, engine: Optimal, n: float) -> Prediction:
    from scipy.optimize import minimize_scalar

    unit, refusals = n * engine.trace(target.model), []

    @cache
    def predicted(power: float) -> Prediction | None:
        try:
            return replace(engine.predicted(target, n, unit * 10**power), ridge=float(unit * 10**power))
        except NoClosedForm as refusal:
            refusals.append(refusal)
            return None

    def risk(power: float) -> float:
        return float(found.risk if (found := predicted(power)) else worst)

    if not (known := [found.risk for power in _POWERS if (found := predicted(power))]):
        raise refusals[-1]
    worst = 2 * max(known) + 1e-300
    start = min(_POWERS[::-1], key=risk)
    refined = minimize_scalar(risk, bounds=(start - 1, start + 1), options={"xatol": _PRECISION}).x
    best = predicted(min(start, refined, key=risk))
    assert best is not None
    return best
