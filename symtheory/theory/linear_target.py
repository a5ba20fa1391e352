"""How a model's Θ lies relative to a symmetry: the norms that the closed forms are made of."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Array, Floats, Scalar, Sparse
from symtheory.groups import Group
from symtheory.groups.permutations.permutation_group import structure_of
from symtheory.reps import Projection
from symtheory.reps.facts import shared_kinds
from symtheory.reps.projection.projection import basis_maps, project_exactly
from symtheory.theory.formulas import Block, Kind, Leak
from symtheory.theory.leaks import exact_leak_sizes, leak_sizes, require_floats
from symtheory.theory.numbers import to_exact
from symtheory.theory.target import Target

if TYPE_CHECKING:
    from symtheory.theory.model import LinearModel

_EXACT_LEAK_ENTRIES = 1024
_ROUNDING_OF_A_MEAN = 1e-14


class LinearTarget(Target):
    has_exact_formulas = True
    model: LinearModel

    def number(self, value: float) -> Scalar:
        """Convert a constant to the model's arithmetic, floats or SymPy."""
        return to_exact(value) if self.model.is_exact else float(value)

    def _result(self, value: Scalar) -> Scalar:
        return to_exact(value).expand().factor() if self.model.is_exact else float(value)

    def _project(self, Q: Projection, W: Array) -> Array:
        return project_exactly(Q, W) if self.model.is_exact else Q(W)

    def size(self, W: Array) -> Scalar:
        """The mean square of x @ W over the inputs x."""
        covariance = self.model.input_covariance
        return self._result(self.model.sigma_x**2 * (W * (W if covariance is None else covariance @ W)).sum())

    @cached_property
    def _kept_and_lost(self) -> tuple[Scalar, Scalar]:
        if sparse.issparse(self.model.theta) and self.model.input_covariance is None and self.Q.is_natural:
            assert isinstance(self.Q.group, Group)
            kept, lost = np.multiply(
                self.model.sigma_x**2, _sparse_norms(self.model.theta, self.Q.group)
            ).tolist()
        else:
            theta = self.model.dense_theta
            projected = self._project(self.Q, theta)
            if not self.model.is_exact:  # the mean of a large orbital rounds; a second pass takes that back
                projected = projected + self.Q(theta - projected)
            kept, lost = self.size(projected), self.size(theta - projected)
        # An equivariant Θ leaves only the rounding of the means, which would pass for a tiny bias.
        rounding = _ROUNDING_OF_A_MEAN if self.Q.permutes else ROUNDING
        if not self.model.is_exact and lost <= rounding**2 * kept:
            return kept, 0.0
        return kept, lost

    @cached_property
    def plain_noise(self) -> Scalar:
        """The plain fit's noise term: σ² d k, or d tr Ω."""
        (d, k), covariance = self.model.shape, self.model.noise_covariance
        return self._result(self.model.sigma_noise**2 * d * (k if covariance is None else covariance.trace()))

    @cached_property
    def noise(self) -> Scalar:
        """σ² p, or tr[(Σ ⊗ I) Q (Σ⁻¹ ⊗ Ω) Q] = Σ_o tr(B_oᵀ Σ̄ Σ⁻¹ B_o Ω), where Σ̄ is Σ's group average."""
        model = self.model
        if model.is_white:
            return model.sigma_noise**2 * self.Q.rank
        left, right = (np.eye(size, dtype=int) for size in model.shape)
        if (covariance := model.input_covariance) is not None:
            left = self._project(Projection(self.Q.phi), covariance) @ _inverse(covariance)
        if model.noise_covariance is not None:
            right = model.noise_covariance
        return self._result(model.sigma_noise**2 * trace_on_range(self.Q, left, right, model.is_exact))

    @cached_property
    def shared_noise(self) -> Scalar:
        """σ² p, or tr[Q (I ⊗ Ω)]: what the errors of W and of Q(W) have in common."""
        model = self.model
        if model.noise_covariance is None:
            return model.sigma_noise**2 * self.Q.rank
        identity = np.eye(model.shape[0], dtype=int)
        return self._result(trace_on_range(self.Q, identity, model.noise_covariance, model.is_exact))

    @cached_property
    def mixing(self) -> Scalar:
        """σ_x² Σ_o (‖M_o‖² + tr M_o²), with M_o = Θ B_oᵀ."""
        theta = self.model.dense_theta
        gram, total = theta.T @ theta, 0
        for maps in basis_maps(self.Q, self.model.is_exact):
            M = maps.entries_of(theta) @ maps.values.mT
            norms = (maps.values @ _square(gram, maps.columns) * maps.values).sum(axis=(1, 2))
            total += ((norms + (M * M.mT).sum(axis=(1, 2))) / maps.squares).sum()
        return self._result(self.model.sigma_x**2 * total)

    @cached_property
    def blocks(self) -> list[Block]:
        kinds = Counter[Kind]()
        for inputs, outputs in shared_kinds(self.Q):
            kinds[*inputs.kind, outputs.multiplicity] += inputs.count
        return [Block(*kind, count) for kind, count in kinds.items()]

    @cached_property
    def leaks(self) -> dict[tuple[Block, Leak], Scalar]:
        """σ_x² ‖·‖² of each part of Θ⊥ that disturbs the tied fit."""
        if self.lost == 0:
            return {}
        theta = self.model.dense_theta
        if not self.model.is_exact:
            sizes = leak_sizes(theta, self.Q)
        elif theta.size <= _EXACT_LEAK_ENTRIES:
            sizes = exact_leak_sizes(theta, self.Q)
        else:
            require_floats(theta, self.Q, f"for up to {_EXACT_LEAK_ENTRIES:,} weights")
            sizes = leak_sizes(type(self.model)(theta).numeric().theta, self.Q)
        scale = self.model.sigma_x**2
        return {(Block(*kind), leak): self._result(scale * size) for (kind, leak), size in sizes.items()}


