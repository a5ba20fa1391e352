"""The irreducible characters of one direct factor: a row for each, a column for each class."""

from fractions import Fraction
from functools import cache

import numpy as np
from scipy import sparse

from symtheory._core.types import Array, Floats, Ints, Sparse
from symtheory.groups.permutations.action import element_order
from symtheory.groups.permutations.conjugacy import (
    Classes,
    CycleTypes,
    ListedClasses,
    partitions,
    without_strips,
)
from symtheory.reps.cyclotomic import Number, number

_WHOLE = 1e-3  # a count this far from a whole number is more than rounding
_DISTINCT = 1e-7  # with closer eigenvalues, the eigenvectors would keep under nine digits
_PIECE = 1 << 19  # products looked up at a time


def irreducibles(classes: Classes) -> Array:
    if isinstance(classes, CycleTypes):
        return _symmetric(classes)
    return _abelian(classes) if max(classes.sizes) == 1 else _general(classes)


def _symmetric(classes: CycleTypes) -> Array:
    """The Murnaghan-Nakayama rule, a whole column at a time."""

    @cache
    def shapes(n: int) -> dict[tuple[int, ...], int]:
        return {shape: index for index, shape in enumerate(partitions(n))}

    @cache
    def strips(n: int, length: int) -> Sparse:
        """±1 for each way to remove a border strip."""
        rows, columns, signs = [], [], []
        for shape, row in shapes(n).items():
            for rest, sign in without_strips(shape, length):
                rows.append(row)
                columns.append(shapes(n - length)[rest])
                signs.append(sign)
        return sparse.csr_array((signs, (rows, columns)), (len(shapes(n)), len(shapes(n - length))), np.int64)

    @cache
    def column(lengths: tuple[int, ...]) -> Ints:
        if not lengths:
            return np.ones(1, np.int64)
        return np.asarray(strips(sum(lengths), lengths[0]) @ column(lengths[1:]))

    return np.array([column(lengths) for lengths in classes.types]).T.astype(object)


def _abelian(classes: ListedClasses) -> Array:
    """Add one generator at a time. If s^r is the first power that is known, χ(s) is any r-th root of χ(s^r)."""
    order = classes.group.order
    known: Ints = np.zeros(1, dtype=np.intp)
    logs = np.zeros((1, 1), dtype=np.int32)  # χ(g) = e(logs / order)
    for s in classes.group._action.dense():
        step, cosets = classes.listing.left_multiplication(s), [known]
        place = {element: index for index, element in enumerate(known.tolist())}
        while (power := int(step[cosets[-1][0]])) not in place:
            cosets.append(step[cosets[-1]])
        r = len(cosets)
        exponents = np.arange(r, dtype=np.int32)
        roots = (logs[:, place[power], None] + order * exponents) // r
        logs = (roots[:, :, None, None] * exponents[:, None] + logs[:, None, None, :]) % order
        known, logs = np.concatenate(cosets), logs.reshape(len(logs) * r, -1)
    values = np.empty(order, dtype=object)
    for log in np.unique(logs).tolist():
        values[log] = number([(Fraction(log, order), 1)])
    return values[logs[:, np.argsort(classes.labels[known])]]


def _general(classes: ListedClasses) -> Array:
    """Burnside's method in floats, made exact by Dixon's idea.

    The eigenvalues of ρ(g) are roots of unity. How often each occurs is a whole number, and a Fourier
    transform of χ over the powers of g, so rounding it gives χ(g) exactly.
    """

    @cache
    def value(order: int, turns: tuple[int, ...], counts: tuple[int, ...]) -> Number:
        return number((Fraction(j, order), c) for j, c in zip(turns, counts, strict=True))

    powers = [_power_classes(classes, g) for g in classes.representatives]
    approximate = _central_eigenvectors(classes, powers)
    table = np.empty(approximate.shape, dtype=object)
    for column, cycle in enumerate(powers):
        counts = np.fft.fft(approximate[:, cycle], axis=1) / len(cycle)
        whole = counts.real.round().astype(np.int64)
        if np.abs(counts - whole).max() > _WHOLE or whole.min() < 0:
            raise ArithmeticError("rounding errors spoilt this character table; please report the group.")
        if (_coprime_powers(cycle) == column).all():  # a rational class
            table[:, column] = approximate[:, column].real.round().astype(np.int64).tolist()
            continue
        spectra = sparse.csr_array(whole)
        turns, times = (np.split(each, spectra.indptr[1:-1]) for each in (spectra.indices, spectra.data))
        table[:, column] = [
            value(len(cycle), tuple(j.tolist()), tuple(c.tolist())) for j, c in zip(turns, times, strict=True)
        ]
    return table


def _coprime_powers(cycle: Ints) -> Ints:
    """From the classes of g⁰, g¹, ..., return those of the powers that generate the same cyclic group as g."""
    return np.compress(np.gcd(np.arange(len(cycle)), len(cycle)) == 1, cycle)


def _power_classes(classes: ListedClasses, g: Ints) -> Ints:
    """The classes of g⁰, g¹, ... up to g's order."""
    images = [classes.listing.base]
    for _ in range(element_order(g) - 1):
        images.append(g[images[-1]])
    return classes.labels[classes.listing.numbers(np.array(images).T)]


def _central_eigenvectors(classes: ListedClasses, powers: list[Ints]) -> Array:
    """Return the common eigenvectors of multiplication by the class sums, which are the characters.

    A random Hermitian mix of these has distinct eigenvalues once enough classes are in it. Small classes
    are the cheap ones, and one that generates the same cyclic groups as another adds nothing.
    """
    sizes, rng = np.array(classes.sizes), np.random.default_rng(0)
    generating = [_coprime_powers(cycle) for cycle in powers]
    useful = [j for j in np.argsort(sizes, kind="stable").tolist() if j and j == generating[j].min()]
    parts: list[Sparse] = []
    while True:
        # Each round at least doubles the work, unless the eigenproblem itself is the larger part.
        budget = sizes[useful[: len(parts) + 1]].sum() * 2 + len(sizes) ** 2 // 100
        wanted = max(len(parts) + 1, int(np.searchsorted(np.cumsum(sizes[useful]), budget)))
        parts += [sparse.csr_array(_class_matrix(classes, j)) for j in useful[len(parts) : wanted]]
        mix = sum(complex(*rng.standard_normal(2)) * part for part in parts).toarray()  # type: ignore[union-attr]
        values, vectors = np.linalg.eigh(mix + mix.conj().T)
        if np.diff(values).min() > _DISTINCT * np.abs(values).max():
            phases = np.abs(vectors[0]) / vectors[0]
            return (vectors * phases).T * np.sqrt(classes.group.order / sizes)


def _class_matrix(classes: ListedClasses, j: int) -> Floats:
    """Multiplication by the mean of class j, in the orthonormal basis of the class sums."""
    count, members = len(classes.sizes), classes.members[j]
    representatives = np.array(classes.representatives).astype(classes.listing.base_images.dtype)
    hits = np.zeros(count * count)
    for piece in np.array_split(members, 1 + len(members) * count // _PIECE):
        products = representatives[:, classes.listing.base_images[:, piece]].transpose(1, 0, 2)
        landed = classes.labels[classes.listing.numbers(products)] + count * np.arange(count)[:, None]
        hits += np.bincount(landed.ravel(), minlength=count * count)
    roots = np.sqrt(classes.sizes)
    return np.asarray(hits.reshape(count, count) * roots[:, None] / roots / len(members))
