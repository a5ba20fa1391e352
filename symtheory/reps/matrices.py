"""The matrices of a representation: sparse floats, or SymPy matrices where the entries are exact."""

import reprlib
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from symtheory._core.checks import is_instance, real_array, require_entries
from symtheory._core.types import Floats, Ints
from symtheory.groups.permutations.action import image_list

Matrix: TypeAlias = Any

TOLERANCE = 1e-6
"""How far entries may be from orthogonal, or from obeying a relation: seven digits are enough."""


def is_exact(value: object) -> bool:
    return isinstance(value, Fraction) or any(
        is_instance(value, "sympy", kind) for kind in ("Basic", "MatrixBase")
    )


def permutation_matrix(g: Ints, signs: Floats | None = None) -> Matrix:
    """The matrix that sends e_i to e_g[i], times `signs[i]`."""
    entries = np.ones(len(g)) if signs is None else signs
    return sparse.csc_array((entries, g, np.arange(len(g) + 1)), shape=(len(g), len(g)))


def signed_points(matrix: Matrix) -> Ints | None:
    """How a signed permutation moves the points e_0, ..., e_d-1, −e_0, ..., −e_d-1. None for other matrices."""
    columns = sparse.csc_array(numeric(matrix))
    columns.eliminate_zeros()
    size = columns.shape[0]
    if columns.nnz != size:
        return None
    images = columns.indices + size * (columns.data < 0)
    return np.concatenate([images, (images + size) % (2 * size)]).astype(np.intp)


def from_signed_points(points: Ints) -> Matrix:
    negated, g = np.divmod(points[: len(points) // 2], len(points) // 2)
    return permutation_matrix(g, 1.0 - 2.0 * negated)


def numeric(matrix: Matrix) -> Matrix:
    return sparse.csc_array(np.array(matrix.tolist(), dtype=np.float64)) if is_exact(matrix) else matrix


def dense(matrix: Matrix) -> Floats:
    require_entries(matrix.shape[0] ** 2, "a dense matrix of this representation", "use a smaller one")
    return np.asarray(numeric(matrix).toarray())


def is_known_exactly(matrix: Matrix) -> bool:
    return is_exact(matrix) or bool(np.isin(matrix.data, (-1, 0, 1)).all())


def exact(matrix: Matrix) -> Matrix:
    import sympy

    return matrix if is_exact(matrix) else sympy.ImmutableMatrix(matrix.toarray().astype(int).tolist())


def block_diagonal(a: Matrix, b: Matrix) -> Matrix:
    if _stays_exact(a, b):
        import sympy

        return sympy.diag(exact(a), exact(b)).as_immutable()
    return sparse.block_diag([numeric(a), numeric(b)], format="csc")


def kronecker(a: Matrix, b: Matrix) -> Matrix:
    if _stays_exact(a, b):
        import sympy

        return sympy.kronecker_product(exact(a), exact(b)).as_immutable()
    return sparse.kron(numeric(a), numeric(b), format="csc")


def _stays_exact(a: Matrix, b: Matrix) -> bool:
    return (is_exact(a) or is_exact(b)) and is_known_exactly(a) and is_known_exactly(b)


def read_image(value: Any, name: str) -> Matrix:
    """An image list or an orthogonal matrix, as a user gives it."""
    if sparse.issparse(value):
        value = value.toarray()
    if is_instance(value, "sympy", "MatrixBase"):
        value = value.tolist()
    entries = np.array(value, dtype=object)
    if is_instance(value, "sympy.combinatorics", "Permutation") or entries.ndim < 2:
        return permutation_matrix(image_list(value, name))
    matrix = real_array(value, name)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise ValueError(f"{name} has shape {matrix.shape}; pass an image list or a square matrix.")
    defect = np.abs(matrix.T @ matrix - np.eye(len(matrix))).max()
    if defect > TOLERANCE:
        advice = "give the entries to full precision" if defect < 0.02 else "change to an orthonormal basis"
        raise ValueError(f"{name} is not orthogonal: MᵀM is off the identity by {defect:.2g}; {advice}.")
    if np.abs(matrix - matrix.round()).max() < 1e-12:  # cos(π/2) comes out as 6e-17
        return sparse.csc_array(matrix.round())
    if any(map(is_exact, entries.flat)):
        import sympy

        if not (given := sympy.ImmutableMatrix(entries.tolist())).has(sympy.Float):
            if defect > 1e-13:
                raise ValueError(f"{name}, {reprlib.repr(given)}, is exact but not exactly orthogonal.")
            return given
    for _ in range(2):  # Newton's steps to the nearest orthogonal matrix; zeros between blocks stay zeros
        matrix = matrix @ (1.5 * np.eye(len(matrix)) - 0.5 * matrix.T @ matrix)
    return sparse.csc_array(matrix)
