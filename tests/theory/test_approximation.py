"""The approximate risks against exact formulas, a dense solution of their equations, and simulations."""

import math

import numpy as np
import pytest
import sympy
from hypothesis import given, settings

import symtheory as st
from symtheory.theory.equivalent import penalised_risk, projected_risk
from symtheory.theory.equivalent.approximate_risks import fit_part
from symtheory.theory.equivalent.copies import split
from symtheory.theory.target import Target
from tests import brute


def correlated(Q, size=0.3):
    d, k = Q.shape
    covariances = {
        "input_covariance": brute.random_covariance(d, 1),
        "noise_covariance": brute.random_covariance(k, 2),
    }
    return st.LinearModel(size * brute.random_matrix(Q.shape), **covariances)


def dense_equivalent(model, Q, n, ridge, stiffness):
    """The equations of docs/theory.md, with every dk x dk matrix written out."""
    (d, k), Sigma = Q.shape, model.input_covariance
    penalty = (ridge + stiffness) * np.eye(d * k) - stiffness * brute.projector(Q)

    def T(M):
        return np.einsum("ab,aibj->ij", Sigma, M.reshape(d, k, d, k))

    A, S = np.eye(k), np.zeros((k, k))
    for _ in range(200):
        R = np.linalg.inv(n * np.kron(Sigma, A) + penalty)
        A = np.linalg.inv(np.eye(k) + T(R))
    b = -(R @ penalty @ model.theta.ravel()).reshape(d, k)
    K = np.einsum("aj,ci->aicj", Sigma @ b @ A, Sigma @ b @ A).reshape(d * k, d * k)
    for _ in range(200):
        S = n * T(R @ (np.kron(Sigma, A @ (model.noise_covariance + b.T @ Sigma @ b + S) @ A) + K) @ R)
    return np.trace(b.T @ Sigma @ b), np.trace(S)


@pytest.mark.parametrize(
    "Q",
    [
        st.Projection(st.group("S3 x C4")),
        st.Projection(st.Representation(brute.QUATERNIONS).channels(2), brute.QUATERNIONS),
        st.Projection(st.Representation.trivial(G := st.cyclic(4), 3), G),
    ],
)
@pytest.mark.parametrize("n", [3, 20])
def test_the_blocks_solve_the_dense_equations(Q, n):
    model = correlated(Q)
    fits = [fit_part(part, n, 2.0, 5.0) for part in split(model, Q.components)]
    found = sum((fit.mean**2).sum() for fit in fits), sum(fit.variance.sum() for fit in fits)
    assert found == pytest.approx(dense_equivalent(model, Q, n, 2.0, 5.0), rel=1e-7)


@settings(max_examples=25)
@given(brute.projections())
def test_without_a_penalty_it_meets_the_exact_formulas(Q):
    n, model = Q.shape[0] + 9, correlated(Q)
    for t in (0, 0.4):
        exact, found = st.predict(model, Q, n, st.Soft(t)), projected_risk(Target(model, Q), n, 0, t)
        assert (found.bias, found.variance, found.gain) == pytest.approx(
            (exact.bias, exact.variance, exact.gain)
        )
    white = st.LinearModel(Q(model.theta))
    assert penalised_risk(Target(white, Q), n, 0).risk == pytest.approx(st.predict(white, Q, n, "tied").risk)


@pytest.mark.parametrize("text", ["S4^4", "C16", "S2 wr C8"])
@pytest.mark.parametrize(
    ("n", "estimator"),
    [
        (8, st.Projected()),
        (8, st.Soft(0.5)),
        (16, st.Projected(3)),
        (12, st.Tied(1)),
        (24, st.Relaxed(2, 0.1)),
    ],
    ids=str,
)
def test_it_is_near_a_simulation(text, n, estimator):
    Q = st.Projection(st.group(text))
    predicted = st.predict(correlated(Q), Q, n, estimator, approximate=True)
    simulated = st.simulate(correlated(Q), Q, n, estimator, trials=3000, rng=0)
    assert predicted.is_approximate
    for name in ("bias", "variance", "risk"):
        assert getattr(predicted, name) == pytest.approx(
            getattr(simulated, name).mean, abs=0.05 * predicted.risk
        )
    plain_risk = simulated.gain.mean + simulated.risk.mean
    assert predicted.gain + predicted.risk == pytest.approx(plain_risk, rel=0.05)


@pytest.mark.parametrize(
    ("test_covariance", "kernel"), [(np.diag([1.0, 2, 3, 4]), None), (None, st.kernels.RBF(1))]
)
def test_it_is_not_suggested_where_there_is_none(test_covariance, kernel):
    model = st.LinearModel(np.arange(4.0), test_covariance=test_covariance)
    for approximate in False, True:
        with pytest.raises(st.NoClosedForm, match="; use simulate instead"):
            st.predict(model, st.cyclic(4), 10, st.Tied(1, kernel=kernel), approximate=approximate)


