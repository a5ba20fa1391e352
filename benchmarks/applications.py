"""Closed forms, fits and start-up."""

import compileall
import subprocess
import sys
import tempfile
from collections.abc import Iterator

import numpy as np

import symtheory as st
from benchmarks.timing import Row, seconds, side_by_side, under, within


def start_up() -> Iterator[Row]:
    compileall.compile_dir(st.__path__[0], quiet=1)  # as pip does on installing
    commands = [
        ["-c", "import numpy, scipy.sparse"],
        ["-c", "import symtheory"],
        ["-m", "symtheory", "--help"],
        ["-c", "from symtheory import predict"],
    ]
    base, *ours = side_by_side(
        *(
            lambda c=c: subprocess.run([sys.executable, *c], capture_output=True, check=True)
            for c in commands
        ),
        repeats=9,
    )
    for title, time in zip(
        ["import symtheory", "symtheory --help", "from symtheory import predict"], ours, strict=True
    ):
        yield within(f"`{title}`", time, "`import numpy, scipy.sparse`", base, 1.5)
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "symtheory", "verify", "--out", folder]
        yield under(
            "`symtheory verify`",
            seconds(lambda: subprocess.run(command, capture_output=True, check=True), 2),
            10,
        )


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    model = st.LinearModel(rng.standard_normal((64, 64)))
    groups = {
        str(i): st.young(rng.integers(1 + i % 40, size=64)) if i % 2 else st.Group([rng.permutation(64)])
        for i in range(200)
    }
    for estimator in ("projected", "tied"):
        time = seconds(lambda e=estimator: st.tradeoff(model, groups, range(1, 201), e).table, 3)
        yield under(f"closed forms, 200 groups at 200 sizes, N = 64, {estimator}", time, 2)
    matrix = rng.standard_normal((2000, 2000))
    yield under("cut norm interval, N = 2,000", seconds(lambda: st.cut_norm(matrix), 1), 10)
    X, Y = rng.standard_normal((2, 1000, 784))
    for estimator in ("tied", "projected"):
        models = [
            st.EquivariantRegressor(st.young(np.arange(784) % count), estimator=estimator)
            for count in (1, 16, 196, 392, 783, 784)
        ]
        yield under(
            f"fit 1,000 x 784, {estimator}, the slowest of 1 to 784 clusters",
            max(seconds(lambda m=m: m.fit(X, X + Y), 2) for m in models),
            2,
        )
    yield from start_up()
