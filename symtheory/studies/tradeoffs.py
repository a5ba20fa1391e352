"""The closed forms for several symmetries at several sample sizes."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from symtheory._core.caching import cached_property
from symtheory._core.checks import for_each_n, sample_sizes
from symtheory._core.display import without_silent_columns
from symtheory._core.latex import Column
from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats, Ints
from symtheory.estimators import Estimator, as_estimator, engine_for
from symtheory.reps import Projection
from symtheory.studies.arguments import Symmetries, named_symmetries
from symtheory.studies.comparison import Comparison
from symtheory.studies.risk_curves import (
    CONJECTURED,
    Conjecture,
    PredictedCrossover,
    RiskCurves,
    Row,
    within_margins,
)
from symtheory.theory.function_model import FunctionModel
from symtheory.theory.known_model import Model, require_model
from symtheory.theory.model import LinearModel
from symtheory.theory.prediction import NoClosedForm
from symtheory.theory.target import Target, only_simulated

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


_OF_THE_GAIN = {"gain", "predicted", "simulated", "stderr", "low", "high"}
_FITTED_TIE = 1e-9  # the rounding of a fitted parabola


@dataclass(frozen=True)
class BestGroupMap:
    """A map of winners. `best[i, j]` indexes `groups` at `distances[i]` and `n[j]`, or is −1 if none is known."""

    groups: tuple[str, ...]
    reference: str
    distance: float
    distances: Floats
    n: tuple[int, ...]
    best: Ints


@dataclass(frozen=True, eq=False, repr=False)
class Tradeoff(Comparison):
    """Bias, variance, risk and gain for each symmetry and sample size.

    The gain is over the `baseline`, which is the same fit without the symmetry. With `approximate`, a row
    that has no exact formula holds an approximate one, and says so. `table` has a row for each symmetry and n,
    and `best` gives for each n the names with the least risk, followed by any that their margins cannot tell from it.
    """

    kind = "tradeoff"
    _columns: ClassVar[Mapping[str, Column]] = {
        "bias": Column("squared\nbias", beside="risk"),
        "variance": Column("variance", beside="risk"),
        "risk": Column("risk", error="margin", beside="variance"),
    }
    baseline = "same fit"

    model: Model
    symmetries: Mapping[str, Projection]
    estimator: Estimator
    rows: tuple[Row, ...]
    approximate: bool = field(default=False, kw_only=True)
    _known_curves: RiskCurves | None = field(default=None, kw_only=True)
    """The formulas that gave the rows, if they are still at hand."""

    @property
    def n(self) -> tuple[int, ...]:
        return tuple(self._by_size)

    @property
    def table(self) -> pd.DataFrame:
        import pandas as pd

        says_nothing = {
            "dimension": not self.is_linear,
            "margin": not any(row.is_approximate for row in self.rows),
            "ridge": not any(row.ridge > 0 for row in self.rows),
        }
        table = pd.DataFrame([row.as_dict() for row in self.rows])
        return table.drop(columns=[name for name in says_nothing if says_nothing[name]])

    @property
    def is_linear(self) -> bool:
        """False with a kernel or a `FunctionModel`. A row's `dimension`, which counts linear maps, is then hidden."""
        return engine_for(self.estimator).is_linear and not isinstance(self.model, FunctionModel)

    @property
    def has_formula(self) -> bool:
        """Whether any row has a predicted risk."""
        return not all(math.isnan(row.risk) for row in self.rows)

    @cached_property
    def best(self) -> dict[int, tuple[str, ...]]:
        """For each n, the names of least risk, and then their ties. Empty if a risk is unknown, or none is finite."""
        return {n: within_margins(self.ranked_rows(n)) for n in self.n}

    def ranked_rows(self, n: int) -> list[Row]:
        """The rows at n, with the numbers that `best` and the figures go by."""
        return self.rows_at(n)

    @property
    def _meaning_of_best(self) -> str:
        return "least predicted risk" + ", within the margins" * any(row.margin > 0 for row in self.rows)

    @cached_property
    def _curves(self) -> RiskCurves:
        if self._known_curves:
            return self._known_curves
        if any(row.is_conjectured for row in self.rows):
            raise ValueError(
                "these risks come from your own formula, which a file does not hold; run verify again."
            )
        targets = {name: Target(self.model, Q) for name, Q in self.symmetries.items()}
        return RiskCurves(targets, self.estimator, self.approximate, refusal=self._refusal)

    @property
    def _refusal(self) -> NoClosedForm | None:
        return None

    def target(self, name: str) -> Target:
        """Return the model together with one of the symmetries."""
        return self._curves.targets[name]

    def at(self, n: int | Iterable[int] | None = None, estimator: Estimator | str | None = None) -> Tradeoff:
        """The formulas at other sample sizes, or for another estimator.

        Without `n`, the sizes run from 1 to past those here and past the last crossover, densely around the
        peak at d. For over 512 x 512 weights they start at d, since the formula below d is costly.
        """
        curves = self._curves
        if estimator is not None and as_estimator(estimator) != self.estimator:
            curves = RiskCurves(
                curves.targets, as_estimator(estimator), self.approximate, refusal=curves.refusal
            )
        return _tabulate(self.model, curves, sample_sizes(curves.sweep(self.n) if n is None else n))

    def crossovers(self) -> list[PredictedCrossover]:
        """Return where the best group changes between the least and the largest n. `at().crossovers()` lists all."""
        return self._curves.crossovers(self.n)

    def best_group_map(self, scales: Iterable[float] | None = None) -> BestGroupMap:
        """The best group at each n, as the part of Θ that breaks the strongest symmetry is scaled."""
        linear = self.model
        if not isinstance(linear, LinearModel) or any(
            row.is_approximate or row.is_conjectured for row in self.rows
        ):
            raise ValueError(
                "the map of the best groups needs exact formulas, and some here are approximate or conjectured."
            )
        reference = min(self.symmetries, key=lambda name: self.symmetries[name].rank)
        distance = math.sqrt(self.target(reference).lost)
        if not distance:
            raise ValueError(f"theta is equivariant under {reference!r}, so it has no asymmetry to scale.")
        symmetric = self.symmetries[reference](linear.dense_theta)
        factors = np.geomspace(0.03, 10, 100) if scales is None else np.array(list(scales), dtype=float)

        def risks_at(factor: float) -> Floats:
            model = linear.with_theta(symmetric + factor * (linear.dense_theta - symmetric))
            rows = tradeoff(model, self.symmetries, self.n, self.estimator).rows
            return np.reshape([row.risk for row in rows], (len(self.n), -1))

        risks = _quadratic(risks_at, factors)
        lowest = risks.min(axis=2, keepdims=True)
        best = np.where(np.isfinite(lowest[..., 0]), (risks <= lowest * (1 + _FITTED_TIE)).argmax(axis=2), -1)
        return BestGroupMap(tuple(self.symmetries), reference, distance, factors * distance, self.n, best)

    @for_each_n(list)
    def pareto_front(self, n: int) -> list[Row]:
        """The rows at n that no other beats in both bias and variance, by increasing bias."""
        front: list[Row] = []
        known = [row for row in self.ranked_rows(n) if math.isfinite(row.risk)]
        for row in sorted(known, key=lambda row: (float(f"{row.bias:.12g}"), row.variance)):
            if not front or row.variance < front[-1].variance * (1 - ROUNDING):
                front.append(row)
        return front

    def rows_at(self, n: int) -> list[Row]:
        if n not in self._by_size:
            raise ValueError(
                f"n is {n}, but this result has the sizes {reprlib.repr(self.n)}; see its method at."
            )
        return list(self._by_size[n])

    @cached_property
    def _by_size(self) -> dict[int, list[Row]]:
        by_size: dict[int, list[Row]] = {}
        for row in self.rows:
            by_size.setdefault(row.n, []).append(row)
        return by_size

    def plot(self, n: int | None = None, *, ax: Axes | None = None, legend: bool = True) -> Axes:
        """Draw bias, variance and risk across the groups. `symtheory.plots` has further views."""
        from symtheory.plots import plot_chain

        return plot_chain(self, n, ax=ax, legend=legend)

    @property
    def _default_columns(self) -> list[str]:
        known = self.table[["bias", "variance", "risk", "gain"]].notna().any()
        quantities = [name for name in known.index if known[name] or name == "risk"]
        return ["group", "n", *["dimension"] * self.is_linear, *self._ridge_column, *quantities]

    @property
    def _ridge_column(self) -> list[str]:
        return ["ridge"] * (len({row.ridge for row in self.rows if row.ridge > 0}) > 1)

    @property
    def _full_table(self) -> pd.DataFrame:
        return self.table.assign(margin=[row.margin or math.nan for row in self.rows])

    def _legend(self, columns: Collection[str]) -> list[str]:
        baseline = "the same fit without symmetry" if self.baseline == Tradeoff.baseline else self.baseline
        ridges = {row.ridge for row in self.rows if row.ridge > 0}
        sentences = {
            "On a predicted risk, ± is a margin that holds the truth 19 times in 20.": "risk" in columns
            and any(row.margin > 0 for row in self.rows),
            f"The gain is over {baseline}.": not _OF_THE_GAIN.isdisjoint(columns),
            f"The ridge is {min(ridges, default=0):.3g}.": len(ridges) == 1,
        }
        return [sentence for sentence, applies in sentences.items() if applies]

    @property
    def _shown_table(self) -> pd.DataFrame:
        return without_silent_columns(self.table)

    def __repr__(self) -> str:
        table = self._shown_table.drop(columns="note", errors="ignore")
        text = str(table.to_string(index=False, max_rows=40))
        return f"{text}\nrisk: {CONJECTURED}" if any(row.is_conjectured for row in self.rows) else text


