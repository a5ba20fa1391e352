"""From the risks of each fold to bands, ties and crossovers."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import stdtrit

from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Ints
from symtheory.learning.curves.measuring import FoldRisks
from symtheory.learning.curves.result import Change, Point
from symtheory.learning.ranking import mean_and_stderr

# Of the free fit's: a fit with more has gone over three quarters of the way to it.
_MOST_VARIANCE = (3 / 4) ** 2


@dataclass(frozen=True)
class CurveSummary:
    """`estimates[n][name]`, by increasing n, on folds of these sizes.

    If the fits only lean toward their symmetries, `free` is the name of no symmetry, against which they are judged.
    """

    estimates: Mapping[int, Mapping[str, FoldRisks]]
    weights: Ints
    is_series: bool
    free: str | None = None

    def _mean_and_reach(self, fold_values: Floats) -> tuple[float, float]:
        """The mean, and half the width of its 95% interval."""
        values = np.broadcast_to(fold_values, (1, len(self.weights)))
        (mean,), (stderr,) = mean_and_stderr(values, self.weights * 1.0)
        overcount = 2 if self.is_series else 1  # neighbouring folds are alike, so two count as one
        quantile = stdtrit(len(self.weights) / overcount - 1, 0.975)
        return float(mean), float(quantile * stderr * math.sqrt(overcount))

    def risk(self, name: str, n: int) -> float:
        return self._mean_and_reach(self.estimates[n][name].fold_risks)[0]

    def points(self) -> Iterator[Point]:
        for n, by_name in self.estimates.items():
            for name, estimate in by_name.items():
                risk, reach = self._mean_and_reach(estimate.fold_risks)
                # On a scale of ratios, since a mean of squares is skewed.
                width = math.exp(math.hypot(reach / risk, estimate.doubt)) if risk else 1.0
                variance = risk * estimate.variance_share
                band = risk / width, risk * width
                yield Point(
                    name, n, risk, risk - variance, variance, *band, estimate.is_forecast, estimate.note
                )

    def are_tied(self, first: str, second: str, n: int) -> bool:
        """The two are judged on the same rows, so their difference is far surer than either risk."""
        a, b = self.estimates[n][first], self.estimates[n][second]
        lead, reach = self._mean_and_reach(a.fold_risks - b.fold_risks)
        return abs(lead) <= math.hypot(reach, self.risk(first, n) * (abs(a.doubt - b.doubt) + ROUNDING))

    def has_let_go(self, name: str, n: int) -> bool:
        """Whether a fit ties with the free fit, and has not even removed much of that fit's variance."""
        if self.free is None or self.free == name or not self.are_tied(name, self.free, n):
            return False
        own, free = (self.estimates[n][each].variance_share for each in (name, self.free))
        return not own < _MOST_VARIANCE * free

    def best(self) -> dict[int, tuple[str, ...]]:
        """Empty where a risk is unknown."""
        best: dict[int, tuple[str, ...]] = {}
        for n, by_name in self.estimates.items():
            risks = {name: self.risk(name, n) for name in by_name}
            rest = sorted(risks, key=risks.__getitem__)
            first = next(name for name in rest if not self.has_let_go(name, n))
            rest.remove(first)
            is_known = not any(map(math.isnan, risks.values()))
            best[n] = (first, *(name for name in rest if self.are_tied(first, name, n))) if is_known else ()
        return best

    def changes(self) -> Iterator[Change]:
        winners = {n: names[0] for n, names in self.best().items() if names}
        for low, high in pairwise(winners):
            yield from self._changes_between(low, high, winners[low], list(winners))

    def _changes_between(self, low: int, high: int, before: str, sizes: list[int]) -> Iterator[Change]:
        """Each risk is taken to be linear in 1 / n there, and the lowest of those lines is followed."""
        start = {name: self.risk(name, low) for name in self.estimates[low]}
        end = {
            name: self.risk(name, high) for name in start if name == before or not self.has_let_go(name, high)
        }
        while better := [name for name in end if end[name] < end[before] * (1 - ROUNDING)]:
            gaps = {name: start[name] - start[before] for name in better}
            shares = {name: gap / (gap + end[before] - end[name]) for name, gap in gaps.items()}
            after = min(shares, key=shares.__getitem__)
            share = shares[after]
            n, risk = 1 / ((1 - share) / low + share / high), (1 - share) * start[after] + share * end[after]
            earlier, later = (
                [size for size in reversed(sizes) if size <= low],
                [size for size in sizes if size >= high],
            )
            tie = (
                self._first_clear(before, after, earlier, 0),
                self._first_clear(before, after, later, math.inf),
            )
            yield Change(n, risk, before, after, *tie, self.estimates[high][after].is_forecast)
            before = after

    def _first_clear(self, first: str, second: str, sizes: list[int], otherwise: float) -> float:
        return next((n for n in sizes if not self.are_tied(first, second, n)), otherwise)
