"""Q_G for any function, and the error of approximate equivariance."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.backends.cpu import keep_freed_memory
from symtheory._core.checks import real_array, whole_number
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Seed
from symtheory.columns.frames import values_of
from symtheory.columns.layout import Layout
from symtheory.groups import trivial
from symtheory.groups.compact_group import LARGEST_LISTED, Element
from symtheory.reps import matrices
from symtheory.reps.binding import bind, on_frame, require_own_order
from symtheory.reps.projection.projection import Projection, Symmetry, as_projection
from symtheory.reps.representation import Representation

Function = Callable[[Floats], Any]

_SMALL = 64  # up to this size, a dense product is done before a sparse one has started


def symmetrise(
    f: Function, symmetry: Symmetry | None, *, elements: int | None = None, rng: Seed = None
) -> Function:
    """(Qf)(x) = mean over g of ψ(g)⁻¹ f(φ(g) x), for an f that maps rows (n, d) to rows (n, k).

    A group of order up to 2,000 is listed, and the result is exactly equivariant. For a larger or a
    continuous one, say how many uniform `elements` to average; the result is then off by about
    1/√elements of f⊥.

    >>> from symtheory import group
    >>> symmetrise(lambda X: X**2 * [1, 0], group("S2"))([[2.0, 4.0]])
    array([[2., 8.]])
    """
    if symmetry is None:
        return f
    Q = as_projection(symmetry)
    if elements is not None:
        generator = np.random.default_rng(rng)
        chosen = [Q.group.haar(generator) for _ in range(whole_number(elements, "elements"))]
    elif Q.group.is_listable:
        chosen = list(Q.group.elements())
    else:
        raise ValueError(
            f"the group is continuous or has over {LARGEST_LISTED:,} elements; pass elements= to average a sample."
        )
    bound, pairs = Q, list[tuple[Any, Any]]()

    def averaged(X: Any) -> Floats:
        nonlocal bound, pairs
        rows = as_rows(X, "X", Q)
        if not pairs:  # only a first call shows whether f has a single output
            bound = rows_and_projection(f, symmetry, rows)[1]
            pairs = list(_matrices(bound, chosen))
        total = sum(evaluate(f, rows @ phi.T, bound.shape[1]) @ psi for phi, psi in pairs)
        return np.asarray(total / len(pairs))

    return averaged


@dataclass(frozen=True)
class EquivarianceError:
    """The largest ‖f(φ(g) x) − ψ(g) f(x)‖ / ‖x‖ over all g and x lies between `lower` and `upper`."""

    lower: float
    upper: float


def equivariance_error(
    f: Function | Any, symmetry: Symmetry | None, X: Any = None, *, elements: int = 100, rng: Seed = None
) -> EquivarianceError:
    """Bound how far a matrix W, which stands for x ↦ x @ W, or a function of rows is from being equivariant.

    A group of order up to 2,000 is listed, and then a matrix's error is exact. Of a larger one, the
    generators and some random `elements` are tried, and ‖W⊥‖₂ ≤ error ≤ 2 ‖W⊥‖₂ bounds the rest. A
    function is tried at the rows of `X`, which can only give a lower bound.

    >>> from symtheory import group
    >>> equivariance_error([[1, 0], [0, 4]], group("S2"))
    EquivarianceError(lower=3.0, upper=3.0)
    """
    if not callable(f):
        W = real_array(f.toarray() if sparse.issparse(f) else values_of(f), "f")
        W = W[:, None] if W.ndim == 1 else W
        Q = on_frame(_for_shape(symmetry, W.shape[-2:]), f)
    elif X is None:
        raise ValueError(
            "a function's error is measured at given inputs; pass X with one sample in each row."
        )
    else:
        X, Q = rows_and_projection(f, symmetry, X)
    is_listed, generator = Q.group.is_listable, np.random.default_rng(rng)
    if is_listed:
        chosen = list(Q.group.elements())
    else:
        drawn = (Q.group.haar(generator) for _ in range(whole_number(elements, "elements")))
        chosen = [*Q.group.generating_elements[:elements], *drawn]
    if not callable(f):
        rest = float(np.linalg.norm(Q.complement(W), 2))
        worst = _largest_norm(phi.T @ W @ psi - W for phi, psi in _matrices(Q, chosen))
        if is_listed:
            return EquivarianceError(worst, worst)
        return EquivarianceError(max(worst, rest), max(worst, 2 * rest))
    X = X[X.any(axis=1)]
    if not len(X):
        raise ValueError("X has no row other than zero, and the error is relative to ‖x‖.")
    values, lengths = evaluate(f, X, Q.shape[1]), np.linalg.norm(X, axis=1)
    gaps = (evaluate(f, X @ phi.T, Q.shape[1]) - values @ psi.T for phi, psi in _matrices(Q, chosen))
    worst = max(float((np.linalg.norm(gap, axis=1) / lengths).max()) for gap in gaps)
    return EquivarianceError(worst, math.inf)


def _largest_norm(maps: Iterable[Floats]) -> float:
    """Return the largest spectral norm. Cholesky's method tells far sooner than the norm whether a map can beat it."""
    keep_freed_memory()
    largest = 0.0
    for A in maps:
        if np.linalg.norm(A) > largest and not (largest and _is_contraction(A / largest)):
            largest = max(largest, float(np.linalg.norm(A, 2)))
    return largest


