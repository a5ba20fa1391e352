"""What all known models share: their rows, their columns, and how a symmetry meets them."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from symtheory._core.backends import Backend, get_backend
from symtheory._core.checks import whole_number
from symtheory._core.types import Array, Floats, Scalar, Seed
from symtheory.columns.alignment import Layouts, align
from symtheory.columns.layout import Layout
from symtheory.columns.matching import require_one_order, require_plain_numbering
from symtheory.columns.names import Nodes, are_named, as_names
from symtheory.reps import Projection, Symmetry, as_projection
from symtheory.reps.binding import WrongWidth, bind, with_named_channels
from symtheory.theory.inputs import InputLaw, Scaled, scaled
from symtheory.theory.target import Target


class Model(ABC):
    """A known law of the data: inputs, a true map, and Gaussian noise."""

    _map: ClassVar[str]
    """What messages call the true map."""

    target_class: ClassVar[type[Target]]

    inputs: InputLaw
    sigma_noise: Scalar
    nodes: tuple[str, ...] | None
    _named_layouts: Layouts | None
    """None for a bare matrix, which may have millions of rows and needs no matching."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """(d, k): the numbers of inputs and of outputs."""

    def numeric(self) -> Self:
        """The same model in floats."""
        return self

    @abstractmethod
    def mean(self, X: Floats) -> Floats:
        """Return the outputs for these rows, without their noise."""

    def scales(self, backend: Backend) -> tuple[Array, Array]:
        """Return the numbers or the matrices that turn white inputs and white noise into this model's."""
        return 1.0, float(self.sigma_noise)

    def draw(self, n: int, *, rng: Seed = None) -> tuple[Floats, Floats]:
        """Return the X and the Y of n samples."""
        cpu, generator = get_backend("cpu"), np.random.default_rng(rng)
        X, Y = self.numeric().draw_stack(self.inputs, cpu, generator, 1, whole_number(n, "n"))
        return X[0], Y[0]

    def mean_on(self, backend: Backend) -> Callable[[Array], Array]:
        """Return `mean` for a backend's arrays."""
        return lambda X: backend.array(self.mean(backend.host(X)))

    def draw_stack(
        self, law: InputLaw, backend: Backend, rng: Any, trials: int, n: int
    ) -> tuple[Array, Array]:
        """Draw so many data sets of n rows."""
        (d, k), (input_scale, noise_scale) = self.shape, self.scales(backend)
        X = scaled(backend, law.draw(backend, rng, (trials, n, d)), input_scale)
        noise = scaled(backend, rng.standard_normal((trials, n, k)), noise_scale)
        return X, self.mean_on(backend)(X.reshape(-1, d)).reshape(trials, n, k) + noise

    def test_law(self, law: InputLaw, test: InputLaw | None) -> Scaled:
        """Return the inputs on which the risk is measured, for a simulation with these two laws."""
        return Scaled(test or law)

    def target(self, symmetry: Symmetry | None) -> Target:
        """Return how the true map lies relative to a symmetry."""
        return Target(self, self.projection(symmetry))

    @property
    def _sides(self) -> tuple[str, str]:
        return self._map, f"the header of {self._map}"

    @property
    def layouts(self) -> Layouts:
        return self._named_layouts or (Layout.of(self.shape[0]), Layout.of(self.shape[1]))

    def _layouts_on(self, names: Sequence[str]) -> Layouts:
        """Return the layouts if the inputs have these names, and output i belongs to input i."""
        d, k = self.shape
        outputs = k if k % d else tuple(node for node in names for _ in range(k // d))
        return Layout.of(names), Layout.of(outputs)

    def with_layouts(self, inputs: Layout, outputs: Layout) -> Self:
        """Return the same model, whose rows and columns are those of two tables."""
        if (inputs.width, outputs.width) != self.shape:
            raise ValueError(f"its layout does not fit a {self._map} of shape {self.shape}")
        model = copy.copy(self)
        vars(model).update(_named_layouts=(inputs, outputs))
        return model

    def input_names(self, labels: Sequence[str]) -> Sequence[str] | None:
        """Return the names to which a frame with these labels is matched, if the model has any."""
        names = self.nodes or self.layouts[0].labels
        return names if names and are_named(names) else None

    def rows_of(self, nodes: Nodes) -> Sequence[int]:
        """Return the row of Θ that belongs to each of these nodes. Without names on both sides, it is by position."""
        if nodes is None or len(nodes) != self.shape[0]:
            return range(self.shape[0])
        return align(self.layouts, (Layout.on(as_names(nodes)), None), self._sides)[0].order

    def projections(self, symmetries: Mapping[str, object]) -> dict[str, Projection]:
        found = {name: self.projection(each, f"the symmetry {name!r}") for name, each in symmetries.items()}
        if self.nodes is None:
            require_one_order({name: Q.nodes for name, Q in found.items()}, self._map)
        return found

    def projection(self, symmetry: object, name: str = "symmetry") -> Projection:
        """Return a symmetry's projection on the rows and columns of Θ."""
        Q = None if symmetry is None else as_projection(symmetry, name)
        if Q is not None and Q.shape == self.shape and self._named_layouts is None:
            require_plain_numbering(Q.nodes, self._map)
            return Q
        inputs, outputs = self.layouts
        if Q is not None:
            inputs, outputs = with_named_channels(Q, inputs, outputs)
        try:
            return bind(symmetry, inputs, outputs, self._sides, name).projection
        except WrongWidth:
            d, k = as_projection(symmetry).shape
            raise ValueError(
                f"{self._map} has shape {self.shape}, but {name} acts on {d} inputs and {k} outputs; "
                f"pass a {self._map} of shape {(d, k)}, or widen the symmetry with Projection(G).channels(a, b)."
            ) from None


def require_model(value: Any) -> Model:
    if not isinstance(value, Model):
        raise TypeError(
            f"model is a {type(value).__name__}; pass a LinearModel, PolynomialModel or FunctionModel."
        )
    return value
