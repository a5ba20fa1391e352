"""The parts of Θ⊥ that disturb the tied fit: see section 4 of docs/theory.md."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Array, Floats, Scalar
from symtheory.reps import Projection
from symtheory.reps.decomposition.alike import Alike
from symtheory.reps.facts import shared_kinds, was_given_floats
from symtheory.theory.formulas import Kind, Leak


def leak_sizes(theta: Floats, Q: Projection) -> dict[tuple[Kind, Leak], Scalar]:
    """Return the squared norm of each part of Θ⊥."""
    return {key: sum((part**2).sum() for part in parts) for key, parts in _parts(theta[None], Q).items()}


def exact_leak_sizes(theta: Array, Q: Projection) -> dict[tuple[Kind, Leak], Scalar]:
    """Return those norms exactly. Each is a quadratic form in Θ, whose matrix is found in floats."""
    from symtheory.reps.projection.exact import recognised

    flat, sizes = theta.ravel(), {}
    for key, parts in _parts(np.eye(theta.size).reshape(-1, *theta.shape), Q).items():
        images = np.hstack([part.reshape(theta.size, -1) for part in parts])
        form = images @ images.T
        rows, columns = np.nonzero(np.abs(form) > 10 * ROUNDING)
        if (entries := recognised(form[rows, columns])) is None:
            require_floats(theta, Q, "where its coefficients are small fractions or their roots")
            entries = form[rows, columns]
        sizes[key] = sum(entries * flat[rows] * flat[columns])
    return sizes


def require_floats(theta: Array, Q: Projection, condition: str) -> None:
    """Refuse to go on in floats if all the input is exact."""
    import sympy

    if not (was_given_floats(Q) or sympy.Matrix(theta).has(sympy.Float)):
        raise ValueError(
            f"the tied fit's formula for a theta that is not equivariant is exact only {condition}; "
            "for one with rounded coefficients, pass sympy.Matrix(theta).evalf()."
        )


def _parts(maps: Floats, Q: Projection) -> dict[tuple[Kind, Leak], list[Floats]]:
    parts, rests = defaultdict(list), Q.complement(maps)
    for inputs, outputs in shared_kinds(Q):
        for leak, part in _split(rests, inputs, outputs):
            parts[(*inputs.kind, outputs.multiplicity), leak].append(part)
    return parts


def _split(rests: Floats, inputs: Alike, outputs: Alike) -> Iterator[tuple[Leak, Floats]]:
    """The orthogonal parts of a stack of non-equivariant maps that land in the outputs of some irreducibles."""
    (count, d, k), (D, e, m), c = rests.shape, inputs.kind, inputs.count
    U, V = inputs.at_nodes(inputs.bases[0]), outputs.at_nodes(outputs.bases[0])
    landing = (V.T @ rests.reshape(-1, k).T).reshape(-1, count, d).transpose(2, 1, 0).reshape(d, -1)
    own = (U.T @ landing).reshape(c, m * D, count, c, -1)
    own *= np.eye(c)[:, None, None, :, None]  # what each irreducible's outputs get from its own inputs
    other = landing - U @ own.reshape(c * m * D, -1)
    yield Leak.OTHER_INPUTS, other.reshape(d, count, -1).swapaxes(0, 1)
    T = own.diagonal(0, 0, 3).reshape(m, D, count, -1, D, c).transpose(2, 5, 0, 3, 1, 4)
    units = inputs.units().swapaxes(0, 1)[:, :, None, None]
    if e == 2:
        J = units[0]
        linear, antilinear = (T - J @ T @ J) / 2, (T + J @ T @ J) / 2
        yield Leak.ANTILINEAR_SYMMETRIC, (antilinear + antilinear.mT) / 2
        if e < D:  # otherwise these parts are empty, and their factors may be 0/0
            yield Leak.ANTILINEAR_SKEW, (antilinear - antilinear.mT) / 2
            yield Leak.HERMITIAN, linear  # i swaps the Hermitian and the skew part, so they have one factor
    else:
        # T = Σ A_u u over the units u. This takes each A_u to its adjoint and leaves the u alone.
        adjoint = T.mT if e == 1 else -(T.mT + sum(u @ T.mT @ u for u in units)) / 2
        if e < D:
            yield Leak.HERMITIAN, (T + adjoint) / 2
        if D > 1:
            yield Leak.SKEW_HERMITIAN, (T - adjoint) / 2