def _is_contraction(A: Floats) -> bool:
    gram = A.T @ A if len(A) > A.shape[1] else A @ A.T
    try:
        np.linalg.cholesky(np.eye(len(gram)) * (1 + ROUNDING) - gram)
    except np.linalg.LinAlgError:
        return False
    return True


def evaluate(f: Function, X: Floats, k: int, name: str = "f") -> Floats:
    values = real_array(f(X.copy()), f"{name}(X)")  # f may change its argument
    values = values[:, None] if values.ndim == 1 else values
    if values.shape != (len(X), k):
        raise ValueError(
            f"{name}(X) has shape {values.shape}; for X of shape {X.shape}, return {(len(X), k)}."
        )
    return values


def moved_at_random(f: Function, X: Floats, Q: Projection, rng: np.random.Generator) -> Floats:
    """ψ(g)⁻¹ f(φ(g) x), with a fresh g for each row."""
    elements = [Q.group.haar(rng) for _ in X]
    if Q.is_natural:
        moved = np.take_along_axis(X, np.argsort(elements, axis=1), axis=1)
        return np.take_along_axis(evaluate(f, moved, Q.shape[1]), np.array(elements), axis=1)
    pairs = list(_matrices(Q, elements))
    values = evaluate(f, np.array([phi @ x for x, (phi, _) in zip(X, pairs, strict=True)]), Q.shape[1])
    return np.array([psi.T @ y for y, (_, psi) in zip(values, pairs, strict=True)])


def _matrices(Q: Projection, elements: Iterable[Element]) -> Iterable[tuple[Any, Any]]:
    for g in elements:
        phi = _factor(Q.phi, g)
        yield phi, phi if Q.psi is Q.phi else _factor(Q.psi, g)


def _factor(phi: Representation, g: Element) -> Any:
    matrix = matrices.numeric(phi._rule.at(g))
    return matrix.toarray() if phi.dimension <= _SMALL else matrix


def rows_and_projection(f: Function, symmetry: Symmetry | None, X: Any) -> tuple[Floats, Projection]:
    """Return a function's inputs, and the projection for its outputs. Two rows show whether it has only one."""
    rows = as_rows(X, "X", as_projection(trivial(np.shape(X)[-1]) if symmetry is None else symmetry))
    if isinstance(symmetry, Projection):
        return rows, symmetry
    return rows, _for_shape(symmetry, (rows.shape[1], math.prod(np.shape(f(rows[:2].copy()))[1:])))


def _for_shape(symmetry: Symmetry | None, shape: tuple[int, ...]) -> Projection:
    """Return the projection for maps of a shape. A shape that does not suit the symmetry is refused later."""
    if symmetry is None or shape == (as_projection(symmetry).shape[0], 1):
        return bind(symmetry, Layout.of(shape[0]), Layout.of(shape[1])).projection
    return as_projection(symmetry)


def as_rows(value: Any, name: str, Q: Projection) -> Floats:
    rows, width = real_array(values_of(value), name), Q.shape[0]
    if rows.ndim != 2 or rows.shape[1] != width:
        raise ValueError(f"{name} has shape {rows.shape}; pass one sample of {width} numbers in each row.")
    require_own_order(Q, value, name)
    return rows
