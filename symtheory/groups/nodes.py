"""Any sequence of names stands for nodes in a certain order. The two kinds of tuple here say less."""

from collections.abc import Iterable


class Unordered(tuple[str, ...]):
    """Names in an order that is an accident, as in an edge list or a set: position means nothing."""


class Unnamed(tuple[str, ...]):
    """The positions "0", "1", ... of nodes that have no names, such as the rows of a bare matrix."""


def as_names(nodes: Iterable[object]) -> tuple[str, ...]:
    """The nodes as text, in a tuple of the same kind."""
    return nodes if isinstance(nodes, Unordered | Unnamed) else tuple(map(str, nodes))
