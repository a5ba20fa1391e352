"""Fitting one symmetry to some rows: what the regressor, the selector, the curves and the searches share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from symtheory._core.checks import one_of
from symtheory._core.types import Floats, Ints
from symtheory.estimators import Estimator
from symtheory.estimators.penalties import as_penalty
from symtheory.learning.data import as_constraint, channel_counts
from symtheory.learning.dataset import Rows
from symtheory.learning.gaps import given_gap, measured_gap
from symtheory.learning.outputs import outputs_by_size
from symtheory.learning.tables import ColumnOrder, Matched
from symtheory.least_squares.constraint import Constraint
from symtheory.least_squares.problem import Fit, Problem


@dataclass(frozen=True)
class Recipe:
    """An estimator as it was asked for. A name's penalties come from the data; an object is used as given."""

    estimator: Estimator | str
    ridge: float | None = None

    @staticmethod
    def of(estimator: Any, ridge: Any = "auto") -> Recipe:
        if isinstance(ridge, str):
            one_of(ridge, "ridge", ["auto"])
        fixed = None if isinstance(ridge, str) else as_penalty(ridge)
        if isinstance(estimator, str):
            Estimator.named(estimator)
        elif not isinstance(estimator, Estimator):
            raise TypeError(
                f"estimator is {estimator!r}; pass a name such as 'tied', or an object such as Tied(1)."
            )
        elif fixed is not None:
            raise ValueError(
                f"{estimator!r} is used as given, so ridge={ridge} cannot apply; put the ridge in the estimator, "
                f"or pass its name, {estimator.name!r}."
            )
        return Recipe(estimator, fixed)

    @property
    def is_automatic(self) -> bool:
        """Whether the user gave no number, which would be in the data's own units."""
        return isinstance(self.estimator, str) and self.ridge is None

    @property
    def is_equivariant(self) -> bool:
        kind = Estimator.named(self.estimator) if isinstance(self.estimator, str) else self.estimator
        return kind.is_equivariant

    @property
    def uses_folds(self) -> bool:
        """Whether the data choose the ridge, or how far the fit may stray from the symmetry."""
        if not isinstance(self.estimator, str) or not Estimator.named(self.estimator).is_tunable():
            return False
        return self.ridge is None or not self.is_equivariant

    def chosen(self, problem: Problem) -> Estimator:
        if isinstance(self.estimator, str):
            return Estimator.named(self.estimator).tuned(problem, self.ridge)
        return self.estimator

    def __str__(self) -> str:
        return str(self.estimator)


@dataclass(frozen=True)
class Trainer:
    """One symmetry on one set of rows. Its decompositions are made once, for all penalties and estimators."""

    rows: Rows
    constraint: Constraint
    method: Recipe
    _problems: dict[bool, Problem] = field(default_factory=dict, repr=False)

    def using(self, method: Recipe) -> Trainer:
        return replace(self, method=method)

    @property
    def units(self) -> tuple[Floats, Floats]:
        """One penalty cannot serve channels of unlike sizes, so automatic ones apply in standard units."""
        if self.method.is_automatic:
            return self.rows.standard_units(self.constraint)
        return np.ones(self.rows.shape[0]), np.ones(self.rows.shape[1])

    @property
    def problem(self) -> Problem:
        is_scaled = self.method.is_automatic and self.rows.channels != (1, 1)
        if is_scaled not in self._problems:
            training = self.rows.training(*self.units, has_intercept=self.constraint.intercept != "none")
            self._problems[is_scaled] = Problem(training, self.constraint)
        return self._problems[is_scaled]

    def path(self) -> list[Estimator]:
        """The estimators among which the penalties are chosen."""
        if self.method.is_automatic:
            return Estimator.named(str(self.method)).path(self.problem)
        return [self.method.chosen(self.problem)]

    def fit(self, estimator: Estimator | None = None) -> Fit:
        """In the data's own units. By default with the chosen penalties, or else with those of a path."""
        if estimator is None and self.method.uses_folds:
            fit = self._tuned_fit()
        else:
            fit = (estimator or self.method.chosen(self.problem)).solve(self.problem)
        in_units, out_units = self.units
        if (in_units == 1).all() and (out_units == 1).all():
            return fit
        return replace(
            fit, linear=lambda X: fit.linear(X / in_units) * out_units, intercept=fit.intercept * out_units
        )

    def _tuned_fit(self) -> Fit:
        """Choose the penalties for each set of outputs by its own errors, so that no output's unit spoils another."""
        problem, method = self.problem, self.method
        largest, *smaller = outputs_by_size(problem, problem)
        if not smaller and not method.is_equivariant:
            # Such a fit may explain what the tied one takes for noise.
            largest, *smaller = outputs_by_size(problem, problem.unconstrained)
        fit = method.chosen(problem.of_outputs(largest) if smaller else problem).solve(problem)
        for outputs in smaller:
            fit = fit.replacing(outputs, method.chosen(problem.of_outputs(outputs)).solve(problem))
        return fit


def with_gap(rows: Rows, gap: Any, candidates: Mapping[str, Matched]) -> Rows:
    """Return the rows with the gap that was asked for or, for "auto", that the candidates' residuals call for."""

    def problem(candidate: Matched, width: int) -> Problem:
        ordered = replace(rows.in_order(candidate.order), gap=width, cv=None)
        return Trainer(ordered, candidate.constraint, Recipe("tied")).problem

    if (count := given_gap(gap)) is not None:
        return replace(rows, gap=count)
    problems = [partial(problem, candidate) for candidate in candidates.values()]
    return replace(rows, gap=measured_gap(rows, problems), is_gap_measured=True)


@dataclass(frozen=True)
class Candidate:
    """One symmetry and estimator, to be fitted to many subsets of the same rows."""

    rows: Rows
    constraint: Constraint
    method: Recipe

    @staticmethod
    def of(
        X: Floats,
        Y: Floats,
        symmetry: Any,
        estimator: Estimator | str = "tied",
        ridge: float | str = "auto",
        fit_intercept: bool | str = True,
        in_channels: int = 1,
        out_channels: int = 1,
        groups: Any = None,
    ) -> Candidate:
        """From finite arrays in node order, with the arguments of `EquivariantRegressor`."""
        channels = channel_counts(in_channels, out_channels)
        rows = Rows.of(X, Y, groups, None, channels)
        return Candidate(
            rows, as_constraint(symmetry, rows.shape, channels, fit_intercept), Recipe.of(estimator, ridge)
        )

    def on(self, rows: Ints) -> Trainer:
        return Trainer(self.rows.take(rows), self.constraint, self.method)


def trainers_for(
    rows: Rows, candidates: Mapping[str, Matched], method: Recipe
) -> Iterator[tuple[str, Trainer]]:
    """Those whose columns are in one order share the decompositions of the data."""
    by_order: dict[ColumnOrder, Rows] = {}
    for name, candidate in candidates.items():
        if candidate.order not in by_order:
            by_order[candidate.order] = rows.in_order(candidate.order)
        yield name, Trainer(by_order[candidate.order], candidate.constraint, method)
