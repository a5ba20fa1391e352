"""Groups of matrices: the classical ones, those that given matrices generate, and products."""
