"""The kernels. Each depends only on lengths and inner products, so that every orthogonal group keeps it."""

import math
import reprlib
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from symtheory._core.backends import backend_of
from symtheory._core.backends.blas import product
from symtheory._core.checks import TooLargeError, one_of, real_array, whole_number
from symtheory._core.types import Array, Floats
from symtheory.reps import Projection

_DEEPEST = 100
_FAR = 1e4  # in squared lengths: further out, rounding could lift a value visibly above k(x, x)


class Kernel:
    """A positive definite k(x, x′). Calling it on two tables of rows gives the matrix of all pairs."""

    length: float
    name: ClassVar[str]
    is_stationary: ClassVar[bool] = False
    """Whether it depends on x − x′ alone."""

    def __post_init__(self) -> None:
        length = self.length
        if isinstance(length, bool) or not isinstance(length, Real) or not 1e-100 < float(length) < 1e100:
            raise ValueError(
                f"length is {reprlib.repr(length)}; pass a positive number, from 1e-100 to 1e100."
            )
        object.__setattr__(self, "length", float(length))

    def _of(self, products: Array, left: Array, right: Array, d: int) -> Array:
        """Return k from x·x′, ‖x‖² and ‖x′‖², all in units of the length. It may overwrite the products."""
        raise NotImplementedError

    def __call__(self, X: Any, other: Any = None) -> Array:
        A = np.atleast_2d(real_array(X, "X"))
        B = A if other is None else np.atleast_2d(real_array(other, "other"))
        if A.ndim != 2 or A.shape[1:] != B.shape[1:]:
            raise ValueError(
                f"the shapes are {A.shape} and {B.shape}; pass two tables with the same columns."
            )
        return self.matrix(A, B)

    def matrix(self, A: Array, B: Array) -> Array:
        """Return k for all pairs of rows of two tables, or of two stacks of tables."""
        if not self.is_stationary:
            A, B = A / self.length, B / self.length
            return self._of(product(A, B.mT), _squares(A)[..., None], _squares(B)[..., None, :], A.shape[-1])
        # An offset would cost the distances their digits. With two more columns, one product gives −‖x − x′‖² / 2.
        backend, origin = backend_of(A), B[..., :1, :]
        left, right = self._extended(A, origin, -1), self._extended(B, origin, -2)
        nearness = product(left.mT, right)
        if not backend.is_host or (left[..., -1, :] < -_FAR).any():  # a device would have to be waited for
            backend.xp.clip(nearness, -math.inf, 0, out=nearness)
        return self._of(nearness, 0, 0, A.shape[-1])

    def _extended(self, rows: Array, origin: Array, place: int) -> Array:
        """Return rows as columns x in units of the length, with −‖x‖² / 2 in one of two last places, and 1."""
        xp, (*stack, n, d) = backend_of(rows).xp, rows.shape
        columns = xp.empty((*stack, d + 2, n))
        x = xp.subtract(rows.mT, origin.mT, out=columns[..., :d, :])
        x *= 1 / self.length
        columns[..., d:, :] = 1
        columns[..., place, :] = _squares(x.mT) / -2
        return columns

    def of_products(self, products: Floats, left: Floats, right: Floats) -> Array:
        """Return k from x·x′, ‖x‖² and ‖x′‖², for vectors whose mean squared norm is 1. It overwrites the products."""
        products /= self.length**2
        return self._of(products, left / self.length**2, right / self.length**2, 1)

    def diagonal(self, X: Array) -> Array:
        squares = _squares(X / self.length)
        return self._of(squares.copy(), squares, squares, X.shape[-1])

    def require_symmetry(self, Q: Projection, X: Floats) -> None:
        """Refuse a kernel that is seen, on these rows, not to be invariant or not positive semidefinite."""

    def on_sphere(self, cosines: Floats, d: int) -> Array:
        """Return k for two points at these angles on the sphere of radius √d."""
        square = np.array([d / self.length**2])
        return self._of(square * cosines, square, square, d)

    def __str__(self) -> str:
        shown = (
            f"{name} {x:.3g}"
            for name, x in vars(self).items()
            if name != "length" or x != 1 or self.is_stationary
        )
        return f"{self.name} kernel of {' and '.join(shown)}"


@dataclass(frozen=True)
class RBF(Kernel):
    """exp(−‖x − x′‖² / (2 length²)).

    >>> RBF(2)([[0, 0]], [[0, 0], [2, 2]]).round(3)
    array([[1.   , 0.368]])
    """

    name = "rbf"
    is_stationary = True
    length: float

    def _of(self, products: Array, left: Array, right: Array, d: int) -> Array:
        return backend_of(products).xp.exp(_nearness(products, left, right), out=products)


