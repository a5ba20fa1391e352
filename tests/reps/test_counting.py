"""Counts from characters, against listing, matrices and known values."""

import math

import networkx as nx
import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as some

import symtheory as st
from symtheory import Projection, Representation
from symtheory.groups.permutations.cycles import census, cycle_index
from symtheory.reps.counting.means import linear_maps
from symtheory.testing import groups, representations
from tests import brute

pytest.importorskip("igraph")  # so that `pytest -m cuda` starts on a machine without it

LISTED = [row for row in brute.GAP_FACTS if int(row["order"]) <= 2000]


def invariant(phi):
    return Representation.trivial(getattr(phi, "group", phi))


def by_listing(G, degree):
    """The invariant, equivariant and alternating polynomials of each degree: the monomials that each element fixes."""
    totals, elements = np.zeros((3, degree + 1), dtype=object), brute.closure(G.generators, G.degree)
    for g in elements:
        fixed, seen, cycles = [1] + [0] * degree, set(), 0
        for point in range(len(g)):
            length = 0
            while point not in seen:
                seen.add(point)
                point, length = g[point], length + 1
            cycles += length > 0
            for j in range(length, degree + 1) if length else ():
                fixed[j] += fixed[j - length]
        factors = [1, sum(g[i] == i for i in range(len(g))), (-1) ** (len(g) - cycles)]
        totals += np.outer(np.array(factors, dtype=object), fixed)
    return (totals // len(elements)).tolist()


def by_characters(G, degree):
    return [st.polynomial_dimensions(G, psi, degree) for psi in (invariant(G), None, Representation.sign(G))]


def taylor(series, degree):
    t = sympy.Symbol("t")
    top, bottom = (sympy.Poly(side, t).all_coeffs()[::-1] + [0] * degree for side in sympy.fraction(series))
    terms = []
    for j in range(degree + 1):
        terms.append((int(top[j]) - sum(int(bottom[j - i]) * terms[i] for i in range(j))) // int(bottom[0]))
    return terms


@pytest.mark.parametrize("row", LISTED, ids=lambda row: row["name"])
def test_counts_and_series_equal_listing(row):
    G = st.Group(row["generators"], row["degree"])
    listed = by_listing(G, 12)
    assert by_characters(G, 12) == listed
    if G.degree <= 12:
        assert taylor(st.molien_series(G), 70) == st.polynomial_dimensions(G, degree=70)


STRUCTURED = [
    *map(
        st.group,
        ["S7", "A7", "S3 x S4 x 1", "S2 wr S4", "S3 wr C3", "C3 wr (S2 x 1)", "(S2 x 1) wr S3", "A4 wr S2"],
    ),
    *map(st.group, ["D14", "D15", "grid(4, 6)", "S2^7", brute.MATHIEU_11]),
    st.Group(st.group("A4 wr C2 x 1^5").generators),
    st.Group(st.group("S3 wr S2 x A5").generators),
    st.automorphisms(nx.balanced_tree(2, 3)),
    st.automorphisms(nx.disjoint_union_all([nx.cycle_graph(5), nx.cycle_graph(5), nx.star_graph(3)])),
    st.automorphisms(nx.corona_product(nx.cycle_graph(4), nx.empty_graph(2))),
]


@pytest.mark.parametrize("G", STRUCTURED, ids=lambda G: str(G)[:20])
@pytest.mark.parametrize("degree", [1, 3])
def test_the_ways_for_large_groups_equal_listing(G, degree, monkeypatch):
    monkeypatch.setattr(cycle_index, "_MODEST_ORDER", 0)
    monkeypatch.setattr(census, "_BATCH", 40)
    assert by_characters(G, degree) == by_listing(G, degree)


@pytest.mark.parametrize("text", ["A6 wr C6", "A4 wr C20", "S10 wr S4", "A13", "S3 wr S20"])
def test_bare_generators_give_the_same_counts(text):
    G = st.group(text)
    assert by_characters(st.Group(G.generators), 7) == by_characters(G, 7)


@given(groups().flatmap(lambda G: some.tuples(*[representations(G, 9)] * 2)))
def test_characters_give_the_rank_of_the_matrices(pair):
    phi, psi = pair[0].tensor(pair[0].group), pair[1]
    assert linear_maps(phi._rule, psi._rule) == Projection(phi, psi).method.rank


@pytest.mark.parametrize(
    "text", ["SO(4)", "O(4)", "SO(5)", "SU(3)", "U(2)", "SU(2)", "O(1)", "O(2) x S2", "C3 outer U(1)"]
)
def test_polynomials_of_continuous_groups_equal_the_matrices(text):
    phi = Representation(st.group(text))
    for psi in (phi.tensor(Representation.sign(phi.group)), phi.exterior_power(min(2, phi.dimension))):
        ranks = [Projection(phi.symmetric_power(j), psi).method.rank for j in range(4)]
        assert st.polynomial_dimensions(phi, psi, 3) == ranks


@pytest.mark.parametrize(
    ("text", "invariants", "maps"),
    [
        ("S207", [1, 2, 3, 5, 7, 11], [2, 4, 7, 12, 19, 30]),
        ("S4 wr S3", [1, 3, 6, 13, 23, 46], [3, 9, 22, 51, 107, 216]),
        (brute.MATHIEU_11, [1, 2, 3, 5, 8, 13], [2, 4, 7, 13, 23, 41]),
    ],
)
def test_the_counts_that_gap_gives(text, invariants, maps):
    assert [row[1:] for row in by_characters(st.group(text), 6)[:2]] == [invariants, maps]


def test_m24_has_the_known_orbits_on_sets():
    G = st.Group(next(row for row in brute.GAP_FACTS if row["name"] == "primitive 24P1")["generators"])
    # Five-fold transitive, with octads: the 203 partitions of six indices, and one more orbit of six distinct ones.
    assert st.character_inner_product(Representation(G).tensor_power(3)) == 204


@pytest.mark.parametrize(
    ("text", "indices", "count"),
    [
        *(("S207", 2 * k, bell) for k, bell in enumerate([2, 15, 203, 4140], 1)),
        ("S3", 6, 1 + 31 + 90),  # Stirling numbers
        ("O(10)", 4, 3),
        ("O(12)", 16, math.prod(range(1, 16, 2))),
        ("SO(5)", 5, 1),
        ("SO(32)", 5, 0),
        ("SO(3)", 20, 13393689),  # a Riordan number
        ("SO(2)", 40, math.comb(40, 20)),
        ("U(9)", 8, math.comb(8, 4) * 24),
        ("SU(4)", 4, 6 * 2 + 2),
        ("S16 outer O(3)", 4, 15 * 3),
    ],
)
def test_invariant_tensors(text, indices, count):
    phi = Representation(st.group(text))
    assert st.character_inner_product(phi.tensor_power(indices), invariant(phi)) == count


def test_partitions_of_a_large_symmetric_group_need_no_matrices():
    G = st.symmetric(207)
    irreducibles = [
        Representation.irreducible(G, (207 - sum(rest), *rest)) for rest in [(), (1,), (2,), (1, 1), (2, 1)]
    ]
    assert [[st.character_inner_product(a, b) for a in irreducibles] for b in irreducibles] == np.eye(
        5
    ).tolist()
    assert [st.character_inner_product(Representation(G).tensor_power(2), phi) for phi in irreducibles] == [
        2,
        3,
        1,
        1,
        0,
    ]
    assert st.polynomial_dimensions(irreducibles[1], invariant(G)) == [
        1,
        0,
        1,
        1,
        2,
        2,
        4,
    ]  # partitions without a 1


def test_pairs_count_the_multigraphs():
    pairs = Representation(st.symmetric(207)).pairs()
    assert st.polynomial_dimensions(pairs, invariant(pairs), 8) == [1, 1, 3, 8, 23, 66, 212, 686, 2389]


def test_two_large_permutation_groups_act_on_a_table():
    table = Representation(st.symmetric(40)).outer(st.symmetric(50))
    assert st.polynomial_dimensions(table, invariant(table), 6) == [
        1,
        1,
        4,
        10,
        33,
        91,
        298,
    ]  # multiset partitions


def test_a_group_without_known_characters_is_counted_by_its_matrices():
    phi = Projection.from_matrices(algebra=[[[0, -1], [1, 0]]]).phi
    assert (
        st.polynomial_dimensions(phi, degree=5) == st.polynomial_dimensions(st.SO(2), degree=5) == [0, 2] * 3
    )


@pytest.mark.parametrize(
    ("phi", "top", "degrees"),
    [
        (st.symmetric(9), [0], range(1, 10)),
        (st.alternating(4), [0, 6], range(1, 5)),
        (st.point_group("Ih"), [0], [2, 6, 10]),
        (st.point_group("O"), [0, 9], [2, 4, 6]),
        (st.point_group("D7h"), [0], [2, 2, 7]),
        (Representation(st.SO(3)).channels(3), [0, 3], [2] * 6),
        (Representation.irreducible(st.SO(3), 2), [0], [2, 3]),
        (Representation.irreducible(st.SO(3), 3), [0, 15], [2, 4, 6, 10]),  # the binary sextic
        (Representation(st.O(2)) + Representation.irreducible(st.O(2), 3), [0], [2, 2, 4]),
        (Representation(st.symmetric(2)).outer(st.point_group("Ci")).tensor_power(0), [0], [1]),
    ],
)
def test_known_molien_series(phi, top, degrees):
    t = sympy.Symbol("t")
    known = sum(t**j for j in top) / math.prod(1 - t**k for k in degrees)
    assert sympy.cancel(st.molien_series(phi, invariant(phi)) - known) == 0


@given(
    some.sampled_from(
        [st.SO(2), st.O(2), st.SO(3), st.O(3), st.cyclic(5), st.point_group("T").group]
    ).flatmap(lambda G: some.tuples(*[representations(G, 6)] * 2))
)
def test_the_series_goes_on_as_the_counts_do(pair):
    assert taylor(st.molien_series(*pair), 120) == st.polynomial_dimensions(*pair, 120)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: st.molien_series(st.symmetric(207)), "polynomial_dimensions"),
        (lambda: st.molien_series(st.grid_shifts(28, 28)), "polynomial_dimensions"),
        (lambda: st.molien_series(st.SO(4)), "only for finite groups.*polynomial_dimensions"),
        (lambda: st.polynomial_dimensions(st.group("S49^16"), degree=100), "lower degree"),
        (lambda: st.polynomial_dimensions(st.symmetric(3), degree=-1), "degree is -1"),
        (lambda: st.polynomial_dimensions(st.symmetric(3), st.cyclic(3)), "different groups"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_top_exterior_power_is_counted_without_the_middle_ones():
    nodes = st.Representation(st.symmetric(30))
    assert st.character_inner_product(nodes.exterior_power(30), st.Representation.sign(nodes.group)) == 1
