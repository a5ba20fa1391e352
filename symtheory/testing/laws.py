"""The laws of representations and projections. Each check raises an `AssertionError` that names the broken law."""

import json
import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np

from symtheory._core.types import Floats, Seed
from symtheory.groups import CompactGroup
from symtheory.groups.compact.matrix_group import MatrixGroup
from symtheory.reps import Projection, Representation, Symmetry, as_projection
from symtheory.reps.facts import algebra_matrices, has_exact_entries, matrix_at, precision_of
from symtheory.reps.projection.projection import require_dense_maps
from symtheory.reps.projection.saving import projection_data, read_projection
from symtheory.reps.representation import as_representation

_ELEMENTS = 3
_EXACT = 1e-9  # far above rounding, and far below any real mistake
_SINGLE = 1e-4  # the same for a function that computes in float32
_WORD_LENGTH = 50  # a random element's matrix is off by about this many errors of the generators'
_LARGEST_SOLVED = 400  # up to this many entries, the equations of equivariance are also solved directly


def error_of(Q: Projection) -> float:
    """Return the absolute error to expect in the matrices of random elements."""
    return _EXACT if has_exact_entries(Q) else max(_EXACT, _WORD_LENGTH * precision_of(Q.group).noise)


def _require(law: str, left: Floats | float, right: Floats | float, error: float = _EXACT) -> None:
    miss = float(np.abs(np.subtract(left, right)).max(initial=0))
    if not miss <= error * max(1, np.abs(right).max(initial=0)):
        raise AssertionError(f"the law {law!r} fails, by {miss:.3g}.")


def check_representation(phi: Representation | CompactGroup, *, rng: Seed = 0) -> None:
    """Check that φ is orthogonal, that its algebra is antisymmetric, and that random elements are members."""
    phi, generator = as_representation(phi, "phi"), np.random.default_rng(rng)
    G, identity, error = phi.group, np.eye(phi.dimension), error_of(Projection(phi))
    _require("the identity acts as the identity", matrix_at(phi, G.identity).toarray(), identity)
    for g, image in zip(G.generating_elements, phi.images, strict=True):
        _require("a generator acts by its image", matrix_at(phi, g).toarray(), image, error)
    for a in algebra_matrices(phi):
        _require("the algebra is antisymmetric", a.toarray(), -a.toarray().T)
    for _ in range(_ELEMENTS):
        g, h = G.haar(generator), G.haar(generator)
        if not G.has(g):
            raise AssertionError("the law 'a random element is an element' fails.")
        at_g, at_h, at_product = (matrix_at(phi, x).toarray() for x in (g, h, G.product(g, h)))
        _require("φ(g) is orthogonal", at_g.T @ at_g, identity, error)
        _require("φ(gh) = φ(g) φ(h)", at_product, at_g @ at_h, error)


def check_projection(
    function: Callable[[Floats], Any] | Symmetry | None = None,
    symmetry: Symmetry | None = None,
    *,
    rng: Seed = 0,
) -> None:
    """Check that a function of one d x k array is the orthogonal projection onto a symmetry's equivariant maps.

    Given a symmetry alone, it checks that symmetry's own Q, in all the forms that it offers.

    >>> from symtheory import group
    >>> check_projection(lambda W: (W + W[::-1, ::-1]) / 2, group("S2"))
    >>> check_projection(lambda W: np.full((2, 2), W.mean()), group("S2"))
    Traceback (most recent call last):
    AssertionError: the law 'Q keeps every equivariant map' fails, ...
    """
    if function is None:
        function, symmetry = symmetry, None
    if symmetry is None and callable(function) and not isinstance(function, Symmetry):
        raise TypeError("pass the symmetry too, as in check_projection(function, symmetry).")
    Q, generator = as_projection(function if symmetry is None else symmetry), np.random.default_rng(rng)
    if symmetry is None:
        _check_laws(Q, Q, generator)
        _check_forms(Q, generator.standard_normal(Q.shape))
    elif callable(function):
        _check_laws(function, Q, generator)
    else:
        raise TypeError(
            f"function is {reprlib.repr(function)}; pass a function of one d x k array, then the symmetry."
        )


