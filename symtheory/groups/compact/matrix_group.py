"""The group that given matrices generate."""

import math
from collections.abc import Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.checks import require_entries
from symtheory._core.types import Floats, Sparse
from symtheory.groups.compact_group import (
    LARGEST_LISTED,
    TYPED_DEFECT,
    CompactGroup,
    Precision,
    orthogonality_defect,
)

_POOL = 24  # a random subproduct of this many spread elements is off the Haar measure by about 2⁻²⁴
_LETTERS = 10  # the error of a word grows with its length, and a precision's noise covers this many letters
_LONGEST_POWER = 1024
_POWER_ERROR = 1e-4  # a power multiplies a matrix's error, and is kept short enough to stay below this


class MatrixGroup(CompactGroup):
    """The closure of what some orthogonal matrices and the exponentials of some antisymmetric ones generate.

    Two such groups are equal if they have the same generators. `exact` holds the generators as they were given,
    if no matrix was given in floats.
    """

    def __init__(
        self,
        degree: int,
        generators: Sequence[Sparse],
        algebra: Sequence[Sparse],
        precision: Precision,
        exact: Sequence[Any] | None = None,
    ) -> None:
        self._degree, self._precision, self._exact = degree, precision, exact
        self._generators, self._algebra = tuple(generators), tuple(algebra)

    @property
    def degree(self) -> int:
        return self._degree

    @property
    def generating_elements(self) -> tuple[Sparse, ...]:
        return self._generators

    @property
    def algebra(self) -> tuple[Sparse, ...]:
        return self._algebra

    @cached_property
    def _words(self) -> list[tuple[int, int]] | None:
        """Each element after the identity, as a generator times an earlier element. None if there are many.

        Elements are told apart by where they send one generic vector.
        """
        if self._algebra:
            return None
        start, gauge = np.random.default_rng(0).standard_normal((2, self.degree))
        gauge /= np.abs(gauge).sum()  # so two readings differ by at most the largest difference of entries
        images, readings, lengths = [start], [gauge @ start], [1]
        words: list[tuple[int, int]] = []
        for earlier, length in enumerate(lengths):
            error = self._precision.noise * max(1, length / _LETTERS)
            for index, generator in enumerate(self._generators):
                image = generator @ images[earlier]
                near = np.flatnonzero(np.abs(readings - gauge @ image) <= error)
                if all(np.abs(images[i] - image).max() > error for i in near):
                    images.append(image)
                    readings.append(gauge @ image)
                    lengths.append(length + 1)
                    words.append((index, earlier))
                    if len(lengths) > LARGEST_LISTED:
                        return None
        return words

    @property
    def _is_listable(self) -> bool:
        return self._words is not None

    @property
    def order(self) -> int | float:
        if self._algebra:
            return math.inf
        if self._words is None:
            raise ValueError(
                f"these matrices generate over {LARGEST_LISTED:,} elements, and floats cannot tell "
                "whether there are finitely many."
            )
        return 1 + len(self._words)

    @cached_property
    def _elements(self) -> list[Floats]:
        require_entries(int(self.order) * self.degree**2, "listing this group", "use fewer dimensions")
        found = [self.identity]
        for index, earlier in self._words or ():
            found.append(self._generators[index] @ found[earlier])
        return found

    def elements(self) -> Any:
        return [g.copy() for g in self._elements] if self._is_listable else super().elements()

    @cached_property
    def _pool(self) -> list[Floats]:
        """Products of long powers of all the generators."""
        from scipy.linalg import expm

        require_entries(_POOL * self.degree**2, "sampling this group", "use fewer dimensions")
        rng = np.random.default_rng(0)
        longest = int(np.clip(_POWER_ERROR / self._precision.noise, 4, _LONGEST_POWER))
        pool = []
        for _ in range(_POOL):
            powers = [
                np.linalg.matrix_power(g.toarray(), int(rng.integers(longest))) for g in self._generators
            ]
            powers += [expm(a.toarray() / abs(a).max() * rng.uniform(0, longest)) for a in self._algebra]
            pool.append(reduce(np.matmul, rng.permutation(powers)))
        return pool

    def haar(self, rng: np.random.Generator) -> Floats:
        """Draw an element: exactly uniformly for up to 1,000, and otherwise nearly so, by a random walk."""
        if self._is_listable:
            return self._elements[rng.integers(len(self._elements))].copy()
        steps = (self._pool[i] for i in rng.permutation(_POOL) if rng.random() < 0.5)
        return np.asarray(reduce(np.matmul, steps, self.identity))

    def has(self, g: Floats) -> bool:
        """Test membership. If the group is too large to list, g need only be orthogonal and keep its blocks."""
        if self._is_listable:
            error = max(TYPED_DEFECT, self._precision.noise * len(self._elements) / _LETTERS)
            return any(np.abs(g - element).max() <= error for element in self._elements)
        links = sum(abs(matrix) for matrix in self._generators + self._algebra)
        blocks = sparse.csgraph.connected_components(links, directed=False)[1]
        leak = np.abs(g[blocks[:, None] != blocks]).max(initial=0)
        return bool(max(leak, orthogonality_defect(g)) <= TYPED_DEFECT)

    @property
    def _has_labels(self) -> bool:
        return len(self._algebra) == 1

    def _label(self, elements: Floats, algebra: Floats) -> str:
        """Name an irreducible of the rotations about one axis by its frequency."""
        frequency = np.linalg.norm(algebra[0], 2)
        is_still = frequency <= self._precision.signal * abs(self._algebra[0]).max()
        return "m=0" if is_still else f"m={frequency:.5g}"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MatrixGroup):
            return NotImplemented
        if self._sizes != other._sizes:
            return False
        pairs = zip(self._generators + self._algebra, other._generators + other._algebra, strict=True)
        return all(abs(a - b).max() <= Precision().noise * abs(a).max() for a, b in pairs)

    @property
    def _sizes(self) -> tuple[int, int, int]:
        return self.degree, len(self._generators), len(self._algebra)

    def __hash__(self) -> int:
        return hash(self._sizes)

    def __repr__(self) -> str:
        return f"<group from matrices: {len(self._generators)} discrete, {len(self._algebra)} continuous>"
