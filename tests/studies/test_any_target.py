"""Any target, law, kernel and estimator can be simulated, ranked, drawn and saved."""

import math
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from numpy.testing import assert_allclose
from sklearn.gaussian_process import kernels as gp
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import chi2_kernel, laplacian_kernel, rbf_kernel

import symtheory as st
from tests import DATA, commands

C4, D4, x = st.cyclic(4), st.dihedral(4), sympy.symbols("x:6")
RING = st.PolynomialModel([x[i] + x[i] * x[i - 1] for i in range(6)], x)


def teacher(X):
    return np.maximum(X + np.roll(X, 1, axis=1), 0)


TEACHER, NTK = st.FunctionModel(teacher, 4), st.Tied(0.1, kernel="ntk")


def drawn(path):
    commands.run("plot", path, "--out", "drawn", draws=True)
    return {file.name for file in Path("drawn").iterdir()}


def test_a_linear_function_obeys_the_theorem():
    theta = np.diag([1, 1.1, 1.2, 1.3])
    found = st.simulate(st.FunctionModel(lambda X: X @ theta, 4), C4, 20, trials=2000, rng=0)
    expected = st.predict(st.LinearModel(theta), C4, 20)
    for name in "gain", "risk", "bias", "variance":
        estimate = getattr(found, name)
        assert abs(estimate.mean - getattr(expected, name)) < 4 * estimate.stderr < 0.2 * estimate.mean


@pytest.mark.parametrize("is_table", [False, True])
def test_the_inputs_may_have_any_law(is_table):
    class _Zero(st.Estimator):
        def fit(self, Q, X, Y):
            return np.zeros(Q.shape)

    def law(rng, shape):
        return rng.uniform(0, 3, shape)

    inputs = law(np.random.default_rng(0), (50_000, 2)) if is_table else law
    model = st.FunctionModel(lambda X: X.prod(axis=1), 2, inputs=inputs)
    assert st.simulate(model, None, 5, _Zero(), trials=300, rng=0).risk.mean == pytest.approx(9, rel=0.05)


def test_subgroups_are_ranked_drawn_and_saved_without_a_formula():
    result = st.verify(TEACHER, st.subgroups(D4), [15, 60], NTK, trials=30, rng=0)
    assert result.best[15] == result.best[60] == ("C4",)
    assert result.pareto_front(60)[0].bias == min(row.simulated_bias for row in result.rows_at(60))
    loaded = st.load(result.save("result.json"))
    assert (loaded.best, repr(loaded), repr(loaded.model)) == (result.best, repr(result), repr(TEACHER))
    assert "simulated" in loaded.latex()
    ax = st.plots.plot_pareto(loaded, 60)
    assert {text.get_text() for text in ax.texts} >= set(result.symmetries)
    assert {"result.png", "result-pareto.png", "result-samples.png"} <= drawn("result.json")
    with pytest.raises(ValueError, match="without its code"):
        st.simulate(loaded.model, C4, 10)


def test_the_saved_samples_open():
    result = st.load(DATA / "format_2/verification_function.json")
    assert (result.best, result.model.shape) == ({15: ("C4",)}, (4, 4))
    assert str(result.estimator) == "tied, ridge 0.1, kernel laplacian_kernel"
    assert st.load(DATA / "format_2/tradeoff_optimal.json").estimator == st.Tied("optimal", kernel="ntk")


def test_ties_are_judged_on_the_shared_draws():
    groups = {"C4": C4, "again": st.group("(0 3 2 1)"), "D4": D4}
    result = st.verify(TEACHER, groups, 15, NTK, trials=30, rng=0)
    assert set(result.best[15]) == {"C4", "again"}
    runs = [
        st.verify(TEACHER, {"C4": C4, "none": None}, 15, NTK, trials=8, rng=seed).rows for seed in range(40)
    ]
    spread = np.std([free.simulated_risk - tied.simulated_risk for tied, free in runs], ddof=1)
    assert np.mean([free.excess_stderr for _, free in runs]) == pytest.approx(spread, rel=0.5)


def test_another_law_than_the_formula_s_is_ranked_by_simulation():
    result = st.verify(RING, [None, st.cyclic(6)], 20, NTK, inputs="gaussian", trials=10, rng=0)
    assert result.best[20] == ("C6",)
    for each in result, st.load(result.save("result.json")):
        assert all("on the sphere" in row.note for row in (*each.rows, *each.at(30).rows))


def test_a_chain_joins_only_nested_groups():
    def joined(model, groups, estimator):
        places = st.verify(model, groups, 20, estimator, trials=4, rng=0).plot().lines[0].get_xdata()
        return [int(a) for a, b in pairwise(places) if b - a == 1]

    groups = [None, st.group("(0 2)", 4), C4, D4]
    assert joined(st.LinearModel(np.diag([1.0, 2, 3, 4])), groups, "projected") == [0, 2]
    assert joined(TEACHER, groups, NTK) == [0, 2]
    points = {name: st.point_group(name) for name in ("C1", "C2", "C3", "C6", "Cs")}
    assert joined(st.FunctionModel(np.tanh, 3), points, NTK) == [0, 2]


