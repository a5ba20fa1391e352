"""Networks, on one thread: a forward and a backward pass."""

import os
from collections.abc import Iterator

from benchmarks.timing import Row, duration, in_new_process, refusal, within

OURS = """
import torch, symtheory as st
from symtheory.learning.nn import EquivariantLinear, Gate, GNet
torch.set_num_threads(1)
"""

# Both layers take and give `channels` x (2 x 0e + 1o + 2e). e3nn's makes scalars of its own for the gates.
GATED = """
gate = Gate(st.Representation.irreducible(st.O(3), 1) + st.Representation.irreducible(st.O(3), 2))
layer = torch.nn.Sequential(EquivariantLinear(gate.space, channels, channels), gate)
x = torch.randn(samples, 10, channels, requires_grad=True)
"""
E3NN = """
import torch
from e3nn import nn, o3
torch.set_num_threads(1)
scalars, vectors = f"{2 * channels}x0e", f"{channels}x1o + {channels}x2e"
gate = nn.Gate(scalars, [torch.relu], scalars, [torch.sigmoid], vectors)
layer = torch.nn.Sequential(o3.Linear(gate.irreps_out, gate.irreps_in, biases=True), gate)
x = torch.randn(samples, 10 * channels, requires_grad=True)
"""
POINTS = """
layer = GNet(st.Representation(st.young([i % 10 for i in range(points)])).outer(st.O(3)), [1, 8, 8, 1])
x = torch.randn(8, 3 * points, 1)
"""
PASS = "layer(x).square().sum().backward()"
REPEATS = 30


def rows() -> Iterator[Row]:
    for samples, channels in ((256, 32), (2560, 32), (256, 320)):
        sizes = f"samples, channels = {samples}, {channels}\n"
        work = f"a gated layer for O(3): {samples:,} samples of {channels} x (2 x 0e + 1o + 2e)"
        ours, _ = in_new_process(sizes + OURS + GATED, PASS, repeats=REPEATS)
        if python := os.environ.get("E3NN_PYTHON"):
            theirs, _ = in_new_process(sizes + E3NN, PASS, python=python, repeats=REPEATS)
            yield within(work, ours, "e3nn", theirs, 1.5)
        else:
            yield Row(work, duration(ours))
    for points in (200, 2000):
        took, peak = in_new_process(f"points = {points}\n{OURS}{POINTS}", PASS, repeats=5)
        work = f"G-Net of 8 and 8 channels: 8 samples of {points:,} points in 10 clusters under O(3)"
        yield Row(work, f"{duration(took)}; {peak:,.0f} MB")
    call = "EquivariantLinear(st.symmetric(10**5), relaxed=True)"
    yield refusal("a relaxed layer on 10⁵ nodes", OURS, call)
