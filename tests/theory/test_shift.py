"""Another law at test time: the formulas against dense matrices and simulation, and what refuses it."""

import math

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from numpy.testing import assert_allclose

import symtheory as st
from tests import brute
from tests.commands import run

G = st.young([0, 0, 0, 1, 1])


def shifted(k=5, **options):
    laws = {
        "input_covariance": brute.random_covariance(5, 1),
        "test_covariance": brute.random_covariance(5, 2),
    }
    return st.LinearModel(brute.random_matrix((5, k)), **laws | options)


@given(brute.projections())
def test_the_soft_fits_risk_is_that_of_its_dense_covariance(Q):
    (d, k), t, P = Q.shape, 0.3, brute.projector(Q)
    S, Omega, root = brute.random_covariance(d), brute.random_covariance(k, 1), brute.random_matrix((d, 2), 2)
    model = st.LinearModel(
        brute.random_matrix(Q.shape),
        input_covariance=S,
        noise_covariance=Omega,
        test_covariance=root @ root.T,
    )
    blend, metric = t * np.eye(d * k) + (1 - t) * P, np.kron(root @ root.T, np.eye(k))
    spread, error = np.kron(np.linalg.inv(S), Omega) / 6, (blend - np.eye(d * k)) @ model.theta.ravel()
    bias, variance = error @ metric @ error, np.trace(metric @ blend @ spread @ blend)
    found = st.predict(model, Q, d + 7, st.Soft(t))
    expected = bias, variance, np.trace(metric @ spread) - bias - variance
    assert_allclose((found.bias, found.variance, found.gain), expected, atol=1e-8)


@pytest.mark.parametrize(
    ("model", "symmetry", "estimator", "options"),
    [
        (shifted(), G, "projected", {"sampler": "wishart"}),
        (shifted(input_covariance=None, sigma_x=2), G, st.Soft(0.4), {}),
        (shifted(1), G, "tied", {}),
        (shifted(1, test_covariance=None), G, "tied", {}),
        (shifted(1, test_covariance=np.ones((5, 5)), input_covariance=None), G, "tied", {}),
        (
            shifted(1),
            st.Projection(st.young([0, 0, 1, 2, 3]), st.Representation.sign(st.young([0, 0, 1, 2, 3]))),
            "tied",
            {},
        ),
        (shifted(), G, "projected", {"test_inputs": "rademacher"}),
    ],
)
def test_the_formulas_agree_with_a_simulation(model, symmetry, estimator, options):
    result = st.verify(model, symmetry, 16, estimator, trials=40_000, rng=0, **options)
    (row,) = result.rows
    assert (row.verdict, row.is_approximate) == ("agrees", False)
    assert abs(row.simulated_bias - row.bias) <= 4 * row.bias_stderr + 1e-12


