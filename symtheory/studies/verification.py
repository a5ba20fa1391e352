"""The closed forms beside a simulation, with a verdict."""

from __future__ import annotations

import math
import re
import reprlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar

from symtheory._core.checks import sample_sizes
from symtheory._core.latex import Column
from symtheory._core.progress import Progress
from symtheory._core.types import Seed
from symtheory.estimators import Estimator, as_estimator
from symtheory.montecarlo.run import Outcome, Run, Settings
from symtheory.montecarlo.samplers import direct_entries
from symtheory.montecarlo.scores import Scores
from symtheory.montecarlo.statistics import Estimate
from symtheory.montecarlo.stops import Stop
from symtheory.studies.arguments import Symmetries, named_symmetries
from symtheory.studies.claims import comparisons
from symtheory.studies.comparison import TIE
from symtheory.studies.risk_curves import SIMULATED, Conjecture, Row
from symtheory.studies.tradeoffs import Tradeoff, tabulated
from symtheory.studies.verdicts import (
    AGREES,
    APPROXIMATE,
    DISAGREES,
    NEEDS_MORE_TRIALS,
    combined,
    row_verdict,
)
from symtheory.theory.inputs import Gaussian, Resampled
from symtheory.theory.known_model import Model, require_model
from symtheory.theory.model import LinearModel
from symtheory.theory.prediction import NoClosedForm
from symtheory.theory.sphere import PolynomialModel

if TYPE_CHECKING:
    import pandas as pd

_PLAINER = {
    "predicted": "predicted_gain",
    "simulated": "simulated_gain",
    "stderr": "gain_stderr",
    "risk": "predicted_risk",
    "deviation": "risk_deviation",
}


