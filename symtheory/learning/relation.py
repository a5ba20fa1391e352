"""How the rows relate: the one decision that the folds, the holdout, the tuning and the curves all read."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from symtheory._core.checks import one_of, whole_number
from symtheory._core.types import Ints
from symtheory.groups.permutations.action import numbered
from symtheory.learning.copies import originals
from symtheory.learning.dataset import Dataset
from symtheory.learning.far_rows import without_a_stray_row
from symtheory.learning.gaps import measured_gap
from symtheory.learning.holdout import hold_out
from symtheory.learning.order import are_a_series, are_sorted
from symtheory.learning.trainer import Candidate
from symtheory.reps.binding import Binding

ROWS = "auto", "series", "unordered", "independent"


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
    *,
    reports_risk: bool = False,
) -> tuple[Dataset, Dataset]:
    """Return the rows to learn from, in an order in which runs of them are honest folds, and those that are held out.

    `account["rows"]` says what was decided.
    """
    asked, bindings = given_gap(rows, gap), [candidate.binding for candidate in candidates]
    data, is_given, is_shuffled = related(data, bindings, rows, asked)
    kept, held = hold_out(data, holdout)
    kept, far_note = without_a_stray_row(
        kept, bindings[0].layouts, keeps_all=rows != "auto", reports_risk=reports_risk
    )
    if asked is None and data.is_series:
        kept = kept.with_folds(gap=measured_gap(kept.distinct(), candidates), is_gap_measured=True)
    elif asked:
        kept = kept.with_folds(gap=asked * data.stride)
    sentences = _about_the_order(kept, is_given, is_shuffled), _about_copies(data), far_note
    line = " ".join(filter(None, sentences))
    return kept.with_folds(account={**kept.account, "rows": line}), held


def related(
    data: Dataset, bindings: Collection[Binding], rows: str, gap: int | None
) -> tuple[Dataset, bool, bool]:
    """Return the rows with their relation, whether the user said what it is, and whether they were shuffled."""
    if rows != "independent" and not data.window:
        data = _with_copies_together(data, originals(data, bindings))
    used = np.flatnonzero(data.is_original & (data.weights > 0))
    if is_given := bool(rows != "auto" or gap or data.window):
        is_series = rows in ("auto", "series")
        is_shuffled = not is_series
    else:
        is_shuffled = data.dates is None and are_sorted(data, used)
        is_series = not is_shuffled and are_a_series(data, used)
    return _shuffled(data) if is_shuffled else replace(data, is_series=is_series), is_given, is_shuffled


def _with_copies_together(data: Dataset, first: Ints) -> Dataset:
    """Put each copy behind its original, and give it that row's time and group."""
    if (first == np.arange(len(first))).all():
        return data
    groups = None if data.groups is None else numbered(data.groups[first])
    return replace(data, times=numbered(first), groups=groups).reordered(first.argsort(kind="stable"))


def _shuffled(data: Dataset) -> Dataset:
    """Return the rows in a random order that is the same in every run. Copies stay together, and so do groups."""
    # Sorting by the permutation itself would undo a user's own shuffle with the same seed.
    keys = np.random.default_rng(0).permutation(data.units.max() + 1).argsort()[data.units]
    return data.reordered(keys.argsort(kind="stable"))


def _about_the_order(data: Dataset, is_given: bool, is_shuffled: bool) -> str:
    if data.is_series:
        sentence = "The rows are taken as a series" if is_given else "The rows look like a series"
    elif is_given:
        sentence = "The rows are taken as independent"
    else:
        sentence = "The rows look independent" + " but sorted" * is_shuffled
    if data.groups is not None:
        sentence += f", in {len(np.unique(data.groups)):,} groups"
    if data.gap:
        return f"{sentence}. A gap of {data.gap:,} row{'s' * (data.gap > 1)} was left on each side of a fold."
    return f"{sentence}, and are shuffled for the folds." if is_shuffled else f"{sentence}."


def _about_copies(data: Dataset) -> str:
    if not (count := np.count_nonzero(~data.is_original)):
        return ""
    return f"{count:,} of them repeat another row or its image, and stay with it in every split."
