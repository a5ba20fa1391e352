"""Point groups from their Schoenflies and Hermann-Mauguin symbols.

Generators are written as an order and an axis: "4z" is a quarter turn about z, and "-4z" that turn followed by the
inversion, so that "-2z" is the mirror across z.
"""

import math
import re
import reprlib
import unicodedata

import numpy as np
from scipy import sparse

from symtheory._core.checks import TooLargeError
from symtheory._core.types import Floats
from symtheory.groups.compact.matrix_group import whole_where_near
from symtheory.groups.points.point_group import PointGroup

MAX_FOLD = 250

_AXES = {"x": (1, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1), "d": (1, 1, 1), "v": (0, 1, (1 + math.sqrt(5)) / 2)}

# The generators of each group outside the axial families, and of the other settings of those inside, with its symbols.
_NAMED = {
    "-1z": "Ci",
    "-2z": "Cs m 11m",
    "-2y": "1m1",
    "-2x": "m11",
    "2z": "112",
    "2y": "121",
    "2x": "211",
    "2z -1z": "112/m",
    "2y -1z": "12/m1",
    "2x -1z": "2/m11",
    "2z -2x": "mm2",
    "2y -2x": "m2m",
    "2x -2y": "2mm",
    "2z 2x -1z": "mmm",
    "3z 2x": "321",
    "3z 2y": "312",
    "3z -2x": "3m1",
    "3z -2y": "31m",
    "-3z 2x": "-3m1 -32/m1",
    "-3z 2y": "-31m -312/m",
    "2z 3d": "T 23",
    "2z -3d": "Th m-3 m3 2/m-3",
    "-4z 3d": "Td -43m",
    "4z 3d": "O 432",
    "4z -3d": "Oh m-3m m3m 4/m-32/m",
    "2z 3d 5v": "I 235 532",
    "2z -3d 5v": "Ih m-3-5 m35 -5-3m -53m 53m 2/m-3-5 -5-32/m",
}

# The axial families, in which {n} is the first number. Odd and even n are written differently, so "32" is D3.
# Chemists' tables have a mirror in xz, whereas "3m" and "-6m2" have one in yz. Only an even n has both.
_ODD, _EVEN, _ANY = r"(\d*[13579])", r"(\d*[02468])", r"(\d+)"
_FAMILIES = {
    rf"{_EVEN}22|(?!12$){_ODD}2|D{_ANY}": "{n}z 2x",
    rf"{_ANY}|C{_ANY}": "{n}z",
    rf"C{_ODD}v": "{n}z -2y",
    rf"D{_ODD}h": "{n}z -2z -2y",
    rf"{_ANY}mm?|C{_EVEN}v": "{n}z -2x",
    rf"{_ANY}/m|C{_ANY}h|S{_ODD}": "{n}z -2z",
    rf"{_ANY}/m(?:mm?|2/m2/m)|D{_EVEN}h": "{n}z -2z -2x",
    rf"-{_ANY}|C{_ODD}i": "-{n}z",
    rf"-{_EVEN}2m|-{_ODD}(?:m|2/m)": "-{n}z 2x",
    rf"-{_EVEN}m2": "-{n}z -2x",
}


def named_point_group(symbol: str) -> PointGroup:
    if not isinstance(symbol, str):
        raise TypeError(f"symbol is {reprlib.repr(symbol)}; pass text, such as 'Oh' or '6/mmm'.")
    generators = [_matrix(*parts) for parts in re.findall(r"(-?)(\d+)(\w)", _generators(symbol))]
    return PointGroup(3, tuple(map(sparse.csc_array, generators)))


def _generators(symbol: str) -> str:
    # An overbar becomes a minus before its digit, and subscripts become plain.
    text = re.sub(r"(\d)[\u0304\u0305]", r"-\1", symbol).replace("−", "-")
    text = re.sub(r"[\s_{}]", "", unicodedata.normalize("NFKC", text)).lower()
    if text in ("43m", "42m", "62m"):
        raise ValueError(
            f"{symbol!r} has probably lost its bar; write -{text}, or C{text[:2]}v for that long axis."
        )
    for generators, symbols in _NAMED.items():
        if text in symbols.lower().split():
            return generators
    # These have an improper principal axis.
    if match := re.fullmatch(r"s(\d{0,5}[02468])|d(\d{1,6})d", text, re.ASCII):
        n = int(match[1]) // 2 if match[1] else int(match[2])
        return f"-{_fold(n) * (2 - n % 2)}z" + (" 2x" if match[2] else "")
    for pattern, generators in _FAMILIES.items():
        if len(text) < 20 and (match := re.fullmatch(pattern, text, re.ASCII | re.IGNORECASE)):
            return generators.format(n=_fold(int(match[match.lastindex or 0])))
    raise ValueError(
        f"{reprlib.repr(symbol)} names no finite point group; write a Schoenflies symbol, such as C3v, D6h or Oh, or a "
        "Hermann-Mauguin one, such as 3m, 6/mmm or m-3m. "
        "For all rotations about an axis, restrict O(3) to SO(2) or O(2)."
    )


def _fold(n: int) -> int:
    if not 1 <= n <= MAX_FOLD:
        raise (TooLargeError if n else ValueError)(
            f"an axis has the order {n:,}; it must be from 1 to {MAX_FOLD}."
        )
    return n


def _matrix(sign: str, order: str, axis: str) -> Floats:
    """Rodrigues' formula."""
    cross = np.cross(np.eye(3), np.array(_AXES[axis]) / np.linalg.norm(_AXES[axis]))
    angle = 2 * math.pi / int(order)
    rotation = np.eye(3) + math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross
    return whole_where_near(-rotation if sign else rotation)
