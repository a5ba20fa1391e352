"""Monte Carlo estimates of the gain, risk, bias and variance."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

from symtheory._core.checks import for_each_n, whole_number
from symtheory._core.progress import Progress
from symtheory._core.types import Seed
from symtheory.estimators import Estimator, as_estimator
from symtheory.montecarlo.run import Run
from symtheory.montecarlo.statistics import Estimate
from symtheory.montecarlo.stops import Stop
from symtheory.reps import Symmetry
from symtheory.theory.known_model import Model, require_model


@dataclass(frozen=True)
class Simulation:
    """Estimates in units of risk. `bias` is unbiased, so it can come out below zero."""

    gain: Estimate
    risk: Estimate
    bias: Estimate
    variance: Estimate
    seed: int
    stopped_by: Stop | None = None

    @property
    def interrupted(self) -> bool:
        return bool(self.stopped_by)

    @property
    def trials(self) -> int:
        return self.gain.trials


@for_each_n(list)
def simulate(
    model: Model,
    symmetry: Symmetry | None,
    n: int,
    estimator: Estimator | str = "projected",
    *,
    trials: int | None = None,
    sampler: str = "direct",
    inputs: Any = None,
    test_inputs: Any = None,
    rng: Seed = None,
    backend: str = "cpu",
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool | Progress = True,
) -> Simulation:
    """Fit `trials` data sets of n samples, with and without the symmetry; a ridge is in both fits.

    Several n give a list. None stands for no symmetry. There are 100,000 trials by default. If the fit or the model
    is nonlinear there are 30 to 2,000, for up to half a minute of work, and each is judged on 100 fresh rows.

    The "direct" sampler draws X and Y. "wishart" draws the plain fit's error from its exact law, which is
    faster but assumes a part of the proof. `inputs` replaces the model's own law by "gaussian", "sphere",
    "rademacher", a `StudentT`, a table of rows to resample, or a function `(rng, shape)` that draws white rows.
    A frame is matched by name. `test_inputs` takes the same, for the law on which the risk is measured. A linear
    model scales both laws, but test rows are used as they stand unless the training inputs are rows too.

    On the CPU a seed gives identical results for any `workers` or `executor`. `progress` may be a function
    of the trials done and wanted. Ctrl-C or a lost executor returns the finished trials, with a warning.

    >>> from symtheory import LinearModel, group
    >>> model = LinearModel([[1, 0], [0, 2]], sigma_noise=2)
    >>> abs(simulate(model, group("S2"), n=13, rng=0).gain.mean - 0.3) < 0.02
    True
    """
    model = require_model(model).numeric()
    n = whole_number(n, "n")
    run = Run(model, trials, sampler, inputs, test_inputs, rng, backend, workers, executor, progress)
    outcomes, stop = run([model.target(symmetry)], [n], as_estimator(estimator))
    return Simulation(*outcomes[n][0].estimates, run.settings.seed, stop)
