"""The size and the power of `invariance_test` on simulated rows and, given the pose folder, its p-values for people.

The first two alternatives are those of Chiu and Bloem-Reddy (arXiv:2307.15834).
"""

import argparse
import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.signal import lfilter

import symtheory as st
from symtheory.files.matrix_files import read_array

HEADING = """# The test of invariance

Each line has 1,000 runs, so a share of 5% has a standard error of 0.7%. Both shares are of all runs, refused or not. \
Unless a line says otherwise, independent rows number 200.
"""
OTHERS = """
## Other kinds of series

The rules for a series were set on the rows above, and on none of these. Each has 1,000 rows, invariant in all lines \
but one: unequal phases give a season's columns unequal correlations, however long it runs.
"""
RUNS = 1000
FIRST = np.eye(4)[0]
SO4, S4, S10 = st.SO(4), st.symmetric(4), st.symmetric(10)

Draw = Callable[[np.random.Generator], np.ndarray]
Case = tuple[str, Any, Draw, dict[str, Any]]


def series(rng: np.random.Generator, n: int, *coefficients: float) -> np.ndarray:
    """Four independent autoregressions of unit variance."""
    values = lfilter([1], [1, *np.negative(coefficients)], rng.standard_normal((n + 500, 4)), axis=0)[500:]
    return values / np.linalg.norm(lfilter([1], [1, *np.negative(coefficients)], np.eye(1, 500)[0]))


