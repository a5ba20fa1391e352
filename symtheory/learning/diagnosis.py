"""The theory's view of a data set: each symmetry's bias, when the choice would change, and an F-test."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from symtheory.columns.names import some
from symtheory.estimators import Estimator, Tied, as_estimator, engine_for
from symtheory.estimators.recipe import Recipe
from symtheory.learning.dataset import Dataset
from symtheory.learning.hypotheses import broken_hypothesis, has_white_noise, too_few_samples
from symtheory.learning.relation import decide
from symtheory.learning.selection import THEORY_COLUMNS
from symtheory.learning.trainer import Candidate, Trainer, candidates_of
from symtheory.least_squares.risk_estimates import RiskEstimate
from symtheory.least_squares.training_set import PlainFit
from symtheory.studies.arguments import Symmetries, named_symmetries
from symtheory.studies.comparison import Comparison, CrossoverFinder, least
from symtheory.theory.prediction import NoClosedForm

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLUMNS = list(THEORY_COLUMNS)
# A penalty that moves a fit by a larger share of its risk makes it another model. The share was set by hand.
_SMALL_CHANGE = 0.25
_PAST_THE_POLE = np.geomspace(1e-6, 1e18, 500)  # the samples at which crossovers are looked for
_UNPENALISED = Recipe(Tied())


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Comparison):
    """Estimates for one `estimator`, with its intercept; NaN where `notes` say why.

    In `table`, `bias` may be negative, as an unbiased estimate of 0 must be at times. `variance` holds at
    this n, and `crossover` is the n at which the row and `choice` have equal risk. `next_choice` takes
    over at `next_n`.

    `misfit` needs none of the theory's hypotheses: it is what each symmetry adds to the plain fit's mean
    squared error on these very rows. The plain fit follows more noise, so it overstates the tied fit's bias.
    """

    kind = "diagnosis"
    _columns = THEORY_COLUMNS
    _meaning_of_best = "least estimated risk"

    table: pd.DataFrame
    choice: str | None = None
    next_choice: str | None = None
    next_n: float = math.nan
    notes: tuple[str, ...] = ()
    estimator: str = "projected"
    misfit: Mapping[str, float] = field(default_factory=dict)

    @property
    def best(self) -> str | None:
        """The `choice`: the group of least estimated risk, or None where the theory does not apply."""
        return self.choice

    def plot(self, *, ax: Axes | None = None, legend: bool = True) -> Axes:
        """Draw each group's estimated bias and variance or, where the theory does not apply, its misfit."""
        from symtheory.plots.estimates import plot_diagnosis

        return plot_diagnosis(self, ax=ax, legend=legend)

    @property
    def _full_table(self) -> pd.DataFrame:
        return self.table.reset_index()

    @property
    def _default_columns(self) -> list[str]:
        return ["group", "bias", "variance", "crossover", "p_value"]

    def _legend(self, columns: Collection[str]) -> list[str]:
        notes = [f"Note: {note}." for note in self.notes]
        return [f"The estimates are for the {self.estimator} fit.", *notes]

    def __repr__(self) -> str:
        choice = [f"The theory chooses {self.choice} for the {self.estimator} fit."] if self.choice else []
        return "\n".join([super().__repr__(), *choice, *(f"Note: {note}." for note in self.notes)])


def noting(found: Diagnosis, note: str) -> Diagnosis:
    return replace(found, notes=(*found.notes, note))


