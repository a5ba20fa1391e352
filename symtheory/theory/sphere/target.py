"""How a polynomial map lies relative to a symmetry: the norms of its parts, by degree and by irreducible."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse, special

from symtheory._core.caching import cached_property
from symtheory._core.checks import TooLargeError, require_entries
from symtheory._core.types import Floats, Ints
from symtheory.groups import Group
from symtheory.groups.permutations.action import numbered
from symtheory.groups.permutations.permutation_group import action_of
from symtheory.reps import Projection
from symtheory.reps.elements import output_components
from symtheory.reps.polynomial_basis import PolynomialBasis, one_channel
from symtheory.reps.rules.rule import Trivial
from symtheory.theory.prediction import NoClosedForm
from symtheory.theory.sphere.terms import Terms
from symtheory.theory.target import Target

if TYPE_CHECKING:
    from symtheory.theory.sphere.model import PolynomialModel

_ROUNDING = 1e-13  # the share of ‖f‖² that a difference of two squared norms may be off by


class PolynomialTarget(Target):
    """A `PolynomialModel` with a projection. `kept` is ‖Qf‖² and `lost` is ‖f − Qf‖², on the sphere. Both are exact."""

    model: PolynomialModel

    @cached_property
    def norms(self) -> tuple[Floats, Floats]:
        """‖Π Q f_j‖² and ‖Π (f_j − Q f_j)‖², with a row for each output irreducible and a column for each degree."""
        whole = self._harmonic_norms(_scaled_coefficients)
        if self.Q.acts_trivially:
            return whole, 0 * whole
        try:
            project = self._by_clusters if has_clusters(self.Q) else partial(projected_table, self.Q)
            kept = self._harmonic_norms(project)
        except TooLargeError as refusal:
            raise NoClosedForm(refusal.reason) from None
        return kept, np.where(whole - kept > _ROUNDING * whole.sum(), whole - kept, 0)

    @cached_property
    def _kept_and_lost(self) -> tuple[float, float]:
        return float(self.norms[0].sum()), float(self.norms[1].sum())

    def _harmonic_norms(self, rows_of: Callable[[Terms], Any]) -> Floats:
        """Q and Π commute with Δ, so Fischer's norms of Δⁱ p give that of p's harmonic part, which is never formed.

        `rows_of` gives a table whose columns have the inner products of a map's outputs.
        """
        d, parts = self.model.shape[0], output_components(self.Q)
        require_entries(self.model.shape[1] ** 2, "the outputs' covariance", "use fewer outputs")
        bases = sparse.hstack([part.embedding for part in parts], format="csc").toarray()
        labels = np.repeat(range(len(parts)), [part.embedding.shape[1] for part in parts])
        norms = np.zeros((len(parts), self.model.degree + 1))
        for j, terms in enumerate(self.model.harmonic_parts):
            weight = math.prod(d / (d + 2 * a) for a in range(j))  # from Fischer's norm to the sphere's
            for i in range(j // 2 + 1):
                if i:
                    terms, weight = terms.laplacian, -weight / (2 * i * (d + 2 * j - 2 - 2 * i))
                if terms.coefficients.nnz:
                    rows = rows_of(terms)
                    norms[:, j] += weight * np.bincount(labels, ((rows.T @ rows) @ bases * bases).sum(axis=0))
        return norms.clip(min=0)

    def _by_clusters(self, terms: Terms) -> Floats:
        """Average over all permutations within clusters, with one row for each orbit of monomials.

        A node's role in a monomial is its cluster and its exponent. Those settle the orbits of monomials and of terms.
        """
        assert isinstance(self.Q.group, Group)
        clusters, (psi, channels), j = action_of(self.Q.group).orbit_labels, one_channel(self.Q), terms.degree
        sizes = np.bincount(clusters)

        def roles(variables: Ints, nodes: Ints) -> Ints:
            exponents = (variables[:, None] == nodes[..., None]).sum(axis=2)
            return np.asarray(clusters[nodes] * (j + 1) + exponents)

        patterns = np.sort(roles(terms.variables, terms.variables), axis=1)
        orbit = numbered(np.zeros(len(patterns), dtype=np.intp), *patterns.T)
        first = np.unique(orbit, return_index=True)[1]
        require_entries(len(first) * self.model.shape[1] * (j + 1), "the target", "use a lower degree")
        in_first = roles(terms.variables[first], np.arange(len(clusters))[None])
        counts = np.zeros((len(first), len(sizes) * (j + 1)))
        np.add.at(counts, (np.arange(len(first))[:, None], in_first), 1)
        by_cluster = counts.reshape(len(first), -1, j + 1)
        choices = special.poch(by_cluster[..., 0] + 1, sizes - by_cluster[..., 0])
        orbit_sizes = (choices / special.factorial(by_cluster[..., 1:]).prod(axis=2)).prod(axis=1)

        entries = _scaled_coefficients(terms).tocoo()
        nodes, channel = np.divmod(entries.col, channels)
        if isinstance(psi, Trivial):
            role, in_first, counts = 0 * nodes, 0 * in_first[:, :1], np.ones((len(first), 1))
        else:
            role = roles(terms.variables[entries.row], nodes[:, None])[:, 0]
        sums = np.zeros((*counts.shape, channels))
        np.add.at(sums, (orbit[entries.row], role, channel), entries.data)
        means = sums / (np.sqrt(orbit_sizes)[:, None] * np.maximum(counts, 1))[..., None]
        return np.take_along_axis(means, in_first[..., None], axis=1).reshape(len(first), -1)


def projected_table(Q: Projection, terms: Terms) -> Floats:
    """Return Q of a map, with a row for each monomial of its degree. Coefficients are those of x^α / √α!."""
    (d, k), basis = Q.shape, PolynomialBasis.of(Q, terms.degree)
    monomials = math.comb(d + terms.degree - 1, terms.degree)
    require_entries(monomials * k, "the target", "use a lower degree")
    table = np.zeros((monomials, k))
    table[terms.places(d)] = _scaled_coefficients(terms).toarray()
    return basis.project(table)


def has_clusters(Q: Projection) -> bool:
    """Test for all permutations within clusters of nodes, with outputs on the nodes or invariant ones."""
    psi = one_channel(Q)[0]
    is_young = isinstance(Q.group, Group) and Q.phi.is_natural and Q.group.is_young
    return is_young and (psi.is_natural or isinstance(psi, Trivial))


def _scaled_coefficients(terms: Terms) -> Any:
    return sparse.csr_array(terms.coefficients * np.sqrt(terms.factorials)[:, None])
