"""What `verify` concludes, and what its notes say."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest

import symtheory as st
from symtheory.estimators import engine_for
from symtheory.montecarlo.statistics import Estimate
from symtheory.studies.verdicts import Claim, combined
from symtheory.theory.prediction import Prediction
from tests import brute

MODEL, GROUP = st.LinearModel(brute.random_matrix((5, 5)), 1.3, 0.7), st.cyclic(5)
THETAS = {"equivariant": np.eye(4) + 0.3, "generic": brute.random_matrix((4, 4))}


def s4_row(theta, trials=20_000, **options):
    return st.verify(
        st.LinearModel(theta), {"S4": st.symmetric(4)}, 12, trials=trials, rng=0, **options
    ).rows[0]


@pytest.mark.parametrize("theta", THETAS.values(), ids=THETAS)
@pytest.mark.parametrize(("inputs", "verdict"), [("gaussian", "agrees"), ("student-t:3", "disagrees")])
def test_a_verdict_does_not_depend_on_the_scale_of_theta(theta, inputs, verdict):
    usual, *others = (s4_row(scale * theta, inputs=inputs) for scale in (1, 1e-10, 1e5, 1e10))
    assert usual.verdict == verdict
    for row in others:
        assert (row.verdict, row.note) == (usual.verdict, usual.note)
        assert (row.simulated_variance, row.stderr) == pytest.approx(
            (usual.simulated_variance, usual.stderr), rel=1e-4
        )


@pytest.mark.parametrize("scale", [1, 1e10])
def test_a_wrong_bias_is_caught_at_any_scale(scale, monkeypatch):
    true_risk = st.Projected.risk

    def risk(*arguments):
        p = true_risk(*arguments)
        return Prediction(1.01 * p.bias, p.variance, p.gain - 0.01 * p.bias)

    monkeypatch.setattr(st.Projected, "risk", risk)
    row = s4_row(scale * THETAS["generic"])
    assert row.verdict == "disagrees"
    assert re.fullmatch("the gain is .* above the prediction; the risk is .* below the prediction", row.note)


def test_a_theta_that_drowns_the_noise_in_rounding_refutes_nothing():
    row = s4_row(1e16 * THETAS["equivariant"], trials=2000)
    assert row.verdict == "inconclusive"
    assert "rounding may be the cause" in row.note


def test_the_note_says_how_far_off_an_untrusted_gain_was():
    result = st.verify(
        st.skeleton.model(), st.skeleton.chain(), 300, trials=900, inputs=st.StudentT(4), rng=0
    )
    row = max(result.rows[1:], key=lambda row: abs(row.simulated - row.gain) / row.stderr)
    distance = (row.simulated - row.gain) / row.stderr
    assert (row.verdict, distance > 5) == ("inconclusive", True)
    assert row.note == (
        f"the gain is {distance:.1f} standard errors above the prediction; the risk agrees; "
        "it takes 1,000 trials to trust the error bar"
    )
    assert not any("could be tested" in row.note for row in result.rows)


@pytest.mark.parametrize(
    ("estimate", "variance", "verdict"),
    [
        (Estimate(1.0, 0.01, 1000), None, "disagrees"),
        (Estimate(1.0, 0.01, 999), None, "inconclusive"),
        (Estimate(1.0, 0.01, 1000, tail=4), None, "inconclusive"),
        (Estimate(1.0, 0.01, 100, tail=4), 0.01, "disagrees"),
        (Estimate(1.0, 0.01, 100), 1.0, "agrees"),
        (Estimate(1.1, 0.01, 29), 1.0, "inconclusive"),
    ],
)
def test_only_a_standard_error_that_can_be_trusted_refutes(estimate, variance, verdict):
    assert Claim(1.1, estimate, variance).judge(1).verdict == verdict


def test_the_verdict_of_a_run():
    order = ["disagrees", "agrees", "approximate", "inconclusive"]
    assert [combined(reversed(order[start:])) for start in range(4)] == order


@pytest.mark.parametrize("gap", [-3, -2, -1, 0, 1, 2, 3])
def test_infinite_variance_is_inconclusive(gap):
    result = st.verify(MODEL, {"none": st.trivial(5), "C5": GROUP}, 5 + gap, trials=2000, rng=0)
    assert [result.verdict, *(row.verdict for row in result.rows)] == ["inconclusive"] * 3
    assert result.rows[1].stderr == math.inf


def test_a_tied_row_is_no_pass_while_its_gain_is_infinite():
    (row,) = st.verify(
        st.LinearModel(np.eye(12)), {"S12": st.symmetric(12)}, 12, "tied", trials=2000, rng=0
    ).rows
    assert (row.verdict, row.note) == ("inconclusive", "only the risk could be tested, and it agrees")
    assert row.risk_stderr < row.stderr == math.inf


@pytest.mark.parametrize("theta", [MODEL.theta, np.eye(5), np.zeros((5, 5))])
@pytest.mark.parametrize("sigma", [0, 0.5])
def test_an_exact_zero_gives_no_nan(theta, sigma):
    sizes = [20] if sigma else [5, 6, 20]
    result = st.verify(
        st.LinearModel(theta, 1, sigma), {"none": st.trivial(5), "C5": GROUP}, sizes, trials=20_000, rng=0
    )
    assert {row.verdict for row in result.rows} == {"agrees"}
    assert not result.table.drop(columns="deviation").isna().any(axis=None)
    assert (result.rows[0].simulated, result.rows[0].stderr) == (0, 0)


def test_a_wrong_formula_without_noise_is_caught(monkeypatch):
    monkeypatch.setattr(st.Projected, "risk", lambda *arguments: Prediction(1e-6, 0.0, -1e-6))
    assert (
        st.verify(st.LinearModel(np.eye(5), 1, 0), {"C5": GROUP}, 20, trials=100, rng=0).verdict
        == "disagrees"
    )


@pytest.mark.parametrize("estimator", [st.Relaxed(5, ridge=1), st.Tied(1)], ids=str)
def test_an_approximate_row_shows_its_deviation_and_is_tested_against_its_margin(estimator, monkeypatch):
    """The approximation is made 5% worse than it is, which only a wider margin survives."""
    true = st.predict(MODEL, GROUP, 12, estimator, approximate=True)
    worse = replace(true, bias=1.05 * true.bias, variance=1.05 * true.variance, margin=0.02 * true.risk)
    monkeypatch.setattr(type(engine_for(estimator)), "approximate_risk", lambda *arguments: worse)
    assert (
        st.verify(MODEL, GROUP, 12, estimator, approximate=True, trials=20_000, rng=0).verdict == "disagrees"
    )
    worse = replace(worse, margin=0.07 * true.risk)
    result = st.verify(MODEL, {"C5": GROUP}, 12, estimator, approximate=True, trials=20_000, rng=0)
    (row,) = result.rows
    assert row.risk - row.simulated_risk > 5 * row.risk_stderr
    assert result.verdict == row.verdict == "approximate"
    assert row.is_approximate
    assert result.approximate
    assert row.deviation == pytest.approx(row.risk / row.simulated_risk - 1)
    assert abs(row.deviation) < 0.1
    stderr = row.risk * row.risk_stderr / row.simulated_risk**2  # of a ratio, by the delta method
    assert f"off by {row.deviation:+.2%} ± {stderr:.2%}" in row.note
    assert all("deviation" in text for text in (repr(result), result.latex()))
    assert type(row).from_dict(row.as_dict()) == row
    assert st.verify(MODEL, {"C5": GROUP}, 12, estimator, trials=50).rows[0].note.startswith("no closed form")


def test_an_exact_formula_is_still_tested_where_approximations_are_allowed():
    row = s4_row(THETAS["generic"], inputs="student-t:3", approximate=True)
    assert (row.verdict, row.is_approximate) == ("disagrees", False)
