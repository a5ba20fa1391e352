"""Learning curves, as a result."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from symtheory._core.display import Tabular

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Point:
    """Mean squared errors per output, noise included. `low` to `high` is a 95% band for the risk.

    `floor` is the squared bias plus the noise, which data cannot tell apart. Where there is no number,
    `note` says why.
    """

    group: str
    n: int
    risk: float
    floor: float
    variance: float
    low: float
    high: float
    is_forecast: bool
    note: str = ""


@dataclass(frozen=True)
class Change:
    """Near `n`, `after` takes over from `before`. From `low` to `high` the two are tied within their error.

    Those two are sizes of the table, or 0 and infinity where the tie lasts to its end.
    """

    n: float
    risk: float
    before: str
    after: str
    low: float
    high: float
    is_forecast: bool


@dataclass(frozen=True, repr=False)
class LearningCurves(Tabular):
    """The risk of each symmetry against the number of samples, from `samples` rows of data.

    `best` holds for each n the group of least risk, and after it those that are tied with it. `gap` rows
    were left out between the training sets and the rows that judged them.
    """

    rows: tuple[Point, ...]
    best: Mapping[int, tuple[str, ...]]
    changes: tuple[Change, ...]
    estimator: str
    samples: int
    gap: int

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self.rows))

    def crossovers(self) -> list[Change]:
        """Where the best group changes: at how many samples to drop a symmetry."""
        return list(self.changes)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Risk against n, with forecasts drawn apart. `plots.plot_floor_and_variance` splits it at one n."""
        from symtheory.plots import plot_learning_curves

        return plot_learning_curves(self, ax=ax)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a .json file, which `symtheory.load` reads back, or the table as .csv."""
        from symtheory.files.results import save

        return save(self, path)

    def as_dict(self) -> dict[str, Any]:
        return {
            "estimator": self.estimator,
            "samples": self.samples,
            "gap": self.gap,
            "best": {str(n): list(names) for n, names in self.best.items()},
            "crossovers": [asdict(change) for change in self.changes],
            "rows": [asdict(row) for row in self.rows],
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> LearningCurves:
        return cls(
            tuple(Point(**row) for row in saved["rows"]),
            {int(n): tuple(names) for n, names in saved["best"].items()},
            tuple(Change(**change) for change in saved["crossovers"]),
            saved["estimator"],
            saved["samples"],
            saved["gap"],
        )

    def __repr__(self) -> str:
        return str(self.shown_table.to_string(index=False, max_rows=60))
