"""From a batch of trials to each one's gain and risk, and each pair's bias and variance."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from symtheory._core.backends import Backend
from symtheory._core.types import Array
from symtheory.estimators.engines.engine import Engine
from symtheory.least_squares.stacks import Samples
from symtheory.reps import Projection
from symtheory.theory.inputs import Scaled, square_root
from symtheory.theory.model import LinearModel

_Value = TypeVar("_Value")

Fitting = tuple[Projection, Engine]
"""A scorer takes the baseline's first, and then one for each symmetry."""


def need_data(fits: Sequence[Fitting]) -> bool:
    return any(engine.needs_data for _, engine in fits)


class Scores(NamedTuple, Generic[_Value]):
    """The four scores of a fit. The gain is over the same estimator without the symmetry."""

    gain: _Value
    risk: _Value
    bias: _Value
    variance: _Value


class Loss:
    """The excess risk of a map: the mean square of x @ (map − Θ) over the test inputs x."""

    def __init__(self, model: LinearModel, test: Scaled, backend: Backend) -> None:
        self.backend = backend
        self.theta = model.dense_theta
        self.weight, moment = float(test.sigma) ** 2, test.moment(model.shape[0])
        self.root = None if moment is None else backend.array(square_root(moment))

    def whitened(self, errors: Array) -> Array:
        """Return flattened errors, one in each column, in coordinates in which the inputs are white."""
        return (self.root @ errors.reshape(len(self.theta), -1)).reshape(errors.shape)


class Errors:
    """Computes an error column for each trial. Its excess risk is `offset` plus its weighted squared length.

    With white inputs the columns are errors in the solver's own weights, and the offset is the squared
    distance of Θ from the space of those weights.
    """

    def __init__(self, loss: Loss, Q: Projection, engine: Engine, has_data: bool) -> None:
        backend = loss.backend
        self._loss = loss
        self._solver = solver = engine.solver(Q, backend)
        theta = backend.array(loss.theta.reshape(-1, 1))
        truth = solver.weights_of(theta)
        # A fit that needs no data is linear in the plain one, and is given that one's error. Its own
        # error then lacks only the fit of Θ, and Θ's size need not drown it in rounding.
        shift = -truth if has_data else solver(Samples.with_plain_fit(backend, theta)) - truth
        self._shift = shift if backend.host(shift).any() else None
        outside = theta - solver.columns_of(truth)
        if loss.root is None:
            self._outside = None
            self.offset = loss.weight * float((backend.host(outside) ** 2).sum())
        else:
            self._outside = outside
            self.offset = 0.0

    def __call__(self, samples: Samples) -> Array:
        errors = self._solver(samples)
        if self._shift is not None:
            errors = errors + self._shift
        if self._outside is None:
            return errors
        return self._loss.whitened(self._solver.columns_of(errors) - self._outside)


class Scorer:
    """Scores trials without the `offsets`, which are the same in every trial and could drown the rest in rounding."""

    def __init__(self, loss: Loss, fits: Sequence[Fitting]) -> None:
        self._loss, has_data = loss, need_data(fits)
        with loss.backend.computing():
            self._baseline = baseline = Errors(loss, *fits[0], has_data)
            self._fits = [
                baseline if Q.rank == loss.theta.size else Errors(loss, Q, engine, has_data)
                for Q, engine in fits[1:]
            ]
        self.offsets = [
            Scores(gain=baseline.offset - fit.offset, risk=fit.offset, bias=fit.offset, variance=0.0)
            for fit in self._fits
        ]

    def __call__(self, samples: Samples) -> Scores[Array]:
        """Return the scores, with a row for each symmetry.

        The product of two independent errors has the squared bias as its mean; a squared mean has more.
        """
        xp, products = self._loss.backend.xp, self._loss.backend.column_products
        baseline = self._baseline(samples)
        baseline_risk = products(baseline, baseline)
        trials = len(baseline_risk)
        pairs = trials // 2
        first, second = slice(pairs), slice(pairs, 2 * pairs)
        risk = xp.empty((len(self._fits), trials))
        bias = xp.empty((len(self._fits), pairs))
        for index, fit in enumerate(self._fits):
            errors = baseline if fit is self._baseline else fit(samples)
            risk[index] = baseline_risk if fit is self._baseline else products(errors, errors)
            bias[index] = products(errors[:, first], errors[:, second])
        if self._loss.weight != 1:
            for values in (baseline_risk, risk, bias):
                values *= self._loss.weight
        variance = (risk[:, first] + risk[:, second]) / 2 - bias
        return Scores(baseline_risk - risk, risk, bias, variance)
