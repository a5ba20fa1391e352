"""Products of hidden features, which reach outputs whose irreducibles the inputs lack."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from itertools import product

import numpy as np
from torch import Tensor

from symtheory._core.checks import TooLargeError
from symtheory._core.types import Ints, Seed
from symtheory.learning.nn.constants import WithConstants
from symtheory.learning.nn.derived import OnProducts
from symtheory.learning.nn.layers import EquivariantLinear
from symtheory.learning.nn.spaces import only_permutes, reach, vectors_of
from symtheory.reps import Projection, Representation

MOST_PRODUCTS = 1024
"""The most products of one degree: their representation is decomposed as a dense matrix."""

HIGHEST_DEGREE = 8


class Products(WithConstants):
    """An equivariant linear map of products of coordinates, each factor from another channel.

    Each row of `factors` lists the coordinates of one product, and `Q.phi` is how the products of all the nodes
    transform. It takes (..., nodes, coordinates, channels).
    """

    factors: Tensor
    channels: Tensor

    def __init__(self, factors: Ints, Q: Projection, in_channels: int, out_channels: int, rng: Seed) -> None:
        super().__init__()
        degree = factors.shape[1]
        count = math.ceil(in_channels / degree)
        self.keep(factors=factors.T, channels=np.arange(degree * count).reshape(degree, count) % in_channels)
        self.linear = EquivariantLinear(Q, count, out_channels, bias=False, rng=rng)

    def forward(self, x: Tensor) -> Tensor:
        x = x.movedim(-2, 0)
        terms = [
            x.index_select(-1, self.channels[i]).index_select(0, self.factors[i])
            for i in range(len(self.factors))
        ]
        products = terms[0]
        for term in terms[1:]:
            products = products * term
        y: Tensor = self.linear(products.movedim(0, -2).flatten(-3, -2))
        return y


def needed_products(last: Projection, phi: Representation, degree: int | None) -> list[OnProducts]:
    """The products of φ's coordinates that the outputs need, besides the linear map `last`.

    These are all within one vector up to the `degree`, and any that reach a further part of the outputs.
    """
    psi, vectors = last.psi, vectors_of(phi)
    if degree is None:
        degree = 1 if only_permutes(phi) or _count(vectors, 2) > MOST_PRODUCTS else 2
    elif degree > 1 and (degree > HIGHEST_DEGREE or _count(vectors, degree) > MOST_PRODUCTS):
        raise TooLargeError(
            f"degree is {degree}; the limits are degree {HIGHEST_DEGREE} and {MOST_PRODUCTS:,} products of one degree."
        )
    reached = None if psi == phi else reach(last)
    missing = 0 if reached is None else psi.dimension - reached.shape[1]
    needed = []
    for sets, count in _candidates(vectors):
        is_asked_for = sets is vectors and count <= degree
        if not (is_asked_for or missing):
            continue
        products = OnProducts(phi.group, phi, _within(sets, count))
        Q = Projection(Representation.of(products), psi)
        missing_before = missing
        if missing:
            reached = reach(Q, reached)
            missing = psi.dimension - reached.shape[1]
        if missing < missing_before or (is_asked_for and Q.rank):
            needed.append(products)
    if missing:
        _report_unreached(missing, psi.dimension)
    return needed


def _report_unreached(count: int, outputs: int) -> None:
    cause = (
        "no hidden feature, and no product of them, transforms like them. Either an element that fixes all "
        f"inputs moves them, and then every equivariant function is 0 there; or it takes over {MOST_PRODUCTS:,} "
        f"products or {HIGHEST_DEGREE} factors, and then `hidden` can name a representation that is nearer to them."
    )
    if count == outputs:
        raise ValueError(f"the outputs would always be 0: {cause}")
    warnings.warn(
        f"{count} of the {outputs} dimensions of the outputs will always be 0: {cause}", stacklevel=5
    )


def _count(sets: Ints, degree: int) -> int:
    return sum(int(size) ** degree for size in np.bincount(sets))


def _candidates(vectors: Ints) -> Iterator[tuple[Ints, int]]:
    """By rising degree: the products within each vector, and then those within all the coordinates."""
    partitions = [vectors, np.zeros_like(vectors)] if vectors.any() else [vectors]
    for degree in range(2, HIGHEST_DEGREE + 1):
        yield from ((sets, degree) for sets in partitions if _count(sets, degree) <= MOST_PRODUCTS)


def _within(sets: Ints, degree: int) -> Ints:
    members = (np.flatnonzero(sets == label) for label in range(sets.max() + 1))
    return np.array([row for own in members for row in product(own, repeat=degree)])
