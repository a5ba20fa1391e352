"""Which of a result's groups a figure draws, and what it calls them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from symtheory._core.types import Floats
from symtheory.groups import Group
from symtheory.plots.panel import Panel
from symtheory.reps import Projection
from symtheory.studies.risk_curves import SIMULATED, Row
from symtheory.studies.tradeoffs import Tradeoff
from symtheory.studies.verification import CheckedRow
from symtheory.theory.model import LinearModel

_LARGEST_PROBE = 512**2  # weights up to which spaces of maps are compared on a random one
_PROBE_TOLERANCE = 1e-4  # above the error of matrices typed to six digits, far below a real difference


@dataclass(frozen=True)
class Shown:
    """Groups that are drawn as one, the best known first."""

    names: tuple[str, ...]
    equals: int
    """How many of the names, the first included, stand for the very same group as the first."""
    is_approximate: bool = False

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def unnamed(self) -> int:
        return len(self.names) - min(2, self.equals)

    @property
    def label(self) -> str:
        label = " = ".join(self.names[: min(2, self.equals)])
        if self.unnamed:
            label += f" (+{self.unnamed})"
        return f"{label} ≈" if self.is_approximate else label


def is_stronger(Q: Projection, other: Projection) -> bool:
    """Whether every map that is equivariant for Q is so for the other."""
    if other.rank < Q.rank or math.prod(Q.shape) > _LARGEST_PROBE:
        return other == Q
    W = Q(np.random.default_rng(0).standard_normal(Q.shape))
    return bool(np.linalg.norm(other(W) - W) <= _PROBE_TOLERANCE * np.linalg.norm(W))


def shown_groups(result: Tradeoff, rows: Iterable[Row], *, merges_ties: bool = True) -> list[Shown]:
    """Return the groups to draw. Equal ones are merged and, with `merges_ties`, those with the same maps too.

    Where only some of the `rows` are approximate, their groups are marked.
    """
    symmetries = result.symmetries
    merges_ties = merges_ties and has_linear_maps(result)
    classes: list[list[str]] = []
    for name, Q in symmetries.items():
        for names in classes:
            first = symmetries[names[0]]
            if Q.rank == first.rank and (merges_ties or _is_same(Q, first)) and is_stronger(Q, first):
                names.append(name)
                break
        else:
            classes.append([name])
    approximate = {row.group for row in rows if row.is_approximate}
    found = []
    for names in classes:
        # "order 60" only describes a group. Of those with a name, the largest says the most.
        best = symmetries[min(names, key=lambda name: (name.startswith("order "), -order(symmetries[name])))]
        equals = [name for name in names if _is_same(symmetries[name], best)]
        others = [name for name in names if name not in equals]
        is_marked = names[0] in approximate and len(approximate) < len(symmetries)
        found.append(Shown((*equals, *others), len(equals), is_marked))
    return found


def order(Q: Projection) -> int | float:
    """Return the group's order, or infinity for a group of matrices that is too large to count."""
    try:
        return Q.group.order
    except ValueError:
        return math.inf


def _is_same(Q: Projection, other: Projection) -> bool:
    return Q is other or Q.group == other.group


def is_subgroup(Q: Projection, other: Projection) -> bool:
    """Test whether the other symmetry has all of this one's pairs of matrices."""
    if isinstance(Q.group, Group) and isinstance(other.group, Group):
        return Q.acts_trivially or (Q.group.degree == other.group.degree and Q.group <= other.group)
    try:
        return Q.acts_trivially or Projection(other.phi.restrict(Q.group), other.psi.restrict(Q.group)) == Q
    except (TypeError, ValueError):
        return False


def asks_less(result: Tradeoff, Q: Projection, other: Projection) -> bool:
    """Test whether the other symmetry imposes all that this one does on the result's fit."""
    return is_subgroup(Q, other) or (has_linear_maps(result) and is_stronger(other, Q))


def has_linear_maps(result: Tradeoff) -> bool:
    """Groups with the same linear maps may differ in their other ones."""
    return isinstance(result.model, LinearModel) and result.is_linear and result.has_formula


def explain(
    panel: Panel, groups: Iterable[Shown], rows: Sequence[Row], *key: str, has_bands: bool = False
) -> None:
    """Note whether any number is approximate and, along with a legend, what the marks mean."""
    if any(group.unnamed for group in groups):
        rest = "with the same maps" if panel.is_small else "groups with the same equivariant maps"
        key = (*key, f"(+k): k more {rest}")
    panel.notes += key if panel.has_legend else ()
    if any(row.is_approximate for row in rows):
        panel.notes.append("≈ approximate formula" + "; shaded: its margin" * has_bands)
    if any(row.note == SIMULATED for row in rows):
        panel.notes.append("best by simulation")
    if any(row.is_conjectured for row in rows):
        panel.notes.append("risks from a conjectured formula")


def column(rows: Sequence[Row], name: str) -> Floats:
    """Return one quantity of the rows, with NaN for infinity so that it is drawn as a gap."""
    values = np.array([getattr(row, name) for row in rows], dtype=float)
    return np.where(np.isfinite(values), values, np.nan)


def rows_of(result: Tradeoff, n: int, groups: Iterable[Shown]) -> list[Row]:
    by_name = {row.group: row for row in result.ranked_rows(n)}
    return [by_name[group.name] for group in groups]


def spread_out(sizes: Sequence[int], most: int) -> list[int]:
    return [sizes[index] for index in np.unique(np.linspace(0, len(sizes) - 1, most).round().astype(int))]


def draw_simulated(ax: Axes, x: Any, rows: Sequence[Row], quantity: str, colour: Any) -> None:
    if isinstance(rows[0], CheckedRow):
        errors = 2 * column(rows, f"{quantity}_stderr")
        means = np.where(np.isnan(errors), np.nan, column(rows, f"simulated_{quantity}"))
        ax.errorbar(x, means, errors, fmt="o", markersize=4, color=colour, capsize=2, linewidth=1)
