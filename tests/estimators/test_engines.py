"""An estimator is its parameters. Whatever a subclass changes, the package computes that fit and no other."""

import ast
import inspect
import math
from pathlib import Path

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose
from sklearn.model_selection import KFold

import symtheory as st
from symtheory.estimators import engine_for
from symtheory.estimators.recipe import Recipe
from symtheory.learning.dataset import Dataset
from symtheory.learning.trainer import Candidate, Trainer
from symtheory.theory.formulas import expected_gain
from tests.linear_data import CHAIN, THETA, sample

G, MODEL = CHAIN["halves"], st.LinearModel(THETA)
x = sympy.symbols("x:8")
POLYNOMIAL = st.PolynomialModel([x[i] * x[i - 1] + x[i] for i in range(8)], x)
RBF = st.kernels.RBF
SIX = st.Tied(1), st.Projected(1), st.Soft(0.5, 1), st.Relaxed(1, 1), st.Averaged(2, 1), st.Augmented(2, 1)


@pytest.mark.parametrize("estimator", SIX, ids=str)
def test_the_methods_have_signatures_and_no_subclass_is_rewritten(estimator):
    assert list(inspect.signature(estimator.fit).parameters)[:3] == ["Q", "X", "Y"]
    assert list(inspect.signature(estimator.risk).parameters) == ["target", "n", "few_samples"]
    assert list(inspect.signature(estimator.solver).parameters) == ["Q", "backend"]

    class _Zero(type(estimator)):
        def fit(self, Q, X, Y):
            return np.zeros(Q.shape)

    assert {name for name in vars(_Zero) if not name.startswith("__")} == {"fit", "name"}
    with pytest.raises(st.NoClosedForm):
        _Zero(**vars(estimator)).risk(POLYNOMIAL.target(G), 30)


@pytest.mark.parametrize(("model", "options"), [(MODEL, {}), (POLYNOMIAL, {"ridge": 1, "kernel": RBF(3)})])
def test_a_subclass_s_own_risk_is_used_on_every_model_and_it_keeps_its_parent_s_engine(model, options):
    class _Doubled(st.Tied):
        def risk(self, target, n, few_samples=False):
            found = super().risk(target, n, few_samples)
            return st.Prediction(found.bias, 2 * found.variance, math.nan)

    own, parent = _Doubled(**options), st.Tied(**options)
    assert st.predict(model, G, 40, own).variance == 2 * st.predict(model, G, 40, parent).variance
    assert st.tradeoff(model, G, 40, own).rows[0].variance == st.predict(model, G, 40, own).variance
    assert engine_for(own) == engine_for(parent)


def test_a_risk_that_was_written_for_a_linear_model_is_no_formula_for_another():
    class _Linear(st.Projected):
        def risk(self, target, n, few_samples=False):
            return st.Prediction(target.lost, target.noise / (n - 9), math.nan)

    class _Misspelt(st.Projected):
        def risk(self, target, n, few_samples=False):
            return target.noice

    with pytest.raises(st.NoClosedForm, match="uses noise, which this model lacks"):
        st.predict(POLYNOMIAL, G, 30, _Linear())
    with pytest.raises(AttributeError, match="noice"):
        st.predict(MODEL, G, 30, _Misspelt())


class Shrinking(st.Tied):
    """Its fit to X is its parent's to X / 30, so its best ridge or length is far from its parent's."""

    def fit(self, Q, X, Y):
        found = super().fit(Q, X / 30, Y)
        return (lambda rows: found(rows / 30)) if self.kernel else found / 30


@pytest.mark.parametrize("kernel", [None, "rbf"])
def test_a_subclass_with_its_own_fit_is_tuned_on_that_fit(kernel):
    X, noise = np.random.default_rng(0).standard_normal((2, 1060, 4))
    f = np.sin(2 * X) if kernel else X
    Y = f + (0.1 if kernel else 2) * noise

    def error(estimator, **options):
        fit = st.EquivariantRegressor(st.cyclic(4), estimator=estimator, **options).fit(X[:60], Y[:60])
        return np.mean((fit.predict(X[60:]) - f[60:]) ** 2), fit.estimator_

    (best, parent), (own, chosen) = error("tied", kernel=kernel), error("shrinking", kernel=kernel)
    assert isinstance(chosen, Shrinking)
    assert own < 1.5 * best < error(Shrinking(**vars(parent)))[0]


@pytest.mark.parametrize("lost", [0, 0.1])
def test_the_error_by_refitting_is_that_of_the_kernel_s_shortcut(lost):
    class _Same(st.Tied):
        def fit(self, Q, X, Y):
            return super().fit(Q, X, Y)

    X, Y = sample(THETA, 30)
    is_missing = np.random.default_rng(0).random(Y.shape) < lost
    data = Dataset.of(X, np.where(is_missing, np.nan, Y)).with_folds(cv=KFold(3))
    problem = Trainer(data, Candidate.of(G, data, False), Recipe("tied", kernel="rbf")).problem
    slow, quick = (
        [engine.held_out_error(problem, is_missing, data.weights, each) for each in problem.training.splits]
        for engine in (engine_for(kind(1, kernel=RBF(3))) for kind in (_Same, st.Tied))
    )
    assert slow == pytest.approx(quick, rel=1e-6)


