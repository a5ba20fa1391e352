"""Delimited text as people save it. Every table that the package reads comes through here."""

from __future__ import annotations

import csv
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NoReturn

import numpy as np
from numpy.dtypes import StringDType

from symtheory._core.types import Floats, Mask
from symtheory.files.io import PathLike, read_text

_NUMBER = re.compile(r"[+\-−]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+\-−]?[0-9]+)?")
_MAYBE_THOUSANDS = re.compile(r"[+\-−]?[1-9][0-9]{0,2},[0-9]{3}")
_COMMENT = re.compile(r"\s*[#%]+(\s|$)")
_SAMPLE = 200  # lines that decide the delimiter
_MOST_TITLE_ROWS = 6
_MISSING = {"", "nan", "na", "null", "none", "inf"}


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

    def fail_on_width(self, line: int, count: int, width: int) -> NoReturn:
        is_spaced = self.delimiter == " "
        hint = "does a name hold a space?" if is_spaced else "is a delimiter missing, or one too many?"
        raise ValueError(f"{self.path}, line {line} has {count} cells, but most have {width}; {hint}")

    def numbers(self, columns: Sequence[int], missing: Collection[str] = (), remedy: str = "") -> Floats:
        """The given columns as finite floats, with decimal points or decimal commas. The `missing` marks give NaN."""
        cells = np.array(list(map(self.column, columns)), StringDType()).reshape(-1, len(self.rows)).T
        is_missing, has_comma = np.isin(cells, list(missing)), np.strings.find(cells, ",") >= 0

        def fail(places: Mask, problem: str) -> NoReturn:
            row, column = np.argwhere(places)[0]
            found = f"holds {cells[row, column][:40]!r}" if cells[row, column] else "is empty"
            self.fail(row, f"column {columns[column] + 1} {found}, {problem}")

        plain = np.strings.replace(np.strings.replace(cells, ",", "."), "−", "-")
        plain[is_missing] = "nan"
        try:
            values = plain.astype(np.float64)
            is_bad = ~np.isfinite(values) | (np.strings.find(cells, "_") >= 0)  # Python reads 1_2 as 12
        except ValueError:
            is_bad = ~np.vectorize(is_number)(cells.astype(object))
        if (is_bad := is_bad & ~is_missing).any():
            fail(is_bad, f"where a finite number must stand{remedy}")
        if has_comma.any():
            if (points := cells[(np.strings.find(cells, ".") >= 0) & ~is_missing]).size:
                fail(has_comma, f"but {points[0]!r} has a point; write no thousands separators")
            if self.delimiter != ";" and all(map(_MAYBE_THOUSANDS.fullmatch, cells[has_comma])):
                fail(has_comma, "which may be a decimal or thousands; use decimal points")
        return np.asarray(values)


def read_table(path: PathLike) -> Table:
    return parse_table(read_text(path), str(path))


def text_lines(text: str) -> tuple[list[str], list[str]]:
    """The lines, with comments blanked, and the comments."""
    # What looks the same must name the same node: a no-break space is a space, and é has one spelling.
    lines = unicodedata.normalize("NFC", text).replace("\xa0", " ").split("\n")
    comments = [line.strip() for line in lines if _COMMENT.match(line)]
    return ["" if _COMMENT.match(line) else line for line in lines], comments


def parse_table(text: str, path: str) -> Table:
    table, width = find_table(*text_lines(text), path)
    columns = range(max(map(len, table.rows)))
    used = [index for index in columns if any(index < len(row) and row[index] for row in table.rows)]
    for line, row in zip(table.lines, table.rows, strict=True):
        if len(row) <= used[-1] or any(row[width:]):
            table.fail_on_width(line, len(row), width)
    return replace(table, rows=[row[used[0] : used[-1] + 1] for row in table.rows])


def find_table(lines: list[str], remarks: list[str], path: str, most: int | None = None) -> tuple[Table, int]:
    """Return the rows below any titles, or the first `most`, and their usual width. They may yet differ in that."""
    delimiter = _delimiter([line for line in lines if line and not line.isspace()][-_SAMPLE:])
    found = split_lines(lines, delimiter, path, most)
    if not found:
        raise ValueError(f"{path} holds no data.")
    counts = Counter(len(row) for _, row in found)
    width = max(counts, key=lambda size: (counts[size], size == len(found[-1][1])))
    # "#word" is a comment, unless it has the shape of the data: a hashtag can name a node.
    hashed = {line for line, row in found if len(row) != width and row[0].startswith(("#", "%"))}
    remarks = remarks + [lines[line - 1].strip() for line in sorted(hashed)]
    found = [(line, row) for line, row in found if line not in hashed]
    first_line, header = found[0]
    if len(header) == width - 1 and not is_number(header[0]):
        are_all_quoted = lines[first_line - 1].count('"') == 2 * len(header)
        if len(found) == width or (are_all_quoted and lines[found[-1][0] - 1].startswith('"')):
            header.insert(0, "")  # R writes no cell above the row names
    start = _first_row(found, width, delimiter)
    remarks += [delimiter.join(row).strip(delimiter) for _, row in found[:start]]
    rows, numbers = [row for _, row in found[start:]], [line for line, _ in found[start:]]
    return Table(path, rows, numbers, remarks, delimiter), width


def split_lines(
    lines: list[str], delimiter: str, path: str, most: int | None = None, empty_width: float = math.inf
) -> list[tuple[int, list[str]]]:
    """The first `most` rows that hold anything, or `empty_width` empty cells, with their line numbers."""
    spaced = (line.replace("\t", " ").strip() if delimiter == " " else line for line in lines)
    reader = csv.reader((f"{line}\n" for line in spaced), delimiter=delimiter, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
    try:
        return list(islice(((line, row) for line, row in rows if any(row) or len(row) >= empty_width), most))
    except csv.Error as error:
        raise ValueError(f"{path} is not a table: {error}; look for a stray quotation mark.") from None


def _delimiter(lines: list[str]) -> str:
    unquoted = [re.sub(r'"[^"]*"', "q", line) for line in lines]
    for candidate in "\t;|,":
        holding = [line for line in unquoted if candidate in (line.strip() if candidate == "\t" else line)]
        is_rare = 2 * len(holding) < len(lines)
        if not holding or (is_rare and (len(lines) > 8 or holding[-1] is not unquoted[-1])):
            continue
        words = [line.split() for line in holding]
        if candidate == "," and all(
            len(w) > 1 and all(is_number(x) and x[-1] != "," for x in w if "," in x) for w in words
        ):
            break  # "a b 0,5": these are decimal commas
        if candidate == "\t" and all(re.search(r"[,;]\t|\t[,;]", line) for line in holding):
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
        # A header is wider than the rows below it if those lack their last, empty cells.
        is_wide_header = len(row) > width and delimiter != " " and any(map(is_number, found[index + 1][1]))
        is_odd = (len(row) != width and not is_wide_header) or len(cells) < filled - 1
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
