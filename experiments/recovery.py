"""How often do the searches recover a hidden group on shuffled nodes? It needs no data.

It writes recovery.png and recovery.md. Every run has its own seed, counted from --seed.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import symtheory as st
from symtheory._core.progress import tracked
from symtheory.plots import save_figure
from symtheory.plots.style import colours

NOISES = (0.07, 0.2, 0.4, 0.8)
SIZES = (10, 20, 40, 160)
PRICE = 3  # a weight is worth this many noise variances, so that the hidden group is about the best one

MIRROR = st.Group([[*(np.arange(26) ^ 1), 26, 27, 28, 29]])
KNOWN = {
    "rings": ["C30", "D30", "C23", "D20"],
    "tori": ["grid(5, 6)", "grid(5, 5)", "grid(4, 6)", "grid(3, 9)"],
    "mirror": [MIRROR],
    "clusters": ["S8 x S7 x S6 x S5 x S4", "S10^3", "S3^8", "S12 x S6 x S2^3 x 1^2"],
    "wreath products": ["S5 wr S6", "C5 wr C4", "S3 wr D8", "S2 wr S3 wr S4"],
    "direct products": ["C10 x D8 x S6 x 1^3", "grid(3, 4) x S3 wr S3 x C7", "D12 x C9 x S2 wr S4", "C15^2"],
}
FROM_DATA = {
    "4 clusters of 12": "S12^4",
    "ring of 20": "C20",
    "torus 4 x 5": "grid(4, 5)",
    "S5 wr S4": "S5 wr S4",
}


def hidden(group: st.Group | str, rng: np.random.Generator) -> tuple[st.Group, np.ndarray]:
    """The group on shuffled nodes, and a map with a standard normal weight for each of its orbitals."""
    G = st.group(group) if isinstance(group, str) else group
    places = rng.permutation(G.degree)
    G = st.Group([places[np.array(g)[np.argsort(places)]] for g in G.generators], G.degree)
    Q = st.Projection(G)
    return G, rng.standard_normal(Q.rank)[Q.pattern - 1]


def known_run(family: str, noise: float, run: int, rng: np.random.Generator) -> dict[str, float]:
    G, theta = hidden(KNOWN[family][run % len(KNOWN[family])], rng)
    spread, n = noise * theta.std(), G.degree + 101
    model = st.LinearModel(rng.normal(theta, spread), sigma_noise=spread * (100 * PRICE) ** 0.5)
    found = st.best_symmetry(model, n)
    is_better = found != G and st.predict(model, found, n).risk < st.predict(model, G, n).risk
    return {"recovered": found == G, "better": is_better}


def data_run(family: str, n: int, run: int, rng: np.random.Generator) -> dict[str, float]:
    G, theta = hidden(FROM_DATA[family], rng)
    theta /= G.degree**0.5
    X = rng.standard_normal((n, G.degree))
    Y = rng.normal(X @ theta, 0.5)

    def test_error(fit: st.EquivariantRegressor) -> float:
        return 0.5**2 + (((fit.theta_ - theta) ** 2).sum() + (fit.intercept_**2).sum()) / G.degree

    selector = st.SymmetrySelector(discover=True, cv=3).fit(X, Y)
    excess = test_error(selector.best_estimator_) / test_error(st.EquivariantRegressor(G).fit(X, Y)) - 1
    return {"recovered": selector.symmetries_[selector.best_] == G, "excess": excess}


def measure(one_run: Callable[..., dict], families: dict, runs: dict[float, int], seed: int) -> pd.DataFrame:
    cases = [(family, x, run) for family in families for x, count in runs.items() for run in range(count)]
    return pd.DataFrame(
        {"family": family, "x": x, **one_run(family, x, run, np.random.default_rng([seed, index]))}
        for index, (family, x, run) in enumerate(tracked(cases, "runs"))
    )


def table(runs: pd.DataFrame, heading: str, cell: Callable[[pd.DataFrame], str]) -> str:
    columns = runs.x.unique()
    rows = [["Hidden group", *(heading.format(x) for x in columns)], ["---", *["---:"] * len(columns)]]
    for family, own in runs.groupby("family", sort=False):
        rows.append([family, *(cell(own[own.x == x]) for x in columns)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def report(known: pd.DataFrame, data: pd.DataFrame) -> str:
    def from_theta(runs: pd.DataFrame) -> str:
        better = f" + {runs.better.sum()}" if runs.better.any() else ""
        return f"{runs.recovered.sum()}{better} of {len(runs)}"

    def from_data(runs: pd.DataFrame) -> str:
        return f"{runs.recovered.sum()} of {len(runs)}, {runs.excess.mean():+.1%}"

    paragraphs = [
        "# Recovery of hidden groups",
        "Written by `python -m experiments.recovery`; [the method](../docs/search.md#where-it-fails).",
        "`best_symmetry`: the runs that gave the hidden group + those that gave another of lower risk.",
        table(known, "Noise {:.0%}", from_theta),
        "`SymmetrySelector(discover=True, cv=3)`: the runs that chose the hidden group, and the mean test "
        "error over that of the fit that is told the group.",
        table(data, "n = {}", from_data),
    ]
    return "\n\n".join(paragraphs) + "\n"


def figure(known: pd.DataFrame, data: pd.DataFrame) -> plt.Figure:
    page, panels = plt.subplots(1, 3, figsize=(12, 3.8), layout="constrained")
    known = known.assign(as_good=known.recovered | known.better)
    views = [
        (known, "as_good", "Known Θ", "noise / spread of the weights", "hidden group, or a better one"),
        (data, "recovered", "From data", "samples", "hidden group chosen"),
        (data, "excess", "From data", "samples", "test error over the fit told the group"),
    ]
    for ax, (runs, column, title, xlabel, ylabel) in zip(panels, views, strict=True):
        families = runs.groupby("family", sort=False)
        for (family, own), colour, marker in zip(families, colours(len(families)), "os^vDP", strict=False):
            means = own.groupby("x")[column].mean()
            ax.plot(means.index, means, color=colour, marker=marker, fillstyle="none", label=family)
        ax.set(title=title, xlabel=xlabel, ylabel=ylabel, xscale="linear" if runs is known else "log")
        ax.set_xticks(runs.x.unique(), [f"{x:.0%}" if runs is known else str(x) for x in runs.x.unique()])
        ax.minorticks_off()
        ax.yaxis.set_major_formatter("{x:.0%}")
        ax.spines[["top", "right"]].set_visible(False)
    for ax in panels[::2]:
        ax.legend(frameon=False, fontsize="small")
    return page


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--runs", type=int, default=5, help="for each point; the least noise gets 8 times as many"
    )
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--out", type=Path, default=Path("figures"))
    options = parser.parse_args()
    counts = dict.fromkeys(NOISES, options.runs) | {NOISES[0]: 8 * options.runs}
    results = (
        measure(known_run, KNOWN, counts, options.seed),
        measure(data_run, FROM_DATA, dict.fromkeys(SIZES, options.runs), options.seed),
    )
    print(save_figure(figure(*results), options.out / "recovery.png"))
    (options.out / "recovery.md").write_text(report(*results), encoding="utf-8")
