"""An exact basis of the equivariant maps, for representations with SymPy entries."""

import numpy as np
import sympy
from sympy.polys.constructor import construct_domain
from sympy.polys.matrices import DomainMatrix

from symtheory._core.checks import TooLargeError
from symtheory._core.types import Array
from symtheory.reps import matrices
from symtheory.reps.representation import Representation

MAX_EXACT_ENTRIES = 400


def exact_basis(phi: Representation, psi: Representation) -> tuple[Array, Array]:
    """Orthogonal solutions of φ(g) W = W ψ(g), one flattened map a row, and their squared lengths.

    The work is done in the number field of the entries, where zero is always recognised.
    """
    d, k = phi.dimension, psi.dimension
    if d * k > MAX_EXACT_ENTRIES:
        raise TooLargeError(
            f"exact results for matrices other than signed permutations stop at {MAX_EXACT_ENTRIES} entries, "
            f"and these maps have {d * k:,}; pass floats."
        )
    equations = sympy.Matrix.vstack(
        *(
            sympy.kronecker_product(matrices.exact(left), sympy.eye(k))
            - sympy.kronecker_product(sympy.eye(d), matrices.exact(right).T)
            for left, right in zip(phi.generator_matrices, psi.generator_matrices, strict=True)
        )
    )
    numbers = list(set(equations.values()))
    field, elements = construct_domain(numbers, field=True, extension=True)
    in_field = {number: element for number, element in zip(numbers, elements, strict=True) if element}
    entries = {place: in_field[number] for place, number in equations.todok().items() if number in in_field}
    solutions = DomainMatrix.from_dok(entries, equations.shape, field).rref()[0].nullspace_from_rref()

    basis: list[tuple[DomainMatrix, DomainMatrix]] = []
    for vector in (solutions[i, :] for i in range(solutions.shape[0])):
        for earlier, inverse_square in basis:
            vector = vector - vector * earlier.transpose() * inverse_square * earlier
        basis.append((vector, (vector * vector.transpose()).inv()))
    table = np.array([list(vector.to_Matrix()) for vector, _ in basis], dtype=object).reshape(-1, d * k)
    return table, np.array([1 / inverse.to_Matrix()[0] for _, inverse in basis], dtype=object)
