"""Names decide outside the fits too: in descriptions, figures, simulations and headers of numbers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import symtheory as st
from tests import brute
from tests.commands import run

G = st.young({"kitchen": 0, "attic": 1, "hall": 0, "bed": 1})
SORTED = sorted(G.nodes)
CLUSTERS = {frozenset(["kitchen", "hall"]), frozenset(["attic", "bed"])}


def clusters(group):
    return {frozenset(group.nodes[node] for node in orbit) for orbit in group.orbits}


def test_a_groups_own_names_in_another_order_do_not_rename_it():
    found = st.describe(G, SORTED, folds=[G])
    assert "attic, bed" in str(found)
    assert str(found) == str(st.describe(st.young([0, 0, 1, 1]), SORTED, folds=[st.young([0, 0, 1, 1])]))
    for names in ({"nodes": SORTED}, {"columns": SORTED}):
        assert clusters(st.load_symmetry(st.save_symmetry(G, "G.json", **names))) == CLUSTERS


def test_figures_follow_the_names():
    theta = pd.DataFrame(brute.random_matrix((4, 4)), SORTED, SORTED)
    for ax in (st.plots.plot_pattern(G, theta.columns), st.plots.plot_weights(theta[SORTED[::-1]], G)):
        labels = [label.get_text() for label in ax.get_yticklabels()]
        assert {frozenset(labels[:2]), frozenset(labels[2:])} == CLUSTERS
    assert_allclose(ax.images[0].get_array(), theta.loc[labels, labels])


@pytest.mark.parametrize("nodes", [G.nodes, None])
def test_rows_to_resample_are_matched_by_name(nodes):
    model = st.LinearModel(np.diag([1, 2, 3, 9]), nodes=nodes)
    rows = pd.DataFrame(brute.random_matrix((30, 4)) * [1, 2, 3, 4], columns=G.nodes)

    def risk(inputs):
        return st.simulate(model, G, 12, inputs=inputs, trials=50, rng=0).risk.mean

    assert risk(rows[SORTED]) == pytest.approx(risk(rows.to_numpy()))
    with pytest.raises(ValueError, match="inputs does not match the nodes"):
        risk(rows.set_axis(list("uvwx"), axis=1))


def test_nodes_that_are_named_by_decimals():
    X = pd.DataFrame(brute.random_matrix((20, 4)), columns=[0.5, 1.0, 1.5, 2.0])
    Y = X * [1, 2, 3, 4]
    st.EquivariantRegressor(ridge=0).fit(X, Y).save("model.npz")
    X.iloc[:, [2, 0, 3, 1]].to_csv("X.csv", index=False)
    run("predict", "model.npz", "X.csv", "--out", "out")
    assert_allclose(pd.read_csv("out/predictions.csv"), Y, atol=1e-9)

    Y.to_csv("Y.csv", index=False)
    assert "may be column names or a sample" in run("select", "X.csv", "Y.csv", status=2)
    pd.DataFrame({"node": X.columns}).to_csv("nodes.csv", index=False)
    assert (
        run("select", "X.csv", "Y.csv", "--nodes", "nodes.csv", "--ridge", 0, "--json")["rows"][0]["risk"]
        < 1e-12
    )


def test_a_result_holds_its_symmetries_in_the_order_of_theta():
    theta = pd.DataFrame(brute.random_matrix((4, 4)), SORTED, SORTED)
    Q = st.tradeoff(st.LinearModel(theta), {"G": G}, 20).symmetries["G"]
    assert (Q.nodes, clusters(Q.group)) == (tuple(SORTED), CLUSTERS)


def test_a_labelled_vector():
    weights = pd.Series({"attic": 1.0, "bed": 1.0, "hall": 5.0, "kitchen": 5.0})
    for w in (weights, weights.to_frame("heat")):
        assert st.equivariance_error(w, G).upper == 0
        assert st.predict(st.LinearModel(w), G, 20).bias == 0
        labels = [label.get_text() for label in st.plots.plot_weights(w, G).get_yticklabels()]
        assert {frozenset(labels[:2]), frozenset(labels[2:])} == CLUSTERS
        assert_allclose(np.ravel(st.plots.plot_weights(w, G).images[0].get_array()), weights[labels])
    assert st.equivariance_error(weights.to_numpy(), G).upper > 0
