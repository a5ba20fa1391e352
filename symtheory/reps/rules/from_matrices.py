"""Representations from matrices alone.

Orthogonal matrices and antisymmetric ones, paired for inputs and outputs, always generate a compact
group. So there are no relations to check.
"""

import reprlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.checks import is_instance, real_array
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Sparse
from symtheory.groups.compact.matrix_group import MatrixGroup
from symtheory.groups.compact_group import TYPED_DEFECT, TYPED_NOISE, Precision, orthogonality_defect
from symtheory.groups.permutations.action import Action
from symtheory.groups.permutations.permutation_group import Group
from symtheory.reps import matrices
from symtheory.reps.matrices import Matrix
from symtheory.reps.rules.primitive import CoordinateBlock, SignedCoordinateBlock, defining
from symtheory.reps.rules.rule import Rule

_WIDEST_TOLERANCE = 0.1


@dataclass(frozen=True)
class _Read:
    """A matrix, mended to be exactly orthogonal or antisymmetric, and whether it had been rounded."""

    matrix: Sparse
    is_rounded: bool
    exact: Matrix | None = None
    """The matrix as it was given, if that was in SymPy numbers or fractions."""

    @property
    def best_known(self) -> Matrix:
        return self.matrix if self.exact is None else self.exact


def generated(generators: Iterable[Any], algebra: Iterable[Any], tolerance: float | None) -> list[Rule]:
    """Return the rule on the inputs and, if any entry is a pair, the rule on the outputs."""
    if tolerance is not None and not (isinstance(tolerance, Real) and 0 < tolerance <= _WIDEST_TOLERANCE):
        raise ValueError(f"tolerance is {tolerance!r}; pass a number above 0 and up to {_WIDEST_TOLERANCE}.")
    allowed = max(TYPED_DEFECT, tolerance or 0)
    discrete = _entries(generators, "generators", _orthogonal, allowed)
    continuous = _entries(algebra, "algebra", _antisymmetric, allowed)
    sizes = _sizes(discrete | continuous)
    reads = [read for entry in (discrete | continuous).values() for read in entry]
    is_rounded = any(read.is_rounded for read in reads)
    if tolerance is not None:
        precision = Precision(noise=max(tolerance, Precision().noise), signal=tolerance)
    else:
        precision = Precision(noise=TYPED_NOISE) if is_rounded else Precision()

    def joined(entry: list[_Read]) -> Sparse:
        sides = [entry[0].matrix, entry[-1].matrix][: len(sizes)]
        return sparse.block_diag(sides, format="csc")

    elements = [joined(entry) for entry in discrete.values()]
    infinitesimal = [a for a in map(joined, continuous.values()) if a.count_nonzero()]
    if not infinitesimal and all(matrices.signed_points(g) is not None for g in elements):
        return _of_signed_permutations(elements, sizes)
    exact = None
    if all(matrices.is_known_exactly(read.best_known) for read in reads):
        sides = ([entry[0], entry[-1]][: len(sizes)] for entry in discrete.values())
        exact = [matrices.block_diagonal(*(read.best_known for read in pair)) for pair in sides]
    group = MatrixGroup(sum(sizes), tuple(elements), tuple(infinitesimal), precision, exact)
    if len(sizes) == 1:
        return [defining(group)]
    return [CoordinateBlock(group, 0, sizes[0]), CoordinateBlock(group, sizes[0], sum(sizes))]


def _of_signed_permutations(elements: list[Sparse], sizes: list[int]) -> list[Rule]:
    """Return the rules of the permutation group on each side's coordinates and, with signs, their negatives."""
    images, runs = [np.empty((len(elements), 0), dtype=np.intp)], []
    first_node = 0
    for start, size in zip((0, sizes[0]), sizes, strict=False):
        side = (g[start : start + size, start : start + size] for g in elements)
        points = np.array(list(map(matrices.signed_points, side)), dtype=np.intp).reshape(-1, 2 * size)
        is_signed = bool((points[:, :size] >= size).any())
        count = 2 * size if is_signed else size
        images.append(first_node + points[:, :count])
        runs.append((SignedCoordinateBlock if is_signed else CoordinateBlock, first_node, first_node + count))
        first_node += count
    group = Group(Action.of(first_node, np.hstack(images)))
    if first_node == sizes[0]:
        return [defining(group)]
    return [kind(group, start, stop) for kind, start, stop in runs]


