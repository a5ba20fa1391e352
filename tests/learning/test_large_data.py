"""Many rows, which are reduced, and many nodes, whose map is not written out."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import KFold, TimeSeriesSplit
from threadpoolctl import threadpool_limits

import symtheory as st
from symtheory.learning.dataset import Dataset
from symtheory.least_squares.row_sums import RowSums

KINDS = ["plain", "offset", "step", "units", "collinear", "constant", "rare", "exact"]
GROUPS = [st.cyclic(6), st.group("S3 x S3")]


def data(kind, n=2000):
    rng = np.random.default_rng(0)
    X, noise = rng.standard_normal((2, n, 6))
    match kind:
        case "step":
            X[n // 2 :] += 1e5
        case "collinear":
            X[:, 1], X[:, 2] = X[:, 0], X[:, 3] + 1e-6 * X[:, 2]
        case "constant":
            X[:, 1] = 0.1
        case "rare":
            X[: n - 30, 0] = 0
    Y = X + np.roll(X, 1, axis=1) + noise * (1e-7 if kind == "exact" else 0.5)
    units, offset = np.geomspace(1e-3, 1e3, 6) if kind == "units" else 1, 1e7 if kind == "offset" else 0
    return X * units + offset, Y + offset


@pytest.mark.parametrize("kind", KINDS)
def test_equivalent_rows_give_the_best_map_and_any_other_the_same_errors(kind):
    (X, Y), rng = data(kind), np.random.default_rng(1)
    weights = rng.uniform(0.5, 2, len(X))
    sums = RowSums(X, Y, weights)
    for rows in np.arange(100, 900), np.arange(2000), rng.integers(2000, size=1500):
        few_X, few_Y = sums.equivalent(rows)
        x, y = X[rows] - X[rows[0]], Y[rows] - Y[rows[0]]
        for W in np.linalg.lstsq(x - x.mean(axis=0), y, rcond=1e-7)[0], rng.standard_normal((6, 6)):
            b = (y - x @ W).mean(axis=0)
            found = ((few_Y - Y[rows[0]] - (few_X - X[rows[0]]) @ W - b) ** 2).mean(axis=0)
            assert_allclose(found, np.average((y - x @ W - b) ** 2, axis=0, weights=weights[rows]), rtol=1e-6)


def with_and_without_reduction(monkeypatch, work):
    calls, equivalent = [], RowSums.equivalent
    monkeypatch.setattr(RowSums, "equivalent", lambda *arguments: calls.append(1) or equivalent(*arguments))
    reduced = work()
    assert calls
    monkeypatch.setattr(Dataset, "row_sums", None)
    monkeypatch.setattr("symtheory.least_squares.ridge._MANY", np.inf)
    return reduced, work()


@pytest.mark.parametrize("kind", KINDS)
def test_the_selector_finds_the_same_from_reduced_rows(kind, monkeypatch):
    selector = st.SymmetrySelector(GROUPS, estimator=["tied", "relaxed", "soft"], cv=3, gap=0)
    tables = with_and_without_reduction(monkeypatch, lambda: selector.fit(*data(kind)).table_)
    found, expected = (table.set_index(["group", "estimator"]).sort_index() for table in tables)
    assert_allclose(found.risk, expected.risk, rtol=1e-5)
    assert_allclose(found[["variance", "f_statistic"]], expected[["variance", "f_statistic"]], rtol=1e-5)
    assert_allclose(found.bias, expected.bias, rtol=1e-5, atol=1e-6 * expected.risk.min())


ROWS = np.arange(4000)
OPTIONS = [
    {"gap": 7},
    {"fit_intercept": False},
    {"fit_intercept": "free"},
    {"cv": KFold(3, shuffle=True, random_state=0)},
    {"cv": TimeSeriesSplit(3)},
    {"cv": [(np.r_[ROWS[:3000], ROWS[:1000]], ROWS[3000:])]},
    {"symmetry": st.cyclic(3), "in_channels": 2, "out_channels": 2},
]


@pytest.mark.parametrize("estimator", ["tied", "relaxed", "projected"])
@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: str(options)[:25])
def test_any_folds_and_weights_give_the_same_fit(estimator, options, monkeypatch):
    X, Y = data("plain", len(ROWS))
    weights = np.random.default_rng(1).choice([0, 0.5, 3], len(X))

    def fitted():
        model = st.EquivariantRegressor(GROUPS[1], estimator=estimator).set_params(**options)
        return model.fit(X * [1, 9, 1, 9, 1, 9] + 5, Y + np.arange(6), sample_weight=weights)

    found, expected = with_and_without_reduction(monkeypatch, fitted)
    assert found.ridge_ == pytest.approx(expected.ridge_)
    assert_allclose(found.predict(X), expected.predict(X), atol=1e-8)


def test_threads_do_not_change_a_ranking_or_a_curve(monkeypatch):
    monkeypatch.setattr("symtheory.learning.trainer._FEWEST_ENTRIES", 0)
    X, Y = data("plain", 200)
    risks = []
    for threads in (1, 3):
        with threadpool_limits(threads):
            ranking = st.SymmetrySelector([st.cyclic(6), st.group("S3 x S3")], estimator="relaxed").fit(X, Y)
            risks.append([*ranking.table_.risk, *st.learning_curves(X, Y, GROUPS, n=[20, 50]).table.risk])
    assert_allclose(*risks, rtol=1e-12)


@pytest.mark.parametrize("estimator", ["tied", "relaxed", "projected", "soft"])
def test_shifts_of_large_images_are_fitted_with_no_square_array(estimator):
    rng, side = np.random.default_rng(0), 100
    X, new = rng.standard_normal((2, 12, side, side))
    Y, truth = ((2 * np.roll(x, 1, axis=1) - np.roll(x, 3, axis=2) + 1).reshape(12, -1) for x in (X, new))
    tracemalloc.start()
    model = st.EquivariantRegressor(st.grid_shifts(side, side), estimator=estimator).fit(X.reshape(12, -1), Y)
    predictions = pickle.loads(pickle.dumps(model)).predict(new.reshape(12, -1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < side**4  # a byte for each entry of the map
    if estimator in ("tied", "relaxed"):
        assert_allclose(predictions, truth, atol=1e-3)
    with pytest.raises(AttributeError, match="use predict"):
        model.theta_  # noqa: B018
    with pytest.raises(ValueError, match="a saved model"):
        model.save("model.npz")


@pytest.mark.parametrize("estimator", ["tied", "relaxed", "projected", "soft"])
def test_a_map_that_is_written_out_later_is_the_one_that_predicts(estimator):
    X, Y = np.random.default_rng(0).standard_normal((2, 10, 800))
    model = st.EquivariantRegressor(st.dihedral(800), estimator=estimator)
    for sign in (1, -1):
        predictions = model.fit(X, sign * X + Y).predict(X)
        assert "EquivariantRegressor" in model._repr_html_()
        assert "theta_" not in vars(model)
        assert_allclose(X @ model.coef_.T + model.intercept_, predictions, atol=1e-9)
    assert_allclose(st.load_model(model.save("model.npz")).predict(X), predictions, atol=1e-9)
    model.coef_[:], model.intercept_ = 0, np.ones(800)
    assert (model.predict(X) == 1).all()
