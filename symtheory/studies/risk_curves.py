"""The risks of several symmetries as functions of n, and where the best one changes."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Scalar
from symtheory.estimators import Estimator
from symtheory.estimators.formula import formula
from symtheory.reps import Projection
from symtheory.studies.comparison import Crossover, CrossoverFinder, least
from symtheory.theory.prediction import NoClosedForm, Prediction
from symtheory.theory.target import Target

Conjecture = Callable[[Any, Projection, int], Scalar]
"""A user's own formula for the risk."""

CONJECTURED, SIMULATED = "conjectured", "simulated"

_LARGEST_N = 10**15  # past this, floats no longer tell n from n + 1
_LARGEST_SWEEP = 512**2  # weights up to which the costly formula for n < d is swept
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
    margin: float = field(default=0.0, kw_only=True)
    """That of the risk, as in `Prediction`. It is NaN in a result that was saved without one."""
    ridge: float = field(default=0.0, kw_only=True)

    @property
    def is_conjectured(self) -> bool:
        """Whether the risk comes from a user's own formula, which says nothing of the other numbers."""
        return self.note.startswith(CONJECTURED)

    def as_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Row:
        return cls(**values)


@dataclass(frozen=True)
class PredictedCrossover(Crossover):
    is_approximate: bool = False


def least_risk(rows: Sequence[Row]) -> tuple[str, ...]:
    """Return the names that share the least risk; none if a risk is unknown, or none is finite."""
    tolerance = _APPROXIMATE_TIE if any(row.is_approximate for row in rows) else ROUNDING
    return tuple(least({row.group: row.risk for row in rows}, tolerance))


def within_margins(rows: Sequence[Row]) -> tuple[str, ...]:
    """Return the names of least risk, and then by their risk all whose margin reaches into one of theirs."""
    leaders = least_risk(rows)
    reach = min((row.risk + row.margin for row in rows if row.group in leaders), default=math.nan)
    near = [row for row in rows if row.group not in leaders and row.risk - row.margin <= reach]
    return (*leaders, *(row.group for row in sorted(near, key=lambda row: row.risk)))


class RiskCurves:
    """The predicted risks of several symmetries as functions of n. Each formula is evaluated at most once."""

    def __init__(
        self,
        targets: Mapping[str, Target],
        estimator: Estimator,
        approximate: bool,
        conjecture: Conjecture | None = None,
        refusal: NoClosedForm | None = None,
    ) -> None:
        """A `refusal` says why none of our formulas applies."""
        self.conjecture, self.refusal = conjecture, refusal
        self.targets, self.estimator, first = targets, estimator, next(iter(targets.values()))
        self.approximate = approximate or not first.has_exact_formulas
        self._shape = first.model.shape
        self._rows: dict[tuple[str, float], Row] = {}

    def row(self, name: str, n: Any) -> Row:
        if (name, n) not in self._rows:
            self._rows[name, n] = self._evaluated(name, n)
        return self._rows[name, n]

    def _evaluated(self, name: str, n: Any) -> Row:
        target, ridge = self.targets[name], getattr(self.estimator, "ridge", 0.0)
        ridge = float(ridge) if isinstance(ridge, Real) else math.nan
        unknown = Row(name, n, target.Q.rank, math.nan, math.nan, math.nan, math.nan, "", ridge=ridge)
        try:
            if self.conjecture:
                return replace(unknown, risk=_conjectured(self.conjecture, target, n), note=CONJECTURED)
            if self.refusal:
                raise self.refusal
            p = formula(self.estimator, target, n, self.approximate)
        except NoClosedForm as error:
            used = error.rough and error.rough.ridge
            return replace(unknown, note=f"no closed form: {error.reason}", ridge=used or ridge)
        bias, variance, risk, gain, margin = map(float, (p.bias, p.variance, p.risk, p.gain, p.margin))
        return Row(
            name, n, target.Q.rank, bias, variance, risk, gain, "", is_approximate=p.is_approximate, margin=margin,
            ridge=ridge if p.ridge is None else p.ridge,
        )  # fmt: skip

    def best(self, n: float) -> tuple[str, ...]:
        return least_risk([self.row(name, n) for name in self.targets])

    def sweep(self, sizes: Sequence[int]) -> list[int]:
        """Return sizes from 1 to past the given ones and past the last crossover, densely around the peak at d."""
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
        """Return a geometric grid of sizes. Its points do not depend on its ends, so sweeps share their formulas."""
        d = self._shape[0]
        ratio, peak_ratio = (1.25, 3.0) if self.approximate else (1.05, 1.2)
        sizes = ratio ** np.arange(math.log(high, ratio))
        gaps = peak_ratio ** np.arange(math.log(d, peak_ratio) + 1)
        start = low if math.prod(self._shape) <= _LARGEST_SWEEP else max(low, d)
        rounded = {round(size) for size in (*sizes, *(d - gaps), d, *(d + gaps), low, high)}
        return [size for size in rounded if start <= size <= high]

    def crossovers(self, sizes: Iterable[int]) -> list[PredictedCrossover]:
        """Return the crossovers between the least and the largest of some sizes."""
        sizes = sorted(sizes)
        precision = _APPROXIMATE_TIE if self.approximate else ROUNDING
        finder = CrossoverFinder(lambda name, n: self.row(name, n).risk, self.best, precision)
        found = []
        for each in finder.along(sorted({*self._grid(sizes[0], sizes[-1]), *sizes})):
            is_approximate = any(self.row(name, each.n).is_approximate for name in (each.before, each.after))
            found.append(PredictedCrossover(**vars(each), is_approximate=is_approximate))
        return found


def _conjectured(conjecture: Conjecture, target: Target, n: int) -> float:
    try:
        value = conjecture(target.model, target.Q, n)
    except ZeroDivisionError:
        raise NoClosedForm("the formula divides by zero") from None
    risk = value.risk if isinstance(value, Prediction) else value
    is_number = isinstance(risk, Real) or (getattr(risk, "is_extended_real", False) and risk.is_number)
    if isinstance(risk, bool) or not is_number:
        raise TypeError(
            f"formula returned {reprlib.repr(value)} at n = {n}; it must return the risk as one number."
        )
    return float(risk)
