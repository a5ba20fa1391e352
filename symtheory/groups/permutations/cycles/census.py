"""The cycles of all elements of a group of which no structure is known, from a small part of them.

The elements that take some points to given images form a coset. Conjugation by the elements that fix all those
points and images keeps that coset, and keeps cycle types. So of the images that a further point may have, one from
each of their orbits will do. M24, of order 2.4 · 10⁸, then takes a small part of a second.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.checks import MAX_ENTRIES, TooLargeError
from symtheory._core.types import Ints
from symtheory.groups.permutations.action import Action, cycle_leaders, inverse
from symtheory.groups.permutations.structures.schreier_sims import Chain, Level

Cycles = tuple[tuple[int, int, int], ...]
"""An element's cycles, as (colour, length, how many)."""

_BATCH = 1 << 15  # entries; listing so many takes about as long as building a stabiliser chain
_LARGEST_ORDER = 10**15


@dataclass(frozen=True, eq=False)
class _Subgroup:
    generators: Ints
    order: int
    stabilisers: dict[int, tuple[Level, _Subgroup]] = field(default_factory=dict)

    @cached_property
    def action(self) -> Action:
        return Action.of(self.generators.shape[1], self.generators)

    def fixing(self, point: int) -> _Subgroup:
        return self if self.action.orbit_sizes[point] == 1 else self.orbit_and_stabiliser(point)[1]

    def orbit_and_stabiliser(self, point: int) -> tuple[Level, _Subgroup]:
        if point not in self.stabilisers:
            first, *rest = Chain(self.generators, self.order, (point,)).levels
            generators = np.array(rest[0].generators) if rest else self.generators[:0]
            self.stabilisers[point] = first, _Subgroup(generators, self.order // len(first.orbit))
        return self.stabilisers[point]

    @cached_property
    def elements(self) -> Ints:
        return Chain(self.generators, self.order).elements()


def census(action: Action, order: int, colours: Ints) -> Counter[Cycles]:
    """Count the elements by their cycles. The points' `colours` are constant on each orbit."""
    if order > _LARGEST_ORDER:
        raise _too_large(action)
    whole, cosets, work = _Subgroup(action.dense(), order), [], 0
    for weight, g, H in _cosets(np.arange(action.degree), whole, whole, 1):
        cosets.append((weight, g, H))
        work += max(H.order * action.degree, _BATCH)
        if work > MAX_ENTRIES:
            raise _too_large(action)
    rows, count = Counter[bytes](), int(colours.max()) + 1
    for weight, g, H in cosets:
        for batch in np.array_split(H.elements, min(H.order, 1 + H.elements.size // _BATCH)):
            kinds = np.sort(_cycle_lengths(g[batch]) * count + colours, axis=1)
            rows.update({row: weight * times for row, times in Counter(map(bytes, kinds)).items()})
    found = Counter[Cycles]()
    for row, weight in rows.items():
        kinds, points = np.unique(np.frombuffer(row, np.intp), return_counts=True)
        lengths, cycle_colours = np.divmod(kinds, count)
        cycles = np.column_stack([cycle_colours, lengths, points // lengths])
        found[tuple(map(tuple, cycles.tolist()))] = weight
    return found


def _too_large(action: Action) -> TooLargeError:
    return TooLargeError(
        f"a factor on {action.degree:,} nodes has no known structure, and is too large to list"
    )


def _cosets(g: Ints, H: _Subgroup, K: _Subgroup, weight: int) -> Iterator[tuple[int, Ints, _Subgroup]]:
    """Yield weighted cosets with the same cycle types as gH, which conjugation by K keeps."""
    if K.order == 1 or H.order * len(g) <= _BATCH:
        yield weight, g, H
        return
    moved = np.flatnonzero(H.action.orbit_sizes > 1)
    point = int(moved[K.action.orbit_sizes[moved].argmin()])  # fixing it leaves the most of K
    (level, stabiliser), K = H.orbit_and_stabiliser(point), K.fixing(point)
    images = g[level.orbit]
    _, firsts, sizes = np.unique(K.action.orbit_labels[images], return_index=True, return_counts=True)
    for first, size in zip(firsts.tolist(), sizes.tolist(), strict=True):
        chosen = g[inverse(level.returns[first])]
        yield from _cosets(chosen, stabiliser, K.fixing(int(images[first])), weight * size)


def _cycle_lengths(elements: Ints) -> Ints:
    """Return the length of each point's cycle, for a permutation in each row."""
    count, degree = elements.shape
    leaders = cycle_leaders((elements + degree * np.arange(count)[:, None]).ravel(), degree)
    return np.bincount(leaders)[leaders].reshape(count, degree)
