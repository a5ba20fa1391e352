"""Fits to the measured targets alone. The derivation is in docs/series.md.

A missing target that is set to the fit's own prediction adds nothing to the squared error or to its gradient.
So the fit to the measured cells is the fit to complete targets that it predicts itself, and all the
machinery for complete targets, irreducibles included, serves to find them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from symtheory._core.checks import require_entries
from symtheory._core.types import Floats, Ints, Mask
from symtheory.least_squares.fit import Fit
from symtheory.least_squares.problem import Problem
from symtheory.least_squares.spectrum import Spectrum

Hat = Callable[[Floats], Floats]
"""A function from complete targets to the predictions of a fit to them, for the same rows."""

EXACT = 1e-9
"""The share of its first residual that an iteration may leave."""

_ROUNDING = 1e-14  # the share of the targets' size that rounding leaves in a prediction
_AGREEMENT = 1e-6  # two solutions that differ by a smaller share of the targets' spread are one
_FIRM = 1e-7
_MOST_STEPS = 1000


def hat_of(problem: Problem, solve: Callable[[Problem], Fit]) -> Hat:
    return lambda Y: solve(problem.with_targets(Y)).predict(problem.training.X)


def firm_ridge(problem: Problem) -> float:
    """Return the ridge from which conjugate gradients settle a fit, however few of its targets were measured."""
    return _FIRM * problem.tied.eigenvalue_range[1]


@dataclass(frozen=True, eq=False)
class MissingCells:
    """Which targets were not measured. `means` has each column's mean in their place."""

    means: Floats
    is_missing: Mask
    weights: Floats

    @cached_property
    def places(self) -> Ints:
        """The missing cells of the rows that are fitted, counted down the columns, as the blocks store them."""
        return np.flatnonzero(self.is_missing.T & (self.weights > 0))

    @cached_property
    def shares(self) -> Floats:
        """The share of each output that was measured."""
        return np.asarray(self.weights @ ~self.is_missing / self.weights.sum())

    @cached_property
    def _variances(self) -> Floats:
        return np.asarray(self.means.var(axis=0))

    def filled(self, cells: Floats) -> Floats:
        Y = self.means.copy(order="F")
        Y.T.put(self.places, cells)
        return Y

    def for_tied(self, problem: Problem, ridge: float) -> Problem:
        """Complete the targets for the tied fit."""
        found = self.for_least_squares(problem, partial(problem.smoothed, ridge), ridge)
        return found or self._densely(problem, ridge)

    def for_least_squares(self, problem: Problem, hat: Hat, ridge: float) -> Problem | None:
        """Complete the targets for a fit with this ridge, or return None if the measured ones do not settle it."""
        if ridge > firm_ridge(problem):
            return self.by_gradients(problem, hat)
        return self.if_unique(self.by_gradients, problem, hat)

    def by_gradients(self, problem: Problem, hat: Hat, tolerance: float = EXACT) -> Problem | None:
        """Complete the targets for a penalised least-squares fit, or return None if that does not converge.

        Its hat matrix H is symmetric in the rows' weights and at most 1, so conjugate gradients solve
        (I − H) z = H y on the missing cells. They begin at the problem's own targets.
        """
        places, scales = self.places, self._scales(problem)
        start, Y = problem.training.Y.T.take(places), np.zeros_like(self.means, order="F")

        def unexplained(cells: Floats) -> Floats:
            Y.T.put(places, cells / scales)
            return cells - scales * hat(Y).T.take(places)

        steps, has_failed = cg(
            LinearOperator((len(places), len(places)), unexplained, dtype=np.float64),
            scales * (hat(self.filled(start)).T.take(places) - start),
            rtol=tolerance,
            atol=_ROUNDING * (np.linalg.norm(scales * start) + np.sqrt(self.weights.max() * len(places))),
            maxiter=_MOST_STEPS,
        )
        return None if has_failed else problem.with_targets(self.filled(start + steps / scales))

    def by_repetition(self, problem: Problem, hat: Hat) -> Problem | None:
        """Complete the targets for any fit, by repeating it on its own predictions; None if they do not settle."""
        cells, scales = problem.training.Y.T.take(self.places), self._scales(problem)
        for _ in range(_MOST_STEPS):
            before, cells = cells, hat(self.filled(cells)).T.take(self.places)
            if np.abs(scales * (cells - before)).max() <= EXACT * np.sqrt(self.weights.max()):
                return problem.with_targets(self.filled(cells))
        return None

    def if_unique(
        self, method: Callable[[Problem, Hat], Problem | None], problem: Problem, hat: Hat
    ) -> Problem | None:
        """Run a method twice, and return None unless it comes back to its first result from a start beside that."""
        if (first := method(problem, hat)) is None:
            return None
        cells = first.training.Y.T.take(self.places)
        # An output that was never measured may have any intercept.
        sizes = (self._spreads(problem) * (self.shares > 0))[self.places // len(self.weights)]
        nudges = sizes * np.random.default_rng(0).normal(size=len(cells))
        if (second := method(problem.with_targets(self.filled(cells + nudges)), hat)) is None:
            return None
        has_returned = np.abs(second.training.Y.T.take(self.places) - cells) <= _AGREEMENT * sizes
        return first if has_returned[sizes > 0].all() else None

    def _densely(self, problem: Problem, ridge: float) -> Problem:
        """Complete the targets for the tied fit by writing its design out. Without a ridge it has the least norm."""
        data, constraint, (d, k) = problem.training, problem.constraint, problem.constraint.whole.shape
        intercepts = constraint.absorbed_output(np.eye(k)) * data.has_intercept
        Y, roots = self.means.copy(), np.sqrt(data.weights)[:, None]
        for block in np.unique(constraint.output_blocks[self.places // len(Y)]):
            outputs = np.flatnonzero(constraint.output_blocks == block)
            maps = constraint.whole.basis[(np.arange(d)[:, None] * k + outputs).ravel()]
            maps = maps[:, np.unique(maps.nonzero()[1])]
            remedy = "the measured targets leave this fit open, so give it a ridge"
            require_entries(max(len(Y), d) * len(outputs) * maps.shape[1], "the fit of least norm", remedy)
            design = np.tensordot(data.X, maps.toarray().reshape(d, len(outputs), -1), 1)
            constants = linalg.orth(intercepts[np.ix_(outputs, outputs)])
            is_measured = ~self.is_missing[:, outputs]
            table = (np.dstack([design, Y[:, outputs]]) * roots[:, :, None])[is_measured]
            free = (roots[:, :, None] * constants)[is_measured]
            absorbed = np.linalg.lstsq(free, table)[0]
            table = (table - free @ absorbed)[None]
            weights = np.zeros(maps.shape[1])
            if table[..., :-1].size:
                weights = Spectrum.of(table[..., :-1], table[..., -1:], data.rounding).weights(ridge)[0, :, 0]
            fitted = design @ weights + constants @ (absorbed[:, -1] - absorbed[:, :-1] @ weights)
            Y[:, outputs] = np.where(is_measured, Y[:, outputs], fitted)
        return problem.with_targets(Y)

    def _spreads(self, problem: Problem) -> Floats:
        """Return each output's spread, shared by those that the symmetry ties together."""
        blocks = problem.constraint.output_blocks
        spreads = np.sqrt(np.bincount(blocks, self._variances) / np.bincount(blocks))[blocks]
        return np.where(spreads > _ROUNDING * np.abs(self.means[0]), spreads, np.abs(self.means[0]) + 1)

    def _scales(self, problem: Problem) -> Floats:
        """Return factors for the missing cells that make H symmetric, and the tolerance free of the outputs' units."""
        return np.asarray(np.outer(1 / self._spreads(problem), np.sqrt(self.weights)).take(self.places))
