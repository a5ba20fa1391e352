"""Forecast the speed at every sensor 3 steps (15 minutes) ahead, from the last 3 steps.

The folder holds los_speed.csv (a row for each step, a column for each sensor), the graph adj_mx.csv, and
the authors' clusters_2.csv and clusters_9.csv.
"""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.ensemble import HistGradientBoostingRegressor

import symtheory as st
from experiments.study import Task, main
from experiments.training import Discovered, Recipe, Samples, regression, ridge, rule
from symtheory.files.samples import read_samples

HISTORY, HORIZON = 3, 3
SIZES = (30, 200, 1400)
TREES = st.Shared(
    HistGradientBoostingRegressor(
        loss="absolute_error", max_iter=60, min_samples_leaf=50, early_stopping=False
    )
)


def windows(speeds: np.ndarray, mean: float, spread: float) -> Samples:
    """The target is the change from the last speed seen, so that predicting 0 repeats that speed."""
    spans = sliding_window_view((speeds - mean) / spread, HISTORY + HORIZON, axis=0)
    return Samples(spans[:, :, :HISTORY], spans[:, :, -1:] - spans[:, :, HISTORY - 1 : HISTORY])


def clusterings(folder: Path, graph: st.Graph) -> dict[str, st.Group]:
    ours = {len(c.sizes): c.cluster_group for c in st.hierarchy(graph, [2, 9])}
    groups = {f"S{graph.size}": st.symmetric(graph.size)}
    for m in (2, 9):
        groups[f"authors' {m}"] = st.young(st.read_clusters(folder / f"clusters_{m}.csv", graph.nodes))
        groups[f"our {m}"] = ours[m]
    return groups


def tasks(folder: Path, effort: float) -> Iterator[Task]:
    graph = st.read_graph(folder / "adj_mx.csv")
    speeds = read_samples(folder / "los_speed.csv", graph.nodes).values
    # Split by time before cutting windows, so that no step is in two parts.
    periods = np.split(speeds, [len(speeds) * 7 // 10, len(speeds) * 8 // 10])
    spread = periods[0].std()
    pool, validation, test = (windows(period, periods[0].mean(), spread) for period in periods)

    def loss(difference: np.ndarray) -> float:
        return spread * abs(difference).mean()

    recipe = Recipe([6], math.ceil(250 * effort), 16, rates=[0.01, 0.002, 0.05], stiffnesses=[3, 0.3, 30])
    groups = clusterings(folder, graph)
    strict = groups | {"trivial": st.trivial(graph.size), "discovered": Discovered(graph)}
    everything = f"S{graph.size}"
    loosened = {f"relaxed {label}": groups[label] for label in (everything, "authors' 9")}
    chain = everything, "authors' 2", "authors' 9", "trivial"
    panels = {
        "linear": {label: regression(G) for label, G in strict.items()}
        | {label: regression(G, "relaxed") for label, G in loosened.items()}
        | {"ridge on Y − X": ridge(), "the last speed": rule(lambda X: np.zeros_like(X[:, :, :1]))},
        "G-Net (gc)": {
            label: recipe.network(G, graph=graph)
            for label, G in strict.items()
            if not label.startswith("our")
        }
        | {f"relaxed {everything}": recipe.network(groups[everything], graph=graph, relaxed=True)},
        "shared trees": {label: regression(strict[label], TREES) for label in chain},
        "shared tangent kernel": {
            label: regression(strict[label], "shared", kernel="ntk") for label in chain
        },
    }
    yield Task("speeds", "absolute error in mph", pool, validation, test, loss, SIZES, recipe, panels)


if __name__ == "__main__":
    main("traffic", tasks, __doc__)
