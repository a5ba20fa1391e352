"""How a series in time is cut into samples."""

from dataclasses import dataclass

from numpy.lib.stride_tricks import sliding_window_view

from symtheory._core.checks import require_entries, whole_number
from symtheory._core.types import Floats


@dataclass(frozen=True)
class Window:
    """The last `lags` rows of a series are to predict the row `horizon` steps after them.

    A row holds `channels` values for each node. The inputs go node by node as well, and within a node from
    the newest row to the oldest.

    >>> import numpy as np
    >>> Window(horizon=1, lags=2).inputs(np.array([[0, 10], [1, 11], [2, 12]])).tolist()
    [[1, 0, 11, 10], [2, 1, 12, 11]]
    """

    horizon: int
    lags: int = 1
    channels: int = 1

    def __post_init__(self) -> None:
        for name in ("horizon", "lags", "channels"):
            whole_number(getattr(self, name), name)

    @property
    def first_target(self) -> int:
        """The first row that can be predicted, counting from 0."""
        return self.lags - 1 + self.horizon

    @property
    def gap(self) -> int:
        """Two samples share a row of the series unless they are further apart than this."""
        return self.first_target

    def inputs(self, series: Floats) -> Floats:
        """Return a row of inputs for each row of the series that has all its lags."""
        if len(series) < self.lags:
            raise ValueError(f"one prediction takes {self.lags} rows, and the series has {len(series)}.")
        require_entries(series.size * self.lags, f"a series with {self.lags} lags", "use fewer lags")
        by_node = series.reshape(len(series), -1, self.channels)
        newest_first = sliding_window_view(by_node, self.lags, axis=0)[..., ::-1]
        return newest_first.swapaxes(2, 3).reshape(len(newest_first), -1)

    def past(self, series: Floats) -> Floats:
        """Return the rows from which a later row of the series is predicted."""
        if len(series) <= self.first_target:
            raise ValueError(
                f"a horizon of {self.horizon:,} with lags of {self.lags:,} reaches past the series' "
                f"{len(series):,} rows; shorten them, or give more rows."
            )
        return series[: -self.horizon]

    def last_values(self, inputs: Floats) -> Floats:
        """The newest row in each input: the forecast that nothing changes."""
        return inputs.reshape(len(inputs), -1, self.lags, self.channels)[:, :, 0].reshape(len(inputs), -1)
