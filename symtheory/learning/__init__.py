"""Choosing and fitting a symmetry from data. PyTorch layers are in `symtheory.learning.nn`."""
