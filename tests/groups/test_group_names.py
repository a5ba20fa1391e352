from collections import Counter

import numpy as np
import pytest

import symtheory as st
from symtheory.groups.permutations.naming import group_name
from symtheory.groups.permutations.structures.factors import direct_factors
from tests import brute


def disguised(G, seed=0):
    """The same group on shuffled nodes, from generators that mix its factors."""
    rng = np.random.default_rng(seed)
    names = rng.permutation(G.degree)
    H = st.Group([names[np.array(G.random_element(rng=rng))[np.argsort(names)]] for _ in range(12)])
    assert H.order == G.order
    return H


OWN_NAMES = [
    "1", "C2", "C6", "S3", "A4", "S6", "A7", "S40", "D4", "D5", "D30", "C2 x C2", "C2^3", "S3 x S4", "C3 x D5",
    "S4 wr S3", "C2 wr S3", "C4 wr C2", "D5 wr C3", "C2 wr D6", "grid(4, 6)", "grid(5, 5)", "grid(2, 4, 4)",
    "grid(3, 3) wr C2", "D7 x S3 wr C2",
]  # fmt: skip
OTHER_NAMES = [
    ("S4 x 1^3 x S3", "S3 x S4"),
    ("S2 wr S2", "D4"),
    ("S2 wr S2 wr S3", "D4 wr S3"),
    ("S3 wr grid(2, 2)", "S3 wr grid(2, 2)"),
    ("S3 wr ((0 1)(2 4)(3 5), (0 2)(1 3)(4 5))", None),  # not S3 wr S3: it has six copies
    ("grid(2, 2)", "C2 x C2"),
    ("grid(3, 5)", "C15"),
    ("grid(2, 12)", "grid(4, 6)"),
    ("(0 1)(2 3)(4 5)", "C2"),
    ("(0 1)(2 3), (4 5)(6 7)", "C2 x C2"),
    ("(0 1)(2 3), (2 3)(4 5)", "C2 x C2"),
    ("(0 1 2)(3 4 5), (0 1)(3 4), (6 7)", "C2 x S3"),
    ("(0 1)(2 4)(3 5), (0 2)(1 3)(4 5)", "S3"),
    ("(0 1 2 3)(4 5 6 7), (0 4 2 6)(1 7 3 5)", "Q8"),
    ("(0 1 2 3 4), (1 2 4 3)", None),
    (brute.MATHIEU_11, None),
]


@pytest.mark.parametrize(("text", "name"), [(text, text) for text in OWN_NAMES] + OTHER_NAMES)
def test_a_name_does_not_depend_on_the_numbering_or_the_generators(text, name):
    G = st.group(text)
    assert (group_name(G), group_name(disguised(G))) == (name, name)


def test_rows_and_columns_of_a_grid():
    rooks = np.kron(np.ones((3, 3)), np.eye(5)) + np.kron(np.eye(3), np.ones((5, 5)))
    assert group_name(st.automorphisms(rooks)) == "S3 x S5"


def element_orders(G):
    def order(g):
        return len(brute.closure([g], G.degree))

    return Counter(map(order, brute.closure(G.generators, G.degree)))


def test_a_name_stands_for_a_group_with_the_same_elements():
    named = 0
    for facts in brute.GAP_FACTS:
        G = st.Group(facts["generators"], facts["degree"])
        if (name := group_name(G)) and "Q8" not in name:
            named += 1
            assert st.group(name).order == facts["order"], facts["name"]
            if G.order <= 200:
                assert element_orders(st.group(name)) == element_orders(G), facts["name"]
    assert named > 80


def test_mixed_factors_are_told_apart():
    # The first three pairs are independent two by two, but not all together.
    G = disguised(st.group("((0 1)(2 3), (2 3)(4 5)) x S3 x ((0 1 2)(3 4 5))"))
    assert sorted((len(nodes), H.order) for nodes, H in direct_factors(G)) == [(3, 6), (6, 3), (6, 4)]
