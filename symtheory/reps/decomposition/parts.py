"""The irreducibles of any representation, found along the way that it was built.

A tensor product is split one pair of irreducibles at a time, so the matrices stay small and the
multiplicities are exact integers. Bases are written out only when someone asks for them.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
from scipy import sparse

from symtheory._core.caching import cached_on_owner, cached_property
from symtheory._core.checks import TooLargeError, require_entries
from symtheory._core.types import Floats, Ints, Sparse
from symtheory.groups.compact.products import ProductGroup
from symtheory.groups.compact_group import CompactGroup
from symtheory.reps import matrices
from symtheory.reps.decomposition.components import Component, in_each_copy, orthonormal_copies, paired
from symtheory.reps.decomposition.intertwiners import split_block
from symtheory.reps.decomposition.irreducibles import Irreducible, ProductIrreducible, algebra_scales
from symtheory.reps.decomposition.permuted import invariant_vectors, permuted_components
from symtheory.reps.decomposition.splitting import split_product
from symtheory.reps.rules.combined import Outer, Sum, Tensor
from symtheory.reps.rules.powers import Harmonics, Power, Symmetric, power_of
from symtheory.reps.rules.primitive import Spherical
from symtheory.reps.rules.rule import Rule, Trivial, cells_by_size
from symtheory.reps.rules.specht import Specht

MAX_BLOCK = 1024
"""The most coordinates that general matrices may mix among themselves."""

_HIGHEST_POWER = 60
_SMALL_POWER = 128  # up to this dimension, a power is split fastest by its own matrices


@dataclass(frozen=True, eq=False)
class Part:
    """Some copies of an irreducible. `embed` writes out their bases, as in `Component`."""

    irreducible: Irreducible
    multiplicity: int
    embed: Callable[[], Sparse]

    @cached_property
    def embedding(self) -> Sparse:
        return self.embed()

    def as_component(self) -> Component:
        own = self.irreducible
        return Component(
            self.embedding, own.dimension, own.imaginary_units, own.is_trivial, own.label or own.name
        )


@cached_on_owner
def parts_of(rule: Rule) -> list[Part]:
    """One part for each irreducible that the rule contains."""
    only_permutes = not rule.pieces and rule.permutes
    return _of_permutations(rule) if only_permutes else _merged(_found_parts(rule))


def invariants(rule: Rule) -> Sparse:
    """An orthonormal basis of the vectors that the group fixes."""
    if isinstance(rule, Outer) or (isinstance(rule, Tensor) and isinstance(rule.right, Trivial)):
        return paired(invariants(rule.left), 1, invariants(rule.right), 1)
    if isinstance(rule, Sum):
        return sparse.block_diag(list(map(invariants, rule.summands)), format="csc")
    if rule.points is not None:
        return invariant_vectors(rule.points)
    fixed = (part.embedding for part in parts_of(rule) if part.irreducible.is_trivial)
    return next(fixed, sparse.csc_array((rule.dimension, 0)))


def _of_permutations(rule: Rule) -> list[Part]:
    return [_part(rule.group, component, partial(_stacked, rule)) for component in permuted_components(rule)]


def _found_parts(rule: Rule) -> Iterator[Part]:
    """Yield parts that together fill the space. Several may hold the same irreducible."""
    match rule:
        case Sum():
            start = 0
            for summand in rule.summands:
                for part in parts_of(summand):
                    yield replace(part, embed=partial(_shifted, part, start, rule.dimension))
                start += summand.dimension
        # A product of two permutation groups has mixing elements of its own, which no factor knows.
        case Outer(ProductGroup()):
            yield from _of_pairs(parts_of(rule.left), parts_of(rule.right), partial(_of_outer, rule.group))
        case Tensor():
            sides = parts_of(rule.left), parts_of(rule.right)
            # Saved networks rest on the bases that `_of_tensor` gives, so it is used wherever it can be.
            largest = [max(part.irreducible.dimension for part in side) for side in sides]
            is_large = math.prod(largest) > MAX_BLOCK
            yield from _of_pairs(*sides, _factor_by_factor if is_large else _of_tensor)
        case _ if rule.permutes:
            yield from _of_permutations(rule)
        case Power() if rule.dimension > _SMALL_POWER:
            yield from _of_power(rule)
        case Spherical() | Specht():
            whole = Component(sparse.eye_array(rule.dimension, format="csc"), rule.dimension)
            yield _part(rule.group, whole, partial(_stacked, rule))
        case _:
            yield from _of_blocks(rule)


def _merged(found: Iterable[Part]) -> list[Part]:
    classes: list[list[tuple[Part, Sparse | None]]] = []
    for part in found:
        for members in classes:
            change = part.irreducible.intertwiner(members[0][0].irreducible)
            if change is not None:
                members.append((part, change))
                break
        else:
            classes.append([(part, None)])
    merged = []
    for members in classes:
        multiplicity = sum(part.multiplicity for part, _ in members)
        merged.append(Part(members[0][0].irreducible, multiplicity, partial(_aligned, members)))
    return merged


def _of_pairs(
    lefts: list[Part], rights: list[Part], split: Callable[[Irreducible, Irreducible], list[Part]]
) -> Iterator[Part]:
    for left, right in product(lefts, rights):
        for piece in split(left.irreducible, right.irreducible):
            count = left.multiplicity * right.multiplicity * piece.multiplicity
            yield Part(piece.irreducible, count, partial(_in_each_pair, left, right, piece))


def _of_power(rule: Power) -> Iterator[Part]:
    """Split a larger space that is built in a simpler way, and keep what lies in the power."""
    require_entries(rule.dimension**2, "the change of basis", matrices.COUNT_INSTEAD)
    if rule.degree > _HIGHEST_POWER:
        raise TooLargeError(f"a power is split up to the degree {_HIGHEST_POWER}; {matrices.COUNT_INSTEAD}.")
    if (
        isinstance(rule, Symmetric)
        and Harmonics(rule.group, rule.base, rule.degree).dimension <= _SMALL_POWER
    ):
        yield from _by_harmonics(rule)
        return
    if isinstance(rule, Harmonics):
        parts, inside = parts_of(Symmetric(rule.group, rule.base, rule.degree)), rule.basis
    else:
        lower = power_of(type(rule), rule.base, rule.degree - 1)
        parts = _merged(_of_pairs(parts_of(lower), parts_of(rule.base), _factor_by_factor))
        inside = rule.steps[-1]
    for part in parts:
        if (basis := orthonormal_copies(inside.T @ part.embedding, part.irreducible.dimension)).size:
            multiplicity = basis.shape[1] // part.irreducible.dimension
            yield Part(part.irreducible, multiplicity, partial(sparse.csc_array, basis))


def _by_harmonics(rule: Symmetric) -> Iterator[Part]:
    """A polynomial is a sum of harmonics times powers of ‖x‖², each of which scales all harmonics of a degree alike."""
    raising = sparse.eye_array(rule.dimension, format="csc")
    for degree in range(rule.degree, -1, -2):
        harmonics, inside = power_of(Harmonics, rule.base, degree), raising
        if isinstance(harmonics, Harmonics):
            inside, raising = raising @ harmonics.basis, raising @ harmonics.times_square
        inside = inside / np.linalg.norm(inside[:, [0]].data)
        for part in parts_of(harmonics):
            yield replace(part, embed=partial(in_each_copy, inside, part.embedding))


def _factor_by_factor(a: Irreducible, b: Irreducible) -> list[Part]:
    """Split a tensor product. For a product of two groups, each one's far smaller product is split by itself."""
    if not (isinstance(a, ProductIrreducible) and isinstance(b, ProductIrreducible)):
        return _of_tensor(a, b)
    sides = _factor_by_factor(a.left, b.left), _factor_by_factor(a.right, b.right)
    sizes = [each.dimension for each in (a.left, b.left, a.right, b.right)]
    rows = np.arange(math.prod(sizes)).reshape(sizes).swapaxes(1, 2).ravel()
    return [
        replace(part, embed=partial(_with_rows, part, rows))
        for part in _of_pairs(*sides, partial(_of_outer, a.group))
    ]


