"""The CUDA code path: always on the stand-in, and on a real device where there is one. No igraph is needed."""

import inspect
import pickle
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from importlib import import_module
from multiprocessing import get_context
from unittest.mock import MagicMock

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import symtheory as st
from symtheory._core.backends import backend_of, get_backend
from symtheory._core.backends.cuda import Cuda
from symtheory.least_squares.stacks import Samples, least_squares
from symtheory.montecarlo.plan import Chunk, Plan
from symtheory.reps.projection.method import Method
from symtheory.theory.sphere.examples import polynomial_of
from tests import DATA, brute, fake_cupy
from tests.kernels.test_stacked import KERNELS, assert_same_as_alone, drawn, fits_of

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
        (CORRELATED.with_test_covariance(np.ones((6, 6)) + np.diag(range(6))), 20, {}),
        (CORRELATED, 20, {"test_inputs": 1 + brute.random_matrix((9, 6))}),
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
        (CORRELATED, 4, {"estimator": st.Relaxed(3, ridge=1)}),
        (WHITE, 15, {"estimator": st.Relaxed(3), "inputs": "rademacher"}),
        (WHITE, 20, {"inputs": "sphere"}),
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


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_stacks_of_kernel_fits_are_the_cpus(cuda, kernel):
    Q = st.Projection(st.dihedral(3)).channels(1, 2)
    assert_same_as_alone(cuda, [(Q, fit) for fit in fits_of(kernel)], *drawn(Q, 5))
    X, Y, rows = drawn(Q, 2)
    assert_same_as_alone(cuda, [(Q, st.Tied(kernel=kernel))], X, Y, rows)


@pytest.mark.parametrize(
    ("model", "estimator", "options"),
    [
        (CORRELATED, st.Tied(0.1, kernel="ntk"), {"test_inputs": brute.random_matrix((9, 6))}),
        (polynomial_of(THETA, 3, 0.5), st.Projected(0.1, kernel=KERNELS[0]), {}),
        (st.FunctionModel(np.sin, 6), st.Tied(1), {"inputs": "rademacher"}),
    ],
)
def test_nonlinear_simulations_agree_with_the_cpu(cuda, model, estimator, options):
    a, b = (
        st.simulate(model, GROUPS["C6"], 8, estimator, trials=301, rng=0, backend=name, **options)
        for name in ("cuda", "cpu")
    )
    for x, y in [(a.gain, b.gain), (a.risk, b.risk), (a.bias, b.bias)]:
        assert abs(x.mean - y.mean) < 4 * np.hypot(x.stderr, y.stderr)


COMPACT = {
    "real": lambda: st.Representation(st.symmetric(2)).outer(st.O(3)),
    "complex": lambda: st.Representation(st.SO(2)).channels(3),
    "quaternionic": lambda: st.Representation(st.SU(2)).channels(2),
}


@pytest.mark.parametrize("kind", COMPACT)
@pytest.mark.parametrize("estimator", ["projected", "tied"])
def test_compact_groups_agree_with_the_closed_forms(cuda, kind, estimator):
    Q = st.Projection(COMPACT[kind]())
    model = st.LinearModel(brute.random_matrix(Q.shape))
    assert st.verify(model, {kind: Q}, 20, estimator, trials=3000, rng=0, backend="cuda").verdict == "agrees"


def test_the_relaxed_fit_under_a_compact_group_is_the_cpus(cuda):
    Q, estimator = st.Projection(COMPACT["quaternionic"]()), st.Relaxed(3, ridge=1)
    X, Y = brute.random_matrix((2, 3, 5, 8))
    with cuda.computing():
        solver = estimator.solver(Q, cuda)
        fits = cuda.host(solver.columns_of(solver(Samples(cuda, cuda.array(X), cuda.array(Y)))))
    assert_allclose(fits.T, [estimator.fit(Q, *data).ravel() for data in zip(X, Y, strict=True)], atol=1e-10)


