"""The number of equivariant polynomial maps of each degree, and its generating function."""

import math
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np

from symtheory._core.checks import TooLargeError, whole_number
from symtheory._core.types import Array
from symtheory.groups import CompactGroup
from symtheory.groups.permutations.action import prime_factors
from symtheory.reps.counting.means import polynomial_maps
from symtheory.reps.counting.poles import poles_of
from symtheory.reps.counting.weyl import top_frequency
from symtheory.reps.decomposition.parts import MAX_BLOCK
from symtheory.reps.projection.projection import Projection
from symtheory.reps.representation import Representation

MAX_TERMS = 5000
"""The largest degree of a Molien series' denominator."""

_MOST_PAIRS = 2**24  # of an input and an output, whose orbits are counted in some seconds
_SPARE_TERMS = 4  # past the numerator's degree; they check that it ends


def polynomial_dimensions(
    phi: Representation | CompactGroup, psi: Representation | CompactGroup | None = None, degree: int = 6
) -> list[int]:
    """The dimensions (χ_ψ|χ_Sym^j φ) of the equivariant homogeneous polynomial maps, for j = 0, 1, ..., `degree`.

    ψ is by default φ. With `Representation.trivial` for ψ, they count the invariant polynomials.

    >>> from symtheory import symmetric
    >>> polynomial_dimensions(symmetric(207))
    [1, 2, 4, 7, 12, 19, 30]
    """
    Q, degree = Projection(phi, psi), whole_number(degree, "degree", minimum=0)
    largest = Q.phi.symmetric_power(degree)
    try:
        return polynomial_maps(Q.phi._rule, Q.psi._rule, degree)
    except TooLargeError as refusal:
        with suppress(TooLargeError):  # the characters are out of reach, but small matrices will do
            if largest.dimension <= (_MOST_PAIRS // Q.shape[1] if Q.permutes else MAX_BLOCK):
                downward = (Q.phi.symmetric_power(j) for j in range(degree, -1, -1))
                return [Projection(power, Q.psi).method.rank for power in downward][::-1]
        raise TooLargeError(f"{refusal.reason}; pass a lower degree.") from None


def molien_series(
    phi: Representation | CompactGroup, psi: Representation | CompactGroup | None = None
) -> Any:
    """The mean of χ_ψ(g) / det(I − t φ(g)), as a SymPy rational function of t.

    Its Taylor coefficients are `polynomial_dimensions`. The group is finite, or is SO(2), O(2), SO(3) or O(3). The
    denominator is a product of factors 1 − tᵏ, and may share a factor with the numerator.

    >>> from symtheory import point_group
    >>> space = point_group("I")
    >>> molien_series(space, Representation.trivial(space.group))
    (t**15 + 1)/((1 - t**2)*(1 - t**6)*(1 - t**10))
    """
    import sympy

    Q = Projection(phi, psi)
    try:
        _require_short(Q.phi.dimension)
        poles = poles_of(Q.phi._rule)
        degree = _require_short(sum(count * int(sympy.totient(order)) for order, count in poles.items()))
        # An output of high frequency can first be reached at a degree past the denominator's.
        degree += top_frequency(Q.psi._rule) + 2 if Q.group.algebra else 0
        counts = polynomial_maps(Q.phi._rule, Q.psi._rule, degree + _SPARE_TERMS)
    except TooLargeError as refusal:
        raise TooLargeError(
            f"this Molien series is out of reach, since {refusal.reason}; polynomial_dimensions gives its first terms."
        ) from None

    numerator = np.array(counts, dtype=object)
    for order in poles.elements():
        numerator = _times_cyclotomic(numerator, order, 1)
    if numerator[-_SPARE_TERMS:].any():
        raise ArithmeticError(
            "the series has a pole that was not foreseen; please report this representation."
        )
    for order in list(poles.elements()):
        quotient, removed = _times_cyclotomic(numerator, order, -1), int(sympy.totient(order))
        if removed < len(quotient) and not quotient[-removed:].any():
            numerator = quotient
            poles[order] -= 1

    numerator, exponents = _over_binomials(numerator, +poles)
    t = sympy.Symbol("t")
    top = sympy.Add(*(c * t**j for j, c in enumerate(numerator.tolist()) if c))
    return sympy.Mul(top, *((1 - t**k) ** -1 for k in exponents))


def _over_binomials(numerator: Array, poles: Counter[int]) -> tuple[Array, list[int]]:
    """Rewrite a fraction over few factors 1 − tᵏ, each of which vanishes at the roots whose order divides k."""
    exponents = [1] * max(poles.values(), default=0)
    for order in sorted(poles, reverse=True):
        exponents.sort(key=lambda k: (k % order > 0, math.lcm(k, order)))
        exponents[: poles[order]] = (math.lcm(k, order) for k in exponents[: poles[order]])
    numerator = np.append(numerator, np.zeros(2 * sum(exponents), dtype=object))
    zeros = Counter(order for k in exponents for order in range(1, k + 1) if k % order == 0)
    for order in (zeros - poles).elements():
        numerator = _times_cyclotomic(numerator, order, 1)
    # A numerator without negative terms counts generators, and doubling one exponent often gives one.
    for index, k in enumerate(exponents if numerator.min() < 0 else []):
        if (doubled := numerator + np.roll(numerator, k)).min() >= 0:
            return doubled, [*exponents[:index], 2 * k, *exponents[index + 1 :]]
    return numerator, exponents


def _require_short(degree: int) -> int:
    if degree > MAX_TERMS:
        raise TooLargeError(f"its denominator would have a degree over {MAX_TERMS:,}")
    return degree


def _times_cyclotomic(series: Array, order: int, exponent: int) -> Array:
    """Multiply (1) or divide (−1) a power series by the factor that vanishes at the roots of unity of an order.

    That factor is the product of (1 − t^(order / e))^μ(e) over the divisors e.
    """
    series, factors = series.copy(), [(order, exponent)]
    for prime in prime_factors(order):
        factors += [(k // prime, -sign) for k, sign in factors]
    for k, sign in factors:
        if sign > 0:
            series[k:] = series[k:] - series[:-k]
        else:
            for start in range(k):
                series[start::k] = series[start::k].cumsum()
    return series
