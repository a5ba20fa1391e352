import pickle

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as some
from numpy.testing import assert_allclose
from scipy.linalg import block_diag

import symtheory as st
from symtheory import Representation, character_inner_product
from tests import brute

QUARTER_TURN = [[0, -1], [1, 0]]


def fixed_vectors(phi):
    return character_inner_product(phi, Representation.trivial(phi.group))


def test_different_actions_on_the_two_sides():
    G = st.Group([[1, 0, 2]])
    assert character_inner_product(G, Representation(G, [[1, 0, 3, 2]])) == 6


def test_sums_and_tensor_products():
    G = st.group("S2 x S3")
    A = Representation(G, [g[:2] for g in G.generators])
    B = Representation(G, [[i - 2 for i in g[2:]] for g in G.generators])
    assert [character_inner_product(*pair) for pair in [(A + B,), (A.tensor(B),), (B + A.tensor(B), A)]] == [
        6,
        4,
        3,
    ]


def test_quarter_turns():
    C4 = st.cyclic(4)
    turn, padded = Representation(C4, [QUARTER_TURN]), Representation(C4, [block_diag(1, QUARTER_TURN, 1)])
    assert (character_inner_product(turn), fixed_vectors(turn), fixed_vectors(Representation(C4))) == (
        2,
        0,
        1,
    )
    assert [(c.dimension, c.type, c.multiplicity) for c in st.decompose(turn).components] == [
        (2, "complex", 1)
    ]
    assert (character_inner_product(padded), fixed_vectors(padded)) == (6, 2)


def test_no_map_to_the_sign():
    Q = st.Projection(G := st.symmetric(3), Representation.sign(G))
    assert (Q.rank, Q.basis.shape) == (0, (3, 0))
    assert not Q([[1], [2], [4]]).any()


def test_quaternions():
    phi = Representation(brute.QUATERNIONS, [brute.TIMES_I, brute.TIMES_J])
    assert character_inner_product(phi) == 4
    assert [(c.dimension, c.type, c.multiplicity) for c in st.decompose(phi).components] == [
        (4, "quaternionic", 1)
    ]
    assert np.mean([phi.character(g[g]) for g in phi.group.elements()]) == -2


def test_a_mirror_that_also_negates_x():
    G = st.skeleton.mirror()
    phi = Representation(G).tensor(Representation(G, [np.diag([-1, 1, 1])]))
    # The mirror fixes 4 joints, and has trace 1 on each.
    assert character_inner_product(phi) == (48**2 + 4**2) // 2
    assert (st.Projection(phi).pattern < 0).any()


@given(brute.groups(), some.data())
def test_every_element_gets_the_product_of_its_generators(G, data):
    phi = data.draw(brute.representations(G))
    for g, (matrix,) in list(brute.listed(G, phi).items())[-8:]:
        assert_allclose(phi(g), matrix, atol=1e-10)
        assert phi.character(g) == pytest.approx(matrix.trace())


@given(brute.groups(largest=4), some.data(), some.booleans())
def test_images_are_accepted_exactly_if_they_are_a_homomorphism(G, data, is_dense):
    images = [data.draw(brute.permutations(3)) for _ in G.generators]
    together = [g + [G.degree + i for i in image] for g, image in zip(G.generators, images, strict=True)]
    U = np.linalg.qr(brute.random_matrix((3, 3)))[0]
    given_images = [U @ brute.matrix_of(g) @ U.T for g in images] if is_dense else images
    if len(brute.closure(together, G.degree + 3)) == G.order:
        assert Representation(G, given_images).dimension == 3
    else:
        with pytest.raises(ValueError, match="do not define a representation"):
            Representation(G, given_images)


