"""Missing targets, against dense least squares on the measured cells."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeRegressor

import symtheory as st

SYMMETRIES = {
    "none": st.trivial(6),
    "S6": st.symmetric(6),
    "mirror": st.Group([[1, 0, 3, 2, 4, 5]]),
    "ring": st.cyclic(6),
    "points": st.group("S2 outer SO(3)"),
}


def sample(n, seed=0, lost=0.2, noise=0.3):
    rng = np.random.default_rng(seed)
    X = rng.normal(1, size=(n, 6)) * [1, 2, 1, 0.5, 1, 1]
    Y = (
        X @ (np.eye(6) + 0.2 * rng.normal(size=(6, 6)))
        + rng.normal(size=6)
        + noise * rng.normal(size=X.shape)
    )
    return X, np.where(rng.random(Y.shape) < lost, np.nan, Y)


def dense(symmetry, X, Y, ridge, stiffness=np.inf, intercept=False, weights=None):
    """The map and the intercept that minimise the penalised error on the measured cells; of several, the least map."""
    Q, (n, d), k = st.Projection(symmetry), X.shape, Y.shape[1]
    basis = Q.basis.toarray()
    maps = basis if stiffness == np.inf else np.eye(d * k)
    constants = {False: np.zeros((k, 0)), True: Q.psi.invariant_part(np.eye(k)), "free": np.eye(k)}[intercept]
    rows = ~np.isnan(Y.ravel())
    roots = np.sqrt(np.ones(n) if weights is None else weights).repeat(k)[rows, None]
    A, C = roots * (np.kron(X, np.eye(k)) @ maps)[rows], roots * np.tile(constants, (n, 1))[rows]
    y, free = roots[:, 0] * Y.ravel()[rows], np.linalg.pinv(C, 1e-10)
    penalties = [np.sqrt(ridge) * maps]
    if stiffness != np.inf:
        penalties.append(np.sqrt(stiffness) * (maps - basis @ basis.T))
    design = np.vstack([A - C @ free @ A, *penalties])
    w = np.linalg.lstsq(design, np.pad(y - C @ free @ y, (0, len(design) - len(y))), 1e-11)[0]
    return (maps @ w).reshape(d, k), constants @ free @ (y - A @ w)


@pytest.mark.parametrize("symmetry", SYMMETRIES.values(), ids=SYMMETRIES)
@pytest.mark.parametrize(("n", "ridge"), [(40, 0), (40, 2), (7, 0), (7, 1e-9), (7, 0.1), (4, 0), (4, 0.1)])
@pytest.mark.parametrize("intercept", [True, False, "free"])
def test_the_tied_fit_is_the_dense_one(symmetry, n, ridge, intercept):
    X, Y = sample(n, seed=n)
    weights = np.random.default_rng(1).uniform(0.5, 3, n)
    fit = st.EquivariantRegressor(symmetry, ridge=ridge, fit_intercept=intercept).fit(
        X, Y, sample_weight=weights
    )
    theta, constant = dense(symmetry, X, Y, ridge, intercept=intercept, weights=weights)
    assert_allclose(fit.theta_, theta, atol=1e-5)
    assert_allclose(fit.intercept_, constant, atol=1e-5)


@pytest.mark.parametrize("symmetry", SYMMETRIES.values(), ids=SYMMETRIES)
@pytest.mark.parametrize("n", [5, 40])
def test_the_other_fits_are_the_dense_ones(symmetry, n):
    X, Y = sample(n)

    def fitted(estimator, intercept=False):
        return (
            st.EquivariantRegressor(symmetry, estimator=estimator, fit_intercept=intercept).fit(X, Y).theta_
        )

    for stiffness, ridge in (3, 0.5), (0, 0.5), (3, 0):
        for intercept in False, "free":
            expected = dense(symmetry, X, Y, ridge, stiffness, intercept)[0]
            difference = fitted(st.Relaxed(stiffness, ridge), intercept) - expected
            if not ridge and n == 5:  # many maps have the least error, and they agree on the measured cells
                difference = np.ma.array(X @ difference, mask=np.isnan(Y))
                difference -= difference.mean(axis=0) * bool(intercept)
            assert np.abs(difference).max() < 1e-6
    for ridge in 0, 0.5:
        free, Q = dense(st.trivial(6), X, Y, ridge)[0], st.Projection(symmetry)
        assert_allclose(fitted(st.Projected(ridge)), Q(free), atol=1e-6)
        assert_allclose(fitted(st.Soft(0.3, ridge)), 0.7 * Q(free) + 0.3 * free, atol=1e-6)


@pytest.mark.parametrize("symmetry", SYMMETRIES.values(), ids=SYMMETRIES)
@pytest.mark.parametrize("intercept", [True, "free"])
def test_the_projected_intercept_is_the_best_on_the_measured_cells(symmetry, intercept):
    X, Y = sample(30)
    free, constant = dense(st.trivial(6), X, Y, 1, intercept=True)
    best = dense(symmetry, 0 * X, Y - X @ st.Projection(symmetry)(free), 1, intercept=intercept)[1]
    for estimator, t in (st.Projected(1), 0), (st.Soft(0.3, 1), 0.3):
        fit = st.EquivariantRegressor(symmetry, estimator=estimator, fit_intercept=intercept).fit(X, Y)
        assert_allclose(fit.intercept_, (1 - t) * best + t * constant, atol=1e-7)


@pytest.mark.parametrize("estimator", [st.Tied(1e-3), st.Relaxed(0.1, 1e-3)])
def test_long_gaps_in_the_targets_of_nearly_collinear_inputs(estimator):
    rng = np.random.default_rng(0)
    X = 100 + rng.normal(size=(300, 1)).cumsum(axis=0) + 0.01 * rng.normal(size=(300, 6)).cumsum(axis=0)
    Y = X + 0.01 * rng.normal(size=X.shape)
    Y[:280, 0] = Y[40:, 1] = Y[100:250, 2] = np.nan
    symmetry = st.trivial(6) if estimator.is_equivariant else st.symmetric(6)
    fit = st.EquivariantRegressor(symmetry, estimator=estimator, fit_intercept="free").fit(X, Y)
    assert_allclose(
        fit.theta_, dense(symmetry, X, Y, 1e-3, getattr(estimator, "stiffness", np.inf), "free")[0], atol=1e-6
    )


@dataclass(frozen=True)
class OwnRidge(st.Estimator):
    penalty: float

    def fit(self, Q, X, Y):
        return np.linalg.pinv(X.T @ X + self.penalty * np.eye(X.shape[1])) @ X.T @ Y


def test_an_estimator_of_the_users_leaves_them_out_too_or_is_refused():
    X, Y = sample(40)
    fit = st.EquivariantRegressor(estimator=OwnRidge(2)).fit(X, Y)
    assert_allclose(fit.theta_, dense(st.trivial(6), X, Y, 2, intercept="free")[0], atol=1e-7)
    with pytest.raises(ValueError, match="do not settle"):
        st.EquivariantRegressor(estimator=OwnRidge(0)).fit(X[:5], Y[:5])

    class HalfProjected(st.Estimator):
        def fit(self, Q, X, Y):
            return Q(np.linalg.lstsq(X, Y)[0]) / 2

    class Tree(st.Estimator):
        def fit(self, Q, X, Y):
            return DecisionTreeRegressor(max_depth=2, random_state=0).fit(X, Y)

    halved = st.EquivariantRegressor(st.cyclic(6), estimator=HalfProjected(), fit_intercept=False).fit(X, Y)
    assert_allclose(
        halved.theta_, st.Projection(st.cyclic(6))(dense(st.trivial(6), X, Y, 0)[0]) / 2, atol=1e-7
    )
    with pytest.raises(ValueError, match="is no matrix"):
        st.EquivariantRegressor(estimator=Tree()).fit(X, Y)


@pytest.mark.parametrize("seed", range(10))
def test_a_few_cells_in_unlike_units(seed):
    X, Y = sample(4, seed, lost=0.7)
    fit = st.EquivariantRegressor(st.cyclic(6), ridge=1, fit_intercept=False).fit(X, Y)
    assert_allclose(fit.theta_, dense(st.cyclic(6), X, Y, 1)[0], atol=1e-7)
    X, Y = sample(5, seed, lost=0)
    X, Y[1, 0] = X * np.geomspace(0.03, 300, 6), np.nan
    fit = st.EquivariantRegressor(ridge=0, fit_intercept=False).fit(X, Y)
    assert_allclose(fit.theta_, dense(st.trivial(6), X, Y, 0)[0], atol=1e-5)


def test_the_least_norm_holds_beside_outputs_that_were_never_measured():
    X, Y = sample(4, lost=0)
    Y[:, 1:] = np.nan
    fit = st.EquivariantRegressor(st.cyclic(6), ridge=0, fit_intercept=False).fit(X, Y)
    assert_allclose(fit.theta_, dense(st.cyclic(6), X, Y, 0)[0], atol=1e-7)


@pytest.mark.parametrize("estimator", ["tied", "relaxed", "projected", "soft"])
def test_tuned_fits_take_any_mark_for_missing_and_are_exact_for_their_penalties(estimator):
    X, Y = sample(60)
    regressor = st.EquivariantRegressor(SYMMETRIES["mirror"], estimator=estimator)
    theta, chosen = regressor.fit(X, Y).theta_, regressor.output_estimators_
    masked = np.ma.array(np.nan_to_num(Y, nan=-9999), mask=np.isnan(Y))
    for y in (
        masked,
        list(masked),
        pd.DataFrame(Y).astype("Float64").astype(object),
        pd.DataFrame(Y).astype("Float64"),
        pytest.importorskip("polars").DataFrame(Y).fill_nan(None),
    ):
        assert_allclose(regressor.fit(X, y).theta_, theta, atol=1e-8)
    for output, own in enumerate(chosen):
        assert_allclose(
            regressor.set_params(estimator=own).fit(X, Y).theta_[:, output], theta[:, output], atol=1e-7
        )


@pytest.mark.parametrize("estimator", ["tied", "relaxed"])
def test_noise_free_targets_are_recovered_with_half_of_them_missing(estimator):
    X, Y = sample(80, lost=0.5, noise=0)
    fit = st.EquivariantRegressor(
        st.symmetric(6) if estimator == "relaxed" else None, estimator=estimator, fit_intercept="free"
    )
    assert_allclose(fit.fit(X, Y).predict(X), sample(80, lost=0, noise=0)[1], atol=0.02)
    assert fit.score(X, Y) > 0.999


def test_rarely_measured_outputs_do_not_loosen_the_relaxed_fit():
    rng, errors = np.random.default_rng(0), []
    for _ in range(6):
        X, theta = rng.normal(size=(100, 12)), np.eye(12) + 0.05 * rng.normal(size=(12, 12))
        Y = X @ theta + 0.5 * rng.normal(size=X.shape)
        Y[15:, 1:] = np.nan
        fits = (
            st.EquivariantRegressor(st.symmetric(12), estimator=name).fit(X, Y)
            for name in ("relaxed", "tied")
        )
        errors.append([((fit.theta_ - theta) ** 2).sum() for fit in fits])
    relaxed, tied = np.median(errors, axis=0)
    assert relaxed < 1.5 * tied


def test_every_error_of_a_selection_is_over_the_measured_cells():
    X, Y = sample(50)
    Y[7] = Y[10:, 5] = (
        np.nan
    )  # the last output is measured in the first fold alone, which it therefore cannot judge
    folds, weights = list(KFold(5).split(X)), np.linspace(1, 2, 50)
    groups = {name: SYMMETRIES[name] for name in ("none", "S6")}
    selector = st.SymmetrySelector(groups, ridge=1, cv=folds, gap=0, baselines={"same": lambda X: X})
    selector.fit(X, Y, sample_weight=weights)

    def risk(predict):
        errors = np.vstack([predict(kept, held) - Y[held] for kept, held in folds])
        errors[:10, 5] = np.nan
        return np.ma.average(np.ma.masked_invalid(errors**2), weights=np.tile(weights[:, None], 6))

    def fitted(name, kept, held):
        theta, constant = dense(groups[name], X[kept], Y[kept], 1, intercept=True, weights=weights[kept])
        return X[held] @ theta + constant

    for row in selector.table_.itertuples():
        assert row.risk == pytest.approx(risk(lambda *split, name=row.group: fitted(name, *split)))
    means = risk(lambda kept, _: np.ma.average(np.ma.masked_invalid(Y[kept]), 0, weights[kept]).filled(0))
    assert selector.baselines_ == pytest.approx({"mean": means, "same": risk(lambda _, held: X[held])})


@pytest.mark.parametrize("estimator", ["tied", "projected"])
def test_an_output_that_was_never_measured_is_predicted_only_through_a_symmetry(estimator, tmp_path):
    X = sample(40)[0]
    Y = 2 * X + 1
    Y[:, 2] = np.nan
    tied = st.EquivariantRegressor(st.symmetric(6), estimator=estimator, ridge=0).fit(X, Y)
    assert_allclose(tied.predict(X), 2 * X + 1, atol=1e-6)
    free = st.EquivariantRegressor(estimator=estimator, ridge=0).fit(X, Y)
    assert_allclose(free.predict(X), Y, atol=1e-6)
    assert_allclose(st.load_model(free.save(tmp_path / "model.npz")).predict(X), Y, atol=1e-6)


def test_rows_without_any_target_count_for_nothing():
    X, Y = sample(60, lost=0)
    Y[::7] = np.nan
    rows, groups = ~np.isnan(Y[:, 0]), [st.symmetric(6), None]
    for study in (
        lambda X, Y: st.SymmetrySelector(groups, gap=0).fit(X, Y).table_,
        lambda X, Y: st.diagnose(X, Y, groups).table,
        lambda X, Y: st.learning_curves(X, Y, groups, n=[15, 100], gap=0).table,
    ):
        pd.testing.assert_frame_equal(study(X, Y), study(X[rows], Y[rows]), rtol=1e-6)


def test_curves_and_searches_see_through_missing_targets():
    rng = np.random.default_rng(0)
    X, cluster = rng.normal(size=(300, 6)), np.array([0, 1, 0, 1, 1, 0])
    Y = X @ np.array([[1, -1], [0.5, 0]])[cluster][:, cluster] + rng.normal(size=X.shape)
    Y[rng.random(Y.shape) < 0.3] = np.nan
    assert st.discover(X, Y)["found clusters"] == st.young(cluster)
    curves = st.learning_curves(X, Y, {"clusters": st.young(cluster), "none": None}, n=[20, 1000])
    assert curves.best[20] == ("clusters",)
    assert_allclose(curves.table.risk[2:], 1, atol=0.2)  # the noise
    assert st.diagnose(X, Y, [st.young(cluster)]).choice is None
    Y[:200, 0] = np.nan
    assert "no forecast" in st.learning_curves(X, Y, [None], n=1000).table.note[0]


def test_missing_inputs_are_refused_with_their_name_and_count():
    X, Y = sample(20)
    frame = pd.DataFrame(X, columns=list("abcdef"))
    frame.loc[3:5, "c"] = np.nan
    with pytest.raises(ValueError, match=r"name 'c'.*lacks 3 of its 20 values.*windows"):
        st.EquivariantRegressor().fit(frame, Y)
    with pytest.raises(ValueError, match="Only targets may be missing"):
        st.EquivariantRegressor().fit(np.ma.masked_greater(X, 2), Y)
    assert_array_equal(Y, sample(20)[1])
