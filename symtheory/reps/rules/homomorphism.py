"""Extend the generators' images to the whole group, or find that they break a relation.

General matrices are carried down a stabiliser chain, which writes every element as a product of one
transversal element from each level. They define a representation exactly if each level's generators
map such products to such products. Rounding errors add up along a word, so words are kept short.
"""

from __future__ import annotations

import heapq
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.checks import TooLargeError, require_entries
from symtheory._core.types import Floats, Ints
from symtheory.groups import Group
from symtheory.groups.permutations.action import Action, inverse
from symtheory.groups.permutations.permutation_group import permutation_matrix
from symtheory.groups.permutations.structures.recognition import recognise
from symtheory.groups.permutations.structures.schreier_sims import Chain, compose_rows
from symtheory.reps import matrices
from symtheory.reps.matrices import Matrix

_REMEDY = "build it from smaller representations with +, tensor and channels, which need no check"
_LONGEST_WORD = 10**10  # past this, rounding would drown the check
_SPARE_WORDS = 200
_WHOLE = 1e-9  # a product of exact matrices whose floats are this near to whole numbers is whole
_ROUNDING_PER_LETTER = 1e-15
_FEW_DIGITS = 1e-3  # a relation that is off by less was probably typed too short


def _not_a_representation(reason: str) -> ValueError:
    return ValueError(
        f"images do not define a representation: {reason}. "
        "Check that images[i] belongs to the group's generators[i], and that a matrix sends e_i to e_g[i]."
    )


class PointHomomorphism:
    """Images that permute points. They are consistent when acting on them too does not enlarge the group."""

    def __init__(self, group: Group, points: Action, signed: bool) -> None:
        self._group, self._signed, self._both = group, signed, group._action.beside(points)
        if (order := recognise(self._both).order) != group.order:
            kernel = order // group.order
            count = f"{kernel:,}" if kernel < 10**12 else "many"
            raise _not_a_representation(
                f"products of generators that equal the identity get {count} different images"
            )

    @cached_property
    def _chain(self) -> Chain:
        # The group is faithful on its nodes, which come first, so the whole base lies among them.
        return Chain(self._both.dense(), self._group.order)

    def __call__(self, g: Ints) -> Matrix:
        undone = np.arange(self._both.degree)
        for level in self._chain.levels:
            undone = level.returns[level.position[undone[g[level.point]]]][undone]
        points = inverse(undone)[len(g) :] - len(g)
        return matrices.from_signed_points(points) if self._signed else permutation_matrix(points)


@dataclass(frozen=True, eq=False)
class _Word:
    """A product of `length` generators, with what it was made from: a given image, or one or two words."""

    g: Ints
    matrix: Floats
    length: int
    source: Matrix | tuple[_Word, ...]

    def __mul__(self, other: _Word) -> _Word:
        return _Word(self.g[other.g], self.matrix @ other.matrix, self.length + other.length, (self, other))

    def inverse(self) -> _Word:
        return _Word(inverse(self.g), self.matrix.T, self.length, (self,))

    @cached_property
    def exact(self) -> Matrix:
        if np.abs(self.matrix - self.matrix.round()).max() < _WHOLE:
            return matrices.exact(sparse.csc_array(self.matrix.round()))
        match self.source:
            case (_Word() as left, _Word() as right):
                return (left.exact * right.exact).expand()
            case (_Word() as word,):
                return word.exact.T
        return self.source


