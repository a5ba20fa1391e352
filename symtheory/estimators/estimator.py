"""The contract of an estimator."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache, partial, partialmethod
from typing import Any, ClassVar

import numpy as np

from symtheory._core.backends import get_backend
from symtheory._core.backends.backend import Backend
from symtheory._core.checks import one_of
from symtheory._core.types import Floats, Scalar
from symtheory.kernels.expansion import Expansion
from symtheory.least_squares.completion import MissingCells, hat_of
from symtheory.least_squares.fit import Fit, predictor_of
from symtheory.least_squares.problem import Problem
from symtheory.least_squares.risk_estimates import RiskEstimate
from symtheory.least_squares.solver import OneByOne, Solver
from symtheory.least_squares.stacks import Samples
from symtheory.reps import Projection, as_projection
from symtheory.theory.prediction import NoClosedForm, Prediction
from symtheory.theory.risks import plain_tail
from symtheory.theory.sphere import PolynomialTarget
from symtheory.theory.target import Target

BY_NAME: dict[str, type[Estimator]] = {}
"""Every estimator's class that has been imported."""


class Estimator:
    """A way to fit a map under a symmetry. Its attributes are its parameters.

    A new one defines `fit`, and that is enough to simulate, fit, select and save with it. The rest is optional:
    `solver` for speed, `tuned` and `path` for penalties that come from the data, and `risk` for a formula. A
    subclass that changes the fit inherits neither the shortcuts nor the formulas of its parent.

    >>> class Halved(Estimator):
    ...     def fit(self, Q, X, Y):
    ...         return Q(np.linalg.lstsq(X, Y)[0]) / 2
    """

    name: ClassVar[str]
    is_equivariant: ClassVar[bool] = True
    """False for a fit that is only shrunk toward the symmetry. The selector then checks that it still uses it."""

    def __init_subclass__(cls) -> None:
        if "name" not in cls.__dict__:
            cls.name = cls.__name__.lower()
        # A class that is run again in a notebook replaces itself, but no class replaces another module's.
        if BY_NAME.get(cls.name, cls).__module__ == cls.__module__ and not cls.__name__.startswith("_"):
            BY_NAME[cls.name] = cls
        _drop_what_describes_another_fit(cls)

    def fit(self, Q: Projection, X: Floats, Y: Floats) -> Any:
        """Fit the n x k outputs Y to the n x d inputs X.

        Return a d x k matrix, a function from rows of inputs to rows of outputs, or an object with `predict`.
        A random estimator takes a further parameter `rng`, and is handed a NumPy generator.
        """
        raise TypeError(f"the estimator {type(self).__name__} defines neither fit nor solver.")

    # Optional: speed

    def solver(self, Q: Projection, backend: Backend) -> Solver:
        """Return a solver that fits a whole stack of data sets at once."""
        if not backend.is_host:
            raise ValueError(
                f"the {self.name} estimator fits one data set at a time, on the CPU; use backend 'cpu'."
            )
        return OneByOne(partial(call_fit, self, Q))

    @property
    def _needs_data(self) -> bool:
        """False if the fit is a linear function of the plain least-squares fit, which then is all that is drawn."""
        return True

    def _solve(self, problem: Problem, rng: np.random.Generator | None = None) -> Fit:
        """Fit with an intercept and weighted rows.

        By default `fit` gets the rows less the part of their means that the intercept can take up, each times
        the root of its weight.
        """
        data, constraint = problem.training, problem.constraint
        mean_x, mean_y = data.centre()
        origin, intercept = constraint.absorbed_input(mean_x), constraint.absorbed_output(mean_y)
        rows = np.flatnonzero(data.weights)
        roots = np.sqrt(data.weights[rows])[:, None]
        X, Y = roots * (data.X[rows] - origin), roots * (data.Y[rows] - intercept)
        fitted = call_fit(self, constraint.whole, X, Y, rng)
        if predictor := predictor_of(fitted):
            if (roots != 1).any():
                raise ValueError(
                    f"{self.name}'s fit is no matrix, so its rows cannot be weighted; drop sample_weight."
                )
            if isinstance(fitted, Expansion):
                return Fit(replace(fitted, origin=fitted.origin + origin), intercept, is_linear=False)
            # The estimator may return an object of its own, which its next fit would change.
            predictor = predictor_of(deepcopy(fitted)) or predictor
            return Fit(partial(_shifted, predictor, origin, len(intercept)), intercept, is_linear=False)
        theta = np.asarray(fitted, dtype=np.float64)
        if theta.shape != constraint.whole.shape:
            raise ValueError(f"{self.name}'s fit has the shape {theta.shape}, not {constraint.whole.shape}.")
        fit, at_origin = problem.fitted(theta.__rmatmul__), origin @ theta
        # A map that is only nearly equivariant takes the origin to more than an allowed intercept can undo.
        return replace(fit, intercept=fit.intercept - at_origin + constraint.absorbed_output(at_origin))

    def _completed(
        self, problem: Problem, missing: MissingCells, rng: np.random.Generator | None = None
    ) -> Problem:
        """Return the problem with values for its missing targets that leave them out of this fit.

        For a fit that minimises a penalised squared error, those are its own predictions. Any other matrix is taken
        to start from plain least squares, as the projected fit does.
        """

        def solve(each: Problem) -> Fit:
            return self._solve(each, deepcopy(rng))

        hat, fewest = hat_of(problem, solve), (~missing.is_missing[missing.weights > 0]).sum(axis=0).min()
        if missing.is_least_squares(problem, hat):
            if found := missing.if_unique(problem, hat):
                return found
            reason = "the measured targets do not settle it"
        elif not solve(problem).is_linear:
            reason = "it is no matrix, and not least squares on the given rows"
        elif fewest < 2 * problem.training.X.shape[1]:
            reason = "it minimises no squared error, and some output has under twice as many values as there are inputs"
        else:
            problem = problem.with_targets(missing.for_tied(problem.unconstrained, 0).training.Y)
            return missing.with_best_intercept(problem, solve(problem))
        raise ValueError(
            f"the {self.name} fit cannot leave out single targets, since {reason}; drop the rows that lack any."
        )

    # Optional: tuning

    @classmethod
    def tuned(cls, problem: Problem, ridge: float | None = None) -> Estimator:
        """Return the estimator of this class that does best on the problem's folds, with this ridge if one is given."""
        if ridge is not None:
            raise ValueError(f"the {cls.name} estimator has no ridge; leave ridge at 'auto'.")
        try:
            return cls()
        except TypeError:
            raise ValueError(
                f"the {cls.name} estimator needs its parameters; pass an object, {cls.__name__}(...), and not its name."
            ) from None

    @classmethod
    def path(cls, problem: Problem) -> list[Estimator]:
        """Return estimators of this class on a grid of penalties, from none to one that shrinks the fit to zero."""
        return [cls.tuned(problem)]

    def _scaled(self, factor: float) -> Estimator:
        """Return the same estimator with every penalty multiplied by `factor`."""
        return self

    # Optional: formulas

    def risk(self, target: Target, n: Scalar, few_samples: bool = False) -> Prediction:
        """Return the exact risk. Where n is a symbol, `few_samples` chooses n < d − 1 over n > d + 1."""
        raise NoClosedForm(f"the {self.name} estimator has none")

    def _approximate_risk(self, target: Target, n: float) -> Prediction:
        """Return an approximate risk, for where `risk` has no formula."""
        raise NoClosedForm(f"the {self.name} estimator has none, exact or approximate")

    def _spherical_risk(self, target: PolynomialTarget, n: float) -> Prediction:
        """Return the approximate risk for a `PolynomialModel`."""
        raise NoClosedForm(f"the {self.name} estimator has none for a PolynomialModel")

    def _trial_variances(self, target: Target, n: Scalar) -> tuple[Scalar, Scalar]:
        """Return the variances of one trial's gain and of its risk."""
        raise NoClosedForm("the variance of the gain has one for the projected fit, white data and n ≥ d")

    def _tail(self, target: Target, n: int) -> float:
        """Return the order from which the moments of a trial's risk are infinite; by default the plain fit's."""
        return plain_tail(target, n) if target.Q.rank else math.inf

    def _estimated_risk(self, problem: Problem) -> RiskEstimate:
        """Estimate from one data set the risk that this fit would have without its penalties."""
        raise NoClosedForm(f"the {self.name} estimator has none")

    @property
    def _parameters(self) -> dict[str, Any]:
        """The attributes, without a kernel that is None."""
        return {name: value for name, value in vars(self).items() if name != "kernel" or value is not None}

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={x!r}' for name, x in self._parameters.items())})"


