"""Learning curves from data. Forecasts are dashed or hatched, and never drawn as measurements."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from symtheory.plots.style import COLOURS, GREY, axes, colours, legend, name_ticks

if TYPE_CHECKING:  # drawing a formula should not load scikit-learn
    from symtheory.learning.curves import LearningCurves

_RISK = "mean squared error per output"


def plot_learning_curves(curves: LearningCurves, *, ax: Axes | None = None) -> Axes:
    """Risk against n with its 95% band, and a cross where the best group changes."""
    ax, table = axes(ax, (7.5, 4.5)), curves.table.dropna(subset="risk")
    names, entries = list(table.group.unique()), list[tuple[Any, str]]()
    for name, colour in zip(names, colours(len(names)), strict=True):
        own = table[table.group == name]
        seen = own[~own.is_forecast]
        ahead = own.iloc[max(0, len(seen) - 1) :]
        ax.fill_between(own.n, own.low, own.high, color=colour, alpha=0.1, linewidth=0)
        ax.plot(ahead.n, ahead.risk, "--o", color=colour, markersize=4, markerfacecolor="white")
        entries.append((ax.plot(seen.n, seen.risk, "-o", color=colour, markersize=4)[0], name))
    entries.append((Patch(color=GREY, alpha=0.25, linewidth=0), "95% band"))
    if table.is_forecast.any():
        entries.append(
            (Line2D([], [], color=GREY, linestyle="--", marker="o", markerfacecolor="white"), "forecast")
        )
    for change in curves.crossovers():
        ax.plot(change.n, change.risk, "x", color="black", markersize=8, zorder=5)
    if curves.crossovers():
        entries.append((Line2D([], [], color="black", marker="x", linestyle=""), "best group changes"))
    if table.low.min() > 0 and table.high.max() > 10 * table.low.min():
        ax.set_yscale("log")
    ax.set(xscale="log", xlabel="training samples n", ylabel=_RISK)
    legend(ax, entries, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def plot_floor_and_variance(curves: LearningCurves, n: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Each group's risk at n, as a floor with the variance on top. By default n is the middle measured size."""
    table = curves.table.dropna(subset="floor")
    if n is None and len(table):
        sizes = (table if table.is_forecast.all() else table[~table.is_forecast]).n.unique()
        n = int(sizes[len(sizes) // 2])
    rows = table[table.n == n]
    if n is None or rows.empty:
        raise ValueError(f"n is {n}, but these curves have a floor at the sizes {table.n.unique().tolist()}.")
    ax, places, is_forecast = axes(ax), range(len(rows)), rows.is_forecast.any()
    style: dict[str, Any] = {"width": 0.6, "hatch": "//" if is_forecast else None, "edgecolor": "white"}
    floor = ax.bar(places, rows.floor, color=COLOURS[1], **style)
    variance = ax.bar(places, rows.variance, bottom=rows.floor, color=COLOURS[0], **style)
    band = [rows.risk - rows.low, rows.high - rows.risk]
    ax.errorbar(places, rows.risk, band, fmt="none", color="black", linewidth=1, capsize=3)
    name_ticks(ax.xaxis, list(rows.group), rotation=30, ha="right", rotation_mode="anchor")
    remark = ", forecast" if is_forecast else ", split approximate" if rows.note.any() else ""
    ax.set(ylabel=_RISK, title=f"n = {n:,}{remark}")
    legend(
        ax, [(variance[0], "variance"), (floor[0], "bias² + noise")], loc="upper left", bbox_to_anchor=(1, 1)
    )
    return ax
