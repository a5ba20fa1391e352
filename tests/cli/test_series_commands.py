"""A dated series with gaps through select, predict and curves, and the same through Python."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import symtheory as st
from tests import DATA
from tests.commands import run

QUICK = ["--horizon", 1, "--folds", 3, "--out", "out"]


@pytest.fixture
def series():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 4))
    for time in range(1, len(values)):
        values[time] += 0.8 * values[time - 1]
    values[1:][rng.random((199, 4)) < 0.1] = np.nan
    return pd.DataFrame(20 + values, pd.date_range("2024-01-01", periods=200, name="date"), list("abcd"))


def forecasts(path, *options):
    run("predict", "out/model.npz", path, *options, "--out", "new")
    return pd.read_csv("new/predictions.csv")


def test_the_command_and_python_agree_with_a_plain_computation(series):
    series.iloc[50:53] = np.nan
    series.dropna(how="all").fillna(-999)[::-1].to_csv("s.csv", date_format="%m/%d/%y")
    found = run("select", "s.csv", *QUICK, "--lags", 2, "--missing", -999, "--holdout", 0.25, "--json")
    X, Y = st.windows(st.read_series("s.csv", missing=-999), 1, lags=2)
    filled = series.ffill().to_numpy()
    assert_allclose(X, np.stack([filled[1:-1], filled[:-2]], axis=2).reshape(-1, 8))
    assert_allclose(Y, series[2:])

    groups = {"trivial": None, "S4": st.symmetric(4)}
    selector = st.SymmetrySelector(groups, estimator=["tied", "relaxed"], in_channels=2, cv=3, gap=2).fit(
        X[:-50], Y[:-50]
    )
    assert_allclose([row["risk"] for row in found["rows"]], selector.table_.risk)
    assert found["holdout"] == {
        "rows": 50,
        "risk": pytest.approx(np.nanmean((selector.predict(X[-50:]) - Y[-50:]) ** 2)),
        "last_value": pytest.approx(np.nanmean((filled[-51:-1] - Y[-50:]) ** 2)),
    }
    assert found["data"] == st.load("out/select.json").data
    assert found["data"]["missing"]["columns"] == series.isna().sum().to_dict()
    assert found["data"]["time"] == {
        "columns": ["date"], "date_format": "%m/%d/%y", "first": "2024-01-01", "last": "2024-07-18", "step": "1 day",
        "absent": 3, "was_sorted": True,
    }  # fmt: skip

    predicted = forecasts("s.csv")  # with the code of the fit
    assert_allclose(predicted[:-1], selector.predict(X))
    assert_allclose(st.load_model("out/model.npz").predict(series[::-1]), predicted)
    assert run("predict", "out/model.npz", "s.csv", "--json")["last"] == "2024-07-19"


def test_predict_reads_new_rows_as_the_model_did(series):
    series.melt(var_name="site", ignore_index=False).assign(rate=1.5).to_csv(
        "long.csv", date_format="%d/%m/%Y"
    )
    run("select", "long.csv", *QUICK, "--node-column", "site", "--value-column", "value")
    expected = forecasts("long.csv")
    series.assign(humidity=np.random.default_rng(0).normal(size=200), share="5%").to_csv("wide.csv")
    assert_allclose(forecasts("wide.csv"), expected)
    series.ffill()[1:9][::-1].to_csv(
        "few.csv", date_format="%d/%m/%Y"
    )  # alone, these dates have two readings
    assert_allclose(forecasts("few.csv"), expected[1:9])
    series.ffill()[::4].to_csv("sparse.csv")
    assert "4 days apart, and the model's were 1 day" in run(
        "predict", "out/model.npz", "sparse.csv", status=2
    )
    assert_allclose(forecasts("sparse.csv", "--drop", "date"), expected[::4])
    series.assign(c=np.nan).to_csv("dead.csv")
    assert "'c' has no value in the first 200 of the 200 rows" in run(
        "predict", "out/model.npz", "dead.csv", status=2
    )


def test_each_column_of_values_is_a_channel(series):
    rows = series.melt(var_name="site", value_name="temperature", ignore_index=False)
    rows.assign(rain=np.random.default_rng(0).normal(size=len(rows))).to_csv("long.csv")
    found = run(
        "select", "long.csv", *QUICK, "--node-column", "site", "--value-column", "temperature,rain", "--json"
    )
    assert (found["best"], found["rows"][0]["dimension"]) == ("S4", 8)
    assert list(forecasts("long.csv"))[:2] == ["a_temperature", "a_rain"]


@pytest.mark.parametrize("first_row", [3, 80, 115, 170])
@pytest.mark.parametrize("level", [0, 1000])
def test_a_node_may_begin_late(series, first_row, level):
    series["c"] += level
    series.iloc[:first_row, 2] = np.nan
    series.to_csv("s.csv")
    found = run("select", "s.csv", *QUICK, "--holdout", 0.25, "--json")
    assert "'c'" in " ".join(found["data"]["notes"][1:])
    if not level:  # the noise is 1
        assert found["rows"][0]["risk"] < 1.5
    assert min(row["risk"] for row in found["rows"]) < 2 * found["baselines"]["last_value"] < 4
    assert found["holdout"]["risk"] < 1.5 * found["holdout"]["last_value"]
    assert_allclose(forecasts("s.csv").iloc[-1], series.ffill().iloc[-1], atol=3)


def test_windows_look_only_back(series):
    series.iloc[:90, 2] = np.nan
    X = st.windows(series, 2, 3)[0]
    for row in 50, 91, 120:
        changed = series.copy()
        changed[row:] += 100
        assert_array_equal(st.windows(changed, 2, 3)[0][: row - 2], X[: row - 2])


def test_windows_take_any_table(series):
    series.iloc[50:53] = np.nan
    X, Y = st.windows(series, 2, 2)
    holed = series.dropna(how="all")[::-1]
    columns = holed.reset_index()
    for table in (
        series.to_numpy(),
        np.ma.masked_invalid(series.to_numpy()),
        holed,
        holed.to_period("D"),
        holed.set_axis(holed.index.strftime("%m/%d/%Y")),
        columns,
        pytest.importorskip("polars").DataFrame({name: columns[name].to_numpy() for name in columns}),
    ):
        for found, expected in zip(st.windows(table, 2, 2), (X, Y), strict=True):
            assert_array_equal(found, expected)


def test_windows_keep_a_nodes_channels_together(series):
    series = series.ffill().set_axis(["a_u", "b_u", "c_u", "a_v"], axis=1).assign(b_v=series.a, c_v=series.b)
    X, Y = st.windows(series, 1, 2, channels=2)
    assert list(X)[:4] == ["a_u_lag0", "a_v_lag0", "a_u_lag1", "a_v_lag1"]
    assert_array_equal(X["b_u_lag1"], series.b_u[:-2])
    assert st.EquivariantRegressor(st.symmetric(3), in_channels=4, out_channels=2).fit(X, Y).dimension_ == 16


def test_curves_and_two_tables_tell_what_was_missing(series):
    series.to_csv("s.csv")
    run("curves", "s.csv", "--horizon", 1, "-n", "60,140", "--out", "out")
    curves = st.load("out/curves.json")
    assert (curves.data["time"]["step"], curves.data["missing"]["count"]) == (
        "1 day",
        series.isna().sum().sum(),
    )
    assert curves.table.risk.between(0.8, 1 / (1 - 0.8**2)).all()  # from the noise to the series' variance
    for name, table in zip("xy", st.windows(series, 1), strict=True):
        table.to_csv(f"{name}.csv", index=False)
    assert f"Missing values: {series.isna().sum().sum()} of 796" in run(
        "select", "x.csv", "y.csv", "--out", "two"
    )
    assert st.load("two/select.json").data["time"] is None
    assert "no time axis" in run("select", "y.csv", *QUICK)
    assert Path("out/select.json").exists()


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray])
def test_windows_ask_what_a_code_means(series, form):
    series.iloc[[40, 130, 170], 1] = np.nan
    coded = series.assign(b=series.b.fillna(-9999))
    with pytest.raises(ValueError, match=r"""of '(b|column 2)'.*give missing=-9999;.*missing="none"\."""):
        st.windows(form(coded), 1)
    for missing in -9999, [-1, -9999], "-9999,none":
        assert_array_equal(st.windows(form(coded), 1, missing=missing), st.windows(series, 1))
    assert_array_equal(st.windows(form(coded), 1, missing="none")[1], coded[1:])
    assert coded.b.min() == -9999


def test_only_an_answer_of_none_travels_with_a_series_that_was_read(series):
    series.fillna(-9999).to_csv("s.csv")
    assert st.windows(st.read_series("s.csv", missing="none")[:100], 1)[1].min(axis=None) == -9999
    series.fillna(0).to_csv("s.csv")
    assert st.windows(st.read_series("s.csv", missing=0).ffill().diff(), 1)[1][1:].notna().all(axis=None)


def test_a_saved_model_knows_the_codes_of_its_fit_in_a_frame_too(series):
    series.fillna(-999).to_csv("s.csv")
    run("select", "s.csv", *QUICK, "--missing", -999)
    model = st.load_model("out/model.npz")
    assert_allclose(model.predict(series.fillna(-999)), model.predict(series))


@pytest.mark.parametrize("is_long", [False, True])
def test_two_columns_may_name_a_node(is_long):
    table = pd.read_csv(DATA / "cases/two_name_columns.csv")
    rows = table.melt(["province", "country"], var_name="date") if is_long else table
    rows.to_csv("s.csv", index=False)
    names = ["Avalon", "North_Borealia", "South_Borealia", "North_Cascadia", "Cascadia"]
    assert "--node-column" in run("select", "s.csv", *QUICK, status=2)
    assert "no column 'province,land'" in run(
        "select", "s.csv", *QUICK, "--node-column", "province,land", status=2
    )
    for option in "province,country", "Province, Country", ["province", "country"], "1,2":
        read = st.read_series("s.csv", node_column=option)
        assert sorted(read) == sorted(names)
        assert_array_equal(read[names].T, table.iloc[:, 2:])
    found = run("select", "s.csv", *QUICK, "--node-column", "province,country", "--holdout", 0.25, "--json")
    assert found["holdout"]["last_value"] == pytest.approx(44.68)
    expected = st.load_model("out/model.npz").predict(read)
    read.to_csv("plain.csv")
    assert_allclose([forecasts("s.csv"), forecasts("plain.csv")], [expected, expected])


def test_two_columns_of_names_go_with_two_of_values():
    rows = pd.read_csv(DATA / "cases/two_name_columns.csv").melt(["province", "country"], var_name="date")
    rows.assign(rain=np.random.default_rng(0).normal(size=len(rows))).to_csv("s.csv", index=False)
    run("select", "s.csv", *QUICK, "--node-column", "province,country", "--value-column", "value,rain")
    assert st.load_model("out/model.npz").nodes[:3] == ("Avalon", "Cascadia", "North_Borealia")


def test_one_column_of_names_may_have_a_comma_in_its_title(series):
    """Release 0.3.0 saved it as this same string, which must not become two titles."""
    rows = series.melt(var_name="site, name", ignore_index=False)
    rows.assign(site="x", name="y").to_csv("s.csv")
    run("select", "s.csv", *QUICK, "--node-column", "site, name")
    model = st.load_model("out/model.npz")
    assert model.reading["node_column"] == "site, name"
    assert list(forecasts("s.csv")) == list("abcd")
    assert_allclose(forecasts("s.csv"), model.predict(series))


def test_predict_remembers_whether_there_is_a_header(series):
    rows = series.ffill()
    rows.to_csv("bare.csv", index=False, header=False)
    rows.set_axis([100.5, 200.5, 500.5, 900.5], axis=1).to_csv("s.csv", index=False)
    assert "--header if" in run("select", "s.csv", *QUICK, status=2)
    assert run("curves", "s.csv", "--horizon", 1, "-n", 60, "--header", "--json")["samples"] == 199
    run("select", "s.csv", *QUICK, "--header")
    assert list(forecasts("s.csv")) == ["100.5", "200.5", "500.5", "900.5"]
    assert "lacks the column '100.5'" in run("predict", "out/model.npz", "bare.csv", status=2)
    assert_allclose(forecasts("bare.csv", "--no-header"), forecasts("s.csv"))

    rows.iloc[0] = [20, 19, 22, 21]  # whole numbers, which the guess takes for names
    rows.to_csv("s.csv", index=False, header=False, float_format="%g")
    run("select", "s.csv", *QUICK, "--no-header")
    assert len(forecasts("s.csv")) == 200


def test_two_tables_that_begin_alike_offer_the_header_options(series):
    X, Y = (table.ffill() for table in st.windows(series, 1))
    for name, table in ("x.csv", X), ("y.csv", Y):
        table.set_axis([20.5, 19.5, 21.5, 20.25], axis=1).to_csv(name, index=False)
    assert "--no-header if" in run("select", "x.csv", "y.csv", status=2)
    assert "199 samples" in run("select", "x.csv", "y.csv", "--folds", 3, "--header")
    assert "200 samples" in run("select", "x.csv", "y.csv", "--folds", 3, "--no-header")