def normal(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return rng.standard_normal(shape or (200, 4))


def long_memory(rng: np.random.Generator, n: int, alpha: float, d: int = 4) -> np.ndarray:
    """The start of a far longer series with the spectrum f^(−α)."""
    waves = np.fft.rfft(normal(rng, 16 * n, d), axis=0)
    values = np.fft.irfft(waves * np.arange(len(waves)).clip(1)[:, None] ** (-alpha / 2), axis=0)
    return values[:n] / values.std()


def regimes(rng: np.random.Generator, durations: np.ndarray) -> np.ndarray:
    """1,000 rows of noise about a level that is drawn afresh after each of the durations."""
    states = durations.cumsum().searchsorted(np.arange(500, 1500))
    return normal(rng, 1000, 4) + normal(rng, len(durations), 4)[states]


def season(rng: np.random.Generator, turns: Any) -> np.ndarray:
    """1,000 rows of noise on a wave of 24 rows, whose phases are in turns."""
    return normal(rng, 1000, 4) + np.sin(2 * np.pi * (np.arange(1000)[:, None] / 24 + turns))


def garch(rng: np.random.Generator) -> np.ndarray:
    values, variance = normal(rng, 1200, 4), 1.0
    for row in values:
        row *= np.sqrt(variance)
        variance = 0.05 + 0.1 * row**2 + 0.85 * variance
    return values[200:]


def cases() -> Iterator[Case]:
    """The rows on which the rules for a series were set."""
    labels = np.arange(200) % 20

    def grouped(rng: np.random.Generator) -> np.ndarray:
        return normal(rng) + normal(rng, 20, 4)[labels]

    yield "size: SO(4), Gaussian", SO4, normal, {}
    yield "size: S10, equal correlations", S10, lambda r: normal(r, 200, 10) + normal(r, 200, 1), {}
    yield "size: one swap", st.group("S2 x 1 x 1"), normal, {}
    yield "size: Cauchy, 20 rows", S4, lambda r: r.standard_cauchy((20, 4)), {}
    yield "size: 0 or 1", st.cyclic(4), lambda r: 1.0 * (normal(r) > 1), {}
    yield "size: sorted", S4, lambda r: (X := normal(r))[X[:, 0].argsort()], {}
    yield "size: resampled", SO4, lambda r: r.choice(normal(r, 80, 4), 200), {}
    yield "size: 20 groups", SO4, grouped, {"groups": labels}
    yield "size: series, correlation 0.15", S4, lambda r: series(r, 200, 0.15), {}
    yield "size: series, correlation 0.6", SO4, lambda r: series(r, 200, 0.6), {}
    yield "size: series, correlation 0.95", S4, lambda r: series(r, 1500, 0.95), {}
    yield "size: series that oscillates", S4, lambda r: series(r, 1000, 1.6, -0.9), {}
    yield (
        "size: series whose variance wanders",
        S4,
        lambda r: normal(r, 1000, 4) * np.exp(series(r, 1000, 0.9)),
        {},
    )
    yield "size: random walk", S4, lambda r: normal(r, 500, 4).cumsum(axis=0), {}
    yield (
        "size: noise on a faint, slow drift",
        S4,
        lambda r: normal(r, 2000, 4) + 0.25 * series(r, 2000, 0.98),
        {},
    )
    for n, alpha in product((200, 1000), (0.2, 0.6, 0.9)):
        yield f"size: spectrum f^(−{alpha}), {n:,} rows", S4, partial(long_memory, n=n, alpha=alpha), {}
    yield "power: SO(4), a mean of 0.4", SO4, lambda r: normal(r) + 0.4 * FIRST, {}
    yield "power: S10, a random covariance", S10, lambda r: normal(r, 200, 10) @ normal(r, 10, 10), {}
    yield "power: SO(4), uniform in a cube, 2,000 rows", SO4, lambda r: r.uniform(-1, 1, (2000, 4)), {}
    yield "power: 20 groups, a mean of 1.5", SO4, lambda r: grouped(r) + 1.5 * FIRST, {"groups": labels}
    yield "power: series, 0.6, a mean of 0.4", SO4, lambda r: series(r, 1000, 0.6) + 0.4 * FIRST, {}


def other_cases() -> Iterator[Case]:
    """Series of 1,000 rows, on which no rule was set."""

    def in_one_direction(rng: np.random.Generator) -> np.ndarray:
        direction = rng.permutation(np.linspace(-1, 1, 10))
        return normal(rng, 1000, 10) + long_memory(rng, 1000, 0.6, 1) * direction

    yield "moving average of 8", S4, lambda r: lfilter(np.ones(8), 1, normal(r, 1008, 4), axis=0)[8:], {}
    yield "differences of noise", SO4, lambda r: np.diff(normal(r, 1001, 4), axis=0), {}
    yield "GARCH", S4, garch, {}
    yield "power: a season, with any phase in each column", S4, lambda r: season(r, r.uniform(0, 1, 4)), {}
    yield "regimes of geometric lengths", SO4, lambda r: regimes(r, r.geometric(0.2, 1500)), {}
    yield "regimes of heavy-tailed lengths", SO4, lambda r: regimes(r, 1 + r.pareto(1.3, 1500)), {}
    yield "three time scales", S4, lambda r: sum(series(r, 1000, c) for c in (0.5, 0.9, 0.98)), {}
    yield (
        "a faint trend",
        SO4,
        lambda r: normal(r, 1000, 4) + np.linspace(-0.3, 0.3, 1000)[:, None] * normal(r, 4),
        {},
    )
    yield (
        "long memory in the variance",
        S4,
        lambda r: normal(r, 1000, 4) * np.exp(long_memory(r, 1000, 0.6) / 2),
        {},
    )
    yield "long memory in signs", st.cyclic(4), lambda r: np.sign(long_memory(r, 1000, 0.5)), {}
    yield "long memory in one direction of ten", S10, in_one_direction, {}
    yield (
        "a season that travels round a ring",
        st.cyclic(4),
        lambda r: season(r, r.random() + np.arange(4) / 4),
        {},
    )
    yield "a season that all columns share", S4, lambda r: season(r, r.random()), {}


def rates(cases: Iterator[Case], runs: int) -> Iterator[str]:
    yield "| Rows | Rejected at 5% | Refused |\n| --- | ---: | ---: |"
    for index, (name, G, draw, options) in enumerate(cases):
        pvalues = []
        for rng in np.random.default_rng(index).spawn(runs):
            with contextlib.suppress(ValueError):
                pvalues.append(st.invariance_test(draw(rng), G, rng=rng, **options).pvalue)
        yield f"| {name} | {np.sum(np.less_equal(pvalues, 0.05)) / runs:.1%} | {1 - len(pvalues) / runs:.0%} |"


def poses(folder: Path) -> Iterator[str]:
    """The true mirror swaps left and right, and negates x. The bodies are turned so that their hips lie along x."""
    from experiments import pose

    positions, subject, clip = (
        read_array(folder / "cmu_16joint.npz", name) for name in ("positions", "subject", "clip")
    )
    across = positions[:, pose.LEFT_HIP] - positions[:, pose.RIGHT_HIP]
    X = pose.turned(positions, -np.arctan2(across[:, 2], across[:, 0])).reshape(len(positions), -1)
    mirrors = {
        "true": pose.true_mirror([-1, 1, 1], [1]).phi,
        "joints alone": st.Representation(st.skeleton.mirror()).channels(3),
    }
    units = {"subjects": {"groups": subject}, "clips": {"groups": clip}, "frames": {"rows": "independent"}}
    for (name, mirror), (unit, options) in product(mirrors.items(), units.items()):
        found = st.invariance_test(X, mirror, rng=0, **options)
        yield f"mirror: {name}; by {unit}: p = {found.pvalue:.3f}. {found.rows}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pose", type=Path, nargs="?")
    options = parser.parse_args()
    lines = [HEADING, *rates(cases(), RUNS), OTHERS, *rates(other_cases(), RUNS)]
    if options.pose:
        lines += ["\n## Poses\n", *(f"- {line}" for line in poses(options.pose))]
    print(*lines, sep="\n")
