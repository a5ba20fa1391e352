import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as some
from numpy.testing import assert_allclose

import symtheory as st
from symtheory.reps.facts import has_exact_entries
from tests import brute


@given(brute.projections())
def test_it_is_the_group_average(Q):
    W, average = brute.random_matrix((2, 3, *Q.shape)), brute.projector(Q)
    assert_allclose(Q(W).reshape(6, -1), W.reshape(6, -1) @ average, atol=1e-10)
    assert_allclose((Q.basis @ Q.basis.T).toarray(), average, atol=1e-10)
    assert_allclose((Q.basis.T @ Q.basis).toarray(), np.eye(Q.rank), atol=1e-10)
    assert_allclose(Q.as_operator() @ np.eye(len(average)), average, atol=1e-10)
    assert_allclose(Q.as_operator().T @ W[0, 0].ravel(), average @ W[0, 0].ravel(), atol=1e-10)


@given(brute.projections())
def test_it_is_an_orthogonal_projection_onto_the_equivariant_maps(Q):
    V, W = brute.random_matrix((2, *Q.shape))
    assert_allclose(Q(Q(W)), Q(W), atol=1e-10)
    assert np.vdot(Q(V), W) == pytest.approx(np.vdot(V, Q(W)), abs=1e-10)
    assert np.vdot(W, W) == pytest.approx(np.vdot(Q(W), Q(W)) + np.vdot(Q.complement(W), Q.complement(W)))
    pairs = list(zip(Q.phi.images, Q.psi.images, strict=True))
    for phi, psi in pairs:
        assert_allclose(phi @ Q(W), Q(W) @ psi, atol=1e-10)
        assert_allclose(Q(phi @ W @ psi.T), Q(W), atol=1e-10)
    # It fixes every solution of the constraints, and those have its rank: so it fixes nothing else.
    _, lengths, rows = np.linalg.svd(np.vstack([np.kron(a, b) - np.eye(W.size) for a, b in pairs]))
    solutions = rows[lengths < 1e-8].reshape(-1, *Q.shape)
    assert_allclose(Q(solutions), solutions, atol=1e-8)
    assert len(solutions) == Q.rank


@given(brute.projections())
def test_the_routes_to_the_dimension_agree(Q):
    dimension = st.character_inner_product(Q.phi, Q.psi)
    assert type(dimension) is int
    assert dimension == pytest.approx(brute.projector(Q).trace())
    assert dimension == st.character(Q.psi).inner(st.character(Q.phi))
    assert dimension == sum(e * m * m_out for _, e, m, m_out in (part.kind for part in Q.components))


@given(brute.projections(), some.integers(0, 1000))
def test_a_subgroup_projection_is_absorbed(Q, seed):
    H = st.Group([Q.group.random_element(rng=seed)])
    smaller, W = st.Projection(Q.phi.restrict(H), Q.psi.restrict(H)), brute.random_matrix(Q.shape)
    assert_allclose(Q(smaller(W)), Q(W), atol=1e-10)
    assert_allclose(smaller(Q(W)), Q(W), atol=1e-10)


@given(brute.groups(largest=6), some.data())
def test_generators_and_labels_do_not_matter(G, data):
    W = brute.random_matrix((G.degree, G.degree))
    everything = st.Group(brute.closure(G.generators, G.degree)[::-1][:40] + G.generators)
    assert np.array_equal(st.Projection(everything).pattern, st.Projection(G).pattern)
    assert_allclose(st.Projection(G, everything)(W), st.Projection(G)(W))
    P = brute.matrix_of(data.draw(some.permutations(range(G.degree))))
    relabelled = st.Group([(P @ brute.matrix_of(g) @ P.T).argmax(axis=0) for g in G.generators])
    assert_allclose(st.Projection(relabelled)(P @ W @ P.T), P @ st.Projection(G)(W) @ P.T, atol=1e-12)


def test_a_huge_group_is_not_listed():
    W = brute.random_matrix((207, 207))
    off_diagonal = (W.sum() - W.trace()) / (207 * 206)
    assert_allclose(st.Projection(st.symmetric(207))(W), np.where(np.eye(207), W.trace() / 207, off_diagonal))


@pytest.mark.parametrize("text", ["S20 x 1 x S11", "S8 wr S4", "C32"])
def test_large_stacks_in_any_memory_order(text):
    Q, stack = st.Projection(st.group(text)), brute.random_matrix((32, 32, 5001)).T
    assert_allclose(Q(stack).reshape(5001, -1), stack.reshape(5001, -1) @ Q.basis @ Q.basis.T, atol=1e-12)
    stack[-1, 2, 3] = np.inf
    with pytest.raises(ValueError, match=r"W\[5000, 2, 3\] is inf"):
        Q(stack)


@given(brute.projections().filter(lambda Q: has_exact_entries(Q)))
def test_sympy_matrices_stay_exact(Q):
    W = np.random.default_rng(0).integers(-9, 9, Q.shape)
    projected = Q(sympy.Matrix(W))
    assert all(entry.is_Rational for entry in projected)
    assert_allclose(np.array(projected, dtype=float), Q(W), atol=1e-12)


@pytest.mark.parametrize("n", [3, 5, 7, 8])
def test_exact_rotations_give_exact_projections(n):
    a, b, c, d = sympy.symbols("a:d")
    phi = st.Representation(st.cyclic(n), [sympy.rot_ccw_axis3(2 * sympy.pi / n)[:2, :2]])
    assert (
        st.Projection(phi)(sympy.Matrix([[a, b], [c, d]]))
        == sympy.Matrix([[a + d, b - c], [c - b, a + d]]) / 2
    )
    to_nodes, W = st.Projection(phi, phi.group), np.arange(2 * n).reshape(2, n) ** 2
    assert not to_nodes(sympy.Matrix(W)).has(sympy.Float)
    assert_allclose(np.array(to_nodes(sympy.Matrix(W)), dtype=float), to_nodes(W), atol=1e-8)


def test_reference_dimensions():
    assert [st.character_inner_product(G) for G in st.skeleton.chain().values()] == [256, 136, 118, 12, 2]
    rows, columns = np.indices((28, 28)).reshape(2, -1)
    assert st.Projection(st.grid_shifts(28, 28)).pattern.max() == 784
    assert st.Projection(st.young(rows // 7 * 4 + columns // 7)).pattern.max() == 272


@pytest.mark.parametrize(
    ("W", "message"),
    [
        (np.zeros((3, 4)), r"pass a \(3, 3\) matrix"),
        (np.diag([1, np.nan, 1]), r"W\[1, 1\] is nan"),
        (1j * np.eye(3), "real"),
    ],
)
def test_bad_maps(W, message):
    with pytest.raises(ValueError, match=message):
        st.Projection(st.group("S3"))(W)


def test_a_dense_projection_on_a_million_nodes_is_refused():
    with pytest.raises(ValueError, match="limit"):
        st.Projection(st.symmetric(10**6)).basis  # noqa: B018
