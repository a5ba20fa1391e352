"""Checks on public data sets. They run if SYMTHEORY_DATA names a folder with graphs/ and traffic/ in it."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import symtheory as st
from symtheory.files.samples import read_samples

DATA = Path(os.environ.get("SYMTHEORY_DATA", "")).resolve()
pytestmark = pytest.mark.skipif("SYMTHEORY_DATA" not in os.environ, reason="SYMTHEORY_DATA is not set")


def symmetry_of(graph):
    G = st.automorphisms(graph)
    return {
        "aut_order": str(G.order),
        "node_orbits": len(G.orbits),
        "pair_orbits": st.character_inner_product(G),
    }


def test_graph_files_give_the_numbers_of_bliss_and_nauty():
    for name, facts in json.loads((DATA / "graphs/expected.json").read_text())["graphs"].items():
        path = DATA / "graphs" / name
        for which, expected in enumerate(facts["all_graphs"]) if "all_graphs" in facts else [(None, facts)]:
            graph = st.read_graph(path, which=which)
            found = {
                "nodes": graph.size,
                "edges": graph.edge_count,
                "loops": graph.loop_count,
                "directed": graph.directed,
                "weighted": graph.weighted,
            }
            assert (found | symmetry_of(graph)).items() <= expected.items(), name
        for variant, directed in [("ignoring_weights", None), ("ignoring_weights_and_direction", False)]:
            if variant in facts:
                assert (
                    symmetry_of(st.read_graph(path, directed, weight=False)).items() <= facts[variant].items()
                ), name


def test_the_traffic_data():
    graph = st.read_graph(DATA / "traffic/adj_mx.csv")
    groups = {
        str(m): st.young(st.read_clusters(DATA / f"traffic/clusters_{m}.csv", graph.nodes)) for m in (9, 2)
    }
    groups |= {"S207": st.symmetric(207), "trivial": st.automorphisms(graph)}
    assert list(map(st.character_inner_product, groups.values())) == [90, 6, 2, 207**2]
    speeds = read_samples(DATA / "traffic/los_speed.csv", graph.nodes).values
    X, Y = speeds[:-3], speeds[3:]
    for n in (30, 207):
        rows = np.sort(np.random.default_rng(0).choice(1437, n, replace=False))
        models = [st.EquivariantRegressor(G) for G in groups.values()] + [st.SymmetrySelector(groups)]
        *fixed, chosen = (
            np.mean((model.fit(X[rows], Y[rows]).predict(X[1440:]) - Y[1440:]) ** 2) for model in models
        )
        assert chosen <= 1.03 * min(fixed) < np.mean((X - Y)[1440:] ** 2)
        assert max(fixed) < 70
