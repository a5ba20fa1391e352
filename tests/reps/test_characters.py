import math
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as some
from numpy.testing import assert_allclose

import symtheory as st
from symtheory.reps.cyclotomic import number, to_sympy
from tests import brute


@pytest.mark.parametrize(
    "facts", [f for f in brute.GAP_FACTS if "irreducibles" in f], ids=lambda f: f["name"]
)
def test_tables_match_gap(facts):
    G = st.Group(facts["generators"], facts["degree"])
    T = st.character_table(G)
    assert sorted(T.class_sizes) == facts["class_sizes"]
    assert (
        sorted(map(list, zip(T.degrees, T.indicators, T.multiplicities(G), strict=True)))
        == facts["irreducibles"]
    )
    values = {entry: complex(entry) for entry in set(T.matrix)}
    unitary = np.array([[values[entry] for entry in row] for row in T.matrix.tolist()]) * np.sqrt(
        np.divide(T.class_sizes, G.order)
    )
    assert_allclose(unitary @ unitary.conj().T, np.eye(len(T)), atol=1e-10)
    assert_allclose(unitary.conj().T @ unitary, np.eye(len(T)), atol=1e-10)


OTHERS = {
    **{text: st.group(text) for text in ["1", "C12", "grid(4, 6)", "D9", "A5", "C3 x S3", "C3 wr C3", "S5"]},
    "mixed product": st.group("(0 1 2 3 4)(5 6 7), (0 1)(8 9)(10 11)"),
    "SL(2, 5)": brute.special_linear(5),
    "Frobenius": brute.FROBENIUS_21,
}


@pytest.mark.parametrize("G", OTHERS.values(), ids=OTHERS)
def test_rows_are_exactly_orthonormal_and_multiply_like_characters(G):
    T = st.character_table(G)
    assert sympy.Matrix([[a.inner(b) for b in T] for a in T]) == sympy.eye(len(T))
    assert T[0].values == [1] * len(T)
    # Orthogonality survives shuffling classes of equal size; this does not: χ(g) χ(h) = χ(1) mean χ(g x h x⁻¹).
    elements, table = G.elements(), np.array(T.matrix.tolist(), dtype=complex)
    g, h = (np.array(G.random_element(rng=seed)) for seed in (1, 2))
    products = [T.classes.index(g[x[h[np.argsort(x)]]]) for x in elements]
    expected = table[:, T.classes.index(g)] * table[:, T.classes.index(h)]
    assert_allclose(table[:, 0] * table[:, products].mean(axis=1), expected, atol=1e-9)


@given(brute.groups())
def test_classes_match_brute_force(G):
    elements, classes = [np.array(g) for g in brute.closure(G.generators, G.degree)], st.conjugacy_classes(G)
    assert sum(classes.sizes) == len(elements)
    for index, g in enumerate(map(np.array, classes.representatives)):
        conjugates = {tuple(x[g[np.argsort(x)]]) for x in elements}
        assert len(conjugates) == classes.sizes[index]
        assert {classes.index(h) for h in conjugates} == {index}


@pytest.mark.parametrize(
    ("text", "count"),
    [("S12", 77), (brute.MATHIEU_11, 10), ("S4 wr S3", 65), ("C2 wr S7", 110), ("S9 x S8", 660)],
)
def test_large_tables(text, count):
    T = st.character_table(G := st.Group(st.group(text).generators))
    assert (len(T), sum(degree**2 for degree in T.degrees)) == (count, G.order)
    assert sum(m * m for m in T.multiplicities(G)) == st.character_inner_product(G)


def test_a_product_is_split_although_its_generators_mix_the_factors():
    whole = st.group("S9 x S10")
    G = st.Group([whole.random_element(rng=seed) for seed in range(8)])
    assert (G.order, len(st.conjugacy_classes(G))) == (math.factorial(9) * math.factorial(10), 30 * 42)


def test_known_irrational_entries():
    assert (1 + sympy.sqrt(5)) / 2 in set(st.character_table(st.group("A5")).matrix)
    assert (-1 + sympy.I * sympy.sqrt(7)) / 2 in set(st.character_table(brute.FROBENIUS_21).matrix)
    assert 2 * sympy.cos(2 * sympy.pi / 7) in set(st.character_table(st.group("D7")).matrix)


SUMS = some.lists(
    some.tuples(some.integers(0, 59).map(lambda k: Fraction(k, 60)), some.integers(-3, 3)), max_size=5
)


@given(SUMS, SUMS)
def test_sums_of_roots_of_unity(first, second):
    def value(terms):
        return sum(c * np.exp(2j * np.pi * float(x)) for x, c in terms)

    a, b = number(first), number(second)
    assert complex(to_sympy(a * b + a)) == pytest.approx(value(first) * (value(second) + 1), abs=1e-9)
    assert number([*first, *((Fraction(k, 5) + Fraction(1, 12), 2) for k in range(5))]) == a


@given(brute.projections())
def test_characters_add_multiply_and_restrict(Q):
    chi, eta = st.character(Q.phi), st.character(Q.psi)
    assert st.character(Q.phi + Q.psi) == chi + eta
    assert st.character(Q.phi.tensor(Q.psi)) == chi * eta
    H = st.Group(Q.group.generators[:1])
    assert st.character(Q.phi.restrict(H)) == chi.restrict(H)
    T = st.character_table(Q.group)
    assert sum(m * row for m, row in zip(T.multiplicities(Q.phi), T, strict=True)) == chi
    assert T.multiplicities(chi) == T.multiplicities(Q.phi)


def test_printing():
    T = st.character_table(st.group("A5"))
    assert "A = 1/2 + sqrt(5)/2" in str(T)
    assert r"\frac{\sqrt{5}}{2}" in T._repr_latex_()
    assert T.latex().count(r"\\") == 7
    assert max(map(len, st.character_table(st.group("S8")).text(width=60).splitlines())) <= 60


@pytest.mark.parametrize("text", ["S26", "A20", "C100000", "S20 x S20", "S5 wr S5"])
def test_tables_past_the_limits_are_refused(text):
    with pytest.raises(ValueError, match="decompose"):
        st.character_table(st.group(text))
