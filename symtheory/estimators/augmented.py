"""The free fit to random images of the data: augmentation in training."""

from dataclasses import dataclass, field

import numpy as np

from symtheory._core.checks import require_entries, whole_number
from symtheory._core.types import Floats, Seed
from symtheory.estimators.estimator import Estimator
from symtheory.estimators.kernelised import free_fit
from symtheory.estimators.penalties import check_penalties, with_penalties
from symtheory.kernels import Kernel
from symtheory.kernels.expansion import Expansion
from symtheory.kernels.gram import require_rows
from symtheory.reps import Projection, as_projection
from symtheory.reps.elements import random_images
from symtheory.theory import risks
from symtheory.theory.target import Target


@dataclass(frozen=True, repr=False)
class Augmented(Estimator):
    """The free fit to so many `copies` of each row, each moved by a Haar element of its own.

    It takes any group and any kernel. A row's copies share its weight, so the fit tends to `Tied(ridge)`.
    """

    is_equivariant = False

    copies: int
    ridge: float = 0.0
    kernel: Kernel | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "copies", whole_number(self.copies, "copies"))
        check_penalties(self)

    def fit(self, Q: Projection, X: Floats, Y: Floats, rng: Seed = None) -> Floats | Expansion:
        Q = as_projection(Q)
        if Q._acts_trivially:
            return free_fit(X, Y, self.ridge, self.kernel)
        require_entries(self.copies * len(X) * sum(Q.shape), "the table of all copies", "use fewer")
        require_rows(self.copies * len(X), 1 if self.kernel else 0)
        inputs, outputs = (
            np.repeat(np.reshape(side, (len(X), 1, -1)), self.copies, axis=0) for side in (X, Y)
        )
        inputs, outputs = random_images(Q, inputs, outputs, np.random.default_rng(rng))
        return free_fit(inputs[:, 0], outputs[:, 0], self.copies * self.ridge, self.kernel)

    def _tail(self, target: Target, n: int) -> float:
        """Return the least order for any number of rows from n to all copies, since copies may repeat."""
        return (
            np.inf
            if self.ridge
            else risks.plain_tail(target, min(max(n, target.Q.shape[0]), self.copies * n))
        )

    def __str__(self) -> str:
        return with_penalties(f"augmented {self.copies} times", self)