def test_a_fit_keeps_to_the_solver_of_the_class_that_it_comes_from():
    class _Free(st.Tied):
        def solver(self, Q, backend):
            return st.Soft(1).solver(Q, backend)

    class _Halved(_Free):
        def fit(self, Q, X, Y):
            return super().fit(Q, X, Y) / 2

    class _Both(_Halved):
        def solver(self, Q, backend):
            raise AssertionError

    X, Y = sample(THETA, 30)
    for kind in _Halved, _Both:
        assert_allclose(kind().fit(st.Projection(G), X, Y), np.linalg.lstsq(X, Y)[0] / 2)


@pytest.mark.parametrize("options", [{}, {"input_covariance": np.eye(8) + 0.5}])
def test_a_fit_that_is_a_function_is_simulated_on_a_linear_model(options):
    class _Function(st.Estimator):
        def fit(self, Q, X, Y):
            return Q(np.linalg.lstsq(X, Y)[0]).__rmatmul__

    model = st.LinearModel(THETA + np.diag(np.arange(8)) / 20, **options)
    simulated, predicted = (
        st.simulate(model, G, 30, _Function(), trials=1500, rng=0),
        st.predict(model, G, 30),
    )
    for name in "gain", "risk", "bias", "variance":
        estimate = getattr(simulated, name)
        assert abs(estimate.mean - getattr(predicted, name)) < 4 * estimate.stderr < 0.2 * estimate.mean


@pytest.mark.parametrize("model", [st.LinearModel(np.diag(np.arange(8.0)), 2, 3), POLYNOMIAL])
def test_every_model_makes_its_target_and_draws_its_rows(model):
    Q = st.Projection(st.group("C2 x C6"))
    target, (X, Y) = st.Target(model, Q), model.draw(40_000, rng=0)
    assert isinstance(target, st.Target)
    assert target.lost == model.target(Q.group).lost
    symmetric = st.symmetrise(model.mean, Q)(X)
    assert target.kept == pytest.approx(8 * np.mean(symmetric**2), rel=0.03)
    assert target.lost == pytest.approx(8 * np.mean((model.mean(X) - symmetric) ** 2), rel=0.03)
    assert np.std(Y - model.mean(X)) == pytest.approx(model.sigma_noise, rel=0.01)
    assert hasattr(target, "noise") == isinstance(model, st.LinearModel)


class Squared(RBF):
    def _of(self, *arguments):
        return super()._of(*arguments) ** 2


def test_a_kernel_that_a_file_cannot_rebuild_is_never_reloaded_as_its_parent():
    estimator, (X, Y) = st.Tied(1, kernel=Squared(3)), sample(THETA, 30)
    with pytest.raises(ValueError, match="cannot hold the code of Squared"):
        st.EquivariantRegressor(G, estimator=estimator).fit(X, Y).save("model.npz")
    assert not Path("model.npz").exists()
    result = st.tradeoff(POLYNOMIAL, G, 40, estimator)
    loaded = st.load(result.save("result.json"))
    assert loaded.rows == result.rows
    assert math.isnan(loaded.at(50).rows[0].risk)


def test_the_theorem_is_what_predict_computes(monkeypatch):
    assert expected_gain(13, 2, 2**2 * (4 - 2), 0.5) == pytest.approx(0.3)
    monkeypatch.setattr("symtheory.theory.formulas.expected_gain", lambda *arguments: 7)
    assert st.predict(MODEL, G, 30).gain == 7


@pytest.mark.parametrize("is_compared", [False, True])
def test_whether_rows_are_reduced_does_not_depend_on_earlier_fits(is_compared):
    X, Y = np.random.default_rng(0).standard_normal((2, 3000, 150))

    def tied(data):
        trainer = Trainer(data, Candidate.of(st.symmetric(150), data), Recipe("tied"), is_compared)
        return trainer.fit().predict(X[:5]), trainer.problem.training.reduced is not None

    used = Dataset.of(X, Y)
    Trainer(used, Candidate.of(None, used), Recipe("tied"), is_compared).fit()
    first, later = tied(Dataset.of(X, Y)), tied(used)
    assert np.array_equal(first[0], later[0])
    assert first[1] == later[1]


def test_no_two_public_classes_share_a_name():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in Path(st.__file__).parent.rglob("*.py"))
    names = [node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef)]
    assert not {name for name in names if names.count(name) > 1 and not name.startswith("_")}
