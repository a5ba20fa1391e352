"""The matrices of a representation: sparse floats, or SymPy matrices where the entries are exact."""

import math
import reprlib
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from symtheory._core.checks import MAX_DEGREE, TooLargeError, is_instance, real_array, require_entries
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Ints, Sparse
from symtheory.groups.compact_group import orthogonality_defect
from symtheory.groups.permutations.action import image_list
from symtheory.groups.permutations.permutation_group import permutation_matrix

Matrix: TypeAlias = Any

TOLERANCE = 1e-6
"""How far entries may be from orthogonal, or from obeying a relation: seven digits are enough."""

COUNT_INSTEAD = "character_inner_product and polynomial_dimensions count without matrices"

_DENSE = 0.1  # from this share of nonzero entries on, a dense product is the faster one
_FEW_DIGITS = 0.02  # up to this defect, a matrix looks like an orthogonal one that was typed too short


def is_exact(value: object) -> bool:
    return isinstance(value, Fraction) or any(
        is_instance(value, "sympy", kind) for kind in ("Basic", "MatrixBase")
    )


def require_size(dimension: int, entries: int = 0) -> None:
    """Refuse to write out a matrix with too many rows, or too many nonzero entries."""
    if dimension > MAX_DEGREE:
        rows = f"{dimension:,}" if dimension < 10**18 else "over 10^18"
        raise TooLargeError(
            f"this needs matrices of {rows} rows, and the limit is {MAX_DEGREE:,}; {COUNT_INSTEAD}."
        )
    require_entries(entries, "a matrix of this representation", COUNT_INSTEAD)


def signed_points(matrix: Matrix) -> Ints | None:
    """Return how a signed permutation moves e_0, ..., e_d-1, −e_0, ..., −e_d-1; None for any other matrix."""
    columns = sparse.csc_array(numeric(matrix))
    columns.eliminate_zeros()
    size = columns.shape[0]
    if columns.nnz != size:
        return None
    images = columns.indices + size * (columns.data < 0)
    return np.concatenate([images, (images + size) % (2 * size)]).astype(np.intp)


def is_signed_permutation(matrix: Sparse) -> bool:
    entries = sparse.coo_array(matrix)
    places = np.arange(matrix.shape[0])
    fills_each_line = all(np.array_equal(np.sort(index), places) for index in entries.coords)
    is_square = matrix.shape == (len(places), len(places))
    return bool(is_square and fills_each_line and np.isin(entries.data, (-1, 1)).all())


