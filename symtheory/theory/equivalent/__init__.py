"""Approximate risks for any penalty and any covariance, from a deterministic equivalent of the Gram matrix.

They are derived, and their error is measured, in docs/theory.md.
"""

from symtheory.theory.equivalent.approximate_risks import penalised_risk, projected_risk

__all__ = ["penalised_risk", "projected_risk"]
