"""Monte Carlo: time for each trial."""

import math
import os
import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

import symtheory as st
from benchmarks.timing import Row, faster, fits, in_new_process, seconds, side_by_side, under, within
from symtheory._core.backends.cpu import keep_freed_memory

# N, n, trials for the loop, and the targets of the two samplers.
CASES = [(3, 20, 10_000, 25, 250), (16, 64, 3000, 7, 40), (207, 1000, 10, 4, 35)]

# Each of these defines `run()`, which does `trials` direct trials for the cyclic group, on one core.
ONE_CORE = """
import os
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import numpy as np
N, n, trials = {N}, {n}, {trials}
theta = np.random.default_rng(0).standard_normal((N, N))
orbitals = ((np.arange(N) - np.arange(N)[:, None]) % N).ravel()
batches = {batches}
batch = trials // batches
"""
OURS = """
import symtheory as st
from symtheory._core.backends import cpu
model, Q = st.LinearModel(theta), st.Projection(st.cyclic(N))
def run():
    st.simulate(model, Q, n, trials=trials, rng=0, progress=False)
"""
PYTORCH = """
import torch
torch.set_num_threads(1)
theta, orbitals = torch.from_numpy(theta), torch.from_numpy(orbitals)
def gains():
    X, noise = torch.randn(2, batch, n, N, dtype=torch.float64)
    W = torch.cholesky_solve(X.mT @ (X @ theta + 0.5 * noise), torch.linalg.cholesky(X.mT @ X)).reshape(batch, -1)
    projected = (W.new_zeros(batch, N).index_add_(1, orbitals, W) / N)[:, orbitals]
    return ((W - theta.ravel()) ** 2).sum(1) - ((projected - theta.ravel()) ** 2).sum(1)
def run():
    return [gains() for _ in range(batches)]
"""
JAX = """
import jax
jax.config.update("jax_enable_x64", True)
def gain(key):
    X, noise = jax.random.normal(key, (2, n, N))
    W = jax.scipy.linalg.solve(X.T @ X, X.T @ (X @ theta + 0.5 * noise), assume_a="pos").ravel()
    projected = (jax.ops.segment_sum(W, orbitals, N) / N)[orbitals]
    return ((W - theta.ravel()) ** 2).sum() - ((projected - theta.ravel()) ** 2).sum()
gains = jax.jit(lambda seed: jax.vmap(gain)(jax.random.split(jax.random.key(seed), batch)))
def run():
    return jax.block_until_ready([gains(seed) for seed in range(batches)])
"""
RETURNING_MEMORY = OURS + "cpu.keep_freed_memory = lambda: None"
WORTH_KEEPING = 1.18  # a speed-up that saves 15%


def problem(N: int) -> tuple[st.LinearModel, st.Projection]:
    return st.LinearModel(np.random.default_rng(0).standard_normal((N, N))), st.Projection(st.cyclic(N))


def plain_loop(model: st.LinearModel, Q: st.Projection, n: int, trials: int) -> Callable[[], object]:
    """Draw, call lstsq and average over precomputed orbitals, on one BLAS thread."""
    theta, labels = model.theta, Q.pattern.ravel() - 1
    sizes = np.bincount(labels)

    def run() -> list[float]:
        rng, gains = np.random.default_rng(0), []
        with threadpool_limits(1):
            for _ in range(trials):
                X = rng.standard_normal((n, len(theta)))
                W = np.linalg.lstsq(X, X @ theta + 0.5 * rng.standard_normal(X.shape))[0]
                projected = (np.bincount(labels, W.ravel()) / sizes)[labels].reshape(W.shape)
                gains.append(((W - theta) ** 2).sum() - ((projected - theta) ** 2).sum())
        return gains

    return run


def simulation(N: int, n: int, trials: int, **options: object) -> Callable[[], object]:
    model, Q = problem(N)
    return lambda: st.simulate(model, Q, n, trials=trials, rng=0, progress=False, **options)


