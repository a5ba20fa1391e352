"""The forms in which users give the symmetries to compare."""

import reprlib
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from symtheory.reps import Symmetry, as_projection
from symtheory.reps.facts import short_name

Symmetries: TypeAlias = Mapping[str, Symmetry | None] | Iterable[Symmetry | None] | Symmetry
"""A dictionary of names and symmetries, or symmetries that are to be named. None is no symmetry."""

NO_SYMMETRY = "trivial"


def named_symmetries(symmetries: Symmetries | None) -> dict[str, Any]:
    """Return a dictionary. Symmetries that come without names get those of their groups."""
    if isinstance(symmetries, Symmetry):
        symmetries = [symmetries]
    if isinstance(symmetries, Mapping) and all(isinstance(name, str) for name in symmetries):
        named = dict(symmetries)
    elif isinstance(symmetries, Iterable) and not isinstance(symmetries, str | Mapping):
        named = distinct_names((_name(x), x) for x in symmetries)
    else:
        raise TypeError(
            f"symmetries is {reprlib.repr(symmetries)}; pass a list of groups, or a dictionary whose keys "
            "are text, such as {'mirror': G}."
        )
    if not named:
        raise ValueError("symmetries is empty; name at least one group.")
    return named


def distinct_names(named: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Return a dictionary in which different symmetries of one name are numbered."""
    symmetries: dict[str, Any] = {}
    for name, symmetry in named:
        unique, copy = name, 1
        while unique in symmetries and symmetries[unique] != symmetry:
            copy += 1
            unique = f"{name} ({copy})"
        symmetries[unique] = symmetry
    return symmetries


def _name(symmetry: Any) -> str:
    G = None if symmetry is None else as_projection(symmetry, "an entry of symmetries").group
    return NO_SYMMETRY if G is None else short_name(G) or NO_SYMMETRY
