"""What a worker does with a chunk: draw its trials, score them and summarise the scores."""

from collections.abc import Callable, Mapping

import numpy as np

from symtheory._core.backends import Backend, get_backend
from symtheory._core.caching import cached_property
from symtheory._core.types import Array
from symtheory.least_squares.stacks import Samples
from symtheory.montecarlo.plan import Chunk
from symtheory.montecarlo.samplers import Sampler
from symtheory.montecarlo.scores import Scores
from symtheory.montecarlo.statistics import Moments

Summary = Scores[Moments]
"""The moments of the four scores, each with one series for each symmetry."""


Apparatus = Mapping[int, tuple[Sampler, Callable[[Samples], Scores[Array]]]]
"""For each n, a sampler and a scorer, whose symmetries all see the same draws."""


class Experiment:
    """Everything that a worker needs.

    Unless the `apparatus` is set, it is built on first use. So a worker in another process uses its own device,
    and the process that sent it the experiment needs none.
    """

    def __init__(self, backend: str, build: Callable[[Backend], Apparatus], seed: int) -> None:
        self._backend_name, self._build, self.seed = backend, build, seed

    @cached_property
    def backend(self) -> Backend:
        return get_backend(self._backend_name)

    @cached_property
    def apparatus(self) -> Apparatus:
        return self._build(self.backend)

    def run(self, chunk: Chunk) -> Summary:
        sampler, scorer = self.apparatus[chunk.n]
        with self.backend.computing():
            rng = self.backend.generator(chunk.seed(self.seed))
            # A random estimator has a stream of its own, so that every estimator sees the same data.
            estimator_rng = np.random.default_rng(chunk.seed(self.seed).spawn(1)[0])

            def scored(trials: int) -> Scores[Array]:
                samples = sampler(rng, trials)
                samples.rng = estimator_rng
                return scorer(samples)

            batches = list(map(scored, chunk.batches()))
            return Scores(*map(self._summarised, zip(*batches, strict=True)))

    def _summarised(self, batches: tuple[Array, ...]) -> Moments:
        moments = Moments.of(self.backend.xp.concatenate(batches, axis=1))
        host = self.backend.host
        return Moments(moments.count, host(moments.mean), host(moments.squares), host(moments.cubes))
