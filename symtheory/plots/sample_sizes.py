"""Risk, and the best group, against the number of samples."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, NoNorm
from matplotlib.patches import Patch

from symtheory.estimators import Estimator, as_estimator, engine_for
from symtheory.plots.panel import Panel
from symtheory.plots.placement import BESIDE, UP, Label
from symtheory.plots.shown import Shown, column, draw_simulated, explain, shown_groups
from symtheory.plots.style import FAINT, GREY, MORE_COLOURS, SIMULATED, colours
from symtheory.studies.risk_curves import PredictedCrossover, least_risk
from symtheory.studies.tradeoffs import Tradeoff, tradeoff
from symtheory.studies.verification import Verification
from symtheory.theory.model import LinearModel

_DASHES: tuple[Any, ...] = ("-", "--", ":", "-.")
_BAND = 0.035  # the share of the height that the band of best groups takes
_FARTHEST = 100  # crossovers past this many times the result's sizes would squeeze those into a corner


def plot_samples(
    result: Tradeoff,
    estimators: Sequence[Estimator | str] | None = None,
    *,
    ax: Axes | None = None,
    legend: bool = True,
) -> Axes:
    """Plot risk against n, from the peak at n = d or the result's least n to past the last crossover.

    The first of `estimators`, by default the result's own, is drawn solid, and the others dashed. A band
    shows its best group at each n. Among many groups, only those that are best somewhere get a colour.
    """
    panel = Panel(ax, legend, (7.5, 4.5))
    ax = panel.ax
    chosen = [as_estimator(estimator) for estimator in estimators or [result.estimator]]
    if chosen == [result.estimator] and isinstance(result, Verification) and not result.has_formula:
        return _plot_simulated(panel, result)
    whole = result.at(estimator=chosen[0])
    all_crossovers = whole.crossovers()
    sizes = _window(result, whole, all_crossovers)
    crossovers = [each for each in all_crossovers if sizes[0] < each.n < sizes[-1]]
    sweeps = [whole.at(sizes), *(result.at(sizes, estimator) for estimator in chosen[1:])]
    drawn_rows = [row for sweep in sweeps for row in sweep.rows]
    groups = shown_groups(result, drawn_rows)
    leaders = _leaders(sweeps[0], crossovers)
    palette = _palette(groups, {name for _, _, name in leaders}, 6 if panel.is_small else len(MORE_COLOURS))
    for group in groups:
        colour, layer = (palette[group], 3) if group in palette else (FAINT, 1)
        for sweep, line in zip(sweeps if group in palette else sweeps[:1], _DASHES, strict=False):
            rows = [row for row in sweep.rows if row.group == group.name]
            risks, margins = column(rows, "risk"), column(rows, "margin")
            width = 1.4 if group in palette and line == "-" else 0.9
            risks = np.where(risks > 0, risks, np.nan)
            ax.plot(sizes, risks, line, color=colour, linewidth=width, zorder=layer)
            if group in palette and margins.any():
                ax.fill_between(sizes, risks - margins, risks + margins, color=colour, alpha=0.2, linewidth=0)
        if result.estimator in chosen and group in palette:
            own = [row for row in result.rows if row.group == group.name]
            draw_simulated(ax, result.n, own, "risk", colour)
    _scale(ax, result, sweeps)
    for start, end, name in leaders:
        colour = next(colour for group, colour in palette.items() if name in group.names)
        ax.axvspan(start, end, 0, _BAND, color=colour, linewidth=0, zorder=4)
    _mark_sizes(panel, crossovers, result.model.shape[0] if engine_for(chosen[0]).is_linear else None)

    for group, colour in palette.items():
        panel.entry(group.label, colour)
    if others := sum(len(group.names) for group in groups if group not in palette):
        panel.entry(f"{others} other groups", FAINT)
    for estimator, line in zip(chosen, _DASHES if chosen[1:] else (), strict=False):
        panel.entry(str(estimator), linestyle=line)
    if isinstance(result, Verification) and result.estimator in chosen:
        panel.entry(**SIMULATED)
    if leaders:
        band = "band: best" if panel.is_small else "band: the best group"
        panel.entries.append((Patch(color=GREY), band + (f", {chosen[0]}" if chosen[1:] else "")))
    later = [f"the best changes again at n = {each.n:,.0f}" for each in all_crossovers if each.n >= sizes[-1]]
    explain(panel, palette, drawn_rows, *later[:1], has_bands=True)
    return panel.finish()


def _plot_simulated(panel: Panel, result: Verification) -> Axes:
    """Join the simulated risks, since no formula says what lies between them."""
    ax, sizes = panel.ax, sorted(result.n)
    rows = [row for n in sizes for row in result.ranked_rows(n)]
    groups = shown_groups(result, rows)
    palette = _palette(groups, {best[0] for best in result.best.values() if best}, len(MORE_COLOURS))
    for group in groups:
        own, colour = [row for row in rows if row.group == group.name], palette.get(group, FAINT)
        ax.plot(sizes, column(own, "risk"), color=colour, linewidth=0.9, zorder=1 + (group in palette))
        if group in palette:
            draw_simulated(ax, sizes, own, "risk", colour)
            panel.entry(group.label, colour)
    panel.entry(**SIMULATED)
    ax.set(xscale="log", yscale="log", xlabel="samples n", ylabel="excess risk")
    explain(panel, palette, rows)
    return panel.finish()


def _window(result: Tradeoff, whole: Tradeoff, crossovers: Sequence[PredictedCrossover]) -> list[int]:
    d = result.model.shape[0]
    start = 0.8 * min(d, *result.n) if result.is_linear else min(result.n) / 2
    end = max(4 * d, 1.5 * max(result.n))
    end = max([end, *(2 * each.n for each in crossovers if each.n < _FARTHEST * end)])
    sizes = sorted(whole.n)
    first, last = bisect_right(sizes, start), bisect_left(sizes, end)
    return sizes[max(0, first - 1) : last + 1]


def _leaders(sweep: Tradeoff, crossovers: Sequence[PredictedCrossover]) -> list[tuple[float, float, str]]:
    """Return the stretches of n, each with its best group. Where none is known there is a gap."""
    stretches: list[tuple[float, float, str]] = []
    best = {n: least_risk(sweep.rows_at(n)) for n in sweep.n}
    for low, high in zip(sweep.n, sweep.n[1:], strict=False):
        if best[low] and best[high]:
            inside = [each for each in crossovers if low <= each.n < high]
            lasting = [name for name in best[low] if name in best[high]] or best[low]
            names = [inside[0].before if inside else lasting[0], *(each.after for each in inside)]
            ends = [low, *(each.n for each in inside), high]
            for start, end, name in zip(ends, ends[1:], names, strict=False):
                is_continued = stretches and stretches[-1][1:] == (start, name)
                stretches.append((stretches.pop()[0] if is_continued else start, end, name))
    return stretches


def _palette(groups: Sequence[Shown], winners: set[str], most: int) -> dict[Shown, Any]:
    """Colour every group or, if there are more than `most`, the winners and the two extremes."""
    if len(groups) > most:
        groups = [group for group in groups if group in (groups[0], groups[-1]) or winners & set(group.names)]
    return dict(zip(groups, colours(len(groups)), strict=True))


def _scale(ax: Axes, result: Tradeoff, sweeps: Sequence[Tradeoff]) -> None:
    """Set the axes. The peak is infinite, so the risks end a few times above the least ones."""
    ax.set(xscale="log", xlim=(sweeps[0].n[0], sweeps[0].n[-1]), xlabel="samples n", ylabel="excess risk")
    risks = np.array([column(sweep.rows, "risk").reshape(len(sweep.n), -1) for sweep in sweeps])
    least = np.fmin.reduce(np.where(risks > 0, risks, np.nan), axis=2)
    if np.isnan(least).all():
        return
    sizes = np.array(sweeps[0].n)
    own = least[:, np.isin(sizes, result.n)]
    top = 4 * np.nanmax(least if np.isnan(own).all() else own)
    if isinstance(result, Verification):
        top = np.fmax.reduce(1.3 * column(result.rows, "risk"), initial=top)
    bottom = np.nanmin(least)
    # With room for the band and its numbers.
    ax.set(yscale="log", ylim=(bottom * (bottom / top) ** 0.16, top))


def _mark_sizes(panel: Panel, crossovers: Sequence[PredictedCrossover], peak: int | None) -> None:
    """Mark the crossovers from the last one back, each with its number if there is room, and then the peak."""
    ax, tick = panel.ax, {"arrowstyle": "-", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 0}
    style = {"xycoords": ax.get_xaxis_transform(), "size": panel.tiny}
    for each in reversed(crossovers):
        text = ("≈" if each.is_approximate else "") + (f"{each.n:,.0f}" if each.n > 99.9 else f"{each.n:.1f}")
        ax.plot(each.n, each.risk, "x", color="black", markersize=5, zorder=5)
        Label(ax, text, (each.n, _BAND), [panel.tiny / 3], UP, arrowprops=tick, **style)
    if peak is not None:
        ax.axvline(peak, ymin=0.15, color=GREY, linewidth=0.8, zorder=0)
        Label(ax, "n = d", (peak, 0.25), [1], BESIDE, color="#555555", **style)


def plot_best_groups(result: Tradeoff, *, ax: Axes | None = None, legend: bool = True) -> Axes:
    """Map the best group over n and over the distance of Θ from the strongest symmetry.

    A dashed line marks the distance of the result's own Θ. Where the map is white, the best is unknown.
    """
    panel = Panel(ax, legend, (7.5, 4.5))
    if not isinstance(result.model, LinearModel):
        raise ValueError("the map of the best groups needs exact formulas, and so a LinearModel.")
    ax, whole = panel.ax, result.at()
    sizes = _window(result, whole, whole.crossovers())
    groups = shown_groups(result, ())
    distinct = {group.name: result.symmetries[group.name] for group in groups}
    sweep = tradeoff(result.model, distinct, sizes, result.estimator, approximate=result.approximate)
    found = sweep.best_group_map()
    best = np.ma.masked_less(found.best, 0)
    winners = [groups[index] for index in np.unique(best.compressed())]
    palette = _palette(groups, {group.name for group in winners}, len(MORE_COLOURS))
    shades = ListedColormap([palette.get(group, FAINT) for group in groups])
    ax.pcolormesh(found.n, found.distances, best, cmap=shades, norm=NoNorm(), rasterized=True)
    own = ax.axhline(found.distance, color="black", linestyle="--", linewidth=1, gapcolor="white")
    ax.set(xscale="log", yscale="log", xlim=(sizes[0], sizes[-1]), xlabel="samples n")
    norm = r"$\sigma_x \Vert \Theta_\perp \Vert$"
    ax.set_ylabel(f"distance {norm}" if panel.is_small else rf"distance of $\Theta$ from symmetry, {norm}")
    panel.entries += [*((Patch(color=palette[group]), group.label) for group in winners), (own, "this model")]
    explain(panel, winners, ())
    return panel.finish(is_full=True)
