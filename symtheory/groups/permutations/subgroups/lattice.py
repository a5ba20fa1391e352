"""The subgroups of a small group, up to conjugacy and with their inclusions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.checks import TooLargeError
from symtheory._core.display import html_table
from symtheory._core.types import Array, Ints, Mask
from symtheory.groups.compact.matrix_group import MatrixGroup
from symtheory.groups.finite import FiniteGroup, require_finite
from symtheory.groups.permutations.action import Action, read_only
from symtheory.groups.permutations.conjugacy import lettered
from symtheory.groups.permutations.naming import cyclic_or_dihedral_name, group_name
from symtheory.groups.permutations.permutation_group import Group
from symtheory.groups.permutations.subgroups.cyclic_extension import CyclicExtension, SubgroupClass
from symtheory.groups.permutations.subgroups.multiplication import MultiplicationTable
from symtheory.groups.points.point_group import PointGroup

MAX_ORDER = 8192
_MOST_SHOWN = 2000  # classes; the inclusions among more take a while


@dataclass(frozen=True, eq=False, init=False, repr=False)
class SubgroupLattice:
    """The conjugacy classes of subgroups, by increasing order.

    Conjugate subgroups give the same variance, but not the same bias. The classes' names and order do not
    depend on how the nodes are numbered, except among classes of one size whose elements have the same
    cycles, such as those that a renumbering exchanges.

    >>> from symtheory import group
    >>> lattice = SubgroupLattice(group("S3"))
    >>> lattice.names, lattice.class_sizes, lattice.covers
    (['1', 'C2', 'C3', 'S3'], [1, 3, 1, 1], [(0, 1), (0, 2), (1, 3), (2, 3)])
    """

    group: FiniteGroup

    def __init__(self, group: FiniteGroup) -> None:
        if require_finite(group, "group").order > MAX_ORDER:
            permutes = isinstance(group, Group)
            raise TooLargeError(
                f"subgroups are listed for orders up to {MAX_ORDER:,}, and that of {group!r} is larger; "
                + ("use stabiliser_chain or refinement_chain." if permutes else "restrict to those you need.")
            )
        object.__setattr__(self, "group", group)
        len(self)  # so that too many subgroups are refused here

    @cached_property
    def _table(self) -> MultiplicationTable:
        return MultiplicationTable(self.group._permutations)

    @cached_property
    def _classes(self) -> list[SubgroupClass]:
        kinds = self._table.element_kinds()

        def place(found: SubgroupClass) -> tuple[int, int, list[int]]:
            return len(found.elements), len(found.conjugators), np.sort(kinds[found.elements]).tolist()

        return sorted(CyclicExtension(self._table).run(), key=place)

    def __len__(self) -> int:
        return len(self._classes)

    @property
    def representatives(self) -> list[Any]:
        """One subgroup of each class, of the same kind as the group."""
        return [self.group._subgroup(self._spanned(c, c.generators)) for c in self._classes]

    @property
    def class_sizes(self) -> list[int]:
        return [len(c.conjugators) for c in self._classes]

    @property
    def names(self) -> list[str]:
        """The classes' names, such as C4, S3 x S3 or "order 20". Equal ones are told apart by a letter."""
        return list(self._names)

    @cached_property
    def _names(self) -> list[str]:
        if isinstance(self.group, PointGroup):
            return lettered(list(map(str, self.representatives)), separator=" ")
        names = []
        for found in self._classes:
            H = self._spanned(found, found.generators)
            orders = Counter(self._table.element_orders[found.elements].tolist())
            names.append(cyclic_or_dihedral_name(orders) or group_name(H) or f"order {H.order}")
        return lettered(names, separator=" ")

    def conjugates(self, index: int) -> list[Any]:
        """All subgroups in one class, its representative first."""
        found = self._classes[index]
        return [self.group._subgroup(self._spanned(found, row)) for row in self._conjugate_generators(found)]

    def conjugators(self, index: int) -> Array:
        """Return a stack of elements g, the identity first, so that g H g⁻¹ runs through `conjugates(index)`."""
        permutations = map(self._table.listing.element, self._classes[index].conjugators)
        return np.array([self.group._element_at(g) for g in permutations])

    def index(self, subgroup: FiniteGroup) -> int:
        """The class of a subgroup."""
        G, given = self.group, subgroup
        if not isinstance(given, Group if isinstance(G, Group) else MatrixGroup):
            raise TypeError(f"subgroup is {given!r}; pass a group of the same kind as {G!r}.")
        generators = (G._permutation_of(G._read(g)) for g in given.generating_elements)
        subgroup = Group(generators, G._permutations.degree)
        if not subgroup <= G._permutations:
            raise ValueError(f"{given!r} is not a subgroup of {G!r}.")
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
        return read_only(np.array([np.logical_or.reduceat(row, starts) for row in inside])).T

    @property
    def covers(self) -> list[tuple[int, int]]:
        """The inclusions (i, j) with no class in between."""
        return covers(self.inclusions)

    def _conjugate_generators(self, found: SubgroupClass) -> Ints:
        return self._table.conjugated(np.array(found.generators, dtype=np.intp), found.conjugators[:, None])

    def _spanned(self, found: SubgroupClass, generators: Sequence[int] | Ints) -> Group:
        listing = self._table.listing
        action = Action.of(listing.degree, map(listing.element, generators))
        return Group._trusted(action, order=len(found.elements))

    def _repr_html_(self) -> str | None:
        import pandas as pd

        if len(self) > _MOST_SHOWN:
            return None
        names, below = self.names, defaultdict(list)
        for low, high in self.covers:
            below[high].append(names[low])
        orders = [len(found.elements) for found in self._classes]
        maximal = [", ".join(below[index]) for index in range(len(self))]
        table = {"name": names, "order": orders, "conjugates": self.class_sizes, "maximal subgroups": maximal}
        return html_table(pd.DataFrame(table))

    def __repr__(self) -> str:
        return f"<{len(self):,} classes of subgroups of {self.group!r}>"


def covers(inclusions: Mask) -> list[tuple[int, int]]:
    proper = inclusions & ~inclusions.T
    next_above = (np.flatnonzero(above & ~proper[above].any(axis=0)) for above in proper)
    return [(i, j) for i, row in enumerate(next_above) for j in row.tolist()]


def hasse_diagram(groups: Sequence[Group]) -> list[tuple[int, int]]:
    """The covering inclusions among some groups; up to conjugacy if they stand for all classes of the largest."""
    top = max(groups, key=lambda G: G.order)
    if top.order <= MAX_ORDER and all(top >= H for H in groups):
        with suppress(TooLargeError):
            lattice = SubgroupLattice(top)
            places = [lattice.index(H) for H in groups] if len(groups) >= len(lattice) else []
            if set(places) == set(range(len(lattice))):
                return covers(lattice.inclusions[np.ix_(places, places)])
    return covers(np.array([[G.order % H.order == 0 and H <= G for G in groups] for H in groups]))
