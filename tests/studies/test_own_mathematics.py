"""What users bring of their own: a conjectured risk, a projector, a formula for an estimator, values for symbols."""

import math

import numpy as np
import pytest
import sympy

import symtheory as st
from symtheory.testing import check_projection
from tests import brute

MODEL = st.LinearModel(brute.random_matrix((4, 4)) / 8 + np.eye(4), sigma_noise=1)
GROUPS = [st.cyclic(4), st.symmetric(4)]
n, N, b = sympy.symbols("n N b", positive=True)


def theorem(model, Q, n):
    return np.sum(Q.complement(model.theta) ** 2) + model.sigma_noise**2 * Q.rank / (n - 5)


def verified(formula, estimator="projected", **options):
    return st.verify(MODEL, GROUPS, [20, 40], estimator, formula=formula, trials=20_000, rng=0, **options)


def test_a_conjecture_is_judged():
    assert verified(theorem).verdict == "agrees"
    wrong = verified(lambda model, Q, n: theorem(model, Q, n + 1))
    assert wrong.verdict == "disagrees"
    assert "above the prediction" in wrong.rows[0].note
    assert verified(theorem, "tied").verdict == "disagrees"
    assert verified(lambda model, Q, n: st.predict(model, Q, n, "tied"), "tied").verdict == "agrees"
    assert verified(lambda model, Q, n: 1 / (n - n)).verdict == "inconclusive"


def test_a_conjecture_is_judged_where_we_have_no_formula():
    class Halved(st.Estimator):
        def fit(self, Q, X, Y):
            return Q(np.linalg.lstsq(X, Y)[0]) / 2

    def right(model, Q, n):
        return np.sum((model.theta - Q(model.theta) / 2) ** 2) + Q.rank / (n - 5) / 4

    for formula, verdict in [(right, "agrees"), (lambda *arguments: 1.05 * right(*arguments), "disagrees")]:
        assert st.verify(MODEL, GROUPS, 30, Halved(), formula=formula, trials=2000, rng=0).verdict == verdict


def test_a_conjecture_is_tested_where_the_risk_is_certain():
    model = st.LinearModel(np.ones((2, 1)))
    nothing = st.Projection(st.SO(2), st.Representation.trivial(st.SO(2)))
    verdicts = [
        st.verify(model, nothing, 20, formula=lambda *_, r=r: r, trials=2000, rng=0).verdict for r in (2, 2.1)
    ]
    assert verdicts == ["agrees", "disagrees"]


def test_a_conjecture_stays_marked_and_is_never_replaced_by_our_formula(tmp_path):
    result = verified(lambda model, Q, n: 1 / n)
    assert [row.risk for row in result.at(100).rows] == [0.01, 0.01]
    loaded = st.load(result.save(tmp_path / "own.json"))
    for shown in (repr(result.at(100)), repr(loaded), loaded.latex(), loaded._repr_html_()):
        assert "conjectured" in shown
    assert any(
        "conjectured" in text.get_text()
        for text in loaded.plot().figure.findobj(lambda x: hasattr(x, "get_text"))
    )
    with pytest.raises(ValueError, match="your own formula"):
        loaded.at(100)


@pytest.mark.parametrize(
    "formula", [0.3, lambda model, Q, size: n, lambda model, Q, n: None, lambda model, Q, n: [1, 2]]
)
def test_a_formula_must_give_a_number(formula):
    with pytest.raises(TypeError, match="formula"):
        verified(formula)


def test_an_estimator_s_formula_needs_only_public_names():
    class Halved(st.Estimator):
        def fit(self, Q, X, Y):
            return Q(np.linalg.lstsq(X, Y)[0]) / 2

        def risk(self, target: st.Target, n, few_samples=False):
            d = target.model.shape[0]
            bias, variance = target.lost + target.kept / 4, target.noise / (n - d - 1) / 4
            plain = (target.lost + target.kept) / 4 + target.plain_noise / (n - d - 1) / 4
            return st.Prediction(bias, variance, plain - bias - variance)

    assert st.verify(MODEL, GROUPS, 30, Halved(), trials=2000, rng=0).verdict == "agrees"


def mean_over_shifts(W):
    return np.mean([np.roll(W, (k, k), (0, 1)) for k in range(4)], axis=0)


def test_a_right_projector_passes():
    def in_place(W):
        W[:] = mean_over_shifts(W)
        return W

    for function in (mean_over_shifts, in_place, lambda W: mean_over_shifts(W.astype(np.float32))):
        check_projection(function, st.cyclic(4))


