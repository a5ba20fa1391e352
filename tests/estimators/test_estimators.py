import json
import math
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

import symtheory as st
from symtheory._core.backends import get_backend
from symtheory.estimators import engine_for
from symtheory.estimators.built_in import with_scaled_penalties
from symtheory.estimators.saving import packed_estimator, saved_estimator
from symtheory.least_squares.spectrum import Spectrum
from symtheory.least_squares.stacks import Samples
from symtheory.theory.target import Target
from tests import brute, fake_cupy
from tests.linear_data import CHAIN, THETA, error, sample, trainer_of

ESTIMATORS = [st.Tied(0.5), st.Projected(0.5), st.Soft(0.3, 0.5), st.Relaxed(4, 0.5), st.Relaxed(4)]


@dataclass(frozen=True)
class Shrunken(st.Estimator):
    """An estimator from outside the package."""

    factor: float = 0.5
    note: str = "mine"

    def fit(self, Q, X, Y):
        return self.factor * Q(np.linalg.lstsq(X, Y)[0])


def test_a_new_estimator_is_one_class():
    G, model = CHAIN["halves"], st.LinearModel(THETA)
    known = st.predict(model, G, 30)
    risk = st.simulate(model, G, 30, Shrunken(), trials=400, rng=0).risk
    assert abs(brute.z_score(risk, (THETA**2).sum() / 4 + known.variance / 4)) < 4
    for approximate in (False, True):
        with pytest.raises(st.NoClosedForm, match="shrunken"):
            st.predict(model, G, 30, Shrunken(), approximate=approximate)

    X, Y = sample(THETA, 40)
    expected = st.Projection(G)(np.linalg.lstsq(X, Y)[0]) / 2
    for estimator in (Shrunken(), "shrunken"):
        fitted = st.EquivariantRegressor(G, estimator=estimator, fit_intercept=False).fit(X, Y)
        assert_allclose(fitted.theta_, expected)
    selector = st.SymmetrySelector(CHAIN, estimator=[Shrunken(1.0)], cv=4).fit(
        X + 3, Y + 3 * THETA.sum(axis=0)
    )
    assert (selector.best_, selector.best_estimator_.estimator_) == ("halves", Shrunken(1.0))
    assert selector.table_.risk[0] < 0.4
    assert selector.table_.bias.isna().all()


@pytest.mark.parametrize("estimator", [*ESTIMATORS, st.Relaxed(math.inf), Shrunken(0.25, "saved")], ids=str)
def test_an_estimator_is_saved_as_plain_data(estimator):
    assert saved_estimator(json.loads(json.dumps(packed_estimator(estimator)))) == estimator


def dense_relaxed(Q, X, Y, stiffness, ridge):
    size = math.prod(Q.shape)
    basis = Q.basis.toarray()
    penalties = [ridge**0.5 * np.eye(size), stiffness**0.5 * (np.eye(size) - basis @ basis.T)]
    design = np.vstack([np.kron(X, np.eye(Y.shape[1])), *penalties])
    return np.linalg.lstsq(design, np.append(Y, np.zeros(2 * size)), rcond=1e-10)[0].reshape(Q.shape)


@settings(max_examples=40)
@given(
    brute.projections(),
    some.sampled_from([0, 0.7]),
    some.sampled_from([(1, 1), (2, 1)]),
    some.integers(-3, 3),
)
def test_the_relaxed_fit_solves_the_explicit_problem(Q, ridge, channels, spare):
    whole, estimator = Q.channels(*channels), st.Relaxed(2.5, ridge)
    X, Y = sample(brute.random_matrix(whole.shape), max(1, whole.shape[0] + spare))
    expected = dense_relaxed(whole, X, Y, 2.5, ridge)
    assert_allclose(estimator.fit(whole, X, Y), expected, atol=1e-7)
    options = {"estimator": estimator, "in_channels": channels[0], "out_channels": channels[1]}
    assert_allclose(
        st.EquivariantRegressor(Q, fit_intercept=False, **options).fit(X, Y).theta_, expected, atol=1e-7
    )
    free = st.EquivariantRegressor(Q, fit_intercept="free", **options).fit(X, Y)
    assert_allclose(free.theta_, dense_relaxed(whole, X - X.mean(0), Y - Y.mean(0), 2.5, ridge), atol=1e-7)
    assert_allclose(free.predict(X).mean(axis=0), Y.mean(axis=0), atol=1e-7)


