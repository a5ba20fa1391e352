"""The ranking claims no more than it knows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.dummy import DummyRegressor

import symtheory as st
from tests import DATA, brute
from tests.commands import row, run
from tests.learning.test_gaps import purged, walks, windows, write
from tests.linear_data import CHAIN, THETA, error, sample

CASES = DATA / "cases"


def test_the_baselines_are_scored_on_the_same_folds_and_shown_everywhere():
    series = walks(106, nodes=4)
    write("series.csv", series)
    options = ["--horizon", 5, "--lags", 2, "--out", "out"]
    found, (X, Y) = run("select", "series.csv", *options, "--json"), windows(series[1:], 5)
    means = [error(DummyRegressor().fit(X[kept], Y[kept]), X[held], Y[held]) for kept, held in purged(100, 6)]
    assert found["baselines"] == pytest.approx({"mean": np.mean(means), "last_value": np.mean((X - Y) ** 2)})
    assert "last_value" in found["unbeaten"]

    saved, text = st.load("out/select.json"), run("select", "series.csv", *options)
    labels = " ".join(label.get_text() for label in saved.plot().get_yticklabels())
    for shown in (text, labels, repr(saved), saved.latex(), saved._repr_html_()):
        assert "predicting the mean" in shown
        assert "repeating the last value" in shown
    assert "Nothing beats repeating the last value" in text
    assert "repeating the last value: not beaten" in labels
    assert_allclose(pd.read_csv("out/select.csv").risk_of_last_value, found["baselines"]["last_value"])


def test_a_baseline_of_the_users_is_scored_on_columns_that_are_matched_by_name():
    X, Y = (pd.DataFrame(values, columns=list("abcdefgh")) for values in sample(0.5 * np.eye(8), 200))
    G, baselines = st.cyclic(8).named("hgfebadc"), {"half": lambda X: X / 2, "double": lambda X: 2 * X}
    selector = st.SymmetrySelector({"C8": G}, baselines=baselines).fit(X, Y[list("cabdhefg")])
    assert selector.baselines_["half"] == pytest.approx(np.mean((X / 2 - Y) ** 2))
    assert selector.unbeaten_ == ["half"]
    with pytest.raises(ValueError, match=r"'half' gives the shape \(200, 8\), but y has \(200, 1\)"):
        selector.fit(X, Y.a)


def test_nothing_beats_the_mean_of_noise():
    X, Y = np.random.default_rng(0).normal(size=(2, 100, 8))
    write("X.csv", X)
    write("Y.csv", Y)
    text = run("select", "X.csv", "Y.csv", "--discover", "--holdout", 0.2, "--out", "out")
    assert "Nothing beats predicting the mean" in text
    assert "10 folds" not in text
    assert "found" not in st.load("out/select.json").best


def test_a_shared_mean_is_not_taken_for_a_map():
    """With many outputs and few rows, one mean for all is clearly better than one for each."""
    rng, selector = np.random.default_rng(0), st.SymmetrySelector({"S100": st.symmetric(100)})
    fits = [selector.fit(*rng.normal(size=(2, 30, 100))).unbeaten_ for _ in range(10)]
    assert fits.count(["mean"]) >= 8
    assert selector.table_.risk[0] < 0.99 * selector.baselines_["mean"]
    assert selector.fit(*sample(0.3 * np.eye(100), 30)).unbeaten_ == []


def test_the_relaxed_fit_of_a_map_without_symmetry_does_not_win_for_one():
    found = run("select", CASES / "no_symmetry_X.csv", CASES / "no_symmetry_Y.csv", "--json")
    assert found["best"] == "trivial"
    assert row(found, "S4", estimator="relaxed")["excess"] < 0
    assert "let go" in found["notes"][0]


@pytest.mark.parametrize("estimator", ["relaxed", "soft", st.Relaxed(1e-3), st.Soft(0.999)], ids=str)
def test_no_symmetry_wins_for_a_fit_that_has_let_go_even_if_it_was_no_candidate(estimator):
    selector = st.SymmetrySelector({"all": CHAIN["all"]}, estimator=estimator, cv=4)
    winners = {selector.fit(*sample(brute.random_matrix((8, 8), s), 100, s)).best_ for s in range(5)}
    assert winners == {"trivial"}


def test_no_symmetry_wins_by_rounding_on_data_without_noise():
    selector = st.SymmetrySelector({"all": CHAIN["all"]}, estimator="relaxed", cv=4)
    tables = (sample(brute.random_matrix((8, 8), seed), 100, seed, sigma=0) for seed in range(5))
    assert {selector.fit(*each).best_ for each in tables} == {"trivial"}


def test_the_least_risk_wins_although_its_fit_is_near_the_free_one():
    found = run("select", CASES / "markers.csv", "--horizon", 1, "--holdout", 0.25, "--json")
    assert found["rows"][0]["risk"] == min(each["risk"] for each in found["rows"])
    assert (found["best"], found["notes"]) == ("S40", [])
    assert found["holdout"]["risk"] == pytest.approx(12.04, abs=0.01)


def test_the_unit_of_a_channel_does_not_choose_the_winner():
    rng = np.random.default_rng(0)
    X, A = rng.normal(size=(300, 6, 2)), rng.normal(size=(6, 6))
    Y = np.stack([X[..., 0], X[..., 1] @ A], axis=-1) + rng.normal(size=X.shape) * [1, 0.1]
    selector = st.SymmetrySelector({"S6": st.symmetric(6), "none": None}, in_channels=2, out_channels=2)
    first, second = (
        selector.fit(X.reshape(300, 12), (Y * [unit, 1]).reshape(300, 12)).table_ for unit in (1, 100)
    )
    assert first.group.tolist() == second.group.tolist() == ["none", "S6"]
    assert_allclose(*(table.scaled_risk / table.scaled_risk[0] for table in (first, second)), rtol=0.01)
    assert second.risk[0] == pytest.approx(100**2 / 2, rel=0.15)  # the risk keeps the data's units
    assert "scaled alike" in st.load(selector.save("select.json")).latex()
    tables = X.reshape(300, 12), (Y * [100, 1]).reshape(300, 12)
    curves = st.learning_curves(*tables, selector.symmetries, [100, 600], in_channels=2, out_channels=2)
    assert curves.best == {100: ("none",), 600: ("none",)}
    assert "scaled" in repr(curves)


def test_a_symmetry_that_helps_wins_however_loosely_it_holds():
    theta = 3 * np.eye(30) + 0.1 * brute.random_matrix((30, 30))
    selector = st.SymmetrySelector({"S30": st.symmetric(30)}, estimator=["tied", "relaxed"], cv=5)
    selector.fit(*sample(theta, 50, sigma=0.3))
    assert (selector.best_, selector.table_.estimator[0], selector.notes_) == ("S30", "relaxed", [])


@pytest.mark.parametrize("estimator", ["tied", "projected", "soft", "relaxed"])
@pytest.mark.parametrize("unit", [1e-6, 1, 3, 10, 1000])
def test_the_unit_of_one_output_does_not_spoil_another(estimator, unit):
    rng = np.random.default_rng(0)
    X, fresh, weights = rng.normal(size=(40, 20)), rng.normal(size=(2000, 20)), rng.normal(size=20)
    Y = np.column_stack([X @ weights + 0.1 * rng.normal(size=40), unit * rng.normal(size=40)])
    fit = st.EquivariantRegressor(estimator=estimator).fit(X, Y)
    assert np.mean((fit.predict(fresh)[:, 0] - fresh @ weights) ** 2) < 0.1


@pytest.mark.parametrize("unit", [1, 5, 10, 1000])
def test_a_relaxed_fit_far_from_its_symmetry_is_not_spoiled_either(unit):
    theta = np.pad(2 * brute.random_matrix((6, 6)), (0, 6))
    (X, Y), fresh = sample(theta, 40, sigma=1), brute.random_matrix((500, 12), 1)
    fit = st.EquivariantRegressor(st.group("S6 x S6"), estimator="relaxed").fit(
        X, Y * np.repeat([1, unit], 6)
    )
    assert np.mean((fit.predict(fresh) - fresh @ theta)[:, :6] ** 2) < 1


def test_no_symmetry_leads_the_curves_of_a_fit_that_has_let_go():
    groups, sizes = {"all": CHAIN["all"], "none": None}, [40, 150]
    for theta, expected in [(brute.random_matrix((8, 8)), "none"), (np.eye(8), "all")]:
        curves = st.learning_curves(*sample(theta, 200), groups, sizes, "relaxed")
        assert ([names[0] for names in curves.best.values()], curves.crossovers()) == ([expected] * 2, [])


def test_an_output_that_is_rarely_other_than_zero_keeps_the_shared_penalty():
    X, Y = sample(THETA, 100, sigma=3)
    X[:, 0] *= np.arange(100) % 25 == 0
    Y[:, 0] = X[:, 0]
    fit = st.EquivariantRegressor().fit(X, Y)
    assert set(fit.output_estimators_) == {fit.estimator_}


def test_orbits_in_unlike_units_are_each_fitted_as_if_alone():
    G = st.group("C4 x S2")
    X, Y = sample(st.Projection(G)(brute.random_matrix((6, 6))) * [3, 3, 3, 3, 0, 0], 30)
    Y[:, 4:] *= 1e4
    fit = st.EquivariantRegressor(G).fit(X, Y)
    for orbit in G.orbits:
        alone = st.EquivariantRegressor(G).fit(X, Y * np.isin(range(6), orbit))
        assert_allclose(fit.theta_[:, orbit], alone.theta_[:, orbit])
        assert {fit.output_estimators_[node] for node in orbit} == {alone.estimator_}
    assert_allclose(st.Projection(G)(fit.theta_), fit.theta_, atol=1e-9)


@pytest.mark.parametrize("model", [st.EquivariantRegressor(), st.SymmetrySelector(CHAIN)])
def test_weights_cannot_be_taken_for_groups(model):
    with pytest.raises(TypeError, match="positional"):
        model.fit(*sample(THETA, 30), np.ones(30))
