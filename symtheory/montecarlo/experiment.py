"""A simulation cut into chunks, each with its own seed, so that it does not matter who runs which."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from symtheory._core.backends import Backend
from symtheory._core.checks import one_of
from symtheory._core.types import Array
from symtheory.estimators import Estimator
from symtheory.montecarlo.fits import Errors, Loss
from symtheory.montecarlo.inputs import InputLaw
from symtheory.montecarlo.samplers import SAMPLERS, Trials
from symtheory.montecarlo.statistics import Moments
from symtheory.reps import Projection, no_symmetry
from symtheory.theory.model import LinearModel
from symtheory.theory.target import Target

_COPIES = 4  # arrays of a batch's size that are alive at once


@dataclass(frozen=True)
class Chunk:
    n: int
    index: int
    trials: int

    def seed(self, root: int) -> np.random.SeedSequence:
        # CuPy keeps 32 bits of this. Nested spawn keys are known to collide there, and flat ones not.
        return np.random.SeedSequence([self.n, root], spawn_key=(self.index,))


@dataclass(frozen=True)
class Summary:
    """Per symmetry: gain and risk over single trials, and bias and variance over pairs of trials."""

    singles: Moments
    pairs: Moments

    def __add__(self, other: Summary) -> Summary:
        return Summary(self.singles + other.singles, self.pairs + other.pairs)


class Experiment:
    """Everything that a worker needs. All symmetries see the same draws."""

    def __init__(
        self,
        model: LinearModel,
        projections: Sequence[Projection],
        sizes: Sequence[int],
        estimator: Estimator,
        sampler: str,
        law: InputLaw,
        backend: Backend,
        seed: int,
    ) -> None:
        if one_of(sampler, "sampler", SAMPLERS) == "wishart" and estimator.needs_data:
            raise ValueError(
                f"sampler 'wishart' draws no data, which the {estimator} fit needs; use 'direct'."
            )
        self.backend, self._seed, self._estimator = backend, seed, estimator
        self._samplers = {n: SAMPLERS[sampler](model, n, law, backend) for n in sizes}
        self._loss = Loss(model, law, backend)
        plain = no_symmetry(*model.shape)
        self._plain, self._plain_target = Errors(self._loss, plain, estimator), Target(model, plain)
        self._fits = [Errors(self._loss, Q, estimator) for Q in projections]
        self._targets = [Target(model, Q) for Q in projections]

    def _entries(self, n: int) -> int:
        return max(self._samplers[n].entries, self._loss.theta.size)

    def _batch_size(self, n: int) -> int:
        return 2 * max(1, min(self.backend.batch_entries // self._entries(n), self.backend.chunk_trials) // 2)

    def _chunk_size(self, n: int) -> int:
        trials = min(self.backend.chunk_entries // self._entries(n), self.backend.chunk_trials)
        return self._batch_size(n) * max(1, trials // self._batch_size(n))

    @property
    def bytes_per_worker(self) -> int:
        batch = max(_COPIES * self._batch_size(n) * self._entries(n) for n in self._samplers)
        return 8 * (batch + 8 * len(self._fits) * max(map(self._chunk_size, self._samplers)))

    def chunks(self, trials: int) -> Iterator[Chunk]:
        """The sizes take turns, so that a run that is cut short has the same share of trials for each."""
        done = dict.fromkeys(self._samplers, 0)
        while done[n := min(done, key=done.__getitem__)] < trials:
            size, left = self._chunk_size(n), trials - done[n]
            count = left if left <= size + 1 else size  # a lone last trial would have no partner
            yield Chunk(n, done[n] // size, count)
            done[n] += count

    def run(self, chunk: Chunk) -> Summary:
        backend, size = self.backend, self._batch_size(chunk.n)
        with backend.computing():
            rng = backend.generator(chunk.seed(self._seed))
            singles = backend.xp.empty((len(self._fits), 2, chunk.trials))
            pairs = backend.xp.empty((len(self._fits), 2, chunk.trials // 2))
            for start in range(0, chunk.trials, size):
                stop = min(start + size, chunk.trials)
                trials = self._samplers[chunk.n](rng, stop - start)
                self._score(trials, singles[:, :, start:stop], pairs[:, :, start // 2 : stop // 2])
            return Summary(self._summarised(singles), self._summarised(pairs))

    def _score(self, trials: Trials, singles: Array, pairs: Array) -> None:
        """The product of two independent errors has the squared bias as its mean; a squared mean has more."""
        products, half = self.backend.column_products, pairs.shape[2]
        plain = self._plain(trials)
        plain_risk = products(plain, plain)
        for index, fit in enumerate(self._fits):
            is_plain = self._targets[index].Q.rank == self._loss.theta.size
            errors = plain if is_plain else fit(trials)
            singles[index, 1] = plain_risk if is_plain else products(errors, errors) + fit.offset
            pairs[index, 0] = products(errors[:, :half], errors[:, half : 2 * half]) + fit.offset
        singles[:, 0] = plain_risk - singles[:, 1]
        pairs[:, 1] = (singles[:, 1, :half] + singles[:, 1, half : 2 * half]) / 2 - pairs[:, 0]

    def _summarised(self, values: Array) -> Moments:
        values *= self._loss.weight
        moments, host = Moments.of(values), self.backend.host
        return Moments(moments.count, host(moments.mean), host(moments.squares), host(moments.cubes))

    def tails(self, index: int, n: int) -> tuple[float, float]:
        """The orders from which the moments of a trial's gain and of its risk are infinite."""
        target = self._targets[index]
        own = self._estimator.tail(target, n)
        if target.Q.rank == self._loss.theta.size:
            return math.inf, own
        return min(own, self._estimator.tail(self._plain_target, n)), own
