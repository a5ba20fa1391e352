"""Searching for a symmetry."""

from collections.abc import Iterator

import networkx as nx
import numpy as np

import symtheory as st
from benchmarks.timing import Row, duration, refusal, seconds, under
from experiments.recovery import hidden


def known_theta() -> Iterator[Row]:
    rng = np.random.default_rng(0)

    def search(theta: np.ndarray, estimator: str = "projected") -> float:
        model = st.LinearModel(theta, sigma_noise=1.5)
        return seconds(lambda: st.best_symmetry(model, len(theta) + 100, estimator, progress=False), 1)

    search(np.eye(8))  # loads the libraries
    yield under("`best_symmetry`, all groups on 7 nodes", search(rng.standard_normal((7, 7)) / 5), 2)
    for size, texts, limit in (
        (30, ["D30", "S5 wr S6", "grid(3, 4) x S3 wr S3 x C9", "1^30"], 2),
        (300, ["grid(15, 20)", "S30^10"], 30),
    ):
        maps = [hidden(text, rng)[1] for text in texts]
        slowest = max(search(rng.normal(theta, 0.07)) for theta in maps)
        yield under(
            f"`best_symmetry`, the slowest of {len(texts)} hidden groups on {size} nodes", slowest, limit
        )
    roads = st.as_graph(nx.random_geometric_graph(207, 0.11, seed=0))
    model = st.LinearModel(roads.diffusion())
    took = seconds(lambda: st.best_symmetry(model, 500, graph=roads, progress=False), 1)
    yield under("`best_symmetry`, diffusion on a geometric graph of 207 nodes", took, 30)


def from_data() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for size, n in ((60, 40), (207, 1400), (600, 400)):
        cluster = rng.integers(size // 15, size=size)
        theta = rng.standard_normal((size, size))[cluster][:, cluster] / size**0.5
        X = rng.standard_normal((n, size))
        Y = rng.normal(X @ theta, 0.5)
        took = seconds(lambda X=X, Y=Y: st.discover(X, Y, progress=False), 1)
        yield Row(f"`discover`, {n:,} samples of {size} nodes", duration(took))


def rows() -> Iterator[Row]:
    yield from known_theta()
    yield from from_data()
    setup = "from scipy import sparse; model = st.LinearModel(sparse.eye_array(100_000)); st.best_symmetry"
    yield refusal("`best_symmetry` on 100,000 nodes", setup, "st.best_symmetry(model, 100)")
    setup = "import numpy as np; X = np.ones((100, 100_000)); st.discover"
    yield refusal("`discover` on 100,000 columns", setup, "st.discover(X, X)")
