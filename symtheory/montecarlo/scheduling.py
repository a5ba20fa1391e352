"""Run an experiment's chunks here, on threads or on any executor, and add up their summaries in order."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack

from symtheory.montecarlo.dispatch import Dispatcher
from symtheory.montecarlo.experiment import Experiment, Summary
from symtheory.montecarlo.plan import Chunk
from symtheory.montecarlo.scores import Scores
from symtheory.montecarlo.stops import ExecutorLost

_PENDING = 3  # chunks for each worker


class Totals:
    """The summary so far for each sample size, and what cut the run short, if anything."""

    def __init__(self) -> None:
        self.by_size: dict[int, Summary] = {}
        self.stop: KeyboardInterrupt | ExecutorLost | None = None

    def add(self, chunk: Chunk, summary: Summary) -> None:
        if chunk.n in self.by_size:
            summary = Scores(*(old + new for old, new in zip(self.by_size[chunk.n], summary, strict=True)))
        self.by_size[chunk.n] = summary

    @property
    def trials(self) -> int:
        return sum(summary.risk.count for summary in self.by_size.values())


def run_chunks(
    experiment: Experiment,
    chunks: Iterable[Chunk],
    workers: int,
    executor: Executor | None,
    report: Callable[[int], None],
) -> Totals:
    """Run the chunks and add them up. A stopped run keeps those that finished, and raises if none did."""
    totals = Totals()

    def record(chunk: Chunk, summary: Summary) -> None:
        totals.add(chunk, summary)
        report(totals.trials)

    dispatcher = None
    with ExitStack() as stack:
        if executor is None or isinstance(executor, ThreadPoolExecutor):
            # The caller may have set its BLAS threads itself, and then no other thread can change them.
            stack.enter_context(experiment.backend.computing())
        if executor is None and workers > 1:
            executor = ThreadPoolExecutor(workers)
            stack.callback(executor.shutdown, wait=False, cancel_futures=True)
        try:
            if executor is None:  # this thread has CUDA's library handles already
                for chunk in chunks:
                    record(chunk, experiment.run(chunk))
            else:
                dispatcher = Dispatcher(experiment, executor, workers)
                stack.callback(dispatcher.cancel)
                for chunk in chunks:
                    dispatcher.submit(chunk)
                    if dispatcher.pending >= _PENDING * workers:
                        record(*dispatcher.oldest())
                while dispatcher.pending:
                    record(*dispatcher.oldest())
        except (KeyboardInterrupt, ExecutorLost) as stop:
            totals.stop = stop
            for finished in dispatcher.finished() if dispatcher else ():
                totals.add(*finished)
            if not totals.by_size:
                raise
    return totals