@dataclass(frozen=True)
class CheckedRow(Row):
    """A row with its simulation. `simulated` and `stderr` are of the gain, and `low` to `high` is its 95% interval."""

    simulated: float
    stderr: float
    low: float
    high: float
    simulated_bias: float
    bias_stderr: float
    simulated_variance: float
    variance_stderr: float
    simulated_risk: float
    risk_stderr: float
    trials: int
    verdict: str
    excess_stderr: float = field(default=math.nan, kw_only=True)
    """The standard error of the simulated risk's excess over the least one at this n."""

    @property
    def deviation(self) -> float:
        """The predicted risk over the simulated one, less 1."""
        return self.risk / self.simulated_risk - 1 if self.simulated_risk else math.nan

    @property
    def deviation_stderr(self) -> float:
        return (1 + self.deviation) * self.risk_stderr / (self.simulated_risk or math.nan)

    def as_dict(self) -> dict[str, Any]:
        values = {"predicted" if name == "gain" else name: value for name, value in vars(self).items()}
        values["deviation"] = self.deviation
        values["note"] = values.pop("note")  # free text reads best in the last column
        return values

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Row:
        fields = {name: value for name, value in values.items() if name not in ("predicted", "deviation")}
        return cls(gain=values["predicted"], **fields)


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Tradeoff):
    """A `Tradeoff` whose rows were also simulated.

    `table` calls the gain `predicted`, and sets `simulated` and its `stderr` beside it. Where no formula
    applies, `best` and the figures go by the simulation. A run that was cut short is `interrupted`, and
    `stopped_by` is then "Ctrl-C", "SIGTERM" or "lost executor".
    """

    kind = "verification"
    _columns: ClassVar[Mapping[str, Column]] = {
        "bias": Column("predicted\nsquared bias", beside="simulated_bias"),
        "variance": Column("predicted\nvariance", beside="simulated_variance"),
        "risk": Column("predicted\nrisk", error="margin", beside="simulated_risk"),
        "predicted": Column("predicted\ngain", beside="simulated"),
        "simulated_bias": Column("simulated\nsquared bias", error="bias_stderr"),
        "simulated_variance": Column("simulated\nvariance", error="variance_stderr"),
        "simulated_risk": Column("simulated\nrisk", error="risk_stderr"),
        "simulated": Column("simulated\ngain", error="stderr"),
        "low": Column("simulated gain,\n95% from", beside="high"),
        "high": Column("simulated gain,\n95% to", beside="low"),
        "deviation": Column("relative\nrisk deviation", error="deviation_stderr"),
    }

    rows: tuple[CheckedRow, ...]
    settings: Settings
    stopped_by: Stop | None = None

    @property
    def interrupted(self) -> bool:
        return bool(self.stopped_by)

    @property
    def verdict(self) -> str:
        """The first of "disagrees", "agrees", "approximate" and "inconclusive" that any row has.

        A mismatch that only more trials can settle keeps the run from agreeing.
        """
        is_in_doubt = any(NEEDS_MORE_TRIALS in row.note for row in self.rows)
        return combined(row.verdict for row in self.rows if row.verdict == DISAGREES or not is_in_doubt)

    def ranked_rows(self, n: int) -> list[Row]:
        """The rows at n. Unless each has a formula for these inputs, they hold the simulated numbers instead."""
        rows: list[Any] = self.rows_at(n)
        has_own_law = self.settings.inputs_law == str(self.model.inputs) or rows[0].is_conjectured
        is_old = math.isnan(rows[0].excess_stderr)  # up to version 0.3.0, a result could not tell its ties
        if is_old or (has_own_law and not any(math.isnan(row.risk) for row in rows)):
            return rows
        return [_as_simulated(row, is_known=has_own_law) for row in rows]

    @property
    def _is_simulated(self) -> bool:
        return any(self.ranked_rows(n)[0].note == SIMULATED for n in self.n)

    @property
    def _meaning_of_best(self) -> str:
        if self._is_simulated:
            return "least risk, with ties; where no formula applies it is the simulated one"
        return super()._meaning_of_best

    @property
    def _refusal(self) -> NoClosedForm | None:
        return _refusal(self.model, self.settings)

    @property
    def _full_table(self) -> pd.DataFrame:
        return super()._full_table.assign(deviation_stderr=[row.deviation_stderr for row in self.rows])

    @property
    def _quantities(self) -> list[str]:
        """The main columns: the gains if all formulas are exact, and otherwise the risks."""
        if not self.has_formula and self._is_simulated:
            return ["simulated_bias", "simulated_variance", "simulated_risk"]
        if not self.has_formula:
            return ["simulated"]
        if any(row.is_approximate for row in self.rows):
            return ["risk", "simulated_risk", "deviation", "verdict"]
        if any(math.isnan(row.gain) for row in self.rows):
            return ["risk", "simulated_risk", "verdict"]
        return ["predicted", "simulated", "verdict"]

    @property
    def _shown_table(self) -> pd.DataFrame:
        """The main columns with their errors, under names that say what they hold. `table` has all the quantities."""
        table, names = super()._shown_table, ["group", "n", "dimension", "ridge"]
        for name in self._quantities:
            names += [name, self._columns.get(name, Column("")).error]
        return table[[name for name in (*names, "note") if name in table]].rename(columns=_PLAINER)

    def _remarks(self, row: Mapping[str, Any]) -> list[str]:
        only_repeats_deviation = row["verdict"] == APPROXIMATE and math.isfinite(row["deviation"])
        return super()._remarks({**row, "note": ""} if only_repeats_deviation else row)

    @property
    def _default_columns(self) -> list[str]:
        is_silent = "deviation" if any(row.verdict != APPROXIMATE for row in self.rows) else "verdict"
        return ["group", "n", *self._ridge_column, *(name for name in self._quantities if name != is_silent)]

    def _legend(self, columns: Collection[str]) -> list[str]:
        legend = super()._legend(columns)
        if "deviation" in columns:
            legend.append("The deviation is the predicted risk over the simulated one, less 1.")
        laws = ", tested on ".join(dict.fromkeys([self.settings.inputs_law, self.settings.test_law]))
        trials = f"{self.settings.trials:,} trials (inputs: {laws})"
        if not self.stopped_by:
            return [*legend, f"Simulated in {trials}."]
        fewest = min(row.trials for row in self.rows)
        return [*legend, f"Interrupted ({self.stopped_by}): each row holds at least {fewest:,} of {trials}."]

    def __repr__(self) -> str:
        lines = [
            f"best at n = {n}, by simulation: {', '.join(self.best[n])}"
            for n in self.n
            if self.ranked_rows(n)[0].note == SIMULATED
        ]
        untested = ", as there is no formula to test" * (not self.has_formula)
        return "\n".join([super().__repr__(), *lines, f"verdict: {self.verdict}{untested}"])


