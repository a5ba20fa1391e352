"""Pairs of training sets, and the rows that judge them. All are contiguous, or made of whole groups."""

from dataclasses import dataclass

import numpy as np

from symtheory._core.types import Floats, Ints
from symtheory.learning.folds import distances_to

# These were set by hand, on the cases in the tests. No experiment fitted them.
FEWEST_ROWS = 20
FOLDS = 10

_MOST_PAIRS = 3  # pairs in one fold; small training sets are cheap, and differ the most
# The share of its rows that a training set must not have in common with its partner.
_LEAST_DIFFERENCE = 1 / 8


@dataclass(frozen=True)
class Fold:
    """Held-out rows, and the `pool` of rows beyond the `gap` from them, in which neighbours stay neighbours."""

    held: Ints
    pool: Ints
    starts: Ints
    """The places in the pool at which a training set may begin."""
    gap: int
    size: float
    """The number of held-out rows, each counted by the share of its targets that were measured."""

    @property
    def half(self) -> int:
        """The largest size of which there are two training sets with the gap between them."""
        return int(np.minimum(self.starts - self.gap, len(self.pool) - self.starts).max())

    def pairs(self, n: int) -> list[tuple[Ints, Ints]]:
        """Return pairs of n rows with the gap between them if there is room, and else the pool's first and last n.

        If folds share a training set, their spread understates the variance between training sets. So there are
        only as many sets as fit side by side in two folds, and each is moved on by whole folds.
        """
        step, length = self._start_from(n + self.gap), len(self.held)
        count = 2 * min(max(length // step, 1), _MOST_PAIRS)
        stride = step + max(0, len(self.pool) // count - step) // length * length
        runs, start = list[Ints](), 0
        while start + n <= len(self.pool) and len(runs) < count:
            runs.append(self.pool[start : start + n])
            start = self._start_from(max(start + n + self.gap, len(runs) * stride))
        if len(runs) < 2:
            return [(self.pool[:n], self.pool[-n:])]
        half = len(runs) // 2
        return list(zip(runs[:half], runs[half:], strict=False))

    def _start_from(self, place: int) -> int:
        return int(self.starts[np.searchsorted(self.starts, min(place, len(self.pool)))])


def folds(shares: Floats, groups: Ints | None, rng: np.random.Generator, gap: int = 0) -> list[Fold]:
    """Cut the rows into folds. Each has a share of its targets measured, and `groups` numbers its group from 0."""
    count = len(shares)
    if count < FEWEST_ROWS:
        raise ValueError(f"there are {count} rows; learning curves need at least {FEWEST_ROWS}.")
    if groups is not None and groups.max() < 2:
        raise ValueError(
            "there are under 3 groups; learning curves need two to train on and one to judge by."
        )
    if groups is None:
        units = np.arange(count)[:, None].tolist()
    else:
        units = [np.flatnonzero(groups == group).tolist() for group in rng.permutation(groups.max() + 1)]
    found = []
    for chosen in np.array_split(np.arange(len(units)), min(FOLDS, len(units))):
        others = units[chosen[-1] + 1 :] + units[: chosen[0]]
        held, pool = np.concatenate([units[i] for i in chosen]), np.concatenate(others)
        is_far = distances_to(held, pool) > gap
        starts = np.append(0, is_far.cumsum())[np.cumsum([0, *map(len, others)])]
        found.append(Fold(held, pool[is_far], starts, gap, float(shares[held].sum())))
    if min(fold.half for fold in found) < 1:
        raise ValueError(
            f"a gap of {gap:,} rows leaves no two training sets among the {count:,} samples; "
            "give more rows, or a smaller gap."
        )
    return found


def largest_measurable(all_folds: list[Fold]) -> int:
    return int(min(len(fold.pool) for fold in all_folds) / (1 + _LEAST_DIFFERENCE))
