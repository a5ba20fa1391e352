"""An approximate risk says how far off it may be. The quoted risks were simulated in plain NumPy."""

import math
from dataclasses import replace

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose

import symtheory as st
from symtheory.estimators import engine_for
from tests import commands
from tests.linear_data import CHAIN, THETA

K, x = st.kernels, sympy.symbols("x:12")
NTK = K.NeuralTangent(2)
RING = st.PolynomialModel(
    [x[i] + x[i] * x[(i + 1) % 8] * (1 + i / 10) + x[i] ** 3 / 4 for i in range(8)], x[:8]
)


def invariant(text):
    return st.Projection(G := st.group(text), st.Representation.trivial(G))


@pytest.mark.parametrize(
    ("f", "d", "noise", "group", "n", "estimator", "truth", "stderr"),
    [
        (x[7] ** 2, 8, 0.5, "SO(7) x 1", 20, st.Tied(0.05, kernel=NTK), 0.599, 0.011),
        (x[7] ** 2, 8, 0.5, "SO(7) x 1", 60, st.Tied(0.05, kernel=NTK), 0.125, 0.005),
        (sum(x) ** 2 / 12, 12, 0, "C12", 30, st.Tied(0.001, kernel=NTK), 0.222, 0.007),
        (sum(x[:6]) / 6**0.5, 6, 0, "C6", 60, st.Projected(0.001, kernel=K.RBF(3)), 7.8e-5, 0.4e-5),
    ],
    ids=range(4),
)
def test_a_hard_case_is_covered_or_refused_and_can_be_simulated(
    f, d, noise, group, n, estimator, truth, stderr
):
    case = st.PolynomialModel(f, x[:d], noise), invariant(group), n, estimator
    (row,) = st.verify(*case, trials=150, rng=0).rows
    assert abs(row.simulated_risk - truth) < 4 * math.hypot(row.risk_stderr, stderr)
    assert "may be far off" in row.note or abs(row.risk - truth) <= row.margin + stderr


@pytest.mark.parametrize("estimator", [st.Tied, st.Projected])
@pytest.mark.parametrize("n", [5, 20])
def test_an_offset_is_no_noise(estimator, n):
    case = (
        st.PolynomialModel(100 + sum(x[:6]) / 3, x[:6]),
        invariant("C6"),
        n,
        estimator(1, kernel=K.Matern(10)),
    )
    predicted, simulated = st.predict(*case), st.simulate(*case, trials=100, rng=0)
    assert abs(predicted.risk - simulated.risk.mean) < predicted.margin < 0.1 * predicted.risk


@pytest.mark.parametrize("estimator", [st.Tied(0.01), st.Relaxed(0.1, 0.01), st.Projected(0.01)], ids=str)
def test_the_harmonics_of_a_kernel_give_the_fit_of_the_listed_group(estimator):
    model, Q = (
        st.PolynomialModel([x[i] ** 2 * x[(i + 1) % 5] for i in range(5)], x[:5]),
        st.Projection(st.group("S5")),
    )
    engine, (X, Y) = engine_for(replace(estimator, kernel=K.RBF(2))), model.draw(40, rng=0)
    listed, expanded = (each.fit(Q, X[:15], Y[:15])(X) for each in (engine, replace(engine, degree=11)))
    assert_allclose(expanded, listed, atol=1e-5)


@pytest.mark.parametrize("kernel", [NTK, K.RBF(3), K.Matern(4)], ids=str)
def test_what_is_predicted_for_s8_can_be_simulated(kernel):
    (row,) = st.verify(RING, st.symmetric(8), 15, st.Tied(0.05, kernel=kernel), trials=60, rng=0).rows
    assert row.verdict == "approximate"
    assert abs(row.deviation) < 0.1


def test_what_could_not_be_simulated_is_not_predicted(monkeypatch):
    monkeypatch.setattr("symtheory.theory.sphere.risks.highest_degree", lambda Q: 1)
    for call in st.predict, st.simulate:
        with pytest.raises(ValueError, match="too many to write out"):
            call(RING, st.symmetric(8), 15, st.Tied(0.05, kernel=NTK))


def test_margins_are_shown_saved_and_make_ties():
    groups = {"none": None, "C8": st.cyclic(8), "C4": st.group("(0 2 4 6)(1 3 5 7)")}
    result = st.tradeoff(RING, groups, [300, 1000], st.Tied(0.1, kernel=NTK))
    assert result.best[300] == ("C8",)
    leader, second, third = sorted(result.rows_at(1000), key=lambda row: row.risk)
    assert leader.risk < second.risk < leader.risk + leader.margin + second.margin
    assert third.risk > leader.risk + leader.margin + third.margin
    assert result.best[1000] == (leader.group, second.group)
    assert "margin" in repr(result)
    assert "margin that holds" in result.latex()
    assert "dim" not in repr(result) + result.latex()
    assert st.load(result.save("result.json")).rows == result.rows
    assert any(
        "margin" in text.get_text()
        for text in result.plot(300).figure.findobj(lambda a: hasattr(a, "get_text"))
    )


