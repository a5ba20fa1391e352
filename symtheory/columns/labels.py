"""Find nodes' names in column labels: a, a_lag0, speed_a, or a repeated once for each channel."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from symtheory._core.types import Ints
from symtheory.columns.names import folded, is_counting, without_common_ends

# Where a label may part into a name and a channel: at its last or first separator, or before its ending.
_PARTINGS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (r"(.+)[\W_](.+)", r"(.+?)[\W_](.+)", r"(.*\D)(\d+)", r"(.+)(\D)")
]


def layout(labels: Sequence[str], nodes: Sequence[str]) -> Ints | None:
    """The column of each node (row) and channel (column), or None if the labels do not name these nodes.

    A channel is a prefix and a suffix that every node's name has around it in some label. The channels must
    use each column once. Case and spacing are overlooked only if the exact spelling fails.
    """
    exact = _layout(labels, nodes)
    return exact if exact is not None else _layout(list(map(folded, labels)), list(map(folded, nodes)))


def _layout(labels: Sequence[str], nodes: Sequence[str]) -> Ints | None:
    places = defaultdict(list)
    for index, label in enumerate(labels):
        places[label].append(index)
    leading, others = list[Ints](), list[Ints]()
    for prefix, suffix in _surroundings(max(nodes, key=len), list(places)):
        found = [places.get(prefix + node + suffix, []) for node in nodes]
        if len(set(map(len, found))) == 1:
            (others if prefix else leading).append(np.array(found))
    # 0_1 is channel 1 of node 0: names at the start come first.
    for channels in (leading, leading + others):
        if channels and sorted(np.hstack(channels).flat) == list(range(len(labels))):
            table = np.hstack(channels)
            return table[:, np.argsort(table.min(axis=0))]
    return None


def _surroundings(name: str, labels: Sequence[str]) -> Iterator[tuple[str, str]]:
    """What stands before and after the name in the labels. Node 7 does not occur in 17."""
    before = r"(?<!\d)" if name[:1].isdecimal() else ""
    after = r"(?!\d)" if name[-1:].isdecimal() else ""
    occurrence = re.compile(before + re.escape(name) + after)
    for label in labels:
        for found in occurrence.finditer(label):
            yield label[: found.start()], label[found.end() :]


def namings(labels: Sequence[str], count: int) -> Iterator[tuple[str, ...]]:
    """The ways to read `count` nodes' names out of the labels alone, the plainest first."""
    choices = [labels]
    if len(labels) == count or not is_counting(labels):
        for parting in _PARTINGS:
            parts = [found.groups() if (found := parting.fullmatch(x)) else (x, x) for x in labels]
            choices += zip(*parts, strict=True)
    if len(labels) == count > 1:
        choices.append(without_common_ends(labels))
    for choice in choices:
        names = tuple(dict.fromkeys(choice))
        if len(names) == count and layout(labels, names) is not None:
            yield names
