"""Data by node, and the description length by which a search compares its own fits."""

import math
from dataclasses import dataclass, replace

from symtheory._core.tolerances import RANK
from symtheory._core.types import Floats
from symtheory.estimators.recipe import Recipe
from symtheory.groups import Group, symmetric
from symtheory.learning.dataset import Dataset
from symtheory.learning.trainer import Candidate, Trainer
from symtheory.reps import Projection, Representation, Symmetry


@dataclass(frozen=True)
class NodeData:
    """Data by node. X is (n, N, in channels), and Y (n, N, out channels) or, if invariant, (n, 1, out channels)."""

    X: Floats
    Y: Floats
    rows: Dataset | None
    """The data set that these rows are from, which knows how they relate."""
    fit_intercept: bool | str

    @property
    def size(self) -> int:
        return int(self.X.shape[1])

    @property
    def channels(self) -> tuple[int, int]:
        return self.X.shape[2], self.Y.shape[2]

    @property
    def is_invariant(self) -> bool:
        return bool(self.Y.shape[1] == 1)

    def symmetry(self, G: Group) -> Symmetry:
        return Projection(G, Representation.trivial(G)) if self.is_invariant else G

    def description_length(self, squared_error: float, weights: int) -> float:
        """Schwarz's criterion for a least-squares fit; infinite if too few equations are left to judge it."""
        equations = self.Y.size
        if 3 * weights > 2 * equations:
            return math.inf
        noise = (squared_error + RANK * float(self.Y.var()) * equations) / (equations - weights)
        return equations * math.log(noise or 1.0) + weights * (math.log(len(self.Y)) - 1)

    def judge(self, symmetry: Symmetry) -> float:
        """The description length of the tied fit."""
        trainer = self._trainer(symmetry, self.Y, ridge=0)
        residuals = trainer.data.Y - trainer.fit().predict(trainer.data.X)
        return self.description_length(float((residuals**2).sum()), trainer.candidate.constraint.dimension)

    def weights(self, G: Group | None = None) -> Floats:
        """A map (N, N or 1, input channels, output channels) that is free, but shrunk toward G's tied fit.

        With few rows, plain ridge would blur the rest of the map with its strongest, shared part.
        """
        tied, residuals = self._map_and_residuals(self.symmetry(G or symmetric(self.size)), self.Y)
        return self._by_pair(tied + self._map_and_residuals(None, residuals)[0])

    def stepped(self, G: Group) -> Floats:
        """Return G's tied fit after one unconstrained gradient step, of the length that suits white inputs.

        Its noise is σ² / n even near n = d, so it shows best which nodes G has in the wrong place.
        """
        tied, residuals = self._map_and_residuals(G, self.Y, ridge=0)
        X = flat(self.X - self.X.mean(axis=0))
        return self._by_pair(tied + X.T @ residuals / ((X**2).sum(axis=0).mean() or 1.0))

    def _by_pair(self, theta: Floats) -> Floats:
        return theta.reshape(*self.X.shape[1:], *self.Y.shape[1:]).transpose(0, 2, 1, 3)

    def _trainer(self, symmetry: Symmetry | None, Y: Floats, ridge: float | str = "auto") -> Trainer:
        data = Dataset.of(flat(self.X), flat(Y), *self.channels)
        if self.rows is not None:
            data = replace(data, times=self.rows.times, groups=self.rows.groups, gap=self.rows.gap)
        return Trainer(data, Candidate.of(symmetry, data, self.fit_intercept), Recipe.of("tied", ridge))

    def _map_and_residuals(
        self, symmetry: Symmetry | None, Y: Floats, ridge: float | str = "auto"
    ) -> tuple[Floats, Floats]:
        fit, X = self._trainer(symmetry, Y, ridge).fit(), flat(self.X)
        theta = fit.matrix(X.shape[1])
        return theta, flat(Y) - X @ theta - fit.intercept


def flat(values: Floats) -> Floats:
    return values.reshape(len(values), -1)
