"""An estimator made ready for one symmetry on one backend."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from symtheory._core.types import Array, Floats
from symtheory.least_squares.fit import predictor_of
from symtheory.least_squares.stacks import Samples, as_columns


class Solver(ABC):
    """Fits a stack of data sets, each as a column of orthonormal coordinates in a space that holds all its fits.

    By default that space is all maps, and the weights are a map's entries. In a smaller one, such as the
    equivariant maps, a simulation can measure errors without writing out any d x k map.
    """

    @abstractmethod
    def __call__(self, samples: Samples) -> Array:
        """Return the weights, with a column for each data set."""

    def weights_of(self, columns: Array) -> Array:
        """The weights of the nearest maps in the space."""
        return columns

    def columns_of(self, weights: Array) -> Array:
        """The flattened maps that have these weights."""
        return weights


@dataclass(frozen=True)
class FreeSolver(Solver):
    """Least squares with no symmetry."""

    ridge: float

    def __call__(self, samples: Samples) -> Array:
        return samples.free_fit(self.ridge)


@dataclass(frozen=True)
class OneByOne(Solver):
    """Calls `fit(X, Y, rng)` for each data set of a stack on the CPU."""

    fit: Callable[[Floats, Floats, np.random.Generator | None], Any]

    def __call__(self, samples: Samples) -> Array:
        data_sets = zip(samples.X, samples.Y, strict=True)
        # A fit may change its arguments.
        maps = [self.fit(X.copy(), Y.copy(), samples.rng) for X, Y in data_sets]
        if predictor_of(maps[0]):
            raise ValueError(
                "the estimator's fit is a matrix for some data and a function for others; return one kind."
            )
        return as_columns(samples.backend, np.array(maps))
