"""One run of trials, for several symmetries and sample sizes."""

import math
import secrets
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from symtheory._core.backends import BACKENDS, Backend, get_backend
from symtheory._core.checks import available_cores, one_of, whole_number
from symtheory._core.progress import Progress, progress_line
from symtheory._core.types import Floats, Seed
from symtheory.columns.matching import match
from symtheory.estimators import Estimator, engine_for
from symtheory.estimators.engines.engine import Engine
from symtheory.montecarlo.dispatch import run_chunks
from symtheory.montecarlo.experiment import Experiment
from symtheory.montecarlo.functions import (
    CHUNK_TRIALS,
    FunctionScorer,
    WithTestRows,
    affordable_fits,
)
from symtheory.montecarlo.plan import Plan
from symtheory.montecarlo.samplers import SAMPLERS, Sampler
from symtheory.montecarlo.scores import Fitting, Loss, Scorer, Scores, need_data
from symtheory.montecarlo.statistics import Estimate
from symtheory.montecarlo.stops import Stop
from symtheory.reps import Projection, no_symmetry
from symtheory.reps.binding import input_columns
from symtheory.theory.inputs import InputLaw, Resampled, Scaled, as_input_law
from symtheory.theory.known_model import Model
from symtheory.theory.model import LinearModel
from symtheory.theory.target import Target

_TRIALS = 100_000
_SEED_BITS = 52  # every JSON reader keeps such a number exactly
_SHARED_MEMORY = 300 * 2**20  # bytes, for all local workers together


@dataclass(frozen=True)
class Settings:
    """All that decides a simulation's numbers, apart from the model, the estimator and n."""

    trials: int
    sampler: str
    inputs_law: str
    backend: str
    seed: int
    test_law: str


@dataclass(frozen=True)
class Outcome:
    """One symmetry at one n. Each score is a part that varies from trial to trial, plus an offset."""

    varying: Scores[Estimate]
    offsets: Scores[float]
    paired_stderrs: Sequence[float] = ()
    """Where they are kept, the standard errors of its risk less that of each symmetry."""

    @property
    def estimates(self) -> Scores[Estimate]:
        parts = zip(self.varying, self.offsets, strict=True)
        return Scores(*(replace(part, mean=part.mean + offset) for part, offset in parts))


_UNKNOWN = Estimate(math.nan, math.inf, 0)
_NO_TRIALS = Outcome(Scores(_UNKNOWN, _UNKNOWN, _UNKNOWN, _UNKNOWN), Scores(0.0, 0.0, 0.0, 0.0))


