import networkx as nx
import numpy as np
import pandas as pd
import pytest

import symtheory as st
from symtheory.columns.names import Unordered


@pytest.mark.parametrize(
    "clusters",
    [
        [{0, 2}, {1, 3, 4}],
        [[4, 3, 1], [2, 0]],
        [(0, 2), (1, 3, 4)],
        {frozenset({0, 2}), frozenset({1, 3, 4})},
        iter([np.array([0, 2]), np.array([1, 3, 4])]),
        pd.Series(list("ababb")),
        [(0, 1), (1, 0), (0, 1), (1, 0), (1, 0)],
    ],
)
def test_every_form_gives_the_same_group(clusters):
    G = st.young(clusters)
    assert (G.orbits, G.order, G.nodes) == ([[0, 2], [1, 3, 4]], 12, None)


def test_the_keys_of_a_mapping_name_the_nodes():
    G = st.young({4: "b", 0: "a", 1: "b", 2: "a", 3: "b"})
    assert (G.orbits, G.order, G.nodes) == ([[0, 2], [1, 3, 4]], 12, tuple("01234"))


def test_communities_of_named_nodes():
    graph = nx.relabel_nodes(nx.barbell_graph(3, 0), dict(enumerate("fbdace")))
    communities = nx.community.greedy_modularity_communities(graph)
    G = st.young(communities, nodes=graph)
    assert (G.nodes, G.orbits) == (tuple("fbdace"), [[0, 1, 2], [3, 4, 5]])
    assert (G.order, st.character_inner_product(G)) == (36, 6)
    alone = st.young(communities)
    assert (alone.nodes, alone.orbits) == (tuple("abcdef"), [[0, 2, 4], [1, 3, 5]])
    assert isinstance(alone.nodes, Unordered)


def test_named_and_numbered_nodes():
    for clusters in ({"z": 0, "a": 1, "m": 0}, pd.Series([0, 1, 0], index=list("zam"))):
        assert (st.young(clusters).nodes, st.young(clusters).orbits) == (tuple("zam"), [[0, 2], [1]])
    assert st.young([{1, 3}, {2}]).nodes == ("1", "2", "3")
    assert st.young([{70, 5}, {9}], nodes=[9, 70, 5]).orbits == [[0], [1, 2]]
    assert st.young([{0, 1}, {2}], nodes=nx.Graph([(2, 0), (0, 1)])).orbits == [[0, 1], [2]]
    assert st.direct_product(st.young({"a": 0}), st.young({"c": 0, "b": 0})).nodes == tuple("acb")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([{0, 1}, {1, 2}],), "'1' is listed twice"),
        (([{0, 1}, {3}],), "node 2 is in no cluster"),
        (({"a": 0, "b": None},), "'b' is in no cluster"),
        (([{"a"}, {"b"}], "abc"), "'c' is in no cluster"),
        (([{"a"}, {"x"}], "ab"), "'x', which is not one of the nodes"),
        (({"a", "b"},), "no order"),
        (([0, 1], "abc"), "2 labels for 3 nodes"),
    ],
)
def test_bad_clusters(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        st.young(*arguments)
