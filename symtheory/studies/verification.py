"""The closed forms beside a simulation, with a verdict."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

from symtheory._core.checks import sample_sizes
from symtheory._core.latex import Column
from symtheory._core.progress import Progress
from symtheory._core.types import Seed
from symtheory.estimators import Estimator, as_estimator
from symtheory.montecarlo.run import Run, Settings
from symtheory.montecarlo.samplers import direct_entries
from symtheory.montecarlo.scores import Scores
from symtheory.montecarlo.statistics import Estimate
from symtheory.montecarlo.stops import Stop
from symtheory.studies.arguments import Symmetries
from symtheory.studies.claims import comparisons
from symtheory.studies.risk_curves import Conjecture, Row
from symtheory.studies.tradeoffs import Tradeoff, tabulated
from symtheory.studies.verdicts import (
    AGREES,
    APPROXIMATE,
    DISAGREES,
    NEEDS_MORE_TRIALS,
    combined,
    row_verdict,
)
from symtheory.theory.inputs import Gaussian
from symtheory.theory.known_model import Model, require_model
from symtheory.theory.prediction import NoClosedForm

if TYPE_CHECKING:
    import pandas as pd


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

    `table` calls the gain `predicted`, and sets `simulated` and its `stderr` beside it. A run that was cut short
    is `interrupted`, and `stopped_by` is then "Ctrl-C", "SIGTERM" or "lost executor".
    """

    kind = "verification"
    _columns: ClassVar[Mapping[str, Column]] = {
        "bias": Column("predicted\nsquared bias", beside="simulated_bias"),
        "variance": Column("predicted\nvariance", beside="simulated_variance"),
        "risk": Column("predicted\nrisk", beside="simulated_risk"),
        "predicted": Column("predicted\ngain", beside="simulated"),
        "simulated_bias": Column("simulated\nsquared bias", error="bias_stderr"),
        "simulated_variance": Column("simulated\nvariance", error="variance_stderr"),
        "simulated_risk": Column("simulated\nrisk", error="risk_stderr"),
        "simulated": Column("simulated\ngain", error="stderr"),
        "low": Column("simulated gain,\n95% from", beside="high"),
        "high": Column("simulated gain,\n95% to", beside="low"),
        "deviation": Column("relative\ndeviation", error="deviation_stderr"),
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
        return combined(row.verdict for row in self.rows if row.verdict != AGREES or not is_in_doubt)

    @property
    def _full_table(self) -> pd.DataFrame:
        return self.table.assign(deviation_stderr=[row.deviation_stderr for row in self.rows])

    @property
    def _shown_table(self) -> pd.DataFrame:
        """The gain or a conjectured risk, predicted and simulated. `table` has all the quantities."""
        table = super()._shown_table
        if any(row.is_conjectured for row in self.rows):
            return table[
                [
                    "group",
                    "n",
                    "dimension",
                    "risk",
                    "simulated_risk",
                    "risk_stderr",
                    "deviation",
                    "verdict",
                    "note",
                ]
            ]
        hidden = ["bias", "variance", "risk", "low", "high", "trials"]
        hidden += [name for name in table if name.startswith("simulated_") or name.endswith("_stderr")]
        if not any(row.is_approximate for row in self.rows):
            hidden.append("deviation")
        return table.drop(columns=hidden)

    def _remarks(self, row: Mapping[str, Any]) -> list[str]:
        only_repeats_deviation = row["is_approximate"] and math.isfinite(row["deviation"])
        return super()._remarks({**row, "note": ""} if only_repeats_deviation else row)

    @property
    def _default_columns(self) -> list[str]:
        if any(row.is_approximate for row in self.rows):
            has_verdicts = any(row.verdict in (AGREES, DISAGREES) for row in self.rows)
            return ["group", "n", "risk", "simulated_risk", "verdict" if has_verdicts else "deviation"]
        if any(math.isnan(row.gain) for row in self.rows):
            return ["group", "n", "risk", "simulated_risk", "verdict"]
        return ["group", "n", "predicted", "simulated", "verdict"]

    def _legend(self, columns: Collection[str]) -> list[str]:
        legend = super()._legend(columns)
        if "deviation" in columns:
            legend.append("The deviation is the predicted risk over the simulated one, less 1.")
        trials = f"{self.settings.trials:,} trials (inputs: {self.settings.inputs_law})"
        if not self.stopped_by:
            return [*legend, f"Simulated in {trials}."]
        fewest = min(row.trials for row in self.rows)
        return [*legend, f"Interrupted ({self.stopped_by}): each row holds at least {fewest:,} of {trials}."]

    def __repr__(self) -> str:
        return f"{super().__repr__()}\nverdict: {self.verdict}"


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
    rng: Seed = None,
    backend: str = "cpu",
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool | Progress = True,
) -> Verification:
    """Test the predicted gain and risk of each symmetry at each n against a simulation.

    The options are those of `simulate`, and all symmetries share its draws. A true formula "disagrees" in
    at most 1 run of 1,000, however many rows there are. With other `inputs` than Gaussian ones, the
    prediction is still the Gaussian formula, and the verdict tells whether it carries over. With
    `approximate`, a row that has no exact formula shows the `deviation` of an approximate one, untested.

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
    run = Run(require_model(model), trials, sampler, inputs, rng, backend, workers, executor, progress)
    sizes = sample_sizes(n)
    if sampler == "direct":  # refuse before the closed forms, which take a while at such a size
        direct_entries(require_model(model), max(sizes))
    if not model.target_class.has_exact_formulas and run.law != model.inputs and formula is None:
        raise NoClosedForm(
            f"that of a PolynomialModel is for inputs on the sphere, and can be far off for {run.law} ones"
        )
    if formula is not None and not callable(formula):
        raise TypeError(
            f"formula is {reprlib.repr(formula)}; pass a function of (model, Q, n) that returns the risk."
        )
    theory = tabulated(model, symmetries, sizes, as_estimator(estimator), approximate, formula)
    targets = {name: theory.target(name) for name in theory.symmetries}
    outcomes, stop = run(list(targets.values()), theory.n, theory.estimator)
    places = {name: index for index, name in enumerate(targets)}

    def checked(row: Row) -> CheckedRow:
        outcome = outcomes[row.n][places[row.group]]
        if row.is_approximate:
            return _with_deviation(_checked(row, outcome.estimates, APPROXIMATE, ""))
        tests = comparisons(
            row, outcome, targets[row.group], theory.estimator, is_gaussian=run.law == Gaussian()
        )
        verdict, note = row_verdict({name: test.judge(2 * len(theory.rows)) for name, test in tests.items()})
        if row.is_conjectured and note:
            return _checked(row, outcome.estimates, verdict, f"{row.note}; {note}")
        return _checked(row, outcome.estimates, verdict, row.note or note)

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


def _with_deviation(row: CheckedRow) -> CheckedRow:
    if not math.isfinite(row.deviation):
        return replace(row, note="the approximate risk has no simulated one to be compared with")
    stderr = row.deviation_stderr
    spread = f"± {stderr:.2%}" if math.isfinite(stderr) else "with no error bar"
    return replace(row, note=f"the approximate risk is off by {row.deviation:+.2%} {spread}")


def _checked(row: Row, estimates: Scores[Estimate], verdict: str, note: str) -> CheckedRow:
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
    )
