"""Where to draw the boxes of a Hasse diagram."""

import numpy as np

from symtheory._core.types import Floats, Ints

_BOX_WIDTH = 0.16
_MOST_TO_TIDY = 40


def horizontal_places(heights: Ints, links: list[tuple[int, int]]) -> Floats:
    """Positions from 0 to 1: short links, and none through a box, where it would read as an inclusion."""
    across = np.empty(len(heights))
    for height in np.unique(heights):
        level = np.flatnonzero(heights == height)
        across[level] = (np.arange(len(level)) + 0.5) / len(level)
    if not links or len(heights) > _MOST_TO_TIDY:
        return across
    low, high = np.transpose(links)
    share = (heights[:, None] - heights[low]) / (heights[high] - heights[low])
    passes, are_level = (share > 0) & (share < 1), np.triu(heights[:, None] == heights, 1)

    def cost(x: Floats) -> Floats:
        """For each row of positions."""
        run = x[:, high] - x[:, low]
        misses = np.abs(x[:, None, low] + share * run[:, None] - x[:, :, None])[:, passes]
        gaps = np.abs(x[:, :, None] - x[:, None])[:, are_level]
        crowding = np.maximum(_BOX_WIDTH / 2 - misses, 0).sum(axis=1) + 4 * np.maximum(
            _BOX_WIDTH - gaps, 0
        ).sum(axis=1)
        return np.asarray(20 * crowding + (run**2).sum(axis=1) + 0.01 * ((x - 0.5) ** 2).sum(axis=1))

    rng, choices, layouts = np.random.default_rng(0), np.linspace(0.04, 0.96, 25), []
    for x in [across, *rng.random((7, len(heights)))]:
        for box in np.tile(np.arange(len(x)), 6):
            moved = np.tile(x, (len(choices), 1))
            moved[:, box] = choices
            x = moved[cost(moved).argmin()]
        layouts.append(x)
    return np.asarray(layouts[int(cost(np.array(layouts)).argmin())])
