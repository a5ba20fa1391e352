"""A data file's cells, as pandas parses them, and the options for reading them."""

from __future__ import annotations

import shlex
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.checks import as_items, require_entries
from symtheory._core.types import Floats
from symtheory.columns.names import folded
from symtheory.files.delimited import Table, are_words, find_table, split_lines, text_lines
from symtheory.files.headers import header_and_body
from symtheory.files.io import PathLike, read_text
from symtheory.files.matrix_files import read_array
from symtheory.learning.series.dates import are_times
from symtheory.learning.series.suspects import without_codes

_MARKS = ("", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "null", "NULL", "None")
_HEAD, _HEAD_LINES = 50, 200  # so many rows show the header and the kinds of the columns


@dataclass(frozen=True)
class Reading:
    """How to read a data file. Each is an option of the commands, and a model keeps those of its fit."""

    time: Sequence[str] = ()
    node_column: str | None = None
    value_column: Sequence[str] = ()
    missing: Sequence[str] = ()
    drop: Sequence[str] = ()
    date_format: str | None = None
    encoding: str | None = None
    header: bool | None = None

    @staticmethod
    def of(**options: Any) -> Reading:
        for name in ("time", "value_column", "missing", "drop"):
            options[name] = as_items(options.get(name))
        if not isinstance(names := options.get("node_column"), str | None):
            options["node_column"] = ",".join(as_items(names))
        return Reading(**options)

    @property
    def columns(self) -> list[str]:
        return [*self.time, *filter(None, [self.node_column]), *self.value_column, *self.drop]


@dataclass(frozen=True)
class Sheet:
    """The columns of `frame` count from 0, and its index holds the file's lines. `texts` are the columns of words."""

    path: str
    frame: pd.DataFrame
    header: Sequence[str] | None = None
    texts: Collection[int] = ()
    as_written: Callable[[], Table] | None = None
    """A function that gives the same rows as text, for what pandas did not take for numbers."""
    origin: str = ""
    """The shape that the file had, if it was another."""

    def title(self, column: int) -> str:
        return (self.header[column] if self.header else "") or f"column {column + 1}"

    def titles(self, columns: Iterable[int]) -> list[str]:
        return list(map(self.title, columns))

    def listed(self, columns: Iterable[int]) -> str:
        """Write some columns as the value of an option."""
        names = {column: self.title(column).removeprefix("column ") for column in columns}
        return shlex.quote(",".join(str(x + 1) if "," in name else name for x, name in names.items()))

    def find(self, names: Iterable[str | None]) -> list[int]:
        """Return the columns that have these titles, or else these numbers from 1. Other names are passed over."""
        wanted = [folded(name) for name in names if name]
        places = {str(x + 1): x for x in self.frame if wanted}
        places |= {folded(self.title(x)): x for x in self.frame if wanted}
        lists = ([name] if name in places else as_items(name) for name in wanted)  # one title may hold commas
        return [places[name] for items in lists if set(items) <= set(places) for name in items]

    def others(self, *taken: Iterable[int]) -> list[int]:
        return sorted(set(self.frame).difference(*taken))

    @cached_property
    def labels(self) -> list[int]:
        """The columns of text. Past the first, that is none which may be numbers in another form, such as 5% or $2."""
        texts = {column: self.text(column) for column in self.frame if column in self.texts}
        return [
            column
            for column, cells in texts.items()
            if column == self.frame.columns[0] or are_times(cells[:9]) or not cells.str.match(r"\W*\d").any()
        ]

    def clock(self, names: Sequence[str] = (), date_format: str | None = None) -> list[int]:
        """Return the columns of times that are named, or else those that hold dates or times of day.

        Of several, the first with a date of its own for each row is enough.
        """
        if named := self.find(names):
            return named
        found = [x for x in self.frame if x in self.texts and are_times(self.frame[x][:9], date_format)]
        if len(found) < 2 or len(self.frame) < 2:
            return found
        dates = [x for x in found if ":" not in self.frame[x].iloc[0][:3] and self.frame[x].is_unique]
        return dates[:1] or found

    @property
    def index(self) -> list[int]:
        """The first column if it has no title, as that of a DataFrame's index has none."""
        return [0] * bool(self.header and 0 in self.frame and self.header[0] in ("", "Unnamed: 0"))

    def text(self, column: int) -> pd.Series:
        cells = self.frame[column]
        if cells.dtype.kind in "iuf":
            cells = cells.map(str, "ignore").str.removesuffix(".0")
        return cells.fillna("")

    def keys(self, columns: Sequence[int]) -> pd.DataFrame:
        return pd.DataFrame({column: self.text(column) for column in columns})

    def numbers(self, columns: Sequence[int], codes: Sequence[str] = ()) -> Floats:
        """Return some columns, with NaN for the `codes` and for the usual marks of a missing value."""
        frame = self.frame[columns]
        is_parsed = all(kind.kind in "iuf" for kind in frame.dtypes)
        values = frame.to_numpy(np.float64) if is_parsed else np.array(np.inf)
        if self.as_written and np.isinf(values).any():
            remedy = "; remove a row that is no sample, name a mark with --missing, or a column with --drop"
            values = self.as_written().numbers(columns, (*_MARKS, *codes), remedy)
        return without_codes(values, codes)


