"""The finite groups: those of permutations, and those of matrices, which are worked with as permutations."""

from typing import TypeGuard

from symtheory.groups.compact.matrix_group import MatrixGroup
from symtheory.groups.permutations.permutation_group import Group, require_group

FiniteGroup = Group | MatrixGroup


def is_finite(value: object) -> TypeGuard[FiniteGroup]:
    return isinstance(value, Group) or (isinstance(value, MatrixGroup) and value._points is not None)


def require_finite(value: object, name: str) -> FiniteGroup:
    """Return the value if it is a finite group, and otherwise raise an error that names the argument."""
    if isinstance(value, MatrixGroup) and not value.algebra:
        value._permutations  # noqa: B018  (this refuses one that may be infinite)
        return value
    if hasattr(value, "group"):
        raise TypeError(f"{name} is a {type(value).__name__}; pass its group, which is its attribute .group.")
    return require_group(value, name)
