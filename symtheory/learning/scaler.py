"""Standardising that keeps a symmetry."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted

from symtheory._core.checks import whole_number
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats
from symtheory.columns.matching import columns_of, match
from symtheory.learning.data import input_data, require_fitted_labels, require_width, row_weights
from symtheory.least_squares.constraint import invariant_part
from symtheory.reps import Representation, Symmetry, as_projection, no_symmetry


class InvariantScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A `StandardScaler` that commutes with a symmetry, which scaling each column by itself would break.

    It subtracts the invariant part of the mean, and gives the columns that the group mixes one scale.
    A DataFrame stays one, so that the next step of a pipeline can match its columns by name too.

    Parameters
    ----------
    symmetry
        A group, a representation, or a projection, whose inputs are meant. None scales each column alone.
    channels
        Values for each node, side by side. Each channel has its own means and scales.

    Attributes
    ----------
    mean_, scale_
        One for each column of X.

    Examples
    --------
    >>> from symtheory import group
    >>> scaler = InvariantScaler(group("S2 x 1")).fit([[0, 2, 10], [2, 0, 30]])
    >>> scaler.mean_.round(6), scaler.scale_.round(6)
    (array([ 1.,  1., 20.]), array([ 1.,  1., 10.]))
    """

    def __init__(self, symmetry: Symmetry | None = None, channels: int = 1) -> None:
        self.symmetry = symmetry
        self.channels = channels

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> InvariantScaler:
        values, channels = input_data(self, X, reset=True), whole_number(self.channels, "channels")
        width = values.shape[1]
        Q = no_symmetry(width, 1) if self.symmetry is None else as_projection(self.symmetry)
        if width != Q.shape[0]:
            require_width("X", width, Q.shape[0], "channels", channels)
        order = np.arange(width)
        if hasattr(X, "columns") and self.symmetry is not None:
            count = Q.shape[0] if Q.nodes is None else len(Q.nodes)
            order = np.array(match(columns_of(X), Q.nodes, width // count).order)
        values, weights = values[:, order], row_weights(sample_weight, len(values))
        mean = invariant_part(Q.phi, np.average(values, axis=0, weights=weights))
        scale = np.sqrt(
            shared_within_blocks(Q.phi, np.average((values - mean) ** 2, axis=0, weights=weights))
        )
        scale[scale <= ROUNDING * np.abs(mean)] = 1
        places = np.argsort(order)
        self.mean_, self.scale_ = mean[places], scale[places]
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        return _like(X, (input_data(self, X) - self.mean_) / self.scale_)

    def inverse_transform(self, X: Any) -> Any:
        check_is_fitted(self)
        require_fitted_labels(self, X)
        values = check_array(X, dtype=np.float64)
        require_width("X", values.shape[1], len(self.mean_), "channels", 1)
        return _like(X, values * self.scale_ + self.mean_)


def _like(given: Any, values: Floats) -> Any:
    return pd.DataFrame(values, given.index, given.columns) if isinstance(given, pd.DataFrame) else values


def shared_within_blocks(phi: Representation, variances: Floats) -> Floats:
    """Each column's variance, averaged over the columns of its channel that the group mixes with it."""
    labels = phi.coordinate_blocks
    by_node = variances.reshape(len(labels), -1)
    sums = np.zeros((labels.max() + 1, by_node.shape[1]))
    np.add.at(sums, labels, by_node)
    return np.ravel((sums / np.bincount(labels)[:, None])[labels])
