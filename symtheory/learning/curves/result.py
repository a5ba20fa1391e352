"""Learning curves, as a result."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from symtheory._core.latex import Column
from symtheory.studies.comparison import Comparison, Crossover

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
class MeasuredCrossover(Crossover):
    """Near `n`, `after` takes over from `before`. From `low` to `high` the two are tied within their error.

    Those two are sizes of the table, or 0 and infinity where the tie lasts to its end.
    """

    low: float
    high: float
    is_forecast: bool


@dataclass(frozen=True, repr=False)
class LearningCurves(Comparison):
    """The risk of each symmetry against the number of samples, from `samples` rows of data.

    `best` holds for each n the group of least risk, and after it those that are tied with it. `gap` rows
    were left out between the training sets and the rows that judged them. `data` tells of the time axis and the
    missing values.
    """

    kind = "curves"
    _columns: ClassVar[Mapping[str, Column]] = {
        "risk": Column("mean squared\nerror"),
        "floor": Column("squared bias\nplus noise", beside="risk"),
        "variance": Column("variance", beside="risk"),
        "low": Column("95% band\nfrom", beside="risk"),
        "high": Column("95% band\nto", beside="risk"),
    }
    _meaning_of_best = "the best at each sample size, and those statistically tied with it"

    rows: tuple[Point, ...]
    best: Mapping[int, tuple[str, ...]]
    changes: tuple[MeasuredCrossover, ...]
    estimator: str
    samples: int
    gap: int
    data: Mapping[str, Any]

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self.rows))

    @property
    def _default_columns(self) -> list[str]:
        return ["group", "n", "risk", "low", "high"]

    @property
    def notes(self) -> list[str]:
        """Sentences on how the rows relate, and on the ranking."""
        notes = list(filter(None, [self.data.get("rows")]))
        if self.data.get("is_scaled"):
            notes.append("The ranking goes by scaled risks, in which the output channels count alike.")
        if not self.changes and len({names[0] for names in self.best.values() if names}) > 1:
            notes.append("The lead changes hands, but not clearly enough to place a crossover.")
        return notes

    def _legend(self, columns: Collection[str]) -> list[str]:
        return self.notes

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *self.notes])

    def crossovers(self) -> list[MeasuredCrossover]:
        """Return where the best group clearly changes: at how many samples to drop a symmetry."""
        return list(self.changes)

    def plot(self, *, ax: Axes | None = None, legend: bool = True) -> Axes:
        """Risk against n, with forecasts drawn apart. `plots.plot_floor_and_variance` splits it at one n."""
        from symtheory.plots import plot_learning_curves

        return plot_learning_curves(self, ax=ax, legend=legend)
