"""Polynomial targets on the sphere, and the approximate risk of a kernel fit to them."""

from symtheory.theory.sphere.by_degree import Mixture
from symtheory.theory.sphere.model import PolynomialModel
from symtheory.theory.sphere.target import PolynomialTarget

__all__ = ["Mixture", "PolynomialModel", "PolynomialTarget"]
