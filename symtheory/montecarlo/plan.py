"""Trials are cut into chunks, each with its own seed, so that it does not matter who runs which."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from symtheory._core.backends import Backend

# The default number of trials. Work is counted in random draws, or their worth in arithmetic.
_FEWEST_TRIALS, _DECENT_TRIALS, _MOST_TRIALS = 30, 500, 100_000
_USUAL_WORK, _WORK_FOR_DECENT_TRIALS = 4.5e8, 1.2e9

_BYTES_PER_ENTRY = 4 * 8  # four arrays of a batch's size are alive at once
_BYTES_PER_SCORE = 8 * 8  # and eight numbers for each trial and symmetry, while a chunk is summarised


@dataclass(frozen=True)
class Chunk:
    """Some trials at one n with a seed of their own. They are drawn `batch` at a time."""

    n: int
    index: int
    trials: int
    batch: int

    def seed(self, root: int) -> np.random.SeedSequence:
        # CuPy keeps 32 bits of this. Nested spawn keys are known to collide there, and flat ones not.
        return np.random.SeedSequence([self.n, root], spawn_key=(self.index,))

    def batches(self) -> list[int]:
        return [min(self.batch, self.trials - start) for start in range(0, self.trials, self.batch)]


@dataclass(frozen=True)
class Plan:
    """The sizes of chunks and batches. They depend on the problem and the backend, and never on the workers.

    `entries` gives the numbers that one trial holds, for each sample size. A chunk has at most `limit` trials.
    """

    backend: type[Backend]
    entries: Mapping[int, int]
    symmetries: int
    limit: int
    is_costly: bool = False
    """Whether a batch is so much work that it makes a chunk alone."""

    def _most_trials(self, n: int) -> int:
        backend = self.backend
        scores_that_fit = backend.memory // 2 // (_BYTES_PER_SCORE * self.symmetries)
        return min(backend.chunk_entries // self.entries[n], scores_that_fit, self.limit)

    def batch_size(self, n: int) -> int:
        """Return the trials in a batch. The number is even, since bias and variance come from pairs of trials."""
        entries = min(self.backend.batch_entries, self.backend.memory // 2 // _BYTES_PER_ENTRY)
        pairs = min(entries // self.entries[n], self._most_trials(n)) // 2
        return 2 * max(1, pairs)

    def chunk_size(self, n: int) -> int:
        batches = 1 if self.is_costly else self._most_trials(n) // self.batch_size(n)
        return self.batch_size(n) * max(1, batches)

    def bytes_per_worker(self, trials: int) -> int:
        batch = max(min(trials, self.batch_size(n)) * entries for n, entries in self.entries.items())
        scores = self.symmetries * min(trials, max(map(self.chunk_size, self.entries)))
        return _BYTES_PER_ENTRY * batch + _BYTES_PER_SCORE * scores

    def chunks(self, trials: int) -> Iterator[Chunk]:
        """Yield the chunks. The sizes take turns, so a run that is cut short has the same share of trials for each."""
        done = dict.fromkeys(self.entries, 0)
        while True:
            n = min(done, key=lambda n: done[n])
            size, left = self.chunk_size(n), trials - done[n]
            if not left:
                return
            count = left if left <= size + 1 else size  # a lone last trial would have no partner
            yield Chunk(n, done[n] // size, count, self.batch_size(n))
            done[n] += count


def affordable_trials(shape: tuple[int, int], sizes: list[int], groups: int) -> int:
    """Return a few seconds' worth of trials. No clock is read, so that a seed means the same on every machine."""
    d, k = shape
    work = sum(n * (d + k) * (1 + d / 100) + groups * d * k / 4 for n in sizes)
    usual = min(_MOST_TRIALS, _USUAL_WORK / work)
    decent = min(_DECENT_TRIALS, _WORK_FOR_DECENT_TRIALS / work)
    return int(float(f"{max(usual, decent, _FEWEST_TRIALS):.1g}"))
