"""Learning curves: bias and variance across symmetries, from the user's own data."""

from symtheory.learning.curves.result import LearningCurves
from symtheory.learning.curves.study import learning_curves

__all__ = ["LearningCurves", "learning_curves"]
