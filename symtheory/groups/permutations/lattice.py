"""The subgroups of a small group, up to conjugacy and with their inclusions."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from symtheory._core.checks import TooLargeError
from symtheory._core.types import Ints, Mask
from symtheory.groups.permutations.action import Action, element_order
from symtheory.groups.permutations.conjugacy import lettered
from symtheory.groups.permutations.multiplication import MultiplicationTable
from symtheory.groups.permutations.permutation_group import Group, require_group

MAX_ORDER = 8192
MAX_SUBGROUP_CLASSES = 20_000
MAX_SUBGROUPS = 500_000


@dataclass(frozen=True)
class _Class:
    """Conjugating the representative by each of `conjugators` gives the whole class."""

    elements: Ints
    generators: tuple[int, ...]
    normaliser: Ints
    conjugators: Ints


class SubgroupLattice:
    """The conjugacy classes of subgroups, by increasing order.

    Conjugate subgroups give the same variance, but not the same bias.

    >>> from symtheory import group
    >>> lattice = SubgroupLattice(group("S3"))
    >>> lattice.names, lattice.class_sizes, lattice.covers
    (['1', 'C2', 'C3', 'S3'], [1, 3, 1, 1], [(0, 1), (0, 2), (1, 3), (2, 3)])
    """

    def __init__(self, group: Group) -> None:
        if require_group(group, "group").order > MAX_ORDER:
            raise TooLargeError(
                f"subgroups are listed for orders up to {MAX_ORDER:,}, and that of {group!r} is larger; "
                "use stabiliser_chain or refinement_chain."
            )
        self.group, self._table = group, MultiplicationTable(group)
        self._classes = sorted(
            _Search(self._table).run(), key=lambda c: (len(c.elements), len(c.conjugators))
        )

    def __len__(self) -> int:
        return len(self._classes)

    @property
    def representatives(self) -> list[Group]:
        """One subgroup of each class."""
        return [self._subgroup(c, c.generators) for c in self._classes]

    @property
    def class_sizes(self) -> list[int]:
        return [len(c.conjugators) for c in self._classes]

    @property
    def names(self) -> list[str]:
        """Such as C4, D5 or "order 20"; equal names are told apart by a letter."""
        return lettered([_describe(H) for H in self.representatives], separator=" ")

    def conjugates(self, index: int) -> list[Group]:
        """All subgroups in one class, its representative first."""
        found = self._classes[index]
        return [self._subgroup(found, generators) for generators in self._conjugate_generators(found)]

    def conjugators(self, index: int) -> Ints:
        """One permutation g a row, such that g H g⁻¹ runs through `conjugates(index)`; the identity is first."""
        numbers = self._classes[index].conjugators
        return np.array([self._table.listing.element(int(number)) for number in numbers])

    def index(self, subgroup: Group) -> int:
        """The class of a subgroup."""
        if not subgroup <= self.group:
            raise ValueError(f"{subgroup!r} is not a subgroup of {self.group!r}.")
        listing = self._table.listing
        inside = self._table.mask(listing.numbers(subgroup.elements().T[listing.base]))
        same_order = (i for i, c in enumerate(self._classes) if len(c.elements) == subgroup.order)
        return next(
            i for i in same_order if inside[self._conjugate_generators(self._classes[i])].all(axis=1).any()
        )

    @cached_property
    def inclusions(self) -> Mask:
        """`inclusions[i, j]` says whether class j's subgroups contain one of class i."""
        width = max(len(c.generators) for c in self._classes)
        parts = map(self._conjugate_generators, self._classes)
        generators = np.vstack([np.pad(part, ((0, 0), (0, width - part.shape[1]))) for part in parts])
        starts = np.cumsum([0, *self.class_sizes[:-1]])
        inside = (self._table.mask(c.elements)[generators].all(axis=1) for c in self._classes)
        return np.array([np.logical_or.reduceat(row, starts) for row in inside]).T

    @property
    def covers(self) -> list[tuple[int, int]]:
        """The inclusions (i, j) with no class in between."""
        return covers(self.inclusions)

    def _conjugate_generators(self, found: _Class) -> Ints:
        return self._table.conjugated(np.array(found.generators, dtype=np.intp), found.conjugators[:, None])

    def _subgroup(self, found: _Class, generators: Sequence[int] | Ints) -> Group:
        elements = (self._table.listing.element(int(number)) for number in generators)
        return Group.trusted(Action.of(self.group.degree, elements), order=len(found.elements))


def subgroups(group: Group, *, conjugates: bool = False) -> list[Group]:
    """One subgroup of each conjugacy class or, with `conjugates`, all of them. For orders up to 8,192.

    >>> from symtheory import group
    >>> len(subgroups(group("S5"))), len(subgroups(group("S5"), conjugates=True))
    (19, 156)
    """
    lattice = SubgroupLattice(group)
    return (
        [H for i in range(len(lattice)) for H in lattice.conjugates(i)]
        if conjugates
        else lattice.representatives
    )