def tradeoff(
    model: Model,
    symmetries: Symmetries,
    n: int | Iterable[int],
    estimator: Estimator | str = "projected",
    *,
    approximate: bool = False,
) -> Tradeoff:
    """The closed forms for each named symmetry at each sample size; `approximate` is as for `predict`.

    >>> from symtheory import LinearModel, group
    >>> model = LinearModel([[1, 0], [0, 2]], sigma_noise=2)
    >>> tradeoff(model, {"none": group("1 x 1"), "swap": group("S2")}, n=[10, 40]).best
    {10: ('swap',), 40: ('none',)}
    """
    if isinstance(model, FunctionModel):
        raise only_simulated()
    return tabulated(model, symmetries, sample_sizes(n), as_estimator(estimator), approximate)


def tabulated(
    model: Model,
    symmetries: Symmetries,
    sizes: tuple[int, ...],
    estimator: Estimator,
    approximate: bool,
    conjecture: Conjecture | None = None,
    refusal: NoClosedForm | None = None,
) -> Tradeoff:
    model = require_model(model).numeric()
    targets = {name: Target(model, Q) for name, Q in model.projections(named_symmetries(symmetries)).items()}
    return _tabulate(model, RiskCurves(targets, estimator, approximate, conjecture, refusal), sizes)


def _quadratic(function: Callable[[float], Floats], points: Floats) -> Floats:
    """Evaluate a function at many points from three values, if it is quadratic, as a linear fit's risk is in Θ."""
    nodes = np.array([-1, 1 / 32, 1, 8])  # the last one checks that
    values = np.array([function(node) for node in nodes])
    is_finite = np.isfinite(values).all(axis=0)
    finite = np.where(is_finite, values, 0).reshape(len(nodes), -1)
    coefficients = np.linalg.solve(np.vander(nodes[:3]), finite[:3])
    if not np.allclose(np.vander(nodes, 3) @ coefficients, finite, rtol=_FITTED_TIE, atol=0):
        return np.array([function(point) for point in points])
    fitted = (np.vander(points, 3) @ coefficients).reshape(len(points), *is_finite.shape)
    return np.where(is_finite, fitted, values[-1])


def _tabulate(model: Model, curves: RiskCurves, sizes: tuple[int, ...]) -> Tradeoff:
    rows = tuple(curves.row(name, n) for n in sizes for name in curves.targets)
    symmetries = {name: target.Q for name, target in curves.targets.items()}
    return Tradeoff(
        model, symmetries, curves.estimator, rows, approximate=curves.approximate, _known_curves=curves
    )
