"""Data files: a row for each sample, and columns that belong to nodes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import sparse

from symtheory._core.checks import real_array, require_entries
from symtheory._core.types import Floats
from symtheory.columns.layout import Columns, Layout
from symtheory.columns.matching import match, match_again, match_pair
from symtheory.columns.names import Nodes, folded, is_numbered, some, without_zero_fraction
from symtheory.files.delimited import (
    INDEX_HEADERS,
    TIME_HEADERS,
    Table,
    are_words,
    keyword,
    read_table,
)
from symtheory.files.io import PathLike, suffix_of, unescaped
from symtheory.files.matrix_files import ARRAY_SUFFIXES, read_array

# A first row of whole numbers is a header if a sample like those below would be all whole this rarely.
_TOO_RARE = 1e-3
_ROWS_COMPARED = 50
_FEWEST_STEPS = 10  # fewer measurements may rise evenly by chance
_IDS_APART = 100  # times the largest value below: a first row of such whole numbers is no sample
_MOST_IDS_APART = 10  # likewise for the median of several distinct ones
_ROW_LABELS = INDEX_HEADERS | TIME_HEADERS
_SUMMARIES = {"total", "totals", "grandtotal", "sum", "mean", "average"}


@dataclass(frozen=True)
class DataFile:
    """A file's samples, with the columns as it has them. It prints how it was read."""

    path: str
    values: Floats
    layout: Layout
    skipped: tuple[str, ...] = ()
    """The titles of the columns that hold no data of a node."""
    row_labels: Sequence[Sequence[str]] = ()
    """The cells of each of those columns, such as times or row numbers."""

    @property
    def columns(self) -> Columns:
        return self.layout.labels or self.layout.width

    def __str__(self) -> str:
        skipped = f"; skipped {some(self.skipped, 8)}" if self.skipped else ""
        return f"{self.path}: {self.values.shape[1]:,} columns {self.layout}{skipped}."


def read_samples(path: PathLike, nodes: Nodes = None, channels: int = 1) -> DataFile:
    """One file of samples or one series, with `channels` columns for each node."""
    found = _read(path, nodes, channels)
    return replace(found, layout=match(found.columns, nodes, channels, found.path))


def read_pair(
    x_path: PathLike, y_path: PathLike, nodes: Nodes = None, channels: tuple[int, int] = (1, 1)
) -> tuple[DataFile, DataFile]:
    """Inputs and outputs on the same nodes, row for row."""
    x = _read(x_path, nodes, channels[0])
    named_by_x = None if isinstance(x.columns, int) else list(dict.fromkeys(x.columns))
    y = _read(y_path, nodes or named_by_x, channels[1])
    if len(x.values) != len(y.values):
        raise ValueError(
            f"{x_path} has {len(x.values)} samples and {y_path} has {len(y.values)}; "
            "give one row of each for every sample."
        )
    if any(_are_misaligned(ours, theirs) for ours in x.row_labels for theirs in y.row_labels):
        raise ValueError(
            f"{x_path} and {y_path} label the same rows in different orders; keep the rows that both have, "
            "and sort both by their labels."
        )
    if _begin_with_one_header(x, y):
        raise ValueError(
            f"{x_path} and {y_path} begin with the same numbers, which may be column names or a sample; "
            "list the names with --nodes FILE, or put a header of words above them."
        )
    inputs, outputs = match_pair(x.columns, y.columns, nodes, channels, (x.path, y.path))
    return replace(x, layout=inputs), replace(y, layout=outputs)


def _begin_with_one_header(x: DataFile, y: DataFile) -> bool:
    """Test whether two text files without labels hold the same distinct numbers in their first row, and only there."""
    are_text = not any(suffix_of(file.path) in ARRAY_SUFFIXES for file in (x, y))
    if not are_text or x.layout.labels or y.layout.labels or x.values.shape != y.values.shape:
        return False
    is_same = (np.sort(x.values[:_ROWS_COMPARED]) == np.sort(y.values[:_ROWS_COMPARED])).all(axis=1)
    are_distinct = len(set(x.values[0])) == x.layout.width > 2
    return are_distinct and len(is_same) > 1 and np.flatnonzero(is_same).tolist() == [0]


