"""The equivariant linear model, as a scikit-learn estimator."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from symtheory._core.checks import one_of
from symtheory._core.types import Floats, Ints
from symtheory.estimators.blocks import TiedBlocks
from symtheory.learning.data import invariant_part, new_data, node_projection, training_data
from symtheory.learning.ridge import Problem, Search
from symtheory.reps import Projection, Symmetry
from symtheory.theory.model import scale


class EquivariantRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Y ≈ X @ theta_ + intercept_, with an equivariant theta_ and an invariant intercept_.

    Parameters
    ----------
    symmetry
        A group, a representation or a projection; None imposes nothing. With a group or a representation,
        a target of one column is taken to be invariant.
    estimator
        "tied" is least squares among the equivariant maps; "projected" fits freely and then projects.
    ridge
        The penalty on ‖theta_‖². "auto" chooses it by cross-validation on contiguous rows, which keeps the
        fit safe near n = d and on collinear data. 0 gives the minimum-norm fit of the theory.
    in_channels, out_channels
        Values for each node, side by side: the columns are `X.reshape(samples, nodes * channels)`.

    Attributes
    ----------
    theta_, coef_
        The (d, k) map, and its transpose as in scikit-learn's linear models.
    intercept_, ridge_, dimension_
        The intercept, the penalty used, and the number of free weights in theta_.

    Examples
    --------
    >>> from symtheory import group
    >>> X = np.random.default_rng(0).normal(size=(3, 50))
    >>> EquivariantRegressor(group("S50")).fit(X, 2 * X + 1).theta_[:2, :2].round(3) + 0
    array([[2., 0.],
           [0., 2.]])
    """

    def __init__(
        self,
        symmetry: Symmetry | None = None,
        *,
        estimator: str = "tied",
        ridge: float | str = "auto",
        fit_intercept: bool = True,
        in_channels: int = 1,
        out_channels: int = 1,
    ) -> None:
        self.symmetry = symmetry
        self.estimator = estimator
        self.ridge = ridge
        self.fit_intercept = fit_intercept
        self.in_channels = in_channels
        self.out_channels = out_channels

    def fit(self, X: Any, y: Any) -> EquivariantRegressor:
        X, y = training_data(self, X, y)
        Y = y.reshape(len(y), -1)
        Q = node_projection(self.symmetry, (X.shape[1], Y.shape[1]), self.in_channels, self.out_channels)
        if isinstance(self.ridge, str):
            one_of(self.ridge, "ridge", ["auto"])
        ridge = None if self.ridge == "auto" else float(scale(self.ridge, "ridge", may_be_zero=True))
        is_tied = one_of(self.estimator, "estimator", ("tied", "projected")) == "tied"
        self.dimension_ = Q.rank * self.in_channels * self.out_channels
        if not self.dimension_:
            self.theta_, self.ridge_ = np.zeros((X.shape[1], Y.shape[1])), ridge or 0.0
        elif is_tied and not _is_free(Q):
            self.theta_, self.ridge_ = self._tied(X, Y, Q, ridge)
        else:
            self.theta_, self.ridge_ = self._projected(X, Y, Q, ridge)
        intercept = self._intercept(X, Y, self.theta_, Q)
        self.coef_ = self.theta_.T if y.ndim == 2 else self.theta_[:, 0]
        self.intercept_ = intercept if y.ndim == 2 else intercept[0]
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.asarray(new_data(self, X) @ self.coef_.T + self.intercept_)

    def _intercept(self, X: Floats, Y: Floats, theta: Floats, Q: Projection) -> Floats:
        return (
            invariant_part(Q.psi, Y.mean(axis=0) - X.mean(axis=0) @ theta)
            if self.fit_intercept
            else np.zeros(Y.shape[1])
        )

    def _tied(self, X: Floats, Y: Floats, Q: Projection, ridge: float | None) -> tuple[Floats, float]:
        kinds, problems = TiedBlocks.of(Q, self.in_channels, self.out_channels), []
        rounding = _rounding(X)
        for blocks in kinds:
            count, size = blocks.inputs.shape[1:3]
            inputs, targets = (part.reshape(count, len(X), size, -1) for part in blocks.equations(X, Y))
            # An intercept can only live in the trivial irreducible: the one that the group average keeps.
            trivial = invariant_part(Q.psi, blocks.outputs[:, :, 0, 0].ravel()).reshape(-1, count)
            problems.append(
                Problem(
                    inputs, targets, ((trivial**2).sum(axis=0) > 0.5) & bool(self.fit_intercept), rounding
                )
            )
        ridge = Search(problems).best() if ridge is None else ridge
        return np.asarray(sum(b.map_of(p.solve(ridge)) for b, p in zip(kinds, problems, strict=True))), ridge

    def _projected(self, X: Floats, Y: Floats, Q: Projection, ridge: float | None) -> tuple[Floats, float]:
        problem = Problem(
            X[None, :, None], Y[None, :, None], np.array([bool(self.fit_intercept)]), _rounding(X)
        )
        if _is_free(Q):
            ridge = Search([problem]).best() if ridge is None else ridge
            return problem.solve(ridge)[0], ridge

        def project(W: Floats) -> Floats:
            by_channel = W.reshape(Q.shape[0], self.in_channels, Q.shape[1], self.out_channels).transpose(
                1, 3, 0, 2
            )
            return np.asarray(Q(by_channel).transpose(2, 0, 3, 1).reshape(W.shape))

        def error(W: Floats, kept: Ints, held: Ints) -> float:
            theta = project(W)
            return float(
                ((X[held] @ theta + self._intercept(X[kept], Y[kept], theta, Q) - Y[held]) ** 2).sum()
            )

        ridge = Search([problem]).lowered(error) if ridge is None else ridge
        return project(problem.solve(ridge)[0]), ridge


def _is_free(Q: Projection) -> bool:
    """Whether the group acts trivially. If it acts by −1 on both sides, it still forbids an intercept."""
    return Q.rank == Q.shape[0] * Q.shape[1] and Q.psi.points is not None and not Q.psi.points.signed


def _rounding(X: Floats) -> float:
    return 1e-13 * float(np.linalg.norm(X))
