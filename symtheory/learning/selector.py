"""Choose among symmetries by cross-validation."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.model_selection import GroupKFold, KFold, check_cv
from sklearn.utils.validation import check_is_fitted

from symtheory._core.checks import named_symmetries
from symtheory._core.types import Floats, Ints
from symtheory.learning.data import new_data, node_projection, training_data
from symtheory.learning.diagnosis import diagnose
from symtheory.learning.regressor import EquivariantRegressor
from symtheory.reps import Projection, Symmetry

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FOLDS = 10  # with fewer, the smaller training sets would favour the larger groups


class SymmetrySelector(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Rank named symmetries by their cross-validated mean squared error, and refit the best.

    Parameters
    ----------
    symmetries
        Names and symmetries, as for `EquivariantRegressor`, whose other parameters are here too.
    cv
        A number of folds, or any scikit-learn splitter or list of splits. The folds are runs of contiguous
        rows, since shuffled neighbours in a time series leak; or whole `groups`, if `fit` is given those.

    Attributes
    ----------
    best_, best_estimator_
        The name with the least error, and its model fitted to all the data.
    table_
        A row for each symmetry, the best first. `risk` is the mean squared error per output, noise
        included, and `excess` its difference from the best one's. Their standard errors come from the
        spread over the folds. The last columns are those of `theory_.table`.
    theory_
        The `Diagnosis` of the data.
    """

    def __init__(
        self,
        symmetries: Mapping[str, Symmetry | None],
        *,
        cv: Any = None,
        estimator: str = "tied",
        ridge: float | str = "auto",
        fit_intercept: bool = True,
        in_channels: int = 1,
        out_channels: int = 1,
    ) -> None:
        self.symmetries = symmetries
        self.cv = cv
        self.estimator = estimator
        self.ridge = ridge
        self.fit_intercept = fit_intercept
        self.in_channels = in_channels
        self.out_channels = out_channels

    def fit(self, X: Any, y: Any, groups: Any = None) -> SymmetrySelector:
        inputs, targets = training_data(self, X, y)
        shape, channels = (
            (inputs.shape[1], targets.size // len(targets)),
            (self.in_channels, self.out_channels),
        )
        projections = {}
        for name, symmetry in named_symmetries(self.symmetries).items():
            try:
                projections[name] = node_projection(symmetry, shape, *channels)
            except ValueError as reason:
                raise ValueError(f"for the symmetry {name!r}: {reason}") from None
        splits = self._splits(inputs, targets, groups)

        def error(Q: Projection, kept: Ints, held: Ints) -> float:
            model = self._regressor(Q).fit(inputs[kept], targets[kept])
            return float(np.mean((model.predict(inputs[held]) - targets[held]) ** 2))

        errors = np.array([[error(Q, *split) for split in splits] for Q in projections.values()])
        weights = np.array([len(targets[held]) for _, held in splits])
        risk, stderr = _mean_and_stderr(errors, weights)
        dimensions = [Q.rank * self.in_channels * self.out_channels for Q in projections.values()]
        ranking = np.lexsort(np.array([dimensions, risk]))
        excess, excess_stderr = _mean_and_stderr(errors - errors[ranking[0]], weights)
        columns = {
            "dimension": dimensions,
            "risk": risk,
            "stderr": stderr,
            "excess": excess,
            "excess_stderr": excess_stderr,
        }

        with_channels = {
            n: Projection(Q.phi.channels(channels[0]), Q.psi.channels(channels[1]))
            if channels != (1, 1)
            else Q
            for n, Q in projections.items()
        }
        self.theory_ = diagnose(inputs, targets, with_channels, fit_intercept=self.fit_intercept)
        table = pd.DataFrame({"group": list(projections), **columns}).join(self.theory_.table, on="group")
        self.table_ = table.iloc[ranking].reset_index(drop=True)
        self.best_: str = self.table_.group[0]
        self.best_estimator_ = self._regressor(self.symmetries[self.best_]).fit(X, y)
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        new_data(self, X)
        return self.best_estimator_.predict(X)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Each symmetry's error, with the standard error of its difference from the best."""
        from symtheory.plots import plot_selection

        check_is_fitted(self)
        return plot_selection(self.table_, ax=ax)

    def _regressor(self, symmetry: Symmetry | None) -> EquivariantRegressor:
        shared = {
            name: getattr(self, name) for name in EquivariantRegressor().get_params() if name != "symmetry"
        }
        return EquivariantRegressor(symmetry, **shared)

    def _splits(self, X: Floats, y: Floats, groups: Any) -> list[tuple[Ints, Ints]]:
        cv = self.cv
        if cv is None:
            available = len(X) if groups is None else len(np.unique(groups))
            if available < 2:
                raise ValueError(
                    f"there is only 1 {'sample' if groups is None else 'group'}; cross-validation needs two."
                )
            cv = min(_FOLDS, available)
        if isinstance(cv, Integral):
            cv = KFold(cv) if groups is None else GroupKFold(cv)
        splits = list(check_cv(cv).split(X, y, groups))
        if not splits:
            raise ValueError("cv gives no splits; a generator is used up after one fit, so pass a list.")
        return splits


def _mean_and_stderr(errors: Floats, weights: Ints) -> tuple[Floats, Floats]:
    mean = np.average(errors, axis=1, weights=weights)
    if len(weights) == 1:
        return mean, np.full(len(mean), np.nan)
    return mean, np.sqrt(
        np.average((errors - mean[:, None]) ** 2, axis=1, weights=weights) / (len(weights) - 1)
    )
