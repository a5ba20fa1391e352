import networkx as nx
import numpy as np
import pytest

import symtheory as st

torch = pytest.importorskip("torch")

from torch.utils.flop_counter import FlopCounterMode  # noqa: E402

from symtheory.learning.nn import EquivariantLinear, GNet  # noqa: E402

TEXTS = ["S5", "S3 x 1 x S2", "1^4", "C5", "D4 x S2", "S2 wr S3"]


def inputs(*shape):
    return torch.as_tensor(np.random.default_rng(0).standard_normal(shape))


def error(network, x, g):
    return (network(x[..., g, :]) - network(x)[..., g, :]).abs().max().item()


@pytest.mark.parametrize("text", TEXTS)
def test_the_layer_spans_exactly_the_equivariant_maps(text):
    G = st.group(text)
    Q, layer = (
        st.Projection(st.Representation(G).channels(2), st.Representation(G).channels(3)),
        EquivariantLinear(G, 2, 3).double(),
    )
    units = torch.eye(2 * G.degree, dtype=torch.float64).reshape(-1, G.degree, 2)
    maps = torch.autograd.functional.jacobian(
        lambda w: torch.func.functional_call(layer, {"weight": w}, units), layer.weight
    )
    maps = maps.reshape(*Q.shape, -1).permute(2, 0, 1).numpy()
    assert np.abs(Q.complement(maps)).max() < 1e-12
    assert len(maps) == np.linalg.matrix_rank(maps.reshape(len(maps), -1)) == Q.rank
    assert layer.bias.shape == (len(G.orbits), 3)


def trained(network, x):
    optimiser, target, losses = torch.optim.Adam(network.parameters(), 0.03), x.cumsum(-2).sin(), []
    for _ in range(30):
        optimiser.zero_grad()
        losses.append(((network(x) - target) ** 2).mean())
        losses[-1].backward()
        optimiser.step()
    assert losses[-1] < losses[0]
    return network


@pytest.mark.parametrize("text", TEXTS)
def test_equivariance_before_and_after_training(text):
    G = st.group(text)
    network, x = GNet(G, [2, 6, 2], rng=0).double(), inputs(3, 7, G.degree, 2)
    assert all(error(network, x, g) < 1e-12 for g in G.generators)
    trained(network, x)
    assert all(error(network, x, g) < 1e-12 for g in G.generators)
    outside = [G.degree - 1, *range(1, G.degree - 1), 0]
    assert (error(network, x, outside) < 1e-12) == (outside in G)


def test_the_gc_variant_keeps_the_automorphisms_within_its_group():
    G, graph, x = st.group("S2 x S3"), nx.Graph([(0, 2), (1, 4), (2, 3), (3, 4)]), inputs(7, 5, 2)
    network, automorphisms = (
        trained(GNet(G, [2, 6, 2], graph=graph, rng=0).double(), x),
        st.automorphisms(graph),
    )
    assert [error(network, x, g) < 1e-12 for g in G.elements().tolist()] == [
        g in automorphisms for g in G.elements()
    ]


def test_an_invariant_output():
    G = st.cyclic(5)
    network, x = (
        GNet(st.Projection(G, st.Representation.trivial(G)), [1, 4, 2], rng=0).double(),
        inputs(3, 5, 1),
    )
    assert network(x).shape == (3, 1, 2)
    assert torch.allclose(network(x.roll(1, -2)), network(x))


def test_clusters_cost_n_plus_m_squared():
    with FlopCounterMode(display=False) as counter:
        EquivariantLinear(st.young(np.arange(100_000) % 10), 2, 3, bias=False)(torch.zeros(4, 100_000, 2))
    assert counter.get_total_flops() == 2 * 4 * 6 * (100_000 + 10**2)


def test_the_convolution_is_the_weighted_mean_over_outgoing_edges():
    rng = np.random.default_rng(0)
    for nodes in (4, 80):  # a dense product, and gathered entries
        weights = np.zeros((nodes, nodes))
        for node in range(1, nodes):
            weights[node, rng.choice(nodes, 2, replace=False)] = rng.uniform(1, 2, 2)
        x = inputs(3, nodes, 2)
        means = GNet(st.symmetric(nodes), [2, 1], graph=weights).double().convolution(x)
        assert means.numpy() == pytest.approx(
            weights / weights.sum(axis=1, keepdims=True).clip(1) @ x.numpy()
        )


def test_a_graph_meets_a_named_group_by_name():
    G, x = st.automorphisms(nx.path_graph("abc")), inputs(2, 3, 1)
    reordered = nx.Graph([("b", "a"), ("b", "c")])
    assert error(GNet(G, [1, 4, 1], graph=reordered, rng=0).double(), x, [2, 1, 0]) < 1e-12
    with pytest.raises(ValueError, match="'z'"):
        GNet(G, [1, 1], graph=nx.path_graph("abz"))


def test_the_free_path_is_any_affine_map_and_the_penalty_its_square():
    G, x = st.cyclic(4), inputs(20, 4, 2)
    strict, relaxed = (EquivariantLinear(G, 2, 3, relaxed=flag, rng=0).double() for flag in (False, True))
    assert torch.equal(strict(x), relaxed(x))
    assert strict.penalty() == relaxed.penalty() == 0
    for parameter in relaxed.free.parameters():
        parameter.data = inputs(*parameter.shape)
    extra = (relaxed(x) - strict(x)).detach().flatten(1).numpy()
    affine = np.linalg.lstsq(np.c_[x.flatten(1), np.ones(20)], extra)[0]
    assert np.linalg.matrix_rank(affine) == 9
    assert relaxed.penalty().item() == pytest.approx((affine**2).sum())


def test_the_stiffness_trades_symmetry_for_fit():
    x = inputs(64, 3, 1)
    target = x.abs() + x.roll(1, -2) * torch.tensor([[1.0], [0], [-1]])
    losses, errors = [], []
    for stiffness in (0.001, 100):
        network = GNet(st.symmetric(3), [1, 8, 1], relaxed=True, rng=0).double()
        optimiser = torch.optim.Adam(network.parameters(), 0.05, betas=(0.8, 0.99))
        for _ in range(80):
            optimiser.zero_grad()
            loss = (network(x) - target).square().mean()
            (loss + stiffness * network.penalty()).backward()
            optimiser.step()
        losses.append(loss.item())
        errors.append(error(network, x, [1, 0, 2]))
    assert losses[0] < losses[1] / 10
    assert errors[1] < errors[0] / 10


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: EquivariantLinear(st.cyclic(3))(torch.zeros(5, 3)), "nodes, then channels"),
        (
            lambda: GNet(st.cyclic(3), [2, 1], graph=nx.path_graph(3))(torch.zeros(3, 1)),
            r"pass \(..., 3, 2\)",
        ),
        (lambda: GNet(st.cyclic(6), [1, 1], graph=nx.path_graph(3)), "3 nodes, but the symmetry acts on 6"),
        (lambda: GNet(st.cyclic(3), [1]), "the output's"),
        (lambda: GNet(st.cyclic(3), [1, 0, 1]), r"channels\[1\] is 0"),
        (lambda: EquivariantLinear(st.symmetric(10**4), relaxed=True), "the free path needs"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_wrong_types():
    for activation in ("relu", torch.nn.SiLU):
        with pytest.raises(TypeError, match="pass a function"):
            GNet(st.cyclic(3), [1, 2, 1], activation=activation)
    with pytest.raises(TypeError, match="pass a tensor"):
        GNet(st.cyclic(3), [1, 2, 1])(np.zeros((3, 1)))
