"""Whether a function or a layer is equivariant, with a counterexample if it is not."""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from symtheory._core.checks import is_instance, real_array, whole_number
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Seed
from symtheory.groups.compact_group import Element
from symtheory.reps import Representation, Symmetry, as_projection
from symtheory.reps.facts import coordinate_blocks, matrix_at
from symtheory.testing.laws import error_of

_SAMPLES = 8
_KEPT_DIGITS = 3 / 4  # the share of its digits that an output is expected to keep
_DISCERNIBLE = 8  # times the rounding: a smaller spread could hide a map with no symmetry at all
_NUDGES = 16  # changes of the inputs by about their rounding, which show each output's noise


class NotEquivariantError(AssertionError):
    """At `x` and the group's `element` g, f(φ(g) x) is `actual` and ψ(g) f(x) is `expected`."""

    mode = ""

    def __init__(self, element: Element, x: Floats, actual: Floats, expected: Floats) -> None:
        super().__init__(element, x, actual, expected)
        self.element, self.x, self.actual, self.expected = element, x, actual, expected

    def __str__(self) -> str:
        with np.printoptions(precision=4, suppress=True, threshold=60):
            return (
                f"f is not equivariant{self.mode}: f(φ(g) x) and ψ(g) f(x) differ by up to "
                f"{np.abs(self.actual - self.expected).max():.3g}.\ng = {self.element}\nx = {self.x}\n"
                f"f(φ(g) x) = {self.actual}\nψ(g) f(x) = {self.expected}"
            )


def assert_equivariant(
    f: Callable[[Any], Any],
    symmetry: Symmetry,
    X: Any = None,
    *,
    channels: int | None = None,
    elements: int = 20,
    tolerance: float | None = None,
    rng: Seed = 0,
) -> None:
    """Raise `NotEquivariantError` unless f(φ(g) x) = ψ(g) f(x), for the generators and some random `elements`.

    f maps a batch (n, d) to (n, k), or with channels (n, d, c) to (n, k, c′). The batch is `X`, or else Gaussian
    with that many `channels`. f gets PyTorch tensors if it is a module or if `X` is one. The `tolerance` is
    relative to each channel's spread over the batch, so that no offset hides a fault, and is by default the square
    root of its rounding error. Outputs that vary by little more than their rounding are refused.
    A module is left as it was. One in training mode must also pass in evaluation mode.

    >>> from symtheory import SO
    >>> assert_equivariant(lambda X: X * np.linalg.norm(X, axis=1, keepdims=True), SO(3))
    >>> assert_equivariant(np.tanh, SO(3))
    Traceback (most recent call last):
    symtheory.testing.equivariance.NotEquivariantError: f is not equivariant: ...
    """
    Q, generator = as_projection(symmetry), np.random.default_rng(rng)
    parts = list(f.modules()) if is_instance(f, "torch.nn", "Module") else []  # type: ignore[attr-defined]
    call, (d, k) = _on_arrays(f, X, parts), Q.shape
    if X is None:
        extra = () if channels is None else (whole_number(channels, "channels"),)
        X = generator.standard_normal((_SAMPLES, d, *extra))
    X, input_precision = real_array(_as_array(X), "X"), _rounding_of(X) ** _KEPT_DIGITS
    if X.ndim < 2 or X.shape[1] != d or not X.size:
        raise ValueError(f"X has shape {X.shape}; pass a batch (n, {d}), or (n, {d}, channels).")

    def outputs(inputs: Floats) -> Floats:
        values = real_array(_as_array(call(inputs)), "f(X)")
        values = values[:, None] if values.ndim == 1 else values
        if values.shape[:2] != (len(X), k):
            raise ValueError(
                f"f(X) has shape {values.shape}; for X of shape {X.shape}, it must start {(len(X), k)}."
            )
        return values

    values = outputs(X)
    rounding = _rounding_of(call(X))
    spreads, sizes = _widest(np.ptp(values, axis=0), Q.psi), _widest(np.abs(values).max(axis=0), Q.psi)
    if tolerance is None:
        tolerance = max(rounding**0.5, error_of(Q))
    # Rounding, in f and in the group's matrices, goes with the outputs' size, offset included.
    precision = min(tolerance, max(rounding**_KEPT_DIGITS, error_of(Q)))
    allowed, most_noise = np.maximum(tolerance * spreads, precision * sizes), precision * sizes.max()
    if (np.abs(outputs(X) - values) > np.maximum(allowed, most_noise)).any():
        raise ValueError("f gives different results for the same input; turn off its dropout or other noise.")

    count = whole_number(elements, "elements")
    for g in [*Q.group.generating_elements[:count], *(Q.group.haar(generator) for _ in range(count))]:
        moved = _moved(Q.phi, g, X)
        actual, expected = outputs(moved), _moved(Q.psi, g, values)
        if (np.abs(actual - expected) > allowed).any():
            # Where large terms cancel, the rounding is theirs, and a channel may hold nothing else.
            factors = generator.uniform(1 - 3 * max(precision, input_precision), 1, (_NUDGES, *X.shape))
            noise = _widest(np.ptp([actual, *map(outputs, moved * factors)], axis=0).max(axis=0), Q.psi)
            allowed = np.maximum(allowed, np.minimum(2 * noise, most_noise))
        misses = (np.abs(actual - expected) - allowed).reshape(len(X), -1).max(axis=1)
        if misses.max() > 0:
            worst = misses.argmax()
            raise NotEquivariantError(_shown(g), X[worst], actual[worst], expected[worst])

    size = sizes[spreads > 2 * rounding * sizes].max(initial=0) or sizes.max()  # of the channels that vary
    # In fewer digits than float64's, an offset can make any function look constant.
    is_constant = (X[0] == X).all() or (rounding < ROUNDING and spreads.max() <= ROUNDING / 100 * sizes.max())
    if spreads.max() < _DISCERNIBLE * precision * size and not is_constant:
        raise ValueError(
            f"f(X) varies by {spreads.max():.3g} at a size of {size:.3g}, so its precision would "
            "hide a fault; take out the offset, use a higher precision, or make f vary more."
        )
    if any(getattr(part, "training", False) for part in parts):
        try:
            evaluated = partial(call, may_train=False)
            assert_equivariant(evaluated, Q, X, elements=count, tolerance=tolerance, rng=generator)
        except NotEquivariantError as error:
            error.mode = " in evaluation mode, although it passes in training mode"
            raise
    elif Q.rank and not values.any():
        warnings.warn(
            "f is 0 at these inputs, so the check says little; give it random weights.", stacklevel=2
        )


