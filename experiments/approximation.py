"""Does the approximate risk of a linear fit keep within its margin? It prints the table of docs/theory.md."""

import argparse
import math
from collections.abc import Iterator
from functools import partial
from itertools import islice, product

import numpy as np

import symtheory as st
from experiments.margins import judged, print_table

GROUPS = {
    6: ["1^6", "S6", "C6", "D6", "S3 x S3", "S2 wr 1^3", "C4 x 1^2", "SO(3) x SO(3)", "S2 outer O(3)"],
    16: [
        "1^16",
        "S16",
        "C16",
        "D16",
        "S2 wr 1^8",
        "S4^4",
        "S4 wr S4",
        "S3 x C5 x 1^8",
        "grid(4, 4)",
        "C2 wr C8",
    ],
    48: ["1^48", "S48", "D48", "S16^3", "S2^24", "S6 wr S8", "grid(6, 8)"],
    207: ["1^207", "S207", "S100 x S107", "S23^9", "D207"],
}
MOST_TRIALS = {6: 50_000, 16: 20_000, 48: 3000, 207: 200}


def covariance(size: int, rng: np.random.Generator, *, is_steep: bool = False) -> np.ndarray:
    """Eigenvalues that fall as a power of their rank, or at once after a few; along random axes, with a mean of 1.

    Steep ones fall as the third or the fourth power, or exponentially.
    """
    ranks = np.arange(1.0, size + 1)
    spiked = np.where(ranks <= rng.integers(2, max(3, size // 2)), 1, 1e-3)
    values = rng.choice([ranks**0, ranks**-0.5, ranks**-1, ranks**-2, spiked])
    if is_steep:
        values = rng.choice([ranks**-3, ranks**-4, np.maximum(2**-ranks, 1e-9)])
    axes = np.linalg.qr(rng.standard_normal((size, size)))[0]
    matrix = axes * values / values.mean() @ axes.T
    return (matrix + matrix.T) / 2


def cases(
    d: int, rng: np.random.Generator, *, is_steep: bool
) -> Iterator[tuple[st.LinearModel, st.Projection, int, st.Estimator]]:
    def between(low: float, high: float) -> float:
        return math.exp(rng.uniform(math.log(low), math.log(high)))

    while True:
        G = st.group(rng.choice(GROUPS[d]))
        Q = st.Projection(G, st.Representation.trivial(G) if rng.random() < 0.25 else None)
        k = Q.shape[1]
        generic = rng.standard_normal((d, rank := rng.choice([1, d]))) @ rng.standard_normal((rank, k))
        parts = [part / max(np.linalg.norm(part), 1e-6) for part in (Q(generic), Q.complement(generic))]
        theta = k**0.5 * (parts[0] + between(0.01, 1) * parts[1])
        # On a steep spectrum the hard cases have few samples, little noise and weak penalties.
        weakest, sizes = (1e-3, (2, 30)) if is_steep else (1, (max(2, d / 4), 5 * d))
        noise = between(0.01 * weakest, 4) * covariance(k, rng) * (rng.random() < 0.8)
        inputs = covariance(d, rng, is_steep=is_steep)
        model = st.LinearModel(theta, input_covariance=inputs, noise_covariance=noise)
        ridge = 0 if rng.random() < 0.2 else between(1e-6, 3 * d)
        estimators = [st.Tied(ridge), st.Projected(ridge), st.Relaxed(between(0.01 * weakest, 30) * d, ridge)]
        estimators.append(st.Soft(rng.random(), ridge))
        yield model, Q, round(between(*sizes)), estimators[rng.integers(4)]


def is_approximate(case: tuple) -> bool:
    try:
        st.predict(*case)
    except st.NoClosedForm:
        return True
    return False


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    generator, found = np.random.default_rng(parser.parse_args().seed), {"mild": [], "steep": []}
    for kind, (size, count) in product(found, ((6, 150), (16, 150), (48, 50), (207, 10))):
        for case in islice(filter(is_approximate, cases(size, generator, is_steep=kind == "steep")), count):
            found[kind].append(judged(case, partial(MOST_TRIALS.get, size), generator))
    print_table("Spectra", found | {"all": found["mild"] + found["steep"]})