def array_sheet(path: PathLike, channels: int) -> Sheet:
    array = read_array(path)
    if sparse.issparse(array):
        require_entries(array.shape[0] * array.shape[1], str(path), "use fewer samples")
        array = array.toarray()
    if not array.ndim or not array.size or array.dtype.kind not in "biuf" or np.isinf(array).any():
        raise ValueError(f"{path} holds no samples of finite real numbers.")
    if channels > 1 and array.ndim > 2 and channels not in (array.shape[-1], np.prod(array.shape[2:])):
        raise ValueError(
            f"{path} has shape {array.shape}; with {channels} channels, save it as (samples, nodes, {channels})."
        )
    rows = array.reshape(len(array), -1)
    return Sheet(str(path), pd.DataFrame(rows, range(1, len(rows) + 1), dtype=np.float64))


def text_sheet(path: PathLike, reading: Reading, known: set[str], channels: int) -> Sheet:
    """Read a table whose nodes may be `known`. Its top shows its form, and pandas parses the rest if it is plain."""
    encoding, is_file = reading.encoding or "utf-8", Path(path).is_file()  # a pipe can be read only once
    text = read_text(path, encoding, _HEAD_LINES if is_file else None)
    head, width = find_table(*text_lines(text), str(path), _HEAD)
    widest = max(map(len, head.rows))
    head = replace(head, rows=[row + [""] * (widest - len(row)) for row in head.rows])
    header, body = header_and_body(head, known, channels, reading.header)
    width = max(i for i, title in enumerate(header) if title or not i) + 1 if header else width
    start = head.lines[0] if body is head else head.lines[-len(body.rows) - 1] + 1
    # Names and times stay as they are written: NA may be a node, and 01 is not 1.
    texts = {i for i in range(width) if are_words(cells := body.column(i)[:9]) or are_times(cells)}
    named = {
        folded(name) for name in (*reading.time, reading.node_column, *as_items(reading.node_column)) if name
    }
    texts |= {i for i, title in enumerate(header or ()) if folded(title) in named}
    if are_times(body.column(0)[:9], reading.date_format):
        texts.add(0)
    as_written = cache(
        lambda: _as_written(head, read_text(path, encoding) if is_file else text, start, width)
    )
    # pandas would not see a cell that is missing between spaces, and a stray quotation mark would join its lines.
    has_odd_quote = any(line.count('"') % 2 for line in text.split("\n")[: start - 1])
    is_plain = head.delimiter != " " and not has_odd_quote and f'{head.delimiter} "' not in text
    # After skipping a line that ends in a bare CR, pandas drops an empty first cell and shifts its row.
    is_plain &= all(row[0] for row in body.rows[:1])
    frame = _parsed(body, encoding, start, width, texts) if is_file and is_plain else None
    if frame is None:
        frame = pd.DataFrame(as_written().rows, as_written().lines, dtype=object)
    untitled = [i for i in frame if not (header and header[i]) and not any(body.column(i))]
    empty = [i for i in untitled if (frame[i].isna() | (frame[i] == "")).all()]
    return Sheet(str(path), frame.drop(columns=empty), header, texts, as_written)


def _parsed(top: Table, encoding: str, start: int, width: int, texts: set[int]) -> pd.DataFrame | None:
    """Return the rows from the line `start` on; None if one is blank, a comment or too long, or holds a stray word."""
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                Path(top.path).resolve(),
                sep=top.delimiter,
                decimal="," if top.delimiter == ";" and "," in "".join(top.rows[-1]) else ".",
                encoding=encoding,
                skiprows=start - 1,
                names=range(top.width),
                converters=dict.fromkeys(texts, "{} ".format),  # so that NA is not read as missing
                na_values=_MARKS,
                keep_default_na=False,
                skip_blank_lines=False,
            )
    except ValueError:
        return None
    for column in texts:
        frame[column] = frame[column].str.strip()
    has_stray_word = any(
        kind.kind not in "iuf" for column, kind in frame.dtypes.items() if column not in texts
    )
    has_comment = 0 in texts and frame[0].str.startswith(("#", "%")).any()
    rows = frame[frame[0] == "" if 0 in texts else frame[0].isna()]  # only these can be blank
    has_blank = len(rows) and rows.isin(["", np.nan]).all(axis=1).any()
    if has_stray_word or has_comment or has_blank or frame.iloc[:, width:].count().any():
        return None
    return frame.iloc[:, :width].set_axis(range(start, start + len(frame)))


def _as_written(head: Table, text: str, start: int, width: int) -> Table:
    """Return the rows from the line `start` on. One may lack its last cells, unless spaces leave open which."""
    lines = [""] * (start - 1) + text_lines(text)[0][start - 1 :]
    found = split_lines(lines, head.delimiter, head.path, empty_width=width)
    found = [(line, row) for line, row in found if len(row) >= width or not row[0].startswith(("#", "%"))]
    for line, row in found:
        if any(row[width:]) or (head.delimiter == " " and len(row) < width):
            head.fail_on_width(line, len(row), width)
    rows = [row[:width] + [""] * (width - len(row)) for _, row in found]
    return replace(head, rows=rows, lines=[line for line, _ in found])