def estimator_class(name: str) -> type[Estimator]:
    return BY_NAME[one_of(name, "estimator", BY_NAME)]


def is_tunable(cls: type[Estimator]) -> bool:
    return _defined_in(cls, "tuned") is not Estimator


def call_fit(
    estimator: Estimator, Q: Projection, X: Floats, Y: Floats, rng: np.random.Generator | None
) -> Any:
    """Call `fit`, with the generator if it takes one."""
    fit: Any = estimator.fit
    return fit(Q, X, Y, rng=rng) if _takes_rng(type(estimator).fit) else fit(Q, X, Y)


@lru_cache(maxsize=64)
def _takes_rng(fit: Callable[..., Any]) -> bool:
    return "rng" in inspect.signature(fit).parameters


def _shifted(predictor: Callable[[Floats], Any], origin: Floats, k: int, X: Floats) -> Floats:
    outputs = np.asarray(predictor(X - origin), dtype=np.float64)
    if outputs.shape != (len(X), k) and (outputs.shape, k) != ((len(X),), 1):
        raise ValueError(f"the fit predicts the shape {outputs.shape} for {len(X)} rows of {k} outputs.")
    return outputs.reshape(len(X), k)


# Each of these computes the fit in another way, or states a fact about it.
_ABOUT_THE_FIT = (
    "solver", "_needs_data", "_solve", "_completed", "_scaled",
    "risk", "_approximate_risk", "_spherical_risk", "_trial_variances", "_tail", "_estimated_risk",
)  # fmt: skip


