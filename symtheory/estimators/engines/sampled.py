"""Fits that draw random elements: augmentation at test time, and in training."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from symtheory._core.checks import require_entries, whole_number
from symtheory._core.types import Floats, Scalar
from symtheory.estimators.engines.engine import Engine, require_no_ridge
from symtheory.estimators.engines.kernel import GAUSSIAN_INPUTS, KernelEngine
from symtheory.estimators.engines.projected import ProjectedEngine
from symtheory.estimators.engines.tied import TiedEngine
from symtheory.kernels import Kernel
from symtheory.kernels.expansion import Expansion
from symtheory.reps import Projection, as_projection, no_symmetry
from symtheory.reps.elements import random_images
from symtheory.theory import risks
from symtheory.theory.linear_target import LinearTarget
from symtheory.theory.prediction import NoClosedForm, Prediction
from symtheory.theory.sphere import Mixture
from symtheory.theory.target import Target

_nothing = lru_cache(maxsize=8)(no_symmetry)


@dataclass(frozen=True)
class _SampledEngine(Engine):
    copies: Scalar
    ridge: float
    kernel: Kernel | None

    def _free(self, ridge: float = 0) -> Engine:
        return KernelEngine(self.kernel, ridge, 1, 1) if self.kernel else ProjectedEngine(ridge)

    def _free_fit(self, X: Floats, Y: Floats, ridge: float) -> Any:
        X, Y = np.asarray(X, dtype=float), np.asarray(Y, dtype=float).reshape(len(Y), -1)
        return self._free(ridge).fit(_nothing(X.shape[1], Y.shape[1]), X, Y)

    @property
    def is_linear(self) -> bool:
        return self._free().is_linear

    def entries(self, n: int) -> int:
        return self._free().entries(n)

    def work(self, Q: Projection, n: int, test_rows: int, copies: int = 1) -> float:
        return self._free().work(Q, n, test_rows, whole_number(self.copies, "copies"))


class AveragedEngine(_SampledEngine):
    name = "averaged"

    def fit(self, Q: Projection, X: Floats, Y: Floats, rng: np.random.Generator | None = None) -> Any:
        Q, copies = as_projection(Q), whole_number(self.copies, "copies")
        f = self._free_fit(X, Y, self.ridge)
        if self.kernel:
            self.kernel.require_symmetry(Q, f.gram.X)
        if Q.acts_trivially:
            return f
        require_entries(
            copies * max(len(X), Q.shape[0]) * sum(Q.shape), "the table of all copies", "use fewer"
        )
        # Either fit is a sum of terms k(x, xᵢ) αᵢ, and moving one moves its xᵢ and its αᵢ.
        terms = (f.gram.X, f.coefficients) if isinstance(f, Expansion) else (np.eye(len(f)), f)
        inputs, outputs = (np.broadcast_to(side, (copies, *side.shape)) for side in terms)
        inputs, outputs = random_images(Q, inputs, outputs, np.random.default_rng(rng))
        centres, coefficients = np.concatenate(inputs), np.concatenate(outputs) / copies
        if isinstance(f, Expansion):
            return replace(f, gram=replace(f.gram, X=centres), coefficients=coefficients)
        return np.asarray(centres.T @ coefficients)

    def exact_risk(self, target: LinearTarget, n: Scalar, few_samples: bool) -> Prediction:
        if self.kernel:
            raise NoClosedForm(GAUSSIAN_INPUTS)
        require_no_ridge(self.ridge)
        return risks.averaged(target, n, few_samples, self.copies)

    def limit(self, target: Target) -> Prediction:
        """Each element's term lies ‖f − Qf‖ from Qf, and the terms are uncorrelated."""
        if isinstance(target, LinearTarget):
            risks.require_white_inputs(target)
        projected = KernelEngine(self.kernel, self.ridge, 1, 0) if self.kernel else ProjectedEngine()
        mean = projected.limit(target)
        return Prediction(mean.bias, 0 - mean.gain / self.copies, mean.gain + mean.gain / self.copies)

    @property
    def mixture(self) -> Mixture:
        return Mixture(self.kernel, self.ridge, 1, 0, whole_number(self.copies, "copies"))

    def tail(self, target: LinearTarget, n: int) -> float:
        return math.inf if self.ridge else risks.plain_tail(target, n)


class AugmentedEngine(_SampledEngine):
    name = "augmented"

    def limit(self, target: Target) -> Prediction:
        return (KernelEngine(self.kernel, self.ridge, 0, 0) if self.kernel else TiedEngine()).limit(target)

    def fit(self, Q: Projection, X: Floats, Y: Floats, rng: np.random.Generator | None = None) -> Any:
        Q = as_projection(Q)
        if Q.acts_trivially:
            return self._free_fit(X, Y, self.ridge)
        require_entries(self.copies * len(X) * sum(Q.shape), "the table of all copies", "use fewer")
        self.entries(self.copies * len(X))  # refuses too many before they are made
        inputs, outputs = (
            np.repeat(np.reshape(side, (len(X), 1, -1)), self.copies, axis=0) for side in (X, Y)
        )
        inputs, outputs = random_images(Q, inputs, outputs, np.random.default_rng(rng))
        return self._free_fit(inputs[:, 0], outputs[:, 0], self.copies * self.ridge)

    def tail(self, target: LinearTarget, n: int) -> float:
        """Return the least order for any number of rows from n to all copies, since copies may repeat."""
        rows = min(max(n, target.Q.shape[0]), self.copies * n)
        return math.inf if self.ridge else risks.plain_tail(target, rows)
