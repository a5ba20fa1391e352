import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import symtheory as st
from symtheory.estimators import engine_for
from tests import brute
from tests.linear_data import CHAIN, THETA, error, sample, trainer_of


@pytest.mark.parametrize(("estimator", "n"), [(st.Projected(), 22), (st.Tied(), 40)], ids=str)
def test_the_estimates_have_the_mean_of_the_fitted_models_risk(estimator, n):
    """With correlated inputs and noise, and means that an invariant intercept cannot take up."""
    G, rng, theta = st.group("C3 x S2"), np.random.default_rng(0), 0.2 * brute.random_matrix((5, 5))
    Sigma, Omega = brute.random_covariance(5, 1), brute.random_covariance(5, 2)
    mean, shift, draws = np.arange(5) / 2, np.arange(5) / 5, 500
    X = rng.multivariate_normal(mean, Sigma, draws * n)
    candidate = trainer_of(X, X @ theta + rng.multivariate_normal(shift, Omega, len(X)), G, estimator)
    estimates = [
        engine_for(estimator).estimated_risk(candidate.on(rows).problem)
        for rows in np.arange(len(X)).reshape(draws, n)
    ]
    fits = [estimate.fit for estimate in estimates]
    root = np.linalg.cholesky(Sigma).T
    errors = np.array(
        [np.append(root @ (f.matrix(5) - theta), f.predict(mean[None]) - mean @ theta - shift) for f in fits]
    )
    variances = ((errors - errors.mean(axis=0)) ** 2).sum(axis=1) * draws / (draws - 1)
    truths = {"bias": (errors**2).sum(axis=1) - variances, "variance": variances}
    found = {"bias": [e.bias for e in estimates], "variance": [e.variance(n) for e in estimates]}
    for name, truth in truths.items():
        assert abs(np.mean(found[name] - truth)) < 4 * stats.sem(found[name] - truth), name


def test_the_f_test_is_that_of_the_two_explicit_regressions():
    (X, Y), Q = sample(THETA, 25), st.Projection(CHAIN["halves"])
    intercepts = {"plain": np.eye(8), "tied": np.repeat(np.eye(2), 4, axis=0)}
    bases = {"plain": np.eye(64), "tied": Q.basis.toarray()}
    designs = {
        k: np.hstack([np.kron(X, np.eye(8)) @ bases[k], np.tile(intercepts[k], (25, 1))]) for k in bases
    }
    plain, tied = (np.linalg.lstsq(design, Y.ravel())[1][0] for design in designs.values())
    removed, left = 72 - 8, 200 - 72
    statistic = (tied - plain) / removed / (plain / left)
    found = st.diagnose(X, Y, CHAIN)
    assert_allclose(
        found.table.loc["halves", ["f_statistic", "p_value"]],
        [statistic, stats.f.sf(statistic, removed, left)],
    )
    assert found.table.p_value["all"] < 1e-6
    assert found.misfit["halves"] == pytest.approx((tied - plain) / 25)


def test_data_that_meet_the_hypotheses_are_not_turned_away():
    assert not any(st.diagnose(*sample(THETA, 14, seed), {"none": None}).notes for seed in range(100))


@pytest.mark.parametrize("estimator", ["projected", "tied"])
def test_the_theory_says_when_the_choice_would_change(estimator):
    theta = THETA + 0.01 * brute.random_matrix((8, 8), 1)
    expected = st.crossover(st.LinearModel(theta, sigma_noise=0.5), CHAIN["none"], CHAIN["halves"])
    late = st.diagnose(*sample(theta, 50_000), CHAIN, estimator=estimator, fit_intercept=False)
    assert late.table.crossover["halves"] == pytest.approx(expected, rel=0.1)
    early = st.diagnose(*sample(theta, 1500), CHAIN, estimator=estimator)
    assert (early.choice, early.next_choice) == ("halves", "none")


