import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

import symtheory as st
from tests import brute


@given(brute.projections())
def test_on_linear_functions_it_is_the_projection(Q):
    W, X = brute.random_matrix(Q.shape), brute.random_matrix((4, Q.shape[0]), 1)
    assert_allclose(st.symmetrise(lambda X: X @ W, Q)(X), X @ Q(W), atol=1e-10)
    assert st.equivariance_error(st.symmetrise(lambda X: np.tanh(X @ W), Q), Q, X).lower < 1e-10


@given(brute.projections())
def test_the_error_of_a_matrix_is_the_worst_over_the_group(Q):
    W = brute.random_matrix(Q.shape)
    worst = max(
        np.linalg.norm(phi @ W - W @ psi, 2) for phi, psi in brute.listed(Q.group, Q.phi, Q.psi).values()
    )
    error = st.equivariance_error(W, Q)
    assert error.lower == error.upper == pytest.approx(worst, abs=1e-10)
    assert st.equivariance_error(lambda X: X @ W, Q, brute.random_matrix((9, len(W)))).lower <= worst + 1e-10


def test_large_groups_are_sampled():
    G, W = st.symmetric(30), np.diag(np.linspace(0, 1, 30))
    error = st.equivariance_error(W, G, rng=0)
    assert 0.9 < error.lower <= 1 <= error.upper + 1e-12  # swapping the first and the last node gives 1
    assert_allclose(st.symmetrise(lambda X: X @ W, G, elements=2000, rng=0)(np.ones((1, 30))), 0.5, atol=0.03)
    with pytest.raises(ValueError, match="elements="):
        st.symmetrise(np.tanh, G)


@pytest.mark.parametrize("signed", [False, True])
def test_the_sampled_gap_of_a_linear_map_is_unbiased(signed):
    G = st.symmetric(8)
    Q = st.Projection(st.Representation(G).tensor(st.Representation.sign(G)) if signed else G)
    W, theta = brute.random_matrix((2, 8, 8))
    found = st.risk_gap(lambda X: X @ W, lambda X: X @ theta, Q, brute.random_matrix((1500, 8), 1), rng=0)
    assert abs(brute.z_score(found.constraint, np.sum(Q.complement(W) ** 2))) < 4
    assert abs(brute.z_score(found.mismatch, -2 * np.vdot(theta, Q.complement(W)))) < 4


def test_a_function_of_the_wrong_shape_is_named():
    with pytest.raises(ValueError, match=r"target\(X\) has shape"):
        st.risk_gap(np.tanh, lambda X: X[:, :2], st.cyclic(3), np.eye(3))


def test_one_output_is_invariant_and_none_imposes_nothing():
    G, X, w = st.symmetric(3), brute.random_matrix((20, 3)), np.array([1.0, 2, 6])
    assert_allclose(st.symmetrise(lambda x: x @ w, G)(X)[:, 0], 3 * X.sum(axis=1))
    assert st.equivariance_error(w, G).upper == pytest.approx(np.hypot(5, 5))
    assert st.equivariance_error(lambda x: x.sum(axis=1), G, X).lower < 1e-12
    gap = st.risk_gap(lambda x: x @ w, lambda x: 3 * x.sum(axis=1), G, X).gap
    assert gap.mean == pytest.approx(np.mean((X @ (w - 3)) ** 2))
    assert st.equivariance_error(X, None).upper == st.risk_gap(np.sin, np.cos, None, X).gap.mean == 0