def _widest(ranges: Floats, psi: Representation) -> Floats:
    """Return for each output the widest range among those that the group mixes with it."""
    blocks, largest = coordinate_blocks(psi), np.zeros_like(ranges)
    np.maximum.at(largest, blocks, ranges)
    return np.asarray(largest[blocks])


def _moved(phi: Representation, g: Element, batch: Floats) -> Floats:
    by_coordinate = batch.swapaxes(0, 1)
    moved = matrix_at(phi, g) @ by_coordinate.reshape(phi.dimension, -1)
    return np.reshape(moved, by_coordinate.shape).swapaxes(0, 1)


def _shown(g: Element) -> Element:
    if isinstance(g, tuple):
        return tuple(map(_shown, g))
    return g.toarray() if sparse.issparse(g) else g


def _on_arrays(f: Callable[[Any], Any], X: Any, parts: list[Any]) -> Callable[..., Any]:
    """Wrap f to take a NumPy batch. It may change its argument and its modules' buffers, so it gets copies."""
    if parts:
        like = next(f.parameters(), X)  # type: ignore[attr-defined]
    elif is_instance(X, "torch", "Tensor"):
        like = X
    else:
        return lambda inputs: f(inputs.copy())
    torch = sys.modules["torch"]
    if not (torch.is_tensor(like) and like.is_floating_point()):
        like = torch.empty(0)

    def call(inputs: Floats, may_train: bool = True) -> Any:
        state = [(part, *buffer) for part in parts for buffer in part.named_buffers(recurse=False)]
        state += [(part, "training", True) for part in parts if getattr(part, "training", False)]
        try:
            for part, name, value in state:
                setattr(part, name, may_train if name == "training" else value.clone())
            return f(torch.tensor(inputs.copy(), dtype=like.dtype, device=like.device))
        finally:
            for part, name, value in state:
                setattr(part, name, value)

    return call


def _as_array(value: Any) -> Any:
    return value.detach().cpu().double().numpy() if is_instance(value, "torch", "Tensor") else value


def _rounding_of(values: Any) -> float:
    if is_instance(values, "torch", "Tensor") and values.is_floating_point():
        return float(sys.modules["torch"].finfo(values.dtype).eps)
    dtype = np.asarray(_as_array(values)).dtype
    return float(np.finfo(dtype if dtype.kind == "f" else float).eps)
