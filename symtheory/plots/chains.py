"""Risk across the groups, and how the simulation deviates from it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from symtheory._core.tolerances import ROUNDING
from symtheory._core.types import Floats
from symtheory.plots.shown import (
    column,
    draw_simulated,
    explain,
    rows_of,
    shown_groups,
    simulated_entry,
    spread_out,
)
from symtheory.plots.style import (
    COLOURS,
    GREY,
    axes,
    colours,
    figures,
    legend,
    literal,
    name_ticks,
    note,
    plain_ticks,
)
from symtheory.studies.risk_curves import Row
from symtheory.studies.tradeoffs import Tradeoff
from symtheory.studies.verification import Verification

_MOST_NAMED = 14  # with more groups their names would overprint, and they form no chain
_BLANK_BEHIND = {"facecolor": "white", "linewidth": 0, "pad": 0.6}
# For each quantity: its line along a chain, its marker among many groups, and its colour at a single n.
_STYLES = {"bias": (":", "s", COLOURS[1]), "variance": ("--", "^", COLOURS[0]), "risk": ("-", "o", "black")}


def plot_chain(result: Tradeoff, n: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Bias, variance and risk across the groups, with simulated points, and a ring round the least risk.

    Without `n`, up to four of the result's sample sizes are drawn, each in a colour of its own. Risks that
    would dwarf the least are written at the top. Many groups stand at their numbers of free weights.
    """
    ax = axes(ax)
    sizes = spread_out(result.n, 4) if n is None else [n]
    drawn_rows = [row for size in sizes for row in result.rows_at(size)]
    groups = shown_groups(result, drawn_rows)
    is_chain = len(groups) <= _MOST_NAMED
    rows_by_size = {size: rows_of(result, size, groups) for size in sizes}
    x = np.arange(len(groups)) if is_chain else column(rows_by_size[sizes[0]], "dimension")
    top = ceiling([column(rows, "risk") for rows in rows_by_size.values()])
    entries: list[tuple[Artist, str]] = []
    captions = []
    # A conjecture says nothing of bias and variance.
    styles = {"risk": _STYLES["risk"]} if any(row.is_conjectured for row in drawn_rows) else _STYLES
    for index, (size, rows) in enumerate(rows_by_size.items()):
        winner = next((group.label for group in groups if group.name in result.best[size]), None)
        captions.append(f"n = {size:,}" + (f": {winner}" if winner and not is_chain else ""))
        size_colour = colours(len(sizes))[index] if len(sizes) > 1 else None
        for quantity, (_, _, own_colour) in styles.items():
            style = _style(quantity, is_chain, size_colour or own_colour)
            (line,) = ax.plot(x, column(rows, quantity), **style)
            draw_simulated(ax, x, rows, quantity, style["color"])
            if size_colour is None:
                entries.append((line, quantity))
            elif quantity == "risk":
                entries.append((line, f"risk, {captions[-1]}"))
        _mark_best(ax, x, rows, result.best[size], size_colour or COLOURS[2])
        if top is not None:
            _mark_overflow(ax, x, rows, top, size_colour or "black", line=index if is_chain else None)
    if len(sizes) > 1:
        entries += [(Line2D([], [], **_style(q, is_chain, GREY)), q) for q in styles if q != "risk"]
    else:
        remark = "" if result.best[sizes[0]] else ": risk infinite or unknown"
        literal(ax.set_title("", loc="left"), captions[0] + remark, 40)
    if isinstance(result, Verification):
        entries.append(simulated_entry())
    if is_chain:
        _name_groups(ax, [group.label for group in groups])
    else:
        ax.set(
            xscale="symlog" if x.min() == 0 else "log",
            xlabel=f"free weights, for {len(result.symmetries)} groups",
        )
        plain_ticks(ax.xaxis)
        ax.invert_xaxis()  # as along a chain, the symmetry grows to the right
    if top is not None:
        ax.set_ylim(-0.04 * top, top)
    ax.set_ylabel("excess risk")
    legend(ax, entries, loc="upper left", bbox_to_anchor=(1, 1))
    winners = {name for size in sizes for name in result.best[size]}
    explain(ax, [group for group in groups if is_chain or group.name in winners], drawn_rows)
    return ax


def _style(quantity: str, is_chain: bool, colour: Any) -> dict[str, Any]:
    line, marker, _ = _STYLES[quantity]
    if is_chain:
        return {"color": colour, "linestyle": line, "linewidth": 1.5, "marker": ".", "markersize": 4}
    fill = "full" if quantity == "risk" else "none"
    return {
        "color": colour,
        "linestyle": "",
        "marker": marker,
        "markersize": 3.5,
        "fillstyle": fill,
        "mew": 0.6,
    }


