"""Find nodes' names in column labels: a, a_lag0, speed_a, or a repeated once for each channel."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from symtheory._core.types import Ints
from symtheory.columns.names import LIST_THE_NODES, Nodes, folded, is_counting, some, without_common_ends

# Where a label may part into a name and a channel: at its last or first separator, or before its ending.
_PARTINGS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (r"(.+)[\W_](.+)", r"(.+?)[\W_](.+)", r"(.*\D)(\d+)", r"(.+)(\D)")
]


_OUTER_MARKS = re.compile(r"^[\s_.:/-]+|[\s_.:/-]+$")


def find_nodes(labels: Sequence[str], nodes: Sequence[str], spare: int = 0) -> Ints | None:
    """Return the column of each node (row) and channel (column), or None if the labels do not name these nodes.

    A channel is a prefix and a suffix that every node's name has around it in some label. The channels must
    use all but `spare` of the columns, each once. Case and spacing are overlooked only if the exact spelling fails.
    """
    exact = _find(labels, nodes, spare)
    return exact if exact is not None else _find(list(map(folded, labels)), list(map(folded, nodes)), spare)


def _find(labels: Sequence[str], nodes: Sequence[str], spare: int) -> Ints | None:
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
        table = np.hstack(channels) if channels else np.empty(0, dtype=np.intp)
        if 0 < table.size == len(np.unique(table)) == len(labels) - spare:
            return table[:, np.argsort(table.min(axis=0))]
    return None


def _surroundings(name: str, labels: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the prefix and the suffix around each occurrence of a name in the labels. 7 does not occur in 17."""
    before = r"(?<!\d)" if name[:1].isdecimal() else ""
    after = r"(?!\d)" if name[-1:].isdecimal() else ""
    occurrence = re.compile(before + re.escape(name) + after)
    for label in labels:
        for found in occurrence.finditer(label):
            yield label[: found.start()], label[found.end() :]


def namings(labels: Sequence[str], count: int) -> Iterator[tuple[str, ...]]:
    """Yield the ways to read `count` nodes' names out of the labels alone, the plainest first."""
    choices = [labels]
    if len(labels) == count or not is_counting(labels):
        for parting in _PARTINGS:
            parts = [found.groups() if (found := parting.fullmatch(x)) else (x, x) for x in labels]
            choices += zip(*parts, strict=True)
    if len(labels) == count > 1:
        choices.append(without_common_ends(labels))
    for choice in choices:
        names = tuple(dict.fromkeys(choice))
        if len(names) == count and find_nodes(labels, names) is not None:
            yield names


def channel_names(labels: Sequence[str], nodes: Sequence[str], grid: Ints) -> tuple[str, ...]:
    """Return what each channel's labels hold beside the node's name, such as "x" for hip_x and for x.hip."""
    row = max(range(len(nodes)), key=lambda index: len(nodes[index]))
    names = []
    for column in grid.T:
        own, node = [labels[index] for index in column], nodes[row]
        if node not in own[row]:
            own, nodes, node = list(map(folded, own)), list(map(folded, nodes)), folded(node)
        ends = list(_surroundings(node, [own[row]])) or [(own[row], "")]
        # The name of node "a" also occurs in the channel of a_max, so the other nodes must have the same ends.
        prefix, suffix = max(
            ends, key=lambda end: sum(end[0] + x + end[1] == y for x, y in zip(nodes, own, strict=True))
        )
        names.append("_".join(filter(None, (_OUTER_MARKS.sub("", end) for end in (prefix, suffix)))))
    return tuple(names)


def own_names(labels: Sequence[str], count: int, what: str) -> Nodes:
    readings = list(namings(labels, count))
    # With as many channels as nodes the two can always be swapped, so the name that comes first is the node's.
    names = _one_reading(labels, readings[:1] if len(labels) == count**2 else readings, what)
    if names is None and len(set(labels)) < len(labels):
        raise ValueError(
            f"{what} repeats a column's name, but not once for each channel; give the number of channels, "
            "or each column its own name."
        )
    if names is not None and len(labels) == count**2:
        grid = find_nodes(labels, names)
        if grid is not None and len(set(labels)) == len(labels) and (np.diff(grid.ravel()) < 0).any():
            raise ValueError(
                f"{what} has as many channels as nodes, and its header does not tell which are which; "
                "start each label with its node, and put a node's columns side by side."
            )
    return names


def _one_reading(labels: Sequence[str], readings: Sequence[Sequence[str]], what: str) -> Nodes:
    """Choose among readings, or refuse: x_left_hip may be the channel x of left_hip, or hip of x_left."""
    by_grouping = {frozenset(map(frozenset, grid_of(labels, x).tolist())): x for x in reversed(readings)}
    if len(by_grouping) <= 1:
        return readings[0] if readings else None
    for names in readings:
        if (np.diff(grid_of(labels, names).ravel()) > 0).all():  # as the columns stand
            return names
    first, second, *_ = by_grouping.values()
    raise ValueError(
        f"the nodes of {what} may be {some(second)}, or {some(first)}; put each node's columns side by side, "
        f"or {LIST_THE_NODES}."
    )


def grid_of(labels: Sequence[str], names: Sequence[str]) -> Ints:
    grid = find_nodes(labels, names)
    assert grid is not None
    return grid


def shared_names(x: Sequence[str], y: Sequence[str], count: int, what: tuple[str, str]) -> Nodes:
    if len(x) == len(y) == count**2:
        own_names(x, count, what[0])
    readings = chain(namings(y, count), namings(x, count))
    in_both = [names for names in readings if all(find_nodes(side, names) is not None for side in (x, y))]
    if names := _one_reading(x, in_both, what[0]):
        return tuple(names[index] for index in np.argsort(grid_of(x, names).min(axis=1)))
    inputs, outputs = (next(namings(labels, count), labels) for labels in (x, y))
    if list(x) == list(y) or not set(inputs) & set(outputs) or (is_counting(inputs) and is_counting(outputs)):
        return None
    if strangers := sorted(set(outputs) - set(inputs)):
        raise ValueError(
            f"{what[1]} shares some names with {what[0]}, but not {some(strangers)}; "
            "head both with the same nodes."
        )
    raise ValueError(
        f"{what[0]} and {what[1]} share the labels {some(outputs)}, which do not name {count} nodes; "
        "give both the same header, or label each column with its node and channel, as in hip_x."
    )
