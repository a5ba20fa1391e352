"""Products of hidden features, which reach outputs whose irreducibles the inputs lack."""

import math
import warnings
from collections.abc import Iterator
from functools import reduce
from itertools import product
from operator import mul
from typing import NamedTuple

import numpy as np
from torch import Tensor

from symtheory._core.checks import TooLargeError
from symtheory._core.types import Ints, Seed
from symtheory.learning.nn.constants import WithConstants
from symtheory.learning.nn.derived import OnProducts
from symtheory.learning.nn.layers import EquivariantLinear
from symtheory.learning.nn.spaces import attainable_outputs, only_permutes, vectors_of
from symtheory.reps import Projection, Representation

MOST_PRODUCTS = 1024
"""The most products of one degree. The layer's cost grows with them, and their decomposition's much faster."""

HIGHEST_DEGREE = 8
_MOST_OF_ONE_VECTOR = 128  # unlike a whole tensor power, these are decomposed as a dense matrix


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
        if in_channels < degree:
            warnings.warn(
                f"the last hidden layer has {in_channels} channels for products of {degree} factors, so outputs "
                f"such as cross products and determinants will always be 0; give it at least {degree}.",
                stacklevel=4,
            )
        count = math.ceil(in_channels / degree)
        channels = np.arange(count * degree).reshape(count, degree) % in_channels
        self.keep(factors=factors.T, channels=channels.T)
        self.linear = EquivariantLinear(Q, count, out_channels, bias=False, rng=rng)

    def forward(self, x: Tensor) -> Tensor:
        x = x.movedim(-2, 0)
        terms = [
            x.index_select(-1, self.channels[i]).index_select(0, self.factors[i])
            for i in range(len(self.factors))
        ]
        products = reduce(mul, terms)
        y: Tensor = self.linear(products.movedim(0, -2).flatten(-3, -2))
        return y


class Monomials(NamedTuple):
    """Some products of coordinates. Each row of `factors` lists those of one, and `space` is how they transform."""

    factors: Ints
    space: Representation


def needed_products(last: Projection, phi: Representation, degree: int | None) -> list[Monomials]:
    """The products of φ's coordinates that the outputs need, besides the linear map `last`.

    These are all within one vector up to the `degree`, and any that reach a further part of the outputs.
    """
    psi, vectors = last.psi, vectors_of(phi)
    wants_determinants = degree is None and not only_permutes(phi)
    if degree is None:
        is_cheap = _fits(vectors, 2) and np.bincount(vectors).max() ** 2 <= _MOST_OF_ONE_VECTOR
        degree = 2 if is_cheap and not only_permutes(phi) else 1
    elif degree > 1 and not _fits(vectors, degree):
        raise TooLargeError(
            f"degree is {degree}, and needs too many products of these coordinates; lower it."
        )
    reached = None if psi == phi else attainable_outputs(last)
    missing = 0 if reached is None else psi.dimension - reached.shape[1]
    needed = []
    for sets, count in _candidates(vectors):
        is_asked_for = sets is vectors and count <= degree
        if not (is_asked_for or missing):
            continue
        products = _within(phi, sets, count)
        Q = Projection(products.space, psi)
        missing_before = missing
        if missing:
            reached = attainable_outputs(Q, reached)
            missing = psi.dimension - reached.shape[1]
        if missing < missing_before or (is_asked_for and Q.rank):
            needed.append(products)
    if missing:
        _report_unreached(missing, psi.dimension)
    # These come last, so that the other products keep their places in a checkpoint.
    if wants_determinants and all(products.factors.shape[1] != 3 for products in needed):
        needed += _determinants(phi, psi, vectors)
    return needed


def _determinants(phi: Representation, psi: Representation, vectors: Ints) -> list[Monomials]:
    """Return the products of three coordinates of a vector in R³, if one is invariant and an output is too.

    Lengths and inner products cannot tell left from right, so without these SO(3) would act as O(3).
    """
    triples = np.flatnonzero(np.bincount(vectors) == 3)
    if not 0 < 3**3 * len(triples) <= MOST_PRODUCTS:
        return []
    factors = _products_within(vectors, triples, 3)
    space = Representation(phi.group, OnProducts(phi.group, phi, factors))
    scalar = Representation.trivial(phi.group)
    is_needed = Projection(scalar, psi).rank and Projection(space, scalar).rank
    return [Monomials(factors, space)] if is_needed else []


def _candidates(vectors: Ints) -> Iterator[tuple[Ints, int]]:
    """Yield products by rising degree: those within each vector, and then those within all the coordinates."""
    partitions = [vectors, np.zeros_like(vectors)] if vectors.any() else [vectors]
    for degree in range(2, HIGHEST_DEGREE + 1):
        yield from ((sets, degree) for sets in partitions if _fits(sets, degree))


def _fits(sets: Ints, degree: int) -> bool:
    if degree > HIGHEST_DEGREE:
        return False
    counts = np.bincount(sets).astype(float) ** degree
    return bool(counts.sum() <= MOST_PRODUCTS and (len(counts) == 1 or counts.max() <= _MOST_OF_ONE_VECTOR))


def _products_within(sets: Ints, labels: Ints, degree: int) -> Ints:
    members = (np.flatnonzero(sets == label) for label in labels)
    return np.array([row for own in members for row in product(own, repeat=degree)])


def _within(phi: Representation, sets: Ints, degree: int) -> Monomials:
    factors = _products_within(sets, np.unique(sets), degree)
    if sets.any():
        return Monomials(factors, Representation(phi.group, OnProducts(phi.group, phi, factors)))
    return Monomials(factors, reduce(Representation.tensor, [phi] * degree))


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
