"""Fits to the measured targets alone.

A missing target that is set to the fit's own prediction adds nothing to the squared error or to its gradient.
So the fit to the measured cells is the fit to complete targets that it predicts itself, and all the
machinery for complete targets, irreducibles included, serves to find them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from symtheory._core.caching import cached_property
from symtheory._core.checks import require_entries
from symtheory._core.types import Floats, Ints, Mask
from symtheory.least_squares.fit import Fit
from symtheory.least_squares.problem import Problem
from symtheory.least_squares.spectrum import Spectrum

EXACT = 1e-9
"""The share of its first residual that an iteration may leave."""

_ROUNDING = 1e-14  # the share of the targets' size that rounding leaves in a prediction
_AGREEMENT = 1e-6  # two solutions that differ by a smaller share of the targets' spread are one
_DAMPING = 1e-12  # it keeps a second start from coming back along what only rounding settles
_FIRM = 1e-5
_MOST_STEPS = 1000
_SLOWER = 8  # an eigendecomposition, beside a product of matrices
_MOST_ENTRIES = 1 << 25


class Hat(NamedTuple):
    """The map from complete targets to a fit's predictions of them, and the ridge of a free fit that is like it."""

    predict: Callable[[Floats], Floats]
    free_ridge: float | None = None


def hat_of(problem: Problem, solve: Callable[[Problem], Fit], free_ridge: float | None = None) -> Hat:
    return Hat(lambda Y: solve(problem.with_targets(Y)).predict(problem.training.X), free_ridge)


