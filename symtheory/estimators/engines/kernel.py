"""The four least-squares fits with a kernel. The derivations are in docs/theory.md."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from symtheory._core.backends import Backend
from symtheory._core.caching import cached_on_owner
from symtheory._core.checks import TooLargeError, real_array
from symtheory._core.types import Floats, Ints, Mask, Scalar
from symtheory.estimators.engines.engine import Engine
from symtheory.kernels.expansion import Expansion, can_be_averaged, gram_of, require_pair
from symtheory.kernels.features import FeatureGram
from symtheory.kernels.functions import Kernel, Polynomial, can_be_saved
from symtheory.kernels.gram import WEAKEST, Gram, Regression, require_rows
from symtheory.kernels.stacked import Mixed
from symtheory.kernels.wrapped import Wrapped
from symtheory.least_squares.completion import MissingCells
from symtheory.least_squares.constraint import invariant_part
from symtheory.least_squares.fit import Fit
from symtheory.least_squares.problem import Problem
from symtheory.least_squares.ridge import Split
from symtheory.least_squares.solver import Solver
from symtheory.reps import Projection, as_projection
from symtheory.theory import limits
from symtheory.theory.inputs import InputLaw, Sphere
from symtheory.theory.linear_target import LinearTarget
from symtheory.theory.prediction import NoClosedForm, Prediction
from symtheory.theory.sphere import Mixture, PolynomialTarget
from symtheory.theory.sphere.harmonics import as_powers, eigenvalues
from symtheory.theory.sphere.risks import enough_degrees
from symtheory.theory.target import Target

GAUSSIAN_INPUTS = "a kernel has none for Gaussian inputs, only for a PolynomialModel on the sphere"

_SETTLED = 1e-10  # the share of its first residual that the completion of missing targets may leave
_MOST_STEPS = 2000
_FEW_SAMPLES = 10


@dataclass(frozen=True)
class KernelEngine(Engine):
    """Solve with the kernel (1 − s) K_G + s k I for s = `fitted_share`, and predict with it for s = `share`."""

    name = "kernel"
    is_linear = False

    kernel: Kernel
    ridge: float
    fitted_share: float
    share: float
    degree: int | None = None
    """If the rows are known to lie on the sphere of radius √d: the degree up to which K_G is written out."""

    def fit(self, Q: Projection, X: Floats, Y: Floats, rng: np.random.Generator | None = None) -> Expansion:
        Q, X, Y = checked_rows(Q, X, Y)
        if self.degree is None:
            gram = gram_of(self.kernel, Q, X.copy())
        else:
            gram = FeatureGram(self.kernel, Q, X.copy(), as_powers(self.kernel, Q.shape[0], self.degree))
        regression = Regression(np.arange(len(X)), np.ones(len(X)), self.ridge, self.fitted_share, "none")
        return Expansion(gram.released(), gram.inverse(regression)(Y), self.share)

    def solver(self, Q: Projection, backend: Backend) -> Solver:
        raise ValueError("a fit with a kernel is no matrix, and so has no solver; call fit.")

    def solve(self, problem: Problem, rng: np.random.Generator | None = None) -> Fit:
        data, gram = problem.training, self._gram(problem)
        rows = np.flatnonzero(data.weights)
        coefficients = gram.inverse(self._regression(problem, rows))(data.Y)
        function = Expansion(gram.released(), coefficients, self.share, origin_of(problem, self.kernel))

        def values(share: float) -> Floats:  # a projected fit needs no blocks, and may be too large for them
            has_blocks = self.fitted_share < 1 or share == 1
            return gram.at_rows(coefficients, share) if has_blocks else replace(function, share=share)(data.X)

        return Fit(function, self._intercept(problem, rows, data.Y, values), is_linear=False)

    def _intercept(
        self, problem: Problem, rows: Ints, Y: Floats, values: Callable[[float], Floats]
    ) -> Floats:
        """Return the best allowed intercept. A blend of the projected and the free fit also blends theirs."""
        if not problem.training.has_intercept:
            return np.zeros(Y.shape[1])

        def mean(share: float) -> Floats:
            return np.asarray(np.average((Y - values(share))[rows], 0, problem.training.weights[rows]))

        allowed, t = problem.constraint.absorbed_output, self.share
        if self.fitted_share < 1 or not t:
            return allowed(mean(t))
        return t * mean(1) + ((1 - t) * allowed(mean(0)) if t < 1 else 0)

    def completed(
        self, problem: Problem, missing: MissingCells, rng: np.random.Generator | None = None
    ) -> Problem:
        found = self._coefficients(problem, np.flatnonzero(problem.training.weights), missing.is_missing)
        if found is None:
            raise ValueError(
                f"with the ridge {self.ridge:g}, the kernel fit cannot leave out single targets; pass a larger one, or "
                "drop the rows that lack any."
            )
        return problem.with_targets(found[0])

    def held_out_error(self, problem: Problem, is_missing: Mask, weights: Floats, split: Split) -> float:
        if (found := self._coefficients(problem, split.kept, is_missing)) is None:
            return math.inf
        (Y, coefficients), held = found, split.held
        values = cache(partial(self._gram(problem).at_rows, coefficients))
        residuals = problem.training.Y - values(self.share) - self._intercept(problem, split.kept, Y, values)
        return float(weights[held] @ (residuals[held] ** 2).sum(axis=1, where=~is_missing[held]))

    def _coefficients(self, problem: Problem, rows: Ints, is_missing: Mask) -> tuple[Floats, Floats] | None:
        """Return complete targets and their coefficients, or None if the measured ones do not settle them.

        A cell is left out of the fit when its coefficient is 0, and that is a positive definite system for its value.
        """
        gram, regression, Y = self._gram(problem), self._regression(problem, rows), problem.training.Y
        inverse, cells = gram.inverse(regression), np.zeros_like(is_missing)
        cells[regression.rows] = is_missing[regression.rows]
        if not cells.any():
            return Y, inverse(Y)
        if self.ridge < WEAKEST * gram.trace(regression):
            return None
        spreads = np.broadcast_to(np.sqrt(problem.constraint.block_means(Y.var(axis=0))), Y.shape)[cells]
        spreads[spreads == 0] = 1

        def table(values: Floats) -> Floats:
            placed = np.zeros(Y.shape)
            placed[cells] = spreads * values
            return placed

        system = LinearOperator(
            (len(spreads),) * 2, lambda z: inverse(table(z))[cells] / spreads, dtype=float
        )
        steps, has_failed = cg(system, -inverse(Y)[cells] / spreads, rtol=_SETTLED, maxiter=_MOST_STEPS)
        return None if has_failed else (Y + table(steps), inverse(Y + table(steps)))

    def _gram(self, problem: Problem) -> Gram:
        """Return the problem's Gram matrix. Only the latest kernel's is kept."""
        latest = _latest_gram(problem.parent or problem)
        if not latest or latest[0].kernel != self.kernel:
            # A far row of no weight would still cost the others their digits.
            X = problem.training.X - origin_of(problem, self.kernel)
            X *= (problem.training.weights > 0)[:, None]
            latest[:] = [gram_of(self.kernel, problem.constraint.whole, X).after(*latest)]
        return latest[0]

    def _regression(self, problem: Problem, rows: Ints) -> Regression:
        weights = np.bincount(rows, problem.training.weights[rows])  # a splitter may repeat a row
        rows = np.flatnonzero(weights)
        return Regression(
            rows, np.sqrt(weights[rows]), self.ridge, self.fitted_share, problem.constraint.intercept
        )

    @property
    def pools_outputs(self) -> bool:
        return self.fitted_share < 1 or not self.share

    def at(self, target: Target, n: int, law: InputLaw) -> Engine:
        is_on_sphere = isinstance(target, PolynomialTarget) and law == Sphere()
        if can_be_averaged(self.kernel, target.Q) or not is_on_sphere:
            return self
        try:
            return replace(self, degree=enough_degrees(target, n, self.mixture))  # type: ignore[arg-type]
        except NoClosedForm as refusal:
            raise TooLargeError(f"this fit cannot be simulated at n = {n:,}: {refusal.reason}.") from None

    def stacked(self, Q: Projection, n: int) -> Mixed | None:
        """Return this fit for `StackedFits`, if they can make it."""
        shares = (1, 1) if Q.acts_trivially else (self.fitted_share, self.share)
        mixed = Mixed(Q, self.ridge, *shares)
        return mixed if mixed.can_stack(self.kernel, n) else None

    def entries(self, n: int) -> int:
        require_rows(n, 1)
        return n**2

    def work(self, Q: Projection, n: int, test_rows: int, copies: int = 1) -> float:
        """Count the kernel's values and the solver's operations, with rough guesses at their relative costs."""
        (d, k), is_free = Q.shape, min(self.fitted_share, self.share) == 1
        if not (Q.group.is_listable or is_free):
            if self.degree is None:
                require_pair(self.kernel, Q)
            degree = self.degree or vars(self.kernel)["degree"]
            return n**2 + (n + 1.5 * test_rows) * (k + 6) * math.comb(d + degree, d) / 20
        order, has_blocks, rows = copies if is_free else Q.group.order, self.fitted_share < 1, n * copies
        values = order * n * (1.5 * test_rows + has_blocks * n / 2) + rows**2
        return values * (1 + d / 200) + rows**3 / 3000 * (k if has_blocks else 1) ** 2

    @property
    def mixture(self) -> Mixture:
        return Mixture(self.kernel, self.ridge, self.fitted_share, self.share)

    def spherical_risk(self, target: PolynomialTarget, n: float) -> Prediction:
        found = super().spherical_risk(target, n)
        if not can_be_averaged(self.kernel, target.Q):  # give no answer that a simulation could not check
            enough_degrees(target, min(n, _FEW_SAMPLES), self.mixture)
        return found

    def limit(self, target: Target) -> Prediction:
        if not isinstance(target, PolynomialTarget):
            raise NoClosedForm(GAUSSIAN_INPUTS)
        degrees = np.arange(target.model.degree + 1)
        is_reached = degrees <= (self.kernel.degree if type(self.kernel) is Polynomial else math.inf)
        if not can_be_saved(self.kernel):  # a user's kernel may lack any degree
            is_reached = np.isin(degrees, np.flatnonzero(eigenvalues(self.kernel, target.Q.shape[0]).values))
        return limits.on_sphere(target, self.mixture, is_reached)

    def exact_risk(self, target: LinearTarget, n: Scalar, few_samples: bool) -> Prediction:
        raise NoClosedForm(GAUSSIAN_INPUTS)

    def approximate_risk(self, target: LinearTarget, n: float) -> Prediction:
        raise NoClosedForm(GAUSSIAN_INPUTS)

    def estimated_risk(self, problem: Problem) -> Any:
        raise NoClosedForm("the theory for data is that of linear fits")


def checked_rows(Q: Projection, X: Any, Y: Any) -> tuple[Projection, Floats, Floats]:
    Q, X, Y = as_projection(Q), real_array(X, "X"), real_array(Y, "Y").reshape(len(Y), -1)
    if (*X.shape, Y.shape[1]) != (len(Y), *Q.shape):
        raise ValueError(f"X and Y have the shapes {X.shape} and {Y.shape}; pass rows of {Q.shape} numbers.")
    return Q, X, Y


def origin_of(problem: Problem, kernel: Kernel | str) -> Floats:
    """Return the point from which the inputs are measured: their mean, as far as the intercept is free."""
    mean, constraint = problem.training.centre()[0], problem.constraint
    if isinstance(kernel, Wrapped):  # it may hold only for the inputs as they are, such as positive ones
        return 0 * mean
    return mean if constraint.intercept == "free" else invariant_part(constraint.Q.phi, mean)


@cached_on_owner
def _latest_gram(problem: Problem) -> list[Gram]:
    """Return the place for a problem's Gram matrix, which does not depend on the targets."""
    return []
