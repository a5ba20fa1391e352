"""One learner for each orbit of the outputs, fitted to the rows of all its nodes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from symtheory._core.checks import require_entries
from symtheory._core.types import Floats, Ints
from symtheory.estimators.engines.custom import UNKNOWN_WORK
from symtheory.estimators.engines.engine import Engine
from symtheory.estimators.engines.kernel import checked_rows
from symtheory.kernels.gram import tiles
from symtheory.kernels.orbits import Orbit, Orbits, orbits_of
from symtheory.least_squares.completion import MissingCells, measured_means
from symtheory.least_squares.constraint import Constraint
from symtheory.least_squares.fit import Fit
from symtheory.least_squares.problem import Problem
from symtheory.least_squares.training_set import TrainingSet
from symtheory.reps import Projection

_PREDICTED_TILES = 64  # a regressor predicts so many at a time, since each call has its overhead


@dataclass(frozen=True, eq=False)
class Task:
    """What one learner fits: some output `columns`, as (nodes, channels), at the cells with these numbers."""

    orbit: Orbit
    columns: Ints
    numbers: Ints
    Y: Floats
    weights: Floats

    @property
    def samples(self) -> Ints:
        return self.numbers // len(self.columns)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, cells: Ints | slice) -> Task:
        return Task(self.orbit, self.columns, self.numbers[cells], self.Y[cells], self.weights[cells])


def tasks(orbits: Orbits, Y: Floats, weights: Floats, *, has_one_output: bool = False) -> Iterator[Task]:
    """Yield a task for each orbit, or for each of its channels if they were not all measured in the same cells."""
    for orbit in orbits.each:
        whole = orbits.columns(orbit)
        is_known = ~np.isnan(Y[:, whole])
        are_apart = has_one_output or (is_known != is_known[..., :1]).any()
        for columns in np.hsplit(whole, whole.shape[1] if are_apart else 1):
            targets, by_cell = Y[:, columns].reshape(-1, columns.shape[1]), weights.repeat(len(columns))
            if len(numbers := np.flatnonzero((by_cell > 0) & ~np.isnan(targets[:, 0]))):
                yield Task(orbit, columns, numbers, targets[numbers], by_cell[numbers])


class SharedEngine(Engine):
    """A missing target is NaN here, and is simply no row of its learner."""

    name = "shared"
    is_linear = False
    fits_outputs_apart = True

    def fit(self, Q: Projection, X: Floats, Y: Floats, rng: np.random.Generator | None = None) -> Fit:
        Q, X, Y = checked_rows(Q, X, Y)
        return self.solve(Problem(TrainingSet(X, Y, np.ones(len(X)), (), False), Constraint(Q)), rng)

    def solver(self, Q: Projection, backend: Any) -> Any:
        raise ValueError("a shared fit is no matrix, and so has no solver; call fit.")

    def completed(
        self, problem: Problem, missing: MissingCells, rng: np.random.Generator | None = None
    ) -> Problem:
        return problem.with_targets(np.where(missing.is_missing, np.nan, problem.training.Y))


def free_means(problem: Problem) -> tuple[Floats, Floats]:
    """Return the columns' means if the intercept may differ from node to node, and otherwise zeros."""
    data, is_free = problem.training, problem.constraint.intercept == "free"
    return is_free * data.centre()[0], is_free * measured_means(data.Y, data.weights)


@dataclass(frozen=True)
class RegressorEngine(SharedEngine):
    regressor: Any

    def solve(self, problem: Problem, rng: np.random.Generator | None = None) -> Fit:
        data, orbits = problem.training, orbits_of(problem.constraint.whole)
        origin, intercept = free_means(problem)
        table, learners = orbits.table(orbits.summable(data.X - origin)), []
        for task in tasks(orbits, data.Y - intercept, data.weights, has_one_output=True):
            entries = len(task) * len(task.orbit.orbitals.sizes) * orbits.channels[0]
            require_entries(
                entries, "describing an orbit's nodes", "fit fewer rows, or use estimator='shared'"
            )
            fitted = self._fitted(_means(task.orbit, table, task.numbers), task, rng)
            learners.append((task.orbit, task.columns[:, 0], fitted))
        return Fit(_Learners(orbits, learners, origin, len(intercept)), intercept, is_linear=False)

    def _fitted(self, means: Floats, task: Task, rng: np.random.Generator | None) -> Any:
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter

        regressor, options = clone(self.regressor), {}
        if (task.weights != 1).any():
            if not has_fit_parameter(regressor, "sample_weight"):
                raise ValueError(
                    f"the fit of {type(regressor).__name__} takes no sample_weight; drop the weights."
                )
            options["sample_weight"] = task.weights
        for name, seed in regressor.get_params().items():
            if name.endswith("random_state") and seed is None and rng:
                regressor.set_params(**{name: int(rng.integers(2**32))})
        return regressor.fit(means, task.Y[:, 0], **options)

    def work(self, Q: Projection, n: int, test_rows: int, copies: int = 1) -> float:
        return UNKNOWN_WORK * len(orbits_of(Q).each) / 4


@dataclass(frozen=True, eq=False)
class _Learners:
    orbits: Orbits
    fitted: list[tuple[Orbit, Ints, Any]]
    origin: Floats
    width: int

    def __call__(self, X: Floats) -> Floats:
        Y = np.zeros((len(X), self.width))
        widest = max(len(orbit.nodes) * len(orbit.orbitals.sizes) for orbit in self.orbits.each)
        for tile in tiles(len(X), 1 + widest * self.orbits.channels[0] // _PREDICTED_TILES):
            table = self.orbits.table(self.orbits.summable(X[tile] - self.origin))
            for orbit, columns, learner in self.fitted:
                means = _means(orbit, table, np.arange(table.shape[1] * len(columns)))
                Y[tile, columns] = np.reshape(learner.predict(means), (-1, len(columns)))
        return Y


def _means(orbit: Orbit, table: Floats, numbers: Ints) -> Floats:
    """Return the inputs' mean on each orbital and channel. A node that no orbital reaches gets one constant."""
    means = orbit.orbitals.sums(table, *np.divmod(numbers, len(orbit.nodes))) / orbit.orbitals.sizes[:, None]
    return means.reshape(len(numbers), -1) if means.size else np.zeros((len(numbers), 1))