class Run:
    """A simulation's options, which are checked before any work starts."""

    def __init__(
        self,
        model: Model,
        trials: int | None,
        sampler: str,
        inputs: Any,
        test_inputs: Any,
        rng: Seed,
        backend: str,
        workers: int | None,
        executor: Executor | None,
        progress: bool | Progress,
    ) -> None:
        self.law = as_input_law(model.inputs if inputs is None else inputs)
        self.test = None if test_inputs is None else as_input_law(test_inputs, "test_inputs")
        if isinstance(self.test, Resampled) and getattr(model, "test_covariance", None) is not None:
            raise ValueError(
                "both test_covariance and rows of test_inputs are given; the rows hold the covariance."
            )
        test_law = model.test_law(self.law, self.test).law
        one_of(backend, "backend", BACKENDS)
        is_remote = executor is not None and not isinstance(executor, ThreadPoolExecutor)
        self._backend = get_backend("cpu" if is_remote else backend)  # only the workers need a device
        self._has_default_trials = trials is None
        trials = _TRIALS if trials is None else whole_number(trials, "trials", 2)
        sampler = one_of(sampler, "sampler", SAMPLERS)
        self.settings = Settings(trials, sampler, str(self.law), backend, _root_seed(rng), str(test_law))
        if workers is None:
            workers = available_cores() if BACKENDS[backend].is_host else 1
        self._workers = whole_number(workers, "workers")
        if executor is not None and not hasattr(executor, "submit"):
            raise TypeError(f"executor is a {type(executor).__name__}; pass a concurrent.futures.Executor.")
        self._executor = executor
        self._progress = progress

    def laws(self, model: Model, projections: Sequence[Projection]) -> tuple[InputLaw, Scaled]:
        """Return the inputs of training and of the test, in the model's order."""
        law = _in_the_models_order(self.law, model, projections, "inputs")
        test = self.test and _in_the_models_order(self.test, model, projections, "test_inputs")
        if isinstance(law, Resampled) and isinstance(test, Resampled) and law.labels and test.labels:
            test = Resampled(match(test.labels, law.labels, what="test_inputs").apply(test.rows))
        return law, model.test_law(law, test)

    def __call__(
        self, targets: Sequence[Target], sizes: Sequence[int], estimator: Estimator
    ) -> tuple[dict[int, list[Outcome]], Stop | None]:
        """Simulate targets of one model. Return their outcomes at each size, and what stopped the run, if anything."""
        model, backend, kind = targets[0].model, self._backend, BACKENDS[self.settings.backend]
        projections = [target.Q for target in targets]
        law, test = self.laws(model, projections)
        for each in dict.fromkeys([law, test.law]):
            if isinstance(model, LinearModel) or isinstance(each, Resampled):
                each.second_moment(model.shape[0])  # this refuses a law that does not suit the model
        # An engine may rely on the model's own law only if both are that.
        foreign = test.law if law == model.inputs else law
        engine = engine_for(estimator)
        baseline: Any = Target(model, no_symmetry(*model.shape))
        fits = {n: [(each.Q, engine.at(each, n, foreign)) for each in (baseline, *targets)] for n in sizes}
        if has_test_rows := _needs_test_rows(model, law, projections, min(sizes), fits[min(sizes)][0][1]):
            if self.settings.sampler != "direct":
                raise ValueError("a nonlinear fit or model is simulated only by the direct sampler.")
            if self._has_default_trials:
                self.settings = replace(self.settings, trials=affordable_fits(fits))
        build = partial(_apparatus, model, law, test, fits, None if has_test_rows else self.settings.sampler)
        apparatus = build(backend)
        experiment = Experiment(self.settings.backend, build, self.settings.seed)
        if isinstance(backend, kind):
            experiment.backend, experiment.apparatus = backend, apparatus
        plan = _plan(kind, apparatus, len(targets))
        trials = self.settings.trials
        workers = self._workers
        if self._executor is None:
            needed = plan.bytes_per_worker(trials)
            backend.require_memory(needed)
            workers = max(1, min(workers, _SHARED_MEMORY // needed))
        wanted = trials * len(sizes)
        with progress_line("trials", self._progress) as report:
            totals = run_chunks(
                experiment, plan.chunks(trials), workers, self._executor, lambda done: report(done, wanted)
            )
        stop = None if totals.stop is None else Stop.of(totals.stop)
        if stop:
            held = f"the result holds {totals.trials:,} of {wanted:,} trials"
            warnings.warn(f"interrupted by {stop}: {held}. {totals.stop}".rstrip(), stacklevel=3)

        def outcome(index: int, n: int) -> Outcome:
            if n not in totals.by_size:
                return _NO_TRIALS
            moments, count, tails = totals.by_size[n], len(targets), Scores(*[math.inf] * 4)
            if not has_test_rows:
                tails = _tails(fits[n][index + 1][1], targets[index], fits[n][0][1].tail(baseline, n), n)
            varying = Scores(*(each.estimate(index, tail) for each, tail in zip(moments, tails, strict=True)))
            others = range(count * (index + 1), count * (index + 2)) if has_test_rows else ()
            return Outcome(
                varying, apparatus[n][1].offsets[index], [moments.risk.estimate(i).stderr for i in others]
            )

        return {n: [outcome(index, n) for index in range(len(targets))] for n in sizes}, stop


def _needs_test_rows(
    model: Model, law: InputLaw, projections: Sequence[Projection], n: int, engine: Engine
) -> bool:
    """Test whether the errors must be measured at fresh rows. That of a matrix against Θ can be computed."""

    def draw() -> tuple[Floats, Floats]:
        X, Y = model.draw_stack(law, get_backend("cpu"), np.random.default_rng(0), 1, n)
        return X[0], Y[0]

    return not (isinstance(model, LinearModel) and engine.gives_matrices(projections, draw))


def _apparatus(
    model: Model,
    law: InputLaw,
    test: Scaled,
    fits: Mapping[int, Sequence[Fitting]],
    sampler: str | None,
    backend: Backend,
) -> Mapping[int, tuple[Sampler, Scorer | FunctionScorer]]:
    """Return the samplers and the scorers: by test rows if no sampler is named, and else by the errors of matrices."""
    if sampler is None:
        scorers = {n: FunctionScorer(fits[n], n, backend) for n in fits}
        return {
            n: (WithTestRows(model, n, law, test, backend, own.entries), own) for n, own in scorers.items()
        }
    assert isinstance(model, LinearModel)
    samplers = {n: SAMPLERS[sampler](model, n, law, backend, needs_data=need_data(fits[n])) for n in fits}
    loss, first = Loss(model, test, backend), next(iter(fits.values()))
    shared = Scorer(loss, first)  # it is costly, and mostly every size has the same engines
    return {n: (samplers[n], shared if _are_same(fits[n], first) else Scorer(loss, fits[n])) for n in fits}


def _plan(kind: type[Backend], apparatus: Mapping[int, tuple[Sampler, object]], count: int) -> Plan:
    entries = {n: sampler.entries for n, (sampler, _) in apparatus.items()}
    scorers = [scorer for _, scorer in apparatus.values() if isinstance(scorer, FunctionScorer)]
    if not scorers:
        return Plan(kind, entries, count, kind.chunk_trials)
    limit = kind.chunk_trials if all(scorer.is_quick for scorer in scorers) else CHUNK_TRIALS
    return Plan(kind, entries, count * (1 + count), limit, is_costly=True)  # it also scores all differences


def _are_same(fits: Sequence[Fitting], others: Sequence[Fitting]) -> bool:
    return all(fit[1] is other[1] for fit, other in zip(fits, others, strict=True))


def _in_the_models_order(
    law: InputLaw, model: Model, projections: Sequence[Projection], what: str
) -> InputLaw:
    """Match a frame of rows to resample to the names of the model's inputs or, if it has none, to a symmetry's."""
    if not isinstance(law, Resampled) or law.labels is None:
        return law
    named = [Q for Q in projections if Q.nodes]
    if names := model.input_names(law.labels):
        return Resampled(match(law.labels, names, what=what).apply(law.rows))
    return Resampled(law.rows[:, list(input_columns(named[0], law.labels, what))]) if named else law


def _tails(engine: Engine, target: Any, of_baseline: float, n: int) -> Scores[float]:
    """The orders from which the moments of each score are infinite."""
    risk = engine.tail(target, n)
    gain = math.inf if target.keeps_every_map else min(risk, of_baseline)
    # A product of two independent errors has twice as many moments as a squared error.
    return Scores(gain, risk, bias=2 * risk, variance=risk)


def _root_seed(rng: Seed) -> int:
    if rng is None:
        return secrets.randbits(_SEED_BITS)
    if isinstance(rng, np.random.Generator):
        return int(rng.integers(2**_SEED_BITS))
    return whole_number(rng, "rng", 0)
