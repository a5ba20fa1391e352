"""What a worker does with a chunk: draw its trials, score them and summarise the scores."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from symtheory._core.backends import Backend
from symtheory._core.types import Array
from symtheory.least_squares.stacks import Samples
from symtheory.montecarlo.plan import Chunk
from symtheory.montecarlo.samplers import Sampler
from symtheory.montecarlo.scores import Scores
from symtheory.montecarlo.statistics import Moments

Summary = Scores[Moments]
"""The moments of the four scores, each with one series for each symmetry."""


@dataclass(frozen=True)
class Experiment:
    """Everything that a worker needs. There is a sampler for each n, and all symmetries see its draws."""

    backend: Backend
    samplers: Mapping[int, Sampler]
    scorer: Callable[[Samples], Scores[Array]]
    seed: int

    def run(self, chunk: Chunk) -> Summary:
        with self.backend.computing():
            rng = self.backend.generator(chunk.seed(self.seed))
            # A random estimator has a stream of its own, so that every estimator sees the same data.
            estimator_rng = np.random.default_rng(chunk.seed(self.seed).spawn(1)[0])

            def scored(trials: int) -> Scores[Array]:
                samples = self.samplers[chunk.n](rng, trials)
                samples.rng = estimator_rng
                return self.scorer(samples)

            batches = list(map(scored, chunk.batches()))
            return Scores(*map(self._summarised, zip(*batches, strict=True)))

    def _summarised(self, batches: tuple[Array, ...]) -> Moments:
        moments = Moments.of(self.backend.xp.concatenate(batches, axis=1))
        host = self.backend.host
        return Moments(moments.count, host(moments.mean), host(moments.squares), host(moments.cubes))
