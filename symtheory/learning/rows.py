"""The rows of a data set: their folds, and the units in which automatic penalties apply."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from symtheory._core.checks import whole_number
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Ints
from symtheory.estimators.constraint import Constraint
from symtheory.estimators.ridge import Split
from symtheory.estimators.training import Training
from symtheory.learning.data import group_numbers, row_weights
from symtheory.learning.scaler import shared_within_blocks
from symtheory.learning.tables import ColumnOrder

_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Rows:
    """X and Y in node order. `cv` gives the folds that choose penalties."""

    X: Floats
    Y: Floats
    weights: Floats
    groups: Ints | None = None
    channels: tuple[int, int] = (1, 1)
    cv: Any = None
    _trainings: dict[tuple[bytes, bytes, bool], Training] = field(
        default_factory=dict, init=False, repr=False
    )

    @staticmethod
    def of(
        X: Floats, y: Floats, groups: Any, sample_weight: Any, channels: tuple[int, int], cv: Any = None
    ) -> Rows:
        weights = row_weights(sample_weight, len(X))
        return Rows(X, y.reshape(len(y), -1), weights, group_numbers(groups, len(X)), channels, cv)

    @property
    def shape(self) -> tuple[int, int]:
        """(d, k)."""
        return self.X.shape[1], self.Y.shape[1]

    def take(self, rows: Ints) -> Rows:
        groups = None if self.groups is None else self.groups[rows]
        return Rows(self.X[rows], self.Y[rows], self.weights[rows], groups, self.channels)

    def in_order(self, order: ColumnOrder) -> Rows:
        if not order.reorders:
            return self
        return replace(self, X=self.X[:, order.inputs], Y=self.Y[:, order.outputs])

    def splits(self, cv: Any) -> list[Split]:
        """The splits of a scikit-learn splitter or a list; or at most so many runs of contiguous rows or groups.

        Neighbouring rows of a time series are nearly equal, so shuffled folds would favour weak penalties.
        """
        pairs: Iterable[tuple[Ints, Ints]]
        if isinstance(cv, Integral):
            pairs = self._runs(whole_number(cv, "cv", minimum=2))
        else:
            pairs = check_cv(cv).split(self.X, self.Y, self.groups)
        rows = np.arange(len(self.X))
        splits = [Split(*(rows[part][self.weights[part] > 0] for part in pair)) for pair in pairs]
        usable = [split for split in splits if len(split.kept) and len(split.held)]
        if not usable and not isinstance(cv, Integral):
            raise ValueError(
                "cv gives no split with rows on both sides; a generator is used up after one fit, so pass a list."
            )
        return usable

    def _runs(self, count: int) -> Iterable[tuple[Ints, Ints]]:
        rows = np.flatnonzero(self.weights)
        labels: Ints = rows
        if self.groups is not None and np.ptp(self.groups[rows]) > 0:
            labels = self.groups[rows]
        for run in np.array_split(np.unique(labels), min(count, len(rows))):
            is_held = np.isin(labels, run)
            yield rows[~is_held], rows[is_held]

    def standard_units(self, constraint: Constraint) -> tuple[Floats, Floats]:
        """For each column of X and of Y, its channel's spread beside that of the largest channel."""
        inputs, outputs = self._channel_variances
        if constraint.in_channels != self.channels[0]:
            inputs = shared_within_blocks(constraint.Q.phi, inputs)
        if constraint.out_channels != self.channels[1]:
            outputs = shared_within_blocks(constraint.Q.psi, outputs)
        return np.sqrt(inputs / inputs.max()), np.sqrt(outputs / outputs.max())

    @cached_property
    def _channel_variances(self) -> tuple[Floats, Floats]:
        return self._variances(self.X, self.channels[0]), self._variances(self.Y, self.channels[1])

    def _variances(self, values: Floats, channels: int) -> Floats:
        if channels == 1:
            return np.ones(values.shape[1])
        shares = self.weights / self.weights.sum()
        means = shares @ values
        variances = (shares @ (values - means) ** 2).reshape(-1, channels).mean(axis=0)
        squares = (means**2).reshape(-1, channels).mean(axis=0)
        # A channel that is constant in time can still differ from node to node.
        variances = np.where(variances > ROUNDING**2 * squares, variances, squares)
        return np.tile(
            np.where(variances > 0, variances, variances.max() or 1.0), values.shape[1] // channels
        )

    def training(self, in_units: Floats, out_units: Floats, has_intercept: bool) -> Training:
        """The data in these units. All who ask for the same share its decompositions."""
        key = in_units.tobytes(), out_units.tobytes(), has_intercept
        if key not in self._trainings:
            X, Y = self.X / in_units, self.Y / out_units
            splits = self.splits(_FOLDS if self.cv is None else self.cv)
            self._trainings[key] = Training(X, Y, self.weights, splits, has_intercept)
        return self._trainings[key]
