import math
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import symtheory as st
from symtheory._core.backends import get_backend
from symtheory.estimators import engine_for
from symtheory.least_squares.stacks import Samples
from symtheory.montecarlo.plan import Plan
from symtheory.montecarlo.samplers import Direct, Wishart
from symtheory.montecarlo.scores import Loss, Scorer
from symtheory.montecarlo.statistics import Moments
from symtheory.reps import no_symmetry
from symtheory.theory.inputs import as_input_law
from tests import brute

CPU = get_backend("cpu")
MODEL, GROUP = st.LinearModel(brute.random_matrix((5, 5)), 1.3, 0.7), st.cyclic(5)


def literal_fit(estimator, basis, X, Y):
    """One trial, by the definitions."""

    def ridge(A, b):
        padded = np.vstack([A, getattr(estimator, "ridge", 0) ** 0.5 * np.eye(A.shape[1])])
        return np.linalg.lstsq(
            padded, np.concatenate([b, np.zeros((A.shape[1], *b.shape[1:]))]), rcond=1e-10
        )[0]

    if isinstance(estimator, st.Relaxed):
        stiff = estimator.stiffness**0.5 * (np.eye(len(basis)) - basis @ basis.T)
        design = np.vstack([np.kron(X, np.eye(Y.shape[1])), stiff])
        return ridge(design, np.concatenate([Y.ravel(), np.zeros(len(basis))]))
    if isinstance(estimator, st.Tied):
        return basis @ ridge(np.kron(X, np.eye(Y.shape[1])) @ basis, Y.ravel())
    W, t = ridge(X, Y).ravel(), getattr(estimator, "t", 0)
    return t * W + (1 - t) * basis @ (basis.T @ W)


SYMMETRIES = {
    "C5": st.Projection(GROUP),
    "Q8": st.Projection(st.Representation(brute.QUATERNIONS).channels(2), brute.QUATERNIONS),
    "large": st.Projection(G := st.group("S15 x C15"), st.Representation.trivial(G, 2)),
    "no weights": st.Projection(G := st.symmetric(3), st.Representation.sign(G)),
    "free": st.Projection(st.trivial(3)),
}


@pytest.mark.parametrize("Q", SYMMETRIES.values(), ids=SYMMETRIES)
@pytest.mark.parametrize(
    "estimator",
    [st.Projected(), st.Tied(), st.Soft(0.3), st.Projected(2), st.Tied(2), st.Relaxed(3, 2), st.Relaxed(3)],
    ids=str,
)
@pytest.mark.parametrize("data", ["white", "correlated", "rademacher"])
def test_each_trial_has_the_scores_of_the_literal_fit(Q, estimator, data):
    d, law = Q.shape[0], as_input_law("rademacher" if data == "rademacher" else "gaussian")
    Sigma = brute.random_covariance(d) if data == "correlated" else 1.3**2 * np.eye(d)
    model = st.LinearModel(
        brute.random_matrix(Q.shape),
        **({"input_covariance": Sigma} if data == "correlated" else {"sigma_x": 1.3}),
    )
    scorer = Scorer(
        Loss(model, model.test_law(law, None), CPU),
        [(each, engine_for(estimator)) for each in (no_symmetry(*Q.shape), Q)],
    )

    def errors(basis, data):
        maps = [literal_fit(estimator, basis, X, Y) for X, Y in zip(data.X, data.Y, strict=True)]
        return np.reshape(maps, (-1, *Q.shape)) - model.theta

    def products(A, B):
        return np.einsum("tij,ik,tkj->t", A, Sigma, B)

    for n in (1, d - 1, d, d + 5):
        data, given = (
            Direct(model, n, law, CPU, needs_data=needs_data)(np.random.default_rng(n), 4)
            for needs_data in (True, engine_for(estimator).needs_data)
        )
        E, free = errors(Q.basis.toarray(), data), errors(np.eye(model.theta.size), data)
        risk, half_gap = products(E, E), (E[:2] - E[2:]) / 2**0.5
        expected = products(free, free) - risk, risk, products(E[:2], E[2:]), products(half_gap, half_gap)
        for (found,), offset, wanted in zip(scorer(given), scorer.offsets[0], expected, strict=True):
            assert_allclose(found + offset, wanted, rtol=1e-7, atol=1e-7 * risk.max())


