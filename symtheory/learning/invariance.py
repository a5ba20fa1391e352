"""The test of invariance on a user's tables: which rows must share their random elements."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import fft

from symtheory._core.checks import one_of
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Ints, Seed
from symtheory.groups.permutations.action import numbered
from symtheory.learning.dataset import Dataset, finite_table
from symtheory.learning.gaps import reach
from symtheory.learning.order import stacked_count, standardised
from symtheory.learning.relation import ROWS, related
from symtheory.montecarlo.invariance import InvarianceTest, ranked, runs_of
from symtheory.reps import Symmetry, as_projection
from symtheory.reps.binding import bind, with_named_channels

_CHOICES = 999
# A series is cut into stretches, each at least as long as its rows are correlated, with gaps of twice that.
# All these were set on the first table's rows in experiments/invariance.py, and judged on the second's.
_FEWEST_STRETCHES, _MOST_STRETCHES, _GAP = 6, 25, 2
_FEWEST_WAVES, _MOST_WAVES = 8, 400
# A spectrum f^(−α) is flat enough up to the first α. It is too steep from the second on, in a series, and between
# them if chance does not explain it.
_FLAT, _STEEP, _DEVIATIONS = 0.1, 1 / 3, 3


def invariance_test(
    X: Any,
    G: Symmetry,
    Y: Any = None,
    groups: Any = None,
    rng: Seed = None,
    *,
    rows: str = "auto",
    in_channels: int = 1,
    out_channels: int = 1,
) -> InvarianceTest:
    """Test whether the rows of X have a law that the symmetry G leaves unchanged. The p-value is 0.001 or more.

    It is exact for independent rows or `groups`. Copies of a row, and the rows of a group, are moved by the same
    elements. So are those of a stretch of a series, for which it is approximate. `rows` and the channels are as in
    `EquivariantRegressor`. With Y the test is of the joint law, so it may reject although the target is equivariant.

    >>> from symtheory import SO
    >>> X = np.random.default_rng(0).standard_normal((200, 3))
    >>> invariance_test(X, SO(3), rng=0).pvalue > 0.05, invariance_test(X * [1, 1, 2], SO(3), rng=0).pvalue
    (True, 0.001)
    """
    Q, targets = as_projection(G, "G"), np.zeros(len(finite_table(X, "X"))) if Y is None else Y
    data = Dataset.of(X, targets, in_channels, out_channels, groups=groups)
    if data.is_missing.any():
        raise ValueError("Y has missing values; drop their rows, or test X alone.")
    binding = bind(Q.phi if Y is None else G, *with_named_channels(Q, *data.layouts), ("X", "Y"), "G")
    data = related(data, [binding], one_of(rows, "rows", ROWS), None)[0]
    distance = _distance(data) if data.is_series or (groups is None and rows == "auto") else 0
    if data.is_series or distance:
        kept, units = _stretches(data, distance)
        data, kind = data.take(kept), "stretches of a series"
    else:
        units, kind = data.units, "rows" if groups is None else "groups"
    if not units.any():
        raise ValueError(f"the test needs two or more distinct {kind}.")
    found = ranked(binding.projection, data.X, data.Y, units, _CHOICES, np.random.default_rng(rng))
    return replace(found, rows=f"{units.max() + 1:,} {kind} were taken as independent.")


def _distance(data: Dataset) -> int:
    """Return the number of rows over which the values or their sizes are correlated, and refuse a longer memory.

    The sizes do no harm to a fold. But a wandering variance or a faint drift would pass for an asymmetry.
    """
    values = standardised(np.hstack([data.X, data.Y])[data.is_original])
    if not values.size:
        return 0
    tables = values, standardised(abs(values))
    distance = max(reach(table, 1, len(values)) for table in tables)
    if any(_has_long_memory(table, distance) for table in tables):
        raise ValueError(
            "the rows may drift or have a long memory, which would pass for an asymmetry: their slowest swings are "
            "the strongest. Pass independent recordings as groups=, or rows='unordered' if they were only sorted."
        )
    return distance


def _has_long_memory(table: Floats, distance: int) -> bool:
    """Test whether the spectrum rises towards f = 0. If the correlations end at this distance, it is flat there."""
    if len(table) <= _FEWEST_WAVES or not table.size:
        return False
    count = np.clip(len(table) // max(1, 2 * distance), _FEWEST_WAVES, _MOST_WAVES)
    power = np.log(ROUNDING + (fft.dct(table, axis=0, norm="ortho")[1 : count + 1] ** 2).sum(axis=1))
    slowness = -np.log(np.arange(1, len(power) + 1))
    slowness -= slowness.mean()
    alpha = slowness @ power / (slowness @ slowness)
    by_chance = _DEVIATIONS * power.std() / np.linalg.norm(slowness)
    return bool(alpha > max(_FLAT, min(by_chance, _STEEP) if distance else by_chance))


def _stretches(data: Dataset, distance: int) -> tuple[Ints, Ints]:
    """Return the rows that are left between the gaps, and the stretch of each."""
    n = len(rows := np.flatnonzero(data.is_original))
    if data.stride > 1 or stacked_count(data, rows) > 1:
        raise ValueError(
            "the rows look like several series, date by date; pass each row's series as groups=."
        )
    gap = _GAP * distance
    count = min(_MOST_STRETCHES, (n + gap) // max(1, gap + distance))
    if count < _FEWEST_STRETCHES:
        raise ValueError(
            f"the rows look like a series that is too short for the test: they are correlated over {distance:,} of "
            f"{n:,} rows. Pass separate recordings as groups=, or rows='unordered' if they were only sorted."
        )
    stretches = runs_of(numbered(data.units[rows]), count)
    is_kept = stretches == stretches[np.minimum(np.arange(n) + gap, n - 1)]
    return rows[is_kept], numbered(stretches[is_kept])
