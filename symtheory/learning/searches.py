"""Candidates that come from the data, and so have to be found anew in each fold."""

from collections.abc import Callable, Iterable, Mapping
from typing import Protocol, TypeAlias

from symtheory._core.types import Floats, Ints
from symtheory.learning.dataset import Dataset
from symtheory.reps import Symmetry

Found: TypeAlias = Mapping[str, Symmetry | None]


class Search(Protocol):
    """A user's function that proposes symmetries. A name stands for a method, and must not depend on what it finds.

    It gets the columns node by node. If it has `nodes`, they are in that order, and its groups carry those names.
    Y holds NaN where a target is missing.
    """

    def __call__(
        self, X: Floats, Y: Floats, *, groups: Ints | None, in_channels: int, out_channels: int
    ) -> Found: ...


def run_search(search: Search, data: Dataset) -> Found:
    inputs, outputs = data.matched(getattr(search, "nodes", None))
    X, Y, (in_channels, out_channels) = inputs.apply(data.X), outputs.apply(data.Y), data.channels
    return search(X, Y, groups=data.groups, in_channels=in_channels, out_channels=out_channels)


def proposals(searches: Iterable[Callable[[Dataset], Found]], data: Dataset) -> dict[str, Symmetry | None]:
    """Return what the searches find in the rows that have weight."""
    found: dict[str, Symmetry | None] = {}
    for search in searches:
        proposed = search(data.with_weight())
        if repeated := found.keys() & proposed.keys():
            raise ValueError(f"two searches use the name {min(repeated)!r}; give each its own names.")
        found |= proposed
    return found
