"""Classification with labels that the group leaves alone, as least squares on ±1 for each class."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import label_binarize
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from symtheory._core.types import Floats, Seed
from symtheory.columns.frames import values_of
from symtheory.estimators import Estimator
from symtheory.kernels import Kernel
from symtheory.learning.dataset import finite_table
from symtheory.learning.regressor import EquivariantRegressor
from symtheory.learning.rows import require_paired
from symtheory.reps import Projection, Representation, Symmetry, as_projection


class EquivariantClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Predict one label for each row, which is the same for all the row's images under a symmetry.

    It fits an `EquivariantRegressor`, whose parameters these are, to +1 for a row's class and −1 for the others.
    The symmetry acts on the inputs alone.

    Attributes
    ----------
    classes_
        The labels, sorted.
    regressor_
        The fitted regressor, whose outputs are those of `decision_function`. It has the chosen penalties.

    Examples
    --------
    >>> from symtheory import group
    >>> model = EquivariantClassifier(group("S3"), ridge=0.1).fit([[3, 0, 0], [0, -2, 0]], ["up", "down"])
    >>> model.predict([[0, 0, 4], [-1, 0, 0]]).tolist()
    ['up', 'down']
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
        self.cv = cv
        self.rows = rows
        self.gap = gap
        self.rng = rng

    def fit(self, X: Any, y: Any, *, groups: Any = None, sample_weight: Any = None) -> EquivariantClassifier:
        """Rows with one label in `groups` stay in one fold, and `sample_weight` scales a row's error."""
        if y is None:
            raise ValueError("the fit requires y to be passed, but the target y is None.")
        require_paired(X=X, y=y)
        width, labels = finite_table(X, "X").shape[1], column_or_1d(values_of(y), warn=True)
        if pd.isna(labels).any() or (labels == np.inf).any():
            raise ValueError("y has labels that are NaN or infinite; drop their rows.")
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class, so there is nothing to tell apart.")
        signs = label_binarize(labels, classes=self.classes_, neg_label=-1)
        options = self.get_params(deep=False)
        # The classes are the channels of one invariant node, so that nothing matches them to the inputs' nodes.
        if self.symmetry is not None:
            phi = as_projection(self.symmetry).phi
            count = signs.shape[1] if phi.dimension == width else 1
            options["symmetry"] = Projection(phi, Representation.trivial(phi.group).channels(count))
        if "Stratified" in type(self.cv).__name__:  # such a splitter needs the labels themselves
            options["cv"] = list(self.cv.split(X, labels, groups))
        self.regressor_ = EquivariantRegressor(**options, out_channels=signs.shape[1])
        targets = signs if signs.shape[1] > 1 else signs[:, 0]
        self.regressor_.fit(X, targets, groups=groups, sample_weight=sample_weight)
        return self

    @property
    def n_features_in_(self) -> int:
        return self.regressor_.n_features_in_

    @property
    def feature_names_in_(self) -> Any:
        return self.regressor_.feature_names_in_

    def decision_function(self, X: Any) -> Floats:
        """Return a score for each class or, with two classes, one score that is positive for the second."""
        check_is_fitted(self, "regressor_")
        return self.regressor_.predict(X)

    def predict(self, X: Any) -> Any:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]
