"""How far is a kernel's approximate risk from a simulation? It prints the table of docs/kernels.md."""

import argparse
import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import sympy

import symtheory as st
from symtheory.montecarlo.statistics import Estimate
from symtheory.theory.sphere import PolynomialTarget
from symtheory.theory.sphere.examples import shrunk

SMALL = [
    "D5",
    "S5",
    "C6",
    "D6",
    "S3 x S3",
    "S2 wr S3",
    "C7",
    "D7",
    "S3 x C4",
    "D8",
    "S4 x C4",
    "S2^4",
    "grid(3, 3)",
    "C3 wr C3",
]
SMALL += [
    "S2 wr 1^5",
    "S5 x 1^5",
    "D10",
    "C12",
    "S3^2 x S2^3",
    "grid(4, 4)",
    "D16",
    "S2 wr 1^10",
    "C24",
    "1^6",
    "1^12",
]
LARGE = [
    "S7",
    "S8",
    "A8",
    "S12",
    "S20",
    "S4 x S5",
    "S4^3",
    "S3 wr S4",
    "S6 x S6 x 1^2",
    "S6 outer O(3)",
    "S5 outer SO(2)",
    "SO(7)",
    "1^2 outer O(3)",
]
POINT_GROUPS = ["C3v", "D4h", "Oh", "C2h", "T"]
PRECISION = 0.01  # the simulation's relative standard error, where affordable
MOST_TRIALS = 3000


class Case(NamedTuple):
    model: st.PolynomialModel
    Q: st.Projection
    n: int
    estimator: st.Estimator


def between(low: float, high: float, rng: np.random.Generator) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def symmetry(rng: np.random.Generator) -> st.Projection:
    """Three in ten have one invariant output."""
    kind = rng.choice(3, p=[0.62, 0.3, 0.08])
    if kind == 2:
        phi = st.point_group(str(rng.choice(POINT_GROUPS))).channels(int(rng.integers(2, 4)))
    else:
        phi = st.Representation(st.group(str(rng.choice(LARGE if kind else SMALL))))
    return st.Projection(phi, st.Representation.trivial(phi.group) if rng.random() < 0.3 else None)


def target(Q: st.Projection, rng: np.random.Generator) -> st.PolynomialModel:
    """Random terms up to degree 4, equivariant exactly, nearly or hardly, with noise of 5% to 100% of their size."""
    (d, k), x = Q.shape, sympy.symbols(f"x:{Q.shape[0]}")
    degree = rng.integers(1, 5 if d <= 12 else 4)

    def term(output: int) -> sympy.Expr:
        pool = [output % d, *rng.integers(d, size=3)]
        return rng.normal() * math.prod(x[i] for i in rng.choice(pool, rng.integers(1, degree + 1)))

    raw = st.PolynomialModel([sum(term(output) for _ in range(6)) for output in range(k)], x)
    parts = PolynomialTarget(raw, Q)
    asymmetry = 0 if rng.random() < 0.25 else between(0.03, 1, rng) * (parts.kept / (parts.lost or 1)) ** 0.5
    size = ((parts.kept + asymmetry**2 * parts.lost) / k) ** 0.5
    if size < 1e-6:
        return target(Q, rng)
    return st.PolynomialModel.of_parts(
        shrunk(raw, Q, asymmetry).parts, raw.variables, size * between(0.05, 1, rng)
    )


def estimator(Q: st.Projection, rng: np.random.Generator) -> st.Estimator:
    length = Q.shape[0] ** 0.5 * between(0.6, 3, rng)
    kernels = [
        st.kernels.Polynomial(int(rng.integers(1, 4))),
        st.kernels.RBF(length),
        st.kernels.Matern(length),
        st.kernels.NeuralTangent(int(rng.integers(1, 4))),
    ]
    kernel = kernels[rng.integers(4) if Q.group.order <= 2000 else 0]
    ridge = between(1e-3, 3, rng)
    estimators = [
        st.Tied(ridge, kernel=kernel),
        st.Projected(ridge, kernel=kernel),
        st.Relaxed(ridge * between(0.3, 100, rng), ridge, kernel=kernel),
        st.Soft(rng.random(), ridge, kernel=kernel),
        st.Averaged(int(rng.integers(1, 9)), ridge, kernel=kernel),
    ]
    return estimators[rng.choice(5, p=[0.45, 0.3, 0.15, 0.05, 0.05])]


def cases(rng: np.random.Generator) -> Iterator[Case]:
    while True:
        Q = symmetry(rng)
        yield Case(target(Q, rng), Q, round(between(10, 300, rng)), estimator(Q, rng))


def simulated(case: Case, rng: np.random.Generator) -> Estimate:
    pilot = st.simulate(*case, trials=30, rng=rng, workers=1, progress=False).risk
    needed = pilot.trials * (pilot.stderr / pilot.mean / PRECISION) ** 2
    most = min(MOST_TRIALS, 60_000 // case.n)
    return st.simulate(*case, trials=int(np.clip(needed, 30, most)), rng=rng, workers=1, progress=False).risk


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=400)
    options = parser.parse_args()
    generator, found = np.random.default_rng(options.seed), []
    for case in islice(cases(generator), options.cases):
        try:
            predicted = st.predict(*case).risk
        except st.NoClosedForm:
            found.append((case.estimator.name, math.nan, math.nan))
            continue
        risk = simulated(case, generator)
        found.append((case.estimator.name, abs(predicted / risk.mean - 1), risk.stderr / risk.mean))
    names, errors, stderrs = map(np.array, zip(*found, strict=True))
    print(
        "| Fit | Cases | Refused | Median error | 95% are within | Worst | Simulation's own error, median |"
    )
    print("| --- " + "| ---: " * 6 + "|")
    kinds = {
        "tied": ["tied"],
        "projected": ["projected"],
        "relaxed, soft, averaged": ["relaxed", "soft", "averaged"],
    }
    for label, chosen in (kinds | {"all": names}).items():
        rows = np.isin(names, chosen)
        shares = [
            np.isnan(errors[rows]).mean(),
            *np.nanquantile(errors[rows], [0.5, 0.95, 1]),
            np.nanmedian(stderrs[rows]),
        ]
        print(f"| {label} | {rows.sum()} | {' | '.join(f'{share:.1%}' for share in shares)} |")
