"""Laws for the inputs. The model's σ_x, or its covariance, is applied on top of each."""

import math
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from symtheory._core.backends import Backend
from symtheory._core.caching import cached_on_owner
from symtheory._core.checks import one_of, real_array
from symtheory._core.types import Array, Floats
from symtheory.columns.frames import labels_of, values_of

Shape = tuple[int, ...]

_ROWS_TO_CHECK = 20_000  # rows that are drawn to check a user's function
_SUM_ROUNDING = 1e-9  # the rounding of a mean over those rows, where its terms do not vary
_CLEARLY_OFF = 8  # standard errors, which chance does not reach even among millions of entries


class InputLaw(ABC):
    has_independent_entries: ClassVar[bool] = True
    is_continuous: ClassVar[bool] = True
    """Whether X has full rank for sure. Otherwise the fit needs a pseudo-inverse, which is slower."""

    @abstractmethod
    def draw(self, backend: Backend, rng: Any, shape: Shape) -> Array: ...

    def on(self, backend: Backend) -> "InputLaw":
        """Return the law with its constants on the backend, ready to draw there."""
        return self

    def second_moment(self, d: int) -> Floats | None:
        """E[x xᵀ], or None for the identity."""
        return None

    def __str__(self) -> str:
        return type(self).__name__.lower()


@dataclass(frozen=True)
class Gaussian(InputLaw):
    def draw(self, backend: Backend, rng: Any, shape: Shape) -> Array:
        return rng.standard_normal(shape)


@dataclass(frozen=True)
class Sphere(InputLaw):
    """Uniform on the sphere of radius √d."""

    has_independent_entries = False

    def draw(self, backend: Backend, rng: Any, shape: Shape) -> Array:
        normal = rng.standard_normal(shape)
        return normal / backend.xp.sqrt((normal * normal).mean(axis=-1, keepdims=True))


@dataclass(frozen=True)
class StudentT(InputLaw):
    """Independent Student-t entries with more than 2 degrees of freedom, scaled to unit variance."""

    degrees_of_freedom: float

    def __post_init__(self) -> None:
        if not 2 < self.degrees_of_freedom < math.inf:
            raise ValueError(
                f"degrees_of_freedom is {self.degrees_of_freedom}; a finite variance needs more than 2."
            )

    def draw(self, backend: Backend, rng: Any, shape: Shape) -> Array:
        nu = float(self.degrees_of_freedom)
        return rng.standard_normal(shape) * backend.xp.sqrt((nu - 2) / rng.chisquare(nu, shape))

    def __str__(self) -> str:
        return f"student-t:{self.degrees_of_freedom:.17g}"


@dataclass(frozen=True)
class Rademacher(InputLaw):
    is_continuous = False

    def draw(self, backend: Backend, rng: Any, shape: Shape) -> Array:
        return 2.0 * (rng.random(shape) < 0.5) - 1.0


@dataclass(frozen=True, eq=False)
class Resampled(InputLaw):
    """Rows of a data set, drawn with replacement. The risk is the mean over that data set."""

    has_independent_entries = False
    is_continuous = False
    rows: Floats
    labels: Sequence[str] | None = None

    def draw(self, backend: Backend, rng: Any, shape: Shape) -> Array:
        return self.rows[rng.integers(0, len(self.rows), shape[:-1])]

    def on(self, backend: Backend) -> InputLaw:
        return Resampled(backend.array(self.rows))

    @cached_on_owner
    def second_moment(self, d: int) -> Floats:
        if self.rows.ndim != 2 or self.rows.shape[1] != d or not len(self.rows):
            raise ValueError(f"the table of inputs has shape {self.rows.shape}; pass rows of {d} numbers.")
        return self.rows.T @ self.rows / len(self.rows)

    def __str__(self) -> str:
        return f"{len(self.rows)} given rows"


