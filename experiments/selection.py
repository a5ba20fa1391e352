"""How well does the selector choose? Predict los_speed.csv 3 steps ahead from n random rows of the first 1,440.

The folder is that of `experiments.traffic`. The rows after the first 1,440 are the test.
"""

import argparse
from pathlib import Path

import numpy as np

import symtheory as st
from symtheory.files.samples import read_samples

SPLIT, HORIZON, DRAWS = 1440, 3, 3
SIZES = 30, 120, 500
ESTIMATORS = "tied", "relaxed"


def report(folder: Path) -> str:
    graph = st.read_graph(folder / "adj_mx.csv")
    speeds = read_samples(folder / "los_speed.csv", graph.nodes).values
    clustered = {
        f"{m} clusters": st.young(st.read_clusters(folder / f"clusters_{m}.csv", graph.nodes)) for m in (2, 9)
    }
    groups = {f"S{graph.size}": st.symmetric(graph.size), **clustered}
    models = {
        f"{name}, {estimator}": st.EquivariantRegressor(G, estimator=estimator)
        for estimator in ESTIMATORS
        for name, G in groups.items()
    }
    models["trivial"] = st.EquivariantRegressor()
    models["selector"] = st.SymmetrySelector(groups | {"trivial": None}, estimator=ESTIMATORS)
    (X, Y), (X_test, Y_test) = ((part[:-HORIZON], part[HORIZON:]) for part in np.split(speeds, [SPLIT]))
    lines = [
        f"Mean squared error on the test days, over {DRAWS} draws of the n training rows. "
        f"Repeating the last speed gives {np.mean((X_test - Y_test) ** 2):.1f}.\n",
        f"| n | {' | '.join(models)} | selector over the best: mean, worst |",
        "| ---: " * (len(models) + 2) + "|",
    ]
    for n in (*SIZES, len(X)):
        errors = []
        for seed in range(DRAWS if n < len(X) else 1):
            rows = np.sort(np.random.default_rng(seed).choice(len(X), n, replace=False))
            predictions = [model.fit(X[rows], Y[rows]).predict(X_test) for model in models.values()]
            errors.append([np.mean((predicted - Y_test) ** 2) for predicted in predictions])
        regret = [run[-1] / min(run[:-1]) - 1 for run in errors]
        means = " | ".join(f"{error:.1f}" for error in np.mean(errors, axis=0))
        lines.append(f"| {n:,} | {means} | {np.mean(regret):.1%}, {max(regret):.1%} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, help="a folder for selection.md")
    arguments = parser.parse_args()
    try:
        table = report(arguments.folder)
    except ValueError as error:
        parser.exit(2, f"error: {error}\n")
    print(table, end="")
    if arguments.out:
        arguments.out.mkdir(parents=True, exist_ok=True)
        (arguments.out / "selection.md").write_text(table, encoding="utf-8")
