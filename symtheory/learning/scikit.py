"""What the regressor, the selector and the scaler share as scikit-learn estimators: the columns of their fit."""

import math
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted, validate_data

from symtheory._core.types import Floats
from symtheory.columns.frames import labels_of, values_of
from symtheory.columns.matching import match_pair, places_of
from symtheory.columns.names import folded, is_counting
from symtheory.learning.dataset import Dataset, finite_table, row_weights
from symtheory.learning.rows import require_paired


class TableEstimator(BaseEstimator):  # type: ignore[misc]
    """Remembers the labels of the table that it was fitted to, and matches later tables to them."""

    _labels: tuple[str, ...] | None

    def _remember(self, X: Any) -> None:
        labels = labels_of(X) or []
        validate_data(self, X if len(set(labels)) == len(labels) else values_of(X), skip_check_array=True)
        self._labels = tuple(labels) or None

    def _inputs(self, X: Any) -> tuple[Floats, list[int]]:
        """Return a later table's entries in the order of the fit, and the columns that they came from."""
        check_is_fitted(self)
        values = finite_table(X, "X")
        if (places := _places(self._labels, X, "X")) is not None:
            return values if places == sorted(places) else values[:, places], places
        validate_data(self, X if self._labels else values_of(X), reset=False, skip_check_array=True)
        return values, list(range(values.shape[1]))


class TableRegressor(MultiOutputMixin, RegressorMixin, TableEstimator):  # type: ignore[misc]
    _output_labels: tuple[str, ...] | None
    _is_flat = False

    def _dataset(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> Dataset:
        data = Dataset.of(
            X, y, self.in_channels, self.out_channels, groups=groups, sample_weight=sample_weight
        )
        self._remember(X)
        self._is_flat = np.asarray(values_of(y)).ndim == 1
        return data

    def _remember_columns(self, data: Dataset) -> None:
        self.n_features_in_ = data.shape[0]
        self._labels, self._output_labels = (layout.labels for layout in data.layouts)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R² on the measured targets. The columns of frames are matched by name to those that were fitted."""
        check_is_fitted(self)
        require_paired(X=X, y=y, sample_weight=sample_weight)
        places = self._output_places(y)
        Y = finite_table(y, "y", may_be_missing=True)
        Y = Y if places is None else Y[:, places]
        predictions = self.predict(X)
        if not np.isnan(Y).any() and not np.isnan(predictions).any():
            return float(r2_score(Y, predictions, sample_weight=sample_weight))
        Y, predictions = Y.reshape(len(Y), -1), predictions.reshape(len(predictions), -1)
        weights, scores = row_weights(sample_weight, len(Y)), []
        for true, predicted, rows in zip(Y.T, predictions.T, ~np.isnan(Y - predictions).T, strict=True):
            if rows.sum() > 1:
                scores.append(r2_score(true[rows], predicted[rows], sample_weight=weights[rows]))
        return float(np.mean(scores)) if scores else math.nan

    def _output_places(self, y: Any) -> list[int] | None:
        """Return where y has each fitted output. Other labels for the same nodes are matched as in `fit`."""
        labels = labels_of(y) or []
        if set(map(folded, labels)) & set(map(folded, self._output_labels or ())):
            return _places(self._output_labels, y, "y")
        fitted = self._output_labels or self._labels  # an array of outputs followed the inputs
        if not fitted or len(fitted) != len(labels) or is_counting(labels):
            return None
        channels = self.out_channels if len(labels) > self.out_channels else 1
        old, new = match_pair(fitted, labels, None, (channels, channels), ("the fitted table", "y"))
        return list(old.restore(np.array(new.order)))


def _places(fitted: tuple[str, ...] | None, table: Any, what: str) -> list[int] | None:
    """Return where a table has each of the fitted columns, or None if it goes by position."""
    labels = labels_of(table)
    if not labels or not fitted or (is_counting(labels) and set(labels) != set(fitted)):
        return None
    return places_of(fitted, labels, what)
