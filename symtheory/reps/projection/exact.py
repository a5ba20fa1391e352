"""An exact basis of the equivariant maps, for matrices of integers or SymPy entries."""

from fractions import Fraction

import numpy as np
import sympy
from sympy.polys.constructor import construct_domain
from sympy.polys.matrices import DomainMatrix

from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Array, Floats
from symtheory.reps import matrices
from symtheory.reps.projection.method import BasisMaps
from symtheory.reps.rules.rule import Rule

_LARGEST_DENOMINATOR = 10**4  # another number then passes for such a fraction about once in 10,000 times


def recognised(values: Floats) -> Array | None:
    """Return floats of size about 1 as exact numbers, if each is a small fraction or the square root of one.

    The Clebsch-Gordan coefficients are of that form, and their number field is too large to solve equations in.
    """
    distinct, places = np.unique(values, return_inverse=True)
    numbers = []
    for value in distinct.tolist():
        fraction, square = (Fraction(x).limit_denominator(_LARGEST_DENOMINATOR) for x in (value, value**2))
        if abs(fraction - value) <= ROUNDING:
            numbers.append(sympy.Rational(fraction))
        elif abs(float(square) ** 0.5 - abs(value)) <= ROUNDING:
            numbers.append(sympy.sqrt(square) if value > 0 else -sympy.sqrt(square))
        else:
            return None
    return np.array(numbers, dtype=object)[places].reshape(values.shape)


def exact_basis(phi: Rule, psi: Rule) -> BasisMaps:
    """Orthogonal solutions of φ(g) W = W ψ(g), for the generators and for the algebra.

    The work is done in the number field of the entries, where zero is always recognised.
    """
    d, k = phi.dimension, psi.dimension
    lefts, rights = (rule.all_matrices for rule in (phi, psi))
    equations = sympy.Matrix.vstack(
        sympy.zeros(1, d * k),
        *(
            sympy.kronecker_product(matrices.exact(left), sympy.eye(k))
            - sympy.kronecker_product(sympy.eye(d), matrices.exact(right).T)
            for left, right in zip(lefts, rights, strict=True)
        ),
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
    table = np.array([list(vector.to_Matrix()) for vector, _ in basis], dtype=object).reshape(-1, d, k)
    squares = np.array([1 / inverse.to_Matrix()[0] for _, inverse in basis], dtype=object)
    rows, columns = (np.tile(np.arange(size), (len(basis), 1)) for size in (d, k))
    return BasisMaps(rows, columns, table, squares)
