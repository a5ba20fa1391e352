"""A permutation group, represented by the weights that it makes equal."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.types import Floats, Ints
from symtheory.graphs.automorphisms.automorphism_group import automorphisms
from symtheory.groups import Group, young
from symtheory.groups.permutations.action import Action, Move, components, inverse
from symtheory.groups.permutations.orbitals import orbitals
from symtheory.groups.permutations.partition import young_rank
from symtheory.groups.permutations.permutation_group import action_of


@dataclass(frozen=True, eq=False)
class Sharing:
    """A group's weight sharing. `labels[i, j]` numbers the orbital of (i, j) under `action`, from 0 without gaps.

    Weights are (N, N, L) arrays: L numbers for each pair of nodes, one for each pair of channels.
    """

    action: Action
    labels: Ints

    @staticmethod
    def of(G: Group) -> Sharing:
        return Sharing(action_of(G), orbitals(action_of(G), action_of(G)).astype(np.intp))

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.labels.ravel())

    @property
    def rank(self) -> int:
        return len(self.sizes)

    @property
    def is_young(self) -> bool:
        """Whether the orbitals are exactly those of all permutations within the orbits."""
        return self.rank == young_rank(np.bincount(self.action.orbit_labels))

    def averaged(self, weights: Floats) -> Floats:
        """Return Q(W), for each of the L layers of the weights."""
        flat = self.labels.ravel()
        sums = [np.bincount(flat, layer) for layer in weights.reshape(len(flat), -1).T]
        return np.asarray((np.array(sums) / self.sizes).T.take(self.labels, axis=0))

    def lost(self, weights: Floats) -> float:
        """‖W − QW‖²."""
        rest = (weights - self.averaged(weights)).ravel()
        return float(rest @ rest)

    def twins(self, rng: np.random.Generator) -> Ints:
        """Label the classes of nodes of which any two can be swapped without changing the orbitals.

        Twins have equal rows and columns, but for the pairs among themselves. Random checksums tell.
        """
        values = rng.integers(2**20, size=self.rank)[self.labels]
        factors = rng.integers(2**20, size=len(values))
        is_twin = values.diagonal()[:, None] == values.diagonal()
        for side in (values, values.T):
            # Row i, as it is if its entry for itself is replaced by that for j.
            sums = (side @ factors - side.diagonal() * factors)[:, None] + side * factors[:, None]
            is_twin &= sums == sums.T
        return components(len(values), *(is_twin & (values == values.T)).nonzero())

    def joined(self, g: Ints) -> Sharing:
        """Return the sharing of the group with one more generator."""
        before, after = self.labels.ravel(), self.labels.take(g, 0).take(g, 1).ravel()
        differ = before != after
        if not differ.any():
            return self
        merged = components(self.rank, before[differ], after[differ])
        return Sharing(Action(len(g), (*self.action.moves, Move.of(g))), merged.astype(np.intp)[self.labels])

    def placed(self, nodes: Ints) -> Sharing:
        """Return the conjugate that does to node `nodes[i]` what this group does to node i."""
        parts = inverse(nodes)
        moves = tuple(move.relabelled(nodes) for move in self.action.moves)
        return Sharing(Action(len(nodes), moves), self.labels.take(parts, 0).take(parts, 1))

    def group(self) -> Group:
        """The largest group with these orbitals. No linear map tells it from the one that `action` spans."""
        return young(self.action.orbit_labels) if self.is_young else automorphisms(self.labels)
