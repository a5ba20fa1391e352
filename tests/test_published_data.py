"""Checks on public data sets. They run if SYMTHEORY_DATA names a folder with graphs/, series/ and traffic/ in it."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import symtheory as st
from symtheory.files.samples import read_samples
from tests.commands import run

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


@pytest.mark.parametrize(
    ("name", "options", "nodes", "forecast_time"),
    [
        ("treasury/daily-treasury-rates.csv", {}, 13, "2024-01-01"),
        (
            "flusight/target-hospital-admissions.csv",
            {"node_column": "location_name", "value_column": "value"},
            53,
            "2026-07-04",
        ),
        ("air_quality/AirQualityUCI.csv", {"missing": -200}, 13, "2005-04-04 15:00:00"),
    ],
)
def test_series_as_their_owners_saved_them_are_continued(name, options, nodes, forecast_time):
    path = DATA / "series" / name
    flags = [word for key, value in options.items() for word in ("--" + key.replace("_", "-"), value)]
    found = run(
        "select", path, *flags, "--horizon", 1, "--holdout", 0.25, "--folds", 3, "--out", "out", "--json"
    )
    assert found["holdout"]["risk"] < 1.2 * found["holdout"]["last_value"]
    assert run("predict", "out/model.npz", path, "--out", "out", "--json")["last"] == forecast_time
    series, forecast = st.read_series(path, **options), pd.read_csv("out/predictions.csv").iloc[-1]
    assert len(forecast) == nodes
    assert ((forecast - series.ffill().iloc[-1]).abs() < series.std()).all()


@pytest.mark.parametrize(
    "name", ["series/montevideo_bus/signal.csv", "series/japan_flu/signal.csv", "traffic/los_speed.csv"]
)
def test_ordinary_series_need_no_option(name):
    np.testing.assert_allclose(st.read_series(DATA / name), pd.read_csv(DATA / name))
