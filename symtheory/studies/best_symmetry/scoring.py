"""Ranking a search's proposals by the formula for their risk."""

import math
from collections.abc import Iterable, Sequence
from functools import cache

from symtheory.estimators import Estimator
from symtheory.estimators.formula import formula
from symtheory.groups import Group, symmetric
from symtheory.reps import Projection, Representation
from symtheory.studies.comparison import least
from symtheory.theory.linear_target import LinearTarget
from symtheory.theory.model import LinearModel
from symtheory.theory.prediction import NoClosedForm, Prediction


class GroupScorer:
    """Collects the groups that a search proposes, and ranks them by their predicted risk."""

    def __init__(self, model: LinearModel, estimator: Estimator, approximate: bool) -> None:
        self.model, self.estimator, self.approximate = model, estimator, approximate
        self._targets: dict[Group, LinearTarget] = {}
        self.incomplete: set[int] = set()  # the sizes at which some group had no formula
        self.is_approximate = False
        self._formula = cache(self._predict)

    def _projection(self, G: Group) -> Projection:
        """Return a group's projection on the rows of Θ as they stand, whatever names the group has."""
        return Projection(G, Representation.trivial(G) if self.model.shape[1] < G.degree else None)

    def enter(self, groups: Iterable[Group]) -> None:
        for G in groups:
            if G not in self._targets:
                self._targets[G] = LinearTarget(self.model, self._projection(G))

    def risk(self, target: LinearTarget, n: int, unknown: float = math.inf) -> float:
        """Return the predicted risk, or `unknown` where no formula applies."""
        prediction = self._formula(target, n)
        return unknown if isinstance(prediction, NoClosedForm) else float(prediction.risk)

    def decidable(self, sizes: Sequence[int]) -> list[int]:
        """The sizes at which S_N has a formula. Elsewhere the trivial group would win unopposed."""
        target, refusals = LinearTarget(self.model, self._projection(symmetric(self.model.shape[0]))), {}
        for n in sizes:
            try:
                formula(self.estimator, target, n, self.approximate)
            except NoClosedForm as refusal:
                refusals[n] = refusal
        if len(refusals) == len(sizes):
            raise refusals[sizes[0]]
        return [n for n in sizes if n not in refusals]

    def winners(self, sizes: Sequence[int]) -> dict[int, Group]:
        """Return the group of least risk at each n that has one. A tie goes to fewer weights, then to the earlier."""
        winners = {}
        for n in sizes:
            risks = {G: self.risk(target, n) for G, target in self._targets.items()}
            if tied := least(risks):
                winners[n] = min(tied, key=lambda G: self._targets[G].Q.rank)
        if not winners:
            raise ValueError(
                f"at n = {', '.join(map(str, sizes))} the risk is infinite under every group; choose an n "
                f"further from the {self.model.shape[0]} nodes, or another estimator."
            )
        return winners

    def penalty(self, chain: Sequence[Group], n: int) -> float:
        """Return the ‖Θ − QΘ‖² that one weight fewer is worth, or infinity if the formulas do not tell.

        It is read off the chain's first group and its best other one. For the projected fit and n > d + 1
        that gives σ² / (σ_x² (n − d − 1)), and risk is then linear in the two. Otherwise it is a guide.
        """
        targets = [self._targets[G] for G in chain]
        links = [(target, p) for target in targets if (p := self._finite(target, n))]
        if not links:
            return math.inf
        coarse, at_coarse = links[0]
        if len(links) == 1:
            return float(at_coarse.variance / coarse.Q.rank)
        fine, at_fine = min(links[1:], key=lambda link: link[1].risk)
        theta = self.model.dense_theta
        regained = float(((fine.Q(theta) - coarse.Q(theta)) ** 2).sum())
        if not (regained and at_coarse.bias > at_fine.bias):
            return math.inf
        per_weight = (at_fine.variance - at_coarse.variance) / (fine.Q.rank - coarse.Q.rank)
        if per_weight <= 0:  # a tied fit's variance also falls with the part of Θ that it cannot fit
            per_weight = at_fine.variance / fine.Q.rank
        return float(per_weight * regained / (at_coarse.bias - at_fine.bias))

    def _finite(self, target: LinearTarget, n: int) -> Prediction | None:
        prediction = self._formula(target, n)
        return None if isinstance(prediction, NoClosedForm) or prediction.risk == math.inf else prediction

    def _predict(self, target: LinearTarget, n: int) -> Prediction | NoClosedForm:
        try:
            prediction = formula(self.estimator, target, n, self.approximate)
        except NoClosedForm as refusal:
            self.incomplete.add(n)
            return refusal
        self.is_approximate |= prediction.is_approximate
        return prediction
