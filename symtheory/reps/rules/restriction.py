"""A representation on a subgroup. The subgroup comes as a rule whose matrices lie in the group."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.types import Floats, Sparse
from symtheory.groups.compact.products import OuterProduct
from symtheory.groups.compact_group import TYPED_DEFECT, CompactGroup, Element
from symtheory.groups.permutations.permutation_group import Group
from symtheory.groups.points.point_group import PointGroup
from symtheory.reps import matrices
from symtheory.reps.matrices import Matrix
from symtheory.reps.rules.combined import Outer, Sum
from symtheory.reps.rules.powers import rebuilt
from symtheory.reps.rules.rule import Defining, Natural, Rule, Trivial


@dataclass(frozen=True, eq=False)
class Restricted(Rule):
    """The restriction h ↦ whole(inclusion(h))."""

    whole: Rule
    inclusion: Rule

    @property
    def dimension(self) -> int:
        return self.whole.dimension

    @property
    def was_given_floats(self) -> bool:
        return self.whole.was_given_floats or self.inclusion.was_given_floats

    def at(self, g: Element) -> Matrix:
        if self.inclusion.is_natural and isinstance(self.whole.group, Group):
            return self.whole.at(g)
        return self.whole.at(self.whole.group._element_of(matrices.numeric(self.inclusion.at(g))))

    @cached_property
    def algebra_matrices(self) -> tuple[Sparse, ...]:
        zero = sparse.csc_array((self.dimension, self.dimension))
        rows = (_in_algebra(a, self.whole.group) for a in self.inclusion.algebra_matrices)
        return tuple(
            sum((c * a for c, a in zip(row, self.whole.algebra_matrices, strict=True)), zero) for row in rows
        )


def restricted(rule: Rule, inclusion: Rule) -> Rule:
    """Restrict a rule to the group of `inclusion`. Smaller matrices act on the first coordinates."""
    G, H = rule.group, inclusion.group
    inclusion = _padded(inclusion, G)
    if not _lies_in(inclusion, G):
        hint = "" if isinstance(G, Group) else " Pass the representation whose matrices place it there."
        if isinstance(G, PointGroup):
            hint = " Its axes may lie otherwise; subgroups(G, conjugates=True) lists those that are."
        raise ValueError(f"{H!r} is not a subgroup of {G!r}.{hint}")
    return _piece_by_piece(rule, inclusion)


def _padded(inclusion: Rule, G: CompactGroup) -> Rule:
    H = inclusion.group
    if isinstance(G, OuterProduct) and isinstance(inclusion, Outer):
        return Outer(H, _padded(inclusion.left, G.left), _padded(inclusion.right, G.right))
    if inclusion.dimension < G.degree and not isinstance(G, Group | OuterProduct):
        return Sum.of(inclusion, Trivial(H, G.degree - inclusion.dimension))
    return inclusion


def _piece_by_piece(whole: Rule, inclusion: Rule) -> Rule:
    def on_subgroup(rule: Rule) -> Rule:
        match rule:
            case Defining():
                return inclusion
            case Outer(OuterProduct()) if isinstance(inclusion, Outer):
                left = _piece_by_piece(rule.left, inclusion.left)
                return Outer(inclusion.group, left, _piece_by_piece(rule.right, inclusion.right))
        return Restricted(inclusion.group, rule, inclusion)

    return rebuilt(whole, inclusion.group, on_subgroup)


def _lies_in(inclusion: Rule, G: CompactGroup) -> bool:
    if isinstance(G, Group) and isinstance(inclusion, Natural):
        return inclusion.group <= G
    if isinstance(G, OuterProduct) and isinstance(inclusion, Outer):
        return _lies_in(inclusion.left, G.left) and _lies_in(inclusion.right, G.right)
    if inclusion.dimension != G.degree:
        return False
    for matrix in map(matrices.numeric, inclusion.generator_matrices):
        g = G._element_of(matrix)
        if abs(G.matrix(g) - matrix).max() > TYPED_DEFECT or not G.has(g):
            return False
    return all(_is_in_algebra(a, G) for a in inclusion.algebra_matrices)


def _in_algebra(a: Sparse, G: CompactGroup) -> Floats:
    """The combination of the group's algebra that is nearest to `a`."""
    products = np.array([[(b * c).sum() for c in (*G.algebra, a)] for b in G.algebra])
    return np.linalg.lstsq(products[:, :-1], products[:, -1])[0] if G.algebra else np.empty(0)


def _is_in_algebra(a: Sparse, G: CompactGroup) -> bool:
    rest = a - sum(c * b for c, b in zip(_in_algebra(a, G), G.algebra, strict=True))
    return bool(abs(rest).max() <= TYPED_DEFECT * abs(a).max())
