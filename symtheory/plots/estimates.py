"""Learning curves and diagnoses. Forecasts are dashed or hatched, and never drawn as measurements."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes
from matplotlib.patches import Patch

from symtheory.plots.panel import Panel
from symtheory.plots.style import COLOURS, FAINT, GREY, colours

if TYPE_CHECKING:  # drawing a formula should not load scikit-learn
    from symtheory.learning.curves import LearningCurves
    from symtheory.learning.diagnosis import Diagnosis

_RISK = ("mean squared error per output", "MSE per output")


def plot_learning_curves(curves: LearningCurves, *, ax: Axes | None = None, legend: bool = True) -> Axes:
    """Plot each group's risk against n with its 95% band, and a cross where the best group clearly changes.

    Forecasts are dashed. In a small figure of many groups, only those that are best somewhere get a colour.
    """
    panel, table = Panel(ax, legend, (7.5, 4.5)), curves.table.dropna(subset="risk")
    ax, names = panel.ax, list(table.group.unique())
    if panel.is_small and len(names) > len(COLOURS):
        winners = {name for best in curves.best.values() for name in best[:1]}
        for _, own in table[~table.is_forecast & ~table.group.isin(winners)].groupby("group"):
            ax.plot(own.n, own.risk, color=FAINT, zorder=1)
        panel.entry(f"{len(names) - len(winners)} other groups", FAINT)
        names = [name for name in names if name in winners]
    for name, colour in zip(names, colours(len(names)), strict=True):
        own = table[table.group == name]
        seen = own[~own.is_forecast]
        ahead = own.iloc[max(0, len(seen) - 1) :]
        ax.fill_between(own.n, own.low, own.high, color=colour, alpha=0.1, linewidth=0)
        ax.plot(ahead.n, ahead.risk, "--o", color=colour, markersize=4, markerfacecolor="white")
        panel.entries.append((ax.plot(seen.n, seen.risk, "-o", color=colour, markersize=4)[0], name))
    panel.entries.append((Patch(color=GREY, alpha=0.25, linewidth=0), "95% band"))
    if table.is_forecast.any():
        panel.entry("forecast", linestyle="--", marker="o", markersize=4, markerfacecolor="white")
        panel.notes += [] if legend else ["dashed: forecast"]
    for change in curves.crossovers():
        ax.plot(change.n, change.risk, "x", color="black", markersize=8, zorder=5)
    if curves.crossovers():
        panel.entry("best group changes", "black", marker="x", linestyle="")
        panel.notes += ["ranked with the channels scaled alike"] if curves.data.get("is_scaled") else []
    if table.low.min() > 0 and table.high.max() > 10 * table.low.min():
        ax.set_yscale("log")
    ax.set(xscale="log", xlabel="training samples n")
    panel.label(ax.yaxis, *_RISK)
    return panel.finish()


def plot_floor_and_variance(
    curves: LearningCurves, n: int | None = None, *, ax: Axes | None = None, legend: bool = True
) -> Axes:
    """Plot each group's risk at `n` as a floor with the variance on top, and its 95% interval.

    By default `n` is the middle measured size. At a forecast size the bars are hatched.
    """
    table = curves.table.dropna(subset="floor")
    if n is None and len(table):
        sizes = (table if table.is_forecast.all() else table[~table.is_forecast]).n.unique()
        n = int(sizes[len(sizes) // 2])
    rows = table[table.n == n]
    if n is None or rows.empty:
        raise ValueError(f"n is {n}, but these curves have a floor at the sizes {table.n.unique().tolist()}.")
    panel, is_forecast = Panel(ax, legend), rows.is_forecast.any()
    _stack(
        panel, "bias² + noise", rows.floor, rows.variance, hatch="//" * int(is_forecast), edgecolor="white"
    )
    band = [rows.risk - rows.low, rows.high - rows.risk]
    panel.ax.errorbar(range(len(rows)), rows.risk, band, fmt="none", color="black", linewidth=1, capsize=3)
    panel.names(panel.ax.xaxis, list(rows.group))
    panel.label(panel.ax.yaxis, *_RISK)
    remark = ", forecast" if is_forecast else ", split approximate" if rows.note.any() else ""
    return panel.finish(f"n = {n:,}{remark}", "center")


def plot_diagnosis(diagnosis: Diagnosis, *, ax: Axes | None = None, legend: bool = True) -> Axes:
    """Plot each group's estimated bias with its variance on top, or its misfit if there are no estimates."""
    table = diagnosis.table.dropna(subset="bias")
    if table.empty and not diagnosis.misfit:
        raise ValueError(f"there is nothing to draw: {'; '.join(diagnosis.notes)}.")
    panel, names = Panel(ax, legend), list(diagnosis.misfit if table.empty else table.index)
    if table.empty:
        panel.ax.bar(range(len(names)), list(diagnosis.misfit.values()), width=0.6, color=COLOURS[1])
        panel.ax.set_ylabel("misfit on these rows")
        panel.notes.append("the theory does not apply, and the misfit overstates the bias")
    else:
        _stack(panel, "bias²", table.bias.clip(lower=0), table.variance)
        panel.ax.set_ylabel("estimated excess risk")
        panel.notes.append(f"{diagnosis.estimator} fit")
    panel.names(panel.ax.xaxis, [f"{name} (best)" if name == diagnosis.choice else name for name in names])
    return panel.finish()


def _stack(panel: Panel, label: str, bias: Any, variance: Any, **style: Any) -> None:
    """Draw bars of the bias, under this label, with the variance on top."""
    below = panel.ax.bar(range(len(bias)), bias, 0.6, color=COLOURS[1], linewidth=0, **style)
    above = panel.ax.bar(range(len(bias)), variance, 0.6, bias, color=COLOURS[0], linewidth=0, **style)
    panel.entries += [(above[0], "variance"), (below[0], label)]
