"""The matrices of a finite group's irreducible, from its label or its partition."""

import heapq
from collections.abc import Sequence
from functools import cache
from operator import eq

import numpy as np

from symtheory._core.checks import TooLargeError
from symtheory._core.types import Floats
from symtheory.columns.names import some
from symtheory.groups.finite import FiniteGroup
from symtheory.groups.permutations.conjugacy import partitions
from symtheory.groups.permutations.cycles.cycle_index import cycle_type
from symtheory.reps import matrices
from symtheory.reps.characters.character_table import TRIVIAL, CharacterTable, character_table
from symtheory.reps.decomposition.isotypic import decompose
from symtheory.reps.decomposition.parts import MAX_BLOCK
from symtheory.reps.representation import Representation
from symtheory.reps.rules.specht import Specht, is_symmetric


def finite_irreducible(G: FiniteGroup, name: str | Sequence[int]) -> Representation:
    if not isinstance(name, str):
        return Representation._of(Specht(G, tuple(name)))  # type: ignore[arg-type]
    if name == TRIVIAL:
        return Representation.trivial(G)
    try:
        table = character_table(G)
    except TooLargeError:
        return _on_the_nodes(G, name)
    if name not in table._real_labels:
        raise ValueError(f"{G!r} has no irreducible {name!r}; its labels are {some(table._real_labels, 20)}.")
    if not (row := table._real_labels.index(name)):
        return Representation.trivial(G)
    if is_symmetric(G):
        values, classes = table[row]._values, list(map(cycle_type, table.classes._members))
        rules = (Specht(G, shape) for shape in partitions(G.degree))
        alike = (rule for rule in rules if rule.dimension == values[0])
        found = next(rule for rule in alike if all(map(eq, map(rule.character, classes), values)))
        return Representation._of(found)

    factors, whole = _factors(table, row), Representation(G)

    @cache
    def built(row: int) -> Representation:
        pair = factors[row]
        holder = whole if pair is None else built(pair[0]).tensor(built(pair[1]))
        return _part(holder, table._real_labels[row])

    return built(row)


def _on_the_nodes(G: FiniteGroup, label: str) -> Representation:
    labels = list(decompose(G).multiplicities)
    if label not in labels:
        raise TooLargeError(
            f"{G!r} is too large for a character table, so only the irreducibles of its own action can be built by "
            f"label: {some(labels, 20)}. Those of a symmetric group can be built by partition."
        )
    return _part(Representation(G), label)


def _factors(table: CharacterTable, wanted: int) -> dict[int, tuple[int, int] | None]:
    """For the wanted irreducible and others, two whose product holds it; None if the group's own action does.

    That action is faithful, so its powers hold them all. Small irreducibles are tried first.
    """
    characters, G = table._real_characters, table.classes.group
    dimensions = characters[:, 0].round().astype(int).tolist()

    def rows_in(values: Floats) -> list[int]:
        return np.flatnonzero(characters @ (table._weights * values) > 0.5).tolist()

    own = rows_in(np.array([G.matrix(g).trace() for g in table.classes._elements]))
    factors: dict[int, tuple[int, int] | None] = dict.fromkeys(own)
    products = sorted((dimensions[a] * dimensions[b], 0, a, b) for a in own for b in own if 0 < b <= a)
    while wanted not in factors:
        size, steps, a, b = heapq.heappop(products)
        if size > MAX_BLOCK:
            raise TooLargeError(
                f"this irreducible lies only in products of over {MAX_BLOCK:,} dimensions, which are too large to "
                "split; character_table(group) has its character."
            )
        for row in rows_in(characters[a] * characters[b]):
            if row not in factors:
                factors[row] = a, b
                for other in filter(None, {*own, row}):
                    heapq.heappush(products, (dimensions[row] * dimensions[other], steps + 1, row, other))
    return factors


def _part(phi: Representation, label: str) -> Representation:
    basis = next(part for part in decompose(phi).components if part.label == label).basis[:, 0]
    images = [basis.T @ (matrices.numeric(image) @ basis) for image in phi._rule.generator_matrices]
    return Representation(phi.group, images)
