"""Fitting one symmetry to some rows: what the regressor, the selector, the curves and the searches share."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from symtheory._core.caching import cached_on_owner, cached_property
from symtheory._core.checks import MAX_ENTRIES, require_entries
from symtheory._core.types import Floats, Ints, Mask
from symtheory.columns.matching import require_one_order
from symtheory.estimators import Estimator, engine_for
from symtheory.estimators.built_in import with_scaled_penalties
from symtheory.estimators.recipe import Recipe
from symtheory.kernels.expansion import Expansion
from symtheory.learning.dataset import Dataset
from symtheory.learning.folds import splits
from symtheory.learning.kernel_map import KernelMap
from symtheory.learning.missing import Surrogate
from symtheory.learning.outputs import outputs_by_size
from symtheory.learning.units import Arrangement, standard_units
from symtheory.least_squares.completion import MissingCells, measured_means
from symtheory.least_squares.constraint import Constraint, Intercept
from symtheory.least_squares.fit import Fit
from symtheory.least_squares.problem import Problem, repays_reducing
from symtheory.least_squares.row_sums import RowSums
from symtheory.least_squares.training_set import TrainingSet
from symtheory.reps.binding import Binding, bind

_FOLDS = 5  # that choose the penalties
_FEWEST_ENTRIES, _SHARED_ENTRIES = 50_000, 2**25
_INTERCEPTS: dict[Any, Intercept] = {True: "invariant", False: "none", "free": "free"}


@dataclass(frozen=True, eq=False)
class Candidate:
    """A symmetry that is bound to a data set's columns, and what it asks of a fit to any of its rows."""

    binding: Binding
    constraint: Constraint

    @staticmethod
    def of(symmetry: Any, data: Dataset, fit_intercept: Any = True) -> Candidate:
        if fit_intercept not in list(_INTERCEPTS):
            raise ValueError(f"fit_intercept is {fit_intercept!r}; choose from True, False and 'free'.")
        binding = bind(symmetry, *data.layouts)
        constraint = Constraint(binding.Q, *binding.channels, _INTERCEPTS[fit_intercept])
        if (entries := data.shape[0] * data.shape[1]) > MAX_ENTRIES:
            what = "a fit with no symmetry" if constraint.is_unconstrained else "this symmetry's fit"
            require_entries(constraint.dimension, what, "fit fewer columns at a time, or impose more")
            if not data.is_complete:
                require_entries(entries, "a fit with missing targets", "drop their rows")
        return Candidate(binding, constraint)

    def asks_the_same_as(self, other: Candidate) -> bool:
        if self.constraint.is_unconstrained or other.constraint.is_unconstrained:
            return self.constraint.is_unconstrained and other.constraint.is_unconstrained
        return self.binding.columns == other.binding.columns and self.binding.Q == other.binding.Q


def fits_at_once(rows: int, data: Dataset, recipes: Sequence[Recipe]) -> int:
    """Return how many fits may run side by side. Each copies its rows, and other estimators may have a state."""
    entries = rows * sum(data.shape)
    is_worthwhile = entries >= _FEWEST_ENTRIES and all(recipe.is_least_squares for recipe in recipes)
    return _SHARED_ENTRIES // entries if is_worthwhile else 1


def candidates_of(
    symmetries: Mapping[str, Any], data: Dataset, fit_intercept: Any, recipes: Sequence[Recipe] = ()
) -> dict[str, Candidate]:
    """Bind each symmetry, and refuse at once one that a recipe's kernel cannot take."""
    candidates = {}
    for name, symmetry in symmetries.items():
        with _naming(name):
            candidates[name] = Candidate.of(symmetry, data, fit_intercept)
    require_fits(candidates, recipes, len(data.X))
    if data.layouts[0].labels is None and not data.layouts[0].is_matched:
        imposing = {name: each for name, each in candidates.items() if not each.constraint.is_unconstrained}
        require_one_order({name: each.binding.Q.nodes for name, each in imposing.items()}, "X")
    return candidates


def require_fits(candidates: Mapping[str, Candidate], recipes: Sequence[Recipe], rows: int) -> None:
    for (name, candidate), recipe in product(candidates.items(), recipes):
        with _naming(name):
            recipe.require_fit(candidate.constraint, rows)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as reason:
        raise type(reason)(f"for the symmetry {name!r}: {reason}") from None


