"""The tolerances that several modules share. All are relative to the size of what they compare."""

ROUNDING = 1e-12
"""What float64's rounding can add up to in a long sum or a change of basis. A smaller difference is none."""

RANK = 1e-10
"""A singular value this far below the largest counts as 0: a fit along it would keep under six digits."""
