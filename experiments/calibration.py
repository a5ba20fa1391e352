"""Is an error that is measured on data the true error? It prints the table of docs/calibration.md.

A cell is one way to arrange the rows, one fit, one symmetry and one kind of values. Each run draws a data set,
gives it to the selector and the learning curves with their defaults, and judges them on fresh rows.
"""

import argparse
import math
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.signal import lfilter

import symtheory as st

ROWS = (
    "independent", "sorted by an input", "sorted by the target", "repeated", "resampled", "augmented",
    "in groups", "autoregressive", "random walks",
)  # fmt: skip
MEMORY = {"autoregressive": 0.8, "random walks": 1.0}
FITS = {"linear": None, "kernel": "rbf"}
BREAKING = {"true": 0.0, "nearly true": 0.15, "false": 1.0}
VALUES = "clean", "one far cell", "unlike units"

NOISE, HORIZON, GROUP_SIZE, FRESH, UNIT = 0.5, 3, 5, 2000, 1000.0
TRUE_DRAWS = 20
RISK_TARGET, WINNER_TARGET, CROSSOVER_TARGET = 0.25, 0.10, 1 / 20


@dataclass(frozen=True)
class Sample:
    """Rows as (rows, nodes, channels), and fresh ones of the same law. Those of a series continue it."""

    X: np.ndarray
    Y: np.ndarray
    fresh_X: np.ndarray
    fresh_Y: np.ndarray
    groups: np.ndarray | None

    @property
    def tables(self) -> tuple[np.ndarray, np.ndarray]:
        return self.X.reshape(len(self.X), -1), self.Y.reshape(len(self.Y), -1)

    def risks(self, model: st.EquivariantRegressor) -> np.ndarray:
        """Return each channel's mean squared error on the fresh rows."""
        predictions = model.predict(self.fresh_X.reshape(len(self.fresh_X), -1))
        return ((predictions.reshape(self.fresh_Y.shape) - self.fresh_Y) ** 2).mean(axis=(0, 1))