def test_it_is_asked_for_and_marked():
    model, G = st.skeleton.model(), st.skeleton.mirror()
    with pytest.raises(st.NoClosedForm, match="approximate=True"):
        st.predict(model, G, 30, st.Tied(1))
    assert st.predict(model, G, 30, "tied", approximate=True) == st.predict(model, G, 30, "tied")
    found = st.predict(model.exact(), G, 30, st.Tied(1), approximate=True)
    assert "approximate" in repr(found)
    assert r"\approx" in found.latex()
    result = st.tradeoff(model, {"mirror": G}, 30, st.Tied(1), approximate=True)
    assert result.rows[0].risk == pytest.approx(found.risk)
    assert all("approximate" in shown for shown in (repr(result), result.latex(), result._repr_html_()))
    assert "approximate" not in repr(st.tradeoff(model, {"mirror": G}, 30, approximate=True))
    with pytest.raises(st.NoClosedForm, match="a number for n"):
        st.predict(model, G, sympy.Symbol("n"), st.Tied(1), approximate=True)


@pytest.mark.parametrize("n", [14, 15, 16, 17, 18])
@pytest.mark.parametrize("ridge", [1e-30, 1e-9, 1e-3])
def test_no_number_comes_from_a_peak(n, ridge):
    model = st.LinearModel(np.eye(16))
    with pytest.raises(st.NoClosedForm, match="peak"):
        st.predict(model, st.trivial(16), n, st.Tied(ridge), approximate=True)
    tied = st.predict(model, st.symmetric(16), n, st.Tied(ridge), approximate=True)
    assert tied.risk == pytest.approx(st.predict(model, st.symmetric(16), n, "tied").risk, rel=0.01)
    assert math.isnan(tied.gain)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_units_do_not_matter(unit):
    G, theta = st.cyclic(8), brute.random_matrix((8, 8))
    usual = st.predict(st.LinearModel(theta), G, 6, st.Relaxed(3, 1), approximate=True)
    scaled = st.predict(
        st.LinearModel(theta / unit, unit), G, 6, st.Relaxed(3 * unit**2, unit**2), approximate=True
    )
    assert (scaled.risk, scaled.gain) == pytest.approx((usual.risk, usual.gain))


def test_a_few_strong_inputs_make_a_peak_of_their_own():
    strong = brute.random_matrix((16, 3))
    model = st.LinearModel(
        np.eye(16), sigma_noise=0.1, input_covariance=strong @ strong.T + 1e-3 * np.eye(16)
    )
    with pytest.raises(st.NoClosedForm, match="peak"):
        st.predict(model, st.trivial(16), 6, st.Tied(3), approximate=True)
    simulated = st.simulate(model, st.trivial(16), 12, st.Tied(3), trials=10_000, rng=0).risk.mean
    assert st.predict(model, st.trivial(16), 12, st.Tied(3), approximate=True).risk == pytest.approx(
        simulated, rel=0.05
    )


def near_a_simulation_or_refused(model, symmetry, n, estimator):
    """Whether a number was given. It is then within 4%, beyond the simulation's own error."""
    try:
        predicted = st.predict(model, symmetry, n, estimator, approximate=True).risk
    except st.NoClosedForm:
        return False
    simulated = st.simulate(model, symmetry, n, estimator, trials=20_000, rng=0).risk
    assert abs(predicted - simulated.mean) <= 0.04 * simulated.mean + 3 * simulated.stderr
    return True


@pytest.mark.parametrize("power", [2, 3, 4])
def test_a_steep_spectrum_keeps_the_error_or_is_refused(power):
    model = st.LinearModel(
        np.ones(100), sigma_noise=0.01, input_covariance=np.diag(np.arange(1.0, 101) ** -power)
    )
    free = st.Projection(G := st.trivial(100), st.Representation.trivial(G))
    cases = [(3, 0.1), (5, 0.01), (8, 0.001), (12, 0.001)]
    assert [near_a_simulation_or_refused(model, free, n, st.Projected(ridge)) for n, ridge in cases][-1]


def test_one_strong_input_hides_the_complex_structure_of_a_ring():
    strong = brute.random_matrix((8, 1))
    model = st.LinearModel(np.eye(8), input_covariance=strong @ strong.T + 1e-4 * np.eye(8))
    assert near_a_simulation_or_refused(model, st.cyclic(8), 7, st.Tied(1e-3))
