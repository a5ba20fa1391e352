"""Candidates that come from the data, and so have to be found anew in each fold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from symtheory._core.types import Floats, Ints
from symtheory.learning.dataset import Rows
from symtheory.learning.tables import Tables
from symtheory.reps import Symmetry


class Search(Protocol):
    """It proposes symmetries from the data. A name stands for a recipe, so it must not depend on what is found.

    If it has `nodes`, it gets a DataFrame's columns in their order, and its groups carry those names.
    """

    def __call__(
        self, X: Floats, Y: Floats, *, groups: Ints | None, in_channels: int, out_channels: int
    ) -> Mapping[str, Symmetry | None]: ...


def proposals(searches: Sequence[Search], tables: Tables, rows: Rows) -> dict[str, Symmetry | None]:
    """What the searches find in some rows of the tables."""
    found: dict[str, Symmetry | None] = {}
    in_channels, out_channels = rows.channels
    for search in searches:
        order = tables.order(getattr(search, "nodes", None))
        seen = rows.take(np.flatnonzero(rows.weights)).in_order(order)
        proposed = search(
            seen.X, seen.Y, groups=seen.groups, in_channels=in_channels, out_channels=out_channels
        )
        if repeated := found.keys() & proposed.keys():
            raise ValueError(f"two searches use the name {min(repeated)!r}; give each its own names.")
        found |= proposed
    return found