@dataclass(frozen=True)
class Cell:
    rows: str
    fit: str
    symmetry: str
    values: str
    nodes: int = 5
    n: int = 100

    @property
    def units(self) -> np.ndarray:
        return np.array([UNIT, 1.0] if self.values == "unlike units" else [1.0])

    @property
    def candidates(self) -> dict[str, st.Group | None]:
        return {"turns": st.cyclic(self.nodes), "none": None}

    @property
    def options(self) -> dict[str, object]:
        return {"kernel": FITS[self.fit], "in_channels": len(self.units), "out_channels": len(self.units)}

    def target(self, X: np.ndarray) -> np.ndarray:
        """A map of a ring. Only its last channel, which has the small unit, may break the symmetry."""
        own = X if self.fit == "linear" else 1.5 * np.sin(X)
        Y = own + np.roll(X, 1, axis=1) / 2
        Y[..., -1] += BREAKING[self.symmetry] * np.linspace(-1.5, 1.5, self.nodes) * own[..., -1]
        return Y

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        """Return n distinct rows with clean values, in the order in which they arose."""
        shape, groups = (self.nodes, len(self.units)), None
        if self.rows in MEMORY:
            X, noise = _series(MEMORY[self.rows], n, self.n // 10, shape, rng)
        else:
            X, noise = both = rng.normal(size=(2, n + FRESH, *shape))
        if self.rows == "in groups":  # half of the variance of the inputs, and of the noise, is the group's
            labels = np.append(np.arange(n) // GROUP_SIZE, n + np.arange(FRESH))
            X, noise = (both + rng.normal(size=both.shape)[:, labels]) / math.sqrt(2)
            groups = labels[:n]
        X, Y = X * self.units, (self.target(X) + NOISE * noise) * self.units
        if self.rows == "augmented":  # its law is that of a row that is turned at random
            turned = (np.arange(self.nodes) + rng.integers(self.nodes, size=(len(X), 1))) % self.nodes
            X, Y = (np.take_along_axis(table, turned[..., None], axis=1) for table in (X, Y))
        return Sample(X[:n], Y[:n], X[n:], Y[n:], groups)

    def as_given(self, rng: np.random.Generator) -> Sample:
        """Return a data set as the user has it. With copies it has about as many rows, and fewer distinct ones."""
        copies = {"repeated": 2, "augmented": self.nodes}.get(self.rows, 1)
        drawn = self.draw(max(self.n // copies, 30), rng)
        X, Y, count = drawn.X, drawn.Y, len(drawn.X)
        if self.rows == "augmented":
            X, Y = (np.concatenate([np.roll(table, turn, 1) for turn in range(copies)]) for table in (X, Y))
        order = {
            "sorted by an input": X[:, 0, 0].argsort(),
            "sorted by the target": Y[:, 0, 0].argsort(),
            "repeated": np.tile(np.arange(count), copies),
            "resampled": rng.integers(count, size=count),
        }.get(self.rows, np.arange(len(X)))
        X, Y = X[order], Y[order]
        if self.values == "one far cell":
            table = (X, Y)[rng.integers(2)]
            table[rng.integers(len(X)), rng.integers(self.nodes)] = table.std() * 10 ** rng.uniform(1, 4)
        return Sample(X, Y, drawn.fresh_X, drawn.fresh_Y, drawn.groups)

    def true_risks(self, sample: Sample) -> dict[str, np.ndarray]:
        models = {name: st.EquivariantRegressor(G, **self.options) for name, G in self.candidates.items()}
        return {
            name: sample.risks(model.fit(*sample.tables, groups=sample.groups))
            for name, model in models.items()
        }

    def in_own_units(self, risks: np.ndarray) -> float:
        return float((risks / self.units**2).mean())


def _series(
    memory: float, n: int, ahead: int, shape: tuple[int, int], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return inputs and noise: n rows, and then many continuations of `ahead` rows each.

    As in a forecast, a row's noise is the sum of the next shocks to the inputs.
    """
    start, seen = 20, 20 + n + HORIZON
    shocks = rng.normal(size=(FRESH // ahead, seen + ahead + HORIZON, *shape))
    shocks[:, :seen] = shocks[0, :seen]
    X = lfilter([math.sqrt(1 - memory**2) or 0.3], [1, -memory], shocks, axis=1)
    noise = sum(np.roll(shocks, -step, axis=1) for step in range(1, HORIZON + 1)) / math.sqrt(HORIZON)
    X, noise = (
        np.concatenate([each[0, start : start + n], *each[:, seen : seen + ahead]]) for each in (X, noise)
    )
    return X, noise


def selected(cell: Cell, rng: np.random.Generator) -> tuple[float, float]:
    """Return the reported risk over the true one, and the winner's true risk over the best candidate's.

    Both are NaN if the selector refuses a far cell by name.
    """
    sample = cell.as_given(rng)
    try:
        selector = st.SymmetrySelector(cell.candidates, **cell.options).fit(
            *sample.tables, groups=sample.groups
        )
    except ValueError as refusal:
        if cell.values != "one far cell" or "Far beyond" not in str(refusal):
            raise
        return math.nan, math.nan
    risks, best = sample.risks(selector), min(map(cell.in_own_units, cell.true_risks(sample).values()))
    return selector.table_.risk[0] / risks.mean(), cell.in_own_units(risks) / best


def curves_against_truth(cell: Cell, runs: int, rng: np.random.Generator) -> dict[str, float]:
    """Return how many runs gave curves, how many of those claim a false crossover, and the forecast over the truth.

    The true curves are those of clean, distinct rows. A crossover is there if they cross that way at any size.
    """
    # A kernel's curves cost the most, and get no forecast.
    sizes = [8, 20] if cell.fit == "kernel" else [8, 20, cell.n // 2, 2 * cell.n]
    found = []
    for sample in (cell.as_given(rng) for _ in range(runs)):
        options = {"groups": sample.groups, "progress": False, **cell.options}
        with suppress(ValueError):  # a far target, or a gap that leaves too few rows
            found.append(st.learning_curves(*sample.tables, cell.candidates, sizes, **options))

    @cache
    def truth(n: int) -> dict[str, np.ndarray]:
        draws = [cell.true_risks(cell.draw(n, rng)) for _ in range(TRUE_DRAWS)]
        return {name: np.mean([draw[name] for draw in draws], axis=0) for name in cell.candidates}

    def is_there(before: str, after: str) -> bool:
        leads = (cell.in_own_units(truth(n)[after] - truth(n)[before]) > 0 for n in sizes)
        return any(leads) and not all(leads)  # the second test goes on from where the first has stopped

    false = sum(not all(is_there(x.before, x.after) for x in curves.crossovers()) for curves in found)
    forecasts = [
        row.risk / truth(row.n)[row.group].mean()
        for curves in found
        for row in curves.rows
        if row.n > cell.n and row.group == "none" and not math.isnan(row.risk)
    ]
    return {"runs": len(found), "false": false, "forecast": float(np.median(forecasts or math.nan))}


def measured(cell: Cell, runs: int, curve_runs: int, seed: int) -> dict[str, object]:
    rng = np.random.default_rng([seed, *f"{cell}".encode()])
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        ratios = pd.DataFrame([selected(cell, rng) for _ in range(runs)], columns=["risk", "winner"])
        found = {**ratios.median(), "refused": ratios.risk.isna().mean()}
        return vars(cell) | found | curves_against_truth(cell, curve_runs, rng)


def misses(table: pd.DataFrame) -> pd.Series:
    is_off = (table.risk - 1).abs() > RISK_TARGET
    return is_off | (table.winner > 1 + WINNER_TARGET) | (table.false > CROSSOVER_TARGET * table.runs)


def _span(values: pd.Series) -> str:
    return "none" if values.isna().all() else f"{values.min():.2f} to {values.max():.2f}"


def report(table: pd.DataFrame) -> Iterable[str]:
    """Yield a line for each kind of rows and fit, which sums up its nine cells."""
    yield "| Rows | Fit | Reported / true | Winner / best | False crossovers | Forecast / true | Cells met |"
    yield "| --- | --- " + "| ---: " * 5 + "|"
    for (rows, fit), cells in table.groupby(["rows", "fit"], sort=False):
        entries = [rows, fit, _span(cells.risk), f"{cells.winner.max():.2f}"]
        entries += [f"{cells.false.sum()} of {cells.runs.sum()}", _span(cells.forecast)]
        yield f"| {' | '.join(entries)} | {(~misses(cells)).sum()} of {len(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=Cell.nodes)
    parser.add_argument("-n", type=int, default=Cell.n, help="rows in a data set")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fits", nargs="+", choices=FITS, default=list(FITS))
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument(
        "--runs", type=int, help="of the selector, in a cell [default: 20, and 9 for a kernel]"
    )
    parser.add_argument("--curves", type=int, help="runs of the curves [default: 20, and 2 for a kernel]")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--out", type=Path, help="a CSV file for all the cells")
    given = parser.parse_args()

    def job(cell: Cell) -> object:
        runs, curve_runs = (20, 20) if cell.fit == "linear" else (9, 2)
        curve_runs = curve_runs if given.curves is None else given.curves
        return delayed(measured)(cell, given.runs or runs, curve_runs, given.seed)

    cells = [Cell(*each, given.nodes, given.n) for each in product(given.rows, given.fits, BREAKING, VALUES)]
    table = pd.DataFrame(Parallel(given.jobs)(map(job, cells)))
    print(*report(table), sep="\n")
    print(
        f"\nThe selector refused {table.refused[table['values'] == 'one far cell'].mean():.0%} of the far cells."
    )
    if misses(table).any():
        print(f"\nThe cells that miss a target:\n{table[misses(table)].round(2).to_string(index=False)}")
    if given.out:
        table.to_csv(given.out, index=False)


if __name__ == "__main__":
    main()
