"""Networks and projections of tensors on a CUDA device, against the CPU."""

import copy

import numpy as np
import pytest

import symtheory as st

torch = pytest.importorskip("torch")

from symtheory.learning.nn import GNet  # noqa: E402
from tests.learning.nn.test_networks_in_pytorch import KINDS, NETWORKS  # noqa: E402
from tests.montecarlo.test_cuda import METHODS  # noqa: E402

pytestmark = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")]

VECTOR = st.Representation(st.O(3))
ALL = NETWORKS | KINDS | {"products": lambda: GNet(st.Projection(VECTOR, VECTOR.tensor(VECTOR)), [2, 3, 1])}


@pytest.fixture(params=ALL)
def build(request):
    torch.manual_seed(0)
    return ALL[request.param]


def test_outputs_and_gradients_are_the_cpus(build):
    host = build().double()
    device, x = copy.deepcopy(host).cuda(), torch.randn(4, *host.in_shape, dtype=torch.float64)
    for network, inputs in ((host, x), (device, x.cuda())):
        network(inputs).square().sum().backward()
    torch.testing.assert_close(device(x.cuda()).cpu(), host(x))
    for expected, parameter in zip(host.parameters(), device.parameters(), strict=True):
        torch.testing.assert_close(parameter.grad.cpu(), expected.grad)


@pytest.mark.parametrize("assign", [False, True])
def test_a_checkpoint_moves_between_devices(build, assign):
    with torch.device("cuda"):
        source = build()
        x = torch.randn(4, *source.in_shape)
    torch.save(source.state_dict(), "saved.pt")
    for place in ("cpu", "cuda"):
        network = build() if assign else build().to(place)
        network.load_state_dict(torch.load("saved.pt", map_location=place, weights_only=True), assign=assign)
        torch.testing.assert_close(network(x.to(place)).cpu(), source(x).cpu())


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_and_autocast(build, dtype):
    network = build().cuda()
    x = torch.randn(4, *network.in_shape).cuda()
    expected = network(x)
    with torch.autocast("cuda", dtype):
        mixed = network(x)
    mixed.sum().backward()
    for y in (mixed, network.to(dtype)(x.to(dtype))):
        assert (y - expected).norm() < 8 * torch.finfo(dtype).eps * expected.norm()


@pytest.mark.parametrize("kind", KINDS)
def test_compiling_the_whole_graph(kind):
    network = KINDS[kind]().cuda()
    x = torch.randn(4, *network.in_shape).cuda()
    torch.compiler.reset()
    torch.testing.assert_close(torch.compile(network, fullgraph=True)(x), network(x))


@pytest.mark.parametrize("method", METHODS)
def test_a_tensor_is_projected_where_it_is(method):
    Q = METHODS[method]()
    W = np.random.default_rng(0).standard_normal((3, *Q.shape))
    torch.testing.assert_close(Q(torch.tensor(W).cuda()), torch.tensor(Q(W)).cuda())
