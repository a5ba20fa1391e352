import gzip
import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import io, sparse

import symtheory as st
from symtheory.files.node_files import write_clusters
from symtheory.files.samples import read_pair, read_samples

NODES = ("Ann Lee", "Bo", "Zoë", "Di")
A = np.array([[0, 1.5, 0, 0.25], [1.5, 0, 2, 0], [0, 2, 0, 1], [0.25, 0, 1, 0]])
EDGES = "source,target,weight\nAnn Lee,Bo,1.5\nBo,Zoë,2\nZoë,Di,1\nDi,Ann Lee,0.25\n"
ADJACENCY = pd.DataFrame(A, NODES, NODES).to_csv(lineterminator="\n")


def by_node(file):
    return file.layout.apply(file.values)


def saved(text, name="file.csv"):
    Path(name).write_bytes(text.encode())
    return name


def titled(text):
    return "My data" + "," * text.split("\n")[0].count(",") + "\n" + text


HABITS = {
    "clean": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n", 2) + ",,\n",
    "title": lambda text: "Measured in May\n\n" + text,
    "padded title": titled,
    "trailing delimiter": lambda text: text.replace("\n", ",\n"),
    "quotes": lambda text: "\n".join(
        ",".join(f'"{cell}"' for cell in line.split(",")) for line in text.splitlines()
    ),
    "capitals": lambda text: text.replace("source,target,weight", "SOURCE,Target,WEIGHT").replace(
        "node,cluster", "Node,CLUSTER"
    ),
    "no-break space": lambda text: text.replace("Ann Lee", "Ann\xa0Lee", 1),
    "comments": lambda text: "# exported\n" + text + "# end\n",
}


@pytest.mark.parametrize("habit", HABITS.values(), ids=HABITS)
def test_tables_as_people_save_them(habit):
    for text in (EDGES, ADJACENCY):
        graph = st.read_graph(saved(habit(text)))
        assert (graph.nodes, graph.directed) == (NODES, False)
        assert_allclose(graph.adjacency.toarray(), A)
    assert_allclose(st.read_theta(saved(habit(ADJACENCY)), NODES[::-1]), A[::-1, ::-1])
    assert_allclose(
        st.read_theta(saved(habit(pd.DataFrame(A).to_csv(header=False, index=False, lineterminator="\n")))), A
    )
    assert st.read_clusters(saved(habit("node,cluster\nDi,x\nBo,y\nAnn Lee,x\nZoë,y\n")), NODES) == list(
        "xyyx"
    )
    samples = saved(habit("Di,Zoë,Bo,Ann Lee\n1.5,2,3,4\n5,6,7,8.5\n"))
    for side in read_pair(samples, samples, NODES):
        assert_allclose(by_node(side), [[4, 3, 2, 1.5], [8.5, 7, 6, 5]])


