"""How far can a forecast from 200 rows be trusted? It prints the table of docs/curves.md.

The folder holds `traffic/`, `pose/` and `images/`, as for the other experiments.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import symtheory as st

PILOT, SIZES, PILOTS, DRAWS = 200, (200, 400, 800, 1600), 8, 12


@dataclass(frozen=True)
class Task:
    name: str
    X: np.ndarray
    Y: np.ndarray
    symmetries: dict[str, st.Group]
    channels: tuple[int, int] = (1, 1)

    @property
    def options(self) -> dict[str, int]:
        return {"in_channels": self.channels[0], "out_channels": self.channels[1]}

    def orders(self, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        return (rng.permutation(len(self.X)) for _ in range(count))

    def true_risk(self, G: st.Group, n: int, rng: np.random.Generator) -> float:
        """The mean over fits to n rows, each judged on all the others."""
        errors = []
        for rows in self.orders(DRAWS, rng):
            model = st.EquivariantRegressor(G, **self.options).fit(self.X[rows[:n]], self.Y[rows[:n]])
            errors.append(np.mean((model.predict(self.X[rows[n:]]) - self.Y[rows[n:]]) ** 2))
        return float(np.mean(errors))


def tasks(folder: Path, rng: np.random.Generator) -> Iterator[Task]:
    speeds = pd.read_csv(folder / "traffic/los_speed.csv").to_numpy()
    clusters = st.young(st.read_clusters(folder / "traffic/clusters_9.csv", list(map(str, range(207)))))
    groups = {"9 clusters": clusters, "trivial": st.trivial(207)}
    yield Task("traffic, shuffled", speeds[:-3], speeds[3:], groups)

    poses = np.load(folder / "pose/cmu_16joint.npz")["positions"].astype(float)
    groups = {"mirror": st.skeleton.mirror(), "trivial": st.trivial(16)}
    yield Task("pose: z from x and y", poses[:, :, :2].reshape(-1, 32), poses[:, :, 2], groups, (2, 1))

    images = np.load(folder / "images/mnist_3000.npz")["images"].reshape(-1, 14, 2, 14, 2).mean(axis=(2, 4))
    images, (rows, columns) = images.reshape(-1, 196) / 255, np.indices((14, 14)).reshape(2, -1)
    groups = {"7 x 7 patches": st.young(rows // 2 * 7 + columns // 2), "trivial": st.trivial(196)}
    yield Task(
        "MNIST at 14 x 14, half the pixels lost", images * (rng.random(images.shape) < 0.5), images, groups
    )


def report(folder: Path) -> None:
    rng = np.random.default_rng(0)
    print(f"| Data | Group | {' | '.join(f'n = {n:,}' for n in SIZES[1:])} | Bands that cover |")
    print("| --- | --- " + "| ---: " * len(SIZES) + "|")
    for task in tasks(folder, rng):
        tables = [
            st.learning_curves(
                task.X[rows[:PILOT]], task.Y[rows[:PILOT]], task.symmetries, SIZES, **task.options
            ).table
            for rows in task.orders(PILOTS, rng)
        ]
        for name, G in task.symmetries.items():
            truth = np.array([task.true_risk(G, n, rng) for n in SIZES])
            risk, low, high = (
                np.array([t[t.group == name][c] for t in tables]) for c in ("risk", "low", "high")
            )
            errors = (risk / risk[:, :1] / (truth / truth[0]) - 1)[:, 1:]
            cells = [
                "none" if np.isnan(error).any() else f"{error.mean():+.1%} ({np.abs(error).max():.1%})"
                for error in errors.T
            ]
            covered = f"{((low <= truth) & (truth <= high)).sum()} of {np.isfinite(risk).sum()}"
            print(f"| {task.name} | {name} | {' | '.join(cells)} | {covered} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    report(parser.parse_args().folder)
