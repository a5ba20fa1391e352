"""Kernels, which make an estimator nonlinear: `Tied(ridge, kernel=RBF(length))`."""

from symtheory.kernels.functions import RBF, Kernel, Matern, NeuralTangent, Polynomial

__all__ = ["RBF", "Kernel", "Matern", "NeuralTangent", "Polynomial"]
