"""Monte Carlo estimates of the gain, risk, bias and variance."""

from __future__ import annotations

import secrets
import warnings
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np

from symtheory._core.backends import get_backend
from symtheory._core.checks import available_cores, whole_number
from symtheory._core.types import Seed
from symtheory.estimators import Estimator, as_estimator
from symtheory.montecarlo.experiment import Experiment
from symtheory.montecarlo.inputs import as_input_law
from symtheory.montecarlo.scheduling import Progress, ProgressLine, run_chunks
from symtheory.montecarlo.statistics import Estimate
from symtheory.reps import Projection, Symmetry
from symtheory.theory.model import LinearModel, require_model

_SEED_BITS = 52  # every JSON reader keeps such a number exactly


@dataclass(frozen=True)
class Simulation:
    """Estimates in units of risk. `bias` is unbiased, so it can come out below zero."""

    gain: Estimate
    risk: Estimate
    bias: Estimate
    variance: Estimate
    seed: int
    interrupted: bool = False

    @property
    def trials(self) -> int:
        return self.gain.trials


@dataclass(frozen=True)
class Settings:
    """All that decides a simulation's numbers, apart from the model, the estimator and n."""

    trials: int
    sampler: str
    inputs_law: str
    backend: str
    seed: int


def simulate(
    model: LinearModel,
    symmetry: Symmetry,
    n: int,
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
) -> Simulation:
    """Fit `trials` data sets of n samples, with and without the symmetry.

    The "direct" sampler draws X and Y. "wishart" draws the plain fit's error from its exact law, which is
    faster but assumes a part of the proof. `inputs` is "gaussian", "rademacher", a `StudentT`, an array of
    rows to resample, or a function `(rng, shape)` that draws white rows.

    On the CPU a seed gives identical results for any `workers` or `executor`. `progress` may be a function
    of the trials done and wanted. Ctrl-C returns the finished trials, with a warning.

    >>> from symtheory import LinearModel, group
    >>> model = LinearModel([[1, 0], [0, 2]], sigma_noise=2)
    >>> abs(simulate(model, group("S2"), n=13, rng=0).gain.mean - 0.3) < 0.02
    True
    """
    model, n = require_model(model).numeric(), whole_number(n, "n")
    run = Run(trials, sampler, inputs, rng, backend, workers, executor, progress)
    return run(model, [model.projection(symmetry)], [n], as_estimator(estimator))[n][0]


class Run:
    """How to simulate, checked before any work starts."""

    def __init__(
        self,
        trials: int,
        sampler: str,
        inputs: Any,
        rng: Seed,
        backend: str,
        workers: int | None,
        executor: Executor | None,
        progress: bool | Progress,
    ) -> None:
        self.law, self._backend = as_input_law(inputs), get_backend(backend)
        self.settings = Settings(
            whole_number(trials, "trials", 2), sampler, str(self.law), backend, _root_seed(rng)
        )
        default_workers = available_cores() if backend == "cpu" else 1
        self._workers = default_workers if workers is None else whole_number(workers, "workers")
        if executor is not None and not hasattr(executor, "submit"):
            raise TypeError(f"executor is a {type(executor).__name__}; pass a concurrent.futures.Executor.")
        self._executor, self._progress = executor, progress

    def __call__(
        self,
        model: LinearModel,
        projections: Sequence[Projection],
        sizes: Sequence[int],
        estimator: Estimator,
    ) -> dict[int, list[Simulation]]:
        """For each size that got any trials, one result for each projection."""
        settings, line = self.settings, ProgressLine()
        experiment = Experiment(
            model, projections, sizes, estimator, settings.sampler, self.law, self._backend, settings.seed
        )
        wanted = settings.trials * len(sizes)

        def report(done: int) -> None:
            if self._progress:
                (line if self._progress is True else self._progress)(done, wanted)

        try:
            totals = run_chunks(
                experiment, experiment.chunks(settings.trials), self._workers, self._executor, report
            )
        finally:
            line.close()
        if totals.interrupted:
            warnings.warn(
                f"interrupted: the result holds {totals.trials:,} of {wanted:,} trials.", stacklevel=3
            )

        def result(index: int, n: int) -> Simulation:
            summary, (gain_tail, tail) = totals.by_size[n], experiment.tails(index, n)
            gain, risk = (
                summary.singles.estimate((index, 0), gain_tail),
                summary.singles.estimate((index, 1), tail),
            )
            # A product of two independent errors has twice as many moments as a squared error.
            bias, variance = (
                summary.pairs.estimate((index, 0), 2 * tail),
                summary.pairs.estimate((index, 1), tail),
            )
            return Simulation(gain, risk, bias, variance, settings.seed, totals.interrupted)

        return {n: [result(index, n) for index in range(len(projections))] for n in totals.by_size}


def _root_seed(rng: Seed) -> int:
    if rng is None:
        return secrets.randbits(_SEED_BITS)
    if isinstance(rng, np.random.Generator):
        return int(rng.integers(2**_SEED_BITS))
    return whole_number(rng, "rng", 0)
