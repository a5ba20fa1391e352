"""Monte Carlo with a kernel: time for each trial."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import symtheory as st
from benchmarks.timing import Row, faster, seconds, side_by_side, under

RIDGE, NOISE, TEST_ROWS = 0.1, 0.5, 100
# The group, whether the output is invariant, n, trials for the loop, and the target.
CASES = [
    ("C8", True, 30, 2000, 2),
    ("D4", True, 30, 2000, 2),
    ("C8", False, 30, 400, 2),
    ("C8", True, 200, 100, 2),
    ("D6", False, 100, 30, 6),
]


def problem(text: str, *, is_invariant: bool) -> tuple[st.FunctionModel, st.Projection]:
    G = st.group(text)

    def f(X: np.ndarray) -> np.ndarray:
        local = X * np.roll(X, 1, axis=1)
        return local.sum(axis=1, keepdims=True) if is_invariant else local

    return st.FunctionModel(f, G.degree, NOISE), st.Projection(
        G, st.Representation.trivial(G) if is_invariant else None
    )


def plain_loop(model: Any, Q: st.Projection, n: int, trials: int) -> Callable[[], object]:
    """Build the group-averaged Gram matrix, solve it and score 100 test rows, on one BLAS thread."""
    (d, k), elements, target = Q.shape, Q.group.elements(), getattr(model, "f", model)
    phi, psi = (np.array([side(g) for g in elements]) for side in (Q.phi, Q.psi))

    def gram(A: np.ndarray, B: np.ndarray) -> np.ndarray:
        squares = (A**2).sum(axis=1)[:, None] + (B**2).sum(axis=1) - 2 * A @ phi @ B.T
        values = np.exp(-squares / (2 * d))
        if k == 1:
            return values.mean(axis=0)
        return np.tensordot(values, psi / len(psi), (0, 0)).transpose(0, 2, 1, 3).reshape(len(A) * k, -1)

    def run() -> list[float]:
        rng, risks = np.random.default_rng(0), []
        with threadpool_limits(1):
            for _ in range(trials):
                X, test = rng.standard_normal((n, d)), rng.standard_normal((TEST_ROWS, d))
                Y = target(X) + NOISE * rng.standard_normal((n, k))
                alpha = np.linalg.solve(gram(X, X) + RIDGE * np.eye(n * k), Y.ravel())
                risks.append(((gram(test, X) @ alpha - target(test).ravel()) ** 2).sum() / TEST_ROWS)
        return risks

    return run


def simulation(model: Any, Q: st.Projection, n: int, trials: int, **options: object) -> Callable[[], object]:
    fit = st.Tied(RIDGE, kernel=st.kernels.RBF(Q.shape[0] ** 0.5))
    return lambda: st.simulate(model, Q, n, fit, trials=trials, rng=0, progress=False, **options)


def rows() -> Iterator[Row]:
    for text, is_invariant, n, loops, target in CASES:
        model, Q = problem(text, is_invariant=is_invariant)
        loop, ours = side_by_side(
            plain_loop(model, Q, n, loops), simulation(model, Q, n, loops * target, workers=2)
        )
        title = f"RBF, {text}, {'an invariant output' if is_invariant else 'equivariant outputs'}, n = {n}, 2 cores"
        yield faster(title, ours / (loops * target), "plain loop", loop / loops, target)
    command = "verify --subgroups D8 --kernel ntk --degree 3 --ridge 0.05"
    with tempfile.TemporaryDirectory() as folder:
        arguments = [sys.executable, "-m", "symtheory", *command.split(), "--out", folder]
        took = seconds(lambda: subprocess.run(arguments, check=True, capture_output=True), 2)
    yield under(f"`symtheory {command}`", took, 7)