def tied_hat(problem: Problem, ridge: float) -> Hat:
    return Hat(partial(problem.smoothed, ridge), ridge if problem.constraint.is_unconstrained else None)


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

    def cells(self, Y: Floats) -> Floats:
        """Return a table's entries at the missing cells."""
        return Y.T.take(self.places)

    def filled(self, cells: Floats) -> Floats:
        """Return the targets with these values in the missing cells."""
        Y = self.means.copy(order="F")
        Y.T.put(self.places, cells)
        return Y

    def for_tied(self, problem: Problem, ridge: float) -> Problem:
        """Complete the targets for the tied fit."""
        found = self.for_least_squares(problem, tied_hat(problem, ridge), ridge)
        return found or self._densely(problem, ridge)

    def for_least_squares(self, problem: Problem, hat: Hat, ridge: float) -> Problem | None:
        """Complete the targets for a fit with this ridge, or return None if the measured ones do not settle it."""
        if ridge > firm_ridge(problem):
            return self.by_gradients(problem, hat)
        return self.if_unique(problem, hat)

    def by_gradients(
        self, problem: Problem, hat: Hat, tolerance: float = EXACT, damping: float = 0
    ) -> Problem | None:
        """Complete the targets for a penalised least-squares fit, or return None if that does not converge.

        Its hat matrix H is symmetric in the rows' weights and at most 1, so conjugate gradients solve
        (I − H) z = H y on the missing cells. They begin at the problem's own targets.
        """
        places, scales = self.places, self._scales(problem)
        start, Y = self.cells(problem.training.Y), np.zeros_like(self.means, order="F")

        def unexplained(cells: Floats) -> Floats:
            Y.T.put(places, cells / scales)
            return (1 + damping) * cells - scales * self.cells(hat.predict(Y))

        pull = scales * (self.cells(hat.predict(self.filled(start))) - start)
        # A start that is further off than the targets' spread does not earn a wider tolerance.
        spread = np.sqrt(self.weights.max() * len(places))
        floor = _ROUNDING * (np.linalg.norm(scales * start + pull) + spread)
        system = LinearOperator((len(places), len(places)), unexplained, dtype=np.float64)
        atol = max(tolerance * min(np.linalg.norm(pull), spread), floor)
        solve = partial(cg, system, pull, rtol=0, atol=atol)
        # The free fit's inverse costs at least as many steps as there are inputs, and mostly fewer steps suffice.
        rank = min(problem.training.X.shape)
        has_inverse = hat.free_ridge is not None and len(places) * rank <= _MOST_ENTRIES
        first_steps = min(_MOST_STEPS, rank + _SLOWER * rank**2 // len(Y)) if has_inverse else _MOST_STEPS
        try:
            with np.errstate(divide="raise", invalid="raise", over="raise"):  # as when the system is singular
                steps, has_failed = solve(maxiter=first_steps)
                if has_failed and has_inverse:
                    inverse = self._free_inverse(problem, hat.free_ridge or 0)
                    steps, has_failed = solve(steps, maxiter=_MOST_STEPS, M=inverse)
        except FloatingPointError:
            return None
        return None if has_failed else problem.with_targets(self.filled(start + steps / scales))

    def _free_inverse(self, problem: Problem, ridge: float) -> LinearOperator:
        """Return (I − H)⁻¹ for the free fit, output by output. It makes up for long runs of missing cells.

        With H = V Vᵀ on an output's missing rows, that is I + V (I − VᵀV)⁻¹ Vᵀ.
        """
        ((spectrum, U),) = problem.training.free.bases()
        constant = np.sqrt(self.weights / self.weights.sum()) * problem.training.has_intercept
        V = np.column_stack([U[0] * np.sqrt(spectrum.shrinkages(ridge)), constant])
        columns, rows = np.divmod(self.places, len(V))
        ends = np.flatnonzero(np.diff(columns)) + 1
        parts = np.split(V[rows], ends)
        identity = np.eye(V.shape[1])
        inverses = np.linalg.pinv([identity - part.T @ part for part in parts], EXACT, hermitian=True)

        def apply(cells: Floats) -> Floats:
            by_output = zip(np.split(cells, ends), parts, inverses, strict=True)
            return np.concatenate([z + part @ (inverse @ (z @ part)) for z, part, inverse in by_output])

        return LinearOperator((len(rows), len(rows)), apply, dtype=np.float64)

    def by_repetition(self, problem: Problem, hat: Hat) -> Problem | None:
        """Complete the targets for any fit, by repeating it on its own predictions; None if they do not settle."""
        cells, scales = self.cells(problem.training.Y), self._scales(problem)
        for _ in range(_MOST_STEPS):
            before, cells = cells, self.cells(hat.predict(self.filled(cells)))
            if np.abs(scales * (cells - before)).max() <= EXACT * np.sqrt(self.weights.max()):
                return problem.with_targets(self.filled(cells))
        return None

    def if_unique(self, problem: Problem, hat: Hat) -> Problem | None:
        """Run conjugate gradients twice, and return None unless they come back from a start beside their result."""
        if (first := self.by_gradients(problem, hat)) is None:
            return None
        spreads = self._spreads(problem)
        noise = np.random.default_rng(0).normal(size=len(self.places))
        nudges = spreads[self.places // len(self.weights)] * noise
        nudged = self.filled(self.cells(first.training.Y) + nudges)
        if (second := self.by_gradients(problem.with_targets(nudged), hat, damping=_DAMPING)) is None:
            return None
        differences = (second.training.Y - first.training.Y)[self.weights > 0]
        if problem.training.has_intercept:  # that of an output which was never measured may stay open
            differences -= problem.constraint.absorbed_output(differences.mean(axis=0) * (self.shares == 0))
        return first if (np.abs(differences) <= _AGREEMENT * spreads).all() else None

    def is_least_squares(self, problem: Problem, hat: Hat) -> bool:
        """Test on random targets whether a fit is linear in them, with the symmetric hat matrix of a least loss."""
        first, second = np.random.default_rng(0).normal(size=(2, *self.means.shape))
        of_first, of_second, of_both = map(hat.predict, (first, second, first + 2 * second))
        one_way = self.weights @ (first * of_second).sum(axis=1)
        other_way = self.weights @ (second * of_first).sum(axis=1)
        is_symmetric = abs(one_way - other_way) <= _AGREEMENT * np.linalg.norm(self.weights)
        return bool(is_symmetric and np.allclose(of_both, of_first + 2 * of_second, atol=_AGREEMENT))

    def with_best_intercept(self, problem: Problem, fit: Fit, share: float = 1) -> Problem:
        """Shift completed targets, so that the intercept of `fit` moves this `share` of the way to the best one.

        That is the allowed intercept of least error on the measured cells. A shift leaves the map as it is.
        """
        data, allowed = problem.training, problem.constraint.absorbed_output
        if not data.has_intercept:
            return problem
        sums = self.weights @ ((self.means - fit.predict(data.X)) * ~self.is_missing) / self.weights.sum()
        k = len(sums)
        system = LinearOperator((k, k), lambda shift: allowed(self.shares * shift), dtype=np.float64)
        shift = cg(system, allowed(sums), rtol=EXACT, atol=_ROUNDING * np.linalg.norm(sums))[0]
        return problem.with_targets(data.Y + share * shift)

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
        """Return each output's spread, shared by those that the symmetry ties together. A constant takes the least."""
        block_means = problem.constraint.block_means
        spreads, sizes = np.sqrt(block_means(self._variances)), np.sqrt(block_means(self.means[0] ** 2))
        varies = spreads > EXACT * sizes
        return np.where(varies, spreads, spreads[varies].min() if varies.any() else sizes.max() or 1)

    def _scales(self, problem: Problem) -> Floats:
        """Return factors for the missing cells that make H symmetric, and the tolerance free of the outputs' units."""
        return np.asarray(np.outer(1 / self._spreads(problem), np.sqrt(self.weights)).take(self.places))


def measured_means(values: Floats, weights: Floats) -> Floats:
    """Return each column's weighted mean over its measured cells, and 0 if it has none."""
    means = weights @ values / weights.sum()
    if np.isnan(means).any():
        is_measured = ~np.isnan(values)
        totals = weights @ is_measured
        means = weights @ np.where(is_measured, values, 0) / np.where(totals > 0, totals, 1)
    return np.asarray(means)