def _of_tensor(left: Irreducible, right: Irreducible) -> list[Part]:
    """The Clebsch-Gordan decomposition."""
    for own, other in ((left, right), (right, left)):
        if other.is_trivial:
            return [Part(own, 1, partial(sparse.eye_array, own.dimension, format="csc"))]
    _require_block(left.dimension * right.dimension, len(left.matrices))
    elements = [np.kron(a, b) for a, b in zip(left.elements, right.elements, strict=True)]
    algebra = np.kron(left.algebra, np.eye(right.dimension)) + np.kron(np.eye(left.dimension), right.algebra)
    return _of_dense(left.group, np.concatenate([np.reshape(elements, (-1, *algebra.shape[1:])), algebra]))


def _of_outer(group: CompactGroup, left: Irreducible, right: Irreducible) -> list[Part]:
    write = partial(_outer_matrices, left, right)
    parts = [_part(group, piece, write) for piece in split_product(left.alone(), right.alone())]
    if left.imaginary_units and right.imaginary_units:
        return parts
    own = parts[0].irreducible
    whole = ProductIrreducible(group, own.dimension, own.imaginary_units, own.write, left=left, right=right)
    return [replace(parts[0], irreducible=whole)]


def _outer_matrices(left: Irreducible, right: Irreducible) -> list[Sparse]:
    left_one, right_one = sparse.eye_array(left.dimension), sparse.eye_array(right.dimension)
    return [
        sparse.kron(*pair, format="csc")
        for own, other in ((left.elements, right.elements), (left.algebra, right.algebra))
        for pair in [*((a, right_one) for a in own), *((left_one, b) for b in other)]
    ]