def weighted(kind):
    return nx.relabel_nodes(
        nx.from_numpy_array(A if kind is nx.Graph else np.triu(A), create_using=kind), dict(enumerate("wxyz"))
    )


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("g.graphml", nx.write_graphml),
        ("g.gml", nx.write_gml),
        ("g.gexf", nx.write_gexf),
        ("g.net", nx.write_pajek),
        ("g.graphml.gz", nx.write_graphml),
    ],
)
def test_formats_that_declare_their_direction(kind, name, write):
    write(weighted(kind), name)
    graph = st.read_graph(name)
    assert (graph.nodes, graph.directed) == (tuple("wxyz"), kind is nx.DiGraph)
    assert_allclose(graph.adjacency.toarray(), nx.to_numpy_array(weighted(kind)))
    assert_allclose(st.read_graph(name, directed=False).adjacency.toarray(), A)
    assert not st.read_graph(name, weight=False).weighted


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.npy", np.save),
        ("a.npz", np.savez),
        ("a.npz", lambda name, A: sparse.save_npz(name, sparse.csr_array(A))),
        ("a.mtx", lambda name, A: io.mmwrite(name, sparse.coo_array(A))),
        ("a.txt", np.savetxt),
        ("a.csv", lambda name, A: pd.DataFrame(A).to_csv(name)),
        ("a.csv", lambda name, A: pd.DataFrame(A).to_csv(name, index=False)),
        ("a.csv", lambda name, A: pd.DataFrame(A, NODES).to_csv(name, header=False)),
        ("a.csv", lambda name, A: pd.DataFrame(A, NODES, NODES).iloc[::-1].to_csv(name)),
        ("a.csv", lambda name, A: pd.DataFrame(A, NODES, NODES).to_csv(name, index_label=False)),
    ],
)
def test_matrices(name, write):
    for matrix in (A, np.triu(A)):
        write(name, matrix)
        assert st.read_graph(name).directed == (matrix is not A)
        assert_allclose(st.read_graph(name).adjacency.toarray(), matrix)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("g.txt", "# Directed graph\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n2\t0\n", (3, 3, True, 3)),
        ("g.txt", "0 1\n1 2\n2 0\n", (3, 3, False, 6)),
        ("g.txt", "0 1\n0 1\n1 2\n2 3\n2 3\n3 0\n", (4, 4, False, 4)),
        ("g.txt", "0 1\n1 0\n1 2\n2 3\n3 0\n", (4, 4, False, 8)),
        ("g.txt", "0 1 2,5\n1 2 1\n2 3 2,5\n3 0 1\n", (4, 4, False, 4)),
        ("g.txt", "0 1 {'weight': 2}\n1 2 {}\n", (3, 2, False, 1)),
        ("g.txt", "0 1\n1 2\n", (3, 2, False, 2)),
        ("g.txt", "0 1 0\n0 0 1\n1 0 0\n", (3, 3, True, 3)),
        ("g.csv", "from,to\n#a,#b\n#b,NA\n", (3, 2, False, 2)),
        ("g.csv", "Id,Target,Source,Type\n0,b,a,Directed\n1,c,b,Undirected\n", (3, 3, True, 1)),
        ("g.csv", ",0,1\n0,a,b\n1,b,c\n2,c,a\n", (3, 3, False, 6)),
        ("out.g", "% asym positive\n% 2 4 4\n1 2 1 999\n2 1 1 998\n", (4, 2, True, 4)),
        ("out.g", "% bip unweighted\n1 1\n1 2\n", (3, 2, False, 2)),
        ("g.col", "c a path\np edge 4 2\ne 1 2\ne 2 3\n", (4, 2, False, 2)),
        ("g.net", "*Vertices 3\n*Arcs\n1 2\n*Edges\n2 3\n", (3, 3, True, 1)),
        ("g.g6", ">>graph6<<Cl\n", (4, 4, False, 8)),
    ],
)
def test_nodes_edges_direction_and_symmetry(name, text, expected):
    Path(f"{name}.gz").write_bytes(gzip.compress(text.encode()))
    for graph in (st.read_graph(saved(text, name)), st.read_graph(f"{name}.gz")):
        assert (graph.size, graph.edge_count, graph.directed, st.automorphisms(graph).order) == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.csv", "", "no data"),
        ("g.csv", "source,target\n", "no data"),
        ("g.csv", "0,1,2\n1,2,1\n2,0,3\n", "may be a 3 x 3 adjacency matrix or a list"),
        ("g.csv", "left,right\na,b\nb,c\n", "may be a header or an edge"),
        ("g.csv", "source,target,score\na,b,1\nb,c,2\n", "'score' the weight"),
        ("g.csv", "source,target,weight\na,b,1\nb,c,NaN\n", "line 3: column 3 holds 'NaN'"),
        ("g.csv", "source,target,weight\na,b,1\nb,c\nc,d,2\n", "line 3 has 2 cells"),
        ("g.csv", "source,target\na,b\nb,\n", "line 3: an end"),
        ("g.csv", "source\ttarget\tweight\na\tb\t1,234\n", "decimal or thousands"),
        ("g.csv", "source;target;weight\na;b;1,5\nb;c;1.234\n", "has a point"),
        ("g.csv", "0,1,0,0\n1,0,1,0\n", "no square matrix"),
        ("g.csv", ",a,b\na,0,1\nc,1,0\n", "'[bc]'"),
        ("g.csv", "NaN,1,2,3\n1,0,0,0\n2,0,0,0\n3,0,0,0\n", "line 1: column 1 holds 'NaN'"),
        ("g.csv", "target,weight\na,1\nb,2\n", "other node"),
        ("g.g6", "Cl\nC~\n", "2 graphs; say which"),
        ("g.gml", "graph [ node [", "cannot read g.gml as gml"),
        ("g.graphml", "<graphml", "cannot read g.graphml as graphml"),
        ("g.col", "p edge 2 1\ne 1 3\n", "line 2"),
        ("g.col", "p edge 999999999999 0\n", "limit"),
        ("g.pkl", "", "pickle"),
    ],
)
def test_an_unclear_file_gets_the_reason(name, text, message):
    with pytest.raises(ValueError, match=message):
        st.read_graph(saved(text, name))


