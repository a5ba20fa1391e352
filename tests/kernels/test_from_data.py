"""Kernels in the regressor, the selector, the curves, saved models and the commands."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

import symtheory as st
from symtheory.estimators.built_in import engine_for, with_kernel
from symtheory.estimators.recipe import Recipe
from symtheory.learning.dataset import Dataset
from symtheory.learning.trainer import Candidate, Trainer
from tests.commands import run

C5 = st.cyclic(5)


def ring(n, noise=0.1, seed=0):
    """A target that has the ring's turns, but not its mirrors, and that no linear map helps with."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 5))
    return X, X * np.roll(X, 1, axis=1) + noise * rng.normal(size=X.shape)


@pytest.mark.parametrize("kernel", ["rbf", "matern", "polynomial", "ntk"])
def test_a_name_is_tuned_whatever_the_units_and_the_offset(kernel):
    (X, Y), (new, truth) = ring(120), ring(200, noise=0, seed=1)
    found = st.EquivariantRegressor(C5, kernel=kernel).fit(X, Y).predict(new)
    assert np.mean((found - truth) ** 2) < 0.15 * np.mean(truth**2)
    moved = st.EquivariantRegressor(C5, kernel=kernel).fit(1e4 * X + 1e7, 1e-3 * Y + 5)
    assert 1e3 * (moved.predict(1e4 * new + 1e7) - 5) == pytest.approx(found, abs=1e-3)


def test_the_choice_is_as_good_as_a_grid_on_the_same_folds():
    X, Y = ring(60, noise=0.3)
    folds = list(KFold(5).split(X))

    def error(estimator):
        model = st.EquivariantRegressor(C5, estimator=estimator)
        return sum(((model.fit(X[a], Y[a]).predict(X[b]) - Y[b]) ** 2).sum() for a, b in folds)

    grid = [
        st.Tied(ridge, kernel=st.kernels.RBF(length))
        for ridge in 10.0 ** np.arange(-6, 1)
        for length in (1, 2, 4, 8)
    ]
    assert error(st.EquivariantRegressor(C5, kernel="rbf").fit(X, Y).estimator_) < 1.03 * min(
        map(error, grid)
    )


@pytest.mark.parametrize("kind", [st.Tied, st.Projected, st.Soft, st.Relaxed])
def test_a_folds_error_is_that_of_a_fit_to_its_rows(kind):
    X, Y = ring(40)
    estimator = with_kernel(kind, st.kernels.Matern(3), 0.01, 0.3)
    data = Dataset.of(X, Y + np.arange(5), 1, 1)
    problem = Trainer(data, Candidate.of(C5, data), Recipe(estimator)).problem
    model = st.EquivariantRegressor(C5, estimator=estimator)
    errors = [
        ((model.fit(X[a], data.Y[a]).predict(X[b]) - data.Y[b]) ** 2).sum()
        for a, b in problem.training.splits
    ]
    held_out = partial(engine_for(estimator).held_out_error, problem, np.isnan(Y), data.weights)
    assert list(map(held_out, problem.training.splits)) == pytest.approx(errors)


def test_what_is_given_is_kept():
    X, Y = ring(40)
    assert st.EquivariantRegressor(C5, kernel=st.kernels.RBF(7)).fit(
        X, Y
    ).estimator_.kernel == st.kernels.RBF(7)
    assert st.EquivariantRegressor(C5, kernel="rbf", ridge=0.25).fit(X, Y).ridge_ == 0.25


def test_the_relaxed_fit_lets_go_of_a_wrong_symmetry():
    (X, Y), (new, truth) = ring(100), ring(200, noise=0, seed=1)
    tied, relaxed = (
        np.mean(
            (
                st.EquivariantRegressor(st.dihedral(5), estimator=name, kernel="rbf").fit(X, Y).predict(new)
                - truth
            )
            ** 2
        )
        for name in ("tied", "relaxed")
    )
    assert relaxed < tied / 5