def _are_misaligned(first: Sequence[str], second: Sequence[str]) -> bool:
    """Test whether two files share most row labels at varying offsets. Y may well be X some rows later."""
    place = {label: row for row, label in enumerate(first)}
    if len(place) < len(first):
        return first != second and sorted(first) == sorted(second)
    shifts = [place[label] - row for row, label in enumerate(second) if label in place]
    return 2 * len(shifts) > len(first) and len(set(shifts)) > 1


def read_rows(path: PathLike, fitted: Layout) -> DataFile:
    """Read new inputs for a model whose own had the layout `fitted`. Columns that it does not use are skipped."""
    if fitted.labels is None:
        found = _read(path, fitted.nodes, len(fitted.channels))
    else:
        found = _read(path, fitted.labels, 1, skips_others=True)
    return replace(found, layout=match_again(fitted, found.columns, found.path))


def _read(path: PathLike, names: Nodes, channels: int, *, skips_others: bool = False) -> DataFile:
    if suffix_of(path) in ARRAY_SUFFIXES:
        return _read_array(path, channels)
    table = read_table(path)
    known = set(map(folded, names or ()))
    header, body = _header_and_body(table, known, channels)
    if header and skips_others and known <= set(map(folded, header)):
        skipped = [index for index, title in enumerate(header) if folded(title) not in known]
    else:
        skipped = _row_labels(body, header, known, len(names or ()) * channels)
    kept = sorted(set(range(table.width)) - set(skipped))
    row_labels = [body.column(index) for index in skipped]
    if row_labels and keyword(row_labels[0][-1]) in _SUMMARIES:
        body.fail(-1, f"the row {row_labels[0][-1]!r} is no sample; remove it")
    return DataFile(
        table.path,
        body.numbers(kept),
        Layout.of([header[index] for index in kept] if header else len(kept)),
        tuple((header[index] if header else "") or f"column {index + 1}" for index in skipped),
        row_labels,
    )


def _read_array(path: PathLike, channels: int) -> DataFile:
    array = read_array(path)
    if sparse.issparse(array):
        require_entries(array.shape[0] * array.shape[1], str(path), "use fewer samples")
        array = array.toarray()
    values = real_array(array, str(path))
    if not values.ndim or not values.size:
        raise ValueError(f"{path} holds no samples.")
    if channels > 1 and values.ndim > 2 and channels not in (values.shape[-1], np.prod(values.shape[2:])):
        raise ValueError(
            f"{path} has shape {values.shape}; with {channels} channels, save it as (samples, nodes, {channels})."
        )
    flat = values.reshape(len(values), -1)
    return DataFile(str(path), flat, Layout.of(flat.shape[1]))


def _header_and_body(table: Table, known: set[str], channels: int) -> tuple[list[str] | None, Table]:
    if not _has_header(table, known, channels):
        # A comment is a header if it names nodes, or is written like a row, with the table's delimiter.
        for titles in table.commented_titles():
            is_a_row = table.delimiter != " " and any(
                table.delimiter.join(titles) in x for x in table.remarks
            )
            if (is_a_row and table.width > 1) or known & set(map(folded, titles)):
                return titles, table
        return None, table
    header, body = list(map(unescaped, table.rows[0])), table.body()
    if len(set(header)) < len(header) and len(body.rows) > 1 and _has_header(body, known, channels):
        # Nodes above channels, as a DataFrame with two levels of columns is saved.
        return ["_".join(filter(None, pair)) for pair in zip(header, body.rows[0], strict=True)], body.body()
    return header, body


