"""A symmetry on each subgroup of its group."""

from typing import Any

from symtheory.groups import CompactGroup, SubgroupLattice
from symtheory.groups.finite import require_finite
from symtheory.reps.projection.projection import Projection, Symmetry
from symtheory.reps.representation import Representation


def subgroups(group: Symmetry, *, conjugates: bool = False) -> list[Any]:
    """One subgroup of each conjugacy class or, with `conjugates`, all of them. For finite groups up to order 8,192.

    A representation or a projection gives its restrictions to them.

    >>> from symtheory import group
    >>> len(subgroups(group("S5"))), len(subgroups(group("S5"), conjugates=True))
    (19, 156)
    """
    lattice = lattice_of(group)
    if not conjugates:
        return [restricted_to(H, group) for H in lattice.representatives]
    return [restricted_to(H, group) for index in range(len(lattice)) for H in lattice.conjugates(index)]


def lattice_of(symmetry: Symmetry) -> SubgroupLattice:
    G = symmetry.group if isinstance(symmetry, Representation | Projection) else symmetry
    return SubgroupLattice(require_finite(G, "group"))


def restricted_to(H: CompactGroup, symmetry: Symmetry) -> Symmetry:
    if isinstance(symmetry, Projection):
        return Projection(symmetry.phi.restrict(H), symmetry.psi.restrict(H))
    return symmetry.restrict(H) if isinstance(symmetry, Representation) else H