S3, GRID = st.Representation(st.symmetric(3)), st.group("grid(3, 4)")
METHODS = {
    "Unconstrained": lambda: st.Projection(st.trivial(4)),
    "Orbitals": lambda: st.Projection(GRID),
    "Orbitals, signed": lambda: st.Projection(S3, st.Representation.sign(S3.group)),
    "Orbitals, by the FFT": lambda: st.Projection(st.group("grid(15, 17) x D37")),
    "Orbitals, on a few nodes each": lambda: st.Projection(st.group("S2^3 x C3 x S4 x 1^30")),
    "ClusterMeans": lambda: st.Projection(st.group("S9 x S8")),
    "Channels": lambda: st.Projection(st.cyclic(4)).channels(2, 3),
    "Kronecker": lambda: st.Projection(S3.outer(st.O(3))),
    "Kronecker, wide": lambda: st.Projection(st.Representation(st.SO(2)).outer(st.group("S2 x 1"))),
    "IsotypicBlocks": lambda: st.Projection(brute.rotated(S3)),
    "IsotypicBlocks, quaternionic": lambda: st.Projection(st.SU(2)),
}
ESTIMATORS = [st.Projected(), st.Projected(2), st.Soft(0.3, 1), st.Tied(), st.Tied(2), st.Relaxed(3, 1)]


def test_every_method_and_estimator_is_listed():
    def descendants(cls):
        found = {child for child in cls.__subclasses__() if child.__module__.startswith("symtheory.")}
        return found.union(*map(descendants, found))

    assert {type(build().method) for build in METHODS.values()} == descendants(Method)
    public = {cls for cls in descendants(st.Estimator) if hasattr(st, cls.__name__)}
    assert {*map(type, ESTIMATORS), st.Averaged, st.Augmented, st.Shared} == public


@pytest.mark.parametrize("method", METHODS)
def test_the_projection_stays_on_the_device(cuda, method):
    Q = METHODS[method]()
    W = brute.random_matrix((2, 5, *Q.shape))
    assert isinstance(Q(cuda.array(W)), cuda.xp.ndarray)
    assert_allclose(cuda.host(Q.complement(cuda.array(W))), Q.complement(W), atol=1e-12)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [2, 25])
def test_each_fit_is_the_cpus(cuda, method, n):
    Q = METHODS[method]()
    X, Y = (brute.random_matrix((3, n, size), seed) for seed, size in enumerate(Q.shape))
    for estimator in ESTIMATORS:
        with cuda.computing():
            solver = estimator.solver(Q, cuda)
            fits = cuda.host(solver.columns_of(solver(Samples(cuda, cuda.array(X), cuda.array(Y)))))
        expected = [estimator.fit(Q, *data).ravel() for data in zip(X, Y, strict=True)]
        assert_allclose(fits.T, expected, atol=1e-8, err_msg=str(estimator))


@pytest.mark.parametrize(
    "estimator",
    [st.Averaged(2), st.Augmented(2), st.Shared(kernel="rbf"), st.Tied(1, kernel=lambda A, B: A @ B.T)],
    ids=["averaged", "augmented", "shared", "own kernel"],
)
def test_what_does_not_run_on_the_device_says_so(cuda, estimator):
    with pytest.raises(ValueError, match="on the CPU"):
        st.simulate(WHITE, GROUPS["C6"], 20, estimator, backend="cuda")


@pytest.mark.parametrize(("n", "d"), [(9, 4), (4, 9), (5, 5), (400, 300)])
def test_least_squares_on_the_same_data(cuda, n, d):
    X, Y = brute.random_matrix((3, n, d)), brute.random_matrix((3, n, 2), 1)
    with cuda.computing():
        W = least_squares(cuda, cuda.array(X), cuda.array(Y), has_full_rank=True)
    assert_allclose(cuda.host(W), np.linalg.pinv(X) @ Y, atol=1e-9)


def test_large_draws_are_random_to_their_end(cuda):
    rng = cuda.generator(np.random.SeedSequence(0))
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


def test_an_old_cupy_is_refused(stand_in, monkeypatch):
    monkeypatch.setattr(sys.modules["cupy"], "__version__", "14.0.1")
    with pytest.raises(ValueError, match=r"needs CuPy 14\.1 or later"):
        st.simulate(WHITE, GROUPS["C6"], 20, backend="cuda")


