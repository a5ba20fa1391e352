"""Extend (signed) permutations of the generators to the whole group, or prove that they cannot be."""

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.types import Ints
from symtheory.groups import Group
from symtheory.groups.permutations.action import Action, inverse
from symtheory.groups.permutations.permutation_group import permutation_matrix
from symtheory.groups.permutations.structures.recognition import recognise
from symtheory.groups.permutations.structures.schreier_sims import Chain
from symtheory.reps import matrices
from symtheory.reps.matrices import Matrix


def not_a_representation(reason: str) -> ValueError:
    return ValueError(
        f"images do not define a representation: {reason}. "
        "Check that images[i] belongs to the group's generators[i], and that a matrix sends e_i to e_g[i]."
    )


class PointHomomorphism:
    """Images that permute points. They are consistent when acting on them too does not enlarge the group."""

    def __init__(self, group: Group, points: Action, signed: bool) -> None:
        self._group, self._signed, self._both = group, signed, group._action.beside(points)
        if (order := recognise(self._both).order) != group.order:
            kernel = order // group.order
            count = f"{kernel:,}" if kernel < 10**12 else "many"
            raise not_a_representation(
                f"products of generators that equal the identity get {count} different images"
            )

    @cached_property
    def _chain(self) -> Chain:
        # The group is faithful on its nodes, which come first, so the whole base lies among them.
        return Chain(self._both.dense(), self._group.order)

    def __call__(self, g: Ints) -> Matrix:
        undone = np.arange(self._both.degree)
        for level in self._chain.levels:
            undone = level.returns[level.position[undone[g[level.point]]]][undone]
        points = inverse(undone)[len(g) :] - len(g)
        return matrices.from_signed_points(points) if self._signed else permutation_matrix(points)
