"""A point group, and the names of its kind, its elements and its irreducibles, which all follow from its matrices."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property

import numpy as np

from symtheory._core.types import Floats
from symtheory.groups.compact.matrix_group import MatrixGroup
from symtheory.groups.compact_group import LARGEST_LISTED, CompactGroup

_X, _Y, _Z = np.eye(3)


class PointGroup(MatrixGroup):
    """A finite subgroup of O(3). It prints as its Schoenflies symbol, and equals another with the same elements."""

    @property
    def _was_given_floats(self) -> bool:
        return False

    @cached_property
    def _rotations(self) -> list[Floats]:
        return [g for g in self._elements if np.linalg.det(g) > 0]

    @cached_property
    def _mirrors(self) -> list[Floats]:
        return [g for g in self._elements if element_name(g) == "m"]

    @cached_property
    def _fold(self) -> int:
        """The largest order of a rotation."""
        return max(_turn(g).denominator for g in self._rotations)

    def __str__(self) -> str:
        n, rotations, mirrors = self._fold, len(self._rotations), len(self._mirrors)
        is_proper = rotations == self.order
        if rotations > 2 * n:
            return {12: "T", 24: "O", 60: "I"}[rotations] + (
                "" if is_proper else "h" if self.has(-np.eye(3)) else "d"
            )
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
    def _generators_text(self) -> str:
        """Name each generator with its axis, which for a mirror is its normal."""
        texts = []
        for g in (generator.toarray() for generator in self._generators):
            axis = _axis(g) / _axis(g)[np.abs(_axis(g)).round(6).argmax()]
            direction = " ".join(f"{value:g}" for value in axis.round(3) + 0.0)
            texts.append(name if (name := element_name(g)) in "Ei" else f"{name} [{direction}]")
        return ", ".join(texts)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MatrixGroup):
            return NotImplemented
        is_alike = isinstance(other, PointGroup) and self.order == other.order
        return self is other or (is_alike and all(self.has(g.toarray()) for g in other._generators))

    def __hash__(self) -> int:
        return hash(self.order)

    def _has_generators_of(self, other: CompactGroup) -> bool:
        return self is other or (isinstance(other, PointGroup) and super().__eq__(other))

    def mulliken_symbols(self, character: Callable[[Floats], Floats]) -> list[str]:
        """Name all real irreducibles, whose values at an element `character` gives, as docs/characters.md says."""
        name, dimensions = str(self), character(self.identity).round().astype(int).tolist()
        parities = [""] * len(dimensions)
        if self.has(-self.identity):
            parities = ["g" if value > 0 else "u" for value in character(-self.identity)]
        elif name[-1] in "hs":
            horizontal = next(
                m for m in self._mirrors if all(np.allclose(m @ g, g @ m) for g in self._elements)
            )
            parities = ["'" if value > 0 else "''" for value in character(horizontal)]
        # In S4, D2d and their like the principal element is improper.
        candidates = self._rotations if any(parities) else self._elements
        principal = min(candidates, key=lambda g: _turn(g) or 1)
        on_principal, n = character(principal), _turn(principal).denominator

        if name[0] in "TOI":
            stems = [" AETGH"[dimension] for dimension in dimensions]
            is_second = np.where(on_principal > 0, "1", "2") if name not in ("T", "Th") else [""] * len(stems)
            indices = [
                index if stem in ("T" if n == 5 else "AT") else ""
                for stem, index in zip(stems, is_second, strict=True)
            ]
        elif name in ("D2", "D2h"):
            halves = [g for g in self._rotations if _turn(g)]
            halves.sort(key=lambda g: _along(g, _Z, _Y))
            kept = np.array(list(map(character, halves))).T > 0
            stems = ["A" if row.all() else "B" for row in kept]
            indices = ["" if row.all() else str(1 + row.argmax()) for row in kept]
        else:
            stems = [
                "E" if D == 2 else "A" if value > 0 else "B"
                for D, value in zip(dimensions, on_principal, strict=True)
            ]
            indices = [""] * len(stems)
            if (second := self._secondary(principal)) is not None:
                indices = ["1" if value > 0 else "2" for value in character(second)]
            for row in np.flatnonzero(np.equal(dimensions, 2)):
                frequency = round(math.acos(on_principal[row] / 2) * n / (2 * math.pi))
                indices[row] = str(frequency) if n > 4 else ""
        return ["".join(parts) for parts in zip(stems, indices, parities, strict=True)]

    def _secondary(self, principal: Floats) -> Floats | None:
        """Return the half turn across the principal axis that is nearest to x, or else the mirror nearest to xz."""
        if str(self)[0] == "D":
            axis = _axis(principal)
            halves = [g for g in self._rotations if np.allclose(g @ axis, -axis)]
            return min(halves, key=lambda g: _along(g, _X, _Y))
        return min(self._mirrors, key=lambda g: _along(g, _Y, _X)) if str(self)[-1] == "v" else None


def _turn(g: Floats) -> Fraction:
    """Return the angle of a rotation, or of one with a reflection along its axis, as a share of a turn up to 1/2."""
    cosine = (g.trace() - np.linalg.det(g)) / 2
    return Fraction(math.acos(np.clip(cosine, -1, 1)) / (2 * math.pi)).limit_denominator(LARGEST_LISTED)


def _axis(g: Floats) -> Floats:
    return np.asarray(np.linalg.eigh(np.linalg.det(g) * (g + g.T))[1][:, -1])


def _along(g: Floats, *directions: Floats) -> list[float]:
    """Return a key that sorts elements by how near their axes are to a direction, and then to the next."""
    return [-round(abs(float(_axis(g) @ direction)), 6) for direction in directions]


def element_name(g: Floats) -> str:
    """Return E, Cn for a rotation, m for a mirror, i for the inversion, or Sn for a rotation with a reflection."""
    turn = _turn(g)
    name = f"{'C' if np.linalg.det(g) > 0 else 'S'}{turn.denominator}"
    name = {"C1": "E", "S1": "m", "S2": "i"}.get(name, name)
    if name[0] == "S" and turn.numerator % 2 == 0:  # only the odd powers of Sn reflect
        turn = 1 - turn
    return f"{name}^{turn.numerator}" if turn.numerator > 1 else name
