"""Tied fits that use a group's structure, the building of the group included, and many rows."""

import math
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import networkx as nx
import numpy as np
import pandas as pd

import symtheory as st
from benchmarks.fits import PEER, peer, series
from benchmarks.timing import Row, faster, fits, in_new_process, seconds, side_by_side, under


def shuffled(graph: nx.Graph) -> nx.Graph:
    names = np.random.default_rng(0).permutation(len(graph)).tolist()
    return nx.relabel_nodes(graph, dict(zip(graph, names, strict=True)))


def groups() -> dict[str, tuple[Callable[[], st.Group], int]]:
    """Each group's recipe, and its target."""
    ring, grid, tree = map(
        shuffled, (nx.cycle_graph(2000), nx.grid_2d_graph(40, 50), nx.barabasi_albert_graph(2000, 1, seed=0))
    )
    torus = shuffled(nx.grid_2d_graph(45, 45, periodic=True))
    return {
        "grid(45, 45)": (lambda: st.grid_shifts(45, 45), 10),
        "D2000": (lambda: st.dihedral(2000), 10),
        "a shuffled ring's automorphisms": (lambda: st.automorphisms(ring), 10),
        "a shuffled 45 x 45 torus's automorphisms": (lambda: st.automorphisms(torus), 2),
        "S45 wr S45": (lambda: st.group("S45 wr S45"), 5),
        "C40 wr D50": (lambda: st.group("C40 wr D50"), 5),
        "a shuffled 40 x 50 grid's automorphisms": (lambda: st.automorphisms(grid), 2),
        "a shuffled scale-free tree's automorphisms": (lambda: st.automorphisms(tree), 2),
    }


def tied(name: str, build: Callable[[], st.Group], target: int) -> Row:
    X, Y = series(build().degree, 150)
    ours, theirs = side_by_side(
        lambda: st.EquivariantRegressor(build()).fit(X, Y).predict(X), lambda: peer(X, Y).predict(X)
    )
    return faster(f"fit and predict 150 x {X.shape[1]:,}, {name}", ours, PEER, theirs, target)


def images() -> Iterator[Row]:
    setup = "import numpy as np, symtheory as st; X, Y = np.random.default_rng(0).standard_normal((2, 200, 256**2))"
    work = "st.EquivariantRegressor(st.grid_shifts(256, 256)).fit(X, Y).predict(X)"
    took, megabytes = in_new_process(f"{setup}; Y += X; st.EquivariantRegressor", work)
    yield under("fit and predict 200 images of 256 x 256 under their shifts", took, 5)
    yield fits("the memory for 200 images of 256 x 256, which themselves take 200 MB", megabytes, 1000)


def many_rows() -> Iterator[Row]:
    X, Y = series(200, 20_000)
    selector = st.SymmetrySelector([st.group("S200"), st.group("S25^8")], estimator=["tied", "relaxed"])
    ours, theirs = side_by_side(lambda: selector.fit(X, Y), lambda: peer(X, Y), repeats=3)
    yield faster("select between two groups, tied and relaxed, 20,000 x 200", ours, f"one {PEER}", theirs, 3)
    with tempfile.TemporaryDirectory() as folder:
        for name, table in {"x.csv": X, "y.csv": Y}.items():
            pd.DataFrame(table).add_prefix("n").to_csv(Path(folder, name), index=False, float_format="%.6g")
        command = "select x.csv y.csv --group S200 --group S25^8 --estimator tied,relaxed"
        call = [sys.executable, "-m", "symtheory", *command.split()]
        took = seconds(lambda: subprocess.run(call, cwd=folder, check=True, capture_output=True), 3)
    yield under("`symtheory select` on those rows", took, 4)


def layer(side: int) -> Row:
    import torch

    from symtheory.learning.nn import EquivariantLinear

    G, x = st.grid_shifts(side, side), torch.randn(16, side**2, 8)
    with patch("symtheory.learning.nn.layers._LARGE_GRID", math.inf):
        dense = EquivariantLinear(G, 8, 8)
    times = side_by_side(
        *(lambda each=each: each(x).sum().backward() for each in (EquivariantLinear(G, 8, 8), dense))
    )
    work = f"a layer's forward and backward pass, 16 images of {side} x {side} x 8"
    return faster(work, times[0], "itself with a dense matrix", times[1])


def rows() -> Iterator[Row]:
    yield from (tied(name, *case) for name, case in groups().items())
    if find_spec("torch"):
        yield from map(layer, (12, 28))
    yield from images()
    yield from many_rows()
