"""Symmetries from data: what is recovered, and that the selector's errors stay honest."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import symtheory as st
from experiments.recovery import hidden
from symtheory._core.checks import TooLargeError
from symtheory.learning.discovery.cluster_fit import ClusterFit, NodeRows
from symtheory.learning.discovery.node_data import NodeData
from symtheory.search.findings import describe


def sample(text, n, rng):
    G, theta = hidden(text, rng)
    X = rng.standard_normal((n, G.degree))
    return G, X, rng.normal(X @ theta / G.degree**0.5, 0.3)


@pytest.mark.parametrize("fit_intercept", [True, False, "free"])
@pytest.mark.parametrize(("n", "outputs"), [(15, 7), (60, 7), (60, 1)])
def test_the_cluster_fit_is_the_tied_fit(n, outputs, fit_intercept):
    rng, labels = np.random.default_rng(0), np.array([0, 1, 0, 2, 1, 0, 0])
    data = NodeData(rng.normal(1, 1, (n, 7, 2)), rng.normal(2, 1, (n, outputs, 3)), None, fit_intercept)
    X, Y = data.X.reshape(n, -1), data.Y.reshape(n, -1)
    options = {"ridge": 0, "fit_intercept": fit_intercept, "in_channels": 2, "out_channels": 3}
    residuals = Y - st.EquivariantRegressor(data.symmetry(st.young(labels)), **options).fit(X, Y).predict(X)
    fit = ClusterFit(NodeRows.of(data), labels)
    assert fit.error == pytest.approx((residuals**2).sum() * 7 / outputs)
    assert (fit.residuals**2).sum() == pytest.approx(fit.error)
    predictions = fit._slopes.mT @ fit.series.inputs[:, None] + fit._shared  # each node by each cluster
    errors = ((fit.series.outputs[:, None] - predictions) ** 2).sum(axis=(2, 3))
    assert fit.output_costs == pytest.approx(errors - (fit.residuals**2).sum(axis=(1, 2))[:, None], abs=1e-6)


@pytest.mark.parametrize("costs", ["output_costs", "input_costs"])
def test_each_role_alone_sends_a_misplaced_node_home(costs):
    """Random weights can make two clusters nearly alike in one role, so these are set well apart in both."""
    rng, labels = np.random.default_rng(1), np.repeat([0, 1, 2], 6)
    between = np.array([[1, -1, 0], [0, 1, -1], [-1, 0, 1]])
    X = rng.standard_normal((300, 18))
    Y = rng.normal(X @ between[labels][:, labels] / 18**0.5, 0.3)
    labels[0] = 1
    fit = ClusterFit(NodeRows.of(NodeData(X[:, :, None], Y[:, :, None], None, True)), labels)
    table = getattr(fit, costs)
    assert np.unravel_index(table.argmin(), table.shape) == (0, 0)


def test_clusters_from_fewer_samples_than_nodes():
    G, X, Y = sample("S12 x S10 x S8", 24, np.random.default_rng(2))
    assert st.discover(X, Y)["found clusters"] == G


def test_offsets_do_not_mislead_a_fit_with_free_intercepts():
    rng = np.random.default_rng(3)
    G, X, Y = sample("S4^3", 60, rng)
    assert st.discover(X, Y + 10 * rng.standard_normal(12), fit_intercept="free")["found clusters"] == G


def test_clusters_for_one_invariant_output():
    """Schwarz's criterion now and then takes a cluster too many. It never joins two that differ this much."""
    rng, exact = np.random.default_rng(4), 0
    for _ in range(20):
        labels, X = rng.permutation(12) % 3, rng.standard_normal((80, 12))
        found = st.discover(X, rng.normal(X @ np.array([1, -1, 0.3])[labels], 0.2))["found clusters"]
        assert found.group <= st.young(labels)
        assert describe(found).dimension == len(found.group.orbits)
        exact += found.group == st.young(labels)
    assert exact >= 13  # about 18 are usual


def test_the_selector_finds_a_ring_and_says_that_it_is_stable():
    G, X, Y = sample("C9", 80, np.random.default_rng(5))
    selector = st.SymmetrySelector(discover=True, cv=3).fit(X, Y)
    assert selector.symmetries_[selector.best_] == G
    finding = describe(G, folds=selector.found_in_folds_[selector.best_])
    assert (finding.name, str(finding.stability)) == ("C9", "the same in 3 of 3 folds")


