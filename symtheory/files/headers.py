"""Whether a data file has a header. One of numbers, such as the ids of sensors, must be told from a sample."""

from collections import Counter

import numpy as np
import pandas as pd

from symtheory._core.types import Floats
from symtheory.columns.names import folded, without_zero_fraction
from symtheory.files.delimited import Table, are_words, is_word
from symtheory.files.io import unescaped
from symtheory.learning.series.dates import are_times

SAY_WHICH = "give --header if the first row holds the names, or --no-header if it is a sample"
_TOO_RARE = 1e-3  # a first row of whole numbers is a header if a sample would be all whole this rarely
_IDS_APART = 10  # times the largest value below: a first row of such whole numbers is no sample
_FEWEST_IN_ORDER = 8  # fewer measurements may stand in order by chance
_FEWEST_FOR_RANGE = 10  # fewer rows do not show the range of a column


def header_and_body(
    table: Table, known: set[str], channels: int, given: bool | None
) -> tuple[list[str] | None, Table]:
    """Split the top of a table. Unless the answer is `given`, the nodes' `known` names and `channels` help."""
    if not (_has_header(table, known, channels) if given is None else given):
        # A comment is a header if it names nodes, or is written like a row, with the table's delimiter.
        for titles in table.commented_titles():
            is_a_row = table.delimiter != " " and any(
                table.delimiter.join(titles) in x for x in table.remarks
            )
            if (is_a_row and table.width > 1) or known & set(map(folded, titles)):
                return titles, table
        return None, table
    header, body = list(map(unescaped, table.rows[0])), table.body()
    is_repeated = len(set(filter(None, header))) < sum(map(bool, header))
    if is_repeated and len(body.rows) > 1 and _has_header(body, known, channels, may_ask=not given):
        # Nodes above channels, as a DataFrame with two levels of columns is saved.
        return ["_".join(filter(None, pair)) for pair in zip(header, body.rows[0], strict=True)], body.body()
    return header, body


def _has_header(table: Table, known: set[str], channels: int, *, may_ask: bool = True) -> bool:
    first, corner = table.rows[0], table.rows[0][0]
    if len(table.rows) == 1:
        return are_words(first)
    numeric = [i for i in range(table.width) if any(cells := table.column(i)) and not are_words(cells[1:9])]
    titles, heads_rows = [first[i] for i in numeric], 0 in numeric or are_times(table.rows[1][:1])
    if not titles or are_words(titles) or (heads_rows and is_word(corner) and not are_times([corner])):
        return True
    if not corner:  # above a DataFrame's index, unless that column repeats itself
        return len(set(table.column(0))) == len(table.rows) and all(map(str.isdecimal, first[1:]))
    texts = np.array(table.rows)[:, numeric]
    values = pd.to_numeric(np.strings.replace(texts, ",", ".").ravel(), "coerce").reshape(texts.shape)
    is_header = _are_names(texts, values, known, channels)
    if may_ask and (is_header is None or (not is_header and _stands_apart(values))):
        table.fail(0, f"these numbers may be column names or a sample; {SAY_WHICH}")
    return bool(is_header)


def _stands_apart(values: Floats) -> bool:
    """Test whether the first row rises or falls, and half of it is further from its columns than their whole range."""
    first, lows, highs = values[0], np.fmin.reduce(values[1:]), np.fmax.reduce(values[1:])
    is_far = np.maximum(lows - first, first - highs) > highs - lows
    is_in_order = (np.diff(first) > 0).all() or (np.diff(first) < 0).all()
    return bool(len(values) > _FEWEST_FOR_RANGE and is_in_order and is_far.sum() >= max(2, len(first) / 2))


def _are_names(cells: np.ndarray, values: Floats, known: set[str], channels: int) -> bool | None:
    """Test whether the first row of some numbers names the nodes, once for each channel; None if that is unclear."""
    titles, below = cells[0].tolist(), cells[1:][cells[1:] != ""]
    ids, repeats = list(map(without_zero_fraction, titles)), set(Counter(titles).values())
    names_nodes = len(known) > 1 and known == set(map(folded, titles))
    are_whole = all(map(str.isdecimal, titles))
    if names_nodes and not are_whole:
        return True  # the nodes are named by a quantity, such as a depth or a wavelength
    if not all(map(str.isdecimal, ids)):
        is_in_order = np.asarray((np.diff(values) > 0).all(axis=1))
        is_alone = is_in_order[0] and is_in_order.sum() == 1 < len(cells)
        return None if is_alone and len(titles) >= _FEWEST_IN_ORDER else False
    suits_nodes = not known or repeats == {channels} or names_nodes
    if len(repeats) > 1 or len(set(titles)) < min(2, len(titles)) or not suits_nodes:
        return False
    largest = np.fmax.reduce(np.abs(values[1:]), axis=None, initial=1)
    if (len(titles) > 3 or not are_whole) and np.median(values[0]) > _IDS_APART * largest:
        return True  # sensors' numbers above small counts, even if saved as floats
    whole_share = np.strings.isdecimal(np.strings.lstrip(below, "-")).sum() / max(1, below.size)
    if not are_whole or whole_share ** len(titles) < _TOO_RARE:
        return are_whole
    is_numbered = len(titles) > 3 and (np.diff(values[0]) == 1).all()
    counts_nodes = repeats == {channels} and (names_nodes or is_numbered)
    if counts_nodes and set(below.tolist()) != set(titles):  # as they would be for ranks
        return True
    return None if counts_nodes or (whole_share < 1 and repeats == {channels}) else False
