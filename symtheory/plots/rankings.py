"""Many groups at one sample size."""

import math
from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import SymLogNorm
from matplotlib.ticker import StrMethodFormatter

from symtheory._core.types import Floats, Ints
from symtheory.groups import Group
from symtheory.groups.permutations.subgroups.lattice import covers, hasse_diagram
from symtheory.plots.panel import LEAST_FONT, Panel
from symtheory.plots.placement import CENTRED, Label, ThinnedTicks, horizontal_places
from symtheory.plots.shown import asks_less, column, explain, has_linear_maps, order, rows_of, shown_groups
from symtheory.plots.style import COLOURS, GREY, LETTER, LINE, figures, ink_on, letters, wrapped
from symtheory.reps import Projection
from symtheory.studies.risk_curves import SIMULATED
from symtheory.studies.tradeoffs import Tradeoff
from symtheory.studies.verification import CheckedRow

_MOST_WITH_RISKS = 10  # boxes that have room for a number too
_MOST_NAMED = 60  # points; more could not find room, and would be slow to try
_NEAR = 0.05  # up to this far above the least risk, the colours run linearly
# From the fullest to the briefest: what joins a name to its risk, if shown; line lengths; the most lines.
_LENGTHS = (64, 40, 24, 16, 12)
_BOX_TEXTS = (("\n", _LENGTHS, 5), (": ", _LENGTHS, 5), (None, _LENGTHS, 5), (None, (24,), 1))
_LEADER = {"arrowstyle": "-", "linewidth": 0.4, "shrinkA": 0}


def plot_lattice(
    result: Tradeoff, n: int | None = None, *, ax: Axes | None = None, legend: bool = True
) -> Axes:
    """Plot the groups with their inclusions, coloured by the risk at `n`, by default the result's first.

    The best are framed. Where boxes do not fit, the groups are dots, named from the best on as room allows.
    For a linear fit under groups that are not all permutation groups, the inclusions are those of their maps.
    """
    n, panel = result.n[0] if n is None else n, Panel(ax, legend, (7.5, 5.0))
    ax = panel.ax
    are_permutations = all(isinstance(Q.group, Group) for Q in result.symmetries.values())
    groups = shown_groups(result, result.ranked_rows(n), merges_ties=not are_permutations)
    rows = rows_of(result, n, groups)
    links, heights = _levels(panel, result, [result.symmetries[group.name] for group in groups])
    risks = column(rows, "risk")
    excess = _excess(risks)
    largest = float(np.fmax.reduce(excess, initial=2 * _NEAR))
    shades = mpl.colormaps["YlGnBu_r"].with_extremes(bad="white")
    scale = ScalarMappable(SymLogNorm(_NEAR, linscale=0.5, vmin=0, vmax=largest), shades)
    ax.set(xlim=(0, 1), ylim=(-0.6, heights.max() + 0.6), xticks=[])
    ax.spines["bottom"].set_visible(False)
    if legend and not np.isnan(excess).all():
        bar = panel.colour_bar(scale, "risk above the least", below=panel.is_small)
        ticks = [0, _NEAR, *(10.0**power for power in range(-1, 9) if 10.0**power <= largest)]
        bar.locator = ThinnedTicks(ticks, panel.small * (4.5 if panel.is_small else 1.5))
        bar.formatter = StrMethodFormatter("{x:,.0%}")
        bar.minorticks_off()
    key = []
    if result.best[n]:
        key.append("framed: the least risk" + " and its ties" * any(row.margin > 0 for row in rows))
    if np.isnan(risks).any():
        key.append("white: infinite or unknown")
    explain(panel, groups, rows, *key)
    panel.finish(f"risk at n = {n:,}")

    names = [group.label for group in groups]
    labels, font, width = _boxes(panel, names, risks, heights)
    across = horizontal_places(heights, links, width)
    for pair in map(list, links):
        ax.plot(across[pair], heights[pair], color=GREY, linewidth=font / (13 if len(links) < 50 else 22))
    for rank, index in enumerate(np.argsort(risks, kind="stable")):
        point, colour = (across[index], heights[index]), scale.to_rgba(excess[index])
        edge, thickness = (COLOURS[1], font / 4) if rows[index].group in result.best[n] else (GREY, 0.5)
        if labels:
            box = {"boxstyle": "round,pad=0.3", "fc": colour, "ec": edge, "lw": thickness}
            ax.scatter(*point, s=font**2, color=colour, edgecolor=edge, zorder=2)  # if the box is left out
            Label(ax, labels[index], point, [0], CENTRED, size=font, color=ink_on(colour), bbox=box)
        else:
            ax.plot(*point, "o", markersize=0.85 * font, color=colour, mec=edge, mew=thickness)
            if rank < panel.width * panel.height / (60 * font**2):
                Label(ax, wrapped(names[index], 16, 2), point, [2.5, 7], size=font, arrowprops=_LEADER)
    return ax


def _excess(risks: Floats) -> Floats:
    """Return each risk's excess over the least, in units of the least or, if that is 0, of the next."""
    least = np.fmin.reduce(risks)
    return np.asarray((risks - least) / np.fmin.reduce(risks[risks > 0], initial=np.inf))


