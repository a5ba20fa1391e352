"""Rows that repeat another row, or are its image under a symmetry. They share their noise, so no split may part them.

Each row gets a few numbers that the symmetry leaves alone, and rows whose numbers agree are copies.
"""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from symtheory._core.types import Floats, Ints
from symtheory.groups.permutations.action import components, numbered
from symtheory.learning.dataset import Dataset
from symtheory.least_squares.constraint import invariant_part
from symtheory.reps import Projection
from symtheory.reps.binding import Binding

Invariants = Callable[[Floats, int], Floats]
"""A function from the inputs (side 0) or the outputs (side 1) to two numbers for each row, of the cells' size."""

_EXACT = 1e-12  # times the cells' size: a sum of equal terms may still round differently
_ROUNDED = 3e-4  # times the cells' spread: an image under a rotation may have been saved with four decimals
_RECOMBINED = 500  # rows that are made up, to see how often rows agree by chance
_BY_CHANCE = (
    1 / 4
)  # if those agree this often, beside the real rows, the values are too coarse to show copies
_FEWEST_ORBITS = 5
_MOST_COORDINATES = 2048  # of a representation whose own invariants are formed


def originals(data: Dataset, bindings: Collection[Binding]) -> Ints:
    """Return for each row the first row of which it is a copy, or else its own number."""
    rows, sides = np.arange(len(data.X)), (data.X, np.nan_to_num(data.Y) if data.is_missing.any() else data.Y)
    permuting, found = list[Invariants]([_projections]), []
    for binding in bindings:
        if binding.Q._acts_trivially or max(binding.Q.shape) > _MOST_COORDINATES:
            continue
        if binding.Q.permutes:
            permuting.append(partial(_norms, binding))
        elif _lengths_nearly_repeat(sides):
            found.append(_matches(data, sides, partial(_norms, binding), is_exact=False))
    if _lengths_repeat(sides) and (shuffles := _matches(data, sides, _magnitudes)) is not None:
        # Rows of few values are shuffles of each other by chance, and only finer invariants can tell more.
        is_chance = (shuffles == rows).all()
        found += [_matches(data, sides, each) for each in permuting] if is_chance else [shuffles]
    if not (links := [each for each in found if each is not None]):
        return rows
    return _firsts(components(len(rows), np.tile(rows, len(links)), np.concatenate(links)))


def _lengths_repeat(sides: tuple[Floats, Floats]) -> bool:
    """Test whether two rows are equally long on both sides, as copies are. This clears most data at a glance."""
    squares = [np.einsum("ij,ij->i", values, values) for values in sides]
    keys = np.sort(sum(np.pi**side * each / (each.mean() or 1) for side, each in enumerate(squares)))
    return bool((np.diff(keys) <= _EXACT / 100 * keys[1:]).any())


def _lengths_nearly_repeat(sides: tuple[Floats, Floats]) -> bool:
    """Test the same up to rounding. By chance it holds for about one row in 5,000, so it must for one in 1,000."""
    lengths = np.array([np.linalg.norm(values, axis=1) / (values.std() or 1) for values in sides])
    return bool(
        (np.abs(np.diff(lengths[:, lengths[0].argsort()])) <= _ROUNDED).all(axis=0).sum()
        > len(sides[0]) / 1000
    )


def _projections(values: Floats, side: int) -> Floats:
    """Invariants of the trivial group."""
    return values @ np.random.default_rng(0).normal(size=(values.shape[1], 2))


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
    for M in own(rng.normal(size=(2, *own.shape))):
        images = by_node @ rng.normal(size=channels) @ M * (len(M) ** 0.5 / np.linalg.norm(M))
        # Permutations keep the 4-norm too, and it tells more orbits apart.
        lengths.append(np.linalg.norm(images, 4 if Q.permutes else 2, axis=1))
    return np.column_stack(lengths)


def _matches(
    data: Dataset, sides: tuple[Floats, Floats], invariants: Invariants, *, is_exact: bool = True
) -> Ints | None:
    """Return the first row that each agrees with; its own number if chance explains that, and None if no two agree."""
    rng, count, columns = np.random.default_rng(0), len(data.X), []
    for side, values in enumerate(sides):
        # Each cell of a recombined row comes from a row of its own.
        recombined = np.take_along_axis(values, rng.integers(count, size=(_RECOMBINED, values.shape[1])), 0)
        tolerance = _EXACT * np.abs(values).max() * values.shape[1] if is_exact else _ROUNDED * values.std()
        columns += list(invariants(np.vstack([values, recombined]), side).T / (tolerance or 1))
    if data.dates is not None:  # what was measured on another date is no copy
        columns.append(2 * np.append(data.dates, rng.choice(data.dates, _RECOMBINED)))
    rows, first = np.arange(count), _neighbours(np.column_stack(columns))
    # Rows of zeros recur in any table of counts.
    is_used = (data.weights > 0) & data.X.any(axis=1)
    found = _firsts(np.where(is_used, first[:count], count + rows))
    if (found == rows).all():
        return None
    often, inputs = _BY_CHANCE * np.mean(found != rows), _neighbours(np.column_stack(columns[:2]))
    # Inputs such as bits fall into a few orbits by chance, and a target without noise then repeats with them.
    has_few_values = np.mean(inputs[count:] < count) > often and np.sum(found == rows) ** 2 < data.X.size
    # Ranks or one-hot codes are all shuffles of one row, whatever the samples are.
    has_few_values |= len(np.unique(inputs[:count])) < _FEWEST_ORBITS
    return rows if has_few_values or np.mean(first[count:] < count) > often else found


def _neighbours(points: Floats) -> Ints:
    """Return for each point the first that it is linked to, by steps of about 1 or less in every coordinate."""
    cells = np.rint(points)
    labels = numbered(*(np.unique(column, return_inverse=True)[1] for column in cells.T))
    distinct = cells[np.unique(labels, return_index=True)[1]]
    pairs = KDTree(distinct, balanced_tree=False).query_pairs(1, p=np.inf, output_type="ndarray")
    return _firsts(components(len(distinct), *pairs.T)[labels])


def _firsts(labels: Ints) -> Ints:
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return first[inverse]
