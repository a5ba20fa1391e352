"""The record of a choice among symmetries, as the command select saves it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symtheory._core.tables import Tabular
from symtheory.estimators import Estimator

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Tabular):
    """`table` is the selector's, with the best row first, and `estimator` that row's, with its penalties.

    `theory` holds the diagnosis, `found` describes each symmetry that a search found, `holdout` has the
    errors on the rows that were kept from every choice, and `inputs` the files and settings.
    """

    table: pd.DataFrame
    estimator: Estimator
    theory: Mapping[str, Any]
    found: Mapping[str, Any]
    holdout: Mapping[str, Any] | None
    inputs: Mapping[str, Any]

    @property
    def best(self) -> str:
        return str(self.table["group"].iloc[0])

    @property
    def ridge(self) -> float | None:
        return self.estimator.as_dict().get("ridge")

    def plot(self, *, ax: Axes | None = None) -> Axes:
        from symtheory.plots import plot_selection

        return plot_selection(self.table, ax=ax)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a .json file, which `symtheory.load` reads back, or the table as .csv."""
        from symtheory.files.results import save

        return save(self, path)

    def __repr__(self) -> str:
        table = self.table.dropna(axis="columns", how="all").to_string(index=False, max_rows=40)
        return "\n".join([table, *(f"Note: {note}." for note in self.theory["notes"])])
