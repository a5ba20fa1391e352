"""A small group as its multiplication table. A subgroup is a sorted array of element numbers."""

from collections.abc import Sequence

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.checks import require_entries
from symtheory._core.types import Ints, Mask
from symtheory.groups.permutations.action import cells, components, cycle_leaders, numbered, prime_factors
from symtheory.groups.permutations.listing import Listing
from symtheory.groups.permutations.permutation_group import Group


class MultiplicationTable:
    """A group's multiplication table: `times[a, b]` is the number of a after b. The identity is 0."""

    def __init__(self, group: Group) -> None:
        self.listing, self.order = Listing(group), group.order
        self._action = group._action
        self.all: Ints = np.arange(self.order, dtype=np.int16)
        steps = [self.listing.left_multiplication(s).astype(np.int16) for s in group._action.dense()]
        self.generators = [int(step[0]) for step in steps]
        self.times = np.empty((self.order, self.order), dtype=np.int16)
        self.times[0], queue, reached = self.all, [0], {0}
        for a in queue:
            for step in steps:
                if (b := int(step[a])) not in reached:
                    reached.add(b)
                    queue.append(b)
                    step.take(self.times[a], out=self.times[b], mode="wrap")
        self.inverse = self.times.argmin(axis=1)

    def mask(self, elements: Ints) -> Mask:
        inside = np.zeros(self.order, dtype=bool)
        inside[elements] = True
        return inside

    def conjugated(self, elements: Ints | int, by: Ints) -> Ints:
        """x g x⁻¹, with broadcasting."""
        return np.asarray(self.times[self.times[by, elements], self.inverse[by]])

    @cached_property
    def element_orders(self) -> Ints:
        orders, power = np.ones(self.order, dtype=np.intp), self.all
        while power.any():
            orders += power > 0
            power = np.where(power > 0, self.times[power, self.all], 0)
        return orders

    @cached_property
    def prime_powers(self) -> tuple[Ints, Ints]:
        """For each g whose order is a power of a prime p: p and g^p. For the others p is 0."""
        primes, raised = np.zeros((2, self.order), dtype=np.intp)
        for order in np.unique(self.element_orders).tolist():
            if len(factors := prime_factors(order)) == 1:
                elements = power = self.all[self.element_orders == order]
                for _ in range(factors[0] - 1):
                    power = self.times[power, elements]
                primes[elements], raised[elements] = factors[0], power
        return primes, raised

    def element_kinds(self) -> Ints:
        """Number the elements by their cycles on each kind of orbit, and then by the size of their class.

        The numbers do not depend on the nodes' numbering or on the generators. Elements that move less come first.
        """
        images = self.conjugated(self.all, np.array(self.generators, dtype=np.intp)[:, None]).ravel()
        classes = components(self.order, np.tile(self.all, len(self.generators)), images)
        firsts = np.unique(classes, return_index=True)[1]
        moved = np.flatnonzero(self._action.orbit_sizes > 1)
        require_entries(len(firsts) * len(moved), "comparing this group's elements", "use fewer nodes")
        representatives = map(self.listing.element, firsts)
        lengths = np.array([np.bincount(at)[at[moved]] for at in map(cycle_leaders, representatives)])
        # An orbit is known by the lengths of the cycles that the classes have on it.
        orbit_kinds: dict[bytes, list[Ints]] = {}
        for orbit in cells(numbered(self._action.orbit_labels[moved])):
            on_orbit = np.sort(lengths[:, orbit], axis=1)
            orbit_kinds.setdefault(on_orbit[np.lexsort(on_orbit.T)].tobytes(), []).append(on_orbit)
        by_orbit = [np.sort(np.hstack(orbit_kinds[kind]), axis=1) for kind in sorted(orbit_kinds)]
        keys = np.column_stack([(lengths > 1).sum(axis=1), *by_orbit, np.bincount(classes)])
        return np.asarray(np.unique(keys, axis=0, return_inverse=True)[1].ravel()[classes])

    def spanned(self, generators: Sequence[int], within: Ints, start: Ints) -> Ints:
        """The subgroup of `within` that the generators span. `start` is a part of it that is known."""
        steps = np.array(generators, dtype=np.intp)[:, None]
        frontier, inside, count = start, self.mask(start), len(start)
        while len(frontier):
            if 2 * count > len(within):  # Lagrange
                return within
            new = self.mask(self.times[steps, frontier]) & ~inside
            inside |= new
            frontier = np.flatnonzero(new)
            count += len(frontier)
        return self.all[inside]

    def normaliser(self, subgroup: Ints, generators: Sequence[int]) -> Ints:
        inside, candidates = self.mask(subgroup), self.all
        for g in generators:
            candidates = candidates[inside[self.conjugated(g, candidates)]]
        return candidates

    def coset_representatives(self, subgroup: Ints) -> Ints:
        """One x of each coset x H."""
        unseen, found = np.ones(self.order, dtype=bool), []
        for _ in range(self.order // len(subgroup)):
            found.append(x := int(unseen.argmax()))
            unseen[self.times[x, subgroup]] = False
        return np.array(found)

    def span_of_set(self, elements: Ints) -> tuple[Ints, list[int]]:
        """The subgroup that a large set spans, and a few generators of it."""
        subgroup, generators = self.all[:1], []
        while len(elements := elements[~self.mask(subgroup)[elements]]):
            generators.append(int(elements[0]))
            subgroup = self.spanned(generators, self.all, subgroup)
        return subgroup, generators

    def perfect_residual(self) -> Ints:
        """The end of the derived series. It holds every perfect subgroup."""
        subgroup, generators = self.all, self.generators
        while generators:
            commutators = [self.times[self.conjugated(g, subgroup), self.inverse[g]] for g in generators]
            derived, generators = self.span_of_set(np.concatenate(commutators))
            if len(derived) == len(subgroup):
                break
            subgroup = derived
        return subgroup
