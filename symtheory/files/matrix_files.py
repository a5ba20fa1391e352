"""Matrices in files: Θ and adjacency tables, with or without labels."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.checks import real_array, require_degree, require_entries
from symtheory.columns.layout import Columns
from symtheory.columns.matching import match_pair
from symtheory.columns.names import is_counting, is_numbered, unnamed
from symtheory.files.delimited import Table, are_words, is_number, is_word, read_table
from symtheory.files.io import PathLike, read_bytes, read_text, suffix_of, unescaped

ARRAY_SUFFIXES = (".npy", ".npz", ".mtx")


@dataclass(frozen=True)
class Labelled:
    values: Any
    rows: Sequence[str] | None = None
    columns: Sequence[str] | None = None


def read_arrays(path: PathLike) -> dict[str, Any]:
    """The dense or sparse arrays in a NumPy or MatrixMarket file, by name. Nothing is ever unpickled."""
    is_binary = suffix_of(path) in (".npy", ".npz")
    content = read_bytes(path) if is_binary else read_text(path).encode()
    try:
        if not is_binary:
            from scipy.io import mminfo, mmread

            rows, columns, entries = mminfo(io.BytesIO(content))[:3]
            require_degree(max(rows, columns))
            require_entries(entries, "this matrix", "use a smaller one")
            return {"0": mmread(io.BytesIO(content), spmatrix=False)}
        loaded = np.load(io.BytesIO(content), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {"0": loaded}
        if {"format", "shape", "data"} <= set(loaded.files):
            return {"0": sparse.load_npz(io.BytesIO(content))}
        return dict(loaded)
    except (ValueError, OSError, EOFError, KeyError, MemoryError, zipfile.BadZipFile) as error:
        reason = "it is no array of numbers, and is not unpickled" if "pickle" in str(error) else str(error)
        raise ValueError(f"cannot read {path}: {reason.rstrip('.')}.") from None


def read_array(path: PathLike, which: int | str | None = None) -> Any:
    return _one_of(read_arrays(path), which, path)


def _one_of(arrays: dict[str, Any], which: int | str | None, path: PathLike) -> Any:
    if which is None and len(arrays) == 1:
        return next(iter(arrays.values()))
    if str(which) not in arrays:
        raise ValueError(
            f"{path} holds the arrays {', '.join(arrays)}; say which one (--which), or save one."
        )
    return arrays[str(which)]


def _labelled(table: Table, *, has_header: bool, has_index: bool) -> Labelled:
    body = table.body() if has_header else table
    start = 1 if has_index else 0
    return Labelled(
        body.numbers(range(start, table.width)),
        list(map(unescaped, body.column(0))) if has_index else None,
        list(map(unescaped, table.rows[0][start:])) if has_header else None,
    )


def _has_matching_labels(table: Table) -> bool:
    """Whether the header and the first column list the same names."""
    header = [name.casefold() for name in table.rows[0][1:]]
    index = [name.casefold() for name in table.column(0)[1:]]
    return len(set(header)) == len(header) == len(index) > 0 and set(header) == set(index)


def square_table(table: Table) -> Labelled:
    """Read a square matrix. Its shape tells which labels it has, even where they are numbers."""
    height, width = len(table.rows), table.width
    if height == width:
        both = width > 1 and _has_both_labels(table)
        return _labelled(table, has_header=both, has_index=both)
    if height == width + 1 and _are_labels(table.rows[0]):
        return _labelled(table, has_header=True, has_index=False)
    if width == height + 1 and _are_labels(table.column(0)):
        return _labelled(table, has_header=False, has_index=True)
    raise ValueError(
        f"{table.path} has {height} rows and {width} columns, which is no square matrix, labelled or not."
    )


def _has_both_labels(table: Table) -> bool:
    corner, *header = table.rows[0]
    if are_words(header):
        return True
    if not _are_labels(header):
        return False
    if not is_number(corner):
        return not corner or is_word(corner)
    # Distances along a path start 0, 1, 2, ... too, so the first row is ambiguous only with another corner.
    if len(header) > 3 and _has_matching_labels(table) and not is_numbered(table.rows[0]):
        entries = table.body().numbers(range(1, table.width))
        if is_numbered(header) or min(map(int, header)) > entries.max():
            table.fail(0, "the first row and column may be node numbers or entries; put a word in the corner")
    return False


def _are_labels(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells) and (are_words(cells) or all(map(str.isdecimal, cells)))


def read_theta(path: PathLike, nodes: Sequence[str] | None = None) -> Any:
    """Θ from a table, a NumPy or MatrixMarket file, or the model.npz of `symtheory select`.

    It is square, or one column for an invariant output. With `nodes`, it is put in their order.
    """
    return matched_theta(path, nodes)[0]


def matched_theta(path: PathLike, nodes: Sequence[str] | None) -> tuple[Any, Sequence[str], str]:
    """Θ in the order of the nodes, those nodes, and how it was matched to them."""
    found = _saved_theta(path) if suffix_of(path) in ARRAY_SUFFIXES else _table_theta(read_table(path))
    theta = found.values
    if theta.ndim not in (1, 2):
        raise ValueError(f"{path} has shape {theta.shape}; Θ is a matrix, with a row for each node.")
    if nodes is None and found.rows is None and found.columns is None:
        return theta, unnamed(theta.shape[0]), "matched by position"
    if theta.ndim == 1:
        theta = theta.reshape(-1, 1)
    size = theta.shape[0] if nodes is None else len(nodes)
    if theta.shape not in [(size, size), (size, 1)]:
        raise ValueError(
            f"{path} has shape {theta.shape}, but there are {size} nodes; give ({size}, {size}) or ({size}, 1)."
        )
    inputs: Columns = found.rows or size
    outputs: Columns = 1
    if theta.shape[1] > 1:
        # Where one side is only counted, it goes as the other is named.
        labelled = [labels for labels in (found.rows, found.columns) if labels]
        named = [labels for labels in labelled if not is_counting(labels)]
        if named and set(labelled[0]) != set(labelled[-1]):
            labelled = named
        inputs, outputs = (labelled[0], labelled[-1]) if labelled else (size, size)
    rows, columns = match_pair(inputs, outputs, nodes, what=(str(path), f"the header of {path}"))
    if not rows.reorders and not columns.reorders:
        return found.values, rows.nodes, str(rows)
    reordered = theta[list(rows.order)][:, list(columns.order)]
    return reordered, rows.nodes, str(rows if rows.reorders else columns)


def _saved_theta(path: PathLike) -> Labelled:
    arrays = read_arrays(path)
    if not {"theta", "nodes"} <= set(arrays):
        array = _one_of(arrays, None, path)
        return Labelled(sparse.csr_array(array) if sparse.issparse(array) else real_array(array, str(path)))
    theta = real_array(arrays["theta"], str(path))
    names = list(map(str, arrays["nodes"].flat))
    if theta.shape[:1] != (len(names),) or theta.shape[1:] not in [(), (1,), (len(names),)]:
        raise ValueError(
            f"{path} holds a model of shape {theta.shape} on {len(names)} nodes; "
            "Θ must be fitted with one channel (and one lag) for each node."
        )
    return Labelled(theta, names)


def _table_theta(table: Table) -> Labelled:
    if table.width > 2 or (table.width == 2 and len(table.rows) <= 3 and not are_words(table.column(0)[1:])):
        return square_table(table)
    has_header = is_word(table.rows[0][-1]) or not table.rows[0][0]
    found = _labelled(table, has_header=has_header, has_index=table.width == 2)
    return Labelled(found.values, found.rows)
