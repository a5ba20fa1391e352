"""Kernels."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV

import symtheory as st
from benchmarks.timing import Row, faster, fits, in_new_process, refusal, seconds, side_by_side, under

ROWS = 1000


def _against_all_images(text: str, *, is_invariant: bool) -> Row:
    G = st.group(text)
    Q = st.Projection(G, st.Representation.trivial(G) if is_invariant else None)
    rng, (d, k) = np.random.default_rng(0), Q.shape
    X, Y = rng.standard_normal((ROWS, d)), rng.standard_normal((ROWS, k))
    images = [np.vstack([rows @ side(g).T for g in G.elements()]) for rows, side in ((X, Q.phi), (Y, Q.psi))]
    ours, peer = (
        st.Tied(0.01, kernel=st.kernels.RBF(d**0.5)),
        KernelRidge(alpha=0.01 * G.order, kernel="rbf", gamma=0.5 / d),
    )
    times = side_by_side(lambda: ours.fit(Q, X, Y), lambda: peer.fit(*images), repeats=2)
    outputs = "one invariant output" if is_invariant else f"{k} equivariant outputs"
    return faster(
        f"the tied RBF fit, {text}, 1,000 rows, {outputs}",
        times[0],
        "KernelRidge on all images",
        times[1],
        100,
    )


def _local(n: int, d: int) -> tuple[np.ndarray, np.ndarray]:
    X, noise = np.random.default_rng(0).standard_normal((2, n, d))
    return X, np.sin(X) * np.roll(X, 1, axis=1) + 0.1 * noise


def _choosing(title: str, symmetry: st.Group | None, X: np.ndarray, y: np.ndarray, target: float) -> Row:
    grid = {"alpha": np.logspace(-8, 1, 10), "gamma": np.logspace(-4, 0, 7)}
    ours, peer = (
        st.EquivariantRegressor(symmetry, kernel="rbf"),
        GridSearchCV(KernelRidge(kernel="rbf"), grid),
    )
    times = side_by_side(lambda: ours.fit(X, y), lambda: peer.fit(X, y), repeats=2)
    work = f"choosing length and ridge, {title}, 1,000 rows"
    return faster(work, times[0], "GridSearchCV, 70 points, no symmetry", times[1], target)


def _shared() -> Iterator[Row]:
    setup = """
        import numpy as np, symtheory as st
        X = np.random.default_rng(0).standard_normal((1100, 784))
        Y = np.sin(X) * X[:, :49].mean(axis=1, keepdims=True)
        model = st.EquivariantRegressor(st.young(np.arange(784) // {}), estimator="shared", kernel="ntk")
    """
    peaks = []
    for size in 784, 49, 4, 1:
        took, peak = in_new_process(setup.format(size), "model.fit(X[:100], Y[:100]).predict(X[100:])")
        peaks.append(peak)
        yield under(
            f"a tuned shared fit to 100 rows and 1,000 predictions, 784 nodes in clusters of {size}", took, 15
        )
    yield fits("the largest peak memory of these four", max(peaks), 1000)


def _invariance() -> Iterator[Row]:
    for text, n, target in ("SO(4)", 200, 0.1), ("S10", 200, 0.1), ("S10", 100_000, 10):
        G = st.group(text)
        X = np.random.default_rng(0).standard_normal((n, G.degree))
        yield under(
            f"`invariance_test`, {text}, {n:,} rows", seconds(partial(st.invariance_test, X, G), 3), target
        )


def _polynomial(text: str, degree: int) -> None:
    G = st.group(text)
    X, Y = np.random.default_rng(0).standard_normal((2, ROWS, G.degree))
    st.EquivariantRegressor(G, estimator=st.Tied(0.01, kernel=st.kernels.Polynomial(degree))).fit(
        X, Y
    ).predict(X)


def rows() -> Iterator[Row]:
    yield _against_all_images("D6", is_invariant=True)
    yield _against_all_images("S3 x S2", is_invariant=False)
    yield _against_all_images("C12", is_invariant=False)
    X, Y = _local(ROWS, 12)
    yield _choosing(
        "no symmetry",
        None,
        X,
        np.sin(X).sum(axis=1) + 0.1 * np.random.default_rng(1).standard_normal(ROWS),
        2,
    )
    yield _choosing("C12, 12 equivariant outputs", st.cyclic(12), X, Y, 3)
    groups = {text: st.group(text) for text in ("1^8", "C8", "D8")}
    selector = st.SymmetrySelector(groups, kernel="rbf", progress=False)
    yield under(
        "selecting among 1, C8 and D8 with the RBF kernel, 400 rows",
        seconds(lambda: selector.fit(*_local(400, 8)), 2),
        8,
    )
    yield from _shared()
    yield from _invariance()
    for text, degree in ("S207", 2), ("S50", 3), ("S16 outer O(3)", 3):
        work = f"the tied fit and its predictions, polynomial kernel of degree {degree}, {text}, 1,000 rows"
        yield under(work, seconds(lambda text=text, degree=degree: _polynomial(text, degree), 2), 10)
    setup = """
        import sympy, symtheory as st
        x = sympy.symbols("x:207")
        model = st.PolynomialModel([x[i] * sympy.Add(*x) / 207 + x[i] ** 2 * x[i - 1] for i in range(207)], x)
    """
    call = "st.predict(model, st.symmetric(207), 10**6, st.Tied(0.05, kernel=st.kernels.NeuralTangent(2)))"
    yield under("the risk of the tied NTK fit to a cubic, S207, n = 10⁶", in_new_process(setup, call)[0], 2)
    setup = "import numpy as np, symtheory as st; X = np.random.default_rng(0).standard_normal((8000, 6))"
    call = "st.EquivariantRegressor(st.dihedral(6), estimator=st.Tied(1, kernel=st.kernels.RBF(2))).fit(X, X.sum(1))"
    yield fits(
        "the peak memory of a tied fit to 8,000 rows, whose Gram matrix takes 488 MB",
        in_new_process(setup, call)[1],
        1500,
    )
    yield refusal(
        "a kernel fit to 100,000 rows",
        "import numpy as np; X = np.random.default_rng(0).standard_normal((100_000, 6)); st.EquivariantRegressor",
        "st.EquivariantRegressor(st.dihedral(6), kernel='rbf').fit(X, X)",
    )
