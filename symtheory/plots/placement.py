"""Where to draw the boxes of a Hasse diagram, the labels of points, and ticks."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Annotation, Text
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import Bbox

from symtheory._core.types import Floats, Ints
from symtheory.plots.style import for_backend, literal

_MOST_TO_TIDY = 60
_MOST_TO_RESTART = 24
_SWEEPS = 8
AROUND = ((0, 1), (1, 1), (-1, 1), (1, 0), (-1, 0), (1, -1), (-1, -1), (0, -1))
UP, DOWN, BESIDE, CENTRED = ((0, 1),), ((0, -1),), ((1, 0), (-1, 0)), ((0, 0),)
_BACKING = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.4}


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


class ThinnedTicks(FixedLocator):
    """Those of the given ticks that are `gap` points apart at the size at which the axis is drawn."""

    def __init__(self, ticks: Iterable[float], gap: float) -> None:
        self.ticks, self.gap = list(ticks), gap
        super().__init__(self.ticks)

    def __call__(self) -> Sequence[float]:
        axis: Any = self.axis
        pixels = axis.axes.transData.transform(np.c_[self.ticks, self.ticks])[:, "xy".index(axis.axis_name)]
        kept: list[int] = []
        for index, pixel in enumerate(pixels):
            if not kept or abs(pixel - pixels[kept[-1]]) >= self.gap * axis.figure.dpi / 72:
                kept.append(index)
        return [self.ticks[index] for index in kept]


def _ink(ax: Axes) -> tuple[Floats, Floats]:
    """Return the pixels of the markers, and of points along the lines."""
    paths = {line: line.get_transform().transform_path(line.get_path()) for line in ax.lines}
    markers = [path.vertices for line, path in paths.items() if line.get_marker() != "None"]
    lines = [path.interpolated(40).vertices for line, path in paths.items() if line.get_linestyle() != "None"]
    return np.vstack([np.empty((0, 2)), *markers]), np.vstack([np.empty((0, 2)), *lines])


def _is_inside(box: Bbox, ax: Axes) -> bool:
    return bool(ax.bbox.padded(2).count_contains(box.get_points()) == 2)


def is_blank(ax: Axes, box: Bbox, margin: float) -> bool:
    """Whether the box lies within the axes, and `margin` pixels from every line, marker and bar."""
    obstacles = box.padded(margin).count_overlaps([patch.get_window_extent() for patch in ax.patches])
    return _is_inside(box, ax) and not obstacles + box.padded(margin).count_contains(np.vstack(_ink(ax)))


class Label(Annotation):
    """A text by a point, placed when it is drawn: it covers no marker, legend or earlier label, or is left out.

    Of the `gaps`, in points, and `directions`, it takes the first pair that crosses no line, if there is one.
    """

    _has_room = True

    def __init__(
        self, ax: Axes, text: str, xy: Any, gaps: Sequence[float], directions: Any = AROUND, **style: Any
    ) -> None:
        style = {"bbox": _BACKING, "ha": "center", "va": "center", **literal(), **style}
        super().__init__(for_backend(text), xy, (0, 0), textcoords="offset points", **style)
        self._spots = [(gap, np.array(direction)) for gap in gaps for direction in directions]
        ax.add_artist(self).set(in_layout=False, clip_on=False)

    def get_visible(self) -> bool:
        return self._has_room and super().get_visible()

    def draw(self, renderer: Any) -> None:
        ax: Any = self.axes
        point, self._has_room, self.xyann = renderer.points_to_pixels(1), True, (0, 0)
        self.update_positions(renderer)
        centred = Text.get_window_extent(self, renderer).padded(point)
        earlier = ax.texts[: list(ax.texts).index(self)]
        taken = [Text.get_window_extent(text, renderer) for text in earlier if text.get_visible()]
        taken += [ax.legend_.get_window_extent(renderer)] if ax.legend_ else []
        markers, lines = _ink(ax)
        markers = markers[np.abs(markers - centred.get_points().mean(axis=0)).max(axis=1) > point]
        free: list[tuple[bool, int, Any]] = []
        for gap, direction in self._spots:
            shift = direction * (gap * point / max(1, np.hypot(*direction)) + np.divide(centred.size, 2))
            box = centred.translated(*shift)
            is_taken = box.count_overlaps(taken) or box.padded(point).count_contains(markers)
            if _is_inside(box, ax) and not is_taken:
                free.append((box.count_contains(lines) > 0, len(free), tuple(shift / point)))
        self._has_room = bool(free)
        if free:
            self.xyann = min(free)[2]
            super().draw(renderer)
