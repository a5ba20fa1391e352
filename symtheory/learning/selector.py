"""Choose among symmetries by cross-validation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MultiOutputMixin
from sklearn.utils.validation import check_is_fitted

from symtheory._core.checks import named_symmetries, one_of
from symtheory._core.progress import Progress, progress_line
from symtheory._core.types import Floats, Seed
from symtheory.columns.names import as_names
from symtheory.estimators import Estimator
from symtheory.graphs.graph import as_graph
from symtheory.groups import trivial
from symtheory.learning.data import ScoresByName, channel_counts, input_data, training_data
from symtheory.learning.dataset import Rows
from symtheory.learning.diagnosis import diagnoses
from symtheory.learning.discovery import Discovery
from symtheory.learning.ranking import Ranking
from symtheory.learning.regressor import EquivariantRegressor
from symtheory.learning.searches import Search, proposals
from symtheory.learning.selection import MEAN
from symtheory.learning.tables import Matched, Tables
from symtheory.learning.trainer import Recipe, with_gap
from symtheory.learning.validation import Baseline, Validation
from symtheory.least_squares.ridge import Split
from symtheory.reps import Symmetry
from symtheory.search.findings import Finding, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FOLDS = 10  # with fewer, the smaller training sets would favour the larger groups
_NO_SYMMETRY = "trivial"


class SymmetrySelector(MultiOutputMixin, ScoresByName, BaseEstimator):  # type: ignore[misc]
    """Rank named symmetries by their cross-validated mean squared error, and refit the best.

    Parameters
    ----------
    symmetries
        Names and symmetries, as for `EquivariantRegressor`, whose other parameters are here too.
    cv
        A number of folds, or any scikit-learn splitter or list of splits. The folds are runs of contiguous
        rows, since shuffled neighbours in a time series leak; or of whole `groups`, if `fit` is given those.
    gap
        The rows that are left out on each side of every fold, here and in the choice of penalties. For windows
        of a series it should be the horizon plus the lags, less 1. "auto" takes the distance over which the
        residuals stay correlated, which is 0 for independent rows. It is not added to splits of
        your own that have a gap already, or are shuffled; `notes_` warns of the latter.
    estimator
        One, or a list such as ["tied", "relaxed"]: each symmetry is ranked under each. With an estimator
        that is not exactly equivariant, no symmetry is a candidate too.
    baselines
        Forecasts that need no fit, to be scored on the same folds: names, and functions from X to y, both
        as arrays whose columns go in the order of X's nodes.
        Where X and y are one series, `{"last_value": lambda X: X}` repeats its last value.
    discover, graph, rng
        Whether to add the symmetries that `discover` finds, with this graph as a hint and this seed.
    searches
        Further functions `search(X, Y, *, groups, in_channels, out_channels)` that give names and symmetries.
        Every search is run anew on each fold's training rows, so a name's risk is that of the whole
        procedure. A fold that lacks the name imposes nothing. With a search, no symmetry is a candidate too.
    progress
        Whether long runs show a line on standard error; or a function of the steps done and wanted.

    Attributes
    ----------
    best_, best_estimator_
        The name with the least error, and its model fitted to all the data. A fit that has let go of its
        symmetry is passed over, and so is a symmetry that a search found if it is hardly better than the mean.
    table_
        A row for each `group` and `estimator`, the best first. All is per output. `risk` is the mean squared
        error, noise included, and `excess` its difference from the best one's. Their standard errors come
        from the spread over the folds, and a later row `is_tie` if its excess is within two of them.
        `stability` is the share of the folds in which a search found the same symmetry as on all the rows.
        The last columns are those of `diagnose`, for the row's own estimator.
    ties_
        The groups and estimators that tie with the best.
    baselines_, unbeaten_
        The risk of predicting the `"mean"` and of each of the `baselines`; and the names of those that the best
        does not beat by two standard errors.
    notes_
        Sentences on the baselines that were not beaten, the rows that were passed over, and the like.
    gap_
        The gap that was asked for or found.
    symmetries_, found_in_folds_
        Each name's symmetry; and for one that a search found, what it found in each fold.
    theory_
        The `Diagnosis` for the first estimator that the theory covers.
    """

    def __init__(
        self,
        symmetries: Mapping[str, Symmetry | None] | None = None,
        *,
        cv: Any = None,
        gap: int | str = "auto",
        estimator: Estimator | str | Sequence[Estimator | str] = "tied",
        ridge: float | str = "auto",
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
        self.gap = gap
        self.estimator = estimator
        self.ridge = ridge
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
        """Rows with one label in `groups` stay in one fold. `sample_weight` multiplies a row's squared error."""
        channels = channel_counts(self.in_channels, self.out_channels)
        rows = Rows.of(*training_data(self, X, y), groups, sample_weight, channels)
        tables, methods = Tables(X, y, rows.shape, channels, self.fit_intercept), self._methods()
        given = self._given(tables, methods)
        rows = with_gap(rows, self.gap, given)
        self.gap_ = rows.gap
        validation = Validation(rows, self._splits(rows))
        baselines = self._baselines(validation, tables)
        ranking = self._ranking(validation, tables, given, methods)

        table = ranking.table
        table["stability"] = [ranking.stability(name) for name in table.group]
        self.table_ = table.join(self._theory(tables, rows, given, methods), on=["estimator", "group"])
        self.ties_ = list(zip(table.group[table.is_tie], table.estimator[table.is_tie], strict=True))
        self.baselines_ = {
            name: float(np.average(errors, weights=validation.weights)) for name, errors in baselines.items()
        }
        self.unbeaten_ = ranking.unbeaten(baselines)
        self.notes_ = ranking.notes(self.unbeaten_)
        self.best_, method = ranking.entries[ranking.best]
        self.best_estimator_ = self._regressor(method).fit(X, y, groups=groups, sample_weight=sample_weight)
        fit = self.best_estimator_
        if count := sum(own is not fit.estimator_ for own in fit.output_estimators_):
            self.notes_.append(
                f"outputs with far smaller errors than the rest have penalties of their own: {count:,}"
            )
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        input_data(self, X)
        return self.best_estimator_.predict(X)

    def describe(self, name: str | None = None) -> Finding:
        """A candidate's clusters or swapped pairs by node name, and their stability; by default the best's."""
        check_is_fitted(self)
        name = one_of(name or self.best_, "name", self.symmetries_)
        symmetry = self.symmetries_[name] or trivial(self.n_features_in_ // self.in_channels)
        channels = self.in_channels, self.out_channels
        return describe(symmetry, folds=self.found_in_folds_.get(name, ()), channels=channels)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Each symmetry's error, with the standard error of its difference from the best."""
        from symtheory.plots import plot_selection

        check_is_fitted(self)
        return plot_selection(self.table_, self.baselines_, self.unbeaten_, ax=ax)

    def _methods(self) -> list[Recipe]:
        listed = self.estimator if isinstance(self.estimator, list | tuple) else [self.estimator]
        methods = [Recipe.of(estimator, self.ridge) for estimator in listed]
        if not methods or len(set(map(str, methods))) < len(methods):
            raise ValueError(
                f"estimator is {self.estimator!r}; list one or more, each with a str of its own."
            )
        return methods

    def _given(self, tables: Tables, methods: Sequence[Recipe]) -> dict[str, Matched]:
        """Return the user's candidates, and no symmetry too if a search or a fit may have to be judged against it."""
        is_searching = bool(self.discover or self.searches)
        self.symmetries_ = (
            {} if is_searching and not self.symmetries else dict(named_symmetries(self.symmetries))
        )
        given = tables.all_matched(self.symmetries_)
        needs_free_fit = is_searching or not all(method.is_equivariant for method in methods)
        if needs_free_fit and not any(candidate.constraint.is_void for candidate in given.values()):
            if _NO_SYMMETRY in given:
                raise ValueError(f"the name {_NO_SYMMETRY!r} is for no symmetry; give your symmetry another.")
            self.symmetries_[_NO_SYMMETRY], given[_NO_SYMMETRY] = None, tables.matched(None)
        return given

    def _baselines(self, validation: Validation, tables: Tables) -> dict[str, Floats]:
        rules = {} if self.baselines is None else self.baselines
        if not isinstance(rules, Mapping) or MEAN in rules or not all(map(callable, rules.values())):
            raise TypeError(f"baselines must map names other than {MEAN!r} to functions from X to y.")
        errors = {
            name: validation.of_baseline(name, rule, tables.order(None)) for name, rule in rules.items()
        }
        return {MEAN: validation.of_the_mean} | errors

    def _ranking(
        self, validation: Validation, tables: Tables, given: Mapping[str, Matched], methods: Sequence[Recipe]
    ) -> Ranking:
        """Score every candidate on every split, and run the searches again on each split's training rows."""
        rows, splits = validation.rows, validation.splits
        searches = [*self.searches, self._discovery(tables)] if self.discover else self.searches
        with progress_line("fits", self.progress) as report:
            found = self._new(proposals(searches, tables, rows), given, tables)
            self.found_in_folds_: dict[str, list[Symmetry | None]] = {name: [] for name in found}
            errors, in_folds = [], {name: list[Matched]() for name in found}
            for split in splits:
                proposed = proposals(searches, tables, rows.take(split.kept)) if found else {}
                for name in found:
                    self.found_in_folds_[name].append(proposed.get(name))
                    in_folds[name].append(tables.matched(proposed.get(name)))
                candidates = {**given, **{name: in_folds[name][-1] for name in found}}
                for error in validation.errors(split, candidates, methods):
                    errors.append(error)
                    report(len(errors), len(splits) * len(candidates) * len(methods))
        return Ranking(
            validation, {**given, **found}, in_folds, methods, np.reshape(errors, (len(splits), -1)).T
        )

    def _splits(self, rows: Rows) -> list[Split]:
        used = np.flatnonzero(rows.weights)
        count = len(used if rows.groups is None else np.unique(rows.groups[used]))
        kind = "sample" if rows.groups is None else "group"
        if count < 2:
            raise ValueError(f"there is only 1 {kind}; cross-validation needs two.")
        if isinstance(self.cv, int) and self.cv > count:
            raise ValueError(f"there are only {count} {kind}s for {self.cv} folds; ask for fewer folds.")
        return rows.splits(_FOLDS if self.cv is None else self.cv)

    def _discovery(self, tables: Tables) -> Search:
        graph, nodes = None if self.graph is None else as_graph(self.graph), tables.order(None).nodes
        if graph is not None and nodes is not None:
            graph = graph.on(nodes)
        names = None if nodes is None else as_names(nodes)
        return Discovery(graph, self.rng, self.fit_intercept, names, gap=self.gap_)

    def _new(
        self, proposed: Mapping[str, Symmetry | None], given: Mapping[str, Matched], tables: Tables
    ) -> dict[str, Matched]:
        """Those of the proposed symmetries that are no candidates yet."""
        found: dict[str, Matched] = {}
        for name, candidate in tables.all_matched(proposed).items():
            if any(map(candidate.asks_the_same_as, [*given.values(), *found.values()])):
                continue
            if name in given:
                raise ValueError(f"a search uses the name {name!r} too; give your symmetry another.")
            found[name], self.symmetries_[name] = candidate, proposed[name]
        return found

    def _theory(
        self, tables: Tables, rows: Rows, given: Mapping[str, Matched], methods: Sequence[Recipe]
    ) -> pd.DataFrame:
        """The theory's columns, by estimator and group."""
        views = diagnoses(tables, rows, given, methods, per_output=True)
        self.theory_ = max(views, key=lambda view: bool(view.table.bias.notna().any()))
        if self.found_in_folds_:
            self.theory_ = self.theory_.noting("the theory leaves out what was found in these same data")
        return pd.concat({view.estimator: view.table for view in views})

    def _regressor(self, method: Recipe) -> EquivariantRegressor:
        shared = {
            name: getattr(self, name) for name in ("ridge", "fit_intercept", "in_channels", "out_channels")
        }
        return EquivariantRegressor(
            self.symmetries_[self.best_], estimator=method.estimator, gap=self.gap_, **shared
        )
