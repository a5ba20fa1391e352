"""Where to draw the boxes of a Hasse diagram, and the labels of points."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from symtheory._core.types import Floats, Ints
from symtheory.plots.style import literal, size_in_points, wrapped

_MOST_TO_TIDY = 60
_MOST_TO_RESTART = 24
_SWEEPS = 8
LETTER_WIDTH, LINE_HEIGHT = 0.6, 1.25  # in font sizes


def _evenly(heights: Ints, wishes: Floats) -> Floats:
    across = np.empty(len(heights))
    for height in np.unique(heights):
        level = np.flatnonzero(heights == height)
        across[level[np.argsort(wishes[level], kind="stable")]] = (np.arange(len(level)) + 0.5) / len(level)
    return across


def horizontal_places(heights: Ints, links: list[tuple[int, int]], width: float) -> Floats:
    """Place the boxes from 0 to 1, with short links and none through a box, where it would read as an inclusion.

    Boxes at one height keep `width` apart.
    """
    across = _evenly(heights, np.arange(len(heights), dtype=float))
    if not links:
        return across
    # Each box moves towards the mean of its neighbours.
    ends, others = np.concatenate([links, np.fliplr(links)]).T
    degrees = np.bincount(ends, minlength=len(heights))
    for _ in range(_SWEEPS):
        pulled = np.bincount(ends, across[others], len(heights))
        across = _evenly(heights, (across + pulled) / (1 + degrees))
    if len(heights) > _MOST_TO_TIDY:
        return across
    low, high = np.transpose(links)
    share = (heights[:, None] - heights[low]) / (heights[high] - heights[low])
    passes, are_level = (share > 0) & (share < 1), np.triu(heights[:, None] == heights, 1)

    def cost(x: Floats) -> Floats:
        """Return the cost of each row of positions."""
        run = x[:, high] - x[:, low]
        misses = np.abs(x[:, None, low] + share * run[:, None] - x[:, :, None])[:, passes]
        gaps = np.abs(x[:, :, None] - x[:, None])[:, are_level]
        crossed = np.maximum(width / 2 - misses, 0).sum(axis=1)
        overlapping = np.maximum(width - gaps, 0).sum(axis=1)
        crowding = crossed + len(links) * overlapping
        return np.asarray(20 * crowding + (run**2).sum(axis=1) + 0.01 * ((x - 0.5) ** 2).sum(axis=1))

    choices = np.linspace(width / 2, 1 - width / 2, 25)
    is_small = len(heights) <= _MOST_TO_RESTART
    restarts = np.random.default_rng(0).choice(choices, (7 if is_small else 0, len(heights)))
    layouts = []
    for x in [across, *restarts]:
        for box in np.tile(np.arange(len(x)), 6 if is_small else 2):
            moved = np.tile(x, (len(choices) + 1, 1))
            moved[1:, box] = choices
            x = moved[cost(moved).argmin()]
        layouts.append(x)
    return np.asarray(layouts[int(cost(np.array(layouts)).argmin())])


def extent(text: str) -> tuple[float, float]:
    """Return a text's width and height, in font sizes."""
    lines = text.split("\n")
    return LETTER_WIDTH * max(map(len, lines)), LINE_HEIGHT * len(lines)


def label_points(ax: Axes, points: Sequence[tuple[float, float]], labels: Sequence[str]) -> None:
    """Put each label beside its point where no line or earlier label is. The limits must be set already."""
    font, size = 8.0, size_in_points(ax)
    ax.autoscale_view()
    to_shares = ax.transData + ax.transAxes.inverted()
    places = to_shares.transform(points) * size
    taken = []
    for line in ax.lines:
        dots = to_shares.transform(line.get_xydata()) * size
        if line.get_linestyle() != "None":
            dots = np.concatenate([dots, *(np.linspace(a, b, 30) for a, b in pairwise(dots))])
        taken += [Bbox.from_bounds(x - 1, y - 1, 2, 2) for x, y in dots if np.isfinite(x + y)]
    for point, (x, y), label in zip(points, places, labels, strict=True):
        width, height = (font * length for length in extent(wrapped(label)))
        for gap, right, up in product((5, 16, 32), (True, False), (True, False)):
            dx, dy = gap if right else -gap - width, gap if up else -gap - height
            box = Bbox.from_bounds(x + dx, y + dy, width, height)
            if min(box.min) >= 0 and np.all(box.max <= size) and not box.count_overlaps(taken):
                taken.append(box)
                text = ax.annotate(
                    "",
                    point,
                    (gap if right else -gap, gap if up else -gap),
                    textcoords="offset points",
                    ha="left" if right else "right",
                    va="bottom" if up else "top",
                    fontsize=font,
                    arrowprops={"arrowstyle": "-", "linewidth": 0.4, "shrinkA": 0} if gap > 5 else None,
                )
                literal(text, label)
                break
