"""The ways to compute an estimator's fits and formulas. `engine_for` chooses one. W is the plain, minimum-norm fit."""
