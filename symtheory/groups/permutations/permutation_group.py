"""The permutation group."""

from __future__ import annotations

import copy
import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_property
from symtheory._core.checks import is_instance, require_degree, require_entries, whole_number
from symtheory._core.types import Floats, Ints, Seed, Sparse
from symtheory.columns.names import as_names
from symtheory.groups.compact_group import LARGEST_LISTED, TYPED_NOISE, CompactGroup, Precision
from symtheory.groups.permutations.action import Action, Move, image_list, is_odd
from symtheory.groups.permutations.partition import young_rank
from symtheory.groups.permutations.structures.recognition import recognise, shuffles_its_orbits
from symtheory.groups.permutations.structures.schreier_sims import Chain
from symtheory.groups.permutations.structures.shuffles import Clusters, shuffle_count
from symtheory.groups.permutations.structures.structure import Generic, Structure

_MIXERS = 6  # so many random elements nearly always mix a group in a few steps
_MIXING_ROUNDS = 40  # each round about doubles the length of the words


@dataclass(frozen=True)
class _ImageLists(Sequence[Ints]):
    """The generators, written out one at a time: a large graph can have thousands."""

    action: Action

    def __len__(self) -> int:
        return len(self.action.moves)

    def __getitem__(self, index: Any) -> Any:
        moves = self.action.moves[index]
        if isinstance(index, slice):
            return _ImageLists(Action(self.action.degree, moves))
        return moves.dense(self.action.degree)


def _is_fixed_clusters(known: Action | Structure) -> bool:
    """Whether nodes are shuffled within clusters, and no cluster trades places with another."""
    return isinstance(known, Clusters) and not known.quotient.action.moves


