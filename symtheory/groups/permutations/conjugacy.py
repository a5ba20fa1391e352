"""Conjugacy classes: by cycle type for S_n, factor by factor for direct products, else from a listing."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.checks import TooLargeError, require_entries
from symtheory._core.types import Ints
from symtheory.groups.compact_group import Element
from symtheory.groups.finite import FiniteGroup, require_finite
from symtheory.groups.permutations.action import Action, Move, cells, components, element_order, joined
from symtheory.groups.permutations.cycles.cycle_index import cycle_type
from symtheory.groups.permutations.listing import Listing
from symtheory.groups.permutations.permutation_group import Group
from symtheory.groups.permutations.structures.factors import direct_factors
from symtheory.groups.permutations.structures.schreier_sims import Chain
from symtheory.groups.points.point_group import PointGroup, element_name

MAX_LISTED_ORDER = 2_000_000
MAX_CLASSES = 2000
MAX_SYMMETRIC_DEGREE = 25  # S25 has 1,958 classes
_SLOW_TO_LIST = 20_000

Shape = tuple[int, ...]
"""A partition, with its largest part first."""


class CycleTypes:
    def __init__(self, n: int) -> None:
        self.types = list(partitions(n))
        counts = [frozenset(Counter(lengths).items()) for lengths in self.types]
        self._index = {cycles: index for index, cycles in enumerate(counts)}
        centralisers = (math.prod(k**m * math.factorial(m) for k, m in cycles) for cycles in counts)
        self.sizes = [math.factorial(n) // centraliser for centraliser in centralisers]
        runs = (np.split(np.arange(n), np.cumsum(lengths)[:-1]) for lengths in self.types)
        self.representatives = [joined(np.roll(run, -1) for run in cycles) for cycles in runs]

    def index(self, g: Ints) -> int:
        return self._index[frozenset(cycle_type(g).items())]


def partitions(n: int, largest: int | None = None) -> Iterator[Shape]:
    if not n:
        yield ()
    for first in range(min(n, largest or n), 0, -1):
        yield from ((first, *rest) for rest in partitions(n - first, first))


def without_strips(shape: Shape, length: int) -> Iterator[tuple[Shape, int]]:
    """Yield what is left of a shape without each border strip of this length, and the strip's sign.

    Removing one lowers one hook length of the first column by `length`.
    """
    hooks = [part + len(shape) - 1 - i for i, part in enumerate(shape)]
    for hook in hooks:
        if hook >= length and hook - length not in hooks:
            lowered = sorted((h - length if h == hook else h for h in hooks), reverse=True)
            parts = (h - (len(shape) - 1 - i) for i, h in enumerate(lowered))
            yield tuple(part for part in parts if part), (-1) ** sum(hook - length < h < hook for h in hooks)


class ListedClasses:
    """Classes found by listing the group. `labels` holds the class of each element of the listing."""

    def __init__(self, group: Group) -> None:
        self.group, self.listing = group, Listing(group)
        self.labels: Ints = np.arange(group.order)
        for s in _irredundant(group):
            moved = self.labels[self.listing.conjugation(s)]
            self.labels = components(int(self.labels.max()) + 1, self.labels, moved)[self.labels]
        self.sizes: list[int] = np.bincount(self.labels).tolist()
        _require_few(len(self.sizes))
        self.members = cells(self.labels)
        self.representatives = [self.listing.element(int(members[0])) for members in self.members]

    def index(self, g: Ints) -> int:
        return int(self.labels[self.listing.numbers(g[self.listing.base, None])[0]])


Classes = CycleTypes | ListedClasses
"""The classes of one factor, in any order: their `sizes` and `representatives`, and the `index` of an element."""


def _irredundant(group: Group) -> list[Ints]:
    """Return the generators without those that earlier ones span, since each costs a pass over the group."""
    generators = group._action.dense()
    if len(generators) <= 4:
        return list(generators)
    chain = Chain(generators[:0])
    return [g for g in generators if chain.order < group.order and chain.add(g)]


class _Class(NamedTuple):
    order: int
    size: int
    representative: Ints


@dataclass(frozen=True, eq=False, repr=False)
class ConjugacyClasses:
    """The classes of a group, by the order of their elements and then by size. The identity is first."""

    group: FiniteGroup
    _factors: tuple[tuple[Ints, Classes], ...]

    @cached_property
    def _unsorted(self) -> list[_Class]:
        """The classes before sorting: one for each choice of a class from every factor."""
        found = []
        for choice in product(*(range(len(classes.sizes)) for _, classes in self._factors)):
            g, size = self.group._permutations.identity, 1
            for (points, classes), index in zip(self._factors, choice, strict=True):
                g[points] = points[classes.representatives[index]]
                size *= classes.sizes[index]
            found.append(_Class(element_order(g), size, g))
        return found

    @cached_property
    def _sorting(self) -> tuple[int, ...]:
        """Where each class stands in the Kronecker product of the factors' classes."""
        keys = [(c.order, c.size, len(Move.of(c.representative).support)) for c in self._unsorted]
        return tuple(sorted(range(len(keys)), key=keys.__getitem__))

    @property
    def orders(self) -> list[int]:
        """The order of the elements in each class."""
        return [self._unsorted[i].order for i in self._sorting]

    @property
    def sizes(self) -> list[int]:
        return [self._unsorted[i].size for i in self._sorting]

    @property
    def representatives(self) -> list[Any]:
        """One element of each class: an image list, or a matrix."""
        return [g.tolist() for g in self._elements]

    @property
    def _members(self) -> list[Ints]:
        return [self._unsorted[i].representative for i in self._sorting]

    @property
    def _elements(self) -> list[Element]:
        return list(map(self.group._element_at, self._members))

    @property
    def names(self) -> list[str]:
        """The classes' names: as in the ATLAS, such as 1a, 2a, 2b, and for a point group such as E, C2(x) and m(xz)."""
        if isinstance(G := self.group, PointGroup):
            kinds = list(map(element_name, self._elements))
            pairs = zip(kinds, self._elements, strict=True)
            return [f"{kind}({G._place_of_class(g)})" if kinds.count(kind) > 1 else kind for kind, g in pairs]
        return lettered(list(map(str, self.orders)), always=True)

    def index(self, element: Any) -> int:
        """The class of an element."""
        g = self.group._permutation_of(self.group._read(element))
        if not self.group._permutations.has(g):
            shown = Move.of(g) if isinstance(self.group, Group) else "this matrix"
            raise ValueError(f"{shown} is not an element of {self.group!r}.")
        return self._index_of_member(g)

    def _index_of_member(self, g: Ints) -> int:
        """`index` without the checks, for a permutation that is known to be in the group."""
        number = 0
        for points, classes in self._factors:
            number = number * len(classes.sizes) + classes.index(np.searchsorted(points, g[points]))
        return self._sorting.index(number)

    def __len__(self) -> int:
        return len(self._sorting)

    def __repr__(self) -> str:
        return f"<{len(self)} conjugacy classes of {self.group!r}>"


