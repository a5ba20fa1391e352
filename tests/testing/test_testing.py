import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import symtheory as st
from symtheory.reps.projection.unconstrained import Unconstrained
from symtheory.reps.rules.rule import Defining
from symtheory.testing import NotEquivariantError, assert_equivariant, check_projection, check_representation


def lengths(X):
    return np.linalg.norm(X, axis=1)


def test_equivariant_functions_pass_and_others_get_a_counterexample():
    invariant = st.Projection(st.O(3), st.Representation.trivial(st.O(3)))
    assert_equivariant(lengths, invariant)

    def cross(X):
        return np.cross(X[:, :, 0], X[:, :, 1])

    assert_equivariant(cross, st.SO(3), channels=2)
    with pytest.raises(NotEquivariantError, match="differ by") as caught:
        assert_equivariant(cross, st.O(3), channels=2)
    g, x = caught.value.element, caught.value.x
    assert_allclose(caught.value.actual, cross((g @ x)[None])[0])
    assert_allclose(caught.value.expected, -caught.value.actual)


def test_a_slight_violation_is_found():
    with pytest.raises(NotEquivariantError):
        assert_equivariant(lambda X: X * [1, 1, 1 + 1e-6], st.cyclic(3))


def test_layers_are_checked_in_their_own_precision():
    torch = pytest.importorskip("torch")
    layer = torch.nn.Linear(6, 6, bias=False)
    Q = st.Projection(st.group("S2 outer SO(3)"))
    with pytest.raises(NotEquivariantError):
        assert_equivariant(layer, Q)
    layer.weight.data = Q(layer.weight.data.T).T
    assert_equivariant(layer, Q)
    assert_equivariant(torch.tanh, st.symmetric(3), torch.arange(6.0).reshape(2, 3))


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (lambda X: X[:, :2], "shape"),
        (lambda X: X * np.nan, "finite"),
        (lambda X, rng=np.random.default_rng(0): X * rng.random(), "different results"),  # noqa: B008
    ],
)
def test_functions_that_cannot_be_judged(f, message):
    with pytest.raises(ValueError, match=message):
        assert_equivariant(f, st.SO(3))


def test_a_zero_function_gets_a_warning():
    with pytest.warns(UserWarning, match="says little"):
        assert_equivariant(np.zeros_like, st.SO(3))


def test_the_laws_catch_too_large_and_too_small_a_range():
    Q = st.Projection(st.SO(2))
    Q.method = Unconstrained(Q.shape)
    with pytest.raises(AssertionError, match="commutes"):
        check_projection(Q)
    Q.method = st.Projection(st.O(2)).method
    with pytest.raises(AssertionError, match="keeps every"):
        check_projection(Q)


def test_the_laws_catch_a_map_that_is_no_homomorphism():
    class Transposed(Defining):
        def at(self, g):
            return super().at(g).T

    with pytest.raises(AssertionError, match="gh"):
        check_representation(st.Representation._of(Transposed(st.SO(3))))


def test_only_the_strategies_need_hypothesis():
    script = (
        "import sys; sys.modules['hypothesis'] = None; import symtheory as st; "
        "st.testing.check_projection(st.SO(2)); assert 'torch' not in sys.modules; st.testing.groups()"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert "pip install hypothesis" in done.stderr


@pytest.mark.parametrize("offset", [0, 300, 1e4, 3e4])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_no_offset_hides_a_layer_without_symmetry(dtype, offset):
    weights = np.random.default_rng(0).normal(size=(5, 5)) / 2
    with pytest.raises((NotEquivariantError, ValueError), match=r"not equivariant|precision"):
        assert_equivariant(lambda X: (X @ weights + offset).astype(dtype), st.symmetric(5))
    if dtype != np.float16 or not offset:
        assert_equivariant(
            lambda X: (X + X.sum(axis=1, keepdims=True) + offset).astype(dtype), st.symmetric(5)
        )


def test_no_large_channel_hides_a_small_one():
    def layer(X):
        return np.stack([1e4 * X, X[:, ::-1]], axis=2).astype(np.float32)

    with pytest.raises(NotEquivariantError):
        assert_equivariant(layer, st.cyclic(5))


def two_channels(first, second, dtype):
    torch = pytest.importorskip("torch")

    def f(X):
        X = X.to(getattr(torch, dtype))
        return torch.stack(torch.broadcast_tensors(first(X), second(X)), -1)

    return f, torch.randn(8, 5, generator=torch.Generator().manual_seed(0))


def total(X):
    """Sum column by column, so that the rounding depends on the order of the nodes."""
    return sum(X[:, [i]] for i in range(X.shape[1]))


@pytest.mark.parametrize(
    ("dtype", "offset", "size"), [("float32", 101325, 100), ("float32", 0, 1e6), ("bfloat16", 0, 10)]
)
def test_each_channel_is_judged_by_its_own_size(dtype, offset, size):
    f, X = two_channels(
        lambda X: offset + size * X, lambda X: 0.1 * X * X.new_tensor([1, 1.25, 1.5, 1.75, 2]), dtype
    )
    with pytest.raises(NotEquivariantError):
        assert_equivariant(f, st.symmetric(5), X)
    with pytest.raises(NotEquivariantError):
        assert_equivariant(
            lambda X: f(X).flatten(1),
            st.Projection(st.symmetric(5), st.Representation(st.symmetric(5)).channels(2)),
            X,
        )


@pytest.mark.parametrize("dtype", ["float64", "float32", "bfloat16"])
@pytest.mark.parametrize(
    "channel",
    [
        lambda X: 0 * X,
        lambda X: 0 * X + 1e5,
        lambda X: total(X.softmax(1)),
        lambda X: total(X - total(X) / 5),
        lambda X: total(X + 30) - total(X.flip(1) + 30),
        lambda X: 1e-3 * (X * total(X)).tanh(),
    ],
    ids=["zero", "constant", "constant but for rounding", "only rounding", "rounding of an offset", "small"],
)
def test_a_channel_with_little_in_it_raises_no_alarm(channel, dtype):
    f, X = two_channels(lambda X: 100 * X, channel, dtype)
    for seed in range(5):
        assert_equivariant(f, st.symmetric(5), X, rng=seed)


def test_a_module_is_left_as_it_was_and_checked_in_both_modes():
    torch = pytest.importorskip("torch")
    network = torch.nn.Sequential(torch.nn.BatchNorm1d(3), torch.nn.Dropout().eval())
    assert_equivariant(network, st.cyclic(3))
    variances = network[0].running_var.copy_(torch.tensor([1.0, 9.0, 25.0]))
    with pytest.raises(NotEquivariantError, match="in evaluation mode, although it passes in training mode"):
        assert_equivariant(network, st.cyclic(3))
    assert network[0].running_var is variances
    assert (variances.tolist(), network[0].num_batches_tracked) == ([1, 9, 25], 0)
    assert [part.training for part in network.modules()] == [True, True, False]
