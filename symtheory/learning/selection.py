"""The record of a choice among symmetries, as the selector saves it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from symtheory._core.latex import Column
from symtheory.estimators import Estimator, engine_for
from symtheory.studies.comparison import Comparison

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

MEAN, LAST_VALUE = "mean", "last_value"
_LABELS = {MEAN: "predicting the mean", LAST_VALUE: "repeating the last value"}
THEORY_COLUMNS = {
    "bias": Column("estimated\nsquared bias"),
    "variance": Column("estimated\nvariance"),
    "crossover": Column("estimated\ncrossover $n$"),
    "f_statistic": Column("$F$ statistic"),
    "p_value": Column("$F$-test\n$p$-value", zero="$<10^{-300}$"),
}
"""The columns of a diagnosis, which a selection's table has too."""


def baseline_label(name: str) -> str:
    return _LABELS.get(name, name)


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Comparison):
    """A saved ranking. `table` has the best row first, and `estimator` is that row's, with its penalties.

    `theory` holds the diagnosis, `found` describes each symmetry that a search found, `holdout` has the
    errors on the rows that were kept from every choice, and `inputs` the files and settings. `gap`,
    `baselines`, `unbeaten` and `notes` are the selector's. `data` tells of the time axis, the missing values and how
    the `rows` relate.
    """

    kind = "selection"
    _columns: ClassVar[Mapping[str, Column]] = THEORY_COLUMNS | {
        "risk": Column("cross-validated\nmean squared error", error="stderr"),
        "excess": Column("excess error\nover the best", error="excess_stderr"),
        "scaled_risk": Column("with channels\nscaled alike"),
        "stability": Column("share of folds\nthat found it"),
    }
    _meaning_of_best = "the selected model"

    table: pd.DataFrame
    estimator: Estimator
    theory: Mapping[str, Any]
    found: Mapping[str, Any]
    holdout: Mapping[str, Any] | None
    inputs: Mapping[str, Any]
    gap: int
    baselines: Mapping[str, float]
    unbeaten: Sequence[str]
    notes: Sequence[str]
    data: Mapping[str, Any]

    @property
    def best(self) -> str:
        return str(self.table["group"].iloc[0])

    @property
    def ridge(self) -> float | None:
        return getattr(self.estimator, "ridge", None)

    @property
    def baseline_rows(self) -> list[dict[str, Any]]:
        """A row like those of the table for each baseline. It counts as a tie unless the best clearly beats it."""
        best = self.table["risk"].iloc[0]
        return [
            {"group": baseline_label(name), "estimator": "baseline", "dimension": 0, "risk": risk}
            | {"excess": risk - best, "is_tie": name in self.unbeaten}
            for name, risk in self.baselines.items()
        ]

    @property
    def _full_table(self) -> pd.DataFrame:
        import pandas as pd  # the figures import this module, and most of them need no pandas

        return pd.DataFrame([*self.table.to_dict("records"), *self.baseline_rows])

    @property
    def _shown_table(self) -> pd.DataFrame:
        return super()._shown_table.drop(columns=[] if engine_for(self.estimator).is_linear else "dimension")

    @property
    def _default_columns(self) -> list[str]:
        estimator = ["estimator"] if self.table["estimator"].nunique() > 1 else []
        dimension = ["dimension"] if engine_for(self.estimator).is_linear else []
        return ["group", *estimator, *dimension, "risk", *self.table.filter(["scaled_risk"])]

    def _legend(self, columns: Collection[str]) -> list[str]:
        of_theory = [] if THEORY_COLUMNS.keys().isdisjoint(columns) else self.theory["notes"]
        return [f"Note: {note}." for note in (*self.notes, *of_theory)]

    def plot(self, *, ax: Axes | None = None, legend: bool = True) -> Axes:
        from symtheory.plots import plot_selection

        return plot_selection(self.table, self.baselines, self.unbeaten, ax=ax, legend=legend)

    def __repr__(self) -> str:
        table = self._shown_table.dropna(axis="columns", how="all").to_string(index=False, max_rows=40)
        notes = [f"Note: {note}." for note in (*self.notes, *self.theory["notes"])]
        return "\n".join([table, *filter(None, [self.data.get("rows")]), *notes])
