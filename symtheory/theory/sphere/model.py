"""The nonlinear model that the theory of kernels is about."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from symtheory._core.backends import Backend, get_backend
from symtheory._core.caching import cached_property
from symtheory._core.checks import real_array
from symtheory._core.types import Array, Floats
from symtheory.columns.alignment import Layouts
from symtheory.columns.names import are_named
from symtheory.reps import Projection, as_projection
from symtheory.theory.inputs import Sphere
from symtheory.theory.known_model import Model
from symtheory.theory.numbers import scale
from symtheory.theory.sphere.target import PolynomialTarget
from symtheory.theory.sphere.terms import Terms, by_degree, expanded


@dataclass(frozen=True, eq=False, init=False)
class PolynomialModel(Model):
    """y = f(x) + noise, where x is uniform on the sphere of radius √d, and the noise is N(0, σ² I).

    f has one of the SymPy `polynomials` for each output, with numbers as coefficients. The d `variables` go in the
    order of a group's nodes, unless they have those nodes' names. Either way, output i belongs to variable i.
    Calling the model gives f at some rows.

    >>> import sympy
    >>> x = sympy.symbols("x:6")
    >>> PolynomialModel([x[0] * x[1] + 1, x[2] ** 3], x)([[2, 3, 1, 0, 0, 0]])
    array([[7., 1.]])
    """

    _map = "polynomial map"
    target_class = PolynomialTarget
    inputs = Sphere()

    sigma_noise: float
    variables: tuple[str, ...]
    parts: tuple[Terms, ...]
    """The part of each degree, from 0."""
    nodes = None
    _named_layouts: Layouts | None = None

    def __init__(self, polynomials: Any, variables: Sequence[Any], sigma_noise: float = 0.5) -> None:
        import sympy

        symbols = list(variables) if np.iterable(variables) else [variables]
        are_distinct = len(set(map(str, symbols))) == len(symbols)
        if not (are_distinct and all(isinstance(each, sympy.Symbol) for each in symbols)):
            raise TypeError(
                f"variables is {reprlib.repr(variables)}; pass distinct SymPy symbols, such as symbols('x:6')."
            )
        is_sequence = np.iterable(polynomials) and not isinstance(polynomials, str)
        given = polynomials if is_sequence or hasattr(polynomials, "flat") else [polynomials]
        try:
            expressions = [sympy.sympify(each, strict=True) for each in given]
        except sympy.SympifyError:
            raise TypeError(
                f"polynomials is {reprlib.repr(polynomials)}; pass SymPy expressions, and no text."
            ) from None
        if not expressions or len(symbols) < 2:
            raise ValueError(
                "a PolynomialModel needs a polynomial, and two variables or more for its sphere."
            )
        polynomials = expanded([each.as_expr() if each.is_Poly else each for each in expressions], symbols)
        vars(self).update(vars(self.of_parts(by_degree(polynomials), list(map(str, symbols)), sigma_noise)))

    @classmethod
    def of_parts(cls, parts: Sequence[Terms], names: Sequence[str], sigma_noise: float) -> PolynomialModel:
        sigma = scale(sigma_noise, "sigma_noise", may_be_zero=True)
        if getattr(sigma, "free_symbols", None):
            raise TypeError(f"sigma_noise is {sigma}; this model's formula is numerical, so pass a number.")
        if not all((np.abs(part.coefficients.data) < 1e30).all() for part in parts):
            raise ValueError("the polynomials have coefficients past 1e30; rescale the model.")
        model = cls.__new__(cls)
        vars(model).update(sigma_noise=float(sigma), variables=tuple(names), parts=tuple(parts))
        return model

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.variables), self.parts[0].coefficients.shape[1]

    @property
    def degree(self) -> int:
        return len(self.parts) - 1

    def mean(self, X: Floats) -> Floats:
        return np.asarray(self.mean_on(get_backend("cpu"))(X))

    def mean_on(self, backend: Backend) -> Callable[[Array], Array]:
        parts = [part.on(backend) for part in self.parts]

        def mean(X: Array) -> Array:
            columns = backend.xp.ascontiguousarray(X.T)
            values: Array = sum(part(columns) for part in parts)
            return backend.xp.ascontiguousarray(values.T)

        return mean

    def __call__(self, X: Any) -> Floats:
        rows = real_array(X, "X")
        if rows.ndim != 2 or rows.shape[1] != self.shape[0]:
            raise ValueError(f"X has shape {rows.shape}; pass rows of {self.shape[0]} numbers.")
        return self.mean(rows)

    @cached_property
    def harmonic_parts(self) -> list[Terms]:
        """For each degree j, a homogeneous map whose harmonic part is f's of that degree.

        ‖x‖² is d on the sphere, and Δ takes ‖x‖^(2i) h to 2i (2i + 2j + d − 2) ‖x‖^(2i−2) h, for a harmonic h.
        """
        d, found = self.shape[0], list(self.parts)
        for part in self.parts:
            for i in range(1, part.degree // 2 + 1):
                part = part.laplacian
                j = part.degree
                factor = math.prod(d / (2 * a * (2 * a + 2 * j + d - 2)) for a in range(1, i + 1))
                found[j] = Terms.sum([found[j], part * factor])
        return found

    def input_names(self, labels: Sequence[str]) -> Sequence[str] | None:
        are_variables = not set(labels).isdisjoint(self.variables)
        return self.variables if are_variables else super().input_names(labels)

    def projection(self, symmetry: object, name: str = "symmetry") -> Projection:
        nodes = None if symmetry is None else as_projection(symmetry, name).nodes
        model = self
        if nodes and not set(nodes).isdisjoint(self.variables) and not are_named(self.layouts[0].nodes):
            model = self.with_layouts(*self._layouts_on(self.variables))
        return Model.projection(model, symmetry, name)

    def __repr__(self) -> str:
        d, k = self.shape
        return f"<PolynomialModel of degree {self.degree}, {d} inputs, {k} outputs, sigma_noise={self.sigma_noise}>"
