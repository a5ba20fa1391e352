"""Times mean the same whichever library holds them, and in whichever zone."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import symtheory as st

pa, pl = pytest.importorskip("pyarrow"), pytest.importorskip("polars")


def walks(times):
    values = np.random.default_rng(0).normal(size=(len(times), 4)).cumsum(axis=0)
    return pd.DataFrame(values, times.rename("date"), list("abcd"))


def in_arrow(frame, kind):
    return frame.set_axis(
        pd.Index(pd.arrays.ArrowExtensionArray(pa.array(frame.index).cast(kind)), name="date")
    )


DAILY = walks(pd.date_range("2024-01-01", periods=120))
ARROW_TIMES = [pa.date32(), pa.date64(), pa.timestamp("s"), pa.timestamp("ns", "Asia/Tokyo"), pa.string()]


@pytest.mark.parametrize("kind", ARROW_TIMES, ids=str)
def test_windows_sort_arrow_dates_and_fill_their_holes(kind):
    holed = DAILY.drop(DAILY.index[50:53])[::-1]
    assert_allclose(st.windows(in_arrow(holed, kind), 1), st.windows(holed, 1))
    if kind != pa.string():
        assert_allclose(st.windows(in_arrow(holed, kind).reset_index(), 1), st.windows(holed, 1))
        with pytest.raises(ValueError, match="does not rise|has no time"):
            st.windows(in_arrow(holed, kind).set_index(np.zeros(len(holed)), append=True), 1)


@pytest.mark.parametrize("kind", [*ARROW_TIMES, pa.duration("s")], ids=str)
def test_a_fit_sorts_rows_by_their_arrow_times(kind):
    series = DAILY.set_axis(DAILY.index - DAILY.index[0]) if kind == pa.duration("s") else DAILY
    X, Y = (table.sample(frac=1, random_state=0) for table in st.windows(series, 10))
    found, expected = (
        st.EquivariantRegressor(st.symmetric(4)).fit(*tables)
        for tables in ((in_arrow(X, kind), in_arrow(Y, kind)), (X, Y))
    )
    assert found.gap_ == expected.gap_ > 0
    assert_allclose(found.coef_, expected.coef_)
