"""From the risks of each fold to bands, ties and crossovers."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import stdtrit

from symtheory._core.types import Floats
from symtheory.learning.curves.measuring import FoldRisks
from symtheory.learning.curves.pairs import FOLDS
from symtheory.learning.curves.result import MeasuredCrossover, Point
from symtheory.studies.comparison import CrossoverFinder, beats, mean_and_stderr

# These were set by hand, on the cases in the tests. No experiment fitted them.
# A fit with a larger share of the free fit's variance has gone over three quarters of the way to that fit.
_MOST_VARIANCE = (3 / 4) ** 2
_SHARING = 2  # the folds share training rows, so in a difference of risks so many count as one


@dataclass(frozen=True)
class CurveSummary:
    """The bands, ties and crossovers of `estimates[n][name]`, by increasing n, on folds of these sizes.

    If the fits only lean toward their symmetries, `free` is the name of no symmetry, against which they are judged.
    """

    estimates: Mapping[int, Mapping[str, FoldRisks]]
    weights: Floats
    is_series: bool
    free: str | None = None

    def _band(self, estimate: FoldRisks) -> tuple[float, float]:
        """Return a risk's 95% band. It is symmetric on a scale of ratios, since a mean of squares is skewed."""
        risk, stderr = mean_and_stderr(self._by_fold(estimate), self.weights)
        # Neighbouring folds of a series train on much the same stretches, so two count as one.
        overcount = 2 if self.is_series else 1
        half_width = stdtrit(len(self.weights) / overcount - 1, 0.975) * stderr * math.sqrt(overcount)
        ratio = math.exp(math.hypot(half_width / risk, estimate.margin)) if risk else 1.0
        return float(risk / ratio), float(risk * ratio)

    def _by_fold(self, estimate: FoldRisks) -> Floats:
        return np.broadcast_to(estimate.fold_risks, len(self.weights))

    def risk(self, name: str, n: float) -> float:
        """Return a group's risk. Between two sizes of the table it is taken to be linear in 1 / n."""
        if n in self.estimates:
            return float(np.average(self._by_fold(self.estimates[int(n)][name]), weights=self.weights))
        low, high = self._around(n)
        share = (1 / low - 1 / n) / (1 / low - 1 / high)
        return (1 - share) * self.risk(name, low) + share * self.risk(name, high)

    def _around(self, n: float) -> tuple[int, int]:
        sizes = self.estimates
        return max(size for size in sizes if size <= n), min(size for size in sizes if size >= n)

    def points(self) -> Iterator[Point]:
        for n, by_name in self.estimates.items():
            for name, estimate in by_name.items():
                risk, band = self.risk(name, n), self._band(estimate)
                variance = risk * estimate.variance_share
                floor = risk - variance
                yield Point(name, n, risk, floor, variance, *band, estimate.is_forecast, estimate.note)

    def are_tied(self, first: str, second: str, n: int) -> bool:
        a, b = self.estimates[n][first], self.estimates[n][second]
        margin = self.risk(first, n) * abs(a.margin - b.margin)
        errors = np.array([self._by_fold(a), self._by_fold(b)])
        # A few groups make fewer folds, whose standard error is itself less sure.
        widening = stdtrit(len(self.weights) - 1, 0.975) / stdtrit(FOLDS - 1, 0.975)
        overcount = _SHARING * widening**2
        return not beats(errors, errors[::-1], self.weights, overcount=overcount, margin=margin).any()

    def ignores_symmetry(self, name: str, n: int) -> bool:
        """Whether a fit ties with the free fit, and has not even removed much of that fit's variance."""
        if self.free is None or self.free == name or not self.are_tied(name, self.free, n):
            return False
        own, free = (self.estimates[n][each].variance_share for each in (name, self.free))
        return not own < _MOST_VARIANCE * free

    def _winner(self, n: float) -> list[str]:
        """Return the group of least risk among those that still use their symmetry; none where a risk is unknown."""
        high = self._around(n)[1]
        risks = {name: self.risk(name, n) for name in self.estimates[high]}
        if any(map(math.isnan, risks.values())):
            return []
        ranked = sorted(risks, key=risks.__getitem__)
        return [next(name for name in ranked if not self.ignores_symmetry(name, high))]

    def best(self) -> dict[int, tuple[str, ...]]:
        """Return for each n the winner, and after it the groups that are tied with it."""
        best: dict[int, tuple[str, ...]] = dict.fromkeys(self.estimates, ())
        for n, by_name in self.estimates.items():
            for first in self._winner(n):
                tied = [name for name in by_name if name != first and self.are_tied(first, name, n)]
                best[n] = (first, *sorted(tied, key=partial(self.risk, n=n)))
        return best

    def changes(self) -> Iterator[MeasuredCrossover]:
        """Yield a crossover wherever the leader is clearly beaten by a group that it had clearly beaten before."""
        sizes = [n for n in self.estimates if self._winner(n)]
        leader = self._winner(sizes[0])[0] if sizes else ""
        for high in sizes:
            before, (after,) = leader, self._winner(high)
            if not self._beats(after, before, high):
                continue
            leader = after
            if low := max((n for n in sizes if n < high and self._beats(before, after, n)), default=0):
                finder = CrossoverFinder(self.risk, partial(self._better, before, after))
                # Within the tie they may cross several times, and every other crossing is toward `after`.
                found = finder.along(n for n in sizes if low <= n <= high)[::2]
                is_forecast = self.estimates[high][after].is_forecast
                middle = found[len(found) // 2]
                yield MeasuredCrossover(**vars(middle), low=low, high=high, is_forecast=is_forecast)

    def _beats(self, first: str, second: str, n: int) -> bool:
        return self.risk(first, n) < self.risk(second, n) and not self.are_tied(first, second, n)

    def _better(self, first: str, second: str, n: float) -> list[str]:
        return [min(first, second, key=partial(self.risk, n=n))]