def ceiling(risks: Sequence[Floats]) -> float | None:
    """Return an axis limit that lets the least risks stand out and keeps half of each set in view; None for all."""
    known = [values[~np.isnan(values)] for values in risks if not np.isnan(values).all()]
    if not known:
        return None
    top = max(max(1.6 * values.min(), 1.25 * np.median(values)) for values in known)
    return float(top) if 0 < 2 * top < max(values.max() for values in known) else None


def _name_groups(ax: Axes, labels: Sequence[str]) -> None:
    length = 26 if len(labels) < 8 else 48  # rotated labels of several lines need room between them
    is_long = max(map(len, labels)) > 26
    name_ticks(
        ax.xaxis,
        labels,
        length,
        rotation=45 if is_long else 35,
        ha="right",
        rotation_mode="anchor",
        fontsize="x-small" if is_long else "small",
    )
    ax.set_xlim(-0.5, len(labels) - 0.5)


def _mark_best(ax: Axes, x: Any, rows: Sequence[Row], best: Sequence[str], colour: Any) -> None:
    winners = [index for index, row in enumerate(rows) if row.group in best]
    ax.plot(x[winners], column(rows, "risk")[winners], "o", markersize=12, fillstyle="none", color=colour)
    for index in winners[:1]:
        row = rows[index]
        ax.annotate(
            ("≈ " if row.is_approximate else "") + figures(row.risk),
            (x[index], row.risk),
            (0, 9),
            textcoords="offset points",
            ha="center",
            fontsize="small",
            color=colour,
            bbox=_BLANK_BEHIND,
            in_layout=False,
        )


def _mark_overflow(ax: Axes, x: Any, rows: Sequence[Row], top: float, colour: Any, line: int | None) -> None:
    """An arrowhead for each risk above the axis, with its value on the given line of text."""
    for place, row in zip(x, rows, strict=True):
        if row.risk > top:
            ax.plot(place, top, "^", color=colour, markersize=4, clip_on=False)
            if line is not None:
                ax.annotate(
                    "∞" if np.isinf(row.risk) else figures(row.risk),
                    (place, top),
                    (0, -11 - 9 * line),
                    textcoords="offset points",
                    ha="center",
                    fontsize="x-small",
                    color=colour,
                    bbox=_BLANK_BEHIND,
                )


def plot_deviations(result: Verification, *, ax: Axes | None = None) -> Axes:
    """Simulated minus predicted gain or conjectured risk, in standard errors. The band holds 95% of a true one."""
    ax = axes(ax)
    entries = []
    sizes = spread_out(result.n, len(COLOURS))
    is_conjectured = any(row.is_conjectured for row in result.rows)
    names = ("risk", "simulated_risk", "risk_stderr") if is_conjectured else ("gain", "simulated", "stderr")
    ax.axhspan(-1.96, 1.96, color=GREY, alpha=0.15, linewidth=0)
    ax.axhline(0, color=GREY, linewidth=0.8)
    for index, (n, colour) in enumerate(zip(sizes, colours(len(sizes)), strict=True)):
        rows = result.rows_at(n)
        predicted, simulated, stderr = (column(rows, name) for name in names)
        varies = stderr > ROUNDING * np.abs(predicted)
        deviations = (simulated - predicted) / np.where(varies, stderr, np.nan)
        places = np.arange(len(rows)) + 0.1 * (index - (len(sizes) - 1) / 2)
        is_exact = np.array([not row.is_approximate for row in rows])
        style: dict[str, Any] = {
            "marker": "osD^vP*"[index],
            "markersize": 4.5,
            "linestyle": "",
            "color": colour,
        }
        (points,) = ax.plot(places[is_exact], deviations[is_exact], **style)
        ax.plot(places[~is_exact], deviations[~is_exact], fillstyle="none", **style)
        entries.append((points, f"n = {n:,}"))
    limit = 1.25 * max(3.6, *np.abs(ax.get_ylim()))
    ax.set(ylim=(-limit, limit), ylabel=f"simulated − predicted {names[0]}, in SE")
    if len(result.symmetries) <= _MOST_NAMED:
        _name_groups(ax, list(result.symmetries))
    else:
        ax.set(xticks=[], xlabel=f"the {len(result.symmetries)} groups, in the table's order")
    legend(ax, entries, ncols=min(4, len(entries)), loc="upper center", columnspacing=0.6, handletextpad=0)
    if any(row.is_approximate for row in result.rows):
        note(ax, ["hollow: approximate formula"])
    return ax
