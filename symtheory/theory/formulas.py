"""The closed forms, each written once for floats and for SymPy symbols.

These functions check no hypotheses; `symtheory.theory.risks` does. They are derived in docs/theory.md.
There are n samples, d inputs and k outputs, and the equivariant maps have dimension p.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from symtheory._core.types import Scalar


def expected_gain(n: Scalar, d: Scalar, removed_noise: Scalar, bias: Scalar) -> Scalar:
    """The theorem of Huang, Levie and Villar (2023): what projecting plain least squares gains, for n > d + 1.

        E[Δ] = σ² (dk − p) / (n − d − 1) − σ_x² ‖Θ⊥‖²,   where p = (χ_ψ|χ_φ).

    `removed_noise` is σ² (dk − p), the noise in the directions that Q removes, and `bias` is σ_x² ‖Θ⊥‖².
    """
    return projected_variance(n, d, removed_noise) - bias


def projected_variance(n: Scalar, d: Scalar, noise: Scalar) -> Scalar:
    """The plain fit's variance in a subspace, for n > d + 1. `noise` is σ² times its dimension, if all is white."""
    return noise / (n - d - 1)


Kind = tuple[int, int, int, int]
"""An irreducible's (D, e, m, m′): see `Block`."""

TWISTS = {1: 1, 2: 0, 4: -2}
"""For each type e: the mean of χ(g²) over the group, for a real irreducible's character χ."""


@dataclass(frozen=True)
class Block:
    """`count` real irreducibles of one kind: dimension D, with e = 1, 2 or 4 for real, complex or
    quaternionic type, each occurring m times in the inputs and m_out times in the outputs."""

    D: Scalar
    e: int
    m: Scalar
    m_out: Scalar
    count: Scalar = 1

    @property
    def rank(self) -> Scalar:
        return self.count * self.e * self.m * self.m_out

    def slack(self, n: Scalar) -> Scalar:
        """Return nD − em + e − 2. The tied fit of this block has finite risk where that is positive."""
        return n * self.D - self.e * self.m + self.e - 2


class Leak(Enum):
    """The parts of Θ⊥ that land in one irreducible's outputs, by where they come from and their symmetry."""

    OTHER_INPUTS = auto()
    HERMITIAN = auto()
    SKEW_HERMITIAN = auto()
    ANTILINEAR_SYMMETRIC = auto()
    ANTILINEAR_SKEW = auto()


def underdetermined_noise(n: Scalar, d: Scalar, noise: Scalar) -> Scalar:
    """For n < d − 1: the variance that comes from the noise, where `noise` is σ² p."""
    return noise * n / (d * (d - n - 1))


def underdetermined_bias(n: Scalar, d: Scalar, kept: Scalar, lost: Scalar) -> Scalar:
    """For n < d: σ_x² ‖(n/d) QΘ − Θ‖², from `kept` = σ_x² ‖QΘ‖² and `lost` = σ_x² ‖Θ⊥‖²."""
    return (1 - n / d) ** 2 * kept + lost


def underdetermined_spread(n: Scalar, d: Scalar, kept: Scalar, mixing: Scalar) -> Scalar:
    """For n < d: the variance that comes from X spanning a random subspace.

    `mixing` is σ_x² Σ_o (‖M_o‖² + tr M_o²) with M_o = Θ B_oᵀ.
    """
    beta = n * (d - n) / (d * (d - 1) * (d + 2))
    return beta * (mixing - 2 * kept / d)


def tied_noise_factor(n: Scalar, block: Block) -> Scalar:
    """The tied fit's variance in this block, per unit of σ²."""
    return block.rank * block.D / block.slack(n)


def tied_leak_factor(n: Scalar, block: Block, leak: Leak) -> Scalar:
    """The variance that a part of Θ⊥ adds to the tied fit, per unit of its σ_x² ‖·‖²."""
    e, m = block.e, block.m
    M = n * block.D / e
    c = (e * M * m - 2) / block.slack(n)
    match leak:
        case Leak.OTHER_INPUTS:
            return e * m / block.slack(n)
        case Leak.HERMITIAN:
            return (e * M * c + (2 - e) * M - 2) / ((M - 1) * (e * M + 2))
        case Leak.SKEW_HERMITIAN:
            return (e * c + e - 2) / (e * M + e - 2)
        case Leak.ANTILINEAR_SYMMETRIC:
            return (c + 1) / (M + 1)
        case Leak.ANTILINEAR_SKEW:
            return (c - 1) / (M - 1)


@dataclass(frozen=True)
class Subspace:
    """The rank of a projection P, and ‖K‖² + ‖L‖² + τ. They determine the variance of ‖P(W − Θ)‖²."""

    rank: Scalar
    traces: Scalar

    @staticmethod
    def equivariant(blocks: Iterable[Block], one: Scalar) -> "Subspace":
        """The range of Q. `one` is 1.0 or SymPy's 1, and decides whether the fractions are exact."""
        rank = traces = 0 * one
        for b in blocks:
            rank += b.rank
            traces += one * b.rank * (b.e * (b.m + b.m_out) + TWISTS[b.e]) / b.D
        return Subspace(rank, traces)

    def complement(self, d: Scalar, k: Scalar) -> "Subspace":
        return Subspace(d * k - self.rank, (d * k - 2 * self.rank) * (d + k + 1) + self.traces)

    def error_variance(self, n: Scalar, d: Scalar) -> Scalar:
        """For n > d + 3: the variance of σ_x² ‖P(W − Θ)‖² from trial to trial, per unit of σ⁴."""
        m, r = n - d, self.rank
        return ((m - 2) * (r**2 + 2 * r) + 2 * self.traces) / (m * (m - 1) * (m - 3)) - r**2 / (m - 1) ** 2
