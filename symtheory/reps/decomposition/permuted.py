"""(Signed) permutations: their orbitals, and their components."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_on_owner
from symtheory._core.checks import require_entries
from symtheory._core.types import Ints, Sparse
from symtheory.groups.permutations.action import Action
from symtheory.groups.permutations.conjugacy import lettered
from symtheory.groups.permutations.orbitals import orbitals
from symtheory.groups.permutations.structures.shuffles import Clusters
from symtheory.groups.permutations.structures.structure import Product
from symtheory.reps.decomposition.alike import Alike, merged
from symtheory.reps.decomposition.components import Component, in_standard_order
from symtheory.reps.decomposition.splitting import orbital_basis, split_exactly
from symtheory.reps.decomposition.structured import Spread, irreducibles, of_action
from symtheory.reps.matrices import COUNT_INSTEAD
from symtheory.reps.rules.combined import Tensor, without_channels
from symtheory.reps.rules.powers import Power
from symtheory.reps.rules.rule import Natural, Points, Rule

_SMALL_DEGREE = 32  # up to here a dense eigenproblem is quicker


def signed_orbitals(phi: Points, psi: Points) -> tuple[Ints, Ints | None]:
    """Each entry's orbital and, for signed permutations, its sign there.

    An entry that some element takes to its own negative must vanish: it has the label −1 and the sign 0.
    """
    labels = orbitals(phi.action, psi.action)
    if not (phi.signed or psi.signed):
        return labels, None
    d, k = phi.dimension, psi.dimension
    plus = labels[:d, :k]
    minus = labels[d:, :k] if phi.signed else labels[:d, k:]
    if phi.signed and psi.signed:
        plus = np.minimum(plus, labels[d:, k:])
        minus = np.minimum(minus, labels[:d, k:])
    signs, least = np.sign(minus - plus), np.minimum(plus, minus)
    alive = np.bincount(least[signs != 0], minlength=labels.max() + 1) > 0
    return np.where(signs != 0, (np.cumsum(alive, dtype=np.int32) - 1)[least], -1), signs


def invariant_vectors(points: Points) -> Sparse:
    """Return an orthonormal basis of the fixed vectors: one for each orbit that does not hold its own negative."""
    size, orbit = points.dimension, points.action.orbit_labels
    labels, signs = orbit[:size], np.ones(size)
    if points.signed:
        labels, signs = np.minimum(labels, orbit[size:]), np.sign(orbit[size:] - labels)
    rows = np.flatnonzero(signs)
    _, columns, sizes = np.unique(labels[rows], return_inverse=True, return_counts=True)
    return sparse.csc_array((signs[rows] / sizes[columns] ** 0.5, (rows, columns)), shape=(size, len(sizes)))


@cached_on_owner
def permuted_components(rule: Rule) -> list[Component]:
    """The named components of a rule that has `points`."""
    found = _components(rule)
    found = [found[index] for index in in_standard_order(found)]
    names = iter(lettered([str(part.dimension) for part in found if not part.is_trivial], always=True))
    return [replace(part, name="trivial" if part.is_trivial else next(names)) for part in found]


@cached_on_owner
def permuted_alike(rule: Rule) -> list[Alike] | None:
    """Return the irreducibles of a rule that has `points`, or None if a dense eigenproblem is the way to find them."""
    found = _from_structure(rule)
    return None if found is None else [trivial_part(rule), *merged(found)]


def trivial_part(rule: Rule) -> Alike:
    assert rule.points is not None
    return Alike((invariant_vectors(rule.points),), 1, 1, is_trivial=True)


def _from_structure(rule: Rule) -> Iterable[Alike] | None:
    if isinstance(rule, Tensor | Power) and not without_channels(rule)[0].is_natural:
        require_entries(rule.dimension**2, "the change of basis", COUNT_INSTEAD)
    assert rule.points is not None
    action = rule.points.action
    if rule.points.signed:
        return None
    if action.orbit_count == action.degree:
        return []
    if isinstance(rule, Natural) and rule.group.is_young:
        orbits = Clusters(action, action.orbit_labels, Product(Action(action.orbit_count, ())))
        return irreducibles(orbits, Spread.of(action))
    if action.degree <= _SMALL_DEGREE:
        return None
    if isinstance(rule, Natural):
        return irreducibles(rule.group._structure, Spread.of(action))
    return of_action(action, Spread.of(action))


def _components(rule: Rule) -> list[Component]:
    assert rule.points is not None
    if (alike := permuted_alike(rule)) is None:
        return _from_orbitals(rule.points)
    found = [part for each in alike for part in each.components()]
    if isinstance(rule, Natural) and rule.group.is_young:
        return found
    # Their order gives their letters, so it must not depend on how the group was built.
    probe = np.random.default_rng(0).standard_normal(rule.dimension)
    return sorted(found, key=lambda part: np.linalg.norm(probe @ part.embedding))


def _from_orbitals(points: Points) -> list[Component]:
    require_entries(points.dimension**2, "the change of basis", "use fewer nodes")
    spanning = orbital_basis(*signed_orbitals(points, points))
    invariants, found = invariant_vectors(points), []
    for copies in split_exactly(spanning, np.bincount(spanning.indices)):
        # A unit vector of a component is either invariant or orthogonal to all that are.
        is_line = copies.basis.shape[2] == 1
        is_trivial = is_line and bool(np.linalg.norm(copies.basis[:, 0, 0] @ invariants) > 0.5)
        found.append(replace(copies.as_component(), is_trivial=is_trivial))
    return found
