"""The saved form of an estimator: its name and its attributes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from symtheory._core.checks import is_instance
from symtheory._core.display import Absent
from symtheory.estimators.built_in import Shared
from symtheory.estimators.estimator import Estimator, estimator_class, parameters
from symtheory.kernels.functions import Kernel, can_be_saved, kernel_data, saved_kernel
from symtheory.kernels.wrapped import Wrapped

_DESCRIBED = "not saved"


@dataclass(frozen=True)
class _AbsentEstimator(Estimator):
    """Stands in for an estimator from outside the package, so that its result opens without its code."""

    saved: Mapping[str, Any]

    def fit(self, Q: Any, X: Any, Y: Any) -> Any:
        raise ValueError(
            f"the estimator {self} was saved without its code; import its class and load again, or pass your own."
        )

    @property
    def ridge(self) -> Any:
        return self.saved.get("ridge")

    def __str__(self) -> str:
        return str(self.saved["name"])


def packed_estimator(estimator: Estimator) -> dict[str, Any]:
    """Return an estimator as JSON data. An attribute that is no plain data, such as a function, is only described."""
    if isinstance(estimator, _AbsentEstimator):
        return dict(estimator.saved)
    text = json.dumps({"name": estimator.name} | parameters(estimator), default=_plain)
    return dict(json.loads(text))


def saved_estimator(saved: Mapping[str, Any]) -> Estimator:
    if saved["name"] == Shared.name and isinstance(regressor := saved.get("regressor"), dict):
        return Shared(Absent(regressor[_DESCRIBED]))
    if _DESCRIBED in json.dumps({**saved, "kernel": None}):
        return _AbsentEstimator(saved)
    given = {key: float(value) if value in ("inf", "-inf") else value for key, value in saved.items()}
    try:
        if isinstance(kernel := given.get("kernel"), dict):
            given["kernel"] = (
                Wrapped(Absent(kernel[_DESCRIBED])) if _DESCRIBED in kernel else saved_kernel(kernel)
            )
        return estimator_class(str(given.pop("name")))(**given)
    except (KeyError, TypeError, ValueError):  # no such class, or one that its attributes do not rebuild
        return _AbsentEstimator(saved)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Kernel) and can_be_saved(value):
        return kernel_data(value)
    is_number = isinstance(value, Real) or is_instance(value, "sympy", "Expr")
    return float(value) if is_number else {_DESCRIBED: repr(value)}