class _Words:
    """The shortest known words that take `point` to each point of its orbit."""

    def __init__(self, point: int, one: _Word, pool: list[_Word]) -> None:
        self.point, self.words = point, [one]
        self.position = np.full(len(one.g), -1)
        self.position[point] = 0
        steps = pool + [word.inverse() for word in pool]
        images, lengths = np.array([s.g for s in steps]), np.array([s.length for s in steps])
        queue: list[tuple[int, int, int, int]] = []
        for index, word in enumerate(self.words):
            targets = images[:, word.g[point]]
            for step in np.flatnonzero(self.position[targets] < 0).tolist():
                heapq.heappush(queue, (word.length + int(lengths[step]), int(targets[step]), step, index))
            while queue and self.position[queue[0][1]] >= 0:
                heapq.heappop(queue)
            if queue:
                _, target, step, parent = heapq.heappop(queue)
                self.position[target] = len(self.words)
                self.words.append(steps[step] * self.words[parent])
        self.returns = np.array([inverse(word.g) for word in self.words])
        self.matrices = np.array([word.matrix for word in self.words])
        self.lengths = np.array([word.length for word in self.words])

    def stabiliser(self, generators: list[_Word], pool: list[_Word]) -> tuple[list[_Word], list[_Word]]:
        """Short generators of the point's stabiliser, and a larger pool of its short elements."""
        orbit = [word.g[self.point] for word in self.words]
        steps = [*generators, *pool]
        backs = self.position[np.array([s.g[orbit] for s in steps])]
        lengths = self.lengths[backs] + np.array([[s.length] for s in steps]) + self.lengths
        known = {s.g.tobytes(): s for s in pool if s.g[self.point] == self.point}
        room = len(known) + _SPARE_WORDS if len(known) < _SPARE_WORDS else 0
        chosen: list[_Word] = []
        spanned = recognise(Action(len(self.position), ()))
        shortest_first = np.unravel_index(np.argsort(lengths, None, "stable"), lengths.shape)
        for step, at in zip(*shortest_first, strict=True):
            if step >= len(generators) and len(known) >= room:
                continue  # Schreier's lemma needs only the generators
            g = self.returns[backs[step, at]][steps[step].g[self.words[at].g]]
            is_needed = g not in spanned
            if g.tobytes() not in known and (is_needed or len(known) < room):
                known[g.tobytes()] = self.words[backs[step, at]].inverse() * steps[step] * self.words[at]
            if is_needed:
                chosen.append(known[g.tobytes()])
                spanned = recognise(Action.of(len(g), (word.g for word in chosen)))
        return chosen, list(known.values())


class MatrixHomomorphism:
    def __init__(self, group: Group, images: tuple[Matrix, ...]) -> None:
        self._is_exact = all(map(matrices.is_known_exactly, images))
        self._one = _Word(np.arange(group.degree), np.eye(images[0].shape[0]), 0, ())
        given = [
            _Word(g, matrices.dense(m), 1, m) for g, m in zip(group._action.dense(), images, strict=True)
        ]
        self._levels: list[_Words] = []
        generators, pool, stored = [given], given, 0
        while moved := self._moved_points(generators[-1]):
            orbits = Action.of(group.degree, (word.g for word in generators[-1])).orbit_labels
            orbit_size = int(np.count_nonzero(orbits == orbits[min(moved)]))
            stored += orbit_size * (2 * self._one.matrix.size + group.degree)
            require_entries(stored, "checking the relations of these matrices", _REMEDY)
            self._levels.append(level := _Words(min(moved), self._one, pool))
            if level.lengths.max() > _LONGEST_WORD:
                raise TooLargeError(f"this group's relations are too long to check with floats; {_REMEDY}.")
            chosen, pool = level.stabiliser(generators[-1], pool)
            generators.append(chosen)
        for s in given:
            self._check(s.g[None], s.matrix[None].copy(), np.array([1]), 0)
        for depth, level in enumerate(self._levels):
            transversal = np.array([word.g for word in level.words])
            for s in generators[depth]:
                self._check(s.g[transversal], s.matrix @ level.matrices, s.length + level.lengths, depth)

    def _moved_points(self, generators: list[_Word]) -> list[int]:
        """Base points to go on with. Once all matrices are the identity, no relation is left to break."""
        acting = (s for s in generators if np.abs(s.matrix - self._one.matrix).max() > matrices.TOLERANCE)
        return [point for s in acting for point in np.flatnonzero(s.g != self._one.g).tolist()]

    def _check(self, elements: Ints, products: Floats, lengths: Ints, depth: int) -> None:
        """Sift each element down to the identity, and check that its matrix reaches the identity with it."""
        for level in self._levels[depth:]:
            positions = level.position[elements[:, level.point]]
            if len(moved := np.flatnonzero(positions)):
                elements = compose_rows(level.returns, positions, elements)
                products[moved] = level.matrices[positions[moved]].mT @ products[moved]
                lengths = lengths + level.lengths[positions]
        defects = np.abs(products - self._one.matrix).max(axis=(1, 2))
        if (defects > np.maximum(matrices.TOLERANCE, _ROUNDING_PER_LETTER * lengths)).any():
            advice = ", so give the entries to full precision" if defects.max() < _FEW_DIGITS else ""
            raise _not_a_representation(
                f"a product of generators equals the identity, but its matrix is off by {defects.max():.2g}{advice}"
            )

    def __call__(self, g: Ints) -> Matrix:
        product = self._one
        for level in self._levels:
            if position := level.position[g[level.point]]:
                product, g = product * level.words[position], level.returns[position][g]
        return product.exact if self._is_exact else sparse.csc_array(product.matrix)
