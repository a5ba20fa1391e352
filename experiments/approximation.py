"""How far is the approximate risk from a simulation, over random models? It prints the table of docs/theory.md."""

import argparse
import math
from collections.abc import Iterator
from itertools import product

import numpy as np

import symtheory as st

GROUPS = {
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
PRECISION = {16: 0.004, 48: 0.003, 207: 0.002}  # the simulation's relative standard error, where affordable
MOST_TRIALS = {16: 20_000, 48: 3000, 207: 200}


def covariance(size: int, rng: np.random.Generator, *, is_steep: bool = False) -> np.ndarray:
    """Eigenvalues that fall as a power of their rank, or at once after a few; along random axes, with a mean of 1.

    Steep ones fall as the third or the fourth power, or exponentially.
    """
    ranks = np.arange(1.0, size + 1)
    spiked = np.where(ranks <= rng.integers(2, size // 2), 1, 1e-3)
    values = rng.choice([ranks**0, ranks**-0.5, ranks**-1, ranks**-2, spiked])
    if is_steep:
        values = rng.choice([ranks**-3, ranks**-4, np.maximum(2**-ranks, 1e-9)])
    axes = np.linalg.qr(rng.standard_normal((size, size)))[0]
    matrix = axes * values / values.mean() @ axes.T
    return (matrix + matrix.T) / 2


def cases(
    d: int, rng: np.random.Generator, *, is_steep: bool
) -> Iterator[tuple[st.LinearModel, st.Group, int, st.Estimator]]:
    def between(low: float, high: float) -> float:
        return math.exp(rng.uniform(math.log(low), math.log(high)))

    while True:
        G = st.group(rng.choice(GROUPS[d]))
        Q, generic = st.Projection(G), rng.standard_normal((d, d))
        parts = [part / (np.linalg.norm(part) or 1) for part in (Q(generic), Q.complement(generic))]
        theta = d**0.5 * (parts[0] + between(0.01, 1) * parts[1])
        # On a steep spectrum the hard cases have few samples, little noise and weak penalties.
        weakest, sizes = (1e-3, (2, 30)) if is_steep else (1, (d / 4, 5 * d))
        noise = between(0.01 * weakest, 4) * covariance(d, rng)
        inputs = covariance(d, rng, is_steep=is_steep)
        model = st.LinearModel(theta, input_covariance=inputs, noise_covariance=noise)
        ridge = 0 if rng.random() < 0.2 else between(0.001 * weakest, 3) * d
        estimators = [st.Tied(ridge), st.Projected(ridge), st.Relaxed(between(0.01 * weakest, 30) * d, ridge)]
        yield model, G, round(between(*sizes)), estimators[rng.integers(3)]


def deviations(
    d: int, count: int, rng: np.random.Generator, *, is_steep: bool = False
) -> tuple[np.ndarray, np.ndarray, int]:
    """Relative errors of the risk, the simulation's own standard errors, and how many cases were refused."""
    errors, stderrs, refused = [], [], 0
    for model, G, n, estimator in cases(d, rng, is_steep=is_steep):
        try:
            predicted = st.predict(model, G, n, estimator, approximate=True)
        except st.NoClosedForm:
            refused += 1
            continue
        if not predicted.is_approximate:
            continue
        most = MOST_TRIALS[d] * (5 if is_steep else 1)  # those trials are cheaper, and vary more
        pilot = st.simulate(model, G, n, estimator, trials=most // 20, rng=rng, progress=False).risk
        needed = pilot.trials * (pilot.stderr / pilot.mean / PRECISION[d]) ** 2
        trials = int(np.clip(needed, pilot.trials, most))
        risk = st.simulate(model, G, n, estimator, trials=trials, rng=rng, progress=False).risk
        errors.append(abs(predicted.risk / risk.mean - 1))
        stderrs.append(risk.stderr / risk.mean)
        if len(errors) == count:
            break
    return np.array(errors), np.array(stderrs), refused


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    generator = np.random.default_rng(parser.parse_args().seed)
    print(
        "| Spectra | d | Models | Refused | Median error | 95% are within | Worst | Simulation's own error, median |"
    )
    print("| --- " + "| ---: " * 7 + "|")
    for kind, (size, models) in product(("mild", "steep"), ((16, 300), (48, 100), (207, 30))):
        found, own, refusals = deviations(size, models, generator, is_steep=kind == "steep")
        shares = [*np.quantile(found, [0.5, 0.95, 1]), np.median(own)]
        print(
            f"| {kind} | {size} | {models} | {refusals} | {' | '.join(f'{x:.1%}' for x in shares)} |",
            flush=True,
        )
