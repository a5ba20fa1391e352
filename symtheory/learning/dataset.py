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
from symtheory.learning.data import group_numbers, row_weights
from symtheory.learning.scaler import shared_within_blocks
from symtheory.learning.tables import ColumnOrder
from symtheory.least_squares.constraint import Constraint
from symtheory.least_squares.ridge import Split
from symtheory.least_squares.training import Training

_FOLDS = 5
_LEAST_KEPT = 1 / 3  # of the rows outside a fold, this share must lie beyond the gap


@dataclass(frozen=True, eq=False)
class Rows:
    """X and Y in node order. `cv` gives the folds that choose penalties.

    `times` are the rows' positions in the whole data set. No split trains on a row whose time is within
    `gap` of a held-out row's.
    """

    X: Floats
    Y: Floats
    weights: Floats
    times: Ints
    groups: Ints | None = None
    channels: tuple[int, int] = (1, 1)
    cv: Any = None
    gap: int = 0
    is_gap_measured: bool = False
    _trainings: dict[tuple[bytes, bytes, bool], Training] = field(
        default_factory=dict, init=False, repr=False
    )

    @staticmethod
    def of(
        X: Floats, y: Floats, groups: Any, sample_weight: Any, channels: tuple[int, int], cv: Any = None
    ) -> Rows:
        weights, times = row_weights(sample_weight, len(X)), np.arange(len(X))
        return Rows(X, y.reshape(len(y), -1), weights, times, group_numbers(groups, len(X)), channels, cv)

    @property
    def shape(self) -> tuple[int, int]:
        """(d, k)."""
        return self.X.shape[1], self.Y.shape[1]

    def take(self, rows: Ints) -> Rows:
        groups = None if self.groups is None else self.groups[rows]
        X, Y, weights, times = self.X[rows], self.Y[rows], self.weights[rows], self.times[rows]
        return Rows(X, Y, weights, times, groups, self.channels, gap=self.gap)

    def in_order(self, order: ColumnOrder) -> Rows:
        if not order.reorders:
            return self
        return replace(self, X=self.X[:, order.inputs], Y=self.Y[:, order.outputs])

    def splits(self, cv: Any, *, may_narrow: bool = False) -> list[Split]:
        """The splits of a scikit-learn splitter or a list; or at most so many runs of contiguous rows or groups.

        Neighbouring rows of a time series are nearly equal, so shuffled folds would favour weak penalties.
        A gap that leaves too few rows is refused. With `may_narrow` it is narrowed instead: folds that only
        choose a penalty report no risk, and a penalty must be chosen however few the rows are.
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
        if not self.gap or (
            self.is_gap_measured and not isinstance(cv, Integral) and self._are_final(usable)
        ):
            return usable
        return [self._with_gap(split, may_narrow) for split in usable]

    def touch(self, splits: Iterable[Split]) -> bool:
        """Whether any split trains on the next neighbour of a held-out row."""
        return any(self._distances(split).min() <= 1 for split in splits)

    def _are_final(self, splits: list[Split]) -> bool:
        """Whether the user's splits have a gap of their own, or are so interleaved that they can get none."""
        return not self.touch(splits) or any(
            self.gap > _widest_gap(self._distances(split)) for split in splits
        )

    def _with_gap(self, split: Split, may_narrow: bool) -> Split:
        distances = self._distances(split)
        widest = _widest_gap(distances)
        if self.gap > widest and not may_narrow:
            raise ValueError(
                f"a gap of {self.gap:,} rows on each side of a fold leaves too few of the {len(self.X):,} samples "
                "to train on; give more rows, more folds, or a smaller gap."
            )
        return Split(split.kept[distances > min(self.gap, widest)], split.held)

    def _distances(self, split: Split) -> Ints:
        return distances_to(self.times[split.held], self.times[split.kept])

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
            splits = self.splits(_FOLDS if self.cv is None else self.cv, may_narrow=True)
            self._trainings[key] = Training(X, Y, self.weights, splits, has_intercept)
        return self._trainings[key]


def _widest_gap(distances: Ints) -> int:
    return int(np.quantile(distances, 1 - _LEAST_KEPT, method="lower")) - 1


def distances_to(held: Ints, times: Ints) -> Ints:
    """Return the distance from each of the `times` to the nearest time in `held`."""
    held = np.sort(held)
    after = np.searchsorted(held, times).clip(max=len(held) - 1)
    return np.asarray(np.minimum(np.abs(held[after] - times), np.abs(held[after - 1] - times)))
