"""One learner for each orbit, against the tied fit, listed stabilisers and scikit-learn."""

import re
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as some
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import symtheory as st
from symtheory.kernels import RBF
from tests import DATA, brute
from tests.commands import row, run

CLUSTERS = st.young([0, 0, 0, 1, 1, 1])


def nonlinear(n, seed=0, sigma=0.1):
    """A node's output depends on its own value and on the other cluster's mean, in each cluster its own way."""
    X = brute.random_matrix((n, 6), seed)
    others = X.reshape(n, 2, 3).mean(axis=2)[:, ::-1].repeat(3, axis=1) * [1, 1, 1, -1, -1, -1]
    return X, np.sin(2 * X) + X * others + sigma * brute.random_matrix((n, 6), seed + 100)


def shared(symmetry=CLUSTERS, estimator="shared", **options):
    return st.EquivariantRegressor(symmetry, estimator=estimator, **options)


def sides(G):
    """Inputs that the group permutes, perhaps with signs, and outputs that it permutes."""
    phi = st.Representation(G)
    outputs = [phi, st.Representation.trivial(G), phi + st.Representation.trivial(G), phi.tensor_power(2)]
    inputs = [*outputs, phi + st.Representation.sign(G), phi.tensor(st.Representation.sign(G))]
    return some.builds(st.Projection, some.sampled_from(inputs), some.sampled_from(outputs))


@given(brute.groups(4).flatmap(sides), some.sampled_from([(1, 1), (2, 3)]), some.booleans(), some.booleans())
def test_with_linear_regression_it_is_the_tied_fit(Q, channels, has_intercept, has_gaps):
    assume(Q.rank)
    d, k = np.multiply(Q.shape, channels)
    X, Y, new = (2 + brute.random_matrix((2 * d + 9, width), seed) for seed, width in enumerate([d, k, d]))
    if has_gaps:
        Y[np.arange(4), np.arange(4) % k] = np.nan
    options = {"in_channels": channels[0], "out_channels": channels[1], "fit_intercept": has_intercept}
    ours, tied = (
        shared(Q, estimator, **options).fit(X, Y, sample_weight=np.linspace(0, 3, len(X))).predict(new)
        for estimator in (st.Shared(LinearRegression(fit_intercept=has_intercept)), st.Tied())
    )
    assert_allclose(ours, tied, atol=1e-5)


@given(brute.groups(5), some.sampled_from([0, 3]))
def test_with_a_kernel_it_is_kernel_ridge_on_what_each_stabiliser_fixes(G, weight):
    d, elements = G.degree, brute.closure(G.generators, G.degree)
    X, Y, new = (brute.random_matrix((7, d), seed) for seed in range(3))

    def parts(rows, node):
        """The mean of the rows' images under the elements that take this node to the first of its orbit."""
        moves = [g for g in elements if g[node] == min(h[node] for h in elements)]
        return rows @ np.mean([brute.matrix_of(g).T for g in moves], axis=0), rows[:, [node]]

    sizes = [np.mean([(parts(X, node)[part] ** 2).sum(axis=1) for node in range(d)]) for part in (0, 1)]
    factors = np.array([1, weight]) / np.sqrt(np.multiply(sizes, 1 + weight**2))

    def described(rows, nodes):
        return np.vstack([np.hstack([*map(np.multiply, factors, parts(rows, node))]) for node in nodes])

    expected = np.empty_like(new)
    for orbit in {tuple(sorted({g[node] for g in elements})) for node in range(d)}:
        fit = KernelRidge(0.1, kernel="rbf", gamma=0.5).fit(described(X, orbit), Y[:, orbit].T.ravel())
        expected[:, orbit] = fit.predict(described(new, orbit)).reshape(len(orbit), -1).T
    ours = st.Shared(kernel=RBF(1), ridge=0.1, weight=weight).fit(G, X, Y)
    assert_allclose(ours.predict(new), expected, atol=1e-5)


def test_on_a_ring_it_is_the_tied_kernel_fit():
    (X, Y), G, new = nonlinear(20), st.cyclic(6), nonlinear(5, 1)[0]
    ours = st.Shared(kernel=RBF(1), ridge=0.6, weight=0).fit(G, X, Y)
    tied = st.Tied(0.1, kernel=RBF(np.sqrt((X**2).sum(axis=1).mean()))).fit(G, X, Y)
    assert_allclose(ours.predict(new), tied.predict(new), atol=1e-8)