def covers(inclusions: Mask) -> list[tuple[int, int]]:
    proper = inclusions & ~inclusions.T
    return [
        (i, int(j))
        for i, above in enumerate(proper)
        for j in np.flatnonzero(above & ~proper[above].any(axis=0))
    ]


def hasse_diagram(groups: Sequence[Group]) -> list[tuple[int, int]]:
    """The covering inclusions among some groups; up to conjugacy if they stand for all classes of the largest."""
    top = max(groups, key=lambda G: G.order)
    if top.order <= MAX_ORDER and all(top >= H for H in groups):
        with suppress(TooLargeError):
            lattice = SubgroupLattice(top)
            if len(lattice) == len(groups) == len(set(places := [lattice.index(H) for H in groups])):
                return covers(lattice.inclusions[np.ix_(places, places)])
    return covers(np.array([[G.order % H.order == 0 and H <= G for G in groups] for H in groups]))


class _Search:
    """Neubüser's cyclic extension: a subgroup that is not perfect has a normal subgroup of prime index.

    A perfect one lies in the perfect residual, and is spanned by a maximal subgroup and one more element.
    """

    def __init__(self, table: MultiplicationTable) -> None:
        self.table, self.residual = table, table.perfect_residual()
        self.classes: list[_Class] = []
        self.seen: set[bytes] = set()

    def run(self) -> list[_Class]:
        squares = self.table.span_of_set(self.table.times.diagonal())[0]
        # Modulo the squares the group is a vector space over GF(2), with too many subspaces from dimension 7 on.
        self._require_few(MAX_SUBGROUP_CLASSES * (self.table.order // len(squares)) // 127)
        self._record(self.table.all[:1], ())
        for H in self.classes:
            for elements, g in (*self._normal_extensions(H), *self._other_extensions(H)):
                self._record(elements, (*H.generators, g))
        return self.classes

    def _record(self, elements: Ints, generators: tuple[int, ...]) -> None:
        if elements.tobytes() not in self.seen:
            normaliser = self.table.normaliser(elements, generators)
            conjugators = self.table.coset_representatives(normaliser)
            self.seen.update(
                row.tobytes() for row in np.sort(self.table.conjugated(elements, conjugators[:, None]))
            )
            self.classes.append(_Class(elements, generators, normaliser, conjugators))
            self._require_few(len(self.classes))

    def _require_few(self, classes: int) -> None:
        if classes > MAX_SUBGROUP_CLASSES or len(self.seen) > MAX_SUBGROUPS:
            raise TooLargeError(
                f"the group has over {MAX_SUBGROUP_CLASSES:,} classes of subgroups or over {MAX_SUBGROUPS:,} "
                "subgroups; use stabiliser_chain or refinement_chain."
            )

    def _candidates(self, H: _Class, among: Ints) -> Mask:
        """A mask of the g outside H that have prime-power order and g^p in H."""
        (primes, powers), inside = self.table.prime_powers, self.table.mask(H.elements)
        return self.table.mask(among) & ~inside & (primes > 0) & inside[powers]

    def _normal_extensions(self, H: _Class) -> Iterator[tuple[Ints, int]]:
        times, waiting = self.table.times, self._candidates(H, H.normaliser)
        while waiting[g := int(waiting.argmax())]:
            cosets = [H.elements]
            for _ in range(self.table.prime_powers[0][g] - 1):
                cosets.append(times[g, cosets[-1]])
            elements = np.sort(np.concatenate(cosets))
            waiting[elements] = False
            yield elements, g

    def _other_extensions(self, H: _Class) -> Iterator[tuple[Ints, int]]:
        table = self.table
        if not table.mask(self.residual)[H.elements].all():
            return
        waiting = self._candidates(H, self.residual) & ~table.mask(H.normaliser)
        while waiting[g := int(waiting.argmax())]:
            alike = np.unique(table.conjugated(np.array([[g], [table.inverse[g]]]), H.normaliser))
            waiting[table.times[H.elements[:, None], alike]] = False  # these give conjugate subgroups
            yield table.spanned([*H.generators, g], self.residual, H.elements), g


def _describe(H: Group) -> str:
    """A name only where it is certain."""
    orders = [element_order(g) for g in H.elements()]
    moved = [len(orbit) for orbit in H.orbits if len(orbit) > 1]
    if max(orders) == H.order:
        return f"C{H.order}" if H.order > 1 else "1"
    if H.is_abelian:
        return (
            f"C{max(orders)}^{round(math.log(H.order, max(orders)))}"
            if len(set(orders)) == 2
            else f"abelian {H.order}"
        )
    if len(moved) == 1 and moved[0] <= 8 and (index := math.factorial(moved[0]) // H.order) <= 2:
        return f"{'SA'[index - 1]}{moved[0]}"
    half = H.order // 2
    if 2 * max(orders) == H.order and orders.count(2) == half + (half % 2 == 0):
        return f"D{half}" if half > 3 else "S3"
    return f"order {H.order}"
