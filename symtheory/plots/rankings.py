"""Many groups at one sample size."""

from __future__ import annotations

import math
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm

from symtheory.groups.permutations.lattice import hasse_diagram
from symtheory.plots.curves import column
from symtheory.plots.layout import horizontal_places
from symtheory.plots.style import COLOURS, GREY, axes, legend, literal, name_ticks
from symtheory.studies.tradeoffs import Tradeoff


def plot_lattice(result: Tradeoff, n: int | None = None, *, ax: Axes | None = None) -> Axes:
    """The groups with their inclusions, coloured by the gain at n (by default the first); the best is framed."""
    n = result.n[0] if n is None else n
    ax, rows = axes(ax, (7.0, 5.0)), result.rows_at(n)
    groups = [Q.group for Q in result.symmetries.values()]
    links, orders = hasse_diagram(groups), sorted({G.order for G in groups})
    heights = np.array([orders.index(G.order) for G in groups])
    across = horizontal_places(heights, links)
    for pair in map(list, links):
        ax.plot(across[pair], heights[pair], color=GREY, linewidth=0.7, alpha=0.7)
    gains = column(rows, "gain")
    # Losses can dwarf the gains, which are what matters here, so they saturate.
    reach = max(gains[gains > 0], default=0.0) or max(-gains[gains < 0], default=1.0)
    scale = ScalarMappable(CenteredNorm(0, reach), mpl.colormaps["RdBu"].with_extremes(bad="white"))
    for row, x, y, gain in zip(rows, across, heights, gains, strict=True):
        is_best = row.group in result.best[n]
        box = {
            "boxstyle": "round,pad=0.35",
            "facecolor": scale.to_rgba(gain),
            "edgecolor": COLOURS[4] if is_best else GREY,
            "linewidth": 2.5 if is_best else 0.6,
        }
        ink = "white" if abs(gain) > 0.6 * reach else "black"
        literal(ax.text(x, y, "", ha="center", va="center", fontsize="small", color=ink, bbox=box), row.group)
    labels = [f"{order:,}" if order < 10**6 else f"$10^{{{math.log10(order):.0f}}}$" for order in orders]
    ax.set(xlim=(-0.05, 1.05), ylim=(-0.6, len(orders) - 0.4), xticks=[], ylabel="order")
    ax.set_yticks(range(len(orders)), labels)
    ax.spines["bottom"].set_visible(False)
    ax.figure.colorbar(
        scale,
        ax=ax,
        label=f"gain at n = {n}",
        shrink=0.7,
        extend="min" if (gains < -reach).any() else "neither",
    )
    return ax


def plot_pareto(result: Tradeoff, n: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Bias against variance at n (by default the first), with the groups that no other beats in both."""
    n = result.n[0] if n is None else n
    ax, rows, front = axes(ax), result.rows_at(n), result.pareto_front(n)
    (points,) = ax.plot(column(rows, "variance"), column(rows, "bias"), "o", color=GREY, markersize=4)
    (line,) = ax.plot(column(front, "variance"), column(front, "bias"), "o-", color=COLOURS[0], markersize=5)
    entries = [(line, "Pareto front"), (points, "other groups")]
    for row in front:
        literal(
            ax.annotate("", (row.variance, row.bias), (5, 4), textcoords="offset points", fontsize="small"),
            row.group,
        )
    if front:
        best = min(front, key=lambda row: row.risk)
        entries.append(
            (
                ax.axline(
                    (best.variance, best.bias), slope=-1, color=COLOURS[2], linestyle="--", linewidth=1
                ),
                "least risk",
            )
        )
    ax.set(xlabel="variance", ylabel="squared bias", title=f"n = {n}")
    ax.margins(0.1)
    legend(ax, entries)
    return ax


def plot_selection(table: Any, *, ax: Axes | None = None) -> Axes:
    """A selector's `table_`: each error, ± 2 standard errors of its difference from the best."""
    ax = axes(ax, (6.0, 1.4 + 0.35 * min(len(table), 24)))
    ordered = table.sort_values("dimension", kind="stable")
    for place, row in enumerate(ordered.itertuples()):
        colour = COLOURS[2] if row.Index == table.index[0] else COLOURS[0]
        ax.errorbar(row.risk, place, xerr=2 * row.excess_stderr, fmt="o", color=colour, capsize=3)
    ax.axvline(table.risk.min(), color=COLOURS[2], linewidth=0.8, zorder=0)
    name_ticks(ax.yaxis, [f"{row.group} ({row.dimension:,})" for row in ordered.itertuples()])
    ax.set(
        ylim=(-0.5, len(table) - 0.5), xlabel="cross-validated mean squared error", ylabel="group (weights)"
    )
    return ax