def test_the_selector_and_the_curves_find_a_symmetry_that_linear_maps_cannot_see():
    X, Y = ring(60)
    groups = {"turns": C5, "mirrors too": st.dihedral(5), "none": None}
    selector = st.SymmetrySelector(groups, kernel="rbf", cv=4).fit(X, Y)
    assert selector.best_ == "turns"
    assert st.load(selector.save("select.json")).estimator == selector.best_estimator_.estimator_
    curves = st.learning_curves(
        X, Y, groups, [40, 200], st.Tied(1e-3, kernel=st.kernels.RBF(4)), progress=False
    )
    assert curves.best[40][0] == "turns"
    assert curves.table.risk[curves.table.n == 200].isna().all()


@pytest.mark.parametrize(
    "options",
    [
        {"kernel": "matern"},
        {"kernel": "polynomial", "estimator": "relaxed"},
        {"estimator": st.Augmented(2, 0.1, kernel=st.kernels.RBF(2))},
        {"estimator": st.Averaged(2, 0.1, kernel=st.kernels.NeuralTangent(1))},
    ],
)
@pytest.mark.parametrize("G", [C5, st.group("S5 outer 1")], ids=["turns", "all"])
def test_a_saved_model_takes_named_columns_in_any_order(options, G):
    X, Y = ring(50)
    nodes, order = list("abcde"), np.random.default_rng(0).permutation(10)
    inputs, outputs = (
        pd.DataFrame(np.dstack(pair).reshape(50, 10), columns=[f"{n}_{c}" for n in nodes for c in "uv"]).iloc[
            :, order
        ]
        for pair in ((X, 100 * X**2 + 7), (Y, X**3 / 1000))
    )
    model = st.EquivariantRegressor(G.named(nodes), in_channels=2, out_channels=2, **options).fit(
        inputs, outputs
    )
    loaded = st.load_model(model.save("model.npz"))
    assert loaded.output_names == list(outputs)
    assert loaded.predict(inputs.iloc[:, ::-1]) == pytest.approx(model.predict(inputs))
    assert not hasattr(loaded, "theta")


def test_an_output_in_small_units_gets_penalties_of_its_own_and_is_saved():
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(2, 150, 3))

    def targets(rows):
        return np.column_stack([1000 * rng.normal(size=150), np.sin(rows[:, 0]) * rows[:, 1]])

    model = st.EquivariantRegressor(kernel="rbf").fit(X, targets(X))
    assert np.mean((model.predict(new) - targets(new))[:, 1] ** 2) < 0.1
    assert st.load_model(model.save("model.npz")).predict(new) == pytest.approx(model.predict(new))


def test_a_large_groups_polynomial_fit_is_saved():
    X = np.random.default_rng(0).normal(size=(40, 12))
    model = st.EquivariantRegressor(st.symmetric(12), kernel="polynomial").fit(X, X**2)
    assert st.load_model(model.save("model.npz")).predict(2 * X) == pytest.approx(4 * X**2, abs=1e-3)


def test_the_commands_fit_save_and_apply_a_kernel():
    X, Y = ring(50)
    for name, table in (
        ("X.csv", np.hstack([X, X[:, :3] * 0 + 1 + Y[:, :3] ** 2])),
        ("Y.csv", Y.sum(axis=1)[:, None]),
    ):
        np.savetxt(name, table, delimiter=",")
    options = "X.csv", "Y.csv", "--group", "C5 x 1^3", "--kernel", "rbf"
    text = run("select", *options, "--estimator", "tied", "--folds", 3, "--out", "fit")
    assert "S8 is left out" in text
    assert "rbf kernel of length" in text
    assert "model.npz holds the training inputs" in text
    run("predict", "fit/model.npz", "X.csv", "--out", "new")
    expected = st.load_model("fit/model.npz").predict(np.loadtxt("X.csv", delimiter=","))
    assert pd.read_csv("new/predictions.csv").to_numpy() == pytest.approx(expected)
    assert "no Θ" in run("tradeoff", "--theta", "fit/model.npz", status=2)
    assert run("curves", *options, "-n", 12, "--ridge", 0.1, "--json")["estimator"] == "tied rbf"


