"""The CUDA code path: always on the stand-in, and on a real device where there is one. No igraph is needed."""

import inspect
import pickle
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import symtheory as st
from symtheory._core.backends import get_backend
from symtheory.estimators.samples import least_squares
from symtheory.montecarlo.plan import Chunk
from tests import brute, fake_cupy

THETA = brute.random_matrix((6, 6))
WHITE = st.LinearModel(THETA, 1.3, 0.7)
CORRELATED = st.LinearModel(
    THETA, input_covariance=brute.random_covariance(6, 1), noise_covariance=brute.random_covariance(6, 2)
)
GROUPS = {text: st.group(text) for text in ("1^6", "C6", "S3 x S3")}


@pytest.fixture
def stand_in(monkeypatch):
    fake_cupy.install(monkeypatch)


@pytest.fixture(params=["stand-in", pytest.param("device", marks=pytest.mark.cuda)])
def cuda(request):
    if request.param == "stand-in":
        request.getfixturevalue("stand_in")
    return get_backend("cuda")


@pytest.mark.parametrize(
    ("model", "n", "options"),
    [
        (WHITE, 20, {}),
        (WHITE, 20, {"sampler": "wishart"}),
        (WHITE, 1, {}),
        (WHITE, 20, {"estimator": "tied"}),
        (WHITE, 20, {"estimator": st.Soft(0.4), "sampler": "wishart"}),
        (CORRELATED, 20, {}),
        (CORRELATED, 20, {"sampler": "wishart"}),
    ],
)
def test_it_agrees_with_the_closed_forms(cuda, model, n, options):
    result = st.verify(model, GROUPS, n, trials=20_000, rng=0, backend="cuda", **options)
    assert {row.verdict for row in result.rows} == {"agrees"}


@pytest.mark.parametrize(
    ("model", "n", "options"),
    [
        (WHITE, 6, {"estimator": st.Projected(ridge=1)}),
        (WHITE, 3, {"estimator": st.Tied(ridge=1)}),
        (CORRELATED, 15, {"estimator": "tied"}),
        (WHITE, 20, {"inputs": st.StudentT(6)}),
        (WHITE, 20, {"inputs": "rademacher"}),
        (WHITE, 20, {"inputs": brute.random_matrix((80, 6))}),
        (WHITE, 20, {"inputs": lambda rng, shape: rng.laplace(0, 0.5**0.5, shape)}),
    ],
)
def test_it_agrees_with_the_cpu(cuda, model, n, options):
    a, b = (
        st.simulate(model, GROUPS["C6"], n, trials=4000, rng=0, backend=name, **options)
        for name in ("cuda", "cpu")
    )
    for x, y in [(a.risk, b.risk), (a.bias, b.bias)]:
        assert abs(x.mean - y.mean) < 4 * np.hypot(x.stderr, y.stderr)


@pytest.mark.parametrize(("n", "d"), [(9, 4), (4, 9), (5, 5), (400, 300)])
def test_least_squares_on_the_same_data(cuda, n, d):
    X, Y = brute.random_matrix((3, n, d)), brute.random_matrix((3, n, 2), 1)
    with cuda.computing():
        W = least_squares(cuda, cuda.array(X), cuda.array(Y), has_full_rank=True)
    assert_allclose(cuda.host(W), np.linalg.pinv(X) @ Y, atol=1e-9)


def test_the_projection_stays_on_the_device(cuda):
    G = st.symmetric(3)
    for Q in (
        st.Projection(G),
        st.Projection(brute.rotated(st.Representation(G))),
        st.Projection(G, st.Representation.sign(G)),
    ):
        W = brute.random_matrix((2, 5, *Q.shape))
        assert isinstance(Q(cuda.array(W)), cuda.xp.ndarray)
        assert_allclose(cuda.host(Q.complement(cuda.array(W))), Q.complement(W), atol=1e-12)


def test_large_draws_are_random_to_their_end(cuda):
    rng = pickle.loads(pickle.dumps(cuda)).generator(np.random.SeedSequence(0))
    normals = cuda.host(rng.standard_normal((1000, 2000)))[-10:]
    squares = cuda.host(rng.chisquare(cuda.array(np.array([[5.0], [50.0]])), (2, 10**6)))[:, -20_000:]
    assert (normals.std(), *squares.mean(axis=1)) == pytest.approx((1, 5, 50), rel=0.03)


def test_only_summaries_leave_the_device(stand_in):
    st.verify(WHITE, GROUPS, 20, trials=5000, rng=0, backend="cuda")
    assert max(fake_cupy.transfers) == WHITE.theta.size  # one map, to set up
    assert fake_cupy.transfers[-12:] == [len(GROUPS)] * 12


def test_the_stand_in_refuses_host_arrays(stand_in):
    on_device = get_backend("cuda").array(np.ones(3))
    for mix in (
        lambda: on_device + np.ones(3),
        lambda: np.ones(3) * on_device,
        lambda: np.asarray(on_device),
    ):
        with pytest.raises(TypeError):
            mix()


def test_chunks_keep_distinct_seeds_in_32_bits():
    assert (
        len({int(Chunk(64, index, 2, 2).seed(0).generate_state(1)[0]) for index in range(20_000)}) == 20_000
    )


def test_no_device_is_an_error_and_not_a_cpu_run(stand_in, monkeypatch):
    monkeypatch.setattr(sys.modules["cupy"].cuda, "is_available", lambda: False)
    with pytest.raises(ValueError, match="no CUDA device"):
        st.simulate(WHITE, GROUPS["C6"], 20, backend="cuda")
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(ValueError, match="cuda12 or cuda13"):
        st.simulate(WHITE, GROUPS["C6"], 20, backend="cuda")


def test_every_call_fits_the_installed_cupy(monkeypatch):
    cupy = pytest.importorskip("cupy")
    with monkeypatch.context() as patch:
        for name, module in fake_cupy.modules().items():
            patch.setitem(sys.modules, name, module)
        for n, options in [
            (6, {}),
            (9, {"sampler": "wishart"}),
            (9, {"estimator": st.Tied(1), "inputs": "rademacher"}),
        ]:
            st.simulate(WHITE, GROUPS["C6"], n, trials=4, backend="cuda", **options)
    for name, shapes in fake_cupy.calls.items():
        home, _, last = name.rpartition(".")
        if (
            home == "cupyx.scipy.linalg"
        ):  # importing it needs cuBLAS, so its signature is read from the source
            source = (
                Path(import_module("cupyx").__file__).parent / "scipy/linalg/_solve_triangular.py"
            ).read_text()
            assert "def solve_triangular(a, b, trans=0, lower=False," in source
        elif inspect.isfunction(function := getattr(import_module(home), last)):
            for count, keywords in shapes:
                inspect.signature(function).bind(*[None] * count, **dict.fromkeys(keywords))
    assert all(
        hasattr(cupy.ndarray, name)
        for name in vars(fake_cupy.ndarray)
        if name != "__weakref__" and name[:2] != "__"
    )
    assert all(hasattr(cupy.random.Generator, name) for name in vars(fake_cupy.Generator) if name[0] != "_")
