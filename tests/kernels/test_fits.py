"""Kernel fits against scikit-learn on all images of the data, and against dense solutions."""

import math
from unittest import mock

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

import symtheory as st
from symtheory._core.progress import progress_line
from symtheory.kernels import features
from symtheory.kernels.features import FeatureGram
from symtheory.kernels.gram import Regression
from symtheory.kernels.listed import ListedGram
from tests import brute

K, R = st.kernels, st.Representation
KERNELS = [K.RBF(2), K.Matern(3), K.Polynomial(3), K.NeuralTangent(2)]
S3, C4 = st.symmetric(3), st.cyclic(4)
SYMMETRIES = {
    "real": st.Projection(st.dihedral(5)),
    "complex": st.Projection(st.cyclic(5)),
    "quaternionic": st.Projection(brute.QUATERNIONS),
    "invariant": st.Projection(C4, R.trivial(C4)),
    "channels": st.Projection(S3).channels(2, 3),
    "an output that no linear map reaches": st.Projection(S3, R.sign(S3) + S3),
    "rotations": st.Projection(st.point_group("D3h"), st.point_group("D3h").symmetric_power(2)),
    "minus one": st.Projection(st.point_group("Ci")),
}
each_symmetry = pytest.mark.parametrize("Q", SYMMETRIES.values(), ids=SYMMETRIES)


def data(Q, n=14):
    rng = np.random.default_rng(0)
    return (
        rng.normal(size=(n, Q.shape[0])),
        rng.normal(size=(n, Q.shape[1])),
        rng.normal(size=(5, Q.shape[0])),
    )


def matrices(Q):
    return [(Q.phi(g), Q.psi(g)) for g in Q.group.elements()]


def mixed_gram(kernel, Q, A, B, share):
    """The matrix kernel, written out with a row for each row and output."""
    tied = np.mean([np.kron(kernel(A, B @ phi.T), psi) for phi, psi in matrices(Q)], axis=0)
    return (1 - share) * tied + share * np.kron(kernel(A, B), np.eye(Q.shape[1]))


def test_the_kernels_are_scikit_learns():
    A, B = np.random.default_rng(0).normal(size=(2, 7, 4))
    assert K.RBF(1.5)(A, B) == pytest.approx(rbf_kernel(A, B, gamma=1 / 4.5))
    assert K.Matern(1.5)(A, B) == pytest.approx(Matern(1.5, nu=1.5)(A, B))
    assert K.Polynomial(3)(A, B) == pytest.approx(polynomial_kernel(A, B, degree=3))
    assert K.RBF(1)(A + 1e8, B + 1e8) == pytest.approx(np.exp(-cdist(A, B, "sqeuclidean") / 2), abs=1e-6)


def test_the_tangent_kernel_is_that_of_a_wide_network():
    rng, d, width = np.random.default_rng(0), 3, 2000
    X = rng.normal(size=(4, d))
    inputs = np.column_stack([X / d**0.5, np.ones(4)]) / 2**0.5

    def gradient_products():
        first, second, last = (rng.normal(size=shape) for shape in [(d + 1, width), (width, width), width])
        a = np.maximum(inputs @ first, 0) * (2 / width) ** 0.5
        b = np.maximum(a @ second, 0) * (2 / width) ** 0.5
        to_second = last * (b > 0) * (2 / width) ** 0.5
        to_first = to_second @ second.T * (a > 0) * (2 / width) ** 0.5
        return b @ b.T + (a @ a.T) * (to_second @ to_second.T) + (inputs @ inputs.T) * (to_first @ to_first.T)

    expected = K.NeuralTangent(2)(X)
    assert np.mean([gradient_products() for _ in range(8)], axis=0) / 3 == pytest.approx(
        expected, abs=0.08 * expected.max()
    )


@each_symmetry
@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_the_tied_fit_is_kernel_ridge_on_all_images(Q, kernel):
    X, Y, new = data(Q)
    images, targets = (
        np.vstack(side) for side in zip(*((X @ a.T, Y @ b.T) for a, b in matrices(Q)), strict=True)
    )
    peer = KernelRidge(alpha=0.1 * Q.group.order, kernel="precomputed").fit(kernel(images), targets)
    ours = st.EquivariantRegressor(Q, estimator=st.Tied(0.1, kernel=kernel), fit_intercept=False).fit(X, Y)
    assert ours.predict(new) == pytest.approx(peer.predict(kernel(new, images)), abs=1e-6)


@each_symmetry
def test_the_projected_and_soft_fits_average_the_plain_one(Q):
    X, Y, new = data(Q)
    plain = KernelRidge(alpha=0.1, kernel="rbf", gamma=1 / 8).fit(X, Y).predict
    averaged = st.symmetrise(plain, Q)(new)
    assert st.Projected(0.1, kernel=K.RBF(2)).fit(Q, X, Y)(new) == pytest.approx(averaged)
    blend = 0.7 * averaged + 0.3 * plain(new).reshape(averaged.shape)
    assert st.Soft(0.3, 0.1, kernel=K.RBF(2)).fit(Q, X, Y)(new) == pytest.approx(blend)


