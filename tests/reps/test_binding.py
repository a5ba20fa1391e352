"""A symmetry meets a layout: it is widened to it, or refused if the two contradict each other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import symtheory as st
from symtheory.reps import as_projection
from symtheory.reps.rules.rule import Rule
from tests import brute

R = st.Representation
ROTATION, V = R(st.SO(3)), R(st.cyclic(4).named("abcd"))


def frame(nodes, channels, seed=0):
    columns = [f"{node}_{channel}" for node in nodes for channel in channels]
    return pd.DataFrame(np.random.default_rng(seed).standard_normal((30, len(columns))), columns=columns)


@pytest.mark.parametrize("count", [2, 4, 6, 16])
@pytest.mark.parametrize("has_labels", [False, True])
def test_a_rotation_with_the_points_as_channels_is_refused(count, has_labels):
    X = frame([f"j{chr(97 + node)}" for node in range(count)], "xyz")
    X, channels = (X, 1) if has_labels else (X.to_numpy(), 3)
    options = {"in_channels": channels, "out_channels": channels}
    with pytest.raises(ValueError, match=f"{count} nodes with 3 channels side by side"):
        st.EquivariantRegressor(ROTATION.channels(count), **options).fit(X, X)
    points = R(st.trivial(count)).outer(ROTATION)
    assert st.EquivariantRegressor(points, **options).fit(X, X).dimension_ == count**2


def test_a_direct_sum_contradicts_channels_side_by_side_unless_labels_place_them():
    X = frame("abcd", "uv")
    y = X.iloc[:, ::2]
    regressor = st.EquivariantRegressor(st.Projection(V + V, V), in_channels=2)
    with pytest.raises(ValueError, match="another order of the columns"):
        regressor.fit(X.to_numpy(), y.to_numpy())
    assert regressor.fit(X, y).score(X, y) > 0.999


def test_an_array_for_a_direct_sum_follows_its_coordinates():
    x = frame("abcd", "u").to_numpy()
    X, y = (
        np.hstack([x, x**2]),
        pd.DataFrame(x + np.roll(x**2, 1, axis=1), columns=list("abcd"))[list("bdac")],
    )
    fit = st.EquivariantRegressor(st.Projection(V + V, V)).fit(X, y)
    assert fit.score(X, y) > 0.999
    assert_allclose(st.load_model(fit.save("model.npz")).predict(X), fit.predict(X))


def test_outputs_follow_the_inputs_under_a_symmetry_without_names():
    X, plain = frame("abcd", "uv")[[f"{n}_{c}" for c in "uv" for n in "abcd"]], R(st.cyclic(4))
    y = (X.iloc[:, :4] * 2).set_axis(list("abcd"), axis=1)[list("cabd")]
    assert st.EquivariantRegressor(st.Projection(plain + plain, plain)).fit(X, y).score(X, y) > 0.999


def test_channels_that_agree_only_in_part_are_refused():
    points = st.Projection(V.outer(st.SO(2)), V.outer(R(st.SO(2)) + R.trivial(st.SO(2))))
    with pytest.raises(ValueError, match="put those that they share in one order"):
        st.EquivariantRegressor(points).fit(frame("abcd", "xy"), frame("abcd", "yxz"))
    st.save_symmetry(V.outer(st.SO(2)), "plane.json", columns=list(frame("abcd", "xy")))
    regressor = st.EquivariantRegressor(st.load_symmetry("plane.json"))
    with pytest.raises(ValueError, match="acts on the channels 'x', 'y', and X has 'y', 'z'"):
        regressor.fit(frame("abcd", "yz"), frame("abcd", "yz"))
    with pytest.raises(ValueError, match="may follow either order"):
        regressor.fit(frame("abcd", "yx"), frame("abcd", "yx").to_numpy())


@pytest.mark.parametrize("by_matrices", [False, True])
def test_an_output_of_no_node_stays_in_place_on_loading(by_matrices):
    G = st.cyclic(3)
    Q = st.Projection(R(G).outer(st.SO(3)), R.trivial(G).outer(st.SO(3)))
    if by_matrices:
        Q = st.Projection.from_matrices(
            list(zip(Q.phi.images, Q.psi.images, strict=True)),
            list(zip(Q.phi._rule.algebra_matrices, Q.psi._rule.algebra_matrices, strict=True)),
        )
    loaded = st.load_symmetry(st.save_symmetry(Q, "centroid.json", list("abc")), list("bca"))
    centroid = np.tile(np.eye(3), (3, 1)) / 3
    assert_allclose(loaded(centroid), centroid, atol=1e-12)


def test_loading_for_an_arrays_columns_puts_nodes_and_channels_in_their_order():
    swap = st.Group([[1, 0, 2]])
    mirror = R(swap).tensor(R(swap, [np.diag([-1, 1])]))
    st.save_symmetry(mirror, "mirror.json", list("abc"), list(frame("abc", "xy")))
    loaded = st.load_symmetry("mirror.json", list("cab"), list(frame("cab", "yx")))
    assert_allclose(loaded.images[0], np.kron(np.eye(3)[[0, 2, 1]], np.diag([1, -1])))


@dataclass(frozen=True, eq=False)
class Copies(Rule):
    """A kind of representation that the package does not know."""

    source: R
    count: int

    @property
    def dimension(self):
        return self.count * self.source.dimension

    def at(self, g):
        return sparse.block_diag([self.source._rule.at(g)] * self.count, format="csc")

    @cached_property
    def algebra_matrices(self):
        return tuple(
            sparse.block_diag([a] * self.count, format="csc") for a in self.source._rule.algebra_matrices
        )


@pytest.mark.parametrize("G", [st.SO(3), st.O(3), st.symmetric(3)], ids=str)
def test_a_new_kind_of_representation_is_one_class(G):
    phi = R(G, Copies(G, R(G), 2))
    loaded = st.load_symmetry(st.save_symmetry(phi, "copies.json"))
    W = brute.random_matrix((6, 6))
    assert loaded == phi
    assert_allclose(as_projection(loaded)(W), st.Projection(R(G) + G)(W), atol=1e-10)


NODES, SWAP = ["hip", "lk", "rk", "head"], np.eye(4)[[0, 2, 1, 3]]
G, FLIP = st.Group([[0, 2, 1, 3]]).named(NODES), np.diag([-1.0, 1, 1])
MIRROR, POSES = np.kron(SWAP, FLIP), frame(NODES, "xyz")
BY_CHANNEL = [f"{node}_{channel}" for channel in "yzx" for node in ["rk", "head", "lk", "hip"]]


def mirrored(on_outputs, columns):
    """Outputs that an equivariant map gives without noise."""
    theta = brute.random_matrix((12, len(on_outputs)))
    return pd.DataFrame(POSES.to_numpy() @ (theta + MIRROR @ theta @ on_outputs), columns=columns)


def is_exact(symmetry, X, Y):
    return st.EquivariantRegressor(symmetry, ridge=0).fit(X, Y).score(X, Y) > 1 - 1e-9


def test_channels_are_matched_whatever_they_all_end_in():
    mirror, Y = (
        st.load_symmetry(st.save_symmetry(R(G, [MIRROR]), "m.json", columns=list(POSES))),
        mirrored(MIRROR, list(POSES)),
    )
    for ending in ("1", "_t1", "Next"):
        assert is_exact(mirror, POSES[BY_CHANNEL].add_suffix("0"), Y[Y.columns[::-1]].add_suffix(ending))


def test_columns_label_the_coordinates_in_any_order():
    Y, order = mirrored(MIRROR, list(POSES)), POSES.columns.get_indexer(BY_CHANNEL)
    shuffled = st.Projection.from_matrices([MIRROR[np.ix_(order, order)]])
    st.save_symmetry(shuffled, "m.json", ["rk", "head", "lk", "hip"], BY_CHANNEL)
    assert is_exact(st.load_symmetry("m.json"), POSES, Y)
    assert is_exact(st.load_symmetry("m.json", columns=list(POSES)), POSES.to_numpy(), Y.to_numpy())
    st.save_symmetry(R(G, [MIRROR]), "m.json", columns=list(POSES))
    loaded = st.load_symmetry("m.json", NODES, BY_CHANNEL)
    assert is_exact(loaded, POSES[BY_CHANNEL].to_numpy(), Y[BY_CHANNEL].to_numpy())
    with pytest.raises(ValueError, match="different orders"):
        st.save_symmetry(shuffled, "m.json", NODES, BY_CHANNEL)
    with pytest.raises(ValueError, match="other nodes than the symmetry was built for"):
        st.save_symmetry(R(G, [MIRROR]), "m.json", columns=BY_CHANNEL)


def test_an_output_of_no_node_keeps_its_channels_when_the_inputs_move():
    st.save_symmetry(st.Projection(R(G, [MIRROR]), R(G, [FLIP])), "m.json", columns=list(POSES))
    loaded, Y = st.load_symmetry("m.json", columns=BY_CHANNEL), mirrored(FLIP, list("xyz"))
    assert is_exact(loaded, POSES[BY_CHANNEL].to_numpy(), Y.to_numpy())
    assert is_exact(loaded, POSES[BY_CHANNEL], Y[list("zxy")])


def test_images_that_move_the_nodes_have_their_names():
    Y, moved = mirrored(MIRROR, list(POSES)), list(frame(NODES[::-1], "xyz"))
    assert is_exact(R(G, [MIRROR]), POSES[moved], Y[moved])
    assert is_exact(R(G, [np.kron(FLIP, SWAP)]), POSES[moved], Y[moved])


def test_a_labelled_map_is_projected_by_name():
    order = ["rk", "head", "lk", "hip"]
    theta = pd.DataFrame(st.Projection(G)(brute.random_matrix((4, 4))), NODES, NODES).loc[order, order[::-1]]
    assert_allclose(st.Projection(G)(theta), theta, atol=1e-12)
    assert st.equivariance_error(theta, G).upper < 1e-12
    with pytest.raises(ValueError, match="pass them as 'hip', 'lk'"):
        st.equivariance_error(np.tanh, G, theta)


def test_labels_show_the_channels_of_a_theta():
    theta = pd.DataFrame(brute.random_matrix((12, 12)), list(POSES), list(POSES))
    expected = st.predict(st.LinearModel(theta.to_numpy()), st.Projection(G).channels(3, 3), 50).risk
    assert st.predict(st.LinearModel(theta.loc[BY_CHANNEL]), G, 50).risk == pytest.approx(expected)


def test_repeated_labels_and_numbered_keys_name_nodes():
    X = frame("abc", "xy").set_axis(list("aabbcc"), axis=1)
    fit = st.EquivariantRegressor(st.symmetric(3), in_channels=2, out_channels=2).fit(X, X[list("cab")])
    assert fit.score(X[list("bca")], X) > 0.999
    assert st.young({0: "a", 2: "b", 1: "b"}).nodes == ("0", "1", "2")


def test_one_header_that_names_no_nodes_goes_by_position():
    X = frame("abcd", "x").set_axis(["heat", "damp", "wind", "sun"], axis=1)
    regressor = st.EquivariantRegressor(st.group("S2"), ridge=0, in_channels=2, out_channels=2)
    assert_allclose(regressor.fit(X, 2 * X).theta_, 2 * np.eye(4), atol=1e-9)
    with pytest.raises(ValueError, match="which do not name 2 nodes"):
        regressor.fit(X, X.iloc[:, ::-1])


def test_channels_must_divide_the_columns_without_a_symmetry_too():
    with pytest.raises(ValueError, match="X has 4 columns, which is no multiple of in_channels=3"):
        st.EquivariantRegressor(in_channels=3).fit(np.eye(4), np.eye(4))


def test_an_output_representation_of_its_own_does_not_guess_the_order_of_its_channels():
    S2 = st.group("S2")
    vector, other = (R(S2).tensor(R(S2, [np.diag(signs)])) for signs in ([-1, 1, 1], [1, -1, 1]))
    regressor = st.EquivariantRegressor(st.Projection(vector, other), in_channels=3, out_channels=3)
    with pytest.raises(ValueError, match="build or find the symmetry for that order"):
        regressor.fit(frame("ab", "xyz"), frame("ab", "zxy"))


@pytest.mark.parametrize(
    ("nodes", "width", "action"),
    [(5, 10, "pairs()"), (4, 6, "pairs()"), (4, 16, "tensor_power(2)"), (5, 15, "")],
)
def test_columns_that_may_belong_to_pairs_are_pointed_out(nodes, width, action):
    with pytest.raises(ValueError, match=f"{width} columns") as caught:
        st.EquivariantRegressor(st.dihedral(nodes)).fit(np.eye(20, width), np.arange(20))
    assert (f"Representation(G).{action}" in str(caught.value)) == bool(action)
