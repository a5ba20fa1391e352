"""The linear model that the theory is about."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.backends import Backend
from symtheory._core.checks import is_instance, real_array, require_entries
from symtheory._core.tolerances import RANK, ROUNDING
from symtheory._core.types import Array, Scalar
from symtheory.columns.alignment import Layouts
from symtheory.columns.frames import labels_of, row_labels_of, values_of
from symtheory.columns.layout import Layout
from symtheory.columns.matching import match
from symtheory.columns.names import Nodes, are_named, is_numbered, node_names
from symtheory.reps.matrices import is_exact
from symtheory.theory.inputs import Gaussian, InputLaw, Resampled, Scaled, scale_of
from symtheory.theory.known_model import Model, require_model
from symtheory.theory.linear_target import LinearTarget
from symtheory.theory.numbers import LARGEST_SCALE, scale, to_exact


@dataclass(frozen=True, eq=False, init=False)
class LinearModel(Model):
    """Y = X @ theta + noise, where each row of X is N(0, σ_x² I) and the noise is N(0, σ² I).

    `theta` is (d, k), dense or sparse; a vector is one output. `sigma_x` is 1 and `sigma_noise` 0.5 unless
    given. For correlated inputs or noise, give a covariance matrix in place of the σ. With a SymPy value
    or a `Fraction` anywhere, the closed forms come out exact. The labels of theta or else of an input
    covariance, or `nodes`, are matched to those of a group; without any, theta follows the group's order.

    With `test_covariance`, the risk is measured on inputs of that covariance, which may be singular. Neither it
    nor the training inputs' need be invariant.
    """

    _map = "theta"
    target_class = LinearTarget
    inputs = Gaussian()

    theta: Array
    sigma_x: Scalar
    sigma_noise: Scalar
    input_covariance: Array | None
    noise_covariance: Array | None
    test_covariance: Array | None
    nodes: tuple[str, ...] | None
    _named_layouts: Layouts | None

    def __init__(
        self,
        theta: Any,
        sigma_x: Scalar | None = None,
        sigma_noise: Scalar | None = None,
        *,
        input_covariance: Any = None,
        noise_covariance: Any = None,
        test_covariance: Any = None,
        nodes: Sequence[str] | None = None,
    ) -> None:
        labelled = filter(None, map(_nodes_of, (theta, input_covariance, test_covariance)))
        nodes = next(labelled, None) if nodes is None else node_names(nodes)
        outputs = _outputs_of(theta, nodes)
        theta = _matrix(sorted_by(theta, nodes, "theta"), "theta")
        input_covariance = sorted_by(input_covariance, nodes, "input_covariance")
        noise_covariance = sorted_by(noise_covariance, outputs or nodes, "noise_covariance")
        test_covariance = sorted_by(test_covariance, nodes, "test_covariance")
        d, k = theta.shape
        if nodes is not None and len(nodes) != d:
            raise ValueError(f"there are {len(nodes)} nodes, but theta has {d} rows; name each row.")
        inputs = nodes if nodes is not None and are_named(nodes) else None
        if outputs is None and inputs is not None and k % d == 0:
            outputs = tuple(node for node in inputs for _ in range(k // d))
        layouts = (Layout.of(inputs or d), Layout.of(outputs or k)) if inputs or outputs else None
        vars(self).update(nodes=nodes, _named_layouts=layouts)
        if sigma_x is not None and input_covariance is not None:
            raise ValueError("both sigma_x and input_covariance are given; the covariance holds the scale.")
        if sigma_noise is not None and noise_covariance is not None:
            raise ValueError(
                "both sigma_noise and noise_covariance are given; the covariance holds the scale."
            )
        if sigma_noise is None:
            sigma_noise = 0.5 if noise_covariance is None else 1.0
        fields = {
            "theta": theta,
            "sigma_x": scale(1.0 if sigma_x is None else sigma_x, "sigma_x", may_be_zero=False),
            "sigma_noise": scale(sigma_noise, "sigma_noise", may_be_zero=True),
            "input_covariance": _covariance(input_covariance, "input_covariance", d, may_be_singular=False),
            "noise_covariance": _covariance(noise_covariance, "noise_covariance", k, may_be_singular=True),
            "test_covariance": _covariance(test_covariance, "test_covariance", d, may_be_singular=True),
        }
        if noise_covariance is not None and (fields["noise_covariance"] == 0).all():
            fields["sigma_noise"], fields["noise_covariance"] = 0.0, None
        if any(map(_holds_exact, fields.values())):
            fields = _all_exact(fields)
        for name, value in fields.items():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
            object.__setattr__(self, name, value)

    @property
    def arguments(self) -> dict[str, Any]:
        """The arguments with which `LinearModel` builds the same model, without its names."""
        inputs = "sigma_x" if self.input_covariance is None else "input_covariance"
        noise = "sigma_noise" if self.noise_covariance is None else "noise_covariance"
        given = {name: getattr(self, name) for name in ("theta", inputs, noise, "test_covariance")}
        return {name: value for name, value in given.items() if value is not None}

    def with_theta(self, theta: Any) -> LinearModel:
        """Return the model with the same inputs and noise, and another true map."""
        return self._like(self.arguments | {"theta": sorted_by(theta, self.nodes, "theta")})

    def with_test_covariance(self, covariance: Any) -> LinearModel:
        """Return the model with the same training data, whose risk is measured on inputs of this covariance."""
        return self._like(self.arguments | {"test_covariance": covariance})

    @property
    def shape(self) -> tuple[int, int]:
        """(d, k): the numbers of inputs and of outputs."""
        return self.theta.shape[0], self.theta.shape[1]

    @property
    def is_exact(self) -> bool:
        return bool(self.theta.dtype == object)

    @property
    def has_symbols(self) -> bool:
        entries = (entry for value in self.arguments.values() for entry in np.ravel(value))
        return self.is_exact and any(entry.free_symbols for entry in entries)

    @property
    def is_white(self) -> bool:
        return self.has_white_inputs and self.noise_covariance is None

    @property
    def has_white_inputs(self) -> bool:
        """Whether they are N(0, σ_x² I), in training and at test time."""
        return self.input_covariance is None and self.test_covariance is None

    @property
    def dense_theta(self) -> Array:
        return _dense(self.theta)

    def mean(self, X: Array) -> Array:
        return X @ self.dense_theta

    def mean_on(self, backend: Backend) -> Callable[[Array], Array]:
        theta = backend.array(self.dense_theta)
        return lambda X: X @ theta

    def scales(self, backend: Backend) -> tuple[Array, Array]:
        inputs, noise = (self.sigma_x, self.input_covariance), (self.sigma_noise, self.noise_covariance)
        return scale_of(*inputs, backend), scale_of(*noise, backend)

    def test_law(self, law: InputLaw, test: InputLaw | None) -> Scaled:
        are_rows = isinstance(test, Resampled)
        if test and are_rows and not isinstance(law, Resampled):
            return Scaled(test)
        if self.test_covariance is None or are_rows:
            return Scaled(test or law, self.sigma_x, self.input_covariance)
        return Scaled(test or self.inputs, 1.0, self.test_covariance)

    def exact(self) -> LinearModel:
        """The same model in SymPy numbers."""
        return self if self.is_exact else self._like(_all_exact(self.arguments))

    def numeric(self) -> LinearModel:
        """The same model in floats."""
        if not self.is_exact:
            return self
        try:
            floats = {name: np.array(value, dtype=float)[()] for name, value in self.arguments.items()}
        except TypeError:
            raise ValueError(
                "the model holds symbols, and this needs numbers; substitute values first."
            ) from None
        return self._like(floats)

    def _like(self, arguments: dict[str, Any]) -> LinearModel:
        model = LinearModel(**arguments, nodes=self.nodes)
        keeps_names = self._named_layouts and model.shape == self.shape
        return model.with_layouts(*self.layouts) if keeps_names else model

    def __repr__(self) -> str:
        inputs = f"sigma_x={self.sigma_x}" if self.input_covariance is None else "correlated inputs"
        noise = f"sigma_noise={self.sigma_noise}" if self.noise_covariance is None else "correlated noise"
        shift = ", other inputs at test time" * (self.test_covariance is not None)
        return f"<LinearModel with a {self.shape[0]} x {self.shape[1]} theta, {inputs}, {noise}{shift}>"


def require_linear(value: object, what: str) -> LinearModel:
    if not isinstance(model := require_model(value), LinearModel):
        raise TypeError(
            f"{what} needs a LinearModel; for another model, use verify, simulate, or for a polynomial predict."
        )
    return model


def _holds_exact(value: object) -> bool:
    return is_exact(value) or getattr(value, "dtype", None) == np.dtype(object)


def _all_exact(fields: dict[str, Any]) -> dict[str, Any]:
    convert = np.frompyfunc(to_exact, 1, 1)
    return {name: None if value is None else convert(_dense(value)) for name, value in fields.items()}


def _dense(value: Any) -> Any:
    if not sparse.issparse(value):
        return value
    require_entries(math.prod(value.shape), "a dense theta", "only predict and tradeoff keep theta sparse")
    return value.toarray()


def _matrix(value: Any, name: str) -> Array:
    if sparse.issparse(value):
        entries = sparse.csr_array(value.reshape(value.shape[0], -1), copy=True)
        entries.sum_duplicates()
        entries.data = _moderate(real_array(entries.data, f"{name}.data"), name)
        entries.data.flags.writeable = False
        return entries
    if is_instance(value, "sympy", "MatrixBase"):
        value = value.tolist()
    matrix = value if isinstance(value, np.ndarray) else np.array(value, dtype=object)
    if matrix.dtype == object and any(map(is_exact, matrix.flat)):
        matrix = np.array(matrix)
        real_array(np.frompyfunc(lambda x: 0 if getattr(x, "free_symbols", None) else x, 1, 1)(matrix), name)
    else:
        matrix = _moderate(real_array(value, name), name)
    if matrix.ndim not in (1, 2) or not matrix.size:
        raise ValueError(f"{name} has shape {matrix.shape}; pass a matrix with a row for each input.")
    return matrix.reshape(len(matrix), -1)


def _moderate(entries: Array, name: str) -> Array:
    largest = np.abs(entries).max(initial=0)
    if largest > LARGEST_SCALE:
        raise ValueError(f"{name} has entries past 1e30; rescale the model.")
    if 0 < largest < LARGEST_SCALE**-2:
        raise ValueError(f"{name} has only entries below 1e-60; rescale the model.")
    return entries


def _covariance(value: Any, name: str, size: int, *, may_be_singular: bool) -> Array | None:
    if value is None:
        return None
    matrix = _dense(_matrix(value, name))
    if matrix.shape != (size, size):
        raise ValueError(f"{name} has shape {matrix.shape}; theta calls for ({size}, {size}).")
    has_symbols = matrix.dtype == object and any(getattr(x, "free_symbols", None) for x in matrix.flat)
    is_symmetric = (matrix == matrix.T).all() or (
        not has_symbols and abs(matrix - matrix.T).max() <= ROUNDING * abs(matrix).max()
    )
    if not is_symmetric:
        raise ValueError(f"{name} is not symmetric; pass a covariance matrix.")
    if has_symbols:
        return matrix
    least, largest = np.linalg.eigvalsh(matrix.astype(float))[[0, -1]]
    found = f"{name} has eigenvalues from {least:.3g} to {largest:.3g}"
    if may_be_singular and least < -RANK * largest:
        raise ValueError(f"{found}; it must be positive semidefinite.")
    if not may_be_singular and least <= RANK * largest:
        raise ValueError(f"{found}; it must be positive definite, with a condition below 1e10.")
    return matrix


def _nodes_of(theta: Any) -> tuple[str, ...] | None:
    """Return the names of Θ's rows or, if those only count, of the columns of a square Θ."""
    rows, columns = row_labels_of(theta), labels_of(theta)
    if rows and not is_numbered(rows):
        return node_names(rows)
    return (
        node_names(columns) if columns and len(columns) == len(theta) and not is_numbered(columns) else None
    )


def _outputs_of(theta: Any, nodes: Nodes) -> tuple[str, ...] | None:
    """Return the labels of Θ's columns, unless they only count or are the names of the nodes."""
    columns = labels_of(theta)
    return tuple(columns) if columns and not is_numbered(columns) and not _are_of(columns, nodes) else None


def sorted_by(table: Any, nodes: Nodes, what: str) -> Any:
    """Return a table's entries, with each axis that has the names of the nodes put in their order."""
    values = values_of(table)
    for axis, labels in enumerate([row_labels_of(table), labels_of(table)]):
        if labels and _are_of(labels, nodes):
            values = np.take(np.asarray(values), match(labels, nodes, what=what).order, axis=axis)
    return values


def _are_of(labels: Sequence[str], nodes: Nodes) -> bool:
    return nodes is not None and len(labels) == len(nodes) and bool(set(labels) & set(nodes))
