"""The names of nodes: how they are compared, and when they only count."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import takewhile
from string import digits
from typing import TypeAlias

from symtheory._core.checks import require_degree

Nodes: TypeAlias = Sequence[str] | None
"""The nodes' names in order, or None to take them from the columns."""

LIST_THE_NODES = "list the nodes in the columns' order (--nodes FILE, or nodes= in read_graph)"


class Unordered(tuple[str, ...]):
    """Node names whose order is an accident, as in an edge list or a set. Nothing may be matched to it by position."""


class Unnamed(tuple[str, ...]):
    """The positions "0", "1", ... of nodes that have no names, such as the rows of a bare matrix."""


class AsTheyStand(Unnamed):
    """The positions of output channels that keep their table's own order, and do not follow the inputs' names."""


def as_names(nodes: Iterable[object]) -> tuple[str, ...]:
    """Return the nodes as a tuple of text that stays `Unordered` or `Unnamed` if they were."""
    return nodes if isinstance(nodes, Unordered | Unnamed) else tuple(map(str, nodes))


@lru_cache(maxsize=8)
def unnamed(count: int) -> Unnamed:
    return Unnamed(map(str, range(require_degree(count))))


def are_named(names: Sequence[str]) -> bool:
    return not isinstance(names, Unnamed)


def are_ordered(names: Sequence[str]) -> bool:
    return not isinstance(names, Unordered)


def in_order(names: tuple[str, ...], order: Iterable[int]) -> tuple[str, ...]:
    """Return the names in another order. Mere positions stay as they are, since they count from 0 in any."""
    return type(names)(names[index] for index in order) if are_named(names) else names


def node_names(nodes: Iterable[object]) -> tuple[str, ...]:
    """Return the nodes as text, and refuse a name that is repeated."""
    names = as_names(nodes)
    if not require_degree(len(names)):
        raise ValueError("the graph has no nodes.")
    if are_named(names) and len(set(names)) < len(names):
        repeated = Counter(names).most_common(1)[0][0]
        raise ValueError(f"two nodes are called {repeated!r}; give each its own name.")
    return names


def is_numbered(names: Sequence[str]) -> bool:
    """Test whether the names are 0, 1, 2, ... or 1, 2, 3, ..., in order and without gaps."""
    return names[0] in ("0", "1") and all(name == str(i) for i, name in enumerate(names, int(names[0])))


def serial_numbers(names: Sequence[str]) -> list[int] | None:
    """Return the numbers in labels such as V1, V2, ... or x0, x1, ..., and None for other names."""
    stem = names[0].rstrip(digits)
    endings = [name.removeprefix(stem) for name in names]
    if not all(name.startswith(stem) for name in names) or not all(map(str.isdecimal, endings)):
        return None
    numbers = list(map(int, endings))
    first = min(numbers)
    return numbers if first <= 1 and sorted(numbers) == list(range(first, first + len(names))) else None


def without_common_ends(names: Sequence[str], keep: str = digits) -> list[str]:
    """Strip the prefix and suffix that all names share, as x_ and _in of x_north_in. By default no number is cut."""

    def common_start(words: Sequence[str]) -> str:
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(min(words), max(words), strict=False))
        return "".join(letter for letter, _ in shared).rstrip(keep)

    prefix = common_start(names)
    rests = [name.removeprefix(prefix) for name in names]
    suffix = common_start([rest[::-1] for rest in rests])[::-1]
    return [rest.removesuffix(suffix) or name for rest, name in zip(rests, names, strict=True)]


def is_counting(names: Sequence[str]) -> bool:
    """Test whether the names only count their own positions, as V1, V2, V3 do."""
    numbers = serial_numbers(names)
    return numbers is not None and numbers == sorted(numbers)


def is_miscounting(names: Sequence[str]) -> bool:
    """Test whether the names are serial numbers out of order, as 3, 1, 2 are."""
    numbers = serial_numbers(list(map(without_zero_fraction, names)))
    return numbers is not None and numbers != sorted(numbers)


def without_zero_fraction(name: str) -> str:
    """Turn 7.0 and 7,0 into 7: one gap in a column makes floats of a table's whole numbers."""
    return re.sub(r"^(-?[0-9]+)[.,]0+$", r"\1", name)


def folded(name: str) -> str:
    """Normalise a name's case and spacing, and drop a spreadsheet's leading apostrophe."""
    plain = unicodedata.normalize("NFKC", name).casefold().lstrip("'")
    return without_zero_fraction(" ".join(plain.split()))


def some(names: Sequence[str], limit: int = 3) -> str:
    """Quote the first few names, for a message."""
    shown = ", ".join(repr(name[:40]) for name in names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"
