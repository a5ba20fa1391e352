"""What a model predicts for an output that none of its rows measured."""

from dataclasses import replace

import numpy as np

from symtheory._core.types import Mask
from symtheory.estimators import engine_for
from symtheory.learning.dataset import Dataset
from symtheory.learning.series.window import Window
from symtheory.learning.trainer import Trainer
from symtheory.least_squares.fit import Fit


def with_unmeasured_outputs(fit: Fit, trainer: Trainer) -> Fit:
    """Return a fit that predicts NaN where nothing settles an output, or for a series that node's last value."""
    data, constraint, estimator = trainer.data, trainer.candidate.constraint, trainer.estimator
    is_unknown = np.asarray(data.is_missing[data.weights > 0].all(axis=0))
    if not is_unknown.any():
        return fit
    if data.window:
        if not fit.is_linear:
            title = data.layouts[1].title(int(is_unknown.argmax()))
            raise ValueError(
                f"{title!r} is never a measured target, which only a linear fit can allow for; drop that column."
            )
        return _apart(fit, data, data.window, is_unknown)
    if engine_for(estimator).pools_outputs and constraint.intercept != "free":
        columns = list(trainer.arrangements[1].columns)
        is_unknown[columns] = constraint.block_means(~is_unknown[columns]) == 0
    return replace(fit, intercept=np.where(is_unknown, np.nan, fit.intercept))


def _apart(fit: Fit, data: Dataset, window: Window, is_unknown: Mask) -> Fit:
    """Keep some columns of a series apart from the others, which have only met their stand-ins."""
    layout, d = data.layouts[1], data.shape[0]
    sources = np.tile(layout.grid, window.lags).ravel()  # the series' column that each input comes from
    theta, is_apart = fit.matrix(d), is_unknown[sources]
    intercept = np.where(is_unknown, 0, fit.intercept + data.X[0, is_apart] @ theta[is_apart])
    theta[is_apart] = theta[:, is_unknown] = 0
    newest = layout.restore(window.last_values(np.arange(d)[None]))[0]
    theta[newest[is_unknown], is_unknown] = 1
    return Fit(theta.__rmatmul__, intercept)
