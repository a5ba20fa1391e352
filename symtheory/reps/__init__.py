"""Representations, their characters, the projection Q_G and the isotypic decomposition."""

from symtheory.reps.decomposition.isotypic import decompose
from symtheory.reps.projection.projection import (
    Projection,
    Symmetry,
    as_projection,
    character_inner_product,
    no_symmetry,
)
from symtheory.reps.representation import Representation

__all__ = [
    "Projection",
    "Representation",
    "Symmetry",
    "as_projection",
    "character_inner_product",
    "decompose",
    "no_symmetry",
]
