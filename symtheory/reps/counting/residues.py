"""Exact arithmetic on roots of unity and fractions, as integers modulo a number larger than the result."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import count

import numpy as np

from symtheory._core.types import Array
from symtheory.groups.permutations.action import prime_factors
from symtheory.reps.cyclotomic import Rational, Terms

_LEAST_PRIME = 2**29  # above any group's degree, so that every order and factorial has an inverse


@dataclass(frozen=True)
class Residues:
    """The integers modulo `modulus`, in which `root` stands for exp(2πi / `level`)."""

    modulus: int
    level: int
    root: int

    @staticmethod
    def above(bound: int, level: int) -> Residues:
        """Return the residues modulo a power of a prime that is 1 modulo the level, and so has such a root."""
        candidates = count(1 + level * (1 + _LEAST_PRIME // level), level)
        prime = next(p for p in candidates if all(pow(base, p - 1, p) == 1 for base in (2, 3, 5, 7, 11, 13)))
        # Only this test matters, not that the prime is one: it makes the root a zero of the cyclotomic polynomial.
        root = next(
            x
            for x in (pow(base, (prime - 1) // level, prime) for base in count(2))
            if pow(x, level, prime) == 1
            and all(math.gcd(pow(x, level // q, prime) - 1, prime) == 1 for q in prime_factors(level))
        )
        modulus = prime ** (1 + bound.bit_length() // (prime.bit_length() - 1))
        return Residues(modulus, level, pow(root, modulus // prime, modulus))

    def fraction(self, value: Rational) -> int:
        return value.numerator * pow(value.denominator, -1, self.modulus) % self.modulus

    def number(self, terms: Terms) -> int:
        """Return a sum of roots of unity."""
        return sum(self.fraction(c) * pow(self.root, int(x * self.level), self.modulus) for x, c in terms)

    def cosines(self, order: int) -> Array:
        """Return 2 cos(2πj / order) for each j below the order."""
        step, roots = self.number([(Fraction(1, order), 1)]), [1]
        for _ in range(order):
            roots.append(roots[-1] * step % self.modulus)
        return (np.array(roots, dtype=object) + roots[::-1])[:-1] % self.modulus

    def shares(self, weights: Array) -> Array:
        """Scale weights so that they add up to 1."""
        return weights * pow(weights.sum(), -1, self.modulus) % self.modulus
