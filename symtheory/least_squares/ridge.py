"""Ridge regressions that share one penalty, and its choice by cross-validation."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.types import Floats, Ints
from symtheory.groups.permutations.action import cells, numbered
from symtheory.least_squares.blocks import stacked
from symtheory.least_squares.spectrum import Spectrum

_WEAKEST = 1e-8  # times the least eigenvalue: no fit can tell a weaker penalty from none
# These were set by hand, on the cases in the tests. No experiment fitted them.
_STRONGEST = 1e2  # times the largest eigenvalue: the fit is then all but zero
_PER_DECADE = 6
_WORTH_REDUCING, _MANY = 4, 10_000  # equations are reduced if they are so many, and get so many times fewer
_COARSE_MARGIN = 10  # the factor by which the coarse grid passes the eigenvalues on either side
_COARSE_COUNT = 12
_NEGLIGIBLE = 0.03  # errors are equal if they differ by this share of an unpenalised fit's variance
_NEGLIGIBLE_WEIGHTS = 10  # the most weights for each output that count in that variance


class Split(NamedTuple):
    kept: Ints
    held: Ints


@dataclass(frozen=True)
class Pieces:
    """The sets of rows that no split tells apart: each row's `label`, and the `rows` of each label."""

    labels: Ints
    rows: list[Ints]

    @staticmethod
    def of(splits: Sequence[Split], count: int) -> Pieces:
        labels: Ints = np.zeros(count, dtype=np.intp)
        for kept, held in splits:
            labels = numbered(labels, np.bincount(kept, minlength=count), np.bincount(held, minlength=count))
        return Pieces(labels, cells(labels))

    def within(self, rows: Ints) -> Ints:
        """Return the pieces that make up one side of a split, each as often as the split repeats it."""
        counts = np.bincount(self.labels[rows], minlength=len(self.rows)) // np.bincount(self.labels)
        return np.repeat(np.arange(len(self.rows)), counts)


@dataclass(frozen=True)
class Equations:
    """The regressions of c irreducibles of dimension D, each with p regressors and q targets.

    `inputs` is (c, n, D, p) and `targets` is (c, n, D, q), since each of n samples gives D equations.
    """

    inputs: Floats
    targets: Floats
    have_intercept: bool

    def weighted(self, weights: Floats, rows: Ints, centred_on: Ints) -> tuple[Floats, Floats]:
        """The designs and the targets that some rows give, less the means of the rows that are fitted."""
        designs = self.rows_of(self.inputs, weights, rows, centred_on)
        return designs, self.rows_of(self.targets, weights, rows, centred_on)

    def rows_of(self, side: Floats, weights: Floats, rows: Ints, centred_on: Ints) -> Floats:
        """The same for one `side`, the inputs or the targets."""
        chosen = side.take(rows, axis=1)
        if self.have_intercept:
            shares = np.bincount(centred_on, weights[centred_on], len(weights)) / weights[centred_on].sum()
            chosen -= (shares @ side.reshape(*side.shape[:2], -1)).reshape(-1, 1, *side.shape[2:])
        if (weights[rows] != 1).any():
            chosen *= np.sqrt(weights[rows])[:, None, None]
        return np.asarray(stacked(chosen))

    def triangles(self, weights: Floats, pieces: Pieces) -> Floats | None:
        """Return the R factor of each piece's inputs and targets, (c, pieces, p + q, p + q), if that saves work."""
        (count, n, size, _), width = self.inputs.shape, self.inputs.shape[3] + self.targets.shape[3]
        gets_fewer = _WORTH_REDUCING * len(pieces.rows) * width <= n * size
        if self.have_intercept or not gets_fewer or count * n * size < _MANY:
            return None
        factors = np.zeros((count, len(pieces.rows), width, width))
        for index, rows in enumerate(pieces.rows):
            both = np.concatenate(self.weighted(weights, rows, rows), axis=2)
            factor = np.asarray(np.linalg.qr(both, mode="r"))
            factors[:, index, : factor.shape[1]] = factor
        return factors