def trace_on_range(Q: Projection, left: Array, right: Array, exact: bool = False) -> Scalar:
    """Σ_o tr(B_oᵀ left B_o right), over an orthonormal basis of Q's range."""
    total = 0
    for maps in basis_maps(Q, exact):
        mixed = _square(left, maps.rows) @ maps.values @ _square(right, maps.columns)
        total += ((maps.values * mixed).sum(axis=(1, 2)) / maps.squares).sum()
    return total


def swapped_trace_on_range(Q: Projection, left: Floats, right: Floats) -> float:
    """Σ_o tr(B_oᵀ left B_oᵀ right), for two d x k matrices."""
    total = 0.0
    for maps in basis_maps(Q):
        first, second = maps.values.mT @ maps.entries_of(left), maps.values.mT @ maps.entries_of(right)
        total += ((first * second.mT).sum(axis=(1, 2)) / maps.squares).sum()
    return float(total)


def _sparse_norms(theta: Sparse, group: Group) -> tuple[float, float]:
    """Return ‖QΘ‖² and ‖Θ⊥‖² from the stored entries. Each zero in an orbital is off by that orbital's mean."""
    entries = theta.tocoo()
    if not entries.nnz:
        return 0.0, 0.0
    numbers, sizes = structure_of(group).orbitals_at(entries.row.astype(np.intp), entries.col.astype(np.intp))
    _, first, orbital, stored = np.unique(numbers, return_index=True, return_inverse=True, return_counts=True)
    sizes, reference = sizes[first], entries.data[first] * (stored == sizes[first])
    means = reference + np.bincount(orbital, entries.data - reference[orbital]) / sizes
    lost = ((entries.data - means[orbital]) ** 2).sum() + (sizes - stored) @ means**2
    return float(sizes @ means**2), float(lost)


def _square(matrix: Array, indices: Array) -> Array:
    return matrix[indices[:, :, None], indices[:, None, :]]


def _inverse(matrix: Array) -> Array:
    if matrix.dtype != object:
        return np.linalg.inv(matrix)
    import sympy

    return np.array(sympy.Matrix(matrix).inv().tolist(), dtype=object)
