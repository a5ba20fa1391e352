"""Networks as PyTorch users handle them: saved, cast, seeded, distributed and compiled."""

import copy
import gc
import sys
from functools import partial

import networkx as nx
import numpy as np
import pytest

import symtheory as st
from tests import DATA

torch = pytest.importorskip("torch")

from torch.nn.utils import parametrizations, prune  # noqa: E402

from symtheory.learning.nn import EquivariantLinear, GNet  # noqa: E402


def pairs(G):
    return st.Projection(G, st.Representation(G).tensor(G))


NETWORKS = {
    "clusters": lambda: GNet(st.young([1, 0, 2, 1, 0, 1]), [2, 3, 1]),
    "no symmetry": lambda: GNet(st.trivial(4), [2, 3, 1]),
    "orbitals": lambda: GNet(st.group("C3 x (S2 wr S2)"), [2, 2, 3, 1]),
    "one group twice": lambda: GNet(st.Projection(st.dihedral(5), st.dihedral(5)), [2, 3, 1]),
    "invariant": lambda: GNet(
        st.Projection(st.cyclic(5), st.Representation.trivial(st.cyclic(5))), [2, 3, 2]
    ),
    "pairs": lambda: GNet(pairs(st.symmetric(4)), [2, 3, 1]),
    "graph": lambda: GNet(
        st.group("S2 x S2"), [2, 3, 1], graph=nx.DiGraph([(0, 1, {"weight": 2}), (0, 2), (2, 3), (1, 0)])
    ),
    "layer": lambda: EquivariantLinear(st.group("S3 x S3"), 2, 3, bias=False),
}
LATER = {
    "relaxed": lambda: GNet(st.group("C3 x S2"), [2, 3, 1], relaxed=True),
    "shifts": lambda: GNet(st.grid_shifts(12, 11), [1, 2, 1]),
    "points": lambda: GNet(st.group("(S2 x 1) outer O(3)"), [1, 2, 1]),
    "signed points": lambda: GNet(
        st.Representation(st.group("S2 x 1")).outer(sign_on(st.cyclic(2), [1, -1])), [1, 2, 1]
    ),
    "determinants": lambda: GNet(st.Projection(st.SO(3), st.Representation.trivial(st.SO(3))), [3, 3, 1]),
}


def sign_on(G, signs):
    return st.Representation(G, [np.diag(signs)])


SAVED = {
    version: torch.load(DATA / f"networks_{version}.pt", weights_only=True)
    for version in ("0.1.0", "0.2.0", "0.3.0", "0.4.0")
}


@pytest.mark.parametrize(
    ("name", "version"),
    [*((name, version) for name in NETWORKS | LATER for version in ("0.2.0", "0.3.0")), ("graph", "0.4.0")],
)
def test_released_checkpoints_give_the_same_outputs_also_when_saved_again(name, version):
    saved, (network, again) = SAVED[version][name], ((NETWORKS | LATER)[name]() for _ in range(2))
    network.load_state_dict(saved["state"])
    again.load_state_dict(network.state_dict())
    torch.testing.assert_close(again(saved["x"]), saved["y"])


@pytest.mark.parametrize("name", NETWORKS)
def test_checkpoints_of_the_first_release_give_the_same_outputs(name):
    saved, network = SAVED["0.1.0"][name], NETWORKS[name]()
    with pytest.warns(UserWarning, match="symmetry is not checked"):
        network.load_state_dict(saved["state"])
    torch.testing.assert_close(network(saved["x"]), saved["y"])


def test_parameters_alone_are_not_taken_for_an_old_checkpoint():
    source, network, x = LATER["relaxed"](), LATER["relaxed"](), torch.randn(3, 5, 2)
    network.load_state_dict(dict(source.named_parameters()))
    assert torch.equal(network(x), source(x))


def test_a_seed_gives_the_normal_numbers_that_it_always_gave():
    network = GNet(st.group("D4 x S2"), [2, 3, 1], rng=0)
    seeded = dict(SAVED["0.1.0"]["seeded"])
    torch.testing.assert_close(network.layers[0].weight * 5**0.5, seeded["layers.0.weight"] * 4**0.5)
    torch.testing.assert_close(network.layers[1].weight * 4**0.5, seeded["layers.1.weight"] * 6**0.5)


@pytest.mark.parametrize("text", ["S60", "S6^10", "1^60", "S2 wr 1^30", "C60", "C150"])
def test_no_group_lets_the_links_outrun_a_nodes_own_weight(text):
    """A step of Adam moves every weight equally far, so on a constant input all links add up."""
    layer = EquivariantLinear(st.group(text), bias=False, relaxed=True)
    for parameter in layer.parameters():
        torch.nn.init.ones_(parameter)
    own, links, free = 1, 1, 1
    assert layer(torch.ones(layer.in_shape)).detach().numpy() == pytest.approx(own + links + free, abs=0.05)


