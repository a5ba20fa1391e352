"""The theory's view of a data set: each symmetry's bias, when the choice would change, and an F-test."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special

from symtheory._core.checks import named_symmetries, real_array
from symtheory.columns.names import some
from symtheory.estimators import Estimator, Tied, as_estimator
from symtheory.learning.data import channel_counts
from symtheory.learning.dataset import Rows
from symtheory.learning.hypotheses import broken_hypothesis, has_white_noise, too_few_samples
from symtheory.learning.tables import Matched, Tables
from symtheory.learning.trainer import Recipe, Trainer, trainers_for
from symtheory.least_squares.risk_estimates import RiskEstimate
from symtheory.least_squares.training import PlainFit
from symtheory.reps import Symmetry
from symtheory.theory.prediction import NoClosedForm

_COLUMNS = ["bias", "variance", "crossover", "f_statistic", "p_value"]
_SMALL_CHANGE = 0.25  # of a fit's risk: a penalty that moves the fit by more makes it another model
_PAST_THE_POLE = np.geomspace(1e-6, 1e18, 500)  # the samples at which crossovers are looked for
_UNPENALISED = Recipe(Tied())


@dataclass(frozen=True)
class Diagnosis:
    """Estimates for one `estimator`, with its intercept; NaN where `notes` say why.

    In `table`, `bias` may be negative, as an unbiased estimate of 0 must be at times. `variance` holds at
    this n, and `crossover` is the n at which the row and `choice` have equal risk. `next_choice` takes
    over at `next_n`.

    `misfit` needs none of the theory's hypotheses: it is what each symmetry adds to the plain fit's mean
    squared error on these very rows. The plain fit follows more noise, so it overstates the tied fit's bias.
    """

    table: pd.DataFrame
    choice: str | None = None
    next_choice: str | None = None
    next_n: float = math.nan
    notes: tuple[str, ...] = ()
    estimator: str = "projected"
    misfit: Mapping[str, float] = field(default_factory=dict)

    def noting(self, note: str) -> Diagnosis:
        return replace(self, notes=(*self.notes, note))


def diagnose(
    X: Any,
    Y: Any,
    symmetries: Mapping[str, Symmetry | None],
    *,
    estimator: Estimator | str = "projected",
    fit_intercept: bool | str = True,
    in_channels: int = 1,
    out_channels: int = 1,
    per_output: bool = False,
) -> Diagnosis:
    """Estimate the bias and the variance of the projected or the tied fit, under each symmetry.

    They are summed over the outputs, as in `predict`, or with `per_output` averaged, as in the selector.
    The other arguments are those of `EquivariantRegressor`, but a name stands for no penalty.

    It needs a linear model, independent rows, n > d + 1 and inputs of full rank. The inputs and the noise
    may be correlated, except that the F-test of "Θ is equivariant" needs white Gaussian noise. What the
    data clearly contradict is left out, with a note.
    """
    inputs, targets = real_array(X, "X"), real_array(Y, "Y")
    if inputs.ndim != 2 or targets.ndim not in (1, 2) or len(inputs) != len(targets) or not targets.size:
        raise ValueError(
            f"X has shape {inputs.shape} and Y {targets.shape}; pass the same samples as the rows of both."
        )
    channels = channel_counts(in_channels, out_channels)
    rows = Rows.of(inputs, targets, None, None, channels)
    tables = Tables(X, Y, rows.shape, channels, fit_intercept)
    candidates = tables.all_matched(named_symmetries(symmetries))
    return diagnoses(tables, rows, candidates, [Recipe(as_estimator(estimator))], per_output=per_output)[0]


def diagnoses(
    tables: Tables,
    rows: Rows,
    candidates: Mapping[str, Matched],
    methods: Sequence[Recipe],
    *,
    per_output: bool,
) -> list[Diagnosis]:
    """One for each method."""
    trainers = dict(trainers_for(rows, candidates, _UNPENALISED))
    first = next(iter(candidates))
    plain, unit = trainers[first].problem.training.plain, rows.shape[1] if per_output else 1
    table = pd.DataFrame(math.nan, pd.Index(list(candidates), name="group"), _COLUMNS)
    if reason := too_few_samples(plain):
        return [Diagnosis(table, notes=(reason,), estimator=str(method)) for method in methods]
    misfit = {name: _misfit(trainer) / unit for name, trainer in trainers.items()}
    if reason := broken_hypothesis(plain, rows.groups, tables.input_names(candidates[first].order)):
        notes = reason, _what_still_holds(misfit)
        return [Diagnosis(table, notes=notes, estimator=str(method), misfit=misfit) for method in methods]
    tested = Diagnosis(table, misfit=misfit)
    if has_white_noise(plain):
        for name, trainer in trainers.items():
            table.loc[name, ["f_statistic", "p_value"]] = _f_test(trainer, plain, misfit[name] * unit)
    else:
        tested = tested.noting("no F-test: the noise is correlated or unequal across the outputs")
    return [_with_risks(replace(tested, estimator=str(method)), trainers, method, unit) for method in methods]


def _with_risks(found: Diagnosis, trainers: Mapping[str, Trainer], method: Recipe, unit: int) -> Diagnosis:
    try:
        estimates = {name: risk for name, trainer in trainers.items() if (risk := _estimate(trainer, method))}
    except NoClosedForm:
        return found.noting(
            f"the theory does not cover the {method} fit; learning curves measure its variance"
        )
    table, n = found.table.copy(), len(next(iter(trainers.values())).rows.X)
    for name, estimate in estimates.items():
        table.loc[name, ["bias", "variance"]] = estimate.bias / unit, float(estimate.variance(n)) / unit
    if penalised := [name for name in trainers if name not in estimates]:
        return replace(found, table=table).noting(
            f"the theory is for fits without a penalty, and the penalty matters for {some(penalised)}; "
            "learning curves give the crossovers with it"
        )
    choice = (table.bias.clip(lower=0) + table.variance).idxmin()
    for name in table.index.drop(choice):
        table.loc[name, "crossover"] = _crossover(estimates[name], estimates[choice], n)
    later = table.crossover[table.crossover.between(n, math.inf, inclusive="neither")]
    next_choice, next_n = (None, math.inf) if later.empty else (later.idxmin(), float(later.min()))
    return replace(found, table=table, choice=choice, next_choice=next_choice, next_n=next_n)


def _misfit(unpenalised: Trainer) -> float:
    if unpenalised.constraint.is_void:
        return 0.0
    rows, plain = unpenalised.rows, unpenalised.problem.training.plain
    difference = rows.Y - plain.residuals - unpenalised.fit().predict(rows.X)
    return float(np.average((difference**2).sum(axis=1), weights=rows.weights))


def _what_still_holds(misfit: Mapping[str, float]) -> str:
    advice = "learning curves measure bias and variance without these hypotheses"
    names = sorted((name for name in misfit if misfit[name]), key=misfit.__getitem__)
    if not names:
        return advice
    ends = " to ".join(f"{misfit[name]:.3g} ({name})" for name in dict.fromkeys([names[0], names[-1]]))
    return (
        f"on these very rows, tying the weights adds {ends} to the error, which overstates the bias; {advice}"
    )


def _estimate(unpenalised: Trainer, method: Recipe) -> RiskEstimate | None:
    """None if the fit's penalty makes it another model than the one that the theory describes."""
    fit, X = unpenalised.using(method).fit(), unpenalised.rows.X
    estimate = fit.estimator.estimated_risk(unpenalised.problem)
    change = ((fit.predict(X) - estimate.fit.predict(X)) ** 2).sum()
    error_on_these_rows = len(X) * max(estimate.bias, 0) + sum(estimate.sizes)
    return estimate if change <= _SMALL_CHANGE * error_on_these_rows else None


def _crossover(row: RiskEstimate, choice: RiskEstimate, n: int) -> float:
    """The first past n, or else the last before it; infinite if there is none."""

    def lead(size: Any) -> Any:
        return max(row.bias, 0) - max(choice.bias, 0) + row.variance(size) - choice.variance(size)

    sizes = max(*row.poles, *choice.poles) + _PAST_THE_POLE
    signs = np.sign(lead(sizes))
    found = [optimize.brentq(lead, *sizes[i : i + 2]) for i in np.flatnonzero(signs[:-1] * signs[1:] < 0)]
    return float(min((size for size in found if size > n), default=max(found, default=math.inf)))


def _f_test(trainer: Trainer, plain: PlainFit, misfit: float) -> tuple[float, float]:
    """The tied fit against the plain one. Given X the law is exactly F, whatever X's own law is."""
    constraint, (d, k) = trainer.constraint, trainer.rows.shape
    intercepts = round(constraint.absorbed_output(np.eye(k)).trace())
    removed = d * k - constraint.dimension + k - intercepts
    if not removed:
        return math.nan, math.nan
    statistic = len(plain.X) * misfit / removed / (plain.noise.trace() / k)
    return float(statistic), float(special.fdtrc(removed, k * plain.spare_samples, statistic))