def diagnose(
    X: Any,
    Y: Any,
    symmetries: Symmetries,
    *,
    estimator: Estimator | str = "projected",
    fit_intercept: bool | str = True,
    in_channels: int = 1,
    out_channels: int = 1,
    rows: str = "auto",
    per_output: bool = False,
) -> Diagnosis:
    """Estimate the bias and the variance of the projected or the tied fit, under each symmetry.

    They are summed over the outputs, as in `predict`, or with `per_output` averaged, as in the selector.
    The other arguments are those of `EquivariantRegressor`, but a name stands for no penalty.

    It needs a linear model, independent rows, n > d + 1 and inputs of full rank. The inputs and the noise
    may be correlated, except that the F-test of "Θ is equivariant" needs white Gaussian noise. What the
    data clearly contradict is left out, with a note.
    """
    data = Dataset.of(X, Y, in_channels, out_channels)
    candidates = candidates_of(named_symmetries(symmetries), data, fit_intercept)
    data = decide(data, candidates.values(), rows, gap=0)[0]
    return diagnoses(data, candidates, [Recipe.of(as_estimator(estimator))], per_output=per_output)[0]


def diagnoses(
    data: Dataset, candidates: Mapping[str, Candidate], recipes: Sequence[Recipe], *, per_output: bool
) -> list[Diagnosis]:
    """Return a diagnosis for each recipe."""
    table = pd.DataFrame(math.nan, pd.Index(list(candidates), name="group"), COLUMNS)
    if not any(recipe.is_linear for recipe in recipes):
        note = (
            "the theory for data is that of linear fits; learning curves measure a kernel's bias and variance"
        )
        return [Diagnosis(table, notes=(note,), estimator=str(recipe)) for recipe in recipes]
    if not data.is_complete:
        note = "the theory needs every target of a row to be measured; drop the other rows, or use learning curves"
        return [Diagnosis(table, notes=(note,), estimator=str(recipe)) for recipe in recipes]
    copies_note = () if data.is_original.all() else ("the theory counts each set of copies as one row",)
    data = data.distinct()
    trainers = {
        name: Trainer(data, candidate, _UNPENALISED, is_compared=True)
        for name, candidate in candidates.items()
    }
    first = next(iter(trainers.values()))
    plain, unit = first.problem.training.plain, data.shape[1] if per_output else 1
    labels, columns = data.layouts[0].labels, first.arrangements[0].columns
    names = [f"{i} (counting from 0)" if labels is None else repr(labels[i]) for i in columns]
    if reason := too_few_samples(plain):
        return [Diagnosis(table, notes=(reason,), estimator=str(recipe)) for recipe in recipes]
    misfit = {name: _misfit(trainer) / unit for name, trainer in trainers.items()}
    if reason := broken_hypothesis(plain, data.groups, names):
        notes = reason, _what_still_holds(misfit)
        return [Diagnosis(table, notes=notes, estimator=str(recipe), misfit=misfit) for recipe in recipes]
    tested = Diagnosis(table, misfit=misfit, notes=copies_note)
    if has_white_noise(plain):
        for name, trainer in trainers.items():
            table.loc[name, ["f_statistic", "p_value"]] = _f_test(trainer, plain, misfit[name] * unit)
    else:
        tested = noting(tested, "no F-test: the noise is correlated or unequal across the outputs")
    return [_with_risks(replace(tested, estimator=str(recipe)), trainers, recipe, unit) for recipe in recipes]


def _with_risks(found: Diagnosis, trainers: Mapping[str, Trainer], recipe: Recipe, unit: int) -> Diagnosis:
    try:
        estimates = {name: risk for name, trainer in trainers.items() if (risk := _estimate(trainer, recipe))}
    except NoClosedForm:
        note = f"the theory does not cover the {recipe} fit; learning curves measure its variance"
        return noting(found, note)
    table, n = found.table.copy(), len(next(iter(trainers.values())).data.X)
    for name, estimate in estimates.items():
        table.loc[name, ["bias", "variance"]] = estimate.bias / unit, float(estimate.variance(n)) / unit
    if penalised := [name for name in trainers if name not in estimates]:
        return noting(
            replace(found, table=table),
            f"the theory is for fits without a penalty, and the penalty matters for {some(penalised)}; "
            "learning curves give the crossovers with it",
        )
    choice = (table.bias.clip(lower=0) + table.variance).idxmin()
    for name in table.index.drop(choice):
        table.loc[name, "crossover"] = _crossover(estimates[name], estimates[choice], n)
    later = table.crossover[table.crossover.between(n, math.inf, inclusive="neither")]
    next_choice, next_n = (None, math.inf) if later.empty else (later.idxmin(), float(later.min()))
    return replace(found, table=table, choice=choice, next_choice=next_choice, next_n=next_n)


