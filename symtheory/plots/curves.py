"""Risk across the groups, and against the number of samples."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from symtheory._core.types import Floats
from symtheory.estimators import Estimator, as_estimator
from symtheory.plots.style import COLOURS, GREY, axes, colours, legend, name_ticks
from symtheory.studies.tradeoffs import Row, Tradeoff
from symtheory.studies.verification import CheckedRow, Verification

_DASHES: tuple[Any, ...] = ("-", "--", ":", "-.")
_LINES: dict[str, Any] = {"bias": ":", "variance": "--", "risk": "-"}
_SIMULATED = (Line2D([], [], color=GREY, marker="o", markersize=4, linestyle=""), "simulated, ± 2 SE")


def column(rows: Sequence[Row], name: str) -> Floats:
    """Infinities become gaps."""
    values = np.array([getattr(row, name) for row in rows], dtype=float)
    return np.where(np.isfinite(values), values, np.nan)


def spread_out(sizes: Sequence[int], most: int) -> list[int]:
    return [sizes[index] for index in np.unique(np.linspace(0, len(sizes) - 1, most).round().astype(int))]


def _simulated(ax: Axes, x: Any, rows: Sequence[Row], quantity: str, colour: Any) -> None:
    if isinstance(rows[0], CheckedRow):
        errors = 2 * column(rows, f"{quantity}_stderr")
        means = np.where(np.isnan(errors), np.nan, column(rows, f"simulated_{quantity}"))
        ax.errorbar(x, means, errors, fmt="o", markersize=4, color=colour, capsize=2, linewidth=1)


def plot_chain(result: Tradeoff, n: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Bias, variance and risk across the groups, with simulated points, and a ring round the least risk.

    Without `n`, up to four of the result's sample sizes are drawn, each in a colour of its own.
    """
    ax, sizes = axes(ax), spread_out(result.n, 4) if n is None else [n]
    names, entries = list(result.symmetries), []
    for size, size_colour in zip(sizes, colours(len(sizes)), strict=True):
        rows = result.rows_at(size)
        for (quantity, line), own_colour in zip(
            _LINES.items(), (COLOURS[1], COLOURS[0], "black"), strict=True
        ):
            colour = own_colour if len(sizes) == 1 else size_colour
            (drawn,) = ax.plot(
                column(rows, quantity), line, color=colour, linewidth=1.5, marker="." * (len(names) == 1)
            )
            _simulated(ax, range(len(rows)), rows, quantity, colour)
            if len(sizes) == 1 or quantity == "risk":
                entries.append((drawn, quantity if len(sizes) == 1 else f"risk, n = {size}"))
        for place in map(names.index, result.best[size]):
            ax.plot(
                place,
                rows[place].risk,
                "o",
                markersize=13,
                fillstyle="none",
                color=COLOURS[2] if len(sizes) == 1 else size_colour,
            )
    if len(sizes) > 1:
        entries += [(Line2D([], [], color=GREY, linestyle=_LINES[q]), q) for q in ("bias", "variance")]
    else:
        ax.set_title(f"n = {sizes[0]}" + ("" if result.best[sizes[0]] else ": risk infinite or unknown"))
    legend(ax, entries + [_SIMULATED] * isinstance(result, Verification))
    name_ticks(ax.xaxis, names, rotation=30, ha="right", rotation_mode="anchor")
    ax.set_ylabel("excess risk")
    return ax


def plot_deviations(result: Verification, *, ax: Axes | None = None) -> Axes:
    """Simulated minus predicted gain, in standard errors. The band holds 95% of a true formula's points."""
    ax, entries = axes(ax), []
    sizes = spread_out(result.n, len(COLOURS))
    ax.axhspan(-1.96, 1.96, color=GREY, alpha=0.15, linewidth=0)
    ax.axhline(0, color=GREY, linewidth=0.8)
    for index, (n, colour) in enumerate(zip(sizes, colours(len(sizes)), strict=True)):
        rows = result.rows_at(n)
        stderr = column(rows, "stderr")
        varies = stderr > 1e-12 * np.abs(column(rows, "gain"))
        deviations = (column(rows, "simulated") - column(rows, "gain")) / np.where(varies, stderr, np.nan)
        places = np.arange(len(rows)) + 0.1 * (index - (len(sizes) - 1) / 2)
        entries.append(
            (ax.plot(places, deviations, "osD^vP*"[index], markersize=5, color=colour)[0], f"n = {n}")
        )
    reach = max(4.5, *np.abs(ax.get_ylim()))
    ax.set(
        xlim=(-0.5, len(result.symmetries) - 0.5),
        ylim=(-reach, reach),
        ylabel="simulated − predicted gain, in SE",
    )
    name_ticks(ax.xaxis, list(result.symmetries), rotation=30, ha="right", rotation_mode="anchor")
    legend(ax, entries, ncols=min(3, len(entries)), loc="upper center", columnspacing=0.8, handletextpad=0.1)
    return ax