def _entries(
    values: Iterable[Any], name: str, read: Callable[[Sparse, str, float], _Read], allowed: float
) -> dict[str, list[_Read]]:
    """Read each entry's one or two matrices, and key them by the entry's name in messages."""
    if not isinstance(values, Iterable) or _depth(values) == 2:
        raise TypeError(
            f"{name} is {reprlib.repr(values)}; pass a list of matrices, even if there is only one."
        )

    def read_one(value: Any, place: str) -> _Read:
        found = read(_square(value, place), place, allowed)
        exact = matrices.given_exactly(value)
        if exact is not None and abs(matrices.numeric(exact) - found.matrix).max() > ROUNDING / 10:
            raise ValueError(
                f"{place} is exact, but only nearly orthogonal or antisymmetric; mend it, or pass floats."
            )
        return replace(found, exact=exact)

    entries = {}
    for index, value in enumerate(values):
        place = f"{name}[{index}]"
        if _depth(value) != 3:
            entries[place] = [read_one(value, place)]
        elif isinstance(value, tuple | list) and len(value) == 2:
            sides = zip(value, (f"{place} on the inputs", f"{place} on the outputs"), strict=True)
            entries[place] = [read_one(side, where) for side, where in sides]
        else:
            raise ValueError(f"{place} holds several matrices; pass one, or a tuple (on inputs, on outputs).")
    return entries


def _depth(value: Any) -> int:
    """Count the indices that lead to the first number of a nested value."""
    if isinstance(value, list | tuple):
        return 1 + (_depth(value[0]) if value else 0)
    return len(getattr(value, "shape", ()))


def _sizes(entries: dict[str, list[_Read]]) -> list[int]:
    """Return the dimension of the inputs and, if any entry is a pair, that of the outputs."""
    if not entries:
        raise ValueError("there are no matrices to tell the dimension; pass generators=, algebra= or both.")
    shapes = {name: (entry[0].matrix.shape[0], entry[-1].matrix.shape[0]) for name, entry in entries.items()}
    first, expected = next(iter(shapes.items()))
    for name, shape in shapes.items():
        if shape != expected:
            raise ValueError(
                f"{name} acts on {shape[0]} inputs and {shape[1]} outputs, but {first} on {expected[0]} and "
                f"{expected[1]}; give each entry as a tuple (on inputs, on outputs) of the same sizes."
            )
    return list(expected[: max(map(len, entries.values()))])


def _square(value: Any, name: str) -> Sparse:
    if is_instance(value, "sympy", "MatrixBase"):
        value = value.tolist()
    if sparse.issparse(value):
        value = sparse.coo_array(value)
        entries = real_array(value.data, f"the entries of {name}")
        value = sparse.coo_array((entries, value.coords), value.shape)
    else:
        value = real_array(value, name)
    if value.ndim != 2 or value.shape[0] != value.shape[1] or not value.shape[0]:
        raise ValueError(f"{name} has shape {value.shape}; pass a square matrix.")
    return sparse.csc_array(value)


def _orthogonal(matrix: Sparse, name: str, allowed: float) -> _Read:
    factor = matrices.fastest_form(matrix)
    defect = orthogonality_defect(factor)
    if defect > allowed:
        if not abs(matrix + matrix.T).max():
            raise ValueError(f"{name} is antisymmetric and not orthogonal; pass it in algebra=.")
        raise matrices.not_orthogonal(name, defect, has_tolerance=True)
    if defect > ROUNDING:
        factor = matrices.nearest_orthogonal(factor)
    return _Read(matrices.cleaned(factor), is_rounded=defect > Precision().noise)


def _antisymmetric(matrix: Sparse, name: str, allowed: float) -> _Read:
    scale = float(abs(matrix).max())
    defect = float(abs(matrix + matrix.T).max())
    if defect > allowed * scale:
        advice = "pass an orthogonal matrix in generators=, and otherwise change to an orthonormal basis"
        raise ValueError(f"{name} is not antisymmetric: A + Aᵀ has an entry of {defect:.2g}; {advice}.")
    large = matrix.data[abs(matrix.data) > scale / 100]
    is_rounded = defect > Precision().noise * scale or _looks_rounded(large)
    mended = (matrix - matrix.T) / 2
    mended.data[abs(mended.data) <= ROUNDING * scale] = 0
    mended.eliminate_zeros()
    return _Read(mended, is_rounded)


def _looks_rounded(entries: Floats) -> bool:
    """Test whether entries end after 4 to 9 digits, or fit float32. Antisymmetry cannot show such rounding."""

    def end_after(digits: int) -> Any:
        shifted = entries * 10.0 ** (digits - 1 - np.floor(np.log10(np.abs(entries))))
        return np.abs(shifted - shifted.round()) <= 8 * np.spacing(np.abs(shifted))

    mantissas = np.frexp(entries)[0]
    return bool(((end_after(9) | (mantissas == mantissas.astype(np.float32))) & ~end_after(3)).any())
