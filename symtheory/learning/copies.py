"""Rows that repeat another row, or are its image under a symmetry. They share their noise, so no split may part them.

Each row gets a few numbers that the symmetry leaves alone, and rows whose numbers agree are copies.
"""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from symtheory._core.types import Floats, Ints
from symtheory.groups.permutations.action import components
from symtheory.learning.dataset import Dataset
from symtheory.least_squares.constraint import invariant_part
from symtheory.least_squares.outliers import distances_from_middle
from symtheory.reps import Projection
from symtheory.reps.binding import Binding

Invariants = Callable[[Floats, int], Floats]
"""A function from the inputs (side 0) or the outputs (side 1) to a few numbers for each row, of the cells' size."""

# These were set on the kinds of rows in experiments/calibration.py, with 60 rows on 4 nodes, and on real tables.
# Rows agree if their numbers do to within so many times the cells' spread. A copy may have been saved in single
# precision, and an image under a rotation with four decimals.
_SINGLE, _ROUNDED = 1e-5, 3e-4
_NUMBERS = 3  # for each row and side
_SOME_ROWS = 25
_SUSPECT = 3  # times the tolerance: a larger share of neighbours than chance makes equally long
_RECOMBINED = 500  # rows that are made up, to see how often rows agree by chance
_BY_CHANCE = 1 / 4  # times the share of copies: if made-up rows agree more often, the values are too coarse
_FEWEST_ORBITS = 5
_MOST_COORDINATES = 2048  # of a representation whose own invariants are formed


def originals(data: Dataset, bindings: Collection[Binding]) -> Ints:
    """Return for each row the first row of which it is a copy, or else its own number."""
    rows, sides = np.arange(len(data.X)), (data.X, np.nan_to_num(data.Y) if data.is_missing.any() else data.Y)
    spreads = np.array([_spread(values) for values in sides])
    lengths = np.sqrt([np.einsum("ij,ij->i", values, values) for values in sides]) / spreads[:, None]
    steps = np.abs(np.diff(lengths[:, np.argsort(lengths[0] + np.pi * lengths[1])])).max(axis=0, initial=0)

    def matches(invariants: Invariants, tolerance: float = _SINGLE) -> Ints | None:
        # Copies are equally long on both sides. Most data have no more such neighbours than chance gives.
        is_suspect = np.count_nonzero(steps <= tolerance) > _SUSPECT * tolerance * len(rows)
        return _matches(data, sides, invariants, tolerance * spreads) if is_suspect else None

    small = [each for each in bindings if max(each.Q.shape) <= _MOST_COORDINATES]
    acting = [each for each in small if not each.Q.acts_trivially]
    found = [matches(partial(_norms, each), _ROUNDED) for each in acting if not each.Q.permutes]
    found.append(shuffles := matches(_magnitudes))
    # Rows of few values are shuffles of each other by chance, and only finer invariants can tell more.
    if shuffles is not None and (shuffles == rows).all():
        found.append(matches(_projections))
        found += [matches(partial(_norms, each)) for each in acting if each.Q.permutes]
    if not (links := [each for each in found if each is not None]):
        return rows
    return _firsts(components(len(rows), np.tile(rows, len(links)), np.concatenate(links)))


def _spread(values: Floats) -> float:
    """Return how far a cell typically is from its column's middle, on some of the rows."""
    distances = distances_from_middle(values[:: len(values) // _SOME_ROWS + 1])
    return float(np.median(distances[distances > 0]) / values.shape[1] ** 0.5) if distances.any() else 1.0


def _projections(values: Floats, side: int) -> Floats:
    """Invariants of the trivial group."""
    width = values.shape[1]
    return values @ np.random.default_rng(0).normal(scale=width**-0.5, size=(width, _NUMBERS))


def _magnitudes(values: Floats, side: int) -> Floats:
    """Invariants of all the signed permutations, so that their images show even if the group is no candidate."""
    return _projections(np.sort(np.abs(values), axis=1), side)


def _norms(binding: Binding, values: Floats, side: int) -> Floats:
    """Invariants of a candidate: ‖M (x + c)‖ for a random equivariant M and an invariant c."""
    Q, rng = binding.Q, np.random.default_rng(0)
    phi, channels = (Q.phi, Q.psi)[side], binding.channels[side]
    constant = invariant_part(phi, rng.normal(scale=np.abs(values[0]).max(), size=values.shape[1]))
    by_node = (values[:, binding.columns[side]] + constant).reshape(len(values), -1, channels)
    own, lengths = Q if Q.phi == Q.psi else Projection(phi), []
    for M in own(rng.normal(size=(_NUMBERS, *own.shape))):
        images = by_node @ rng.normal(size=channels) @ M * (len(M) ** 0.5 / np.linalg.norm(M))
        # Permutations keep the 4-norm too, and it tells more orbits apart.
        lengths.append(np.linalg.norm(images, 4 if Q.permutes else 2, axis=1))
    return np.column_stack(lengths)


def _matches(
    data: Dataset, sides: tuple[Floats, Floats], invariants: Invariants, tolerances: Floats
) -> Ints | None:
    """Return the first row that each agrees with; its own number if chance explains that, and None if no two agree."""
    rng, count, columns = np.random.default_rng(0), len(data.X), []
    for side, values in enumerate(sides):
        # Each cell of a recombined row comes from a row of its own.
        recombined = np.take_along_axis(values, rng.integers(count, size=(_RECOMBINED, values.shape[1])), 0)
        columns += list(invariants(np.vstack([values, recombined]), side).T / tolerances[side])
    if data.dates is not None:  # what was measured on another date is no copy
        columns.append(2 * np.append(data.dates, rng.choice(data.dates, _RECOMBINED)))
    rows, first = np.arange(count), _neighbours(np.column_stack(columns))
    # Rows of zeros recur in any table of counts.
    is_used = (data.weights > 0) & data.X.any(axis=1)
    found = _firsts(np.where(is_used, first[:count], count + rows))
    if (found == rows).all():
        return None
    often, inputs = _BY_CHANCE * np.mean(found != rows), _neighbours(np.column_stack(columns[:_NUMBERS]))
    # Inputs such as bits fall into a few orbits by chance, and a target without noise then repeats with them.
    has_few_values = np.mean(inputs[count:] < count) > often and np.sum(found == rows) ** 2 < data.X.size
    # Ranks or one-hot codes are all shuffles of one row, whatever the samples are.
    has_few_values |= len(np.unique(inputs[:count])) < _FEWEST_ORBITS
    return rows if has_few_values or np.mean(first[count:] < count) > often else found


def _neighbours(points: Floats) -> Ints:
    """Return for each point the first that it is linked to, by steps of about 1 or less in every coordinate."""
    cells = np.rint(points - points[0])
    # Equal cells are merged first, or the tree would list all their pairs.
    labels = pd.factorize(_projections(cells, 0)[:, 0])[0]
    distinct = cells[np.unique(labels, return_index=True)[1]]
    pairs = KDTree(distinct, balanced_tree=False).query_pairs(1, p=np.inf, output_type="ndarray")
    return _firsts(components(len(distinct), *pairs.T)[labels])


def _firsts(labels: Ints) -> Ints:
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return first[inverse]
