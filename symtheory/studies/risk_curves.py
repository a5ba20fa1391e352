"""The risks of several symmetries as functions of n, and where the best one changes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from symtheory._core.tolerances import ROUNDING
from symtheory.estimators import Estimator
from symtheory.studies.formula import formula
from symtheory.theory.prediction import NoClosedForm
from symtheory.theory.target import Target

_LARGEST_N = 10**15  # past this, floats no longer tell n from n + 1
_LARGEST_SWEEP = 512**2  # weights up to which the costly formula for n < d is swept
_JUST_AFTER = 1e-9  # samples
_APPROXIMATE_TIE = 1e-7  # an approximate risk comes from an iteration, which stops about this near its end


@dataclass(frozen=True)
class Row:
    """One symmetry at one sample size. Where no formula applies the numbers are NaN, and `note` says why."""

    group: str
    n: int
    dimension: int
    bias: float
    variance: float
    risk: float
    gain: float
    note: str
    is_approximate: bool = field(default=False, kw_only=True)

    def as_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Row:
        return cls(**values)


@dataclass(frozen=True)
class Crossover:
    """At `n`, the best group changes from `before` to `after`, which both have this risk there."""

    n: float
    risk: float
    before: str
    after: str
    is_approximate: bool = False


def least_risk(rows: Sequence[Row]) -> tuple[str, ...]:
    """The names that share the least risk. Empty if a risk is unknown, or none is finite."""
    tie = _APPROXIMATE_TIE if any(row.is_approximate for row in rows) else ROUNDING
    limit = float(np.min([row.risk for row in rows])) * (1 + tie)
    return tuple(row.group for row in rows if row.risk <= limit < math.inf)


class RiskCurves:
    """Each formula is evaluated at most once."""

    def __init__(self, targets: Mapping[str, Target], estimator: Estimator, approximate: bool) -> None:
        self.targets, self.estimator, self.approximate = targets, estimator, approximate
        self._shape = next(iter(targets.values())).model.shape
        self._rows: dict[tuple[str, float], Row] = {}

    def row(self, name: str, n: Any) -> Row:
        if (name, n) not in self._rows:
            target = self.targets[name]
            try:
                p = formula(self.estimator, target, n, self.approximate)
                numbers, note, is_approximate = (p.bias, p.variance, p.risk, p.gain), "", p.is_approximate
            except NoClosedForm as error:
                numbers, note, is_approximate = (math.nan,) * 4, f"no closed form: {error.reason}", False
            bias, variance, risk, gain = map(float, numbers)
            self._rows[name, n] = Row(
                name, n, target.Q.rank, bias, variance, risk, gain, note, is_approximate=is_approximate
            )
        return self._rows[name, n]

    def best(self, n: float) -> tuple[str, ...]:
        return least_risk([self.row(name, n) for name in self.targets])

    def sweep(self, sizes: Sequence[int]) -> list[int]:
        """Sizes from 1 to past the given ones and past the last crossover, densely around the peak at d."""
        d = self._shape[0]
        end = last = max(4 * d, math.ceil(1.5 * max(sizes)))
        leaders = set(self.best(end))
        for step in range(1, math.ceil(math.log(_LARGEST_N / end, 8))):
            best = set(self.best(end * 8**step))
            if best and leaders.isdisjoint(best):
                last = end * 8**step
            leaders = leaders & best or best
        return sorted({*self._grid(1, last), *sizes})

    def _grid(self, low: int, high: int) -> list[int]:
        """Its points do not depend on its ends, so that sweeps share their formulas."""
        d = self._shape[0]
        ratio, peak_ratio = (1.25, 3.0) if self.approximate else (1.05, 1.2)
        sizes = ratio ** np.arange(math.log(high, ratio))
        gaps = peak_ratio ** np.arange(math.log(d, peak_ratio) + 1)
        least = low if math.prod(self._shape) <= _LARGEST_SWEEP else max(low, d)
        rounded = {round(size) for size in (*sizes, *(d - gaps), d, *(d + gaps), low, high)}
        return [size for size in rounded if least <= size <= high]

    def crossovers(self, sizes: Iterable[int]) -> list[Crossover]:
        """Between the least and the largest size. Where the risks are unknown or all infinite, none cross."""
        sizes = sorted(sizes)
        found, leaders, last_known, previous = [], list[str](), list[str](), 0.0
        for n in sorted({*self._grid(sizes[0], sizes[-1]), *sizes}):
            best = self.best(n)
            if best and last_known and not leaders:
                # A group that led before a peak, and still does just after it, may be overtaken within one sample.
                previous += _JUST_AFTER
                leaders = [name for name in last_known if name in self.best(previous)]
            remaining = [name for name in leaders if name in best]
            if leaders and best and not remaining:
                found += self._between(previous, leaders[0], n, best[0])
            leaders, previous = remaining or list(best), n
            last_known = leaders or last_known
        return found

    def _between(self, low: float, before: str, high: float, after: str) -> list[Crossover]:
        from scipy.optimize import brentq

        def risk(name: str, n: float) -> float:
            """A formula fails between two sizes only at a peak."""
            value = self.row(name, n).risk
            return math.inf if math.isnan(value) else value

        def lead(n: float) -> float:
            """An angle, since a risk may be infinite."""
            return math.atan2(risk(after, n), risk(before, n)) - math.pi / 4

        if lead(low) > 0 > lead(high):
            n = brentq(lead, low, high, rtol=_APPROXIMATE_TIE if self.approximate else ROUNDING)
        else:  # the two are tied at one end, and rounding has put the root just outside
            n = min(low, high, key=lambda end: abs(lead(end)))
        level = min(risk(before, n), risk(after, n))
        third = min(self.targets, key=lambda name: risk(name, n))
        if risk(third, n) < level * (1 - _APPROXIMATE_TIE):
            return self._between(low, before, n, third) + self._between(n, third, high, after)
        is_approximate = self.row(before, n).is_approximate or self.row(after, n).is_approximate
        return [Crossover(n, level, before, after, is_approximate)] if level < math.inf else []