@pytest.mark.parametrize(
    "estimator", [st.Shared(DecisionTreeRegressor()), st.Shared(kernel="matern", ridge=0.01, landmarks=100)]
)
def test_it_is_equivariant_under_shuffles_within_16_clusters_of_49(estimator):
    rng, labels = np.random.default_rng(0), np.arange(784) // 49
    X = rng.integers(256, size=(6, 784)) / 255  # with many equal values, between which no tree may split
    model = shared(st.young(labels), estimator).fit(X[:4], np.sin(5 * X[:4]))
    g = np.argsort(labels + rng.random(784))
    assert_allclose(model.predict(X[:, g]), model.predict(X)[:, g], atol=1e-9)
    assert np.mean((model.predict(X[4:]) - np.sin(5 * X[4:])) ** 2) < 0.5 * np.sin(5 * X).var()


def test_tuning_learns_what_a_linear_fit_and_no_symmetry_cannot():
    train, test = nonlinear(40), nonlinear(300, 1, sigma=0)
    ours, free, linear = (
        1 - shared(*how).fit(*train).score(*test) for how in [(), (None,), (CLUSTERS, "tied")]
    )
    assert ours < 0.7 * free < 0.3 * linear


def test_a_few_landmarks_give_nearly_the_whole_fit():
    train, new = nonlinear(200), nonlinear(100, 1)[0]
    few, whole = (st.Shared(kernel=RBF(1), ridge=0.1, landmarks=m).fit(CLUSTERS, *train) for m in (100, 600))
    assert 0 < np.mean((few.predict(new) - whole.predict(new)) ** 2) < 0.01 * train[1].var()


def test_the_fit_has_no_units_and_ignores_rows_without_weight_or_targets():
    (X, Y), new = nonlinear(30), nonlinear(5, 1)[0]
    folds = [(np.arange(15), np.arange(15, 30)), (np.arange(15, 30), np.arange(15))]
    expected = shared(cv=folds).fit(X, Y).predict(new)
    assert_allclose(shared(cv=folds).fit(1e3 * X + 7, Y / 50 - 2).predict(1e3 * new + 7), expected / 50 - 2)
    more = np.vstack([X, 9 * new]), np.vstack([Y, new[:3], np.full((2, 6), np.nan)])
    model = shared(cv=folds).fit(*more, sample_weight=np.r_[np.ones(30), 0, 0, 0, 1, 1])
    assert_allclose(model.predict(new), expected, atol=1e-6)


def test_a_free_intercept_takes_each_nodes_own_level():
    (X, Y), new, levels = nonlinear(30), nonlinear(5, 1)[0], np.arange(6.0)
    plain, moved = (shared(fit_intercept="free").fit(X + c * levels, Y - c * levels) for c in (0, 10))
    assert_allclose(moved.predict(new + 10 * levels), plain.predict(new) - 10 * levels, atol=1e-6)


