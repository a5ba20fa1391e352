"""The saved form of `LearningCurves`."""

from symtheory.files.results.documents import (
    Document,
    require_full_grid,
    require_types,
    saved_rows,
    with_numbers,
)
from symtheory.learning.curves import LearningCurves


def findings(result: LearningCurves) -> Document:
    return {"kind": "curves", **result.as_dict()}


def inputs(result: LearningCurves) -> Document:
    """The data are not saved."""
    return {}


def rebuilt(saved: Document) -> LearningCurves:
    restored = {"rows": saved_rows(saved), "crossovers": list(map(with_numbers, saved["crossovers"]))}
    require_types(saved, estimator=str, samples=int, gap=int, best=dict[str, list[str]])
    curves = LearningCurves.from_dict(saved | restored)
    require_full_grid(curves.rows, {row.group for row in curves.rows}, curves.best)
    return curves
