"""Class functions: exact values on the conjugacy classes."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable
from fractions import Fraction
from numbers import Integral, Rational
from typing import Any

from symtheory.groups.finite import FiniteGroup, require_finite
from symtheory.groups.permutations.conjugacy import ConjugacyClasses, conjugacy_classes
from symtheory.reps.cyclotomic import Cyclotomic, Number, number, terms_of, to_sympy
from symtheory.reps.representation import Representation, as_representation
from symtheory.reps.rules.traces import exact_traces


class ClassFunction:
    """A function on a group with one value for each of `conjugacy_classes(group)`.

    Sums and products of characters are those of direct sums and tensor products.

    >>> from symtheory import group
    >>> chi = character(group("S4"))
    >>> chi.values, chi.inner(chi), (chi * chi).inner(chi - 1)
    ([4, 0, 2, 1, 0], 2, 3)
    """

    def __init__(self, group: FiniteGroup, values: Iterable[Any]) -> None:
        self._classes, self._values = conjugacy_classes(group), tuple(map(_exact, values))
        if len(self._values) != len(self._classes):
            raise ValueError(
                f"there are {len(self._values)} values for {len(self._classes)} classes; give one each."
            )

    @property
    def classes(self) -> ConjugacyClasses:
        return self._classes

    @property
    def values(self) -> list[Any]:
        """SymPy numbers, in the order of the classes."""
        return [to_sympy(value) for value in self._values]

    def __call__(self, element: Any) -> Any:
        return to_sympy(self._values[self._classes.index(element)])

    def _values_on(self, classes: ConjugacyClasses) -> list[Number]:
        """The exact values, in the order that another listing of the group's classes has."""
        if classes is self._classes:
            return list(self._values)
        if classes.group != self._classes.group:
            raise ValueError("the class functions belong to different groups; restrict one first.")
        members = map(self._classes.group._permutation_of, classes._elements)
        return [self._values[self._classes._index_of_member(g)] for g in members]

    def _aligned(self, other: Any) -> list[Number]:
        """The values of another class function, or of a constant, on these classes."""
        if isinstance(other, ClassFunction):
            return other._values_on(self._classes)
        return [_exact(other)] * len(self._values)

    def _with(self, values: Iterable[Number]) -> ClassFunction:
        return ClassFunction(self._classes.group, values)

    def __add__(self, other: Any) -> ClassFunction:
        return self._with(a + b for a, b in zip(self._values, self._aligned(other), strict=True))

    def __mul__(self, other: Any) -> ClassFunction:
        return self._with(a * b for a, b in zip(self._values, self._aligned(other), strict=True))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> ClassFunction:
        return self * -1

    def __sub__(self, other: Any) -> ClassFunction:
        return self._with(a + b * -1 for a, b in zip(self._values, self._aligned(other), strict=True))

    def conjugate(self) -> ClassFunction:
        return self._with(value.conjugate() for value in self._values)

    def restrict(self, subgroup: FiniteGroup) -> ClassFunction:
        representatives = conjugacy_classes(subgroup).representatives
        return ClassFunction(subgroup, (self._values[self._classes.index(g)] for g in representatives))

    def inner(self, other: ClassFunction) -> Any:
        """(f|h) = mean over g of f(g) times the conjugate of h(g), exactly."""
        products = (a * b.conjugate() for a, b in zip(self._values, self._aligned(other), strict=True))
        by_class = zip(products, self._classes.sizes, strict=True)
        terms = ((x, c * size) for product, size in by_class for x, c in terms_of(product))
        return to_sympy(number(terms) * Fraction(1, sum(self._classes.sizes)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ClassFunction):
            return NotImplemented
        return self._classes.group == other.classes.group and list(self._values) == self._aligned(other)

    def __hash__(self) -> int:
        return hash(frozenset(self._values))

    def __repr__(self) -> str:
        pairs = (f"{name}: {value}" for name, value in zip(self._classes.names, self.values, strict=True))
        return f"<ClassFunction {', '.join(pairs)}>"

    def _repr_latex_(self) -> str:
        from symtheory.reps.characters.table_text import latex_characters

        return f"$${latex_characters(self._classes, [('f', self._values)])}$$"


def character(phi: Representation | FiniteGroup) -> ClassFunction:
    """χ_φ, with exact values even where the matrices hold floats."""
    phi = as_representation(phi, "phi")
    classes = conjugacy_classes(require_finite(phi.group, "the group"))
    pairs = zip(classes._elements, classes.orders, strict=True)
    return ClassFunction(classes.group, (exact_traces(g, order, number)(phi._rule) for g, order in pairs))


def _exact(value: Any) -> Number:
    if isinstance(value, Cyclotomic):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Rational):
        return number([(Fraction(0), Fraction(int(value.numerator), int(value.denominator)))])
    raise TypeError(f"{reprlib.repr(value)} is no value for a class function; pass integers or fractions.")