def test_only_an_approximation_has_a_margin_and_it_vanishes_with_n():
    model, G = st.LinearModel(THETA + np.diag(np.arange(8)) / 10), CHAIN["halves"]
    assert st.predict(model, G, 20).margin == 0
    assert "margin" not in st.tradeoff(model, G, 20).table
    for found in (
        st.predict(model, G, [20, 10**5], st.Tied(2), approximate=True),
        st.predict(RING, st.cyclic(8), [20, 10**5], st.Tied(1, kernel=K.Polynomial(3))),
    ):
        assert 0.01 < found.margin[0] / found.risk[0] < 0.4
        assert 0 < found.margin[1] / found.risk[1] < 0.001


def test_the_command_disagrees_with_a_formula_for_other_inputs():
    arguments = "verify", "--group", "C8", "-n", "12", "--ridge", "0.5", "--trials", "3000"
    assert commands.run(*arguments, "--inputs", "student-t:2.5", "--json", status=1)["verdict"] == "disagrees"
    assert "predicted risk" in commands.run(*arguments)


@pytest.mark.parametrize(
    ("model", "options"), [(RING, {"kernel": "ntk"}), (st.LinearModel(THETA / 3, 1, 1), {})]
)
@pytest.mark.parametrize("kind", [st.Tied, st.Projected])
def test_the_optimal_ridge_is_best_for_each_group_and_is_the_one_simulated(model, options, kind):
    groups = {"none": None, "G": st.group("(0 2 4 6)(1 3 5 7)")}
    result = st.verify(model, groups, [20, 60], kind("optimal", **options), approximate=True, trials=6, rng=0)
    assert result.table.ridge.nunique() >= 2
    for row in result.rows:
        G, at = groups[row.group], [kind(row.ridge * factor, **options) for factor in (1, 0.5, 2)]
        own, *others = (st.predict(model, G, row.n, each, approximate=True).risk for each in at)
        assert row.risk == pytest.approx(own)
        assert own <= min(others) * (1 + 1e-6)
        assert row.gain == pytest.approx(result.rows_at(row.n)[0].risk - row.risk)
        assert row.simulated_risk == pytest.approx(
            st.simulate(model, G, row.n, at[0], trials=6, rng=0).risk.mean
        )
    assert "ridge" in result.latex()
    assert st.load(result.save("result.json")).estimator == result.estimator


def test_the_optimal_ridge_of_a_random_theta_is_the_bayes_one():
    theta = np.random.default_rng(0).standard_normal((40, 40)) / 4
    found = st.predict(st.LinearModel(theta, 1, 2), None, 60, st.Projected("optimal"), approximate=True)
    assert found.ridge == pytest.approx(2**2 / np.mean(theta**2), rel=0.03)
    with pytest.raises(ValueError, match="known model"):
        st.EquivariantRegressor(estimator=st.Tied("optimal")).fit(theta, theta)


ALL = st.Tied(1), st.Projected(1), st.Soft(0.3, 1), st.Relaxed(5, 1), st.Averaged(2, 1), st.Augmented(2, 1)


@pytest.mark.parametrize("estimator", ALL, ids=str)
@pytest.mark.parametrize("kind", ["white", "correlated", "polynomial", "quadratic kernel"])
def test_the_risk_at_infinity_is_that_of_very_many_rows(estimator, kind):
    rng, G, is_slow = np.random.default_rng(0), st.cyclic(4), kind == "quadratic kernel"
    theta, mixing = rng.standard_normal((2, 4, 4))
    model = st.LinearModel(
        theta, input_covariance=mixing @ mixing.T + np.eye(4) if kind == "correlated" else None
    )
    if kind in ("polynomial", "quadratic kernel"):
        model = st.PolynomialModel([i * x[i] + x[0] * x[i] + x[i] ** 3 / 2 for i in range(4)], x[:4])
    if is_slow:
        estimator = replace(estimator, kernel=K.Polynomial(2), ridge=0.01)
    if is_slow and isinstance(estimator, st.Relaxed):
        estimator = replace(estimator, stiffness=0.01)
    if kind == "correlated" and isinstance(estimator, st.Averaged):
        with pytest.raises(st.NoClosedForm, match="white"):
            st.predict(model, G, math.inf, estimator)
        return
    limit = st.predict(model, G, math.inf, estimator)
    found = st.simulate(
        model, G, 250 if is_slow else 3000, estimator, trials=20 if is_slow else 60, rng=0
    ).risk
    assert (limit.margin, limit.is_approximate) == (0, False)
    # What remains of the variance is about the features over the rows, times the risk and the noise of 1.
    remaining = (15 / 250 if is_slow else 4 / 3000) * (1 + limit.risk)
    assert -4 * found.stderr < found.mean - limit.risk < 4 * found.stderr + 2 * remaining