def conjugacy_classes(group: FiniteGroup) -> ConjugacyClasses:
    """The conjugacy classes, up to 2,000 of them.

    Each direct factor must be a symmetric group on its nodes, or have an order of at most 2,000,000.

    >>> from symtheory import group
    >>> conjugacy_classes(group("S4")).sizes
    [1, 3, 6, 8, 6]
    """
    return _remembered_classes(require_finite(group, "group"), group._permutations._action)


@lru_cache(maxsize=8)
def _remembered_classes(group: FiniteGroup, generators: Action) -> ConjugacyClasses:
    """Cache the classes. The generators are part of the key, since equal groups may list them in other orders."""
    parts, count = [], 1
    for points, factor in direct_factors(group._permutations, least_order=_SLOW_TO_LIST):
        parts.append((points, _classes_of(factor)))
        _require_few(count := count * len(parts[-1][1].sizes))
    require_entries(count * generators.degree, "writing out the classes", "use fewer nodes")
    return ConjugacyClasses(group, tuple(parts))


def _classes_of(factor: Group) -> Classes:
    if factor.degree <= MAX_SYMMETRIC_DEGREE and factor.order == math.factorial(factor.degree):
        return CycleTypes(factor.degree)
    if factor.order > MAX_LISTED_ORDER:
        raise TooLargeError(
            f"a direct factor on {factor.degree:,} nodes is too large for classes and character tables, which take "
            f"S_n up to n = {MAX_SYMMETRIC_DEGREE} and other factors up to order {MAX_LISTED_ORDER:,}; "
            "decompose needs neither."
        )
    if factor.is_abelian:
        _require_few(factor.order)
    return ListedClasses(factor)


def _require_few(count: int) -> None:
    if count > MAX_CLASSES:
        raise TooLargeError(
            f"the group has {count:,} classes or more, and the limit is {MAX_CLASSES:,}; decompose has none."
        )


def lettered(names: list[str], *, always: bool = False, separator: str = "") -> list[str]:
    """Tell equal names apart by the endings a, b, ..., z, aa, ab, ..."""
    totals, seen, result = Counter(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        number, letters = seen[name], ""
        while number:
            number, digit = divmod(number - 1, 26)
            letters = chr(ord("a") + digit) + letters
        result.append(name + separator + letters if always or totals[name] > 1 else name)
    return result