def from_signed_points(points: Ints) -> Matrix:
    negated, g = np.divmod(points[: len(points) // 2], len(points) // 2)
    return permutation_matrix(g, 1.0 - 2.0 * negated)


def numeric(matrix: Matrix) -> Matrix:
    return sparse.csc_array(np.array(matrix.tolist(), dtype=np.float64)) if is_exact(matrix) else matrix


def on_channels(matrix: Floats | Sparse, count: int) -> Floats:
    """Return what a matrix does to the `count` channels of the first node, wherever it moves that node."""
    columns = sparse.csc_array(matrix[:, :count]).toarray()
    return np.asarray(columns.reshape(-1, count, count).sum(axis=0))


def dense(matrix: Matrix) -> Floats:
    require_entries(matrix.shape[0] ** 2, "a dense matrix of this representation", "use a smaller one")
    return np.asarray(numeric(matrix).toarray())


def is_dense(matrix: Sparse) -> bool:
    return bool(matrix.nnz > _DENSE * math.prod(matrix.shape))


def fastest_form(matrix: Sparse) -> Floats | Sparse:
    return matrix.toarray() if is_dense(matrix) else matrix


def cleaned(matrix: Floats | Sparse) -> Sparse:
    """Return the matrix in sparse form, with whole numbers where only rounding hid them, as in cos(π/2)."""
    result = sparse.csc_array(matrix, copy=True)
    whole = result.data.round()
    result.data = np.where(np.abs(result.data - whole) < ROUNDING / 100, whole, result.data)
    result.eliminate_zeros()
    return result


def nearest_orthogonal(matrix: Floats | Sparse) -> Floats | Sparse:
    """Orthogonalise a nearly orthogonal matrix by Newton's steps. Zeros between blocks stay zeros."""
    for _ in range(4):  # each squares the defect
        matrix = 1.5 * matrix - 0.5 * matrix @ (matrix.T @ matrix)
    return matrix


def not_orthogonal(name: str, defect: float, *, has_tolerance: bool = False) -> ValueError:
    if defect >= _FEW_DIGITS:
        advice = "change to an orthonormal basis, which orthogonalise finds for a finite group"
    else:
        advice = "give the entries to full precision"
        if has_tolerance:
            advice += f", or pass tolerance={min(0.1, 10.0 ** math.ceil(math.log10(10 * defect))):g}"
    return ValueError(f"{name} is not orthogonal: MᵀM is off the identity by {defect:.2g}; {advice}.")


def is_known_exactly(matrix: Matrix) -> bool:
    return is_exact(matrix) or bool((matrix.data == matrix.data.round()).all())


def exact(matrix: Matrix) -> Matrix:
    import sympy

    return matrix if is_exact(matrix) else sympy.ImmutableMatrix(matrix.toarray().astype(int).tolist())


def block_diagonal(*blocks: Matrix) -> Matrix:
    require_size(sum(block.shape[0] for block in blocks))
    if _stays_exact(*blocks):
        import sympy

        return sympy.diag(*map(exact, blocks)).as_immutable()
    return sparse.block_diag(list(map(numeric, blocks)), format="csc")


def kronecker(a: Matrix, b: Matrix) -> Matrix:
    require_size(a.shape[0] * b.shape[0])
    if _stays_exact(a, b):
        import sympy

        return sympy.kronecker_product(exact(a), exact(b)).as_immutable()
    a, b = numeric(a), numeric(b)
    require_size(0, entries=a.nnz * b.nnz)
    return sparse.kron(a, b, format="csc")


def _stays_exact(*operands: Matrix) -> bool:
    return any(map(is_exact, operands)) and all(map(is_known_exactly, operands))


def read_image(value: Any, name: str) -> Matrix:
    """Check a user's image list or orthogonal matrix, and return it as a sparse or a SymPy matrix."""
    if sparse.issparse(value):
        if is_signed_permutation(value):
            return cleaned(value.astype(np.float64))
        value = value.toarray()
    if is_instance(value, "sympy", "MatrixBase"):
        value = value.tolist()
    if is_instance(value, "sympy.combinatorics", "Permutation") or np.array(value, dtype=object).ndim < 2:
        return permutation_matrix(image_list(value, name))
    matrix = real_array(value, name)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise ValueError(f"{name} has shape {matrix.shape}; pass an image list or a square matrix.")
    defect = orthogonality_defect(matrix)
    if defect > TOLERANCE:
        raise not_orthogonal(name, defect)
    if np.abs(matrix - matrix.round()).max() < ROUNDING:  # cos(π/2) comes out as 6e-17
        return sparse.csc_array(matrix.round())
    if (given := given_exactly(value)) is None:
        return sparse.csc_array(nearest_orthogonal(matrix))
    if defect > ROUNDING:
        raise ValueError(f"{name}, {reprlib.repr(given)}, is exact but not exactly orthogonal.")
    return given


def given_exactly(value: Any) -> Matrix | None:
    """Return a SymPy matrix if the user's has exact entries and no float."""
    if sparse.issparse(value) or (isinstance(value, np.ndarray) and value.dtype.kind != "O"):
        return None
    entries = np.array(value.tolist() if is_exact(value) else value, dtype=object)
    if not any(map(is_exact, entries.flat)):
        return None
    import sympy

    given = sympy.ImmutableMatrix(entries.tolist())
    return None if given.has(sympy.Float) else given
