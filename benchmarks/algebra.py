"""Groups and projections, from bare generators."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

import symtheory as st
from benchmarks.timing import (
    Row,
    duration,
    faster,
    in_new_process,
    seconds,
    side_by_side,
    stopped,
    under,
    within,
)

PATIENCE = 20  # seconds that a peer is given
MATHIEU_11 = "(0 1 2 3 4 5 6 7 8 9 10), (2 6 10 7)(3 9 4 5)"


def scipy_projection(generators: np.ndarray, W: np.ndarray) -> np.ndarray:
    """Link each index pair to its image under each generator that moves it, and average the components."""
    N, pairs = len(W), np.arange(W.size)
    sources, targets = [], []
    for g in generators:
        images = (g[:, None] * N + g).ravel()
        sources.append(moved := pairs[images != pairs])
        targets.append(images[moved])
    ends = np.concatenate(sources), np.concatenate(targets)
    links = sparse.coo_array((np.ones(len(ends[0]), dtype=bool), ends), shape=(W.size, W.size))
    labels = sparse.csgraph.connected_components(links, directed=False)[1]
    return (np.bincount(labels, W.ravel()) / np.bincount(labels))[labels].reshape(W.shape)


def gap_seconds(generators: list[list[int]], call: str) -> float:
    """GAP's own clock, which leaves out its start."""
    group = f"G := Group(List({[[i + 1 for i in g] for g in generators]}, PermList));;"
    script = f'{group} t := Runtime();; {call};; Print(Runtime() - t, "\\n"); QUIT;'
    try:
        done = subprocess.run(
            ["gap", "-q"], input=script, capture_output=True, text=True, timeout=PATIENCE + 1
        )
    except subprocess.TimeoutExpired:
        return stopped(PATIENCE)
    return float(done.stdout.split()[-1]) / 1000


def emlp_seconds(generators: np.ndarray, python: str) -> float:
    setup = f"""
        import numpy as np
        import os
        os.environ["TQDM_DISABLE"] = "1"  # its progress bar fails on float32
        from emlp.groups import Group
        from emlp.reps import V
        class Given(Group):
            def __init__(self):
                self.discrete_generators = np.eye({generators.shape[1]})[np.array({generators.tolist()})].mT
                super().__init__()
    """
    work = f"rep = V(Given()); np.asarray((rep >> rep).equivariant_projector() @ np.ones({generators.shape[1] ** 2}))"
    return in_new_process(setup, work, python=python, limit=PATIENCE)[0]


def projections() -> Iterator[Row]:
    for text, target in [("S16", None), ("S49^16", 5), ("S2000", 10), ("grid(28, 28)", 2)]:
        generators = np.array(st.group(text).generators)
        W = np.random.default_rng(0).standard_normal((generators.shape[1],) * 2)
        works = (
            lambda g=generators, W=W: st.Projection(st.Group(g))(W),
            lambda g=generators, W=W: scipy_projection(g, W),
        )
        np.testing.assert_allclose(works[0](), works[1](), atol=1e-12)
        ours, theirs = side_by_side(*works)
        yield faster(f"build Q and project, {text}", ours, "SciPy baseline", theirs, target)
        if (python := os.environ.get("EMLP_PYTHON")) and text in ("S16", "grid(28, 28)"):
            yield faster(f"build Q and project, {text}", ours, "EMLP", emlp_seconds(generators, python))
    for text in ["S4 wr S4", "S100 x S107", "S49^16", "grid(28, 28)"]:
        Q = st.Projection(st.group(text))
        stack = np.random.default_rng(0).standard_normal((10**8 // 8 // Q.shape[0] ** 2, *Q.shape))
        ours, theirs = side_by_side(lambda Q=Q, stack=stack: Q(stack), stack.copy, repeats=9)
        yield within(f"apply Q to 100 MB, {text}", ours, "copying", theirs, 3)


def against_gap(title: str, text: str, work: Callable[[st.Group], object], call: str, target: float) -> Row:
    """A target above 1 is a speed-up, and one up to 1 the inverse of the time allowed."""
    generators = st.group(text).generators
    ours = seconds(lambda: work(st.Group(generators)), 3)
    name = f"{title}, {'M11' if text == MATHIEU_11 else text}"
    if shutil.which("gap") is None:
        return Row(name, duration(ours), "GAP is not installed")
    theirs = gap_seconds(generators, call)
    return (
        faster(name, ours, "GAP", theirs, target)
        if target > 1
        else within(name, ours, "GAP", theirs, 1 / target)
    )


def rows() -> Iterator[Row]:
    yield from projections()
    for text in ("S100 x S107", "S49^16"):
        yield against_gap("order", text, lambda G: G.order, "Size(G)", 10)
    for text in ("S12", MATHIEU_11, "S4 wr S3"):
        yield against_gap("character table", text, lambda G: st.character_table(G).matrix, "Irr(G)", 1)
    yield against_gap("classes of subgroups", "S7", st.subgroups, "ConjugacyClassesSubgroups(G)", 1 / 3)
    facts = list(
        map(json.loads, (Path(__file__).parents[1] / "tests/data/groups.jsonl").read_text().splitlines())
    )
    for title, key, work in [
        ("character tables", "irreducibles", lambda G: st.character_table(G).matrix),
        ("subgroup counts", "subgroup_classes", st.subgroups),
    ]:
        known = [(row["generators"], row["degree"]) for row in facts if key in row]
        yield under(
            f"{len(known)} {title} of the test groups",
            seconds(lambda w=work, k=known: [w(st.Group(*g)) for g in k], 1),
            30,
        )
    labels = np.arange(10**6) % 1000
    yield under(
        "dimension, 10⁶ nodes in 1,000 clusters",
        seconds(lambda: st.character_inner_product(st.young(labels)), 3),
        1,
    )
