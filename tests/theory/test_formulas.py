"""The closed forms against explicit tensors and against each other. Simulations are in paper_checks."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from scipy import sparse

import symtheory as st
from tests import brute


def model_for(Q, **options):
    return st.LinearModel(brute.random_matrix(Q.shape), **(options or {"sigma_x": 1.3, "sigma_noise": 0.7}))


@given(brute.projections())
def test_the_theorem(Q):
    model, average, (d, k) = model_for(Q), brute.projector(Q), Q.shape
    theta, p = model.theta.ravel(), st.predict(model, Q, d + 9)
    assert p.bias == pytest.approx(1.3**2 * np.sum((theta - average @ theta) ** 2), abs=1e-12)
    assert p.variance == pytest.approx(0.7**2 * average.trace() / 8, abs=1e-12)
    assert p.gain + p.risk == pytest.approx(0.7**2 * d * k / 8)


@given(brute.projections().filter(lambda Q: Q.shape[0] > 3))
def test_few_samples_against_the_explicit_sum(Q):
    model, (d, k), n = model_for(Q), Q.shape, 2
    theta, basis = model.theta, Q.basis.T.toarray().reshape(-1, d, k)
    alpha, beta = np.array([n * (n * (d + 1) - 2), n * (d - n)]) / (d * (d - 1) * (d + 2))
    mixing = sum(np.sum(M * M) + np.trace(M @ M) for M in theta @ basis.mT)
    signal = np.sum(theta**2) + (alpha - 2 * n / d) * np.sum(Q(theta) ** 2) + beta * mixing
    p = st.predict(model, Q, n)
    assert p.risk == pytest.approx(1.3**2 * signal + 0.7**2 * n * Q.rank / (d * (d - n - 1)))
    assert p.bias == pytest.approx(1.3**2 * np.sum((n / d * Q(theta) - theta) ** 2))
    assert p.gain + p.risk == pytest.approx(
        1.3**2 * np.sum(theta**2) * (1 - n / d) + 0.7**2 * n * k / (d - n - 1)
    )


@given(brute.projections())
def test_the_variance_of_the_gain_against_the_explicit_tensor(Q):
    (d, k), m = Q.shape, 7
    P, r = (np.eye(d * k) - brute.projector(Q)).reshape(d, k, d, k), d * k - Q.rank
    traces = (
        np.sum(np.einsum("ajbj->ab", P) ** 2)
        + np.sum(np.einsum("aiaj->ij", P) ** 2)
        + np.einsum("aibj,biaj", P, P)
    )
    expected = 0.7**4 * (
        ((m - 2) * (r**2 + 2 * r) + 2 * traces) / (m * (m - 1) * (m - 3)) - r**2 / (m - 1) ** 2
    )
    assert st.gain_variance(model_for(Q), Q, d + m) == pytest.approx(expected, abs=1e-12)


@given(brute.projections())
def test_correlated_data_against_the_explicit_trace(Q):
    (d, k), average = Q.shape, brute.projector(Q)
    Sigma, Omega = brute.random_covariance(d, 1), brute.random_covariance(k, 2)
    model = model_for(Q, input_covariance=Sigma, noise_covariance=Omega)
    rest, p = Q.complement(model.theta), st.predict(model, Q, d + 6)
    assert p.bias == pytest.approx(np.trace(rest.T @ Sigma @ rest), abs=1e-12)
    noise = np.trace(np.kron(Sigma, np.eye(k)) @ average @ np.kron(np.linalg.inv(Sigma), Omega) @ average)
    assert p.variance == pytest.approx(noise / 5, abs=1e-12)


@pytest.mark.parametrize("text", ["S4", "C5", "S2 x C3", "D4"])
@pytest.mark.parametrize(
    ("n", "estimator"), [(2, "projected"), (12, "projected"), (12, "tied"), (12, st.Soft(Fraction(1, 3)))]
)
def test_exact_input_gives_the_same_number_exactly(text, n, estimator):
    G = st.group(text)
    theta = np.random.default_rng(0).integers(-5, 6, (G.degree, G.degree))
    exact = st.predict(st.LinearModel(theta, 2, Fraction(1, 3)), G, n, estimator)
    floats = st.predict(
        st.LinearModel(theta, 2, 1 / 3), G, n, st.Soft(1 / 3) if isinstance(estimator, st.Soft) else estimator
    )
    symbol = sympy.Symbol("n", positive=True)
    general = st.predict(st.LinearModel(theta, 2, Fraction(1, 3)), G, symbol, estimator, few_samples=n == 2)
    assert general.condition.subs(symbol, n)
    for name in ("bias", "variance", "risk", "gain"):
        assert getattr(exact, name).is_Rational
        assert float(getattr(exact, name)) == pytest.approx(getattr(floats, name))
        assert getattr(general, name).subs(symbol, n) == getattr(exact, name)


def test_symbols_everywhere():
    a, b, rho, n, s, sigma = sympy.symbols("a b rho n s sigma", positive=True)
    p = st.predict(st.LinearModel(sympy.diag(a, b), s, sigma), st.group("S2"), n)
    assert sympy.simplify(p.gain - (2 * sigma**2 / (n - 3) - s**2 * (a - b) ** 2 / 2)) == 0
    assert r"\frac{2 \sigma^{2}}{n - 3}" in p.latex()
    assert "n > 3" in p.latex()
    correlated = st.LinearModel(sympy.diag(a, b), sigma_noise=sigma, input_covariance=[[2, rho], [rho, 1]])
    numbers = st.LinearModel(np.diag([1, 3]), sigma_noise=2, input_covariance=[[2, 0.5], [0.5, 1]])
    risk = st.predict(correlated, st.group("S2"), n).risk.subs({a: 1, b: 3, rho: 0.5, sigma: 2, n: 9})
    assert float(risk) == pytest.approx(st.predict(numbers, st.group("S2"), 9).risk)


@pytest.mark.parametrize("n", [5, 6, 7])
def test_the_peak_is_infinite_except_without_noise_or_weights(n):
    G, theta = st.symmetric(6), brute.random_matrix((6, 6))
    p = st.predict(st.LinearModel(theta), G, n)
    assert p.risk == p.gain == math.inf
    assert st.predict(st.LinearModel(theta), st.trivial(6), n).gain == 0
    assert st.predict(st.LinearModel(theta, sigma_noise=0), G, n).risk < math.inf
    to_sign = st.Projection(G, st.Representation.sign(G))
    assert st.predict(st.LinearModel(theta[0]), to_sign, n).risk == pytest.approx(theta[0] @ theta[0])
    assert st.predict(st.LinearModel(sympy.eye(6)), G, n).risk == sympy.oo


def test_s207_can_be_tied_from_three_samples():
    model, G = st.LinearModel(np.eye(207) + 0.1, sigma_noise=1), st.symmetric(207)
    assert st.predict(model, G, 3, "tied").risk == pytest.approx(1 + 206 / (3 * 206 - 2))
    assert st.predict(model, G, 2, "tied").risk == math.inf


@pytest.mark.parametrize(
    ("options", "n", "estimator"),
    [
        ({}, 20, st.Tied(ridge=1)),
        ({}, 2, st.Soft(0.5)),
        ({}, 1, "tied"),
        ({"input_covariance": np.diag(range(1, 7))}, 2, "projected"),
        ({"noise_covariance": np.diag(range(6))}, 20, "tied"),
    ],
)
def test_no_number_comes_from_outside_the_hypotheses(options, n, estimator):
    with pytest.raises(st.NoClosedForm, match="simulate"):
        st.predict(st.LinearModel(np.eye(6), **options), st.group("S2^3"), n, estimator)


def test_the_best_soft_symmetry_beats_every_other():
    model, G = st.LinearModel(brute.random_matrix((4, 4)) / 10), st.cyclic(4)
    best = st.predict(model, G, 30, st.best_soft(model, G, 30))
    assert all(best.risk < st.predict(model, G, 30, st.Soft(t)).risk for t in np.linspace(0, 1, 21))


def test_crossovers_of_the_skeleton():
    model, chain = st.skeleton.model(), st.skeleton.chain()
    assert st.crossover(model, chain["mirror"], chain["automorphisms"]) == pytest.approx(100)
    assert st.crossover(model, chain["automorphisms"], chain["mirror"]) == pytest.approx(100)
    assert st.crossover(st.LinearModel(np.full((16, 16), 0.1)), chain["mirror"], chain["S16"]) == math.inf
    result = st.tradeoff(model, chain, [18, 20, 5000])
    assert [c.n for c in result.crossovers()] == pytest.approx([20, 40, 100, 1000])
    assert result.at([30, 60, 150]).best == {30: ("body parts",), 60: ("automorphisms",), 150: ("mirror",)}


@pytest.mark.parametrize(
    ("family", "text"),
    [
        (st.Family.symmetric, "S6"),
        (st.Family.cyclic, "C6"),
        (st.Family.cyclic, "C7"),
        (st.Family.dihedral, "D6"),
        (st.Family.dihedral, "D7"),
        (st.Family.trivial, "1^3"),
        (lambda N: st.Family.clusters(N, 3), "S4^3"),
    ],
)
@pytest.mark.parametrize("estimator", ["projected", "tied"])
def test_a_family_formula_matches_its_members(family, text, estimator):
    (N, n), G = sympy.symbols("N n", positive=True), st.group(text)
    general, member = (
        family(N).predict(n, estimator),
        st.predict(st.LinearModel(sympy.eye(G.degree), 1, 1), G, 30, estimator),
    )
    assert [x.subs({N: G.degree, n: 30}) for x in (general.variance, general.gain)] == [
        member.variance,
        member.gain,
    ]


@pytest.mark.parametrize(
    "text",
    [
        "1^6",
        "S3 x C4 x 1",
        "A5 x D6",
        "D7",
        "grid(4, 6)",
        "C3 wr (S2 x 1)",
        "S3 wr D4",
        "(0 1 2 3 4 5), (0 3)(1 4)(2 5)",
        brute.MATHIEU_11,
    ],
)
@pytest.mark.parametrize("from_generators", [False, True])
def test_a_sparse_theta_gives_the_dense_answer(text, from_generators):
    G = st.Group(st.group(text).generators, st.group(text).degree) if from_generators else st.group(text)
    theta = sparse.random_array((G.degree, G.degree), density=0.3, rng=0)
    assert st.predict(st.LinearModel(theta), G, 99).bias == pytest.approx(
        st.predict(st.LinearModel(theta.toarray()), G, 99).bias
    )


def test_a_sparse_theta_on_many_nodes():
    N = 100_000
    shift = sparse.eye_array(N, k=1) + sparse.eye_array(N, k=1 - N)
    biases = [
        st.predict(st.LinearModel(shift), G, 2 * N).bias
        for G in (st.cyclic(N), st.dihedral(N), st.symmetric(N))
    ]
    assert biases == pytest.approx([0, N / 2, N - N / (N - 1)])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: st.LinearModel([[1, np.nan]]), r"theta\[0, 1\] is nan"),
        (lambda: st.LinearModel([[1, 2], [3]]), "rectangular"),
        (lambda: st.LinearModel(np.eye(2), sigma_noise=-1), "sigma_noise is -1"),
        (lambda: st.LinearModel(np.eye(2), sigma_x=0), "positive"),
        (lambda: st.LinearModel(np.eye(2), sigma_x="1"), "pass a number"),
        (lambda: st.LinearModel([[sympy.Symbol("a"), "print(1)"]]), "real numbers"),
        (lambda: st.LinearModel(np.eye(2), 2, input_covariance=np.eye(2)), "both"),
        (lambda: st.LinearModel(np.eye(2), input_covariance=[[1, 2], [2, 1]]), "positive definite"),
        (lambda: st.LinearModel(np.eye(2), noise_covariance=[[1, 0], [0.5, 1]]), "symmetric"),
        (lambda: st.predict(st.LinearModel(np.eye(2)), st.group("S3"), 9), r"shape \(3, 3\)"),
        (
            lambda: st.predict(st.LinearModel(np.ones((3, 2))), st.group("S3"), 9),
            "acts on 3 inputs and 3 outputs",
        ),
        (lambda: st.predict(st.LinearModel(np.eye(3)), st.group("S3"), 0), "at least 1"),
        (lambda: st.predict(st.LinearModel(np.eye(3)), st.group("S3"), 9.5), "whole number"),
        (lambda: st.predict(st.LinearModel(np.eye(3)), st.group("S3"), 9, "tide"), "'projected', 'tied'"),
        (lambda: st.tradeoff(st.LinearModel(np.eye(3)), "S3", 9), "dictionary"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
