"""The built-in example: a human skeleton of 16 joints, a chain of its symmetries, and a target."""

from itertools import pairwise

import numpy as np

from symtheory.graphs.automorphisms.automorphism_group import automorphisms
from symtheory.graphs.graph import Graph
from symtheory.groups import Group, symmetric, trivial, young
from symtheory.reps import Projection
from symtheory.theory.model import LinearModel

JOINTS = (
    "Hip", "RHip", "RKnee", "RFoot", "LHip", "LKnee", "LFoot", "Spine", "Thorax", "Head",
    "LShoulder", "LElbow", "LWrist", "RShoulder", "RElbow", "RWrist",
)  # fmt: skip
PARENTS = (-1, 0, 1, 2, 0, 4, 5, 0, 7, 8, 8, 10, 11, 8, 13, 14)
BODY_PARTS = ("torso", *["legs"] * 6, *["torso"] * 3, *["arms"] * 6)

SAMPLE_SIZES = (30, 60, 150)
CROSSOVERS = (1000, 100, 40, 20)
"""Where each group of the chain and the next have equal risk, under the default σ."""


def graph() -> Graph:
    return Graph.from_edges(JOINTS, PARENTS[1:], range(1, len(JOINTS)), directed=False)


def mirror() -> Group:
    """Return the group that swaps left and right."""
    other_side = str.maketrans("LR", "RL")
    return Group([[JOINTS.index(name.translate(other_side)) for name in JOINTS]])


def chain() -> dict[str, Group]:
    """Five groups, each inside the next. The automorphisms swap the legs and the arms separately."""
    return {
        "trivial": trivial(len(JOINTS)),
        "mirror": mirror(),
        "automorphisms": automorphisms(graph()),
        "body parts": young(BODY_PARTS),
        "S16": symmetric(len(JOINTS)),
    }


def model() -> LinearModel:
    """A target that breaks every symmetry of the chain, each by so much that the `CROSSOVERS` come out.

    So the body parts are the best group at n = 30, the automorphisms at 60 and the mirror at 150.
    """
    size, sigma = len(JOINTS), 0.5
    projections = [Projection(G) for G in chain().values()]
    # Any matrix without symmetry will do.
    generic = np.sin(np.outer(np.arange(size) + 1, np.arange(size) + 2))
    theta = projections[-1](graph().diffusion())
    for (smaller, larger), n in zip(pairwise(projections), CROSSOVERS, strict=True):
        layer = smaller(generic) - larger(generic)
        bias = sigma**2 * (smaller.rank - larger.rank) / (n - size - 1)
        theta += layer * bias**0.5 / np.linalg.norm(layer)
    return LinearModel(theta, sigma_noise=sigma)