def test_the_relaxed_fit_with_a_linear_kernel_is_the_linear_one():
    Q = st.Projection(st.cyclic(5), R.sign(st.cyclic(5)) + st.cyclic(5))
    X, Y, new = data(Q)
    wide = st.Projection(Q.phi + R.trivial(Q.group), Q.psi)

    def features(rows):
        return np.column_stack([rows / 5**0.5, np.ones(len(rows))])

    found = st.Relaxed(2, 0.3, kernel=K.Polynomial(1)).fit(Q, X, Y)(new)
    assert found == pytest.approx(features(new) @ st.Relaxed(2, 0.3).fit(wide, features(X), Y))


@each_symmetry
@pytest.mark.parametrize("intercept", [True, False, "free"])
@pytest.mark.parametrize("stiffness", [0.5, math.inf])
def test_weights_intercepts_and_missing_targets_give_the_dense_solution(Q, intercept, stiffness):
    X, Y, new = data(Q)
    rng, k, kernel, ridge = np.random.default_rng(1), Q.shape[1], K.RBF(2), 0.1
    weights, is_measured = rng.uniform(0.5, 3, len(X)), rng.random(Y.shape) < 0.8
    is_measured[0] = True
    Y += 5
    model = st.EquivariantRegressor(
        Q, estimator=st.Relaxed(stiffness, ridge, kernel=kernel), fit_intercept=intercept
    )
    model.fit(X, np.where(is_measured, Y, np.nan), sample_weight=weights)

    cells, share = is_measured.ravel(), ridge / (ridge + stiffness)
    origin = np.average(X, 0, weights * is_measured.any(axis=1)) * (intercept == "free")
    found, X, new = model.predict(new), X - origin, new - origin
    allowed = {True: Q.psi.invariant_part(np.eye(k)), False: np.zeros((k, k)), "free": np.eye(k)}[intercept]
    constants = np.tile(allowed, (len(X), 1))[cells]
    gram = mixed_gram(kernel, Q, X, X, share)[np.ix_(cells, cells)] + np.diag(
        ridge / np.repeat(weights, k)[cells]
    )
    system = np.block([[gram, constants], [constants.T, np.zeros((k, k))]])
    solution = np.linalg.lstsq(system, np.append(Y.ravel()[cells], np.zeros(k)))[0]
    expected = (mixed_gram(kernel, Q, new, X, share)[:, cells] @ solution[:-k]).reshape(
        -1, k
    ) + allowed @ solution[-k:]
    assert found == pytest.approx(expected, abs=1e-6)


def test_the_soft_fit_blends_the_two_ends_with_their_intercepts():
    X, Y, new = data(Q := SYMMETRIES["real"])
    Y += 10 * np.arange(5)

    def fitted(symmetry, estimator):
        return st.EquivariantRegressor(symmetry, estimator=estimator).fit(X, Y).predict(new)

    ends = [fitted(each, st.Projected(1e-3, kernel=K.RBF(9))) for each in (Q, None)]
    assert fitted(Q, st.Soft(0.25, 1e-3, kernel=K.RBF(9))) == pytest.approx(0.75 * ends[0] + 0.25 * ends[1])
    assert fitted(Q, st.Relaxed(0, 1e-3, kernel=K.RBF(9))) == pytest.approx(ends[1])


@each_symmetry
@pytest.mark.parametrize(("ridge", "share"), [(0.1, 0), (0, 0), (0.1, 0.3)])
@pytest.mark.parametrize("intercept", ["none", "invariant", "free"])
def test_the_basis_of_polynomials_gives_the_fit_of_the_listed_group(Q, ridge, share, intercept):
    X, Y, new = data(Q, 60)
    regression = Regression(np.arange(3, 55), np.linspace(1, 2, 52), ridge, share, intercept)
    kernel, d = K.Polynomial(2), Q.shape[0]
    grams = FeatureGram(kernel, Q, X, (1, 2 / d, 1 / d**2)), ListedGram(kernel, Q, X)
    by_basis, listed = (gram.at(new, gram.inverse(regression)(Y)) for gram in grams)
    assert by_basis == pytest.approx(listed, abs=1e-7)


@pytest.mark.parametrize(
    "text", ["S9", "A8", "S3 wr S4", "S5 outer O(3)", "S4 outer SO(3)", "SO(5)", "U(2)", "S3 x SO(2)"]
)
def test_large_groups_get_every_equivariant_polynomial_and_no_other(text):
    phi, rng = R(st.group(text)), np.random.default_rng(0)
    X, Y = rng.normal(size=(2, 150, phi.dimension))
    fit = st.Tied(1e-3, kernel=K.Polynomial(3)).fit(phi, X, Y)
    assert fit.gram._features.shape[2] == sum(st.polynomial_dimensions(phi, degree=3))
    assert st.equivariance_error(fit, phi, X[:5], elements=3, rng=0).lower < 1e-8
    cubic = X * (X**2).sum(axis=1, keepdims=True)
    assert st.Tied(kernel=K.Polynomial(3)).fit(phi, X[:140], cubic[:140])(X[140:]) == pytest.approx(
        cubic[140:]
    )


