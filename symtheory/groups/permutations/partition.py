"""A partition of the nodes, from any of the forms that users hold one in."""

import reprlib
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from symtheory._core.checks import is_instance, require_degree, whole_number
from symtheory._core.types import Ints, Sparse
from symtheory.columns.names import Unnamed, Unordered, as_names

Clustering: TypeAlias = Iterable[Hashable] | Iterable[Iterable[Hashable]] | Mapping[Any, Hashable]
"""One label for each node, a node -> label mapping, or the clusters as sets of nodes."""

_FORMS = "one label for each node, such as [0, 0, 1], a list of sets of nodes, or a node -> label dict"


@dataclass(frozen=True, eq=False)
class Partition:
    """A partition of the nodes. `numbers[i]` is node i's cluster, counted in order of first appearance."""

    numbers: Ints
    nodes: tuple[str, ...] | None


def as_partition(clustering: Clustering, nodes: Iterable[object] | None = None) -> Partition:
    """Read a clustering. Named members are put in the order of `nodes`, and bare labels are in it already."""
    names = None if nodes is None else as_names(nodes)
    if is_instance(clustering, "pandas", "Series") and _has_named_index(clustering):
        return _by_name(list(clustering.items()), names)  # type: ignore[union-attr]
    if isinstance(clustering, Mapping):  # its keys are names, even if they are 0..N-1
        return _by_name(list(clustering.items()), names or tuple(_own_order(list(clustering))))
    if not isinstance(clustering, Iterable):
        raise TypeError(f"the clusters are {reprlib.repr(clustering)}; pass {_FORMS}.")
    entries: list[Any] = clustering.tolist() if isinstance(clustering, np.ndarray) else list(clustering)
    if _are_clusters(entries):
        members = [(node, label) for label, cluster in enumerate(entries) for node in cluster]
        if names is None and not _are_numbers([node for node, _ in members]):
            names = Unordered(sorted({str(node) for node, _ in members}))
        return _by_name(members, names)
    if isinstance(clustering, set | frozenset):
        raise TypeError(f"a set of labels has no order; pass {_FORMS}.")
    if names is not None and len(entries) != len(names):
        raise ValueError(f"there are {len(entries)} labels for {len(names)} nodes; give one for each node.")
    return Partition(cluster_numbers(entries), names)


def cluster_numbers(labels: Sequence[Hashable] | Ints) -> Ints:
    """Number the clusters 0, 1, ... in order of first appearance."""
    listed = labels.tolist() if isinstance(labels, np.ndarray) else labels
    numbers: dict[Hashable, int] = {}
    try:
        numbered = np.array([numbers.setdefault(label, len(numbers)) for label in listed], dtype=np.intp)
    except TypeError:
        raise TypeError(f"the clusters are {reprlib.repr(listed)}; pass {_FORMS}.") from None
    for label, number in numbers.items():
        if _is_missing(label):
            place = (numbered == number).argmax()
            raise ValueError(f"labels[{place}] is {label}; put every node in a cluster.")
    require_degree(whole_number(len(numbered), "the number of labels"))
    return numbered


def _is_missing(label: Hashable) -> bool:
    """Test for None, for NaN, which does not equal itself, and for pandas' NA, which cannot say if it does."""
    return label is None or (label == label) not in {True}


def _has_named_index(series: Any) -> bool:
    """Test whether a Series' index names nodes. An index of whole numbers only counts a table's rows."""
    return series.index.dtype.kind not in "iu"


def _are_clusters(entries: list[Any]) -> bool:
    """Test whether the entries are clusters. Tuples may be labels, so they must partition 0..N-1 to count."""
    if entries and all(isinstance(entry, tuple) for entry in entries):
        members = [node for entry in entries for node in entry]
        return set(members) == set(range(len(members)))
    collections = (set, frozenset, list, range, np.ndarray)
    return bool(entries) and all(isinstance(entry, collections) for entry in entries)


def _by_name(members: Sequence[tuple[Any, Hashable]], names: tuple[str, ...] | None) -> Partition:
    label_of = {str(node): label for node, label in members}
    if len(label_of) < len(members):
        repeated = Counter(str(node) for node, _ in members).most_common(1)[0][0]
        raise ValueError(
            f"node {repeated!r} is listed twice; put each node in one cluster, or pass {_FORMS}."
        )
    if names is None:
        names = _own_order([node for node, _ in members])
    if strangers := label_of.keys() - set(names):
        raise ValueError(
            f"the clusters hold {min(strangers)!r}, which is not one of the nodes {reprlib.repr(names)}; "
            "name the nodes alike in both."
        )
    for name in names:
        if _is_missing(label_of.get(name)):
            raise ValueError(f"node {name!r} is in no cluster; put every node in one.")
    return Partition(cluster_numbers([label_of[name] for name in names]), names)


def _own_order(nodes: list[Any]) -> tuple[str, ...]:
    """Return the nodes' names: sorted if they are numbers, and otherwise as they are listed."""
    if not _are_numbers(nodes):
        return tuple(map(str, nodes))
    first = int(min(nodes) == 1)
    expected = range(first, first + len(nodes))
    if gaps := set(expected) - set(nodes):
        raise ValueError(
            f"node {min(gaps)} is in no cluster; put every node in one or, if the numbers are ids, "
            "give their order with nodes=."
        )
    return tuple(map(str, expected)) if first else Unnamed(map(str, expected))


def _are_numbers(nodes: list[Any]) -> bool:
    return bool(nodes) and all(isinstance(node, Integral) for node in nodes)


def membership(labels: Ints) -> Sparse:
    """Return the matrix with a 1 at (i, labels[i]): the indicator of each cluster, as a column."""
    return sparse.csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)))


def young_rank(sizes: Ints) -> int:
    """Return the rank of Q for clusters of these sizes: a weight for each block, and for each large diagonal."""
    return len(sizes) ** 2 + int(np.count_nonzero(sizes > 1))
