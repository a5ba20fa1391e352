"""The cut norm: exact for small matrices, and a certified interval for the rest."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from symtheory._core.types import Array, Floats, Ints, Mask

EXACT_SIZE = 24

_RANK = 24  # the dimension of the vectors in the semidefinite relaxation
_STARTS = 64
_QUICKLY_EXACT = 12  # rows
_CLIMBS = 50
_NO_PROGRESS = 1e-6  # a climb that gains less than this share has arrived
_MARGIN = 1e-9  # added to a certified upper bound; far more than the rounding of one eigenvalue
# The least length relative to the longest vector, which keeps the certificate's weights positive.
_SHORTEST = 1e-9
_WORK = 3e8  # entries to multiply in the relaxation, which gets from 20 to 300 sweeps


@dataclass(frozen=True)
class Bounds:
    """Certain bounds lower ≤ the value ≤ upper. They unpack as that pair."""

    lower: float
    upper: float

    @property
    def is_exact(self) -> bool:
        return self.lower == self.upper

    def __iter__(self) -> Iterator[float]:
        return iter((self.lower, self.upper))

    def __str__(self) -> str:
        if self.is_exact:
            return f"{self.lower:.4g}"
        # Rounded outwards, so that what is printed is still certain.
        lower = Context(4, ROUND_FLOOR).create_decimal(self.lower)
        upper = Context(4, ROUND_CEILING).create_decimal(self.upper)
        return f"[{float(lower):.4g}, {float(upper):.4g}]"


@dataclass(frozen=True)
class CutNorm(Bounds):
    """Bounds on a cut norm. The sum over `rows` x `columns` attains `lower`."""

    rows: tuple[int, ...] = field(repr=False)
    columns: tuple[int, ...] = field(repr=False)


def largest_cut(masses: Floats) -> CutNorm:
    """Bound the largest |sum of `masses` over S x T|, over all sets of rows S and of columns T."""
    merged, row_class, column_class = _merged(masses)
    is_small = min(merged.shape) <= EXACT_SIZE and 2 ** min(merged.shape) * max(merged.shape) <= 2**30
    if is_small:
        if merged.shape[0] <= merged.shape[1]:
            rows, columns = _best_of_all(merged)
        else:
            columns, rows = _best_of_all(merged.T)
        upper = 0.0
    else:
        scale = np.abs(merged).max()
        rows, columns, upper = _relaxed(merged / scale)
        upper *= scale
    S, T = np.flatnonzero(rows[row_class]), np.flatnonzero(columns[column_class])
    lower = abs(math.fsum(masses[np.ix_(S, T)].sum(axis=1)))
    if (masses >= 0).all() or (masses <= 0).all():
        upper = 0.0  # the whole matrix is the best cut, and the search has it among its starts
    return CutNorm(lower, max(lower, float(upper)), tuple(S.tolist()), tuple(T.tolist()))


def good_cut(masses: Array) -> float:
    """A quick lower bound, for comparing candidates. `masses` may be a SciPy `LinearOperator`."""
    if masses.shape[0] <= _QUICKLY_EXACT:
        return largest_cut(masses @ np.eye(masses.shape[1])).lower
    return _climbed(masses, _random_starts(masses))[0]


def _random_starts(masses: Array) -> Mask:
    """Sets of columns to climb from. They are seeded, so that equal input gives equal bounds."""
    return np.random.default_rng(0).random((masses.shape[1], _STARTS // 2)) < 0.5


def _merged(masses: Floats) -> tuple[Floats, Ints, Ints]:
    """Add up equal rows, and equal columns, since a best cut treats each kind alike."""
    classes = []
    for _ in range(2):
        kinds: dict[bytes, int] = {}
        classes.append(np.array([kinds.setdefault(row.tobytes(), len(kinds)) for row in masses]))
        first = np.unique(classes[-1], return_index=True)[1]
        masses = np.ascontiguousarray((masses[first] * np.bincount(classes[-1])[:, None]).T)
    return masses, classes[0], classes[1]


def subsets(size: int) -> Floats:
    """Return all subsets as indicators: row i holds the binary digits of i."""
    return np.asarray(np.arange(2**size)[:, None] >> np.arange(size) & 1, dtype=np.float64)


def _best_of_all(masses: Floats) -> tuple[Mask, Mask]:
    """Try every set of rows. The best columns are then those whose sums have one sign: (‖sums‖₁ + |Σ sums|) / 2."""
    half = min(len(masses), 11)
    low_sets, high_sets = subsets(half), subsets(len(masses) - half)
    low_sums = masses[:half].T @ low_sets.T
    low_totals = low_sums.sum(axis=0)
    best, rows = -1.0, np.zeros(len(masses))
    for high_set, high_sums in zip(high_sets, high_sets @ masses[half:], strict=True):
        values = np.abs(low_sums + high_sums[:, None]).sum(axis=0) + np.abs(low_totals + high_sums.sum())
        if values.max() > best:
            best, rows = values.max(), np.concatenate([low_sets[values.argmax()], high_set])
    sums = rows @ masses
    return rows > 0, sums > 0 if sums.sum() >= 0 else sums < 0


def _climbed(masses: Array, starts: Mask) -> tuple[float, Mask, Mask]:
    """From each set of columns and for both signs, choose the best rows and the best columns in turn."""
    signs = np.repeat([1.0, -1.0], starts.shape[1] + 1)
    columns = np.tile(np.column_stack([starts, np.ones(len(starts), dtype=bool)]), 2)
    values = np.zeros(len(signs))
    rows = np.zeros((masses.shape[0], len(signs)), dtype=bool)
    rising = np.arange(len(signs))
    for _ in range(_CLIMBS):
        rows[:, rising] = best_rows = masses @ (columns[:, rising] * signs[rising]) > 0
        sums = masses.T @ (best_rows * signs[rising])
        columns[:, rising] = sums > 0
        before = values[rising]
        values[rising] = np.maximum(sums, 0).sum(axis=0)
        rising = rising[values[rising] > before * (1 + _NO_PROGRESS)]
        if not len(rising):
            break
    return float(values.max()), rows[:, values.argmax()], columns[:, values.argmax()]


def _relaxed(masses: Floats) -> tuple[Mask, Mask, float]:
    """The semidefinite relaxation of Alon and Naor (2006), with a dual certificate.

    Bordered so that its rows and columns sum to zero, the matrix B has max xᵀBy = 4 times the cut norm
    over signs x, y. For any positive u and v that is at most ‖B / √(u vᵀ)‖₂ √(Σu Σv). The relaxation only
    suggests u, v and some starting cuts, so the bound holds however well it has converged.
    """
    B = np.vstack([masses, -masses.sum(axis=0)])
    B = np.column_stack([B, -B.sum(axis=1)])
    rng = np.random.default_rng(0)
    right: Floats = rng.standard_normal((B.shape[1], _RANK))
    for _ in range(int(np.clip(_WORK / B.size, 20, 300))):
        left, u = _directions(B @ right)
        right, v = _directions(B.T @ left)
    scaled = B / np.sqrt(np.outer(u, v))
    gram = scaled @ scaled.T if len(scaled) <= scaled.shape[1] else scaled.T @ scaled
    spectral = math.sqrt(np.linalg.eigvalsh(gram)[-1] * u.sum() * v.sum()) / 4
    one_sign = max(masses[masses > 0].sum(), -masses[masses < 0].sum())
    sides = right @ rng.standard_normal((_RANK, _STARTS)) > 0
    starts = np.hstack([sides[:-1] != sides[-1], _random_starts(masses)])
    _, rows, columns = _climbed(masses, starts)
    return rows, columns, min(spectral, one_sign) * (1 + _MARGIN)


def _directions(vectors: Floats) -> tuple[Floats, Floats]:
    lengths = np.linalg.norm(vectors, axis=1)
    lengths = np.maximum(lengths, _SHORTEST * lengths.max())
    return vectors / lengths[:, None], lengths