@pytest.mark.parametrize("d", [1, 4, 40])
def test_both_samplers_draw_the_same_law(d):
    model = st.LinearModel(
        np.ones((d, 2)), input_covariance=brute.random_covariance(d), noise_covariance=[[1, 0.6], [0.6, 2]]
    )
    direct, wishart = (
        S(model, d + 3, as_input_law("gaussian"), CPU, needs_data=False)(np.random.default_rng(d), 3000)
        .free_fit(0.0)
        .T.reshape(-1, d, 2)
        for S in (Direct, Wishart)
    )
    for statistic in (lambda E: (E**2).sum(axis=(1, 2)), lambda E: E[:, 0, 0] - E[:, -1, 1]):
        assert stats.ks_2samp(statistic(direct), statistic(wishart)).pvalue > 1e-4


@pytest.mark.parametrize("sampler", ["direct", "wishart"])
def test_a_seed_gives_one_result_however_it_is_run(sampler):
    def run(rng=7, **options):
        return st.simulate(MODEL, GROUP, 20, trials=70_001, sampler=sampler, rng=rng, **options)

    reference = run(workers=1)
    assert reference.trials == 70_001
    assert run(workers=2) == run(workers=7) == reference != run(rng=8)
    with ThreadPoolExecutor(3) as threads, ProcessPoolExecutor(2, get_context("spawn")) as processes:
        assert run(executor=threads) == run(executor=processes, workers=1) == reference
    unseeded = run(rng=None)
    assert run(rng=unseeded.seed) == unseeded
    assert run(rng=np.random.default_rng(1)) == run(rng=np.random.default_rng(1))


def test_the_normal_numbers_are_normal_into_the_tails():
    rng, tails = CPU.generator(np.random.SeedSequence(0)), np.geomspace(1e-6, 1e-3, 12, endpoint=False)
    shares = np.concatenate([[0], tails, np.linspace(1e-3, 1 - 1e-3, 4000), 1 - tails[::-1], [1]])
    counts = sum(
        np.histogram(x := rng.standard_normal((1000, 2000)), stats.norm.ppf(shares))[0] for _ in range(10)
    )
    deviations = (counts - 2e7 * np.diff(shares)) ** 2 / (2e7 * np.diff(shares))
    for part in (deviations, np.r_[deviations[:13], deviations[-13:]]):
        assert stats.chi2.sf(part.sum(), len(part)) > 1e-3
    assert abs(np.mean(x[:, 1:] * x[:, :-1])) < 4 / x.size**0.5


def test_the_chi_squares_have_their_law():
    rng, shares = (
        CPU.generator(np.random.SeedSequence(0)),
        np.array([0, 1e-4, 1e-3, *np.arange(1, 50) / 50, 0.999, 1]),
    )
    freedoms = np.array([2, 3, 7, 20, 1000])
    for freedom, draws in zip(freedoms, rng.chisquare(freedoms[:, None], (5, 10**6)), strict=True):
        counts = np.histogram(draws, stats.chi2.ppf(shares, freedom))[0]
        assert stats.chisquare(counts, 10**6 * np.diff(shares)).pvalue > 1e-5


def test_a_lone_last_trial_joins_the_chunk_before():
    result = st.simulate(MODEL, GROUP, 20, trials=CPU.chunk_trials + 1, sampler="wishart", rng=0)
    plan = Plan(CPU, {20: 1}, symmetries=1, limit=CPU.chunk_trials)
    assert [chunk.trials for chunk in plan.chunks(CPU.chunk_trials + 1)] == [CPU.chunk_trials + 1]
    assert (result.trials, result.bias.trials) == (CPU.chunk_trials + 1, CPU.chunk_trials // 2)


def test_all_groups_share_the_draws():
    rows = st.verify(MODEL, {"C5": GROUP, "S5": st.symmetric(5)}, [12, 20], trials=1000, rng=3).rows
    assert rows[2].simulated == st.simulate(MODEL, GROUP, 20, trials=1000, rng=3).gain.mean
    assert rows[0].simulated + rows[0].simulated_risk == pytest.approx(
        rows[1].simulated + rows[1].simulated_risk, rel=1e-12
    )


def test_merged_moments_are_those_of_the_whole_sample():
    values = 1e6 + np.random.default_rng(0).exponential(size=(2, 1000))
    estimate = (
        Moments.of(values[:, :10]) + Moments.of(values[:, 10:700]) + Moments.of(values[:, 700:])
    ).estimate(1)
    assert (estimate.mean, estimate.stderr, estimate.skewness) == pytest.approx(
        (values[1].mean(), stats.sem(values[1]), stats.skew(values[1]))
    )


def test_memory_does_not_grow_with_the_trials():
    def peak(trials):
        tracemalloc.start()
        st.simulate(MODEL, GROUP, 20, trials=trials, sampler="wishart", rng=0, workers=1, progress=False)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1_000_000) < 1.2 * peak(100_000) < 50e6


