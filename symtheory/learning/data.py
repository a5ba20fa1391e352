"""Checks that the estimators share."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.utils.validation import check_consistent_length, validate_data

from symtheory._core.checks import whole_number
from symtheory._core.types import Floats
from symtheory.groups import trivial
from symtheory.reps import Projection, Representation, as_projection

_AS_FLOATS = {"dtype": np.float64, "ensure_all_finite": False}


def training_data(estimator: Any, X: Any, y: Any) -> tuple[Floats, Floats]:
    inputs, outputs = validate_data(
        estimator, X, y, validate_separately=(_AS_FLOATS, {**_AS_FLOATS, "ensure_2d": False})
    )
    check_consistent_length(inputs, outputs)
    return _finite(inputs, X, "X"), _finite(outputs, y, "y")


def new_data(estimator: Any, X: Any) -> Floats:
    return _finite(validate_data(estimator, X, reset=False, **_AS_FLOATS), X, "X")


def _finite(values: Floats, given: Any, name: str) -> Floats:
    if np.isfinite(values).all():
        return values
    row, *column = np.argwhere(~np.isfinite(values))[0].tolist()
    place = f"row {row}" + "".join(f", column {index}" for index in column)
    if hasattr(given, "columns"):
        place += f" (index {given.index[row]!r}, name {given.columns[column[0]]!r})"
    found = "NaN" if np.isnan(values[row, *column]) else "infinity"
    raise ValueError(f"{name} contains {found} at {place}, counting from 0; fill or drop the missing values.")


def node_projection(symmetry: Any, shape: tuple[int, int], in_channels: int, out_channels: int) -> Projection:
    """The projection for one channel, which must fit data with d input and k output columns."""
    channels = whole_number(in_channels, "in_channels"), whole_number(out_channels, "out_channels")
    if symmetry is None:
        nothing = trivial(1)
        Q = Projection(
            *(Representation.trivial(nothing, max(1, w // c)) for w, c in zip(shape, channels, strict=True))
        )
    else:
        Q = as_projection(symmetry)
        if not isinstance(symmetry, Projection) and shape[1] == 1 == out_channels and Q.shape[1] > 1:
            Q = Projection(Q.phi, Representation.trivial(Q.group))
    for name, option, width, size, count in zip(
        "Xy", ("in_channels", "out_channels"), shape, Q.shape, channels, strict=True
    ):
        if width != size * count:
            hint = f" If each has {width // size} values side by side, pass {option}={width // size}." * (
                width % size == 0
            )
            raise ValueError(
                f"{name} has {width} columns, but the symmetry acts on {size} nodes and {option} is {count}.{hint}"
            )
    return Q


def invariant_part(phi: Representation, vector: Floats) -> Floats:
    """The group average of a vector, which may have channels."""
    onto_fixed = Projection(phi, Representation.trivial(phi.group))
    return np.asarray(onto_fixed(vector.reshape(phi.dimension, -1).T[:, :, None])[:, :, 0].T.ravel())