class Group(CompactGroup):
    """The group of permutations of the nodes 0..degree-1 that some generators span.

    A permutation is an image list: `g[i]` is where node i goes. A SymPy group or SymPy permutations
    will do too. Groups are immutable, and equal when they have the same elements.

    >>> G = Group([[1, 2, 0, 3], [1, 0, 2, 3]])
    >>> G.degree, G.order, G.orbits
    (4, 6, [[0, 1, 2], [3]])
    >>> [2, 1, 0, 3] in G, Group([], degree=4) <= G
    (True, True)
    """

    _action: Action
    _known_order: int | None = None
    _text: str | None = None
    _precision = Precision(noise=TYPED_NOISE)
    """Users may have typed the matrices of this group's representations to six digits."""

    def __init__(self, generators: Iterable[Any] | Action = (), degree: int | None = None) -> None:
        if isinstance(generators, Action):
            self._action = generators
            return
        if is_instance(generators, "sympy.combinatorics", "PermutationGroup"):
            generators = generators.generators  # type: ignore[attr-defined]
        if isinstance(generators, str) or not isinstance(generators, Iterable):
            raise TypeError(
                f"generators is {reprlib.repr(generators)}; pass image lists, such as [[1, 2, 0]], "
                "or give text to symtheory.group."
            )
        images = [_read_generator(g, f"generators[{i}]") for i, g in enumerate(generators)]
        if degree is None and not images:
            raise ValueError("there are no generators to tell the number of nodes; pass degree=.")
        degree = require_degree(whole_number(len(images[0]) if degree is None else degree, "degree"))
        for i, g in enumerate(images):
            if len(g) != degree:
                raise ValueError(
                    f"generators[{i}] has {len(g)} entries, but the group acts on {degree} nodes; "
                    "list an image for every node, the fixed ones too."
                )
        self._action = Action.of(degree, images)

    @classmethod
    def _trusted(
        cls, known: Action | Structure, *, order: int | None = None, text: str | None = None
    ) -> Group:
        """Wrap an action or a structure that the package built, taking its order and notation without a check."""
        group = cls(known.action if isinstance(known, Structure) else known)
        group._known_order, group._text = order, text
        if isinstance(known, Structure):
            group._structure = known
        if _is_fixed_clusters(known):
            group._is_plainly_young = True
        return group

    def named(self, nodes: Iterable[object]) -> Group:
        """The same group, with a name for each node."""
        group = copy.copy(self)
        group.nodes = as_names(nodes)
        if len(set(group.nodes)) != self.degree or len(group.nodes) != self.degree:
            raise ValueError(f"nodes is {reprlib.repr(group.nodes)}; give {self.degree} different names.")
        return group

    @cached_property
    def _structure(self) -> Structure:
        return recognise(self._action, self._known_order)

    @cached_property
    def _chain(self) -> Chain:
        if isinstance(self._structure, Generic):
            return self._structure.chain
        return Chain(self._action.dense(), self.order)

    @property
    def degree(self) -> int:
        """The number of nodes."""
        return self._action.degree

    @property
    def order(self) -> int:
        """The number of elements, exactly."""
        return self._known_order or self._structure.order

    @property
    def generators(self) -> list[list[int]]:
        """The generators as image lists, in the order given."""
        generators: list[list[int]] = self._action.dense().tolist()
        return generators

    @property
    def orbits(self) -> list[list[int]]:
        """The sets of nodes that the group carries into each other."""
        return self._action.orbits()

    @cached_property
    def is_abelian(self) -> bool:
        return self._action.is_abelian

    @cached_property
    def _is_plainly_young(self) -> bool:
        """A quick test for a Young group. Unlike `is_young` it searches for no structure, and so may miss one."""
        return shuffles_its_orbits(self._action)

    @cached_property
    def is_young(self) -> bool:
        """Whether the group holds all permutations within its orbits, as one made by `young` does."""
        if self._is_plainly_young or _is_fixed_clusters(self._structure):
            return True
        sizes = np.bincount(self._action.orbit_labels)
        # The rank is a quick test that nearly all other groups fail.
        is_doubly_transitive = self._structure.rank == young_rank(sizes)
        return bool(is_doubly_transitive and self.order == shuffle_count(self._action.orbit_labels))

    @property
    def generating_elements(self) -> Sequence[Ints]:
        return _ImageLists(self._action)

    @cached_property
    def _mixing_elements(self) -> Sequence[Ints]:
        """The generators, and some long random words in them, without repeats or the identity."""
        rng = np.random.default_rng(0)  # results do not depend on it
        generators = list(self._action.dense())
        pool = [*generators, *[self.identity] * _MIXERS]
        for _ in range(_MIXING_ROUNDS * len(pool)):
            i, j = rng.choice(len(pool), 2, replace=False)
            pool[i] = pool[i][pool[j]]
        different = {g.tobytes(): g for g in [self.identity, *generators, *pool[-_MIXERS:]]}
        return list(different.values())[1:]

    @property
    def identity(self) -> Ints:
        return np.arange(self.degree)

    def product(self, g: Ints, h: Ints) -> Ints:
        return g[h]

    def matrix(self, g: Ints) -> Sparse:
        return permutation_matrix(g)

    def _element_of(self, matrix: Sparse) -> Ints:
        return np.ravel(matrix.argmax(axis=0)).astype(np.intp)

    # A finite group of matrices has these four too, by which it shares the algorithms for permutations.

    @property
    def _permutations(self) -> Group:
        return self

    def _permutation_of(self, g: Ints) -> Ints:
        return g

    def _element_at(self, permutation: Ints) -> Ints:
        return permutation

    def _subgroup(self, permutations: Group) -> Group:
        return permutations if self.nodes is None else permutations.named(self.nodes)

    def _determinant(self, g: Ints) -> int:
        return -1 if is_odd(g) else 1

    def _read(self, value: Any) -> Ints:
        g = image_list(value, "the element")
        self._require_degree(len(g))
        return g

    def has(self, g: Ints) -> bool:
        return g in self._structure

    def _has_generators_of(self, other: CompactGroup) -> bool:
        if self is other:
            return True
        if not isinstance(other, Group) or self.degree != other.degree:
            return False
        return list(map(_arrows, self._action.moves)) == list(map(_arrows, other._action.moves))

    @property
    def is_listable(self) -> bool:
        # A large orbit settles it without the order.
        return bool(np.bincount(self._action.orbit_labels).max() <= LARGEST_LISTED and super().is_listable)

    def haar(self, rng: np.random.Generator) -> Ints:
        return self._structure.random(rng)

    def random_element(self, *, rng: Seed = None) -> list[int]:
        """An exactly uniform element."""
        element: list[int] = self.haar(np.random.default_rng(rng)).tolist()
        return element

    def elements(self) -> Ints:
        """Every element of a small group: one image list a row, the identity first."""
        require_entries(self.order * self.degree, "listing this group", "use random_element")
        return self._chain.elements()

    def __le__(self, other: Group) -> bool:
        if not isinstance(other, Group):
            return NotImplemented
        other._require_degree(self.degree)
        return self is other or all(
            move.dense(self.degree) in other._structure for move in self._action.moves
        )

    def __lt__(self, other: Group) -> bool:
        return self <= other and self.order < other.order

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Group):
            return NotImplemented
        same_orbits = np.array_equal(self._action.orbit_labels, other._action.orbit_labels)
        return self is other or (same_orbits and self.order == other.order and self <= other)

    def __hash__(self) -> int:
        return hash(self._action.orbit_labels.astype(np.intp).tobytes())

    def __str__(self) -> str:
        """The group in the text notation."""
        return self._text or ", ".join(map(str, self._action.moves)) or "1"

    @property
    def _full_text(self) -> str:
        """The text notation with the fixed nodes at the end, so that it needs no `degree`."""
        shown = 1 + max((int(move.support.max(initial=0)) for move in self._action.moves), default=0)
        return str(self) if self._text or shown == self.degree else f"{self} x 1^{self.degree - shown}"

    def __repr__(self) -> str:
        if self._text:
            return f"group({self._text!r})"
        if sum(len(move.support) for move in self._action.moves) > 200:
            return f"<Group on {self.degree} nodes with {len(self._action.moves)} generators>"
        return f"group({str(self)!r}, degree={self.degree})"

    def _require_degree(self, degree: int) -> None:
        if degree != self.degree:
            raise ValueError(
                f"permutations of {degree} nodes cannot be compared with a group on {self.degree} nodes; "
                "give both the same degree."
            )


