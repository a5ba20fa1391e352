"""The risk-gap lemma: risk(f) − risk(Qf) = −2 ⟨f*, f⊥⟩ + ‖f⊥‖², for any f and any invariant law."""

import numpy as np
import pytest

import symtheory as st

WEIGHTS = np.random.default_rng(0).standard_normal((8, 8))


def f(X):
    return np.tanh(X @ WEIGHTS) + np.sqrt(X)


def target(X):
    """Equivariant under shifts, but not under all permutations."""
    return np.sqrt(X * np.roll(X, 1, axis=1))


def inputs(count):
    """Skewed and dependent, but exchangeable."""
    rng = np.random.default_rng(1)
    return rng.exponential(size=(count, 8)) * rng.uniform(0.5, 2, (count, 1))


def is_zero(estimate):
    return abs(estimate.mean) < 4 * estimate.stderr


@pytest.mark.parametrize(("text", "has_mismatch"), [("C8", False), ("D8", True), ("S8", True)])
def test_the_gap_is_mismatch_plus_constraint(text, has_mismatch):
    def learnt(X):
        return f(X) + 2 * target(X)

    found = st.risk_gap(learnt, target, st.group(text), inputs(20_000), rng=2)
    assert is_zero(found.residual)
    assert found.constraint.mean > 30 * found.constraint.stderr
    assert is_zero(found.mismatch) != has_mismatch


def test_the_gap_is_the_difference_of_two_test_errors():
    X, G = inputs(20_000), st.dihedral(8)
    Y = target(X) + np.random.default_rng(2).laplace(size=X.shape)
    differences = ((f(X) - Y) ** 2 - (st.symmetrise(f, G)(X) - Y) ** 2).sum(axis=1)
    found = st.risk_gap(f, target, G, X)
    assert (
        abs(differences.mean() - found.mismatch.mean - found.constraint.mean)
        < 4 * differences.std() / len(X) ** 0.5
    )


def test_it_fails_for_a_law_that_is_not_invariant():
    X, G = inputs(50_000) * np.arange(1, 9), st.cyclic(8)
    kept = st.symmetrise(f, G)(X)
    products = (kept * (f(X) - kept)).sum(axis=1)  # the proof needs their mean to be 0
    assert abs(products.mean()) > 4 * products.std() / len(X) ** 0.5
    with pytest.raises(ValueError, match="no invariant law"):
        st.risk_gap(f, target, G, X[:200])
