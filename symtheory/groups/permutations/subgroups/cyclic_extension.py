"""The search for a small group's classes of subgroups."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from symtheory._core.checks import TooLargeError
from symtheory._core.types import Ints, Mask
from symtheory.groups.permutations.subgroups.multiplication import MultiplicationTable

MAX_SUBGROUP_CLASSES = 20_000
MAX_SUBGROUPS = 500_000
_SUBSPACES_IN_DIMENSION_7 = 29_212


@dataclass(frozen=True)
class SubgroupClass:
    """A class of subgroups. Conjugating the representative by each of `conjugators` gives them all."""

    elements: Ints
    generators: tuple[int, ...]
    normaliser: Ints
    conjugators: Ints


class CyclicExtension:
    """Neubüser's cyclic extension: a subgroup that is not perfect has a normal subgroup of prime index.

    A perfect one lies in the perfect residual, and is spanned by a maximal subgroup and one more element.
    """

    def __init__(self, table: MultiplicationTable) -> None:
        self.table, self.residual = table, table.perfect_residual()
        self.classes: list[SubgroupClass] = []
        self.seen: set[bytes] = set()

    def run(self) -> list[SubgroupClass]:
        squares = self.table.span_of_set(self.table.times.diagonal())[0]
        # Modulo the squares the group is a vector space over GF(2), and each subspace gives a normal subgroup.
        if self.table.order // len(squares) >= 2**7:
            self._require_few(_SUBSPACES_IN_DIMENSION_7)
        self._record(self.table.all[:1], ())
        for H in self.classes:
            for elements, g in (*self._normal_extensions(H), *self._other_extensions(H)):
                self._record(elements, (*H.generators, g))
        return self.classes

    def _record(self, elements: Ints, generators: tuple[int, ...]) -> None:
        if elements.tobytes() not in self.seen:
            normaliser = self.table.normaliser(elements, generators)
            conjugators = self.table.coset_representatives(normaliser)
            conjugates = np.sort(self.table.conjugated(elements, conjugators[:, None]))
            self.seen.update(row.tobytes() for row in conjugates)
            self.classes.append(SubgroupClass(elements, generators, normaliser, conjugators))
            self._require_few(len(self.classes))

    def _require_few(self, classes: int) -> None:
        if classes > MAX_SUBGROUP_CLASSES or len(self.seen) > MAX_SUBGROUPS:
            raise TooLargeError(
                f"the group has over {MAX_SUBGROUP_CLASSES:,} classes of subgroups or over {MAX_SUBGROUPS:,} "
                "subgroups; use stabiliser_chain or refinement_chain."
            )

    def _candidates(self, H: SubgroupClass, among: Ints) -> Mask:
        """A mask of the g outside H that have prime-power order and g^p in H."""
        primes, powers = self.table.prime_powers
        inside = self.table.mask(H.elements)
        return self.table.mask(among) & ~inside & (primes > 0) & inside[powers]

    def _normal_extensions(self, H: SubgroupClass) -> Iterator[tuple[Ints, int]]:
        times, waiting = self.table.times, self._candidates(H, H.normaliser)
        while waiting[g := int(waiting.argmax())]:
            cosets = [H.elements]
            for _ in range(self.table.prime_powers[0][g] - 1):
                cosets.append(times[g, cosets[-1]])
            elements = np.sort(np.concatenate(cosets))
            waiting[elements] = False
            yield elements, g

    def _other_extensions(self, H: SubgroupClass) -> Iterator[tuple[Ints, int]]:
        table = self.table
        if not table.mask(self.residual)[H.elements].all():
            return
        waiting = self._candidates(H, self.residual) & ~table.mask(H.normaliser)
        while waiting[g := int(waiting.argmax())]:
            alike = np.unique(table.conjugated(np.array([[g], [table.inverse[g]]]), H.normaliser))
            waiting[table.times[H.elements[:, None], alike]] = False  # these give conjugate subgroups
            yield table.spanned([*H.generators, g], self.residual, H.elements), g