def test_without_a_ridge_the_fit_interpolates_even_with_repeated_rows():
    X, Y, _ = data(Q := SYMMETRIES["real"])
    for kernel in KERNELS:
        fit = st.Tied(kernel=kernel).fit(Q, np.vstack([X[:5], X[:5]]), np.vstack([Y[:5], Y[:5]]))
        assert fit(X[:5]) == pytest.approx(Y[:5], abs=1e-5)


def test_a_group_of_nearly_2000_elements_is_listed():
    G = st.group("S6 x S2")
    X, y, new = data(Q := st.Projection(G, R.trivial(G)))
    fit = st.Tied(0.1, kernel=K.RBF(2)).fit(Q, X, y)
    assert fit(new[:, G.random_element(rng=0)]) == pytest.approx(fit(new))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda X: st.EquivariantRegressor(st.symmetric(8), kernel="rbf").fit(X, X),
            "use the shared estimator, the polynomial kernel",
        ),
        (lambda X: st.SymmetrySelector([None, st.SO(8)], kernel="ntk").fit(X, X), "for the symmetry 'SO"),
        (lambda X: st.EquivariantRegressor(kernel="gauss").fit(X, X), "rbf"),
        (lambda X: st.EquivariantRegressor(estimator=st.Tied(), kernel="rbf").fit(X, X), "used as given"),
        (lambda X: st.EquivariantRegressor(estimator="averaged").fit(X, X), "needs its parameters"),
        (lambda X: st.EquivariantRegressor(kernel="rbf").fit(*[np.tile(X, (2000, 1))] * 2), "16,384 rows"),
        (
            lambda X: st.Tied(kernel=K.Polynomial(4)).fit(st.symmetric(200), *[np.tile(X, 25)] * 2),
            "lower degree",
        ),
        (lambda X: st.Tied(kernel=K.Polynomial(9)).fit(st.cyclic(8), 1e20 * X, X), "overflows"),
        (lambda X: st.Tied(kernel="rbf"), "only a regressor"),
        (lambda X: st.Relaxed(1, kernel=K.RBF(1)), "needs a ridge"),
        (lambda X: K.RBF(0), "positive"),
        (lambda X: K.Polynomial(1.5), "degree"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_the_way_forward(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(np.random.default_rng(0).normal(size=(20, 8)))


VECTOR, TURN = st.Representation(st.SO(3)), st.Representation(st.O(2))
POWERS = [VECTOR.exterior_power(2), VECTOR.harmonics(2), VECTOR.symmetric_power(2), TURN.harmonics(3)]


@pytest.mark.parametrize("phi", POWERS, ids=str)
def test_the_polynomial_kernel_takes_inputs_that_are_a_power_themselves(phi):
    X, new = np.random.default_rng(0).standard_normal((2, 20, phi.dimension))
    cubic = st.Tied(1e-8, kernel=K.Polynomial(3)).fit(phi, X, X * (1 + (X**2).sum(axis=1, keepdims=True)))
    assert cubic(new) == pytest.approx(new * (1 + (new**2).sum(axis=1, keepdims=True)), abs=1e-3)


@pytest.mark.parametrize(("unit", "ridge"), [(1e3, 0.1), (1e-3, 0)])
def test_a_polynomial_kernel_that_would_lose_degrees_is_refused(unit, ridge):
    X = unit * np.random.default_rng(0).standard_normal((40, 4))
    with pytest.raises(ValueError, match="pass length="):
        st.Tied(ridge, kernel=K.Polynomial(3)).fit(st.cyclic(4), X, X)


def test_tuning_computes_the_polynomial_features_once_and_shows_progress(monkeypatch, capsys):
    X, Q = np.random.default_rng(0).standard_normal((100, 8)), st.Projection(st.symmetric(8))
    monkeypatch.setattr("symtheory._core.progress._QUIET", 0)
    monkeypatch.setattr(features, "_SMALL_BATCH", 1)
    with mock.patch.object(features, "monomials", wraps=features.monomials) as monomials:
        fit = st.EquivariantRegressor(Q, kernel="polynomial").fit(X, X**3)
    assert sum(len(call.args[0]) for call in monomials.call_args_list if call.args[1] == 3) == len(X)
    assert "batches of rows" in capsys.readouterr().err
    assert "_by_degree" not in vars(fit._map.function.terms[0].gram)
    np.testing.assert_allclose(fit.predict(X[::-1] / 2), X[::-1] ** 3 / 8, atol=1e-3)


def test_a_fit_shows_no_progress_inside_a_loop_that_shows_none(monkeypatch, capsys):
    X = np.random.default_rng(0).standard_normal((100, 8))
    monkeypatch.setattr("symtheory._core.progress._QUIET", 0)
    monkeypatch.setattr(features, "_SMALL_BATCH", 1)
    with progress_line("fits", progress=False):
        st.EquivariantRegressor(st.symmetric(8), kernel="polynomial").fit(X, X**3)
    assert not capsys.readouterr().err
