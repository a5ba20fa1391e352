"""The table and the figure of the inpainting experiment. Every error is a mean squared error times 100."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from symtheory.plots.style import COLOURS
from symtheory.studies.comparison import beats, mean_and_stderr

PATCHES = (1, 2, 4, 7, 14, 28)
"""The patches on a side, k. The rows of a table start with a model for each, and the last has no symmetry."""

LEGEND = (
    "Test error × 100, as the mean ± standard error over the seeds. k × k patches are the clusters, so k = 28 has "
    "no symmetry. Bold is the least error of the first six rows, and all that are within two standard errors of "
    "it, seed by seed."
)


@dataclass(frozen=True)
class Measured:
    """A model's test error for each seed, and the part of it that is the variance between the seeds."""

    name: str
    errors: np.ndarray
    variance: float
    theirs: float | None

    @classmethod
    def of(cls, name: str, predictions: np.ndarray, targets: np.ndarray, theirs: float | None) -> "Measured":
        """`predictions` is (seeds, *targets.shape)."""
        errors = ((predictions - targets) ** 2).reshape(len(predictions), -1).mean(axis=1)
        return cls(name, 100 * errors, 100 * float(predictions.var(axis=0, ddof=1).mean()), theirs)

    @property
    def floor(self) -> float:
        """The squared bias plus the noise, which the data cannot tell apart."""
        return float(self.errors.mean()) - self.variance


def _stderr(values: np.ndarray) -> float:
    return float(mean_and_stderr(values, np.ones(len(values)))[1])


def _table(rows: Sequence[Measured]) -> str:
    strict = rows[: len(PATCHES)]
    best, lines = min(strict, key=lambda row: row.errors.mean()), []
    for index, row in enumerate(rows):
        error = f"{row.errors.mean():.2f} ± {_stderr(row.errors):.2f}"
        if index < len(strict) and not beats(best.errors, row.errors, np.ones(len(row.errors))):
            error = f"**{error}**"
        excess = row.errors - strict[-1].errors
        cells = [
            row.name,
            "" if row.theirs is None else f"{row.theirs:.2f}",
            error,
            "" if row is strict[-1] else f"{excess.mean():+.2f} ± {_stderr(excess):.2f}".replace("-", "−"),
            f"{row.floor:.2f}",
            f"{row.variance:.2f}",
        ]
        lines.append(f"| {' | '.join(cells)} |")
    header = (
        "| Model | The authors' G-Net | Our error | Minus the sixth row's | Squared bias + noise | Variance |"
    )
    return "\n".join([header, "| --- |" + " ---: |" * 5, *lines])


def markdown(results: Mapping[str, Sequence[Measured]]) -> str:
    tables = (f"## {name}, {len(rows[0].errors)} seeds\n\n{_table(rows)}" for name, rows in results.items())
    return "\n\n".join(["# Inpainting", LEGEND, *tables]) + "\n"


def figure(results: Mapping[str, Sequence[Measured]]) -> Figure:
    """For each data set: the strict models' error against the group, and its two parts."""
    drawn = Figure(figsize=(9, 2.8 * len(results)), layout="constrained")
    places = np.arange(len(PATCHES))
    grid = drawn.subplots(len(results), 3, sharex=True, squeeze=False)
    for (error, floor, variance), (name, rows) in zip(grid, results.items(), strict=True):
        strict = rows[: len(PATCHES)]
        means, bars = [row.errors.mean() for row in strict], [2 * _stderr(row.errors) for row in strict]
        error.errorbar(places, means, bars, fmt="o-", markersize=4, color=COLOURS[0], label="ours ± 2 SE")
        error.plot(places, [row.theirs for row in strict], "x--", color="0.4", label="the authors' G-Net")
        error.set_ylabel(f"{name}\ntest error × 100")
        floor.plot(places, [row.floor for row in strict], "o-", markersize=4, color=COLOURS[1])
        floor.set_ylabel("squared bias + noise")
        variance.plot(places, [row.variance for row in strict], "o-", markersize=4, color=COLOURS[2])
        variance.set(ylabel="variance", ylim=(0, None))
    for ax in grid.flat:
        ax.spines[["top", "right"]].set_visible(False)
    for ax in grid[-1]:
        ax.set_xticks(places, map(str, PATCHES))
    drawn.legend(*error.get_legend_handles_labels(), frameon=False, loc="outside upper center", ncols=2)
    drawn.supxlabel("patches on a side, k: from all permutations (1) to no symmetry (28)", fontsize="medium")
    return drawn
