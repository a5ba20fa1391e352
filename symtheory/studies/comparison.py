"""What every result that ranks symmetries shares: its interface, its ties, and its crossovers."""

from __future__ import annotations

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from symtheory._core.checks import one_of, whole_number
from symtheory._core.display import MATHS, html_table, without_silent_columns
from symtheory._core.latex import Column, latex_table
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_Key = TypeVar("_Key")
TIE = 2
"""Two measured risks are tied if their difference is within so many of its standard errors."""
_JUST_AFTER = 1e-9  # samples
_SAME_RISK = 1e-7  # a third symmetry that is better by less has not come between two others
_SHARED_COLUMNS = {"group": Column("symmetry"), "n": Column("$n$"), "dimension": Column("dim.")}
_FLAGS = {
    "is_approximate": "approximate formula",
    "is_forecast": "forecast, not measured",
    "is_tie": "not clearly beaten by the selected model",
}


class Comparison(ABC):
    """A result that ranks symmetries.

    Each has a `table`, which a notebook shows, and `best`. That is a name or, if the result has several sample
    sizes, for each the names that share the first place.
    """

    kind: ClassVar[str]
    """The result's name in a saved file."""
    _columns: ClassVar[Mapping[str, Column]]
    """The headings and the standard errors in `latex`. Any other column is headed by its name."""

    @property
    @abstractmethod
    def _meaning_of_best(self) -> str: ...

    @abstractmethod
    def plot(self, *, ax: Axes | None = None, legend: bool = True) -> Axes: ...

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a .json file, which `symtheory.load` reads back, or the table as .csv."""
        from symtheory.files.results import save

        return save(self, path)

    def latex(
        self, digits: int = 3, *, columns: Iterable[str] | None = None, maths: bool | None = None
    ) -> str:
        r"""Return the table as a LaTeX `tabular`, which needs only the package booktabs.

        The numbers of a column line up on the point. A value with a standard error or a margin
        reads `mean ± error`, and a missing one is a dash. The rows that are `best` are bold. Notes
        below the table mark approximate formulas, forecasts and interrupted runs, whatever the columns.

        Parameters
        ----------
        digits : int, default 3
            The least number of significant digits of a value. One that has a standard error is instead
            rounded to its error, which has `digits - 1`.
        columns : iterable of str, optional
            The columns of `table` to show, in this order. A value brings its standard error along. The
            default is the main ones, which fit the width of a page.
        maths : bool, optional
            Whether `$...$` in a name is mathematics. By default it is only within
            `with symtheory.plots.maths():`, and otherwise names are printed as they are. Scripts other
            than Latin and Greek need a preamble that supports them.

        Returns
        -------
        str
            The source of the `tabular`, to be placed in a `table` with a caption.

        Examples
        --------
        >>> from symtheory import LinearModel, group, tradeoff
        >>> model = LinearModel([[1, 0], [0, 2]], sigma_noise=2)
        >>> result = tradeoff(model, {"none": None, "$S_2$": group("S2")}, n=40)
        >>> print(result.latex(columns=["group", "risk"], maths=True))
        \begin{tabular}{@{}lr@{}}
        \toprule
        symmetry & risk \\
        \midrule
        \fontseries{b}\selectfont none & \fontseries{b}\selectfont 0.432 \\
        $S_2$ & 0.716 \\
        \bottomrule
        \multicolumn{2}{@{}p{16em}@{}}{\footnotesize\raggedright Bold: least predicted risk.}
        \end{tabular}
        """
        table = self._full_table
        shown = self._chosen_columns(table, columns)
        best = self.best  # type: ignore[attr-defined]
        if isinstance(best, Mapping):
            are_bold = [name in best[n] for name, n in zip(table["group"], table["n"], strict=True)]
        else:  # a group may have a row for each estimator, of which the first is its best
            are_bold = list((table["group"] == best) & ~table["group"].duplicated())
        legend = [f"Bold: {self._meaning_of_best}."] if any(are_bold) else []
        if any(column.error not in ("", "margin") for column in shown.values()):
            legend.append("± is one standard error.")
        return latex_table(
            table,
            shown,
            are_bold=are_bold,
            remarks=[self._remarks(row) for row in table.to_dict("records")],
            legend=legend + self._legend(shown),
            digits=whole_number(digits, "digits"),
            maths=MATHS.get() if maths is None else maths,
        )

    def _chosen_columns(self, table: pd.DataFrame, names: Iterable[str] | None) -> dict[str, Column]:
        """Return the named columns, but for the notes and the errors that are shown with other columns."""
        known = {name: Column(name.removeprefix("is_").replace("_", " ")) for name in table}
        known |= {
            name: each for name, each in (_SHARED_COLUMNS | dict(self._columns)).items() if name in table
        }
        for column in self._columns.values():
            if column.error not in ("", "margin"):
                known[column.error] = Column("standard error of\n" + column.heading.replace("\n", " "))
        if names is None:
            names = self._default_columns
        names = [names] if isinstance(names, str) else names
        chosen = {name: known[one_of(name, "an entry of columns", known)] for name in names}
        implied = {"note", *(column.error for column in chosen.values())}
        if chosen.keys() <= implied:
            raise ValueError(f"columns is {list(chosen)}; name at least one, such as 'group'.")
        return {name: column for name, column in chosen.items() if name not in implied}

    @property
    @abstractmethod
    def _default_columns(self) -> list[str]: ...

    def _remarks(self, row: Mapping[str, Any]) -> list[str]:
        """Return what a reader must know about a row, whichever columns are shown."""
        flagged = [remark for flag, remark in _FLAGS.items() if row.get(flag) and not math.isnan(row["risk"])]
        return [*flagged, row["note"]] if row.get("note") else flagged

    def _legend(self, columns: Collection[str]) -> list[str]:
        """Return the sentences that go below a table of these columns."""
        return []

    @property
    def _full_table(self) -> pd.DataFrame:
        """All the rows and columns that can be shown."""
        return self.table  # type: ignore[attr-defined]

    @property
    def _shown_table(self) -> pd.DataFrame:
        return without_silent_columns(self._full_table)

    def _repr_html_(self) -> str:
        return html_table(self._shown_table)

    def __repr__(self) -> str:
        return str(self._shown_table.to_string(index=False, max_rows=60))


def least(risks: Mapping[_Key, float], tolerance: float = ROUNDING) -> list[_Key]:
    """Return the keys that share the least of some exact risks; none if one is unknown, or none is finite."""
    limit = float(np.min(list(risks.values()), initial=math.inf)) * (1 + tolerance)
    return [key for key, risk in risks.items() if risk <= limit < math.inf]


def mean_and_stderr(errors: Floats, weights: Floats | Ints) -> tuple[Any, Any]:
    """Return the mean and its standard error, over a last axis of folds with these total weights."""
    mean = np.average(errors, axis=-1, weights=weights)
    if len(weights) == 1:
        return mean, np.full_like(mean, np.nan)
    spread = np.average((errors - mean[..., None]) ** 2, axis=-1, weights=weights)
    return mean, np.sqrt(spread / (len(weights) - 1))


def beats(
    first: Floats, second: Floats, weights: Floats | Ints, *, overcount: float = 1, margin: float = 0
) -> Any:
    """Test whether the errors `first` are below `second` on the same folds by more than a statistical tie.

    The folds pair the errors, so their difference is far surer than either. `overcount` folds count as one
    independent one. `margin` is a further uncertainty of the difference, such as a forecast's.
    """
    excess, stderr = mean_and_stderr(second - first, weights)
    rounding = ROUNDING * np.average(second, axis=-1, weights=weights)
    return excess > np.hypot(TIE * np.nan_to_num(stderr) * math.sqrt(overcount), margin) + rounding


@dataclass(frozen=True)
class Crossover:
    """At `n`, the best group changes from `before` to `after`, which both have this risk there."""

    n: float
    risk: float
    before: str
    after: str


@dataclass(frozen=True)
class CrossoverFinder:
    """Finds where the lowest of some risks changes, as functions of a real n.

    `best(n)` gives the names that share the least `risk(name, n)`, or none where that is unknown. A crossover is
    found to the relative `precision`.
    """

    risk: Callable[[str, float], float]
    best: Callable[[float], Sequence[str]]
    precision: float = ROUNDING

    def along(self, sizes: Iterable[float]) -> list[Crossover]:
        """Return the crossovers between these increasing sizes. A pair that cancels between two of them is missed."""
        found, leaders, last_known, previous = [], list[str](), list[str](), 0.0
        for n in sizes:
            best = self.best(n)
            if best and last_known and not leaders:
                # A group that led before a peak, and still does just after it, may be overtaken within one sample.
                previous += _JUST_AFTER
                leaders = [name for name in last_known if name in self.best(previous)]
            remaining = [name for name in leaders if name in best]
            if leaders and best and not remaining:
                found += self._between(previous, leaders[0], n, best[0])
            leaders, previous = remaining or list(best), n
            last_known = leaders or last_known
        return found

    def _between(self, low: float, before: str, high: float, after: str) -> list[Crossover]:
        from scipy.optimize import brentq

        def risk(name: str, n: float) -> float:
            value = self.risk(name, n)
            # A formula fails between two sizes only at a peak.
            return math.inf if math.isnan(value) else value

        def excess(n: float) -> float:
            """Return a number with the sign of the risk of `after` less that of `before`, even if one is infinite."""
            return math.atan2(risk(after, n), risk(before, n)) - math.pi / 4

        if excess(low) > 0 > excess(high):
            n = brentq(excess, low, high, rtol=self.precision)
        else:  # the two are tied at one end, and rounding has put the root just outside
            n = min(low, high, key=lambda end: abs(excess(end)))
        level = min(risk(before, n), risk(after, n))
        for third in self.best(n)[:1]:
            if low < n < high and risk(third, n) < level * (1 - _SAME_RISK):
                return self._between(low, before, n, third) + self._between(n, third, high, after)
        return [Crossover(n, level, before, after)] if level < math.inf else []