def test_large_groups_are_checked_without_being_listed():
    S60, S20 = st.symmetric(60), st.symmetric(20)
    assert character_inner_product(brute.on_pairs(S60)) == 3
    assert character_inner_product(brute.rotated(Representation(S20).tensor(Representation.sign(S20)))) == 2
    G = st.group("S100 x C3")
    turn = Representation(G, [np.eye(2), np.eye(2), brute.rotation(2 * np.pi / 3)])
    assert character_inner_product(turn, G) == 2
    swap, cycle = S60.generators
    with pytest.raises(ValueError, match="do not define"):
        Representation(S60, [[2, 1, 0, *swap[3:]], cycle])
    with pytest.raises(ValueError, match="do not define"):
        Representation(S20, [brute.rotation(1) @ np.diag([1, -1]), brute.rotation(np.pi / 10)])


def test_the_regular_representation_holds_each_irreducible_as_often_as_its_degree():
    T = st.character_table(G := st.group("S4"))
    assert T.multiplicities(Representation.regular(G)) == T.degrees


def test_rotations_as_floats_typed_or_exact():
    C3, exact = st.cyclic(3), sympy.Matrix([[-1, -sympy.sqrt(3)], [sympy.sqrt(3), -1]]) / 2
    for image in (exact, brute.rotation(2 * np.pi / 3), brute.rotation(2 * np.pi / 3).round(7)):
        phi = pickle.loads(pickle.dumps(Representation(C3, [image]).channels(2)))
        assert (character_inner_product(phi), st.character(phi).values) == (8, [4, -2, -2])
        assert st.decompose(phi).rank == 8


@pytest.mark.parametrize(
    ("images", "message"),
    [
        ([[[1, 1], [0, 1]]], "not orthogonal"),
        ([[[-0.5, -0.866], [0.866, -0.5]]], "full precision"),
        ([brute.rotation(2.0944)], "full precision"),
        ([QUARTER_TURN], "do not define"),
        ([[1, 2, 0], [1, 2, 0]], "2 images"),
        ([[[1, 0, 0]]], "square"),
        ([[[np.nan]]], "finite"),
    ],
)
def test_bad_images(images, message):
    with pytest.raises(ValueError, match=message):
        Representation(st.cyclic(3), images)


def test_representations_of_different_groups_do_not_mix():
    with pytest.raises(ValueError, match="different groups"):
        st.Projection(st.cyclic(3), st.symmetric(3))


@given(brute.projections())
def test_the_change_of_basis_gives_equal_irreducible_blocks(Q):
    found = st.decompose(Q.phi)
    U, elements = found.change_of_basis, brute.listed(Q.group, Q.phi)
    assert_allclose(U.T @ U, np.eye(len(U)), atol=1e-9)
    traces = []
    for (matrix,) in elements.values():
        blocks = [c.basis[:, 0].T @ matrix @ c.basis[:, 0] for c in found.components]
        repeated = [
            block for block, c in zip(blocks, found.components, strict=True) for _ in range(c.multiplicity)
        ]
        assert_allclose(U.T @ matrix @ U, block_diag(*repeated), atol=1e-8)
        traces.append([block.trace() for block in blocks])
    norms = [{"real": 1, "complex": 2, "quaternionic": 4}[c.type] for c in found.components]
    assert_allclose(np.transpose(traces) @ traces / len(traces), np.diag(norms), atol=1e-8)


@pytest.mark.parametrize(
    "facts", [f for f in brute.GAP_FACTS if "irreducibles" in f][::3], ids=lambda f: f["name"]
)
def test_the_real_decomposition_matches_gap(facts):
    complex_parts = []
    for c in st.decompose(st.Group(facts["generators"], facts["degree"])).components:
        D, m = c.dimension, c.multiplicity
        complex_parts += {
            "real": [[D, 1, m]],
            "complex": [[D // 2, 0, m]] * 2,
            "quaternionic": [[D // 2, -1, 2 * m]],
        }[c.type]
    assert sorted(complex_parts) == [row for row in facts["irreducibles"] if row[2]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("S100 x S107", [(1, 2), (99, 1), (106, 1)]), ("S30 wr S7", [(1, 1), (6, 1), (203, 1)])],
)
def test_huge_groups_decompose_without_a_table(text, expected):
    assert [(c.dimension, c.multiplicity) for c in st.decompose(st.group(text)).components] == expected
