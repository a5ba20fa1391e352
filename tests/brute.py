"""Slow, obvious answers to test against, and random groups and actions to test on."""

import json
from itertools import combinations, product

import numpy as np
from hypothesis import strategies as some

import symtheory as st
from symtheory.testing import strategies
from tests import DATA

GAP_FACTS = [json.loads(line) for line in (DATA / "groups.jsonl").read_text().splitlines()]

QUATERNIONS = st.group("(0 1 2 3)(4 5 6 7), (0 4 2 6)(1 7 3 5)")
TIMES_I = [[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 0, -1], [0, 0, 1, 0]]
TIMES_J = [[0, 0, -1, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, -1, 0, 0]]
FROBENIUS_21 = st.group("(0 1 2 3 4 5 6), (1 2 4)(3 6 5)")
MATHIEU_11 = "(0 1 2 3 4 5 6 7 8 9 10), (2 6 10 7)(3 9 4 5)"


def special_linear(p):
    """SL(2, p) on the nonzero vectors of the plane over GF(p)."""
    vectors = list(product(range(p), repeat=2))[1:]
    maps = [(1, 1, 0, 1), (1, 0, 1, 1)]
    return st.Group(
        [
            [vectors.index(((a * x + b * y) % p, (c * x + d * y) % p)) for x, y in vectors]
            for a, b, c, d in maps
        ]
    )


def rotation(angle):
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def matrix_of(g):
    return np.eye(len(g))[:, list(g)]


def closure(generators, degree):
    elements = [tuple(range(degree))]
    seen = set(elements)
    for g in elements:
        for s in generators:
            if (h := tuple(s[i] for i in g)) not in seen:
                seen.add(h)
                elements.append(h)
    return elements


def listed(group, *representations):
    """Each element with its matrices, by multiplying out the generators' images."""
    images = list(zip(group.generators, *(phi.images for phi in representations), strict=True))
    found = {tuple(range(group.degree)): [np.eye(phi.dimension) for phi in representations]}
    queue = list(found)
    for g in queue:
        for s, *matrices in images:
            if (h := tuple(s[i] for i in g)) not in found:
                found[h] = [a @ b for a, b in zip(matrices, found[g], strict=True)]
                queue.append(h)
    return found


def projector(Q):
    """The explicit group average, as a dk x dk matrix."""
    return np.mean([np.kron(a, b) for a, b in listed(Q.group, Q.phi, Q.psi).values()], axis=0)


def random_matrix(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def random_covariance(size, seed=0):
    root = random_matrix((size, size + 3), seed)
    return root @ root.T / size


def rotated(phi, seed=0):
    """The same representation in a random orthonormal basis, given by dense floats."""
    U = np.linalg.qr(random_matrix((phi.dimension,) * 2, seed))[0]
    return st.Representation(phi.group, [U @ image @ U.T for image in phi.images])


def on_pairs(group):
    pairs = list(combinations(range(group.degree), 2))
    place = {pair: index for index, pair in enumerate(pairs)}
    return st.Representation(
        group, [[place[tuple(sorted((g[a], g[b])))] for a, b in pairs] for g in group.generators]
    )


permutations = strategies.permutations


def groups(largest=5):
    return st.testing.permutation_groups(largest)


def representations(group):
    return st.testing.representations(group, max_dimension=max(10, group.degree))


def projections():
    """Of permutation groups, which can be listed."""
    listable = groups() | some.sampled_from([QUATERNIONS, st.cyclic(5), st.dihedral(4)])
    return listable.flatmap(lambda group: st.testing.projections(group, max_dimension=10))


def z_score(estimate, expected):
    return (estimate.mean - expected) / estimate.stderr
