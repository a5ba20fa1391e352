"""Approximate risks, conjugates and learning curves."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import symtheory as st
from benchmarks.timing import Row, duration, faster, refusal, seconds, under


def correlated(d: int) -> st.LinearModel:
    theta, mixing = np.random.default_rng(0).standard_normal((2, d, d)) / d**0.5
    covariance = (mixing / np.arange(1, d + 1)) @ mixing.T + np.eye(d) / d
    return st.LinearModel(np.eye(d) + theta / 10, input_covariance=(covariance + covariance.T) / 2)


def approximation(d: int, texts: list[str], estimators: list[st.Estimator]) -> float:
    """The slowest, each from a fresh model and group."""
    return max(
        seconds(partial(st.predict, correlated(d), st.group(text), d, estimator, approximate=True), 1)
        for text in texts
        for estimator in estimators
    )


def curves(count: int) -> float:
    X, noise = np.random.default_rng(0).standard_normal((2, count, 207))
    groups = {text: st.group(text) for text in ("S207", "S23^9", "1^207")}
    return seconds(partial(st.learning_curves, X, X + noise, groups, progress=False), 1)


def rows() -> Iterator[Row]:
    estimators = [st.Tied(1), st.Projected(1), st.Relaxed(10, 1)]
    texts = ["S207", "S23^9", "C207", "S2^100 x 1^7", "1^207"]
    yield under(
        "approximate risk, d = 207, the slowest of 5 groups and 3 fits",
        approximation(207, texts, estimators),
        5,
    )
    yield Row(
        "the same for the relaxed fit under S230^9, d = 2,070",
        duration(approximation(2070, ["S230^9"], estimators[2:])),
    )

    for text in ("S5", "S6"):
        G = st.group(text)
        model = st.LinearModel(np.random.default_rng(0).standard_normal((G.degree, G.degree)))

        def one_by_one(G: st.Group = G, model: st.LinearModel = model) -> None:
            st.tradeoff(model, {str(i): H for i, H in enumerate(st.subgroups(G, conjugates=True))}, 20)

        ours = seconds(partial(st.best_conjugates, model, G, 20), 2)
        yield faster(
            f"the best of all subgroups of {text}", ours, "`tradeoff` of each", seconds(one_by_one, 1)
        )

    for count in (200, 2000):
        yield Row(f"learning curves of 3 groups, {count:,} rows of 207 nodes", duration(curves(count)))
    setup = (
        "import symtheory as st; from scipy import sparse; model = st.LinearModel(sparse.eye_array(10**5))"
    )
    call = "st.predict(model, st.symmetric(10**5), 99, st.Tied(1), approximate=True)"
    yield refusal("the approximate risk on 100,000 nodes", setup, call)
