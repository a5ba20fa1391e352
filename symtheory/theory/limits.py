"""The risk as n → ∞, which no amount of data removes. A fixed ridge then has no effect, so these are exact."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from symtheory._core.types import Floats, Mask, Scalar
from symtheory.theory.linear_target import LinearTarget
from symtheory.theory.prediction import NoClosedForm, Prediction
from symtheory.theory.sphere import Mixture, PolynomialTarget


def on_sphere(target: PolynomialTarget, fit: Mixture, is_reached: Mask) -> Prediction:
    """The degrees that the kernel lacks are lost with or without the symmetry."""
    kept, lost = (norms.sum(axis=0) for norms in target.norms)
    t = fit.share if fit.fitted_share == 1 else fit.share > 0
    missed, asymmetric = float((kept + lost) @ ~is_reached), float(lost @ is_reached)
    return Prediction(missed + (1 - t) ** 2 * asymmetric, 0.0, 0.0 - (1 - t) ** 2 * asymmetric)


def of_bias(target: LinearTarget, bias: Scalar) -> Prediction:
    return Prediction(bias, target.number(0), 0 - bias)


def tied(target: LinearTarget) -> Prediction:
    """The tied fit tends to the equivariant W with Q(ΣW) = Q(ΣΘ). That is QΘ if Σ is invariant, and else nearer."""
    model, Q = target.model, target.Q
    if model.input_covariance is None or (target.lost == 0 and model.test_covariance is None):
        return of_bias(target, target.lost)
    if model.shape[1] == 1 and Q.rank:
        return of_bias(target, target.one_output[0])
    if model.is_exact:
        raise NoClosedForm("for correlated inputs, the tied fit's limit is numerical", "pass floats")
    basis, covariance, rest = Q.basis, model.input_covariance, Q.complement(model.dense_theta)

    def pull(weights: Floats) -> Floats:
        return np.asarray(basis.T @ (covariance @ (basis @ weights).reshape(Q.shape)).ravel())

    system = LinearOperator((Q.rank, Q.rank), pull, dtype=float)
    weights, has_failed = cg(system, basis.T @ (covariance @ rest).ravel(), rtol=1e-11, maxiter=10_000)
    if has_failed:
        raise NoClosedForm("the inputs' covariance is too near to singular for the tied fit's limit")
    return of_bias(target, target.size(rest - (basis @ weights).reshape(Q.shape)))
