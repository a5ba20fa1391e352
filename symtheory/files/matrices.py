"""Matrices in files: Θ, data and adjacency tables, with or without labels."""

from __future__ import annotations

import io
import unicodedata
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.checks import real_array, require_degree, require_entries
from symtheory._core.types import Floats, Ints
from symtheory.files.io import PathLike, read_bytes, read_text, suffix_of, unescaped
from symtheory.files.tables import Table, is_number, keyword, read_table

ARRAY_SUFFIXES = (".npy", ".npz", ".mtx")
_INDEX_HEADERS = {"", "unnamed0", "index", "time", "timestamp", "date", "datetime", "frame", "step", "row"}
_MISSING = {"", "nan", "na", "null", "none", "inf"}


@dataclass(frozen=True)
class Labelled:
    values: Floats
    rows: list[str] | None = None
    columns: list[str] | None = None


def read_array(path: PathLike, which: int | str | None = None) -> Any:
    """A dense or sparse array from a NumPy or MatrixMarket file. Nothing is ever unpickled."""
    content = read_text(path).encode() if suffix_of(path) == ".mtx" else read_bytes(path)
    try:
        if suffix_of(path) == ".mtx":
            from scipy.io import mminfo, mmread

            rows, columns, entries = mminfo(io.BytesIO(content))[:3]
            require_degree(max(rows, columns))
            require_entries(entries, "this matrix", "use a smaller one")
            return mmread(io.BytesIO(content), spmatrix=False)
        loaded = np.load(io.BytesIO(content), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return loaded
        if {"format", "shape", "data"} <= set(loaded.files):
            return sparse.load_npz(io.BytesIO(content))
        arrays = {name: loaded[name] for name in loaded.files if which in (None, name)}
    except (ValueError, OSError, EOFError, KeyError, MemoryError, zipfile.BadZipFile) as error:
        reason = "it is no array of numbers, and is not unpickled" if "pickle" in str(error) else str(error)
        raise ValueError(f"cannot read {path}: {reason.rstrip('.')}.") from None
    if len(arrays) != 1:
        raise ValueError(
            f"{path} holds the arrays {', '.join(loaded.files)}; say which one (--which), or save one."
        )
    return arrays.popitem()[1]


def _has_text(cells: Sequence[str]) -> bool:
    """Whether the cells are labels: a stray word among numbers is an error to report, not a label."""
    words = [cell for cell in cells if not is_number(cell) and keyword(cell) not in _MISSING]
    return 2 * len(words) >= len(cells) > 0


def labelled(table: Table, *, has_header: bool, has_index: bool) -> Labelled:
    body = table.body() if has_header else table
    return Labelled(
        body.numbers(range(has_index, table.width)),
        body.column(0) if has_index else None,
        table.rows[0][has_index:] if has_header else None,
    )


def has_matching_labels(table: Table) -> bool:
    """Whether the header and the first column list the same names."""
    header, index = ([name.casefold() for name in names[1:]] for names in (table.rows[0], table.column(0)))
    return len(set(header)) == len(header) == len(index) > 0 and set(header) == set(index)


def square_table(table: Table) -> Labelled:
    """A square matrix. Its shape tells which labels it has, even where they are numbers."""
    height, width, corner = len(table.rows), table.width, table.rows[0][0]
    if height == width:
        header = table.rows[0][1:]
        is_numbered = _are_labels(header) and (has_matching_labels(table) or _counts(header))
        if (
            is_number(corner)
            and width > 4
            and has_matching_labels(table)
            and _counts(header)
            and not _counts(table.rows[0])
        ):
            table.fail(
                0, "the first row and column may be node numbers or entries; label the corner with a word"
            )
        both = _has_text(header) or (
            is_numbered and not is_number(corner) and keyword(corner) not in _MISSING - {""}
        )
        return labelled(table, has_header=both, has_index=both)
    if height == width + 1 and len(set(table.rows[0])) == width and _are_labels(table.rows[0]):
        return labelled(table, has_header=True, has_index=False)
    if width == height + 1 and len(set(table.column(0))) == height and _are_labels(table.column(0)):
        return labelled(table, has_header=False, has_index=True)
    raise ValueError(
        f"{table.path} has {height} rows and {width} columns, which is no square matrix, labelled or not."
    )


def _are_labels(cells: Sequence[str]) -> bool:
    return _has_text(cells) or all(cell.isdecimal() for cell in cells)


def _counts(cells: Sequence[str]) -> bool:
    return any(list(cells) == [str(i + first) for i in range(len(cells))] for first in (0, 1))


def positions(labels: Sequence[str], nodes: Sequence[str], what: str) -> Ints:
    """The node that each label means: by name, in any case where that is clear, or else by position from 0."""
    by_name = {name: index for index, name in enumerate(nodes)}
    named = [by_name.get(label, by_name.get(unescaped(label))) for label in labels]
    if None not in named:
        return np.array(named)
    by_look = {_folded(name): index for index, name in enumerate(nodes)}
    if len(by_look) == len(nodes):
        named = [by_look.get(_folded(unescaped(label)), by_look.get(_folded(label))) for label in labels]
    if None not in named:
        return np.array(named)
    by_position = {str(index): index for index in range(len(nodes))}
    placed = [by_position.get(label) for label in labels]
    if None not in placed:
        return np.array(placed)
    stranger = labels[(named if named.count(None) <= placed.count(None) else placed).index(None)]
    raise ValueError(
        f"{what} names the node {stranger[:40]!r}, which the graph lacks; use its names, such as "
        f"{nodes[0]!r}, or positions from 0 to {len(nodes) - 1}."
    )


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def node_order(labels: Sequence[str] | None, nodes: Sequence[str] | None, what: str) -> Ints | slice:
    """The indices that put labelled rows or columns in the order of the nodes."""
    if labels is None or nodes is None:
        return slice(None)
    if len(labels) != len(nodes):
        raise ValueError(f"{what} is for {len(labels)} nodes, but there are {len(nodes)}.")
    is_unnamed = _counts(nodes) and nodes[0] == "0"
    is_generic = _counts([label.lstrip("VXx") for label in labels])  # what R, pandas and MATLAB call columns
    if set(labels) != set(nodes) and (is_unnamed or is_generic):
        return slice(None)
    places = positions(labels, nodes, what)
    if len(set(places.tolist())) < len(places):
        raise ValueError(f"{what} names the node {nodes[int(np.bincount(places).argmax())]!r} twice.")
    return np.argsort(places)


def read_theta(path: PathLike, nodes: Sequence[str] | None = None) -> Any:
    """Θ from a table, NumPy or MatrixMarket file: square, or one column for an invariant output."""
    if suffix_of(path) in ARRAY_SUFFIXES:
        array = read_array(path)
        return array if sparse.issparse(array) else real_array(array, str(path))
    table = read_table(path)
    is_square = table.width > 2 or (table.width == 2 and len(table.rows) <= 3)
    if not is_square:
        found = labelled(table, has_header=_has_text(table.rows[0][-1:]), has_index=table.width == 2)
        return found.values[node_order(found.rows, nodes, str(path))]
    found = square_table(table)
    rows, columns = found.rows or found.columns, found.columns or found.rows
    if nodes is None or (
        rows and set(rows) != set(nodes) and rows != columns and set(rows) == set(columns or ())
    ):
        nodes = rows
    return found.values[node_order(rows, nodes, str(path))][:, node_order(columns, nodes, str(path))]


def read_samples(path: PathLike, nodes: Sequence[str] | None = None) -> Labelled:
    """Data with one sample a row. With `nodes`, named columns are put in their order."""
    if suffix_of(path) in ARRAY_SUFFIXES:
        array = read_array(path)
        values = real_array(array.toarray() if sparse.issparse(array) else array, str(path))
        if not values.ndim or not values.size:
            raise ValueError(f"{path} holds no samples.")
        return Labelled(values.reshape(len(values), -1))
    table = read_table(path)
    first = table.rows[0]
    has_index = table.width > 1 and (keyword(first[0]) in _INDEX_HEADERS or _has_text(table.column(0)[1:]))
    has_header = _is_header(table, first[has_index:], nodes)
    has_index = has_index and (has_header or _has_text(table.column(0)))
    found = labelled(table, has_header=has_header, has_index=has_index)
    if nodes is None or found.columns is None or len(found.columns) != len(nodes):
        return found
    return Labelled(found.values[:, node_order(found.columns, nodes, str(path))], found.rows, list(nodes))


def _is_header(table: Table, first: list[str], nodes: Sequence[str] | None) -> bool:
    """Sensor numbers make a header too: distinct whole numbers above data that are not whole."""
    if _has_text(first) or (len(first) > 1 and nodes is not None and sorted(first) == sorted(nodes)):
        return True
    if len(set(first)) < len(first) or not all(cell.isdecimal() for cell in first):
        return False
    below = [cell for row in table.rows[1:50] for cell in row[-len(first) :]]
    whole_share = sum(cell.lstrip("-").isdecimal() for cell in below) / max(1, len(below))
    if whole_share ** len(first) < 1e-3 or (len(first) > 3 and _counts(first)):
        return True
    if whole_share < 1:
        table.fail(
            0, "these whole numbers may be column names or a sample; put a header with words above them"
        )
    return False
