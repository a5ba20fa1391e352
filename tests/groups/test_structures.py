"""Each shortcut to orbitals, ranks and random elements, against labelling all pairs by brute force."""

import math
import pickle
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from scipy import sparse, stats

import symtheory as st
from symtheory.graphs.automorphisms import bliss
from symtheory.groups.permutations.structures import recognition
from symtheory.groups.permutations.structures.suborbits import ShortBase
from tests import brute

igraph = pytest.importorskip("igraph")  # so that `pytest -m cuda` starts on a machine without it


def all_orbitals(generators, n):
    pairs = np.arange(n * n)
    images = np.concatenate([pairs, *((np.array(g)[:, None] * n + g).ravel() for g in generators)])
    links = sparse.coo_array((np.ones(len(images)), (np.resize(pairs, len(images)), images)))
    return sparse.csgraph.connected_components(links)[1]


def check_orbitals(structure, generators):
    n = structure.action.degree
    expected = all_orbitals(generators, n)
    rows, columns = np.divmod(np.arange(n * n), n)
    numbers, sizes = structure.orbitals_at(rows, columns)
    assert len(set(zip(numbers, expected, strict=True))) == len(set(numbers)) == len(set(expected))
    assert structure.rank == len(set(expected))
    assert sizes.tolist() == np.bincount(expected)[expected].tolist()
    weights = 1 + structure.action.orbit_labels.astype(np.intp)
    firsts = np.unique(expected, return_index=True)[1]
    assert structure.weighted_rank(weights) == weights[rows[firsts]] @ weights[columns[firsts]]


def shuffled(graph, seed=0):
    A = nx.to_numpy_array(graph)
    order = np.random.default_rng(seed).permutation(len(A))
    return A[np.ix_(order, order)]


def hung(frame, piece):
    """A copy of `piece` hangs by its node 0 on each node of `frame`."""
    root = np.diag(np.arange(len(piece)) == 0)
    A = np.kron(nx.to_numpy_array(frame), root) + np.kron(np.eye(len(frame)), nx.to_numpy_array(piece))
    return nx.from_numpy_array(A, create_using=nx.DiGraph)


def with_hub(graph):
    graph = graph.copy()
    graph.add_edges_from([(-1, node) for node in list(graph)[::5]])
    return graph


MOLECULE = hung(nx.cycle_graph(6), nx.path_graph(2)).to_undirected()
GRAPHS = {
    "binary tree": nx.balanced_tree(2, 4),
    "ternary tree": nx.balanced_tree(3, 3),
    "random tree": nx.barabasi_albert_graph(60, 1, seed=1),
    "scale-free": nx.barabasi_albert_graph(70, 2, seed=3),
    "forest": nx.disjoint_union_all([nx.star_graph(3)] * 3 + [nx.path_graph(4)] * 2 + [nx.empty_graph(3)]),
    "grid": nx.grid_2d_graph(6, 6),
    "torus": nx.grid_2d_graph(5, 5, periodic=True),
    "prism": nx.circular_ladder_graph(9),
    "cube": nx.hypercube_graph(5),
    "molecules": nx.disjoint_union_all([MOLECULE] * 3 + [nx.cycle_graph(6)] * 2 + [nx.cycle_graph(5)]),
    "lookalikes": nx.disjoint_union_all(
        [nx.circular_ladder_graph(5), nx.petersen_graph(), nx.circulant_graph(10, [1, 5])] * 2
    ),
    "rings on a hub": with_hub(nx.disjoint_union_all([nx.cycle_graph(5)] * 4)),
    "rings on a ring": hung(nx.cycle_graph(4), nx.cycle_graph(5)),
    "trees on one-way rings": nx.disjoint_union_all(
        [hung(nx.cycle_graph(3, nx.DiGraph), nx.balanced_tree(2, 2))] * 2
    ),
    "twins of trees": nx.lexicographic_product(nx.path_graph(3), nx.star_graph(3)),
    "joined rings": nx.complement(nx.disjoint_union(nx.cycle_graph(5), nx.cycle_graph(7))),
}


@pytest.fixture(params=["small", "short base", "stabilisers by search"])
def size_class(request, monkeypatch):
    """Send small graphs the way of large ones."""
    if request.param == "short base":
        monkeypatch.setattr(recognition, "_LARGE_DEGREE", 1)
    if request.param == "stabilisers by search":
        monkeypatch.setattr(bliss, "MAX_ENTRIES", 0)


