import math
import pickle
from collections import Counter
from itertools import permutations as all_permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from scipy import stats
from sympy.combinatorics import DihedralGroup, Permutation, PermutationGroup

import symtheory as st
from tests import brute


@pytest.mark.parametrize("facts", brute.GAP_FACTS, ids=lambda facts: facts["name"])
def test_order_orbits_and_dimension_match_gap(facts):
    G = st.Group(facts["generators"], facts["degree"])
    assert (G.order, len(G.orbits), st.character_inner_product(G)) == (
        facts["order"],
        facts["orbits"],
        facts["orbitals"],
    )
    assert st.Projection(G).pattern.max() == facts["orbitals"]


@given(brute.groups(largest=6))
def test_order_elements_and_membership_match_the_closure(G):
    elements = set(brute.closure(G.generators, G.degree))
    assert G.order == len(elements)
    assert set(map(tuple, G.elements().tolist())) == elements
    assert {g for g in all_permutations(range(G.degree)) if g in G} == elements
    assert G.orbits == [
        list(orbit) for orbit in sorted({tuple(sorted({g[i] for g in elements})) for i in range(G.degree)})
    ]


FAMILIES = [
    ("1", 1, 1, 1), ("1^5", 5, 1, 25), ("S1", 1, 1, 1), ("S2", 2, 2, 2), ("A2", 2, 1, 4), ("A3", 3, 3, 3),
    ("A4", 4, 12, 2), ("A5", 5, 60, 2), ("D1", 1, 1, 1), ("D2", 2, 2, 2), ("D5", 5, 10, 3), ("D6", 6, 12, 4),
    ("C6", 6, 6, 6), ("grid(2, 4)", 8, 8, 8), ("S2 x S3", 5, 12, 6), ("C3 x 1 x S2", 6, 6, 12),
    ("S2 wr S3", 6, 48, 3), ("C3 wr C2", 6, 18, 4), ("(S2 x 1) wr (C2 x 1)", 9, 16, 22), ("S2^3", 6, 8, 12),
    ("(0 1)(2 4)(3 5), (0 2)(1 3)(4 5)", 6, 6, 6),
]  # fmt: skip


@pytest.mark.parametrize(("text", "degree", "order", "dimension"), FAMILIES)
def test_a_family_knows_what_its_generators_span(text, degree, order, dimension):
    G = st.group(text)
    elements = brute.closure(G.generators, degree)
    assert (G.degree, G.order, st.character_inner_product(G)) == (degree, order, dimension)
    assert len(elements) == order
    assert np.mean([np.sum(np.equal(g, range(degree))) ** 2 for g in elements]) == dimension
    rng = np.random.default_rng(0)
    for g in [*elements, *(tuple(rng.permutation(degree).tolist()) for _ in range(50))]:
        assert (g in G) == (g in elements)
    assert st.group(str(G), degree) == G


@pytest.mark.parametrize("text", [text for text, _, order, _ in FAMILIES if order > 1])
@pytest.mark.parametrize("from_generators", [False, True])
def test_random_elements_are_uniform(text, from_generators):
    G = st.Group(st.group(text).generators) if from_generators else st.group(text)
    rng = np.random.default_rng(0)
    counts = Counter(tuple(G.random_element(rng=rng)) for _ in range(25 * G.order))
    assert set(counts) == set(brute.closure(G.generators, G.degree))
    assert stats.chisquare(list(counts.values())).pvalue > 1e-4


@pytest.mark.parametrize(
    "text", ["S100 x S107", "S49^16", "A30 wr C7", "S5 wr D6", "A20 x A20", "grid(9, 6) x S15"]
)
def test_structure_is_recovered_from_scrambled_generators(text):
    G, rng = st.group(text), np.random.default_rng(0)
    relabelling = rng.permutation(G.degree)
    generators = [
        relabelling[np.array(G.random_element(rng=rng))[np.argsort(relabelling)]] for _ in range(30)
    ]
    H = st.Group(generators)
    assert (H.order, st.character_inner_product(H)) == (G.order, st.character_inner_product(G))
    for _ in range(5):
        assert np.argsort(relabelling)[np.array(H.random_element(rng=rng))[relabelling]] in G
        assert rng.permutation(G.degree) not in H


