"""What every estimator offers."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np

from symtheory._core.backends import Backend, get_backend
from symtheory._core.types import Floats, Scalar
from symtheory.estimators.samples import Samples
from symtheory.estimators.solver import OneByOne, Solver
from symtheory.reps import Projection
from symtheory.theory.prediction import NoClosedForm, Prediction
from symtheory.theory.risks import plain_tail
from symtheory.theory.target import Target


class Estimator:
    """A way to fit a linear map under a symmetry. Its attributes are its parameters.

    A new one defines `fit`, or `solver` to fit whole stacks on any backend. That is enough to simulate,
    fit and select with it. It has no closed form until it defines one.
    """

    name: ClassVar[str]
    _by_name: ClassVar[dict[str, type[Estimator]]] = {}

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__.lower())
        Estimator._by_name.setdefault(cls.name, cls)

    def fit(self, Q: Projection, X: Floats, Y: Floats) -> Floats:
        """The d x k map that is fitted to the n x d inputs X and the n x k outputs Y."""
        cpu = get_backend("cpu")
        solver = self.solver(Q, cpu)
        return np.reshape(solver.columns_of(solver(Samples(cpu, X[None], Y[None]))), Q.shape)

    def solver(self, Q: Projection, backend: Backend) -> Solver:
        if type(self).fit is Estimator.fit:
            raise TypeError(f"the estimator {type(self).__name__} defines neither fit nor solver.")
        return OneByOne(partial(self.fit, Q))

    @property
    def needs_data(self) -> bool:
        """False if the fit is a linear function of the plain fit alone."""
        return True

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

    def as_dict(self) -> dict[str, Any]:
        """The saved form."""
        return {"name": self.name} | {key: float(value) for key, value in vars(self).items()}

    @staticmethod
    def from_dict(saved: Mapping[str, Any]) -> Estimator:
        parameters = dict(saved)
        return Estimator._by_name[parameters.pop("name")](**parameters)

    def __str__(self) -> str:
        return self.name
