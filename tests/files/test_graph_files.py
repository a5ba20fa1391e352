"""A graph file gives its own graph, or a refusal that names the cause."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import symtheory as st
from symtheory.files.graphs import reading
from symtheory.files.graphs.records import Records
from tests import DATA

CASES = DATA / "cases"


def read(text, name="g.csv", **options):
    Path(name).write_text(text, encoding="utf-8")
    return st.read_graph(name, **options)


def edges(graph):
    """Such as "a-b:2 b-c", with ">" for arcs."""
    rows, columns = graph.ends
    link = ">" if graph.directed else "-"
    return " ".join(
        f"{graph.nodes[i]}{link}{graph.nodes[j]}" + ("" if weight == 1 else f":{weight:g}")
        for i, j, weight in zip(rows, columns, graph.adjacency.data, strict=True)
        if graph.directed or i <= j
    )


def graphml(body, keys="", default="undirected"):
    return f'<graphml>{keys}<graph edgedefault="{default}">{body}</graph></graphml>'


def gexf(edge_list, nodes='<nodes><node id="a"/><node id="b"/><node id="c"/></nodes>'):
    return f'<gexf xmlns="http://gexf.net/1.3"><graph>{nodes}<edges>{edge_list}</edges></graph></gexf>'


ABC = '<node id="a"/><node id="b"/><node id="c"/>'
TWO_GML = "graph [ node [ id 0 ] ]\ngraph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 ] ]"


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("header_as_edge.csv", {}, (5, 4, False, 12)),
        ("float_ids.csv", {}, (4, 4, False, 8)),
        ("unequal_directions.csv", {"directed": False}, (3, 2, False, 2)),
        ("unequal_directions.csv", {"directed": True}, (3, 3, True, 1)),
        ("rounded_distances.csv", {}, (9, 36, True, 8)),
        ("timestamps.txt", {}, (4, 4, False, 4)),
        ("four_columns.csv", {}, (4, 6, True, 2)),
        ("pace.gr", {}, (4, 3, False, 2)),
        ("out.bipartite", {}, (7, 3, False, 12)),
        ("out.multiple", {}, (3, 2, True, 1)),
        ("two.paj", {"which": 0}, (3, 2, False, 2)),
        ("two.paj", {"which": 1}, (3, 1, False, 2)),
        ("relations.net", {"which": 1}, (3, 1, False, 1)),
        ("gexf12.gexf", {}, (3, 2, True, 1)),
        ("edge_directions.gexf", {}, (3, 2, False, 1)),
        ("no_namespace.graphml", {}, (3, 1, False, 2)),
        ("isolated_edges.csv", {"nodes": range(4)}, (4, 2, False, 2)),
    ],
)
def test_nodes_edges_weights_and_order_of_the_cases(name, options, expected):
    graph = st.read_graph(CASES / name, **options)
    assert (graph.size, graph.edge_count, graph.weighted, st.automorphisms(graph).order) == expected


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("first_weight_missing.csv", "line 1: column 3 is empty"),
        ("unequal_directions.csv", "weighs 5 in all, and the way back 3.*--directed"),
        ("two.paj", "2 networks.*--which"),
        ("relations.net", "relations.*--which"),
        ("nested.graphml", "nested graphs"),
    ],
)
def test_refused_cases(name, message):
    with pytest.raises(ValueError, match=message):
        st.read_graph(CASES / name)


def test_entities_in_gml():
    assert st.read_graph(CASES / "accents.gml").nodes == ("Zoë", "José", "x")
    names = ('say "hi"', "R&D", "&#235;", "graph [")
    nx.write_gml(nx.path_graph(names), "g.gml")
    assert st.read_graph("g.gml").nodes == names


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("g.csv", "SOURCE_PAGE,TARGET_PAGE,POST\np,q,x\nq,r,y\n", "p-q q-r"),
        ("g.csv", "head,tail,fin\n0,1,0\n1,0,2\n0,2,0\n", "head-tail tail-fin:2"),
        ("g.csv", "i,j,w\n0,1,2\n1,2,3\n2,0,1\n", "0-1:2 0-2 1-2:3"),
        ("g.csv", "Gene A,Gene B\np,q\nq,r\n", "p-q q-r"),
        ("g.csv", "node1,node2\nnode2,node3\n", "node1-node2 node2-node3"),
        ("g.csv", "head,tail\ntail,fin\n", "head-tail tail-fin"),
        ("g.csv", "id,winner,loser,count\n1,p,q,2\n2,q,r,3\n", "p-q:2 q-r:3"),
        ("g.csv", "start,end,u,v\n10,11,p,q\n10,11,q,r\n", "p-q q-r"),
        ("g.csv", "time,i,j\n20,1,2\n40,2,3\n", "1-2 2-3"),
        ("g.csv", "id_1,id_2,name_1,name_2\n1,0,p,q\n1,2,p,r\n", "q-p p-r"),
        ("g.csv", '"from" "to"\n"1" "p" "q"\n"2" "q" "r"\n"3" "r" "s"\n', "p-q q-r r-s"),
        ("g.csv", "# source, target, weight\n0,1,2\n1,2,3\n0,2,1\n", "0-1:2 0-2 1-2:3"),
        ("g.csv", "from,to,weight\np,q,2\nq,p,2\nq,r,3\n", "p-q:2 q-r:3"),
        ("g.csv", "from,to,weight\np,q,0.3\nq,p,0.30000000000000004\n", "p-q:0.3"),
        ("g.csv", "from,to,Distance (km)\np,q,2\np,q,5\nq,r,3\n", "p-q:2 q-r:3"),
        ("g.txt", "0.0e+00 1.0e+00\n1.0e+00 1.0e+01\n2.0e+00 1.0e+00\n", "0-1 1-2 1-10"),
        ("g.txt", "1.1 1.10\n1.10 1.2\n1.2 1.3\n", "1.1-1.10 1.10-1.2 1.2-1.3"),
        (
            "g.txt",
            "1 2 5 1600000000\n2 3 5 1600000001\n3 4 2 1600000002\n4 1 1 1600000003\n",
            "1-2:5 1-4 2-3:5 3-4:2",
        ),
        ("g.txt", "#Directed graph\n0 1 2\n1 2 1\n", "0>1:2 1>2"),
        ("g.txt", "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 4\n3 2 1\n", "0-1:4 1-2"),
        ("g.txt", "p edge 3 1\ne 1 3\n", "1-3"),
        ("out.g", "% sym unweighted\n1 2\n2 1\n", "1-2"),
        (
            "g.net",
            '*Network n\n*Vertices 2\n1 "p"\n2 "q"\n*Edges\n1 2\n2 1\n*Partition c\n*Vertices 2\n1\n2\n',
            "p-q:2",
        ),
        ("g.net", "*Vertices 3\n*Edgeslist\n1 2 3\n", "1-2 1-3"),
        ("g.net", "*Vertices 2\n*Matrix\n0 3\n0 0\n", "1>2:3"),
        ("g.gml", "graph [ node [ id 1 ] node [ id 0 ] edge [ source 1 target 0 value 2 ] ]", "0-1:2"),
        ("g.xml", graphml(ABC + '<edge source="a" target="b"/><edge source="b" target="a"/>'), "a-b:2"),
        (
            "g.graphml",
            graphml(ABC + '<edge source="a" target="b" directed="true"/><edge source="b" target="c"/>'),
            "a>b b>c c>b",
        ),
        (
            "g.graphml",
            graphml(
                ABC
                + '<edge source="a" target="b"/><edge source="b" target="c"><data key="w">2</data></edge>',
                keys='<key id="w" attr.name="weight"><default>7</default></key>',
            ),
            "a-b:7 b-c:2",
        ),
        (
            "g.gexf",
            gexf('<edge source="a" target="b" type="mutual"/><edge source="b" target="c" weight="3"/>'),
            "a-b b-c:3",
        ),
    ],
)
def test_files_as_programs_write_them(name, text, expected):
    assert edges(read(text, name)) == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.csv", "from,to\nAnn,Bo\nBO,Di\n", "'Bo' and 'BO' may be one node"),
        ("g.csv", ",p,q,r\np,0,1,0\nq,1,0,2\nr,0,(2),0\n", "line 4: column 3"),
        ("g.txt", "\t1\t7\n1\t2\t7\n2\t3\t8\n3\t1\t8\n", "line 1: an end"),
        ("g.csv", "from,to\nAnn,Bo\nBo,#N/A\n", "line 3: an end"),
        ("g.csv", "from,to,costar_count\np,q,1\nq,r,2\n", "'costar_count' the weight"),
        ("g.csv", "s1,s2\ns3,s4\n", "header or an edge"),
        ("g.csv", "left,right\na,b\nc,d\n", "header or an edge"),
        ("g.csv", "a,\nb,c\nc,a\nc,d\n", "line 1: an end"),
        ("g.csv", "source,target\n1,2\n2,NA\n", "line 3: an end"),
        ("g.csv", "league,home,away\nx,p,q\nx,q,r\n", "header or an edge|which two columns"),
        ("g.txt", "4 3\n1 2\n2 3\n3 4\n", "count the nodes and edges"),
        ("g.txt", "1 2 1082040961\n3 4 1082155839\n", "weights or times"),
        ("g.txt", "1 2 3 4\n" * 9, "4 columns and no header"),
        ("g.txt", "0 1\n0 1\n1 0\n1 2\n", "the way back 1"),
        ("g.txt", "# Nodes: 3 Edges: 5\n0 1\n1 2\n2 0\n", "declares 5 edges, but lists 3"),
        ("g.txt", "# Nodes: 2 Edges: 3\n0 1\n1 2\n2 0\n", "declares 2 nodes"),
        ("g.txt", "# Nodes: 9 Edges: 3\n1 2\n2 3\n3 1\n", "declares 9 nodes.*--nodes"),
        ("out.g", "% sym unweighted\n% 3 3 3\n1 2\n2 3\n", "declares 3 edges"),
        ("out.g", "% bip unweighted\n% 2 1 2\n1 2\n2 1\n", "node 2 is not among"),
        ("out.g", "% sym dynamic\n1 2 +1 5\n1 2 -1 6\n", "removed edges"),
        ("g.col", "p edge 4 4\ne 1 2\ne 2 3\n", "declares 4 edges"),
        ("g.col", "p edge 4 1\n", "declares 1 edges"),
        ("g.col", "p edge 2 1\nn 1 5\ne 1 2\n", "vertices have weights"),
        ("g.col", "p edge 2 1\ne 1 2\nx 3\n", "line 3 starts with 'x'"),
        ("g.dimacs", "p max 2 1\nn 1 s\nn 2 t\na 1 2 5\n", "capacities"),
        ("g.net", "*Vertices 3\n*Edges 2\n1 2\n", "declares 2 edges"),
        ("g.gml", TWO_GML, "2 graphs.*--which"),
        ("g.gml", "graph [ node [ id 0 weight 2 ] node [ id 1 weight 3 ] ]", "vertices have weights"),
        (
            "g.gml",
            "graph [ node [ id 0 ] edge [ source 0 target 0 capacity 2 ] edge [ source 0 target 0 capacity 3 ] ]",
            "'capacity' the weight",
        ),
        (
            "g.gml",
            "graph [ node [ id 0 ] edge [ source 0 target 0 cost 2 ] edge [ source 0 target 0 ] ]",
            "edge 2 has no 'cost'",
        ),
        ("g.graphml", graphml(ABC + '<edge source="a" target="z"/>'), "'z', which is no declared node"),
        ("g.graphml", graphml(ABC + '<edge source="a"/>'), "lacks its 'target'"),
        ("g.graphml", graphml(ABC + "<hyperedge/>"), "hyperedges"),
        ("g.graphml", graphml(ABC + ABC), "same id"),
        ("g.gexf", gexf("", '<nodes count="2"><node id="a"/></nodes>'), "declares 2 nodes"),
        ("g.gexf", gexf("", '<nodes><node id="a"/><node id="b" pid="a"/></nodes>'), "nested"),
        (
            "g.gexf",
            gexf('<edge source="a" target="b"><spells><spell end="3"/></spells></edge>'),
            "come and go",
        ),
        ("g.adjlist", "0 1 2\n3 4 5\n", "not supported"),
    ],
)
def test_what_is_not_read_is_refused_by_name(name, text, message):
    with pytest.raises(ValueError, match=message):
        read(text, name)


def test_options_give_a_way_forward():
    assert edges(read(TWO_GML, "g.gml", which=1)) == "0-1"
    assert edges(read("p max 2 1\nn 1 s\nn 2 t\na 1 2 5\n", "g.dimacs", weight=False)) == "1>2"
    assert edges(read("1 2 1082040961\n2 3 1082155839\n", weight=False)) == "1-2 2-3"
    assert edges(read("from,to\nBo,BO\n", nodes=["BO", "Bo"])) == "BO-Bo"
    assert read("# Nodes: 4 Edges: 1\n0 2\n").nodes == ("0", "1", "2", "3")
    assert read("# Nodes: 3 Edges: 1\n7 9\n", nodes=[9, 8, 7]).nodes == ("9", "8", "7")
    with pytest.raises(ValueError, match="from 0 to 0"):
        read("source,target\na,b\n", which=1)


def test_which_orders_are_certain():
    nx.write_graphml(nx.Graph([(0, 2), (2, 1)]), "numbers.graphml")
    nx.write_graphml(nx.Graph(["pq", "qr"]), "names.graphml")
    assert edges(st.read_graph("numbers.graphml")) == "0-2 1-2"
    assert st.read_graph("numbers.graphml").ordered
    assert not st.read_graph("names.graphml").ordered
    assert read("from,to\n2,1\n3,2\n").ordered
    assert read(",q,p\nq,0,1\np,1,0\n").ordered
    assert not read("from,to\n5,6\n6,7\n").ordered
    assert not read("from,to\n0,1\n1,3\n").ordered


def test_a_list_of_nodes_orders_adds_and_names_them():
    assert edges(read("from,to,weight\np,q,0\nq,r,2\n", nodes=list("rxqp"))) == "r-q:2 q-p:0"
    assert edges(read("from,to\n1,2\n2,3\n", nodes=["hip", "knee", "foot"])) == "hip-knee knee-foot"
    with pytest.raises(ValueError, match="lacks 'r'"):
        read("from,to\np,q\nq,r\n", nodes=list("pqx"))
    with pytest.raises(ValueError, match="lacks '3'"):
        read("from,to\n1,2\n2,3\n", nodes=[2, 1, 7])
    for text in ("b\na c\n", "Name\nb\na c\n", "b,a c\n", "index,name,x\n0,b,1\n1,a c,2\n"):
        Path("nodes.txt").write_text(text)
        assert read("from,to\na c,b\n", nodes="nodes.txt").nodes == ("b", "a c")


def test_near_nodes_are_the_closest():
    text = "from,to,{}\na,b,1\na,c,4\na,a,0\n"
    assert_allclose(read(text.format("cost")).diffusion().toarray()[0], [0.5, 0.4, 0.1])
    assert_allclose(read(text.format("weight")).diffusion().toarray()[0], [0.5, 0.1, 0.4])
    assert_allclose(read(text.format("weight"), distances=True).walk().toarray()[0], [0, 0.8, 0.2])
    assert_allclose(read(text.format("cost"), distances=False).walk().toarray()[0], [0, 0.2, 0.8])
    assert_allclose(read("p sp 3 2\na 1 2 1\na 1 3 0\n", "g.gr").walk().toarray()[0], [0, 1 / 3, 2 / 3])
    assert read(text.format("cost"), directed=False, nodes=list("cba")).distances


def test_a_matrix_that_looks_like_distances_is_asked_about():
    points = np.random.default_rng(0).random((8, 2))
    np.savetxt("far.txt", cdist(points, points), "%.2f")
    np.savetxt("near.txt", np.exp(-5 * cdist(points, points)) - np.eye(8))
    with pytest.raises(ValueError, match="look like distances"):
        st.read_graph("far.txt").diffusion()
    walks = [st.read_graph("far.txt", distances=True).walk(), st.read_graph("near.txt").walk()]
    nearest = (cdist(points, points) + 9 * np.eye(8)).argmin(axis=1)
    assert [walk.toarray().argmax(axis=1).tolist() for walk in walks] == [nearest.tolist()] * 2


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_makes_no_graph_directed_or_weighted(dtype):
    ring = nx.to_numpy_array(nx.cycle_graph(5), dtype=dtype) * dtype(0.1)
    ring[0, 1] = np.nextafter(ring[0, 1], dtype(1))
    ring[2, 3] = ring[3, 2] = np.nextafter(ring[2, 3], dtype(0))
    graph = st.as_graph(ring)
    assert (graph.directed, graph.weighted) == (False, False)
    assert set(graph.diffusion().data) == {0.5, 0.25}


def test_small_and_whole_weights_are_not_taken_for_rounding():
    assert st.as_graph([[0, 1e-30, 1], [2e-30, 0, 1], [1, 1, 0]]).directed
    assert st.as_graph([[0, 1e14], [1e14 + 1, 0]]).directed


def test_a_dataframe_is_matched_by_its_labels():
    frame = pd.DataFrame([[2, 0], [0, 0]], index=["b", "a"], columns=["a", "b"])
    assert edges(st.as_graph(frame)) == "b>a:2"
    with pytest.raises(ValueError, match="does not match"):
        st.as_graph(frame.rename(index={"a": "c"}))


def test_a_format_is_one_function_and_one_line(monkeypatch):
    def path_of_words(request):
        words = Path(request.path).read_text().split()
        return Records(words, range(len(words) - 1), range(1, len(words)))

    monkeypatch.setitem(reading.FORMATS, "words", reading.Format(path_of_words, (".words",)))
    assert edges(read("one two three", "g.words", directed=True)) == "one>two two>three"


def test_what_tells_nodes_apart_and_is_not_used_is_named():
    square = '*Vertices 4\n1 "a"\n2 "b"\n3 "c"\n4 "d"\n*Edges\n1 2\n2 3\n3 4\n4 1\n'
    assert read(square, "g.net").source == "pajek"
    project = f"*Network g\n{square}\n*Partition sides\n*Vertices 4\n1\n1\n2\n2\n"
    assert "not using the nodes' partition 'sides'" in read(project, "g.paj", weight=False).source
    club = nx.karate_club_graph()
    for write, name in [(nx.write_gml, "g.gml"), (nx.write_graphml, "g.graphml"), (nx.write_gexf, "g.gexf")]:
        write(club, name)
        assert st.read_graph(name).source.endswith("not using the nodes' attribute 'club'")
