"""How many elements of a permutation group have each cycle type."""
