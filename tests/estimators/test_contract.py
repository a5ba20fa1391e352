"""An estimator may be random, and its fit need not be a matrix."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

import symtheory as st
from tests.linear_data import CHAIN, THETA, sample

G, MODEL = CHAIN["halves"], st.LinearModel(THETA)


class Jittered(st.Estimator):
    def fit(self, Q, X, Y, rng):
        return Q(np.linalg.lstsq(X, Y)[0] + rng.standard_normal(Q.shape))


class Neighbours(st.Estimator):
    def fit(self, Q, X, Y):
        return KNeighborsRegressor(3).fit(X, Y)


class Cubes(st.Tied):
    def fit(self, Q, X, Y):
        theta = super().fit(Q, X**3, Y)
        return lambda rows: rows**3 @ theta


def test_a_random_estimator_draws_anew_in_each_trial_and_a_seed_repeats_it():
    runs = [st.simulate(MODEL, G, 30, Jittered(), trials=2000, rng=1, workers=count) for count in (1, 2)]
    assert runs[0] == runs[1]
    # Jitter that all trials shared would count as bias.
    expected = st.predict(MODEL, G, 30).variance + st.character_inner_product(G)
    assert abs(runs[0].variance.mean - expected) < 4 * runs[0].variance.stderr


def test_a_seed_repeats_a_random_fit_to_data():
    X, Y = sample(THETA, 40)
    fits = [st.EquivariantRegressor(G, estimator=Jittered(), rng=seed).fit(X, Y).theta_ for seed in (1, 1, 2)]
    assert np.array_equal(fits[0], fits[1])
    assert not np.allclose(fits[0], fits[2])
    tables = [st.SymmetrySelector(CHAIN, estimator=Jittered()).fit(X, Y).table_ for _ in range(2)]
    assert tables[0].equals(tables[1])


def test_a_fit_may_be_an_object_that_predicts():
    (X, Y), new = sample(THETA, 40), sample(THETA, 5, seed=1)[0]
    fit = st.EquivariantRegressor(G, estimator=Neighbours()).fit(X + 3, Y[:, 0])
    expected = KNeighborsRegressor(3).fit(X, Y[:, 0]).predict(new)
    assert_allclose(pickle.loads(pickle.dumps(fit)).predict(new + 3), expected)
    assert not hasattr(fit, "coef_")
    with pytest.raises(ValueError, match="no matrix"):
        fit.save("model.npz")
    with pytest.raises(ValueError, match="cannot be weighted"):
        fit.fit(X, Y, sample_weight=np.arange(40))


def test_a_fit_that_is_a_function_is_selected_and_measured():
    X = sample(THETA, 80)[0]
    Y = X**3 @ THETA + 0.1 * sample(THETA, 80, seed=1)[0]
    selector = st.SymmetrySelector(CHAIN, estimator=["tied", Cubes()], fit_intercept=False).fit(X, Y)
    assert selector.table_.risk[0] == pytest.approx(0.01, rel=0.3)
    assert st.load(selector.save("select.json")).estimator == Cubes()
    curves = st.learning_curves(X, Y, CHAIN, [30, 200], Cubes(), fit_intercept=False)
    assert curves.best[30][0] == "halves"
    assert curves.best[200] == ()  # a forecast needs degrees of freedom


def test_a_later_fit_does_not_change_an_earlier_one():
    class Wrapped(st.Estimator):
        inner = Ridge()

        def fit(self, Q, X, Y):
            return self.inner.fit(X, Y)

    X = np.random.default_rng(0).standard_normal((30, 4))
    first = st.EquivariantRegressor(estimator=Wrapped()).fit(X, X)
    before = first.predict(X)
    st.EquivariantRegressor(estimator=Wrapped()).fit(X, -X)
    assert np.array_equal(first.predict(X), before)