def test_a_series_is_forecast_with_a_kernel():
    series = np.tile([0.3, 0.6], (80, 1))
    for t in range(79):
        series[t + 1] = 3.8 * series[t] * (1 - series[t])
    pd.DataFrame(series, columns=["north", "south"]).to_csv("series.csv", index=False)
    run(
        "select",
        "series.csv",
        "--horizon",
        1,
        "--kernel",
        "polynomial",
        "--estimator",
        "tied",
        "--out",
        "fit",
    )
    run("predict", "fit/model.npz", "series.csv", "--out", "new")
    assert pd.read_csv("new/predictions.csv").to_numpy() == pytest.approx(
        3.8 * series * (1 - series), abs=1e-4
    )


def test_a_damaged_kernel_model_is_refused():
    path = (
        st.EquivariantRegressor(C5, estimator=st.Tied(1, kernel=st.kernels.RBF(1)))
        .fit(*ring(20))
        .save("model.npz")
    )
    arrays = dict(np.load(path))
    np.savez(path, **arrays | {"centres": arrays["centres"][1:]})
    with pytest.raises(ValueError, match="do not match"):
        st.load_model(Path(path))


@pytest.mark.parametrize("frequency", [3, 4])
def test_a_target_much_finer_than_the_inputs_spread_is_found(frequency):
    rng = np.random.default_rng(0)
    X, new = rng.uniform(-3, 3, (2, 400, 2))
    y, truth = (np.sin(frequency * rows).prod(axis=1) for rows in (X, new))
    model = st.EquivariantRegressor(st.symmetric(2), kernel="rbf").fit(X, y + 0.1 * rng.normal(size=400))
    assert model.score(new, truth) > 0.8


@pytest.mark.parametrize("kernel", ["rbf", "matern"])
@pytest.mark.parametrize("outlier", [100, 1000])
@pytest.mark.filterwarnings("ignore:Far beyond")
def test_one_far_input_does_not_spoil_the_length(kernel, outlier):
    (X, Y), (new, truth) = ring(120), ring(200, noise=0, seed=1)
    X[0, 0] = outlier
    assert st.EquivariantRegressor(C5, kernel=kernel).fit(X, Y).score(new, truth) > 0.7


@pytest.mark.parametrize(
    ("kernel", "factor", "is_correct"),
    [("polynomial", 30, False), ("polynomial", 300, False), ("polynomial", 100, True), ("rbf", 100, True)],
)
@pytest.mark.filterwarnings("ignore:Far beyond")
def test_one_far_row_does_not_choose_the_penalty(kernel, factor, is_correct):
    (X, Y), (new, truth) = ring(120), ring(200, noise=0, seed=1)
    X[0] = factor * np.array([1, 0.5, -1, 2, 1])
    Y[0] = X[0] * np.roll(X[0], 1) if is_correct else Y[0]
    assert st.EquivariantRegressor(C5, kernel=kernel).fit(X, Y).score(new, truth) > 0.9


def test_a_far_row_counts_in_the_risk_only_if_it_is_kept():
    X, Y = ring(60)
    X[0] *= 30
    selector = st.SymmetrySelector({"turns": C5}, kernel="polynomial", cv=3)
    with pytest.warns(UserWarning, match="sample 0.*left out"):
        assert selector.fit(X, Y).table_.risk[0] < 0.1
    with pytest.warns(UserWarning, match="sample 0.*kept"):
        assert selector.set_params(rows="unordered").fit(X, Y).table_.risk[0] > 10