@pytest.mark.parametrize(
    ("function", "law"),
    [
        (lambda W: W, "commutes"),
        (lambda W: 0 * W, "keeps every"),
        (st.Projection(st.dihedral(4)), "keeps every"),
        (lambda W: 4 * mean_over_shifts(W), "idempotent"),
        (lambda W: np.array([np.roll(W[0], k) for k in range(4)]), "self-adjoint"),
        (lambda W: mean_over_shifts(abs(W)), "linear"),
        (lambda W: W * np.nan, "linear"),
        (lambda W: W[0], "shape"),
    ],
)
def test_a_wrong_projector_fails_by_name(function, law):
    with pytest.raises(AssertionError, match=law):
        check_projection(function, st.cyclic(4))


@pytest.mark.parametrize(
    ("family", "G"),
    [
        (st.Family.symmetric(7), st.symmetric(7)),
        (st.Family.clusters(6, 3), st.group("S2^3")),
        (st.Family.cyclic(6), st.cyclic(6)),
        (st.Family.dihedral(5), st.dihedral(5)),
    ],
)
@pytest.mark.parametrize("sigma", [0, 2])
def test_a_family_s_tied_formula_holds_wherever_the_model_s_does(family, G, sigma):
    model = st.LinearModel(np.eye(G.degree), sigma_noise=sigma)
    for size in range(len(G.orbits), G.degree + 4):
        ours, known = family.predict(size, "tied", sigma_noise=sigma), st.predict(model, G, size, "tied")
        assert float(ours.risk) == pytest.approx(known.risk)
        if size >= G.degree:
            assert float(ours.gain) == pytest.approx(known.gain, nan_ok=True)
        elif size < G.degree - 1:
            assert math.isnan(ours.gain)
    with pytest.raises(st.NoClosedForm, match="below n = 3"):
        st.Family.clusters(6, 3).predict(2, "tied")


def test_a_family_says_which_noise_it_assumes():
    assert "sigma_noise = 1" in repr(st.Family.symmetric(N).predict(n))
    assert "sigma_noise = 3" in repr(st.Family.symmetric(5).predict([10, 20], sigma_noise=3))
    assert r"\sigma & = 1" in st.Family.symmetric(N).predict(n).latex()


def test_values_are_substituted_where_the_formulas_hold():
    general = st.Family.symmetric(N).predict(n, bias=b)
    expected = st.Family.symmetric(5).predict(20, bias=1)
    assert general.subs({N: 5, n: 20, b: 1}) == general.subs("N", 5).subs([("n", 20), (b, 1)]) == expected
    assert general.subs(N, 5).condition == (n > 6)
    with pytest.raises(st.NoClosedForm, match=r"only for n > N \+ 1"):
        general.subs({N: 5, n: 4})

    tied = st.Family.symmetric(N).predict(n, "tied")
    assert tied.subs({N: 207, n: 3}) == st.Family.symmetric(207).predict(3, "tied")
    with pytest.raises(st.NoClosedForm, match="only for n > 2"):
        tied.subs({N: 207, n: 2})


def test_simplify_keeps_the_values():
    long = st.Prediction((N**2 - 1) / (N - 1), 1.5, sympy.sin(b) ** 2 + sympy.cos(b) ** 2, n > N + 1)
    assert long.simplify() == st.Prediction(N + 1, 1.5, 1, n > N + 1)
    assert st.predict(MODEL, GROUPS[0], 30).subs(n, 3).simplify() == st.predict(MODEL, GROUPS[0], 30)


@pytest.mark.parametrize("values", [{"N": 4, "M": 4}, {"N": 5, "M": 2}, {"N": -4, "M": -2}, {"b": -1}])
def test_values_outside_a_family_are_not_substituted(values):
    N, M, n, b = sympy.symbols("N M n b", positive=True, integer=True)
    found = st.Family.clusters(N, M).predict(n, bias=b)
    good = {"N": 6, "M": 2, "n": 20, "b": 1}
    assert found.subs({sympy.Symbol(name): x for name, x in good.items()}).risk == 1 + sympy.Rational(6, 13)
    with pytest.raises(ValueError, match="no such family"):
        found.subs(good | values)
    with pytest.raises(ValueError, match="no such family"):
        st.Family.symmetric(N).predict(n, "tied").subs("N", 1)


def test_a_mismatch_that_needs_more_trials_keeps_the_run_from_agreeing():
    model, G = st.LinearModel(np.eye(4)), st.group("S4")

    def wrong_for_no_symmetry(model, Q, n):
        return st.predict(model, Q, n).risk * (1 if Q.rank == 2 else 2)

    found = st.verify(model, [G, None], 40, st.Tied(1e-9), formula=wrong_for_no_symmetry, trials=300, rng=0)
    assert found.rows[1].verdict == found.verdict == "inconclusive"
