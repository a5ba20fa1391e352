"""A function in a kernel's space."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from symtheory._core.checks import TooLargeError, real_array
from symtheory._core.types import Floats, Mask
from symtheory.groups.compact_group import LARGEST_LISTED
from symtheory.kernels.features import FeatureGram
from symtheory.kernels.functions import Kernel, Polynomial
from symtheory.kernels.gram import Gram, require_rows
from symtheory.kernels.listed import ListedGram, combination
from symtheory.reps import Projection
from symtheory.reps.elements import output_components
from symtheory.reps.polynomial_basis import require_basis


def can_be_averaged(kernel: Kernel, Q: Projection) -> bool:
    """Test whether K_G can be computed for any rows. A subclass of the polynomial kernel may have other features."""
    return Q.group.is_listable or type(kernel) is Polynomial


def require_pair(kernel: Kernel, Q: Projection) -> None:
    """Refuse a kernel that cannot be averaged over this group."""
    if not can_be_averaged(kernel, Q):
        raise TooLargeError(
            f"the {kernel.name} kernel is averaged over all of a group's elements, and this group is continuous or has "
            f"over {LARGEST_LISTED:,}; use {'the shared estimator, ' * Q.permutes}the polynomial kernel, a subgroup, "
            "or random elements, as Averaged and Augmented do."
        )
    if isinstance(kernel, Polynomial) and not Q.group.is_listable:
        require_basis(Q, kernel.degree)


def require_gram(kernel: Kernel, Q: Projection, n: int, needs_blocks: bool) -> None:
    require_pair(kernel, Q)
    if Q.group.is_listable:
        require_rows(n, sum(part.dimension**2 for part in output_components(Q)) if needs_blocks else 1)


def gram_of(kernel: Kernel, Q: Projection, X: Floats) -> Gram:
    require_pair(kernel, Q)
    kernel.require_symmetry(Q, X)
    if isinstance(kernel, Polynomial) and not Q.group.is_listable:
        return FeatureGram(
            kernel, Q, X, tuple(kernel.weight(j, Q.shape[0]) for j in range(kernel.degree + 1))
        )
    return ListedGram(kernel, Q, X)


@dataclass(frozen=True, eq=False)
class Expansion:
    """x ↦ Σ ((1 − share) K_G + share k)(x − origin, xᵢ) αᵢ, over the rows xᵢ of a Gram matrix."""

    gram: Any
    """A `Gram`, or a `SharedGram` with the share 0."""
    coefficients: Floats
    share: float
    origin: Floats | float = 0.0

    def predict(self, X: Any) -> Floats:
        rows, gram = real_array(X, "X"), self.gram
        if rows.ndim != 2 or rows.shape[1] != gram.X.shape[1]:
            raise ValueError(f"X has shape {rows.shape}; pass rows of {gram.X.shape[1]} numbers.")
        rows, values = rows - self.origin, np.zeros((len(rows), self.coefficients.shape[1]))
        if self.share < 1 and len(rows):
            values += (1 - self.share) * gram.at(rows, self.coefficients)
        if self.share:
            values += self.share * combination(gram.kernel, rows, gram.X, self.coefficients)
        return values

    __call__ = predict

    def of_outputs(self, outputs: Mask) -> "Expansion":
        """Return the same with 0 for all other outputs. The group must not mix those with these."""
        return replace(self, coefficients=self.coefficients * outputs)

    def __repr__(self) -> str:
        return f"<a fit with the {self.gram.kernel} to {len(self.gram.X):,} rows>"
