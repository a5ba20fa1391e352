"""Risk, and the best group, against the number of samples."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from symtheory.estimators import Estimator, as_estimator
from symtheory.plots.shown import Shown, column, draw_simulated, explain, shown_groups, simulated_entry
from symtheory.plots.style import GREY, MORE_COLOURS, axes, colours, halo, legend, plain_ticks, size_in_points
from symtheory.studies.risk_curves import PredictedCrossover
from symtheory.studies.tradeoffs import Tradeoff, tradeoff
from symtheory.studies.verification import Verification

_DASHES: tuple[Any, ...] = ("-", "--", ":", "-.")
_FAINT = "#d0d0d0"
_BAND = 0.035  # the share of the height that the band of best groups takes
_FARTHEST = 100  # crossovers past this many times the result's sizes would squeeze those into a corner


def plot_samples(
    result: Tradeoff, estimators: Sequence[Estimator | str] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Risk against n, from the peak at n = d or the result's least n to past the last crossover.

    The first of `estimators`, by default the result's own, is drawn solid, and the others dashed. A band
    shows its best group at each n. Among many groups, only those that are best somewhere get a colour.
    """
    ax = axes(ax, (7.5, 4.5))
    chosen = [as_estimator(estimator) for estimator in estimators or [result.estimator]]
    whole = result.at(estimator=chosen[0])
    all_crossovers = whole.crossovers()
    sizes = _window(result, whole, all_crossovers)
    crossovers = [each for each in all_crossovers if sizes[0] < each.n < sizes[-1]]
    sweeps = [whole.at(sizes), *(result.at(sizes, estimator) for estimator in chosen[1:])]
    drawn_rows = [row for sweep in sweeps for row in sweep.rows]
    groups = shown_groups(result, drawn_rows)
    leaders = _leaders(sweeps[0], crossovers)
    palette = _palette(groups, {name for _, _, name in leaders})
    for group in groups:
        colour, layer = (palette[group], 3) if group in palette else (_FAINT, 1)
        for sweep, line in zip(sweeps if group in palette else sweeps[:1], _DASHES, strict=False):
            risks = column([row for row in sweep.rows if row.group == group.name], "risk")
            width = 1.4 if group in palette and line == "-" else 0.9
            ax.plot(
                sizes, np.where(risks > 0, risks, np.nan), line, color=colour, linewidth=width, zorder=layer
            )
        if result.estimator in chosen and group in palette:
            draw_simulated(
                ax, result.n, [row for row in result.rows if row.group == group.name], "risk", colour
            )
    _scale(ax, result, sweeps)
    for start, end, name in leaders:
        colour = next(colour for group, colour in palette.items() if name in group.names)
        ax.axvspan(start, end, 0, _BAND, color=colour, linewidth=0, zorder=4)
    _mark_crossovers(ax, crossovers)
    if not getattr(chosen[0], "kernel", None):
        _mark_peak(ax, result.model.shape[0])

    entries: list[tuple[Artist, str]] = [
        (Line2D([], [], color=c), group.label) for group, c in palette.items()
    ]
    if others := sum(len(group.names) for group in groups if group not in palette):
        entries.append((Line2D([], [], color=_FAINT), f"{others} other groups"))
    if len(chosen) > 1:
        entries += [
            (Line2D([], [], color=GREY, linestyle=s), str(e)) for e, s in zip(chosen, _DASHES, strict=False)
        ]
    if isinstance(result, Verification) and result.estimator in chosen:
        entries.append(simulated_entry())
    if leaders:
        entries.append((Patch(color=GREY), "band: the best group" + (f", {chosen[0]}" if chosen[1:] else "")))
    legend(ax, entries, loc="upper left", bbox_to_anchor=(1, 1), labelspacing=0.35)
    later = [
        f"the best group changes again at n = {each.n:,.0f}" for each in all_crossovers if each.n >= sizes[-1]
    ]
    explain(ax, palette, drawn_rows, *later[:1])
    return ax


def _window(result: Tradeoff, whole: Tradeoff, crossovers: Sequence[PredictedCrossover]) -> list[int]:
    d = result.model.shape[0]
    start = min(result.n) / 2 if getattr(result.estimator, "kernel", None) else 0.8 * min(d, *result.n)
    end = max(4 * d, 1.5 * max(result.n))
    end = max([end, *(2 * each.n for each in crossovers if each.n < _FARTHEST * end)])
    sizes = sorted(whole.n)
    first, last = bisect_right(sizes, start), bisect_left(sizes, end)
    return sizes[max(0, first - 1) : last + 1]


