"""Files as users have them, from the command line: each gives its right answer, or a refusal that helps."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests import DATA
from tests.commands import row, run

CASES = DATA / "cases"
TRAFFIC = Path(os.environ.get("SYMTHEORY_DATA", "")).resolve() / "traffic"
QUICK = ["--estimator", "tied", "--folds", 3]


def select(stem, *options, **how):
    files = [CASES / f"{stem}_{part}.csv" for part in ("X", "Y", "edges")]
    return run("select", *files[:2], "--graph", files[2], *options, **how)


@pytest.mark.parametrize(
    ("stem", "options"), [("named", []), ("sensors", ["--nodes", CASES / "sensors_order.txt"])]
)
def test_columns_meet_their_nodes(stem, options):
    found = select(stem, *options, "--estimator", "tied", "--json")
    assert found["best"] == "automorphisms"
    assert row(found, "automorphisms")["risk"] == pytest.approx(0.101, abs=0.002)


@pytest.mark.parametrize("stem", ["sensors", "isolated"])
def test_columns_of_uncertain_order_are_refused(stem):
    assert "--nodes" in select(stem, status=2)


def test_a_list_of_nodes_adds_the_isolated_ones():
    Path("nodes.txt").write_text("0\n1\n2\n3\n")
    assert (
        row(select("isolated", "--nodes", "nodes.txt", *QUICK, "--json"), "automorphisms")["dimension"] == 10
    )


def test_a_finger_called_index_is_data():
    assert "5 inputs and 5 outputs" in run("select", CASES / "hand_X.csv", CASES / "hand_Y.csv", *QUICK)


def test_the_output_says_how_columns_were_matched_and_which_were_skipped():
    X = pd.read_csv(CASES / "named_X.csv")
    X.insert(0, "date", pd.date_range("2020-01-01", periods=len(X)))
    X.to_csv("x.csv", index=False)
    text = run("select", "x.csv", CASES / "named_Y.csv", "--graph", CASES / "named_edges.csv", *QUICK)
    assert "x.csv: 3 columns matched by name, and reordered; skipped 'date'." in text


@pytest.mark.parametrize("edges", ["a,b\nb,c\n", "c,b\nb,a\n", "b,c\na,b\n"])
@pytest.mark.parametrize("by_lag", [False, True])
def test_lagged_columns_give_one_result_for_any_order(edges, by_lag):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 6)))
    X.columns = [f"{node}_lag{lag}" for node in "abc" for lag in (0, 1)]
    Y = {"a": X.a_lag0 + X.b_lag1, "b": 2 * X.b_lag0, "c": X.c_lag0 + X.b_lag1}
    pd.DataFrame(Y).to_csv("y.csv", index=False)
    X.iloc[:, [0, 2, 4, 1, 3, 5] if by_lag else range(6)].to_csv("x.csv", index=False)
    Path("path.csv").write_text("source,target\n" + edges)
    options = ["--graph", "path.csv", "--in-channels", 2, "--ridge", 0, "--out", "out", "--json"]
    assert row(run("select", "x.csv", "y.csv", *options, *QUICK), "automorphisms")["risk"] < 1e-20
    run("predict", "out/model.npz", "x.csv", "--out", "out")
    pd.testing.assert_frame_equal(pd.read_csv("out/predictions.csv"), pd.DataFrame(Y))


def test_numbers_repeated_for_each_channel_are_a_header():
    X = np.random.default_rng(0).normal(size=(20, 4))
    np.savetxt("x.csv", X, delimiter=",", header="7,7,9,9", comments="")
    np.savetxt("y.csv", X[:, ::2], delimiter=",", header="7,9", comments="")
    assert "20 samples" in run("select", "x.csv", "y.csv", "--in-channels", 2, *QUICK)


@pytest.mark.parametrize(
    ("name", "options", "facts"),
    [
        ("header_as_edge.csv", [], {"nodes": 5, "order": "12"}),
        ("accents.gml", [], {"moving_orbits": [["Zoë", "x"]]}),
        ("gexf12.gexf", [], {"nodes": 3}),
        ("edge_directions.gexf", [], {"nodes": 3}),
        ("no_namespace.graphml", [], {"nodes": 3}),
        ("relations.net", ["--which", 0], {"nodes": 3}),
        ("float_ids.csv", [], {"nodes": 4, "order": "8"}),
        ("unequal_directions.csv", ["--undirected"], {"order": "2"}),
        ("rounded_distances.csv", [], {"order": "8"}),
        ("timestamps.txt", [], {"order": "4", "weighted": False}),
        ("four_columns.csv", [], {"nodes": 4, "edges": 6, "weighted": True}),
        ("pace.gr", [], {"order": "2"}),
        ("out.bipartite", [], {"nodes": 7}),
        ("out.multiple", [], {"weighted": True}),
    ],
)
def test_a_graph_file_gives_its_own_graph(name, options, facts):
    found = run("group", "--graph", CASES / name, *options, "--json")
    assert facts.items() <= (found | found["graph"]).items()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("first_weight_missing.csv", "line 1: column 3"),
        ("two.paj", "--which"),
        ("unequal_directions.csv", "--undirected"),
        ("nested.graphml", "nested"),
    ],
)
def test_a_graph_file_that_cannot_be_read_whole_is_refused(name, message):
    assert message in run("group", "--graph", CASES / name, status=2).replace(name, "")


def test_a_kernel_is_coarsened_without_a_tolerance():
    points = np.random.default_rng(0).random((60, 2))
    np.save("kernel.npy", np.exp(-200 * np.square(points[:, None] - points).sum(axis=2)))
    assert len(run("coarsen", "kernel.npy", "--levels", 8, "--json")["levels"][0]["clusters"]) == 8


def test_clusters_may_be_one_a_line():
    files = [CASES / "communities_edges.txt", "--clusters", CASES / "communities.txt"]
    (level,) = run("coarsen", *files, "--json")["levels"]
    assert level["cluster_group"] == {"order": "36", "dimension": 6}


def test_cycles_as_gap_prints_them_count_from_1():
    found = run("group", "Group([ (1,2,3,4), (1,2) ])", "--json")
    assert (found["degree"], found["dimension"]) == (4, 2)
    assert "[(1,2,3,4), (1,2)] to count from 1" in run("group", "(1,2,3,4), (1,2)", status=2)


def test_offsets_of_the_nodes_do_not_hide_the_symmetry():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 4)) + 1e6 * np.arange(4)
    np.save("x.npy", X)
    np.save("y.npy", X @ (np.eye(4) + 0.5) + 0.1 * rng.normal(size=X.shape))
    assert run("select", "x.npy", "y.npy", *QUICK, "--out", "out", "--json")["best"] == "S4"
    assert_allclose(np.load("out/model.npz")["theta"], np.eye(4) + 0.5, atol=0.03)


@pytest.mark.skipif("SYMTHEORY_DATA" not in os.environ, reason="SYMTHEORY_DATA is not set")
def test_the_crossovers_on_traffic_go_on_to_the_trivial_group():
    found = run("tradeoff", "--graph", TRAFFIC / "adj_mx.csv", "--coarsen", "-n", 260, "--json")
    last = found["crossovers"][-1]
    finest = row(found, last["before"])
    assert last["after"] == "trivial"
    assert last["n"] == pytest.approx(208 + 0.25 * (207**2 - finest["dimension"]) / finest["bias"])
