"""The label of an irreducible. It depends on the character alone, so it is the same in every representation."""

import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
from scipy import sparse

from symtheory._core.checks import TooLargeError
from symtheory._core.types import Floats
from symtheory.groups import CompactGroup, Group, O
from symtheory.groups.compact.classical import Classical
from symtheory.groups.compact.products import ProductGroup
from symtheory.groups.compact_group import Element
from symtheory.groups.finite import is_finite
from symtheory.groups.permutations.conjugacy import lettered
from symtheory.reps import matrices
from symtheory.reps.characters.character_table import TRIVIAL, CharacterTable, character_table
from symtheory.reps.decomposition.components import Component
from symtheory.reps.decomposition.permuted import permuted_components
from symtheory.reps.rules.combined import without_channels
from symtheory.reps.rules.rule import Natural, Rule

Ratios = Callable[[Element], Floats]
"""χ(g) / χ(1) for each of some irreducibles. On a factor of a product it is that of the factor's irreducible."""

_CLEARLY_APART = 0.05
_EQUAL = 1e-4  # matrices may have been typed to six digits
_RANDOM_ELEMENTS = 6


def labels_of(rule: Rule, components: Sequence[Component]) -> list[str]:
    """Return the labels of some components of a rule."""
    G = rule.group
    if not components or (without_channels(rule)[0].is_natural and _table(G) is None):
        return [part.name for part in components]
    factors = _factors(G, ratios := _ratios(rule, components))
    by_factor = [_of_factor(H, on_factor, components) for H, on_factor in factors]
    # Two irreducibles of complex type have two products, which the factors' labels do not tell apart.
    has_complex = any(part.type == "complex" for part in components)
    may_split = has_complex and sum(not isinstance(H, O) for H, _ in factors) > 1
    marks = _fingerprints(_signatures(G, ratios)) if may_split else []

    labels = []
    for index, part in enumerate(components):
        weights = (name for name in part.name.split(" x ") if "=" in name or "(" in name)
        names = [
            f"{next(weights)} {own[index]}".strip() if H._has_labels else own[index]
            for (H, _), own in zip(factors, by_factor, strict=True)
        ]
        label = " x ".join(names)
        if len(names) == 1 and label.startswith("#"):
            label = f"{part.dimension}{label}"
        is_split = may_split and part.type == "complex" and sum(name != TRIVIAL for name in names) > 1
        labels.append(f"{label} {marks[index]}" if is_split else label)
    return lettered(labels, separator=" ")


def _factors(G: CompactGroup, ratios: Ratios) -> list[tuple[CompactGroup, Ratios]]:
    """Return the groups of which G is a product, each with the ratios at its own elements."""
    if not isinstance(G, ProductGroup):
        return [(G, ratios)]
    left = _factors(G.left, lambda g: ratios((g, G.right.identity)))
    return left + _factors(G.right, lambda g: ratios((G.left.identity, g)))


def _ratios(rule: Rule, components: Sequence[Component]) -> Ratios:
    dimensions = np.array([part.dimension for part in components])
    U = sparse.hstack([part.embedding[:, : part.dimension] for part in components], format="csc")
    U = matrices.fastest_form(U)

    def ratios(g: Element) -> Floats:
        diagonal = (U * (matrices.numeric(rule.at(g)) @ U)).sum(axis=0)
        return np.asarray(np.add.reduceat(diagonal, np.cumsum(dimensions) - dimensions) / dimensions)

    return ratios


def _table(G: CompactGroup) -> CharacterTable | None:
    with suppress(TooLargeError):
        return character_table(G) if is_finite(G) else None
    return None


def _of_factor(G: CompactGroup, ratios: Ratios, components: Sequence[Component]) -> list[str]:
    """Return the labels for a group that is no product, without what its weights say."""
    if isinstance(G, Classical) or (G._has_labels and not G.generating_elements):
        return [""] * len(components)
    if table := _table(G):
        columns = _telling_classes(table)
        tabled = table._real_characters[:, columns] / table._real_characters[:, :1]
        elements = table.classes._elements
        found = np.transpose([ratios(elements[column]) for column in columns])
        return [table._real_labels[np.abs(tabled - row).max(axis=1).argmin()] for row in found]

    found = _signatures(G, ratios)
    known: Floats
    known, names = np.ones((1, found.shape[1])), ["" if G._has_labels else TRIVIAL]
    if isinstance(G, Group):
        with suppress(TooLargeError):
            on_nodes = permuted_components(natural := Natural(G))
            known, names = _signatures(G, _ratios(natural, on_nodes)), [part.name for part in on_nodes]
    misses = (np.abs(known - row).max(axis=1) for row in found)
    return [
        names[miss.argmin()] if miss.min() < _EQUAL else mark
        for miss, mark in zip(misses, _fingerprints(found), strict=True)
    ]


@lru_cache(maxsize=4)
def _telling_classes(table: CharacterTable) -> list[int]:
    """Return a few classes that tell all real irreducibles apart: for the two most alike, the one that does so best."""
    ratios = table._real_characters / table._real_characters[:, :1]
    gaps, chosen = np.diag(np.full(len(ratios), np.inf)), [0]
    while gaps.min() < _CLEARLY_APART:
        first, second = np.unravel_index(gaps.argmin(), gaps.shape)
        if (column := int(np.abs(ratios[first] - ratios[second]).argmax())) in chosen:
            break
        chosen.append(column)
        np.maximum(gaps, np.abs(ratios[:, column, None] - ratios[:, column]), out=gaps)
    return chosen


def _signatures(G: CompactGroup, ratios: Ratios) -> Floats:
    """Return a row for each irreducible: its ratios at the generators, some fixed random elements, and squares."""
    rng = np.random.default_rng(0)
    drawn = [G.haar(rng) for _ in range(_RANDOM_ELEMENTS)] if not isinstance(G, Group) else []
    elements = [*G._mixing_elements, *drawn]
    return np.transpose([ratios(h) for g in elements for h in (g, G.product(g, g))])


def _fingerprints(signatures: Floats) -> list[str]:
    # The offset keeps fractions and simple roots away from the points where rounding could go either way.
    digits = np.floor(signatures / _EQUAL + np.euler_gamma).astype("<i4")
    return [f"#{zlib.crc32(row.tobytes()) >> 8:06x}" for row in digits]
