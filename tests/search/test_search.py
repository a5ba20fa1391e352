"""The search for the best group of a known Θ, against brute force and hidden groups."""

import itertools
import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import symtheory as st
from experiments.recovery import hidden
from symtheory._core.checks import TooLargeError
from symtheory.plots.weights import plot_weights
from symtheory.search.findings import describe
from symtheory.search.merging import _ClusterSums, improved, merging_path, young_cost
from symtheory.search.placing import exchange_gains, realigned
from symtheory.search.proposals import Proposals
from symtheory.search.sharing import Sharing
from symtheory.studies.best_symmetry.scoring import GroupScorer
from symtheory.studies.best_symmetry.search import _in_the_models_order, search_symmetries


def cost(theta, labels, penalty):
    Q = st.Projection(st.young(labels))
    return (Q.complement(theta) ** 2).sum() + penalty * Q.rank


@pytest.mark.parametrize(
    ("estimator", "sizes", "is_white"),
    [
        ("projected", [2, 7, 12, 40], True),
        ("tied", [2, 5, 9, 40], True),
        (st.Soft(0.6), [7, 12, 40], True),
        ("projected", [7, 12, 40], False),
    ],
)
def test_few_nodes_give_the_optimum_over_all_subgroups(estimator, sizes, is_white):
    rng = np.random.default_rng(0)
    root = rng.standard_normal((4, 6)) / 3
    model = st.LinearModel(
        rng.standard_normal((4, 4)) / 3, input_covariance=None if is_white else root @ root.T
    )
    groups = {str(i): G for i, G in enumerate(st.subgroups(st.symmetric(4), conjugates=True))}
    least = st.tradeoff(model, groups, sizes, estimator).table.groupby("n").risk.min()
    result = search_symmetries(model, sizes, estimator)
    assert result.incomplete == ((2,) if estimator == "tied" else ())
    assert ("true optimum" in result.note) == result.is_optimum == (estimator != "tied")
    assert len(result.groups) > 1
    for n in sizes:
        assert st.predict(model, result.groups[result.best[n]], n, estimator).risk == pytest.approx(least[n])


def test_seven_nodes_reach_a_group_that_is_neither_clusters_nor_a_ring():
    G, theta = hidden("(0 1 2 3 4 5 6), (1 2 4)(3 6 5)", np.random.default_rng(1))
    assert st.best_symmetry(st.LinearModel(theta), 100) == G


@pytest.mark.parametrize(
    "text",
    ["D14", "grid(3, 6)", "(0 1)(2 3)(4 5)(6 7)(9 10)", "S6 x S5 x S3", "C3 wr C4", "C7 x D6 x S2 wr S3"],
)
def test_hidden_groups_are_recovered_under_noise(text):
    rng = np.random.default_rng(2)
    G, theta = hidden(text, rng)
    spread = 0.07 * theta.std()
    model = st.LinearModel(rng.normal(theta, spread), sigma_noise=17 * spread)
    found, n = st.best_symmetry(model, G.degree + 101), G.degree + 101
    assert found == G or st.predict(model, found, n).risk < st.predict(model, G, n).risk


def test_a_sparse_ring_is_recovered_for_the_tied_fit_with_few_samples():
    rng = np.random.default_rng(3)
    ring = st.as_graph(nx.cycle_graph(rng.permutation(16).tolist()))
    model = st.LinearModel(rng.normal(ring.diffusion().toarray(), 0.02))
    assert st.best_symmetry(model, 12, "tied") == st.automorphisms(ring)


def test_the_search_beats_the_groups_of_the_graph_and_is_repeatable():
    graph = st.as_graph(nx.florentine_families_graph())
    model, sizes = st.LinearModel(graph.diffusion()), [8, 15, 100]
    result = search_symmetries(model, sizes, graph=graph)
    assert not result.is_optimum
    assert "search" in result.note
    assert list(result.best) == [8, 100]  # at n = d no risk is finite
    others = [st.automorphisms(graph), *(st.coarsen(graph, count).group for count in (1, 2, 3, 5, 8))]
    for n, name in result.best.items():
        risk = st.predict(model, result.groups[name], n).risk
        assert risk <= min(st.predict(model, G, n).risk for G in others) * (1 + 1e-12)
        assert result.groups[name].nodes == graph.nodes
    assert search_symmetries(model, sizes, graph=graph) == result


