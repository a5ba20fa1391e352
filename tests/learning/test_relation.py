"""How the rows relate is decided once, and every split heeds it."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation
from sklearn.datasets import load_iris, load_wine
from sklearn.model_selection import KFold, ShuffleSplit

import symtheory as st
from experiments import calibration
from symtheory.learning.dataset import Dataset
from symtheory.learning.folds import splits
from symtheory.learning.relation import decide
from symtheory.learning.trainer import Candidate
from tests import DATA
from tests.commands import run
from tests.learning.test_gaps import autoregression, walks, windows, write

C4 = st.cyclic(4)
VECTORS = st.Representation(st.trivial(3)).outer(st.SO(3))


def decided(X, Y, symmetry=None, groups=None, **options):
    data = Dataset.of(X, Y, groups=groups)
    return decide(data, [Candidate.of(symmetry, data)], **options)


def line(X, Y, symmetry=None, **options):
    return decided(X, Y, symmetry, **options)[0].account["rows"]


def sample(n, d=4, seed=0):
    X, noise = np.random.default_rng(seed).normal(size=(2, n, d))
    return X, np.sin(X) * np.roll(X, 1, axis=1) + noise / 2


def with_copies(kind):
    """Return X, Y, a candidate, and for each row the number of the sample that it came from."""
    rng = np.random.default_rng(0)
    source = rng.integers(60, size=240) if kind == "resampled" else np.tile(np.arange(60), 4)
    X, Y = (table[source] for table in sample(60, 9 if kind == "rotated" else 4))
    if kind == "rotated":
        turns = Rotation.random(240, rng).as_matrix()
        X, Y = ((table.reshape(-1, 3, 3) @ turns).reshape(-1, 9).round(4) for table in (X, Y))
    if kind == "in single precision":
        X[60:], Y[60:] = X[60:].astype(np.float32), Y[60:].round(6)
    if kind == "with a large offset and a far cell":
        X, Y[source == 7, 0] = X + 1e8, 1e6
    if kind == "of one input":
        X, Y = X[:, :1], Y[:, :1]
    if kind == "categories":
        X, Y = rng.integers(3, size=(60, 16))[source], rng.integers(2, size=(60, 1))[source]
    if kind in ("turned", "turned, with no candidate", "categories"):
        X, Y = (np.vstack([np.roll(table[:60], turn, axis=1) for turn in range(4)]) for table in (X, Y))
    symmetry = {"rotated": VECTORS, "turned": C4, "categories": st.cyclic(16)}.get(kind)
    return X, Y, symmetry, source


@pytest.mark.parametrize(
    "kind",
    [
        "repeated",
        "resampled",
        "of one input",
        "in single precision",
        "with a large offset and a far cell",
        "turned",
        "turned, with no candidate",
        "rotated",
        "categories",
    ],
)
@pytest.mark.filterwarnings("ignore:Far beyond")
def test_copies_and_images_stay_on_one_side_of_every_split(kind):
    X, Y, symmetry, source = with_copies(kind)
    kept, held = decided(X, Y, symmetry, holdout=0.25)
    assert f" {len(source) - len(set(source))} of them repeat" in kept.account["rows"]
    assert not set(source[kept.places]) & set(source[held.places])
    assert len(kept.X) + len(held.X) == 240
    assert 60 <= len(held.X) < 72
    outer = splits(kept, 10)
    for data, folds in (kept, outer), (inner := kept.take(outer[3].kept), splits(inner, 5)):
        for train, test in folds:
            assert not set(source[data.places[train]]) & set(source[data.places[test]])
    whole = decided(X, Y, symmetry)[0]
    for cv in KFold(4, shuffle=True, random_state=0), ShuffleSplit(3, random_state=0):
        for train, test in splits(whole, cv):
            assert len(train) + len(test) == 240
            assert not set(source[whole.places[train]]) & set(source[whole.places[test]])


def test_rows_given_twice_get_their_true_risk():
    (X, Y), (new, truth) = sample(80), sample(2000, seed=1)
    selector = st.SymmetrySelector({"C4": C4, "none": None}, kernel="rbf", cv=5)
    selector.fit(np.tile(X, (2, 1)), np.tile(Y, (2, 1)))
    assert selector.best_ == "C4"
    assert selector.table_.risk[0] == pytest.approx(np.mean((selector.predict(new) - truth) ** 2), rel=0.25)


def test_curves_and_the_theory_count_each_set_of_copies_once():
    X, noise = np.random.default_rng(0).normal(size=(2, 60, 4))
    groups, twice = {"C4": C4, "none": None}, np.tile(np.arange(60), 2)
    for study in (
        lambda *tables: st.learning_curves(*tables, groups, [20, 200]),
        lambda *tables: st.diagnose(*tables, groups),
    ):
        pd.testing.assert_frame_equal(study(X[twice], (X + noise)[twice]).table, study(X, X + noise).table)


def test_the_command_holds_out_no_image_of_a_training_row():
    files = [DATA / f"cases/augmented_{side}.csv" for side in "XY"]
    found = run(
        "select", *files, "--kernel", "rbf", "--estimator", "tied", "--folds", 3, "--holdout", 0.25, "--json"
    )
    assert found["holdout"]["rows"] == 90
    assert 0.1 < found["holdout"]["risk"] < 0.5  # the noise is 0.25, and 15 distinct rows measure it
    assert "300 of them repeat" in found["data"]["rows"]


def test_the_mirror_image_of_a_series_keeps_its_gap_from_the_held_out_rows():
    X, Y = windows(walks(210, nodes=6), 10)
    data = decided(np.vstack([X, X[:, ::-1]]), np.vstack([Y, Y[:, ::-1]]), st.symmetric(6))[0]
    assert data.gap == decided(X, Y, st.symmetric(6))[0].gap > 5
    for train, test in splits(data, 10):
        assert np.abs(data.places[train, None] % 200 - data.places[test] % 200).min() > data.gap


def test_copies_in_another_group_go_with_their_originals():
    X, Y = (np.tile(table, (2, 1)) for table in sample(60))
    data = decided(X, Y, groups=np.arange(120) // 5)[0]
    for train, test in splits(data, 6):
        assert not set(data.places[train] % 60 // 5) & set(data.places[test] % 60 // 5)


@pytest.mark.parametrize("d", [2, 5, 12])
@pytest.mark.parametrize("target", [lambda total: total % 2, np.square], ids=["parity", "square"])
def test_rows_of_bits_that_agree_by_chance_are_no_copies(d, target):
    X = np.random.default_rng(0).integers(2, size=(400, d))
    # Taken for copies, they would leave d + 1 distinct rows. A few that are equal bit for bit may stay together.
    assert len(decided(X, target(X.sum(axis=1)), st.symmetric(d))[0].distinct().X) > 360


def test_ranks_and_empty_rows_and_other_dates_are_no_copies():
    rng = np.random.default_rng(0)
    ranks = rng.permuted(np.tile(np.arange(12), (300, 1)), axis=1)
    assert "repeat" not in line(ranks, ranks[:, 0] > 5, st.symmetric(12))
    X, Y = sample(100)
    assert "repeat" not in line(*(table * (np.arange(100) % 3 > 0)[:, None] for table in (X, Y)))
    assert "repeat" not in line(
        pd.DataFrame(X[np.arange(100) % 50], pd.date_range("2024", periods=100)), Y[np.arange(100) % 50]
    )


def sorted_tables():
    rng = np.random.default_rng(0)
    X, Y = sample(300, 30)
    for name, key in (
        ("an input", X[:, 7]),
        ("a target, falling", -Y[:, 3]),
        ("the length", (X**2).sum(axis=1)),
    ):
        yield name, X[key.argsort()], Y[key.argsort()]
    level = 2 * rng.normal(size=(60, 1)) + 0.05 * rng.normal(size=(60, 4))
    yield "one of inputs that are nearly equal", level[level[:, 0].argsort()], rng.normal(size=60)
    classes = np.repeat([2, 0, 3, 1], 40)
    yield (
        "far classes in any order",
        10 * rng.normal(size=(4, 5))[classes] + rng.normal(size=(160, 5)),
        classes,
    )
    codes = np.eye(12)[np.sort(rng.integers(12, size=200))]
    yield "one-hot classes", 3 * codes + rng.normal(size=codes.shape), codes
    scan = np.linspace(0, 60, 120)[:, None]
    yield "a scan", scan, np.cos(1.5 * scan)
    mesh = np.array(list(product(np.geomspace(1, 9, 15), repeat=3)))
    yield "a mesh", mesh, np.sin(mesh) @ [1, 2, 3]
    boards = np.array(list(product([1, -1, 0], repeat=6)))
    wins = boards @ rng.normal(size=6) > 0
    yield "categories listed class by class", boards[wins.argsort(kind="stable")], np.sort(wins)
    yield "iris", *load_iris(return_X_y=True)
    yield "wine", *load_wine(return_X_y=True)


@pytest.mark.parametrize(("X", "Y"), [pytest.param(X, Y, id=name) for name, X, Y in sorted_tables()])
def test_rows_that_are_only_sorted_are_shuffled(X, Y):
    assert line(X, Y).startswith("The rows look independent but sorted")


def unusual_series():
    rng = np.random.default_rng(0)
    X, Y = windows(autoregression([0.7] * 5, rng.normal(size=(300, 5))), 1)
    yield "a clock", np.column_stack([np.arange(299), X]), Y
    yield "a clock beside white inputs", np.column_stack([np.arange(299), rng.normal(size=(299, 5))]), Y
    peak = np.exp(6 * np.exp(-(((np.arange(56) - 25) / 6) ** 2)))
    yield "an epidemic", *windows(rng.poisson(peak[:, None], (56, 8)), 4)
    yield "a year", np.column_stack([np.arange(299) // 52, X]), Y
    yield "one activity after the other", X, np.arange(299) // 100
    yield "running totals", *windows(rng.exponential(size=(200, 5)).cumsum(axis=0), 1)
    yield "dates", pd.DataFrame(np.arange(99.0), pd.date_range("2024", periods=99)), Y[:99, 0]


@pytest.mark.parametrize(("X", "Y"), [pytest.param(X, Y, id=name) for name, X, Y in unusual_series()])
def test_a_series_is_one_although_it_is_spiky_or_has_a_column_in_order(X, Y):
    assert line(X, Y).startswith("The rows look like a series")


def test_a_scan_is_fitted_as_if_shuffled_unless_it_is_called_a_series():
    x, new = np.linspace(0, 60, 120)[:, None], np.random.default_rng(0).uniform(1, 59, (500, 1))
    y, truth = (np.cos(1.5 * each[:, 0]) + np.sin(0.7 * each[:, 0]) / 2 for each in (x, new))
    assert np.mean((st.EquivariantRegressor(kernel="rbf").fit(x, y).predict(new) - truth) ** 2) < 0.001
    assert "are taken as a series" in st.EquivariantRegressor(kernel="rbf", rows="series").fit(x, y).rows_


def test_sorted_classes_give_the_curves_and_the_holdout_of_shuffled_ones():
    X = np.random.default_rng(0).normal(size=(2000, 4))
    y, groups = np.sign(X.sum(axis=1) + 0.8), {"S4": st.symmetric(4), "none": None}
    found = []
    for rows in np.arange(2000), np.argsort(y, kind="stable"):
        selector = st.SymmetrySelector(groups, holdout=0.25).fit(X[rows], y[rows])
        curves = st.learning_curves(X[rows], y[rows], groups, [50, 400])
        found.append([*curves.table.risk, *selector.table_.risk, selector.holdout_["risk"]])
    assert_allclose(*found, rtol=0.2)


def test_the_users_own_splits_refer_to_sorted_rows_as_they_were_given():
    X, Y = (table[sample(60)[0][:, 0].argsort()] for table in sample(60))
    data = decided(X, Y)[0]
    for (_, held), (_, expected) in zip(splits(data, KFold(3)), KFold(3).split(X), strict=True):
        assert sorted(data.places[held]) == expected.tolist()


def test_the_holdout_is_the_same_in_python_and_in_the_command():
    X, Y = windows(walks(210, nodes=4), 10)
    write("X.csv", X)
    write("Y.csv", Y)
    found = run("select", "X.csv", "Y.csv", "--holdout", 0.25, "--estimator", "tied", "--json")
    selector = st.SymmetrySelector([st.symmetric(4), None], holdout=0.25).fit(X, Y)
    first = 150 + selector.gap_
    expected = np.mean((selector.predict(X[first:]) - Y[first:]) ** 2)
    assert found["holdout"] == pytest.approx({"rows": 200 - first, "risk": expected}) == selector.holdout_
    assert found["data"]["rows"] == selector.rows_
    assert_allclose(
        selector.predict(X), st.SymmetrySelector(selector.symmetries).fit(X[:150], Y[:150]).predict(X)
    )


def test_the_holdout_takes_whole_groups():
    groups = np.random.default_rng(0).integers(20, size=200)
    kept, held = decided(*sample(200), groups=groups, holdout=0.3)
    assert not set(groups[kept.places]) & set(groups[held.places])
    assert 60 <= len(held.X) < 80


def test_one_argument_overrides_the_decision():
    X, Y = windows(walks(210, nodes=4), 10)
    write("X.csv", X)
    write("Y.csv", Y)
    assert "The rows look like a series" in run("select", "X.csv", "Y.csv", "--folds", 3)
    assert "are taken as independent" in run("curves", "X.csv", "Y.csv", "-n", 20, "--rows", "independent")
    assert "give one of the two" in run("select", "X.csv", "--horizon", 2, "--rows", "unordered", status=2)
    for model in st.EquivariantRegressor(rows="sorted", ridge=1), st.SymmetrySelector([None], rows="sorted"):
        with pytest.raises(ValueError, match="rows is 'sorted'"):
            model.fit(X, Y)


@pytest.mark.parametrize("holdout", [0, 1, "a quarter", 0.001, 0.99])
def test_a_holdout_is_a_share_that_leaves_rows_on_both_sides(holdout):
    with pytest.raises(ValueError, match="holdout"):
        st.SymmetrySelector([None], holdout=holdout).fit(*sample(40))


def test_rare_events_are_kept_and_a_lone_far_target_is_refused():
    X, noise = np.random.default_rng(0).normal(size=(2, 300, 8))
    X[:, 0] = np.arange(300) % 100 == 7
    Y, selector = X + 100 * X[:, :1] + noise / 2, st.SymmetrySelector([None])
    with pytest.warns(UserWarning, match="samples 7, 107, 207.*kept"):
        assert np.mean((selector.fit(X, Y).predict(X) - Y) ** 2) < 0.3
    for study in selector.fit, lambda *tables: st.learning_curves(*tables, [None]):
        with pytest.raises(ValueError, match=r"sample 7, .*make it missing.*rows='unordered'"):
            study(X[:100], Y[:100])
    with pytest.warns(UserWarning, match="kept"):
        assert selector.set_params(rows="unordered").fit(X[:100], Y[:100]).table_.risk[0] > 50


def test_no_held_out_row_is_left_out_for_being_far():
    counts = np.random.default_rng(0).poisson(np.append(np.full(199, 5), 500)[:, None], (200, 8))
    X, Y = windows(counts, 1)
    selector = st.SymmetrySelector([None], holdout=0.25).fit(X, Y)
    risk = np.mean((selector.predict(X[-50:]) - Y[-50:]) ** 2)
    assert selector.holdout_ == pytest.approx({"rows": 50, "risk": risk})


@pytest.mark.parametrize("law", ["normal", "lognormal", "student", "rare events", "one-hot"])
@pytest.mark.parametrize(("n", "d"), [(20, 2), (200, 1), (2000, 8)])
@pytest.mark.filterwarnings("ignore:Far beyond")
def test_a_heavy_tail_is_seldom_taken_for_far_rows(law, n, d):
    rng = np.random.default_rng(0)
    draw = {
        "normal": rng.normal,
        "lognormal": rng.lognormal,
        "student": lambda size: rng.standard_t(3, size),
        "rare events": lambda size: rng.exponential(size=size) * (rng.random(size) < 0.02),
        "one-hot": lambda size: np.eye(d)[rng.integers(d, size=n)],
    }[law]
    assert sum("Far" in line(draw(size=(n, d)), rng.normal(size=n)) for _ in range(20)) <= 2


@pytest.mark.parametrize(
    ("rows", "symmetry", "values"),
    [
        (rows, list(calibration.BREAKING)[(2 - place) % 3], calibration.VALUES[place // 3])
        for place, rows in enumerate(calibration.ROWS)
    ],
)
def test_a_slice_of_the_calibration_meets_its_targets(rows, symmetry, values):
    cell = calibration.Cell(rows, "linear", symmetry, values, nodes=4, n=150)
    runs = (
        31 if values == "one far cell" else 9
    )  # half of those are refused, and some are too near to be seen
    found = calibration.measured(cell, runs=runs, curve_runs=1, seed=0)
    assert not calibration.misses(pd.DataFrame([found]))[0], found
