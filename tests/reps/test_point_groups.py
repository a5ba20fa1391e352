"""Point groups, finite groups of matrices, and the labels of irreducibles."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy import linalg

import symtheory as st
from symtheory import Projection, Representation
from symtheory.groups.permutations.conjugacy import partitions
from symtheory.testing import check_representation
from tests import brute

# The two symbols, the order, and the numbers of elastic and of piezoelectric constants.
CLASSES = """C1 1 1 21 18, Ci -1 2 21 0, C2 2 2 13 8, Cs m 2 13 10, C2h 2/m 4 13 0, D2 222 4 9 3, C2v mm2 4 9 5,
    D2h mmm 8 9 0, C4 4 4 7 4, S4 -4 4 7 4, C4h 4/m 8 7 0, D4 422 8 6 1, C4v 4mm 8 6 3, D2d -42m 8 6 2,
    D4h 4/mmm 16 6 0, C3 3 3 7 6, S6 -3 6 7 0, D3 32 6 6 2, C3v 3m 6 6 4, D3d -3m 12 6 0, C6 6 6 5 4, C3h -6 6 5 2,
    C6h 6/m 12 5 0, D6 622 12 5 1, C6v 6mm 12 5 3, D3h -6m2 12 5 1, D6h 6/mmm 24 5 0, T 23 12 3 1, Th m-3 24 3 0,
    O 432 24 3 0, Td -43m 24 3 1, Oh m-3m 48 3 0, I 235 60 2 0, Ih m-3-5 120 2 0, D5d -5m 20 5 0, D4d -82m 16 5 0,
    D5h -10m2 20 5 0, S8 -8 8 5 0, D12 1222 24 5 1, C12 12 12 5 4, D7 72 14 5 1"""
HEXAGONAL = [[[1, -1, 0], [1, 0, 0], [0, 0, 1]], [[0, 1, 0], [1, 0, 0], [0, 0, -1]], -np.eye(3)]


def labels(phi):
    return st.decompose(phi).multiplicities


@pytest.mark.parametrize(
    ("schoenflies", "international", "order", "elastic", "piezoelectric"),
    [each.split() for each in CLASSES.split(",")],
)
def test_the_constants_of_each_class(schoenflies, international, order, elastic, piezoelectric):
    space = st.point_group(international)
    G, strain = space.group, space.symmetric_power(2)
    turned = {"3m": "31m", "-6m2": "-62m", "-10m2": "-102m"}  # as in chemists' tables
    assert st.point_group(turned.get(international, international)) == st.point_group(schoenflies)
    assert (str(G), G.order) == (schoenflies, int(order))
    assert st.character_inner_product(strain.symmetric_power(2), Representation.trivial(G)) == int(elastic)
    assert st.character_inner_product(space, strain) == int(piezoelectric)
    table = st.character_table(G)
    assert sum(degree**2 for degree in table.degrees) == G.order
    assert len(set(table.labels)) == len(table) - table.indicators.count(0) // 2


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("m3̄m", "Oh"),
        ("4/m -3 2/m", "Oh"),
        ("D₆ₕ", "6/mmm"),
        ("D_{3d}", "−3m"),
        ("C3i", "S6"),
        ("S3", "C3h"),
        ("td", "4̅3m"),
    ],
)
def test_other_ways_to_write_a_symbol(written, plain):
    assert st.point_group(written) == st.point_group(plain) == Representation(st.group(f"point({written})"))


def test_a_setting_fixes_the_axes():
    about_x, about_y = np.diag([1, -1, -1]), np.diag([-1, 1, -1])
    assert [about_x in st.point_group(symbol).group for symbol in ("321", "312", "-42m", "-4m2")] == [
        True,
        False,
    ] * 2
    assert about_y in st.point_group("121").group
    assert -about_x in st.point_group("3m").group


@pytest.mark.parametrize(
    ("symbol", "vector", "rotation", "quadratic"),
    [
        ("Cs", "A' A' A''", "A' A'' A''", "A' A' A' A'' A''"),
        ("C2v", "A1 B1 B2", "A2 B1 B2", "A1 A1 A2 B1 B2"),
        ("D2h", "B1u B2u B3u", "B1g B2g B3g", "Ag Ag B1g B2g B3g"),
        ("S4", "B E", "A E", "A B B E"),
        ("D2d", "B2 E", "A2 E", "A1 B1 B2 E"),
        ("D4d", "B2 E1", "A2 E3", "A1 E2 E3"),
        ("C3v", "A1 E", "A2 E", "A1 E E"),
        ("D3h", "A2'' E'", "A2' E''", "A1' E' E''"),
        ("D5d", "A2u E1u", "A2g E1g", "A1g E1g E2g"),
        ("D6h", "A2u E1u", "A2g E1g", "A1g E1g E2g"),
        ("Th", "Tu", "Tg", "Eg Tg"),
        ("Td", "T2", "T1", "E T2"),
        ("Oh", "T1u", "T1g", "Eg T2g"),
        ("Ih", "T1u", "T1g", "Hg"),
    ],
)
def test_mulliken_symbols_are_those_of_the_printed_tables(symbol, vector, rotation, quadratic):
    space = st.point_group(symbol)
    found = map(labels, (space, space.exterior_power(2), space.harmonics(2)))
    assert list(found) == [Counter(text.split()) for text in (vector, rotation, quadratic)]


@pytest.mark.parametrize(
    ("symbol", "label", "function"),
    [
        ("C2v", "B1", lambda x, y, z: x),
        ("D2h", "B3u", lambda x, y, z: x),
        ("D2h", "B1g", lambda x, y, z: x * y),
        ("D4h", "B1g", lambda x, y, z: x**2 - y**2),
        ("C4v", "B2", lambda x, y, z: x * y),
        ("D6h", "B1u", lambda x, y, z: x**3 - 3 * x * y**2),
        ("C3v", "A1", lambda x, y, z: x**3 - 3 * x * y**2),
        ("C5v", "A2", lambda x, y, z: ((x + 1j * y) ** 5).imag),
        ("C6v", "B1", lambda x, y, z: x**3 - 3 * x * y**2),
        ("D3h", "A1'", lambda x, y, z: x**3 - 3 * x * y**2),
        ("D7h", "A1'", lambda x, y, z: ((x + 1j * y) ** 7).real),
        ("D3d", "A1u", lambda x, y, z: x**3 - 3 * x * y**2),
        ("3m", "A2", lambda x, y, z: x**3 - 3 * x * y**2),
        ("Oh", "A2u", lambda x, y, z: x * y * z),
    ],
)
def test_the_conventions_for_the_axes(symbol, label, function):
    G, point = st.point_group(symbol).group, np.array([0.3, 0.5, 0.9])
    line = Representation.irreducible(G, label)
    for g in G.elements():
        assert function(*g @ point) == pytest.approx(line(g)[0, 0] * function(*point))


@pytest.mark.parametrize("n", range(2, 10))
def test_the_families_share_their_axes(n):
    whole = st.point_group(f"D{n}h").group
    for symbol in (f"D{n}", f"C{n}v", f"C{n}h"):
        assert all(g in whole for g in st.point_group(symbol).group.elements())
    assert np.diag([1, -1, 1]) in st.point_group(f"C{n}v").group


@pytest.mark.parametrize(
    ("symbol", "names"),
    [
        ("C2v", "E C2 m(xz) m(yz)"),
        ("D2h", "E C2(x) C2(y) C2(z) i m(xy) m(xz) m(yz)"),
        ("C4v", "E C2 C4 m(xz) m(1,1,0)"),
        ("D3h", "E C2 C3 S3 m(xy) m(xz)"),
        ("C3", "E C3(z) C3(-z)"),
        ("T", "E C2 C3(1,1,1) C3(1,1,-1)"),
        ("Oh", "E C2(x) C2(1,1,0) C3 C4 i S4 S6 m(xz) m(1,1,0)"),
    ],
)
def test_classes_of_one_kind_name_their_planes_and_axes(symbol, names):
    assert sorted(st.conjugacy_classes(st.point_group(symbol).group).names) == sorted(names.split())


def test_a_class_holds_the_element_that_it_names():
    def turn(share, z):
        return linalg.block_diag(brute.rotation(2 * np.pi * share), z)

    for symbol, name, g in [
        ("C2v", "m(xz)", np.diag([1, -1, 1])),
        ("C5h", "C5^2(z)", turn(2 / 5, 1)),
        ("C5h", "S5(-z)", turn(-1 / 5, -1)),
        ("C5h", "S5^3(z)", turn(3 / 5, -1)),
    ]:
        classes = st.conjugacy_classes(st.point_group(symbol).group)
        assert classes.names[classes.index(g)] == name


@pytest.mark.parametrize("symbol", ["Oh", "D6h", "C12h", "D8d"])
def test_no_two_classes_share_a_name(symbol):
    for H in st.subgroups(st.point_group(symbol).group, conjugates=True):
        names = st.conjugacy_classes(H).names
        assert len(set(names)) == len(names)


def test_a_character_in_another_order_is_shown_with_its_classes():
    G = st.point_group("C3v").group
    with pytest.raises(ValueError, match="E: 12, m: 0, C3: 2"):
        st.character_table(G).multiplicities(st.ClassFunction(G, [12, 0, 2]))


def test_the_subgroups_of_the_cube(tmp_path):
    cube = st.point_group("Oh")
    lattice = st.SubgroupLattice(cube.group)
    assert (len(lattice), sum(lattice.class_sizes)) == (33, 98)
    assert len({str(H) for H in lattice.representatives}) == 25
    assert lattice.names[lattice.index(st.point_group("Td").group)] == "Td"
    assert "<td>D3d</td>" in lattice._repr_html_()

    strain = cube.symmetric_power(2)
    trigonal = next(H for H in st.subgroups(strain, conjugates=True)[::-1] if str(H.group) == "D3d")
    model = st.LinearModel(Projection(trigonal)(brute.random_matrix((6, 6))))
    assert len(st.tradeoff(model, st.subgroups(strain), 50).rows) == 33
    result = st.tradeoff(model, st.best_conjugates(model, strain, 10**6), 10**6)
    assert set(result.best[10**6]) == {"D3", "C3v", "D3d"}
    loaded = st.load(result.save(tmp_path / "cube.json"))
    assert loaded.symmetries == result.symmetries
    assert labels(loaded.symmetries["D3d"].phi) == {"A1g": 2, "Eg": 2}


def test_any_finite_group_of_matrices_has_a_table_and_subgroups():
    rotated = brute.rotated(Representation(brute.special_linear(3)))
    G = Projection.from_matrices(rotated.images).group
    assert st.character_table(G).degrees == [1, 1, 1, 2, 2, 2, 3]
    assert [H.order for H in st.subgroups(G)] == [1, 2, 3, 4, 6, 8, 24]
    g = G.random_element(rng=0)
    assert float(st.character(G)(g)) == pytest.approx(g.trace())
    check_representation(Representation.regular(G))


def test_a_large_reflection_group_from_its_lattice():
    cartan = np.array([[2, -1, 0, 0], [-1, 2, -2, 0], [0, -1, 2, -1], [0, 0, -1, 2]])  # F4
    generators, _ = st.orthogonalise(
        [np.eye(4) - np.outer(unit, row) for unit, row in zip(np.eye(4), cartan, strict=True)]
    )
    G = Projection.from_matrices(generators).group
    assert (G.order, len(st.character_table(G))) == (1152, 25)
    assert (
        str(st.molien_series(G, Representation.trivial(G)))
        == "1/((1 - t**2)*(1 - t**6)*(1 - t**8)*(1 - t**12))"
    )


def test_orthogonalise_changes_the_basis_of_a_lattice():
    with pytest.raises(ValueError, match="orthogonalise"):
        Projection.from_matrices(HEXAGONAL)
    generators, basis = st.orthogonalise(HEXAGONAL)
    np.testing.assert_allclose(basis @ generators @ np.linalg.inv(basis), HEXAGONAL, atol=1e-12)
    Q = Projection.from_matrices(generators)
    assert (Q.rank, Q.group.order) == (2, 24)
    assert all(g in st.point_group("6/mmm").group for g in generators)
    metric = np.mean([(M := basis @ g @ np.linalg.inv(basis)).T @ M for g in Q.group.elements()], axis=0)
    np.testing.assert_allclose(basis.T @ metric @ basis, np.eye(3), atol=1e-12)


def test_rounded_matrices_are_refused_with_a_tolerance_that_works():
    generators = [brute.rotation(2 * np.pi / 3).round(3), np.diag([1, -1])]
    with pytest.raises(ValueError, match=r"tolerance=0\.001"):
        Projection.from_matrices(generators)
    G = Projection.from_matrices(generators, tolerance=0.001).group
    assert st.character_table(G).degrees == [1, 1, 2]


@pytest.mark.parametrize(
    "G",
    [
        *map(st.group, ["S4", "A5", "C5", "S3 x C3", "S3 wr S2", "point(Th)", "point(I)", "point(C9v)"]),
        brute.FROBENIUS_21,
        brute.special_linear(3),
    ],
    ids=lambda G: str(G)[:12],
)
def test_each_label_builds_the_irreducible_of_its_row(G):
    table = st.character_table(G)
    for label in set(table.labels):
        phi = Representation.irreducible(G, label)
        assert labels(phi) == {label: 1}
        assert [count > 0 for count in table.multiplicities(phi)] == [each == label for each in table.labels]
        assert label in str(table)
        check_representation(phi)


def test_partitions_give_the_irreducibles_of_the_symmetric_group():
    G = st.symmetric(6)
    built = {shape: Representation.irreducible(G, shape) for shape in partitions(6)}
    assert sorted(label for phi in built.values() for label in labels(phi)) == sorted(
        st.character_table(G).labels
    )
    for phi in built.values():
        check_representation(phi)
        g = G.random_element(rng=1)
        assert phi.character(g) == pytest.approx(phi(g).trace())
    assert built[1, 1, 1, 1, 1, 1] == Representation.sign(G)
    assert st.character(built[6,] + built[5, 1] + built[4, 2]) == st.character(Representation(G).pairs())


@pytest.mark.parametrize(
    "text", ["S4", "S30", "S3 outer O(2)", "S27 outer O(2)", "C3 outer U(1)", "S2 x SO(2)", "C3 x C2^12"]
)
def test_two_components_have_one_label_just_if_they_are_equivalent(text):
    phi = Representation(st.group(text))
    sign = Representation.sign(phi.group)
    others = [phi.tensor(sign) + sign, phi + Representation.trivial(phi.group), phi.channels(2)]
    if phi.dimension < 8:
        others += [phi.tensor(phi), phi.exterior_power(2)]
    for a, b in combinations([phi, *others], 2):
        assert {part.label for part in Projection(a, b).components} == set(labels(a)) & set(labels(b))


def test_a_decomposition_shows_as_a_table():
    assert "<td>T1u</td>" in st.decompose(st.point_group("Oh"))._repr_html_()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: st.point_group("D∞h"), r"restrict O\(3\)"),
        (lambda: st.point_group("6/mmmm"), "names no finite point group"),
        (lambda: st.point_group("C0"), "from 1 to 250"),
        (lambda: st.point_group("D100000h"), "from 1 to 250"),
        (lambda: st.point_group(432), "pass text"),
        (lambda: st.character_table(st.point_group("T")), r"\.group"),
        (lambda: st.orthogonalise([[[1, 1], [0, 1]]]), "no finite group"),
        (lambda: st.orthogonalise([[[2, 1], [1, 1]]]), "no finite group"),
        (lambda: st.orthogonalise([[0, 1], [1, 0]]), "list of square matrices"),
        (lambda: st.subgroups(Projection.from_matrices([brute.rotation(1)])), "finitely many"),
        (lambda: Representation.irreducible(st.symmetric(4), "3c"), "3a.*3b"),
        (lambda: Representation.irreducible(st.symmetric(4), (1, 3)), "no partition of 4"),
        (lambda: Representation.irreducible(st.alternating(4), (3, 1)), "labels"),
        (lambda: Representation.irreducible(st.symmetric(4), 2), "labels"),
        (lambda: Representation.irreducible(st.symmetric(40), "7a"), "39a.*partition"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
