"""Large graphs: automorphisms, closed forms and coarsening."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import networkx as nx

from benchmarks.timing import Row, fits, in_new_process, refusal, seconds, under, within

# The first call loads SciPy's and igraph's modules, which the peer has loaded before its clock starts too.
SETUP = """
import igraph, random, sys, numpy as np, symtheory as st
from igraph import Graph
sys.set_int_max_str_digits(0)
random.seed(0)
st.predict(st.LinearModel(np.eye(200)), st.automorphisms(Graph.Ring(200)), 400)

def shuffled(graph):
    return graph.permute_vertices(np.random.default_rng(0).permutation(graph.vcount()).tolist())

def molecules(count):
    edges = np.array([(i, (i + 1) % 6) for i in range(6)] + [(i, i + 6) for i in range(6)])
    return Graph(12 * count, (edges + 12 * np.arange(count)[:, None, None]).reshape(-1, 2))
"""
EVERYTHING = """
G = st.automorphisms(graph)
G.order, G.random_element(rng=0)
st.predict(st.LinearModel(st.as_graph(graph).diffusion()), G, 2 * G.degree)
"""
GRID = "Graph.Lattice([300, 300], circular=False)"


def against_igraph() -> Iterator[Row]:
    for name, call in [
        ("random tree", "Tree_Game(100_000)"),
        ("scale-free tree", "Barabasi(100_000, 1)"),
        ("scale-free graph", "Barabasi(100_000, 2)"),
    ]:
        setup = f"{SETUP}graph = Graph.{call}"
        work = "G = st.automorphisms(graph); G.order, G.orbits, st.character_inner_product(G)"
        ours = in_new_process(setup, work)[0]
        theirs = in_new_process(setup, "graph.count_automorphisms()", limit=10)[0]
        yield within(
            f"order, orbits and dimension, {name} of 100,000 nodes", ours, "igraph's count", theirs, 3
        )


def structured() -> Iterator[Row]:
    took = in_new_process(f"{SETUP}graph = {GRID}", "st.character_inner_product(st.automorphisms(graph))")[0]
    yield under("automorphisms and their dimension, 300 x 300 grid", took, 1)
    peaks = []
    for name, call, target in [
        ("binary tree of 16,383 nodes", "Graph.Tree(2**14 - 1, 2)", 5),
        ("ring of 10,000 nodes", "Graph.Ring(10_000)", 5),
        ("300 x 300 grid", GRID, 5),
        ("5,000 molecules of 12 nodes", "molecules(5000)", 10),
    ]:
        took, peak = in_new_process(f"{SETUP}graph = shuffled({call})", EVERYTHING)
        peaks.append(peak)
        yield under(f"automorphisms, a random one and `predict`, shuffled {name}", took, target)
    yield fits("the most memory that one of these took", max(peaks), 500)


def coarsening() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        edges = Path(folder) / "edges.txt"
        nx.write_edgelist(nx.watts_strogatz_graph(2000, 6, 0.1, seed=0), edges, data=False)
        command = [
            sys.executable,
            "-m",
            "symtheory",
            "tradeoff",
            "--graph",
            edges,
            "--coarsen",
            "--out",
            folder,
        ]
        took = seconds(lambda: subprocess.run(command, capture_output=True, check=True), 1)
    yield under("`symtheory tradeoff --coarsen`, small world of 2,000 nodes", took, 10)
    yield refusal("clusters among 20,000 nodes", f"{SETUP}graph = Graph.Ring(20_000)", "st.hierarchy(graph)")


def rows() -> Iterator[Row]:
    yield from against_igraph()
    yield from structured()
    yield from coarsening()