def verify(
    model: Model,
    symmetries: Symmetries,
    n: int | Iterable[int],
    estimator: Estimator | str = "projected",
    *,
    approximate: bool = False,
    formula: Conjecture | None = None,
    trials: int | None = None,
    sampler: str = "direct",
    inputs: Any = None,
    test_inputs: Any = None,
    rng: Seed = None,
    backend: str = "cpu",
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool | Progress = True,
) -> Verification:
    """Test the predicted gain and risk of each symmetry at each n against a simulation.

    The options are those of `simulate`, and all symmetries share its draws. A true formula "disagrees" in
    at most 1 run of 1,000, however many rows there are. With other `inputs` than Gaussian ones, a linear
    model's prediction is still the Gaussian formula, and the verdict tells whether it carries over. An approximate
    risk disagrees if the simulation lies clearly outside its margin. Rows without a formula are still simulated.
    Rows of `test_inputs` become the `test_covariance` of the result's linear model.

    A `formula(model, Q, n)` is your own conjecture for the risk, above the noise floor, and is tested in place of ours.

    >>> from symtheory import LinearModel, group
    >>> model = LinearModel([[1, 0], [0, 2]], sigma_noise=2)
    >>> verify(model, {"swap": group("S2")}, n=[10, 40], trials=10_000, rng=0).verdict
    'agrees'
    >>> def without_bias(model, Q, n):
    ...     return model.sigma_noise**2 * Q.rank / (n - 3)
    >>> verify(model, group("S2"), n=10, formula=without_bias, trials=10_000, rng=0).verdict
    'disagrees'
    """
    run = Run(
        require_model(model), trials, sampler, inputs, test_inputs, rng, backend, workers, executor, progress
    )
    sizes = sample_sizes(n)
    if sampler == "direct":  # refuse before the closed forms, which take a while at such a size
        direct_entries(require_model(model), max(sizes))
    if formula is not None and not callable(formula):
        raise TypeError(
            f"formula is {reprlib.repr(formula)}; pass a function of (model, Q, n) that returns the risk."
        )
    if isinstance(model, LinearModel) and isinstance(run.test, Resampled):
        # A linear fit's risk depends on the test rows only by their second moment, for which there are formulas.
        test = run.laws(model.numeric(), list(model.projections(named_symmetries(symmetries)).values()))[1]
        moment: Any = test.moment(model.shape[0])
        model = model.numeric().with_test_covariance(test.sigma**2 * moment)
    refusal = _refusal(model, run.settings)
    theory = tabulated(model, symmetries, sizes, as_estimator(estimator), approximate, formula, refusal)
    targets = {name: theory.target(name) for name in theory.symmetries}
    outcomes, stop = run(list(targets.values()), theory.n, theory.estimator)
    places = {name: index for index, name in enumerate(targets)}

    def checked(row: Row) -> CheckedRow:
        outcome = outcomes[row.n][places[row.group]]
        tests = comparisons(
            row, outcome, targets[row.group], theory.estimator, is_gaussian=run.law == Gaussian()
        )
        verdict, note = row_verdict({name: test.judge(2 * len(theory.rows)) for name, test in tests.items()})
        note = f"{row.note}; {note}" if row.is_conjectured and note else row.note or note
        found = _checked(row, outcome.estimates, verdict, note, _excess_stderr(outcome, outcomes[row.n]))
        return _with_deviation(found) if row.is_approximate else found

    rows = tuple(map(checked, theory.rows))
    return Verification(
        theory.model,
        theory.symmetries,
        theory.estimator,
        rows,
        run.settings,
        stop,
        approximate=theory.approximate,
        _known_curves=theory._curves,  # noqa: SLF001
    )


def _refusal(model: Model, settings: Settings) -> NoClosedForm | None:
    others = [law for law in (settings.inputs_law, settings.test_law) if law != str(model.inputs)]
    if isinstance(model, PolynomialModel) and others:
        return NoClosedForm(
            f"that of a PolynomialModel is for inputs on the sphere, and can be far off for {others[0]} ones"
        )
    return None


def _excess_stderr(outcome: Outcome, outcomes: Sequence[Outcome]) -> float:
    """The symmetries share their draws, so a difference is far surer than its terms, where it has been kept."""
    leader = min(range(len(outcomes)), key=lambda index: outcomes[index].estimates.risk.mean)
    if outcome.paired_stderrs:
        return outcome.paired_stderrs[leader]
    stderrs = outcome.varying.risk.stderr, outcomes[leader].varying.risk.stderr
    return 0.0 if outcome is outcomes[leader] else math.hypot(*stderrs)


def _as_simulated(row: CheckedRow, *, is_known: bool) -> CheckedRow:
    """Put the simulated numbers in the formula's place. A simulation cannot show that a risk is infinite."""
    risk = math.inf if is_known and row.risk == math.inf else row.simulated_risk
    return replace(
        row,
        bias=row.simulated_bias,
        variance=row.simulated_variance,
        risk=risk,
        note=SIMULATED,
        is_approximate=False,
        margin=TIE * row.excess_stderr,
    )


def _with_deviation(row: CheckedRow) -> CheckedRow:
    """An approximation that passes its test is called approximate, since it agrees only within its margin."""
    if not math.isfinite(row.deviation):
        return replace(row, note=row.note or "the approximate risk has no simulated one to be compared with")
    stderr = row.deviation_stderr
    spread = f"± {stderr:.2%}" if math.isfinite(stderr) else "with no error bar"
    note = f"the approximate risk is off by {row.deviation:+.2%} {spread}"
    if row.verdict == AGREES:
        return replace(row, verdict=APPROXIMATE, note=note)
    return replace(
        row, note=re.sub("the risk is .*? the prediction", "that is past its margin", f"{note}; {row.note}")
    )


def _checked(
    row: Row, estimates: Scores[Estimate], verdict: str, note: str, excess_stderr: float
) -> CheckedRow:
    gain, risk, bias, variance = estimates
    low, high = gain.interval
    return CheckedRow(
        **{**vars(row), "note": note},
        simulated=gain.mean,
        stderr=gain.stderr,
        low=low,
        high=high,
        simulated_bias=bias.mean,
        bias_stderr=bias.stderr,
        simulated_variance=variance.mean,
        variance_stderr=variance.stderr,
        simulated_risk=risk.mean,
        risk_stderr=risk.stderr,
        trials=gain.trials,
        verdict=verdict,
        excess_stderr=excess_stderr,
    )
