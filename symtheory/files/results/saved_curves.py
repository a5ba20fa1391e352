"""The saved form of `LearningCurves`."""

from dataclasses import asdict

from symtheory.files.results.documents import (
    Document,
    require_full_grid,
    require_types,
    saved_rows,
    with_numbers,
)
from symtheory.learning.curves import LearningCurves
from symtheory.learning.curves.result import MeasuredCrossover, Point


def findings(result: LearningCurves) -> Document:
    return {
        "estimator": result.estimator,
        "samples": result.samples,
        "gap": result.gap,
        "data": result.data,
        "best": {str(n): list(names) for n, names in result.best.items()},
        "crossovers": list(map(asdict, result.changes)),
        "rows": list(map(asdict, result.rows)),
    }


def inputs(result: LearningCurves) -> Document:
    """Return nothing, since the data are not saved."""
    return {}


def rebuilt(saved: Document) -> LearningCurves:
    rows = tuple(Point(**row) for row in saved_rows(saved))
    require_types(saved, estimator=str, samples=int, gap=int, data=dict, best=dict[str, list[str]])
    best = {int(n): tuple(names) for n, names in saved["best"].items()}
    require_full_grid(rows, {row.group for row in rows}, best)
    changes = tuple(MeasuredCrossover(**with_numbers(change)) for change in saved["crossovers"])
    return LearningCurves(
        rows, best, changes, saved["estimator"], saved["samples"], saved["gap"], saved["data"]
    )
