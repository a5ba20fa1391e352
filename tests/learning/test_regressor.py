import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as some
from numpy.testing import assert_allclose
from scipy.linalg import block_diag
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import symtheory as st
from symtheory.least_squares.two_paths import TwoPathsFold
from tests import brute
from tests.linear_data import CHAIN, THETA, error, sample, trainer_of

NAMES = ["tied", "projected", "soft", "relaxed"]


class AnyWidth(st.EquivariantRegressor):
    """scikit-learn's checks draw data of many shapes, so this one swaps the first two columns of any."""

    def fit(self, X, y, *, groups=None, sample_weight=None):
        try:
            d, k = np.asarray(X).shape[1], np.asarray(y).reshape(len(np.asarray(y)), -1).shape[1]
            G = st.young([0, 0, *range(1, d - 1)][:d])
            self.symmetry = st.Projection(G, st.Representation.trivial(G, k))
        except (IndexError, TypeError, ValueError):
            pass  # it is for the regressor to refuse such data
        try:
            return super().fit(X, y, groups=groups, sample_weight=sample_weight)
        finally:
            self.symmetry = None


@parametrize_with_checks(
    [
        st.EquivariantRegressor(),
        AnyWidth(estimator="relaxed"),
        st.SymmetrySelector({"none": None}, cv=2),
        st.InvariantScaler(),
    ],
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@given(
    brute.projections(),
    some.sampled_from([0, 0.7]),
    some.sampled_from([(1, 1), (2, 3)]),
    some.sampled_from([False, True, "free"]),
)
def test_the_tied_fit_solves_the_explicit_problem(Q, ridge, channels, fit_intercept):
    whole = st.Projection(Q.phi.channels(channels[0]), Q.psi.channels(channels[1]))
    (d, k), n = whole.shape, whole.shape[0] + 3
    X, Y = (part + 2 for part in sample(brute.random_matrix((d, k)), n))
    weights = np.linspace(0.2, 3, n)
    model = st.EquivariantRegressor(
        Q, ridge=ridge, fit_intercept=fit_intercept, in_channels=channels[0], out_channels=channels[1]
    ).fit(X, Y, sample_weight=weights)
    basis = whole.basis.toarray()
    invariant = st.Projection(whole.psi, st.Representation.trivial(Q.group)).basis.toarray()
    intercepts = {False: np.zeros((k, 0)), True: invariant, "free": np.eye(k)}[fit_intercept]
    design = np.hstack([np.kron(X, np.eye(k)) @ basis, np.tile(intercepts, (n, 1))])
    roots, penalty = np.repeat(weights**0.5, k), ridge**0.5 * np.eye(whole.rank, design.shape[1])
    targets = np.append(roots * Y.ravel(), np.zeros(whole.rank))
    solution = np.linalg.lstsq(np.vstack([roots[:, None] * design, penalty]), targets)[0]
    assert_allclose(model.theta_.ravel(), basis @ solution[: whole.rank], atol=1e-7)
    assert_allclose(model.predict(X).ravel(), design @ solution, atol=1e-7)
    assert model.dimension_ == whole.rank


def test_the_projected_fit_is_ridge_and_then_q():
    X, Y = sample(brute.random_matrix((16, 8)), 30)
    model = st.EquivariantRegressor(G := CHAIN["halves"], estimator="projected", ridge=2, in_channels=2).fit(
        X, Y + 5
    )
    assert_allclose(
        model.theta_, st.Projection(st.Representation(G).channels(2), G)(Ridge(2).fit(X, Y).coef_.T)
    )
    assert np.ptp(model.intercept_.reshape(2, 4), axis=1) == pytest.approx(0)


def cross_validated(G, estimator, X, Y):
    model = st.EquivariantRegressor(G, estimator=estimator)
    return -cross_val_score(model, X, Y, cv=KFold(5), scoring="neg_mean_squared_error").mean()


def test_the_projected_fit_searches_for_its_own_penalty():
    X, Y = sample(np.eye(12) / 3, 40, sigma=1)
    G = st.symmetric(12)
    free, own = (st.EquivariantRegressor(H, estimator="projected").fit(X, Y).ridge_ for H in (None, G))
    errors = [cross_validated(G, st.Projected(ridge), X, Y) for ridge in (free, own, 4 * own)]
    assert errors[1] < min(0.98 * errors[0], errors[2])


def test_the_relaxed_search_sees_the_errors_of_the_fits_themselves():
    G = st.group("C3 x S2")
    Q = st.Projection(G, st.Representation(G) + st.Representation.sign(G).tensor(G))
    X, Y = (part + np.arange(part.shape[1]) for part in sample(brute.random_matrix(Q.shape), 20))
    folds = TwoPathsFold.all_of(trainer_of(X, Y, Q, "relaxed").on(np.arange(20)).problem)
    seen = sum(fold.errors(30, np.array([0]))[0] for fold in folds) / Y.size
    assert seen == pytest.approx(cross_validated(Q, st.Relaxed(30), X, Y))


@pytest.mark.parametrize("name", ["soft", "relaxed"])
@pytest.mark.parametrize(("asymmetry", "share"), [(0, 1.03), (0.07, 0.96), (3, 1.03)])
def test_a_loose_symmetry_does_as_well_as_either_end_and_better_between(name, asymmetry, share):
    G, theta = st.symmetric(20), np.eye(20) + asymmetry * brute.random_matrix((20, 20))
    models = st.EquivariantRegressor(G, estimator=name), st.EquivariantRegressor(G), st.EquivariantRegressor()
    loose, *ends = (error(model.fit(*sample(theta, 80)), *sample(theta, 2000, seed=1)) for model in models)
    assert loose < share * min(ends)


@pytest.mark.parametrize("seed", range(3))
def test_the_relaxed_search_ends_at_a_local_optimum(seed):
    """One direction of the inputs is so strong that it misleads the tied fit, from which the search starts."""
    X, noise = np.random.default_rng(seed).standard_normal((2, 30, 8))
    X += 30 * X[:, :1] * np.arange(8)
    Y = X @ (np.eye(8) + 0.05 * brute.random_matrix((8, 8), 9)) + noise / 2
    chosen = st.EquivariantRegressor(CHAIN["all"], estimator="relaxed", ridge=1e-6).fit(X, Y).estimator_
    near = [st.Relaxed(chosen.stiffness * factor, 1e-6) for factor in (1, 1 / 3, 3)]
    own, *others = (cross_validated(CHAIN["all"], estimator, X, Y) for estimator in near)
    assert chosen.ridge == 1e-6
    assert 0 < chosen.stiffness < np.inf
    assert own < 1.001 * min(others)


def test_the_relaxed_fit_keeps_a_ridge_under_offsets_that_break_the_symmetry():
    (X, Y), (new, truth) = (sample(np.eye(20) / 5, n, seed=n, sigma=1) for n in (30, 500))
    offsets = 1e6 * np.arange(20)
    models = st.EquivariantRegressor(st.symmetric(20), estimator="relaxed"), st.EquivariantRegressor()
    relaxed, free = (error(model.fit(X, Y + offsets), new, truth + offsets) for model in models)
    assert relaxed < 1.05 * free


@pytest.mark.parametrize("estimator", ["tied", "projected", "relaxed"])
@pytest.mark.parametrize("text", ["1^20", "S2^10"])
@pytest.mark.parametrize("is_collinear", [False, True])
def test_the_defaults_are_safe_near_the_peak(estimator, text, is_collinear):
    rng, G = np.random.default_rng(0), st.group(text)
    theta, mixing = st.Projection(G)(brute.random_matrix((20, 20))) / 3, np.eye(20)
    if is_collinear:
        mixing = np.repeat(rng.standard_normal((20, 5)), 4, axis=1) / 4 + 1e-9 * mixing
    for n in (9, 10, 11, 19, 20, 21, 22) * 3:
        X, new = rng.standard_normal((n, 20)) @ mixing, rng.standard_normal((500, 20)) @ mixing
        model = st.EquivariantRegressor(G, estimator=estimator).fit(
            X, X @ theta + rng.standard_normal((n, 20))
        )
        assert np.mean((model.predict(new) - new @ theta) ** 2) < 1.3 * np.mean(
            (new @ theta) ** 2
        )  # what predicting 0 costs


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_clean_data_are_fitted_closely_at_any_scale(scale):
    X, Y = sample(THETA, 40, sigma=0)
    assert_allclose(
        st.EquivariantRegressor(CHAIN["halves"]).fit(scale * X, scale * Y).theta_, THETA, atol=1e-5
    )


@pytest.mark.parametrize("ridge", ["auto", 0])
def test_what_never_varies_gets_no_weight(ridge):
    X, Y = sample(THETA, 20)
    same_on_all_nodes = st.EquivariantRegressor(CHAIN["all"], ridge=ridge).fit(X[:, [0] * 8], Y)
    assert np.ptp(same_on_all_nodes.theta_) < 1e-12
    assert not st.EquivariantRegressor(ridge=ridge).fit(np.full((20, 8), 0.1), Y).theta_.any()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("unit", [1e6, 1e8, 1e-8])
def test_the_automatic_fit_does_not_depend_on_the_channels_units(name, unit):
    X, noise = np.random.default_rng(0).standard_normal((2, 60, 4, 2))
    Y = np.stack([X[:, :, 0] + 0.01 * noise[:, :, 0], noise[:, :, 1]], axis=2)
    model = st.EquivariantRegressor(st.symmetric(4), estimator=name, in_channels=2, out_channels=2)

    def predictions(units):
        inputs, outputs = ((part * units).reshape(60, 8) for part in (X, Y))
        return model.fit(inputs, outputs).predict(inputs).reshape(Y.shape) / units

    assert_allclose(predictions([1, unit]), predictions([1, 1]), atol=1e-6)


@pytest.mark.parametrize("unit", [1e6, 1e8])
def test_a_large_channel_does_not_hide_the_signal_in_a_small_one(unit):
    X, noise = np.random.default_rng(0).standard_normal((2, 60, 4, 2))
    inputs, Y, G = (X * [1, unit]).reshape(60, 8), X[:, :, 0] + 0.01 * noise[:, :, 0], st.symmetric(4)
    undeclared = st.Projection(st.Representation(G).channels(2), G)
    for symmetry, channels in [(G, 2), (undeclared, 2), (undeclared, 1), (None, 1)]:
        assert (
            st.EquivariantRegressor(symmetry, in_channels=channels).fit(inputs, Y).score(inputs, Y) > 0.9998
        )
    numeric = st.EquivariantRegressor(ridge=30, in_channels=2).fit(inputs, Y)
    assert_allclose(
        numeric.predict(inputs), Ridge(30, solver="svd").fit(inputs, Y).predict(inputs), atol=1e-6
    )


def test_the_relaxed_fit_holds_back_each_nodes_level_by_its_stiffness():
    """The dense solution of the problem that docs/data.md states, and the same effect with a kernel."""
    rng, G, (n, d), stiffness, ridge = np.random.default_rng(0), st.cyclic(5), (30, 5), 3, 0.5
    X, Y = rng.normal(size=(n, d)), rng.normal(size=(n, d)) + np.arange(d)
    Q = np.array([st.Projection(G)(each).ravel() for each in np.eye(d * d).reshape(-1, d, d)])
    centred, mean = X - X.mean(axis=0), np.full((d, d), 1 / d)
    # The unknowns are W and the predictions at the mean input. Those stray by their distance from an invariant
    # intercept plus the equivariant path's part, so the comparison is made where the mean input is invariant.
    design = np.hstack([np.kron(centred, np.eye(d)), np.tile(np.eye(d), (n, 1))])
    levels = stiffness * (np.eye(d) - mean) / (centred**2).sum(axis=1).mean()
    penalty = block_diag(ridge * np.eye(d * d) + stiffness * (np.eye(d * d) - Q), levels)
    expected = design @ np.linalg.solve(design.T @ design + penalty, design.T @ Y.ravel())
    model = st.EquivariantRegressor(G, estimator=st.Relaxed(stiffness, ridge))
    assert_allclose(model.fit(centred + 7, Y).predict(centred + 7).ravel(), expected)

    def spread_of_levels(estimator):
        return np.ptp(model.set_params(estimator=estimator).fit(centred, Y).predict(centred).mean(axis=0))

    for kernel in None, st.kernels.Polynomial(1), st.kernels.RBF(3):
        assert spread_of_levels(st.Relaxed(1e-3, ridge, kernel=kernel)) > 0.95 * np.ptp(Y.mean(axis=0))
    for kernel in None, st.kernels.Polynomial(1):
        assert spread_of_levels(st.Relaxed(1e9, ridge, kernel=kernel)) < 1e-5


def test_labels_as_text_are_refused_with_a_way_to_code_them():
    with pytest.raises(ValueError, match=r"y: .*'yes'.*get_dummies"):
        st.EquivariantRegressor().fit(np.eye(3), np.array(["yes", "no", "no"]))


def test_channels_that_the_symmetry_swaps_share_their_unit():
    swap = st.Representation(st.group("S2"), [[3, 2, 1, 0]])
    X, Y = sample(np.eye(4), 12)
    theta = st.EquivariantRegressor(swap, in_channels=2, out_channels=2).fit(X * [1, 9, 1, 9], Y).theta_
    assert_allclose(theta, st.Projection(swap)(theta))


@pytest.mark.parametrize("name", NAMES)
def test_large_offsets_do_not_bend_the_map(name):
    theta, (X, noise) = np.eye(4) + 0.5, np.random.default_rng(0).standard_normal((2, 200, 4))
    X += 1e6 * np.arange(4)
    options = {"estimator": name, "fit_intercept": True if name in ("tied", "relaxed") else "free"}
    selector = st.SymmetrySelector({"none": None, "S4": st.symmetric(4)}, cv=4, **options)
    selector.fit(X, X @ theta + noise / 10)
    assert_allclose(selector.best_estimator_.theta_, theta, atol=0.01)
    assert selector.best_ == "S4"


def test_groups_reach_the_folds_of_the_penalty():
    rng = np.random.default_rng(0)
    X, Y = (
        np.tile(part, (10, 1)) + 0.01 * rng.standard_normal((240, 20))
        for part in sample(np.eye(20) / 3, 24, sigma=1)
    )
    subjects, test = np.tile(np.arange(24), 10), sample(np.eye(20) / 3, 500, seed=1, sigma=1)
    by_subject = np.argsort(subjects, kind="stable")
    listed = error(st.EquivariantRegressor().fit(X[by_subject], Y[by_subject]), *test)
    assert error(st.EquivariantRegressor().fit(X, Y), *test) > 2 * listed
    for model in (st.EquivariantRegressor(), st.SymmetrySelector({"none": None}, cv=3)):
        assert error(model.fit(X, Y, groups=[f"s{i}" for i in subjects]), *test) == pytest.approx(
            listed, rel=0.03
        )
    assert model.table_.risk[0] < 1.3 * listed


@pytest.mark.parametrize("name", NAMES)
def test_a_weight_of_two_is_a_repeated_row(name):
    X, Y = (part + np.arange(8) for part in sample(THETA + 0.1 * brute.random_matrix((8, 8), 1), 20))
    counts, model = np.arange(20) % 3, st.EquivariantRegressor(CHAIN["halves"], estimator=name)
    rows = np.repeat(np.arange(20), counts)
    repeated = clone(model).fit(X[rows], Y[rows], groups=rows)
    assert_allclose(model.fit(X, Y, sample_weight=counts).predict(X), repeated.predict(X))


def test_pipelines_searches_and_frames():
    X, Y = sample(THETA, 60)
    frame = pd.DataFrame(X, columns=list("abcdefgh"))
    pipeline = make_pipeline(FunctionTransformer(), st.EquivariantRegressor())
    search = GridSearchCV(pipeline, {"equivariantregressor__symmetry": list(CHAIN.values())}).fit(
        frame, pd.DataFrame(Y)
    )
    assert search.best_params_["equivariantregressor__symmetry"] == CHAIN["halves"]
    selector = st.SymmetrySelector(CHAIN).fit(frame, Y)
    assert_allclose(selector.predict(frame.iloc[:, ::-1]), selector.predict(frame))
    with pytest.raises(ValueError, match="lacks the column 'a'"):
        selector.predict(frame.rename(columns={"a": "z"}))
    assert clone(st.EquivariantRegressor(CHAIN["all"])).fit(X, X.sum(axis=1)).coef_ == pytest.approx(
        1, abs=1e-4
    )


def test_frames_are_matched_by_name():
    names, (X, Y) = list("abcdefgh"), sample(THETA, 30)
    frame, target = pd.DataFrame(X, columns=names), pd.DataFrame(Y, columns=names)
    G, shuffled, backwards = CHAIN["halves"], list("aebfcgdh"), names[::-1]
    expected = pd.DataFrame(st.EquivariantRegressor(G).fit(X, Y).predict(X), columns=names)
    for symmetry, columns in [(G, names), (G.named(names), shuffled)]:
        for model in (
            st.EquivariantRegressor(symmetry),
            st.SymmetrySelector({"G": symmetry, "none": None}, cv=3),
        ):
            assert_allclose(
                model.fit(frame[columns], target[backwards]).predict(frame[columns]), expected[backwards]
            )
    with pytest.raises(ValueError, match="no node is called 'z'"):
        st.EquivariantRegressor(G.named(names)).fit(frame.rename(columns={"a": "z"}), Y)


def test_lagged_frames_give_one_result_in_any_order():
    G, (X, Y) = st.young([0, 0, 1]).named("abc"), sample(brute.random_matrix((6, 3)), 30)
    frame = pd.DataFrame(X, columns=[f"{node}_lag{lag}" for node in "abc" for lag in (0, 1)])
    model = st.EquivariantRegressor(G, in_channels=2)
    expected, by_lag = model.fit(X, Y).predict(X), frame.iloc[:, [4, 0, 2, 5, 1, 3]]
    target = pd.DataFrame(Y, columns=list("abc"))[list("bca")]
    assert_allclose(model.fit(by_lag, target).predict(by_lag), expected[:, [1, 2, 0]])


@given(brute.projections(), some.sampled_from([1, 2]))
def test_the_scaler_commutes_with_the_group(Q, channels):
    phi = Q.phi.channels(channels)
    X = (brute.random_matrix((9, phi.dimension)) + 1) * np.arange(1, phi.dimension + 1)
    scaler, g = st.InvariantScaler(Q, channels).fit(X), phi(Q.group.random_element(rng=0))
    assert_allclose(scaler.transform(X @ g), scaler.transform(X) @ g, atol=1e-7)
    assert_allclose((scaler.transform(X).reshape(-1, channels) ** 2).mean(axis=0), 1)
    assert_allclose(scaler.inverse_transform(scaler.transform(X)), X)


def test_the_scaler_keeps_a_pipeline_right():
    X, noise = np.random.default_rng(0).standard_normal((2, 50, 8))
    X, G = (X + 5) * np.arange(1, 9), CHAIN["halves"].named("abcdefgh")
    Y, frame = X @ THETA + noise / 10, pd.DataFrame(X, columns=list("abcdefgh"))[list("aebfcgdh")]
    pipeline, target = (
        make_pipeline(st.InvariantScaler(G), st.EquivariantRegressor(G)),
        pd.DataFrame(Y, columns=G.nodes),
    )
    assert error(pipeline.fit(frame, target), frame, Y) < 0.012
    assert error(make_pipeline(StandardScaler(), st.EquivariantRegressor(G)).fit(X, Y), X, Y) > 1
    X[:, 3] = 0.1
    assert_allclose(
        st.InvariantScaler(CHAIN["none"]).fit_transform(X), StandardScaler().fit_transform(X), atol=1e-12
    )


def test_bad_data_name_the_place():
    X, Y = sample(THETA, 20)
    frame = pd.DataFrame(X, columns=list("abcdefgh"), copy=True)
    frame.iloc[3, 2] = np.nan
    with pytest.raises(ValueError, match=r"X contains NaN at row 3, column 2 .*'c'"):
        st.SymmetrySelector(CHAIN).fit(frame, Y)
    with pytest.raises(ValueError, match=r"y's largest entry is .*e\+81; rescale"):
        st.EquivariantRegressor().fit(X, 1e80 * Y)
    with pytest.raises(ValueError, match="pass in_channels=2"):
        st.EquivariantRegressor(st.symmetric(4)).fit(X, Y[:, :4])
    with pytest.raises(ValueError, match="'C3': X has 8 columns"):
        st.SymmetrySelector({"C3": st.cyclic(3)}).fit(X, Y)


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"estimator": st.Tied(), "ridge": 1}, {}, "used as given"),
        ({"estimator": "lasso"}, {}, "choose from"),
        ({"cv": [([0, 1], [])]}, {}, "rows on both sides"),
        ({"fit_intercept": "yes"}, {}, "True, False and 'free'"),
        ({}, {"groups": [0, 1]}, "one label for each of the 20 rows"),
        ({}, {"groups": [0] * 19 + [None]}, "no label at row 19"),
        ({}, {"sample_weight": [-1] + [1] * 19}, "negative"),
    ],
)
def test_bad_options_name_the_way_forward(options, arguments, message):
    with pytest.raises(ValueError, match=message):
        st.EquivariantRegressor(**options).fit(*sample(THETA, 20), **arguments)
