"""The error of an estimator on a batch of trials."""

from __future__ import annotations

from symtheory._core.backends import Backend
from symtheory._core.types import Array
from symtheory.estimators import Estimator
from symtheory.estimators.samples import Samples
from symtheory.montecarlo.inputs import InputLaw
from symtheory.montecarlo.samplers import Trials, square_root
from symtheory.reps import Projection
from symtheory.theory.model import LinearModel


class Loss:
    """The excess risk of a map: the mean square of x @ (map − Θ) over the inputs x."""

    def __init__(self, model: LinearModel, law: InputLaw, backend: Backend) -> None:
        self.backend, self.theta = backend, model.dense_theta
        self.weight = float(model.sigma_x) ** 2
        moment = law.second_moment(model.shape[0])
        if model.input_covariance is not None:
            mixing = square_root(model.input_covariance)
            moment = model.input_covariance if moment is None else mixing.T @ moment @ mixing
        self.root = None if moment is None else backend.array(square_root(moment))

    def weighted(self, errors: Array) -> Array:
        """Flattened errors, one a column, in coordinates in which the inputs are white."""
        if self.root is None:
            return errors
        return (self.root @ errors.reshape(len(self.theta), -1)).reshape(errors.shape)


class Errors:
    """A column for each trial, whose squared length plus `offset` is that trial's excess risk.

    With white inputs the columns are errors in the solver's own weights, and the offset is the squared
    distance of Θ from the space of those weights.
    """

    def __init__(self, loss: Loss, Q: Projection, estimator: Estimator) -> None:
        backend = loss.backend
        self._loss, self._needs_data = loss, estimator.needs_data
        self._solver = solver = estimator.solver(Q, backend)
        with backend.computing():
            theta = backend.array(loss.theta.reshape(-1, 1))
            self._truth = solver.weights_of(theta)
            self._rest = theta - solver.columns_of(self._truth)
            self.offset = float((backend.host(self._rest) ** 2).sum()) if loss.root is None else 0.0
            self._shift = None
            if not self._needs_data:
                shift = solver(Samples.with_plain_fit(backend, theta)) - self._truth
                self._shift = shift if backend.host(shift).any() else None

    def __call__(self, trials: Trials) -> Array:
        if self._needs_data:
            errors = self._solver(trials.samples) - self._truth
        else:  # the fit is linear in the plain one, so Θ's size need not drown the error in rounding
            errors = self._solver(Samples.with_plain_fit(self._loss.backend, trials.plain_errors))
            errors = errors if self._shift is None else errors + self._shift
        if self._loss.root is None:
            return errors
        return self._loss.weighted(self._solver.columns_of(errors) - self._rest)
