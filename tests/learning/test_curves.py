"""Learning curves against the closed forms of a model that is known."""

import math

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import symtheory as st
from symtheory.learning.curves.pairs import folds
from tests import brute

D = 12
GROUPS = {"S12": st.symmetric(D), "none": st.trivial(D)}
MODEL = st.LinearModel(np.eye(D) + 0.08 * brute.random_matrix((D, D)), sigma_noise=1)


def draw(count, seed=0):
    X, noise = np.random.default_rng(seed).standard_normal((2, count, D))
    return X, X @ MODEL.theta + noise


@pytest.mark.parametrize("estimator", [st.Tied(), st.Projected(30), st.Relaxed(50, 10)], ids=str)
def test_floor_and_variance_are_those_of_the_theory(estimator):
    sizes = [40, 150, 1000]
    tables = [
        st.learning_curves(*draw(400, seed), GROUPS, sizes, estimator, fit_intercept=False).table
        for seed in range(3)
    ]
    table = pd.concat(tables).groupby(["n", "group"])[["floor", "variance", "is_forecast"]].mean()
    for row in st.tradeoff(MODEL, GROUPS, sizes, estimator, approximate=True).rows:
        found = table.loc[row.n, row.group]
        assert found.floor == pytest.approx(1 + row.bias / D, rel=0.04)
        assert found.variance == pytest.approx(row.variance / D, rel=0.15, abs=0.002)
        assert found.is_forecast == (row.n > 400)


def test_the_crossover_is_that_of_the_theory():
    curves = st.learning_curves(*draw(3000), GROUPS, [40, 100, 300, 1000], st.Tied(), fit_intercept=False)
    (change,) = curves.crossovers()
    assert (change.before, change.after, change.is_forecast) == ("S12", "none", False)
    assert change.n == pytest.approx(st.crossover(MODEL, *GROUPS.values(), "tied"), rel=0.2)
    assert change.low < change.n < change.high


def test_no_crossover_is_claimed_where_a_symmetry_is_exact():
    """A random walk has Θ = I, so the free fit never takes over, and no risk is below the noise."""
    for seed in range(6):
        walks = np.random.default_rng(seed).normal(size=(500, D)).cumsum(axis=0)
        curves = st.learning_curves(walks[:-1], walks[1:], GROUPS)
        assert (curves.crossovers(), curves.table.is_forecast.any()) == ([], False)
        assert curves.table.risk.min() > 0.9


def test_a_lead_that_changes_hands_within_a_tie_is_no_crossover():
    pair = {"halves": st.group("S6 x S6"), "odd and even": st.young([0, 1] * 6)}
    found = [
        st.learning_curves(X, X + noise, pair, [5, 10, 20, 40], st.Tied(3))
        for X, noise in np.random.default_rng(0).standard_normal((10, 2, 100, D))
    ]
    assert sum(len({names[0] for names in curves.best.values()}) > 1 for curves in found) >= 4
    assert sum(bool(curves.crossovers()) for curves in found) <= 1


def test_the_band_of_a_forecast_covers_the_truth():
    X, Y = draw(20_000, seed=1000)
    truth = np.mean(
        [(st.EquivariantRegressor().fit(*draw(400, 100 + s)).predict(X) - Y) ** 2 for s in range(5)]
    )
    rows = [st.learning_curves(*draw(100, seed), {"none": None}, 400).rows[0] for seed in range(12)]
    assert sum(row.low < truth < row.high for row in rows) >= 10
    assert np.mean([row.risk for row in rows]) == pytest.approx(truth, rel=0.04)
    assert all(row.high < 1.4 * row.low for row in rows)


