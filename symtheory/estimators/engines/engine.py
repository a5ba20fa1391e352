"""What the rest of the package may ask of an estimator."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from symtheory._core.backends import Backend, get_backend
from symtheory._core.types import Floats, Mask, Scalar
from symtheory.kernels.expansion import Expansion
from symtheory.least_squares.completion import MissingCells, hat_of
from symtheory.least_squares.fit import Fit, predictor_of
from symtheory.least_squares.problem import Problem
from symtheory.least_squares.ridge import Split
from symtheory.least_squares.risk_estimates import RiskEstimate
from symtheory.least_squares.solver import OneByOne, Solver
from symtheory.least_squares.stacks import Samples
from symtheory.least_squares.training_set import TrainingSet
from symtheory.reps import Projection, as_projection
from symtheory.theory import limits
from symtheory.theory.inputs import InputLaw
from symtheory.theory.linear_target import LinearTarget
from symtheory.theory.prediction import NoClosedForm, Prediction
from symtheory.theory.risks import plain_tail
from symtheory.theory.sphere import Mixture, PolynomialTarget
from symtheory.theory.sphere.risks import kernel_risk
from symtheory.theory.target import Target, only_simulated

NOT_WITH_A_RIDGE = "ridge has none at a finite size"


class Engine(ABC):
    """Computes with an estimator's parameters. Only `fit` is needed; the rest has defaults that know nothing else."""

    fits_outputs_apart: ClassVar[bool] = False
    """Whether outputs whose targets are all 0 cost nothing, and change no other output's fit."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def fit(self, Q: Projection, X: Floats, Y: Floats, rng: np.random.Generator | None = None) -> Any:
        """Return a d x k matrix, a function of rows, or an object with `predict`."""

    # On data

    def solve(self, problem: Problem, rng: np.random.Generator | None = None) -> Fit:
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
        fitted = self.fit(constraint.whole, X, Y, rng)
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

    def completed(
        self, problem: Problem, missing: MissingCells, rng: np.random.Generator | None = None
    ) -> Problem:
        """Return the problem with values for its missing targets that leave them out of this fit.

        For a fit that minimises a penalised squared error, those are its own predictions. Any other matrix is taken
        to start from plain least squares, as the projected fit does.
        """

        def solve(each: Problem) -> Fit:
            return self.solve(each, deepcopy(rng))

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

    def held_out_error(self, problem: Problem, is_missing: Mask, weights: Floats, split: Split) -> float:
        """Return the squared error on a fold's measured targets, with these weights."""
        data, (kept, held) = problem.training, split
        rows = TrainingSet(data.X[kept], data.Y[kept], data.weights[kept], (), data.has_intercept)
        fold, rng = Problem(rows, problem.constraint), np.random.default_rng(0)
        if is_missing[kept].any():
            fold = self.completed(fold, MissingCells(rows.Y, is_missing[kept], rows.weights), rng)
        residuals = data.Y[held] - self.solve(fold, rng).predict(data.X[held])
        return float(weights[held] @ (residuals**2).sum(axis=1, where=~is_missing[held]))

    @property
    def pools_outputs(self) -> bool:
        """Whether an output that was never measured is settled by those that the symmetry ties it to."""
        return True

    # In a simulation

    def at(self, target: Target, n: int, law: InputLaw) -> Engine:
        """Return the engine that fits n rows of this target, whose inputs have this law."""
        return self

    @property
    def is_linear(self) -> bool:
        """False if it is known beforehand that the fit is no matrix."""
        return True

    def gives_matrices(
        self, projections: Iterable[Projection], draw: Callable[[], tuple[Floats, Floats]]
    ) -> bool:
        """Test whether the fits under these symmetries are matrices, if need be on a data set from `draw`."""
        return self.is_linear

    def solver(self, Q: Projection, backend: Backend) -> Solver:
        """Return a solver that fits a whole stack of data sets at once."""
        if not backend.is_host:
            raise ValueError(
                f"the {self.name} estimator fits one data set at a time, on the CPU; use backend 'cpu'."
            )
        return OneByOne(partial(self.fit, Q))

    @property
    def needs_data(self) -> bool:
        """False if the fit is a linear function of the plain least-squares fit, which then is all that is drawn."""
        return True

    def entries(self, n: int) -> int:
        """Count the numbers that a fit to n rows holds besides those rows, and refuse too many."""
        return 0

    def work(self, Q: Projection, n: int, test_rows: int, copies: int = 1) -> float:
        """Estimate the time of a fit and its predictions, in values of a kernel. It only sets the default trials."""
        return (n * copies + test_rows) * Q.shape[0] * sum(Q.shape) / 100

    # Formulas

    def exact_risk(self, target: LinearTarget, n: Scalar, few_samples: bool) -> Prediction:
        raise NoClosedForm(f"the {self.name} estimator has none")

    def approximate_risk(self, target: LinearTarget, n: float) -> Prediction:
        raise NoClosedForm(f"the {self.name} estimator has none, exact or approximate")

    @property
    def mixture(self) -> Mixture:
        """The fit as the formula on the sphere sees it."""
        raise NoClosedForm(f"the {self.name} estimator has none for a PolynomialModel")

    def spherical_risk(self, target: PolynomialTarget, n: float) -> Prediction:
        return kernel_risk(target, n, self.mixture)

    def risk(self, target: Target, n: Scalar, few_samples: bool = False) -> Prediction:
        """Return the exact risk for a linear model, and the approximate one for a polynomial model."""
        if not isinstance(target, LinearTarget | PolynomialTarget):
            raise only_simulated()
        if n == math.inf:
            return self.limit(target)
        if isinstance(target, LinearTarget):
            return self.exact_risk(target, n, few_samples)
        return self.spherical_risk(target, as_number(n))

    def limit(self, target: Target) -> Prediction:
        """Return the risk for infinitely many samples."""
        raise NoClosedForm(f"the {self.name} estimator has none")

    def trial_variances(self, target: LinearTarget, n: Scalar) -> tuple[Scalar, Scalar]:
        """Return the variances of one trial's gain and of its risk."""
        raise NoClosedForm("the variance of the gain has one for the projected fit, white data and n ≥ d")

    def tail(self, target: LinearTarget, n: int) -> float:
        """Return the order from which the moments of a trial's risk are infinite; by default the plain fit's."""
        return plain_tail(target, n) if target.Q.rank else math.inf

    def estimated_risk(self, problem: Problem) -> RiskEstimate:
        """Estimate from one data set the risk that this fit would have without its penalties."""
        raise NoClosedForm(f"the {self.name} estimator has none")


