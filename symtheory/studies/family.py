"""Closed forms for whole families of groups acting on their nodes, with the sizes as symbols."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import sympy

from symtheory._core.checks import for_each_n, whole_number
from symtheory._core.types import Scalar
from symtheory.estimators import Estimator, Projected, Tied, as_estimator
from symtheory.studies.closed_forms import sample_size
from symtheory.theory import formulas
from symtheory.theory.formulas import Block
from symtheory.theory.numbers import scale, to_exact
from symtheory.theory.prediction import NoClosedForm, Prediction, stacked
from symtheory.theory.risks import holds, undecided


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
    _domain: Any = field(default=True, compare=False, repr=False)
    """The condition on symbolic sizes under which the blocks are right."""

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
        blocks = Block(1, 1, M, M), Block(N / M - 1, 1, 1, 1, count=M)
        return Family(N, blocks, _is_size(M, 1) & _is_size(N / M, 2))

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

    @for_each_n(stacked)
    def predict(
        self,
        n: Scalar,
        estimator: Estimator | str = "projected",
        *,
        bias: Scalar = 0,
        sigma_noise: Scalar = 1,
    ) -> Prediction:
        """The closed form for white inputs, and white noise of the standard deviation `sigma_noise`.

        That is 1 by default, unlike a `LinearModel`'s, and the result shows it. `bias` stands for σ_x² ‖Θ⊥‖², and
        must be 0 for the tied fit. The projected fit needs n > N + 1, and the tied one only as many samples as there
        are orbits. For n < N its gain depends on Θ, and is NaN unless the plain fit's risk is infinite.

        >>> Family.symmetric(207).predict(3, "tied")
        Prediction(bias=0, variance=411/308, risk=411/308, gain=nan, with sigma_noise = 1)
        """
        n, N = to_exact(sample_size(n)), self.degree
        bias, sigma = _quantity(bias, "bias"), _quantity(sigma_noise, "sigma_noise")
        domain = (
            self._domain & _is_size(N, 1) & (sympy.Ge(bias, 0, evaluate=False) if bias.free_symbols else True)
        )
        if as_estimator(estimator) == Tied():
            if bias != 0:
                raise NoClosedForm(
                    "the tied fit's variance depends on the direction of Θ⊥, not only on its size"
                )
            return replace(self._tied(n, sigma), _domain=domain)
        if as_estimator(estimator) != Projected():
            raise NoClosedForm("a family has one only for the projected and the tied fit, without a ridge")
        if holds(n <= N + 1):
            raise ValueError(
                f"n is {n}, but a family's projected fit needs n > N + 1; call predict with a model."
            )
        variance = formulas.projected_variance(n, N, sigma**2 * self.rank)
        gain = formulas.expected_gain(n, N, sigma**2 * (N**2 - self.rank), bias)
        return Prediction(bias, variance, gain, undecided(n > N + 1), sigma_noise=sigma, _domain=domain)

    def _tied(self, n: Scalar, sigma: Scalar) -> Prediction:
        # The trivial irreducible comes first, and no other has as many weights for each equation.
        N, orbits, zero = self.degree, self.blocks[0].m, sympy.Integer(0)
        if holds(n < orbits):
            raise NoClosedForm(f"below n = {orbits} the tied fit has more weights in a block than equations")
        if sigma == 0 or holds(n <= orbits + 1):
            variance, condition = zero if sigma == 0 else sympy.oo, undecided(n >= orbits)
        else:
            variance = sigma**2 * sum(_tidy(formulas.tied_noise_factor(n, block), n) for block in self.blocks)
            condition = undecided(n > orbits + 1)

        if holds(n <= N + 1):
            plain = sympy.nan
            if holds(n >= (N if sigma == 0 else N - 1)):
                plain = zero if sigma == 0 else sympy.oo
            gain = zero if self._is_trivial else plain - variance
            return Prediction(zero, variance, gain, condition, sigma_noise=sigma)
        gain, for_gain = formulas.projected_variance(n, N, sigma**2 * N**2) - variance, undecided(n > N + 1)
        wider = None if condition == for_gain else condition
        return Prediction(zero, variance, gain, for_gain, risk_condition=wider, sigma_noise=sigma)

    def crossover(
        self,
        other: Family | None = None,
        estimator: Estimator | str = "projected",
        *,
        bias: Scalar,
        sigma_noise: Scalar = 1,
    ) -> Scalar:
        """The n at which two projected fits have equal risk; `other` is by default the trivial family.

        `bias` is the squared bias that the family with fewer weights has beyond the other's.

        >>> N, b = sympy.symbols("N b", positive=True)
        >>> Family.symmetric(N).crossover(bias=b)
        N + 1 + (N**2 - 2)/b
        """
        other = Family.trivial(self.degree) if other is None else other
        if not isinstance(other, Family) or other.degree != self.degree:
            raise ValueError(f"other is {other!r}; pass a Family on the same {self.degree} nodes.")
        if as_estimator(estimator) != Projected():
            raise NoClosedForm("for a family, only the projected fit's crossover follows from the bias alone")
        bias, sigma = _quantity(bias, "bias"), _quantity(sigma_noise, "sigma_noise")
        saved = sympy.expand(other.rank - self.rank)
        if bias == 0 or sigma == 0 or saved == 0:
            return sympy.oo
        if other != Family.trivial(self.degree):
            saved = sympy.expand(-saved) if self._is_trivial else sympy.Abs(saved)
        return self.degree + 1 + sigma**2 * saved / bias

    @property
    def _is_trivial(self) -> bool:
        return self == Family.trivial(self.degree)


def _quantity(value: Scalar, name: str) -> Scalar:
    return to_exact(scale(value, name, may_be_zero=True))


def _tidy(fraction: Scalar, n: Scalar) -> Scalar:
    """Rewrite as one fraction, with common factors cancelled and the denominator's terms in n gathered."""
    top, bottom = sympy.fraction(sympy.factor_terms(sympy.together(fraction)))
    return top / sympy.collect(bottom, n) if n.is_Symbol else top / bottom


def _size(value: Scalar, name: str, minimum: int) -> Scalar:
    return (
        value if getattr(value, "free_symbols", None) else sympy.Integer(whole_number(value, name, minimum))
    )


def _is_size(value: Scalar, minimum: int) -> Any:
    """Return the condition for a whole number. It stays unevaluated, as a symbol's assumptions do not bind `subs`."""
    is_whole = sympy.Le(sympy.frac(value, evaluate=False), 0, evaluate=False)
    return sympy.Ge(value, minimum, evaluate=False) & is_whole if value.free_symbols else sympy.true
