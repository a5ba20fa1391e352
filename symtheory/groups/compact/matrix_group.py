"""The group that given matrices generate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.checks import TooLargeError, require_entries
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Ints, Sparse
from symtheory.groups.compact_group import (
    LARGEST_LISTED,
    TYPED_DEFECT,
    CompactGroup,
    Precision,
    orthogonality_defect,
)
from symtheory.groups.permutations.permutation_group import Group

MAX_POINTS = 8192
_NEAR = 1e-3  # an element that was typed to four digits moves a point less far from its true image
_IN_FULL = Precision()  # that of matrices with all their digits
_POOL = 24  # a random subproduct of this many spread elements is off the Haar measure by about 2⁻²⁴
_LETTERS = 10  # the error of a word grows with its length, and a precision's noise covers this many letters
_LONGEST_POWER = 1024
_POWER_ERROR = 1e-4  # a power multiplies a matrix's error, and is kept short enough to stay below this


class _Orbit(NamedTuple):
    """The images of a vector. `words` gives each after the first as a generator times an earlier one."""

    points: Floats
    words: list[tuple[int, int]]


def whole_where_near(matrix: Floats) -> Floats:
    """Return the matrix with whole numbers where only rounding hid them, as in cos(π/2)."""
    return np.where(np.abs(matrix - matrix.round()) < ROUNDING, matrix.round() + 0.0, matrix)


@dataclass(frozen=True, eq=False, repr=False)
class MatrixGroup(CompactGroup):
    """The closure of what some orthogonal matrices and the exponentials of some antisymmetric ones generate.

    Two such groups are equal if they have the same generators. `_exact` holds the generators as they were given,
    if no matrix was given in floats.
    """

    degree: int = 1
    generating_elements: tuple[Sparse, ...] = ()
    algebra: tuple[Sparse, ...] = ()
    _precision: Precision = _IN_FULL
    _exact: Sequence[Any] | None = None

    @property
    def _was_given_floats(self) -> bool:
        return self._exact is None

    @property
    def _matrices(self) -> tuple[Sparse, ...]:
        return self.generating_elements + self.algebra

    def _orbit(self, start: Floats, most: int) -> _Orbit | None:
        """Return the images of a vector, or None if there are over `most`."""
        gauge = np.random.default_rng(1).standard_normal(self.degree)
        gauge /= np.abs(gauge).sum()  # so two readings differ by at most the largest difference of entries
        images, readings, lengths = [start], np.full(most + 1, gauge @ start), [1]
        words: list[tuple[int, int]] = []
        for earlier, length in enumerate(lengths):
            error = self._precision.noise * max(1, length / _LETTERS)
            for index, generator in enumerate(self.generating_elements):
                image = generator @ images[earlier]
                near = np.flatnonzero(np.abs(readings[: len(images)] - gauge @ image) <= error)
                if all(np.abs(images[i] - image).max() > error for i in near):
                    readings[len(images)] = gauge @ image
                    images.append(image)
                    lengths.append(length + 1)
                    words.append((index, earlier))
                    if len(images) > most:
                        return None
        return _Orbit(np.array(images), words)

    @cached_property
    def _regular(self) -> _Orbit | None:
        """The orbit of a generic vector, which has a point for each element. None if there are many."""
        start = np.random.default_rng(0).standard_normal(self.degree)
        return None if self.algebra else self._orbit(start, LARGEST_LISTED)

    @cached_property
    def _points(self) -> Floats | None:
        """Vectors that the group permutes, and that tell its elements apart. None if there is no small such set."""
        if self._regular or self.algebra:
            return self._regular.points if self._regular else None
        # A reflection's normal has a short orbit, and so has many an axis.
        changes = (self.identity - generator for generator in self.generating_elements)
        normals = [change[:, np.abs(change).sum(axis=0).argmax()] for change in changes]
        points, span = np.empty((0, self.degree)), np.empty((self.degree, 0))
        for start in [*normals, *self.identity]:
            if np.linalg.norm(start - span @ (span.T @ start)) > self._precision.signal:
                if (orbit := self._orbit(start, MAX_POINTS - len(points))) is None:
                    return None
                points = np.vstack([points, orbit.points])
                squares, axes = np.linalg.eigh(points.T @ points)
                span = axes[:, squares > self._precision.signal**2]
        return points

    @cached_property
    def _permutations(self) -> Group:
        """The same group as permutations of `_points`, with a generator for each of this one's."""
        if self._points is None:
            raise TooLargeError(
                f"these matrices generate over {LARGEST_LISTED:,} elements and permute no set of up to "
                f"{MAX_POINTS:,} vectors that was tried, so floats cannot tell whether there are finitely many."
            )
        return Group(map(self._permutation_of, self.generating_elements), len(self._points))

    def _permutation_of(self, g: Floats | Sparse) -> Ints:
        from scipy.spatial import KDTree

        assert self._points is not None
        distances, images = KDTree(self._points).query((g @ self._points.T).T)
        if distances.max() > _NEAR + self._precision.noise * len(images) or len(set(images)) < len(images):
            raise ValueError(f"this matrix is not an element of {self!r}, or it has too few digits.")
        return np.asarray(images)

    def _element_at(self, permutation: Ints) -> Floats:
        if self.is_listable:
            return np.array(self._elements[permutation[0]])
        assert self._points is not None
        return whole_where_near(np.linalg.lstsq(self._points, self._points[permutation])[0].T)

    def _subgroup(self, permutations: Group) -> Self:
        elements = map(self._element_at, permutations.generating_elements or [permutations.identity])
        generators = tuple(sparse.csc_array(whole_where_near(g)) for g in elements)
        return type(self)(self.degree, generators, (), self._precision)

    @property
    def is_listable(self) -> bool:
        return self._regular is not None

    @property
    def order(self) -> int | float:
        if self.algebra:
            return math.inf
        return len(self._regular.points) if self._regular else self._permutations.order

    @cached_property
    def _elements(self) -> list[Floats]:
        require_entries(int(self.order) * self.degree**2, "listing this group", "use fewer dimensions")
        found = [self.identity]
        for index, earlier in self._regular.words if self._regular else ():
            found.append(self.generating_elements[index] @ found[earlier])
        return found

    def elements(self) -> Any:
        return [g.copy() for g in self._elements] if self.is_listable else super().elements()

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
                np.linalg.matrix_power(g.toarray(), int(rng.integers(longest)))
                for g in self.generating_elements
            ]
            powers += [expm(a.toarray() / abs(a).max() * rng.uniform(0, longest)) for a in self.algebra]
            pool.append(reduce(np.matmul, rng.permutation(powers)))
        return pool

    def haar(self, rng: np.random.Generator) -> Floats:
        """Draw an element: exactly uniformly for up to 2,000, and otherwise nearly so, by a random walk."""
        if self.is_listable:
            return self._elements[rng.integers(len(self._elements))].copy()
        steps = (self._pool[i] for i in rng.permutation(_POOL) if rng.random() < 0.5)
        return np.asarray(reduce(np.matmul, steps, self.identity))

    def has(self, g: Floats) -> bool:
        """Test membership. If the group is too large to list, g need only be orthogonal and keep its blocks."""
        if self.is_listable:
            error = max(TYPED_DEFECT, self._precision.noise * len(self._elements) / _LETTERS)
            return any(np.abs(g - element).max() <= error for element in self._elements)
        links = sum(abs(matrix) for matrix in self._matrices)
        blocks = sparse.csgraph.connected_components(links, directed=False)[1]
        leak = np.abs(g[blocks[:, None] != blocks]).max(initial=0)
        return bool(max(leak, orthogonality_defect(g)) <= TYPED_DEFECT)

    @property
    def _has_labels(self) -> bool:
        return len(self.algebra) == 1

    def _label(self, elements: Floats, algebra: Floats) -> str:
        """Name an irreducible of the rotations about one axis by its frequency."""
        frequency = np.linalg.norm(algebra[0], 2)
        is_still = frequency <= self._precision.signal * abs(self.algebra[0]).max()
        return "m=0" if is_still else f"m={frequency:.5g}"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MatrixGroup):
            return NotImplemented
        if self._sizes != other._sizes:
            return False
        pairs = zip(self._matrices, other._matrices, strict=True)
        return all(abs(a - b).max() <= _IN_FULL.noise * abs(a).max() for a, b in pairs)

    @property
    def generators_text(self) -> str:
        return ", ".join(str((g.toarray().round(4) + 0.0).tolist()) for g in self.generating_elements)

    @property
    def _sizes(self) -> tuple[int, int, int]:
        return self.degree, len(self.generating_elements), len(self.algebra)

    def __hash__(self) -> int:
        return hash(self._sizes)

    def __repr__(self) -> str:
        return (
            f"<group from matrices: {len(self.generating_elements)} discrete, {len(self.algebra)} continuous>"
        )
