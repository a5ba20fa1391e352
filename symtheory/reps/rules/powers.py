"""Symmetric and exterior powers, harmonics and pairs. No matrix is written out until one is asked for."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.checks import TooLargeError, require_entries, whole_number
from symtheory._core.types import Sparse
from symtheory.groups.compact_group import CompactGroup, Element
from symtheory.groups.permutations.action import components
from symtheory.reps import matrices
from symtheory.reps.matrices import Matrix
from symtheory.reps.rules.combined import Outer, Paired, Sum, Tensor
from symtheory.reps.rules.rule import Natural, Rule, Trivial, cells_by_size

MAX_POWER = 10_000


@dataclass(frozen=True, eq=False)
class Power(Rule):
    """The symmetric or the antisymmetric tensors of some degree, each built from those of one degree less."""

    base: Rule
    degree: int
    is_alternating = False

    def __post_init__(self) -> None:
        if whole_number(self.degree, "the degree", minimum=0) > MAX_POWER:
            raise TooLargeError(f"the degree is {self.degree:,}, and the limit is {MAX_POWER:,}.")

    @property
    def pieces(self) -> tuple[Rule, ...]:
        return (self.base,)

    @cached_property
    def dimension(self) -> int:
        return self._size(self.degree)

    def _size(self, degree: int) -> int:
        return math.comb(self.base.dimension + (0 if self.is_alternating else degree - 1), degree)

    @cached_property
    def is_exact(self) -> bool:
        return self.permutes  # other matrices are computed in floats

    @cached_property
    def steps(self) -> list[Sparse]:
        """For each degree from 1 on, the isometry from its tensors into those of one degree less times the base."""
        d, gap = self.base.dimension, int(self.is_alternating)
        largest = self._size(min(self.degree - 1, d // 2) if gap else self.degree - 1)
        matrices.require_size(max(self.dimension, largest), entries=largest * d)
        # A basis tensor is a sorted tuple of variables, and `products[α, v]` the number of the tuple α with v put in.
        variables, last, parent = np.arange(d), np.arange(d), np.zeros(d, dtype=np.intp)
        products, factors, steps = variables[None], np.ones((1, d)), [sparse.eye_array(d, format="csc")]
        for degree in range(2, self.degree + 1):
            counts = d - last - gap
            offsets = np.cumsum(counts) - d  # α with a last variable v is number offsets[α] + v
            comes_last = variables >= last[:, None]
            products = np.where(
                comes_last, offsets[:, None] + variables, offsets[products[parent]] + last[:, None]
            )
            if gap:
                factors = factors[parent] * np.sign(variables - last[:, None])  # the sign of sorting v in
            else:
                factors = factors[parent] + (variables == last[:, None])  # how often v then occurs
            products[factors == 0] = 0
            entries = np.sign(factors) * np.sqrt(np.abs(factors) / degree)
            places = np.arange(products.size), products.ravel()
            step = sparse.coo_array((entries.ravel(), places), (products.size, counts.sum()))
            steps.append(matrices.cleaned(step))
            parent = np.repeat(np.arange(len(counts)), counts)
            last = np.arange(len(parent)) - offsets[parent]
        return steps

    def _raised(self, matrix: Matrix, join: Callable[[Sparse, Sparse, Sparse], Sparse]) -> Sparse:
        """Carry a matrix of the base up the degrees. `join` applies the lower degree's and the base's to a step."""
        result = matrix = matrices.numeric(matrix)
        for step in self.steps[1:]:
            matrices.require_size(step.shape[1], entries=min(result.nnz * matrix.nnz, math.prod(step.shape)))
            lower = sparse.kron(result, sparse.eye_array(matrix.shape[0]), format="csc")
            own = sparse.kron(sparse.eye_array(result.shape[0]), matrix, format="csc")
            result = matrices.cleaned(step.T @ join(lower, own, step))
        return result

    def _of_element(self, matrix: Matrix) -> Sparse:
        return self._raised(matrix, lambda lower, own, step: lower @ (own @ step))

    def _of_derivative(self, matrix: Sparse) -> Sparse:
        return self._raised(matrix, lambda lower, own, step: lower @ step + own @ step)

    def at(self, g: Element) -> Matrix:
        matrices.require_size(self.dimension)
        return self._of_element(self.base.at(g))

    @cached_property
    def algebra_matrices(self) -> tuple[Sparse, ...]:
        return tuple(map(self._of_derivative, self.base.algebra_matrices))


class Symmetric(Power, kind="symmetric power"):
    """The action on the monomials x^α √(k! / α!) of degree k, which are orthonormal."""


class Exterior(Power, kind="exterior power"):
    is_alternating = True


class Pairs(Exterior):
    """A permutation's action on unordered pairs, which is its exterior square without the signs."""

    def _of_element(self, matrix: Matrix) -> Sparse:
        return abs(super()._of_element(matrix))


