"""The automorphism group of a weighted graph."""
