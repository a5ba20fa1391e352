"""The closed forms beside a simulation, with a verdict."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

from symtheory._core.types import Seed
from symtheory.estimators import Estimator
from symtheory.montecarlo.inputs import Gaussian
from symtheory.montecarlo.samplers import direct_entries
from symtheory.montecarlo.scheduling import Progress
from symtheory.montecarlo.simulation import Run, Settings, Simulation
from symtheory.montecarlo.statistics import Estimate
from symtheory.reps import Symmetry
from symtheory.studies.tradeoffs import Row, Tradeoff, sample_sizes, tradeoff
from symtheory.studies.verdicts import AGREES, INCONCLUSIVE, Comparison, combined
from symtheory.theory.model import LinearModel, require_model
from symtheory.theory.prediction import NoClosedForm
from symtheory.theory.target import Target


@dataclass(frozen=True)
class CheckedRow(Row):
    """`simulated` and `stderr` are of the gain, and `low` to `high` is its 95% interval."""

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

    def as_dict(self) -> dict[str, Any]:
        values = {"predicted" if name == "gain" else name: value for name, value in vars(self).items()}
        values["note"] = values.pop("note")  # free text reads best in the last column
        return values

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Row:
        return cls(**{"gain" if name == "predicted" else name: value for name, value in values.items()})


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Tradeoff):
    """A `Tradeoff` whose rows were also simulated."""

    rows: tuple[CheckedRow, ...]
    settings: Settings
    interrupted: bool = False

    @property
    def verdict(self) -> str:
        """ "disagrees" if any row does; else "agrees" if any row does; else "inconclusive"."""
        return combined(row.verdict for row in self.rows)

    def __repr__(self) -> str:
        shown = ["group", "n", "dimension", "predicted", "simulated", "stderr", "verdict"]
        return f"{self.table[shown].to_string(index=False, max_rows=40)}\nverdict: {self.verdict}"


def verify(
    model: LinearModel,
    symmetries: Mapping[str, Symmetry],
    n: int | Iterable[int],
    estimator: Estimator | str = "projected",
    *,
    trials: int = 100_000,
    sampler: str = "direct",
    inputs: Any = "gaussian",
    rng: Seed = None,
    backend: str = "cpu",
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool | Progress = True,
) -> Verification:
    """Test the predicted gain and risk of each symmetry at each n against a simulation.

    The options are those of `simulate`, and all symmetries share its draws. A true formula "disagrees" in
    at most 1 run of 1,000, however many rows there are. With other `inputs` than Gaussian ones, the
    prediction is still the Gaussian formula, and the verdict tells whether it carries over.

    >>> from symtheory import LinearModel, group
    >>> model = LinearModel([[1, 0], [0, 2]], sigma_noise=2)
    >>> verify(model, {"swap": group("S2")}, n=[10, 40], trials=10_000, rng=0).verdict
    'agrees'
    """
    run = Run(trials, sampler, inputs, rng, backend, workers, executor, progress)
    sizes = sample_sizes(n)
    if sampler == "direct":  # refuse before the closed forms, which take a while at such a size
        direct_entries(require_model(model), max(sizes))
    theory = tradeoff(model, symmetries, sizes, estimator)
    results = run(theory.model, list(theory.symmetries.values()), theory.n, theory.estimator)
    places = {name: index for index, name in enumerate(theory.symmetries)}
    nothing = Estimate(math.nan, math.inf, 0)
    missing = Simulation(nothing, nothing, nothing, nothing, run.settings.seed, interrupted=True)
    rows = []
    for row in theory.rows:
        simulation = results[row.n][places[row.group]] if row.n in results else missing
        comparisons = _comparisons(
            row, simulation, theory._targets[row.group], theory.estimator, run.law == Gaussian()
        )
        rows.append(_checked(row, simulation, [c.judge(2 * len(theory.rows)) for c in comparisons]))
    interrupted = any(row.trials < run.settings.trials for row in rows)
    return Verification(
        theory.model, theory.symmetries, theory.estimator, tuple(rows), run.settings, interrupted
    )


def _comparisons(
    row: Row, simulation: Simulation, target: Target, estimator: Estimator, is_gaussian: bool
) -> list[Comparison]:
    try:
        variances = estimator.trial_variances(target, row.n) if is_gaussian else (None, None)
    except NoClosedForm:
        variances = None, None
    # Without noise the trials do not vary, and only rounding separates them from the formula.
    signal, size = target.kept + target.lost, row.risk if math.isfinite(row.risk) else 0.0
    rounding = 1e-12 * size + 1e-13 * math.sqrt(size * signal) + 1e-20 * signal
    gain = Comparison(row.gain, simulation.gain, variances[0], rounding)
    risk = Comparison(row.risk, simulation.risk, variances[1], rounding)
    # A gain that is zero by construction tests nothing, and must not turn a row into a pass.
    is_plain = row.gain == 0 and simulation.gain.stderr == 0
    return [risk] if is_plain else [gain] if not row.dimension else [gain, risk]


def _checked(row: Row, simulation: Simulation, judgements: list[tuple[str, str]]) -> CheckedRow:
    verdict = combined(verdict for verdict, _ in judgements)
    note = row.note or next((reason for _, reason in reversed(judgements) if reason), "")
    if verdict == AGREES and note:  # a tied fit near n = d: its own risk is tame, but the plain fit's is not
        tested = "risk" if judgements[0][1] else "gain"
        verdict, note = INCONCLUSIVE, f"only the {tested} could be tested, and it agrees"
    gain, bias, variance, risk = simulation.gain, simulation.bias, simulation.variance, simulation.risk
    return CheckedRow(
        **{**vars(row), "note": note},
        simulated=gain.mean,
        stderr=gain.stderr,
        low=gain.interval[0],
        high=gain.interval[1],
        simulated_bias=bias.mean,
        bias_stderr=bias.stderr,
        simulated_variance=variance.mean,
        variance_stderr=variance.stderr,
        simulated_risk=risk.mean,
        risk_stderr=risk.stderr,
        trials=gain.trials,
        verdict=verdict,
    )