def plot_samples(
    result: Tradeoff, estimators: Sequence[Estimator | str] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Risk against n, through the peak at n = d, with a cross where the best group changes.

    The first of `estimators`, by default the result's own, is drawn solid, and the others dashed.
    """
    ax, d = axes(ax), result.model.shape[0]
    chosen = [as_estimator(estimator) for estimator in estimators or [result.estimator]]
    palette = dict(zip(result.symmetries, colours(len(result.symmetries)), strict=True))
    sweeps = [result.at(estimator=estimator) for estimator in chosen]
    for sweep, line in zip(sweeps, _DASHES, strict=False):
        for name, colour in palette.items():
            risks = column([row for row in sweep.rows if row.group == name], "risk")
            ax.plot(sweep.n, np.where(risks > 0, risks, np.nan), line, color=colour, linewidth=1.4)
    for name, colour in palette.items() if result.estimator in chosen else ():
        _simulated(ax, result.n, [row for row in result.rows if row.group == name], "risk", colour)
    for crossover in (crossovers := sweeps[0].crossovers()):
        ax.plot(crossover.n, crossover.risk, "x", color="black", markersize=7, zorder=5)
        # Around the peak the crossovers crowd together, and only the last of them has room for its number.
        if not any(crossover.n < later.n < 1.4 * crossover.n for later in crossovers):
            place: dict[str, Any] = {"xytext": (-3, -11), "textcoords": "offset points", "ha": "right"}
            ax.annotate(f"{crossover.n:.4g}", (crossover.n, crossover.risk), fontsize="x-small", **place)
    ax.margins(y=0.15)
    ax.axvline(d, color=GREY, linewidth=0.8, zorder=0)
    ax.annotate(
        "n = d",
        (d, 0),
        (-3, 3),
        xycoords=("data", "axes fraction"),
        textcoords="offset points",
        ha="right",
        color=GREY,
    )
    is_positive = any(0 < row.risk < np.inf for sweep in sweeps for row in sweep.rows)
    ax.set(xscale="log", yscale="log" if is_positive else "linear", xlabel="samples n", ylabel="excess risk")
    entries = [(Line2D([], [], color=colour), name) for name, colour in palette.items()][
        :: 1 + len(palette) // 13
    ]
    if len(chosen) > 1:
        entries += [
            (Line2D([], [], color=GREY, linestyle=s), str(e)) for e, s in zip(chosen, _DASHES, strict=False)
        ]
    if crossovers:
        entries.append((Line2D([], [], color="black", marker="x", linestyle=""), "best group changes"))
    legend(ax, entries, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def plot_best_groups(result: Tradeoff, *, ax: Axes | None = None) -> Axes:
    """The best group over n and over the distance of Θ from the strongest symmetry. White is unknown."""
    ax, found = axes(ax), result.at().best_group_map()
    palette = colours(len(found.groups))
    best = np.ma.masked_less(found.best, 0)
    ax.pcolormesh(
        found.n,
        found.distances,
        best,
        cmap=ListedColormap(palette),
        vmin=-0.5,
        vmax=len(palette) - 0.5,
        rasterized=True,
    )
    own = ax.axhline(found.distance, color="black", linestyle="--", linewidth=1)
    ax.set(xscale="log", yscale="log", xlim=(min(found.n), max(found.n)), xlabel="samples n")
    ax.set_ylabel("distance of Θ from symmetry, σₓ‖Θ⊥‖")
    entries = [(Patch(color=palette[index]), found.groups[index]) for index in np.unique(best.compressed())]
    legend(ax, [*entries, (own, "this Θ")], loc="upper left", bbox_to_anchor=(1, 1))
    return ax
