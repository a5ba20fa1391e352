"""The finite groups of physics and chemistry: by their symbols, or from a lattice's matrices."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from symtheory._core.checks import TooLargeError, real_array
from symtheory._core.types import Floats
from symtheory.groups.compact.matrix_group import whole_where_near
from symtheory.groups.compact_group import TYPED_DEFECT, orthogonality_defect
from symtheory.groups.points.symbols import named_point_group
from symtheory.reps.representation import Representation

MAX_ORTHOGONALISED = 32


def point_group(symbol: str) -> Representation:
    """The action on R³ of a point group, from its Schoenflies or its Hermann-Mauguin symbol.

    The principal axis is z, and the second direction of the Hermann-Mauguin symbol is x. A bar is written as a minus.
    Schoenflies symbols have the axes of chemists' tables, so C3v is 31m and D3h is -62m.

    >>> from symtheory import decompose
    >>> cube = point_group("m-3m")
    >>> cube.group, cube.group.order
    (<point group Oh>, 48)
    >>> decompose(cube.symmetric_power(2)).multiplicities
    {'A1g': 1, 'Eg': 1, 'T2g': 1}
    """
    return Representation(named_point_group(symbol))


def orthogonalise(matrices: Iterable[Any]) -> tuple[list[Floats], Floats]:
    """Return a finite group's generators in an orthonormal basis, and that basis B.

    The new generators are B⁻¹ M B, and a vector with the old coordinates x has the new ones B⁻¹ x. The inner product is
    the group's mean of MᵀM, and B is upper triangular, so the first axis keeps its direction.

    >>> (turn,), basis = orthogonalise([[[1, -1], [1, 0]]])
    >>> turn.round(3)
    array([[ 0.5  , -0.866],
           [ 0.866,  0.5  ]])
    """
    M = real_array([each.toarray() if hasattr(each, "toarray") else each for each in matrices], "matrices")
    if M.ndim != 3 or M.shape[1] != M.shape[2] or not M.size:
        raise ValueError(
            f"matrices has shape {M.shape}; pass a list of square matrices, even if there is only one."
        )
    d = M.shape[1]
    if d > MAX_ORTHOGONALISED:
        raise TooLargeError(
            f"the matrices are {d} x {d}, and the limit is {MAX_ORTHOGONALISED}; pass a block at a time."
        )
    # Averaging projects onto the invariant forms, along the forms that no invariant of the dual sees.
    forms, duals = (_fixed([np.kron(each, each) for each in side]) for side in (M.mT, M))
    metric = (forms @ np.linalg.pinv(duals.T @ forms) @ duals.T @ np.eye(d).ravel()).reshape(d, d)
    with suppress(np.linalg.LinAlgError):
        R = np.linalg.cholesky(metric, upper=True)
        generators = list(whole_where_near(R @ M @ (basis := np.linalg.inv(R))))
        if max(map(orthogonality_defect, generators)) <= TYPED_DEFECT:
            return generators, whole_where_near(basis)
    raise ValueError(
        "these matrices keep no inner product that floats can find, so they generate no finite group or their basis is "
        "very skew; check their entries, give those that are not whole to full precision, leave out translations, and "
        "reduce the cell."
    )


def _fixed(operators: list[Floats]) -> Floats:
    """Return orthonormal columns that span the vectors that all operators fix."""
    changes = np.vstack([each - np.eye(len(each)) for each in operators])
    _, sizes, directions = np.linalg.svd(changes, full_matrices=False)
    # Whole numbers are exact, however skew their basis. Other entries may have been typed.
    noise = len(sizes) * np.finfo(float).eps if (changes == changes.round()).all() else TYPED_DEFECT
    return np.asarray(directions[sizes <= noise * max(1, sizes[0])].T)
