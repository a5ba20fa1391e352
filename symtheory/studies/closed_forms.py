"""The closed forms, as users call them."""

import math
import reprlib

import numpy as np

from symtheory._core.checks import for_each_n, is_instance, whole_number
from symtheory._core.types import Scalar
from symtheory.estimators import Estimator, Projected, Soft, as_estimator
from symtheory.estimators.formula import formula
from symtheory.reps import Symmetry
from symtheory.reps.matrices import is_exact
from symtheory.theory.known_model import Model, require_model
from symtheory.theory.linear_target import LinearTarget
from symtheory.theory.model import LinearModel, require_linear
from symtheory.theory.numbers import scale, to_exact
from symtheory.theory.prediction import NoClosedForm, Prediction, stacked
from symtheory.theory.risks import holds, require_no_shift, trial_variances


@for_each_n(stacked)
def predict(
    model: Model,
    symmetry: Symmetry | None,
    n: Scalar,
    estimator: Estimator | str = "projected",
    *,
    few_samples: bool = False,
    approximate: bool = False,
) -> Prediction:
    """The bias, variance, risk and gain of imposing a symmetry, with n samples.

    For the projected estimator and n > d + 1 this is the theorem of Huang, Levie and Villar (2023):

        bias = σ_x² ‖Θ − QΘ‖²,   variance = σ² p / (n − d − 1),   gain = σ² (dk − p) / (n − d − 1) − bias.

    With noise the risk is infinite if n is within 1 of d. A symbolic n stands for n > d + 1, or for n < d − 1
    with `few_samples`. Where no exact formula applies it raises `NoClosedForm`, unless `approximate` allows
    one that holds for any penalty and covariance. The result then has `is_approximate`, and a `margin`.
    With a `test_covariance` only the projected and soft fits have one, and the tied fit of one output.
    Several n give arrays, and `math.inf` gives the risk that no amount of data removes.
    For a `PolynomialModel` the formula is approximate at any finite n, and the estimator may have a kernel.

    >>> import sympy
    >>> from symtheory import LinearModel, group
    >>> n, sigma = sympy.symbols("n sigma", positive=True)
    >>> predict(LinearModel([[1, 0], [0, 2]], sigma_noise=sigma), group("S2"), n).gain
    2*sigma**2/(n - 3) - 1/2
    """
    estimator, n = as_estimator(estimator), math.inf if n == math.inf else sample_size(n)
    if not isinstance(model, LinearModel):
        return formula(estimator, require_model(model).target(symmetry), n, approximate)
    has_exact_parameter = any(map(is_exact, vars(estimator).values()))
    if model.is_exact or has_exact_parameter or is_exact(n):
        model, n = model.exact(), to_exact(n)
    return formula(estimator, model.target(symmetry), n, approximate, few_samples)


@for_each_n(list)
def best_soft(model: LinearModel, symmetry: Symmetry | None, n: Scalar) -> Soft:
    """The soft symmetry of least risk: t = b / (b + v), for the bias b and the variance v that Q removes.

    It depends on Θ, so it is a bound on what tuning t from data can reach.
    """
    target, n = _prepared(model, symmetry, n)
    require_no_shift(target, "the best soft symmetry")
    if not model.is_white or holds(n < model.shape[0]):
        raise NoClosedForm("the best soft symmetry has one only for white inputs and noise, and n ≥ d")
    projected = Projected().risk(target, n)
    removed = projected.gain + projected.bias
    return Soft(target.number(0) if projected.bias == 0 else projected.bias / (projected.bias + removed))


@for_each_n(np.array)
def gain_variance(model: LinearModel, symmetry: Symmetry | None, n: Scalar) -> Scalar:
    """The variance of the projected estimator's gain from one trial to the next. Infinite for n ≤ d + 3."""
    target, n = _prepared(model, symmetry, n)
    return trial_variances(target, n)[0]


@for_each_n(np.array)
def trials_needed(model: LinearModel, symmetry: Symmetry | None, n: int, *, stderr: float) -> int:
    """Return the number of trials that bring the standard error of the simulated gain down to `stderr`."""
    variance = gain_variance(require_linear(model, "this formula").numeric(), symmetry, whole_number(n, "n"))
    if variance == math.inf:
        raise ValueError(f"at n = {n} the gain has infinite variance; choose n > {model.shape[0] + 3}.")
    return max(2, math.ceil(variance / float(scale(stderr, "stderr", may_be_zero=False)) ** 2))


def sample_size(n: Scalar) -> Scalar:
    """Check a sample size: a whole number, or a SymPy value, which may lie between two."""
    if not is_instance(n, "sympy", "Expr"):
        return whole_number(n, "n")
    if n.is_number and not (n.is_real and n >= 1):
        raise ValueError(f"n is {reprlib.repr(n)}; it must be finite and at least 1.")
    return n


def _prepared(model: LinearModel, symmetry: Symmetry | None, n: Scalar) -> tuple[LinearTarget, Scalar]:
    Q, n = require_linear(model, "this formula").projection(symmetry), sample_size(n)
    if model.is_exact or is_exact(n):
        return LinearTarget(model.exact(), Q), to_exact(n)
    return LinearTarget(model, Q), n