@pytest.mark.parametrize(
    "text", ["C130", "D130", "D131", "grid(6, 22)", "grid(4, 3, 11)", "D12 outer D11", "residues"]
)
@pytest.mark.parametrize("is_one_object", [True, False])
def test_a_convolution_takes_the_checkpoint_of_the_dense_layer(text, is_one_object, monkeypatch):
    residues = st.Group([[(a * i + 1) % 131 for i in range(131)] for a in (1, 53)])
    G = residues if text == "residues" else st.group(text)
    names = np.random.default_rng(0).permutation(G.degree)
    G = st.Group([names[np.array(g)[np.argsort(names)]].tolist() for g in G.generators])
    Q = st.Projection(G) if is_one_object else st.Projection(G, G)
    layer = EquivariantLinear(Q, 2, 3).double()
    monkeypatch.setattr("symtheory.learning.nn.layers._LARGE_GRID", 1000)
    dense, x = EquivariantLinear(Q, 2, 3).double(), torch.randn(4, G.degree, 2, dtype=torch.float64)
    assert type(layer.mixing) is not type(dense.mixing)
    layer.load_state_dict(dense.state_dict())
    torch.testing.assert_close(layer(x), dense(x))
    assert layer(x[:0]).shape == (0, G.degree, 3)


def in_a_row(phi):
    return st.Representation(st.symmetric(3)).outer(phi)


def about(axis):
    """Turns about an axis."""
    return st.Projection.from_matrices(algebra=[np.cross(np.eye(3), axis)])


@pytest.mark.parametrize(
    ("saved", "other"),
    [
        (lambda: st.group("S3 x S3"), lambda: st.group("S2 x S4")),
        (lambda: st.young([0, 0, 1, 1]), lambda: st.young([0, 1, 0, 1])),
        (lambda: st.cyclic(5), lambda: st.Group([[2, 0, 4, 1, 3]])),
        (lambda: sign_on(st.cyclic(2), [1, -1]), lambda: sign_on(st.cyclic(2), [-1, 1])),
        (lambda: in_a_row(about([0, 0, 1]).phi), lambda: in_a_row(about([0, 1, 0]).phi)),
        (lambda: about([0, 0, 1]), lambda: about([0, 0.01, 1])),
        (lambda: about([1, 2, 3]), lambda: about([1, 2, 3.1])),
    ],
)
def test_a_checkpoint_of_another_symmetry_is_refused_and_changes_nothing(saved, other):
    source, layer = EquivariantLinear(saved(), rng=0), EquivariantLinear(other(), rng=1)
    assert source.weight.shape == layer.weight.shape
    before = layer.weight.clone()
    with pytest.raises(RuntimeError, match="another symmetry"):
        layer.load_state_dict(source.state_dict(), strict=False)
    assert torch.equal(layer.weight, before)


def test_other_generators_of_the_same_group_take_the_checkpoint():
    source, network = GNet(st.cyclic(5), [1, 2, 1]), GNet(st.Group([[2, 3, 4, 0, 1]]), [1, 2, 1])
    network.load_state_dict(source.state_dict())
    x = torch.randn(3, 5, 1)
    assert torch.equal(network(x), source(x))


def on_graph(edges):
    graph = nx.empty_graph(4)
    graph.add_weighted_edges_from(edges)
    return GNet(st.symmetric(4), [2, 3, 1], graph=graph)


@pytest.mark.parametrize("edges", [[(0, 1, 1), (1, 3, 2)], [(0, 1, 1), (1, 2, 2.01)]])
def test_a_checkpoint_of_another_graph_is_refused_and_changes_nothing(edges):
    state, network = on_graph([(0, 1, 1), (1, 2, 2)]).state_dict(), on_graph(edges)
    before = copy.deepcopy(network.state_dict())
    with pytest.raises(RuntimeError, match=r"another graph.*delete its entry convolution\.graph"):
        network.load_state_dict(state, strict=False)
    torch.testing.assert_close(network.state_dict(), before)
    on_graph([(2, 1, 0.2), (1, 0, 0.1)]).load_state_dict(state)  # the same means
    del state["convolution.graph"]
    network.load_state_dict(state)


def test_a_checkpoint_of_a_point_group_in_another_setting_is_refused():
    with pytest.raises(RuntimeError, match="another symmetry"):
        GNet(st.point_group("C3v"), [1, 2, 1]).load_state_dict(
            GNet(st.point_group("3m"), [1, 2, 1]).state_dict()
        )