def _misfit(unpenalised: Trainer) -> float:
    problem = unpenalised.problem
    if problem.constraint.is_unconstrained:
        return 0.0
    rows = problem.training.reduced or problem.training
    free, tied = map(engine_for(Tied()).solve, (problem.unconstrained, problem))
    difference = free.predict(rows.X) - tied.predict(rows.X)
    return float(np.average((difference**2).sum(axis=1), weights=rows.weights))


def _what_still_holds(misfit: Mapping[str, float]) -> str:
    advice = "learning curves measure bias and variance without these hypotheses"
    names = sorted((name for name in misfit if misfit[name]), key=misfit.__getitem__)
    if not names:
        return advice
    ends = " to ".join(f"{misfit[name]:.3g} ({name})" for name in dict.fromkeys([names[0], names[-1]]))
    fact = f"on these very rows, tying the weights adds {ends} to the error, which overstates the bias"
    return f"{fact}; {advice}"


def _estimate(unpenalised: Trainer, recipe: Recipe) -> RiskEstimate | None:
    """Estimate the risk, or return None if the penalty moves the fit too far from the one that the theory describes."""
    trainer, (X, weights) = unpenalised.using(recipe), unpenalised.typical_inputs
    estimate = engine_for(trainer.estimator).estimated_risk(unpenalised.problem)
    inputs, outputs = unpenalised.arrangements
    change = trainer.fit().predict(X) - outputs.restore(estimate.fit.predict(inputs.apply(X)))
    error_on_these_rows = max(estimate.bias, 0) + sum(estimate.sizes) / len(trainer.data.X)
    is_small = np.average((change**2).sum(axis=1), weights=weights) <= _SMALL_CHANGE * error_on_these_rows
    return estimate if is_small else None


def _crossover(row: RiskEstimate, choice: RiskEstimate, n: int) -> float:
    """Return the first size past n at which two risks are equal, or else the last before n; infinity if none is."""
    sizes = (max(*row.poles, *choice.poles) + _PAST_THE_POLE).tolist()
    estimates = {"row": row, "choice": choice}
    # Only the excess of the larger bias is kept, so that the variances are not lost in its rounding at large n.
    shared_bias = min(max(row.bias, 0), max(choice.bias, 0))

    def risk(name: str, size: Any) -> Any:
        return max(estimates[name].bias, 0) - shared_bias + estimates[name].variance(size)

    def best(size: float) -> list[str]:
        return least({name: risk(name, size) for name in estimates})

    # The ranking is known at once for all sizes, so the finder needs only those where it changes.
    changes = np.flatnonzero(np.diff(np.sign(risk("row", sizes) - risk("choice", sizes))))
    around_changes = (sizes[i] for i in np.union1d(changes, changes + 1))
    found = [each.n for each in CrossoverFinder(risk, best).along(around_changes)]
    return float(min((size for size in found if size > n), default=max(found, default=math.inf)))


def _f_test(trainer: Trainer, plain: PlainFit, misfit: float) -> tuple[float, float]:
    """Test the tied fit against the plain one. Given X of any law, the statistic follows the F law exactly."""
    constraint, (d, k) = trainer.candidate.constraint, trainer.data.shape
    intercepts = round(constraint.absorbed_output(np.eye(k)).trace())
    removed = d * k - constraint.dimension + k - intercepts
    if not removed:
        return math.nan, math.nan
    statistic = len(plain.X) * misfit / removed / (plain.noise.trace() / k)
    return float(statistic), float(special.fdtrc(removed, k * plain.spare_samples, statistic))
