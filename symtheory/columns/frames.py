"""Data frames of any library that Narwhals reads, such as pandas, polars and Arrow."""

from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.checks import is_instance
from symtheory._core.types import Floats


def _frame(table: Any) -> Any:
    """Return the Narwhals frame of a table, or None if it is no data frame."""
    if isinstance(table, np.ndarray | list | tuple | None) or sparse.issparse(table):
        return None  # these need no import
    import narwhals.stable.v2 as nw

    if not nw.dependencies.is_into_dataframe(table) and not hasattr(table, "collect"):
        return None
    frame = nw.from_native(table, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"a {type(table).__name__} holds no data yet; call its collect() first.")
    return frame if isinstance(frame, nw.DataFrame) else None


def _is_pandas(table: Any) -> bool:
    """Test for a pandas frame. It bypasses Narwhals, which has no index and refuses repeated labels."""
    return is_instance(table, "pandas", "DataFrame")


def as_pandas(table: Any) -> Any:
    """Return any frame, or a pandas series, as a pandas frame; None for an array."""
    import pandas as pd

    if isinstance(table, pd.DataFrame | pd.Series):
        return pd.DataFrame(table)
    if (frame := _frame(table)) is None:
        return None
    columns = {name: frame[name].to_numpy() for name in frame.columns}
    for name, dtype in frame.schema.items():
        if zone := getattr(dtype, "time_zone", None):  # NumPy has no zones, and holds the times in UTC
            columns[name] = pd.to_datetime(columns[name], utc=True).tz_convert(zone)
    return pd.DataFrame(columns)


def labels_of(table: Any) -> list[str] | None:
    """Return a frame's column labels, with the levels of a MultiIndex joined by "_"; None for an array."""
    frame = table if _is_pandas(table) else _frame(table)
    return None if frame is None else _as_text(frame.columns)


def row_labels_of(table: Any) -> list[str] | None:
    """Return the index of a pandas frame or series. Other tables have none."""
    if not _is_pandas(table) and not is_instance(table, "pandas", "Series"):
        return None
    return _as_text(table.index)


def _as_text(labels: Any) -> list[str]:
    return ["_".join(map(str, x)) if isinstance(x, tuple) else str(x) for x in labels]


def values_of(table: Any) -> Any:
    """Return something that NumPy can read: a frame's entries, NaN for what is masked, and anything else as it is."""
    if isinstance(table, list | tuple) and any(isinstance(row, np.ma.MaskedArray) for row in table):
        table = np.ma.array(table)
    if isinstance(table, np.ma.MaskedArray):
        return np.where(table.mask, np.nan, table.data)
    if _is_pandas(table):  # scikit-learn reads it through Narwhals
        return table.set_axis(range(table.shape[1]), axis=1) if table.columns.has_duplicates else table
    frame = _frame(table)
    return table if frame is None else frame.to_numpy()


def like(table: Any, values: Floats, columns: list[int]) -> Any:
    """Return the values as the kind of table that was given, under the labels of these columns of it."""
    if _is_pandas(table):
        return type(table)(values, table.index, table.columns[columns])
    if (frame := _frame(table)) is None:
        return values
    import narwhals.stable.v2 as nw

    labels = [frame.columns[column] for column in columns]
    return nw.from_numpy(values, labels, backend=nw.get_native_namespace(frame)).to_native()