@pytest.mark.parametrize("estimator", [st.Tied(2), st.Projected(2), st.Relaxed(3, ridge=2)], ids=str)
def test_with_a_ridge_the_gain_is_over_the_same_fit_without_the_symmetry(estimator, monkeypatch):
    ridges, free_fit = set(), Samples.free_fit
    monkeypatch.setattr(Samples, "free_fit", lambda self, ridge: ridges.add(ridge) or free_fit(self, ridge))
    model = st.skeleton.model()
    none, full = (
        st.simulate(model, G, 16, estimator, trials=200, rng=0) for G in (st.trivial(16), st.symmetric(16))
    )
    assert (none.gain.mean, none.gain.stderr) == (0, 0)
    assert full.gain.mean == pytest.approx(none.risk.mean - full.risk.mean, rel=1e-10)
    assert 0 < full.gain.stderr < math.inf  # the plain fit's peak at n = d plays no part
    assert 0 not in ridges


@pytest.mark.parametrize(
    ("estimator", "G", "n"),
    [
        (st.Projected(), st.cyclic(3), 4),
        (st.Projected(), st.cyclic(3), 2),
        (st.Soft(0.5), st.cyclic(3), 5),
        (st.Tied(), st.symmetric(3), 1),
        (st.Tied(), st.symmetric(3), 3),
        (st.Relaxed(2), st.symmetric(3), 2),
        (st.Tied(), st.Representation(st.cyclic(3)).channels(2), 3),
    ],
    ids=str,
)
def test_the_tail_index_is_the_one_that_the_trials_show(estimator, G, n):
    """Hill's estimate, from the 400 largest of 100,000 risks, has a relative error of about 5%."""
    Q, law = st.Projection(G), as_input_law("gaussian")
    model = st.LinearModel(np.zeros(Q.shape))
    samples = Direct(model, n, law, CPU, needs_data=engine_for(estimator).needs_data)(
        np.random.default_rng(0), 100_000
    )
    largest = np.sort(
        Scorer(
            Loss(model, model.test_law(law, None), CPU),
            [(each, engine_for(estimator)) for each in (no_symmetry(*Q.shape), Q)],
        )(samples).risk[0]
    )[-401:]
    result = st.simulate(model, Q, n, estimator, trials=10)
    assert result.risk.tail == pytest.approx(1 / np.log(largest[1:] / largest[0]).mean(), rel=0.2)
    assert result.risk.stderr == result.variance.stderr == math.inf
    assert result.bias.tail == 2 * result.risk.tail


def test_the_simulated_bias_has_no_upward_bias():
    # With 20 trials, the squared sample mean would come out at a twentieth of the variance.
    model = st.LinearModel(np.eye(5))
    runs = [
        st.simulate(model, GROUP, 20, trials=20, sampler="wishart", rng=seed, workers=1)
        for seed in range(600)
    ]
    biases = [run.bias.mean for run in runs]
    assert abs(np.mean(biases)) < 4 * stats.sem(biases) < st.predict(model, GROUP, 20).variance / 20


def test_input_laws_have_unit_variance():
    rows = brute.random_matrix((50, 5)) * [1, 2, 3, 4, 5]
    for given in (
        st.StudentT(9),
        "student-t:9",
        "rademacher",
        rows,
        lambda rng, shape: rng.uniform(-(3**0.5), 3**0.5, shape),
    ):
        # For large n the variance of least squares is σ² d k / n under any law, if the risk is weighted rightly.
        risk = st.simulate(MODEL, st.trivial(5), 500, trials=600, inputs=given, rng=0).risk
        assert risk.mean == pytest.approx(0.7**2 * 25 / 500, rel=0.06)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trials": 1}, "at least 2"),
        ({"sampler": "fast"}, "'direct', 'wishart'"),
        ({"sampler": "wishart", "n": 3}, "n ≥ d"),
        ({"sampler": "wishart", "estimator": "tied"}, "draws no data"),
        ({"sampler": "wishart", "inputs": "rademacher"}, "Gaussian"),
        ({"inputs": lambda rng, shape: rng.random(shape)}, "must draw rows"),
        ({"inputs": "student-t:2"}, "more than 2"),
        ({"n": 10**10}, "wishart"),
        ({"backend": "gpu"}, "'cpu', 'cuda'"),
        ({"workers": 0}, "at least 1"),
        ({"rng": -1}, "at least 0"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        st.simulate(MODEL, GROUP, **{"n": 20, **options})
