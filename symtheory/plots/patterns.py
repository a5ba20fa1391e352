"""Pictures of matrices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from symtheory._core.types import Ints
from symtheory.graphs.graphons.graphon import dense_adjacency
from symtheory.groups import Group
from symtheory.plots.panel import LEAST_FONT, Panel
from symtheory.plots.style import colours, ink_on
from symtheory.reps import Symmetry
from symtheory.reps.naming import projection_on
from symtheory.search.arrangement import arranged_orbits

if TYPE_CHECKING:
    from symtheory.graphs.coarsening.coarsening import Coarsening

_NUMBERED = 16  # up to this size each entry shows its weight's number
_NAMED = 24  # and up to this size each node its name


def plot_pattern(
    symmetry: Symmetry | None,
    nodes: Sequence[str] | None = None,
    *,
    ax: Axes | None = None,
    legend: bool = True,
) -> Axes:
    """Plot the weight sharing: entries of one colour and number are one weight, and white ones are zero.

    The nodes are sorted by cluster, or round a ring, and labelled with `nodes`, or else the group's own names.
    The numbers are the key: they are written if `legend` is true and the entries have room for them.
    """
    Q, panel = projection_on(symmetry, nodes), Panel(ax, legend, (5.0, 4.8))
    ax = panel.ax
    if Q.is_natural and isinstance(Q.group, Group):
        rows = columns = np.concatenate(arranged_orbits(Q.group, None))
    else:
        rows, columns = _by_orbit(Q.pattern), _by_orbit(Q.pattern.T)
    pattern = Q.pattern[np.ix_(rows, columns)]
    # Neighbouring orbitals get distant colours.
    shades = mpl.colors.to_rgba_array(colours(max(1, Q.rank)))
    palette = np.random.default_rng(0).permutation(shades)
    shown = np.ma.masked_equal(np.abs(pattern), 0)
    ax.imshow(shown, ListedColormap(palette), vmin=0.5, vmax=len(palette) + 0.5, interpolation="nearest")
    names = (Q.nodes or ()) if nodes is None else list(map(str, nodes))
    for axis, order, side in [(ax.yaxis, rows, "input"), (ax.xaxis, columns, "output")]:
        panel.label(axis, side + (", sorted by cluster" if (np.diff(order) < 0).any() else ""), side)
        _name_nodes(panel, axis, names if len(names) == len(order) else range(len(order)), order)
    panel.finish(f"{Q.rank:,} free weights of {pattern.size:,}", "center")
    cell, digits = min(np.divide(panel.fit(), pattern.shape[::-1])), len(str(Q.rank)) + (pattern.min() < 0)
    font = min(panel.font, cell / max(1.3, 0.3 + 0.64 * digits))
    if legend and max(pattern.shape) <= _NUMBERED and font >= min(panel.tiny, LEAST_FONT):
        for (row, column), number in np.ndenumerate(pattern):
            ink = ink_on(palette[abs(number) - 1])
            ax.text(column, row, str(number or ""), ha="center", va="center", size=font, color=ink)
    return ax


def _name_nodes(panel: Panel, axis: Any, names: Sequence[object], order: Ints) -> None:
    if len(order) > _NAMED:
        axis.set_ticks([])
    else:
        panel.names(axis, [str(names[node]) for node in order], is_matrix=True)


def _by_orbit(pattern: Ints) -> Ints:
    """Order rows by orbit. Rows of one orbit hold the same weights, and rows of different orbits share none."""
    return np.argsort(np.abs(pattern).max(axis=1), kind="stable")


def plot_coarsening(
    coarsening: Coarsening, *, ax: Sequence[Axes] | None = None, legend: bool = True
) -> Sequence[Axes]:
    """Plot the graph, its blow-up and their difference on the three axes `ax`, with nodes sorted by cluster."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = list(plt.figure(figsize=(11.0, 3.4), layout="constrained").subplots(1, 3))
    order = np.argsort(coarsening.labels, kind="stable")
    views = {
        "graph": dense_adjacency(coarsening.graph),
        f"blow-up of {len(coarsening.sizes):,} clusters": coarsening.blow_up,
        f"difference, cut norm {coarsening.error}": coarsening.difference,
    }
    for each, (title, matrix) in zip(ax, views.items(), strict=True):
        panel, limit = Panel(each, legend), np.abs(matrix).max() or 1.0
        shades, least = ("RdBu", -limit) if matrix.min() < 0 else ("Blues", 0)
        image = each.imshow(matrix[np.ix_(order, order)], shades, vmin=least, vmax=limit)
        if legend:
            panel.colour_bar(image, below=panel.is_small)
        each.set_xticks([])
        each.spines[:].set_visible(True)
        _name_nodes(panel, each.yaxis, coarsening.graph.nodes, order)
        panel.finish(title, "center")
    return ax