def against_the_loop(N: int, n: int, loops: int, targets: dict[str, int]) -> Iterator[Row]:
    works = [simulation(N, n, loops * target, sampler=name, workers=2) for name, target in targets.items()]
    loop, *times = side_by_side(plain_loop(*problem(N), n, loops), *works)
    for (name, target), time in zip(targets.items(), times, strict=True):
        title = f"`{name}`, N = {N}, n = {n}, 2 cores"
        yield faster(title, time / (loops * target), "plain loop", loop / loops, target)


def against_the_floor(N: int, n: int, trials: int) -> Row:
    """The floor: NumPy's fastest generator for X and the noise, and the arithmetic at a large product's rate."""
    rng, normals, square = np.random.Generator(np.random.SFC64(0)), np.empty(2**16), np.ones((1000, 1000))
    operations = 2 * n * N**2 + n * N**2 + 2 * n * N**2 + N**3 / 3 + 2 * N**3  # XΘ, XᵀX, XᵀY, factor, solve
    with threadpool_limits(1):
        ours, draws, product = side_by_side(
            simulation(N, n, trials, workers=1),
            lambda: [rng.standard_normal(out=normals) for _ in range(64)],
            lambda: square @ square.T.copy(),
        )
    floor = 2 * n * N * draws / (64 * normals.size) + operations * product / (2 * len(square) ** 3)
    return within(f"`direct`, N = {N}, n = {n}, 1 core", ours / trials, "the floor", floor, 1 / 0.8)


def against_numpys_normals(N: int, n: int, trials: int) -> Row:
    run = simulation(N, n, trials, workers=1)
    plain = patch("symtheory._core.backends.ziggurat.Generator", np.random.Generator)(run)
    ours, theirs = side_by_side(run, plain, repeats=15)
    title = f"`direct`, N = {N}, n = {n}, 1 core"
    return faster(title, ours / trials, "itself with NumPy's normals", theirs / trials, WORTH_KEEPING)


def against_batched_peers(N: int, n: int, least_trials: int) -> Iterator[Row]:
    batch = max(2, 2**18 // (n * N))  # the size of our own
    batches = math.ceil(least_trials / batch)
    trials = batches * batch

    def time(code: str, python: str = sys.executable) -> float:
        setup = ONE_CORE.format(N=N, n=n, trials=trials, batches=batches) + code
        return in_new_process(setup, "run()", python=python, repeats=3)[0] / trials

    title, ours = f"`direct`, N = {N}, n = {n}, 1 core", time(OURS)
    if find_spec("torch"):
        yield faster(title, ours, "PyTorch", time(PYTORCH), 1)
    if python := os.environ.get("JAX_PYTHON", os.environ.get("EMLP_PYTHON")):
        yield faster(title, ours, "JAX", time(JAX, python), 1)
    if N == 16:
        peer = "itself without keeping freed memory"
        yield faster(title, ours, peer, time(RETURNING_MEMORY), WORTH_KEEPING)


def rows() -> Iterator[Row]:
    keep_freed_memory()  # for the baselines too
    for N, n, loops, direct, wishart in CASES:
        yield from against_the_loop(N, n, loops, {"direct": direct, "wishart": wishart})
        yield against_the_floor(N, n, loops * direct // 2)
        yield against_numpys_normals(N, n, loops * direct // 8)
        yield from against_batched_peers(N, n, loops * direct // 3)
    model, G = problem(207)[0], st.group("S100 x S107")
    tied = seconds(lambda: st.simulate(model, G, 10, "tied", trials=4000, rng=0, progress=False), 3) / 4000
    yield under("tied fit, S100 x S107, n = 10, 2 cores", tied, 1 / 2000)
    work = "st.simulate(st.LinearModel(np.eye(207)), st.cyclic(207), 1000, trials=100, progress=False)"
    peak = in_new_process("import numpy as np, symtheory as st", work)[1]
    yield fits("peak memory, `direct`, N = 207, n = 1000", peak, 500)
