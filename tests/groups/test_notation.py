import numpy as np
import pytest
from hypothesis import given

import symtheory as st
from tests import brute


@pytest.mark.parametrize(
    "text",
    [
        "Group([ (1,2,3,4), (1,2) ])",
        "[(1,2,3,4), (1,2)]",
        "Group((1,2,3,4),(1,2))",
        "Group([ ( 1, 2, 3,\n  4), ( 1, 2) ])",
        "PermutationGroup([(1,2,3,4), (1,2)])",
        "Permutation Group with generators [(1,2), (1,2,3,4)]",
        "Permutation Group with generators [(0,1), (0,1,2,3)]",
        "(0,1,2,3), (0,1)",
    ],
)
def test_groups_as_gap_and_sage_print_them(text):
    G = st.group(text)
    assert (G.degree, G.order, st.character_inner_product(G)) == (4, 24, 2)
    assert st.group(str(G)) == G


def test_printed_groups_may_leave_out_fixed_nodes():
    assert st.group("Group([ (2,3) ])", degree=4).generators == [[0, 2, 1, 3]]
    assert st.group("Group(())", degree=3) == st.trivial(3)
    assert st.group("Group([ (1,1\\\n2) ])").orbits[0] == [0, 11]


def test_commas_without_node_0_are_ambiguous():
    with pytest.raises(
        ValueError, match=r"\[\(1,2,3,4\), \(1,2\)\] to count from 1.*\(1 2 3 4\), \(1 2\) to"
    ):
        st.group("(1,2,3,4), (1,2)")
    assert st.group("(1 2 3 4), (1 2)").degree == 5


def test_a_repeated_node_is_named_as_it_was_typed():
    with pytest.raises(ValueError, match="node 2 appears twice"):
        st.group("[(1,2)(2,3)]")


@given(st.testing.groups(), brute.groups())
def test_text_gives_the_group_back(G, nodes):
    assert st.group(str(G), G.degree) == G
    points = st.Representation(nodes).outer(st.O(2)).group
    assert st.group(str(points)) == points


@pytest.mark.parametrize(
    ("text", "degree", "rank"),
    [
        ("SO(3)", 3, 1),
        ("so3", 3, 1),
        ("SU( 2 )", 4, 4),
        ("U(3)", 6, 2),
        ("SO(2) x 1", 3, 3),
        ("O(3)^2", 6, 2),
        ("S4 x O(3)", 7, 3),
        ("S16 outer O(3)", 48, 2),
        ("1^16 outer (SO(2) x 1)", 48, 768),
        ("S2 x S3 ⊠ C4", 20, 24),
    ],
)
def test_continuous_groups_and_outer_products(text, degree, rank):
    assert (st.group(text).degree, st.character_inner_product(st.group(text))) == (degree, rank)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SO(0)", "at least 1"),
        ("SO(100000)", "limit"),
        ("O(2)^100", "at most"),
        ("SO(3) wr S2", "permutation"),
        ("[(1,2)", "expected ']'"),
    ],
)
def test_bad_text(text, message):
    with pytest.raises(ValueError, match=message):
        st.group(text)


@pytest.mark.parametrize("build", [st.Group, st.Projection, st.Representation, st.character_inner_product])
def test_matrices_without_a_group_are_sent_to_from_matrices(build):
    generators = [[[0, 1], [1, 0]], -np.eye(2)]
    with pytest.raises((TypeError, ValueError), match="from_matrices"):
        build(generators)
    assert st.Projection.from_matrices(generators).rank == 2
