"""The search for permutation groups that `best_symmetry` and `discover` share."""