@pytest.mark.usefixtures("size_class")
@pytest.mark.parametrize("name", GRAPHS)
def test_automorphisms_agree_with_a_search_of_the_whole_graph(name):
    A = shuffled(GRAPHS[name])
    whole = igraph.Graph.Adjacency(A.astype(int).tolist())
    G = pickle.loads(pickle.dumps(st.automorphisms(A)))
    assert G.order == whole.count_automorphisms() == st.Group(G.generators).order
    check_orbitals(G._structure, whole.automorphism_group())
    for g in [*G.generators, G.random_element(rng=0)]:
        assert np.array_equal(A[np.ix_(g, g)], A)


@pytest.mark.parametrize(
    "text",
    ["D15", "S3 x 1 x D5", "(S2 x 1) wr (C3 x 1)", "(C3 x S2) wr S3", "A6 wr C2 x 1", "grid(3, 4) x S3"],
)
def test_orbitals_of_families_and_of_their_bare_generators(text):
    G = st.group(text)
    check_orbitals(G._structure, G.generators)
    names = np.random.default_rng(0).permutation(G.degree)
    generators = [names[np.array(g)[np.argsort(names)]] for g in G.generators]
    H = st.Group(generators)
    assert H.order == G.order
    check_orbitals(H._structure, generators)


@pytest.mark.parametrize("seed", range(12))
def test_schreier_trees_on_random_groups(seed):
    rng = np.random.default_rng(seed)
    # The orbits on pairs of nodes have stabilisers of several kinds.
    G = st.Group([st.group("S3 wr S2").random_element(rng=rng) for _ in range(1 + seed % 3)])
    phi = brute.on_pairs(G) + st.Representation(G)
    generators = [image.argmax(axis=0) for image in phi.images]
    structure = ShortBase(st.Group(generators)._action)
    check_orbitals(structure, generators)
    elements = set(brute.closure(generators, phi.dimension))
    assert all(np.array(g) in structure for g in elements)
    swapped = np.array(max(elements))[[1, 0, *range(2, phi.dimension)]]
    assert (swapped in structure) == (tuple(swapped) in elements)


@pytest.mark.parametrize(
    ("graph", "order"),
    [
        (nx.balanced_tree(2, 2), 8),
        (nx.circular_ladder_graph(5), 20),
        (nx.disjoint_union_all([nx.cycle_graph(4, nx.DiGraph)] * 2), 32),
    ],
)
def test_random_automorphisms_are_uniform(graph, order, monkeypatch):
    monkeypatch.setattr(recognition, "_LARGE_DEGREE", 1)
    G, rng = st.automorphisms(shuffled(graph)), np.random.default_rng(0)
    counts = Counter(tuple(G.random_element(rng=rng)) for _ in range(20 * order))
    assert set(counts) == set(brute.closure(G.generators, G.degree))
    assert stats.chisquare(list(counts.values())).pvalue > 1e-4


def test_only_a_ring_is_taken_for_one():
    points = np.arange(13)
    affine = st.Group([(points + 1) % 13, -points % 13, 2 * points % 13])
    assert (affine.order, st.character_inner_product(affine)) == (13 * 12, 2)
    assert recognition.ring_order(st.cyclic(13)._action) is None


def test_predict_on_a_ring_too_large_for_its_pairs():
    n, names = 9000, np.random.default_rng(0).permutation(9000)
    graph = igraph.Graph.Ring(n).permute_vertices(names.tolist())
    found = st.automorphisms(graph)
    # One entry of an orbital of n entries leaves the bias 1 − 1/n.
    model = st.LinearModel(st.as_graph(graph).diffusion() + sparse.coo_array(([1.0], ([7], [7])), (n, n)))
    for G in (found, st.Group(found.generators)):
        assert (G.order, st.character_inner_product(G)) == (2 * n, n // 2 + 1)
        assert st.predict(model, G, 2 * n).bias == pytest.approx(1 - 1 / n, rel=1e-12)
        assert G.random_element(rng=0) in found


def test_a_grid_too_large_for_its_pairs():
    side = 100
    found = st.automorphisms(igraph.Graph.Lattice([side, side], circular=False))
    # Burnside: only the identity and the two diagonal mirrors fix nodes.
    for G in (found, st.Group(found.generators)):
        assert (G.order, st.character_inner_product(G)) == (8, (side**4 + 2 * side**2) // 8)


def test_many_copies_of_a_molecule():
    G = st.automorphisms(nx.disjoint_union_all([MOLECULE] * 200))
    assert (G.order, st.character_inner_product(G)) == (12**200 * math.factorial(200), 4 * 4 + 4)
    assert len(G.generators) <= 5
