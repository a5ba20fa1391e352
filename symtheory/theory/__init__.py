"""The linear model and its formulas, for numbers and symbols alike."""
