"""Powers against the tensors that they are made of."""

from functools import reduce
from itertools import combinations, combinations_with_replacement, permutations

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as some
from scipy.spatial.distance import pdist

import symtheory as st
from symtheory import Projection, Representation
from symtheory.testing import check_projection, check_representation, representations
from tests import brute

KINDS = ["tensor_power", "symmetric_power", "exterior_power", "harmonics"]
small = representations(max_dimension=4)


def monomials(x, degree):
    tuples = combinations_with_replacement(range(len(x)), degree)
    return np.array([x[list(t)].prod() * len(set(permutations(t))) ** 0.5 for t in tuples])


@given(small, some.integers(1, 4))
def test_a_symmetric_power_moves_the_weighted_monomials(phi, degree):
    g, x = phi.group.random_element(rng=1), brute.random_matrix(phi.dimension)
    moved = phi.symmetric_power(degree)(g) @ monomials(x, degree)
    np.testing.assert_allclose(moved, monomials(phi(g) @ x, degree), atol=1e-9)


@given(representations(max_dimension=6), some.integers(1, 6))
def test_an_exterior_power_holds_the_minors(phi, degree):
    degree, g = min(degree, phi.dimension), phi.group.random_element(rng=1)
    sets, matrix = list(combinations(range(phi.dimension), degree)), phi(g)
    minors = [[np.linalg.det(matrix[np.ix_(a, b)]) for b in sets] for a in sets]
    np.testing.assert_allclose(phi.exterior_power(degree)(g), minors, atol=1e-9)


@pytest.mark.parametrize("degree", [0, 1, 2, 3, 7])
def test_the_harmonics_of_space_are_the_spherical_ones(degree):
    harmonics = Representation(st.O(3)).harmonics(degree)
    assert harmonics.dimension == 2 * degree + 1
    assert st.decompose(harmonics).multiplicities == {f"l={degree} {'odd' if degree % 2 else 'even'}": 1}


@given(small, some.sampled_from(KINDS), some.integers(0, 3))
def test_a_power_is_a_representation_like_any_other(phi, kind, degree):
    power = getattr(phi + Representation.trivial(phi.group, 2 if phi.dimension < 3 else 1), kind)(
        min(degree, 2 + (kind != KINDS[0]))
    )
    check_representation(power)
    check_projection(Projection(power, phi))
    g = phi.group.random_element(rng=2)
    assert float(power.character(g)) == pytest.approx(power(g).trace(), abs=1e-8)


@pytest.mark.parametrize("text", ["D5", "S3 wr S2", "S5 outer O(3)"])
def test_pairs_move_as_the_distances_do(text):
    phi = Representation(st.group(text))
    phi = phi if "outer" in text else phi.channels(3)
    g, x = phi.group.random_element(rng=3), brute.random_matrix(phi.dimension)
    np.testing.assert_allclose(phi.pairs()(g) @ pdist(x.reshape(-1, 3)), pdist((phi(g) @ x).reshape(-1, 3)))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("G", "H"), [(st.symmetric(4), st.cyclic(4)), (st.O(3), st.O(2)), (st.O(3), st.point_group("D3d").group)]
)
def test_restriction_keeps_the_matrices(kind, G, H):
    power = getattr(Representation(G), kind)(3)
    h = H.random_element(rng=0)
    inside = h if H.degree == G.degree else np.block([[h, np.zeros((2, 1))], [0, 0, 1]])
    np.testing.assert_allclose(power.restrict(H)(h), power(inside), atol=1e-12)


def test_powers_of_any_size_are_built_restricted_and_saved(tmp_path):
    nodes = Representation(st.symmetric(207))
    huge = nodes.harmonics(5) + nodes.pairs().exterior_power(2).tensor(nodes.tensor_power(3))
    assert huge.dimension > 10**15
    st.save_symmetry(huge, tmp_path / "huge.json")
    loaded = st.load_symmetry(tmp_path / "huge.json")
    assert loaded == huge
    assert huge.character(list(range(207))) == huge.dimension
    assert st.character_inner_product(nodes.tensor_power(4).restrict(st.cyclic(207))) == 207**7
    for call in (
        lambda: huge.images,
        lambda: st.decompose(huge),
        lambda: nodes.symmetric_power(9)(range(207)),
    ):
        with pytest.raises(ValueError, match="count without matrices"):
            call()


@pytest.mark.parametrize(
    ("text", "kind", "degree"),
    [
        ("S4 outer O(3)", "symmetric_power", 3),
        ("C3 outer SU(2)", "exterior_power", 3),
        ("S9", "harmonics", 3),
        ("SO(3)", "symmetric_power", 15),
    ],
)
def test_a_large_power_is_split_through_smaller_ones(text, kind, degree):
    power = getattr(Representation(st.group(text)), kind)(degree)
    found, moved = st.decompose(power), power(power.group.random_element(rng=0))
    assert found.rank == st.character_inner_product(power)
    U = found.change_of_basis
    np.testing.assert_allclose(U.T @ U, np.eye(power.dimension), atol=1e-9)
    for part in found.components:
        block = part.basis[:, 0].T @ moved @ part.basis[:, 0]
        np.testing.assert_allclose(np.tensordot(moved, part.basis, 1), part.basis @ block, atol=1e-9)


def test_equal_sizes_do_not_make_powers_equal():
    vectors = Representation(st.O(5))
    assert vectors.exterior_power(2) != vectors.exterior_power(3)
    assert vectors.tensor_power(3) == reduce(Representation.tensor, [vectors] * 3)


def test_exact_matrices_give_exact_characters_and_projections():
    root = sympy.sqrt(3) / 2
    turn = Representation(st.cyclic(12), [sympy.Matrix([[root, -sympy.S.Half], [sympy.S.Half, root]])])
    assert turn.symmetric_power(3).character(np.roll(np.arange(12), -1)) == sympy.sqrt(3)
    strain = Representation(st.O(2)).symmetric_power(2)
    exact = Projection(strain)(sympy.diag(8, 0, 0))
    assert exact == sympy.Matrix([[3, 0, 1], [0, 2, 0], [1, 0, 3]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda phi: phi.exterior_power(4), "zero space"),
        (lambda phi: phi.symmetric_power(-1), "at least 0"),
        (lambda phi: phi.harmonics(2.0), "whole number"),
        (lambda phi: phi.tensor_power(10**6), "limit"),
        (lambda phi: phi.symmetric_power(10**9), "limit"),
        (lambda phi: phi.pairs(), "permutes two nodes"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(Representation(st.O(3)))
