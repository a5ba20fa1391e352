"""How a model's Θ lies relative to a symmetry: the norms that the closed forms are made of."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

import numpy as np
from scipy import sparse

from symtheory._core.types import Array, Floats, Scalar, Sparse
from symtheory.groups import Group
from symtheory.reps import Projection
from symtheory.reps.isotypic import SharedComponent, shared_components
from symtheory.theory.formulas import Block, Leak
from symtheory.theory.model import LinearModel, to_exact

_EXACT_LEAK_ENTRIES = 1024


class Target:
    """A model beside a projection. Everything here is independent of n, and computed at most once."""

    def __init__(self, model: LinearModel, Q: Projection) -> None:
        self.model, self.Q = model, Q

    def number(self, value: float) -> Scalar:
        """A constant in the model's arithmetic, floats or SymPy."""
        return to_exact(value) if self.model.is_exact else float(value)

    def _result(self, value: Scalar) -> Scalar:
        return to_exact(value).expand().factor() if self.model.is_exact else float(value)

    def _project(self, Q: Projection, W: Array) -> Array:
        return Q.project_exactly(W) if self.model.is_exact else Q(W)

    def _size(self, W: Array) -> Scalar:
        """The mean square of x @ W over the inputs x."""
        covariance = self.model.input_covariance
        return self._result(self.model.sigma_x**2 * (W * (W if covariance is None else covariance @ W)).sum())

    @cached_property
    def _kept_and_lost(self) -> tuple[Scalar, Scalar]:
        if (
            sparse.issparse(self.model.theta)
            and self.model.is_white
            and self.Q.phi.is_natural
            and self.Q.psi.is_natural
        ):
            kept, lost = (
                self.model.sigma_x**2 * size for size in _sparse_norms(self.model.theta, self.Q.group)
            )
        else:
            theta = self.model.dense_theta
            projected = self._project(self.Q, theta)
            if not self.model.is_exact:  # the mean of a large orbital rounds; a second pass takes that back
                projected = projected + self.Q(theta - projected)
            kept, lost = self._size(projected), self._size(theta - projected)
        # An equivariant Θ leaves only the rounding of the means, which would pass for a tiny bias.
        rounding = 1e-28 if self.Q.phi.points and self.Q.psi.points else 1e-24
        return kept, lost if self.model.is_exact or lost > rounding * kept else 0.0

    @property
    def kept(self) -> Scalar:
        """σ_x² ‖QΘ‖²."""
        return self._kept_and_lost[0]

    @property
    def lost(self) -> Scalar:
        """σ_x² ‖Θ⊥‖², the squared bias."""
        return self._kept_and_lost[1]

    @cached_property
    def plain_noise(self) -> Scalar:
        """σ² d k, or d tr Ω."""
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
    def mixing(self) -> Scalar:
        """σ_x² Σ_o (‖M_o‖² + tr M_o²), with M_o = Θ B_oᵀ."""
        theta = self.model.dense_theta
        gram, total = theta.T @ theta, 0
        for maps in self.Q.basis_maps(self.model.is_exact):
            M = maps.entries_of(theta) @ maps.values.mT
            norms = (maps.values @ _square(gram, maps.columns) * maps.values).sum(axis=(1, 2))
            total += ((norms + (M * M.mT).sum(axis=(1, 2))) / maps.squares).sum()
        return self._result(self.model.sigma_x**2 * total)

    @cached_property
    def _components(self) -> list[SharedComponent]:
        return shared_components(self.Q)

    @cached_property
    def _kinds(self) -> Counter[tuple[int, int, int, int]]:
        return Counter(part.kind for part in self._components)

    @property
    def blocks(self) -> list[Block]:
        return [Block(*kind, count) for kind, count in self._kinds.items()]

    @cached_property
    def leaks(self) -> dict[tuple[Block, Leak], Scalar]:
        """σ_x² ‖·‖² of each part of Θ⊥ that disturbs the tied fit."""
        if self.lost == 0:
            return {}
        theta = self.model.dense_theta
        if not self.model.is_exact:
            rest = self.Q.complement(theta)
            sizes = {
                key: sum((part**2).sum() for part in parts) for key, parts in self._leaks(rest[None]).items()
            }
        elif theta.size > _EXACT_LEAK_ENTRIES:
            return Target(self.model.numeric(), self.Q).leaks
        else:
            # Each size is a quadratic form in Θ. Its matrix is found in floats, from the unit maps.
            flat, sizes = theta.ravel(), {}
            units = self.Q.complement(np.eye(theta.size).reshape(-1, *theta.shape))
            for key, parts in self._leaks(units).items():
                images = np.hstack([part.reshape(theta.size, -1) for part in parts])
                form = _fractions(images @ images.T, self.Q.group.order)
                sizes[key] = sum(entry * flat[i] * flat[j] for (i, j), entry in form.items())
        return {key: self._result(self.model.sigma_x**2 * size) for key, size in sizes.items()}

    def _leaks(self, rests: Floats) -> dict[tuple[Block, Leak], list[Floats]]:
        parts = defaultdict(list)
        for component in self._components:
            block = Block(*component.kind, self._kinds[component.kind])
            for leak, part in _split(rests, component):
                parts[block, leak].append(part)
        return parts


