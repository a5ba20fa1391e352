"""The character table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.types import Array, Floats, Ints
from symtheory.groups.finite import FiniteGroup
from symtheory.groups.permutations.conjugacy import ConjugacyClasses, conjugacy_classes, lettered
from symtheory.groups.points.mulliken import mulliken_symbols
from symtheory.groups.points.point_group import PointGroup
from symtheory.reps.characters.class_functions import ClassFunction, character
from symtheory.reps.characters.irreducible_characters import irreducibles
from symtheory.reps.cyclotomic import to_sympy
from symtheory.reps.representation import Representation

TRIVIAL = "trivial"

_LARGEST_IN_FLOATS = 1e8  # up to this degree, rounding cannot move a multiplicity to another whole number
_MOST_SHOWN = 40  # classes; a browser would hang on a larger table


@dataclass(frozen=True, eq=False, repr=False)
class CharacterTable:
    """The complex irreducible characters, by degree, the trivial one first. `T[i]` is a `ClassFunction`."""

    classes: ConjugacyClasses
    _values: Array
    _approximate: Array

    @property
    def class_sizes(self) -> list[int]:
        return self.classes.sizes

    @property
    def degrees(self) -> list[int]:
        return list(self._values[:, 0])

    @property
    def indicators(self) -> list[int]:
        """The Frobenius-Schur indicators, mean of χ(g²): 1 for real, 0 for complex, −1 for quaternionic type."""
        return list(self._indicators)

    @cached_property
    def _indicators(self) -> list[int]:
        squares = [self.classes._index_of_member(g[g]) for g in self.classes._members]
        return _whole(self._approximate[:, squares] @ self._weights)

    @property
    def labels(self) -> list[str]:
        """The label of the real irreducible that holds each character, as `decompose` and `irreducible` know it.

        Two conjugate characters share one. It is the real dimension and a letter, or a point group's Mulliken symbol.
        """
        return [self._real_labels[index] for index in self._real_rows[1]]

    @cached_property
    def _real_rows(self) -> tuple[Ints, Ints]:
        """The first row of each real irreducible, and the real irreducible of each row."""
        partners = np.arange(len(self))
        unreal = np.flatnonzero(np.equal(self._indicators, 0))
        if len(unreal):
            values = self._approximate[unreal]
            partners[unreal] = unreal[((values * self._weights) @ values.T).real.argmax(axis=1)]
        return np.unique(np.minimum(partners, np.arange(len(self))), return_inverse=True)

    @cached_property
    def _real_characters(self) -> Floats:
        rows, factors = self._real_rows[0], np.where(np.equal(self._indicators, 1), 1, 2)
        return np.asarray(self._approximate[rows].real * factors[rows, None])

    @cached_property
    def _real_labels(self) -> list[str]:
        G, characters = self.classes.group, self._real_characters
        if isinstance(G, PointGroup):
            return mulliken_symbols(G, lambda g: characters[:, self.classes.index(g)])
        dimensions = (
            self._values[row, 0] * (1 if self._indicators[row] == 1 else 2) for row in self._real_rows[0][1:]
        )
        return [TRIVIAL, *lettered(list(map(str, dimensions)), always=True)]

    @property
    def matrix(self) -> Any:
        """The exact entries, as a SymPy matrix."""
        import sympy

        return sympy.ImmutableMatrix([[to_sympy(value) for value in row] for row in self._values])

    @cached_property
    def _weights(self) -> Array:
        return np.array([size / self.classes.group.order for size in self.class_sizes])

    def multiplicities(self, phi: Representation | FiniteGroup | ClassFunction) -> list[int]:
        """How often each irreducible occurs in a representation, or in a sum of characters."""
        chi = phi if isinstance(phi, ClassFunction) else character(phi)
        approximate = np.array(chi._values_on(self.classes), dtype=complex)
        if chi is not phi and np.abs(approximate).max() < _LARGEST_IN_FLOATS:
            return _whole(self._approximate.conj() @ (self._weights * approximate))
        products = [chi.inner(irreducible) for irreducible in self]
        if not all(product.is_Integer for product in products):
            raise ValueError(f"{chi} is no sum of characters; check its classes, or take its inner products.")
        return list(map(int, products))

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, index: int) -> ClassFunction:
        return ClassFunction(self.classes.group, self._values[index])

    def __iter__(self) -> Iterator[ClassFunction]:
        return (self[index] for index in range(len(self)))

    def latex(self) -> str:
        """Return an `array` environment, for use in mathematics mode. It needs the package amsmath."""
        from symtheory.reps.characters.table_text import latex_characters

        names = (rf"\chi_{{{i}}} \; (\mathrm{{{label}}})" for i, label in enumerate(self.labels, 1))
        rows = list(zip(names, self._values, strict=True))
        return latex_characters(self.classes, rows, self.indicators)

    def _repr_latex_(self) -> str | None:
        return f"$${self.latex()}$$" if len(self) <= _MOST_SHOWN else None

    def text(self, width: int = 100, phi: Representation | FiniteGroup | None = None) -> str:
        """Format the table for a terminal of this width. With `phi`, a column shows its multiplicities."""
        from symtheory.reps.characters.table_text import text_table

        margins: dict[str, Sequence[object]] = {"label": self.labels, "ind": self.indicators}
        if phi is not None:
            margins["mult"] = self.multiplicities(phi)
        return text_table(self.classes, self._values, margins, width)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        if len(self) <= _MOST_SHOWN:
            return self.text()
        return f"<Character table of {self.classes.group!r}, {len(self)} classes>"


def character_table(group: FiniteGroup) -> CharacterTable:
    """The exact character table, within the limits of `conjugacy_classes`.

    >>> from symtheory import group
    >>> character_table(group("S3"))
                  class  1a  2a  3a
                   size   1   3   2
           label    ind
    χ1   trivial      1   1   1   1
    χ2        1a      1   1  -1   1
    χ3        2a      1   2   0  -1
    """
    return _remembered_table(conjugacy_classes(group))


@lru_cache(maxsize=4)
def _remembered_table(classes: ConjugacyClasses) -> CharacterTable:
    factors = [irreducibles(factor) for _, factor in classes._factors] or [np.ones((1, 1), dtype=object)]
    values = reduce(np.kron, factors)[:, list(classes._sorting)]
    approximate = reduce(np.kron, (table.astype(complex) for table in factors))[:, list(classes._sorting)]
    rounded = approximate.round(6)
    rows = np.lexsort([*-rounded.imag.T[::-1], *-rounded.real.T[:0:-1], rounded.real[:, 0]])
    return CharacterTable(classes, values[rows], approximate[rows])


def _whole(values: Array) -> list[int]:
    return [round(value) for value in values.real.tolist()]
