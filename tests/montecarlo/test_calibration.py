"""The promised error rates, over consecutive seeds."""

from functools import cache

import numpy as np
import pytest
from scipy import stats

import symtheory as st
from symtheory._core.backends import get_backend
from symtheory.montecarlo import run
from symtheory.montecarlo.statistics import Moments
from symtheory.studies import verification
from symtheory.studies.verdicts import Claim
from symtheory.theory import formulas, risks
from tests import brute, commands


def once(function):
    """The result of its first call, for work that would come out the same every time."""
    results = []

    def first_result(*arguments, **keywords):
        if not results:
            results.append(function(*arguments, **keywords))
        return results[0]

    return first_result


@pytest.fixture
def set_up_once(monkeypatch):
    """For runs that differ in their seed alone."""
    monkeypatch.setattr(run, "Scorer", once(run.Scorer))
    monkeypatch.setattr(run, "no_symmetry", cache(run.no_symmetry))
    monkeypatch.setattr(verification, "tabulated", once(verification.tabulated))
    monkeypatch.setattr(risks, "trial_variances", cache(risks.trial_variances))
    with get_backend("cpu").computing():
        yield


def is_plausible(count, runs, rate):
    return stats.binomtest(int(count), runs, rate).pvalue > 1e-3


@pytest.mark.parametrize(
    ("text", "n", "sampler"), [("C4", 14, "direct"), ("S2", 12, "wishart"), ("S6", 40, "wishart")]
)
def test_intervals_cover_95_percent_of_the_time(text, n, sampler, set_up_once):
    G, runs = st.group(text), 1500
    model = st.LinearModel(brute.random_matrix((G.degree, G.degree)))
    truth = st.predict(model, Q := st.Projection(G), n)
    results = [
        st.simulate(model, Q, n, trials=1000, sampler=sampler, rng=seed, workers=1) for seed in range(runs)
    ]
    for name in ("gain", "risk", "bias", "variance"):
        low, high = np.transpose([getattr(result, name).interval for result in results])
        assert is_plausible(
            np.sum((low <= getattr(truth, name)) & (getattr(truth, name) <= high)), runs, 0.95
        )


def test_a_true_theorem_hardly_ever_disagrees(set_up_once):
    model = st.LinearModel(brute.random_matrix((3, 3)))
    symmetries = {str(H): st.Projection(H) for H in st.subgroups(st.symmetric(3))}
    verdicts = [
        st.verify(model, symmetries, [7, 10, 30], trials=100, sampler="wishart", rng=seed, workers=1).verdict
        for seed in range(2000)
    ]
    # Twelve rows at 5% each would fail a quarter of the runs. At 1 in 1,000, more than 7 has a chance of 0.1%.
    assert verdicts.count("disagrees") <= 7
    assert verdicts.count("agrees") >= 1993


@pytest.mark.parametrize(("gap", "trials"), [(4, 30), (4, 1000), (8, 100), (8, 1000), (60, 1000)])
def test_the_false_alarm_rate_under_the_most_skewed_law(gap, trials):
    """With one weight removed a trial is t² = F(1, n − d + 1), and every other case is a mean of such terms."""
    law, runs, rng = stats.f(1, gap + 1), 20_000, np.random.default_rng(0)
    estimates = []
    for _ in range(runs // 200):
        moments = Moments.of(rng.standard_t(gap + 1, (200, trials)) ** 2)
        estimates += [moments.estimate(index, tail=(gap + 1) / 2) for index in range(200)]
    mean = law.mean()
    for variance in (law.var(), None):
        verdicts = [Claim(mean, estimate, variance).judge(1).verdict for estimate in estimates]
        assert verdicts.count("disagrees") <= runs / 1000


def test_a_variance_term_two_percent_off_is_caught_at_the_defaults(monkeypatch):
    monkeypatch.setattr(run, "run_chunks", once(run.run_chunks))  # the trials know no formula
    true_formula = formulas.projected_variance
    for factor in (0.98, 1.02):
        monkeypatch.setattr(formulas, "projected_variance", lambda *given, f=factor: f * true_formula(*given))
        rows = commands.run("verify", "--json", status=1)["rows"]
        assert [row["verdict"] for row in rows] == ["disagrees"] * 15
