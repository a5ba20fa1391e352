"""A model together with a symmetry."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, ClassVar

from symtheory._core.types import Scalar
from symtheory.reps import Projection
from symtheory.theory.prediction import NoClosedForm

if TYPE_CHECKING:
    from symtheory.theory.known_model import Model


class Target:
    """How a model's true map f lies relative to a projection Q. Nothing here depends on n, or is computed twice.

    `model.target(symmetry)` makes one. That of a `LinearModel` also has the noise terms of the theorem: `noise` is
    σ² p for the projected fit, `plain_noise` is σ² d k for the plain one, and `shared_noise` is what they have in
    common. Its `size(W)` is the mean square of x @ W.
    """

    has_exact_formulas: ClassVar[bool] = False

    def __new__(cls, model: Any = None, Q: Any = None) -> Target:
        return super().__new__(model.target_class if cls is Target else cls)

    def __init__(self, model: Model, Q: Projection) -> None:
        self.model, self.Q = model, Q

    @property
    def kept(self) -> Scalar:
        """‖Qf‖², the mean square of the equivariant part. For a linear map and white inputs it is σ_x² ‖QΘ‖²."""
        return self._kept_and_lost[0]

    @property
    def lost(self) -> Scalar:
        """‖f − Qf‖², the squared bias. For a linear map and white inputs it is σ_x² ‖Θ⊥‖²."""
        return self._kept_and_lost[1]

    @property
    def _kept_and_lost(self) -> tuple[Scalar, Scalar]:
        raise only_simulated()

    @property
    def keeps_every_map(self) -> bool:
        """Whether the symmetry imposes nothing on a linear map."""
        return self.Q.rank == math.prod(self.Q.shape)


def only_simulated() -> NoClosedForm:
    return NoClosedForm("a FunctionModel can only be simulated", "use verify, which ranks the groups too")
