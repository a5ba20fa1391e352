"""Which outputs share their penalties. One whose errors are far smaller than the others' would have no say."""

import math
from bisect import bisect_left

import numpy as np

from symtheory._core.types import Floats, Mask
from symtheory.estimators.engines.tied import TiedEngine
from symtheory.least_squares.problem import Problem
from symtheory.least_squares.training_set import TrainingSet

# These were set by hand, on the cases in the tests. No experiment fitted them.
_OUTWEIGHED = 10  # the ratio of squared errors from which the smaller has no say
_FEWEST_SPARE_ROWS = 10  # with fewer left to measure the noise, two outputs would differ that much by chance
_MOST_SPENT = 0.9  # the share of the rows that the fit may use up, for the same reason
_FEWEST_EVENTS, _MOST_ROWS = 10, 200  # an output must vary in this many rows out of so many
_COMPARED_ROWS = 50  # enough to see that one error is ten times another


def outputs_by_size(problem: Problem, probe: Problem) -> list[Mask]:
    """Split the outputs into sets whose errors are of like size, the largest first. Mostly there is one set.

    Outputs that the symmetry ties together stay together, so each set can be fitted by itself. The errors are
    those of the tied fit of `probe`, which is the same data under this symmetry or a weaker one.
    """
    data, blocks = problem.training, problem.constraint.output_blocks
    sets = [np.ones(len(blocks), dtype=bool)]
    if not blocks.any() or np.count_nonzero(data.weights) <= _FEWEST_SPARE_ROWS:
        return sets
    sizes, block_means = np.bincount(blocks)[blocks], problem.constraint.block_means
    noise = block_means(_noise(probe))
    if _OUTWEIGHED * noise.min() >= noise.max():
        return sets
    varies = (data.Y[0] != data.Y).any(axis=0)  # any penalty fits a constant
    outputs = block_means(varies) > 0
    is_seen = block_means(_varies_often(data)) > 0
    while True:
        others = (noise[outputs].sum() - sizes * noise) / np.maximum(outputs.sum() - sizes, 1)
        outputs = outputs & is_seen & (_OUTWEIGHED * noise < others)
        if not outputs.any():
            return sets
        sets[-1:] = sets[-1] & ~outputs, outputs


def _varies_often(data: TrainingSet) -> Mask:
    """Return whether each output's variation lies in enough rows to choose a penalty by.

    One that is rarely other than 0, like a pixel at an image's edge, has small errors only until its next event.
    """
    rows = np.flatnonzero(data.weights)
    Y = data.Y[rows[:: math.ceil(len(rows) / _MOST_ROWS)]]
    squares = (Y - Y.mean(axis=0)) ** 2
    # (Σ y²)² / Σ y⁴ counts the rows that matter, and is a third of them all for a Gaussian.
    return np.asarray(squares.sum(axis=0) ** 2 > min(_FEWEST_EVENTS, len(Y) / 8) * (squares**2).sum(axis=0))


def _noise(problem: Problem) -> Floats:
    """Return each output's squared error under the weakest penalty that leaves some rows to spare.

    The chosen penalty would not do: where it spoils an output, that output's error is no longer small.
    """
    data, tied = problem.training, problem.tied
    rows = np.flatnonzero(data.weights)
    most = min(len(rows) - _FEWEST_SPARE_ROWS, _MOST_SPENT * len(rows)) * data.Y.shape[1]
    weakest = bisect_left(tied.penalties[:-1], True, key=lambda ridge: tied.degrees_of_freedom(ridge) <= most)
    rows = rows[:: math.ceil(len(rows) / _COMPARED_ROWS)]
    residuals = TiedEngine(tied.penalties[weakest]).solve(problem).predict(data.X[rows]) - data.Y[rows]
    return np.asarray(data.weights[rows] @ residuals**2)
