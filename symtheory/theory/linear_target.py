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
        """The mean square of x @ W over the inputs x at test time."""
        model = self.model
        if model.test_covariance is not None:
            return self._result((W * (model.test_covariance @ W)).sum())
        return self._training_size(W)

    def _training_size(self, W: Array) -> Scalar:
        covariance = self.model.input_covariance
        return self._result(self.model.sigma_x**2 * (W * (W if covariance is None else covariance @ W)).sum())

    @cached_property
    def _kept_and_lost(self) -> tuple[Scalar, Scalar]:
        if sparse.issparse(self.model.theta) and self.model.has_white_inputs and self.Q.is_natural:
            assert isinstance(self.Q.group, Group)
            norms = _sparse_norms(self.model.theta, self.Q.group)
            kept, lost = np.multiply(self.model.sigma_x**2, norms).tolist()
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
    def _covariances(self) -> tuple[Array, Array]:
        """Σ and Σ′, of training and of the test."""
        model = self.model
        own = model.input_covariance
        if own is None:
            own = model.sigma_x**2 * np.eye(model.shape[0], dtype=int)
        return own, own if model.test_covariance is None else model.test_covariance

    def _over_training(self, covariance: Array) -> Array:
        """Return a matrix times Σ⁻¹."""
        own = self.model.input_covariance
        return covariance / self.model.sigma_x**2 if own is None else covariance @ _inverse(own)

    def _noise_on_range(self, left: Array) -> Scalar:
        """Σ_o tr(B_oᵀ left B_o Ω)."""
        model, covariance = self.model, self.model.noise_covariance
        right = np.eye(model.shape[1], dtype=int) if covariance is None else covariance
        return self._result(model.sigma_noise**2 * trace_on_range(self.Q, left, right, model.is_exact))

    @cached_property
    def _total_noise(self) -> Scalar:
        """σ² k, or tr Ω."""
        covariance = self.model.noise_covariance
        return self.model.sigma_noise**2 * (self.model.shape[1] if covariance is None else covariance.trace())

    @cached_property
    def plain_noise(self) -> Scalar:
        """The plain fit's noise term: σ² d k, or tr(Σ′ Σ⁻¹) tr Ω."""
        test = self.model.test_covariance
        inputs = self.model.shape[0] if test is None else self._over_training(test).trace()
        return self._result(inputs * self._total_noise)

    @cached_property
    def noise(self) -> Scalar:
        """σ² p, or tr[(Σ′ ⊗ I) Q (Σ⁻¹ ⊗ Ω) Q] = Σ_o tr(B_oᵀ Σ̄′ Σ⁻¹ B_o Ω), where Σ̄′ is the group's average of Σ′."""
        if self.model.has_white_inputs:
            return self.shared_noise
        averaged = self._project(Projection(self.Q.phi), self._covariances[1])
        return self._noise_on_range(self._over_training(averaged))

    @cached_property
    def shared_noise(self) -> Scalar:
        """σ² p, or tr[Q (Σ′ Σ⁻¹ ⊗ Ω)]: what the errors of W and of Q(W) have in common."""
        model, test = self.model, self.model.test_covariance
        if test is None and model.noise_covariance is None:
            return model.sigma_noise**2 * self.Q.rank
        ratio = np.eye(model.shape[0], dtype=int) if test is None else self._over_training(test)
        return self._noise_on_range(ratio)

    @cached_property
    def one_output(self) -> tuple[Scalar, Scalar, Scalar]:
        """The tied fit of one output is least squares on the features XU, where U spans the equivariant vectors.

        Return the squared bias of its mean w, the variance σ² + (w − θ)ᵀ Σ (w − θ) of what the features leave
        unexplained, and tr[UᵀΣ′U (UᵀΣU)⁻¹].
        """
        U, theta = _vectors(self.Q, self.model.is_exact), self.model.dense_theta
        own, test = self._covariances
        inverse, rest = _inverse(U.T @ own @ U), theta - self._project(self.Q, theta)
        error = U @ (inverse @ (U.T @ (own @ rest))) - rest
        if not self.model.is_exact and np.linalg.norm(rest) <= ROUNDING * np.linalg.norm(theta):
            error *= 0
        unexplained = self._total_noise + self._training_size(error)
        return self.size(error), self._result(unexplained), self._result((U.T @ test @ U * inverse).sum())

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


def _vectors(Q: Projection, exact: bool) -> Array:
    """Return a basis of the equivariant maps to one output, as columns."""
    U, done = np.zeros((Q.shape[0], Q.rank), dtype=object if exact else float), 0
    for maps in basis_maps(Q, exact):
        U[maps.rows, done + np.arange(len(maps.rows))[:, None]] = maps.values[..., 0]
        done += len(maps.rows)
    return U


def _square(matrix: Array, indices: Array) -> Array:
    return matrix[indices[:, :, None], indices[:, None, :]]


def _inverse(matrix: Array) -> Array:
    if matrix.dtype != object:
        return np.linalg.inv(matrix)
    import sympy

    return np.array(sympy.Matrix(matrix).inv().tolist(), dtype=object)
