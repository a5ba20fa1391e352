"""Columns meet nodes by name, by position where the order is certain, or not at all."""

import inspect
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import symtheory as st
from symtheory.columns.frames import labels_of
from symtheory.columns.matching import match, match_pair
from symtheory.columns.names import Unordered, unnamed, without_common_ends
from symtheory.files.matrix_files import matched_theta
from symtheory.files.samples import read_pair, read_rows, read_samples
from tests import DATA

CASES = DATA / "cases"
FORMS = ["{0}_lag{1}", "lag{1}_{0}", "{0} (t-{1})", "speed.{0}.{1}"]


def saved(text, name="file.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("nodes", [("hip", "left_hip", "hip_2"), ("7", "17", "71")])
def test_any_order_of_columns_and_nodes_gives_the_same_columns(form, nodes):
    rng = np.random.default_rng(0)
    for order in permutations(nodes):
        labels = rng.permutation([form.format(node, lag) for node in nodes for lag in (0, 1)]).tolist()
        found = match(labels, Unordered(order), channels=2)
        assert found.columns in [
            [form.format(n, lag) for n in order for lag in lags] for lags in ("01", "10")
        ]
        assert found.restore(found.apply(np.array(labels))).tolist() == labels


@pytest.mark.parametrize(
    ("labels", "nodes", "channels", "order"),
    [
        ("7 7 9 9", ["9", "7"], 2, "2301"),
        ("7 9 7 9", None, 2, "0213"),
        ("a a.1 b b.1", ["b", "a"], 2, "2301"),
        ("a b c a_lag1 b_lag1 c_lag1", list("abc"), 2, "031425"),
        ("x0 x1 x2 y0 y1 y2", unnamed(3), 2, "031425"),
        ("ax bx cx ay by cy", None, 2, "031425"),
        ("0_0 0_1 1_0 1_1", unnamed(2), 2, "0123"),
        ("0 1 2 3 4 5", unnamed(3), 2, "012345"),
        ("X9 X7", Unordered(["7", "9"]), 1, "10"),
        ("B a", ["A", "b"], 1, "10"),
        ("a A", ["A", "a"], 1, "10"),
        ("2.0 0.0 1.0", unnamed(3), 1, "120"),
        ("s3 s1 s2", ["1", "2", "3"], 1, "120"),
        ("0 1 2", ["1", "2", "3"], 1, "012"),
        ("V1 V2", ["q", "p"], 1, "01"),
        ("q p", ["1", "2"], 1, "01"),
        ("701 2 55", unnamed(3), 1, "012"),
    ],
)
def test_layouts(labels, nodes, channels, order):
    assert "".join(map(str, match(labels.split(), nodes, channels).order)) == order


def test_twenty_counted_columns_are_not_ten_nodes_with_a_prefix():
    assert not match(labels_of(pd.DataFrame(np.zeros((1, 20)))), unnamed(10), 2).reorders


def test_a_multiindex():
    frame = pd.DataFrame(columns=pd.MultiIndex.from_product([["speed", "flow"], list("cab")]))
    assert match(labels_of(frame), list("abc"), 2).order == (1, 4, 2, 5, 0, 3)


@pytest.mark.parametrize(
    ("labels", "nodes", "channels", "message"),
    [
        (2, Unordered("ab"), 1, "does not fix the order.*--nodes"),
        ("V1 V2", Unordered("ab"), 1, "only numbers its columns"),
        (4, list("abc"), 1, "4 columns, but there are 3 nodes.*--nodes"),
        (6, list("abc"), 1, "each node has 2 columns"),
        ("a b x", list("abc"), 1, "no node is called 'x', and nothing is labelled 'c'"),
        ("p q", list("ab"), 1, "no node is called 'p', 'q'"),
        ("a a b", list("abc"), 1, "nothing is labelled 'c'"),
        ("a_x a_y b_x b_z", list("ab"), 2, "does not match"),
        ("2 1 7", ["1", "2", "3"], 1, "no node is called '7'"),
        ("3 1 2", unnamed(3), 1, "may or may not be"),
        ("s2 s0 s1", unnamed(3), 1, "may or may not be"),
        ("a_0 a_1 b_0 b_1", unnamed(2), 2, "may or may not be"),
        ("a_x b_x a_y b_y", None, 2, "as many channels as nodes"),
        ("7 7 9 9", None, 1, "number of channels"),
    ],
)
def test_refusals(labels, nodes, channels, message):
    with pytest.raises(ValueError, match=message):
        match(labels if isinstance(labels, int) else labels.split(), nodes, channels)


@pytest.mark.parametrize("is_counted", [False, True])
@pytest.mark.parametrize(
    ("x", "y", "channels", "expected"),
    [
        ("a b c", "c a b", 1, "a b c"),
        ("a_now b_now c_now", "c_next a_next b_next", 1, "a_next b_next c_next"),
        ("b_0 a_0 c_0 b_1 a_1 c_1", "a b c", 2, "b a c"),
        ("b_u a_u b_v a_v", "a b", 2, "b a"),
        ("a b c", "r q p", 1, "r q p"),
        ("a b c", "total", 1, "total"),
    ],
)
def test_outputs_follow_the_inputs_where_nodes_have_no_names(x, y, channels, expected, is_counted):
    nodes = unnamed(len(x.split()) // channels) if is_counted else None
    inputs, outputs = match_pair(x.split(), y.split(), nodes, (channels, 1))
    assert outputs.columns == expected.split()
    assert inputs.columns == sorted(x.split(), key=lambda label: x.index(label[0] + "_" * (len(label) > 1)))


def test_inputs_and_outputs_that_share_only_some_names():
    with pytest.raises(ValueError, match="but not 'd'"):
        match_pair(list("abc"), list("adb"), None)


def test_unlabelled_outputs_beside_reordered_inputs():
    for x, y in [(list("bac"), 3), (["V1", "V2", "V3"], list("bac"))]:
        with pytest.raises(ValueError, match="may follow either"):
            match_pair(x, y, list("abc"))
    with pytest.raises(ValueError, match="may follow either"):
        match_pair(["a_0", "b_0", "a_1", "b_1"], 4, list("ab"), (2, 2))
    assert not match_pair(["a_0", "b_0", "c_0", "a_1", "b_1", "c_1"], 3, list("abc"), (2, 1))[1].reorders


def test_named_and_listed_cases_give_the_same_columns():
    named = st.read_graph(CASES / "named_edges.csv")
    X, Y = read_pair(CASES / "named_X.csv", CASES / "named_Y.csv", named.nodes)
    assert X.layout.columns == Y.layout.columns == ["ash", "birch", "cedar"]
    assert str(X).endswith("3 columns matched by name, and reordered.")
    files = CASES / "sensors_X.csv", CASES / "sensors_Y.csv"
    with pytest.raises(ValueError, match="--nodes"):
        read_pair(*files, st.read_graph(CASES / "sensors_edges.csv").nodes)
    sensors = st.read_graph(CASES / "sensors_edges.csv", nodes=CASES / "sensors_order.txt")
    assert st.automorphisms(sensors).generators == [[0, 2, 1]]
    assert_array_equal(read_pair(*files, sensors.nodes)[0].values, X.layout.apply(X.values)[:, [1, 0, 2]])


def test_a_node_without_edges_is_pointed_out():
    with pytest.raises(ValueError, match=r"without edges.*--nodes"):
        read_samples(CASES / "isolated_X.csv", st.read_graph(CASES / "isolated_edges.csv").nodes)


def test_a_finger_called_index_is_data():
    X, Y = read_pair(CASES / "hand_X.csv", CASES / "hand_Y.csv")
    assert (X.values.shape[1], Y.values.shape[1], X.skipped) == (5, 5, [])


@pytest.mark.parametrize(
    ("text", "nodes", "channels", "skipped", "first"),
    [
        ("index,a,b\n0,1.5,2\n1,3,4\n2,1,1\n3,0,7\n4,2,2\n", None, 1, ("index",), [1.5, 2]),
        ("frame,a,b\n0.5,1.5,2\n1,3,4\n1.5,1,1\n2,0,7\n2.5,2,2\n", list("ba"), 1, ("frame",), [2, 1.5]),
        ("a,date,b,note\n1,May,2,x\n3,June,4,y\n", list("ba"), 1, ("date", "note"), [2, 1]),
        ("# a b\n1.5 2\n3 4\n", list("ba"), 1, (), [2, 1.5]),
        ("# b,a\n1.5,2\n3,4\n", list("ab"), 1, (), [2, 1.5]),
        ("a,a,b,b\n0,1,0,1\n1.5,2.5,3.5,4.5\n", None, 2, (), [1.5, 2.5, 3.5, 4.5]),
        ("1,0,0,1\n.9,.1,.1,.9\n", list("abcd"), 1, (), [1, 0, 0, 1]),
        ("index,a\n0,1.5\n1,3\n", ["a", "index"], 1, (), [1.5, 0]),
        (",0,1\n0,5,6\n1,7,8\n", None, 1, ("column 1",), [5, 6]),
        (",0,1\n8,5,6\n3,7,8\n", None, 1, ("column 1",), [5, 6]),
        ("date,time,a\n2024-01-01,10:00,1\n2024-01-01,10:05,2\n", None, 1, ("date", "time"), [1]),
        ("2024-01-01,1,2\n2024-01-02,3,4\n", None, 1, ("column 1",), [1, 2]),
        ("date,701,702\n2024-01-01,1,2\n2024-01-02,3,4\n", None, 1, ("date",), [1, 2]),
        ("time,701,702\n0,1,2\n1,3,4\n2,1,1\n3,0,7\n4,2,2\n", ["702", "701"], 1, ("time",), [2, 1]),
        ('"a" "b"\n"1" 5 6\n"2" 7 8\n"3" 9 9\n', None, 1, ("column 1",), [5, 6]),
        ("7,7,9,9\n0.5,1.5,2.5,3.5\n", None, 2, (), [0.5, 1.5, 2.5, 3.5]),
        ("7,7,9,9\n1,2,3,4\n5,6,7,8\n", ["9", "7"], 2, (), [3, 4, 1, 2]),
        ("0,0,0,0\n0.5,1.5,2.5,3.5\n", None, 2, (), [0, 0, 0, 0]),
        ("0,1\n1,1\n0,0\n", unnamed(2), 1, (), None),
    ],
)
def test_headers_and_row_labels(text, nodes, channels, skipped, first):
    if first is None:
        with pytest.raises(ValueError, match="column names or a sample"):
            read_samples(saved(text), nodes, channels)
    else:
        data = read_samples(saved(text), nodes, channels)
        assert (tuple(data.sheet.titles(data.skipped)), data.layout.apply(data.values)[0].tolist()) == (
            skipped,
            first,
        )
        assert all(repr(name) in str(data) for name in skipped)


def test_unclear_data_files():
    with pytest.raises(ValueError, match="different orders"):
        read_pair(saved("day,a\nMon,1\nTue,2\n"), saved("day,a\nTue,1\nMon,2\n", "y.csv"))
    with pytest.raises(ValueError, match="line 4: the row 'Total' is no sample"):
        read_samples(saved("day,a\nMon,1\nTue,2\nTotal,3\n"))
    with pytest.raises(ValueError, match="line 2: column 2 holds '5%'"):
        read_samples(saved("a,b\n1,5%\n2,6%\n"))
    np.save("x.npy", np.zeros((5, 2, 3)))
    with pytest.raises(ValueError, match=r"\(samples, nodes, 2\)"):
        read_samples("x.npy", channels=2)


def test_new_rows_meet_a_saved_matching():
    fitted = read_samples(saved("b_0,a_0,b_1,a_1\n1,2,3,4\n5,6,7,8\n"), list("ab"), 2)
    matching = fitted.layout
    new = read_rows(saved("when,a_1,note,B_0,b_1,a_0\nMon,4,x,1,3,2\n"), matching)
    assert (new.layout.apply(new.values).tolist(), new.sheet.titles(new.skipped)) == (
        [[2, 4, 1, 3]],
        ["when", "note"],
    )
    with pytest.raises(ValueError, match="no column names"):
        read_rows(saved("1.5,2,3,4\n"), matching)
    with pytest.raises(ValueError, match="lacks the column 'a_1'"):
        read_rows(saved("b_0,a_0,b_1,a_2\n1,2,3,4\n"), matching)
    with pytest.raises(ValueError, match="lacks the column 'a_1'"):
        read_rows(saved("b_0,a_0,b_1\n1,2,3\n"), matching)


def test_theta_by_name():
    theta = np.arange(9.0).reshape(3, 3)
    np.savez("model.npz", theta=theta, intercept=np.zeros(3), nodes=np.array(list("cab")))
    pd.DataFrame(theta, list("cab"), list("cab"))[list("bca")].to_csv("theta.csv")
    pd.DataFrame(theta, columns=list("cab")).to_csv("header.csv")
    for name in ("model.npz", "theta.csv", "header.csv"):
        assert_array_equal(st.read_theta(name, Unordered("abc")), theta[np.ix_([1, 2, 0], [1, 2, 0])])
        assert_array_equal(st.read_theta(name), theta)
        assert matched_theta(name, None)[1] == tuple("cab")
        with pytest.raises(ValueError, match="no node is called 'c'"):
            st.read_theta(name, list("abd"))
    assert st.read_theta(saved("node,theta\nb,1\na,2\n"), list("ab")).tolist() == [[2], [1]]
    assert_array_equal(st.read_theta(saved(",a,b\na,1,2\nb,3,4\n"), list("ba")), [[4, 3], [2, 1]])
    np.save("bare.npy", theta)
    with pytest.raises(ValueError, match="does not fix the order"):
        st.read_theta("bare.npy", Unordered("abc"))
    np.savez("lags.npz", theta=np.zeros((6, 3)), nodes=np.array(list("abc")))
    with pytest.raises(ValueError, match="one channel"):
        st.read_theta("lags.npz")


def test_one_cluster_a_line():
    nodes = st.read_graph(CASES / "communities_edges.txt").nodes
    G = st.young(st.read_clusters(CASES / "communities.txt", nodes))
    assert (G.order, st.character_inner_product(G)) == (36, 6)
    for text in ("d b\nc\na e\n", "d, b\nc\na, e\n", "# found\nd\tb\n\nc\t\na\te\n"):
        assert st.read_clusters(saved(text), Unordered("abcde")) == list("20102")
    assert st.read_clusters(saved("b\nc d\na\n"), list("abcd")) == list("2011")


@pytest.mark.parametrize("text", ["x\ny\nx\n", "node,cluster\n0,x\n1,y\n2,x\n", "0 2\n1\n"])
def test_clusters_by_position_need_a_certain_order(text):
    assert len(set(st.read_clusters(saved(text), list("abc"))[::2])) == 1
    with pytest.raises(ValueError, match="does not fix the order"):
        st.read_clusters(saved(text), Unordered("abc"))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["x_north_in", "x_nadir_in", "x_south_in"], ["north", "nadir", "south"]),
        (["t10", "t11"], ["10", "11"]),
        (["a", "ab"], ["a", "b"]),
    ],
)
def test_common_ends_are_stripped_without_commonprefix(names, expected):
    """Python 3.15 deprecates it, and would warn in every fit on a frame."""
    assert without_common_ends(names) == expected
    assert "commonprefix" not in inspect.getsource(inspect.getmodule(without_common_ends))