@pytest.mark.parametrize("has_symmetric_inputs", [True, False])
def test_a_mirror_that_negates_and_swaps_channels(has_symmetric_inputs):
    rng = np.random.default_rng(6)
    swap = np.eye(7)[[3, 5, 2, 0, 6, 1, 4]]
    phi, psi = np.kron(swap, np.diag([1, -1])), np.kron(swap, [[0, 1, 0], [1, 0, 0], [0, 0, -1]])
    theta = rng.standard_normal((14, 21))
    X = rng.standard_normal((300, 14)) @ (
        np.eye(14) + rng.standard_normal((14, 14)) / 5
    ) + rng.standard_normal(14)
    if has_symmetric_inputs:
        X[::2] = X[::2] @ phi
    offset = rng.standard_normal(21)
    Y = rng.normal(X @ (theta + phi @ theta @ psi) + offset + offset @ psi, 0.5)
    found = st.discover(X, Y, in_channels=2, out_channels=3)
    Q = found["found mirror" if has_symmetric_inputs else "found mirror of the weights"]
    assert np.array_equal(Q.phi.images[0], phi)
    assert np.array_equal(Q.psi.images[0], psi)
    assert describe(Q, list("abcdefg")).lines() == [
        "mirror, with 147 free weights",
        "swaps: a <-> d, b <-> f, e <-> g",
        "fixed: c",
        "negates input channel 1",
        "swaps output channels 0 and 1",
        "negates output channel 2",
    ]
    assert st.EquivariantRegressor(Q, in_channels=2, out_channels=3).fit(X, Y).score(X, Y) > 0.98


@pytest.mark.parametrize("signs", [([-1, 1], [-1, 1]), ([1], [-1])])
def test_a_signed_mirror_follows_its_nodes_by_name(signs):
    rng, count = np.random.default_rng(12), len(signs[0])
    phi, psi = (np.kron(np.eye(4)[[1, 0, 2, 3]], np.diag(side)) for side in signs)
    theta, x = rng.standard_normal(phi.shape), rng.standard_normal((100, 4 * count))
    columns = [f"{node}_{axis}" for node in "abcd" for axis in "xy"] if count == 2 else list("abcd")
    X = pd.DataFrame(np.vstack([x, x @ phi]), columns=columns)
    Y = (X @ (theta + phi @ theta @ psi)).set_axis(columns, axis=1)
    options = {"in_channels": count, "out_channels": count}
    mirror = st.discover(X, Y, **options)["found mirror"]
    moved = np.roll(columns, 2 * count)
    assert (
        st.EquivariantRegressor(mirror, **options).fit(X[moved], Y[moved]).score(X[moved], Y[moved]) > 0.999
    )


def test_pure_noise_shows_no_gain():
    """On the rows that it saw, the search does seem to gain. The selector's table must not."""
    X, Y = np.random.default_rng(7).standard_normal((2, 30, 16))
    selector = st.SymmetrySelector(discover=True, cv=5).fit(X, Y)
    risks, nothing = selector.table_.set_index("group").risk, np.mean(Y**2)
    seen = st.EquivariantRegressor(selector.symmetries_["4 found clusters"]).fit(X, Y)
    assert np.mean((seen.predict(X) - Y) ** 2) < 0.95 * nothing
    assert risks["4 found clusters"] > nothing
    assert risks.min() > 0.99 * nothing


def test_no_symmetry_and_plenty_of_data_choose_none():
    rng = np.random.default_rng(8)
    X = rng.standard_normal((600, 8))
    selector = st.SymmetrySelector(discover=True, cv=3).fit(
        X, rng.normal(X @ rng.standard_normal((8, 8)), 0.5)
    )
    assert selector.best_estimator_.dimension_ == 64


def test_names_decide_among_columns_and_a_graph():
    G, X, Y = sample("S3 x S4", 60, np.random.default_rng(9))
    names = list("gbfaced")
    X, Y = pd.DataFrame(X, columns=names), pd.DataFrame(Y, columns=names)[sorted(names)]
    found = st.discover(X, Y, graph=nx.path_graph("abcdefg"))
    assert (found["found clusters"], found["found clusters"].nodes) == (G, tuple(names))
    assert len(set(map(st.Projection, found.values()))) == len(found)


def test_a_graph_mostly_gives_the_group_that_the_data_alone_do_not():
    rng, with_graph, alone = np.random.default_rng(10), 0, 0
    for _ in range(16):
        G, theta = hidden("D16", rng)
        X = rng.standard_normal((7, 16))
        Y = rng.normal(X @ theta / 4, 0.3)
        with_graph += st.discover(X, Y, graph=st.Projection(G).pattern).get("found permutations") == G
        alone += st.discover(X, Y).get("found permutations") == G
    assert alone <= 2 < 6 <= with_graph  # about 0 and 12 are usual


def test_constant_and_exact_data():
    X = np.random.default_rng(11).standard_normal((30, 6))
    X[:, 2] = 1
    assert st.discover(X, 0 * X)["all nodes alike"] == st.symmetric(6)
    assert st.discover(X, X * [1, 2, 1, 2, 2, 1])["found clusters"].orbits == [[0, 2, 5], [1, 3, 4]]


def test_refusals():
    X = np.ones((10, 6))
    with pytest.raises(ValueError, match="4 rows and 2 nodes"):
        st.discover(X[:3], X[:3])
    with pytest.raises(ValueError, match="the same samples"):
        st.discover(X, X[:5])
    with pytest.raises(ValueError, match="Y has 4, which are not the same nodes"):
        st.discover(X, X[:, :4])
    with pytest.raises(ValueError, match="y is NaN in every row"):
        st.discover(X, np.nan * X)
    with pytest.raises(TooLargeError, match="up to 5,000"):
        st.discover(np.ones((5, 6000)), np.ones(5))