def _has_header(table: Table, known: set[str], channels: int) -> bool:
    """Test whether the first row is a header: words above numbers, or sensors' numbers once for each channel."""
    first = table.rows[0]
    below = replace(table, rows=table.rows[1 : 1 + _ROWS_COMPARED] or table.rows)
    numeric = [index for index in range(table.width) if not are_words(below.column(index))]
    titles = [first[index] for index in numeric]
    if len(table.rows) == 1:
        return are_words(first)
    if not titles or are_words(titles) or keyword(first[0]) in _ROW_LABELS - {""}:
        return True
    if not first[0]:  # the corner above a DataFrame's index, unless that column repeats itself
        return len(set(table.column(0))) == len(table.rows) and all(map(str.isdecimal, first[1:]))
    ids = list(map(without_zero_fraction, titles))
    if not all(map(str.isdecimal, ids)) and len(known) > 1 and known <= set(map(folded, titles)):
        return True  # nodes that are named by a quantity, such as a depth or a wavelength
    if ids != titles and all(map(str.isdecimal, ids)):  # a gap in a column of ids has made floats of them
        largest = np.abs(below.numbers(numeric)).max()
        return set(ids) == known or min(map(float, ids)) > _IDS_APART * largest > 0
    repeats = set(Counter(titles).values())
    if not all(map(str.isdecimal, titles)) or len(repeats) > 1 or len(set(titles)) < min(2, len(titles)):
        return False
    if known and repeats != {channels} and set(titles) != known:
        return False
    cells = [row[index] for row in below.rows for index in numeric]
    whole_share = sum(cell.lstrip("-").isdecimal() for cell in cells) / len(cells)
    if whole_share ** len(titles) < _TOO_RARE:
        return True
    largest = np.abs(below.numbers(numeric)).max(initial=1)
    if len(titles) > 3 and np.median(list(map(float, titles))) > _MOST_IDS_APART * largest:
        return True  # sensors' numbers above small counts
    names_nodes = len(titles) > 1 and set(titles) == known
    looks_like_header = repeats == {channels} and (names_nodes or (len(titles) > 3 and is_numbered(titles)))
    if looks_like_header and set(cells) != set(titles):  # as they would be for ranks
        return True
    if looks_like_header or (whole_share < 1 and repeats == {channels}):
        table.fail(0, "these whole numbers may be column names or a sample; put a header of words above them")
    return False


def _row_labels(body: Table, header: list[str] | None, known: set[str], needed: int) -> list[int]:
    """The columns of text, times or row numbers. `needed` columns belong to the known nodes."""
    skipped: list[int] = []
    for column in range(body.width):
        surplus = body.width - len(skipped) - needed
        is_leading = column == len(skipped)
        title = header[column] if header else None
        if body.width - len(skipped) == 1 or (title is not None and folded(title) in known):
            continue
        word = None if title is None else keyword(re.split(r"[(\[]", title)[0])  # without its unit
        if are_words([row[column] for row in body.rows[:_ROWS_COMPARED]]):
            # Elsewhere, text may be a node's numbers in a form that we do not read.
            is_label = is_leading or word in _ROW_LABELS or (header is not None and 0 < surplus < body.width)
        elif word not in _ROW_LABELS or not surplus:
            is_label = is_leading and surplus > 0 and _is_a_counter(body, column, title)
        elif (needed and surplus > 0) or word in ("", "unnamed0"):
            is_label = is_leading or bool(word)
        else:
            is_label = _counts_rows(body, column, str(title), is_index=word in INDEX_HEADERS)
        if is_label:
            skipped.append(column)
    return skipped


def _is_a_counter(body: Table, column: int, title: str | None) -> bool:
    """Test for whole numbers that rise in equal steps, or that rise at all under a title such as timestamp_ms."""
    cells = body.column(column)
    if len(cells) < _FEWEST_STEPS or not all(map(str.isdecimal, cells)):
        return False
    steps = {after - before for before, after in pairwise(map(int, cells))}
    is_titled = any(keyword(word) in _ROW_LABELS - {""} for word in re.split(r"[\W_]", title or ""))
    return min(steps) > 0 and (len(steps) == 1 or is_titled)


def _counts_rows(body: Table, column: int, title: str, *, is_index: bool) -> bool:
    # "index" is also a finger, and "t" a temperature: times and counts rise, measurements do not.
    values = body.numbers([column])[:, 0]
    if (np.diff(values) >= 0).all():
        return True
    if is_index and (values != np.rint(values)).any():
        return False
    raise ValueError(
        f"{body.path}: the column {title!r} may label the rows or hold a node's data, since it does not rise; "
        "remove it, rename it, or list the nodes (--nodes FILE)."
    )
