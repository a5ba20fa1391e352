"""Choose among symmetries by cross-validation."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit
from sklearn.utils.validation import check_is_fitted

from symtheory._core.backends.blas import in_threads
from symtheory._core.checks import TooLargeError, one_of
from symtheory._core.progress import Progress, progress_line
from symtheory._core.types import Floats, Seed
from symtheory.columns.names import some
from symtheory.estimators import Estimator
from symtheory.estimators.recipe import Recipe
from symtheory.graphs.graph import as_graph
from symtheory.kernels import Kernel
from symtheory.learning.dataset import Dataset
from symtheory.learning.diagnosis import diagnoses, noting
from symtheory.learning.discovery import Discovery
from symtheory.learning.folds import splits
from symtheory.learning.holdout import held_out_errors
from symtheory.learning.ranking import Ranking
from symtheory.learning.regressor import EquivariantRegressor
from symtheory.learning.relation import decide
from symtheory.learning.scikit import TableRegressor
from symtheory.learning.searches import Found, Search, proposals, run_search
from symtheory.learning.selection import LAST_VALUE, MEAN, Selection
from symtheory.learning.trainer import Candidate, Trainer, candidates_of, fits_at_once
from symtheory.learning.units import with_scales
from symtheory.learning.validation import Baseline, Validation
from symtheory.least_squares.ridge import Split
from symtheory.reps import Symmetry, as_projection
from symtheory.reps.naming import with_layouts
from symtheory.search.findings import Finding, describe
from symtheory.studies.arguments import NO_SYMMETRY, Symmetries, named_symmetries

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FOLDS = 10  # with fewer, the smaller training sets would favour the larger groups
_OF_THE_FIT = "ridge", "fit_intercept", "in_channels", "out_channels", "rows", "rng"
_SETTINGS = "cv", "estimator", "gap", "holdout", *_OF_THE_FIT


class SymmetrySelector(TableRegressor):
    """Rank named symmetries by their cross-validated mean squared error, and refit the best.

    Parameters
    ----------
    symmetries
        A dictionary of names and symmetries, or a list. Each is as for `EquivariantRegressor`, whose other
        parameters are here too.
    cv
        A number of folds, or any scikit-learn splitter or list of splits. A number gives folds that suit how the
        `rows` relate, and that divide none of the `groups` that `fit` is given.
    rows, gap
        As for `EquivariantRegressor`, here and in the choice of penalties. For windows of a series the gap should
        be the horizon plus the lags, less 1. `notes_` warns of splits of your own that shuffle a series.
    holdout
        The share of the rows that is kept from every choice and from the winner's fit, and then judges it. They
        are the last rows, or random ones if the rows are only sorted.
    estimator
        One, or a list such as ["tied", "relaxed"]: each symmetry is ranked under each. With an estimator
        that is not exactly equivariant, the unconstrained fit is added as a candidate.
    baselines
        Forecasts that need no fit, to be scored on the same folds: names, and functions from X to y, both
        as arrays whose columns go in the order of X's nodes.
        Where X and y are one series, `{"last_value": lambda X: X}` repeats its last value.
    discover, graph, rng
        Whether to add the symmetries that `discover` finds, with this graph as a hint. The seed also serves
        a random estimator.
    searches
        Further functions `search(X, Y, *, groups, in_channels, out_channels)` that give names and symmetries.
        Every search is run anew on each fold's training rows, so a name's risk is that of the whole
        procedure. A fold that lacks the name imposes nothing. With a search, the unconstrained fit is
        added as a candidate.
    progress
        Whether long runs show a line on standard error; or a function of the steps done and wanted.

    Attributes
    ----------
    best_, best_estimator_
        The name with the least error, and its model fitted to all the data. Only a tie goes to another: a relaxed
        or soft fit that is practically the unconstrained one yields to that, and a symmetry that a search found
        yields if it is hardly better than the mean.
    table_
        A row for each `group` and `estimator`, the best first. All is per output. `risk` is the mean squared
        error, noise included, and `excess` its difference from the best one's. Their standard errors come
        from the spread over the folds, and a later row `is_tie` if its excess is within two of them.
        With several output channels, `scaled_risk` is the error had they all the same variance, and it decides the
        order and the ties. `stability` is the share of the folds in which a search found the same symmetry as on
        all the rows. The last columns are those of `diagnose`, for the row's own estimator.
    ties_
        The groups and estimators that tie with the best.
    baselines_, unbeaten_
        The risk of predicting the `"mean"` and of each of the `baselines`; and the names of those that the best
        does not beat by two standard errors.
    notes_
        Sentences on the baselines that were not beaten, the rows that were passed over, and the like.
    holdout_
        With a `holdout`: the number of `rows` that judged the winner, and its `risk` on them. Otherwise None.
    rows_, gap_
        A line on how the rows were taken to relate, and the gap that was asked for or found.
    symmetries_, found_in_folds_
        Each name's symmetry; and for one that a search found, what it found in each fold.
    theory_
        The `Diagnosis` for the first estimator that the theory covers.
    """

    def __init__(
        self,
        symmetries: Symmetries | None = None,
        *,
        cv: Any = None,
        rows: str = "auto",
        gap: int | str = "auto",
        holdout: float | None = None,
        estimator: Estimator | str | Sequence[Estimator | str] = "tied",
        ridge: float | str = "auto",
        kernel: Kernel | str | None = None,
        fit_intercept: bool | str = True,
        in_channels: int = 1,
        out_channels: int = 1,
        discover: bool = False,
        graph: Any = None,
        rng: Seed = 0,
        searches: Sequence[Search] = (),
        baselines: Mapping[str, Baseline] | None = None,
        progress: bool | Progress = False,
    ) -> None:
        self.symmetries = symmetries
        self.cv = cv
        self.rows = rows
        self.gap = gap
        self.holdout = holdout
        self.estimator = estimator
        self.ridge = ridge
        self.kernel = kernel
        self.fit_intercept = fit_intercept
        self.in_channels = in_channels
        self.out_channels = out_channels
        self.discover = discover
        self.graph = graph
        self.rng = rng
        self.searches = searches
        self.baselines = baselines
        self.progress = progress

    def fit(self, X: Any, y: Any, *, groups: Any = None, sample_weight: Any = None) -> SymmetrySelector:
        """Rank and refit. Rows with one label in `groups` stay in one fold; `sample_weight` scales a row's error."""
        return self.fit_dataset(self._dataset(X, y, groups, sample_weight))

    def fit_dataset(self, data: Dataset) -> SymmetrySelector:
        """Rank and refit on rows that are checked already, as those of a command's files are."""
        self._remember_columns(data)
        recipes = self._recipes()
        given = self._given(data, recipes)
        data, held = decide(data, given.values(), self.rows, self.gap, self.holdout, reports_risk=True)
        self.rows_, self.gap_ = data.account["rows"], data.gap
        data = with_scales(data, next(iter(given.values())).binding)
        validation = Validation(data, self._splits(data))
        baselines = self._baselines(validation)
        ranking = self._ranking(validation, given, recipes)

        table = ranking.table
        table["stability"] = [ranking.stability(name) for name in table.group]
        self.table_ = table.join(self._theory(data, given, recipes), on=["estimator", "group"])
        self.ties_ = list(zip(table.group[table.is_tie], table.estimator[table.is_tie], strict=True))
        self.baselines_ = {
            name: float(np.average(errors[0], weights=validation.weights))
            for name, errors in baselines.items()
        }
        self.unbeaten_ = ranking.unbeaten(baselines)
        self.notes_ = ranking.notes(self.unbeaten_)

        if (missing := data.account["missing"])["count"] and not data.source:  # a command has said so already
            self.notes_.append(
                f"{missing['count']:,} of the {missing['of']:,} targets are missing, and are left out"
            )

        if (never := np.flatnonzero(data.is_missing.all(axis=0))).size and not data.window:
            titles = [data.layouts[1].title(column) for column in never]
            self.notes_.append(f"never measured, and so not judged: {some(titles)}")

        self.best_, recipe = ranking.entries[ranking.best]
        reseeded = replace(recipe, rng=np.random.default_rng(self.rng))
        winner = Trainer(data, ranking.candidates[self.best_], reseeded, is_compared=True)
        self.best_estimator_ = fit = self._regressor(recipe)._fit(winner)  # noqa: SLF001
        if count := sum(own is not fit.estimator_ for own in fit.output_estimators_):
            self.notes_.append(
                f"outputs with far smaller errors than the rest have penalties of their own: {count:,}"
            )
        self.holdout_ = held_out_errors(self._predict, held, self.gap_) if self.holdout else None
        if self.holdout and self.holdout_ is None:
            self.notes_.append(
                "the held-out rows have no target beyond the gap, so they give no error; hold out more"
            )
        self._account = data.account
        self._source = {**data.source, "nodes": list(fit._layouts[0].nodes)}  # noqa: SLF001
        self._layouts_by_name = {name: each.binding.layouts for name, each in ranking.candidates.items()}
        return self

    def predict(self, X: Any) -> Floats:
        """Return the best model's outputs, with their columns in the order of the y that was fitted."""
        return self._predict(self._inputs(X)[0])

    def _predict(self, X: Floats) -> Floats:
        return self.best_estimator_._predict(X)  # noqa: SLF001

    def describe(self, name: str | None = None) -> Finding:
        """Return a candidate's clusters or swapped pairs by node name, and their stability; by default the best's."""
        check_is_fitted(self)
        return self._finding(one_of(name or self.best_, "name", self.symmetries_))

    def plot(self, *, ax: Axes | None = None, legend: bool = True) -> Axes:
        """Draw each symmetry's error, with the standard error of its difference from the best."""
        from symtheory.plots import plot_selection

        check_is_fitted(self)
        return plot_selection(self.table_, self.baselines_, self.unbeaten_, ax=ax, legend=legend)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the ranking as .json, which `symtheory.load` reads as a `Selection`, or its table as .csv.

        The model has a file of its own: `best_estimator_.save("model.npz")`.
        """
        return self.result().save(path)

    def latex(
        self, digits: int = 3, *, columns: Iterable[str] | None = None, maths: bool | None = None
    ) -> str:
        """Return the ranking as a LaTeX table; see `Selection.latex`."""
        return self.result().latex(digits, columns=columns, maths=maths)

    def result(self) -> Selection:
        """Return the ranking as the record that `save` writes."""
        check_is_fitted(self)
        settings = {name: _as_setting(getattr(self, name)) for name in _SETTINGS}
        if self.kernel is not None:
            settings["kernel"] = str(self.kernel)
        groups = {name: str(symmetry) for name, symmetry in self.symmetries_.items()}
        return Selection(
            table=self.table_,
            estimator=self.best_estimator_.estimator_,
            theory={name: value for name, value in vars(self.theory_).items() if name != "table"},
            found={name: finding.as_dict() for name, finding in self._findings().items()},
            holdout=self.holdout_,
            inputs={**self._source, "groups": groups, **settings},
            gap=self.gap_,
            baselines=self.baselines_,
            unbeaten=self.unbeaten_,
            notes=self.notes_,
            data=self._account,
        )

    def named_symmetry(self, name: str) -> Symmetry:
        """Return a candidate with the data's names for its nodes and channels."""
        return with_layouts(self.symmetries_[name], *self._layouts_by_name[name])

    def theta_in_order_of(self, name: str) -> Floats | None:
        """Return the best model's map, node by node in the order of a candidate; None for a kernel fit."""
        theta = getattr(self.best_estimator_, "theta_", None)
        inputs, outputs = self._layouts_by_name[name]
        return None if theta is None else theta[np.ix_(inputs.order, outputs.order)]

    def _finding(self, name: str, theta: Floats | None = None) -> Finding:
        channels, folds = (self.in_channels, self.out_channels), self.found_in_folds_.get(name, ())
        return describe(self.named_symmetry(name), folds=folds, channels=channels, theta=theta)

    def _findings(self) -> dict[str, Finding]:
        """Describe the permutations and mirrors that the searches found on all the rows, the best first."""
        found = [name for name in dict.fromkeys(self.table_["group"]) if name in self.found_in_folds_]
        permuting = [name for name in found if as_projection(self.named_symmetry(name)).permutes]
        return {name: self._finding(name, self.theta_in_order_of(name)) for name in permuting}

    def _recipes(self) -> list[Recipe]:
        listed = self.estimator if isinstance(self.estimator, list | tuple) else [self.estimator]
        recipes = [Recipe.of(estimator, self.ridge, self.rng, self.kernel) for estimator in listed]
        if not recipes or len(set(map(str, recipes))) < len(recipes):
            raise ValueError(
                f"estimator is {self.estimator!r}; list one or more, each with a str of its own."
            )
        return recipes

    def _given(self, data: Dataset, recipes: Sequence[Recipe]) -> dict[str, Candidate]:
        """Return the user's candidates, and the unconstrained one if a search or a fit must be judged against it."""
        is_searching = bool(self.discover or self.searches)
        self.symmetries_ = {} if is_searching and not self.symmetries else named_symmetries(self.symmetries)
        given = candidates_of(self.symmetries_, data, self.fit_intercept, recipes)
        needs_free_fit = is_searching or not all(recipe.is_equivariant for recipe in recipes)
        if needs_free_fit and not any(candidate.constraint.is_unconstrained for candidate in given.values()):
            if NO_SYMMETRY in given:
                raise ValueError(f"the name {NO_SYMMETRY!r} is for no symmetry; give your symmetry another.")
            self.symmetries_[NO_SYMMETRY] = None
            given[NO_SYMMETRY] = Candidate.of(None, data, self.fit_intercept)
        return given

    def _splits(self, data: Dataset) -> list[Split]:
        count = len(np.unique(data.units[data.weights > 0]))
        sample = "sample" if data.is_original.all() else "distinct sample"
        kind = sample if data.groups is None else "group"
        if count < 2:
            raise ValueError(f"there is only 1 {kind}; cross-validation needs two.")
        if isinstance(self.cv, int) and self.cv > count:
            raise ValueError(f"there are only {count} {kind}s for {self.cv} folds; ask for fewer folds.")
        if self.holdout and isinstance(self.cv, Iterable | PredefinedSplit):
            raise ValueError(
                "cv lists splits of all the rows, so none can be held out; drop holdout, or pass folds."
            )
        folds = splits(data, _FOLDS if self.cv is None else self.cv)
        if not (folds := [split for split in folds if not np.isnan(data.held_out_targets(*split)).all()]):
            raise ValueError(
                "no output is measured both in a fold and outside it; pass folds as cv that share outputs."
            )
        return folds

    def _baselines(self, validation: Validation) -> dict[str, Floats]:
        rules = {} if self.baselines is None else self.baselines
        if not isinstance(rules, Mapping) or MEAN in rules or not all(map(callable, rules.values())):
            raise TypeError(f"baselines must map names other than {MEAN!r} to functions from X to y.")
        if window := validation.data.window:
            rules = {LAST_VALUE: window.last_values, **rules}
        errors = {name: validation.of_baseline(name, rule) for name, rule in rules.items()}
        return {MEAN: validation.of_the_mean, **errors}

    def _ranking(
        self, validation: Validation, given: Mapping[str, Candidate], recipes: Sequence[Recipe]
    ) -> Ranking:
        """Score every candidate on every split, and run the searches again on each split's training rows."""
        data, folds = validation.data, validation.splits
        searches: list[Callable[[Dataset], Found]] = [partial(run_search, search) for search in self.searches]
        if self.discover:
            graph = None if self.graph is None else as_graph(self.graph)
            searches.append(Discovery(graph, self.rng, self.fit_intercept))
        if not all(recipe.is_linear for recipe in recipes):
            searches = [partial(self._suited, search, recipes) for search in searches]
        with progress_line("fits", self.progress) as report:
            found = self._new(proposals(searches, data), given, data)
            self.found_in_folds_: dict[str, list[Symmetry | None]] = {name: [] for name in found}
            in_folds = {name: list[Candidate]() for name in found}

            def scored(fold: int) -> Iterator[Floats]:
                proposed = proposals(searches, data.take(folds[fold].kept)) if found else {}
                for name in found:
                    self.found_in_folds_[name].append(proposed.get(name))
                    in_folds[name].append(Candidate.of(proposed.get(name), data, self.fit_intercept))
                candidates = [*given.values(), *(in_folds[name][-1] for name in found)]
                return validation.errors(fold, candidates, recipes)

            errors, workers = [], 1 if found else fits_at_once(len(data.X), data, recipes)
            with closing(in_threads(scored, len(folds), workers)) as each_error:
                for error in each_error:
                    errors.append(error)
                    report(len(errors), len(folds) * (len(given) + len(found)) * len(recipes))
        own, scaled = np.reshape(errors, (len(folds), -1, 2)).T
        return Ranking(validation, {**given, **found}, in_folds, recipes, own, scaled)

    def _suited(self, search: Callable[[Dataset], Found], recipes: Sequence[Recipe], data: Dataset) -> Found:
        """Run a search, and keep the symmetries that the kernels can take."""
        found = {}
        for name, symmetry in search(data).items():
            with suppress(TooLargeError):
                candidates_of({name: symmetry}, data, self.fit_intercept, recipes)
                found[name] = symmetry
        return found

    def _new(self, proposed: Found, given: Mapping[str, Candidate], data: Dataset) -> dict[str, Candidate]:
        """Return those of the proposed symmetries that are no candidates yet."""
        found: dict[str, Candidate] = {}
        for name, candidate in candidates_of(proposed, data, self.fit_intercept).items():
            if any(map(candidate.asks_the_same_as, [*given.values(), *found.values()])):
                continue
            if name in given:
                raise ValueError(f"a search uses the name {name!r} too; give your symmetry another.")
            found[name], self.symmetries_[name] = candidate, proposed[name]
        return found

    def _theory(
        self, data: Dataset, given: Mapping[str, Candidate], recipes: Sequence[Recipe]
    ) -> pd.DataFrame:
        """Return the theory's columns, by estimator and group."""
        views = diagnoses(data, given, recipes, per_output=True)
        self.theory_ = max(views, key=lambda view: bool(view.table.bias.notna().any()))
        if self.found_in_folds_:
            self.theory_ = noting(self.theory_, "the theory leaves out what was found in these same data")
        return pd.concat({view.estimator: view.table for view in views})

    def _regressor(self, recipe: Recipe) -> EquivariantRegressor:
        shared = {name: getattr(self, name) for name in ("kernel", *_OF_THE_FIT)}
        regressor = EquivariantRegressor(
            self.symmetries_[self.best_], estimator=recipe.estimator, gap=self.gap_, **shared
        )
        regressor._is_flat = self._is_flat  # noqa: SLF001
        if hasattr(self, "feature_names_in_"):
            regressor.feature_names_in_ = self.feature_names_in_
        return regressor


def _as_setting(value: Any) -> Any:
    """Return a parameter as a saved result records it. An object, such as a splitter, is only described."""
    if isinstance(value, list | tuple) and all(isinstance(item, str | Estimator) for item in value):
        return list(map(str, value))
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, int | float | str | None) else textwrap.shorten(str(value), 200)