@pytest.mark.parametrize("n", [6, 30])
def test_the_relaxed_fit_runs_from_plain_ridge_to_the_tied_fit(n):
    X, Y = (part + np.arange(8) for part in sample(brute.random_matrix((8, 8)), n))

    def predictions(estimator):
        return st.EquivariantRegressor(CHAIN["halves"], estimator=estimator).fit(X, Y).predict(np.eye(9, 8))

    for stiffness in (0, 1e-9):
        assert_allclose(
            predictions(st.Relaxed(stiffness, 2)), Ridge(2).fit(X, Y).predict(np.eye(9, 8)), atol=1e-6
        )
    for stiffness in (math.inf, 1e13):
        assert_allclose(predictions(st.Relaxed(stiffness, 2)), predictions(st.Tied(2)), atol=1e-6)


def test_the_relaxed_fit_has_the_closed_forms_and_the_tails_of_its_ends():
    model, G = st.LinearModel(THETA + 0.1 * brute.random_matrix((8, 8), 1)), CHAIN["halves"]
    assert st.predict(model, G, 20, st.Relaxed(math.inf)).risk == st.predict(model, G, 20, st.Tied()).risk
    assert st.predict(model, G, 20, st.Relaxed(0)).risk == pytest.approx(0.5**2 * 64 / 11)
    with pytest.raises(st.NoClosedForm):
        st.predict(model, G, 20, st.Relaxed(1))
    target = Target(model, st.Projection(G))
    # The block of the two clusters' means has 4 equations in 2 unknowns, and the plain fit 4 in 8.
    tails = [
        engine_for(e).tail(target, 4) for e in (st.Tied(), st.Relaxed(1), st.Relaxed(0), st.Relaxed(1, 1))
    ]
    assert tails == [1.5, 1.5, 2.5, math.inf]


@pytest.mark.parametrize("estimator", ESTIMATORS[:4], ids=str)
def test_the_approximate_risk_is_the_estimators_own(estimator):
    model, G = st.LinearModel(0.3 * brute.random_matrix((16, 16))), st.group("S2^8")
    estimator = with_scaled_penalties(estimator, 20)
    simulated = st.simulate(model, G, 24, estimator, trials=200, rng=0).risk.mean
    assert st.predict(model, G, 24, estimator, approximate=True).risk == pytest.approx(simulated, rel=0.03)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
@pytest.mark.parametrize(("text", "n"), [("C5 x S3", 5), ("C5 x S3", 12), ("S150 x S50", 4)])
def test_stacks_on_any_backend_and_the_regressor_give_one_fit(estimator, text, n, monkeypatch):
    fake_cupy.install(monkeypatch)
    Q = st.Projection(st.group(text))
    X, Y = np.random.default_rng(0).standard_normal((2, 3, n, Q.shape[0]))
    regressor = st.EquivariantRegressor(Q, estimator=estimator, fit_intercept=False)
    expected = np.array([regressor.fit(*pair).theta_.ravel() for pair in zip(X, Y, strict=True)]).T
    for backend in map(get_backend, ("cpu", "cuda")):
        with backend.computing():
            solver = estimator.solver(Q, backend)
            weights = solver(Samples(backend, backend.array(X), backend.array(Y), has_full_rank=True))
            columns = solver.columns_of(weights)
            assert_allclose(backend.host(columns), expected, atol=1e-9)
            assert_allclose(backend.host(solver.weights_of(columns)), backend.host(weights), atol=1e-9)


@pytest.mark.parametrize("estimator", [st.Tied(3), st.Relaxed(6, 2), st.Relaxed(0, 3)], ids=str)
def test_the_degrees_of_freedom_are_those_of_the_hat_matrix(estimator):
    G, X = st.group("C3 x S2"), brute.random_matrix((7, 5))

    def fit(Y):
        return trainer_of(X, Y, G, estimator, fit_intercept=False).on(np.arange(7)).fit()

    hat = np.array([fit(Y).predict(X).ravel() for Y in np.eye(35).reshape(35, 7, 5)])
    assert fit(X).degrees_of_freedom == pytest.approx((hat**2).sum() / 5)


@pytest.mark.parametrize("name", ["tied", "projected", "soft", "relaxed"])
def test_a_path_runs_from_no_penalty_to_no_fit(name):
    X, Y = sample(THETA, 60)
    trainer = trainer_of(X, Y, CHAIN["halves"], name).on(np.arange(40))
    fits = [trainer.fit(estimator) for estimator in trainer.path()]
    freedoms, errors = [fit.degrees_of_freedom for fit in fits], [error(fit, X[40:], Y[40:]) for fit in fits]
    assert min(freedoms) < 0.1
    assert max(freedoms) == pytest.approx(6 / 8 if name == "tied" else 8, rel=0.1)
    assert min(errors) <= 1.02 * error(trainer.fit(), X[40:], Y[40:])


