"""Many groups at one sample size."""

import math
from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import SymLogNorm

from symtheory._core.types import Floats, Ints
from symtheory.groups import Group
from symtheory.groups.permutations.subgroups.lattice import covers, hasse_diagram
from symtheory.plots.placement import extent, horizontal_places, label_points
from symtheory.plots.shown import column, explain, is_stronger, order, rows_of, shown_groups
from symtheory.plots.style import COLOURS, GREY, axes, figures, legend, literal, size_in_points, wrapped
from symtheory.reps import Projection
from symtheory.studies.tradeoffs import Tradeoff

_MOST_WITH_RISKS = 10  # boxes that have room for a number too
_NEAR = 0.05  # up to this far above the least risk, the colours run linearly


def plot_lattice(result: Tradeoff, n: int | None = None, *, ax: Axes | None = None) -> Axes:
    """The groups with their inclusions, coloured by the risk at n (by default the first); the best is framed.

    Unless all are permutation groups, the inclusions are those of their spaces of equivariant maps.
    """
    n = result.n[0] if n is None else n
    ax = axes(ax, (7.5, 5.0))
    are_permutations = all(isinstance(Q.group, Group) for Q in result.symmetries.values())
    groups = shown_groups(result, result.rows_at(n), merges_ties=not are_permutations)
    rows = rows_of(result, n, groups)
    links, heights = _levels(ax, [result.symmetries[group.name] for group in groups], are_permutations)
    risks = column(rows, "risk")
    excess = _excess(risks)
    largest = float(np.fmax.reduce(excess, initial=2 * _NEAR))
    scale = ScalarMappable(
        SymLogNorm(_NEAR, linscale=0.5, vmin=0, vmax=largest),
        mpl.colormaps["YlGnBu_r"].with_extremes(bad="white"),
    )
    labels = [group.label for group in groups]
    if len(groups) <= _MOST_WITH_RISKS:
        labels = [
            x if np.isnan(risk) else f"{x}\n{figures(risk)}" for x, risk in zip(labels, risks, strict=True)
        ]
    length, font, width = _fitted(ax, labels, heights)
    across = horizontal_places(heights, links, width)
    for pair in map(list, links):
        ax.plot(across[pair], heights[pair], color=GREY, linewidth=0.7 if len(links) < 50 else 0.35)
    for row, label, x, y, value in zip(rows, labels, across, heights, excess, strict=True):
        is_best = row.group in result.best[n]
        colour = scale.to_rgba(value)
        box = {
            "boxstyle": "round,pad=0.3",
            "facecolor": colour,
            "edgecolor": COLOURS[1] if is_best else GREY,
            "linewidth": font / 4 if is_best else 0.5,
        }
        ink = "black" if np.dot(colour[:3], [0.3, 0.6, 0.1]) > 0.5 else "white"
        text = ax.text(
            x, y, "", ha="center", va="center", fontsize=font, color=ink, bbox=box, in_layout=False
        )
        literal(text, label, length)
    ax.set(xlim=(0, 1), ylim=(-0.6, heights.max() + 0.6), xticks=[])
    ax.spines["bottom"].set_visible(False)
    ax.set_title(f"risk at n = {n:,}", loc="left")
    if not np.isnan(excess).all():
        bar = ax.figure.colorbar(scale, ax=ax, label="risk above the least", shrink=0.7)
        ticks = [0, _NEAR, *(10.0**power for power in range(-1, 9) if 10.0**power <= largest)]
        bar.set_ticks(ticks, labels=[f"{tick:,.0%}" for tick in ticks])
    remarks = ["framed: the least risk"] if result.best[n] else []
    explain(ax, groups, rows, *remarks, *(["white: infinite or unknown"] if np.isnan(risks).any() else []))
    return ax


