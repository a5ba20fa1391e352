"""The permutation group of least risk for a known Θ."""