@pytest.mark.parametrize(("kernel", "factor"), [("polynomial", 1e3), ("rbf", 1e6)])
def test_a_row_of_any_size_gives_the_fit_without_it(kernel, factor):
    (X, Y), model = ring(80), st.EquivariantRegressor(C5, kernel=kernel)
    expected = model.fit(X[1:], Y[1:]).predict(X[1:])
    X[0] *= factor
    with pytest.warns(UserWarning, match="sample 0"):
        assert model.fit(X, Y).predict(X[1:]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("rows", ["auto", "unordered"])
def test_one_far_cell_does_not_blind_its_channel(rows):
    X, new = np.random.default_rng(0).normal(size=(2, 100, 8))
    Y, truth = (np.sin(2 * table[:, ::2]) + 0.3 * table[:, 1::2] for table in (X, new))
    X[50, 2] = 1000
    with pytest.warns(UserWarning, match="sample 50"):
        model = st.EquivariantRegressor(st.symmetric(4), kernel="rbf", in_channels=2, rows=rows).fit(X, Y)
    assert model.channel_scales_ == pytest.approx(1, abs=0.15)
    assert model.score(new, truth) > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_tuning_does_not_stop_on_a_plateau(seed):
    """The nodes share a large level, and the target depends on their small differences."""
    rng = np.random.default_rng(seed)
    X, new = (2 * rng.normal(size=(n, 1)) + 0.05 * rng.normal(size=(n, 4)) for n in (60, 500))
    Y, truth = (abs(table - np.roll(table, 1, 1)) for table in (X, new))
    model = st.EquivariantRegressor(st.cyclic(4), kernel="ntk").fit(X, Y + 0.001 * rng.normal(size=X.shape))
    assert model.score(new, truth) > 0.75


def test_of_equally_good_penalties_the_tamer_is_taken():
    def reach(rng):
        X = rng.uniform(-2, 2, size=(80, 4))
        model = st.EquivariantRegressor(st.cyclic(4), kernel="rbf")
        return abs(model.fit(X, np.tanh(X) + 0.01 * rng.normal(size=X.shape)).predict(5 * X)).max()

    assert np.median([reach(np.random.default_rng(seed)) for seed in range(5)]) < 10


def test_a_small_curve_needs_no_gram_matrix_of_all_the_rows():
    X, Y = np.random.default_rng(0).normal(size=(2, 20_000, 3))
    estimator = st.Tied(1, kernel=st.kernels.RBF(2))
    assert st.learning_curves(X, Y, [None], [50, 100], estimator).table.risk.between(1, 1.2).all()
    with pytest.raises(ValueError, match="limit is 16,384 rows"):
        st.learning_curves(X, Y, [None], [50, 17_000], estimator)


@pytest.mark.parametrize("scale", [1, 0], ids=["a fit", "all zeros"])
def test_rows_of_no_weight_are_not_saved(scale):
    X, Y = ring(30)
    model = st.EquivariantRegressor(C5, estimator=st.Tied(0.1, kernel=st.kernels.RBF(2)))
    model.fit(X, scale * Y, sample_weight=np.arange(30) >= 10)
    saved = np.load(model.save("model.npz"))
    assert not np.isclose((saved["centres"] + saved["origin"])[:, None], X[:10]).any()
    assert st.load_model("model.npz").predict(X) == pytest.approx(model.predict(X))


def test_a_free_intercept_takes_up_each_nodes_level():
    (X, Y), levels = ring(60), 10 * np.arange(5)
    model = st.EquivariantRegressor(C5, kernel="polynomial", fit_intercept="free")
    expected = model.fit(X, Y).predict(X) + levels
    assert model.fit(X + levels, Y + levels).predict(X + levels) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("estimator", [st.Averaged(3, 0.1), st.Augmented(3, 0.1)], ids=str)
def test_a_common_offset_does_not_change_a_fit_that_is_only_nearly_equivariant(estimator):
    (X, Y), model = ring(40), st.EquivariantRegressor(C5, estimator=estimator)
    expected = model.fit(X, X + Y).predict(X)
    assert model.fit(X + 1000, X + Y).predict(X + 1000) == pytest.approx(expected, abs=1e-8)
