import functools
import json
import math
import operator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import symtheory as st
from symtheory.files.io import replacing
from symtheory.reps import as_projection
from tests import DATA, brute
from tests.commands import run

SAMPLES = sorted(path for path in DATA.glob("format_*/*.json") if not path.name.startswith("symmetry"))
G = st.cyclic(4)
NAMES = ["=SUM(A1)", "_cost in $ and $", r"$\frac{$ a_b"]
SYMMETRIES = dict(zip(NAMES, [st.trivial(4), G, st.symmetric(4)], strict=True))
MODEL = st.LinearModel(np.eye(4) + 0.1 * brute.random_matrix((4, 4)))


@pytest.fixture(scope="module")
def result():
    return st.verify(MODEL, SYMMETRIES, [1, 4, 6, 20, 200], trials=500, rng=1)


def test_a_saved_result_is_strict_json_and_loads_whole(result):
    saved = json.loads(result.save("result.json").read_text(), parse_constant=pytest.fail)
    assert (saved["format"], saved["seed"], saved["versions"]["numpy"]) == (2, 1, np.__version__)
    loaded = st.load("result.json")
    pd.testing.assert_frame_equal(loaded.table, result.table)
    assert loaded.settings == result.settings
    assert math.inf in loaded.table.risk.tolist()
    again = st.verify(
        loaded.model,
        loaded.symmetries,
        loaded.n,
        loaded.estimator,
        trials=loaded.settings.trials,
        rng=loaded.settings.seed,
    )
    pd.testing.assert_frame_equal(again.table, result.table)


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_sample_opens_with_its_own_numbers_and_survives_another_save(path):
    saved, loaded = json.loads(path.read_text()), st.load(path)
    again = json.loads(loaded.save("again.json").read_text())
    for old, new in zip(saved["rows"], again["rows"], strict=True):
        assert old.items() <= new.items()
    for key in saved.keys() - {"format", "versions", "rows", "inputs", "theory", "estimator"}:
        assert again[key] == saved[key]
    pd.testing.assert_frame_equal(st.load("again.json").table, loaded.table)


@pytest.mark.parametrize("name", ["tradeoff", "tradeoff_soft", "tradeoff_matrices", "verification"])
def test_format_1_keeps_its_model_symmetries_and_estimator(name):
    loaded = st.load(DATA / f"format_1/{name}.json")
    columns = ["dimension", "bias", "variance"]
    assert_allclose(loaded.at(loaded.n).table[columns], loaded.table[columns], atol=1e-12)


def test_format_1_says_that_its_gain_is_over_plain_least_squares():
    old = st.load(DATA / "format_1/verification_ridge.json")
    assert old.estimator == st.Tied(2.0)
    assert old.rows[0].group == "trivial"
    assert old.rows[0].simulated != 0
    assert "plain least squares" in repr(old)
    assert st.load(old.save("again.json")).baseline == old.baseline == "plain least squares"
    assert set(pd.read_csv(old.save("again.csv")).baseline) == {"plain least squares"}
    assert "plain least squares" in run("plot", "again.json")
    new = st.verify(old.model, old.symmetries, old.n, old.estimator, trials=50, rng=0)
    assert (new.rows[0].simulated, st.load(new.save("new.json")).baseline) == (0, "same fit")


def test_an_old_selection_says_what_its_theory_was_about_and_is_drawn():
    old = st.load(DATA / "format_1/select.json")
    assert (old.best, old.estimator, old.holdout) == ("automorphisms", st.Tied(0.282342979185843), None)
    assert (old.theory["choice"], old.theory["next_n"]) == ("automorphisms", math.inf)
    assert old.inputs["nodes"] == ["north", "east", "south", "west"]
    assert repr(st.load(old.save("again.json"))).count("projected fit, summed over the outputs") == 1
    assert "select.png" in run("plot", DATA / "format_1/select.json", draws=True)


def test_an_estimator_from_outside_opens_without_its_code():
    class Halved(st.Estimator):
        def __init__(self, how):
            self.how = how

        def fit(self, Q, X, Y):
            return Q(np.linalg.lstsq(X, Y)[0]) / 2

    result = st.verify(MODEL, {"G": G}, 20, Halved("by two"), trials=10, rng=0)
    text = result.save("result.json").read_text()
    Path("result.json").write_text(text.replace('"halved"', '"elsewhere"'))
    loaded = st.load("result.json")
    assert loaded.table.simulated_risk.tolist() == result.table.simulated_risk.tolist()
    assert json.loads(loaded.save("again.json").read_text())["estimator"] == {
        "name": "elsewhere",
        "how": "by two",
    }
    with pytest.raises(ValueError, match="import its class"):
        st.simulate(loaded.model, G, 20, loaded.estimator, trials=10)


