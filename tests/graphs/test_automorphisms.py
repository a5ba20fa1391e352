import math
from collections import Counter
from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from scipy import sparse, stats

import symtheory as st
from tests import brute

igraph = pytest.importorskip("igraph")  # so that `pytest -m cuda` starts on a machine without it


@some.composite
def small_graphs(draw):
    size, weights = (
        draw(some.integers(1, 6)),
        draw(some.sampled_from([[0, 1], [0, 0, 0, 1], [0, 0, 0.1, 0.2, -1]])),
    )
    A = np.array(draw(some.lists(some.sampled_from(weights), min_size=size**2, max_size=size**2))).reshape(
        size, size
    )
    if draw(some.booleans()):
        A = np.triu(A) + np.triu(A, 1).T
    if draw(some.booleans()):  # plant a symmetry, which few random graphs have
        g = draw(brute.permutations(size))
        A = np.max([A[np.ix_(h, h)] for h in brute.closure([g], size)], axis=0)
    return A


def summary(G):
    return G.order, st.character_inner_product(G)


@settings(max_examples=300)
@given(small_graphs())
def test_it_matches_brute_force(A):
    expected = {g for g in permutations(range(len(A))) if np.array_equal(A[np.ix_(g, g)], A)}
    G = st.automorphisms(A)
    assert set(brute.closure(G.generators, len(A))) == expected
    assert summary(G) == (len(expected), np.mean([np.sum(np.equal(g, range(len(A)))) ** 2 for g in expected]))
    assert tuple(G.random_element(rng=0)) in expected
    assert (list(range(len(A)))[::-1] in G) == (tuple(range(len(A)))[::-1] in expected)


@settings(max_examples=150)
@given(some.integers(0, 10**6), some.booleans())
def test_the_reduction_agrees_with_bliss_on_the_whole_graph(seed, is_directed):
    rng = np.random.default_rng(seed)
    piece = nx.gnm_random_graph(
        int(rng.integers(2, 8)), int(rng.integers(1, 8)), seed=seed, directed=is_directed
    )
    frame = [nx.cycle_graph, nx.path_graph, nx.complete_graph, nx.empty_graph, nx.star_graph][seed % 5](
        int(rng.integers(2, 6))
    )
    frame = nx.DiGraph(frame) if is_directed else frame
    joined = [
        nx.lexicographic_product(frame, piece),
        nx.lexicographic_product(piece, frame),
        nx.cartesian_product(frame, piece),
    ]
    rooted = nx.to_numpy_array(frame), nx.to_numpy_array(piece), np.diag(np.arange(len(piece)) == 0)
    A = (
        nx.to_numpy_array(joined[seed % 3])
        if seed % 2
        else np.kron(rooted[0], rooted[2]) + np.kron(np.eye(len(frame)), rooted[1])
    )
    shuffle = rng.permutation(len(A))
    whole = igraph.Graph.Adjacency(A[np.ix_(shuffle, shuffle)].astype(int).tolist())
    G, reference = st.automorphisms(whole), st.Group(whole.automorphism_group(), len(A))
    assert summary(G) == (whole.count_automorphisms(), st.Projection(reference).pattern.max())
    assert np.array_equal(st.Projection(G).pattern, st.Projection(reference).pattern)
    assert G.random_element(rng=rng) in reference


def test_random_automorphisms_are_uniform():
    two_stars = nx.Graph([(0, 1), (0, 2), (0, 3), (1, 4), (1, 5)])
    for graph, order in [
        (two_stars, 8),
        (nx.lexicographic_product(nx.cycle_graph(5), nx.empty_graph(2)), 320),
    ]:
        G, rng = st.automorphisms(graph), np.random.default_rng(0)
        counts = Counter(tuple(G.random_element(rng=rng)) for _ in range(20 * order))
        assert len(counts) == order
        assert stats.chisquare(list(counts.values())).pvalue > 1e-4


def test_parallel_edges_weights_and_direction():
    doubled, square = [(0, 1), (0, 1), (1, 2), (2, 3), (2, 3), (3, 0)], [(0, 1), (1, 2), (2, 3), (3, 0)]
    weighted = igraph.Graph(square, edge_attrs={"weight": [0.2, 0.1, 0.2, 0.1]})
    A = nx.to_numpy_array(nx.MultiGraph(doubled))
    for graph in (
        nx.MultiGraph(doubled),
        igraph.Graph(doubled),
        weighted,
        A,
        sparse.coo_matrix(A),
        pd.DataFrame(A).iloc[::-1],
    ):
        assert summary(st.automorphisms(graph)) == (4, 4)
    assert summary(st.automorphisms(nx.Graph(square))) == (8, 3)
    assert summary(st.automorphisms(nx.cycle_graph(3, nx.DiGraph))) == (3, 3)
    assert summary(st.automorphisms(nx.cycle_graph(3))) == (6, 2)
    assert summary(st.automorphisms(nx.cycle_graph(4), colours=[0.1, 0.2, 0.1, 0.2])) == (4, 6)


