"""Monte Carlo: time for each trial."""

from collections.abc import Callable, Iterator

import numpy as np
from threadpoolctl import threadpool_limits

import symtheory as st
from benchmarks.timing import Row, faster, fits, in_new_process, seconds, side_by_side, under, within
from symtheory._core.backends import ziggurat
from symtheory._core.backends.cpu import keep_freed_memory

# N, n, trials for the loop, and the targets of the two samplers.
CASES = [(3, 20, 10_000, 25, 250), (16, 64, 3000, 7, 40), (207, 1000, 10, 4, 35)]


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


def draws_alone(
    N: int, n: int, sampler: str, trials: int, kind: type = ziggurat.Generator
) -> Callable[[], object]:
    """The sampler's random numbers, in batches that stay in the cache."""
    normals = 2 * n * N if sampler == "direct" else N * N + N * (N - 1) // 2
    batch = max(1, 2**18 // normals)

    def run() -> None:
        rng = kind(np.random.SFC64(0))
        for start in range(0, trials, batch):
            count = min(batch, trials - start)
            rng.standard_normal(count * normals)
            if sampler == "wishart":
                rng.chisquare(n - np.arange(N)[:, None], (N, count))

    return run


def compare(N: int, n: int, loops: int, sampler: str, target: float) -> Iterator[Row]:
    (model, Q), trials = problem(N), int(2 * loops * target)

    def simulation(workers: int) -> Callable[[], object]:
        return lambda: st.simulate(
            model, Q, n, trials=trials, sampler=sampler, rng=0, workers=workers, progress=False
        )

    loop, two, one, draws = side_by_side(
        plain_loop(model, Q, n, loops), simulation(2), simulation(1), draws_alone(N, n, sampler, trials)
    )
    row = faster(f"`{sampler}`, N = {N}, n = {n}, 2 cores", two / trials, "plain loop", loop / loops, target)
    yield Row(
        row.work,
        f"{row.ours} ({trials / two:,.0f} a second; {draws / one:.0%} is drawing)",
        row.peer,
        row.ratio,
        row.target,
    )
    if N == 16:
        one, numpy_draws = side_by_side(
            simulation(1), draws_alone(N, n, sampler, trials, np.random.Generator)
        )
        for peer, time in [
            ("its numbers from NumPy", numpy_draws),
            ("its numbers from its own generator", draws),
        ]:
            yield within(f"`{sampler}`, N = {N}, n = {n}, 1 core", one / trials, peer, time / trials, 1.4)


def rows() -> Iterator[Row]:
    keep_freed_memory()  # for the baselines too
    for N, n, loops, *targets in CASES:
        for sampler, target in zip(("direct", "wishart"), targets, strict=True):
            yield from compare(N, n, loops, sampler, target)
    model, G = problem(207)[0], st.group("S100 x S107")
    tied = seconds(lambda: st.simulate(model, G, 10, "tied", trials=4000, rng=0, progress=False), 3) / 4000
    yield under("tied fit, S100 x S107, n = 10, 2 cores", tied, 1 / 2000)
    work = "st.simulate(st.LinearModel(np.eye(207)), st.cyclic(207), 1000, trials=500, progress=False)"
    yield fits(
        "peak memory, `direct`, N = 207, n = 1000",
        in_new_process("import numpy as np, symtheory as st", work)[1],
        500,
    )