@pytest.mark.parametrize("estimator", ["projected", "tied"])
def test_the_selectors_theory_is_per_output_and_for_its_own_estimator(estimator):
    """Near n = d the tied fit's variance is a small share of the projected fit's. One estimate of it is noisy."""
    model, G = st.LinearModel(np.eye(30)), st.symmetric(30)
    selector = st.SymmetrySelector({"G": G}, estimator=estimator, ridge=0, fit_intercept=False, cv=2)
    found = [selector.fit(*sample(model.theta, 45, seed)).table_.variance[0] for seed in range(40)]
    expected = st.predict(model, G, 45, estimator).variance / 30
    assert abs(np.mean(found) - expected) < 4 * stats.sem(found) < 0.3 * expected
    assert selector.theory_.estimator == estimator


@pytest.mark.parametrize("estimator", ["projected", "tied"])
def test_the_theory_counts_what_an_invariant_intercept_misses(estimator):
    X, Y = sample(np.eye(10), 200)
    candidates, offsets = {"none": None, "S10": st.symmetric(10)}, np.arange(10)
    selector = st.SymmetrySelector(candidates, estimator=estimator, cv=4).fit(X, Y + offsets)
    table = selector.table_.set_index("group")
    assert (selector.best_, selector.theory_.choice) == ("none", "none")
    assert table.bias["S10"] == pytest.approx(offsets.var(), rel=0.02)
    assert_allclose(table.bias + table.variance + 0.25, table.risk, rtol=0.05)
    assert st.diagnose(X, Y + offsets, candidates, estimator=estimator, fit_intercept="free").choice == "S10"


def test_the_theory_leaves_out_a_fit_that_its_penalty_changes():
    """The ridge moves all three fits, but little beside the bias of the groups."""
    found = st.diagnose(*sample(3 * brute.random_matrix((8, 8)), 40), CHAIN, estimator=st.Tied(3))
    assert found.table.bias.dropna().index.tolist() == ["halves", "all"]
    assert found.choice is None
    assert "the penalty matters for 'none'" in found.notes[0]


def test_each_row_has_its_own_estimators_theory():
    selector = st.SymmetrySelector(CHAIN, estimator=["relaxed", "tied"], ridge=0, cv=2).fit(
        *sample(THETA, 40)
    )
    assert selector.table_.dropna(subset="bias").estimator.tolist() == ["tied"] * 3
    assert selector.theory_.estimator == "tied"


def test_the_theory_keeps_silent_where_its_hypotheses_fail():
    X, Y = sample(THETA, 200)
    drift, shared = np.cumsum(brute.random_matrix((200, 8), 1), axis=0), brute.random_matrix((200, 1), 2)
    sizes = np.where(np.arange(200) % 10, 1, 5)[:, None]
    for inputs, outputs, note in [
        (X[:9], Y[:9], "more than 10"),
        (X[:, [0, *range(7)]], Y, "collinear"),
        (pd.DataFrame(X, columns=list("abcdefgh")).assign(c=0.1), Y, "column 'c' of X is constant"),
        (X, X @ THETA, "exact"),
        (X * sizes, Y * sizes, "times the variance"),
        (X, Y + drift, "independent"),
    ]:
        found = st.diagnose(inputs, outputs, CHAIN)
        assert found.table.isna().all(axis=None)
        assert note in found.notes[0]
    assert found.misfit["all"] == pytest.approx(
        8
        * np.subtract(
            *(
                error(st.EquivariantRegressor(G, ridge=0).fit(X, outputs), X, outputs)
                for G in (CHAIN["all"], None)
            )
        )
    )
    table = st.diagnose(X, Y + shared, CHAIN).table
    assert (table.p_value.isna().all(), table.bias.notna().all()) == (True, True)
    visits = st.SymmetrySelector(CHAIN, cv=2).fit(
        X, Y + np.tile(drift[:20], (10, 1)), groups=np.arange(200) % 20
    )
    assert "the rows of a group" in visits.theory_.notes[0]


@pytest.mark.parametrize("estimator", ["projected", "tied"])
def test_the_channels_units_do_not_change_the_diagnosis(estimator):
    X, Y = sample(brute.random_matrix((8, 4)), 50)
    options = {"symmetries": {"S4": st.symmetric(4), "none": None}, "in_channels": 2, "estimator": estimator}
    plain = st.diagnose(X.tolist(), Y.tolist(), **options).table
    assert plain.bias.notna().all()
    assert_allclose(st.diagnose(X * np.tile([1, 1e8], 4), Y, **options).table, plain, rtol=1e-5)
