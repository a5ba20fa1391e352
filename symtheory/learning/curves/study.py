"""`learning_curves`."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from symtheory._core.caching import cached_property
from symtheory._core.checks import sample_sizes
from symtheory._core.progress import Progress, progress_line
from symtheory._core.types import Floats, Ints, Seed
from symtheory.estimators import Estimator
from symtheory.estimators.recipe import Recipe
from symtheory.kernels import Kernel
from symtheory.learning.curves import forecast, pairs
from symtheory.learning.curves.measuring import FoldRisks, Predictor, measured, sizes_of
from symtheory.learning.curves.result import LearningCurves
from symtheory.learning.curves.summary import CurveSummary
from symtheory.learning.dataset import Dataset
from symtheory.learning.relation import decide
from symtheory.learning.trainer import Candidate, Trainer, candidates_of, fits_at_once, require_fits
from symtheory.learning.units import with_scales
from symtheory.reps import Symmetry
from symtheory.studies.arguments import Symmetries, named_symmetries


def learning_curves(
    X: Any,
    Y: Any,
    symmetries: Symmetries,
    n: int | Iterable[int] | None = None,
    estimator: Estimator | str | Any = "tied",
    groups: Any = None,
    rng: Seed = 0,
    *,
    rows: str = "auto",
    gap: int | str = "auto",
    ridge: float | str = "auto",
    kernel: Kernel | str | None = None,
    fit_intercept: bool | str = True,
    in_channels: int = 1,
    out_channels: int = 1,
    progress: bool | Progress = True,
) -> LearningCurves:
    """The risk of each symmetry with n training rows, split into a floor and a variance.

    Up to four fifths of the rows it is measured, on ten held-out folds. For independent rows without `groups`,
    it is forecast past that, up to eight times the rows. n counts distinct rows, so copies of a row are left out.
    `rng` decides the order of the groups. Without `n`, the sizes double from a few rows into the forecast.
    `rows` and `gap` say how the rows relate, as in `SymmetrySelector`.

    `estimator` and the options after `gap` are those of `EquivariantRegressor`. It may also be a function from
    a symmetry to any scikit-learn regressor, or a regressor with a `symmetry` parameter; those get no forecast,
    and neither does a kernel.

    >>> from symtheory import group
    >>> X, noise = np.random.default_rng(0).standard_normal((2, 400, 6))
    >>> Y = X * [1.2, 1.2, 1.2, 0.8, 0.8, 0.8] + noise
    >>> curves = learning_curves(X, Y, {"S6": group("S6"), "none": None}, n=[30, 1000])
    >>> curves.best[30][0], curves.best[1000][0], curves.table.is_forecast.tolist()
    ('S6', 'none', [False, False, True, True])
    """
    data = Dataset.of(X, Y, in_channels, out_channels, groups=groups)
    if isinstance(estimator, str | Estimator):
        return curves_of(
            data,
            symmetries,
            n,
            estimator,
            rng,
            rows=rows,
            gap=gap,
            ridge=ridge,
            kernel=kernel,
            fit_intercept=fit_intercept,
            progress=progress,
        )
    if (ridge, kernel, fit_intercept, data.channels) != ("auto", None, True, (1, 1)):
        raise ValueError(
            "ridge, kernel, fit_intercept and the channels are for our estimators; give them to your regressor."
        )
    named = named_symmetries(symmetries)
    regressors = {name: _regressor(estimator, symmetry) for name, symmetry in named.items()}
    # Such a regressor's residuals are too costly to find a gap from, so linear fits stand in for it.
    candidates = [Candidate.of(None, data)]
    for symmetry in named.values():
        with suppress(ValueError):  # a pipeline may give the symmetry other columns
            candidates.append(Candidate.of(symmetry, data))
    data = decide(data, candidates, rows, gap, reports_risk=True)[0].distinct()
    predictors = {name: partial(_foreign_errors, model, X, Y, data) for name, model in regressors.items()}
    return _measure(data, predictors, {}, type(next(iter(regressors.values()))).__name__, n, rng, progress)


def curves_of(
    data: Dataset,
    symmetries: Symmetries,
    n: int | Iterable[int] | None,
    estimator: Estimator | str,
    rng: Seed,
    *,
    rows: str,
    gap: int | str,
    holdout: float | None = None,
    ridge: float | str,
    kernel: Kernel | str | None = None,
    fit_intercept: bool | str,
    progress: bool | Progress = True,
) -> LearningCurves:
    """Return `learning_curves` for one of our estimators."""
    recipe = Recipe.of(estimator, ridge, rng, kernel)
    candidates = candidates_of(named_symmetries(symmetries), data, fit_intercept)
    data = decide(data, candidates.values(), rows, gap, holdout, reports_risk=True)[0].distinct()
    data = with_scales(data, next(iter(candidates.values())).binding)
    n = None if n is None else sample_sizes(n)
    require_fits(candidates, [recipe], min(len(data.X), max(n or [len(data.X)])))
    trainers = {name: Trainer(data, candidate, recipe) for name, candidate in candidates.items()}
    predictors = {name: partial(_own_errors, trainer) for name, trainer in trainers.items()}
    label = str(recipe) if kernel is None else f"{recipe} {getattr(kernel, 'name', kernel)}"
    return _measure(data, predictors, trainers, label, n, rng, progress)


def _measure(
    data: Dataset,
    predictors: Mapping[str, Predictor],
    trainers: Mapping[str, Trainer],
    label: str,
    n: int | Iterable[int] | None,
    rng: Seed,
    progress: bool | Progress,
) -> LearningCurves:
    """Measure a curve for each predictor. Those that have a linear trainer are forecast past the data too."""
    groups = None if data.groups is None else np.unique(data.groups, return_inverse=True)[1]
    folds = pairs.folds((~data.is_missing).mean(axis=1), groups, np.random.default_rng(rng), data.gap)
    largest = pairs.largest_measurable(folds)
    linear = {name: each for name, each in trainers.items() if each.recipe.is_linear}
    reason = _against_a_forecast(data) if linear else " for this regressor"
    farthest = largest if reason else forecast.FARTHEST * len(data.X)
    sizes = _default_sizes(largest, farthest) if n is None else sorted(sample_sizes(n))
    own, scaled = ({size: dict[str, FoldRisks]() for size in sizes} for _ in range(2))
    with progress_line("points", progress) as report:
        for name, predictor in predictors.items():
            curve = _Curve(predictor, linear.get(name), folds, data, reason, largest, farthest)
            for size in sizes:
                own[size][name], scaled[size][name] = curve.at(size)
                report(sum(map(len, own.values())), len(sizes) * len(predictors))
    leaning = (name for name, each in trainers.items() if not each.recipe.is_equivariant)
    free = next((name for name in leaning if trainers[name].candidate.constraint.is_unconstrained), None)
    is_one_series = data.is_series and groups is None
    shown, ranked = (CurveSummary(each, sizes_of(folds), is_one_series, free) for each in (own, scaled))
    return LearningCurves(
        tuple(shown.points()),
        ranked.best(),
        tuple(replace(each, risk=shown.risk(each.after, each.n)) for each in ranked.changes()),
        label,
        len(data.X),
        data.gap,
        {**data.account, "is_scaled": data.channels[1] > 1},
    )


def _against_a_forecast(data: Dataset) -> str:
    """Return why more rows would not be more of the same, or nothing."""
    if data.is_series or data.groups is not None:
        return " for a series or for groups"
    return " if outputs were measured in only a part of the rows" * forecast.is_unevenly_measured(data)


@dataclass(frozen=True)
class _Curve:
    """One symmetry's curve. It is forecast from its linear `trainer`, unless there is a `reason` against that."""

    errors: Predictor
    trainer: Trainer | None
    folds: list[pairs.Fold]
    data: Dataset
    reason: str
    largest: int
    farthest: int

    @cached_property
    def _anchor(self) -> list[FoldRisks]:
        return self._measured(self.largest)

    def _measured(self, n: int) -> list[FoldRisks]:
        workers = fits_at_once(n, self.data, [self.trainer.recipe]) if self.trainer else 1
        return measured(self.errors, self.folds, n, workers, self.data)

    @cached_property
    def _paths(self) -> list[forecast.PenaltyPath]:
        assert self.trainer is not None
        return forecast.PenaltyPath.of(self.trainer, self.folds)

    def at(self, n: int) -> list[FoldRisks]:
        if n <= self.largest:
            return self._anchor if n == self.largest else self._measured(n)
        if self.reason:
            note = f"no forecast{self.reason}; these rows measure up to n = {self.largest:,}"
        elif n > self.farthest:
            note = f"no forecast: from these rows one can be trusted up to n = {self.farthest:,}"
        else:
            starts = zip(self._paths, self._anchor, strict=True)
            return [path.forecast(n, anchor, self.largest) for path, anchor in starts]
        return [FoldRisks.missing(note)] * 2


