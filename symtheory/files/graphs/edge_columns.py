"""Which column of an edge list is what."""

import re
from collections.abc import Iterator, Sequence

from symtheory.columns.names import is_numbered
from symtheory.files.delimited import Table, is_number, is_word, keyword
from symtheory.files.graphs.records import ROW_LABELS, usual_weight

# The two ends' titles differ in one such word: source and target, name_1 and name_2, FromNodeId and ToNodeId.
_ENDS = [
    ("source", "target"), ("from", "to"), ("src", "dst"), ("src", "dest"), ("src", "tgt"),
    ("source", "destination"), ("origin", "destination"), ("tail", "head"), ("parent", "child"),
    ("1", "2"), ("a", "b"), ("u", "v"), ("i", "j"), ("start", "end"),
]  # fmt: skip
# What may stand beside that word wherever the columns are; names come before ids.
_STEMS = ("", "name", "nodename", "node", "vertex", "nodeid", "id")
_UNIX_SECONDS = (3e8, 4e9)  # from 1979 to 2096


def end_pairs(header: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """The columns that are titled as an edge's two ends, with the rest of their titles, the likeliest first."""
    place = {keyword(title): index for index, title in reversed(list(enumerate(header)))}
    for stem in _STEMS:
        for first, second in _ENDS:
            if (first, stem) in (("1", ""), ("start", "")) and len(header) > 3:
                continue  # these may as well be counts or times
            for a, b in dict.fromkeys([(stem + first, stem + second), (first + stem, second + stem)]):
                if a in place and b in place and not a.isdecimal():
                    yield place[a], place[b], stem


def names_a_source(title: str) -> bool:
    return keyword(title).startswith(("source", "from", "src"))


def _shared_stem(first: str, second: str) -> str:
    """Return the stem of two titles, such as "protein" for protein1 and protein2, or "" if they have none."""
    first, second = keyword(first), keyword(second)
    for a, b in _ENDS:
        for stem in (first.removeprefix(a), first.removesuffix(a)):
            if (first, second) in [(a + stem, b + stem), (stem + a, stem + b)]:
                return stem
    return ""


def is_unix_time(cells: Sequence[str]) -> bool:
    """Test whether the cells are Unix times, in seconds or milliseconds."""
    if not cells or not all(re.fullmatch(r"[0-9]+(\.[0-9]+)?", cell) for cell in cells):
        return False
    low, high = min(map(float, cells)), max(map(float, cells))
    return any(_UNIX_SECONDS[0] * unit <= low and high <= _UNIX_SECONDS[1] * unit for unit in (1, 1000))


def header_and_body(table: Table) -> tuple[list[str] | None, Table]:
    """Split off the header, which is the first row or, as in SNAP's files, the last comment."""
    if _starts_with_header(table):
        return table.rows[0], table.body()
    return commented_header(table), table


def commented_header(table: Table) -> list[str] | None:
    for titles in table.commented_titles():
        if any(len(titles[a]) > 1 for a, _, _ in end_pairs(titles)):
            return titles
    return None


def _starts_with_header(table: Table) -> bool:
    """Test whether the first row is a header. Words above numbers are one, and a name that recurs below is a node."""
    first, *rest = table.rows
    ends = next(end_pairs(first), None)
    if not rest:
        return ends is not None and first[0] != "a"
    below = {node for row in rest for node in row[:2]}
    numeric = [index for index in range(table.width) if all(is_number(row[index]) for row in rest)]
    if not first[0] and table.width > 2 and len(set(table.column(0))) == len(table.rows):
        return is_word(first[1]) or is_numbered(first[1:])  # above a DataFrame's index
    if first == ["0", "1", "2"][: table.width] and table.delimiter == ",":  # as pandas heads unnamed columns
        if all(map(is_word, below)):
            return True
        if any(row[:2] == first[:2] for row in rest):
            table.fail(0, "this may be a header, or an edge that is repeated; head the list 'source,target'")
    if any(map(is_number, first[:2])):
        return False
    if any(is_word(first[index]) and first[index] not in below for index in numeric):
        return True
    if ends and names_a_source(first[ends[0]]):
        return True
    if below & set(first[:2]) or any(map(is_number, first)) or not all(first):
        return False
    stem = _shared_stem(*first[:2])
    is_titled = len(stem) > 1 or (ends is not None and len(first[0]) > 1)
    if not is_titled or (stem and any(stem in keyword(node) for node in below)):
        table.fail(
            0, f"{first[0]!r} and {first[1]!r} may be a header or an edge; head the list 'source,target'"
        )
    return True


def end_columns(header: Sequence[str], table: Table, body: Table) -> tuple[int, int]:
    """Return the columns of an edge's ends: by their titles, or else the first two that are no index or time."""
    if pair := next(end_pairs(header), None):
        return pair[:2]
    columns = list(range(len(header)))
    for index, title in enumerate(header):
        if len(columns) > 2 and keyword(title) in ROW_LABELS | {"type"}:
            columns.remove(index)
    first, second, *others = columns
    if len(header[second]) > 1 and usual_weight([header[second]]):
        table.fail(0, f"column {second + 1} is {header[second]!r}, where the edge's other node must stand")
    if not _shared_stem(header[first], header[second]) and any(is_word(body.rows[0][i]) for i in others):
        table.fail(0, "which two columns hold an edge's ends? Head them 'source' and 'target'")
    return first, second