@dataclass(frozen=True)
class Regressions:
    """Ridge regressions with one shared penalty. Each decomposition is made once, when it is first needed."""

    write_equations: Callable[[], Sequence[Equations]]
    weights: Floats
    splits: Sequence[Split]
    rounding: float
    parent: Regressions | None = None
    """The same regressions with other targets. Its decompositions serve here too."""
    stand_in: Regressions | None = None
    """Regressions on fewer rows that have the same decompositions and errors."""
    _bases: dict[int | None, list[tuple[Spectrum, Floats]]] = field(
        default_factory=dict, init=False, repr=False
    )

    @cached_property
    def equations(self) -> Sequence[Equations]:
        return self.write_equations()

    @cached_property
    def spectra(self) -> list[Spectrum]:
        return self.stand_in.spectra if self.stand_in else self._spectra(None)

    @cached_property
    def fold_spectra(self) -> list[list[Spectrum]]:
        folds = range(len(self.splits))
        return self.stand_in.fold_spectra if self.stand_in else list(map(self._spectra, folds))

    def _rows(self, fold: int | None) -> Ints:
        return np.arange(len(self.weights)) if fold is None else self.splits[fold].kept

    @cached_property
    def _pieces(self) -> Pieces:
        return Pieces.of(self.splits, len(self.weights))

    @cached_property
    def _triangles(self) -> list[Floats | None]:
        return [
            part.triangles(self.weights, self._pieces) if self.splits else None for part in self.equations
        ]

    def _systems(self, rows: Ints, centred_on: Ints) -> Iterator[tuple[Floats, Floats]]:
        """Yield each design and its targets on some rows, or fewer equations that have the same products."""
        for part, triangles in zip(self.equations, self._triangles, strict=True):
            if triangles is None:
                yield part.weighted(self.weights, rows, centred_on)
            else:
                both = stacked(triangles.take(self._pieces.within(rows), axis=1))
                yield both[:, :, : part.inputs.shape[3]], both[:, :, part.inputs.shape[3] :]

    def _spectra(self, fold: int | None) -> list[Spectrum]:
        rows, parent = self._rows(fold), self.parent
        if parent is None:
            return [Spectrum.of(*system, self.rounding) for system in self._systems(rows, rows)]
        return [
            replace(spectrum, targets=basis.mT @ part.rows_of(part.targets, self.weights, rows, rows))
            for part, (spectrum, basis) in zip(self.equations, parent.bases(fold), strict=True)
        ]

    def bases(self, fold: int | None = None) -> list[tuple[Spectrum, Floats]]:
        """Return each decomposition of a fold's rows, or of all rows, with its left singular vectors."""
        if self.parent is not None:
            return self.parent.bases(fold)
        if fold not in self._bases:
            rows, spectra = self._rows(fold), self.spectra if fold is None else self.fold_spectra[fold]
            self._bases[fold] = [
                (spectrum, spectrum.basis(part.rows_of(part.inputs, self.weights, rows, rows)))
                for part, spectrum in zip(self.equations, spectra, strict=True)
            ]
        return self._bases[fold]

    def with_targets(self, targets: Sequence[Floats]) -> Regressions:
        """The same regressions with other targets. Nothing is decomposed again."""
        equations = [replace(part, targets=own) for part, own in zip(self.equations, targets, strict=True)]
        return replace(self, write_equations=equations.copy, parent=self.parent or self, stand_in=None)

    @cached_property
    def eigenvalue_range(self) -> tuple[float, float]:
        """The least and the largest positive eigenvalue of the Gram matrices."""
        singular = np.concatenate([[], *(spectrum.singular.ravel() for spectrum in self.spectra)])
        values = singular[singular > 0] ** 2
        return (float(values.min()), float(values.max())) if len(values) else (1.0, 1.0)

    @cached_property
    def penalties(self) -> Floats:
        """A grid of all the penalties that make a difference, however unequal the inputs are; the weakest first."""
        least, largest = self.eigenvalue_range
        decades = math.log10(_STRONGEST * largest / (_WEAKEST * least))
        exponents = np.arange(-round(decades * _PER_DECADE), 1) / _PER_DECADE
        return np.asarray(_STRONGEST * largest * 10**exponents)

    @property
    def coarse_penalties(self) -> Floats:
        """A grid of penalties that is coarse enough to be crossed with the values of a second parameter."""
        least, largest = self.eigenvalue_range
        return np.geomspace(least / _COARSE_MARGIN, largest * _COARSE_MARGIN, _COARSE_COUNT)

    def errors(self, ridges: Floats) -> Floats:
        """The held-out squared error of each penalty, summed over the folds."""
        if self.stand_in:
            return self.stand_in.errors(ridges)
        errors = np.zeros(len(ridges))
        for (kept, held), spectra in zip(self.splits, self.fold_spectra, strict=True):
            for system, spectrum in zip(self._systems(held, kept), spectra, strict=True):
                errors += spectrum.errors(*system, ridges)
        return errors

    @cached_property
    def _errors(self) -> Floats:
        return self.errors(self.penalties)

    def error(self, ridge: float) -> float:
        known = self._errors[self.penalties == ridge]
        return float(known[0] if len(known) else self.errors(np.array([ridge]))[0])

    @cached_property
    def margin(self) -> float:
        """The relative difference within which two errors are as good as each other."""
        equations = (self.stand_in or self).equations
        count = sum(len(part.inputs) * part.inputs.shape[3] * part.targets.shape[3] for part in equations)
        outputs = sum(part.targets[:, 0].size for part in equations)
        # A weight counts as so many repeats of a row, but the least of them as one row at most.
        unit = max(1.0, float(self.weights[self.weights > 0].min()))
        samples = max(float(self.weights.sum()) / unit, len(self.weights))
        return _NEGLIGIBLE * min(count / max(outputs, 1), _NEGLIGIBLE_WEIGHTS) / samples

    def choose(self, errors: Floats) -> float:
        """The strongest penalty that is as good as the best one.

        With fewer samples than weights the error hardly changes as the penalty goes to 0, but the few
        extra samples of the final fit can put it on the peak at n = d.
        """
        good_enough = errors.min() + self.margin * abs(errors.min())
        return float(self.penalties[errors <= good_enough][-1])

    @cached_property
    def best(self) -> float:
        return self.choose(self._errors)

    def downhill(self, error: Callable[[float], float], start: float, factor: float, margin: float) -> float:
        """Multiply a penalty by `factor` for as long as that lowers an error by more than `margin`."""
        ridge, least = start, error(start)
        while self.penalties[0] <= ridge * factor <= self.penalties[-1]:
            following = error(ridge * factor)
            if following * (1 + margin) >= least:
                break
            ridge, least = ridge * factor, following
        return ridge

    def degrees_of_freedom(self, ridge: float, power: int = 2) -> float:
        return sum(spectrum.degrees_of_freedom(ridge, power) for spectrum in self.spectra)
