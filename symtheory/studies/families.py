"""Closed forms for whole families of groups acting on their nodes, with the sizes as symbols."""

from __future__ import annotations

from dataclasses import dataclass

import sympy

from symtheory._core.checks import one_of, whole_number
from symtheory._core.types import Scalar
from symtheory.studies.closed_forms import sample_size
from symtheory.theory import formulas
from symtheory.theory.formulas import Block
from symtheory.theory.model import scale, to_exact
from symtheory.theory.prediction import NoClosedForm, Prediction
from symtheory.theory.risks import holds


@dataclass(frozen=True)
class Family:
    """An action on `degree` nodes, known by the sizes of its irreducible parts.

    >>> N, M, n = sympy.symbols("N M n", positive=True)
    >>> Family.clusters(N, M).rank
    M**2 + M
    >>> Family.symmetric(N).predict(n, estimator="tied").variance
    (N - 1)/(n*(N - 1) - 2) + 1/(n - 2)
    """

    degree: Scalar
    blocks: tuple[Block, ...]

    @staticmethod
    def trivial(N: Scalar) -> Family:
        N = _size(N, "N", 1)
        return Family(N, (Block(1, 1, N, N),))

    @staticmethod
    def symmetric(N: Scalar) -> Family:
        """S_N, for N ≥ 2."""
        return Family.clusters(_size(N, "N", 2), 1)

    @staticmethod
    def clusters(N: Scalar, M: Scalar) -> Family:
        """All permutations within each of M equal clusters of two nodes or more."""
        N, M = _size(N, "N", 2), _size(M, "M", 1)
        if (N / M).is_number and not ((N / M).is_integer and N / M >= 2):
            raise ValueError(f"N = {N} nodes do not split into M = {M} equal clusters of two nodes or more.")
        return Family(N, (Block(1, 1, M, M), Block(N / M - 1, 1, 1, 1, count=M)))

    @staticmethod
    def cyclic(N: Scalar) -> Family:
        """C_N."""
        return Family._ring(N, units=2)

    @staticmethod
    def dihedral(N: Scalar) -> Family:
        """D_N."""
        return Family._ring(N, units=1)

    @staticmethod
    def _ring(N: Scalar, units: int) -> Family:
        N = _size(N, "N", 1)
        lines = 2 - sympy.Mod(N, 2)  # the constant wave and, for even N, the alternating one
        return Family(N, (Block(1, 1, 1, 1, count=lines), Block(2, units, 1, 1, count=(N - lines) / 2)))

    @property
    def rank(self) -> Scalar:
        """(χ|χ), the dimension of the equivariant maps."""
        return sympy.expand(sum(block.rank for block in self.blocks))

    def predict(
        self, n: Scalar, estimator: str = "projected", *, bias: Scalar = 0, sigma_noise: Scalar = 1
    ) -> Prediction:
        """The closed form for n > N + 1. `bias` stands for σ_x² ‖Θ⊥‖², and must be 0 for the tied fit."""
        n, N = to_exact(sample_size(n)), self.degree
        bias, sigma = (
            to_exact(scale(v, name, may_be_zero=True))
            for v, name in ((bias, "bias"), (sigma_noise, "sigma_noise"))
        )
        if holds(n <= N + 1):
            raise ValueError(f"n is {n}, but a family's formulas need n > N + 1; call predict with a model.")
        condition = n > N + 1 if (n - N).free_symbols else True
        if one_of(estimator, "estimator", ("projected", "tied")) == "projected":
            variance = formulas.projected_variance(n, N, sigma**2 * self.rank)
            gain = formulas.projected_variance(n, N, sigma**2 * (N**2 - self.rank)) - bias
            return Prediction(bias, variance, gain, condition)
        if bias != 0:
            raise NoClosedForm("the tied fit's variance depends on the direction of Θ⊥, not only on its size")
        variance = sigma**2 * sum(formulas.tied_noise_factor(n, block) for block in self.blocks)
        return Prediction(
            bias, variance, formulas.projected_variance(n, N, sigma**2 * N**2) - variance, condition
        )


def _size(value: Scalar, name: str, minimum: int) -> Scalar:
    return (
        value if getattr(value, "free_symbols", None) else sympy.Integer(whole_number(value, name, minimum))
    )
