"""Reading a series, and selecting with missing targets."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import symtheory as st
from benchmarks.fits import series
from benchmarks.timing import Row, side_by_side, within


def reading(title: str, table: pd.DataFrame, date_format: str | None = None) -> Row:
    with TemporaryDirectory() as folder:
        path = Path(folder, "series.csv")
        table.to_csv(path, date_format=date_format)
        ours, theirs = side_by_side(lambda: st.read_series(path), lambda: pd.read_csv(path), repeats=7)
    return within(f"`read_series`, 20,000 x 200, {title}", ours, "`pandas.read_csv`", theirs, 2)


def selecting(samples: int, nodes: int, settings: str, **options: object) -> Row:
    X, Y = series(nodes, samples)
    holed = np.where(np.random.default_rng(1).random(Y.shape) < 1 / 5, np.nan, Y)
    selector = st.SymmetrySelector([st.symmetric(nodes), None], **options)
    ours, theirs = side_by_side(lambda: selector.fit(X, holed), lambda: selector.fit(X, Y), repeats=3)
    title = f"select with a fifth of the targets missing, {samples:,} x {nodes}, {settings}"
    return within(title, ours, "with all targets", theirs, 5)


def rows() -> Iterator[Row]:
    times = pd.date_range("2020", periods=20_000, freq="h", name="time")
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20_000, 200)), times).add_prefix("node ")
    yield reading("all digits", table)
    yield reading("three decimals", table.round(3))
    yield reading("three decimals, dates as 12/31/2020 23:00", table.round(3), "%m/%d/%Y %H:%M")
    for samples, nodes in (200, 12), (200, 400), (3000, 80):
        yield selecting(samples, nodes, "tied and relaxed", estimator=["tied", "relaxed"])
    yield selecting(3000, 80, "tied")
    yield selecting(3000, 80, "tied with no ridge", ridge=0)
