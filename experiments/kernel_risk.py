"""Does a kernel's approximate risk keep within its margin? It prints the table of docs/kernels.md."""

import argparse
import math
import re
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np
import sympy

import symtheory as st
from experiments.margins import judged, print_table
from symtheory._core.checks import TooLargeError
from symtheory.estimators import engine_for
from symtheory.montecarlo.functions import TEST_ROWS
from symtheory.theory.sphere.examples import shrunk

SMALL = (
    "D5, S5, C6, D6, S3 x S3, S2 wr S3, C7, D7, S3 x C4, C8, D8, S4 x C4, S2^4, grid(3, 3), C3 wr C3, S2 wr 1^5, "
    "S5 x 1^5, D10, C12, C4 x 1^3, S3^2 x S2^2, grid(4, 4), D16, S2 wr 1^10, C24, 1^6, 1^12"
)
LARGE = (
    "S7, S8, A8, S12, S20, S4 x S5, S4^3, S3 wr S4, S6 x S6 x 1^2, S6 outer O(3), S5 outer SO(2), SO(7), "
    "SO(7) x 1, O(4) x O(4), SO(5) x 1^2, 1^2 outer O(3)"
)
POINT_GROUPS = "C3v, D4h, Oh, C2h, T"
WORK = 4e8  # for one case, in values of a kernel: about ten seconds


class Case(NamedTuple):
    model: st.PolynomialModel
    Q: st.Projection
    n: int
    estimator: st.Estimator


def between(low: float, high: float, rng: np.random.Generator) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def symmetry(rng: np.random.Generator) -> st.Projection:
    """Almost half have one invariant output."""
    names = [SMALL, LARGE, POINT_GROUPS][rng.choice(3, p=[0.64, 0.28, 0.08])]
    name = str(rng.choice(re.split(r", (?!\d\))", names)))
    if names is POINT_GROUPS:
        phi = st.point_group(name).channels(int(rng.integers(2, 4)))
    else:
        phi = st.Representation(st.group(name))
    return st.Projection(phi, st.Representation.trivial(phi.group) if rng.random() < 0.45 else None)


def target(Q: st.Projection, rng: np.random.Generator) -> st.PolynomialModel:
    """Random terms, local terms or powers of one direction, up to degree 4 and perhaps with an offset.

    They are equivariant exactly, nearly or hardly. Three in ten have no noise, and the rest up to their own size.
    """
    (d, k), x = Q.shape, sympy.symbols(f"x:{Q.shape[0]}")
    degree, kind = int(rng.integers(1, 5 if d <= 12 else 4)), rng.choice(["random", "local", "direction"])
    direction = [sum(x) / d**0.5, x[-1], rng.standard_normal(d) @ x / d**0.5][
        rng.choice(3, p=[0.5, 0.3, 0.2])
    ]
    weights = rng.standard_normal(degree) * (rng.random(degree) < 0.5) + np.eye(degree)[-1]
    steps = rng.integers(3, size=degree)

    def output(i: int) -> sympy.Expr:
        if kind == "direction":
            return sum(
                w * direction**j * (x[i] if k > 1 and j == 1 else direction) for j, w in enumerate(weights)
            )
        if kind == "local":
            nodes = [i] if k > 1 else range(d)
            return sum(
                w * math.prod(x[a - s] for s in steps[: j + 1]) for j, w in enumerate(weights) for a in nodes
            )
        pool = [i % d, *rng.integers(d, size=3)]
        terms = (rng.choice(pool, rng.integers(1, degree + 1)) for _ in range(6))
        return sum(rng.normal() * math.prod(x[a] for a in term) for term in terms)

    offset = between(1, 100, rng) * (rng.random() < 0.25)
    outputs = [output(i) for i in range(k)]
    raw = st.PolynomialModel(outputs, x)
    parts = raw.target(Q)
    asymmetry = 0 if rng.random() < 0.4 else between(0.03, 1, rng) * (parts.kept / (parts.lost or 1)) ** 0.5
    size = ((parts.kept + asymmetry**2 * parts.lost) / k) ** 0.5
    if size < 1e-6:
        return target(Q, rng)
    shifted = shrunk(st.PolynomialModel([each + offset * size for each in outputs], x), Q, asymmetry)
    return st.PolynomialModel.of_parts(
        shifted.parts, raw.variables, size * between(0.02, 1, rng) * (rng.random() < 0.7)
    )


def estimator(Q: st.Projection, rng: np.random.Generator) -> st.Estimator:
    length = Q.shape[0] ** 0.5 * between(0.5, 4, rng)
    kernels = [
        st.kernels.Polynomial(int(rng.integers(1, 5 if Q.shape[0] <= 12 else 4))),
        st.kernels.RBF(length),
        st.kernels.Matern(length),
        st.kernels.NeuralTangent(int(rng.integers(1, 4))),
    ]
    kernel, ridge = kernels[rng.integers(4)], between(1e-6, 3, rng)
    estimators = [
        st.Tied(ridge, kernel=kernel),
        st.Projected(ridge, kernel=kernel),
        st.Relaxed(ridge * between(0.3, 100, rng), ridge, kernel=kernel),
        st.Soft(rng.random(), ridge, kernel=kernel),
        st.Averaged(int(rng.integers(1, 9)), ridge, kernel=kernel),
    ]
    return estimators[rng.choice(5, p=[0.5, 0.28, 0.12, 0.05, 0.05])]


def measured(seed: tuple[int, int]) -> tuple[str, tuple[float, float, float] | None]:
    """Draw one case and judge it. None stands for an answer at an n that is too large to simulate."""
    rng = np.random.default_rng(seed)
    Q = symmetry(rng)
    case = Case(target(Q, rng), Q, round(between(10, 200, rng)), estimator(Q, rng))

    def most_trials() -> int:
        engine = engine_for(case.estimator).at(case.model.target(Q), case.n, case.model.inputs)
        return int(WORK / (6e4 + engine.work(Q, case.n, TEST_ROWS)))

    kind = case.estimator.name if case.estimator.name in ("tied", "projected") else "relaxed, soft, averaged"
    try:
        return kind, judged(case, most_trials, rng)
    except TooLargeError:
        return kind, None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="the cases of seed 0 helped to set the margins")
    parser.add_argument("--cases", type=int, default=400)
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(measured, [(options.seed, index) for index in range(options.cases)]))
    found = {
        kind: [row for name, row in results if name == kind and row] for kind in sorted(dict(results))[::-1]
    }
    print_table("Fit", found | {"all": [row for _, row in results if row]})
    print(
        f"{sum(row is None for _, row in results)} more were answered, but could be simulated only at a smaller n."
    )