@dataclass(frozen=True)
class Matern(Kernel):
    """Matérn's kernel of order 3/2: (1 + r) exp(−r), for r = √3 ‖x − x′‖ / length."""

    name = "matern"
    is_stationary = True
    length: float

    def _of(self, products: Array, left: Array, right: Array, d: int) -> Array:
        xp, r = backend_of(products).xp, _nearness(products, left, right)
        r *= -6
        decay = xp.exp(-xp.sqrt(xp.abs(r, out=r), out=r))
        r += 1
        r *= decay
        return r


@dataclass(frozen=True)
class Polynomial(Kernel):
    """(1 + x·x′ / d)^degree, for d inputs in units of `length`. It takes groups of any size."""

    name = "polynomial"
    degree: int
    length: float = field(default=1.0, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "degree", _moderate(self.degree, "degree"))

    def _of(self, products: Array, left: Array, right: Array, d: int) -> Array:
        base = 1 + products / d
        return math.prod([base] * (self.degree - 1), start=base)  # NumPy's power is several times slower

    def weight(self, j: int, d: int) -> float:
        """Return the coefficient of (x·x′)^j."""
        return math.comb(self.degree, j) / (d * self.length**2) ** j


@dataclass(frozen=True)
class NeuralTangent(Kernel):
    """The neural tangent kernel of an infinitely wide ReLU network with `depth` hidden layers.

    The first layer has a bias, and the covariance (1 + x·x′ / d) / 2 for d inputs in units of `length`. Later layers
    keep the variance. The kernel is divided by the number of layers, so that k(x, x) = 1 where ‖x‖² = d.
    """

    name = "ntk"
    depth: int
    length: float = field(default=1.0, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "depth", _moderate(self.depth, "depth"))

    def _of(self, products: Array, left: Array, right: Array, d: int) -> Array:
        xp, roots = backend_of(products).xp, [(d + squares) ** 0.5 for squares in (left, right)]
        products += d
        products *= 1 / roots[0]
        products *= 1 / roots[1]
        tangent, cosine = products, products.copy()
        for _ in range(self.depth):  # in place, since fresh arrays would take most of the time
            xp.clip(cosine, -1, 1, out=cosine)
            both_active = xp.arccos(cosine)
            both_active *= -1 / math.pi
            both_active += 1  # twice the chance that both inputs of a ReLU are positive
            sine = 1 - cosine * cosine
            xp.sqrt(sine, out=sine)
            sine *= 1 / math.pi
            cosine *= both_active
            cosine += sine
            tangent *= both_active
            tangent += cosine
        tangent *= roots[0] / (2 * d * (self.depth + 1))
        tangent *= roots[1]
        return tangent


def _moderate(value: int, name: str) -> int:
    if whole_number(value, name) > _DEEPEST:
        raise TooLargeError(f"{name} is {value:,}, and the limit is {_DEEPEST}.")
    return int(value)


USUAL: dict[str, Any] = {each.name: each for each in (RBF(1), Matern(1), Polynomial(3), NeuralTangent(2))}


def usual_kernel(name: str, X: Floats) -> Kernel:
    """Return the kernel of this name, with a length that is typical of the rows X."""
    kernel = USUAL[one_of(name, "kernel", USUAL)]
    square = 2 * X.var(axis=0).sum() if kernel.is_stationary else np.mean(X**2)
    found: Kernel = replace(kernel, length=math.sqrt(square) or 1.0)
    return found


def can_be_saved(kernel: Kernel) -> bool:
    """Test whether a name and some numbers rebuild a kernel. They would rebuild a subclass as its parent."""
    return type(kernel) in map(type, USUAL.values())


def kernel_data(kernel: Kernel) -> dict[str, Any]:
    if not can_be_saved(kernel):
        raise ValueError(
            f"a file cannot hold the code of {kernel!r}; only the kernels RBF, Matern, Polynomial and "
            "NeuralTangent can be saved."
        )
    return {"name": kernel.name} | vars(kernel)


def saved_kernel(saved: dict[str, Any]) -> Kernel:
    parameters = dict(saved)
    kind: type[Kernel] = type(USUAL[one_of(parameters.pop("name"), "its kernel", USUAL)])
    return kind(**parameters)


def _squares(rows: Array) -> Array:
    return backend_of(rows).xp.einsum("...i,...i->...", rows, rows)


def _nearness(products: Array, left: Array, right: Array) -> Array:
    """Overwrite the products with −‖x − x′‖² / 2. They are that already if the squares are given as 0."""
    if isinstance(left, int):
        return products
    products -= left / 2
    products -= right / 2
    return backend_of(products).xp.clip(products, -math.inf, 0, out=products)  # twice as fast as minimum
