"""Check the CUDA backend against the CPU and the closed forms, and then time it: `python -m benchmarks.gpu`."""

import math
import sys

import numpy as np

import symtheory as st
from benchmarks.sampling import CASES, plain_loop, problem, simulation
from benchmarks.timing import faster, seconds
from symtheory._core.backends import BackendError, get_backend
from symtheory._core.backends.cuda import Cuda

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


if __name__ == "__main__":
    main()
