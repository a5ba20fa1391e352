"""The contract of an estimator."""

from __future__ import annotations

from functools import partial
from itertools import takewhile
from typing import Any, ClassVar

from symtheory._core.backends.backend import Backend
from symtheory._core.checks import one_of
from symtheory._core.types import Floats, Scalar
from symtheory.estimators.engines.custom import Custom
from symtheory.estimators.engines.engine import fit_with
from symtheory.least_squares.problem import Problem
from symtheory.least_squares.solver import Solver
from symtheory.reps import Projection
from symtheory.theory.prediction import Prediction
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

    def fit(self, Q: Projection, X: Floats, Y: Floats) -> Any:
        """Fit the n x k outputs Y to the n x d inputs X.

        Return a d x k matrix, a function from rows of inputs to rows of outputs, or an object with `predict`.
        A random estimator takes a further parameter `rng`, and is handed a NumPy generator.
        """
        if (solver := inherited_solver(type(self))) is None:
            raise TypeError(f"the estimator {type(self).__name__} defines neither fit nor solver.")
        return fit_with(partial(solver, self), Q, X, Y)

    def solver(self, Q: Projection, backend: Backend) -> Solver:
        """Return a solver that fits a whole stack of data sets at once."""
        return Custom(self).solver(Q, backend)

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

    def risk(self, target: Target, n: Scalar, few_samples: bool = False) -> Prediction:
        """Return the risk by a formula. Where n is a symbol, `few_samples` chooses n < d − 1 over n > d + 1."""
        return Custom(self).risk(target, n, few_samples)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={x!r}' for name, x in parameters(self).items())})"


def estimator_class(name: str) -> type[Estimator]:
    return BY_NAME[one_of(name, "estimator", BY_NAME)]


def parameters(estimator: Estimator) -> dict[str, Any]:
    """Return the attributes, without a kernel that is None."""
    return {name: value for name, value in vars(estimator).items() if name != "kernel" or value is not None}


def own_methods(cls: type[Estimator]) -> set[str]:
    """Return what a user's classes define, back to the last one that changed the fit. Earlier ones describe another."""
    own: set[str] = set()
    for parent in _classes_of_the_user(cls):
        own |= vars(parent).keys()
        if "fit" in own or "solver" in own:
            break
    return own


def changes_the_fit(cls: type[Estimator]) -> bool:
    return not own_methods(cls).isdisjoint({"fit", "solver"})


def inherited_solver(cls: type[Estimator]) -> Any:
    """Return the solver that a user's classes define before any defines `fit`, if there is one. It is their fit."""
    without_fit = takewhile(lambda parent: "fit" not in vars(parent), reversed(_classes_of_the_user(cls)))
    return [None, *(vars(parent)["solver"] for parent in without_fit if "solver" in vars(parent))][-1]


def _classes_of_the_user(cls: type[Estimator]) -> list[type]:
    return list(takewhile(lambda parent: not parent.__module__.startswith(f"{__package__}."), cls.__mro__))
