"""Fits from data, and the choice among symmetries."""

from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import RidgeCV

import symtheory as st
from benchmarks.timing import Row, faster, fits, in_new_process, refusal, side_by_side, under, within

SAMPLES = 200
PEER = "RidgeCV over 85 penalties"


def series(nodes: int, samples: int = SAMPLES) -> tuple[np.ndarray, np.ndarray]:
    """Each node keeps its value, up to noise and a weak dependence on all the others."""
    rng = np.random.default_rng(0)
    X, noise = rng.standard_normal((2, samples, nodes))
    left, right = rng.standard_normal((2, nodes, 50))
    return X, X + X @ left @ right.T * (0.5 / (50 * nodes) ** 0.5) + noise / 2


def selector(nodes: int) -> st.SymmetrySelector:
    rng = np.random.default_rng(0)
    clusterings = {
        f"{count} clusters": st.young(rng.integers(count, size=nodes)) for count in (2, 8, 32, 128)
    }
    return st.SymmetrySelector(clusterings | {"trivial": st.trivial(nodes)})


def peer(X: np.ndarray, Y: np.ndarray) -> RidgeCV:
    return RidgeCV(np.geomspace(1e-6, 1e8, 85)).fit(X, Y)


def few_samples(nodes: int, with_selector: bool) -> Iterator[Row]:
    X, Y = series(nodes)
    size = f"{SAMPLES} samples of {nodes:,} nodes"
    ours, theirs = side_by_side(
        lambda: st.EquivariantRegressor().fit(X, Y).predict(X), lambda: peer(X, Y).predict(X)
    )
    yield faster(f"fit with no symmetry and predict, {size}", ours, PEER, theirs, 5)
    if with_selector:
        ours, theirs = side_by_side(lambda: selector(nodes).fit(X, Y), lambda: peer(X, Y))
        yield within(f"select among four clusterings and none, {size}", ours, f"one {PEER}", theirs, 1)


def large_selection(nodes: int) -> Iterator[Row]:
    setup = f"from benchmarks.fits import selector, series; X, Y = series({nodes})"
    took, megabytes = in_new_process(setup, f"selector({nodes}).fit(X, Y)", limit=120)
    yield under(f"select among four clusterings and none, {SAMPLES} samples of {nodes:,} nodes", took, 60)
    yield fits("its memory", megabytes, 2000)


def relaxed(nodes: int, samples: int, clusters: int) -> Row:
    X, Y = series(nodes, samples)
    G = st.young(np.arange(nodes) % clusters)
    models = st.EquivariantRegressor(G, estimator="relaxed"), st.EquivariantRegressor(G)
    ours, tied = side_by_side(*(lambda model=model: model.fit(X, Y) for model in models), repeats=2)
    work = f"relaxed fit with both penalties chosen, {samples:,} x {nodes:,}, {clusters} clusters"
    return within(work, ours, "the tied fit with its one", tied, 5)


def rows() -> Iterator[Row]:
    yield from few_samples(1000, with_selector=True)
    yield from few_samples(2000, with_selector=False)
    yield from large_selection(5000)
    yield relaxed(207, 1437, 9)
    yield relaxed(207, 1437, 104)
    yield relaxed(2070, 200, 9)
    setup = (
        "import numpy as np, symtheory as st; X = np.ones((20, 10_000)); model = st.EquivariantRegressor()"
    )
    yield refusal("a fit of 10,000 inputs and outputs", setup, "model.fit(X, X)")