@dataclass(frozen=True)
class Trainer:
    """One candidate on one set of rows. Its decompositions are made once, for all penalties and estimators.

    `problem` has the columns in the symmetry's order and in standard units. `fit` undoes both. Where targets
    are missing, `problem` has complete ones that serve to choose penalties, and `fit` uses the measured ones alone.
    """

    data: Dataset
    candidate: Candidate
    recipe: Recipe
    is_compared: bool = False
    """Whether other candidates are fitted to the same rows."""
    _problems: dict[TrainingSet, Problem] = field(default_factory=dict, repr=False)
    _surrogates: dict[TrainingSet, Surrogate] = field(default_factory=dict, repr=False)

    def using(self, recipe: Recipe) -> Trainer:
        return replace(self, recipe=recipe)

    def on(self, rows: Ints) -> Trainer:
        return Trainer(self.data.take(rows), self.candidate, self.recipe)

    @cached_property
    def arrangements(self) -> tuple[Arrangement, Arrangement]:
        """The arrangement of the inputs and of the outputs."""
        binding = self.candidate.binding
        is_scaled = self.recipe.is_automatic and self.data.channels != (1, 1)
        units = standard_units(self.data, binding) if is_scaled else map(np.ones, self.data.shape)
        inputs, outputs = map(Arrangement, binding.columns, units)
        return inputs, outputs

    @property
    def problem(self) -> Problem:
        return self._surrogate.problem

    @cached_property
    def _surrogate(self) -> Surrogate:
        training, missing = self._arranged
        constraint = self.candidate.constraint
        problem = self._problems.setdefault(training, Problem(training, constraint))
        # A kernel's tuning leaves out the missing targets exactly.
        if missing is None or not self.recipe.uses_folds or not self.recipe.is_linear:
            return Surrogate(problem)
        choices = []
        if not constraint.is_unconstrained:
            if training not in self._surrogates:
                self._surrogates[training] = Surrogate.of(problem, missing)
            choices.append(self._surrogates[training])
        # A fit that is not tied may explain what the tied one takes for noise.
        if not choices or not self.recipe.is_tied:
            free = _free_surrogate(self.data, training, missing)
            choices.append(replace(free, problem=Problem(free.problem.training, constraint, problem)))
        return min(choices, key=lambda surrogate: surrogate.risk)

    @property
    def completed(self) -> Dataset:
        """The data with the complete targets of `problem`, for a search or a forecast that cannot leave cells out."""
        if self.data.is_complete:
            return self.data
        tuned = self.using(Recipe("tied"))
        return replace(self.data, Y=tuned.arrangements[1].restore(tuned.problem.training.Y))

    @cached_property
    def _arranged(self) -> tuple[TrainingSet, MissingCells | None]:
        has_intercept = self.candidate.constraint.intercept != "none"
        return _arranged(self.data, *self.arrangements, has_intercept, self._reduces_rows)

    @property
    def _reduces_rows(self) -> bool:
        """Whether long data give way to few equivalent rows. A lone tied fit may be quicker on the rows themselves."""
        if self.is_compared or not (self.recipe.is_least_squares and self.data.row_sums):
            return self.is_compared
        return not self.recipe.is_tied or repays_reducing(self.candidate.constraint, len(self.data.X))

    @property
    def typical_inputs(self) -> tuple[Floats, Floats]:
        """Inputs with weights, perhaps far fewer than the data's, on which two linear fits differ as much."""
        rows = self._arranged[0].reduced or self._arranged[0]
        return self.arrangements[0].restore(rows.X), rows.weights

    def path(self) -> list[Estimator]:
        """Return the estimators among which an automatic recipe's penalties are chosen."""
        return self.recipe.path(self.problem)

    @cached_property
    def _choices(self) -> list[tuple[Mask, Estimator]]:
        """Sets of outputs, each with the penalties that its own errors choose, so that no unit spoils another."""
        problem, recipe = self.problem, self.recipe
        every_output = np.ones(self.data.shape[1], dtype=bool)
        sets = outputs_by_size(problem, problem) if recipe.uses_folds else [every_output]
        if len(sets) == 1 and recipe.uses_folds and not recipe.is_equivariant:
            # Such a fit may explain what the tied one takes for noise.
            sets = outputs_by_size(problem, problem.unconstrained)
        chosen = [
            recipe.chosen(problem.of_outputs(outputs) if sets[1:] else problem, self._arranged[1])
            for outputs in sets
        ]
        if recipe.is_automatic and self._surrogate.factor != 1:
            chosen = [with_scaled_penalties(estimator, self._surrogate.factor) for estimator in chosen]
        return list(zip(sets, chosen, strict=True))

    @property
    def estimator(self) -> Estimator:
        """The estimator with the chosen penalties; if they differ, that of the outputs with the largest errors."""
        return self._choices[0][1]

    @property
    def output_estimators(self) -> list[Estimator]:
        chosen = np.argmax([outputs for outputs, _ in self._choices], axis=0)
        return [self._choices[index][1] for index in chosen[np.argsort(self.arrangements[1].columns)]]

    def fit(self, estimator: Estimator | None = None) -> Fit:
        """Fit with the chosen penalties, or with a given estimator. The result is for the data's own columns."""
        choices = [(np.ones(self.data.shape[1], dtype=bool), estimator)] if estimator else self._choices
        fit = self._solved(*choices[0])
        terms = [(choices[0][0], fit.function)]
        for outputs, own in choices[1:]:
            other = self._solved(outputs, own)
            fit, terms = fit.replacing(outputs, other), [*terms, (outputs, other.function)]
        function: Callable[[Floats], Floats] = partial(_between, *self.arrangements, fit.function)
        if expansions := [each.of_outputs(outputs) for outputs, each in terms if isinstance(each, Expansion)]:
            function = KernelMap(*self.arrangements, tuple(expansions))
        return replace(fit, function=function, intercept=self.arrangements[1].restore(fit.intercept))

    def _solved(self, outputs: Mask, estimator: Estimator) -> Fit:
        problem, missing, rng = self.problem, self._arranged[1], self.recipe.rng
        engine = engine_for(estimator)
        if missing is not None:
            problem = engine.completed(problem, missing, rng)
        return engine.solve(problem.of_outputs(outputs) if engine.fits_outputs_apart else problem, rng)


