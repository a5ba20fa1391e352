"""Pictures of matrices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from symtheory._core.types import Ints
from symtheory.graphs.graphons.graphon import dense_adjacency
from symtheory.groups import Group
from symtheory.plots.style import axes, colours, name_ticks
from symtheory.reps import Symmetry
from symtheory.reps.naming import projection_on
from symtheory.search.arrangement import arranged_orbits

if TYPE_CHECKING:
    from symtheory.graphs.coarsening.coarsening import Coarsening

_NUMBERED = 16  # up to this size each entry shows its weight's number
_NAMED = 24  # and up to this size each node its name


def plot_pattern(
    symmetry: Symmetry | None, nodes: Sequence[str] | None = None, *, ax: Axes | None = None
) -> Axes:
    """The weight sharing: entries of one colour and number are one weight, and white ones are zero.

    The nodes are sorted by cluster, or round a ring, and labelled with `nodes`, or else the group's own names.
    """
    Q, ax = projection_on(symmetry, nodes), axes(ax, (5.0, 4.8))
    if Q._is_natural and isinstance(Q.group, Group):
        rows = columns = np.concatenate(arranged_orbits(Q.group, None))
    else:
        rows, columns = _by_orbit(Q.pattern), _by_orbit(Q.pattern.T)
    pattern = Q.pattern[np.ix_(rows, columns)]
    # Neighbouring orbitals get distant colours.
    shades = mpl.colors.to_rgba_array(colours(max(1, Q.rank)))
    palette = np.random.default_rng(0).permutation(shades)
    ax.imshow(
        np.ma.masked_equal(np.abs(pattern), 0),
        cmap=ListedColormap(palette),
        vmin=0.5,
        vmax=len(palette) + 0.5,
        interpolation="nearest",
    )
    if max(pattern.shape) <= _NUMBERED:
        for (row, column), number in np.ndenumerate(pattern):
            is_light = palette[abs(number) - 1, :3] @ [0.3, 0.6, 0.1] > 0.5
            ax.text(
                column,
                row,
                str(number or ""),
                ha="center",
                va="center",
                fontsize=6 if len(pattern) > 8 else 10,
                color="black" if is_light else "white",
            )
    names = (Q.nodes or ()) if nodes is None else list(map(str, nodes))
    for axis, order, side in [(ax.yaxis, rows, "input"), (ax.xaxis, columns, "output")]:
        axis.set_label_text(side + (", sorted by cluster" if (np.diff(order) < 0).any() else ""))
        if len(order) > _NAMED:
            axis.set_ticks([])
        elif len(names) == len(order):
            angle = 90 if axis is ax.xaxis else 0
            name_ticks(axis, [names[node] for node in order], 40, fontsize="x-small", rotation=angle)
        else:
            name_ticks(axis, list(map(str, order)), fontsize="x-small")
    ax.set_title(f"{Q.rank:,} free weights of {pattern.size:,}")
    return ax


def _by_orbit(pattern: Ints) -> Ints:
    """Order rows by orbit. Rows of one orbit hold the same weights, and rows of different orbits share none."""
    return np.argsort(np.abs(pattern).max(axis=1), kind="stable")


def plot_coarsening(coarsening: Coarsening, *, ax: Sequence[Axes] | None = None) -> Sequence[Axes]:
    """The graph, its blow-up and their difference on three axes, with the nodes sorted by cluster."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = list(plt.figure(figsize=(11.0, 3.4), layout="constrained").subplots(1, 3))
    order = np.argsort(coarsening.labels, kind="stable")
    views = {
        "graph": dense_adjacency(coarsening.graph),
        f"blow-up of {len(coarsening.sizes):,} clusters": coarsening.blow_up,
        f"difference, cut norm {coarsening.error}": coarsening.difference,
    }
    for panel, (title, matrix) in zip(ax, views.items(), strict=True):
        limit, is_signed = np.abs(matrix).max() or 1.0, matrix.min() < 0
        image = panel.imshow(
            matrix[np.ix_(order, order)],
            cmap="RdBu" if is_signed else "Blues",
            vmin=-limit if is_signed else 0,
            vmax=limit,
        )
        panel.figure.colorbar(image, ax=panel, shrink=0.8)
        panel.set_title(title, fontsize="medium")
        panel.set(xticks=[], yticks=[])
        if len(order) <= _NAMED:
            name_ticks(panel.yaxis, [coarsening.graph.nodes[node] for node in order], 40, fontsize="xx-small")
    return ax