def test_no_forecast_goes_further_than_it_can_be_trusted():
    X, Y = draw(60)
    table = st.learning_curves(X, Y, GROUPS, [120, 480, 481]).table
    assert table.risk.isna().tolist() == [False] * 4 + [True] * 2
    assert "up to n = 480" in table.note.iloc[-1]
    series = st.learning_curves(X.cumsum(axis=0), Y.cumsum(axis=0), GROUPS, [20, 61])
    assert series.table.risk.isna().tolist() == [False, False, True, True]
    assert series.best[61] == ()
    assert math.isnan(st.learning_curves(X, Y, GROUPS, 61, groups=np.arange(60) // 3).rows[0].risk)
    assert math.isnan(st.learning_curves(X.cumsum(axis=0), Y, GROUPS, 40).rows[0].floor)
    assert math.isnan(st.learning_curves(X[:25], Y[:25], {"none": None}, 100, st.Tied()).rows[0].risk)


@pytest.mark.parametrize(
    "estimator",
    [
        lambda G: LinearRegression(),
        st.EquivariantRegressor(ridge=0),
        make_pipeline(st.EquivariantRegressor(ridge=0)),
    ],
)
def test_any_regressor_is_measured_and_not_forecast(estimator):
    X, Y = map(pd.DataFrame, draw(100))
    own = st.learning_curves(X, Y, {"none": GROUPS["none"]}, [30, 70], ridge=0).table
    table = st.learning_curves(X, Y, {"none": GROUPS["none"]}, [30, 70, 200], estimator).table
    np.testing.assert_allclose(table[["risk", "variance"]][:2], own[["risk", "variance"]])
    assert "approximate" in table.note[1]
    assert math.isnan(table.risk[2])


def test_no_group_is_in_two_sets():
    groups = np.random.default_rng(0).integers(14, size=200)
    for fold in folds(np.ones(200), groups, np.random.default_rng(0)):
        for n in (1, 10, 40, fold.half):
            for first, second in fold.pairs(n):
                a, b, held = (set(groups[rows]) for rows in (first, second, fold.held))
                assert len(first) == len(second) == n
                assert len(a | b | held) == len(a) + len(b) + len(held)


def test_columns_are_matched_by_name():
    X, Y = (pd.DataFrame(values, columns=list("abcdefghijkl")) for values in draw(60))
    expected = st.learning_curves(X, Y, GROUPS, 20)
    pd.testing.assert_frame_equal(st.learning_curves(X, Y[Y.columns[::-1]], GROUPS, 20).table, expected.table)


def test_equal_symmetries_are_tied_and_never_cross():
    curves = st.learning_curves(*draw(60), {"a": None, "b": st.trivial(D)})
    assert {frozenset(names) for names in curves.best.values()} == {frozenset("ab")}
    assert not curves.crossovers()


@pytest.mark.parametrize("n", [3, 20, 60])
def test_small_training_sets_serve_at_most_two_folds(n):
    found = folds(np.ones(600), None, np.random.default_rng(0))
    rows = np.concatenate([fold.pairs(n) for fold in found], axis=None)
    assert np.bincount(rows).max() <= 2


def test_a_clear_winner_is_rare_between_equals_and_usual_otherwise():
    """The two symmetries are mirror images, so they are equally good unless the target has only the first."""
    pair = {"halves": st.young([0, 0, 0, 1, 1, 1]), "odd and even": st.young([0, 1, 0, 1, 0, 1])}

    def clear_share(slopes, runs):
        found = (
            st.learning_curves(X, X * slopes + noise, pair, 10, st.Tied(3), np.arange(600) // 60).best[10]
            for X, noise in np.random.default_rng(0).standard_normal((runs, 2, 600, 6))
        )
        return np.mean([len(names) == 1 for names in found])

    assert clear_share(1, 40) < 0.2
    assert clear_share(np.repeat([2, 0], 3), 3) == 1


def test_it_is_saved_and_drawn_with_forecasts_apart():
    curves = st.learning_curves(*draw(60), GROUPS, iter([10, 40, 200]))
    assert st.load(curves.save("curves.json")) == curves
    solid = [line for line in curves.plot().lines if line.get_linestyle() == "-"]
    assert {max(line.get_xdata()) for line in solid} == {40}
    assert "forecast" in st.plots.plot_floor_and_variance(curves, 200).get_title()


def test_rare_inputs_leave_the_forecast_positive():
    """Weak penalties then give a few huge errors, and a floor that is mere noise."""
    X, Y = draw(80)
    X = X * np.where(np.random.default_rng(1).random(X.shape) < 0.06, 1, 1e-4)
    first, *later = st.learning_curves(X, Y, {"none": None}, [64, 200, 600]).rows
    assert all(0.8 * first.risk < row.floor <= row.risk <= first.risk for row in later)


def test_constant_data_have_no_risk():
    assert (st.learning_curves(np.ones((30, D)), np.zeros((30, D)), GROUPS).table.high == 0).all()


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [
        (12, {}, "at least 20"),
        (40, {"groups": [0, 1] * 20}, "under 3 groups"),
        (40, {"estimator": LinearRegression()}, "parameter 'symmetry'"),
        (40, {"estimator": st.EquivariantRegressor, "ridge": 1}, "give them to your regressor"),
        (40, {"n": [0]}, "at least 1"),
    ],
)
def test_bad_input_names_its_cause(count, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        st.learning_curves(*draw(count), GROUPS, **options)