def test_the_tied_fit_of_one_output_needs_only_more_samples_than_weights():
    clusters, S = st.young(np.arange(30) // 15), brute.random_covariance(30)
    model = st.LinearModel(brute.random_matrix(30), input_covariance=S)
    assert st.verify(model, clusters, 12, "tied", trials=20_000, rng=0).verdict == "agrees"
    exact, rough = (st.predict(model, clusters, 12, "tied", approximate=flag) for flag in (False, True))
    assert math.isnan(exact.gain)
    assert (rough.risk, rough.is_approximate) == (exact.risk, True)
    gain = st.simulate(model, clusters, 12, "tied", trials=20_000, rng=0).gain
    assert rough.gain == pytest.approx(gain.mean, abs=0.05 * exact.risk)
    assert st.predict(model, clusters, [3, math.inf], "tied").risk.tolist() == [math.inf, exact.bias]


def test_the_formulas_are_symbolic():
    """Only the first input varies at test time. The fits are θ̂₁ = θ̂₂ in both cases."""
    a, s, n = sympy.symbols("a s n", positive=True)
    model = st.LinearModel(
        [a, 0], sigma_noise=1, input_covariance=[[s, 0], [0, 1]], test_covariance=[[1, 0], [0, 0]]
    )
    projected, tied = (st.predict(model, st.symmetric(2), n, fit) for fit in ("projected", "tied"))
    assert (projected.risk - a**2 / 4 - (1 + 1 / s) / (4 * (n - 3))).simplify() == 0
    assert (tied.bias - a**2 / (1 + s) ** 2).simplify() == 0
    assert (tied.variance - (1 + a**2 * s / (1 + s)) / ((1 + s) * (n - 2))).simplify() == 0
    assert tied.subs({"n": 3, "a": 0, "s": 1}).risk == sympy.Rational(1, 2)


@pytest.mark.parametrize(
    "formula",
    [
        lambda model: st.predict(model, G, 3, approximate=True),
        lambda model: st.predict(model, G, 20, "tied", approximate=True),
        lambda model: st.predict(model, G, 20, st.Projected(1), approximate=True),
        lambda model: st.predict(model, G, 20, st.Relaxed(1), approximate=True),
        lambda model: st.predict(model, G, 20, st.Tied("optimal"), approximate=True),
        lambda model: st.predict(model, G, 20, st.Averaged(2)),
        lambda model: st.predict(model, G, math.inf, st.Averaged(2)),
        lambda model: st.best_soft(model, G, 20),
        lambda model: st.gain_variance(model, G, 20),
    ],
)
def test_a_formula_that_was_not_derived_for_a_shift_refuses_it(formula):
    with pytest.raises(st.NoClosedForm, match="test_covariance"):
        formula(shifted(input_covariance=None))


def test_the_tied_fits_limit_is_measured_on_the_test_law():
    """That law sees nothing of Θ⊥, but it sees how Θ⊥ pulls the fit."""
    model = shifted(test_covariance=np.ones((5, 5)))
    X = np.linalg.cholesky(model.input_covariance).T
    model = model.with_theta(model.theta - model.theta.mean(axis=0))
    error = st.Tied().fit(st.Projection(st.symmetric(5)), X, X @ model.theta) - model.theta
    assert st.predict(model, st.symmetric(5), math.inf, "tied").risk == pytest.approx(
        (error.sum(axis=0) ** 2).sum()
    )


def test_the_best_groups_are_those_of_the_test_law():
    model = st.LinearModel(np.diag([1, 1, 1, 3.0]), test_covariance=np.diag([1, 0, 0, 0.01]) + 0.01)
    lattice = st.SubgroupLattice(st.symmetric(4))
    every = [H for index in range(len(lattice.names)) for H in lattice.conjugates(index)]
    least = min(st.predict(model, H, 9).risk for H in every)
    assert st.predict(model, st.best_symmetry(model, 9), 9).risk == pytest.approx(least)
    assert st.tradeoff(
        model, st.best_conjugates(model, st.symmetric(4), 9), 9
    ).table.risk.min() == pytest.approx(least)


def test_test_rows_are_matched_by_name_and_kept_in_a_saved_result():
    names, rows = list("abcde"), brute.random_matrix((50, 5)) * [1, 2, 3, 4, 5] + 1
    model, frame = shifted(test_covariance=None, nodes=names), pd.DataFrame(rows, columns=names)[names[::-1]]
    result = st.verify(model, G.named(names), 16, test_inputs=frame, trials=20_000, rng=0)
    loaded = st.load(result.save("result.json"))
    assert (loaded.verdict, loaded.settings.test_law) == ("agrees", "50 given rows")
    assert_allclose(loaded.model.test_covariance, rows.T @ rows / 50)
    assert loaded.at(16).rows[0].risk == pytest.approx(result.rows[0].risk)


@pytest.mark.parametrize("is_function", [False, True])
def test_a_nonlinear_fit_is_measured_on_the_test_law(is_function):
    class AsFunction(st.Estimator):
        def fit(self, Q, X, Y):
            return st.Projected().fit(Q, X, Y).__rmatmul__

    model, options = shifted(input_covariance=None), {}
    expected = st.predict(model, G, 16).risk
    if is_function:
        root = np.linalg.cholesky(model.test_covariance).T
        model, options = (
            st.FunctionModel(model.mean, 5),
            {"test_inputs": lambda rng, shape: rng.normal(size=shape) @ root},
        )
    assert (
        abs(
            brute.z_score(
                st.simulate(model, G, 16, AsFunction(), trials=200, rng=0, **options).risk, expected
            )
        )
        < 4
    )


def test_far_from_its_training_rows_a_kernel_fit_predicts_nothing():
    model, far = st.FunctionModel(lambda X: X.sum(axis=1), 5), np.full((1, 5), 20.0)
    fit = st.Tied(0.1, kernel=st.kernels.RBF(1))
    assert st.simulate(model, G, 10, fit, test_inputs=far, trials=2, rng=0).risk.mean == pytest.approx(100**2)


def test_the_formula_on_the_sphere_refuses_another_test_law():
    found = run(
        "verify",
        "--group",
        "C6",
        "--kernel",
        "rbf",
        "--ridge",
        0.1,
        "-n",
        8,
        "--trials",
        4,
        "--test-inputs",
        "gaussian",
        "--json",
    )
    assert (found["inputs_law"], found["test_law"]) == ("sphere", "gaussian")
    assert all(row["risk"] is None and "sphere" in row["note"] for row in found["rows"])


@pytest.mark.parametrize(
    ("covariance", "message"),
    [(np.eye(4), "has shape"), (-np.eye(5), "positive semidefinite"), (np.tri(5), "not symmetric")],
)
def test_a_bad_covariance_is_refused(covariance, message):
    with pytest.raises(ValueError, match=f"test_covariance .*{message}"):
        shifted(test_covariance=covariance)


def test_two_test_laws_are_refused():
    with pytest.raises(ValueError, match="both test_covariance and rows"):
        st.simulate(shifted(), G, 16, test_inputs=np.eye(5))


@pytest.mark.parametrize("kind", ["function", "linear", "polynomial"])
def test_test_rows_follow_any_names_that_the_inputs_have(kind):
    train, (a, b, c) = pd.DataFrame(brute.random_matrix((30, 3)), columns=list("abc")), sympy.symbols("a b c")
    model, options = {
        "function": (st.FunctionModel(lambda X: X[:, 0] - X[:, 1], 3, inputs=train), {}),
        "linear": (st.LinearModel([1, -1, 0]), {"inputs": train}),
        "polynomial": (st.PolynomialModel([a - b], (a, b, c)), {}),
    }[kind]
    risks = {
        st.simulate(model, st.young([0, 0, 1]), 9, "tied", test_inputs=rows, trials=4, rng=0, **options).risk
        for rows in (train * [1, 1, 9], (train * [1, 1, 9])[list("cba")])
    }
    assert len(risks) == 1


def test_a_covariances_labels_name_the_nodes_of_a_plain_theta():
    S, back = pd.DataFrame(np.diag([1, 2, 99.0]), index=list("abc"), columns=list("abc")), list("cba")
    expected = st.predict(
        st.LinearModel([1, -1, 0], input_covariance=S.to_numpy()), st.young([0, 0, 1]), 9
    ).risk
    model = st.LinearModel([1, -1, 0], input_covariance=S, test_covariance=S.loc[back, back])
    assert st.predict(model, st.young([1, 0, 0]).named(back), 9).risk == pytest.approx(expected)