class LinearEngine(Engine):
    """One of the four least-squares fits without a kernel. Its fields are those of its estimator, in their order."""

    def fit(self, Q: Projection, X: Floats, Y: Floats, rng: np.random.Generator | None = None) -> Floats:
        return fit_with(self.solver, Q, X, Y)

    def limit(self, target: Target) -> Prediction:
        if isinstance(target, PolynomialTarget):
            return limits.on_sphere(target, self.mixture, np.arange(target.model.degree + 1) == 1)
        assert isinstance(target, LinearTarget)
        return limits.tied(target) if self.mixture.fitted_share < 1 else limits.of_bias(target, target.lost)

    @classmethod
    @abstractmethod
    def tuned(cls, problem: Problem, ridge: float | None) -> Self: ...

    @classmethod
    @abstractmethod
    def path(cls, problem: Problem) -> Sequence[Self]: ...


def fit_with(
    make_solver: Callable[[Projection, Backend], Solver], Q: Projection, X: Floats, Y: Floats
) -> Floats:
    """Fit one data set as a stack of one."""
    Q, cpu = as_projection(Q), get_backend("cpu")
    solver = make_solver(Q, cpu)
    samples = Samples(cpu, X[None], np.reshape(Y, (1, len(Y), -1)))
    return np.reshape(solver.columns_of(solver(samples)), Q.shape)


def require_no_ridge(ridge: float) -> None:
    if ridge:
        raise NoClosedForm(NOT_WITH_A_RIDGE)


def as_number(n: Scalar) -> float:
    if getattr(n, "free_symbols", None):
        raise NoClosedForm("the approximation needs a number for n")
    return float(n)


def _shifted(predictor: Callable[[Floats], Any], origin: Floats, k: int, X: Floats) -> Floats:
    outputs = np.asarray(predictor(X - origin), dtype=np.float64)
    if outputs.shape != (len(X), k) and (outputs.shape, k) != ((len(X),), 1):
        raise ValueError(f"the fit predicts the shape {outputs.shape} for {len(X)} rows of {k} outputs.")
    return outputs.reshape(len(X), k)
