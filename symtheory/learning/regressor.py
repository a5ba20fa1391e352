"""The equivariant model, linear or with a kernel, as a scikit-learn estimator."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from symtheory._core.checks import TooLargeError, require_entries
from symtheory._core.types import Floats, Seed
from symtheory.estimators import Estimator
from symtheory.estimators.recipe import Recipe
from symtheory.kernels import Kernel
from symtheory.learning.kernel_map import KernelMap
from symtheory.learning.model import FittedModel
from symtheory.learning.relation import decide, given_gap
from symtheory.learning.scikit import TableRegressor
from symtheory.learning.trainer import Candidate, Trainer
from symtheory.learning.unmeasured import with_unmeasured_outputs
from symtheory.reps import Symmetry

_FEW_COLUMNS = 700  # a larger map predicts through its structure, until it is asked for


class EquivariantRegressor(TableRegressor):
    """Fit `Y ≈ X @ theta_ + intercept_`, with an equivariant map and an invariant intercept.

    Frames are matched by the names of their nodes and channels: y to X, and both to the symmetry if it has
    names. Arrays are matched by position.

    Parameters
    ----------
    symmetry
        A group, a representation or a projection; None imposes nothing. With a group or a representation,
        a target of one column is taken to be invariant.
    estimator
        "tied" is least squares among the equivariant maps, and "projected" fits freely and then projects.
        "relaxed" and "soft" only shrink toward the symmetry. "shared" fits one kernel regression for each orbit of
        a permutation group of any order, by default with the kernel "matern". The penalties of a name come from the
        data; an `Estimator` such as `Relaxed(10, ridge=1)` or `Shared(regressor)` is used as given.
    ridge
        For a name: the penalty on ‖Θ‖², where 0 gives the minimum-norm fit of the theory. "auto" keeps
        the fit safe near n = d and on collinear data, and does not depend on the channels' units.
    kernel
        For a name: it makes the fit nonlinear. For "rbf", "matern", "polynomial" or "ntk" the data choose the
        length too, and an object from `symtheory.kernels` is used as given.
    fit_intercept
        True for an invariant intercept, "free" for one that may differ from node to node, or False.
    in_channels, out_channels
        Values for each node, side by side: the columns are `X.reshape(samples, nodes * channels)`. The
        symmetry may act on the nodes, or on all the columns.
    cv
        The folds that choose the penalties: their number, a scikit-learn splitter or a list of splits.
        By default five, which divide none of the `groups` that `fit` is given.
    rows
        How the rows relate, for those folds. "auto" finds out, and leaves out a lone row whose inputs lie far
        beyond all the others. "series" keeps their order, and "unordered" shuffles them. In these three, copies of
        a row and its images under the symmetry stay in one fold; "independent" shuffles them apart too.
    gap
        The rows of a series that are left out on each side of a fold, since neighbouring windows share their
        future. "auto" takes the distance over which the residuals stay correlated. It is not added to splits of
        your own that have a gap already, or are shuffled.
    rng
        The seed of a random estimator.

    Attributes
    ----------
    theta_, coef_, intercept_
        The (d, k) map, its transpose as in scikit-learn's linear models, and the intercept. They are in the
        units and the order of the columns of X and y. A fit that is no matrix has none of them. A large map
        is written out only when it is asked for.
    estimator_, ridge_
        The estimator with the penalties that were used, and its ridge (None if it has none).
    output_estimators_
        The same for each column of y. It differs from `estimator_` for outputs whose errors are so much smaller
        than the others' that they got penalties of their own.
    rows_, gap_
        A line on how the rows were taken to relate, and the gap that was asked for or found. If no penalty is left
        to choose, no rows are split: the line is None, and "auto" gives 0.
    channel_scales_
        Those penalties applied to the input channels divided by these.
    dimension_
        The dimension of the equivariant linear maps.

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
        estimator: Estimator | str = "tied",
        ridge: float | str = "auto",
        kernel: Kernel | str | None = None,
        fit_intercept: bool | str = True,
        in_channels: int = 1,
        out_channels: int = 1,
        cv: Any = None,
        rows: str = "auto",
        gap: int | str = "auto",
        rng: Seed = 0,
    ) -> None:
        self.symmetry = symmetry
        self.estimator = estimator
        self.ridge = ridge
        self.kernel = kernel
        self.fit_intercept = fit_intercept
        self.in_channels = in_channels
        self.out_channels = out_channels
        self.cv = cv
        self.rows = rows
        self.gap = gap
        self.rng = rng

    def fit(self, X: Any, y: Any, *, groups: Any = None, sample_weight: Any = None) -> EquivariantRegressor:
        """Fit y to X. Rows with one label in `groups` stay in one fold, and `sample_weight` scales a row's error.

        A target that is NaN or masked is left out. An output that is never measured is predicted as NaN,
        unless the symmetry ties it to one that is.
        """
        data = self._dataset(X, y, groups, sample_weight).with_folds(cv=self.cv)
        candidate = Candidate.of(self.symmetry, data, self.fit_intercept)
        recipe = Recipe.of(self.estimator, self.ridge, self.rng, self.kernel)
        recipe.require_fit(candidate.constraint, len(data.X))
        if recipe.uses_folds:
            data = decide(data, [candidate], self.rows, self.gap)[0]
        else:
            data = data.with_folds(gap=(given_gap(self.rows, self.gap) or 0) * data.stride)
        return self._fit(Trainer(data, candidate, recipe))

    def _fit(self, trainer: Trainer) -> EquivariantRegressor:
        data, candidate = trainer.data, trainer.candidate
        self._remember_columns(data)
        fit = with_unmeasured_outputs(trainer.fit(), trainer)
        self.rows_, self.gap_ = data.account.get("rows"), data.gap

        self._map = replace(fit, freedom=None)  # which would keep the data alive
        for name in ("theta_", "coef_", "intercept_"):
            self.__dict__.pop(name, None)  # those of an earlier fit
        if fit.is_linear:
            self.intercept_ = fit.intercept[0] if self._is_flat else fit.intercept
            if max(data.shape) <= _FEW_COLUMNS:
                self._write_out()
        self.estimator_, self.ridge_ = trainer.estimator, getattr(trainer.estimator, "ridge", None)
        self.output_estimators_ = trainer.output_estimators
        self.dimension_ = candidate.constraint.dimension
        # A file's nodes keep the order in which they were read, and a frame's take the symmetry's.
        self._layouts = data.layouts if data.layouts[0].is_matched else candidate.binding.layouts
        self._window, self._reading = data.window, data.source.get("reading", {})
        units = trainer.arrangements[0].restore(np.ones(data.shape[0]))
        self.channel_scales_ = self._layouts[0].apply(units)[: data.channels[0]]
        return self

    def _write_out(self) -> None:
        self.theta_ = self._map.matrix(self.n_features_in_)
        self.coef_ = self.theta_[:, 0] if self._is_flat else self.theta_.T
        self._map = replace(self._map, function=self.theta_.__rmatmul__)

    def __getattr__(self, name: str) -> Floats:
        """Write a large map out on request. A property would be evaluated whenever a notebook shows the model."""
        if name not in ("theta_", "coef_") or "intercept_" not in vars(self):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        try:
            self._write_out()
        except TooLargeError as refusal:
            raise AttributeError(str(refusal)) from None
        return self.theta_ if name == "theta_" else self.coef_

    def predict(self, X: Any) -> Floats:
        """Return the outputs, with their columns in the order of the y that was fitted."""
        return self._predict(self._inputs(X)[0])

    def _predict(self, X: Floats) -> Floats:
        if "coef_" in vars(self):
            return np.asarray(X @ self.coef_.T + self.intercept_)
        outputs = self._map.function(X) + vars(self).get("intercept_", self._map.intercept)
        return np.asarray(outputs[:, 0] if self._is_flat else outputs)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the model as .npz, with the names of its columns, for `load_model` and `symtheory predict`."""
        check_is_fitted(self)
        (inputs, outputs), fit = self._layouts, None if self._map.is_linear else self._map
        function: Floats | KernelMap
        if fit is None:
            require_entries(inputs.width * outputs.width, "a saved model", "fit fewer columns at a time")
            function = self.theta_[np.ix_(inputs.order, outputs.order)]
        elif isinstance(fit.function, KernelMap):
            function = fit.function.node_by_node(inputs, outputs)
        else:
            raise ValueError(
                f"the {self.estimator_} fit is no matrix or kernel fit, and a saved model holds one. "
                "A file never holds a pickle, so fit it again from your code, or use one of our kernels."
            )
        intercept = outputs.apply(np.atleast_1d(self.intercept_) if fit is None else fit.intercept)
        inputs = outputs if self._window else inputs
        return FittedModel(function, intercept, inputs, outputs, self._window, self._reading).save(path)
