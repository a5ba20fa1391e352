"""Polynomial targets that are nearly equivariant."""

from itertools import combinations_with_replacement

import numpy as np
from scipy import sparse

from symtheory._core.types import Floats, Sparse
from symtheory.reps import Projection
from symtheory.theory.sphere.model import PolynomialModel
from symtheory.theory.sphere.target import projected_table
from symtheory.theory.sphere.terms import Terms


def polynomial_of(theta: Floats | Sparse, degree: int, sigma_noise: float) -> PolynomialModel:
    """Return f(x)ᵢ = (x Θ)ᵢ (1 + xᵢ + ... + xᵢ^(degree−1) / (degree − 1)!), which has the permutations that Θ has."""
    entries, (d, k) = sparse.coo_array(theta), theta.shape
    table = sparse.csr_array((entries.data, (np.arange(entries.nnz), entries.col)), (entries.nnz, k))
    parts = [Terms(np.zeros((1, 0), dtype=np.int64), sparse.csr_array((1, k)))]
    for j in range(1, degree + 1):
        variables = np.column_stack([entries.row, *[entries.col] * (j - 1)]).astype(np.int64)
        parts.append(Terms.of(np.sort(variables), table))
        table = table / j
    return PolynomialModel.of_parts(parts, [f"x{i}" for i in range(d)], sigma_noise)


def shrunk(model: PolynomialModel, Q: Projection, asymmetry: float) -> PolynomialModel:
    """Return the model with Qf + asymmetry (f − Qf) in place of f."""
    parts = []
    for part in model.parts:
        table = projected_table(Q, part)
        monomials = combinations_with_replacement(range(model.shape[0]), part.degree)
        variables = np.array(list(monomials), dtype=np.int64)
        used = np.flatnonzero(table.any(axis=1))
        kept = Terms(variables[used], sparse.csr_array(table[used]))
        kept = Terms(kept.variables, sparse.csr_array(kept.coefficients / np.sqrt(kept.factorials)[:, None]))
        parts.append(Terms.sum([kept * (1 - asymmetry), part * asymmetry]))
    return PolynomialModel.of_parts(parts, model.variables, model.sigma_noise)
