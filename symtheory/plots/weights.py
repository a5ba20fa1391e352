"""A map's weights, sorted so that a symmetry shows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from symtheory._core.types import Floats, Ints
from symtheory.plots.style import axes, name_ticks
from symtheory.reps import Symmetry
from symtheory.reps.naming import projection_on
from symtheory.search.arrangement import arranged_orbits, by_pair, node_action
from symtheory.search.findings import describe

_MOST_NAMES = 24
_MOST_BORDERS = 40
_IN_SCALE = 0.995  # this share of the weights between nodes fits the colour scale


def plot_weights(
    theta: Any,
    symmetry: Symmetry | None,
    nodes: Sequence[object] | None = None,
    channels: tuple[int, int] = (1, 1),
    ax: Axes | None = None,
) -> Axes:
    """The d x k map `theta`, with its nodes sorted by cluster, round a ring, or as a mirror's two sides.

    Pass a free or relaxed fit to see how well the symmetry holds; a tied fit has it by construction.
    Each channel gets its own block. The colours follow the weights between nodes, so a node's own
    weight, often far larger, may be off the scale.
    """
    Q = projection_on(symmetry, nodes, theta, channels[0])
    G, names = node_action(Q, nodes, channels[0])
    size, pairs = len(names), by_pair(theta, len(names), Q.nodes and names)
    has_nodes, parts = pairs.shape[1] == size, arranged_orbits(G, pairs)
    moved = [orbit for orbit in parts if len(orbit) > 1]
    fixed = [np.concatenate(parts[len(moved) :])] if len(moved) < len(parts) else []
    parts = [*(np.transpose(moved) if G.order == 2 else moved), *fixed]
    order = np.concatenate(parts)

    ax = axes(ax, (6.0, 5.0))
    shown = pairs[order][:, order] if has_nodes else pairs[order]
    limit = _colour_limit(pairs[~np.eye(size, dtype=bool)] if has_nodes and size > 1 else pairs, pairs)
    image = ax.imshow(
        shown.transpose(2, 0, 3, 1).reshape(size * pairs.shape[2], -1),
        cmap="RdBu",
        vmin=-limit,
        vmax=limit,
        aspect="auto",
        interpolation="nearest",
    )
    ax.figure.colorbar(
        image, ax=ax, label="weight", extend="both" if np.abs(pairs).max() > limit else "neither"
    )
    sides = [(ax.yaxis, ax.axhline, pairs.shape[2], 0), (ax.xaxis, ax.axvline, pairs.shape[3], 90)]
    for axis, line, count, rotation in sides if has_nodes else sides[:1]:
        for border in _borders(parts, count):
            line(border - 0.5, color="black", linewidth=1.2 if border % size == 0 else 0.4)
        if size * count <= _MOST_NAMES:
            name_ticks(axis, [names[node] for node in order] * count, fontsize="x-small", rotation=rotation)
        else:
            labels = [f"channel {channel}" for channel in range(count)] if count > 1 else []
            axis.set_ticks((np.arange(len(labels)) + 0.5) * size - 0.5, labels)
    if not has_nodes:
        ax.set_xticks(range(pairs.shape[3]))
    ax.spines[:].set_visible(True)
    ax.set(xlabel="output", ylabel="input", title=describe(symmetry, nodes, channels=channels).name)
    return ax


def _colour_limit(between: Floats, pairs: Floats) -> float:
    return float(np.quantile(np.abs(between), _IN_SCALE) or np.abs(pairs).max() or 1.0)


def _borders(parts: Sequence[Ints], channels: int) -> Ints:
    ends = np.cumsum([len(part) for part in parts])
    ends = ends if len(ends) * channels <= _MOST_BORDERS else ends[-1:]
    return np.ravel(np.arange(channels)[:, None] * ends[-1] + ends)[:-1]