def _leaders(sweep: Tradeoff, crossovers: Sequence[PredictedCrossover]) -> list[tuple[float, float, str]]:
    """The stretches of n, each with its best group. Where none is known there is a gap."""
    stretches: list[tuple[float, float, str]] = []
    for low, high in zip(sweep.n, sweep.n[1:], strict=False):
        if sweep.best[low] and sweep.best[high]:
            inside = [each for each in crossovers if low <= each.n < high]
            lasting = [name for name in sweep.best[low] if name in sweep.best[high]] or sweep.best[low]
            names = [inside[0].before if inside else lasting[0], *(each.after for each in inside)]
            ends = [low, *(each.n for each in inside), high]
            stretches += zip(ends, ends[1:], names, strict=False)
    merged: list[tuple[float, float, str]] = []
    for start, end, name in stretches:
        if merged and merged[-1][1:] == (start, name):
            start = merged.pop()[0]
        merged.append((start, end, name))
    return merged


def _palette(groups: Sequence[Shown], winners: set[str]) -> dict[Shown, Any]:
    """Colour all groups if they can be told apart, and else the winners and the two extremes."""
    if len(groups) > len(MORE_COLOURS):
        groups = [group for group in groups if group in (groups[0], groups[-1]) or winners & set(group.names)]
    return dict(zip(groups, colours(len(groups)), strict=True))


def _scale(ax: Axes, result: Tradeoff, sweeps: Sequence[Tradeoff]) -> None:
    """Set the axes. The peak is infinite, so the risks end a few times above the least ones."""
    ax.set(xscale="log", xlim=(sweeps[0].n[0], sweeps[0].n[-1]), xlabel="samples n", ylabel="excess risk")
    plain_ticks(ax.xaxis)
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
    plain_ticks(ax.yaxis)


def _mark_crossovers(ax: Axes, crossovers: Sequence[PredictedCrossover]) -> None:
    """Mark the crossovers from the last one back, each with its number if there is room."""
    low, high = np.log(ax.get_xlim())
    points_per_log = 0.85 * size_in_points(ax)[0] / (high - low)
    free_until = np.inf
    for each in reversed(crossovers):
        text = ("≈" if each.is_approximate else "") + (f"{each.n:,.0f}" if each.n >= 100 else f"{each.n:.1f}")
        place, half_width = np.log(each.n) * points_per_log, 2.3 * len(text)
        if place + half_width < free_until:
            free_until = place - half_width - 2
            ax.plot(each.n, each.risk, "x", color="black", markersize=5, zorder=5)
            ax.annotate(
                text,
                (each.n, _BAND),
                (0, 6),
                xycoords=("data", "axes fraction"),
                textcoords="offset points",
                ha="center",
                fontsize="x-small",
                arrowprops={"arrowstyle": "-", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 0},
            )


def _mark_peak(ax: Axes, d: int) -> None:
    ax.axvline(d, ymin=3 * _BAND, color=GREY, linewidth=0.8, zorder=0)
    ax.annotate(
        "n = d",
        (d, 1),
        (0, 2),
        xycoords=("data", "axes fraction"),
        textcoords="offset points",
        ha="center",
        fontsize="small",
        color="#555555",
    )


def plot_best_groups(result: Tradeoff, *, ax: Axes | None = None) -> Axes:
    """The best group over n and over the distance of Θ from the strongest symmetry. White is unknown."""
    ax, whole = axes(ax, (7.5, 4.5)), result.at()
    sizes = _window(result, whole, whole.crossovers())
    groups = shown_groups(result, ())
    distinct = {group.name: result.symmetries[group.name] for group in groups}
    found = tradeoff(
        result.model, distinct, sizes, result.estimator, approximate=result.approximate
    ).best_group_map()
    best = np.ma.masked_less(found.best, 0)
    winners = [groups[index] for index in np.unique(best.compressed())]
    palette = _palette(groups, {group.name for group in winners})
    ax.pcolormesh(
        found.n,
        found.distances,
        best,
        cmap=ListedColormap([palette.get(group, _FAINT) for group in groups]),
        vmin=-0.5,
        vmax=len(groups) - 0.5,
        rasterized=True,
    )
    own = ax.axhline(found.distance, color="black", linestyle="--", linewidth=1, path_effects=halo())
    ax.set(xscale="log", yscale="log", xlim=(sizes[0], sizes[-1]), xlabel="samples n")
    plain_ticks(ax.xaxis)
    plain_ticks(ax.yaxis)
    ax.set_ylabel(r"distance of Θ from symmetry, $\sigma_x \Vert \Theta_\perp \Vert$")
    entries = [(Patch(color=palette[group]), group.label) for group in winners]
    legend(ax, [*entries, (own, "this Θ")], loc="upper left", bbox_to_anchor=(1, 1))
    explain(ax, winners, ())
    return ax