@given(
    some.integers(0, 10**6),
    some.sampled_from(["S7 x S7", "S4 wr S4", "S14", "A5 wr S3", "D13 x S3"]),
    some.booleans(),
)
def test_subgroups_of_structured_groups_agree_with_sympy(seed, text, is_doubled):
    rng, G = np.random.default_rng(seed), st.group(text)
    generators = [G.random_element(rng=rng) for _ in range(2)]
    if is_doubled:
        generators = [g + [G.degree + i for i in g] for g in generators]
    H, reference = st.Group(generators), PermutationGroup(list(map(Permutation, generators)))
    assert H.order == reference.order()
    assert st.character_inner_product(H) == st.Projection(H).pattern.max()
    assert reference.contains(Permutation(H.random_element(rng=rng)))
    for _ in range(3):
        g = G.random_element(rng=rng)
        g += [G.degree + i for i in (g if seed % 2 else G.random_element(rng=rng))] * is_doubled
        assert (g in H) == reference.contains(Permutation(g))


def test_a_swap_and_a_long_cycle_span_s9():
    G = st.group("(0 1), (0 1 2 3 4 5 6 7 8)")
    assert (G.order, len(st.conjugacy_classes(G)), st.character_inner_product(G)) == (362880, 30, 2)


def test_large_groups_need_no_square_array():
    assert st.character_inner_product(st.young(np.arange(10**6) % 1000)) == 1000**2 + 1000
    assert st.character_inner_product(st.cyclic(10**5)) == 10**5
    assert st.symmetric(2000).order == math.factorial(2000)


def test_sympy_groups_and_permutations():
    assert st.Group(DihedralGroup(5)) == st.dihedral(5)
    assert st.Group([Permutation(0, 1, 2)]).generators == [[1, 2, 0]]


def test_groups_are_values():
    G, H = st.group("S4"), st.group("(0 1), (1 2), (2 3)")
    assert G == H
    assert len({G, H, st.group("A4"), pickle.loads(pickle.dumps(G))}) == 2
    assert st.group("A4") < G
    assert not st.group("C4") <= st.group("A4")
    G.generators[0].reverse()
    assert G.generators[0] == [1, 0, 2, 3]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: st.Group([[1, 2, 3]]), "no node goes to 0"),
        (lambda: st.Group([[0, 0, 1]]), "not a permutation"),
        (lambda: st.Group([[0.5, 1]]), "whole numbers"),
        (lambda: st.Group([1, 0]), "not a permutation"),
        (lambda: st.Group([[1, 0], [0, 2, 1]]), "3 entries"),
        (lambda: st.Group([]), "degree="),
        (lambda: st.Group("S3"), "symtheory.group"),
        (lambda: st.group("S3") <= st.group("S4"), "same degree"),
        (lambda: st.young([0, math.nan]), r"labels\[1\]"),
        (lambda: st.young([[0, 1], 2]), "one label for each node"),
        (lambda: st.group("S3 x T4"), "character 6"),
        (lambda: st.group("S0"), "at least 1"),
        (lambda: st.group("(0 1)(1 2)"), "appears twice"),
        (lambda: st.group("S3", degree=5), r"x 1\^2"),
        (lambda: st.group("S999999999999"), "limit"),
        (lambda: st.group("S9999 wr S9999"), "limit"),
        (lambda: st.group("(" * 5000 + "S2" + ")" * 5000), "nested"),
        (lambda: st.group("1 wr " * 5000 + "1"), "nested"),
        (lambda: st.group("S2^99999999"), "factors"),
        (lambda: st.group("S1000000").order, "digits"),
        (lambda: st.group("S5000^2000").order, "digits"),
        (lambda: st.group("S5000 wr C2000").order, "digits"),
        (lambda: st.group("S30").elements(), "limit"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


TOKENS = [*"SACDOUsx()^,; 01237", "wr", "grid(", "12", "999999999999", "(0 1)", "S3", "²", "٣", "\n"]


@given(some.one_of(some.text(), some.lists(some.sampled_from(TOKENS), max_size=8).map("".join)))
def test_any_text_gives_a_group_or_a_clear_error(text):
    try:
        G = st.group(text)
    except ValueError as error:
        message = str(error)
    else:
        message = f"{G}."
        assert st.group(str(G), G.degree) == G
    assert message.endswith(".")


EXPRESSIONS = some.recursive(
    some.sampled_from(["1", "S2", "C3", "(0 1)"]),
    lambda part: some.builds("({} {} {})".format, part, some.sampled_from(["x", "wr"]), part),
    max_leaves=3,
)


@given(EXPRESSIONS)
def test_any_expression_agrees_with_its_bare_generators(text):
    G = st.group(text)
    bare = st.Group(G.generators, G.degree)
    assert (G.order, st.character_inner_product(G)) == (bare.order, st.Projection(bare).pattern.max())


def test_text_is_never_evaluated(tmp_path):
    with pytest.raises(ValueError, match="cannot read"):
        st.group("__import__('pathlib').Path('evaluated').touch()")
    assert not list(tmp_path.iterdir())
