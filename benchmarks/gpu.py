"""Check the CUDA backend against the CPU and the closed forms, and then time it: `python -m benchmarks.gpu`."""

import math
import sys
from collections.abc import Iterator

import numpy as np
import sympy

import symtheory as st
from benchmarks import nonlinear
from benchmarks.sampling import CASES, plain_loop, problem, simulation
from benchmarks.timing import Row, faster, seconds, side_by_side
from symtheory._core.backends import BackendError, get_backend
from symtheory._core.backends.cuda import Cuda
from symtheory._core.checks import available_cores

TARGETS = {"direct": 300, "wishart": 3000}  # on an H100, at N = 16 and n = 64


def is_right(N: int, n: int, trials: int) -> bool:
    model, Q = problem(N)
    outcomes = []
    for sampler, estimator in [("direct", "projected"), ("wishart", "projected"), ("direct", "tied")]:
        results = [
            st.verify(model, {"C": Q}, n, estimator, trials=trials, sampler=sampler, backend=b, rng=0)
            for b in ("cuda", "cpu")
        ]
        (device,), (host,) = (result.rows for result in results)
        apart = abs(device.simulated - host.simulated) / math.hypot(device.stderr, host.stderr)
        print(
            f"N = {N}, {sampler}, {estimator}: {device.verdict} with the formula, {apart:.1f} SE from the CPU"
        )
        outcomes.append(device.verdict == "agrees" and apart < 4.5)
    return all(outcomes)


def full_batch_is_right() -> bool:
    """Tiny trials make the widest batches, of which a sparse product might lose a part."""
    model, trials = st.LinearModel([[1, 0], [0, 2]], sigma_noise=2), 2 * Cuda.chunk_trials
    result = st.verify(
        model, {"swap": st.symmetric(2)}, 13, trials=trials, sampler="wishart", backend="cuda", rng=0
    )
    print(f"{trials:,} trials in full batches: {result.verdict} with the formula")
    return result.verdict == "agrees"


def time_per_trial(N: int, n: int, sampler: str, trials: int) -> float:
    run = simulation(N, n, trials, sampler=sampler, backend="cuda")  # it waits for its summaries
    run()  # compiles the kernels and fills the memory pool
    return seconds(run, 3) / trials


def against_the_cpu() -> Iterator[Row]:
    """Other fits and inputs. Resampled rows repeat, so every such trial is singular."""
    rows = 60 + 10 * np.random.default_rng(0).standard_normal((2000, 207))
    cases = {
        "tied": (16, 64, 200_000, {"estimator": "tied"}),
        "tied, by the FFT": (1024, 20, 400, {"estimator": "tied"}),
        "relaxed": (16, 64, 100_000, {"estimator": st.Relaxed(3, ridge=1)}),
        "Rademacher inputs": (6, 10, 1_000_000, {"inputs": "rademacher"}),
        "resampled rows": (207, 100, 1000, {"inputs": rows}),
    }
    for name, (N, n, trials, options) in cases.items():
        times = side_by_side(
            *(simulation(N, n, trials, backend=b, **options) for b in ("cuda", "cpu")), repeats=3
        )
        yield faster(
            f"{name}, N = {N}, n = {n}", times[0] / trials, f"{available_cores()} cores", times[1] / trials
        )


def kernel_trials() -> Iterator[Row]:
    for text, is_invariant, n, loops, _ in nonlinear.CASES:
        Q = nonlinear.problem(text, is_invariant=is_invariant)[1]
        x = sympy.symbols(f"x:{Q.shape[0]}")
        local = [x[i] * x[i - 1] for i in range(len(x))]
        model = st.PolynomialModel(
            sum(local) if is_invariant else local, x
        )  # a Python function would run on the host
        run = nonlinear.simulation(model, Q, n, 100 * loops, backend="cuda")
        loop, ours = side_by_side(nonlinear.plain_loop(model, Q, n, loops), run, repeats=3)
        yield faster(
            f"RBF, {text}, {Q.shape[1]} outputs, n = {n}",
            ours / (100 * loops),
            "plain loop",
            loop / loops,
            100,
        )


def main() -> None:
    try:
        cupy = get_backend("cuda").xp
    except BackendError as error:
        sys.exit(f"error: {error}")
    name = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode()
    print(f"{name}, CuPy {cupy.__version__}, NumPy {np.__version__}")
    outcomes = [is_right(N, n, max(200, 10 * loops)) for N, n, loops, *_ in CASES]
    if not (full_batch_is_right() and all(outcomes)):
        sys.exit("error: the CUDA backend gives wrong results, so it was not timed.")
    for N, n, loops, *_ in CASES:
        loop = seconds(plain_loop(*problem(N), n, loops), 3) / loops
        for sampler, target in TARGETS.items():
            ours = time_per_trial(N, n, sampler, 2 * loops * target)
            print(
                faster(
                    f"`{sampler}`, N = {N}, n = {n}", ours, "plain loop", loop, target if N == 16 else None
                )
            )
    for row in (*against_the_cpu(), *kernel_trials()):
        print(row)


if __name__ == "__main__":
    main()