@pytest.mark.parametrize("shape", [(20, 5), (5, 20)])
@pytest.mark.parametrize("smallest", [1, 1e-9, 0])
def test_a_spectrum_keeps_weak_directions_and_drops_missing_ones(shape, smallest):
    left, _, right = np.linalg.svd(brute.random_matrix(shape), full_matrices=False)
    A, B = left * [3, 2, 2, 1, smallest] @ right, brute.random_matrix((shape[0], 2), 1)
    spectrum = Spectrum.of(A[None], B[None], rounding=1e-13)
    assert_allclose(spectrum.weights(0)[0], np.linalg.pinv(A, 1e-12) @ B, rtol=1e-5)
    new, ridges = brute.random_matrix((4, shape[1]), 2), np.array([0.1, 10])
    direct = [
        ((new @ Ridge(ridge, fit_intercept=False).fit(A, B).coef_.T - 1) ** 2).sum() for ridge in ridges
    ]
    assert_allclose(spectrum.errors(new[None], np.ones((1, 4, 2)), ridges), direct)


def test_the_errors_of_a_path_survive_a_huge_offset():
    A, noise = np.random.default_rng(0).standard_normal((2, 1, 30, 2))
    A[:, :, 0] += 1e9
    B, ridges = A + noise, np.array([0.1, 1, 10])
    spectrum = Spectrum.of(A[:, :20], B[:, :20], rounding=1e-4)
    direct = [((A[:, 20:] @ spectrum.weights(ridge) - B[:, 20:]) ** 2).sum() for ridge in ridges]
    assert_allclose(spectrum.errors(A[:, 20:], B[:, 20:], ridges), direct, rtol=1e-4)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: st.Relaxed(-1), "stiffness is -1"),
        (lambda: st.Relaxed(1, math.inf), "ridge is inf"),
        (lambda: st.predict(st.LinearModel(THETA), CHAIN["all"], 20, "relaxed"), r"Relaxed\(stiffness\)"),
        (
            lambda: st.EquivariantRegressor(estimator="lasso").fit(np.eye(3), np.eye(3)),
            "'lasso'; choose from",
        ),
    ],
)
def test_bad_estimators_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


class _Zeros:
    def fit(self, Q, X, Y):
        return np.zeros(Q.shape)


@pytest.mark.parametrize("parent", [st.Tied(), st.Projected(), st.Soft(0.5), st.Relaxed(math.inf)], ids=str)
def test_a_subclass_that_changes_the_fit_inherits_no_shortcut_and_no_formula(parent):
    class _Halved(type(parent)):
        def fit(self, Q, X, Y):
            return super().fit(Q, X, Y) / 2

    class _Mixed(_Zeros, type(parent)):
        pass

    class _Renamed(type(parent)):
        pass

    model, G, (X, Y) = st.LinearModel(THETA), CHAIN["halves"], sample(THETA, 30)
    halved, mixed, renamed = (kind(**vars(parent)) for kind in (_Halved, _Mixed, _Renamed))
    fits = [st.EquivariantRegressor(G, estimator=e, fit_intercept=False).fit(X, Y) for e in (halved, parent)]
    assert_allclose(fits[0].theta_, fits[1].theta_ / 2, atol=1e-12)
    assert st.simulate(model, G, 30, mixed, trials=20, rng=0).risk.mean == pytest.approx((THETA**2).sum())
    for changed in (halved, mixed):
        with pytest.raises(st.NoClosedForm):
            st.predict(model, G, 30, changed, approximate=True)
        assert st.verify(model, {"G": G}, 30, changed, trials=20, rng=0).verdict != "agrees"
        assert st.diagnose(X, Y, {"G": G}, estimator=changed).choice is None
    assert st.predict(model, G, 30, renamed) == st.predict(model, G, 30, parent)


def test_a_subclass_with_another_solver_is_another_fit():
    class _Free(st.Tied):
        def solver(self, Q, backend):
            return st.Soft(1).solver(Q, backend)

    X, Y = sample(THETA, 30)
    fit = st.EquivariantRegressor(CHAIN["all"], estimator=_Free(), fit_intercept=False).fit(X, Y)
    assert_allclose(fit.theta_, np.linalg.lstsq(X, Y)[0])
    with pytest.raises(st.NoClosedForm):
        st.predict(st.LinearModel(THETA), CHAIN["all"], 30, _Free())
