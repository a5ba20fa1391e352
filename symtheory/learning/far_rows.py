"""A row so far from the others that it decides the errors alone. It may be a typing error, or a real event.

Several such rows are part of the data, and are kept.
"""

import warnings
from dataclasses import replace

import numpy as np

from symtheory._core.types import Ints
from symtheory.columns.alignment import Layouts
from symtheory.learning.dataset import Dataset
from symtheory.least_squares.outliers import are_beyond_the_tail, distances_from_middle

# These were set on the kinds of rows in experiments/calibration.py, with 60 rows on 4 nodes, and on real tables.
_CLEARLY = 4  # times the 95% quantile; twice that quantile is reached by chance among a few Gaussian rows
# What a far input, and a far target, must add to the variance of all the other rows.
_HARMFUL, _DECISIVE = 1 / 10, 1
_MOST_NAMED = 5


def without_a_stray_row(
    data: Dataset, layouts: Layouts, *, keeps_all: bool, reports_risk: bool
) -> tuple[Dataset, str]:
    """Leave out a lone row whose inputs are far while its targets are not, and return a sentence on the far rows.

    A lone far target is refused where a risk is reported, since the data cannot tell how often it would recur.
    """
    inputs, targets = _far_rows(data, layouts, 0, _HARMFUL), _far_rows(data, layouts, 1, _DECISIVE)
    if not len(far := np.union1d(inputs, targets)):
        return data, ""
    places = ", ".join(map(str, np.sort(data.places[far])[:_MOST_NAMED])) + ", ..." * (len(far) > _MOST_NAMED)
    fact = f"Far beyond all the others: sample{'s' * (len(far) > 1)} {places}, counting from 0."
    kind = "series" if data.is_series else "unordered"
    keeping = f"--rows {kind}" if data.source else f"rows={kind!r}"
    if len(targets) == 1 and reports_risk and not keeps_all:
        raise ValueError(
            f"{fact} One target would decide the errors alone. If it is wrong, make it missing; "
            f"if it is real, give {keeping}."
        )
    if len(far) > 1 or keeps_all or far[0] in _far_rows(data, layouts, 1, 0):
        note = f"{fact} Such rows are kept, and may decide the fit and its errors."
    else:
        note = (
            f"{fact} Its targets are ordinary, so it is left out of the fits and folds; {keeping} keeps it."
        )
        data = replace(data, weights=data.weights * (np.arange(len(data.X)) != far[0]))
    if not data.source:  # a command prints the sentence
        warnings.warn(note, stacklevel=4)
    return data, note


def _far_rows(data: Dataset, layouts: Layouts, side: int, share: float) -> Ints:
    """Return the rows beyond any tail of some channel of X (side 0) or Y, that add this share to its variance."""
    used, channels, far = np.flatnonzero(data.weights), data.channels[side], []
    values = layouts[side].apply((data.X, data.Y)[side])
    for channel in range(channels):
        distances = distances_from_middle(values[:, channel::channels])[used]
        is_beyond, squares = are_beyond_the_tail(distances, _CLEARLY), distances**2
        far.append(used[is_beyond & (squares > share * squares[~is_beyond].sum())])
    return np.unique(np.concatenate(far))
