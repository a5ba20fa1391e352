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
            list(zip(Q.phi._algebra_matrices, Q.psi._algebra_matrices, strict=True)),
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
        return sparse.block_diag([self.source._matrix_at(g)] * self.count, format="csc")

    @cached_property
    def algebra_matrices(self):
        return tuple(sparse.block_diag([a] * self.count, format="csc") for a in self.source._algebra_matrices)


@pytest.mark.parametrize("G", [st.SO(3), st.O(3), st.symmetric(3)], ids=str)
def test_a_new_kind_of_representation_is_one_class(G):
    phi = R(G, Copies(G, R(G), 2))
    loaded = st.load_symmetry(st.save_symmetry(phi, "copies.json"))
    W = brute.random_matrix((6, 6))
    assert loaded == phi
    assert_allclose(as_projection(loaded)(W), st.Projection(R(G) + G)(W), atol=1e-10)