def _check_laws(function: Callable[[Floats], Any], Q: Projection, rng: np.random.Generator) -> None:
    def project(W: Floats) -> Floats:
        # The function may change its argument, or reuse its result.
        result = np.array(function(W.copy()), dtype=float)
        if result.shape != Q.shape:
            raise AssertionError(f"the law 'Q keeps the shape {Q.shape}' fails: it returns {result.shape}.")
        return result

    require_dense_maps(Q)
    V, W = rng.standard_normal((2, *Q.shape))
    digits = np.asarray(function(W.copy())).dtype
    exact = _SINGLE if digits == np.float32 else _EXACT
    kept, error = project(W), max(exact, error_of(Q))
    _require("Q is linear", project(V - 3 * W), project(V) - 3 * kept, exact)
    _require("Q is idempotent", project(kept), kept, exact)
    _require("Q is self-adjoint", np.vdot(project(V), W) / W.size**0.5, np.vdot(V, kept) / W.size**0.5, exact)
    for left, right in _equations(Q):
        _require("Q(W) commutes with the generators and the algebra", left @ kept, kept @ right, error)
    for g in (Q.group.haar(rng) for _ in range(_ELEMENTS)):
        left, right = matrix_at(Q.phi, g).toarray(), matrix_at(Q.psi, g).toarray()
        _require("Q(W) is equivariant", left @ kept, kept @ right, error)
        _require("Q is constant on orbits", project(left @ W @ right.T), kept, error)
    _require("Q keeps every equivariant map", project(Q(V)), Q(V), error)


def _check_forms(Q: Projection, W: Floats) -> None:
    kept, error, basis = Q(W), error_of(Q), Q.basis
    _require("Q projects a stack map by map", Q(np.array([[-W], [W]]))[1, 0], kept)
    _require("the basis has rank columns", basis.shape[1], Q.rank)
    _require("the basis is orthonormal", (basis.T @ basis).toarray(), np.eye(Q.rank))
    _require("Q = B Bᵀ", basis @ (basis.T @ W.ravel()), kept.ravel())
    _require("the components add up to the rank", sum(part.rank for part in Q.components), Q.rank)
    _require("the components span Q's range", _by_components(Q, W), kept)
    _require("the labels differ", len({part.label for part in Q.components}), len(Q.components))
    if W.size <= _LARGEST_SOLVED:
        _require("Q keeps every equivariant map", _solution_count(Q), Q.rank)

    saved = read_projection(json.loads(json.dumps(projection_data(Q))))
    _require("a saved projection is the same", saved(W), kept, error)
    is_known_kind = type(saved.group) is type(Q.group) or not isinstance(saved.group, MatrixGroup)
    if is_known_kind and (saved != Q or hash(saved) != hash(Q)):
        raise AssertionError("the law 'a saved projection is equal' fails.")


def _equations(Q: Projection) -> list[tuple[Floats, Floats]]:
    equations = list(zip(Q.phi.images, Q.psi.images, strict=True))
    for a, left, right in zip(Q.group.algebra, algebra_matrices(Q.phi), algebra_matrices(Q.psi), strict=True):
        equations.append((left.toarray() / abs(a).max(), right.toarray() / abs(a).max()))
    return equations


def _solution_count(Q: Projection) -> int:
    d, k = Q.shape
    rows = [np.kron(left, np.eye(k)) - np.kron(np.eye(d), right.T) for left, right in _equations(Q)]
    rank = np.linalg.matrix_rank(np.vstack([np.zeros(d * k), *rows]), precision_of(Q.group).signal)
    return d * k - int(rank)


def _by_components(Q: Projection, W: Floats) -> Floats:
    kept = np.zeros(Q.shape)
    for part in Q.components:
        inputs, outputs, units = part.inputs, part.outputs, part.units
        weights = np.einsum("dia,uab,kjb,dk->iju", inputs, units, outputs, W, optimize=True) / units.shape[1]
        kept += np.einsum("iju,dia,uab,kjb->dk", weights, inputs, units, outputs, optimize=True)
    return kept