def mixed_up(phi, seed):
    """The equivariant maps of φ, with other bases of its irreducibles, as another machine might find."""
    Q, rng = st.Projection(phi), np.random.default_rng(seed)
    layer = EquivariantLinear(Q, 2, 2, rng=0).double()
    state = layer.state_dict()
    for side, axis in (("analysis", 0), ("synthesis", 1)):
        turn = np.linalg.svd(Q(rng.standard_normal(Q.shape)))
        matrix = getattr(layer.mixing, side).matrix.toarray()
        matrix = matrix @ turn.U @ turn.Vh if axis == 0 else turn.U @ turn.Vh @ matrix
        state[f"mixing.{side}_places"] = torch.tensor(np.indices(matrix.shape).reshape(2, -1))
        state[f"mixing.{side}_values"] = torch.tensor(matrix.ravel())
    return state


def test_a_checkpoint_keeps_its_meaning_where_the_bases_come_out_differently():
    phi, x = st.Representation(st.SO(2)).channels(2), torch.randn(3, 4, 2, dtype=torch.float64)
    there, here = (EquivariantLinear(phi, 2, 2, rng=0).double() for _ in range(2))
    there.load_state_dict(mixed_up(phi, 0))
    assert torch.equal(there.weight, here.weight)
    assert not torch.allclose(there(x), here(x))
    torch.save(there.state_dict(), "there.pt")
    here.load_state_dict(torch.load("there.pt", weights_only=True))
    torch.testing.assert_close(here(x), there(x), rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    "parametrise", [parametrizations.weight_norm, lambda layer: prune.identity(layer, "weight")]
)
def test_a_parametrised_weight_takes_its_bases_along(parametrise):
    phi, x = st.Representation(st.SO(2)).channels(2), torch.randn(3, 4, 2, dtype=torch.float64)
    there, here = (EquivariantLinear(phi, 2, 2, rng=0).double() for _ in range(2))
    there.load_state_dict(mixed_up(phi, 0))
    parametrise(here).load_state_dict(parametrise(there).state_dict())
    torch.testing.assert_close(here(x), there(x))


def test_a_parametrised_weight_of_an_older_scale_is_refused():
    layer = parametrizations.weight_norm(NETWORKS["layer"]())
    with pytest.raises(RuntimeError, match="no parametrisation"):
        layer.load_state_dict(layer.state_dict() | {"symmetry": SAVED["0.2.0"]["layer"]["state"]["symmetry"]})


def test_a_reset_does_not_zero_a_parametrised_weight():
    layer = parametrizations.weight_norm(NETWORKS["layer"]())
    layer.reset_parameters()
    assert layer.weight.abs().min() > 0


KINDS = {
    "clusters, few edges": lambda: GNet(st.young(np.arange(70) % 3), [2, 3, 1], graph=nx.path_graph(70)),
    "orbitals, relaxed": lambda: GNet(st.cyclic(4), [2, 3, 1], graph=nx.cycle_graph(4), relaxed=True),
    "shifts": lambda: GNet(st.grid_shifts(12, 11), [2, 3, 1]),
    "gates": lambda: GNet(
        st.Representation(st.symmetric(3)).outer(st.SO(3)), [2, 3, 1], graph=nx.path_graph(3)
    ),
}


@pytest.fixture(params=KINDS)
def build(request):
    torch.manual_seed(0)
    return KINDS[request.param]


def sample(network):
    return torch.randn(4, *network.in_shape)


def test_torch_seeds_the_weights(build):
    networks = []
    for seed in (1, 1, 2):
        torch.manual_seed(seed)
        networks.append(build())
    x = sample(networks[0])
    assert torch.equal(networks[0](x), networks[1](x))
    assert not torch.allclose(networks[0](x), networks[2](x))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_and_autocast(build, dtype):
    network = build()
    x = sample(network)
    expected, tolerance = network(x), 8 * torch.finfo(dtype).eps
    with torch.autocast("cpu", dtype):
        mixed = network(x)
    mixed.sum().backward()
    for y in (mixed, copy.deepcopy(network).to(dtype)(x.to(dtype))):
        assert y.dtype == dtype
        assert (y - expected).norm() < tolerance * expected.norm()


@pytest.mark.parametrize("text", ["S300 wr S2", "S100000"])
def test_half_precision_with_large_orbits(text):
    layer = EquivariantLinear(st.group(text), rng=0)
    x = 1 + torch.rand(layer.in_shape, generator=torch.Generator().manual_seed(0))
    expected = layer(x)
    torch.testing.assert_close(layer.half()(x.half()).float(), expected, rtol=0, atol=2e-3)


