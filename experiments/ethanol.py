"""Predict ethanol's energy from its 36 inverse distances, along a chain of groups of its atoms.

The folder holds ethanol.npz, with the atomic numbers `z`, positions `R_train` and `R_test` in Å, and energies `E_train`
and `E_test` in eV. Each fit chooses its length and ridge on the folds of its own training frames.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist, squareform

import symtheory as st
from symtheory.files.io import replacing
from symtheory.files.matrix_files import read_array
from symtheory.plots.style import axes, colours, plain_ticks

SIZES = (50, 100, 200, 400, 1000)
HEAVY_BOND, HYDROGEN_BOND = 1.65, 1.25  # Å


def chain(z: np.ndarray, distances: np.ndarray) -> dict[str, tuple[st.Group, str]]:
    """Return each group with its kernel. All permutations are too many to list, so they get the polynomial one."""
    is_heavy = z > 1
    bonds = (distances > 0) & (distances < np.where(np.outer(is_heavy, is_heavy), HEAVY_BOND, HYDROGEN_BOND))
    graph = st.automorphisms(bonds + np.diag(z))
    methyl = max(graph.orbits, key=len)
    groups = {
        "trivial": st.trivial(len(z)),
        "methyl hydrogens": st.stabiliser(graph, [atom for atom in range(len(z)) if atom not in methyl]),
        "bond graph": graph,
        "like atoms": st.young(z),
    }
    return {name: (G, "rbf") for name, G in groups.items()} | {
        "all atoms": (st.symmetric(len(z)), "polynomial")
    }


def errors(folder: Path, sizes: list[int], seeds: int) -> dict[str, list[list[float]]]:
    """Return the mean absolute test errors in meV, by group, size and draw. All the frames are a single draw."""
    z, R, E, R_test, E_test = (
        read_array(folder / "ethanol.npz", name) for name in ("z", "R_train", "E_train", "R_test", "E_test")
    )
    X, X_test = (1 / np.array(list(map(pdist, frames))) for frames in (R, R_test))
    draws = [np.random.default_rng(seed).permutation(len(X)) for seed in range(seeds)]
    found = {}
    for name, (G, kernel) in chain(z.ravel(), squareform((1 / X).mean(axis=0))).items():
        model = st.EquivariantRegressor(st.Representation(G).pairs(), kernel=kernel)
        found[f"{name} (order {G.order:,}, {kernel})"] = [
            [
                1000
                * np.abs(model.fit(X[rows[:n]], E.ravel()[rows[:n]]).predict(X_test) - E_test.ravel()).mean()
                for rows in (draws if n < len(X) else draws[:1])
            ]
            for n in sizes
        ]
    return found


def table(found: dict[str, list[list[float]]], sizes: list[int]) -> str:
    def cell(values: list[float]) -> str:
        return f"{np.mean(values):.1f}" + (f" ± {np.std(values, ddof=1):.1f}" if values[1:] else "")

    rows = [["group", *(f"n = {n:,}" for n in sizes)], ["---", *["---:"] * len(sizes)]]
    rows += [[name, *map(cell, curve)] for name, curve in found.items()]
    legend = (
        "Mean absolute test error in meV: mean ± standard deviation over the draws of the training frames."
    )
    return "\n".join(["# Ethanol", "", legend, "", *(f"| {' | '.join(row)} |" for row in rows), ""])


def figure(found: dict[str, list[list[float]]], sizes: list[int]) -> Figure:
    ax = axes(Figure(figsize=(7.5, 4), layout="constrained").add_subplot())
    for (name, curve), colour in zip(found.items(), colours(len(found)), strict=True):
        means, spreads = list(map(np.mean, curve)), [np.std(each, ddof=len(each) > 1) for each in curve]
        ax.errorbar(sizes, means, spreads, fmt="o-", markersize=4, color=colour, label=name)
    ax.set(xscale="log", yscale="log", xlabel="training frames n", ylabel="mean absolute test error, meV")
    plain_ticks(ax.xaxis)
    plain_ticks(ax.yaxis)
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax.figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default=Path("symtheory-results"))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--n", type=int, nargs="+", default=list(SIZES))
    options = parser.parse_args()
    measured = errors(options.folder, options.n, options.seeds)
    options.out.mkdir(parents=True, exist_ok=True)
    with replacing(options.out / "ethanol.md") as scratch:
        scratch.write_text(table(measured, options.n), encoding="utf-8")
    print(st.plots.save_figure(figure(measured, options.n), options.out / "ethanol.png"))
