"""No split trains on the neighbours of the rows that judge it, so a series gets the right symmetry."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

import symtheory as st
from symtheory.learning.curves.pairs import folds
from symtheory.learning.dataset import Dataset
from symtheory.learning.folds import splits
from tests.commands import row, run
from tests.linear_data import CHAIN, THETA, error, sample

WALKERS = {"trivial": None, "S20": st.symmetric(20)}


def autoregression(weights, shocks):
    """Each node is its last value times its weight, plus its shock. Time is the last axis but one."""
    by_node = [lfilter([1], [1, -weight], shocks[..., node]) for node, weight in enumerate(weights)]
    return np.stack(by_node, axis=-1)


def walks(steps, seed=0, nodes=20):
    return np.random.default_rng(seed).normal(size=(steps, nodes)).cumsum(axis=0)


def windows(series, horizon):
    return series[:-horizon], series[horizon:]


def purged(count, gap, parts=10):
    rows = np.arange(count)
    runs = np.array_split(rows, parts)
    return [(rows[(rows < run[0] - gap) | (rows > run[-1] + gap)], run) for run in runs]


def write(path, values):
    pd.DataFrame(values).add_prefix("node ").to_csv(path, index=False)


def test_the_command_finds_that_random_walks_are_all_alike():
    """The numbers are those of this one series, on which folds without a gap gave no symmetry a risk of 6.2."""
    write("walks.csv", walks(200))
    found = run("select", "walks.csv", "--horizon", 10, "--holdout", 0.25, "--json")
    assert (found["best"], found["gap"]) == ("S20", 10)
    assert found["rows"][0]["risk"] == pytest.approx(9.9, abs=0.05)
    assert found["holdout"]["risk"] <= 8.7
    assert "A gap of 12 rows" in run("select", "walks.csv", "--horizon", 10, "--lags", 3, "--folds", 4)
    curves = run("curves", "walks.csv", "--horizon", 10, "-n", "100,304", "--json")
    assert (curves["gap"], curves["crossovers"]) == (10, [])
    assert row(curves, "trivial", n=100)["risk"] > 10


def test_windows_that_the_user_cut_get_their_gap_from_the_residuals():
    X, Y = windows(walks(200), 10)
    write("X.csv", X)
    write("Y.csv", Y)
    found = run("select", "X.csv", "Y.csv", "--json")
    assert found["best"] == "S20"
    assert 8 <= found["gap"] == st.learning_curves(X, Y, WALKERS, 50).gap <= 13
    assert "A gap of 3 rows" in run("select", "X.csv", "Y.csv", "--gap", 3, "--folds", 3)


def test_held_out_rows_of_two_tables_keep_their_distance_too():
    X, Y = windows(walks(210), 10)
    write("X.csv", X)
    write("Y.csv", Y)
    found = run("select", "X.csv", "Y.csv", "--holdout", 0.25, "--gap", 10, "--out", "out", "--json")
    risk = pytest.approx(error(st.load_model("out/model.npz"), X[160:], Y[160:]))
    assert found["holdout"] == {"rows": 40, "risk": risk}


def test_a_short_series_gets_its_whole_horizon():
    gaps = [st.SymmetrySelector(WALKERS).fit(*windows(walks(120, seed), 20)).gap_ for seed in range(5)]
    assert np.median(gaps) >= 18


def test_a_splitter_gets_the_gap_unless_it_shuffles():
    X, Y = windows(walks(210), 10)
    usual, own = (st.SymmetrySelector(WALKERS, cv=cv).fit(X, Y) for cv in (10, KFold(10)))
    pd.testing.assert_frame_equal(usual.table_, own.table_)
    shuffled = st.SymmetrySelector(WALKERS, cv=KFold(10, shuffle=True, random_state=0)).fit(X, Y)
    assert any("too low" in note for note in shuffled.notes_)
    assert not any("too low" in note for note in own.notes_)


def test_rows_that_are_only_sorted_get_no_gap_and_running_totals_do():
    X, Y = sample(np.ones((6, 1)), 200, sigma=2)
    order = Y[:, 0].argsort()
    assert st.EquivariantRegressor().fit(X[order], Y[order]).gap_ == 0
    totals = np.random.default_rng(0).exponential(size=(200, 20)).cumsum(axis=0)
    assert st.EquivariantRegressor(st.symmetric(20)).fit(*windows(totals, 5)).gap_ >= 4


@pytest.mark.parametrize("horizon", [2, 5, 20])
def test_the_gap_of_a_random_walk_is_about_its_horizon(horizon):
    fit = st.EquivariantRegressor(st.symmetric(20)).fit(*windows(walks(2000), horizon))
    assert fit.gap_ == pytest.approx(horizon, rel=0.2)


def stacked(count, dates, horizon, seed=0):
    """The windows of several random walks, each at a level of its own, with all the rows of a date together."""
    series = walks(dates + horizon, seed, 20 * count) + 30 * walks(1, seed + 1, 20 * count)
    return [table.reshape(-1, 20) for table in windows(series, horizon)]


@pytest.mark.parametrize(("count", "dates", "horizon"), [(3, 200, 10), (12, 100, 4), (150, 40, 2)])
def test_series_that_are_stacked_date_by_date_get_the_rows_of_their_horizon(count, dates, horizon):
    X, Y = stacked(count, dates, horizon)
    for groups in (None, np.arange(len(X)) // count):
        selector = st.SymmetrySelector(WALKERS).fit(X, Y, groups=groups)
        assert selector.best_ == "S20"
        assert count * (horizon - 1) <= selector.gap_ <= 2 * count * horizon
    assert st.EquivariantRegressor(st.symmetric(20)).fit(*stacked(count, dates, 1)).gap_ < 3


@pytest.mark.parametrize("period", [7, 24, 24.5])
def test_a_season_is_not_taken_for_stacked_series(period):
    rng = np.random.default_rng(0)
    wave = np.sin(2 * np.pi * (np.arange(600)[:, None] / period + np.arange(8) / 8))
    X, Y = windows(wave + rng.normal(size=wave.shape), 1)
    assert st.EquivariantRegressor(st.cyclic(8)).fit(X, Y).gap_ < 7


def test_one_large_series_among_independent_columns_gets_its_gap():
    series = np.column_stack([10 * walks(1000, nodes=1), np.random.default_rng(1).normal(size=(1000, 30))])
    assert st.EquivariantRegressor().fit(*windows(series, 10)).gap_ >= 5


@pytest.mark.parametrize("n", [12, 60, 3000])
def test_independent_rows_get_no_gap(n):
    X, Y = sample(THETA, n)
    found, without = (st.SymmetrySelector(CHAIN, cv=3, gap=gap).fit(X, Y) for gap in ("auto", 0))
    assert found.gap_ == 0
    pd.testing.assert_frame_equal(found.table_, without.table_)


def test_the_table_holds_the_errors_on_folds_with_that_gap():
    X, Y = windows(walks(105, nodes=4), 5)
    selector = st.SymmetrySelector({"none": None}, gap=7, ridge=3).fit(X, Y)
    errors = [error(Ridge(3).fit(X[kept], Y[kept]), X[held], Y[held]) for kept, held in purged(100, 7)]
    assert selector.table_.risk[0] == pytest.approx(np.mean(errors))
    own_splits = st.SymmetrySelector({"none": None}, gap=7, ridge=3, cv=KFold(10)).fit(X, Y)
    assert own_splits.table_.risk[0] == selector.table_.risk[0]


@pytest.mark.parametrize("estimator", ["tied", "projected", "soft", "relaxed"])
def test_penalties_are_chosen_on_folds_with_that_gap(estimator):
    def penalties(**options):
        regressor = st.EquivariantRegressor(st.group("S2^10"), estimator=estimator, **options)
        return [regressor.fit(*windows(walks(150, seed), 10)).estimator_ for seed in range(4)]

    assert penalties(gap=10) == penalties(cv=purged(140, 10, parts=5), gap=0) != penalties(gap=0)


def test_the_inner_folds_measure_their_gap_in_the_whole_series():
    rows = replace(Dataset.of(*sample(THETA, 100)), gap=4)
    for outer in splits(rows, 10):
        kept = rows.take(outer.kept)
        for inner in splits(kept, 5):
            times, held = outer.kept[inner.kept], outer.kept[inner.held]
            assert_array_equal(times, [t for t in outer.kept if np.abs(t - held).min() > 4])


def test_a_search_sees_no_row_near_those_that_score_it():
    X, Y = sample(THETA, 50)
    X[:, 0], seen = np.arange(50), []

    def search(X, Y, **_):
        seen.append(X[:, 0])
        return {"all": CHAIN["all"]}

    st.SymmetrySelector(searches=[search], cv=5, gap=3).fit(X, Y)
    for times, (kept, _) in zip(seen[1:], purged(50, 3, parts=5), strict=True):
        assert_array_equal(times, kept)


def test_the_training_sets_of_a_curve_keep_their_distance():
    for fold in folds(np.ones(200), None, np.random.default_rng(0), gap=6):
        for n in (1, 10, 40, fold.half):
            for first, second in fold.pairs(n):
                assert len(first) == len(second) == n
                for a, b in [(first, second), (first, fold.held), (second, fold.held)]:
                    assert np.abs(a[:, None] - b).min() > 6


def test_days_of_one_series_get_a_gap_and_separate_recordings_none():
    X, Y = windows(walks(310), 10)
    selector, groups = st.SymmetrySelector(WALKERS), np.arange(300) // 30
    assert selector.fit(X, Y, groups=groups).gap_ >= 8
    X, Y = np.concatenate([windows(walks(40, seed), 10) for seed in range(10)], axis=1)
    assert selector.fit(X, Y, groups=groups).gap_ == 0


def test_few_rows_still_get_a_penalty_but_no_risk():
    X, Y = windows(walks(22), 10)
    narrowed = st.EquivariantRegressor(st.symmetric(20), gap=50).fit(X, 2 * X + 0.01 * Y)
    assert_allclose(narrowed.theta_, 2 * np.eye(20), atol=0.1)
    with pytest.raises(ValueError, match="a gap of 10 rows on each side of a fold leaves too few"):
        st.SymmetrySelector(WALKERS, gap=10).fit(X, Y)
    with pytest.raises(ValueError, match="a gap of 20 rows leaves no two training sets"):
        st.learning_curves(*windows(walks(50), 10), WALKERS, gap=20)


@pytest.mark.parametrize("gap", [-1, 1.5, "none", None])
def test_a_gap_is_auto_or_a_number_of_rows(gap):
    for model in (st.EquivariantRegressor(gap=gap, ridge=1), st.SymmetrySelector(CHAIN, gap=gap)):
        with pytest.raises((TypeError, ValueError), match="gap is"):
            model.fit(*sample(THETA, 20))


SERIES = {
    "random walks": np.ones(16),
    "slow": np.full(16, 0.95),
    "fast": np.full(16, 0.4),
    "alternating": np.full(16, -0.9),
    "slow and fast": np.repeat([0.95, 0.3], 8),
    "all unlike": np.linspace(-0.8, 0.9, 16),
}


def regret(weights, horizon, rng):
    """The winner's error beyond the best candidate's on fresh continuations, in the table's standard errors."""
    candidates = {"none": None, "halves": st.group("S8 x S8"), "all": st.symmetric(16)}
    seen = 150 + 10 * horizon
    shocks = rng.normal(size=(30, seen + horizon + 50, 16))
    shocks[:, :seen] = shocks[0, :seen]
    series = autoregression(weights, shocks)
    X, Y = windows(series[0, :seen], horizon)
    fresh = series[:, seen:-horizon].reshape(-1, 16), series[:, seen + horizon :].reshape(-1, 16)
    selector = st.SymmetrySelector(candidates).fit(X, Y)
    errors = [error(st.EquivariantRegressor(G).fit(X, Y), *fresh) for G in candidates.values()]
    return (error(selector, *fresh) - min(errors)) / selector.table_.stderr[0]


@pytest.mark.parametrize("horizon", [1, 3, 10, 20])
@pytest.mark.parametrize("kind", SERIES)
def test_the_chosen_model_is_as_good_on_fresh_data_as_the_best_candidate(kind, horizon):
    """Two standard errors are passed by chance in a few series of a hundred, so this is the median of five."""
    rng = np.random.default_rng([horizon, list(SERIES).index(kind)])
    regrets = [regret(SERIES[kind], horizon, rng) for _ in range(3)]
    if max(regrets) > 2:  # otherwise the other two cannot raise the median past it
        regrets += [regret(SERIES[kind], horizon, rng) for _ in range(2)]
    assert np.median(regrets) <= 2