def test_the_stand_in_loses_wide_products_and_the_backend_does_not(stand_in):
    cuda, matrix = get_backend("cuda"), sparse.csr_array([[2.0]])
    wide = cuda.array(np.ones((1, fake_cupy.WIDEST_PRODUCT + 3)))
    bare = fake_cupy.csr_matrix(tuple(map(cuda.array, (matrix.data, matrix.indices, matrix.indptr))), (1, 1))
    assert cuda.host(bare @ wide)[0, -4:].tolist() == [2, 0, 0, 0]
    assert np.array_equal(cuda.host(cuda.sparse(matrix) @ wide), np.full(wide.shape, 2))


def test_a_full_batch_is_right(cuda):
    assert Plan(cuda, {13: 2}, 1, limit=Cuda.chunk_trials).batch_size(13) <= fake_cupy.WIDEST_PRODUCT
    model, trials = st.LinearModel([[1, 0], [0, 2]], sigma_noise=2), fake_cupy.WIDEST_PRODUCT + 50_000
    gain = st.simulate(
        model, st.symmetric(2), 13, trials=trials, sampler="wishart", backend="cuda", rng=0
    ).gain
    assert abs(gain.mean - 0.3) < 4 * gain.stderr < 0.01


def test_chunks_run_on_the_callers_device_and_stream(stand_in):
    seen = []

    def inputs(rng, shape):
        seen.append((fake_cupy.current.device, fake_cupy.current.stream, threading.current_thread()))
        return rng.standard_normal(shape)

    with fake_cupy.Device(1), (stream := fake_cupy.Stream()), ThreadPoolExecutor(1) as pool:
        for executor in (None, pool):
            st.simulate(WHITE, GROUPS["C6"], 20, trials=4, inputs=inputs, backend="cuda", executor=executor)
        assert seen[1] == (1, stream, threading.current_thread())
        assert seen[3] == (1, stream, pool.submit(threading.current_thread).result())
        on_device = get_backend("cuda").array(np.ones(2))
    assert backend_of(on_device).device == 1
    assert (
        len({backend_of(on_device), backend_of(on_device), get_backend("cuda"), backend_of(np.ones(2))}) == 3
    )


@pytest.mark.parametrize(("n", "d"), [(9, 4), (4, 9), (5, 5), (1, 1), (40, 35)])
def test_the_minimum_norm_fit_at_any_rank(cuda, n, d):
    X, Y = np.sign(brute.random_matrix((300, n, d))), brute.random_matrix((300, n, 2), 1)
    X[0] = 0
    X[1:7, :, 0] *= np.geomspace(1e-1, 1e-6, 6)[:, None]
    with cuda.computing():
        W = cuda.host(cuda.minimum_norm(cuda.array(X), cuda.array(Y)))
    expected = np.linalg.pinv(X, 1e-10) @ Y
    assert np.all(np.abs(W - expected) <= 1e-9 * np.abs(expected).max(axis=(1, 2), keepdims=True))


@pytest.mark.parametrize("n", [10, 45, 80])
@pytest.mark.parametrize("scale", [1, 1e-3])
def test_repeated_rows_with_an_offset_and_unlike_units_stay_on_the_device(cuda, monkeypatch, n, scale):
    rng = np.random.default_rng(0)
    rows = (60 + 10 * rng.standard_normal((150, 30))) * [scale, *[1] * 29]
    X, Y = rows[rng.integers(150, size=(50, n))], rng.standard_normal((50, n, 2))
    expected = np.linalg.pinv(X, 1e-10) @ Y
    monkeypatch.setattr(Cuda, "_by_lapack", None)
    with cuda.computing():
        W = cuda.host(cuda.minimum_norm(cuda.array(X), cuda.array(Y)))
    assert np.all(np.abs(W - expected) <= 1e-9 * np.abs(expected).max(axis=(1, 2), keepdims=True))


def test_discrete_inputs_need_few_decompositions(stand_in, monkeypatch):
    decomposed, linalg = [], sys.modules["cupy"].linalg
    monkeypatch.setattr(
        linalg, "eigh", lambda gram, eigh=linalg.eigh: decomposed.append(len(gram)) or eigh(gram)
    )
    st.simulate(WHITE, GROUPS["C6"], 10, trials=3000, rng=0, inputs="rademacher", backend="cuda")
    assert 0 < sum(decomposed) < 300


