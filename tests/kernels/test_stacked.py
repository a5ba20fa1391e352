"""Fits to whole stacks, against the fit of each data set alone."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from numpy.testing import assert_allclose

import symtheory as st
from symtheory._core.backends import get_backend
from symtheory._core.backends.cpu import Cpu
from symtheory.estimators import engine_for
from symtheory.kernels import RBF, Matern, NeuralTangent, Polynomial
from symtheory.kernels.stacked import StackedFits
from symtheory.least_squares.stacks import Samples
from tests import brute

KERNELS = [RBF(2), Matern(2), NeuralTangent(2), Polynomial(2)]


def fits_of(kernel):
    return [
        st.Tied(0.1, kernel=kernel),
        st.Projected(0.1, kernel=kernel),
        st.Soft(0.3, 0.2, kernel=kernel),
        st.Relaxed(0.5, 0.1, kernel=kernel),
    ]


def assert_same_as_alone(backend, pairs, X, Y, rows):
    mixed = [engine_for(fit).stacked(Q, X.shape[1]) for Q, fit in pairs]
    with backend.computing():
        stacked = StackedFits(pairs[0][1].kernel, mixed, backend)
        found = backend.host(
            stacked(Samples(backend, backend.array(X), backend.array(Y)), backend.array(rows))
        )
    expected = [[fit.fit(Q, x, y)(new) for x, y, new in zip(X, Y, rows, strict=True)] for Q, fit in pairs]
    assert_allclose(found, expected, atol=1e-5)


def drawn(Q, n, trials=2):
    return [
        brute.random_matrix((trials, n, width), seed) for seed, width in enumerate([*Q.shape, Q.shape[0]])
    ]


@given(brute.projections(), some.sampled_from(KERNELS))
def test_each_fit_is_that_of_its_data_set_alone(Q, kernel):
    assert_same_as_alone(get_backend("cpu"), [(Q, fit) for fit in fits_of(kernel)], *drawn(Q, 5))


@pytest.mark.parametrize("n", [3, 140])
def test_groups_share_their_elements_in_tiles_of_any_size(n):
    groups = [*st.subgroups(st.dihedral(4)), st.young([0, 0, 0, 1])]
    pairs = [(st.Projection(G), st.Tied(0.1, kernel=RBF(2))) for G in groups]
    X, Y, rows = drawn(pairs[0][0], n, 3)
    assert_same_as_alone(get_backend("cpu"), pairs, X + 1e7, Y, rows + 1e7)


def test_without_a_ridge_repeated_rows_are_averaged():
    Q = st.Projection(st.cyclic(3))
    X, Y, rows = drawn(Q, 6)
    X[:, 1] = X[:, 0, [1, 2, 0]]
    assert_same_as_alone(get_backend("cpu"), [(Q, st.Tied(kernel=RBF(1)))], X, Y, rows)


def test_a_simulation_has_the_scores_of_one_that_fits_alone():
    class Alone(st.Estimator):
        def fit(self, Q, X, Y):
            return st.Tied(0.1, kernel=RBF(2)).fit(Q, X, Y)

    model = st.FunctionModel(lambda X: X * np.roll(X, 1, axis=1), 4)
    stacked, alone = (
        st.simulate(model, st.dihedral(4), 9, fit, trials=7, rng=0)
        for fit in (st.Tied(0.1, kernel=RBF(2)), Alone())
    )
    for name in "gain", "risk", "bias", "variance":
        assert getattr(stacked, name).mean == pytest.approx(getattr(alone, name).mean)


def test_a_seed_gives_the_same_for_any_workers_also_in_another_process():
    model, fit = st.LinearModel(np.eye(3)), st.Tied(0.1, kernel="ntk")
    run = partial(st.simulate, model, st.cyclic(3), 5, fit, trials=1201, rng=0)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert run(workers=1) == run(workers=3) == run(executor=pool)


@pytest.mark.parametrize("fit", [st.Tied(1, kernel=RBF(2)), st.Tied(1), st.Averaged(2, 1)], ids=str)
def test_a_last_batch_may_hold_a_single_trial(fit, monkeypatch):
    monkeypatch.setattr(Cpu, "batch_entries", 1)
    found = st.simulate(st.FunctionModel(np.sin, 3), st.cyclic(3), 5, fit, trials=5, rng=0)
    assert (found.risk.trials, found.variance.trials) == (5, 2)