def test_an_estimator_that_holds_a_function_is_saved_as_a_description():
    @dataclass
    class Squashed(st.Estimator):
        squash: object

        def fit(self, Q, X, Y):
            return self.squash(Q(np.linalg.lstsq(X, Y)[0]))

    loaded = st.load(st.verify(MODEL, {"G": G}, 20, Squashed(np.tanh), trials=10, rng=0).save("result.json"))
    assert not isinstance(loaded.estimator, Squashed)
    assert loaded.estimator.saved["squash"] == {"not saved": "<ufunc 'tanh'>"}


def test_approximate_rows_stay_marked():
    original = st.tradeoff(MODEL, SYMMETRIES, 30, st.Relaxed(math.inf, ridge=2), approximate=True)
    loaded = st.load(original.save("result.json"))
    assert loaded.estimator == original.estimator
    assert loaded.table.is_approximate.all()
    pd.testing.assert_frame_equal(loaded.at(30).table, original.table)
    assert pd.read_csv(loaded.save("result.csv")).is_approximate.all()


@pytest.mark.parametrize(
    "symmetry",
    [
        lambda: st.group("(0 1 2)", 4),
        lambda: st.Projection(H := st.group("(0 1)", 4), st.Representation.sign(H)),
        lambda: st.Projection.from_matrices([np.kron(np.eye(4)[[1, 0, 2, 3]], np.diag([-1, 1]))]),
        lambda: st.group("(C3 x 1) outer SO(2)"),
    ],
)
def test_a_saved_symmetry_follows_its_nodes_by_name(symmetry):
    Q = as_projection(symmetry())
    st.save_symmetry(symmetry(), "symmetry.json", list("abcd"))
    assert as_projection(st.load_symmetry("symmetry.json")) == Q
    for order in ([3, 0, 1, 2], [1, 3, 0, 2]):
        moved = as_projection(st.load_symmetry("symmetry.json", ["abcd"[node] for node in order]))
        places = np.ix_(*(np.arange(n).reshape(4, -1)[order].ravel() if n > 1 else [0] for n in Q.shape))
        W = brute.random_matrix(Q.shape)
        assert_allclose(moved(W[places]), Q(W)[places], atol=1e-12)
    with pytest.raises(ValueError, match="'d'"):
        st.load_symmetry("symmetry.json", list("abce"))


@pytest.mark.parametrize(
    ("model", "symmetry", "estimator"),
    [
        (st.LinearModel(sparse.eye_array(4, k=1)), G, "tied"),
        (
            st.LinearModel(np.ones((4, 2)), 2),
            st.Projection(G, st.Representation(G, [brute.rotation(np.pi / 2)])),
            st.Soft(0.2),
        ),
        (
            st.LinearModel(np.eye(4), input_covariance=brute.random_covariance(4)),
            brute.rotated(st.Representation(G)),
            "projected",
        ),
        (
            st.LinearModel(np.ones(4)),
            st.Projection(H := st.trivial(4), st.Representation.trivial(H)),
            st.Tied(ridge=1),
        ),
        (st.LinearModel(brute.random_matrix((6, 6))), st.group("S2 outer O(3)"), "tied"),
    ],
)
def test_any_model_and_symmetry_can_be_saved(model, symmetry, estimator):
    original = st.tradeoff(model, {"G": symmetry}, [2, 30], estimator)
    loaded = st.load(original.save("result.json"))
    pd.testing.assert_frame_equal(loaded.table, original.table)
    pd.testing.assert_frame_equal(loaded.at(loaded.n).table, original.table)


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"format": 3}', "upgrade"), ("[1", "not a saved result"), ('{"format": 1}', "missing")],
)
def test_other_files_are_refused(text, message):
    Path("result.json").write_text(text)
    with pytest.raises(ValueError, match=message):
        st.load("result.json")


def test_a_csv_holds_no_formula(result):
    table = pd.read_csv(result.save("result.csv"))
    assert table.group[0] == "'=SUM(A1)"
    assert_allclose(table.predicted, result.table.predicted)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def write_half():
        with replacing("result.json") as scratch:
            scratch.write_text("ha")
            raise KeyboardInterrupt

    Path("result.json").write_text("whole")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


def test_the_map_and_the_front(result):
    found = result.at([20, 200]).best_group_map([1e-3, 1, 1e3])
    assert found.best.tolist() == [[2, 2], [NAMES.index(result.best[n][0]) for n in (20, 200)], [0, 0]]
    rows = st.tradeoff(MODEL, {str(H): H for H in st.subgroups(st.symmetric(4), conjugates=True)}, 20)
    unbeaten = [
        a
        for a in rows.rows
        if not any(
            b.bias <= a.bias and b.variance <= a.variance and b.risk < a.risk - 1e-12 for b in rows.rows
        )
    ]
    assert {round(row.risk, 10) for row in rows.pareto_front(20)} == {round(row.risk, 10) for row in unbeaten}


