import json
import math
from collections import Counter
from functools import reduce
from itertools import pairwise

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.linalg import block_diag, expm
from scipy.special import sph_harm_y

import symtheory as st
from symtheory import Projection, Representation
from symtheory.groups import CompactGroup
from symtheory.reps import as_projection, no_symmetry
from symtheory.reps.decomposition.splitting import split
from symtheory.reps.projection.saving import projection_data, read_projection
from symtheory.testing import check_projection, check_representation
from tests import brute

ABOUT_Z = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 0]])
J = ABOUT_Z[:2, :2]
QUARTER_TURNS = Representation(st.cyclic(4), [J])


def power(phi, k):
    phi = phi if isinstance(phi, Representation) else Representation(phi)
    return reduce(Representation.tensor, [phi] * k)


def invariants(G, k):
    return st.character_inner_product(power(G, k - k // 2), power(G, k // 2))


@pytest.mark.parametrize(
    ("G", "counts"),
    [
        (st.SO(3), [1, 1, 3, 6, 15, 36, 91, 232, 603, 1585, 4213]),
        (st.O(3), [1, 0, 3, 0, 15, 0, 91]),
        (st.O(4), [1, 0, 3, 0, 15]),
        (st.SO(4), [1, 0, 4]),
        (st.SO(2), [2, 0, 6, 0, 20, 0, 70]),
        (st.O(2), [1, 0, 3, 0, 10, 0, 35]),
        (st.SU(2), [4, 0, 32, 0, 320]),  # 2ᵏ times the Catalan numbers
        (st.SU(3), [2, 2, 12]),
        (st.U(3), [2, 0, 12]),
    ],
    ids=str,
)
def test_the_invariants_of_tensor_powers(G, counts):
    found = [invariants(G, k) for k in range(2, 2 + len(counts))]
    assert found == counts
    assert {type(count) for count in found} == {int}


@settings(max_examples=40)
@given(st.testing.projections(max_dimension=12))
def test_every_kind_of_projection_obeys_the_laws(Q):
    check_representation(Q.phi)
    check_projection(Q)


POINTS = Representation(st.group("S8 x S9")).outer(st.O(2))
METHODS = {
    "Unconstrained": no_symmetry(3, 2),
    "Orbitals": Projection(
        Representation(st.dihedral(4)).tensor(Representation.sign(st.dihedral(4))), st.dihedral(4)
    ),
    "ClusterMeans": Projection(st.young([0, 1] * 12 + [2])),
    "IsotypicBlocks": Projection(power(st.SU(2), 2) + st.SU(2), Representation(st.SU(2)) + st.SU(2)),
    "Kronecker": Projection(POINTS),
    "Channels": Projection(st.cyclic(3)).channels(2, 3),
}


@pytest.mark.parametrize("name", METHODS)
def test_each_method_on_each_kind_of_array(name, monkeypatch):
    from symtheory._core.backends import get_backend
    from tests import fake_cupy

    Q, W = METHODS[name], brute.random_matrix((2, *METHODS[name].shape))
    assert type(Q.method).__name__ == name
    check_projection(Q)
    assert Q(W[:0]).shape == (0, *Q.shape)

    fake_cupy.install(monkeypatch)
    cuda = get_backend("cuda")
    on_device = cuda.array(W)
    Q(on_device)
    uploads = len(fake_cupy.uploads)
    assert_allclose(cuda.host(Q(on_device)), Q(W), atol=1e-12)
    assert len(fake_cupy.uploads) == uploads

    W[1, 0, 1] = np.nan
    for spoilt in (W, cuda.array(W)):
        with pytest.raises(ValueError, match=r"W\[1, 0, 1\] is nan"):
            Q(spoilt)


@pytest.mark.parametrize("name", METHODS)
def test_tensors_keep_their_type_and_gradient(name):
    torch = pytest.importorskip("torch")
    Q = METHODS[name]
    V, W = brute.random_matrix((2, 3, *Q.shape))
    with torch.inference_mode():
        assert Q(torch.tensor(W).half()).dtype == torch.half
    weights = torch.tensor(W, requires_grad=True)
    (Q(weights) * torch.tensor(V)).sum().backward()
    assert_allclose(Q(weights).detach(), Q(W), atol=1e-12)
    assert_allclose(weights.grad, Q(V), atol=1e-12)
    assert_allclose(torch.vmap(Q)(torch.tensor(W)), Q(W), atol=1e-12)


@pytest.mark.parametrize(
    "text", ["SO(2)", "O(2)", "SO(3)", "O(3)", "U(1)", "SU(2)", "U(2)", "C3 outer SO(2)"]
)
def test_it_is_the_mean_over_haar_samples(text):
    G, rng = st.group(text), np.random.default_rng(0)
    V, W = Representation(G), brute.random_matrix((G.degree**2, G.degree**2))
    matrices = np.array([V._rule.at(G.haar(rng)).toarray() for _ in range(400)])
    squares = np.einsum("tij,tkl->tikjl", matrices, matrices).reshape(-1, *W.shape)
    for moved, expected in [(squares @ W @ squares.mT, Projection(V.tensor(V))(W)), (matrices, 0)]:
        error = moved.std(axis=0) / len(moved) ** 0.5
        assert (np.abs(moved.mean(axis=0) - expected) <= 5 * error + 1e-12).all()


@pytest.mark.parametrize(
    ("phi", "expected"),
    [
        (power(st.SO(3), 3), {"l=0": 1, "l=1": 3, "l=2": 2, "l=3": 1}),
        (power(st.O(3), 2) + st.O(3), {"l=0 even": 1, "l=1 even": 1, "l=1 odd": 1, "l=2 even": 1}),
        (Representation.sign(st.O(3)).tensor(st.O(3)), {"l=1 even": 1}),
        (power(st.SO(2), 3), {"m=1": 3, "m=3": 1}),
        (power(st.O(2), 2), {"m=0 even": 1, "m=0 odd": 1, "m=2": 1}),
        (power(st.SU(2), 3), {"j=1/2": 8, "j=3/2": 4}),
        (power(st.SU(3), 2), {"(0,0)": 2, "(1,0)": 1, "(1,1)": 2, "(2,0)": 1}),
        (power(st.SO(4), 2), {"(0,0)": 1, "(1,1)": 1, "(1,-1)": 1, "(2,0)": 1}),
        (power(st.U(1), 2), {"q=0": 2, "q=2": 1}),
        (st.group("S16 outer O(3)"), {"trivial x l=1 odd": 1, "15a x l=1 odd": 1}),
        (Projection.from_matrices(algebra=[block_diag(J, 0, 3 * J)]).phi, {"m=0": 1, "m=1": 1, "m=3": 1}),
        (st.dihedral(6), {"trivial": 1, "1b": 1, "2a": 1, "2b": 1}),
    ],
)
def test_labels(phi, expected):
    found = st.decompose(phi)
    assert found.multiplicities == expected
    fixed = sum(part.multiplicity for part in found.components if part.is_trivial)
    assert fixed == st.character_inner_product(phi, Representation.trivial(Projection(phi).group))


@pytest.mark.parametrize("degree", [1, 2, 5])
def test_the_irreducibles_move_the_spherical_harmonics(degree):
    def harmonics(point):
        m = np.arange(-degree, degree + 1)
        values = (-1.0) ** m * sph_harm_y(degree, abs(m), np.arccos(point[1]), np.arctan2(point[0], point[2]))
        return np.where(m == 0, values.real, 2**0.5 * np.where(m > 0, values.real, values.imag))

    phi, point = Representation.irreducible(st.O(3), degree), np.array([0.36, 0.48, 0.8])
    g = st.SO(3).random_element(rng=0)
    for element in (g, -g):
        assert_allclose(harmonics(element @ point), phi(element) @ harmonics(point), atol=1e-12)
    for a, derivative in zip(st.O(3).algebra, phi._rule.algebra_matrices, strict=True):
        assert_allclose(phi(expm(a.toarray())), expm(derivative.toarray()), atol=1e-12)


def test_parity_keeps_vectors_and_pseudovectors_apart():
    vector, axial = (Representation.irreducible(st.O(3), 1, parity) for parity in (-1, 1))
    assert [st.character_inner_product(vector.tensor(vector), psi) for psi in (vector, axial)] == [0, 1]
    assert vector.restrict(st.SO(3)) == axial.restrict(st.SO(3))


def test_ranks_fall_along_a_chain_of_subgroups():
    phi = power(st.O(3), 2) + Representation.irreducible(st.O(3), 3)
    subgroups = [st.trivial(3), QUARTER_TURNS, st.SO(2), st.O(2), st.O(3)]
    chain, W = [Projection(phi.restrict(H)) for H in subgroups], brute.random_matrix((16, 16))
    # The frequencies 0, 1, 2 and 3 occur 4, 3, 2 and 1 times.
    assert [Q.rank for Q in chain] == [256, 4**2 + 2 * 4**2 + 4**2, 4**2 + 2 * 14, 3**2 + 1 + 14, 4]
    for smaller, larger in pairwise(chain):
        assert_allclose(smaller(larger(W)), larger(W), atol=1e-12)
    assert_allclose(chain[1](W).ravel(), brute.projector(chain[1]) @ W.ravel(), atol=1e-12)


def test_an_outer_product_is_restricted_factor_by_factor():
    points = Representation(st.symmetric(4)).outer(st.O(3))
    smaller = points.tensor(points).restrict(st.group("C4 outer SO(2)"))
    assert Projection(smaller, Representation.trivial(smaller.group)).rank == 4 * 3
    other_generators = Representation(st.group("(0 1), (1 2), (2 3)")).outer(st.O(3))
    assert Projection(points, other_generators) == Projection(points)


def test_sixteen_points_in_space():
    turns = [np.kron(np.eye(16), ABOUT_Z)]
    mirror = np.kron(brute.matrix_of(st.skeleton.mirror().generators[0]), np.diag([-1, 1, 1]))
    found = [
        Projection(Representation(st.trivial(16)).outer(st.SO(3))),
        Projection(Representation(st.symmetric(16)).outer(st.O(3))),
        Projection.from_matrices(algebra=turns),
        Projection.from_matrices([mirror], turns),
    ]
    assert [Q.rank for Q in found] == [256, 2, 768, 392]
    check_projection(found[3])
    g, turn = [1, 0, *range(2, 16)], st.O(3).random_element(rng=0)
    X = brute.random_matrix((16, 3))
    assert_allclose(found[1].phi((g, turn)) @ X.ravel(), (X @ turn.T)[g].ravel())


def test_a_long_sum():
    rotation = Representation(st.SO(2))
    phi = reduce(Representation.__add__, [rotation] * 1100)
    assert st.character_inner_product(phi, rotation) == 2200


def test_scalars_beside_vectors_on_a_graph():
    nodes, space = Representation(st.group("S3 x S3")), st.O(3)
    phi = (
        nodes.outer(Representation.trivial(space))
        + nodes.outer(space)
        + nodes.outer(Representation.sign(space))
    )
    assert Projection(phi).rank == 3 * 6
    check_projection(Projection(phi, Representation(nodes.group).channels(2).outer(space) + phi))


def test_thousands_of_points_need_no_dense_basis():
    Q = Projection(Representation(st.young(np.arange(6000) % 4)).outer(st.O(3))).channels(2, 1)
    assert Q.rank == 2 * (4**2 + 4)
    assert Counter(part.kind for part in Q.components) == {(3, 1, 8, 4): 1, (3 * 1499, 1, 2, 1): 4}
    X = brute.random_matrix((2, Q.shape[0]))
    sides = [part.on_inputs for part in Q.components]
    assert_allclose(sum(side.vectors(side.coordinates(X)) for side in sides), X, atol=1e-12)


@pytest.mark.parametrize("right", [st.SO(2), st.SU(2)], ids=str)
@pytest.mark.parametrize("left", [st.cyclic(3), st.SU(2)], ids=str)
def test_products_of_complex_and_quaternionic_irreducibles_split(left, right):
    phi = Representation(left).outer(right)
    check_projection(phi)
    check_projection(Projection(phi + Representation.trivial(phi.group), phi))


def test_exact_results():
    W = sympy.Matrix(3, 3, sympy.symbols("w:9"))
    assert Projection(st.SO(3))(W) == sympy.eye(3) * W.trace() / 3
    Q, V = Projection(st.group("S2 outer SO(2)")), np.arange(16).reshape(4, 4) ** 2
    assert all(entry.is_Rational for entry in Q(sympy.Matrix(V)))
    assert_allclose(np.array(Q(sympy.Matrix(V)), dtype=float), Q(V), atol=1e-12)


def test_signed_permutations_become_a_permutation_group():
    size = 300
    shift = sparse.csr_array(
        (np.r_[-1.0, np.ones(size - 1)], (np.arange(size), (np.arange(size) + 1) % size))
    )
    Q = Projection.from_matrices([(shift, [[-1]])])
    assert (type(Q.method).__name__, Q.group.order, Q.rank) == ("Orbitals", 2 * size, 0)
    assert Projection.from_matrices([brute.rotation(np.pi / 2)]).pattern.tolist() == [[1, 2], [-2, 1]]
    assert Projection.from_matrices([brute.matrix_of([1, 2, 0])]) == Projection(st.cyclic(3))


@pytest.mark.parametrize("n", [3, 5, 7, 12, 100])
def test_rotations_typed_to_six_digits(n):
    turn = brute.rotation(2 * np.pi / n)
    Q = Projection.from_matrices([(turn.round(6), brute.matrix_of(np.roll(range(n), 1)))])
    assert (Q.rank, Q.group.order) == (2, n)
    W, X = brute.random_matrix(Q.shape), brute.random_matrix((3, 2))
    assert_allclose(st.symmetrise(lambda X: X @ W, Q)(X), X @ Q(W), atol=1e-3)


@pytest.mark.parametrize("rounded", [lambda M: M.round(6), lambda M: M.astype(np.float32)])
def test_a_rounded_algebra_in_any_basis(rounded):
    phi, U = power(st.SO(3), 3), np.linalg.qr(brute.random_matrix((27, 27)))[0]
    Q = Projection.from_matrices(algebra=[rounded(U @ a @ U.T) for a in phi._rule.algebra_matrices])
    W = brute.random_matrix((27, 27))
    assert Q.rank == 15
    assert_allclose(U.T @ Q(U @ W @ U.T) @ U, Projection(phi)(W), atol=1e-5)


@pytest.mark.parametrize(
    ("given", "loose", "strict"),
    [
        ({"generators": [brute.rotation(1e-4)]}, 4, 2),
        ({"generators": [brute.rotation(1e-7)]}, 4, 2),
        ({"generators": [(brute.rotation(1), brute.rotation(1 + 1e-5))]}, 2, 0),
        ({"generators": [block_diag(brute.rotation(1), brute.rotation(1 + 1e-5))]}, 8, 4),
        ({"algebra": [(J, 1.0001 * J)]}, 2, 0),
    ],
)
def test_a_doubtful_rank_is_left_to_the_user(given, loose, strict):
    with pytest.raises(ValueError, match="depends on the tolerance"):
        Projection.from_matrices(**given)
    assert [Projection.from_matrices(**given, tolerance=t).rank for t in (1e-3, 1e-9)] == [loose, strict]


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_the_scale_of_the_algebra_means_nothing(scale):
    assert Projection.from_matrices(algebra=[scale * ABOUT_Z]).rank == 3


def test_random_elements_of_a_group_from_matrices_are_spread():
    Q, rng = Projection.from_matrices([brute.rotation(1), np.diag([1, -1])]), np.random.default_rng(0)
    traces = np.array([Q.group.haar(rng).trace() for _ in range(1000)])
    assert abs(traces.mean()) < 4 / 1000**0.5
    assert (traces**2).mean() == pytest.approx(Q.rank, abs=4 * (2 / 1000) ** 0.5)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "no matrices"),
        ({"generators": np.eye(2)}, "list of matrices"),
        ({"generators": [[[1, 1], [0, 1]]]}, "not orthogonal.*orthonormal basis"),
        ({"generators": [brute.rotation(1).round(3)]}, "full precision"),
        ({"generators": [ABOUT_Z]}, "in algebra="),
        ({"algebra": [np.eye(2)]}, "not antisymmetric"),
        ({"algebra": [1j * np.eye(2)]}, "complex"),
        ({"generators": [np.eye(2), np.eye(3)]}, r"generators\[1\] acts on 3"),
        ({"generators": [(np.eye(2), np.eye(3))], "algebra": [J]}, r"algebra\[0\] acts on 2"),
        ({"generators": [(J, J, J)]}, "several matrices"),
        ({"generators": [(J, [[np.nan]])]}, "on the outputs.*finite"),
        ({"generators": [[1, 0]]}, "matri"),
        ({"generators": [J], "tolerance": 0}, "above 0"),
        ({"algebra": [sparse.eye_array(2000, k=1) - sparse.eye_array(2000, k=-1)]}, "limit is 1,024"),
    ],
)
def test_bad_matrices(given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Projection.from_matrices(**given)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: st.character_table(st.SO(3)), "finite group"),
        (lambda: st.character(st.SO(3)), "finite group"),
        (lambda: st.subgroups(st.SO(3)), "finite group"),
        (lambda: Representation.regular(st.SO(3)), "finite group"),
        (lambda: Representation(st.SO(2), [J]), "from_matrices"),
        (lambda: Projection(st.SO(3)).pattern, "basis"),
        (lambda: st.SO(3).elements(), "random_element"),
        (lambda: st.symmetrise(np.tanh, st.SO(3)), "elements="),
        (lambda: Projection(st.SO(3), st.O(3)), "different groups"),
        (lambda: Representation(st.SO(3))(-np.eye(3)), "not an element"),
        (lambda: Representation(st.SU(2))(1j * np.eye(2)), "not an element"),
        (lambda: Representation(st.U(1))(np.diag([1, -1])), "not an element"),
        (lambda: Representation(st.SO(3)).restrict(st.O(2)), "not a subgroup"),
        (lambda: Representation(st.SU(2)).restrict(st.U(2)), "not a subgroup"),
        (lambda: Representation(st.symmetric(3)).restrict(st.SO(3)), "not a subgroup"),
        (lambda: Representation.irreducible(st.SO(4), 1), "decompose"),
        (lambda: Representation.irreducible(st.SO(3), 1, -1), "leave parity out"),
        (lambda: Representation(st.cyclic(10**4), [brute.rotation(2e-4 * np.pi)]), "limit"),
        (lambda: power(st.SO(3), 15)(np.eye(3)), "limit"),
        (lambda: Projection(power(st.SO(3), 6)).basis, "limit"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_equality_is_by_content():
    vector, S3 = Representation(st.O(3)), st.symmetric(3)
    classes = [
        [
            Projection(S3),
            Projection(st.group("(0 1), (1 2)")),
            Projection(Representation(S3, S3.generators), S3),
        ],
        [Projection(st.cyclic(3))],
        [Projection(Representation(S3).tensor(Representation.sign(S3)), S3)],
        [Projection(S3).channels(2, 1), Projection(Representation(S3).channels(2), S3)],
        [Projection(Representation(S3) + S3, S3)],
        [Projection(vector), Projection(Representation.irreducible(st.O(3), 1))],
        [Projection(Representation.irreducible(st.O(3), 1, parity=1))],
        [Projection(st.SO(2))],
        [Projection(Representation.irreducible(st.SO(2), 2))],
        [Projection.from_matrices(algebra=[ABOUT_Z]), Projection.from_matrices(algebra=[ABOUT_Z.tolist()])],
        [Projection.from_matrices(algebra=[ABOUT_Z[::-1, ::-1]])],
    ]
    assert all(len(set(same)) == 1 for same in classes)
    assert len({Q for same in classes for Q in same}) == len(classes)


def test_node_names_are_kept():
    G = st.symmetric(3).named("abc")
    for Q in (Projection(G), Projection(G).channels(2, 2), Projection(Representation(G).outer(st.O(3)))):
        assert read_projection(json.loads(json.dumps(projection_data(Q)))).nodes == ("a", "b", "c")
    assert Projection(Representation(st.O(3)).outer(G)).nodes is None


@settings(max_examples=25)
@given(st.testing.representations(max_dimension=12))
def test_the_invariant_part_is_the_projection_of_a_vector(phi):
    v, onto_fixed = (
        brute.random_matrix((2, phi.dimension)),
        Projection(Representation.trivial(phi.group), phi),
    )
    assert_allclose(phi.invariant_part(v), onto_fixed(v[:, None])[:, 0], atol=1e-12)
    assert phi.acts_trivially == (onto_fixed.rank == phi.dimension)


class Torus(CompactGroup):
    """A kind of group that the package does not know: one turn in each of two planes."""

    degree, order, generating_elements = 4, math.inf, ()
    algebra = tuple(sparse.csc_array(np.kron(np.diag(plane), J)) for plane in np.eye(2))

    def haar(self, rng):
        return block_diag(*map(brute.rotation, rng.uniform(0, 2 * np.pi, 2)))

    def has(self, g):
        return g[:2, :2] in st.SO(2) and g[2:, 2:] in st.SO(2)


def test_a_new_kind_of_group_is_one_class():
    phi = power(Torus(), 2)
    check_representation(phi)
    check_projection(phi)
    assert Projection(phi).rank == 36
    assert st.predict(st.LinearModel(np.eye(16)), phi, 30, st.Tied()).bias == 0


CHAIN = {
    name: (power(st.O(3), 2)).restrict(H)
    for name, H in {
        "1": st.trivial(3),
        "C4": QUARTER_TURNS,
        "SO(2)": st.SO(2),
        "O(2)": st.O(2),
        "O(3)": st.O(3),
    }.items()
}


def nearly_equivariant(symmetry):
    Q = as_projection(symmetry)
    W = brute.random_matrix(Q.shape)
    return st.LinearModel(Q(W) + 0.15 * Q.complement(W))


@pytest.mark.parametrize("estimator", [st.Projected(), st.Tied()], ids=str)
@pytest.mark.parametrize(
    "symmetry",
    [
        power(st.SO(3), 2),
        Projection(power(st.SO(2), 3), st.SO(2)),
        Representation(st.SU(2)).channels(2),
        st.group("C3 outer SO(2)"),
        Projection.from_matrices([np.diag([1, -1, -1])], [ABOUT_Z]),
    ],
    ids=["real", "complex", "quaternionic", "outer", "matrices"],
)
def test_the_closed_forms_agree_with_simulation(symmetry, estimator):
    model = nearly_equivariant(symmetry)
    found = st.simulate(model, symmetry, 25, estimator, trials=2000, rng=0)
    assert abs(brute.z_score(found.risk, st.predict(model, symmetry, 25, estimator).risk)) < 4


def test_a_tradeoff_along_the_chain_is_verified_and_saved():
    model = nearly_equivariant(CHAIN["SO(2)"])
    result = st.tradeoff(model, CHAIN, [15, 10**5])
    assert list(result.best.values()) == [("SO(2)",), ("1",)]
    result.save("chain.json")
    assert st.load("chain.json").symmetries == result.symmetries
    assert st.verify(model, CHAIN, [25], trials=1000, rng=0).verdict == "agrees"


@pytest.mark.parametrize("estimator", ["tied", "projected", "relaxed"])
def test_the_regressor_learns_a_map_of_points_in_space(estimator):
    Q = Projection(st.group("S4 outer O(3)"))
    theta, X = Q(brute.random_matrix(Q.shape)), brute.random_matrix((60, 12), 1)
    Y = X @ theta + 0.01 * brute.random_matrix(X.shape, 2)
    fitted = st.EquivariantRegressor(Q, estimator=estimator).fit(X, Y)
    assert_allclose(fitted.predict(np.eye(12)), theta, atol=0.01)


def test_a_draw_that_merges_two_irreducibles_is_rejected():
    rng = np.random.default_rng(0)
    probes = np.array([np.diag(row) for row in [[1.0, 1.0, 3.0], [1.0, 2.0, 3.0], [3.0, 1.0, 2.0]]])
    assert split(probes, 0, rng) is None
    assert len(split(probes[::-1], 0, rng)) == 3


def test_close_eigenvalues_cost_no_digits():
    U = np.linalg.qr(brute.random_matrix((120, 120)))[0]
    turn = U @ np.kron(np.eye(40), ABOUT_Z) @ U.T
    W = Projection.from_matrices(algebra=[turn])(brute.random_matrix((120, 120), 1))
    assert np.abs(turn @ W - W @ turn).max() < 5e-14


@pytest.mark.parametrize(
    "image", [J, brute.rotated(QUARTER_TURNS + st.cyclic(4)).images[0]], ids=["signs", "floats"]
)
def test_the_outer_product_of_permutation_groups_is_one(image):
    phi = Representation(st.group("C3 x 1").named("abcd")).outer(
        Representation(st.cyclic(4).named("abcd"), [image])
    )
    assert phi.group == st.group("C3 x 1 x C4")
    for Q in (
        Projection(phi),
        Projection(phi, phi.group),
        Projection(phi, Representation.trivial(phi.group, 2)),
    ):
        check_projection(Q)
        assert_allclose((Q.basis @ Q.basis.T).toarray(), brute.projector(Q), atol=1e-12)
    assert st.character(phi).inner(st.character(phi)) == Projection(phi).rank


def test_a_group_on_the_left_of_a_sum():
    assert (st.SO(3) + st.Representation.trivial(st.SO(3)))(np.diag([1, -1, -1])).diagonal().tolist() == [
        1,
        -1,
        -1,
        1,
    ]
