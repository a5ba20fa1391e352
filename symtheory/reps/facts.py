"""What the layers above need to know of a representation or a projection, and users do not."""

from symtheory._core.types import Ints, Sparse
from symtheory.columns.layout import Layout
from symtheory.groups import CompactGroup, Group, group_name
from symtheory.groups.compact_group import Element, Precision
from symtheory.groups.finite import is_finite
from symtheory.groups.points.point_group import PointGroup
from symtheory.reps import matrices
from symtheory.reps.counting.means import polynomial_maps
from symtheory.reps.decomposition.alike import Alike
from symtheory.reps.matrices import require_size
from symtheory.reps.projection.projection import Projection
from symtheory.reps.representation import Representation
from symtheory.reps.rules.combined import Outer, without_channels
from symtheory.reps.rules.rule import Points


def short_name(G: CompactGroup) -> str:
    """Return a name for a table's row, or nothing for the trivial permutation group."""
    if is_finite(G) and not isinstance(G, PointGroup):
        G = G._permutations
    if not isinstance(G, Group):
        return str(G)
    if G.order == 1:
        return ""
    return (
        G._text or group_name(G) or (f"order {G.order:,}" if G.order < 10**12 else f"{len(G.orbits)} orbits")
    )


def precision_of(G: CompactGroup) -> Precision:
    return G._precision


def matrix_at(phi: Representation, g: Element) -> Sparse:
    """Return φ(g) in floats, without checking that g is an element."""
    return matrices.numeric(phi._rule.at(g))


def generator_matrices(phi: Representation) -> list[Sparse]:
    return list(map(matrices.numeric, phi._rule.generator_matrices))


def algebra_matrices(phi: Representation) -> list[Sparse]:
    return list(phi._rule.algebra_matrices)


def points_of(phi: Representation) -> Points | None:
    """Return the signed permutations that φ consists of, if it does."""
    return phi._rule.points


def on_nodes(phi: Representation) -> tuple[Representation, int]:
    """Return (a, count) for `a.channels(count)`."""
    rule, count = without_channels(phi._rule)
    return Representation._of(rule), count


def coordinate_blocks(phi: Representation) -> Ints:
    """Return a number for each coordinate, which those that the group mixes have in common."""
    return phi._rule.coordinate_blocks


def layout_of(phi: Representation) -> Layout | None:
    return phi._layout


def outer_factors(phi: Representation) -> tuple[Representation, Representation] | None:
    """Return (a, b) if φ is `a.outer(b)`, with any channels as part of b."""
    rule, count = without_channels(phi._rule)
    if not isinstance(rule, Outer):
        return None
    return Representation._of(rule.left), Representation._of(rule.right).channels(count)


def polynomial_ranks(phi: Representation, psi: Representation, degree: int) -> list[int]:
    """Count the equivariant homogeneous maps of each degree up to this one."""
    return list(polynomial_maps(phi._rule, psi._rule, degree))


def has_exact_entries(Q: Projection) -> bool:
    return Q.phi._rule.is_exact and Q.psi._rule.is_exact


def was_given_floats(Q: Projection) -> bool:
    return Q.phi._rule.was_given_floats or Q.psi._rule.was_given_floats


def shared_kinds(Q: Projection) -> list[tuple[Alike, Alike]]:
    """Return `Q.components` kind by kind, as transforms that need not be written out."""
    require_size(max(Q.shape))
    return Q.method.alike
