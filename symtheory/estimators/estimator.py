"""What every estimator offers."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial, partialmethod
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from symtheory._core.backends import Backend, get_backend
from symtheory._core.checks import is_instance, one_of
from symtheory._core.types import Floats, Scalar
from symtheory.least_squares.problem import Fit, Problem
from symtheory.least_squares.risk_estimates import RiskEstimate
from symtheory.least_squares.solver import OneByOne, Solver
from symtheory.least_squares.stacks import Samples
from symtheory.reps import Projection, as_projection
from symtheory.theory.prediction import NoClosedForm, Prediction
from symtheory.theory.risks import plain_tail
from symtheory.theory.target import Target


class Estimator:
    """A way to fit a linear map under a symmetry. Its attributes are its parameters.

    A new one defines `fit`, or `solver` to fit whole stacks on any backend. That is enough to simulate,
    fit and select with it. It has no closed form until it defines one. That holds for a subclass of `Tied` or
    the like too: if it changes the fit, it inherits neither the shortcuts nor the formulas of its parent.

    >>> class Halved(Estimator):
    ...     def fit(self, Q, X, Y):
    ...         return Q(np.linalg.lstsq(X, Y)[0]) / 2
    """

    name: ClassVar[str]
    is_equivariant: ClassVar[bool] = True
    """False for a fit that only leans toward the symmetry. The selector then checks that it has not let go."""
    _by_name: ClassVar[dict[str, type[Estimator]]] = {}

    def __init_subclass__(cls) -> None:
        if "name" not in cls.__dict__:
            cls.name = cls.__name__.lower()
        # A class that is run again in a notebook replaces itself, but no class replaces another module's.
        is_its_name = Estimator._by_name.get(cls.name, cls).__module__ == cls.__module__
        if is_its_name and not cls.__name__.startswith("_"):
            Estimator._by_name[cls.name] = cls
        _drop_what_describes_another_fit(cls)

    @staticmethod
    def named(name: str) -> type[Estimator]:
        return Estimator._by_name[one_of(name, "estimator", Estimator._by_name)]

    # Fitting

    def fit(self, Q: Projection, X: Floats, Y: Floats) -> Floats:
        """The d x k map that is fitted to the n x d inputs X and the n x k outputs Y."""
        raise TypeError(f"the estimator {type(self).__name__} defines neither fit nor solver.")

    def solver(self, Q: Projection, backend: Backend) -> Solver:
        return OneByOne(partial(self.fit, Q))

    @property
    def needs_data(self) -> bool:
        """False if the fit is a linear function of the plain fit alone."""
        return True

    def solve(self, problem: Problem) -> Fit:
        """The fit with an intercept and weighted rows.

        By default `fit` is given the rows less the part of their means that the intercept can take up,
        each times the root of its weight.
        """
        data, constraint = problem.training, problem.constraint
        mean_x, mean_y = data.centre()
        roots = np.sqrt(data.weights)[:, None]
        X = roots * (data.X - constraint.absorbed_input(mean_x))
        Y = roots * (data.Y - constraint.absorbed_output(mean_y))
        theta = np.asarray(self.fit(constraint.whole, X, Y), dtype=np.float64)
        if theta.shape != constraint.whole.shape:
            raise ValueError(f"{self.name}'s fit has the shape {theta.shape}, not {constraint.whole.shape}.")
        return problem.fitted(self, lambda inputs: inputs @ theta, lambda: math.nan)

    # Tuning

    @classmethod
    def tuned(cls, problem: Problem, ridge: float | None = None) -> Estimator:
        """The one of its kind that does best on the problem's folds, with this ridge if one is given."""
        if ridge is not None:
            raise ValueError(f"the {cls.name} estimator has no ridge; leave ridge at 'auto'.")
        return cls()

    @classmethod
    def is_tunable(cls) -> bool:
        return _defined_in(cls, "tuned") is not Estimator

    @classmethod
    def path(cls, problem: Problem) -> list[Estimator]:
        """Ones of its kind whose penalties cover all that make a difference to the problem."""
        return [cls.tuned(problem)]

    def scaled(self, factor: float) -> Estimator:
        """The same with every penalty multiplied by `factor`."""
        return self

    # Theory

    def risk(self, target: Target, n: Scalar, few_samples: bool = False) -> Prediction:
        """The exact closed form. Where n is a symbol, `few_samples` chooses n < d − 1 over n > d + 1."""
        raise NoClosedForm(f"the {self.name} estimator has none")

    def approximate_risk(self, target: Target, n: float) -> Prediction:
        """A formula for where `risk` has none."""
        raise NoClosedForm(f"the {self.name} estimator has none, exact or approximate")

    def trial_variances(self, target: Target, n: Scalar) -> tuple[Scalar, Scalar]:
        """The variances of one trial's gain and of its risk."""
        raise NoClosedForm("the variance of the gain has one for the projected fit, white data and n ≥ d")

    def tail(self, target: Target, n: int) -> float:
        """The order from which the moments of a trial's risk are infinite; by default the plain fit's."""
        return plain_tail(target, n) if target.Q.rank else math.inf

    def estimated_risk(self, problem: Problem) -> RiskEstimate:
        """The risk that it would have without its penalties, estimated from one data set."""
        raise NoClosedForm(f"the {self.name} estimator has none")

    # Saving

    def as_dict(self) -> dict[str, Any]:
        """The saved form."""
        return {"name": self.name} | {key: _plain(value) for key, value in self.__dict__.items()}

    @staticmethod
    def from_dict(saved: Mapping[str, Any]) -> Estimator:
        parameters = dict(saved)
        return Estimator.named(parameters.pop("name"))(**parameters)

    def __str__(self) -> str:
        return self.name


# Each of these computes the fit in another way, or states a fact about it.
_ABOUT_THE_FIT = (
    "solver", "needs_data", "solve", "scaled", "risk", "approximate_risk", "trial_variances", "tail", "estimated_risk",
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
    return np.reshape(solver.columns_of(solver(Samples(cpu, X[None], Y[None]))), Q.shape)


def _plain(value: Any) -> Any:
    """A parameter as JSON can hold it."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    is_number = isinstance(value, Real) or is_instance(value, "sympy", "Expr")
    return float(value) if is_number and not isinstance(value, int) else value
