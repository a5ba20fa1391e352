"""Permutation groups: families, products, the text notation, classes and subgroups."""

from symtheory.groups.notation import group
from symtheory.groups.permutations.conjugacy import conjugacy_classes
from symtheory.groups.permutations.families import (
    alternating,
    cyclic,
    dihedral,
    direct_product,
    grid_shifts,
    symmetric,
    trivial,
    wreath_product,
    young,
)
from symtheory.groups.permutations.lattice import SubgroupLattice, subgroups
from symtheory.groups.permutations.permutation_group import Group
from symtheory.groups.permutations.towers import refinement_chain, stabiliser, stabiliser_chain

__all__ = [
    "Group",
    "SubgroupLattice",
    "alternating",
    "conjugacy_classes",
    "cyclic",
    "dihedral",
    "direct_product",
    "grid_shifts",
    "group",
    "refinement_chain",
    "stabiliser",
    "stabiliser_chain",
    "subgroups",
    "symmetric",
    "trivial",
    "wreath_product",
    "young",
]