def _default_sizes(largest: int, farthest: int) -> list[int]:
    doubling = (round(largest * 2.0**power) for power in range(-5, 4))
    return [size for size in doubling if pairs.FEWEST_ROWS // 2 <= size <= farthest or size == largest]


def _regressor(estimator: Any, symmetry: Symmetry | None) -> Any:
    if hasattr(estimator, "fit") and not isinstance(estimator, type):
        names = [name for name in estimator.get_params() if name.rpartition("__")[2] == "symmetry"]
        if names:
            return clone(estimator).set_params(**dict.fromkeys(names, symmetry))
    elif callable(estimator) and hasattr(regressor := estimator(symmetry), "fit"):
        return regressor
    raise TypeError(
        f"estimator is {estimator!r}; pass a name such as 'tied', an Estimator, a regressor with a parameter "
        "'symmetry', or a function from a symmetry to a regressor."
    )


def _own_errors(trainer: Trainer, kept: Ints, held: Ints) -> Floats:
    return trainer.on(kept).fit().predict(trainer.data.X[held]) - trainer.data.held_out_targets(kept, held)


def _foreign_errors(regressor: Any, X: Any, Y: Any, rows: Dataset, kept: Ints, held: Ints) -> Floats:
    """Fit a user's regressor and return its errors. It gets the data as they were given, names included."""
    options = {}
    if rows.groups is not None and has_fit_parameter(regressor, "groups"):
        options["groups"] = rows.groups[kept]
    given = [_safe_indexing(table, rows.places[kept]) for table in (X, Y)]
    fitted = clone(regressor, safe=False).fit(*given, **options)
    predictions = fitted.predict(_safe_indexing(X, rows.places[held]))
    return np.reshape(predictions, rows.Y[held].shape) - rows.held_out_targets(kept, held)
