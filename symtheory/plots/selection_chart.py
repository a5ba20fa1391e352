"""The candidates of a selection, by their cross-validated error."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from symtheory.learning.selection import baseline_label
from symtheory.plots.chains import ceiling
from symtheory.plots.panel import Panel
from symtheory.plots.style import COLOURS, FAINT, GREY
from symtheory.studies.comparison import TIE

_MOST_ROWS = 24
_WIDEST = 1.5  # times the best risk: the axis is widened this far for a baseline
_OWN_ERROR: dict[str, Any] = {"linewidth": 7, "solid_capstyle": "butt"}
_VERDICTS = {"best": ("D", COLOURS[2]), "level with the best": ("o", COLOURS[2]), "worse": ("o", COLOURS[0])}


def plot_selection(
    table: Any,
    baselines: Mapping[str, float] | None = None,
    unbeaten: Collection[str] = (),
    *,
    ax: Axes | None = None,
    legend: bool = True,
) -> Axes:
    """Plot a selector's `table_`: each error with its own uncertainty, and with that of its excess over the best.

    The folds are shared, so a difference is much surer than either error, and it decides what is a tie.
    The selector's `baselines_` are drawn above the rest, and those that are `unbeaten` are marked.
    At most 24 rows are drawn, or as many of the best as have room for their names.
    """
    fits = set(table.get("estimator", ()))
    distinct, baselines = _merged(table, len(fits) > 1), baselines or {}
    panel = Panel(ax, legend, (7.0, 1.8 + 0.35 * min(_MOST_ROWS, len(distinct) + len(baselines))))
    room = min(_MOST_ROWS, int(panel.inner_height / (1.18 * panel.tiny)))
    ax, best = panel.ax, distinct.head(max(2, room - len(baselines)))
    rows = list(best.sort_values("dimension", kind="stable").itertuples())
    verdicts = [_verdict(row) for row in rows]
    risks, errors = best.risk.to_numpy(float), 2 * best.stderr.to_numpy(float)
    end = ceiling([np.where(np.isfinite(risks), risks, np.nan)])
    # A baseline may be far worse than every fit, and must not squeeze them into a corner.
    limit = end or max(_WIDEST * risks[0], np.fmax.reduce(risks + errors))
    if any(risk > limit for risk in baselines.values()):
        end = limit
    for place, (row, verdict) in enumerate(zip(rows, verdicts, strict=True)):
        marker, colour = _VERDICTS[verdict]
        ax.plot([row.risk - 2 * row.stderr, row.risk + 2 * row.stderr], [place, place], FAINT, **_OWN_ERROR)
        lag_error = None if verdict == "best" else 2 * row.excess_stderr
        ax.errorbar(row.risk, place, xerr=lag_error, fmt=marker, color=colour, capsize=3, markersize=5)
        _mark_if_beyond(ax, row.risk, end, place, colour)
    for place, (name, risk) in enumerate(baselines.items(), start=len(rows)):
        colour = COLOURS[1] if name in unbeaten else GREY
        ax.plot(risk, place, "s", color=colour, markersize=5)
        _mark_if_beyond(ax, risk, end, place, colour)
    if end is not None:
        start = np.fmin.reduce((risks - errors)[risks <= end], initial=min([risks[0], *baselines.values()]))
        ax.set_xlim(start - 0.05 * (end - start), end)
    ax.axvline(risks[0], color=COLOURS[2], linewidth=0.8, zorder=2)

    is_narrow = panel.width < 30 * panel.font
    labels = [
        row.label.replace(" or ", "/") if is_narrow else f"{row.label} ({row.dimension:,})" for row in rows
    ]
    labels += [baseline_label(name) + (": not beaten" if name in unbeaten else "") for name in baselines]
    panel.names(ax.yaxis, labels)
    ax.set(ylim=(-0.6, len(labels) - 0.4), ylabel="" if is_narrow else "group (dimension)")
    measure = "MSE" if panel.is_small else "mean squared error"
    ax.set_xlabel(f"cross-validated {measure}", loc="right" if is_narrow else None)
    if is_narrow:  # the label stands where a common power of ten would go
        ax.xaxis.set_major_formatter(lambda x, _: re.sub(r"e\+?(-?)0*", r"e\1", f"{x:g}"))
    if panel.width > 25 * panel.font:
        values = ax.secondary_yaxis("right")
        shown = [*(row.risk for row in rows), *baselines.values()]
        panel.names(values.yaxis, [f"{risk:#.4g}" for risk in shown])
        values.tick_params(length=0, pad=6)
        values.spines["right"].set_visible(False)
    for verdict, (marker, colour) in _VERDICTS.items():
        if verdict in verdicts:
            panel.entry(verdict, colour, marker=marker, markersize=5, linestyle="")
    panel.entry("± 2 SE of the error", FAINT, **_OWN_ERROR)
    panel.entry("± 2 SE of its excess", "black", linewidth=1.2)
    remarks = [f"{name} fit" for name in fits if len(fits) == 1]
    remarks += ["ranked with the channels scaled alike"] if "scaled_risk" in table else []
    remarks += [f"the best {len(rows)} of {len(distinct)}"] if len(distinct) > len(rows) else []
    panel.notes += ["; ".join(remarks)] if remarks else []
    return panel.finish(is_full=True)


def _mark_if_beyond(ax: Axes, risk: float, end: float | None, place: int, colour: str) -> None:
    if end is not None and risk > end:
        ax.plot(1, place, ">", color=colour, markersize=5, transform=ax.get_yaxis_transform(), clip_on=False)


def _merged(table: Any, has_several_fits: bool) -> Any:
    """Merge rows with the very same numbers, as equal groups have, under a label that names them."""
    firsts: dict[tuple[int, str], int] = {}
    alike: dict[int, list[Any]] = {}
    for place, row in enumerate(table.itertuples()):
        first = firsts.setdefault((row.dimension, f"{row.risk:.9g} {row.stderr:.9g}"), place)
        alike.setdefault(first, []).append(row)
    labels = []
    for rows in alike.values():
        names = sorted(dict.fromkeys(row.group for row in rows), key=lambda name: name.startswith("order "))
        label = " = ".join(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1} more"
        if has_several_fits:
            label += ", " + " or ".join(dict.fromkeys(row.estimator for row in rows))
        labels.append(label)
    return table.iloc[list(alike)].assign(label=labels).reset_index(drop=True)


def _verdict(row: Any) -> str:
    if row.Index == 0:
        return "best"
    is_tie = getattr(row, "is_tie", row.excess <= TIE * row.excess_stderr)
    return "level with the best" if is_tie else "worse"