def trace_on_range(Q: Projection, left: Array, right: Array, exact: bool = False) -> Scalar:
    """Σ_o tr(B_oᵀ left B_o right), over an orthonormal basis of Q's range."""
    total = 0
    for maps in Q.basis_maps(exact):
        mixed = _square(left, maps.rows) @ maps.values @ _square(right, maps.columns)
        total += ((maps.values * mixed).sum(axis=(1, 2)) / maps.squares).sum()
    return total


def _sparse_norms(theta: Sparse, group: Group) -> tuple[float, float]:
    """‖QΘ‖² and ‖Θ⊥‖² from the stored entries alone. The rest of an orbital is zeros, each off by its mean."""
    entries = theta.tocoo()
    if not entries.nnz:
        return 0.0, 0.0
    numbers, sizes = group.structure.orbitals_at(entries.row.astype(np.intp), entries.col.astype(np.intp))
    _, first, orbital, stored = np.unique(numbers, return_index=True, return_inverse=True, return_counts=True)
    sizes, reference = sizes[first], entries.data[first] * (stored == sizes[first])
    means = reference + np.bincount(orbital, entries.data - reference[orbital]) / sizes
    lost = ((entries.data - means[orbital]) ** 2).sum() + (sizes - stored) @ means**2
    return float(sizes @ means**2), float(lost)


def _split(rests: Floats, component: SharedComponent) -> Iterator[tuple[Leak, Floats]]:
    """The orthogonal parts of a stack of non-equivariant maps that land in one irreducible's outputs."""
    D, e, m, m_out = component.kind
    inputs, outputs = (basis.reshape(len(basis), -1) for basis in (component.inputs, component.outputs))
    landing = rests @ outputs
    own = inputs.T @ landing
    yield Leak.OTHER_INPUTS, landing - inputs @ own
    T, units = own.reshape(-1, m, D, m_out, D).transpose(0, 1, 3, 2, 4), component.units
    if e == 2:
        J = units[1]
        linear, antilinear = (T - J @ T @ J) / 2, (T + J @ T @ J) / 2
        yield Leak.ANTILINEAR_SYMMETRIC, (antilinear + antilinear.mT) / 2
        if e < D:  # otherwise these parts are empty, and their factors may be 0/0
            yield Leak.ANTILINEAR_SKEW, (antilinear - antilinear.mT) / 2
            yield Leak.HERMITIAN, linear  # i swaps the Hermitian and the skew part, so they have one factor
    else:
        # T = Σ A_u u over the units u. This takes each A_u to its adjoint and leaves the u alone.
        adjoint = T.mT if e == 1 else -sum(u @ T.mT @ u for u in units) / 2
        if e < D:
            yield Leak.HERMITIAN, (T + adjoint) / 2
        if D > 1:
            yield Leak.SKEW_HERMITIAN, (T - adjoint) / 2


def _fractions(form: Floats, order: int) -> dict[tuple[int, int], Scalar]:
    """The nonzero entries, as fractions if all are ones whose denominators come from the group's order."""
    entries = {(i, j): float(form[i, j]) for i, j in np.argwhere(np.abs(form) > 1e-11).tolist()}
    guesses = {place: Fraction(entry).limit_denominator(10**4) for place, entry in entries.items()}
    fits = all(
        math.isclose(guesses[place], entry, abs_tol=1e-12, rel_tol=0) for place, entry in entries.items()
    )
    if fits and all((2 * order) ** 3 % guess.denominator == 0 for guess in guesses.values()):
        return {place: to_exact(guess) for place, guess in guesses.items()}
    return entries


def _square(matrix: Array, indices: Array) -> Array:
    return matrix[indices[:, :, None], indices[:, None, :]]


def _inverse(matrix: Array) -> Array:
    if matrix.dtype != object:
        return np.linalg.inv(matrix)
    import sympy

    return np.array(sympy.Matrix(matrix).inv().tolist(), dtype=object)