def test_a_ring_is_found_where_no_finer_clusters_have_a_finite_risk():
    rng = np.random.default_rng(8)
    G, theta = hidden("C9", rng)
    assert st.best_symmetry(st.LinearModel(rng.normal(theta, 0.02)), 3, "tied") == G


def test_a_search_by_approximate_risks_says_so():
    model = st.LinearModel([[1, 0], [0, 2]])
    assert "approximate" in search_symmetries(model, 9, st.Tied(ridge=1), approximate=True).note
    assert "approximate" not in search_symmetries(model, 9, approximate=True).note


@pytest.mark.parametrize("size", [4, 9])
def test_the_trivial_group_does_not_win_for_having_the_only_formula(size):
    model = st.LinearModel(np.eye(size) + 1, input_covariance=np.eye(size) + 0.2)
    with pytest.raises(st.NoClosedForm, match="approximate=True"):
        st.best_symmetry(model, 20, "tied")
    assert st.best_symmetry(model, 20, "tied", approximate=True) == st.symmetric(size)


def test_a_labelled_theta_meets_the_graph_by_name():
    names = list("abcdefghi")
    ring = nx.cycle_graph("caebigdhf")
    model = st.LinearModel(
        nx.to_pandas_adjacency(ring, nodelist=names) + pd.DataFrame(np.eye(9), names, names)
    )
    for graph in (None, ring):
        found = st.best_symmetry(model, 100, graph=graph)
        assert (found.nodes, found) == (tuple(names), st.automorphisms(model.theta))
    assert _in_the_models_order(st.as_graph(ring), model).nodes == tuple(names)


def test_a_candidate_that_wins_keeps_its_name():
    G, theta = hidden("D9", np.random.default_rng(4))
    result = search_symmetries(st.LinearModel(theta), [500, 900], candidates={"mine": G})
    assert (result.groups, result.best) == ({}, {500: "mine", 900: "mine"})


def test_the_price_of_a_weight_is_the_theorems():
    model = st.LinearModel(np.random.default_rng(5).standard_normal((9, 9)), sigma_x=2, sigma_noise=3)
    scorer, ladder = (
        GroupScorer(model, st.Projected(), False),
        [st.symmetric(9), st.group("S4 x S5"), st.trivial(9)],
    )
    scorer.enter(ladder)
    assert scorer.penalty(ladder, 30) == pytest.approx(3**2 / 2**2 / (30 - 9 - 1))


def test_partitions_follow_the_exact_cost():
    theta, penalty = np.random.default_rng(6).standard_normal((9, 9)), 1.2
    start = np.array([0, 0, 0, 1, 1, 2, 3, 3, 4])
    assert young_cost(theta, start, penalty) + (theta**2).sum() == pytest.approx(cost(theta, start, penalty))

    def per_weight(labels):
        saved = st.Projection(st.young(start)).rank - st.Projection(st.young(labels)).rank
        return (cost(theta, labels, 0) - cost(theta, start, 0)) / saved

    merges = [np.where(start == b, a, start) for a, b in itertools.combinations(range(5), 2)]
    assert per_weight(next(merging_path(theta, start))) == pytest.approx(min(map(per_weight, merges)))

    lost, saved = _ClusterSums.of(theta, start).merge_costs(np.arange(5))
    changes = [cost(theta, merged, penalty) - cost(theta, start, penalty) for merged in merges]
    assert (lost - penalty * saved)[np.triu_indices(5, 1)] == pytest.approx(changes)

    labels = improved(theta, start, penalty)
    moves = itertools.product(range(9), range(labels.max() + 2))
    neighbours = [np.where(np.arange(9) == node, cluster, labels) for node, cluster in moves]
    assert cost(theta, labels, penalty) == pytest.approx(
        min(cost(theta, other, penalty) for other in neighbours)
    )


def test_exchanges_put_misplaced_nodes_back():
    rng = np.random.default_rng(7)
    A, B = rng.standard_normal((2, 5, 5, 2))
    swap = [0, 3, 2, 1, 4]
    assert exchange_gains(A, B)[1, 3] == pytest.approx((A * (B[swap][:, swap] - B)).sum())
    G, theta = hidden("C20", rng)
    wrong = Sharing.of(G).placed(np.array([1, 0, *range(2, 18), 19, 18]))
    assert realigned(theta[:, :, None], wrong).group() == G


