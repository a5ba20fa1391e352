"""How a series in time is cut into samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from symtheory._core.checks import require_entries, whole_number
from symtheory._core.types import Floats, Ints
from symtheory.learning.series.axis import STEP_KINDS, Step

_SOON = 1 / 5  # the share of the rows in one of the folds that choose a penalty


@dataclass(frozen=True)
class Window:
    """The last `lags` rows of a series are to predict the row `horizon` steps after them.

    A row holds `channels` values for each node. The inputs go node by node as well, and within a node from
    the newest row to the oldest.

    >>> Window(horizon=1, lags=2).inputs(np.array([[0, 10], [1, 11], [2, 12]])).tolist()
    [[1, 0, 11, 10], [2, 1, 12, 11]]
    """

    horizon: int
    lags: int = 1
    channels: int = 1
    step: Step | None = None
    """The time between two rows, if the series has a time axis."""

    def __post_init__(self) -> None:
        for name in ("horizon", "lags", "channels"):
            whole_number(getattr(self, name), name)
        if self.step and not (0 < self.step.size < np.inf and self.step.kind in STEP_KINDS):
            raise ValueError(f"the step {tuple(self.step)} is no length of time.")

    @property
    def first_target(self) -> int:
        """The first row that can be predicted, counting from 0."""
        return self.lags - 1 + self.horizon

    @property
    def gap(self) -> int:
        """Two samples share a row of the series unless they are further apart than this."""
        return self.first_target

    def inputs(self, series: Floats) -> Floats:
        """Return a row of inputs for each row of the series that has all its lags.

        A missing value is the last one before it. Until a column has begun, a constant stands in for it: the mean
        of its channel in the first row. A free fit gives a constant no weight, and a tied one finds it like the others.
        """
        if len(series) < self.lags:
            raise ValueError(f"one prediction takes {self.lags} rows, and the series has {len(series)}.")
        require_entries(series.size * self.lags, f"a series with {self.lags} lags", "use fewer lags")
        by_node = series.reshape(len(series), -1, self.channels)
        if np.isnan(series).any():
            first = pd.DataFrame(by_node[beginnings(series).min() % len(series)])
            first = first.fillna(first.mean()).fillna(0).to_numpy()
            filled = pd.DataFrame(np.vstack([first.ravel(), series[1:]])).ffill()
            by_node = filled.to_numpy().reshape(by_node.shape)
        newest_first = sliding_window_view(by_node, self.lags, axis=0)[..., ::-1]
        return newest_first.swapaxes(2, 3).reshape(len(newest_first), -1)

    def targets(self, series: Floats) -> Floats:
        """Return the rows that are predicted. A value counts as missing unless its own node has all its lags."""
        if len(series) <= self.first_target:
            raise ValueError(
                f"a horizon of {self.horizon:,} with lags of {self.lags:,} reaches past the series' "
                f"{len(series):,} rows; shorten them, or give more rows."
            )
        Y, first_rows = series[self.first_target :], beginnings(series)
        if not first_rows.any():
            return Y
        starts = np.maximum(first_rows, first_used(first_rows, len(series)))
        return np.where(np.arange(len(Y))[:, None] < starts, np.nan, Y)

    def last_values(self, inputs: NDArray[Any]) -> NDArray[Any]:
        """The newest row in each input: the forecast that nothing changes."""
        return inputs.reshape(len(inputs), -1, self.lags, self.channels)[:, :, 0].reshape(len(inputs), -1)


def beginnings(series: Floats) -> Ints:
    """Return the row of each column's first value, or the number of rows if it has none."""
    is_measured = ~np.isnan(series)
    return np.where(is_measured.any(axis=0), is_measured.argmax(axis=0), len(series))


def first_used(first_rows: Ints, count: int) -> int:
    """Return the row, of `count`, at which learning starts. It waits for the columns that begin soon.

    Otherwise one fold would hold all the rows with a stand-in, and judge by them a fit that has seen none.
    """
    start = int(first_rows.min())
    for row in np.unique(first_rows).tolist():
        if row - start <= _SOON * (count - start) and 2 * row <= count:
            start = row
    return start