def test_numbered_networkx_nodes_keep_their_numbers():
    assert st.automorphisms(nx.Graph([(0, 2), (2, 1)])).generators == [[1, 0, 2]]


def test_large_graphs():
    assert summary(st.automorphisms(nx.empty_graph(1600))) == (math.factorial(1600), 2)
    assert summary(st.automorphisms(nx.cycle_graph(5000))) == (10_000, 2501)
    # An orbital of a full binary tree is two depths and the depth of the common ancestor.
    orbitals = sum(min(a, b) + 1 for a in range(13) for b in range(13))
    assert summary(st.automorphisms(nx.balanced_tree(2, 12))) == (2 ** (2**12 - 1), orbitals)


def test_a_tolerance_forgives_rounding():
    A = np.array([[0, 0.1 + 0.2, 1e-17], [0.3, 0, 0.3], [0, 0.3, 0]])
    assert (st.automorphisms(A, tolerance=0).order, st.automorphisms(A, tolerance=1e-12).order) == (1, 2)
    with pytest.raises(ValueError, match="chains together"):
        st.automorphisms(np.arange(9).reshape(3, 3), tolerance=1.5)


def test_diffusion_has_the_graphs_symmetry():
    graph = st.as_graph(nx.Graph([(0, 1), (0, 2), (2, 3), (2, 4), (5, 5)]))
    assert graph.diffusion().sum(axis=1) == pytest.approx(1)
    assert st.predict(st.LinearModel(graph.diffusion()), st.automorphisms(graph), 20).bias == 0


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (np.ones((2, 3)), "square"),
        ([[0, np.nan], [1, 0]], "finite"),
        (nx.Graph(), "no nodes"),
        ("a.csv", "read_graph"),
    ],
)
def test_bad_graphs(graph, message):
    with pytest.raises((ValueError, TypeError), match=message):
        st.automorphisms(graph)


def grid_distances(spacing):
    points = spacing * (3 + np.indices((3, 3)).reshape(2, -1).T)
    return np.linalg.norm(points[:, None] - points, axis=2)


@pytest.mark.parametrize("spacing", [0.1, 1e-21, 1e20 / 3])
def test_rounding_is_no_difference_by_default(spacing):
    D = grid_distances(spacing)
    D[0, 1] = D[1, 0] = D[0, 1] * (1 + 1e-15)
    assert st.automorphisms(D, tolerance=0).order < st.automorphisms(D).order == 8
    assert st.coarsen(D, range(9)).group.order == 8


@pytest.mark.parametrize("weights", [(1e-9, 2e-9, 1e9), (1, 1 + 1e-9, 5), (10**14, 10**14 + 1, 1)])
def test_small_differences_stay(weights):
    star = nx.Graph((0, leaf, {"weight": weight}) for leaf, weight in enumerate(weights, 1))
    assert st.automorphisms(star).order == st.coarsen(star, range(4)).group.order == 1


def test_what_rounding_leaves_of_zero_is_no_edge():
    ring = nx.to_numpy_array(nx.cycle_graph(7))
    values, vectors = np.linalg.eigh(ring)
    rebuilt = vectors * values @ vectors.T
    assert st.automorphisms(rebuilt, tolerance=0).order < st.automorphisms(rebuilt).order == 14


def test_groups_carry_the_graphs_names():
    graph = nx.Graph([("hub", "b"), ("hub", "a"), ("hub", "c")])
    G, coarse = st.automorphisms(graph), st.coarsen(graph, [{"a", "b"}, {"c", "hub"}])
    for H in [G, coarse.group, coarse.cluster_group, *st.subgroups(G), *st.stabiliser_chain(G)]:
        assert H.nodes == ("hub", "b", "a", "c")
    assert coarse.cluster_group.orbits == [[0, 3], [1, 2]]
    assert st.automorphisms(graph, colours={"a": 1, "b": 0, "c": 1, "hub": 0}).orbits == [[0], [1], [2, 3]]
    assert st.automorphisms(np.ones((3, 3))).nodes is None