def permutation_matrix(g: Ints, signs: Floats | None = None) -> Sparse:
    """The matrix that sends e_i to e_g[i], times `signs[i]`."""
    entries = np.ones(len(g)) if signs is None else signs
    return sparse.csc_array((entries, g, np.arange(len(g) + 1)), shape=(len(g), len(g)))


def _arrows(move: Move) -> bytes:
    return np.array([move.support, move.images], dtype=np.intp)[:, np.argsort(move.support)].tobytes()


def _read_generator(value: Any, name: str) -> Ints:
    has_rows = isinstance(value, list | tuple) and len(value) > 0 and np.iterable(value[0])
    if has_rows or len(getattr(value, "shape", ())) == 2:
        raise ValueError(
            f"{name} has rows, so it is not a permutation such as [1, 2, 0]; "
            "give matrices to Projection.from_matrices, which needs no group."
        )
    return image_list(value, name)


def require_group(value: object, name: str) -> Group:
    """Return the value if it is a permutation group, and otherwise raise an error that names the argument."""
    if isinstance(value, Group):
        return value
    if isinstance(value, CompactGroup):
        raise TypeError(
            f"{name} is {value}, but this needs a finite group of permutations, such as symtheory.group('S4'); "
            "Projection, decompose and the estimators take any compact group."
        )
    raise TypeError(f"{name} is {reprlib.repr(value)}; pass a Group, such as symtheory.group('S4').")


def action_of(G: Group) -> Action:
    """Return the generators as arrays, with their orbits."""
    return G._action


def structure_of(G: Group) -> Structure:
    """Return what kind of group it has been recognised as, which answers for a large one without its elements."""
    return G._structure


def group_of(known: Action | Structure) -> Group:
    """Return the group of an action or a structure that the package built, without checking it again."""
    return Group._trusted(known)
