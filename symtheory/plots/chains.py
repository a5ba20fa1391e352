"""Risk across the groups, and how the simulation deviates from it."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats
from symtheory.plots.panel import Panel
from symtheory.plots.placement import DOWN, Label
from symtheory.plots.shown import (
    asks_less,
    column,
    draw_simulated,
    explain,
    order,
    rows_of,
    shown_groups,
    spread_out,
)
from symtheory.plots.style import COLOURS, GREY, SIMULATED, colours, figures
from symtheory.studies.risk_curves import Row
from symtheory.studies.tradeoffs import Tradeoff
from symtheory.studies.verification import Verification

_MOST_NAMED = 14  # with more groups their names would overprint, and they form no chain
# For each quantity: its line along a chain, its marker among many groups, and its colour at a single n.
_STYLES = {"bias": (":", "s", COLOURS[1]), "variance": ("--", "^", COLOURS[0]), "risk": ("-", "o", "black")}


def plot_chain(
    result: Tradeoff, n: int | None = None, *, ax: Axes | None = None, legend: bool = True
) -> Axes:
    """Plot bias, variance and risk across the groups, with simulated points, and a ring round the best.

    Neighbours are joined only if one is a subgroup of the other. Without `n`, up to four of the result's sample
    sizes are drawn, each in a colour of its own. Risks that would dwarf the least are written at the top. More than
    14 groups stand at their numbers of free weights or, with a kernel, at their orders.
    """
    panel = Panel(ax, legend)
    ax = panel.ax
    sizes = spread_out(result.n, 4) if n is None else [n]
    drawn_rows = [row for size in sizes for row in (*result.rows_at(size), *result.ranked_rows(size))]
    groups = shown_groups(result, drawn_rows)
    is_chain, symmetries = len(groups) <= _MOST_NAMED, [result.symmetries[group.name] for group in groups]
    rows_by_size = {size: rows_of(result, size, groups) for size in sizes}
    sizes_of = [Q.rank if result.is_linear else order(Q) for Q in symmetries]
    is_chain = is_chain or math.inf in sizes_of
    x = np.arange(len(groups)) if is_chain else np.array(sizes_of, dtype=float)
    pairs = pairwise(symmetries) if is_chain else ()
    are_nested = [asks_less(result, Q, other) or asks_less(result, other, Q) for Q, other in pairs]
    breaks = [place for place, is_nested in enumerate(are_nested, 1) if not is_nested]
    top = ceiling([column(rows, "risk") for rows in rows_by_size.values()])
    # A conjecture says nothing of bias and variance.
    quantities = ["risk"] if any(row.is_conjectured for row in drawn_rows) else list(_STYLES)
    for (size, rows), size_colour in zip(rows_by_size.items(), colours(len(sizes)), strict=True):
        winner = next(
            (group.label for name in result.best[size] for group in groups if group.name == name), None
        )
        caption = f"n = {size:,}" + (f": {winner}" if winner and not is_chain else "")
        colour = size_colour if len(sizes) > 1 else None
        by_name = {row.group: row for row in result.rows_at(size)}
        own = [by_name[row.group] for row in rows]
        has_formulas = not np.isnan(column(own, "risk")).all()
        for quantity in quantities:
            style = _style(quantity, is_chain, colour)
            if breaks and has_formulas:  # where no line runs, a dot would be hidden by the simulated one
                style |= {"marker": "_", "ms": 11}
            values = column(own if has_formulas else rows, quantity)
            (line,) = ax.plot(np.insert(1.0 * x, breaks, np.nan), np.insert(values, breaks, np.nan), **style)
            draw_simulated(ax, x, own, quantity, style["color"])
        if (margins := column(own, "margin")).any():
            ends = column(own, "risk") - margins, column(own, "risk") + margins
            ax.vlines(x, *ends, colors=[colour or "black"], alpha=0.2, linewidths=7 if is_chain else 3)
        if colour:
            panel.entries.append((line, caption))
        _mark_best(panel, x, rows, result.best[size], colour or COLOURS[2])
        for place, risk in zip(x, (row.risk for row in rows), strict=True):
            if top is not None and risk > top:
                ax.plot(place, top, "^", color=colour or "black", markersize=4, clip_on=False)
                if is_chain:
                    Label(
                        ax, figures(risk), (place, top), range(3, 39, 3), DOWN, size=panel.tiny, color=colour
                    )
    for quantity in quantities:
        panel.entry(quantity, **_style(quantity, is_chain, GREY if colour else None))
    if isinstance(result, Verification):
        panel.entry(**SIMULATED)
    if is_chain:
        panel.names(ax.xaxis, [group.label for group in groups])
    else:
        ax.set_xscale("symlog" if x.min() == 0 else "log")
        measure = "free weights" if result.is_linear else "order"
        panel.label(ax.xaxis, f"{measure}, for {len(result.symmetries)} groups", measure)
        ax.xaxis.set_inverted(result.is_linear)  # as along a chain, the symmetry grows to the right
    if top is not None:
        ax.set_ylim(-0.04 * top, top)
    ax.set_ylabel("excess risk")
    winners = {name for size in sizes for name in result.best[size]}
    explain(
        panel, [group for group in groups if is_chain or group.name in winners], drawn_rows, has_bands=True
    )
    return panel.finish("" if colour else caption + ("" if winners else ": risk infinite or unknown"))


def _style(quantity: str, is_chain: bool, colour: Any) -> dict[str, Any]:
    line, marker, own_colour = _STYLES[quantity]
    fill = "full" if quantity == "risk" else "none"
    scattered = {"ls": "", "marker": marker, "ms": 3.5, "fillstyle": fill, "mew": 0.6}
    joined = {"ls": line, "marker": ".", "ms": 4}
    return {"color": colour or own_colour, **(joined if is_chain else scattered)}


def ceiling(risks: Sequence[Floats]) -> float | None:
    """Return an axis limit that lets the least risks stand out and keeps half of each set in view; None for all."""
    known = [values[~np.isnan(values)] for values in risks if not np.isnan(values).all()]
    if not known:
        return None
    top = max(max(1.6 * values.min(), 1.25 * np.median(values)) for values in known)
    return float(top) if 0 < 2 * top < max(values.max() for values in known) else None


def _mark_best(panel: Panel, x: Any, rows: Sequence[Row], best: Sequence[str], colour: Any) -> None:
    winners, risks = [index for index, row in enumerate(rows) if row.group in best], column(rows, "risk")
    panel.ax.plot(x[winners], risks[winners], "o", markersize=12, fillstyle="none", color=colour)
    for index in sorted(winners, key=risks.__getitem__)[:1]:
        text, point = "≈ " * rows[index].is_approximate + figures(risks[index]), (x[index], risks[index])
        Label(panel.ax, text, point, [0.7 * panel.font, 14], size=panel.small, color=colour)


def plot_deviations(result: Verification, *, ax: Axes | None = None, legend: bool = True) -> Axes:
    """Plot each group's simulated minus predicted gain, in standard errors, at up to seven sample sizes.

    A conjecture or an approximation is compared by its risk instead, and a margin counts as two standard errors.
    If the formula is true, 95% of the points lie in the band.
    """
    panel = Panel(ax, legend)
    ax = panel.ax
    sizes = spread_out(result.n, len(COLOURS))
    is_by_risk = any(row.is_conjectured or row.is_approximate for row in result.rows)
    names = ("risk", "simulated_risk", "risk_stderr") if is_by_risk else ("gain", "simulated", "stderr")
    ax.axhspan(-1.96, 1.96, color=GREY, alpha=0.15, linewidth=0)
    ax.axhline(0, color=GREY, linewidth=0.8)
    for index, (n, colour) in enumerate(zip(sizes, colours(len(sizes)), strict=True)):
        rows = result.rows_at(n)
        predicted, simulated, stderr = (column(rows, name) for name in names)
        stderr = np.hypot(stderr, np.nan_to_num(column(rows, "margin")) / 1.96)
        varies = stderr > ROUNDING * np.abs(predicted)
        deviations = (simulated - predicted) / np.where(varies, stderr, np.nan)
        places = np.arange(len(rows)) + 0.1 * (index - (len(sizes) - 1) / 2)
        is_exact = np.array([not row.is_approximate for row in rows])
        style: dict[str, Any] = {"marker": "osD^vP*"[index], "ms": 4.5, "ls": "", "color": colour}
        (points,) = ax.plot(places[is_exact], deviations[is_exact], **style)
        ax.plot(places[~is_exact], deviations[~is_exact], fillstyle="none", **style)
        panel.entries.append((points, f"n = {n:,}"))
    limit = 1.25 * max(3.6, *np.abs(ax.get_ylim()))
    ax.set_ylim(-limit, limit)
    panel.label(ax.yaxis, f"simulated − predicted {names[0]}, in SE", f"{names[0]} deviation, in SE")
    if len(result.symmetries) <= _MOST_NAMED:
        panel.names(ax.xaxis, list(result.symmetries))
    else:
        ax.set(xticks=[], xlabel=f"the {len(result.symmetries)} groups, in table order")
    if any(row.is_approximate for row in result.rows):
        panel.notes.append("hollow: approximate formula,\nSE with its margin")
    if not result.has_formula:
        panel.notes.append("no formula applies")
    return panel.finish()
