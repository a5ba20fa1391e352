"""`windows`: a series as inputs and targets."""

from typing import Any

import numpy as np
import pandas as pd

from symtheory._core.checks import as_items
from symtheory.columns.frames import as_pandas, labels_of
from symtheory.columns.matching import match
from symtheory.learning.dataset import Dataset, finite_table
from symtheory.learning.series.axis import in_time_order, speaking_python
from symtheory.learning.series.suspects import refuse_codes, without_codes
from symtheory.learning.series.window import Window


def windows(
    series: Any, horizon: int, lags: int = 1, *, channels: int = 1, missing: Any = None
) -> tuple[Any, Any]:
    """Cut a series into inputs X and targets Y, as `symtheory select --horizon` does.

    A row of X holds each node's last `lags` values, the newest first, so fit with `in_channels=lags * channels`.
    The same row of Y is the series `horizon` steps after them. A missing value stays NaN in Y, and in X it is
    the last value before it. A frame with dates is put in time order first, with empty rows in its holes. It
    gives pandas frames that are indexed by the targets' times, and an array gives arrays. As for
    `read_series`, `missing` is a code such as -9999, or several, or "none" if every number is a measurement.

    >>> series = pd.DataFrame({"a": [1, None, 3, 4], "b": [5, 6, 7, 8]})
    >>> X, Y = windows(series, horizon=1, lags=2)
    >>> X.join(Y)
       a_lag0  a_lag1  b_lag0  b_lag1    a    b
    2     1.0     1.0     6.0     5.0  3.0  7.0
    3     3.0     1.0     7.0     6.0  4.0  8.0
    """
    window, frame = Window(horizon, lags, channels), as_pandas(series)
    frame = None if frame is None else in_time_order(frame, "the series")
    values = finite_table(series if frame is None else frame, "the series", may_be_missing=True)
    codes = as_items(missing) + as_items(getattr(series, "attrs", {}).get("missing"))  # see read_series
    values = without_codes(values.reshape(len(values), -1), codes)
    layout = match(labels_of(frame) or values.shape[1], None, channels, "the series")
    with speaking_python():
        refuse_codes(values, codes, list(map(layout.title, range(layout.width))), "the series")
    data = Dataset.of_series(values, layout, window)
    X, Y = data.X.copy(), data.Y.copy()
    if frame is None:
        return X, Y
    endings = [f"_lag{lag}" for lag in range(lags)] if lags > 1 else [""]
    by_node = np.reshape(layout.columns or [], (-1, channels)).tolist()
    labels = [label + ending for own in by_node for ending in endings for label in own]
    times = frame.index[window.first_target :]
    return pd.DataFrame(X, times, labels), pd.DataFrame(Y, times, frame.columns)
