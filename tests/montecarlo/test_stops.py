"""A simulation that is cut short keeps its finished trials, and no simulation leaves a setting changed."""

import signal
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import active_children, get_context

import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

import symtheory as st
from symtheory._core import progress
from symtheory._core.backends import get_backend
from symtheory._core.backends.cpu import Cpu
from symtheory.montecarlo import dispatch
from symtheory.montecarlo.stops import ExecutorLost, Stop, Terminated, stop_on_sigterm
from tests import brute

MODEL, GROUP = st.LinearModel(brute.random_matrix((5, 5)), 1.3, 0.7), st.cyclic(5)


@pytest.fixture(autouse=True)
def _small_chunks(monkeypatch):
    monkeypatch.setattr(Cpu, "chunk_trials", 1000)


def endless(stop, **options):
    """A run in which `stop` is called once, after a few chunks."""
    stops = [stop]

    def report(done, total):
        if done > 3000 and stops:
            stops.pop()()

    return st.verify(MODEL, {"C5": GROUP}, [15, 20], trials=10**12, rng=0, progress=report, **options)


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(
    ("number", "cause"), [(signal.SIGINT, Stop.INTERRUPT), (signal.SIGTERM, Stop.TERMINATE)]
)
def test_a_signal_keeps_the_finished_chunks(number, cause, workers, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    with stop_on_sigterm(), pytest.warns(UserWarning, match=f"interrupted by {cause}: the result holds"):
        result = endless(lambda: signal.raise_signal(number), workers=workers)
    assert (result.interrupted, result.stopped_by, result.verdict) == (True, cause, "agrees")
    assert all(2000 <= row.trials < 10_000 for row in result.rows)
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_pool_whose_process_is_killed_keeps_the_finished_chunks():
    others = set(active_children())
    with (
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
        pytest.warns(UserWarning, match="BrokenProcessPool"),
    ):
        result = endless(lambda: (set(active_children()) - others).pop().kill(), executor=pool, workers=1)
    assert (result.stopped_by, result.verdict) == (Stop.LOST_EXECUTOR, "agrees")


class Flaky:
    """It runs each task at once, but for those whose numbers it is told to fail."""

    def __init__(self, failing, error):
        self.failing, self.error, self.count = failing, error, 0

    def submit(self, function, *arguments):
        future = Future()
        if self.count in self.failing:
            future.set_exception(self.error)
        else:
            future.set_result(function(*arguments))
        self.count += 1
        return future


def test_chunks_that_finished_after_the_failed_one_count_too():
    with pytest.warns(UserWarning, match="holds 3,000 of 9,000 trials. the executor failed .OSError: gone"):
        result = st.simulate(MODEL, GROUP, 20, trials=9000, executor=Flaky({1}, OSError("gone")), workers=1)
    assert (result.trials, result.interrupted) == (3000, True)


@pytest.mark.parametrize("sign", ["a later chunk fails", "it takes no more work"])
def test_a_chunk_that_is_never_answered_does_not_hang_the_run(sign, monkeypatch):
    class Silent(Flaky):
        def submit(self, function, *arguments):
            if sign == "it takes no more work" and self.count > 3:
                raise self.error
            future = super().submit(function, *arguments)
            return Future() if self.count == 2 else future

    monkeypatch.setattr(dispatch, "_PATIENCE", 0.01)
    executor = Silent({3} if sign == "a later chunk fails" else (), OSError())
    with pytest.warns(UserWarning, match="lost executor"):
        result = st.simulate(MODEL, GROUP, 20, trials=4000, executor=executor, workers=1)
    assert result.trials == (2000 if sign == "a later chunk fails" else 3000)


def test_a_size_that_got_no_trials_has_no_numbers():
    executor = Flaky(range(1, 99), BrokenExecutor())
    with pytest.warns(UserWarning, match="lost executor"):
        first, second = st.verify(MODEL, {"C5": GROUP}, [15, 20], rng=0, executor=executor).rows
    assert (first.trials, second.trials, second.verdict) == (1000, 0, "inconclusive")


@pytest.mark.parametrize(("error", "raised"), [(OSError(), ExecutorLost), (Terminated(), Terminated)])
def test_a_stop_before_any_trial_is_raised(error, raised):
    with pytest.raises(raised):
        st.simulate(MODEL, GROUP, 20, executor=Flaky(range(99), error))


@pytest.mark.parametrize("workers", [1, 2])
def test_an_error_in_a_trial_is_not_blamed_on_the_executor(workers):
    calls = []

    def inputs(rng, shape):
        calls.append(shape)
        if len(calls) > 3:
            raise OSError("the data ran out")
        return rng.standard_normal(shape)

    with pytest.raises(OSError, match="the data ran out"):
        st.simulate(MODEL, GROUP, 8, trials=9000, inputs=inputs, workers=workers)


def blas_threads():
    return {library["num_threads"] for library in ThreadpoolController().select(user_api="blas").info()}


def test_blas_is_on_one_thread_during_a_run_on_the_users_pool_and_restored_after():
    seen = []

    def inputs(rng, shape):
        seen.append(blas_threads())
        return rng.standard_normal(shape)

    with threadpool_limits(2), ThreadPoolExecutor(3) as pool:
        st.simulate(MODEL, GROUP, 8, trials=3000, inputs=inputs, executor=pool)
        assert seen[-3:] == [{1}] * 3
        assert blas_threads() == pool.submit(blas_threads).result() == {2}


def test_blas_is_restored_when_the_first_worker_is_not_the_last():
    first, second, setter = (ThreadPoolExecutor(1) for _ in range(3))
    before, early, late = blas_threads(), get_backend("cpu").computing(), get_backend("cpu").computing()
    with setter:  # once this thread is gone, any other may change the setting
        setter.submit(threadpool_limits, 2, "blas").result()
    with first, second:
        first.submit(early.__enter__).result()
        second.submit(late.__enter__).result()
        first.submit(early.__exit__, None, None, None).result()
        meanwhile = second.submit(blas_threads).result()
        second.submit(late.__exit__, None, None, None).result()
        after = blas_threads()
        first.submit(threadpool_limits, max(before), "blas").result()
    assert (meanwhile, after) == ({1}, {2})


def test_progress_shows_after_a_second_and_for_the_outer_loop_only(monkeypatch, capsys):
    now = [0.0]
    monkeypatch.setattr(progress, "monotonic", lambda: now[0])
    for _ in progress.tracked(range(10), "[folds]"):
        for _ in progress.tracked(range(3), "fits"):
            now[0] += 0.25
    for _ in progress.tracked(range(10), "hidden", progress=False):
        now[0] += 9
    assert capsys.readouterr() == (
        "",
        "2 of 10 [folds] (20%), about 0:00:06 to go\n9 of 10 [folds] (90%), about 0:00:01 to go\n",
    )
