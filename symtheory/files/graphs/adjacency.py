"""Adjacency matrices in files, and how to tell a table of one from an edge list."""

import numpy as np

from symtheory.files.delimited import Table, are_words, is_number, is_word
from symtheory.files.graphs.edge_columns import commented_header, end_pairs, is_unix_time, names_a_source
from symtheory.files.graphs.edge_lists import declares_edges
from symtheory.files.graphs.records import Request, usual_weight
from symtheory.files.matrix_files import read_array, square_table
from symtheory.graphs.graph import Graph, from_matrix, from_table


def array_graph(request: Request) -> Graph:
    return from_matrix(read_array(request.path, request.which))


def adjacency_graph(table: Table) -> Graph:
    found = square_table(table)
    return from_table(found.values, found.rows, found.columns)


def is_adjacency(table: Table) -> bool:
    """Test whether a table is an adjacency matrix. Only with two or three columns can it be an edge list too."""
    height, width = len(table.rows), table.width
    first, last = table.rows[0], table.rows[-1]
    if declares_edges(table) or commented_header(table):
        return False
    labelled_twice = set(map(str.casefold, first[1:])) & set(map(str.casefold, table.column(0)[1:]))
    is_labelled = 2 * len(labelled_twice) > width - 1 or (
        height == width and not first[0] and is_word(last[0])
    )
    if is_labelled and not is_number(first[0]) and not are_words(table.column(1)[1:]):
        return True
    if _is_headed(first):
        return False
    if width == 4 and is_unix_time(table.column(3)[1:]) and not is_unix_time(last[:1]):
        return False
    if width > 3 or width == 1:
        is_wide = width > height and all(map(is_number, first + last))
        return is_wide or (abs(height - width) <= 1 and not are_words(last[1:]) and not are_words(last[1:2]))
    has_header = height == width + 1 and not any(map(is_number, first))
    cells = table.rows[-width:]
    if not (height == width or has_header) or not all(is_number(cell) for row in cells for cell in row):
        return False
    return _is_small_matrix(table.body() if has_header else table)


def _is_headed(first: list[str]) -> bool:
    """Test for an edge list's header. Two titles are not enough, as a matrix's nodes may be called head and tail."""
    ends = next(end_pairs(first), None)
    return ends is not None and (names_a_source(first[ends[0]]) or usual_weight(first) is not None)


def _is_small_matrix(table: Table) -> bool:
    values = table.numbers(range(table.width))
    ends = values[:, :2]
    is_simple = not values.diagonal().any() and (values == values.T).all()
    are_nodes = (
        (ends >= 0).all() and (ends == np.rint(ends)).all() and len(np.unique(ends, axis=0)) == len(ends)
    )
    if is_simple or np.isin(values, (0, 1)).all() or not are_nodes or not values[:, 2:].all():
        return True
    if table.width == 2 and (ends[:, 0] != ends[:, 1]).all():
        return False  # two plain edges; a weighted graph on two nodes with a loop is far-fetched
    raise ValueError(
        f"it may be a {table.width} x {table.width} adjacency matrix or a list of {table.width} edges; head an "
        "edge list 'source,target,weight', or say the format ('adjacency' or 'edges')"
    )