def test_a_random_regressor_takes_the_fits_seed():
    X, Y = nonlinear(10)
    first, again, other = (
        shared(CLUSTERS, st.Shared(ExtraTreesRegressor(2)), rng=rng).fit(X, Y).predict(-X)
        for rng in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert (first != other).any()


def test_a_saved_fit_predicts_frames_with_channels_in_any_order():
    (X, Y), rng = nonlinear(25), np.random.default_rng(0)
    names = [f"{node}_{channel}" for node in "abc" for channel in "xy"]
    X, Y = pd.DataFrame(X * ([1, 1e3] * 3), columns=names), pd.DataFrame(Y * ([1e-3, 1] * 3), columns=names)
    model = shared(st.symmetric(3), in_channels=2, out_channels=2).fit(X[rng.permutation(names)], Y)
    loaded = st.load_model(model.save("model.npz"))
    assert_allclose(loaded.predict(X[names[::-1]]), model.predict(X[model.feature_names_in_]), rtol=1e-7)
    swapped = X.rename(columns=lambda name: name.translate(str.maketrans("ab", "ba")))
    assert_allclose(np.asarray(loaded.predict(swapped))[:, [2, 3, 0, 1, 4, 5]], loaded.predict(X), rtol=1e-7)


def test_what_it_cannot_do_is_refused():
    X, Y = nonlinear(10)
    with pytest.raises(ValueError, match=r"permutes the outputs.*tied"):
        shared(st.Projection(CLUSTERS, st.Representation.sign(CLUSTERS))).fit(X, Y[:, 0])
    with pytest.raises(ValueError, match=r"permutes the inputs.*tied"):
        shared(st.SO(6)).fit(X, Y)
    with pytest.raises(ValueError, match="signs leave none"):
        shared(st.point_group("Ci")).fit(X[:, :3], Y[:, 0])
    neighbours = shared(CLUSTERS, st.Shared(KNeighborsRegressor()))
    with pytest.raises(ValueError, match="never holds a pickle"):
        neighbours.fit(X, Y).save("model.npz")
    assert not Path("model.npz").exists()
    with pytest.raises(ValueError, match="KNeighborsRegressor takes no sample_weight"):
        neighbours.fit(X, Y, sample_weight=np.arange(10))
    with pytest.raises(TypeError, match="one of scikit-learn's"):
        st.Shared(LinearRegression)
    with pytest.raises(ValueError, match="without a regressor"):
        st.Shared(LinearRegression(), ridge=1)


def test_the_selector_and_the_curves_find_the_true_group():
    X, Y = nonlinear(60)
    groups, trees = {"none": None, "clusters": CLUSTERS, "S6": st.symmetric(6)}, ExtraTreesRegressor(10)
    selector = st.SymmetrySelector(groups, estimator=["tied", st.Shared(trees)], cv=3).fit(X, Y)
    loaded = st.load(selector.save("select.json"))
    assert (loaded.best, str(loaded.estimator)) == ("clusters", "shared ExtraTreesRegressor(n_estimators=10)")
    assert "dimension" not in repr(loaded)
    curves = st.learning_curves(X, Y, groups, [10, 30], st.Shared(kernel="rbf", ridge=0.01))
    table = curves.table.set_index(["n", "group"]).loc[30]
    assert table.risk.idxmin() == "clusters"
    assert table.variance["none"] > table.variance["clusters"]
    assert table.floor["S6"] > table.floor["clusters"]


def test_a_simulation_with_linear_regression_has_the_tied_fits_risk():
    model, linear = st.LinearModel(np.eye(6) + 0.3), st.Shared(LinearRegression(fit_intercept=False))
    ours = st.verify(model, {"clusters": CLUSTERS}, 8, linear, trials=60, rng=0)
    tied = st.simulate(model, CLUSTERS, 8, st.Tied(), trials=4000, rng=0).risk
    (found,) = (each for each in st.load(ours.save("verify.json")).rows if each.group == "clusters")
    assert abs(found.simulated_risk - tied.mean) < 4 * np.hypot(found.risk_stderr, tied.stderr)


def test_the_commands_fit_and_forecast_a_series_with_lags():
    rng, values = np.random.default_rng(0), np.zeros((150, 4))
    for time in range(2, len(values)):
        values[time] = 2 * np.cos(values[time - 2]) + 0.3 * rng.normal(size=4)
    pd.DataFrame(values, columns=list("abcd")).to_csv("s.csv", index=False)
    series = "s.csv", "--horizon", 1, "--lags", 2, "--out", "out", "--json"
    found = run("select", *series, "--estimator", "tied,shared", "--folds", 2)
    assert row(found, "S4", estimator="shared")["risk"] < 0.2 < row(found, "S4", estimator="tied")["risk"]
    run("predict", "out/model.npz", "s.csv", "--out", "new")
    assert np.mean((pd.read_csv("new/predictions.csv").to_numpy()[:-1] - values[2:]) ** 2) < 0.2


def test_the_command_verify_sizes_its_trials_by_the_fits():
    with mock.patch("symtheory.montecarlo.functions._WORK", 0):
        found = run("verify", "--group", "S3", "--estimator", "shared", "--ridge", 0.1, "-n", 4, "--json")
    assert row(found, "S3")["trials"] == 30
    assert row(found, "S3")["simulated_risk"] < row(found, "trivial")["simulated_risk"]


def test_a_fit_that_release_0_4_0_saved_predicts_what_it_learnt():
    X, Y = nonlinear(50, 1, sigma=0)
    assert (
        np.mean((st.load_model(DATA / "release_0.4.0/model_shared.npz").predict(X) - Y) ** 2) < 0.1 * Y.var()
    )


@pytest.mark.parametrize("factors", ["[0, 1]", "[1, -1]", "[1]", "[1, NaN]"])
def test_a_saved_fit_with_impossible_factors_is_refused(factors):
    arrays = dict(np.load(DATA / "release_0.4.0/model_shared.npz"))
    arrays["layout"] = re.sub(r'"factors": ?\[.*?\]', f'"factors": {factors}', str(arrays["layout"]))
    np.savez("edited.npz", **arrays)
    with pytest.raises(ValueError, match=r"edited\.npz"):
        st.load_model("edited.npz")
