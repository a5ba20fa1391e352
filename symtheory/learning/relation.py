"""How the rows relate: the one decision that the folds, the holdout, the tuning and the curves all read."""

import warnings
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from symtheory._core.checks import one_of, whole_number
from symtheory._core.types import Ints
from symtheory.groups.permutations.action import numbered
from symtheory.learning.copies import originals
from symtheory.learning.dataset import Dataset
from symtheory.learning.gaps import measured_gap
from symtheory.learning.holdout import hold_out
from symtheory.learning.order import are_a_series, are_sorted
from symtheory.learning.trainer import Candidate
from symtheory.least_squares.outliers import are_beyond_the_tail, distances_from_middle
from symtheory.reps.binding import Binding

ROWS = "auto", "series", "unordered", "independent"

_DECISIVE = 1 / 10  # a row that by itself adds less to the variance of all the others does little harm
_CLEARLY = 4  # times the 95% quantile; twice that quantile is reached by chance among a few Gaussian rows
_MOST_NAMED = 5


def given_gap(rows: Any, gap: Any) -> int | None:
    """Check the user's two arguments, and return the gap that was asked for, or None for "auto"."""
    one_of(rows, "rows", ROWS)
    if isinstance(gap, str):
        if gap != "auto":
            raise ValueError(f"gap is {gap!r}; pass a whole number of rows, or 'auto'.")
        return None
    if whole_number(gap, "gap", minimum=0) and rows not in ("auto", "series"):
        raise ValueError(
            f"a gap of {gap} is for a series, but the rows are said to be {rows}; give one of the two."
        )
    return int(gap)


def decide(
    data: Dataset,
    candidates: Collection[Candidate],
    rows: str = "auto",
    gap: int | str = "auto",
    holdout: float | None = None,
) -> tuple[Dataset, Dataset]:
    """Return the rows to learn from, in an order in which runs of them are honest folds, and those that are held out.

    `account["rows"]` says what was decided.
    """
    asked, bindings = given_gap(rows, gap), [candidate.binding for candidate in candidates]
    far = _far_rows(data, bindings[0])
    far_note = _about_far_rows(data, far, is_left_out=rows == "auto")
    if len(far) and rows == "auto":
        data = replace(data, weights=np.where(np.isin(np.arange(len(data.X)), far), 0, data.weights))
    if len(far) and not data.source:  # a command prints the decision
        warnings.warn(far_note, stacklevel=3)
    has_no_copies = rows == "independent" or data.window
    first = np.arange(len(data.X)) if has_no_copies else originals(data, bindings)
    data = _with_copies_together(data, first)
    used = np.flatnonzero(data.is_original & (data.weights > 0))

    if rows != "auto" or asked or data.window:
        is_series = rows in ("auto", "series")
        is_shuffled = not is_series
    else:
        is_shuffled = data.dates is None and are_sorted(data, used)
        is_series = not is_shuffled and are_a_series(data, used)
    data = _shuffled(data) if is_shuffled else replace(data, is_series=is_series)

    kept, held = hold_out(data, holdout)
    if asked is None and is_series:
        kept = kept.with_folds(gap=measured_gap(kept.distinct(), candidates), is_gap_measured=True)
    elif asked:
        kept = kept.with_folds(gap=asked * data.stride)
    verb = "look" if rows == "auto" and not asked and not data.window else "are taken as"
    line = " ".join(filter(None, [_about_the_order(kept, verb, is_shuffled), _about_copies(data), far_note]))
    return kept.with_folds(account={**kept.account, "rows": line}), held


def _far_rows(data: Dataset, binding: Binding) -> Ints:
    """Return the rows that lie beyond any tail of some channel, and so far that each would decide the errors alone."""
    used, far = np.flatnonzero(data.weights), []
    for values, layout in zip((data.X, data.Y), binding.layouts, strict=True):
        by_node, channels = layout.apply(values), len(layout.channels)
        for channel in range(channels):
            distances = distances_from_middle(by_node[:, channel::channels])[used]
            is_beyond, squares = are_beyond_the_tail(distances, _CLEARLY), distances**2
            far.append(used[is_beyond & (squares > _DECISIVE * squares[~is_beyond].sum())])
    return np.unique(np.concatenate(far))


def _with_copies_together(data: Dataset, first: Ints) -> Dataset:
    """Put each copy behind its original, and give it that row's time and group."""
    if (first == np.arange(len(first))).all():
        return data
    groups = None if data.groups is None else numbered(data.groups[first])
    return replace(data, times=numbered(first), groups=groups).reordered(first.argsort(kind="stable"))


def _shuffled(data: Dataset) -> Dataset:
    """Return the rows in a random order that is the same in every run. Copies stay together, and so do groups."""
    keys = np.random.default_rng(0).permutation(data.units.max() + 1)[data.units]
    return data.reordered(keys.argsort(kind="stable"))


def _about_the_order(data: Dataset, verb: str, is_shuffled: bool) -> str:
    groups = (
        "" if data.groups is None else f", in {len(np.unique(data.groups)):,} groups that no fold divides"
    )
    if data.is_series:
        gap = f"A gap of {data.gap:,} row{'s' * (data.gap > 1)}" if data.gap else "No gap"
        verb = "look like" if verb == "look" else verb
        return f"The rows {verb} a series{groups}. {gap} was left on each side of a fold."
    shuffled = " They were shuffled for the folds." if is_shuffled else ""
    sorted_ = " but sorted" if is_shuffled and verb == "look" else ""
    return f"The rows {verb} independent{sorted_}{groups}.{shuffled}"


def _about_copies(data: Dataset) -> str:
    count = np.count_nonzero(~data.is_original)
    return f"Copies or images of another row, which no split parts from it: {count:,}." if count else ""


def _about_far_rows(data: Dataset, far: Ints, *, is_left_out: bool) -> str:
    if not len(far):
        return ""
    places = ", ".join(map(str, np.sort(data.places[far])[:_MOST_NAMED])) + ", ..." * (len(far) > _MOST_NAMED)
    named = f"sample{'s' * (len(far) > 1)} {places}, counting from 0"
    if not is_left_out:
        return f"Far beyond all the others, but kept: {named}."
    option = "--rows" if data.source else "rows="
    return f"Far beyond all the others, and so left out of every fit and error unless you give {option}: {named}."
