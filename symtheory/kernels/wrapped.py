"""A user's own k(A, B), and the checks of what the built-in kernels have by construction."""

from __future__ import annotations

import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from symtheory._core.checks import one_of, real_array
from symtheory._core.display import Absent, name_of
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats
from symtheory.kernels.functions import USUAL, Kernel
from symtheory.reps import Projection
from symtheory.reps.facts import generator_matrices, matrix_at
from symtheory.theory.prediction import NoClosedForm

_ROWS = 32  # that the checks look at, and of which one call gives the diagonal
_SAME = 1e-4  # above the rounding of float32, of a cusp, and of matrices that were typed to six digits


@dataclass(frozen=True, eq=False)
class Wrapped(Kernel):
    """Any function of two tables of rows that gives the matrix of all pairs."""

    name = "given"
    length = 1.0
    function: Callable[[Floats, Floats], Any]

    def matrix(self, A: Floats, B: Floats) -> Floats:
        if isinstance(self.function, Absent):  # a saved result can then be drawn, but has no more formulas
            raise NoClosedForm(f"the {self} was saved without its code", "pass your own")
        values = real_array(self.function(A.copy(), B.copy()), "kernel(A, B)")
        if values.shape != (len(A), len(B)):
            raise ValueError(
                f"kernel(A, B) has shape {values.shape} for {len(A)} and {len(B)} rows; return the matrix of all pairs."
            )
        return values

    def diagonal(self, X: Floats) -> Floats:
        return np.concatenate(
            [self.matrix(rows, rows).diagonal() for rows in np.split(X, range(_ROWS, len(X), _ROWS))]
        )

    def require_symmetry(self, Q: Projection, X: Floats) -> None:
        rows, rng = X[:: max(1, len(X) // _ROWS)], np.random.default_rng(0)
        K = self.matrix(rows, rows)
        limit = _SAME * np.abs(K).max()
        if np.abs(K - K.T).max() > limit or np.linalg.eigvalsh(K)[0] < -limit * len(K) ** 0.5:
            raise ValueError(f"the {self} is not symmetric and positive semidefinite on these rows.")
        turns = [matrix_at(Q.phi, Q.group.haar(rng)) for _ in range(2 * bool(Q.group.algebra))]
        for g in generator_matrices(Q.phi) + turns:
            change = np.abs(self.matrix(rows @ g.T, rows @ g.T) - K).max()
            if change > _SAME * np.ptp(K) + ROUNDING * np.abs(K).max():
                raise ValueError(
                    f"the {self} is not invariant under {Q.group}: k(gx, gx′) and k(x, x′) differ by up to "
                    f"{change:.3g}. It must treat alike the inputs that the group mixes."
                )

    def on_sphere(self, cosines: Floats, d: int) -> Floats:
        others = np.random.default_rng(0).standard_normal((_ROWS, d))
        others /= np.linalg.norm(others, axis=1, keepdims=True)
        cosines = np.append(cosines, (others[:4] @ others[4:].T).ravel())
        turned = np.pad(np.column_stack([cosines, np.sqrt(1 - cosines**2)]), [(0, 0), (0, d - 2)])
        values = self.matrix(d**0.5 * np.eye(1, d), d**0.5 * turned)[0]
        found = self.matrix(d**0.5 * others[:4], d**0.5 * others[4:]).ravel()
        if np.abs(found - values[-len(found) :]).max() > _SAME * np.ptp(values):
            raise NoClosedForm(f"on the sphere, the {self} depends on more than x·x′")
        return np.asarray(values[: -len(found)])

    def __str__(self) -> str:
        return f"kernel {name_of(self.function)}"

    def __repr__(self) -> str:
        return name_of(self.function)


def as_kernel(value: Any, *, may_be_tuned: bool = False) -> Any:
    """Check a kernel, which may be None. A name stays one if data will choose its length."""
    if isinstance(value, str):
        usual = USUAL[one_of(value, "kernel", USUAL)]
        if usual.is_stationary and not may_be_tuned:
            raise TypeError(
                f"the {value} kernel needs a length, which only a regressor can choose; pass "
                f"symtheory.kernels.{type(usual).__name__}(length), such as √d for d standard inputs."
            )
        return value if may_be_tuned else usual
    if value is None or isinstance(value, Kernel):
        return value
    if isinstance(value, type) or not callable(value):
        raise TypeError(
            f"kernel is {reprlib.repr(value)}; pass one such as symtheory.kernels.RBF(length), a name such as 'ntk', "
            "or a function k(A, B) that gives a matrix."
        )
    return Wrapped(value)
