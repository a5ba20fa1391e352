"""Rules that are built from others: direct sums, and the two kinds of tensor product."""

from __future__ import annotations

from dataclasses import dataclass

from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.checks import MAX_DEGREE, whole_number
from symtheory._core.types import Sparse
from symtheory.columns.layout import Layout, concatenated, has_names
from symtheory.columns.names import unnamed
from symtheory.groups.compact.products import ProductGroup
from symtheory.groups.compact_group import Element
from symtheory.reps import matrices
from symtheory.reps.matrices import Matrix
from symtheory.reps.rules.rule import Rule, Trivial


@dataclass(frozen=True, eq=False)
class Sum(Rule):
    summands: tuple[Rule, ...]

    def __post_init__(self) -> None:
        whole_number(len(self.summands), "the number of summands")

    @staticmethod
    def of(*rules: Rule) -> Sum:
        """Return a flat sum, so that one of thousands of summands nests no deeper than one of two."""
        summands: list[Rule] = []
        for rule in rules:
            was_named = has_names(vars(rule).get("layout"))  # its summands may not know those names
            summands += rule.summands if isinstance(rule, Sum) and not was_named else [rule]
        return Sum(rules[0].group, tuple(summands))

    @property
    def pieces(self) -> tuple[Rule, ...]:
        return self.summands

    @cached_property
    def dimension(self) -> int:
        return sum(rule.dimension for rule in self.summands)

    @cached_property
    def layout(self) -> Layout | None:
        if self.dimension > MAX_DEGREE:
            return None
        return concatenated([rule.layout or rule.dimension for rule in self.summands])

    def at(self, g: Element) -> Matrix:
        return matrices.block_diagonal(*(rule.at(g) for rule in self.summands))

    @cached_property
    def generator_matrices(self) -> tuple[Matrix, ...]:
        return tuple(map(matrices.block_diagonal, *(rule.generator_matrices for rule in self.summands)))

    @cached_property
    def algebra_matrices(self) -> tuple[Sparse, ...]:
        return tuple(map(matrices.block_diagonal, *(rule.algebra_matrices for rule in self.summands)))


@dataclass(frozen=True, eq=False)
class Paired(Rule):
    """A product of two rules. Its coordinates are pairs, and the right index runs fastest."""

    left: Rule
    right: Rule

    @property
    def pieces(self) -> tuple[Rule, ...]:
        return self.left, self.right

    @cached_property
    def dimension(self) -> int:
        return self.left.dimension * self.right.dimension

    @property
    def factor_sizes(self) -> tuple[int, ...]:
        return self.left.factor_sizes + self.right.factor_sizes

    @cached_property
    def layout(self) -> Layout | None:
        if self.dimension > MAX_DEGREE:
            return None
        left, right = self.left.layout, self.right.layout
        if left is None or len(left.nodes) == 1 < len(right.nodes if right else ()):
            return right and concatenated([right] * self.left.dimension)  # the nodes are the faster index
        names_factor = right is not None and len(right.nodes) == right.width and not right.reorders
        return left.times(right.nodes if right and names_factor else unnamed(self.right.dimension))

    def _on_left(self, matrix: Matrix) -> Matrix:
        return matrices.kronecker(matrix, sparse.eye_array(self.right.dimension, format="csc"))

    def _on_right(self, matrix: Matrix) -> Matrix:
        return matrices.kronecker(sparse.eye_array(self.left.dimension, format="csc"), matrix)


class Tensor(Paired):
    """The tensor product, in which one group acts on both factors at once."""

    def at(self, g: Element) -> Matrix:
        matrices.require_size(self.dimension)
        return matrices.kronecker(self.left.at(g), self.right.at(g))

    @cached_property
    def generator_matrices(self) -> tuple[Matrix, ...]:
        matrices.require_size(self.dimension)
        return tuple(map(matrices.kronecker, self.left.generator_matrices, self.right.generator_matrices))

    @cached_property
    def algebra_matrices(self) -> tuple[Sparse, ...]:
        matrices.require_size(self.dimension)
        pairs = zip(self.left.algebra_matrices, self.right.algebra_matrices, strict=True)
        return tuple(self._on_left(a) + self._on_right(b) for a, b in pairs)


class Outer(Paired):
    """The outer tensor product: each factor has its own group, and `group` is their product."""

    def factors_of(self, g: Element) -> tuple[Element, Element]:
        if isinstance(self.group, ProductGroup):
            return g[0], g[1]
        size = self.left.group.degree  # two permutation groups, side by side
        return g[:size], g[size:] - size

    def at(self, g: Element) -> Matrix:
        left, right = self.factors_of(g)
        return matrices.kronecker(self.left.at(left), self.right.at(right))

    @cached_property
    def generator_matrices(self) -> tuple[Matrix, ...]:
        return self._each(self.left.generator_matrices, self.right.generator_matrices)

    @cached_property
    def algebra_matrices(self) -> tuple[Sparse, ...]:
        return self._each(self.left.algebra_matrices, self.right.algebra_matrices)

    def _each(self, left: tuple[Matrix, ...], right: tuple[Matrix, ...]) -> tuple[Matrix, ...]:
        return (*map(self._on_left, left), *map(self._on_right, right))


def without_channels(rule: Rule) -> tuple[Rule, int]:
    """Split `rule.channels(count)` into the rule and the count, which is 1 for a rule without channels."""
    if isinstance(rule, Tensor) and isinstance(rule.right, Trivial):
        inner, count = without_channels(rule.left)
        return inner, count * rule.right.dimension
    return rule, 1
