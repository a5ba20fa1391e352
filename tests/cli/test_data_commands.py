"""The commands select, predict and curves."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import symtheory as st
from tests import DATA
from tests.commands import row, run

OLD = DATA / "format_1"
NODES = ["=a", "b", "c", "d", "e", "f"]
HALVES = st.group("S3 x S3")
QUICK = ["--estimator", "tied", "--folds", 3]


def write(path, values, columns=NODES):
    pd.DataFrame(values, columns=columns).to_csv(path, index=False)


def predictions(model, rows):
    run("predict", model, rows, "--out", "predicted")
    return pd.read_csv("predicted/predictions.csv")


@pytest.fixture
def series():
    """Its first three nodes are interchangeable, and so are its last three."""
    step = np.diag([0.7] * 3 + [-0.7] * 3) + np.kron([[0, 0.1], [-0.1, 0]], np.ones((3, 3)))
    values = np.random.default_rng(0).normal(size=(200, 6))
    for time in range(1, len(values)):
        values[time] += values[time - 1] @ step
    write("series.csv", values)
    Path("halves.csv").write_text("node,cluster\n=a,0\nb,0\nc,0\nd,1\ne,1\nf,1\n")
    return values


def test_select_reads_a_graph_and_ranks_tied_and_relaxed_fits():
    Path("path.csv").write_text("source,target\na,b\nb,c\nc,d\n")
    graph, rng = st.read_graph("path.csv"), np.random.default_rng(0)
    X = rng.standard_normal((200, 4))
    pd.DataFrame(X, columns=graph.nodes).iloc[:, ::-1].to_csv("x.csv", sep=";", decimal=",")
    write("y.csv", 3 * X @ graph.diffusion() + rng.standard_normal(X.shape), graph.nodes)
    text = run("select", "x.csv", "y.csv", "--graph", "path.csv", "--folds", 3, "--out", "out", draws=True)
    saved = st.load("out/select.json")
    assert saved.best == saved.theory["choice"] == "automorphisms"
    assert sorted(saved.table.estimator) == ["relaxed"] * 3 + ["tied"] * 3
    assert "Best: automorphisms" in text
    assert text.count(" tie\n") == saved.table.is_tie.sum() > 0
    assert_allclose(np.load("out/model.npz")["theta"], 3 * graph.diffusion().toarray(), atol=0.2)
    run("plot", "out/select.json", "--out", "again", draws=True)
    assert Path("again/select.png").read_bytes() == Path("out/select.png").read_bytes()


def test_a_series_is_fitted_held_out_and_forecast_as_least_squares_would(series):
    options = ["--horizon", 3, "--lags", 2, "--holdout", 0.25, "--ridge", 0, "--clusters", "halves.csv"]
    found = run("select", "series.csv", *options, *QUICK, "--out", "out", "--json")
    assert found["best"] == "halves"
    assert row(found, "halves")["dimension"] == 12
    X = np.stack([series[1:], series[:-1]], axis=2).reshape(-1, 12)  # row i is at the time i + 1
    fit = st.EquivariantRegressor(HALVES, ridge=0, in_channels=2).fit(
        X[:144], series[4:148]
    )  # up to X[146]'s time
    assert found["holdout"] == {
        "rows": 50,
        "risk": pytest.approx(np.mean((fit.predict(X[146:-3]) - series[150:]) ** 2)),
        "last_value": pytest.approx(np.mean((series[147:-3] - series[150:]) ** 2)),
    }
    shuffled = pd.read_csv("series.csv").iloc[:, [2, 0, 3, 5, 1, 4]].assign(note="dry")
    shuffled.to_csv("new.csv", index=False)
    table = predictions("out/model.npz", "new.csv")
    assert list(table) == ["'=a", *NODES[1:]]
    assert_allclose(table, fit.predict(X), atol=1e-9)
    assert_allclose(st.load_model("out/model.npz").predict(shuffled.drop(columns="note")), table)
    assert st.young(st.read_clusters("out/clusters_best.csv", NODES)) == HALVES


@pytest.mark.parametrize("search", [[], ["--discover", "--estimator", "tied"]])
def test_held_out_rows_reach_no_choice(series, search):
    options = ["--horizon", 2, "--holdout", 0.25, "--folds", 2, *search, "--json"]
    first = run("select", "series.csv", *options, "--out", "first")
    series[150:] = 100 - series[150:, ::-1]
    write("series.csv", series)
    second = run("select", "series.csv", *options, "--out", "second")
    assert first["rows"] == second["rows"]
    assert first["holdout"]["risk"] < second["holdout"]["risk"]
    for name in ("theta", "intercept"):
        assert_array_equal(np.load("first/model.npz")[name], np.load("second/model.npz")[name])


def test_a_series_with_channels_and_lags_keeps_each_nodes_columns_together():
    values = np.random.default_rng(0).normal(size=(80, 3, 2))
    for time in range(2, len(values)):
        values[time, :, 0] = 0.5 * values[time - 2, :, 1]
    write("series.csv", values.swapaxes(1, 2).reshape(-1, 6), [f"{n}_{c}" for c in "uv" for n in "abc"])
    options = ["--horizon", 1, "--lags", 2, "--in-channels", 2, "--ridge", 0, "--holdout", 0.2, "--json"]
    found = run("select", "series.csv", *options, *QUICK, "--out", "out")
    assert found["best"] == "S3"
    assert found["holdout"]["last_value"] == pytest.approx(np.mean(np.diff(values[63:], axis=0) ** 2))
    assert_allclose(
        predictions("out/model.npz", "series.csv")[["a_u", "b_u", "c_u"]][:-1], values[2:, :, 0], atol=1e-9
    )


@pytest.mark.parametrize("lags", [1, 2])
def test_tradeoff_takes_the_fitted_model_on_nodes_in_another_order(series, lags):
    options = ["--horizon", 1, "--lags", lags, "--clusters", "halves.csv"]
    assert run("select", "series.csv", *options, *QUICK, "--out", "out", "--json")["best"] == "halves"
    Path("nodes.txt").write_text("e\n=a\nd\nb\nf\nc\n")
    saved = [
        "--theta",
        "out/model.npz",
        "--clusters",
        "out/clusters_best.csv",
        "--symmetry",
        "out/symmetry_best.json",
    ]
    found = run("tradeoff", *saved, "--nodes", "nodes.txt", "-n", 50, "--json")
    for name in ("clusters_best", "symmetry_best"):
        assert (row(found, name)["dimension"], row(found, name)["bias"]) == (6 * lags, pytest.approx(0))
    assert row(found, "S6")["bias"] > 0.1


def test_select_finds_and_names_the_best_conjugates_however_the_nodes_are_numbered():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(40, 4)), columns=list("abcd"))
    Y = X * [1, 1, 2, 2] + 0.3 * rng.normal(size=X.shape)
    risks = []
    for order in ("abcd", "dacb"):
        X[list(order)].to_csv("x.csv", index=False)
        Y[list(order)].to_csv("y.csv", index=False)
        text = run("select", "x.csv", "y.csv", "--subgroups", "S4", "--ridge", 0, *QUICK, "--out", "out")
        saved = st.load("out/select.json")
        (pairs,) = (
            found["orbits"]
            for found in saved.found.values()
            if found["name"] == "2 clusters" and len(found["orbits"]) == 2
        )
        assert sorted(map(sorted, pairs)) == [["a", "b"], ["c", "d"]]
        assert all(", ".join(orbit) in text for orbit in saved.found[saved.best]["orbits"])
        risks.append(saved.table.set_index("group").risk)
    pd.testing.assert_series_equal(*risks, check_like=True)


def test_discover_prints_hidden_clusters_by_name_with_their_stability():
    rng = np.random.default_rng(0)
    labels, names = np.array([0, 1, 1, 0, 1, 0, 0, 1]), list("abcdefgh")
    theta = np.eye(8) + np.array([[1, -1], [0.5, 0]])[np.ix_(labels, labels)]
    X = rng.normal(size=(60, 8))
    write("x.csv", X, names)
    write("y.csv", X @ theta + 0.5 * rng.normal(size=X.shape), names)
    text = run("select", "x.csv", "y.csv", "--discover", *QUICK, "--out", "out", draws=True)
    assert all(words in text for words in ["a, d, f, g", "b, c, e, h", "3 of 3 folds"])
    assert st.young(st.read_clusters("out/clusters_best.csv", names)) == st.young(labels)
    assert st.load("out/select.json").table.stability[0] == 1
    assert Path("out/select-weights.png").exists()


def test_what_was_found_is_saved_even_if_it_loses():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 6))
    write("x.csv", X)
    theta = np.diag([3, 3, 3, -3, -3, -3]) + 0.2 * rng.normal(size=(6, 6))
    write("y.csv", X @ theta + 0.1 * rng.normal(size=X.shape))
    found = run("select", "x.csv", "y.csv", "--discover", *QUICK, "--out", "out", "--json")
    assert found["best"] == "trivial"
    best_found = next(iter(found["found"].values()))
    assert (
        run("group", "--symmetry", "out/symmetry_found.json", "--json")["dimension"]
        == best_found["dimension"]
    )


def test_a_compact_group_acts_on_the_channels():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20, 4, 3))
    np.save("x.npy", X)
    np.save("y.npy", X - X.mean(axis=1, keepdims=True) + 0.3 * rng.normal(size=X.shape))
    options = ["--in-channels", 3, "--out-channels", 3, "--group", "S4 outer O(3)", "--out", "out", "--json"]
    found = run("select", "x.npy", "y.npy", *options, *QUICK)
    assert [(r["group"], r["dimension"]) for r in found["rows"]] == [
        ("S4 outer O(3)", 2),
        ("S4", 18),
        ("trivial", 144),
    ]
    assert st.character_inner_product(st.load_symmetry("out/symmetry_best.json")) == 2


def test_old_models_predict():
    X = np.random.default_rng(0).normal(size=(5, 8))
    names = ["north", "east", "south", "west"]

    def expected(name, inputs):
        with np.load(OLD / name) as saved:
            return inputs @ saved["theta"] + saved["intercept"]

    write("named.csv", X[:, [2, 0, 3, 1]], np.array(names)[[2, 0, 3, 1]])
    table = predictions(OLD / "model.npz", "named.csv")
    assert list(table) == names
    assert_allclose(table, expected("model.npz", X[:, :4]))
    np.save("bare.npy", X[:, :4])
    assert_allclose(
        predictions(OLD / "model_invariant.npz", "bare.npy"), expected("model_invariant.npz", X[:, :4])
    )
    write("channels.csv", X, [f"{name}_{channel}" for name in names for channel in "uv"])
    assert_allclose(
        predictions(OLD / "model_channels.npz", "channels.csv"), expected("model_channels.npz", X)
    )
    write("channels.csv", X, [f"{name}_{channel}" for channel in "uv" for name in names])
    assert "does not record" in run("predict", OLD / "model_channels.npz", "channels.csv", status=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["select", "series.csv"], "--horizon"),
        (["select", "series.csv", "series.csv", "--lags", 2], "one series"),
        (["select", "series.csv", "--horizon", 200], "reaches past the series' 200 rows"),
        (["select", "series.csv", "--horizon", 150, "--holdout", 0.25], "too few rows"),
        (["select", "series.csv", "--horizon", 1, "--holdout", 25], "between 0 and 1"),
        (["select", "series.csv", "--horizon", 1, "--holdout", 0.001], "no row at all"),
        (["select", "series.csv", "--horizon", 197, "--folds", 5], "folds"),
        (["select", "series.csv", "--horizon", 1, "--estimator", "tide"], "choose from"),
        (["select", "gap.csv", "series.csv"], "'c' lacks 1 of its 200 values, the first in line 9"),
        (["predict", "series.csv", "series.csv"], "not a saved model"),
        (["predict", OLD / "model.npz", "series.csv"], "north"),
    ],
)
def test_bad_data_gets_one_clear_line(series, arguments, message):
    series[7, 2] = np.nan
    write("gap.csv", series)
    error = run(*arguments, status=2)
    assert message in error
    assert error.count("\n") == 1


def test_a_constant_column_is_named(series):
    series[:, 2] = 65
    write("series.csv", series)
    assert "'c' is constant" in run("select", "series.csv", "--horizon", 1, *QUICK)


def test_curves_mark_their_forecasts():
    for name, table in zip("XY", np.random.default_rng(0).normal(size=(2, 60, 6)), strict=True):
        write(f"{name}.csv", table)
    lines = [line.split() for line in run("curves", "X.csv", "Y.csv", "-n", "20,300").splitlines()]
    assert [line[0] for line in lines if line[-1:] == ["forecast"]] == ["300"] * 2


def test_curves_of_a_series_have_no_forecast_and_are_saved_and_drawn_again(series):
    options = ["--horizon", 1, "--holdout", 0.2, "--clusters", "halves.csv", "-n", "20,300", "--out", "out"]
    text = run("curves", "series.csv", *options, draws=True)
    groups = {"trivial": st.trivial(6), "halves": HALVES, "S6": st.symmetric(6)}
    expected = st.learning_curves(series[:159], series[1:160], groups, n=[20, 300], rng=0, gap=1)
    saved = st.load("out/curves.json")
    pd.testing.assert_frame_equal(saved.table, expected.table)
    assert saved.best == expected.best
    assert [line.split()[0] for line in text.splitlines() if "no forecast for a series" in line] == [
        "300"
    ] * 3
    run("plot", "out/curves.json", "--out", "again", draws=True)
    assert Path("again/curves.png").read_bytes() == Path("out/curves.png").read_bytes()
