"""Checks of the arguments that the scikit-learn estimators share."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from symtheory._core.checks import real_array, require_entries, whole_number
from symtheory._core.types import Floats, Ints
from symtheory.columns.names import is_counting, some
from symtheory.least_squares.constraint import Constraint, Intercept
from symtheory.reps import Projection, Representation, as_projection, no_symmetry

_LARGEST = 1e60  # the search for a penalty takes fourth powers
_AS_FLOATS = {"dtype": np.float64, "ensure_all_finite": False}


def training_data(estimator: Any, X: Any, y: Any) -> tuple[Floats, Floats]:
    inputs, outputs = validate_data(
        estimator, X, y, validate_separately=(_AS_FLOATS, {**_AS_FLOATS, "ensure_2d": False})
    )
    check_consistent_length(inputs, outputs)
    estimator.input_labels_, estimator.output_labels_ = labels_of(X), labels_of(y)
    for values, given, name in ((inputs, X, "X"), (outputs, y, "y")):
        largest = np.abs(_finite(values, given, name)).max()
        if largest and not 1 / _LARGEST < largest < _LARGEST:
            raise ValueError(
                f"{name}'s largest entry is {largest:.3g}; rescale it to between 1e-60 and 1e60."
            )
    return inputs, outputs


def input_data(estimator: Any, X: Any, *, reset: bool = False) -> Floats:
    values = _finite(validate_data(estimator, X, reset=reset, **_AS_FLOATS), X, "X")
    if reset:
        estimator.input_labels_ = labels_of(X)
    require_fitted_labels(estimator, X)
    return values


def labels_of(table: Any) -> list[str] | None:
    return list(map(str, table.columns)) if hasattr(table, "columns") else None


def require_fitted_labels(estimator: Any, X: Any) -> None:
    """scikit-learn checks only labels that are text, and sensors' numbers are not."""
    labels, fitted = labels_of(X), estimator.input_labels_
    if labels and fitted and labels != fitted and not (is_counting(labels) and set(labels) != set(fitted)):
        raise ValueError(
            f"X has the columns {some(labels)}; pass those of the fit in their order: {some(fitted)}."
        )


class ScoresByName(RegressorMixin):  # type: ignore[misc]
    output_labels_: list[str] | None

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², with a DataFrame's columns matched to those that were fitted."""
        check_is_fitted(self)
        labels, fitted = labels_of(y), self.output_labels_
        if labels and fitted and labels != fitted and sorted(labels) == sorted(fitted):
            y = np.asarray(y)[
                :, np.argsort(labels, kind="stable")[np.argsort(np.argsort(fitted, kind="stable"))]
            ]
        return float(super().score(X, y, sample_weight))


def _finite(values: Floats, given: Any, name: str) -> Floats:
    if np.isfinite(values).all():
        return values
    row, *column = np.argwhere(~np.isfinite(values))[0].tolist()
    place = f"row {row}" + "".join(f", column {index}" for index in column)
    if hasattr(given, "columns"):
        place += f" (index {given.index[row]!r}, name {given.columns[column[0]]!r})"
    found = "NaN" if np.isnan(values[row, *column]) else "infinity"
    raise ValueError(f"{name} contains {found} at {place}, counting from 0; fill or drop the missing values.")


def row_weights(sample_weight: Any, count: int) -> Floats:
    if sample_weight is None:
        return np.ones(count)
    weights = real_array(np.asarray(sample_weight), "sample_weight")
    if weights.ndim == 0:
        weights = np.full(count, weights)
    if weights.shape != (count,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}; pass one number for each of the {count} rows."
        )
    if (weights < 0).any() or not weights.any():
        raise ValueError("sample_weight must not be negative, and not all of its weights may be zero.")
    return weights


def group_numbers(groups: Any, count: int) -> Ints | None:
    """Each row's group, numbered in the order of first appearance."""
    if groups is None:
        return None
    labels = np.asarray(groups)
    if labels.shape != (count,):
        raise ValueError(f"groups has shape {labels.shape}; pass one label for each of the {count} rows.")
    numbers: Ints = pd.factorize(labels)[0]
    if (numbers < 0).any():
        raise ValueError(
            f"groups has no label at row {numbers.argmin()}, counting from 0; give every row one."
        )
    return numbers


def channel_counts(in_channels: Any, out_channels: Any) -> tuple[int, int]:
    return whole_number(in_channels, "in_channels"), whole_number(out_channels, "out_channels")


def as_constraint(
    symmetry: Any, shape: tuple[int, int], channels: tuple[int, int], fit_intercept: Any
) -> Constraint:
    """What a symmetry asks of data with (d, k) columns. It may act on their nodes, or on all the columns."""
    require_entries(shape[0] * shape[1], "the fitted map", "fit fewer columns at a time")
    intercept = _intercept_kind(fit_intercept)
    if symmetry is None:
        Q = no_symmetry(*(max(1, width // count) for width, count in zip(shape, channels, strict=True)))
    else:
        Q = as_projection(symmetry)
        if not isinstance(symmetry, Projection) and shape[1] == 1 == channels[1] and Q.shape[1] > 1:
            Q = Projection(Q.phi, Representation.trivial(Q.group))
    if Q.shape == shape and not (shape[0] % channels[0] or shape[1] % channels[1]):
        return Constraint(Q, intercept=intercept)
    require_width("X", shape[0], Q.shape[0], "in_channels", channels[0])
    require_width("y", shape[1], Q.shape[1], "out_channels", channels[1])
    return Constraint(Q, *channels, intercept)


def require_width(name: str, width: int, nodes: int, option: str, channels: int) -> None:
    if width == nodes * channels:
        return
    message = (
        f"{name} has {width} columns, but the symmetry acts on {nodes} nodes and {option} is {channels}."
    )
    if width % nodes == 0:
        message += f" If each has {width // nodes} values side by side, pass {option}={width // nodes}."
    raise ValueError(message)


def _intercept_kind(fit_intercept: Any) -> Intercept:
    if fit_intercept not in (True, False, "free"):
        raise ValueError(f"fit_intercept is {fit_intercept!r}; choose from True, False and 'free'.")
    if fit_intercept == "free":
        return "free"
    return "invariant" if fit_intercept else "none"
