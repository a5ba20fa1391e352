"""A point group, and the names of its kind and its elements, which follow from its matrices."""

import math
from fractions import Fraction

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.types import Floats
from symtheory.groups.compact.matrix_group import MatrixGroup
from symtheory.groups.compact_group import LARGEST_LISTED, CompactGroup

_AXES = {"1,0,0": "x", "0,1,0": "y", "0,0,1": "z", "0,0,-1": "-z"}
_PLANES = {"0,1,0": "xz", "1,0,0": "yz", "0,0,1": "xy"}


class PointGroup(MatrixGroup):
    """A finite subgroup of O(3). It prints as its Schoenflies symbol, and equals another with the same elements."""

    _was_given_floats = False

    @cached_property
    def _rotations(self) -> list[Floats]:
        return [g for g in self._elements if np.linalg.det(g) > 0]

    @cached_property
    def _mirrors(self) -> list[Floats]:
        return [g for g in self._elements if element_name(g) == "m"]

    @cached_property
    def _fold(self) -> int:
        """The largest order of a rotation."""
        return max(turn_of(g).denominator for g in self._rotations)

    def __str__(self) -> str:
        n, rotations, mirrors = self._fold, len(self._rotations), len(self._mirrors)
        is_proper = rotations == self.order
        if rotations > 2 * n:
            letter = {12: "T", 24: "O", 60: "I"}[rotations]
            return letter + ("" if is_proper else "h" if self.has(-np.eye(3)) else "d")
        if rotations == 2 * n:
            return f"D{n}" + ("" if is_proper else "h" if mirrors > n else "d")
        if is_proper:
            return f"C{n}"
        if n == 1:
            return "Cs" if mirrors else "Ci"
        return f"S{2 * n}" if not mirrors else f"C{n}h" if mirrors == 1 else f"C{n}v"

    def __repr__(self) -> str:
        return f"<point group {self}>"

    @property
    def generators_text(self) -> str:
        """Name each generator with its axis, which for a mirror is its normal."""
        texts = []
        for g in (generator.toarray() for generator in self.generating_elements):
            direction = " ".join(_direction(g))
            texts.append(name if (name := element_name(g)) in "Ei" else f"{name} [{direction}]")
        return ", ".join(texts)

    def _place_of_class(self, g: Floats) -> str:
        """Name the plane or the axis of the element conjugate to g that lies best along the coordinates."""
        H = np.array(self._elements)
        texts = [",".join(_direction(member)) for member in np.unique((H @ g @ H.mT).round(9), axis=0)]
        named = _PLANES if element_name(g) == "m" else _AXES
        return next((name for text, name in named.items() if text in texts), max(texts))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MatrixGroup):
            return NotImplemented
        is_alike = isinstance(other, PointGroup) and self.order == other.order
        return self is other or (is_alike and all(self.has(g.toarray()) for g in other.generating_elements))

    def __hash__(self) -> int:
        return hash(self.order)

    def _has_generators_of(self, other: CompactGroup) -> bool:
        return self is other or (isinstance(other, PointGroup) and super().__eq__(other))


def turn_of(g: Floats) -> Fraction:
    """Return the angle of a rotation, or of one with a reflection along its axis, as a share of a turn up to 1/2."""
    cosine = (g.trace() - np.linalg.det(g)) / 2
    return Fraction(math.acos(np.clip(cosine, -1, 1)) / (2 * math.pi)).limit_denominator(LARGEST_LISTED)


def axis_of(g: Floats) -> Floats:
    return np.asarray(np.linalg.eigh(np.linalg.det(g) * (g + g.T))[1][:, -1])


def _direction(g: Floats) -> list[str]:
    """Return an axis with the largest entry ±1. Seen from its tip, g turns anticlockwise as far as its name says."""
    axis = axis_of(g) / axis_of(g)[np.abs(axis_of(g)).round(6).argmax()]
    sine = (g - g.T)[[2, 0, 1], [1, 2, 0]] @ axis
    if np.linalg.det(g) < 0 and turn_of(g).numerator % 2 == 0:  # its name is for over half a turn
        sine = -sine
    return [f"{value:g}" for value in (-axis if sine < -1e-6 else axis).round(3) + 0.0]


def element_name(g: Floats) -> str:
    """Return E, Cn for a rotation, m for a mirror, i for the inversion, or Sn for a rotation with a reflection."""
    turn = turn_of(g)
    name = f"{'C' if np.linalg.det(g) > 0 else 'S'}{turn.denominator}"
    name = {"C1": "E", "S1": "m", "S2": "i"}.get(name, name)
    if name[0] == "S" and turn.numerator % 2 == 0:  # only the odd powers of Sn reflect
        turn = 1 - turn
    return f"{name}^{turn.numerator}" if turn.numerator > 1 else name
