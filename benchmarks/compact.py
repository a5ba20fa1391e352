"""Compact groups"""

import os
from collections.abc import Callable, Iterator
from functools import reduce

import numpy as np
from scipy import sparse

import symtheory as st
from benchmarks.timing import Row, faster, in_new_process, refusal, seconds, under
from symtheory.groups import CompactGroup

EMLP = """
    import os
    os.environ["TQDM_DISABLE"] = "1"  # its progress bar fails on float32
    import numpy as np
    from emlp.groups import O, SO
    from emlp.reps import T
"""
E3NN = "from e3nn import o3"
ABOUT_Z = [[0, -1, 0], [1, 0, 0], [0, 0, 0]]


def tensors(G: CompactGroup, order: int) -> st.Representation:
    return reduce(st.Representation.tensor, [st.Representation(G)] * order)


def points(count: int) -> st.Representation:
    return st.Representation(st.young(np.arange(count) % 10)).outer(st.O(3))


def agreement(title: str, ours: object, peer: str, python: str, setup: str, theirs: str) -> Row:
    """The peer's process fails, and this run with it, if its numbers differ."""
    in_new_process(setup, f"theirs = {theirs}\nassert theirs == {ours}, theirs", python=python)
    return Row(title, str(ours).strip("[]"), f"{peer}: the same")


def against_emlp(python: str, ours: float) -> Iterator[Row]:
    cases = [(st.SO(2), 4), (st.O(2), 4), (st.SO(3), 3), (st.SO(3), 5), (st.O(3), 4), (st.SO(4), 4)]
    counts = [st.character_inner_product(tensors(G, k), st.Representation.trivial(G)) for G, k in cases]
    title = "invariant tensors: " + ", ".join(f"{G} order {k}" for G, k in cases)
    theirs = f"[T(k)(G).equivariant_basis().shape[1] for G, k in {cases}]"
    yield agreement(title, counts, "EMLP", python, EMLP, theirs)
    work = "np.asarray((T(4) >> T(4))(SO(3)).equivariant_projector() @ np.ones(3**8))"
    took, _ = in_new_process(EMLP, work, python=python, limit=45)
    yield faster("build Q and project, SO(3), order 4 to order 4", ours, "EMLP", took, 100)


def against_e3nn(python: str) -> Iterator[Row]:
    counts = [st.character_inner_product(tensors(st.O(3), k)) for k in (2, 3, 4)]
    reduced = (
        "o3.ReducedTensorProducts(f, **dict.fromkeys(f, '1o')).irreps_out for f in ('ij', 'ijk', 'ijkl')"
    )
    theirs = f"[o3.Linear(irreps, irreps).weight_numel for irreps in ({reduced})]"
    yield agreement("maps between O(3) tensors of order 2, 3 and 4", counts, "e3nn", python, E3NN, theirs)
    ours = seconds(lambda: st.decompose(tensors(st.O(3), 4)).change_of_basis, 3)
    work = "o3.ReducedTensorProducts('ijkl', i='1o', j='1o', k='1o', l='1o').change_of_basis"
    took, _ = in_new_process(E3NN, work, python=python)
    yield faster("a basis of irreducibles, O(3), order 4", ours, "e3nn", took)


def projecting(build: Callable[[], st.Representation], size: int) -> float:
    W = np.random.default_rng(0).standard_normal((size, size))
    return seconds(lambda: st.Projection(build())(W), 3)


def rows() -> Iterator[Row]:
    order_4 = projecting(lambda: tensors(st.SO(3), 4), 3**4)
    yield under("build Q and project, SO(3), order 4 to order 4", order_4, 1)
    yield under("the same, order 6 to order 6", projecting(lambda: tensors(st.SO(3), 6), 3**6), 10)
    for order, target in [(6, 1), (12, 10)]:
        took = seconds(lambda order=order: st.character_inner_product(tensors(st.SO(3), order)), 3)
        yield under(f"the rank, SO(3), order {order} to order {order}", took, target)
    yield under(
        "build Q and project, 2,000 points in 10 clusters, O(3)", projecting(lambda: points(2000), 6000), 1
    )
    took = seconds(lambda: st.Projection(points(20_000)).components, 3)
    yield under("the components, 20,000 points in 10 clusters, O(3)", took, 10)
    for count in (16, 160):
        turns = [sparse.kron(sparse.eye_array(count), ABOUT_Z)]
        W = np.ones((3 * count, 3 * count))
        took = seconds(lambda turns=turns, W=W: st.Projection.from_matrices(algebra=turns)(W))
        yield under(f"from_matrices and project, {count} points turning about an axis", took, 1)

    setup = "from benchmarks.compact import np, sparse, tensors"
    yield refusal("SO(3) tensors of order 15", setup, "tensors(st.SO(3), 15)")
    yield refusal("a basis from order 6 to order 6", setup, "st.Projection(tensors(st.SO(3), 6)).basis")
    chain = "sparse.eye_array(5000, k=1) - sparse.eye_array(5000, k=-1)"
    yield refusal(
        "a matrix that mixes 5,000 coordinates", setup, f"st.Projection.from_matrices(algebra=[{chain}])"
    )

    if python := os.environ.get("EMLP_PYTHON"):
        yield from against_emlp(python, order_4)
    if python := os.environ.get("E3NN_PYTHON"):
        yield from against_e3nn(python)
