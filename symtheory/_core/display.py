"""Tables for notebooks, and the switch for mathematics in names. By default users' text stays text."""

from __future__ import annotations

import reprlib
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = _LONGEST_NAME = 60
MATHS = ContextVar("maths", default=False)
"""Whether `$...$` in a name is mathematics, in figures and in LaTeX tables. `plots.maths` sets it."""


def without_silent_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the columns that say nothing: those of empty notes, or of flags that are all off."""
    silent = [name for name, column in table.items() if column.dtype.kind not in "iuf" and not column.any()]
    return table.drop(columns=silent)


def html_table(table: pd.DataFrame) -> str:
    # These two classes keep a notebook from reading dollar signs in a name as mathematics.
    classes = ["tex2jax_ignore", "mathjax_ignore"]
    return str(table.to_html(index=False, max_rows=_MOST_ROWS, classes=classes, float_format="{:.5g}".format))


def name_of(function: object) -> str:
    """Return a short name for a user's function or callable object, without its address in memory."""
    if isinstance(function, partial):
        options = ", ".join(f"{name}={reprlib.repr(value)}" for name, value in function.keywords.items())
        return f"{name_of(function.func)}({options})"
    text = getattr(function, "__name__", None) or repr(function)
    is_plain = len(text) <= _LONGEST_NAME and text.isprintable() and " at 0x" not in text
    return text if is_plain else type(function).__name__


@dataclass(frozen=True)
class Absent:
    """Stands in for a user's function or regressor, of which a saved result holds only the name."""

    name: str

    def __call__(self, *arguments: object) -> NoReturn:
        raise ValueError(f"{self.name} was saved without its code; pass your own.")

    __sklearn_clone__ = get_params = predict = __call__

    def __repr__(self) -> str:
        return self.name
