"""Polynomial targets on the sphere, and the approximate risk of a kernel fit to them."""

from symtheory.theory.sphere.model import PolynomialModel
from symtheory.theory.sphere.risks import projected_risk, tied_risk
from symtheory.theory.sphere.target import PolynomialTarget

__all__ = ["PolynomialModel", "PolynomialTarget", "projected_risk", "tied_risk"]
