"""The equivariant linear model, as a scikit-learn estimator."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin
from sklearn.utils.validation import check_is_fitted

from symtheory._core.types import Floats
from symtheory.estimators import Estimator
from symtheory.learning.data import ScoresByName, channel_counts, input_data, training_data
from symtheory.learning.dataset import Rows
from symtheory.learning.gaps import given_gap
from symtheory.learning.tables import Tables
from symtheory.learning.trainer import Recipe, Trainer, with_gap
from symtheory.reps import Symmetry


class EquivariantRegressor(MultiOutputMixin, ScoresByName, BaseEstimator):  # type: ignore[misc]
    """Y ≈ X @ theta_ + intercept_, with an equivariant theta_ and an invariant intercept_.

    DataFrames are matched by name: y to X, and both to the group's `nodes` if it has names. Arrays are
    matched by position.

    Parameters
    ----------
    symmetry
        A group, a representation or a projection; None imposes nothing. With a group or a representation,
        a target of one column is taken to be invariant.
    estimator
        "tied" is least squares among the equivariant maps, and "projected" fits freely and then projects.
        "relaxed" and "soft" only shrink toward the symmetry. The penalties of a name come from the data; an
        `Estimator` such as `Relaxed(10, ridge=1)` is used as given.
    ridge
        For a name: the penalty on ‖theta_‖², where 0 gives the minimum-norm fit of the theory. "auto" keeps
        the fit safe near n = d and on collinear data, and does not depend on the channels' units.
    fit_intercept
        True for an invariant intercept, "free" for one that may differ from node to node, or False.
    in_channels, out_channels
        Values for each node, side by side: the columns are `X.reshape(samples, nodes * channels)`. The
        symmetry may act on the nodes, or on all the columns.
    cv
        The folds that choose the penalties: their number, a scikit-learn splitter or a list of splits.
        By default five runs of contiguous rows, or of whole `groups` if `fit` is given those.
    gap
        The rows that are left out on each side of a fold, since neighbouring windows of a series share their
        future. "auto" takes the distance over which the residuals stay correlated, which is 0 for independent
        rows. It is not added to splits of your own that have a gap already, or are shuffled.

    Attributes
    ----------
    theta_, coef_, intercept_
        The (d, k) map, its transpose as in scikit-learn's linear models, and the intercept. They are in the
        units and the order of the columns of X and y.
    estimator_, ridge_
        The estimator with the penalties that were used, and its ridge (None if it has none).
    output_estimators_
        The same for each column of y. It differs from `estimator_` for outputs whose errors are so much smaller
        than the others' that they got penalties of their own.
    gap_
        The gap that was asked for or found. "auto" gives 0 if no penalty is left to choose.
    channel_scales_
        Those penalties applied to the input channels divided by these.
    dimension_
        The dimension of the equivariant maps.

    Examples
    --------
    >>> from symtheory import group
    >>> X = np.random.default_rng(0).normal(size=(3, 50))
    >>> EquivariantRegressor(group("S50")).fit(X, 2 * X + 1).theta_[:2, :2].round(3) + 0
    array([[2., 0.],
           [0., 2.]])
    """

    def __init__(
        self,
        symmetry: Symmetry | None = None,
        *,
        estimator: Estimator | str = "tied",
        ridge: float | str = "auto",
        fit_intercept: bool | str = True,
        in_channels: int = 1,
        out_channels: int = 1,
        cv: Any = None,
        gap: int | str = "auto",
    ) -> None:
        self.symmetry = symmetry
        self.estimator = estimator
        self.ridge = ridge
        self.fit_intercept = fit_intercept
        self.in_channels = in_channels
        self.out_channels = out_channels
        self.cv = cv
        self.gap = gap

    def fit(self, X: Any, y: Any, *, groups: Any = None, sample_weight: Any = None) -> EquivariantRegressor:
        """Rows with one label in `groups` stay in one fold. `sample_weight` multiplies a row's squared error."""
        inputs, targets = training_data(self, X, y)
        channels = channel_counts(self.in_channels, self.out_channels)
        rows = Rows.of(inputs, targets, groups, sample_weight, channels, self.cv)
        matched = Tables(X, y, rows.shape, channels, self.fit_intercept).matched(self.symmetry)
        constraint, order = matched.constraint, matched.order
        method = Recipe.of(self.estimator, self.ridge)
        rows = with_gap(rows, self.gap if method.uses_folds else given_gap(self.gap) or 0, {"": matched})
        trainer = Trainer(rows.in_order(order), constraint, method)
        fit, self.gap_ = trainer.fit(), rows.gap
        self.theta_, intercept = order.restored(fit.theta, fit.intercept)
        self.coef_ = self.theta_.T if targets.ndim == 2 else self.theta_[:, 0]
        self.intercept_ = intercept if targets.ndim == 2 else intercept[0]
        self.estimator_, self.ridge_ = fit.estimator, getattr(fit.estimator, "ridge", None)
        self.output_estimators_ = [fit.estimators[place] for place in np.argsort(order.outputs)]
        self.channel_scales_ = trainer.units[0][: channels[0]]
        self.dimension_ = constraint.dimension
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.asarray(input_data(self, X) @ self.coef_.T + self.intercept_)
