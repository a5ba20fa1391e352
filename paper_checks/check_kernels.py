"""Sections 10 to 12: kernel fits, their approximate risk, and random elements, each against a simulation."""

import numpy as np
import pytest
import sympy

import symtheory as st
from tests import brute

K, x = st.kernels, sympy.symbols("x:8")
CUBIC = st.PolynomialModel(
    [x[i] + x[i] * x[i - 1] + 0.2 * x[i] ** 3 + 0.3 * x[0] * x[i] for i in range(8)], x
)


@pytest.mark.parametrize(
    ("group", "estimator"),
    [
        ("D8", st.Tied(0.05, kernel=K.NeuralTangent(2))),
        ("C8", st.Projected(0.05, kernel=K.RBF(3))),
        ("D8", st.Relaxed(0.5, 0.05, kernel=K.Matern(4))),
        ("S4 x C4", st.Soft(0.5, 0.5, kernel=K.Polynomial(2))),
        ("S8", st.Tied(0.5, kernel=K.Polynomial(2))),
        ("S8", st.Averaged(3, 0.05, kernel=K.RBF(3))),
        ("C8", st.Tied()),
    ],
    ids=str,
)
def test_the_approximate_risk_is_within_a_tenth(group, estimator):
    predicted = st.predict(CUBIC, st.group(group), 60, estimator)
    simulated = st.simulate(CUBIC, st.group(group), 60, estimator, trials=150, rng=0)
    assert predicted.risk == pytest.approx(simulated.risk.mean, rel=0.1)
    assert predicted.bias == pytest.approx(simulated.bias.mean, rel=0.1)
    assert predicted.gain == pytest.approx(simulated.gain.mean, abs=0.1 * simulated.risk.mean)


@pytest.mark.parametrize("d", [12, 20])
def test_the_factor_d_of_mei_misiakiewicz_and_montanari(d):
    """Under C_d, n samples do what dn do without it ("Learning with invariances in random features and kernel
    models", COLT 2021). That is a limit of large d. The ridge is on the sum of the errors, so it grows with them."""
    y, G, kernel = sympy.symbols(f"x:{d}"), st.cyclic(d), K.NeuralTangent(2)
    model = st.PolynomialModel(sum(y[i] * y[i - 1] + y[i] for i in range(d)) / d**0.5, y, sigma_noise=0)
    Q, tied, free = (
        st.Projection(G, st.Representation.trivial(G)),
        st.Tied(1 / d, kernel=kernel),
        st.Tied(1, kernel=kernel),
    )
    with_group = st.simulate(model, Q, d, tied, trials=300, rng=0).risk.mean
    few, many = (each.risk.mean for each in st.simulate(model, None, [d, d * d], free, trials=30, rng=0))
    assert with_group == pytest.approx(many, rel=0.2)
    assert few > 2 * many
    n = 10 * d
    assert st.predict(model, Q, n, tied).risk == pytest.approx(
        st.predict(model, None, d * n, free).risk, rel=0.2
    )


@pytest.mark.parametrize("group", ["C6", "S3 x S3"])
def test_projection_keeps_a_share_of_the_noise_that_the_characters_give(group):
    """With n = 1 and pure noise the fit is a multiple of k(x, x₁), whose degree j has the squared size λⱼ² Nⱼ."""
    phi, d = st.Representation(st.group(group)), 6
    model = st.PolynomialModel([0] * d, x[:d], sigma_noise=1)
    eigenvalues = [1 + 1 / d, 2 / d, 2 / (d * (d + 2))]  # of (1 + x·x′ / d)²
    counts = [st.character_inner_product(phi.harmonics(j), phi) for j in range(3)]
    found = st.simulate(model, phi, 1, st.Projected(1, kernel=K.Polynomial(2)), trials=3000, rng=0).risk
    assert abs(brute.z_score(found, np.square(eigenvalues) @ counts / (4 + 1) ** 2)) < 4


@pytest.mark.parametrize(
    ("group", "n", "copies"), [("S3 x C4", 20, 3), ("SO(5)", 18, 1), ("S40", 60, 4), ("D12", 4, 2)]
)
def test_averaging_over_random_elements(group, n, copies):
    G = st.group(group)
    model = st.LinearModel(0.2 * brute.random_matrix((G.degree, G.degree)))
    predicted = st.predict(model, G, n, st.Averaged(copies))
    simulated = st.simulate(model, G, n, st.Averaged(copies), trials=1500, rng=0)
    for name in ("bias", "variance", "risk", "gain"):
        assert abs(brute.z_score(getattr(simulated, name), getattr(predicted, name))) < 4, name


def test_the_formula_for_averaging_in_symbols():
    n, copies, sigma = sympy.symbols("n K sigma", positive=True)
    model = st.LinearModel([[1, 0], [0, 2]], sigma_noise=sigma)
    extra = (
        st.predict(model, st.group("S2"), n, st.Averaged(copies)).risk
        - st.predict(model, st.group("S2"), n).risk
    )
    assert sympy.simplify(extra - (sympy.Rational(1, 2) + 2 * sigma**2 / (n - 3)) / copies) == 0


@pytest.mark.parametrize("kernel", [None, K.Polynomial(2)], ids=str)
@pytest.mark.parametrize(("kind", "limit"), [(st.Augmented, st.Tied), (st.Averaged, st.Projected)])
@pytest.mark.parametrize("group", ["D3", "SO(3)"])
def test_random_elements_tend_to_the_whole_group(group, kind, limit, kernel):
    G, (X, Y, new) = st.group(group), np.random.default_rng(0).normal(size=(3, 5, 3))

    def fitted(estimator, rng=0):
        return (
            st.EquivariantRegressor(G, estimator=estimator, fit_intercept=False, rng=rng)
            .fit(X, Y)
            .predict(new)
        )

    def distance(copies):
        fits = [fitted(kind(copies, 2, kernel=kernel), rng) for rng in range(4)]
        return np.mean((np.array(fits) - fitted(limit(2, kernel=kernel))) ** 2)

    assert distance(200) < distance(2) / 10
    assert np.array_equal(*(fitted(kind(3, 2, kernel=kernel), rng=7) for _ in range(2)))
