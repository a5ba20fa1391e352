"""Real clusters on the loopback interface."""

import os
from functools import cache

import pytest

import symtheory as st
from symtheory._core.backends.cpu import Cpu
from symtheory.montecarlo.dispatch import Totals
from symtheory.montecarlo.experiment import Experiment
from symtheory.montecarlo.stops import Stop
from tests import commands

distributed = pytest.importorskip("distributed")

MODEL, CHAIN = st.skeleton.model(), st.skeleton.chain()
LOCAL = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


@pytest.fixture(scope="module")
def client():
    with distributed.LocalCluster(n_workers=2, **LOCAL) as cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture(autouse=True)
def _small_chunks(monkeypatch):
    """It is the number of chunks that tests the scheduling, and not their size."""
    monkeypatch.setattr(Cpu, "chunk_trials", 200)


def run(**options):
    return st.verify(MODEL, CHAIN, [30, 60], trials=6000, rng=5, **options)


@cache
def local_rows():
    return run().rows


@pytest.mark.parametrize("patience", [5, 0.02])
def test_the_result_is_the_local_one_and_the_model_travels_once_a_worker(client, patience, monkeypatch):
    """With little patience, as on a busy machine, probes for a sign of life go out between the chunks."""
    monkeypatch.setattr("symtheory.montecarlo.dispatch._PATIENCE", patience)
    executor, sent, in_flight = client.get_executor(pure=False), [], []

    class Counting:
        def submit(self, function, *arguments):
            if function is int:  # a probe is no chunk
                return executor.submit(function)
            sent.append(
                (executor.submit(function, *arguments), any(isinstance(a, Experiment) for a in arguments))
            )
            in_flight.append(sum(not future.done() for future, _ in sent))
            return sent[-1][0]

    assert run(executor=Counting(), workers=2).rows == local_rows()
    assert len(sent) > 50
    assert max(in_flight) <= 6
    assert 2 <= sum(carries for _, carries in sent) <= 6


def test_the_command_line_takes_a_scheduler(client):
    verify = ("verify", "--trials", 600, "--json")
    assert (
        commands.run(*verify, "--scheduler", client.scheduler.address)["rows"]
        == commands.run(*verify)["rows"]
    )


def test_a_worker_may_die_midway(client):
    victims = list(client.run(os.getpid).values())

    def kill_one(done, total):
        if done > total / 3 and len(victims) == 2:
            os.kill(victims.pop(), 9)

    assert run(executor=client.get_executor(pure=False), workers=2, progress=kill_one).rows == local_rows()
    assert len(victims) == 1


def test_losing_the_cluster_saves_the_finished_trials(monkeypatch):
    with distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp://", **LOCAL) as cluster:

        def close_midway(totals, *finished, add=Totals.add):
            add(totals, *finished)
            if totals.trials >= 1000:
                cluster.close()

        monkeypatch.setattr(Totals, "add", close_midway)
        commands.run("verify", "--scheduler", cluster.scheduler_address, "-n", 30, "--out", "out", status=3)
    result = st.load("out/verify.json")
    assert (result.stopped_by, result.verdict) == (Stop.LOST_EXECUTOR, "agrees")
    assert all(1000 <= row.trials < 2000 for row in result.rows)
