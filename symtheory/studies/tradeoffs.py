"""The closed forms for several symmetries at several sample sizes."""

from __future__ import annotations

import math
import os
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from symtheory._core.checks import named_symmetries, whole_number
from symtheory._core.types import Floats, Ints
from symtheory.estimators import Estimator, as_estimator
from symtheory.reps import Projection, Symmetry
from symtheory.theory.model import LinearModel, require_model
from symtheory.theory.prediction import NoClosedForm
from symtheory.theory.target import Target

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


_LARGEST_SWEEP = 512**2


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


@dataclass(frozen=True)
class BestGroupMap:
    """`best[i, j]` indexes `groups` at `distances[i]` and `n[j]`; it is −1 where no risk is known and finite."""

    groups: tuple[str, ...]
    reference: str
    distance: float
    distances: Floats
    n: tuple[int, ...]
    best: Ints


@dataclass(frozen=True, eq=False, repr=False)
class Tradeoff:
    """Bias, variance, risk and gain for each symmetry and sample size."""

    model: LinearModel
    symmetries: Mapping[str, Projection]
    estimator: Estimator
    rows: tuple[Row, ...]

    @property
    def n(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(row.n for row in self.rows))

    @property
    def table(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame([row.as_dict() for row in self.rows])

    @cached_property
    def best(self) -> dict[int, tuple[str, ...]]:
        """For each n, the names that share the least risk. Empty if a risk is unknown, or none is finite."""
        by_size: dict[int, list[Row]] = {}
        for row in self.rows:
            by_size.setdefault(row.n, []).append(row)
        best = {}
        for n, rows in by_size.items():
            least = float(np.min([row.risk for row in rows]))
            best[n] = tuple(row.group for row in rows if row.risk <= least * (1 + 1e-12) < math.inf)
        return best

    @cached_property
    def _targets(self) -> dict[str, Target]:
        return {name: Target(self.model, Q) for name, Q in self.symmetries.items()}

    def at(self, n: int | Iterable[int] | None = None, estimator: Estimator | str | None = None) -> Tradeoff:
        """The closed forms at other sample sizes, or for another estimator.

        Without `n`, the sizes run from 1 to past the largest one here, densely around the peak at d.
        For over 512 x 512 weights they start at d, since the formula below d is costly.
        """
        d = self.model.shape[0]
        if n is None:
            sweep = np.geomspace(1, max(4 * d, 1.5 * max(self.n)), 160).round()
            near_peak = d + np.outer([-1, 1], np.geomspace(1, d, 30).round()).ravel()
            least = 1 if math.prod(self.model.shape) <= _LARGEST_SWEEP else d
            n = sorted({int(size) for size in (*sweep, *near_peak, d) if size >= least} | set(self.n))
        return _tabulate(
            self.model, self._targets, as_estimator(estimator or self.estimator), sample_sizes(n)
        )

    def crossovers(self) -> list[Crossover]:
        """Where the best group changes between the least and the largest n, apart from at the peak."""
        d = self.model.shape[0]
        sizes = sorted(n for n in self.n if self.best[n])
        spans = [(a, b) for a, b in pairwise(sizes) if b < d - 1 or a > d + 1]
        return [found for a, b in spans for found in self._crossovers(a, self.best[a][0], b, self.best[b][0])]

    def _crossovers(self, low: float, before: str, high: float, after: str) -> list[Crossover]:
        from scipy.optimize import brentq

        def risk(name: str, n: float) -> float:
            return float(self.estimator.risk(self._targets[name], n).risk)

        def lead(n: float) -> float:
            return math.atan(risk(after, n) - risk(before, n))  # bounded, since a risk may be infinite

        if before == after or (abs(lead(low)) + abs(lead(high))) <= 1e-11 * risk(after, high):
            return []
        # Where the two are tied at one end, rounding may put the root just outside.
        n = (
            brentq(lead, low, high, xtol=1e-12)
            if lead(low) > 0 > lead(high)
            else min(low, high, key=lambda n: abs(lead(n)))
        )
        between = min(self._targets, key=lambda name: risk(name, n))
        if risk(between, n) >= risk(before, n) * (1 - 1e-9):
            return [Crossover(n, risk(before, n), before, after)]
        return self._crossovers(low, before, n, between) + self._crossovers(n, between, high, after)

    def best_group_map(self, scales: Iterable[float] | None = None) -> BestGroupMap:
        """The best group at each n, as the part of Θ that breaks the strongest symmetry is scaled."""
        reference = min(self.symmetries, key=lambda name: self.symmetries[name].rank)
        distance = math.sqrt(self._targets[reference].lost)
        if not distance:
            raise ValueError(f"theta is equivariant under {reference!r}, so it has no asymmetry to scale.")
        symmetric = self.symmetries[reference](self.model.dense_theta)
        factors = np.geomspace(0.03, 10, 100) if scales is None else np.array(list(scales), dtype=float)
        names, best = tuple(self.symmetries), []
        for factor in factors:
            model = self.model._with(
                {**vars(self.model), "theta": symmetric + factor * (self.model.theta - symmetric)}
            )
            winners = tradeoff(model, self.symmetries, self.n, self.estimator).best.values()
            best.append([names.index(tied[0]) if tied else -1 for tied in winners])
        return BestGroupMap(names, reference, distance, factors * distance, self.n, np.array(best))

    def pareto_front(self, n: int) -> list[Row]:
        """The rows at n that no other beats in both bias and variance, by increasing bias."""
        front: list[Row] = []
        known = [row for row in self.rows_at(n) if math.isfinite(row.risk)]
        for row in sorted(known, key=lambda row: (float(f"{row.bias:.12g}"), row.variance)):
            if not front or row.variance < front[-1].variance * (1 - 1e-12):
                front.append(row)
        return front

    def rows_at(self, n: int) -> list[Row]:
        if n not in self.n:
            raise ValueError(
                f"n is {n}, but this result has the sizes {reprlib.repr(self.n)}; see its method at."
            )
        return [row for row in self.rows if row.n == n]

    def plot(self, n: int | None = None, *, ax: Axes | None = None) -> Axes:
        """Bias, variance and risk across the groups. `symtheory.plots` has further views."""
        from symtheory.plots import plot_chain

        return plot_chain(self, n, ax=ax)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a .json file, which `symtheory.load` reads back, or the table as .csv."""
        from symtheory.files.results import save

        return save(self, path)

    def __repr__(self) -> str:
        return str(self.table.drop(columns="note").to_string(index=False, max_rows=40))


def tradeoff(
    model: LinearModel,
    symmetries: Mapping[str, Symmetry],
    n: int | Iterable[int],
    estimator: Estimator | str = "projected",
) -> Tradeoff:
    """The closed forms for each named symmetry at each sample size.

    >>> from symtheory import LinearModel, group
    >>> model = LinearModel([[1, 0], [0, 2]], sigma_noise=2)
    >>> tradeoff(model, {"none": group("1 x 1"), "swap": group("S2")}, n=[10, 40]).best
    {10: ('swap',), 40: ('none',)}
    """
    model = require_model(model).numeric()
    symmetries = named_symmetries(symmetries)
    targets = {
        name: Target(model, model.projection(s, f"the symmetry {name!r}")) for name, s in symmetries.items()
    }
    return _tabulate(model, targets, as_estimator(estimator), sample_sizes(n))


def sample_sizes(n: int | Iterable[int]) -> tuple[int, ...]:
    sizes = [whole_number(size, "n") for size in (n if isinstance(n, Iterable) else [n])]
    if not sizes:
        raise ValueError("n is empty; give at least one sample size.")
    return tuple(dict.fromkeys(sizes))


def _tabulate(
    model: LinearModel, targets: dict[str, Target], estimator: Estimator, sizes: tuple[int, ...]
) -> Tradeoff:
    rows = tuple(_row(name, target, estimator, n) for n in sizes for name, target in targets.items())
    result = Tradeoff(model, {name: target.Q for name, target in targets.items()}, estimator, rows)
    vars(result)["_targets"] = targets
    return result


def _row(name: str, target: Target, estimator: Estimator, n: int) -> Row:
    try:
        p = estimator.risk(target, n)
    except NoClosedForm as error:
        unknown = math.nan
        return Row(
            name, n, target.Q.rank, unknown, unknown, unknown, unknown, f"no closed form: {error.reason}"
        )
    return Row(name, n, target.Q.rank, float(p.bias), float(p.variance), float(p.risk), float(p.gain), "")
