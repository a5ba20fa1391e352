"""Hypothesis strategies for small groups, representations and projections."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from symtheory._core.checks import whole_number
from symtheory.groups import SO, SU, CompactGroup, Group, O, U, group
from symtheory.groups.compact.products import OuterProduct
from symtheory.groups.points.symbols import named_point_group
from symtheory.reps import Projection, Representation
from symtheory.reps.facts import algebra_matrices

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn, SearchStrategy

# These groups have irreducibles of complex and of quaternionic type, which random generators seldom give.
_SPECIAL = ["C5", "D4", "(0 1 2 3)(4 5 6 7), (0 4 2 6)(1 7 3 5)"]
_POINT_GROUPS = ["C3h", "D3d", "T"]
_PRODUCTS = [
    "SO(2) x 1",
    "S2 x O(2)",
    "S3 outer O(2)",
    "S2 outer SO(3)",
    "C3 outer U(1)",
    "SO(2) outer SU(2)",
]


def _strategies() -> Any:
    try:
        from hypothesis import strategies
    except ImportError as error:
        raise ImportError(
            "the strategies need Hypothesis; install it with `pip install hypothesis`."
        ) from error
    return strategies


def permutations(degree: int) -> SearchStrategy[list[int]]:
    """Generate image lists. Uniform ones nearly always span S_n or A_n, so many of these move only some nodes."""
    some = _strategies()

    def permutation(draw: DrawFn) -> list[int]:
        moved = draw(some.just(range(degree)) | some.lists(some.integers(0, degree - 1), unique=True))
        images = dict(zip(moved, draw(some.permutations(moved)), strict=True))
        return [images.get(node, node) for node in range(degree)]

    return _composite(permutation)


def permutation_groups(max_degree: int = 5) -> SearchStrategy[Group]:
    """Groups on 2 to `max_degree` nodes, from up to three random generators."""
    some, largest = _strategies(), whole_number(max_degree, "max_degree", minimum=2)

    def permutation_group(draw: DrawFn) -> Group:
        degree = draw(some.integers(2, largest))
        return Group(draw(some.lists(permutations(degree), min_size=1, max_size=3)))

    return _composite(permutation_group)


def continuous_groups() -> SearchStrategy[CompactGroup]:
    """Small classical groups, and products of one with another group."""
    classical = [SO(2), O(2), SO(3), O(3), SO(4), U(1), SU(2), U(2)]
    return _composite(lambda draw: draw(_strategies().sampled_from([*classical, *map(group, _PRODUCTS)])))


def groups() -> SearchStrategy[CompactGroup]:
    """Groups of every kind that prints in the text notation."""
    special = _strategies().sampled_from([group(text) for text in _SPECIAL])
    return _composite(lambda draw: draw(permutation_groups() | continuous_groups() | special))


def representations(G: CompactGroup | None = None, max_dimension: int = 16) -> SearchStrategy[Representation]:
    """Representations of G, or of any group: its own, signs, irreducibles, powers, and their sums and products."""
    some, largest = _strategies(), whole_number(max_dimension, "max_dimension")

    def representation(draw: DrawFn) -> Representation:
        own = draw(_any_group()) if G is None else G
        simple = some.sampled_from([phi for phi in _simple(own) if phi.dimension <= largest])
        phi: Representation = draw(simple)
        for step in draw(some.lists(some.sampled_from(["sum", "tensor", "channels", "basis"]), max_size=2)):
            if step == "basis":
                wider = _in_random_basis(phi, draw(some.integers(0, 1000)))
            elif step == "channels":
                wider = phi.channels(2)
            else:
                wider = phi + draw(simple) if step == "sum" else phi.tensor(draw(simple))
            phi = wider if wider.dimension <= largest else phi
        return phi

    return _composite(representation)


def projections(G: CompactGroup | None = None, max_dimension: int = 16) -> SearchStrategy[Projection]:
    """Projections between two such representations. Without G, some are given by their matrices alone."""
    some = _strategies()

    def projection(draw: DrawFn) -> Projection:
        sides = representations(draw(_any_group()) if G is None else G, max_dimension)
        Q = Projection(draw(sides), draw(some.none() | sides))
        return _by_matrices(Q) if G is None and draw(some.integers(0, 3)) == 3 else Q

    return _composite(projection)


def _any_group() -> SearchStrategy[CompactGroup]:
    point_groups: SearchStrategy[str] = _strategies().sampled_from(_POINT_GROUPS)
    return groups() | point_groups.map(named_point_group)


def _composite(build: Any) -> SearchStrategy[Any]:
    strategy: SearchStrategy[Any] = _strategies().composite(build)()
    return strategy


def _simple(G: CompactGroup) -> list[Representation]:
    found = [Representation(G), Representation.trivial(G), Representation.sign(G)]
    if isinstance(G, SO | O) and G.n in (2, 3):
        found += [Representation.irreducible(G, degree) for degree in (2, 3)]
    if isinstance(G, OuterProduct):
        found += [phi.outer(psi) for phi in _simple(G.left)[:3] for psi in _simple(G.right)[:4]]
    if isinstance(G, Group) and G.generators and G.degree > 2:
        found.append(Representation(G, Representation(G).pairs().images))
    if G.degree > 1:
        found += [found[0].symmetric_power(2), found[0].exterior_power(2), found[0].harmonics(2)]
    return found


def _in_random_basis(phi: Representation, seed: int) -> Representation:
    """Return φ as dense floats in a random basis, if its group is a permutation group and so takes images."""
    if not (isinstance(phi.group, Group) and phi.images):
        return phi
    rotation = np.linalg.qr(np.random.default_rng(seed).standard_normal((phi.dimension,) * 2))[0]
    return Representation(phi.group, [rotation @ image @ rotation.T for image in phi.images])


def _by_matrices(Q: Projection) -> Projection:
    generators = zip(Q.phi.images, Q.psi.images, strict=True)
    algebra = zip(algebra_matrices(Q.phi), algebra_matrices(Q.psi), strict=True)
    return Projection.from_matrices(generators, algebra)
