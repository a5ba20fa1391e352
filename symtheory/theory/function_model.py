"""Any target and any law of inputs. No formula knows it, so it is simulated."""

from __future__ import annotations

import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from symtheory._core.backends import get_backend
from symtheory._core.checks import real_array, require_degree, whole_number
from symtheory._core.display import name_of
from symtheory._core.types import Floats
from symtheory.columns.names import are_named
from symtheory.reps.functions import evaluate
from symtheory.theory.inputs import InputLaw, Resampled, as_input_law
from symtheory.theory.known_model import Model
from symtheory.theory.numbers import scale
from symtheory.theory.target import Target

_SAME = 1e-4  # a function that computes in float32 may round differently for other numbers of rows


@dataclass(frozen=True, eq=False, init=False)
class FunctionModel(Model):
    """y = f(x) + noise, where f maps an (n, d) array to (n, k) or (n,), and the noise is N(0, σ² I).

    The inputs are N(0, I), unless `inputs` gives another law as in `simulate`. A function `(rng, shape)` may draw
    rows of any mean and covariance. Columns go in the order of a group's nodes or, if `inputs` is a frame, in its
    order, to which the nodes are matched by name. f may run in several threads.

    >>> FunctionModel(lambda X: np.maximum(X, 0).sum(axis=1), d=6)
    <FunctionModel of <lambda>, 6 inputs (gaussian), 1 outputs, sigma_noise=0.5>
    """

    _map = "map f"
    target_class = Target
    nodes = None
    _named_layouts = None

    f: Callable[[Floats], Any]
    sigma_noise: float
    inputs: InputLaw
    _shape: tuple[int, int]

    def __init__(
        self, f: Callable[[Floats], Any], d: int, sigma_noise: float = 0.5, *, inputs: Any = "gaussian"
    ) -> None:
        if not callable(f):
            raise TypeError(
                f"f is {reprlib.repr(f)}; pass a function from rows of inputs to rows of outputs."
            )
        law, d = as_input_law(inputs), require_degree(whole_number(d, "d"))
        labels = None
        if isinstance(law, Resampled):
            law.second_moment(d)  # this refuses rows of another width
            law, labels = Resampled(law.rows), law.labels
        X = law.draw(get_backend("cpu"), np.random.default_rng(0), (7, d))
        values = real_array(f(X.copy()), "f(X)")
        if values.shape[:1] != (len(X),) or values.ndim > 2 or not values.size:
            raise ValueError(
                f"f(X) has shape {values.shape} for X of shape {X.shape}; return a row for each row."
            )
        vars(self).update(vars(self.of_shape(f, (d, values[0].size), sigma_noise, law)))
        if labels and are_named(labels):
            vars(self).update(_named_layouts=self._layouts_on(labels))
        if np.abs(self.mean(X[2:]) - values.reshape(len(X), -1)[2:]).max() > _SAME * np.abs(values).max():
            raise ValueError(
                "f gives a row other outputs in a second call; it must treat each row alone, and leave the noise "
                "to sigma_noise."
            )

    @classmethod
    def of_shape(cls, f: Any, shape: tuple[int, int], sigma_noise: float, inputs: InputLaw) -> FunctionModel:
        if getattr(sigma := scale(sigma_noise, "sigma_noise", may_be_zero=True), "free_symbols", None):
            raise TypeError(f"sigma_noise is {sigma}; this model is simulated, so pass a number.")
        model = cls.__new__(cls)
        vars(model).update(f=f, _shape=shape, sigma_noise=float(sigma), inputs=inputs)
        return model

    @property
    def shape(self) -> tuple[int, int]:
        return self._shape

    def mean(self, X: Floats) -> Floats:
        return evaluate(self.f, X, self.shape[1])

    def __repr__(self) -> str:
        (d, k), name = self.shape, name_of(self.f)
        return f"<FunctionModel of {name}, {d} inputs ({self.inputs}), {k} outputs, sigma_noise={self.sigma_noise}>"
