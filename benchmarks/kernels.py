"""Kernels."""

from collections.abc import Iterator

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


def _choosing() -> Row:
    X = np.random.default_rng(0).standard_normal((ROWS, 12))
    y = np.sin(X).sum(axis=1) + 0.1 * np.random.default_rng(1).standard_normal(ROWS)
    grid = {"alpha": np.logspace(-8, 1, 10), "gamma": np.logspace(-4, 0, 7)}
    ours, peer = st.EquivariantRegressor(kernel="rbf"), GridSearchCV(KernelRidge(kernel="rbf"), grid)
    times = side_by_side(lambda: ours.fit(X, y), lambda: peer.fit(X, y), repeats=2)
    return faster(
        "choosing length and ridge, no symmetry, 1,000 rows", times[0], "GridSearchCV, 70 points", times[1], 2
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
    yield _choosing()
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