def _levels(
    panel: Panel, result: Tradeoff, symmetries: Sequence[Projection]
) -> tuple[list[tuple[int, int]], Ints]:
    """Return the links and the heights of the boxes, and label the axis with those heights."""
    groups = [Q.group for Q in symmetries if isinstance(Q.group, Group)]
    is_by_order = len(groups) == len(symmetries) or not has_linear_maps(result)
    if len(groups) == len(symmetries):
        links = hasse_diagram(groups)
    else:
        links = covers(np.array([[asks_less(result, other, Q) for Q in symmetries] for other in symmetries]))
    values = [order(Q) if is_by_order else Q.rank for Q in symmetries]
    levels = sorted(set(values), reverse=not is_by_order)
    labels = [f"{level:,}" if level < 10**6 else _power(level) for level in levels]
    panel.ax.set_yticks(range(len(levels)), labels)
    panel.ax.yaxis.set_major_locator(ThinnedTicks(range(len(levels)), LINE * panel.small))
    panel.ax.set_ylabel("order" if is_by_order else "free weights")
    heights = np.array([levels.index(value) for value in values])
    return [(low, high) for low, high in links if heights[low] < heights[high]], heights


def _power(level: float) -> str:
    return "∞" if level == math.inf else f"$10^{{{math.log10(level):.0f}}}$"


def _boxes(panel: Panel, names: list[str], risks: Floats, heights: Ints) -> tuple[list[str], float, float]:
    """Return the boxes' texts, their font, and the widest as a share of the axes; no texts if none are legible."""
    (width, height), counts = panel.fit(), np.bincount(heights)
    numbers = ["" if np.isnan(risk) or len(names) > _MOST_WITH_RISKS else figures(risk) for risk in risks]
    for joint, lengths, lines in _BOX_TEXTS:
        choices = []
        for length in lengths:
            texts = [wrapped(name, max(length, *map(letters, name.split(" "))), lines) for name in names]
            texts = [x + joint + y if joint and y else x for x, y in zip(texts, numbers, strict=True)]
            widths = LETTER * np.array(list(map(letters, texts))) + 0.9
            tallest = 1.7 * (1 + max(text.count("\n") for text in texts)) + 0.2
            font = min(0.9 * panel.font, *(width / counts[heights] / widths), height / len(counts) / tallest)
            choices.append((texts, font, widths.max() * font / width))
        if (best := max(choices, key=lambda choice: choice[1]))[1] >= min(panel.tiny, LEAST_FONT):
            return best
    return [], panel.tiny, min(0.2, 1 / counts.max())


def plot_pareto(
    result: Tradeoff, n: int | None = None, *, ax: Axes | None = None, legend: bool = True
) -> Axes:
    """Plot squared bias against variance at `n`, by default the result's first.

    The groups that no other beats in both are joined. They are named first, from the best on, and then the others,
    as room allows.
    """
    n, panel = result.n[0] if n is None else n, Panel(ax, legend)
    ax, rows, front = panel.ax, result.ranked_rows(n), result.pareto_front(n)
    group_of = {name: group for group in shown_groups(result, rows) for name in group.names}
    on_front = [group_of[row.group] for row in front]
    others = [row for row in rows if group_of[row.group] not in on_front]
    (points,) = ax.plot(column(others, "variance"), column(others, "bias"), "o", color=GREY, markersize=3)
    (line,) = ax.plot(column(front, "variance"), column(front, "bias"), "o-", color=COLOURS[0], markersize=5)
    panel.entries += [(line, "Pareto front"), *([(points, "other groups")] if others else [])]
    ax.set(xlabel="variance", ylabel="squared bias")
    if front:
        ax.set_xscale("log" if 0 < 300 * front[-1].variance < front[0].variance else "linear")
        ax.margins(0.14, 0.18)
        ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
        best, *_ = ranked = sorted(front, key=lambda row: row.risk)
        known = [row for row in sorted(others, key=lambda row: row.risk) if math.isfinite(row.risk)]
        rest = {group_of[row.group]: row for row in known}
        for row in [*ranked, *rest.values()][:_MOST_NAMED]:
            name = wrapped(group_of[row.group].label, 16 if panel.is_small else 24, 3)
            Label(ax, name, (row.variance, row.bias), [6, 14, 28], size=panel.small, arrowprops=_LEADER)
        variances = (np.geomspace if ax.get_xscale() == "log" else np.linspace)(*ax.get_xlim(), 200)
        ax.plot(variances, best.risk - variances, "--", color=COLOURS[2], linewidth=1, zorder=1)
        ax.plot(best.variance, best.bias, "o", markersize=12, fillstyle="none", color=COLOURS[2])
        margin = f" ± {best.margin:.2g}" if best.margin > 0 else ""
        panel.entry(
            f"least risk, {'≈ ' * best.is_approximate}{figures(best.risk)}{margin}", COLOURS[2], ls="--", lw=1
        )
    for row in (row for row in rows if row.note == SIMULATED and isinstance(row, CheckedRow)):
        ax.errorbar(
            row.variance, row.bias, 2 * row.bias_stderr, 2 * row.variance_stderr, color=GREY, lw=0.6, zorder=1
        )
    explain(panel, group_of.values(), rows)
    return panel.finish(f"n = {n:,}" + ("" if front else ": risk infinite or unknown"))