def _excess(risks: Floats) -> Floats:
    """Return each risk's excess over the least, in units of the least or, if that is 0, of the next."""
    least = np.fmin.reduce(risks)
    return np.asarray((risks - least) / np.fmin.reduce(risks[risks > 0], initial=np.inf))


def _levels(
    ax: Axes, symmetries: Sequence[Projection], are_permutations: bool
) -> tuple[list[tuple[int, int]], Ints]:
    """Return the links and the heights of the boxes, and label the axis with those heights."""
    if are_permutations:
        links = hasse_diagram([Q.group for Q in symmetries if isinstance(Q.group, Group)])
        values = [order(Q) for Q in symmetries]
    else:
        links = covers(np.array([[is_stronger(Q, other) for Q in symmetries] for other in symmetries]))
        values = [Q.rank for Q in symmetries]
    levels = sorted(set(values), reverse=not are_permutations)
    labels = [f"{level:,}" if level < 10**6 else f"$10^{{{math.log10(level):.0f}}}$" for level in levels]
    ax.set_yticks(range(len(levels)), labels, fontsize="medium" if len(levels) < 16 else "x-small")
    ax.set_ylabel("order" if are_permutations else "free weights")
    heights = np.array([levels.index(value) for value in values])
    return [(low, high) for low, high in links if heights[low] < heights[high]], heights


def _fitted(ax: Axes, labels: Sequence[str], heights: Ints) -> tuple[int, float, float]:
    """The line length that allows the largest font, that font, and the widest box as a share of the axes."""
    width, height = size_in_points(ax)
    counts = np.bincount(heights)
    choices = []
    for length in (64, 40, 24, 12):
        widths, tallness = np.transpose([extent(wrapped(label, length)) for label in labels]) + 0.9
        font = min(9.0, (width / counts[heights] / widths).min(), height / len(counts) / tallness.max())
        choices.append((length, float(font), float(widths.max() * font / width)))
    return max(choices, key=lambda choice: choice[1])


def plot_pareto(result: Tradeoff, n: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Bias against variance at n (by default the first), with the groups that no other beats in both."""
    n = result.n[0] if n is None else n
    ax, rows, front = axes(ax), result.rows_at(n), result.pareto_front(n)
    group_of = {name: group for group in shown_groups(result, rows) for name in group.names}
    on_front = [group_of[row.group] for row in front]
    others = [row for row in rows if group_of[row.group] not in on_front]
    (points,) = ax.plot(column(others, "variance"), column(others, "bias"), "o", color=GREY, markersize=3)
    (line,) = ax.plot(column(front, "variance"), column(front, "bias"), "o-", color=COLOURS[0], markersize=5)
    entries: list[tuple[Artist, str]] = [(line, "Pareto front")]
    if others:
        entries.append((points, "other groups"))
    ax.set(xlabel="variance", ylabel="squared bias")
    ax.set_title(f"n = {n:,}" + ("" if front else ": risk infinite or unknown"), loc="left")
    if front:
        if 0 < 300 * front[-1].variance < front[0].variance:
            ax.set_xscale("log")
        else:
            ax.locator_params(axis="x", nbins=6)
        ax.margins(0.14, 0.18)
        best = min(front, key=lambda row: row.risk)
        ranked = sorted(front, key=lambda row: row.risk)
        label_points(
            ax, [(row.variance, row.bias) for row in ranked], [group_of[row.group].label for row in ranked]
        )
        ax.autoscale(False)
        variances = ax.transData.inverted().transform(ax.transAxes.transform(np.linspace(0, [1, 1], 400)))[
            :, 0
        ]
        (level,) = ax.plot(variances, best.risk - variances, "--", color=COLOURS[2], linewidth=1, zorder=1)
        ax.plot(best.variance, best.bias, "o", markersize=12, fillstyle="none", color=COLOURS[2])
        entries.append((level, f"least risk, {'≈ ' if best.is_approximate else ''}{figures(best.risk)}"))
    legend(ax, entries)
    explain(ax, on_front, rows)
    return ax
