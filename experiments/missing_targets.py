"""What does it cost to choose the ridge on surrogate targets? It prints the figures of docs/data.md.

The reference is cross-validation with an exact fit to the measured cells, for each fold, penalty and output.
"""

from itertools import product

import numpy as np
import pandas as pd

import symtheory as st

D, DRAWS = 24, 5
RIDGES = np.geomspace(1e-7, 1e4, 67)


def path(X: np.ndarray, y: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the predictions for `rows` of one output's ridge fit, for each penalty."""
    X, y = X[~np.isnan(y)], y[~np.isnan(y)]
    if not len(y):
        return np.full((len(RIDGES), len(rows)), np.nan)
    U, s, V = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return (s / (s**2 + RIDGES[:, None]) * (U.T @ (y - y.mean()))) @ V @ (rows - X.mean(axis=0)).T + y.mean()


def exactly_tuned(X: np.ndarray, Y: np.ndarray, rows: np.ndarray) -> np.ndarray:
    errors = np.zeros(len(RIDGES))
    for held, y in product(np.array_split(np.arange(len(X)), 5), Y.T):
        errors += np.nansum((path(np.delete(X, held, 0), np.delete(y, held), X[held]) - y[held]) ** 2, axis=1)
    return np.column_stack([path(X, y, rows)[errors.argmin()] for y in Y.T])


def risk_ratio(n: int, noise: float, decay: float, lost: float, rng: np.random.Generator) -> float:
    scales = np.arange(1.0, D + 1) ** -decay
    X = rng.normal(size=(n + 1000, D)) * scales
    Y = X @ rng.normal(size=(D, D)) / np.linalg.norm(scales) + noise * rng.normal(size=X.shape)
    is_lost = rng.permuted(np.tile(np.arange(n)[:, None] < lost * n, D), axis=0)
    holed = np.where(is_lost, np.nan, Y[:n])
    ours = st.EquivariantRegressor(gap=0).fit(X[:n], holed).predict(X[n:])
    return ((ours - Y[n:]) ** 2).mean() / ((exactly_tuned(X[:n], holed, X[n:]) - Y[n:]) ** 2).mean()


def main() -> None:
    rng = np.random.default_rng(2027)
    settings = list(product((16, 32, 64, 256), (2, 0.4, 0.05), (0, 1)))
    ratios = {
        lost: [np.mean([risk_ratio(*each, lost, rng) for _ in range(DRAWS)]) for each in settings]
        for lost in (0.2, 0.5, 0.8)
    }
    print(pd.DataFrame(ratios).agg(["median", "max"]).round(3))


if __name__ == "__main__":
    main()
