"""Risk as a function of n: which formula holds where."""

import math
from typing import Any

from symtheory._core.types import Scalar
from symtheory.theory import formulas
from symtheory.theory.formulas import Subspace
from symtheory.theory.linear_target import LinearTarget
from symtheory.theory.prediction import NoClosedForm, Prediction


def projected(target: LinearTarget, n: Scalar, few_samples: bool = False, t: Scalar = 0) -> Prediction:
    """Predict the risk of Q(W) + t (W − Q(W)). For a symbolic n, `few_samples` chooses n < d − 1."""
    d, t = target.model.shape[0], target.number(t)
    if _is_short(n, d, few_samples):
        if t != 0:
            raise NoClosedForm("soft symmetry has one only for n ≥ d")
        return _underdetermined(target, n)
    bias, kept_noise = (1 - t) ** 2 * target.lost, target.noise
    if t != 0:
        in_common = 2 * t * (1 - t) * target.shared_noise
        kept_noise = (1 - t) ** 2 * kept_noise + in_common + t**2 * target.plain_noise
    removed_noise = 0 if target.keeps_every_map or t == 1 else target.plain_noise - kept_noise
    variance = _variance(target, n, kept_noise)
    if not holds(n <= d + 1):
        gain = formulas.expected_gain(n, d, removed_noise, bias)
    elif removed_noise != 0 and kept_noise != 0 and not target.model.has_white_inputs:
        # Q is not orthogonal in the metric Σ, so a trial's gain is heavy-tailed in both directions.
        gain = target.number(math.nan)
    else:
        gain = _variance(target, n, removed_noise) - bias
    return Prediction(bias, variance, gain, undecided(n > d + 1))


def averaged(target: LinearTarget, n: Scalar, few_samples: bool, copies: Scalar) -> Prediction:
    """Predict the risk of the mean of φ(g) W ψ(g)ᵀ over random elements, which are uncorrelated about Q(W)."""
    require_white_inputs(target)
    mean, d = projected(target, n, few_samples), target.model.shape[0]
    if target.keeps_every_map:
        return mean
    # E‖W⊥‖² = E‖W − Θ‖² − E‖QW − Θ‖² + 2 ⟨E W, Θ⊥⟩, and E W is Θ, or (n / d) Θ with few samples.
    spread = mean.gain + 2 * target.lost * (n / d if _is_short(n, d, few_samples) else 1)
    gain = mean.gain - spread / copies
    if spread == target.number(math.inf):
        gain = target.number(math.nan) if copies == 1 else mean.gain
    return Prediction(mean.bias, mean.variance + spread / copies, gain, mean.condition)


def require_white_inputs(target: LinearTarget) -> None:
    require_no_shift(target, "averaging")
    if not target.model.has_white_inputs:
        raise NoClosedForm("averaging has one only for white inputs")


def require_no_shift(target: LinearTarget, what: str) -> None:
    if target.model.test_covariance is not None:
        raise NoClosedForm(f"{what} has none with a test_covariance")


def holds(condition: Any) -> bool:
    """Test whether a comparison is true for certain. One with a free symbol is not."""
    return undecided(condition) is True and bool(condition)


def undecided(condition: Any) -> Any:
    """Return a condition that depends on a symbol, and True for one that the caller has decided already."""
    return condition if getattr(condition, "free_symbols", None) else True


def _is_short(n: Scalar, d: int, few_samples: bool) -> bool:
    return holds(n < d) or (few_samples and undecided(n < d) is not True)


def _variance(target: LinearTarget, n: Scalar, noise: Scalar) -> Scalar:
    """The part of the risk that `noise` causes for n ≥ d."""
    d = target.model.shape[0]
    if noise == 0:
        return target.number(0)
    return target.number(math.inf) if holds(n <= d + 1) else formulas.projected_variance(n, d, noise)


def _short_variance(target: LinearTarget, n: Scalar, noise: Scalar) -> Scalar:
    """The part of the risk that `noise` causes for n < d."""
    d = target.model.shape[0]
    if noise == 0:
        return 0
    return target.number(math.inf) if holds(n >= d - 1) else formulas.underdetermined_noise(n, d, noise)


def _underdetermined(target: LinearTarget, n: Scalar) -> Prediction:
    require_no_shift(target, "a fit to fewer samples than inputs")
    if not target.model.is_white:
        raise NoClosedForm("correlated inputs or noise have one only for n > d + 1")
    d = target.model.shape[0]
    bias = formulas.underdetermined_bias(n, d, target.kept, target.lost)
    spread = formulas.underdetermined_spread(n, d, target.kept, target.mixing)
    removed_variance = _short_variance(target, n, target.plain_noise - target.noise)
    saved = (1 - n / d) * (target.kept + target.lost) - bias - spread + removed_variance
    gain = target.number(0) if target.keeps_every_map else saved
    return Prediction(bias, spread + _short_variance(target, n, target.noise), gain, undecided(n < d - 1))


def plain(target: LinearTarget, n: Scalar, few_samples: bool = False) -> tuple[Scalar, Any]:
    """The risk of plain least squares, and the condition for it."""
    d = target.model.shape[0]
    if not _is_short(n, d, few_samples):
        return _variance(target, n, target.plain_noise), undecided(n > d + 1)
    noise = _short_variance(target, n, target.plain_noise)
    return (1 - n / d) * (target.kept + target.lost) + noise, undecided(n < d - 1)


