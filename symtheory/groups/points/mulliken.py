"""Mulliken's symbols for a point group's real irreducibles. docs/characters.md states the conventions for the axes."""

import math
from collections.abc import Callable

import numpy as np

from symtheory._core.types import Floats
from symtheory.groups.points.point_group import PointGroup, axis_of, turn_of

_X, _Y, _Z = np.eye(3)


def mulliken_symbols(G: PointGroup, characters: Callable[[Floats], Floats]) -> list[str]:
    """Name all real irreducibles, whose values at an element `characters` gives."""
    name, dimensions = str(G), characters(G.identity).round().astype(int).tolist()
    parities = [""] * len(dimensions)
    if G.has(-G.identity):
        parities = _by_sign(characters(-G.identity), "g", "u")
    elif name[-1] in "hs":
        horizontal = next(m for m in G._mirrors if all(np.allclose(m @ g, g @ m) for g in G._elements))
        parities = _by_sign(characters(horizontal), "'", "''")
    # In S4, D2d, Td and their like, the element of the least angle is improper.
    principal = min(G._rotations if any(parities) else G._elements, key=lambda g: turn_of(g) or 1)

    if name[0] in "TOI":
        numbered = {"T": "", "Th": "", "I": "T", "Ih": "T"}.get(name, "AT")  # the letters that occur twice
        letters = [" AETGH"[D] for D in dimensions]
        pairs = zip(letters, _by_sign(characters(principal), "1", "2"), strict=True)
        stems = [letter + index * (letter in numbered) for letter, index in pairs]
    elif name in ("D2", "D2h"):
        half_turns = sorted(filter(turn_of, G._rotations), key=lambda g: _nearness(g, _Z, _Y))
        are_kept = np.transpose(list(map(characters, half_turns))) > 0
        stems = ["A" if row.all() else f"B{1 + row.argmax()}" for row in are_kept]
    else:
        second, n = _second_element(G, principal), turn_of(principal).denominator
        indices = [""] * len(dimensions) if second is None else _by_sign(characters(second), "1", "2")
        stems = [_axial(*each, n) for each in zip(dimensions, characters(principal), indices, strict=True)]
    return [stem + parity for stem, parity in zip(stems, parities, strict=True)]


def _by_sign(values: Floats, plus: str, minus: str) -> list[str]:
    return [plus if value > 0 else minus for value in values]


def _axial(dimension: int, on_principal: float, index: str, n: int) -> str:
    if dimension == 1:
        return ("A" if on_principal > 0 else "B") + index
    frequency = round(math.acos(on_principal / 2) * n / (2 * math.pi))
    return f"E{frequency}" if n > 4 else "E"


def _second_element(G: PointGroup, principal: Floats) -> Floats | None:
    """Return the half turn across the principal axis that is nearest to x, or else the mirror nearest to xz."""
    if str(G)[0] == "D":
        axis = axis_of(principal)
        half_turns = (g for g in G._rotations if np.allclose(g @ axis, -axis))
        return min(half_turns, key=lambda g: _nearness(g, _X, _Y))
    return min(G._mirrors, key=lambda g: _nearness(g, _Y, _X)) if str(G)[-1] == "v" else None


def _nearness(g: Floats, *directions: Floats) -> list[float]:
    """Return a key that sorts elements by how near their axes are to a direction, and then to the next."""
    return [-round(abs(float(axis_of(g) @ direction)), 6) for direction in directions]
