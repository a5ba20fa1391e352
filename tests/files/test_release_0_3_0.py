"""A sample of each form that 0.3.0 was the first to save. Later releases must open them whole."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import symtheory as st
from tests import DATA
from tests.commands import run

SAVED = DATA / "release_0.3.0"
RESULTS = ["select", "curves", "diagnosis", "tradeoff_kernel", "tradeoff_averaged", "verification_conjecture"]
SYMMETRIES = {
    "point_group": lambda: st.point_group("-6m2").symmetric_power(2),  # saved as D3h
    "powers": lambda: sum_of_powers(st.Representation(st.SO(3))),
    "pairs": lambda: st.Representation(st.cyclic(4)).pairs(),
    "partition": lambda: st.Representation.irreducible(st.symmetric(4), (2, 2)),
}


def sum_of_powers(phi):
    return phi.tensor_power(2) + phi.exterior_power(2) + phi.harmonics(2)


def holds(new, old):
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items() if key != "versions")
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == (pytest.approx(old) if isinstance(old, float) else old)


def assert_saved_whole(path):
    result = st.load(path)
    new, old = (json.loads(each.read_text()) for each in (result.save("again.json"), path))
    assert holds(new, old)
    assert result.plot().has_data()


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_loses_nothing_when_it_is_saved_again(name):
    assert_saved_whole(SAVED / f"{name}.json")


@pytest.mark.parametrize("name", ["tradeoff_kernel", "tradeoff_averaged"])
def test_a_saved_model_and_estimator_give_the_saved_risks_again(name):
    saved = st.load(SAVED / f"{name}.json")
    again = st.tradeoff(saved.model, saved.symmetries, saved.n, saved.estimator)
    for new, old in zip(again.rows, saved.rows, strict=True):  # the kernel's formula has been corrected since
        assert new.risk == pytest.approx(old.risk, abs=new.margin + 1e-12)
        assert np.isnan(old.margin) == old.is_approximate


@pytest.mark.parametrize("name", SYMMETRIES)
def test_a_symmetry_has_the_same_maps(name):
    loaded, built = (
        st.Projection(st.load_symmetry(SAVED / f"symmetry_{name}.json")),
        st.Projection(SYMMETRIES[name]()),
    )
    W = np.random.default_rng(0).standard_normal(built.shape)
    assert_allclose(loaded(W), built(W), atol=1e-10)


@pytest.mark.parametrize(("name", "setting"), [("C3v", "3m"), ("D5h", "-10m2")])
def test_a_point_group_keeps_the_axes_that_it_was_saved_with(name, setting):
    loaded = st.load_symmetry(SAVED / f"symmetry_{name}.json")
    assert loaded == st.point_group(setting) != st.point_group(name)


def test_a_symmetry_keeps_the_names_of_its_channels():
    """It swaps the nodes and negates x."""
    X = pd.DataFrame(np.random.default_rng(0).standard_normal((9, 4)), columns=["b_y", "a_x", "a_y", "b_x"])
    mirrored = pd.DataFrame({"b_y": X.a_y, "a_x": -X.b_x, "a_y": X.b_y, "b_x": -X.a_x})
    fit = st.EquivariantRegressor(st.load_symmetry(SAVED / "symmetry_named.json"), ridge=0).fit(
        X, mirrored + X
    )
    assert fit.dimension_ == 8
    assert fit.score(X, mirrored + X) == pytest.approx(1)


def test_a_kernel_model_predicts_the_polynomial_that_it_learnt():
    X = pd.DataFrame(np.random.default_rng(1).standard_normal((5, 3)), columns=["a", "b", "c"])
    predictions = st.load_model(SAVED / "model_kernel.npz").predict(X[["c", "a", "b"]])
    assert_allclose(predictions, X * np.roll(X, 1, axis=1), atol=1e-3)


def test_a_series_model_keeps_its_step_and_its_code_for_missing_values():
    """It learnt that each day's values are those of the day before, moved on by one node."""
    Path("days.csv").write_text("date,a,b,c\n2030-01-01,1,2,3\n2030-01-02,4,-999,6\n2030-01-03,7,8,9\n")
    run("predict", SAVED / "model_series.npz", "days.csv", "--out", "out")
    assert_allclose(
        pd.read_csv("out/predictions.csv")[["a", "b", "c"]], [[3, 1, 2], [6, 4, 2], [9, 7, 8]], atol=0.3
    )
    Path("weeks.csv").write_text("date,a,b,c\n2030-01-01,1,2,3\n2030-01-08,4,5,6\n2030-01-15,7,8,9\n")
    run("predict", SAVED / "model_series.npz", "weeks.csv", "--out", "out", status=2)
