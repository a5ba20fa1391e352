"""Three further studies of the shared fit and the classifier.

`ranking` asks whether the shared tangent kernel ranks groups as a trained G-Net does, on simulated targets.
`traffic` splits its error on the traffic data into a floor and a variance, and `boards` classifies tic-tac-toe.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import kendalltau

import symtheory as st
from experiments import traffic as traffic_data
from experiments.study import tuned
from experiments.training import Model, Recipe, Samples, Trial, regression
from symtheory.files.io import replacing

NODES, NOISE, SEEDS = 16, 0.3, 3
BOARDS, DRAWS = 30, 100

Target = Callable[[np.ndarray], np.ndarray]


def targets() -> Iterator[tuple[str, Target, dict[str, st.Group]]]:
    nodes, rng = np.arange(NODES), np.random.default_rng(0)
    clusters = {f"clusters of {size}": st.young(nodes // size) for size in (16, 8, 4, 2, 1)}
    rings = {f"shifts by {step}": st.Group([np.roll(nodes, step)]) for step in (1, 2, 4, 16)}
    gains = 1 + sum(size / 16 * rng.standard_normal(NODES)[nodes // size] for size in (8, 4, 2, 1))

    def means(X: np.ndarray) -> np.ndarray:
        return X.reshape(-1, 4, 4).mean(axis=2).repeat(4, axis=1)

    yield "gains that differ by cluster", lambda X: gains * abs(X), clusters
    yield "the next cluster's mean", lambda X: np.tanh(X + 2 * np.roll(means(X), 4, axis=1)), clusters
    yield "a cluster's mean square", lambda X: X + means(X**2), clusters
    yield (
        "the next node of a ring",
        lambda X: np.maximum(X, np.roll(X, 1, axis=1)) + 0.2 * (-1) ** nodes * X,
        {"all permutations": st.symmetric(NODES), "dihedral": st.dihedral(NODES)} | rings,
    )


def drawn(target: Target, n: int, seed: int) -> Samples:
    X, noise = np.random.default_rng([n, seed]).standard_normal((2, n, NODES))
    return Samples(X[..., None], (target(X) + NOISE * noise)[..., None])


def errors(model: Model, trials: list[Trial], test: Samples) -> np.ndarray:
    """Return the validation errors and the test errors of the trials."""
    setting = tuned(model.choices, lambda s: {"validation": trials[0].error(model.fit(trials[0], **s))})
    fits = [(trial, model.fit(trial, **setting)) for trial in trials]
    return np.transpose([(trial.error(fit), trial.loss(fit(test.X) - test.Y)) for trial, fit in fits])


def ranking() -> Iterator[list[str]]:
    yield ["Target", "n", "G-Net's best", "The kernel's best", "Kendall's τ", "G-Net's loss by that choice"]
    recipe = Recipe([32], 1000, 32, rates=[0.01, 0.002, 0.05], stiffnesses=[])
    for name, target, groups in targets():
        test = drawn(target, 1000, 0)
        for n in (20, 200):
            trials = [
                Trial(drawn(target, n, seed), drawn(target, n // 2, seed), lambda e: (e**2).mean(), seed)
                for seed in range(SEEDS)
            ]
            network = np.array([errors(recipe.network(G), trials, test)[1].mean() for G in groups.values()])
            # The kernel ranks by validation errors, which are all that a user has.
            kernel = [
                errors(regression(G, "shared", kernel="ntk"), trials, test)[0].mean() for G in groups.values()
            ]
            best, chosen = network.argmin(), np.argmin(kernel)
            tau, loss = kendalltau(network, kernel).statistic, network[chosen] / network[best] - 1
            yield [name, str(n), list(groups)[best], list(groups)[chosen], f"{tau:.2f}", f"{loss:.1%}"]


def traffic(folder: Path) -> Iterator[list[str]]:
    """The squared error of the change in standard units, on held-out stretches of the training period."""
    yield ["Group", "n", "Squared error", "Floor", "Variance"]
    graph, (task,) = st.read_graph(folder / "adj_mx.csv"), traffic_data.tasks(folder, 1)
    groups = traffic_data.clusterings(folder, graph)
    chain = {name: G for name, G in groups.items() if not name.startswith("our")} | {"trivial": None}
    curves = st.learning_curves(
        *task.pool.columns(), chain, [30, 200], "shared", kernel="ntk", rows="series", **task.pool.channels
    )
    for row in curves.table.itertuples():
        yield [row.group, str(row.n), *(f"{x:.4f}" for x in (row.risk, row.floor, row.variance))]


def boards(path: Path) -> Iterator[list[str]]:
    """The accuracy on boards that are no image of a training board, as the mean ± standard error over the draws."""
    yield ["Fit", "No symmetry", "D4"]
    table, squares = pd.read_csv(path), np.arange(9).reshape(3, 3)
    X, y = table.iloc[:, :9].map({"x": 1, "b": 0, "o": -1}.get).to_numpy(), table.iloc[:, 9].to_numpy()
    D4 = st.Group([np.rot90(squares).ravel(), squares.T.ravel()])
    images = [np.rot90(each, turns).ravel() for each in (squares, squares.T) for turns in range(4)]
    orbits = np.min([X[:, g] @ 3 ** np.arange(9) for g in images], axis=0)

    def accuracy(model: st.EquivariantClassifier) -> str:
        scores = []
        for seed in range(DRAWS):
            train = np.random.default_rng(seed).choice(len(X), BOARDS, replace=False)
            test = ~np.isin(orbits, orbits[train])
            scores.append(100 * model.fit(X[train], y[train]).score(X[test], y[test]))
        return f"{np.mean(scores):.1f} ± {np.std(scores, ddof=1) / DRAWS**0.5:.1f}%"

    fits = {"linear": {}, "tied, RBF": {"kernel": "rbf"}, "shared, Matérn": {"estimator": "shared"}}
    for name, options in fits.items():
        yield [name, *(accuracy(st.EquivariantClassifier(G, **options)) for G in (None, D4))]


def markdown(title: str, rows: Iterator[list[str]]) -> str:
    header = next(rows)
    lines = (f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
    return "\n".join([f"# {title}", "", *lines, ""])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    studies = {"ranking": ranking, "traffic": traffic, "boards": boards}
    parser.add_argument("study", choices=studies)
    parser.add_argument("data", type=Path, nargs="*", help="the traffic folder, or the table of boards")
    parser.add_argument("--out", type=Path, default=Path("symtheory-results"))
    options = parser.parse_args()
    if len(options.data) != (options.study != "ranking"):
        parser.error("ranking takes no data, and the other studies take one path.")
    text = markdown(options.study.capitalize(), studies[options.study](*options.data))
    with replacing(options.out / f"shared_{options.study}.md") as scratch:
        scratch.write_text(text, encoding="utf-8")
    print(text)