class Harmonics(Power):
    """The symmetric tensors without a trace: those that are orthogonal to every multiple of ‖x‖²."""

    permutes = False

    @cached_property
    def dimension(self) -> int:
        return self._size(self.degree) - self._size(self.degree - 2)

    @cached_property
    def times_square(self) -> Sparse:
        """Multiplication by ‖x‖², from the symmetric tensors of two degrees less."""
        one, lower = sparse.eye_array(self.base.dimension), sparse.eye_array(self._size(self.degree - 2))
        with_square = sparse.kron(lower, one.reshape((-1, 1)))
        return matrices.cleaned(self.steps[-1].T @ sparse.kron(self.steps[-2].T, one) @ with_square)

    @cached_property
    def basis(self) -> Sparse:
        """Orthonormal columns: Gram-Schmidt on the monomials that the last variable's square does not divide."""
        multiples = self.times_square
        size, lower = multiples.shape
        divisible = np.maximum.reduceat(multiples.indices, multiples.indptr[:-1])
        order = np.concatenate([divisible, np.delete(np.arange(size), divisible)])
        one = sparse.eye_array(size, format="csc")
        spanning = sparse.hstack([multiples, one[:, order[lower:]]], format="csr")[order]
        # Monomials whose exponents differ in parity are never mixed, so the work splits into small blocks.
        basis = sparse.csc_array((size, size))
        for blocks in cells_by_size(components(size, *spanning.nonzero())):
            require_entries(
                blocks.size * blocks.shape[1], "a basis of these harmonics", matrices.COUNT_INSTEAD
            )
            rows, columns = map(np.ravel, np.broadcast_arrays(blocks[:, :, None], blocks[:, None]))
            q, r = np.linalg.qr(spanning[rows, columns].reshape(*blocks.shape, -1))
            entries = q * np.where(r.diagonal(0, 1, 2) < 0, -1, 1)[:, None]
            basis += sparse.csc_array((entries.ravel(), (order[rows], columns)), (size, size))
        return matrices.cleaned(basis[:, lower:])

    def _raised(self, matrix: Matrix, join: Callable[[Sparse, Sparse, Sparse], Sparse]) -> Sparse:
        return matrices.cleaned(self.basis.T @ super()._raised(matrix, join) @ self.basis)


def power_of(kind: type[Power], base: Rule, degree: int) -> Rule:
    if whole_number(degree, "degree", minimum=0) < 2:
        return base if degree else Trivial(base.group, 1)
    power = kind(base.group, base, int(degree))
    if not power.dimension:
        raise ValueError(
            f"degree is {degree}, which leaves only the zero space in dimension {base.dimension}."
        )
    return power


def pairs_of(rule: Rule) -> Rule:
    """Return the action on pairs of nodes. The nodes of a product are those of its left factor."""
    if isinstance(rule, Outer):
        return Outer(rule.group, pairs_of(rule.left), Trivial(rule.right.group, 1))
    if isinstance(rule, Paired):
        return pairs_of(rule.left)
    if not rule.pieces and not rule.is_natural and rule.layout and rule.layout.nodes == rule.group.nodes:
        return pairs_of(Natural(rule.group))  # type: ignore[arg-type]
    if not _is_permutation(rule) or rule.dimension < 2:
        raise ValueError(
            "pairs needs a representation that permutes two nodes or more, without signs; "
            "for products of coordinates, use symmetric_power(2)."
        )
    return Pairs(rule.group, rule, 2)


def _is_permutation(rule: Rule) -> bool:
    if isinstance(rule, Symmetric | Pairs | Sum | Paired):
        return all(map(_is_permutation, rule.pieces))
    return not rule.pieces and rule.points is not None and not rule.points.signed


def rebuilt(rule: Rule, group: CompactGroup, replacement: Callable[[Rule], Rule]) -> Rule:
    """Return the same sums, products and powers for another group, with a replacement for what they are made of."""
    pieces = (rebuilt(piece, group, replacement) for piece in rule.pieces)
    match rule:
        case Trivial():
            return Trivial(group, rule.dimension)
        case Sum():
            return Sum.of(*pieces)
        case Tensor():
            return Tensor(group, *pieces)
        case Power():
            return replace(rule, group=group, base=next(pieces))
    return replacement(rule)


def primitives(rule: Rule) -> list[Rule]:
    """Return what a rule's sums, products and powers are made of, apart from trivial summands and factors."""
    if isinstance(rule, Sum | Tensor | Power):
        return list(dict.fromkeys(found for piece in rule.pieces for found in primitives(piece)))
    return [] if isinstance(rule, Trivial) else [rule]


def largest_step(rule: Rule) -> int:
    """Return the largest dimension on the way to a rule's matrices. An exterior power may have larger lower ones."""
    own = rule._size(min(rule.degree, rule.base.dimension // 2)) if isinstance(rule, Exterior) else 0
    return max(rule.dimension, own, *map(largest_step, rule.pieces))