def test_eigenvectors_that_did_not_converge_are_not_used(stand_in, monkeypatch):
    cuda, X = get_backend("cuda"), brute.random_matrix((3, 8, 2)) @ brute.random_matrix((2, 4))
    monkeypatch.setattr(cuda.xp.linalg, "eigh", lambda gram: (None, 0 * gram + cuda.xp.eye(4)))
    with cuda.computing():
        W = cuda.host(cuda.minimum_norm(cuda.array(X), cuda.array(X)))
    assert_allclose(W, np.linalg.pinv(X, 1e-10) @ X, atol=1e-12)


def test_given_rows_are_uploaded_once(stand_in, monkeypatch):
    monkeypatch.setattr(Cuda, "chunk_trials", 100)
    st.simulate(WHITE, GROUPS["C6"], 10, trials=500, inputs=brute.random_matrix((77, 6)), backend="cuda")
    assert fake_cupy.uploads.count(77 * 6) == 1


def test_only_the_workers_need_a_device(monkeypatch):
    class Elsewhere:
        def submit(self, function, *arguments):
            with monkeypatch.context() as patch, ThreadPoolExecutor(1) as pool:
                fake_cupy.install(patch)
                return pool.submit(function, *pickle.loads(pickle.dumps(arguments)))

    run = partial(st.simulate, WHITE, GROUPS["C6"], 20, "tied", trials=100, rng=0, backend="cuda")
    monkeypatch.setitem(sys.modules, "cupy", None)
    there = run(executor=Elsewhere())
    fake_cupy.install(monkeypatch)
    assert there.gain == run().gain


@pytest.mark.cuda
def test_a_process_pool_gives_the_same_numbers_or_says_why_not():
    run = partial(st.simulate, WHITE, GROUPS["C6"], 20, trials=1000, rng=0, backend="cuda")
    here = run()
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert run(executor=pool).gain.mean == pytest.approx(here.gain.mean, rel=1e-12)
    with ProcessPoolExecutor(1, get_context("fork")) as pool, pytest.raises(ValueError, match="spawn"):
        run(executor=pool)


def test_the_work_is_cut_to_a_fixed_memory(stand_in, monkeypatch):
    plan = Plan(Cuda, {13: 7, 900: 10**5}, symmetries=500, limit=Cuda.chunk_trials)
    assert Cuda.memory / 2 < plan.bytes_per_worker(10**9) <= Cuda.memory
    monkeypatch.setattr(fake_cupy, "free_bytes", 2**20)
    with pytest.raises(ValueError, match="on CUDA device 0, which has 1 MB free"):
        st.simulate(WHITE, GROUPS["C6"], 20, backend="cuda")


def test_the_gpu_check_passes_and_needs_no_unix_module(stand_in, monkeypatch):
    monkeypatch.setitem(sys.modules, "resource", None)
    monkeypatch.setattr(Cuda, "chunk_trials", 5000)
    monkeypatch.syspath_prepend(DATA.parents[1])
    gpu = import_module("benchmarks.gpu")
    assert gpu.full_batch_is_right()
    assert gpu.is_right(3, 20, 2000)


def test_every_call_fits_the_installed_cupy(monkeypatch):
    cupy = pytest.importorskip("cupy")
    with monkeypatch.context() as patch:
        fake_cupy.install(patch)
        for n, options in [
            (6, {}),
            (9, {"sampler": "wishart"}),
            (6, {"estimator": "tied", "inputs": "rademacher"}),
        ]:
            st.simulate(WHITE, GROUPS["C6"], n, trials=40, backend="cuda", rng=0, **options)
    if not cupy.cuda.is_available():  # cuBLAS may be missing too, and a signature does not need it
        monkeypatch.setitem(vars(cupy.cuda), "cublas", MagicMock())
    for name in fake_cupy.FUNCTIONS:
        home, _, last = name.rpartition(".")
        if inspect.isfunction(function := getattr(import_module(home), last)):
            for count, keywords in fake_cupy.calls.get(name, ()):
                inspect.signature(function).bind(*[None] * count, **dict.fromkeys(keywords))
    for fake, real in [
        (fake_cupy.ndarray, cupy.ndarray),
        (fake_cupy.Generator, cupy.random.Generator),
        (fake_cupy.Device, cupy.cuda.Device),
    ]:
        assert {name for name in vars(fake) if not name.startswith("_")} <= set(dir(real))
