from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given

import symtheory as st
from tests import brute
from tests.groups.test_group_names import disguised


@pytest.mark.parametrize(
    "facts", [f for f in brute.GAP_FACTS if "subgroup_classes" in f], ids=lambda f: f["name"]
)
def test_counts_match_gap(facts):
    assert len(st.subgroups(st.Group(facts["generators"], facts["degree"]))) == facts["subgroup_classes"]


@pytest.mark.parametrize(
    ("text", "classes", "total"),
    [("S6", 56, 1455), ("S7", 96, 11300), ("A7", 40, 3786), (brute.MATHIEU_11, 39, 8651)],
)
def test_groups_with_perfect_subgroups(text, classes, total):
    lattice = st.SubgroupLattice(st.group(text))
    assert (len(lattice), sum(lattice.class_sizes)) == (classes, total)


def members(G):
    return frozenset(brute.closure(G.generators, G.degree))


@given(brute.groups(largest=4))
def test_subgroups_and_inclusions_match_brute_force(G):
    # On four nodes, two generators are enough for any group.
    expected = {frozenset(brute.closure([a, b], G.degree)) for a in members(G) for b in members(G)}
    found = st.subgroups(G, conjugates=True)
    assert sorted(map(sorted, map(members, found))) == sorted(map(sorted, expected))
    assert [H.order for H in found] == [len(members(H)) for H in found]
    lattice = st.SubgroupLattice(G)
    for i in range(len(lattice)):
        assert {lattice.index(H) for H in lattice.conjugates(i)} == {i}
        for j, K in enumerate(lattice.representatives):
            assert lattice.inclusions[i, j] == any(members(H) <= members(K) for H in lattice.conjugates(i))


def test_names_and_maximal_subgroups_of_s5():
    lattice = st.SubgroupLattice(st.symmetric(5))
    assert sorted(lattice.names[i] for i, j in lattice.covers if j == 18) == ["A5", "D6", "S4", "order 20"]


def test_conjugates_share_a_variance_but_not_a_bias():
    model = st.LinearModel(brute.random_matrix((3, 3)))
    predictions = [st.predict(model, H, 20) for H in st.SubgroupLattice(st.symmetric(3)).conjugates(1)]
    assert (len({p.variance for p in predictions}), len({p.bias for p in predictions})) == (1, 3)


@given(brute.groups(largest=6))
def test_stabilisers(G):
    assert members(st.stabiliser(G, [1, 0])) == {g for g in members(G) if g[:2] == (0, 1)}
    chain = st.stabiliser_chain(G)
    assert [H.order for H in chain] == [len(members(H)) for H in chain]
    assert chain[-1].order == 1
    assert all(H < K for K, H in pairwise(chain))


def test_chains_of_large_groups():
    assert [H.order for H in st.stabiliser_chain(st.group(brute.MATHIEU_11))] == [7920, 720, 72, 8, 1]
    chain = st.refinement_chain([0] * 100 + [1] * 107)
    assert (chain[0], chain[-1].order) == (st.group("S100 x S107"), 1)
    assert all(H < K for K, H in pairwise(chain))


@pytest.mark.parametrize("text", ["S20", "C2^10"])
def test_too_many_subgroups_are_refused(text):
    with pytest.raises(ValueError, match="stabiliser_chain"):
        st.subgroups(st.group(text))


@pytest.mark.parametrize("text", ["S5", "C4 x grid(2, 2)", "S2 wr S3", "S3 x C2 x 1"])
def test_names_do_not_depend_on_the_numbering(text):
    def described(G):
        lattice = st.SubgroupLattice(G)
        return [
            (name, size, sorted(map(len, H.orbits)), st.character_inner_product(H))
            for name, size, H in zip(lattice.names, lattice.class_sizes, lattice.representatives, strict=True)
        ]

    assert described(st.group(text)) == described(disguised(st.group(text)))


def test_conjugators_give_the_conjugates():
    lattice = st.SubgroupLattice(st.symmetric(4))
    for index, H in enumerate(lattice.representatives):
        moved = [
            st.Group([g[np.array(h)[np.argsort(g)]] for h in H.generators], 4)
            for g in lattice.conjugators(index)
        ]
        assert moved == lattice.conjugates(index)
        assert moved[0] == H


def test_a_lattice_cannot_be_overwritten():
    lattice = st.SubgroupLattice(st.symmetric(3))
    lattice.names.clear()
    lattice.representatives[0].elements()[:] = 0
    with pytest.raises(ValueError, match="read-only"):
        lattice.inclusions[0, 0] = False
    with pytest.raises(AttributeError):
        lattice.inclusions = None
    assert lattice.names == ["1", "C2", "C3", "S3"]