@dataclass(frozen=True, eq=False)
class Drawn(InputLaw):
    """Rows that `function(rng, (rows, d))` draws with a NumPy generator, on the host whatever the backend."""

    has_independent_entries = False
    is_continuous = False
    function: Callable[[np.random.Generator, tuple[int, int]], Any]

    def draw(self, backend: Backend, rng: Any, shape: Shape) -> Array:
        seed = backend.host(rng.integers(0, 2**31 - 1, (4,))).tolist()
        rows = self._rows(np.random.default_rng(seed), math.prod(shape[:-1]), shape[-1])
        return backend.array(rows.reshape(shape))

    @cached_on_owner
    def second_moment(self, d: int) -> None:
        """Refuse a law that is clearly not white, since the risk is computed for white inputs."""
        x = self._rows(np.random.default_rng(0), _ROWS_TO_CHECK, d)
        moment = x.T @ x / len(x)
        variance = np.maximum((x**2).T @ x**2 / len(x) - moment**2, 0)
        excess = np.abs(moment - np.eye(d)) - _CLEARLY_OFF * np.sqrt(variance / len(x))
        if excess.max() > _SUM_ROUNDING:
            i, j = np.unravel_index(excess.argmax(), excess.shape)
            raise ValueError(
                f"inputs must draw rows with E[x xᵀ] = I, but entry ({i}, {j}) is about {moment[i, j]:.3g}; "
                "give the scale to the model, or pass an array of rows to resample."
            )

    def _rows(self, rng: np.random.Generator, count: int, d: int) -> Floats:
        rows = real_array(self.function(rng, (count, d)), "the result of inputs")
        if rows.shape != (count, d):
            raise ValueError(
                f"inputs(rng, {(count, d)}) returned the shape {rows.shape}; return the one asked for."
            )
        return rows

    def __str__(self) -> str:
        return f"the function {getattr(self.function, '__name__', '')}"


@dataclass(frozen=True)
class Described(InputLaw):
    """Stands in for the law of a saved `FunctionModel`."""

    text: str

    def draw(self, backend: Backend, rng: Any, shape: Shape) -> Array:
        raise ValueError("this model was saved without its code; pass your own.")

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False)
class Scaled:
    """A law with a model's σ_x, or its covariance, on top."""

    law: InputLaw
    sigma: float = 1.0
    covariance: Floats | None = None

    def moment(self, d: int) -> Floats | None:
        """E[x xᵀ] / σ², or None for the identity."""
        moment = self.law.second_moment(d)
        if self.covariance is None or moment is None:
            return moment if self.covariance is None else self.covariance
        mixing = square_root(self.covariance)
        return mixing.T @ moment @ mixing


def as_input_law(value: Any, what: str = "inputs") -> InputLaw:
    if isinstance(value, InputLaw):
        return value
    if callable(value):
        return Drawn(value)
    if not isinstance(value, str):
        return Resampled(real_array(values_of(value), what), labels_of(value))
    name, _, degrees = value.partition(":")
    if name != "student-t":
        one_of(value, what, ("gaussian", "sphere", "rademacher", "student-t:5"))
        return {"gaussian": Gaussian(), "sphere": Sphere(), "rademacher": Rademacher()}[value]
    try:
        number = float(degrees)
    except ValueError:
        raise ValueError(
            f"{what} is {reprlib.repr(value)}; add the degrees of freedom, as in 'student-t:5'."
        ) from None
    return StudentT(number)


def square_root(covariance: Floats) -> Floats:
    """R with Rᵀ R = covariance, so that z @ R has that covariance."""
    values, vectors = np.linalg.eigh(covariance)
    return np.asarray(np.sqrt(np.maximum(values, 0))[:, None] * vectors.T)


def scale_of(sigma: float, covariance: Floats | None, backend: Backend) -> Array:
    return float(sigma) if covariance is None else backend.array(sigma * square_root(covariance))


def scaled(backend: Backend, white: Array, scale: Array) -> Array:
    if not isinstance(scale, float):
        return backend.product(white, scale)
    if scale != 1:
        white *= scale
    return white
