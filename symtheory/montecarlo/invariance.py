"""A Monte Carlo test of "these rows have an invariant law", which is exact for independent bundles of rows.

Each bundle gets a few random images. If its law is invariant, nothing tells the bundle from them. So the data are one
choice at random among all choices of a version of each bundle, and their rank under any statistic is a p-value.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist

from symtheory._core.types import Floats, Ints
from symtheory.groups.permutations.action import cells
from symtheory.kernels.functions import RBF
from symtheory.kernels.gram import tiles
from symtheory.least_squares.constraint import invariant_part
from symtheory.reps import Projection
from symtheory.reps.elements import random_images
from symtheory.reps.facts import coordinate_blocks

# No value of these can harm the test's size, and larger ones add little power. Few bundles are long ones, which
# a dependence between neighbouring rows hardly links.
_VERSIONS, _BUNDLES, _LANDMARKS = 10, 50, 150
_WEAKEST = 1e-8  # of the landmarks' eigenvalues, as a share of the largest
_CONSTANT = 1e-13  # times a column's size: what rounding leaves of its spread
_SAME = 1e-7  # numbers that differ by this share are equal but for rounding


@dataclass(frozen=True)
class InvarianceTest:
    """If the law is invariant, `pvalue` is at most α with a chance of at most α. `rows` says how the rows were taken.

    The `statistic` is the squared kernel distance of the rows from their symmetrised law, in standard deviations
    above that of random images. Of a long and a short RBF kernel, it takes the larger.
    """

    statistic: float
    pvalue: float
    rows: str = ""


@dataclass(frozen=True, eq=False)
class _Landmarks:
    """Some points, and the units in which their columns have equal spreads and their median distance is 1."""

    points: Floats
    units: Floats

    @staticmethod
    def at(points: Floats, blocks: Ints, sizes: Floats) -> "_Landmarks":
        """The group mixes the columns of one of the `blocks`, so they share a unit. `sizes` show their rounding."""
        spreads, largest = np.zeros((2, blocks.max() + 1))
        np.maximum.at(spreads, blocks, points.std(axis=0))
        np.maximum.at(largest, blocks, sizes)
        units = np.where(spreads > _CONSTANT * largest, spreads, largest + (largest == 0))[blocks]
        distances = pdist(points / units)
        distinct = distances[distances > _SAME]
        return _Landmarks(points, units * (np.median(distinct) if len(distinct) else 1))

    def kernels(self, rows: Floats) -> Iterator[Floats]:
        """The long kernel sees means and covariances. Its eighth power is a short one, which sees finer shapes."""
        yield (K := RBF(1).matrix(rows / self.units, self.points / self.units))
        yield np.square(np.square(K * K))


def ranked(
    Q: Projection, X: Floats, Y: Floats, units: Ints, choices: int, rng: np.random.Generator
) -> InvarianceTest:
    """Rank the rows (X, Y) among so many random choices. A bundle is a run of `units`, which count from 0."""
    # An offset would cost the images their digits, and its invariant part changes no distance.
    origins = [invariant_part(phi, side.mean(axis=0)) for phi, side in ((Q.phi, X), (Q.psi, Y))]

    def centred(rows: Ints) -> tuple[Floats, Floats]:
        return X[rows] - origins[0], Y[rows] - origins[1]

    # Random images depend on the rows' orbits alone, so these landmarks favour no version of a bundle.
    images = random_images(Q, *centred(rng.integers(len(X), size=(_LANDMARKS, 1))), rng)
    points = np.concatenate(images, axis=2)[:, 0]
    blocks = np.concatenate([coordinate_blocks(Q.phi), X.shape[1] + coordinate_blocks(Q.psi)])
    landmarks = _Landmarks.at(points, blocks, abs(points + np.concatenate(origins)).max(axis=0))
    bundles = cells(runs_of(units, _BUNDLES))
    sums = np.stack([_sums(Q, *centred(rows), landmarks, rng) for rows in bundles], axis=1)
    chosen = rng.integers(_VERSIONS, size=(1 + choices, len(bundles), 1))
    chosen[0] = 0
    weights = np.reshape(chosen == np.arange(_VERSIONS), (1 + choices, -1)) - 1 / _VERSIONS
    scores = []
    for own, K in zip(sums, landmarks.kernels(landmarks.points), strict=True):
        values, vectors = np.linalg.eigh(K)
        features = own.reshape(-1, _LANDMARKS) @ (vectors / np.sqrt(values.clip(_WEAKEST * values[-1])))
        squares = ((weights @ features) ** 2).sum(axis=1)
        scores.append((squares - squares.mean()) / (squares.std() + (_SAME * len(X)) ** 2))
    statistics = np.max(scores, axis=0)
    return InvarianceTest(float(statistics[0]), float(np.mean(statistics >= statistics[0] - _SAME**0.5)))


def _sums(Q: Projection, X: Floats, Y: Floats, landmarks: _Landmarks, rng: np.random.Generator) -> Floats:
    """Return the kernels' values summed over a bundle, as (kernels, versions, landmarks). Version 0 is the bundle."""
    sums, seed = np.zeros((2, _VERSIONS, _LANDMARKS)), rng.integers(2**63)
    for tile in tiles(len(X), sum(Q.shape), least=512):
        x, y = (np.repeat(side[None, tile], _VERSIONS, axis=0) for side in (X, Y))
        x[1:], y[1:] = random_images(Q, x[1:], y[1:], np.random.default_rng(seed))
        versions = np.concatenate([x, y], axis=2).reshape(-1, sum(Q.shape))
        sums += [K.reshape(_VERSIONS, -1, _LANDMARKS).sum(axis=1) for K in landmarks.kernels(versions)]
    return sums


def runs_of(units: Ints, most: int) -> Ints:
    """Join neighbouring units into at most so many runs."""
    count = int(units.max()) + 1
    return units * min(count, most) // count