def test_each_orbit_by_itself_gives_its_factor():
    rng = np.random.default_rng(9)
    G, theta = hidden("C6 x D5 x S8", rng)
    search = Proposals(rng.normal(theta, 0.01), [], rng)
    # At this penalty, a group that fits the noise in the cluster would have the lower risk.
    assert search._within(search._scored(Sharing.of(G)), 2e-4).sharing.group() == G


def test_the_graphs_groups_compete_even_if_the_search_finds_nothing(monkeypatch):
    monkeypatch.setattr(Proposals, "at", lambda self, penalty: [])
    rng, ring = np.random.default_rng(10), st.as_graph(nx.cycle_graph(16))
    for G in (st.automorphisms(ring), st.hierarchy(ring)[2].group):
        theta = st.Projection(G)(30 * rng.standard_normal((16, 16)))
        assert st.best_symmetry(st.LinearModel(rng.normal(theta, 0.01)), 100, graph=ring) == G


def test_twins_are_the_nodes_that_may_be_swapped():
    twins = Sharing.of(st.group("S2 wr C3 x C3 x S3 x 1")).twins(np.random.default_rng(0))
    assert twins.tolist() == [0, 0, 1, 1, 2, 2, 3, 4, 5, 6, 6, 6, 7]


@pytest.mark.parametrize("theta", [[[2.0]], np.zeros((9, 9)), np.eye(9), np.ones((3, 3))])
def test_maps_with_every_symmetry(theta):
    assert st.best_symmetry(st.LinearModel(theta), 30).order == math.factorial(len(theta))


def test_refusals():
    with pytest.raises(ValueError, match="square"):
        st.best_symmetry(st.LinearModel(np.ones((4, 2))), 30)
    with pytest.raises(TooLargeError, match="up to 1,000"):
        st.best_symmetry(st.LinearModel(sparse.eye_array(10**5)), 30)
    with pytest.raises(ValueError, match="graph has 3 nodes"):
        st.best_symmetry(st.LinearModel(np.eye(4)), 30, graph=np.ones((3, 3)))
    for size in (4, 9):
        with pytest.raises(ValueError, match="infinite under every group"):
            st.best_symmetry(st.LinearModel(np.eye(size)), size)
        with pytest.raises(st.NoClosedForm, match="approximate=True"):
            st.best_symmetry(st.LinearModel(np.eye(size)), 30, st.Tied(ridge=1))


def test_a_group_in_words():
    clusters = describe(
        st.young("abaacb").named("uvwxyz"), folds=[st.young("abaacb"), st.young("abaabb"), None]
    )
    assert clusters.lines()[:4] == [
        "3 clusters, with 11 free weights",
        "cluster 1: u, w, x",
        "cluster 2: v, z",
        "alone: y",
    ]
    assert (clusters.stability.folds, clusters.stability.same) == (3, 1)
    assert 1 / 3 < clusters.stability.agreement < 2 / 3
    graph = st.as_graph(nx.cycle_graph([0, 2, 6, 1, 4, 3, 5]))
    ring = describe(st.automorphisms(graph), theta=graph.diffusion())
    assert ring.name == "D7"
    assert ring.orbits in [(tuple("0261435"),), (tuple("0534162"),)]
    with pytest.raises(ValueError, match="2 node names"):
        describe(st.group("S3"), ["a", "b"])


def test_the_figure_sorts_the_weights_round_the_ring():
    ring = st.as_graph(nx.cycle_graph([0, 2, 6, 1, 4, 3, 5]))
    ax = plot_weights(ring.adjacency, st.automorphisms(ring), [*"abcdef", "$x$"])
    assert np.array_equal(ax.images[0].get_array(), nx.to_numpy_array(nx.cycle_graph(7)))
    assert not any(label.get_parse_math() for label in ax.get_yticklabels())
    weights = plot_weights([1.0, 5, 2, 6], st.young([0, 1, 0, 1])).images[0].get_array()
    assert weights.ravel().tolist() == [1, 2, 5, 6]
