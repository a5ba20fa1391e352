"""The free fit, averaged over a few random elements: augmentation at test time."""

from dataclasses import dataclass, field, replace

import numpy as np

from symtheory._core.checks import require_entries, whole_number
from symtheory._core.types import Floats, Scalar, Seed
from symtheory.estimators.estimator import Estimator
from symtheory.estimators.kernelised import GAUSSIAN_INPUTS, free_fit
from symtheory.estimators.penalties import check_penalties, require_no_ridge, with_penalties
from symtheory.kernels import Kernel
from symtheory.kernels.expansion import Expansion
from symtheory.reps import Projection, as_projection
from symtheory.reps.elements import random_images
from symtheory.theory import risks, sphere
from symtheory.theory.prediction import NoClosedForm, Prediction
from symtheory.theory.sphere import PolynomialTarget
from symtheory.theory.target import Target


@dataclass(frozen=True, repr=False)
class Averaged(Estimator):
    """The mean of ψ(g) f(φ(g)⁻¹ x) over so many `copies` g from the Haar measure, for the free fit f.

    It takes any group and any kernel, and tends to the projected fit. `copies` may be a symbol in a formula.
    """

    is_equivariant = False

    copies: Scalar
    ridge: float = 0.0
    kernel: Kernel | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if not getattr(self.copies, "free_symbols", None):
            object.__setattr__(self, "copies", whole_number(self.copies, "copies"))
        check_penalties(self)

    def fit(self, Q: Projection, X: Floats, Y: Floats, rng: Seed = None) -> Floats | Expansion:
        Q, copies = as_projection(Q), whole_number(self.copies, "copies")
        f = free_fit(X, Y, self.ridge, self.kernel)
        if Q._acts_trivially:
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

    def risk(self, target: Target, n: Scalar, few_samples: bool = False) -> Prediction:
        if self.kernel:
            raise NoClosedForm(GAUSSIAN_INPUTS)
        require_no_ridge(self.ridge)
        return risks.averaged(target, n, few_samples, self.copies)

    def _spherical_risk(self, target: PolynomialTarget, n: float) -> Prediction:
        return sphere.projected_risk(
            target, n, self.kernel, self.ridge, copies=whole_number(self.copies, "copies")
        )

    def _tail(self, target: Target, n: int) -> float:
        return np.inf if self.ridge else risks.plain_tail(target, n)

    def __str__(self) -> str:
        return with_penalties(f"averaged over {self.copies}", self)
