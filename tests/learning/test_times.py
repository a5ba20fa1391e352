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
        with pytest.raises(ValueError, match=r"does not rise|has no time"):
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


@pytest.mark.parametrize(
    "zone", ["Europe/Berlin", "Europe/London", "Asia/Tokyo", "Australia/Sydney", "America/New_York"]
)
@pytest.mark.parametrize("hour", [0, 10, 20])
def test_working_days_are_counted_in_local_time(zone, hour):
    local = walks(pd.bdate_range("2024-01-01", periods=200) + pd.Timedelta(hours=hour))
    zoned, expected = local.tz_localize(zone), st.windows(local, 1)
    columns = pa.Table.from_pandas(zoned.reset_index())
    for table in zoned, columns, pl.from_arrow(columns):
        assert_allclose(st.windows(table, 1), expected)
        assert list(st.windows(table, 1)[1].index) == list(zoned.index[1:])
    for form in None, "%d/%m/%Y %H:%M %z":
        zoned.to_csv("s.csv", date_format=form)
        for found in st.read_series("s.csv"), st.read_series("s.csv", date_format=form):
            assert list(found.index) == list(local.index)
            assert_allclose(found, local)


def test_hours_in_a_file_go_to_utc_so_that_summer_time_repeats_none():
    hourly = walks(pd.date_range("2021-10-29", periods=90, freq="h", tz="Europe/Paris"))
    hourly.to_csv("s.csv")
    assert list(st.read_series("s.csv").index) == list(hourly.tz_convert(None).index)


def test_a_column_of_dates_among_the_inputs_is_refused():
    X = pd.DataFrame({"day": pd.date_range("2030-01-01", periods=3), "a": [1.0, 2, 4]})
    with pytest.raises(ValueError, match="set_index"):
        st.EquivariantRegressor().fit(X, X.a)