def _drop_what_describes_another_fit(cls: type[Estimator]) -> None:
    """Reset to the default whatever `cls` would inherit from a class whose `fit` or `solver` it has replaced."""

    def depth(name: str) -> int:
        return cls.__mro__.index(_defined_in(cls, name))

    newest = min(depth("fit"), depth("solver"))
    inherited = vars(_defined_in(cls, "fit"))["fit"]
    has_written_fit = inherited is not Estimator.fit and not isinstance(inherited, partialmethod)
    if depth("solver") < depth("fit") and not has_written_fit:
        # This fit keeps to this class's solver, so that a subclass can call it through super().
        cls.fit = partialmethod(_fit_with, cls.solver)  # type: ignore[method-assign, assignment]
    for name in _ABOUT_THE_FIT:
        if depth(name) > newest and _defined_in(cls, name) is not Estimator:
            setattr(cls, name, vars(Estimator)[name])


def _defined_in(cls: type, name: str) -> type:
    return next(parent for parent in cls.__mro__ if name in vars(parent))


def _fit_with(
    estimator: Estimator, make_solver: Callable[..., Solver], Q: Projection, X: Floats, Y: Floats
) -> Floats:
    Q, cpu = as_projection(Q), get_backend("cpu")
    solver = make_solver(estimator, Q, cpu)
    samples = Samples(cpu, X[None], np.reshape(Y, (1, len(Y), -1)))
    return np.reshape(solver.columns_of(solver(samples)), Q.shape)