def test_long_vectors_do_not_overflow_a_gate():
    network, x = GNet(st.O(3), [1, 4, 1], rng=0), torch.full((3, 1), 2000.0)
    expected = network(x)
    torch.testing.assert_close(network.half()(x.half()).float(), expected, rtol=0.02, atol=0)


@pytest.mark.parametrize("assign", [False, True])
def test_a_network_built_without_memory_is_whole_after_loading(build, assign):
    source = build()
    with torch.device("meta"):
        network = build()
        assert network(sample(network)).is_meta
    if not assign:
        network.to_empty(device="cpu")
    network.load_state_dict(source.state_dict(), assign=assign)
    x = sample(source)
    assert torch.equal(network(x), source(x))


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_a_parametrised_network_loads_its_own_checkpoint(build, device):
    source = build()
    with torch.device(device):
        network = build()
    for layer in (*source.layers, *network.layers):
        parametrizations.weight_norm(layer)
    network.load_state_dict(source.state_dict(), assign=device == "meta")
    x = sample(source)
    assert torch.equal(network(x), source(x))


@pytest.mark.filterwarnings("ignore:torch.distributed is disabled")
@pytest.mark.parametrize("wrap", [lambda network: network, partial(torch.compile, backend="eager")])
def test_distributed_checkpoints(build, wrap, tmp_path):
    from torch.distributed import checkpoint
    from torch.distributed.checkpoint.state_dict import get_model_state_dict, set_model_state_dict

    source, network = build(), build()
    checkpoint.save(get_model_state_dict(wrap(source)), checkpoint_id=tmp_path, no_dist=True)
    state = get_model_state_dict(wrap(network))
    checkpoint.load(state, checkpoint_id=tmp_path, no_dist=True)
    set_model_state_dict(wrap(network), state)
    x = sample(source)
    assert torch.equal(network(x), source(x))


def test_a_checkpoint_in_single_precision_holds_no_doubles(build):
    assert torch.float64 not in {value.dtype for value in build().state_dict().values()}


def test_a_checkpoint_cast_to_half_precision_loads(build):
    source, network = build(), build()
    network.load_state_dict({name: value.half() for name, value in source.state_dict().items()})
    x = sample(source)
    torch.testing.assert_close(network(x), source(x), rtol=0, atol=0.01)


def test_a_mean_of_checkpoints_loads(build):
    states, network = [build().state_dict() for _ in range(3)], build()
    mean = {name: sum(state[name] for state in states) / 3 for name in states[0]}
    network.load_state_dict(mean)
    assert torch.equal(network.layers[0].weight, mean["layers.0.weight"])


def check_gradients_when_distributed(alone):
    wrapped, x = torch.nn.parallel.DistributedDataParallel(copy.deepcopy(alone)), sample(alone)
    for network in (alone, wrapped):
        for _ in range(2):  # the second step fails if a parameter got no gradient in the first
            (network(x) * network(2 * x)).sum().backward()
    for expected, parameter in zip(alone.parameters(), wrapped.parameters(), strict=True):
        torch.testing.assert_close(parameter.grad, expected.grad)


def test_distributed_training(build, tmp_path, monkeypatch):
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", loopback)
    store = torch.distributed.FileStore(str(tmp_path / "store"), 1)
    torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
    try:
        check_gradients_when_distributed(build().share_memory())
    finally:
        # A wrapper that outlives the group joins Gloo's threads while it holds the GIL, and can deadlock.
        gc.collect()
        torch.distributed.destroy_process_group()


def test_compiling_the_whole_graph(build):
    network = build()
    x = sample(network)
    torch.testing.assert_close(torch.compile(network, fullgraph=True, backend="eager")(x), network(x))


class Projecting(torch.nn.Module):
    def __init__(self, Q):
        super().__init__()
        self.Q = Q

    def forward(self, W):
        return self.Q(W)


def exported(module, W):
    return torch.export.export(module, (W,), dynamic_shapes=[{0: torch.export.Dim("maps")}]).module()


def compiled(module, W):
    torch.compiler.reset()
    return torch.compile(module, fullgraph=True, backend="aot_eager")


@pytest.mark.parametrize("traced", [exported, compiled])
@pytest.mark.parametrize("text", ["C4", "S20", "SO(3)", "S4 outer O(3)"])
def test_a_projection_may_be_traced_on_its_first_use(text, traced):
    Q = st.Projection(st.group(text))
    W = torch.randn(3, *Q.shape, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    first, later = traced(Projecting(Q), W)(W), Q(W)
    assert type(later) is torch.Tensor
    for projected in (first, later):
        torch.testing.assert_close(projected, torch.tensor(Q(W.numpy())))