def test_infinity_may_be_exact_or_one_of_several():
    t, model = sympy.Symbol("t"), st.LinearModel(sympy.Matrix([[1, 0], [0, 2]]))
    assert st.predict(model, st.symmetric(2), sympy.oo, st.Soft(t)).risk == (1 - t) ** 2 / 2
    assert st.predict(model.numeric(), st.symmetric(2), [13, math.inf]).risk.tolist() == [0.55, 0.5]


@pytest.mark.parametrize("group", ["D8", "S8", "SO(7) x 1"])
def test_the_spectrum_counts_as_the_characters_do_and_adds_up(group):
    phi = st.Representation(st.group(group))
    table = st.spectrum(RING, phi, K.Polynomial(2))
    sums, first = table.groupby("degree").sum(numeric_only=True), table.groupby("degree").first()
    assert sums.equivariant.tolist() == [st.character_inner_product(phi.harmonics(j), phi) for j in range(4)]
    assert first.harmonics.tolist() == [phi.harmonics(j).dimension for j in range(4)]
    assert_allclose(first.eigenvalue, [1 + 1 / 8, 2 / 8, 2 / 80, 0], atol=1e-12)
    limit = st.predict(RING, phi, math.inf, st.Tied(1, kernel=K.Polynomial(2)))
    assert limit.risk == pytest.approx(sums.lost.sum() + sums.kept[3])


def test_the_optimal_ridge_is_not_the_edge_of_the_formula_s_range():
    model, G = st.LinearModel(np.eye(6), sigma_noise=0.1), st.symmetric(6)
    for n, kind in (3, st.Tied), (8, st.Projected):
        found = st.predict(model, G, n, kind("optimal"), approximate=True)
        assert found.risk <= st.predict(model, G, n, kind()).risk
    model = st.PolynomialModel([v + v**2 for v in x[:8]], x[:8], 0.05)
    groups = {"C8": st.cyclic(8), "S8": st.symmetric(8)}
    result = st.verify(model, groups, 20, st.Tied("optimal", kernel=K.RBF(3)), trials=6, rng=0)
    assert result.best[20] == ("S8",)
    assert result.rows[1].simulated_risk < 0.02
    assert 0 < result.rows[1].ridge < 0.01


@pytest.mark.parametrize(("ridge", "length", "truth"), [(0.01, 1, 1.004), (1e-6, 3, 1.28)])
def test_the_heaviest_tails_are_covered_or_refused(ridge, length, truth):
    model = st.PolynomialModel(sum(v**4 for v in x[:8]) / 8 + x[7] ** 2, x[:8], 0.1)
    (row,) = st.tradeoff(model, invariant("SO(7) x 1"), 30, st.Tied(ridge, kernel=K.RBF(length))).rows
    assert "may be far off" in row.note or abs(row.risk - truth) <= row.margin


def test_interpolating_near_a_mirror_is_refused():
    model = st.PolynomialModel(x[:8], x[:8], 1)
    case = model, st.group("S2^4"), 13, st.Tied(1e-6, kernel=K.RBF(1.5))
    with pytest.raises(st.NoClosedForm, match="may be far off") as refusal:
        st.predict(*case)
    assert st.simulate(*case, trials=300, rng=0).risk.mean > 2 * refusal.value.rough.risk


def test_groups_whose_best_ridge_is_zero_and_not_zero_share_one_simulation(monkeypatch):
    monkeypatch.setattr(
        "symtheory.estimators.engines.optimal._best_ridge", lambda target, *_: 3.0 * target.keeps_every_map
    )
    model, G = st.LinearModel(THETA + 0.1), CHAIN["halves"]
    mixed = st.simulate(model, G, 20, st.Projected("optimal"), trials=50, rng=0)
    plain, ridged = (
        st.simulate(model, *case, trials=50, rng=0).risk.mean
        for case in ((G, 20), (None, 20, st.Projected(3)))
    )
    assert (mixed.risk.mean, mixed.gain.mean) == pytest.approx((plain, ridged - plain))