def test_options_settle_an_unclear_file():
    name = saved("0,1,2\n1,2,1\n2,0,3\n")
    assert [st.read_graph(name, format=kind).edge_count for kind in ("edges", "adjacency")] == [3, 7]
    assert st.read_graph(saved("source,target,score\na,b,3\n"), weight="Score").adjacency.sum() == 6
    assert st.read_graph(saved("Cl\nC~\n", "g.g6"), which=1).edge_count == 6
    assert st.read_graph(saved(EDGES), directed=True).adjacency.nnz == 4


def test_unreadable_files():
    Path("latin.csv").write_bytes(EDGES.encode("latin-1"))
    np.save("objects.npy", np.array([{}]), allow_pickle=True)
    Path("disguised.npz").write_bytes(pickle.dumps(A))
    for name, message in [
        ("latin.csv", "UTF-8"),
        ("missing.csv", "cannot read"),
        (".", "cannot read"),
        ("objects.npy", "not unpickled"),
        ("disguised.npz", "not unpickled"),
    ]:
        with pytest.raises(ValueError, match=message):
            st.read_graph(name)


@pytest.mark.parametrize(
    "text",
    [
        "3,1\n0,0\n1,0\n2,1.0\n",
        "cluster,node\n0,0\n0,1\n1,2\n1,3\n",
        "0\n0\n1\n1\n",
        "part\n0\n0\n1\n1\n",
        "0,0,1,1\n",
        "Di,1\nBO,0\nzoë,1\nAnn Lee,0\n",
    ],
)
def test_clusters_by_name_or_position(text):
    assert st.read_clusters(saved(text), NODES) == list("0011")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("node,cluster\n0,a\n1,a\n2,b\n", r"'Di' \(position 3\) is in no cluster"),
        ("node,cluster\n0,a\n1,a\n2,b\n3,\n", "line 5: node 'Di' is in no cluster"),
        ("node,cluster\n0,a\n1,a\n2,b\n3,b\n1,b\n", "line 6: node 'Bo' is in two clusters"),
        ("node,cluster\nBo,a\nEve,a\n", "'Eve', which the graph lacks"),
        ("a\nb\n", "2 labels for 4 nodes"),
    ],
)
def test_bad_clusters(text, message):
    with pytest.raises(ValueError, match=message):
        st.read_clusters(saved(text), NODES)


def test_written_clusters_hold_no_formula_and_read_back():
    nodes = ["=1+1", "@x", "-3", "'=y", "a;b", "# c", 'say "hi", Bo']
    write_clusters("out.csv", nodes, range(7))
    assert pd.read_csv("out.csv").node.tolist()[:4] == ["'=1+1", "'@x", "-3", "''=y"]
    assert st.read_clusters("out.csv", nodes) == list("0123456")


def test_samples_with_numbered_columns_and_times():
    assert by_node(read_samples(saved("701,702\n1.5,2.5\n3.5,4.5\n"), ["702", "701"])).tolist() == [
        [2.5, 1.5],
        [4.5, 3.5],
    ]
    assert read_samples(saved("701,702\n1.5,2.5\n3.5,4.5\n")).layout.columns == ["701", "702"]
    assert read_samples(saved("time,a,b\n2024-01-01 00:00,1,2\n2024-01-01 00:05,3,4\n")).values.tolist() == [
        [1, 2],
        [3, 4],
    ]
    assert read_samples(saved("1,2\n3,4\n")).values.tolist() == [[1, 2], [3, 4]]
    with pytest.raises(
        ValueError, match=r"the input 'b' lacks 1 of its 2 values, the first in line 3.*--drop"
    ):
        read_pair(saved("a,b\n1,2\n3,\n"), "file.csv")


def test_the_numbers_of_stops_above_small_counts_are_a_header():
    counts = np.random.default_rng(0).poisson(0.5, size=(30, 5))
    np.savetxt("counts.csv", counts, "%d", ",", header="5289,5290,2510,17,5199", comments="")
    np.testing.assert_array_equal(read_samples("counts.csv", None).values, counts)