def tied(target: LinearTarget, n: Scalar, few_samples: bool) -> Prediction:
    if not target.model.is_white:
        if target.model.shape[1] == 1:
            return _one_output(target, n, few_samples)
        require_no_shift(target, "the tied fit of several outputs")
        raise NoClosedForm("the tied fit of several outputs has one only for white inputs and noise")
    terms, condition = _tied_terms(target, n)
    if terms is None:
        variance = target.number(math.inf)
    elif getattr(n, "is_Symbol", False):
        from symtheory.theory.printing import partial_fractions

        variance = partial_fractions(terms, n)
    else:
        variance = target.number(sum(size * factor for size, factor in terms))
    plain_risk, plain_condition = plain(target, n, few_samples)
    gain = plain_risk - target.lost - variance
    return Prediction(target.lost, variance, gain, _both(condition, plain_condition))


def _one_output(target: LinearTarget, n: Scalar, few_samples: bool) -> Prediction:
    """The tied fit is plain least squares on p features, so its variance is the theorem's with d = p."""
    (bias, unexplained, trace), p = target.one_output, target.Q.rank
    if holds(n < p):
        raise NoClosedForm(f"below n = {p} the tied fit has more weights than equations")
    if unexplained * trace == 0:
        variance, condition = target.number(0), undecided(n >= p)
    elif holds(n <= p + 1):
        variance, condition = target.number(math.inf), True
    else:
        variance, condition = formulas.projected_variance(n, p, unexplained * trace), undecided(n > p + 1)
    if _is_short(n, target.model.shape[0], few_samples):  # the plain fit then has no formula
        return Prediction(bias, variance, target.number(math.nan), condition)
    plain_risk, plain_condition = plain(target, n)
    gain, own = plain_risk - bias - variance, None if plain_condition is True else condition
    return Prediction(bias, variance, gain, _both(condition, plain_condition), risk_condition=own)


def _tied_terms(target: LinearTarget, n: Scalar) -> tuple[list[tuple[Scalar, Scalar]] | None, Any]:
    """Return the tied fit's variance as (size, factor) terms, or None if it is infinite; and its condition."""
    blocks, sigma = target.blocks, target.model.sigma_noise
    if any(holds(n * block.D < block.e * block.m) for block in blocks):
        needed = max(math.ceil(block.e * block.m / block.D) for block in blocks)
        raise NoClosedForm(f"below n = {needed} the tied fit has more weights in a block than equations")
    if sigma == 0:
        terms, conditions = [], [n * block.D >= block.e * block.m for block in blocks]
    elif any(holds(block.slack(n) <= 0) for block in blocks):
        return None, True
    else:
        terms = [(sigma**2, formulas.tied_noise_factor(n, block)) for block in blocks]
        conditions = [block.slack(n) > 0 for block in blocks]
    for (block, leak), size in target.leaks.items():
        if holds(block.slack(n) <= 0):
            raise NoClosedForm(
                "without noise, the tied fit of a non-equivariant Θ needs more samples for one"
            )
        terms.append((size, formulas.tied_leak_factor(n, block, leak)))
    return terms, _both(*map(undecided, conditions))


def _both(*conditions: Any) -> Any:
    open_ones = [condition for condition in conditions if condition is not True]
    if not open_ones:
        return True
    import sympy

    return sympy.And(*open_ones).simplify()


def trial_variances(target: LinearTarget, n: Scalar) -> tuple[Scalar, Scalar]:
    """The variances of one trial's gain and of its risk."""
    model, (d, k) = target.model, target.model.shape
    require_no_shift(target, "the variance of the gain")
    if not model.is_white or holds(n < d):
        raise NoClosedForm("the variance of the gain has one for the projected fit, white data and n ≥ d")
    equivariant = Subspace.equivariant(target.blocks, target.number(1))

    def variance(space: Subspace) -> Scalar:
        if space.rank == 0 or model.sigma_noise == 0:
            return target.number(0)
        if holds(n <= d + 3):
            return target.number(math.inf)
        return model.sigma_noise**4 * space.error_variance(n, d)

    return variance(equivariant.complement(d, k)), variance(equivariant)


def plain_tail(target: LinearTarget, n: int) -> float:
    """The order from which the moments of a trial's risk are infinite, for plain least squares.

    It comes from the least singular value of an M x m Gaussian matrix over the real, complex or
    quaternionic numbers (e = 1, 2, 4): its inverse square has moments below e (|M − m| + 1) / 2.
    """
    return (abs(n - target.model.shape[0]) + 1) / 2 if target.model.sigma_noise > 0 else math.inf


def tied_tail(target: LinearTarget, n: int) -> float:
    """Return the same order for the tied fit, to which the part of Θ that it cannot fit is noise too."""
    if target.model.sigma_noise == 0 and target.lost == 0 and target.model.test_covariance is None:
        return math.inf
    return float(min((abs(n * b.D - b.e * b.m) + b.e) / 2 for b in target.blocks))