def test_a_network_is_an_estimator():
    torch = pytest.importorskip("torch")
    from symtheory.learning.nn import GNet

    class _Trained(st.Estimator):
        def fit(self, Q, X, Y, rng):
            net = GNet(Q, [1, 8, 1], rng=rng).double()
            optimiser = torch.optim.Adam(net.parameters(), 0.05)
            for _ in range(30):
                optimiser.zero_grad()
                ((net(torch.tensor(X)[..., None])[..., 0] - torch.tensor(Y)) ** 2).mean().backward()
                optimiser.step()
            return lambda rows: net(torch.tensor(rows)[..., None])[..., 0].detach().numpy()

    result = st.verify(TEACHER, {"C4": C4, "S4": st.symmetric(4)}, 30, _Trained(), trials=6, rng=0)
    assert result.best[30] == ("C4",)


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (np.transpose, r"shape \(4, 7\)"),
        (np.sum, "a row for each row"),
        (lambda X: np.where(X > 2.5, np.nan, X), "is nan"),
        (lambda X: X - X.mean(axis=0), "treat each row alone"),
        (lambda X: X[:, :3], "has shape"),
    ],
)
def test_a_bad_function_is_refused(f, message):
    with pytest.raises(ValueError, match=message):
        st.simulate(st.FunctionModel(f, 4), C4, 50, trials=20, rng=0)


@pytest.mark.parametrize("call", [st.predict, st.tradeoff, st.best_conjugates])
def test_a_function_has_no_formula(call):
    with pytest.raises(st.NoClosedForm, match="use verify"):
        call(TEACHER, C4, 20)


@pytest.mark.parametrize("function", [partial(rbf_kernel, gamma=1 / 18), gp.RBF(3)])
def test_a_function_is_the_kernel_that_it_equals(function):
    G, (X, Y) = st.cyclic(6), RING.draw(20, rng=0)
    own, ours = (st.Tied(0.3, kernel=kernel) for kernel in (function, st.kernels.RBF(3)))
    assert_allclose(own.fit(G, X, Y)(X / 2), ours.fit(G, X, Y)(X / 2), atol=1e-9)
    assert st.predict(RING, G, 60, own).risk == pytest.approx(st.predict(RING, G, 60, ours).risk, rel=1e-4)


def test_a_kernel_of_positive_inputs_is_fitted_as_to_all_images_and_is_not_saved():
    X = np.random.default_rng(0).random((30, 4))
    y, images = X.prod(axis=1), np.vstack([np.roll(X, shift, axis=1) for shift in range(4)])
    fit = st.EquivariantRegressor(C4, kernel=chi2_kernel, ridge=0.1, fit_intercept=False).fit(X, y)
    augmented = KernelRidge(0.4, kernel="chi2", gamma=1).fit(images, np.tile(y, 4))
    assert_allclose(fit.predict(X / 2), augmented.predict(X / 2))
    tuned = st.EquivariantRegressor(C4, kernel=chi2_kernel).fit(X, y)
    assert tuned.score(X, y) > 0.9
    with pytest.raises(ValueError, match="cannot hold the code of chi2_kernel"):
        tuned.save("model.npz")


def test_a_kernel_of_more_than_inner_products_has_no_formula():
    (row,) = st.verify(RING, st.cyclic(6), 20, st.Tied(0.1, kernel=laplacian_kernel), trials=4).rows
    assert "more than x·x′" in row.note
    assert math.isfinite(row.simulated_risk)


@pytest.mark.parametrize("estimator", [partial(st.Tied, 1), partial(st.Averaged, 2, 1)])
@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (gp.RBF([1, 1, 1, 1, 1, 1.1]), "not invariant under C6"),
        (lambda A, B: np.tanh(A @ B.T), "positive semidefinite"),
        (lambda A, B: A.sum(axis=1), "matrix of all pairs"),
        (lambda A, B: A @ B.T * np.nan, "is nan"),
    ],
)
def test_a_bad_kernel_is_refused(estimator, kernel, message):
    with pytest.raises(ValueError, match=message):
        st.simulate(RING, st.cyclic(6), 20, estimator(kernel=kernel), trials=2)
    with pytest.raises(ValueError, match=f"{message}|more than"):
        st.predict(RING, st.cyclic(6), 20, estimator(kernel=kernel))


def test_a_name_stands_for_a_kernel_that_needs_no_length():
    assert st.Tied(kernel="ntk") == st.Tied(kernel=st.kernels.NeuralTangent(2))
    with pytest.raises(TypeError, match=r"RBF\(length\)"):
        st.Tied(kernel="rbf")


def test_a_frame_of_inputs_keeps_its_order_and_the_group_is_matched_to_it():
    frame = pd.DataFrame(np.random.default_rng(0).standard_normal((500, 3)), columns=["c", "a", "b"])
    model = st.FunctionModel(lambda X: X[:, 1] + X[:, 2], 3, 0.1, inputs=frame)
    groups = {name: st.group(swap, 3).named("abc") for name, swap in (("ab", "(0 1)"), ("bc", "(1 2)"))}
    result = st.verify(model, groups, 30, "tied", trials=20, rng=0)
    assert result.best[30] == st.load(result.save("result.json")).best[30] == ("ab",)
    assert result.rows[0].simulated_risk < 0.01


@pytest.mark.parametrize("ridge", [0.3, "optimal"])
def test_a_result_whose_kernel_was_not_saved_is_still_drawn(ridge):
    result = st.verify(RING, [None, st.cyclic(6)], 60, st.Tied(ridge, kernel=gp.RBF(3)), trials=4, rng=0)
    assert st.load(result.save("result.json")).rows == result.rows
    assert "result-lattice.png" in drawn("result.json")