def _of_blocks(rule: Rule) -> Iterator[Part]:
    """Split each set of coordinates that the matrices keep. Equal blocks, such as one for each node, split once."""
    by_size = cells_by_size(rule.coordinate_blocks)
    count = len(rule.group._mixing_elements) + len(rule.group.algebra)
    for blocks in by_size:
        _require_block(blocks.shape[1], count * len(blocks))
    stack = _stacked(rule)
    for blocks in by_size:
        size = blocks.shape[1]
        dense = np.zeros((len(blocks), len(stack), size, size))
        for index, matrix in enumerate(stack):
            entries = matrix[blocks.ravel()][:, blocks.ravel()].tocoo()
            dense[entries.row // size, index, entries.row % size, entries.col % size] = entries.data
        alike: dict[bytes, list[int]] = {}
        for index, block in enumerate(dense):
            alike.setdefault(block.tobytes(), []).append(index)
        for indices in alike.values():
            for part in _of_dense(rule.group, dense[indices[0]]):
                embed = partial(_in_each_block, part, blocks[indices], rule.dimension)
                yield Part(part.irreducible, part.multiplicity * len(indices), embed)


def _of_dense(group: CompactGroup, stack: Floats) -> list[Part]:
    found = split_block(stack, group._precision)
    return [_part(group, copies.as_component(), stack.copy) for copies in found]


def _part(group: CompactGroup, component: Component, write: Callable[[], Iterable[Sparse]]) -> Part:
    """Make a part of a component. `write` gives the matrices of the space that the component lies in."""
    own = partial(_on_first_copy, component, write)
    irreducible = Irreducible(group, component.dimension, component.imaginary_units, own, component.name)
    return Part(irreducible, component.multiplicity, component.embedding.copy)


def _on_first_copy(component: Component, write: Callable[[], Iterable[Sparse]]) -> Floats:
    stack, size = list(write()), component.dimension
    require_entries(len(stack) * size**2, "the matrices of this irreducible", "use a smaller representation")
    basis = component.embedding[:, :size].toarray()
    return np.reshape([basis.T @ (matrix @ basis) for matrix in stack], (-1, size, size))


@cached_on_owner
def _stacked(rule: Rule) -> list[Sparse]:
    elements = map(rule.at, rule.group._mixing_elements)
    scales = algebra_scales(rule.group).flat
    algebra = [a / scale for a, scale in zip(rule.algebra_matrices, scales, strict=True)]
    return [*map(matrices.numeric, elements), *algebra]


def _require_block(size: int, count: int) -> None:
    if size > MAX_BLOCK:
        raise TooLargeError(
            f"these matrices mix {size:,} coordinates, and the limit is {MAX_BLOCK:,}; "
            "build the representation from smaller ones, with +, tensor and outer."
        )
    require_entries(count * size**2, "splitting these matrices", "use fewer generators")


def _with_rows(part: Part, rows: Ints) -> Sparse:
    return part.embedding[rows]


def _shifted(part: Part, start: int, size: int) -> Sparse:
    own = part.embedding
    return sparse.csc_array((own.data, own.indices + start, own.indptr), shape=(size, own.shape[1]))


def _in_each_pair(left: Part, right: Part, piece: Part) -> Sparse:
    pairs = paired(left.embedding, left.irreducible.dimension, right.embedding, right.irreducible.dimension)
    return in_each_copy(pairs, piece.embedding)


def _in_each_block(part: Part, blocks: Ints, size: int) -> Sparse:
    selection = sparse.eye_array(size, format="csc")[:, blocks.ravel()]
    return in_each_copy(selection, part.embedding)


def _aligned(members: list[tuple[Part, Sparse | None]]) -> Sparse:
    pieces = [
        part.embedding if change is None else in_each_copy(part.embedding, change) for part, change in members
    ]
    return sparse.hstack(pieces, format="csc")
