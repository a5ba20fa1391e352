"""The true optimum over all permutation groups on a few nodes, by branch and bound."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from symtheory._core.progress import Progress, progress_line
from symtheory._core.tolerances import RANK, ROUNDING
from symtheory._core.types import Floats, Ints
from symtheory.estimators import Estimator, engine_for
from symtheory.groups import Group, SubgroupLattice, symmetric
from symtheory.reps import Projection
from symtheory.search.sharing import Sharing
from symtheory.studies.best_conjugates import relabelled
from symtheory.studies.best_symmetry.scoring import GroupScorer
from symtheory.studies.comparison import least
from symtheory.theory.linear_target import LinearTarget
from symtheory.theory.model import LinearModel


@dataclass(frozen=True)
class _Conjugates:
    """A class of conjugate groups. In each, one row of `placings` gives the nodes that stand for Q's 0, 1, ..."""

    Q: Projection
    sharing: Sharing
    placings: Ints

    def least_biases(self, model: LinearModel) -> Floats:
        """For every conjugate, the risk of the best equivariant map."""
        size, pairs = model.shape[0], (self.placings[:, :, None], self.placings[:, None, :])
        theta = model.dense_theta[pairs]
        if model.input_covariance is None:
            return np.asarray(model.sigma_x**2 * (self.Q.complement(theta) ** 2).sum(axis=(1, 2)))
        roots = np.linalg.cholesky(model.input_covariance[pairs]).mT
        maps = (roots @ self.Q.basis.toarray().reshape(size, -1)).reshape(len(roots), size**2, -1)
        basis, wanted = np.linalg.qr(maps).Q, (roots @ theta).reshape(len(roots), -1, 1)
        return np.asarray(((wanted - basis @ (basis.mT @ wanted)) ** 2).sum(axis=(1, 2)))


@cache
def _classes(size: int) -> list[_Conjugates]:
    """Return the classes of subgroups of S_N. Only Q decides a risk, so the largest group with each Q is kept."""
    lattice, classes = SubgroupLattice(symmetric(size)), []
    for index, G in enumerate(lattice.representatives):
        sharing = Sharing.of(G)
        if sharing.group().order == G.order:
            classes.append(_Conjugates(Projection(G), sharing, lattice.conjugators(index)))
    return classes


def optima(scorer: GroupScorer, sizes: Sequence[int], progress: bool | Progress) -> Iterator[Group]:
    """For each n, a group of least risk.

    A fit that is equivariant is no better than the best equivariant map. With white data, the noise adds
    the same to all conjugates: their risk at Θ = 0. The sum of the two rules out most groups unseen.
    """
    model, estimator = scorer.model, scorer.estimator
    classes = _classes(model.shape[0])
    members = [(kind, placing) for kind in classes for placing in kind.placings]
    least_biases = np.zeros(len(members))
    has_bounds = model.test_covariance is None  # both are for the training law
    if has_bounds and _is_equivariant(estimator):
        least_biases = np.concatenate([kind.least_biases(model) for kind in classes])
    silent = GroupScorer(_white_noise(model), estimator, scorer.approximate)
    noise_only = [LinearTarget(silent.model, kind.Q) for kind in classes]

    @cache
    def target(index: int) -> LinearTarget:
        kind, placing = members[index]
        return LinearTarget(relabelled(model, placing), kind.Q)

    for n in sizes:
        # By Gauss and Markov, correlated data only add to the variance of a projected plain fit.
        has_floor = model.is_white or (not engine_for(estimator).needs_data and n > model.shape[0])
        floors = [
            silent.risk(noise, n, unknown=0) if has_bounds and has_floor else 0.0 for noise in noise_only
        ]
        bounds = least_biases + np.repeat(floors, [len(kind.placings) for kind in classes])
        risks, lowest = {}, math.inf
        with progress_line("groups", progress) as report:
            for index in np.argsort(bounds).tolist():
                if bounds[index] > lowest * (1 + RANK) or bounds[index] == math.inf:
                    break
                risks[index] = scorer.risk(target(index), n)
                lowest = min(lowest, risks[index])
                report(len(risks), int(np.count_nonzero(bounds <= lowest)))
        if tied := [members[index] for index in least(risks)]:
            kind, placing = min(tied, key=lambda member: member[0].sharing.rank)
            yield kind.sharing.placed(placing).group()


def _white_noise(model: LinearModel) -> LinearModel:
    """Return a model with Θ = 0, white inputs, and white noise that is nowhere stronger than this model's."""
    covariance = model.noise_covariance
    weakest = 1.0 if covariance is None else np.linalg.eigvalsh(covariance)[0]
    return LinearModel(np.zeros(model.shape), model.sigma_x, model.sigma_noise * max(0.0, weakest) ** 0.5)


def _is_equivariant(estimator: Estimator) -> bool:
    """Test whether the fits keep the symmetry. A wrong claim would rule out the optimum, so one fit checks it."""
    Q = Projection(symmetric(2))
    X = np.array([[1.0, 0], [0, 2], [1, 1]])
    Y = np.array([[1.0, 0], [3, 0], [0, 1]])
    W = engine_for(estimator).fit(Q, X, Y, np.random.default_rng(0))
    return estimator.is_equivariant and bool(np.abs(Q.complement(W)).max() <= ROUNDING * np.abs(W).max())
