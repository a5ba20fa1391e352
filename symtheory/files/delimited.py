"""Delimited text as people save it. Every table that the package reads comes through here."""

from __future__ import annotations

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np

from symtheory._core.types import Floats
from symtheory.files.io import PathLike, read_text

_NUMBER = re.compile(r"[+\-−]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+\-−]?[0-9]+)?")
_MAYBE_THOUSANDS = re.compile(r"[+\-−]?[1-9][0-9]{0,2},[0-9]{3}")
_COMMENT = re.compile(r"\s*[#%]+(\s|$)")
_SAMPLE = 200  # lines that decide the delimiter
_MOST_TITLE_ROWS = 6
_MISSING = {"", "nan", "na", "null", "none", "inf"}

INDEX_HEADERS = {"", "unnamed0", "index", "id", "row", "frame", "step", "sample"}
TIME_HEADERS = {
    "t", "ts", "time", "times", "timestamp", "timestep", "unixts", "unixtime", "date", "datetime", "year",
    "month", "week", "day", "hour",
}  # fmt: skip


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def keyword(cell: str) -> str:
    """A header cell without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", cell.casefold())


def is_word(cell: str) -> bool:
    """Test whether a cell is text: neither a number nor a mark for a missing one."""
    return not is_number(cell) and keyword(cell) not in _MISSING


def are_words(cells: Sequence[str]) -> bool:
    """Whether the cells are labels: a stray word among numbers is an error to report, not a label."""
    return 2 * sum(map(is_word, cells)) >= len(cells) > 0


@dataclass(frozen=True)
class Table:
    """Rows of equal width, each with its line in the file. Titles and comments are in `remarks`."""

    path: str
    rows: list[list[str]]
    lines: list[int]
    remarks: list[str]
    delimiter: str

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def column(self, index: int) -> list[str]:
        return [row[index] for row in self.rows]

    def body(self) -> Table:
        """Return the table without its header row."""
        if len(self.rows) < 2:
            self.fail(0, "there is a header, but no data below it")
        return replace(self, rows=self.rows[1:], lines=self.lines[1:])

    def commented_titles(self) -> list[list[str]]:
        """The remarks that have a word for each column, the last first. `numpy.savetxt` writes its header so."""
        texts = [remark.lstrip("#% ") for remark in reversed(self.remarks)]
        rows = [re.split("[,;]", text) if re.search("[,;]", text) else text.split() for text in texts]
        return [[cell.strip() for cell in row] for row in rows if len(row) == self.width]

    def fail(self, row: int, problem: str) -> NoReturn:
        raise ValueError(f"{self.path}, line {self.lines[row]}: {problem}.")

    def numbers(self, columns: Sequence[int]) -> Floats:
        """The given columns as finite floats, with decimal points or decimal commas."""
        cells = [row[column] for row in self.rows for column in columns]

        def fail(index: int, problem: str) -> NoReturn:
            row, column = divmod(index, len(columns))
            self.fail(row, f"column {columns[column] + 1} {problem}")

        with_comma = [index for index, cell in enumerate(cells) if "," in cell and is_number(cell)]
        if with_comma:
            example = cells[with_comma[0]]
            if (point := next((cell for cell in cells if "." in cell), None)) is not None:
                fail(
                    with_comma[0],
                    f"holds {example!r}, but {point!r} has a point; write no thousands separators",
                )
            if self.delimiter != ";" and all(
                _MAYBE_THOUSANDS.fullmatch(cells[index]) for index in with_comma
            ):
                fail(
                    with_comma[0],
                    f"holds {example!r}, which may be a decimal or thousands; use decimal points",
                )
        values = np.array([_to_float(cell) for cell in cells])
        if not np.isfinite(values).all():
            index = int(np.isfinite(values).argmin())
            found = f"holds {cells[index][:40]!r}" if cells[index] else "is empty"
            fail(index, f"{found}, where a finite number must stand")
        return values.reshape(len(self.rows), len(columns))


def _to_float(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-")) if is_number(cell) else math.nan


def read_table(path: PathLike) -> Table:
    return parse_table(read_text(path), str(path))


def text_lines(text: str) -> tuple[list[str], list[str]]:
    """The lines, with comments blanked, and the comments."""
    # What looks the same must name the same node: a no-break space is a space, and é has one spelling.
    lines = unicodedata.normalize("NFC", text).replace("\xa0", " ").split("\n")
    comments = [line.strip() for line in lines if _COMMENT.match(line)]
    return ["" if _COMMENT.match(line) else line for line in lines], comments


def parse_table(text: str, path: str) -> Table:
    lines, remarks = text_lines(text)
    delimiter = _delimiter([line for line in lines if line.strip()][-_SAMPLE:])
    found = split_lines(lines, delimiter, path)
    if not found:
        raise ValueError(f"{path} holds no data.")
    counts = Counter(len(row) for _, row in found)
    width = max(counts, key=lambda size: (counts[size], size == len(found[-1][1])))
    # "#word" is a comment, unless it has the shape of the data: a hashtag can name a node.
    hashed = {line for line, row in found if len(row) != width and row[0].startswith(("#", "%"))}
    remarks += [lines[line - 1].strip() for line in sorted(hashed)]
    found = [(line, row) for line, row in found if line not in hashed]
    first_line, header = found[0]
    if len(header) == width - 1 and not is_number(header[0]):
        is_square = len(found) == width
        are_all_quoted = lines[first_line - 1].count('"') == 2 * len(header)
        if is_square or (are_all_quoted and lines[found[-1][0] - 1].startswith('"')):
            header.insert(0, "")  # R writes no cell above the row names
    start = _first_row(found, width, delimiter)
    remarks += [delimiter.join(row).strip(delimiter) for _, row in found[:start]]
    table = Table(
        path, [row for _, row in found[start:]], [line for line, _ in found[start:]], remarks, delimiter
    )
    used = [
        index for index in range(max(counts)) if any(index < len(row) and row[index] for row in table.rows)
    ]
    for index, row in enumerate(table.rows):
        if len(row) <= used[-1] or any(row[width:]):
            hint = (
                "; is a delimiter missing, or one too many?"
                if delimiter != " "
                else "; does a name hold a space?"
            )
            raise ValueError(
                f"{path}, line {table.lines[index]} has {len(row)} cells, but most have {width}{hint}"
            )
    return replace(table, rows=[row[used[0] : used[-1] + 1] for row in table.rows])


def split_lines(lines: list[str], delimiter: str, path: str) -> list[tuple[int, list[str]]]:
    """The rows that hold anything, with their line numbers."""
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader(io.StringIO("\n".join(lines)), delimiter=delimiter, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
    try:
        return [(line, row) for line, row in rows if any(row)]
    except csv.Error as error:
        raise ValueError(f"{path} is not a table: {error}; look for a stray quotation mark.") from None


def _delimiter(lines: list[str]) -> str:
    unquoted = [re.sub(r'"[^"]*"', "q", line) for line in lines]
    for candidate in "\t;|,":
        holding = [line for line in unquoted if candidate in (line.strip() if candidate == "\t" else line)]
        if not holding or (
            2 * len(holding) < len(lines) and (len(lines) > 8 or holding[-1] is not unquoted[-1])
        ):
            continue
        words = [line.split() for line in holding]
        if candidate == "," and all(
            len(w) > 1 and all(is_number(x) and x[-1] != "," for x in w if "," in x) for w in words
        ):
            break  # "a b 0,5": these are decimal commas
        if (
            candidate == "\t"
            and any("," in line or ";" in line for line in holding)
            and all(re.search(r"[,;]\t|\t[,;]", line) for line in holding)
        ):
            continue  # tabs that only pad another delimiter
        return candidate
    widths = {len(line.split()) for line in unquoted[len(unquoted) // 2 :]}
    return " " if widths - {1} and (len(widths) == 1 or 1 not in widths) else "\t"


def _first_row(found: list[tuple[int, list[str]]], width: int, delimiter: str) -> int:
    """Skip titles: text that fills one cell, stands apart, or has another width than the numbers below."""
    last = found[-1][1]
    filled = sum(map(bool, last))
    are_numbers = all(is_number(cell) for cell in last if cell)
    start = 0
    for index, (line, row) in enumerate(found[: min(_MOST_TITLE_ROWS, len(found) - 1)]):
        cells = [cell for cell in row if cell]
        is_odd = len(row) != width or len(cells) < filled - 1
        is_lone = len(cells) == 1 < filled
        if not is_odd and not is_lone:
            break
        stands_apart = found[index + 1][0] > line + 1
        is_short_header = len(row) == width - 1 and delimiter != " "
        if any(map(is_word, cells)) and (is_lone or stands_apart or (are_numbers and not is_short_header)):
            if any(cells[0] in other for _, other in found[index + 2 :]):
                break  # a name that recurs below: this is data with a cell missing
            start = index + 1
    return start
