"""Exact input gives an exact result or a refusal, and never rounded coefficients."""

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose

import symtheory as st

a, b, c, n = sympy.symbols("a b c n")


def rotation(order):
    cos, sin = sympy.cos(2 * sympy.pi / order), sympy.sin(2 * sympy.pi / order)
    return sympy.Matrix([[cos, -sin], [sin, cos]])


def harmonics(degree):
    return st.Representation.irreducible(st.SO(3), degree)


@pytest.mark.parametrize(
    ("M", "order"), [(rotation(3), 3), (rotation(8), 8), (sympy.Matrix([[3, 4], [4, -3]]) / 5, 2)]
)
def test_exact_matrices_give_the_exact_mean_over_the_group(M, order):
    W = sympy.Matrix([[a, b], [c, 0]])
    mean = sum((M**k * W * (M**k).T for k in range(order)), sympy.zeros(2)) / order
    assert st.Projection.from_matrices([M])(W) == mean.expand()
    loaded = st.load_symmetry(st.save_symmetry(st.Projection.from_matrices([M]), "saved.json"))
    assert st.Projection(loaded)(W) == mean.expand()


def test_matrices_of_floats_give_floats():
    mirror = [[np.cos(1), np.sin(1)], [np.sin(1), -np.cos(1)]]
    assert st.Projection.from_matrices([mirror])(sympy.diag(a, 0)).has(sympy.Float)


def test_a_harmonic_has_an_exact_bias():
    model = st.LinearModel(sympy.diag(a, 1, 1, 1, 1), sigma_noise=1)
    assert st.predict(model, harmonics(2), n).bias == 4 * (a - 1) ** 2 / 5


@pytest.mark.parametrize(
    "Q",
    [
        st.Projection(harmonics(0) + harmonics(2) + harmonics(2)),
        st.Projection(harmonics(2).tensor(harmonics(1)), harmonics(3)),
        st.Projection(harmonics(2).restrict(st.SO(2))),
        st.Projection.from_matrices([(rotation(3), sympy.eye(1)), (sympy.diag(1, -1), [[-1]])]),
        st.Projection.from_matrices([sympy.kronecker_product(sympy.eye(12), rotation(3))]),
        st.Projection.from_matrices(algebra=[sympy.Matrix([[0, -1, 0], [1, 0, 2], [0, -2, 0]]) / 3]),
    ],
)
def test_an_exact_projection_is_the_numerical_one(Q):
    W = np.random.default_rng(0).integers(-3, 4, Q.shape)
    projected = Q(sympy.Matrix(W))
    assert not projected.has(sympy.Float)
    assert_allclose(np.array(projected, dtype=float), Q(W), atol=1e-12)


def test_what_is_known_only_in_floats_is_refused():
    Q = st.Projection(harmonics(1).tensor(harmonics(1)).tensor(harmonics(2)))
    with pytest.raises(ValueError, match="known only in floats"):
        Q(sympy.eye(45))
    theta = sympy.diag(*range(33))
    with pytest.raises(ValueError, match="evalf"):
        st.predict(st.LinearModel(theta), st.symmetric(33), n, "tied")
    rounded = st.predict(st.LinearModel(theta.evalf()), st.symmetric(33), n, "tied").risk
    in_floats = st.predict(st.LinearModel(np.diag(np.arange(33))), st.symmetric(33), 50, "tied").risk
    assert float(rounded.subs(n, 50)) == pytest.approx(in_floats)