def test_a_mirror_of_format_2_keeps_the_order_that_its_outputs_had():
    """It was found for inputs with the channels x, y, z and outputs with z, x, y, and it negates x."""
    joints = ["hip", "lknee", "rknee", "lfoot", "rfoot"]
    mirror, W = np.kron(np.eye(5)[[0, 2, 1, 4, 3]], np.diag([-1, 1, 1])), brute.random_matrix((15, 15))
    X = pd.DataFrame(brute.random_matrix((14, 15)), columns=[f"{j}_{c}" for j in joints for c in "xyz"])
    Y = (X @ (W + mirror @ W @ mirror)).set_axis(X.columns, axis=1)

    def score(symmetry, channels):
        y = Y[[f"{j}_{c}" for j in joints[::-1] for c in channels]]
        return st.EquivariantRegressor(symmetry, ridge=0).fit(X, y).score(X, y)

    path = DATA / "format_2/symmetry_zxy.json"
    assert score(st.load_symmetry(path), "zxy") == pytest.approx(1)
    X.to_csv("X.csv", index=False)
    Y[[f"{j}_{c}" for j in joints for c in "zxy"]].to_csv("Y.csv", index=False)
    channels = "--in-channels", 3, "--out-channels", 3
    run("select", "X.csv", "Y.csv", *channels, "--symmetry", path, "--estimator", "tied", "--out", "out")
    assert score(st.load_symmetry("out/symmetry_best.json"), "yxz") == pytest.approx(1)


def test_format_2_keeps_its_symmetries_and_its_model():
    saved = st.load(DATA / "format_2/tradeoff.json")
    assert saved.symmetries["SO(3)"] == st.Projection(st.SO(3))
    assert_allclose(saved.at(saved.n).table.risk, saved.table.risk, rtol=0.01)
    assert st.load_symmetry(DATA / "format_2/symmetry.json", ["middle", "left", "right"]) == st.group(
        "1 x S2"
    )
    model = st.load_model(DATA / "format_2/model.npz")
    rows = pd.DataFrame({"right": [1, 2], "left": [3, 4], "middle": [5, 6]})
    assert_allclose(model.predict(rows), [[4, 3, 6, 5, 2, 1] @ model.theta + model.intercept])


def edited(saved, place, value):
    *parents, last = (int(key) if key.isdecimal() else key for key in place.split("."))
    functools.reduce(operator.getitem, parents, saved)[last] = value
    return json.dumps(saved)


@pytest.mark.parametrize(
    ("name", "place", "values"),
    [
        ("kernel", "kernel.terms.0.share", [5, -0.1, math.nan, "0.5"]),
        ("kernel", "kernel.sides.0.units.0", [0, -1]),
        ("series", "window.step.0", [0, -1, math.inf, None, "day"]),
        ("series", "window.step.1", ["fortnight"]),
        ("series", "reading.missing", [5, [None]]),
        ("series", "reading.node_column", [5]),
        ("series", "reading.header", ["no"]),
        ("series", "reading.unheard_of", ["x"]),
    ],
)
def test_a_model_with_an_impossible_field_is_refused(name, place, values):
    arrays = dict(np.load(DATA / f"release_0.3.0/model_{name}.npz"))
    for value in values:
        np.savez("model.npz", **arrays | {"layout": edited(json.loads(str(arrays["layout"])), place, value)})
        with pytest.raises(ValueError, match="is not a saved model"):
            st.load_model("model.npz")


@pytest.mark.parametrize(
    ("name", "place", "values"),
    [
        ("verification_conjecture", "trials", [None, -1, 2.5, True, "many"]),
        ("verification_conjecture", "seed", [None, -1]),
        ("verification_conjecture", "sampler", [None]),
        ("verification_conjecture", "rows.0.risk_stderr", [-1]),
        ("tradeoff_kernel", "rows.0.dimension", [-1, True]),
        ("tradeoff_kernel", "rows.0.risk", [True]),
        ("select", "gap", [-1]),
        ("select", "format", [0, 1.5]),
        ("curves", "samples", [-1]),
        ("diagnosis", "rows.0.p_value", [-0.5, 5]),
    ],
)
def test_a_result_with_an_impossible_field_is_refused(name, place, values):
    for value in values:
        saved = json.loads((DATA / f"release_0.3.0/{name}.json").read_text())
        Path("result.json").write_text(edited(saved, place, value))
        with pytest.raises(ValueError, match="is not a saved result"):
            st.load("result.json")
