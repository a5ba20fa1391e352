"""For your own tests: random symmetries, the laws that they obey, and a check of equivariance.

Only the strategies need Hypothesis.
"""

from symtheory.testing.equivariance import NotEquivariantError, assert_equivariant
from symtheory.testing.laws import check_projection, check_representation
from symtheory.testing.strategies import (
    continuous_groups,
    groups,
    permutation_groups,
    projections,
    representations,
)

__all__ = [
    "NotEquivariantError",
    "assert_equivariant",
    "check_projection",
    "check_representation",
    "continuous_groups",
    "groups",
    "permutation_groups",
    "projections",
    "representations",
]
