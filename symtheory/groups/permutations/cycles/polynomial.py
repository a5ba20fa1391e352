"""Polynomials in the variables a₁, a₂, ..., where a_k stands for a cycle of length k and has the weight k."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import mul

from symtheory._core.caching import cached_property

# A monomial is one integer, so that a product of two is their sum. Its lowest bits hold its weight, and the k-th
# field above them the exponent of a_k. No group has 2²⁴ nodes.
_BITS = 24
_FIELD = (1 << _BITS) - 1


def exponents(monomial: int) -> dict[int, int]:
    """Return the exponent of each a_k that occurs, by k."""
    found = {}
    while monomial > _FIELD:
        k = (monomial.bit_length() - 1) // _BITS
        found[k] = monomial >> _BITS * k
        monomial -= found[k] << _BITS * k
    return found


def _variable(k: int) -> int:
    return (1 << _BITS * k) + k


@dataclass(frozen=True, eq=False)
class CyclePolynomial:
    """A polynomial with whole coefficients over one denominator. Each a_k past `longest` is set to 1.

    If it `is_shifted`, its variables are y_k = a_k − 1, and terms of a weight past `longest` are dropped.
    """

    terms: dict[int, int]
    denominator: int
    longest: int
    is_shifted: bool

    @staticmethod
    def fixed_point(longest: int, *, is_shifted: bool) -> CyclePolynomial:
        """Return a₁."""
        return CyclePolynomial({_variable(1): 1} | ({0: 1} if is_shifted else {}), 1, longest, is_shifted)

    def _with(self, terms: dict[int, int], denominator: int) -> CyclePolynomial:
        common = math.gcd(denominator, *terms.values())
        kept = {monomial: c // common for monomial, c in terms.items() if c}
        return CyclePolynomial(kept, denominator // common, self.longest, self.is_shifted)

    @cached_property
    def _by_weight(self) -> list[tuple[int, int, int]]:
        return sorted((monomial & _FIELD, monomial, c) for monomial, c in self.terms.items())

    def __mul__(self, other: CyclePolynomial) -> CyclePolynomial:
        few, many = sorted((self, other), key=lambda factor: len(factor.terms))
        terms: dict[int, int] = defaultdict(int)
        for weight, monomial, c in few._by_weight:
            room = self.longest - weight if self.is_shifted else _FIELD
            for other_weight, other_monomial, d in many._by_weight:
                if other_weight > room:
                    break
                terms[monomial + other_monomial] += c * d
        return self._with(terms, self.denominator * other.denominator)

    def __pow__(self, exponent: int) -> CyclePolynomial:
        if exponent < 2:
            return self if exponent else self._with({0: 1}, 1)
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half

    def __neg__(self) -> CyclePolynomial:
        return combination([(-1, self)], 1)

    def stretched(self, factor: int) -> CyclePolynomial:
        """Make every cycle `factor` times as long."""
        terms: dict[int, int] = defaultdict(int)
        for weight, monomial, c in self._by_weight:
            if self.is_shifted and weight * factor > self.longest:
                break
            cycles = ((k * factor, count) for k, count in exponents(monomial).items())
            terms[sum(count * _variable(k) for k, count in cycles if k <= self.longest)] += c
        return self._with(terms, self.denominator)

    def unshifted(self) -> CyclePolynomial:
        """Return the polynomial in the variables a_k."""
        terms = self.terms
        for k in range(1, self.longest + 1 if self.is_shifted else 0):
            expanded: dict[int, int] = defaultdict(int)
            for monomial, c in terms.items():
                count = monomial >> _BITS * k & _FIELD
                for lost in range(count + 1):
                    expanded[monomial - lost * _variable(k)] += (-1) ** lost * math.comb(count, lost) * c
            terms = {monomial: c for monomial, c in expanded.items() if c}
        return CyclePolynomial(terms, self.denominator, self.longest, is_shifted=False)


def combination(weighted: Iterable[tuple[int, CyclePolynomial]], divisor: int) -> CyclePolynomial:
    """Return a sum of whole multiples of polynomials, over a divisor."""
    pairs = list(weighted)
    denominator = math.lcm(*(polynomial.denominator for _, polynomial in pairs))
    terms: dict[int, int] = defaultdict(int)
    for weight, polynomial in pairs:
        scale = weight * (denominator // polynomial.denominator)
        for monomial, c in polynomial.terms.items():
            terms[monomial] += scale * c
    return pairs[0][1]._with(terms, denominator * divisor)


def product_of(factors: Iterable[CyclePolynomial]) -> CyclePolynomial:
    """Multiply polynomials. Those that are one object are raised to a power."""
    return reduce(mul, (factor**count for factor, count in Counter(factors).items()))