@cached_on_owner
def _arranged(
    data: Dataset, inputs: Arrangement, outputs: Arrangement, has_intercept: bool, reduces_rows: bool
) -> tuple[TrainingSet, MissingCells | None]:
    """Return the arranged data. All candidates that arrange them alike share their decompositions."""
    folds = splits(data, _FOLDS if data.cv is None else data.cv, may_narrow=True)
    Y, missing, equivalent_rows = outputs.apply(data.Y), None, None
    if data.is_missing.any():
        Y = np.asfortranarray(Y)
        is_missing = np.isnan(Y)
        Y = np.where(is_missing, measured_means(Y, data.weights), Y)
        missing = MissingCells(Y, is_missing, data.weights)
    if reduces_rows and data.row_sums:
        equivalent_rows = partial(_equivalent, inputs, outputs, *data.row_sums)
    training = TrainingSet(inputs.apply(data.X), Y, data.weights, folds, has_intercept, None, equivalent_rows)
    return training, None if data.is_complete else missing


@cached_on_owner
def _free_surrogate(data: Dataset, training: TrainingSet, missing: MissingCells) -> Surrogate:
    return Surrogate.of(Problem.without_symmetry(training), missing)


def _equivalent(
    inputs: Arrangement, outputs: Arrangement, sums: RowSums, places: Ints, rows: Ints
) -> tuple[Floats, Floats]:
    X, Y = sums.equivalent(places[rows])
    return inputs.apply(X), outputs.apply(Y)


def _between(
    inputs: Arrangement, outputs: Arrangement, function: Callable[[Floats], Floats], X: Floats
) -> Floats:
    return outputs.restore(function(inputs.apply(X)))


def completed(data: Dataset) -> Dataset:
    """Return the rows that have weight, with complete targets that favour no symmetry."""
    data = data.with_weight()
    return data if data.is_complete else Trainer(data, Candidate.of(None, data), Recipe("tied")).completed
